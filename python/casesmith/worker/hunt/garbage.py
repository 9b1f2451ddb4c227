"""Collects what a tool hides from Python's own schedule. mypy leaves 5 MB that way for each program."""

from __future__ import annotations

import gc
import sys

# Collecting after every 700 objects would walk each tree several times.
OBJECTS_PER_COLLECTION = 50_000
# A full collection walks all that lives, so it waits until the heap is this many times as large.
GROWTH = 3


def blocks_in_use() -> int:
    """PyPy does not count them, and its collector needs no help."""
    return sys.getallocatedblocks() if hasattr(sys, "getallocatedblocks") else 0


class Collector:
    def __init__(self) -> None:
        self.living = 0

    def start(self) -> None:
        gc.set_threshold(OBJECTS_PER_COLLECTION)
        self.living = blocks_in_use()

    def collect_if_due(self) -> None:
        if blocks_in_use() > GROWTH * self.living:
            gc.collect()
            self.living = blocks_in_use()


COLLECTOR = Collector()
