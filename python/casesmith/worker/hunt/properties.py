"""What should be true of a tool. They are checked in order, and only the first to fail is reported."""

from __future__ import annotations

import ast
import functools
import re
import tokenize
from collections import Counter
from typing import Any

from . import shapes
from .behaviour import BEHAVIOUR, EXECUTION
from .model import Case, Meaning, Property, Run, Symptom, always, same_tree
from .rejection import REJECTION
from .source import compile_error, text_of, tokens_of

MOST_ROUNDS = 5


def accepts(run: Run, source: bytes) -> bool:
    run(source)
    return True


def prints_it_back(run: Run, source: bytes) -> bool:
    return bool(run(source) == source)


def agrees(readings: Run, source: bytes) -> bool:
    one, other = readings(source)
    return bool(one == other)


def writes_valid_code(run: Run, source: bytes) -> bool:
    return compile_error(run(source)) is None


def keeps_the_meaning(run: Run, meaning: Meaning, source: bytes) -> bool:
    return same_tree(meaning(source), meaning(run(source)))


def keeps_every_comment(run: Run, source: bytes) -> bool:
    return not lost_comments(source, run(source))


def adds_no_lint(run: Run, ignored: list[str], source: bytes) -> bool:
    return not lint_of(run(source)) - lint_of(source) - set(ignored)


def adds_no_trailing_blanks(run: Run, source: bytes) -> bool:
    return not re.search(r"(?m)[ \t]$", text_of(run(source)))


def is_stable(run: Run, source: bytes) -> bool:
    once = run(source)
    return bool(run(once) == once)


def settles(run: Run, then: Run, source: bytes) -> bool:
    for _ in range(MOST_ROUNDS):
        previous, source = source, then(run(source))
        if source == previous:
            return True
    return False


def lost_comments(before: bytes, after: bytes) -> list[str]:
    """A formatter may move, join, wrap and respace comments."""
    kept = "".join(comments_of(after))
    return [comment for comment, times in Counter(comments_of(before)).items() if kept.count(comment) < times]


@functools.lru_cache(maxsize=2)
def comments_of(source: bytes) -> list[str]:
    comments = (token.string for token in tokens_of(source) if token.type == tokenize.COMMENT)
    return [text for text in (re.sub(r"[\s#]", "", comment) for comment in comments) if text]


@functools.lru_cache(maxsize=2)
def lint_of(source: bytes) -> set[str]:
    import pyflakes.checker

    messages = pyflakes.checker.Checker(ast.parse(source)).messages
    # A wrong format is the same mistake in whichever style a tool writes it.
    kinds = (
        re.sub("(Percent|StringDot)Format.*", "WrongFormat", type(message).__name__) for message in messages
    )
    return set(kinds)


def may_have_lost_a_comment(case: Case) -> bool:
    """Tokenizing costs more than some formatters do, so look at the bytes first."""
    if not case.edited or b"#" not in case.source or case.may_be_rewritten:
        return False
    before, after = (b"".join(source.split()) for source in (case.source, case.output))
    suspects = (b"".join(comment.split()) for comment in re.findall(rb"#[^#\r\n]*", case.source))
    if all(after.count(comment) >= before.count(comment) for comment in suspects):
        return False
    return can(comments_of, case.source) and can(comments_of, case.output)


def may_have_new_lint(case: Case) -> bool:
    # pyflakes reads only the tree. Where it is missing or crashes there is nothing to compare.
    if case.tool.role == "formatter" and not case.may_be_rewritten:
        return False  # `meaning` has compared the trees.
    return case.tree_changed and can(lint_of, case.source) and can(lint_of, case.output)


def may_have_trailing_blanks(case: Case) -> bool:
    if case.tool.role != "formatter" or not case.edited or not re.search(rb"[ \t][\r\n]", case.output):
        return False
    # A blank that ends a line of the input, or stands before a continuation, may be carried over.
    return not case.may_be_rewritten and not re.search(r"(?m)[^\S\n]\\?$", text_of(case.source))


def only_composing_can_fail(case: Case) -> bool:
    """Whether each of two formatters behaves, on every text that alternating them leads to."""
    if case.setting.then is None:
        return False
    source = case.source
    for run in [case.setting.run, case.setting.then.run] * MOST_ROUNDS:
        if not can(run, source) or compile_error(run(source)) or not can(run, run(source)):
            return False
        source = run(source)
        if run(source) != source:
            return False
    return True


