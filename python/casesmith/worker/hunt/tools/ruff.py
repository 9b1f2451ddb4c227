"""What the three adapters of Ruff share. Ruff reads only UTF-8."""

from __future__ import annotations

import os
import re
import signal
import subprocess
import tempfile
from typing import Any

import ruff

from ..model import UNKNOWN
from ..source import save

RUFF = ruff.find_ruff_bin()
FOLDER = tempfile.TemporaryDirectory()


def call_ruff(arguments: list[str], path: str) -> subprocess.CompletedProcess[str]:
    command = [RUFF, *arguments, "--isolated", "--no-cache", path]
    return subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")


def ruff_file(source: bytes, arguments: list[str]) -> bytes:
    path = save(source)
    done = call_ruff(arguments, str(path))
    if done.returncode < 0:
        raise RuntimeError(f"killed by {signal.Signals(-done.returncode).name}\n{done.stderr}")
    complaints = complaints_of(done)
    refusal = re.search(r"\.py:(\d+):(\d+): (?:invalid-syntax: )?(.*)", complaints)
    if refusal and not re.search("anicked|indicates a bug", complaints):
        raise SyntaxError(refusal[3], ("case.py", int(refusal[1]), int(refusal[2]), None))
    if complaints:
        raise RuntimeError(complaints)
    return path.read_bytes()


def complaints_of(done: subprocess.CompletedProcess[str]) -> str:
    """Errors, but not warnings and not the findings of rules."""
    errors = re.sub(r"(?m)^warning.*\n", "", done.stderr) if re.search("error|anicked", done.stderr) else ""
    return "\n".join([errors, *re.findall(r"(?m)^\S*: (?:invalid-syntax|panic): .*", done.stdout)]).strip()


def ruff_folder(sources: list[bytes], arguments: list[str]) -> list[Any] | None:
    """One run on many programs. Those that it complains of are left for `ruff_file`."""
    paths = [os.path.join(FOLDER.name, f"p{index}_.py") for index in range(len(sources))]
    for path, source in zip(paths, sources):
        overwrite(path, source)
    for stale in set(os.listdir(FOLDER.name)).difference(map(os.path.basename, paths)):
        os.remove(os.path.join(FOLDER.name, stale))
    done = call_ruff(arguments, FOLDER.name)
    named = set(re.findall(r"p(\d+)_\.py", complaints_of(done)))
    if done.returncode not in (0, 1, 2) or (complaints_of(done) and not named):
        return None
    return [UNKNOWN if str(index) in named else contents(path) for index, path in enumerate(paths)]


def overwrite(path: str, source: bytes) -> None:
    # Opening with O_TRUNC makes some file systems flush the file as it is closed.
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT, 0o600)
    try:
        if os.write(descriptor, source) != len(source):
            raise OSError(f"cannot write all of {path}")
        os.ftruncate(descriptor, len(source))
    finally:
        os.close(descriptor)


def contents(path: str) -> bytes:
    with open(path, "rb", buffering=0) as file:
        return file.readall()
