"""Ruff's fixes. The safe ones promise to keep the program's behaviour, and all promise valid code."""

from __future__ import annotations

from typing import Any

from ..meanings import formatted_meaning
from ..model import Diagnostic, Options, Outcome, Tool
from ..source import is_not_utf8
from .ruff import (
    AS_A_STUB,
    batch_of,
    broken_fix,
    call_ruff,
    diagnostics_in,
    fixes_in,
    ruff_file,
    ruff_folder,
    rule_codes,
    rule_pages,
)

FIX = ["check", "--fix-only", "--show-fixes"]


def selection(rules: str, flags: list[str], unsafe: bool, target: int) -> list[str]:
    return [f"--target-version=py3{target}", f"--select={rules}", *flags, *["--unsafe-fixes"] * unsafe]


def run_ruff_fix(
    source: bytes, rules: str, flags: list[str], unsafe: bool, target: int, only: str = ""
) -> Outcome:
    try:
        output, printed = ruff_file(source, [*FIX, *selection(only or rules, flags, unsafe, target)])
    except RuntimeError as error:
        raise broken_fix(str(error), fixes_in(str(error))) or error from None
    return Outcome(output, fixes_in(printed))


def run_batch(
    sources: list[bytes], rules: str, flags: list[str], unsafe: bool, target: int, only: str = ""
) -> list[Any] | None:
    return ruff_folder(sources, [*FIX, *selection(only or rules, flags, unsafe, target)])


def diagnose(
    sources: list[bytes], rules: str, flags: list[str], unsafe: bool, target: int
) -> list[list[Diagnostic]]:
    arguments = ["check", "--output-format=concise", *selection(rules, flags, unsafe, target)]
    return diagnostics_in(call_ruff(arguments, batch_of(sources)).stdout, len(sources))


def not_promised(options: Options) -> tuple[str, ...]:
    """An unsafe fix may change what the code does, and a stub is never run."""
    is_free = options["unsafe"] or AS_A_STUB in options["flags"]
    beyond_layout = ("stability",) if options["rules"] != LAYOUT_RULES else ()
    return (*beyond_layout, "behaviour", "meaning", "comments", "lint") if is_free else beyond_layout


LAYOUT_RULES = "E1,E2,E3,E5,W2,W3,W6,Q,COM819"
LEFT = (
    *("UnusedImport", "UnusedVariable", "UnusedAnnotation", "FStringMissingPlaceholders"),
    # A fix may spell a mistake so that pyflakes now sees it, as that of `f""` does.
    *("ForwardAnnotationSyntaxError", "MultiValueRepeatedKeyLiteral", "MultiValueRepeatedKeyVariable"),
    *(
        "WrongFormat",
        "IsLiteral",
        "IfTuple",
        "AssertTuple",
        "RedefinedWhileUnused",
        "ImportShadowedByLoopVar",
    ),
)

TOOL = Tool(
    "fixer",
    run_ruff_fix,
    ("ruff",),
    options={
        "rules": [*["ALL"] * 4, "E,F", LAYOUT_RULES],
        "flags": [[], *[["--preview"]] * 5, ["--preview", AS_A_STUB]],
        "unsafe": [False, True],
    },
    cost=1,
    unsupported=is_not_utf8,
    meaning=formatted_meaning,
    rewrites=lambda _, options: bool(options["rules"] != LAYOUT_RULES),
    leaves=LEFT,
    run_batch=run_batch,
    relies_on=("ruff-check",),
    waives_under=not_promised,
    diagnose=diagnose,
    rules=rule_codes,
    examples=rule_pages,
)
