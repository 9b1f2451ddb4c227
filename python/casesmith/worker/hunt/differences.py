"""Names each difference between two answers to one program, and shows the two side by side."""

from __future__ import annotations

import textwrap
import tokenize
from collections import Counter
from itertools import zip_longest
from typing import Iterator, NamedTuple, Sequence

from . import layout, shapes
from .feedback import PARTICULARS
from .meanings import formatted_meaning
from .model import Diagnostic, same_tree
from .source import NOT_PYTHON, tree_or_none

WIDEST_COLUMN = 88
WIDEST_MESSAGE = 56
MOST_ROWS = 80
# A program on which one side is only a little quicker than the time limit is slow in both.
FAR_QUICKER = 10
FAILURES = {"refusal": "refuses the code", "crash": "crashes", "hang": "hangs"}


class Answer(NamedTuple):
    output: bytes = b""
    diagnostics: Sequence[Diagnostic] = ()
    # Its kind, its shape and the tool's words.
    failure: Sequence[str] | None = None
    seconds: float = 0


class Difference(NamedTuple):
    # Completes a sentence whose subject is the new side.
    name: str
    # "output", "diagnostics", "old fails" or "new fails".
    about: str
    rule: str = ""
    # In a minimal program, the first of these is a better name.
    causes: Sequence[str] = ()


def differences_of(old: Answer, new: Answer, role: str) -> list[Difference]:
    if old.failure or new.failure:
        return list(of_failures(old, new))
    found = list(of_diagnostics(old.diagnostics, new.diagnostics, role))
    if role != "linter" and old.output != new.output and not found:
        fixes = sorted({f"fixes {one.rule} differently" for one in new.diagnostics if one.fixable})
        found = [
            Difference(name, "output", causes=fixes) for name in of_outputs(old.output, new.output, role)
        ]
    return sorted(found)


def of_failures(old: Answer, new: Answer) -> Iterator[Difference]:
    for about, prefix, failing, other in (("new fails", "", new, old), ("old fails", "no longer ", old, new)):
        if failing.failure and not other.failure:
            kind, shape, _ = failing.failure
            if kind != "hang":
                yield Difference(f"{prefix}{FAILURES[kind]}: {shape}", about)
            elif other.seconds * FAR_QUICKER < failing.seconds:
                yield Difference(f"{prefix}{FAILURES[kind]}", about)


def of_diagnostics(old: Sequence[Diagnostic], new: Sequence[Diagnostic], role: str) -> Iterator[Difference]:
    gone, come = (list((Counter(one) - Counter(other)).elements()) for one, other in ((old, new), (new, old)))
    # Two tools may have two names for one message.
    renamed = {one[1:] for one in gone if one.message} & {one[1:] for one in come}
    for name, rule in sorted({(name_of(one), one.rule) for one in gone + come if one[1:] not in renamed}):
        before, after = ([one for one in side if name_of(one) == name] for side in (gone, come))
        if len(before) != len(after):
            verb = "reports" if role == "linter" else "fixes"
            change = (
                f"{verb} {name} in more places"
                if len(before) < len(after)
                else f"{verb} {name} in fewer places"
            )
        elif sorted(one.line for one in before) != sorted(one.line for one in after):
            change = f"reports {name} on another line"
        elif sorted(one.message for one in before) != sorted(one.message for one in after):
            change = f"words {name} differently"
        else:
            change = f"{'offers a' if any(one.fixable for one in after) else 'offers no'} fix for {name}"
        yield Difference(change, "diagnostics", rule)


def name_of(diagnostic: Diagnostic) -> str:
    return diagnostic.rule or f"`{PARTICULARS.sub('_', diagnostic.message)[:60]}`"


def of_outputs(old: bytes, new: bytes, role: str) -> set[str]:
    is_valid = [tree_or_none(output) is not None for output in (old, new)]
    if is_valid[0] != is_valid[1]:
        return {"writes invalid code" if is_valid[0] else "no longer writes invalid code"}
    try:
        if role == "fixer" and not same_tree(*(trees := [formatted_meaning(old), formatted_meaning(new)])):
            return {f"writes other code: {shapes.tree_difference(trees[0], trees[1], 'Module')}"}
        return layout.changes_between(old, new)
    except (*NOT_PYTHON, IndexError, LookupError, tokenize.TokenError):
        return {shapes.of_edit(old, new)}


def side_by_side(difference: Difference, answers: Sequence[Answer], labels: Sequence[str]) -> str:
    old, new = (rows_of(difference, answer) for answer in answers)
    width = min(max(map(len, [labels[0], *old])), WIDEST_COLUMN)
    rule = ["-" * width, "-" * min(max(map(len, [labels[1], *new])), WIDEST_COLUMN)]
    rows = [labels, rule, *zip_longest(old, new, fillvalue="")]
    lines = [f"{left:{width}} | {right}".rstrip() for left, right in rows]
    return "\n".join(
        lines[:MOST_ROWS] + [f"... and {len(lines) - MOST_ROWS} more lines"] * (len(lines) > MOST_ROWS)
    )


def rows_of(difference: Difference, answer: Answer) -> list[str]:
    if answer.failure:
        texts = answer.failure[2].splitlines()[-6:]
    elif difference.about == "diagnostics" or not answer.output:
        said = [
            one
            for one in answer.diagnostics
            if difference.about != "diagnostics" or one.rule == difference.rule
        ]
        texts = [text_of(one) for one in sorted(said, key=lambda one: one.line)] or ["(nothing)"]
    else:
        return [shapes.shown(line) for line in answer.output.splitlines(keepends=True)]
    return [row for text in texts for row in textwrap.wrap(text, WIDEST_MESSAGE, subsequent_indent="  ")]


def text_of(diagnostic: Diagnostic) -> str:
    rule, message, line, fixable = diagnostic
    words = [
        f"{line}:" * bool(line),
        rule * (rule not in message),
        message,
        "(fixable)" * (fixable and bool(line)),
    ]
    return " ".join(filter(None, words))