def can(function: Any, *arguments: Any) -> bool:
    try:
        function(*arguments)
    except Exception:
        return False
    return True


def explain_lint(case: Case) -> Symptom:
    ignored = list(case.tool.leaves)
    new = min(lint_of(case.output) - lint_of(case.source) - set(ignored))
    return Symptom(
        new, f"pyflakes reports {new} only in the output.\n" + shapes.diff(case.source, case.output)
    )


def explain_comments(case: Case) -> Symptom:
    lost, previous = lost_comments(case.source, case.output)[0], "the start"
    for token in tokens_of(case.source):
        if token.type == tokenize.COMMENT and re.sub(r"[\s#]", "", token.string) == lost:
            break
        if token.type != tokenize.COMMENT and token.string.strip():
            previous = shapes.lexeme_at(token.string, 0)
    return Symptom(f"a comment after {previous}", shapes.diff(case.source, case.output))


def explain_composition(case: Case) -> Symptom:
    assert case.setting.then is not None
    rounds = [case.source]
    for _ in range(MOST_ROUNDS):
        rounds.append(case.setting.then.run(case.setting.run(rounds[-1])))
    labels = (f"round {MOST_ROUNDS - 1}", f"round {MOST_ROUNDS}")
    return Symptom(
        f"with {case.setting.options['then']}", shapes.diff(rounds[-2], rounds[-1], labels), exact=True
    )


def explain_stability(case: Case) -> Symptom:
    twice = case.setting.run(case.output)
    labels = ("first pass", "second pass")
    return Symptom(shapes.of_edit(case.output, twice), shapes.diff(case.output, twice, labels))


# An exception from the tool itself breaks one of these two, whichever property was being checked.
CRASH = Property("crash", "crashes on valid code", 2, always, accepts, lambda _: Symptom("", ""))
REFUSAL = CRASH._replace(name="refusal", summary="refuses valid code", rank=3)

PROPERTIES = [
    *REJECTION,
    EXECUTION,
    Property(
        "round-trip",
        "does not print back the code that it parsed",
        1,
        applies=lambda case: case.tool.role == "parser" and isinstance(case.output, bytes),
        holds=prints_it_back,
        explain=lambda case: Symptom(
            shapes.of_edit(case.source, case.output), shapes.diff(case.source, case.output)
        ),
    ),
    Property(
        "agreement",
        "reads the program in two different ways",
        1,
        applies=lambda case: case.setting.readings is not None,
        holds=agrees,
        arguments=lambda setting: (setting.readings,),
        explain=shapes.of_readings,
    ),
    Property(
        "invalid-output",
        "turns valid code into invalid code",
        1,
        applies=lambda case: case.tree_changed and compile_error(case.output) is not None,
        holds=writes_valid_code,
        explain=shapes.of_invalid_output,
        family="output",
    ),
    BEHAVIOUR,
    Property(
        "meaning",
        "changes the meaning of the code",
        0,
        applies=lambda case: case.tree_changed and not case.may_be_rewritten,
        holds=keeps_the_meaning,
        arguments=lambda setting: (setting.run, setting.tool.meaning),
        explain=shapes.of_changed_meaning,
        family="output",
    ),
    Property(
        "comments",
        "loses a comment",
        4,
        applies=may_have_lost_a_comment,
        holds=keeps_every_comment,
        explain=explain_comments,
        family="output",
    ),
    Property(
        "lint",
        "introduces a linter error",
        5,
        applies=may_have_new_lint,
        holds=adds_no_lint,
        arguments=lambda setting: (setting.run, list(setting.tool.leaves)),
        explain=explain_lint,
        family="output",
    ),
    Property(
        "stability",
        "changes its own output on a second pass",
        6,
        applies=lambda case: case.edited and not case.may_be_rewritten,
        holds=is_stable,
        explain=explain_stability,
    ),
    Property(
        "trailing-blanks",
        "introduces trailing whitespace",
        7,
        applies=may_have_trailing_blanks,
        holds=adds_no_trailing_blanks,
        explain=lambda case: Symptom("W291 or W293", shapes.diff(case.source, case.output), exact=True),
    ),
    Property(
        "composition",
        "never settles when it alternates with another formatter",
        8,
        applies=only_composing_can_fail,
        holds=settles,
        arguments=lambda setting: (setting.run, setting.then and setting.then.run),
        explain=explain_composition,
    ),
]
