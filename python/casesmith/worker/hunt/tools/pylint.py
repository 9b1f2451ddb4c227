"""Pylint, and astroid under it."""

from __future__ import annotations

import contextlib
import copy
import functools
import sys
from typing import Any, NoReturn

import astroid
import isort
import pylint.lint
import pylint.reporters

from ..model import Diagnostic, Outcome, Tool
from ..project import files_of, save_project
from ..source import SCRATCH, changes_when_decoded, save
from ..watchdog import untimed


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


def run_pylint(source: bytes, flags: str) -> Outcome:
    linter, folder = make_pylint(flags), save_project(source)
    linter.reporter.reset()
    try:
        linter.check([str(folder / path) for path in files_of(source)])
    finally:
        forget_modules_in(str(folder), len(files_of(source)) > 1)
    for message in linter.reporter.messages:
        if message.symbol in ("syntax-error", "parse-error"):
            raise SyntaxError(message.msg.replace("'", ""))
        if message.category == "fatal":
            raise RuntimeError(f"{message.symbol}: {message.msg}")
    return Outcome(None, [Diagnostic(one.symbol, one.msg, one.line) for one in linter.reporter.messages])


def run_warm(source: bytes, flags: str) -> Outcome:
    try:
        return run_with_open_checkers(source, flags)
    finally:
        forget_assigned_attributes()


def run_with_open_checkers(source: bytes, flags: str) -> Outcome:
    """As one of the many modules of a single call: setting up the checkers costs as much as running them."""
    linter = make_pylint(flags)
    if len(files_of(source)) > 1 or not hasattr(linter, "_astroid_module_checker"):
        open_checkers.cache_clear()
        try:
            return run_pylint(source, flags)
        except BaseException:
            make_pylint.cache_clear()
            raise
    _, check_module, states = open_checkers(linter)
    linter._astroid_module_checker = lambda: contextlib.nullcontext(check_module)
    try:
        return run_pylint(source, flags)
    except BaseException:
        # It has left the checkers in the middle of their work, and new ones cost as much as thirty programs.
        for checker, state in states:
            vars(checker).update(copy_of(state))
        raise
    finally:
        del linter._astroid_module_checker


@functools.lru_cache(maxsize=2)
def open_checkers(linter: Any) -> tuple[Any, Any, list[tuple[Any, dict[str, Any]]]]:
    opening = linter._astroid_module_checker()
    check_module = opening.__enter__()
    checkers = (checker for checker in linter.get_checkers() if checker is not linter)
    return opening, check_module, [(checker, copy_of(vars(checker))) for checker in checkers]


def copy_of(state: dict[str, Any]) -> dict[str, Any]:
    return {
        name: copy.copy(held) if isinstance(held, (list, dict, set)) else held for name, held in state.items()
    }


def untimed_in_the_library(build: Any) -> Any:
    """Reading a large package for the first time is no hang of the program that imports it."""

    def file_build(builder: Any, path: str, *arguments: Any) -> Any:
        with contextlib.nullcontext() if path.startswith(SCRATCH.name) else untimed():
            return build(builder, path, *arguments)

    return file_build


def noting_owners(assign: Any) -> Any:
    """astroid adds `error.code = 1` to the class of `error`, and a class of the library outlives us."""

    def delayed_assattr(builder: Any, node: Any) -> None:
        assign(builder, node)
        if str(node.root().file).startswith(SCRATCH.name):
            with contextlib.suppress(astroid.AstroidError):
                ASSIGNED.extend((owner, node) for owner in node.expr.infer())

    return delayed_assattr


def forget_assigned_attributes() -> None:
    while ASSIGNED:
        owner, node = ASSIGNED.pop()
        for table in (getattr(owner, name, None) for name in ("instance_attrs", "locals")):
            if isinstance(table, dict) and node in table.get(node.attrname, ()):
                table[node.attrname].remove(node)
                if not table[node.attrname]:
                    del table[node.attrname]


def forget_modules_in(folder: str, had_packages: bool) -> None:
    cache = astroid.MANAGER.astroid_cache
    for name in [name for name, module in cache.items() if name == "case" or folder in str(module.file)]:
        del cache[name]
    if had_packages:
        astroid.MANAGER._mod_file_cache.clear()
        sys.path_importer_cache.clear()
        spec = astroid.interpreter._import.spec
        for owner in (spec, astroid.modutils, astroid.interpreter._import.util, *spec._SPEC_FINDERS):
            for name in vars(owner):
                getattr(getattr(owner, name), "cache_clear", int)()


def message_names() -> list[str]:
    return [message.symbol for message in make_pylint("--enable-all-extensions").msgs_store.messages]


BUILDER = astroid.builder.AstroidBuilder
BUILDER.file_build = untimed_in_the_library(BUILDER.file_build)
BUILDER.delayed_assattr = noting_owners(BUILDER.delayed_assattr)
ASSIGNED: list[tuple[Any, Any]] = []
# Pylint has isort compile these anew for each module, which takes a tenth of its time.
ISORT_SETTINGS: Any = isort.Config
ISORT_SETTINGS.known_patterns = isort.Config().known_patterns

TOOL = Tool(
    "linter",
    run_pylint,
    ("pylint", "astroid"),
    options={"flags": ["", *["--enable-all-extensions"] * 3]},
    cost=15,
    unsupported=changes_when_decoded,
    relies_on=("tokenize",),
    run_warm=run_warm,
    rules=message_names,
    kinds={"valid": 1, "realistic": 8},
    sketches=(6, 30),
    catchers="pylint/(checkers|extensions)/|astroid/brain/",
    follows_imports=True,
    share=4,
    traced=("pylint", "astroid"),
)
