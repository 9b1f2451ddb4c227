"""mccabe. It reads the interpreter's own tree, and flake8 runs it on every version."""

from __future__ import annotations

import ast

import mccabe

from ..model import Tool


def run_mccabe(source: bytes) -> None:
    mccabe.McCabeChecker.max_complexity = 0
    list(mccabe.McCabeChecker(ast.parse(source), "case.py").run())


TOOL = Tool("linter", run_mccabe, ("mccabe",), cost=0.6, share=0.2, traced=("mccabe",))
