"""What the three adapters of Ruff share. Ruff reads only UTF-8."""

from __future__ import annotations

import contextlib
import os
import re
import resource
import signal
import subprocess
import tempfile
from functools import lru_cache
from typing import Any

import ruff

from ..model import UNKNOWN
from ..source import save

RUFF = ruff.find_ruff_bin()
RUFF_CRASH = "anicked|indicates a bug"
FOLDER = tempfile.TemporaryDirectory()
SPARE_DESCRIPTORS = 100


def call_ruff(arguments: list[str], paths: list[str]) -> subprocess.CompletedProcess[str]:
    command = [RUFF, *arguments, "--isolated", "--no-cache", *paths]
    return subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")


def ruff_file(source: bytes, arguments: list[str]) -> bytes:
    path = save(source)
    done = call_ruff(arguments, [str(path)])
    if done.returncode < 0:
        raise RuntimeError(f"killed by {signal.Signals(-done.returncode).name}\n{done.stderr}")
    if complaints := complaints_of(done):
        raise syntax_error_in(complaints) or RuntimeError(complaints)
    return path.read_bytes()


def syntax_error_in(complaints: str) -> SyntaxError | None:
    refusal = re.search(r"\.py:(\d+):(\d+): (?:invalid-syntax: )?(.*)", complaints)
    if refusal is None or re.search(RUFF_CRASH, complaints):
        return None
    return SyntaxError(refusal[3], ("case.py", int(refusal[1]), int(refusal[2]), None))


def complaints_of(done: subprocess.CompletedProcess[str]) -> str:
    """Errors, but not warnings and not the findings of rules."""
    errors = re.sub(r"(?m)^warning.*\n", "", done.stderr) if re.search("error|anicked", done.stderr) else ""
    return "\n".join(
        [errors, *re.findall(r"(?m)^.*?\.py[:\d]*: (?:invalid-syntax|panic): .*", done.stdout)]
    ).strip()


def ruff_folder(sources: list[bytes], arguments: list[str]) -> list[Any] | None:
    """One run on many programs. One that Ruff crashes on is left for `ruff_file`."""
    paths = [batch_file(index) for index in range(len(sources))]
    for path, source in zip(paths, sources):
        overwrite(path, source)
    done = call_ruff(arguments, paths)
    complaints, crashed = complaints_of(done), re.search(RUFF_CRASH, done.stderr + done.stdout)
    refusals: dict[int, Any] = {}
    for named in re.finditer(r"p(\d+)_\.py.*", complaints):
        refusals.setdefault(int(named[1]), (not crashed and syntax_error_in(named[0])) or UNKNOWN)
    if done.returncode not in (0, 1, 2) or (complaints and not refusals):
        return None
    return [refusals.get(index) or contents(path) for index, path in enumerate(paths)]


@lru_cache(maxsize=None)
def batch_file(index: int) -> str:
    """A link to a file in memory, where there are such. Rewriting one on a disk costs more than Ruff does."""
    path = os.path.join(FOLDER.name, f"p{index}_.py")
    if index + SPARE_DESCRIPTORS < resource.getrlimit(resource.RLIMIT_NOFILE)[0]:
        with contextlib.suppress(AttributeError, OSError):
            in_memory = f"/proc/{os.getpid()}/fd/{os.memfd_create('program')}"
            overwrite(in_memory, b"")
            os.symlink(in_memory, path)
    return path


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
