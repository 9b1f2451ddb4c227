"""The calls that one side of a `py diff` answers, in a worker of its own."""

from __future__ import annotations

import json
import os
import re
import time
from typing import Any, Sequence

from . import errors, judge, service, standalone
from .checkout import INSTALLS_FIRST
from .garbage import COLLECTOR
from .harness import hang_after, status_of
from .model import Bound, Diagnostic, Outcome, Setting
from .service import TRIVIAL, Reply, Request
from .source import SCRATCH
from .watchdog import NO_PROGRAM, watchdog

HEADER = standalone.HEADER.replace(
    "1 while the bug is there, 0 once it is fixed",
    "1 while the tool differs from the old one, 0 if it does not",
)
# Some tools print the line of code after its position.
QUOTED_LINE = re.compile(r": N: .*?(?=, at [^,]+$|$)")
TAKES_OPTIONS: dict[str, bool] = {}


def answers(request: Request, sources: list[bytes]) -> Reply:
    """What the tool makes of each program, and then its outputs."""
    setting, seconds = service.setting_of(request["spec"], request["setup"]), request["seconds"]
    watchdog().allow_for_load()
    COLLECTOR.collect_if_due()
    try:
        if not takes_its_options(setting, json.dumps(request["setup"])):
            return [None] * len(sources), [b""] * len(sources)
        watchdog().watch(NO_PROGRAM, seconds)
        judge.run_in_batches(setting, [one for one in sources if not judge.is_unsupported(setting, one)])
        told = []
        for source in sources:
            watchdog().watch(0, seconds)
            told.append(answer_to(setting, source))
    finally:
        watchdog().rest()
    outputs = (setting.run.results.get(source) for source in sources)
    return told, [output if isinstance(output, bytes) else b"" for output in outputs]


def takes_its_options(setting: Setting, setup: str) -> bool:
    """An old release may lack one, and then fails on every program."""
    if setup not in TAKES_OPTIONS:
        watchdog().watch(NO_PROGRAM, service.WARMING_SECONDS)
        judge.run_quietly(setting, TRIVIAL)
        TAKES_OPTIONS[setup] = TRIVIAL in setting.run.results
    return TAKES_OPTIONS[setup]


def answer_to(setting: Setting, source: bytes) -> dict[str, Any] | None:
    """None if the tool does not claim to handle the program."""
    if judge.is_unsupported(setting, source):
        return None
    started, failure = time.process_time(), None
    try:
        setting.run(source)
    except setting.tool.documented:
        return None
    except BaseException as error:
        if isinstance(error, OSError) and error.errno in judge.OUR_FAULTS:
            raise
        refusal = errors.refusal_in(error, setting.tool)
        symptom = errors.of_refusal(refusal, error, source) if refusal else errors.of_crash(error)
        shape = QUOTED_LINE.sub("", symptom.shape) if refusal else symptom.shape
        failure = ["refusal" if refusal else "crash", shape, symptom.detail.rpartition("\n  ")[2]]
    return {
        "failure": failure,
        "diagnostics": comparable(setting.run.diagnostics.get(source, ())),
        "seconds": time.process_time() - started,
    }


def comparable(diagnostics: Sequence[Diagnostic]) -> list[list[Any]]:
    """Without the paths and addresses that differ from one process to the next."""
    particulars = re.escape(SCRATCH.name) + r"/(project/|batch/)?|\bp\d+_/| at 0x[0-9a-f]+"
    return sorted(
        [rule, re.sub(r"\bp\d+_\b", "case", re.sub(particulars, "", message)), line or 0, fixable]
        for rule, message, line, fixable in diagnostics
    )


def output_in(result: Any) -> Any:
    return result.output if isinstance(result, Outcome) else result


def said_in(result: Any, rule: str) -> list[list[Any]]:
    return [one for one in comparable(getattr(result, "diagnostics", ())) if one[0] == rule]


def script(request: Request, blobs: list[bytes]) -> Reply:
    """A repro.py that holds the old side's answer, and so needs only the tool that it runs."""
    (source, old_output), title, about = blobs, request["title"], request["about"]
    run: Bound = service.setting_of(request["spec"], request["setup"], is_warm=False).run
    cutter = standalone.Cutter()
    options = "".join(f", {option}={chosen!a}" for option, chosen in run.options.items())
    parts = [f"def run(source):\n    return {cutter.expression('', run.function)}(source{options})"]
    constants, check = [f"SOURCE = {standalone.literal_of(source)}"], ["run(SOURCE)", 'return ""']
    if about == "output":
        constants.append(f"OLD_OUTPUT = {standalone.literal_of(old_output)}")
        check = [f'return "" if {cutter.expression("", output_in)}(run(SOURCE)) == OLD_OUTPUT else {title!a}']
    elif about == "diagnostics":
        constants.append(f"OLD_DIAGNOSTICS = {request['old_diagnostics']!a}")
        said = f"{cutter.expression('', said_in)}(run(SOURCE), {request['rule']!a})"
        check = [f'return "" if {said} == OLD_DIAGNOSTICS else {title!a}']
    elif request["hangs"]:
        check.insert(0, f"{cutter.expression('', hang_after)}({request['seconds']:g})")
    parts += [f"def trial():\n    run({TRIVIAL!r})", "\n    ".join(["def check():", *check])]
    status = (
        f"{cutter.expression('', status_of)}(trial, check, {[] if about.endswith('fails') else [title]!a})"
    )
    if about == "old fails":
        status = f"{{0: 1, 1: 0, 125: 125}}[{status}]"
    if INSTALLS_FIRST in os.environ and request["spec"]["settings"]:
        constants.append(f'os.environ["{INSTALLS_FIRST}"] = "1"')
    if request["leads_the_path"]:
        constants.append('os.environ["PATH"] = os.path.dirname(sys.executable) + ":" + os.environ["PATH"]')
    imports = sorted(cutter.imports - {"import os", "import sys"}, key=lambda line: (line[0] == "f", line))
    start = "\n".join(
        [HEADER.format(title=re.sub(r"[^ -~]", "?", title)), *imports, "", *constants, *cutter.constants]
    )
    return "\n\n\n".join([start, *cutter.functions, *parts, f"sys.exit({status})"]) + "\n", []
