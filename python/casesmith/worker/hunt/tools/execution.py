"""Two interpreters, which should print the same for a runnable program.

The property `execution` runs it. A tool is handed programs of every kind, so this one does nothing with them.
"""

from __future__ import annotations

from typing import Any

from ..model import Tool
from ..runner import trace_by


def leave_alone(source: bytes) -> None:
    pass


def tool(one: list[str], other: list[str], newest: int) -> Tool:
    for python in (one, other):
        if trace_by(tuple(python), b"print(1)") != ["1"]:
            raise ValueError(f"{python[0]} cannot run `print(1)` in a child process")
    options: dict[str, list[Any]] = {"one": [one], "other": [other]}
    return Tool("parser", leave_alone, options=options, newest=newest, cost=5, executes=True)
