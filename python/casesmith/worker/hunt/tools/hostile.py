"""The interpreter itself, which no Python program should be able to crash."""

from __future__ import annotations

import difflib
import re
import shlex
import sys
from types import CodeType
from typing import Any, Dict

from ..hostile import deaths, forks, opcodes, repro
from ..hostile.forks import Ending, Mode
from ..judge import printable
from ..model import Symptom, Tool
from ..source import NOT_PYTHON
from ..watchdog import watchdog

Json = Dict[str, Any]

STEADY = b"# Prints the same on every run.\n"
IMPORT = re.compile(r"(?m)^import ([\w.]+)$")
# A program takes milliseconds, and one that takes this share of the time limit has gone astray.
SHARE_OF_THE_LIMIT = 0.05
ATTEMPTS_AT_A_RACE = 6
# Each property, with what completes "cpython ..." and its rank.
PROPERTIES = {
    "crash": ("crashes on Python code", 2),
    "internal-error": ("raises SystemError", 3),
    "specialisation": ("computes another result once code is specialised", 0),
    "jit": ("computes another result with its JIT", 0),
}


class Trial:
    """One program, and the runs that it takes to judge it."""

    def __init__(self, source: bytes, code: CodeType, seconds: float, is_users: bool) -> None:
        self.source, self.code, self.seconds, self.is_users = source, code, seconds, is_users
        self.modules = IMPORT.findall(source.decode(errors="replace"))

    def run(self, mode: Mode) -> Ending:
        watchdog().watch(watchdog().index, max(watchdog().seconds, 10))  # A server may have to start.
        # Watching each instruction is slow.
        return forks.run(self.code, self.modules, self.seconds * (1 + 4 * mode.is_cold), mode, self.is_users)

    def judge(self, options: Json, is_explored: bool) -> Json:
        """`options` has `plain` for a crash that must also show without the checks on freed memory."""
        for _ in range(1 if is_explored else attempts_at(self.source)):
            ending = self.run(Mode())
            death = deaths.of_death(ending, self.source)
            if death:
                break
        if death:
            is_plain = not forks.is_sanitized() and (is_explored or options.get("plain")) and self.dies_plainly()
            if options.get("plain") and not is_plain:
                return {"verdict": "passed"}
            return failed("crash", death, {"plain": True} if is_plain else {})
        if error := deaths.of_system_error(ending, self.source):
            return failed("internal-error", error, {})
        if ending.status:
            return {"verdict": "skipped"}
        if self.source.startswith(STEADY) and opcodes.SPECIALISED and (found := self.difference(ending)):
            return found
        if not is_explored:
            return {"verdict": "passed"}
        pairs = opcodes.pairs_reached(self.code, ending.instructions)
        reached = [(opcodes.SPECIALISED[number], "", 0, False) for number in {number for _, number in pairs}]
        return {
            "verdict": "passed",
            "branches": [before << 8 | number for before, number in pairs],
            "answer": {"diagnostics": reached, "changed": False, "compared": False},
        }

    def dies_plainly(self) -> bool:
        endings = (self.run(Mode(is_checked=False)) for _ in range(attempts_at(self.source)))
        return any(ending.killer in deaths.CRASHES for ending in endings)

    def difference(self, ending: Ending) -> Json | None:
        warm, cold_ending = trace_of(ending), self.run(Mode(is_cold=True))
        cold = trace_of(cold_ending)
        if cold_ending.status or warm == cold or warm != trace_of(self.run(Mode())):
            return None
        is_the_jits = forks.has_jit() and trace_of(self.run(Mode(has_jit=False))) == cold
        name, labels = ("jit", ("JIT off", "JIT on")) if is_the_jits else ("specialisation", ("cold", "warm"))
        detail = "\n".join(list(difflib.unified_diff(cold, warm, *labels, lineterm=""))[:40])
        causes = [f"{name}: the output differs after {used}" for used in deaths.operations_in(self.source)]
        return failed(name, Symptom("the output differs", detail, False, causes), {})


def attempts_at(source: bytes) -> int:
    return ATTEMPTS_AT_A_RACE if b"import threading" in source else 1


def trace_of(ending: Ending) -> list[str]:
    return re.sub(repro.VARYING, "", ending.output).splitlines()


def failed(name: str, symptom: Symptom, options: Json) -> Json:
    summary, rank = PROPERTIES[name]
    failure = {
        "property": name,
        "summary": summary,
        "rank": rank,
        "family": name,
        "signature": printable(f"{name}: {symptom.shape}"),
        "exact": symptom.exact,
        "causes": symptom.causes,
        "detail": printable(symptom.detail),
        "unbound": [],
        "options": options,
    }
    return {"verdict": {"failed": failure}}


def gate(source: bytes) -> CodeType | None:
    try:
        return compile(source, "case.py", "exec", dont_inherit=True)
    except NOT_PYTHON:
        return None


def command_line(options: Json) -> str:
    variables = forks.environment_of(Mode(is_checked=not options.get("plain")))
    return shlex.join([*map("=".join, variables.items()), "python", "-X", "faulthandler", "case.py"])


def leave_alone(source: bytes) -> None:
    """A tool is tried on a trivial program before there is a sandbox."""


def tool(modules: list[str]) -> Tool:
    if sys.implementation.name != "cpython":
        raise ValueError("hostile programs are for CPython")

    def verdict(request: Json, source: bytes) -> Json:
        code = gate(source)
        if code is None:
            return {"verdict": "invalid"}
        slowness = 4 if forks.is_sanitized() or hasattr(sys, "gettotalrefcount") else 1
        trial = Trial(source, code, request["seconds"] * SHARE_OF_THE_LIMIT * slowness, bool(modules))
        return trial.judge(request["setup"]["options"], request["diagnose"])

    def script(request: Json, source: bytes) -> str:
        return repro.script(source, request["failure"], 5 * attempts_at(source), hasattr(sys, "monitoring"))

    return Tool(
        "parser",
        leave_alone,
        cost=1,
        rules=lambda: [] if modules else sorted(opcodes.SPECIALISED.values()),
        kinds={"hostile": 1},
        verdict=verdict,
        own_repro=script,
    )
