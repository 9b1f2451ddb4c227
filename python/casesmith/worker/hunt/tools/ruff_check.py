"""Ruff's linter, with every rule."""

from __future__ import annotations

from typing import Any

from ..model import Outcome, Tool
from ..source import is_not_utf8
from .ruff import AS_A_STUB, diagnostics_in, ruff_file, ruff_folder, rule_codes, rule_pages


def check_arguments(flags: list[str], target: int) -> list[str]:
    return ["check", f"--target-version=py3{target}", "--select=ALL", "--output-format=concise", *flags]


def run_ruff_check(source: bytes, flags: list[str], target: int) -> Outcome:
    output, printed = ruff_file(source, check_arguments(flags, target))
    return Outcome(output, diagnostics_in(printed.replace("case.py:", "p0_.py:"), 1)[0])


def run_batch(sources: list[bytes], flags: list[str], target: int) -> list[Any] | None:
    return ruff_folder(sources, check_arguments(flags, target))


TOOL = Tool(
    "linter",
    run_ruff_check,
    ("ruff",),
    options={"flags": [[], ["--preview"], ["--preview", AS_A_STUB]]},
    cost=1,
    unsupported=is_not_utf8,
    run_batch=run_batch,
    is_strict=True,
    relies_on=("ruff-format",),
    rules=rule_codes,
    examples=rule_pages,
)
