"""The versions of what no package's metadata tells: a command, a checkout, another interpreter."""

from __future__ import annotations

import contextlib
import itertools
import os
import re
import shlex
import subprocess
from typing import Any

MOST_SECONDS = 10
# What starts another program, with its own flags and numbers.
LAUNCHER = re.compile(r"timeout|nice|nohup|stdbuf|uvx?|poetry|pdm|pipenv|pipx|hatch|npx|run|-.*|[\d.]+[smh]?")
ASK_PYTHON = "import platform; print(platform.python_implementation(), platform.python_version())"


def printed_by(command: list[str], **call: Any) -> str:
    with contextlib.suppress(OSError, subprocess.TimeoutExpired):
        done = subprocess.run(command, input=b"", capture_output=True, timeout=MOST_SECONDS, **call)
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


def of_command(command: str, checkout: str) -> dict[str, str]:
    """What the program that it starts says to --version."""
    try:
        words = shlex.split(command)
    except ValueError:
        return {}
    while words and re.match(r"\w+=|(env|exec|time)$", words[0]):
        del words[0]
    launcher = list(itertools.takewhile(LAUNCHER.fullmatch, words))
    words = words[len(launcher) :]
    if words and "/" in words[0]:
        words[0] = os.path.join(checkout, words[0])
    is_python = bool(words) and os.path.basename(words[0]).startswith(("python", "pypy"))
    start = words[: words.index("-m") + 2] if is_python and "-m" in words else words[:1]
    if not start or (is_python and len(start) == 1) or re.fullmatch(r"(ba|da|z)?sh|cat|cp", start[0]):
        return {}
    said = printed_by([*launcher, *start, "--version"])
    found = re.search(r"(?<![\w./])v?(\d+\.\d+[\w.+-]*)", said.split("\n")[0])
    return {os.path.basename(start[-1]): found[1]} if found else {}
