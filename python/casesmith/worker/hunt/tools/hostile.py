"""The interpreter itself, which no Python program should be able to crash."""

from __future__ import annotations

import shlex
import sys
from typing import Any

from ..hostile import forks, opcodes, repro
from ..hostile.trials import Trials, attempts_at
from ..model import Tool


def command_line(options: dict[str, Any]) -> str:
    variables = forks.environment_of(forks.Mode(is_checked=not options.get("plain")))
    return shlex.join([*map("=".join, variables.items()), "python", "-X", "faulthandler", "case.py"])


def leave_alone(source: bytes) -> None:
    """A tool is tried on a trivial program before there is a sandbox."""


def script(request: dict[str, Any], source: bytes) -> str:
    return repro.script(source, request["failure"], max(3, attempts_at(source, False)))


def tool(modules: list[str]) -> Tool:
    if sys.implementation.name != "cpython":
        raise ValueError("hostile programs are for CPython")
    return Tool(
        "parser",
        leave_alone,
        cost=0.5,
        rules=lambda: [] if modules else sorted(opcodes.SPECIALISED.values()),
        kinds={"hostile": 1},
        verdicts=lambda request, sources: Trials(request, bool(modules)).verdicts(sources),
        own_repro=script,
    )
