"""Collects what a tool hides from Python's own schedule. mypy leaves 5 MB that way for each program."""

from __future__ import annotations

import gc
import sys

# Collecting after every 700 objects would walk each tree several times.
OBJECTS_PER_COLLECTION = 50_000
# A full collection walks all that lives, so it waits until the heap is this many times as large.
GROWTH = 3
# Other interpreters have other collectors.
IS_CPYTHON = sys.implementation.name == "cpython"


class Collector:
    def __init__(self) -> None:
        self.living = 0

    def start(self) -> None:
        if IS_CPYTHON:
            gc.set_threshold(OBJECTS_PER_COLLECTION)
            self.living = sys.getallocatedblocks()

    def collect_if_due(self) -> None:
        if IS_CPYTHON and sys.getallocatedblocks() > GROWTH * self.living:
            gc.collect()
            self.living = sys.getallocatedblocks()


COLLECTOR = Collector()
