"""Judges hostile programs. A fork costs more than a program does, so they are first tried in groups."""

from __future__ import annotations

import difflib
import re
import sys
from types import CodeType
from typing import Any, Dict, Iterator, NamedTuple

from ..judge import printable
from ..model import Symptom
from ..source import NOT_PYTHON
from ..watchdog import NO_PROGRAM, watchdog
from . import deaths, forks, opcodes, repro
from .forks import Ending, Mode

Json = Dict[str, Any]

STEADY = b"# Prints the same on every run.\n"
IMPORT = re.compile(r"(?m)^import ([\w.]+)$")
# A program takes milliseconds, and one that takes this share of the time limit has gone astray.
SHARE_OF_THE_LIMIT = 0.05
ATTEMPTS_AT_A_RACE, ATTEMPTS_AT_A_CANDIDATE = 30, 4
# Each property, with what completes "cpython ..." and its rank.
PROPERTIES = {
    "crash": ("crashes on Python code", 2),
    "internal-error": ("raises SystemError", 3),
    "specialisation": ("computes another result once code is specialised", 0),
    "jit": ("computes another result with its JIT", 0),
}
LARGEST_GROUP = 16
# What changes the interpreter for the programs after it, and so ends a group.
LASTING = re.compile(
    rb"sys\.(set|monitoring)|gc\.set|warnings\.|register_(?!error)|etcontext|_lsprof|field_size"
)
# For all that a worker waits for: each program has a limit of its own, but a server may have to start.
PATIENCE = 60
PASSED: Json = {"verdict": "passed"}


class Program(NamedTuple):
    place: int
    source: bytes
    code: CodeType
    modules: list[str]

    @property
    def is_compared(self) -> bool:
        return self.source.startswith(STEADY) and bool(opcodes.SPECIALISED)


