"""ty. It reports a panic as a diagnostic of the file, and goes on. Its parser is Ruff's."""

from __future__ import annotations

import sys

from ty.__main__ import find_ty_bin

from ..model import FOR_TYPE_CHECKERS, SKETCHES_FOR_TYPE_CHECKERS, Outcome, Tool
from ..source import is_not_utf8
from .checkers import check_project, check_projects


def ty_call(strict: bool, target: int) -> tuple[list[str], dict[str, str], str]:
    command = [find_ty_bin(), "check", "--output-format=concise", f"--python-version=3.{target}"]
    refusal = r"\.pyi?:(\d+):(\d+): error\[invalid-syntax\] (.*)"
    return [*command, f"--python={sys.executable}", *["--error=all"] * strict], {"ty.toml": ""}, refusal


def run_ty(source: bytes, strict: bool, target: int) -> Outcome:
    return check_project(source, *ty_call(strict, target))


TOOL = Tool(
    "linter",
    run_ty,
    ("ty",),
    options={"strict": [False, True]},
    unsupported=is_not_utf8,
    run_batch=lambda sources, strict, target: check_projects(sources, *ty_call(strict, target)),
    kinds=FOR_TYPE_CHECKERS,
    sketches=SKETCHES_FOR_TYPE_CHECKERS,
    follows_imports=True,
    cost=5,
    start_cost=40,
    share=3,
    relies_on=("ruff-check",),
)
