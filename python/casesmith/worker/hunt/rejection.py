"""What should be true of a tool on a program that CPython refuses."""

from __future__ import annotations

import ast
import re

from . import errors, shapes
from .errors import chain_of, position_of
from .model import Case, Property, Run, Symptom
from .source import NOT_PYTHON


def raised_by(run: Run, source: bytes) -> BaseException | None:
    try:
        run(source)
    except OSError:
        raise
    except BaseException as error:  # A Rust panic is not an Exception, nor is sys.exit.
        return error
    return None


def is_refusal(error: BaseException) -> bool:
    """An exception class of the tool's own is raised on purpose, unless its name says otherwise."""
    if type(error) is RuntimeError:  # An adapter's report of what another process printed.
        return bool(re.search(r"\Aexit status \d+:|(Syntax|Indentation|Tab|Token)Error.*\s*\Z", str(error)))
    if type(error).__module__ == "builtins":
        return isinstance(error, (SyntaxError, ValueError, SystemExit))
    return not re.search("Panic|Internal|Crash", type(error).__name__)


def refuses_cleanly(run: Run, source: bytes) -> bool:
    error = raised_by(run, source)
    return error is None or is_refusal(error)


def raises_only_refusals(run: Run, source: bytes) -> bool:
    """For repro.py, which must see the exception to know it for the same one."""
    error = raised_by(run, source)
    if error is not None and not is_refusal(error):
        raise error
    return True


def refuses(run: Run, source: bytes) -> bool:
    return raised_by(run, source) is not None


def blamed_position(run: Run, source: bytes) -> tuple[int, int] | None:
    links = chain_of(raised_by(run, source))
    # A message that quotes the program could seem to give any position, so only its first words count.
    said = (
        link
        for link in links
        if isinstance(link, SyntaxError) or re.match(r"[^'\"\n]*\d+(:|, )\d", str(link))
    )
    return next(filter(None, map(position_of, said)), None)


def blames_a_place_in_the_file(run: Run, source: bytes) -> bool:
    """The end of the file counts as a line. A column may be in any unit, and run across continuations."""
    line, column = blamed_position(run, source) or (1, 0)
    return 1 <= line <= len(source.splitlines()) + 1 and -1 <= column <= len(source.expandtabs()) + 1


def grammar_error(source: bytes) -> Exception | None:
    """Only what CPython's parser refuses: the rules of context are the compiler's."""
    try:
        ast.parse(source)
    except NOT_PYTHON as error:
        return error
    return None


def has_own_position(case: Case) -> bool:
    """A tool that passes CPython's error on is not to blame for it."""
    is_cpython = case.tool.run.__name__ == "run_compiler"
    return is_cpython or blamed_position(case.setting.run, case.source) != blamed_position(
        ast.parse, case.source
    )


def explain_internal_error(case: Case) -> Symptom:
    error = raised_by(case.setting.run, case.source)
    return errors.of_crash(error) if error else Symptom("only at times", "")


def explain_acceptance(case: Case) -> Symptom:
    error = grammar_error(case.source)
    message = re.split(r"[.?;] | here| \(|(?<=\(unicode error\))", str(getattr(error, "msg", error)))[0]
    detail = f"CPython gives {type(error).__name__}: {error}"
    if message == "invalid syntax" and error is not None:
        return Symptom(errors.of_refusal(error, error, case.source).shape, detail)
    return Symptom(shapes.without_particulars(message), detail, exact=True)


def explain_position(case: Case) -> Symptom:
    error = raised_by(case.setting.run, case.source)
    line, column = blamed_position(case.setting.run, case.source) or (1, 0)
    lines = len(case.source.splitlines())
    detail = (
        f"It blames line {line}, column {column}, of a file of {lines} lines and {len(case.source)} bytes."
    )
    return Symptom("the column" if 1 <= line <= lines + 1 else "the line", f"{detail}\n{error!r}", exact=True)


REJECTION = [
    Property(
        "internal-error",
        "crashes on invalid code instead of refusing it",
        3,
        applies=lambda case: not isinstance(raised_by(case.setting.run, case.source), case.tool.documented),
        holds=refuses_cleanly,
        explain=explain_internal_error,
        kinds=("invalid",),
    ),
    Property(
        "acceptance",
        "accepts code that CPython's grammar does not",
        4,
        applies=lambda case: case.tool.is_strict and grammar_error(case.source) is not None,
        holds=refuses,
        explain=explain_acceptance,
        kinds=("invalid",),
    ),
    Property(
        "position",
        "reports a syntax error outside the file",
        6,
        applies=has_own_position,
        holds=blames_a_place_in_the_file,
        explain=explain_position,
        kinds=("invalid",),
    ),
]
