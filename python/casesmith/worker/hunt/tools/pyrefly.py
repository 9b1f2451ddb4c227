"""Pyrefly. A panic ends its run. Its parser is Ruff's."""

from __future__ import annotations

from pyrefly.__main__ import get_pyrefly_bin

from ..model import FOR_TYPE_CHECKERS, SKETCHES_FOR_TYPE_CHECKERS, Outcome, Tool
from ..source import is_not_utf8
from .checkers import check_project, check_projects


def pyrefly_call(strict: bool, target: int) -> tuple[list[str], dict[str, str], str]:
    command = [get_pyrefly_bin(), "check", "--output-format=min-text", "--threads=1"]
    # Without a file of settings it checks next to nothing.
    settings = [f"python-version = '3.{target}'", "skip-interpreter-query = true", "use-ignore-files = false"]
    settings += ["enable-fallback-search-path = true", *["preset = 'strict'"] * strict]
    return command, {"pyrefly.toml": "\n".join(settings)}, r"\.pyi?:(\d+):(\d+)\S* Parse error: (.*) \["


def run_pyrefly(source: bytes, strict: bool, target: int) -> Outcome:
    return check_project(source, *pyrefly_call(strict, target))


TOOL = Tool(
    "linter",
    run_pyrefly,
    ("pyrefly",),
    options={"strict": [False, True]},
    unsupported=is_not_utf8,
    run_batch=lambda sources, strict, target: check_projects(sources, *pyrefly_call(strict, target)),
    kinds=FOR_TYPE_CHECKERS,
    sketches=SKETCHES_FOR_TYPE_CHECKERS,
    follows_imports=True,
    cost=5,
    start_cost=200,
    panic_ends_batch=True,
    share=3,
    relies_on=("ruff-check",),
)
