"""The end of every repro.py: tries the case, and gives the status that `git bisect run` expects."""

from __future__ import annotations

import faulthandler
import os
import signal
import sys
import tempfile
import traceback
from typing import IO, Callable

from .source import SCRATCH


def status_of(trial: Callable[[], object], check: Callable[[], str], signs: list[str]) -> int:
    """1 if the failure has all these signs, 0 if there is none, and else 125."""
    with tempfile.TemporaryFile("w+", errors="replace") as notes:
        child = os.fork()  # The tool may kill its process.
        if not child:
            attempt(trial, check, notes)
        end = os.waitpid(child, 0)[1]
        notes.seek(0)
        works, _, failure = notes.read().partition("\n")
    if works != "works":
        print(f"{works}\n{failure}Cannot try: the tool fails on a trivial program.", file=sys.stderr)
        return 125
    if failure == "\n":
        return 0
    if not failure and os.WIFSIGNALED(end):
        failure = f"killed by {signal.Signals(os.WTERMSIG(end)).name}\n"
    failure = failure or f"exited with status {os.WEXITSTATUS(end)}\n"
    sys.stderr.write(failure)
    if all(sign in failure for sign in signs):
        return 1
    print("Cannot tell: this is another failure.", file=sys.stderr)
    return 125


def attempt(trial: Callable[[], object], check: Callable[[], str], notes: IO[str]) -> None:
    reserve = bytes(8 << 20)  # To report with, if the tool takes all the memory.
    try:
        os.chdir(SCRATCH.name)
        faulthandler.enable()
        trial()
        print("works", file=notes, flush=True)
        print(check(), file=notes)
    except BaseException:
        del reserve
        traceback.print_exc(file=notes)
    finally:
        notes.flush()
        os._exit(0)


def hang_after(seconds: float) -> None:
    faulthandler.register(signal.SIGALRM, chain=True)
    signal.setitimer(signal.ITIMER_REAL, seconds)
