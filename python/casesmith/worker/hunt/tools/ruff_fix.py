"""The fixes that Ruff calls safe, which promise to keep the program's behaviour and its comments."""

from __future__ import annotations

import re
from typing import Any

from ..meanings import formatted_meaning
from ..model import Tool
from ..source import is_not_utf8
from .ruff import ruff_file, ruff_folder


def fix_arguments(rules: str, flags: list[str], target: int) -> list[str]:
    return ["check", "--fix-only", f"--target-version=py3{target}", f"--select={rules}", *flags]


def run_ruff_fix(source: bytes, rules: str, flags: list[str], target: int) -> bytes:
    try:
        return ruff_file(source, fix_arguments(rules, flags, target))
    except RuntimeError as error:
        # Which fixes went wrong tells one bug from another.
        if failed := re.search(r"(?s)error: ([^.\n]*).*rule codes ([\w, ]*\w), along", str(error)):
            raise RuntimeError(f"{failed[1]} by {failed[2]}\n{error}") from None
        raise


def run_batch(sources: list[bytes], rules: str, flags: list[str], target: int) -> list[Any] | None:
    return ruff_folder(sources, fix_arguments(rules, flags, target))


LAYOUT_RULES = "E1,E2,E3,E5,W2,W3,W6,Q,COM819"
# The last is for `a: f""`, whose fix gives the same value, but one that pyflakes now tries to read.
LEFT = (
    "UnusedImport",
    "UnusedVariable",
    "UnusedAnnotation",
    "FStringMissingPlaceholders",
    "ForwardAnnotationSyntaxError",
)

TOOL = Tool(
    "fixer",
    run_ruff_fix,
    ("ruff",),
    options={"rules": ["ALL", "E,F", LAYOUT_RULES], "flags": [[], ["--preview"]]},
    cost=3,
    unsupported=is_not_utf8,
    meaning=formatted_meaning,
    rewrites=lambda _, options: bool(options["rules"] != LAYOUT_RULES),
    leaves=LEFT,
    run_batch=run_batch,
    relies_on=("ruff-check",),
)
