"""Two interpreters, which should print the same for a runnable program.

The property `execution` runs it. A tool is handed programs of every kind, so this one does nothing with them.
"""

from __future__ import annotations

import subprocess
from typing import Any

from ..model import Tool
from ..versions import of_interpreters

CAN_FORK = "import os, resource\nos.wait() if os.fork() else print(1)"


def leave_alone(source: bytes) -> None:
    pass


def tool(one: list[str], other: list[str], newest: int) -> Tool:
    for python in (one, other):
        if subprocess.run([*python, "-BSs", "-c", CAN_FORK], capture_output=True).stdout != b"1\n":
            raise ValueError(f"{python[0]} cannot run `print(1)` in a child process")
    options: dict[str, list[Any]] = {"one": [one], "other": [other]}
    return Tool(
        "parser",
        leave_alone,
        options=options,
        newest=newest,
        cost=5,
        executes=True,
        versions=lambda: of_interpreters(one, other),
    )
