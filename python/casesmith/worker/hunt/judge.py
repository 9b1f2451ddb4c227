"""Checks the properties of one tool on one program."""

from __future__ import annotations

import ast
import contextlib
import errno
import sys
from typing import Any, Dict, Sequence, Union

from . import errors, shapes
from .model import UNKNOWN, Bound, Case, Property, Setting, Symptom
from .project import files_of, unbound_names
from .properties import CRASH, PROPERTIES, REFUSAL, can
from .source import NOT_PYTHON, encoding_of
from .watchdog import watchdog

Failure = Dict[str, Any]  # As the Rust side reads it.
Verdict = Union[str, Dict[str, Failure]]
OUR_FAULTS = (errno.ENOSPC, errno.EDQUOT)
# Given up when a tool has taken all the memory, so that there is some left to report it with.
RESERVE = [bytes(32 << 20)]
NAMES = [checked.name for checked in (CRASH, REFUSAL, *PROPERTIES)]
OF_ONE_PASS = NAMES[: NAMES.index("stability")]


def admit(setting: Setting, source: bytes) -> Case | Verdict:
    """A case for the tool, or else the verdict: "invalid", "skipped", or that the compiler failed."""
    try:
        texts = files_of(source).values() if setting.tool.follows_imports else [source]
        trees = [gate(text, setting.target) for text in texts]
        tree = trees[0] if all(trees) else None
    except Exception as error:
        crash = failure(CRASH, errors.of_crash(error), Case(setting, source, None))
        return {"failed": {**crash, "in_compiler": True}}
    if (tree is None) != (setting.kind == "invalid"):
        return "invalid"
    if not can(encoding_of, source):
        return "skipped"
    # compile() lets any bytes stand in a comment, but `python case.py` does not.
    if tree is not None and not can(source.decode, encoding_of(source)):
        return "invalid"
    return "skipped" if is_unsupported(setting, source) else Case(setting, source, tree)


def is_unsupported(setting: Setting, source: bytes) -> bool:
    try:
        return setting.tool.unsupported(source)
    except NOT_PYTHON:  # The test needed a valid program.
        return False


def run_quietly(setting: Setting, source: bytes) -> None:
    with contextlib.suppress(BaseException):
        setting.run(source)


def gate(source: bytes, target: int) -> ast.AST | None:
    """The tree of a valid program. Any exception is the compiler's own."""
    try:
        compile(source, "case.py", "exec", dont_inherit=True)
        return ast.parse(source, feature_version=(3, target) if target < sys.version_info[1] else None)
    except NOT_PYTHON:
        return None


def first_failure(case: Case, last: str | None) -> Failure | None:
    """It stops after the property `last`."""
    if case.tool.judge:
        return case.tool.judge(case)
    if case.setting.kind != "invalid":
        if found := failure_to_run(case):
            return found
        if case.source not in case.setting.run.results or last in (CRASH.name, REFUSAL.name):
            return None
    waived = case.tool.waives + case.tool.waives_under(case.setting.options)
    for checked in PROPERTIES:
        is_promised = case.setting.kind in checked.kinds and checked.name not in waived
        if is_promised and (found := failure_of(checked, case)):
            return found
        if checked.name == last:
            break
    return None


def failure_to_run(case: Case) -> Failure | None:
    try:
        case.setting.run(case.source)
    except case.tool.documented:
        return None
    except BaseException as error:  # A Rust panic is not an Exception, nor is sys.exit.
        if isinstance(error, MemoryError):
            RESERVE.clear()
        if isinstance(error, OSError) and error.errno in OUR_FAULTS:
            raise
        if refusal := errors.refusal_in(error, case.tool):
            return failure(REFUSAL, errors.of_refusal(refusal, error, case.source), case)
        symptom = errors.of_uncaught(error, case.tool) or errors.of_crash(error)
        # A tool that cannot read its own output fails in its parser, whatever the bug was.
        is_exact = symptom.exact and not errors.complaint_in(error, case.tool)
        return failure(CRASH, symptom._replace(exact=is_exact), case)
    return None


def failure_of(checked: Property, case: Case) -> Failure | None:
    try:
        if not checked.applies(case):
            return None
        if checked.name == "stability" and (on_output := failure_on_output(case)):
            return on_output
        if checked.name != "invalid-output" and checked.holds(*checked.arguments(case.setting), case.source):
            return None
        return failure(checked, checked.explain(case), case)
    except RecursionError:  # The tool coped with the nesting, and our comparison did not.
        return None
    except case.tool.documented:
        return None


def failure_on_output(case: Case) -> Failure | None:
    """When a second pass goes wrong in a worse way, the first pass's output is the program to report."""
    if case.setting.run.results.get(case.output) == case.output:
        return None
    watchdog().watch_second_pass(case.output)
    second = Case(case.setting, case.output, case.output_tree)
    found = failure_to_run(second) or first_failure(second, "lint")
    return found and {**found, "program": list(case.output)}


def failure(broken: Property, symptom: Symptom, case: Case) -> Failure:
    family = broken.family or broken.name
    return {
        "property": broken.name,
        "summary": broken.summary,
        "rank": broken.rank,
        "family": family,
        "signature": printable(f"{broken.name}: {symptom.shape}"),
        "exact": symptom.exact,
        "causes": causes_of(symptom, case, family),
        "detail": printable(symptom.detail),
        "unbound": unbound_names(case.source) if case.tree and case.setting.kind == "realistic" else [],
    }


def causes_of(symptom: Symptom, case: Case, family: str) -> list[str]:
    if symptom.causes is not None:
        return symptom.causes
    return shapes.causes(case.source, family) if case.tree is not None else []


def printable(text: str) -> str:
    """A lone surrogate cannot cross to Rust."""
    return text.encode("utf-8", "backslashreplace").decode("utf-8")


def run_ahead(setting: Setting, sources: Sequence[bytes], last: str | None) -> None:
    """Gets the results of a tool that is cheaper by the folder: both passes, if they will be compared."""
    run_in_batches(setting, list(dict.fromkeys(sources)))
    is_compared = last not in OF_ONE_PASS and "stability" not in setting.tool.waives_under(setting.options)
    if setting.tool.role in ("formatter", "fixer") and setting.kind != "invalid" and is_compared:
        outputs = dict.fromkeys(setting.run.results.values())
        run_in_batches(setting, [output for output in outputs if output not in setting.run.results])


def run_in_batches(setting: Setting, sources: list[bytes]) -> None:
    # What is left unknown is run alone later, which is also how repro.py will run it.
    if setting.tool.run_batch is None or len(sources) < 2:
        return
    batch = Bound(setting.tool.run_batch, setting.options, setting.target)
    results = batch.function(sources, **batch.options)
    if results is None:
        half = len(sources) // 2
        run_in_batches(setting, sources[:half])
        run_in_batches(setting, sources[half:])
        return
    for source, result in zip(sources, results):
        if result is not UNKNOWN:
            setting.run.remember(source, result)
