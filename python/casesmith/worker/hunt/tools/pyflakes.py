"""pyflakes."""

from __future__ import annotations

import ast

import pyflakes.checker

from ..model import Tool


def run_pyflakes(source: bytes, doctests: bool) -> None:
    for message in pyflakes.checker.Checker(ast.parse(source), withDoctest=doctests).messages:
        str(message)


TOOL = Tool(
    "linter", run_pyflakes, ("pyflakes",), options={"doctests": [False, True]}, cost=1, traced=("pyflakes",)
)
