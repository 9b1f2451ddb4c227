"""What the type checkers that are programs of their own share. They read only UTF-8."""

from __future__ import annotations

import pathlib
import re
import shutil
import signal
import subprocess
from typing import Any

from ..confessions import confession_in
from ..diagnostics import in_text
from ..model import Outcome
from ..project import save_project
from ..source import SCRATCH


def call_checker(folder: pathlib.Path, command: list[str], settings: dict[str, str]) -> tuple[int, str]:
    for name, text in settings.items():
        (folder / name).write_text(text)
    pipe = subprocess.PIPE
    done = subprocess.run(command, cwd=folder, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT)
    # Pyright goes on with a message after no-break spaces, on lines that name no file.
    return done.returncode, re.sub("\n *\xa0+", " ", done.stdout.decode(errors="replace"))


def check_project(source: bytes, command: list[str], settings: dict[str, str], refusal: str) -> Outcome:
    status, said = call_checker(save_project(source), command, settings)
    if status < 0:
        raise RuntimeError(f"killed by {signal.Signals(-status).name}\n{said}")
    outcome = outcome_of_checker(source, said, refusal)
    if status > 1:
        raise RuntimeError(f"exit status {status}: {said}")
    return outcome


def outcome_of_checker(source: bytes, said: str, refusal: str) -> Outcome:
    """`refusal` matches the line, the column and the message of a syntax error."""
    if confession := confession_in(said, source):
        # After its first words, a message goes on with the program's own types and names. Before them,
        # Pyrefly names whichever operation met the type that it cannot handle.
        words = (
            re.sub(r"^.*?\.pyi?\S* +(TODO: \S+ (?=attribute base))?", "", confession).split("`")[0].split()
        )
        raise RuntimeError(f"{' '.join(words[:6]).partition(' type: ')[0]}\n{said}")
    if refusal and (refused := re.search(refusal, said)):
        raise SyntaxError(refused[3], ("case.py", int(refused[1]), int(refused[2]), None))
    return Outcome(None, in_text(re.sub(r"(?m)(:\d+)-[\d:]+:| - (?=\w+: )", r"\1: ", said)))


def check_projects(
    sources: list[bytes], command: list[str], settings: dict[str, str], refusal: str
) -> list[Any] | None:
    """One run on many cases, each in a folder of its own."""
    folder = pathlib.Path(SCRATCH.name, "batch")
    shutil.rmtree(folder, ignore_errors=True)
    for index, source in enumerate(sources):
        save_project(source, f"batch/p{index}_")
    status, said = call_checker(folder, command, settings)
    about: dict[int, list[str]] = {}
    for line in said.splitlines():
        if named := re.search(r"\bp(\d+)_/", line):
            about.setdefault(int(named[1]), []).append(line.replace(named[0], ""))
    results = [result_of(source, about.get(index, []), refusal) for index, source in enumerate(sources)]
    is_explained = any(isinstance(result, RuntimeError) for result in results)
    if status < 0 or (not is_explained and (status > 1 or confession_in(said, b"".join(sources)))):
        return None
    return results


def result_of(source: bytes, lines: list[str], refusal: str) -> Any:
    try:
        return outcome_of_checker(source, "\n".join(lines), refusal)
    except (SyntaxError, RuntimeError) as error:
        return error
