"""The versions of what no package's metadata tells: a command, a checkout, another interpreter."""

from __future__ import annotations

import contextlib
import os
import re
import shlex
import subprocess
from typing import Any

MOST_SECONDS = 10
ASK_PYTHON = "import platform; print(platform.python_implementation(), platform.python_version())"


def printed_by(command: list[str], **call: Any) -> str:
    with contextlib.suppress(OSError, subprocess.TimeoutExpired):
        done = subprocess.run(command, capture_output=True, timeout=MOST_SECONDS, **call)
        if done.returncode == 0:
            return str((done.stdout or done.stderr).decode(errors="replace").strip())
    return ""


def of_interpreters(one: list[str], other: list[str]) -> dict[str, str]:
    versions = {}
    for side, python in (("one side", one), ("the other", other)):
        name, _, version = printed_by([*python, "-c", ASK_PYTHON]).partition(" ")
        flags = [word for word in python if word != "env" and os.sep not in word]
        versions[f"{side}: {name}"] = " ".join([version, *flags])
    return versions


def of_checkout(name: str, folder: str) -> dict[str, str]:
    commit = printed_by(["git", "-C", folder, "rev-parse", "--short", "HEAD"])
    return {f"{name} at commit": commit} if commit else {}


def of_command(command: str) -> dict[str, str]:
    """What the program that it starts says to --version."""
    try:
        words = shlex.split(command)
    except ValueError:
        return {}
    while words and re.match(r"\w+=|env$", words[0]):
        del words[0]
    is_python = bool(words) and os.path.basename(words[0]).startswith(("python", "pypy"))
    start = words[: words.index("-m") + 2] if is_python and "-m" in words else words[:1]
    if not start or (is_python and len(start) == 1) or re.fullmatch(r"(ba|da|z)?sh|cat|cp", start[0]):
        return {}
    found = re.search(r"(?<![\w./])v?(\d+\.\d+[\w.+-]*)", printed_by([*start, "--version"]).split("\n")[0])
    return {os.path.basename(start[-1]): found[1]} if found else {}
