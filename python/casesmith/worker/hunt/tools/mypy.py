"""mypy. Type errors are expected. A `# type:` comment is its own syntax, which it may refuse."""

from __future__ import annotations

import contextlib
import os
import re
import zlib
from pathlib import Path

import mypy.api

from ..confessions import raise_if_confessed
from ..diagnostics import in_text
from ..model import FOR_TYPE_CHECKERS, SKETCHES_FOR_TYPE_CHECKERS, Outcome, Tool
from ..project import modules_of, save_project
from ..source import SCRATCH
from .mypy_resident import OutOfStep, resident


def mypy_settings(flags: list[str], target: int) -> list[str]:
    cache = os.path.join(os.environ.get("CASESMITH_CACHE", SCRATCH.name), "cache" + "".join(flags))
    return [
        *("--config-file=", f"--cache-dir={cache}", "--no-site-packages", f"--python-version=3.{target}"),
        *("--raise-exceptions", "--show-column-numbers", *flags),
    ]


def run_mypy(source: bytes, flags: list[str], target: int) -> Outcome:
    folder = save_project(source)
    paths = [str(folder / path) for path in modules_of(source).values()]
    for path in paths:
        # Its cache takes a file of the same size and second to be unchanged.
        os.utime(path, (0, zlib.crc32(source) >> 1))
    report, errors, status = mypy.api.run([*mypy_settings(flags, target), *paths])
    return outcome_of_mypy(source, report + errors, status == 2)


def run_resident(source: bytes, flags: list[str], target: int) -> Outcome:
    mypy_in_memory = resident(tuple(mypy_settings([], target)))
    with contextlib.suppress(OutOfStep):
        if mypy_in_memory is not None:
            return outcome_of_mypy(source, *mypy_in_memory.check(source, tuple(flags)))
    return run_mypy(source, flags, target)


def preload(source: bytes, target: int) -> None:
    mypy_in_memory = resident(tuple(mypy_settings([], target)))
    if mypy_in_memory is not None:
        mypy_in_memory.load_imports(source)


def outcome_of_mypy(source: bytes, report: str, was_stopped: bool) -> Outcome:
    raise_if_confessed(report, source)
    refusal = re.search(r"(\d+):(\d+): error: (.*)\[syntax\]", report)
    if refusal and was_stopped and not re.search(rb"#\s*type:", source):
        raise SyntaxError(refusal[3], ("case.py", int(refusal[1]), int(refusal[2]), None))
    if undecoded := re.search(r"(?i)can(no|')t decode file.*", report):
        raise SyntaxError(undecoded[0])
    return Outcome(None, in_text(report))


def error_codes() -> list[str]:
    import mypy.errorcodes

    return list(mypy.errorcodes.error_codes)


OPTIONAL_CODES = ("possibly-undefined", "redundant-expr", "truthy-bool", "unused-awaitable")
FUSSY = ["--strict", "--warn-unreachable", *(f"--enable-error-code={code}" for code in OPTIONAL_CODES)]

TOOL = Tool(
    "linter",
    run_mypy,
    ("mypy",),
    options={"flags": [[], ["--strict"], FUSSY]},
    cost=6,
    run_warm=run_resident,
    preload=preload,
    start_cost=120,
    is_compiled=True,
    rules=error_codes,
    examples=lambda: Path(mypy.api.__file__).parent.glob("typeshed/stdlib/**/*.pyi"),
    kinds=FOR_TYPE_CHECKERS,
    sketches=SKETCHES_FOR_TYPE_CHECKERS,
    follows_imports=True,
    share=4,
)
