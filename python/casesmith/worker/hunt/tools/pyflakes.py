"""pyflakes."""

from __future__ import annotations

import ast
from pathlib import Path

import pyflakes.checker
import pyflakes.messages

from ..model import Diagnostic, Outcome, Tool


def run_pyflakes(source: bytes, doctests: bool) -> Outcome:
    messages = pyflakes.checker.Checker(ast.parse(source), withDoctest=doctests).messages
    return Outcome(
        None, [Diagnostic(type(one).__name__, str(one).split(" ", 1)[1], one.lineno) for one in messages]
    )


TOOL = Tool(
    "linter",
    run_pyflakes,
    ("pyflakes",),
    options={"doctests": [False, True]},
    cost=1,
    traced=("pyflakes",),
    rules=lambda: (kind.__name__ for kind in pyflakes.messages.Message.__subclasses__()),
    examples=lambda: Path(pyflakes.__file__).parent.glob("test/test_*.py"),
)