class Trials:
    """The runs that one request takes."""

    def __init__(self, request: Json, is_users: bool) -> None:
        self.is_explored, self.is_reduced = request["diagnose"], request["last"] is not None
        self.stays_plain = self.is_reduced and request["setup"]["options"].get("plain")
        slowness = 4 if forks.is_sanitized() or hasattr(sys, "gettotalrefcount") else 1
        self.limit, self.is_users = request["seconds"], is_users
        self.seconds = self.limit * SHARE_OF_THE_LIMIT * slowness

    def verdicts(self, sources: list[bytes]) -> list[Json]:
        programs = list(filter(None, map(self.compiled, range(len(sources)), sources)))
        found = self.screened(programs) if self.is_explored else {}
        for program in programs:
            if program.place not in found:
                found[program.place] = self.judge(program)
        return [found.get(place, {"verdict": "invalid"}) for place in range(len(sources))]

    def compiled(self, place: int, source: bytes) -> Program | None:
        watchdog().watch(place, self.limit)
        try:
            code = compile(source, "case.py", "exec", dont_inherit=True)
        except NOT_PYTHON:
            return None
        return Program(place, source, code, IMPORT.findall(source.decode(errors="replace")))

    def run(self, programs: list[Program], mode: Mode) -> list[Ending]:
        watchdog().watch(NO_PROGRAM, PATIENCE + 10 * self.limit)
        modules = sorted({name for program in programs for name in program.modules})
        seconds = self.seconds * (1 + 4 * mode.is_cold)  # Watching each instruction is slow.
        return forks.run([program.code for program in programs], modules, seconds, mode, self.is_users)

    def run_alone(self, program: Program, mode: Mode) -> Ending:
        return self.run([program], mode)[0]

    def in_groups(self, programs: list[Program], mode: Mode) -> Iterator[tuple[list[Program], Ending]]:
        """How each ended, with the programs that its fork had run by then. It is the last of them."""
        for is_light in (True, False):
            left = [program for program in programs if forks.LIGHT.issuperset(program.modules) == is_light]
            while left:
                lasting = (count for count, program in enumerate(left, 1) if LASTING.search(program.source))
                group = left[: min(next(lasting, LARGEST_GROUP), LARGEST_GROUP)]
                for count, ending in enumerate(self.run(group, mode), 1):
                    del left[0]
                    yield group[:count], ending

    def screened(self, programs: list[Program]) -> dict[int, Json]:
        """The verdicts that need no run of a program by itself."""
        found = {}
        compared = [program for program in programs if program.is_compared]
        cold = {ran[-1].place: ending for ran, ending in self.in_groups(compared, Mode(is_cold=True))}
        for ran, ending in self.in_groups(programs, Mode()):
            program = ran[-1]
            if deaths.has_died(ending):
                found[program.place] = self.blame(ran)
            elif is_untried(ending):
                found[program.place] = {"verdict": "skipped"}
            elif "SystemError" not in ending.output and (
                not program.is_compared or trace_of(ending) == trace_of(cold[program.place])
            ):
                found[program.place] = passed(program, ending)
        return found

    def blame(self, ran: list[Program]) -> Json:
        """The damage may be an earlier program's, so they may be one case. What never recurs is skipped."""
        whole = self.compiled(ran[-1].place, b"".join(program.source for program in ran))
        for suspect in filter(None, [ran[-1], whole]):
            verdict = self.judge(suspect)["verdict"]
            if isinstance(verdict, dict):
                if suspect.source != ran[-1].source:
                    verdict["failed"]["program"] = list(suspect.source)
                return {"verdict": verdict}
        return {"verdict": "skipped"}

    def judge(self, program: Program) -> Json:
        for _ in range(attempts_at(program.source, self.is_reduced or self.is_explored)):
            ending = self.run_alone(program, Mode())
            if deaths.has_died(ending):
                return self.crash(program, ending)
        if error := deaths.of_system_error(ending, program.source):
            return failed("internal-error", error, {})
        if is_untried(ending):
            return {"verdict": "skipped"}
        return (program.is_compared and self.difference(program, ending)) or PASSED

    def crash(self, program: Program, ending: Ending) -> Json:
        """One that needs no checks on freed memory is worth more, and so has to stay one as it is reduced."""

        def dies_plainly() -> bool:
            attempts = range(attempts_at(program.source, True))
            return any(deaths.has_died(self.run_alone(program, Mode(is_checked=False))) for _ in attempts)

        if self.stays_plain and not dies_plainly():
            return PASSED
        is_plain = self.is_explored and not forks.is_sanitized() and dies_plainly() and dies_plainly()
        return failed("crash", deaths.of_death(ending, program.source), {"plain": True} if is_plain else {})

    def difference(self, program: Program, ending: Ending) -> Json | None:
        warm, cold_ending = trace_of(ending), self.run_alone(program, Mode(is_cold=True))
        cold = trace_of(cold_ending)
        if cold_ending.status or warm == cold or warm != trace_of(self.run_alone(program, Mode())):
            return None
        is_the_jits = forks.has_jit() and trace_of(self.run_alone(program, Mode(has_jit=False))) == cold
        name, labels = ("jit", ("JIT off", "JIT on")) if is_the_jits else ("specialisation", ("cold", "warm"))
        detail = "\n".join(list(difflib.unified_diff(cold, warm, *labels, lineterm=""))[:40])
        causes = [f"{name}: the output differs after {used}" for used in deaths.operations_in(program.source)]
        return failed(name, Symptom("the output differs", detail, False, causes), {})


def is_untried(ending: Ending) -> bool:
    """Whether it was stopped at a limit, or needs a module that is not there."""
    return bool(ending.status) or ending.output.startswith(("ModuleNotFoundError", "ImportError"))


def passed(program: Program, ending: Ending) -> Json:
    pairs = opcodes.pairs_reached(program.code, ending.instructions)
    reached = [(opcodes.SPECIALISED[number], "", 0, False) for number in {number for _, number in pairs}]
    answer = {"diagnostics": reached, "changed": False, "compared": False}
    return {**PASSED, "branches": [before << 8 | number for before, number in pairs], "answer": answer}


def attempts_at(source: bytes, is_hasty: bool) -> int:
    if b"import threading" not in source:
        return 1
    return ATTEMPTS_AT_A_CANDIDATE if is_hasty else ATTEMPTS_AT_A_RACE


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
