"""Pylint, and astroid under it."""

from __future__ import annotations

import functools
from typing import Any, NoReturn

import astroid
import pylint.lint
import pylint.reporters

from ..model import Tool
from ..source import changes_when_decoded, save


def raise_again(error: Exception, *_: object) -> NoReturn:
    raise error


@functools.lru_cache(maxsize=None)
def make_pylint(flags: str) -> Any:
    # Pylint would catch its own crash, write it to a file and report F0002.
    pylint.lint.pylinter.prepare_crash_report = raise_again  # type: ignore[assignment]
    arguments = [
        str(save(b"")),
        "--rcfile=/dev/null",
        "--persistent=no",
        "--disable=duplicate-code",
        *flags.split(),
    ]
    return pylint.lint.Run(arguments, reporter=pylint.reporters.CollectingReporter(), exit=False).linter


def run_pylint(source: bytes, flags: str) -> None:
    linter = make_pylint(flags)
    astroid.MANAGER.astroid_cache.pop("case", None)
    linter.reporter.reset()
    try:
        linter.check([str(save(source))])
    except BaseException:
        make_pylint.cache_clear()
        raise
    for message in linter.reporter.messages:
        if message.symbol in ("syntax-error", "parse-error"):
            raise SyntaxError(message.msg.replace("'", ""))


TOOL = Tool(
    "linter",
    run_pylint,
    ("pylint", "astroid"),
    options={"flags": ["", "--enable-all-extensions"]},
    cost=25,
    unsupported=changes_when_decoded,
    relies_on=("tokenize",),
    traced=("pylint", "astroid"),
)
