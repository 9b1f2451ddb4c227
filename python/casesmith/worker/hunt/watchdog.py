"""Ends the worker when a tool hangs, and leaves word of which program it had and where it was.

The timers' signals are left to kill the process, which works even inside native code.
"""

from __future__ import annotations

import faulthandler
import os
import signal
from contextlib import contextmanager
from functools import lru_cache
from typing import Iterator

# A tool that sleeps, or waits for a child, uses no CPU time of ours. A busy machine adds to this.
CLOCK_FACTOR = 3
NO_PROGRAM = -1
TIMERS = (signal.ITIMER_PROF, signal.ITIMER_REAL)
# Read before a tool can change it.
FOLDER = os.getcwd()


class Watchdog:
    def __init__(self, folder: str) -> None:
        self.progress = os.open(os.path.join(folder, "progress"), os.O_WRONLY | os.O_CREAT)
        self.stack = os.open(os.path.join(folder, "stack"), os.O_WRONLY | os.O_CREAT)
        self.clock_factor: float = CLOCK_FACTOR
        self.index, self.seconds = NO_PROGRAM, 0.0
        faulthandler.enable(self.stack, all_threads=False)
        # As an exception, it would pass for the tool's own.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        for timer in (signal.SIGPROF, signal.SIGALRM):
            signal.signal(timer, signal.SIG_DFL)
            faulthandler.register(timer, self.stack, all_threads=False, chain=True)

    def watch(self, index: int, seconds: float, output: bytes | None = None) -> None:
        self.index, self.seconds = index, seconds
        length = -1 if output is None else len(output)
        os.pwrite(self.progress, b"%-12d%-12d%b" % (index, length, output or b""), 0)
        signal.setitimer(signal.ITIMER_PROF, seconds)
        signal.setitimer(signal.ITIMER_REAL, seconds * self.clock_factor)

    def watch_second_pass(self, output: bytes) -> None:
        """From now on, a death is the fault of the tool's own output."""
        self.watch(self.index, self.seconds, output)

    def forget_stack(self) -> None:
        os.ftruncate(self.stack, 0)
        os.lseek(self.stack, 0, os.SEEK_SET)

    def allow_for_load(self) -> None:
        self.clock_factor = CLOCK_FACTOR * max(1, os.getloadavg()[0] / (os.cpu_count() or 1))

    def rest(self) -> None:
        self.watch(NO_PROGRAM, 0)


@contextmanager
def untimed() -> Iterator[None]:
    """For work that is no program's fault, such as filling a cache."""
    left = [signal.setitimer(timer, 0)[0] for timer in TIMERS]
    try:
        yield
    finally:
        for timer, seconds in zip(TIMERS, left):
            signal.setitimer(timer, seconds)


@lru_cache(maxsize=None)
def watchdog() -> Watchdog:
    return Watchdog(FOLDER)
