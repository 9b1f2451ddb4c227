"""The properties that run a program. They hold only for the runnable kind, so no other is ever run."""

from __future__ import annotations

import ast
import builtins
import re
import sys
import warnings

from . import shapes
from .model import Case, Property, Run, Symptom
from .rewrites import rewrites_of
from .runner import trace_by
from .source import compile_error
from .watchdog import watchdog

# These stand in every trace, so they explain nothing.
INCIDENTAL = {"print", "ascii", "mix", "crc32", "encode"}
# No fixer is bound to keep these, and it may well mend them.
MISTAKES = (
    NameError,
    TypeError,
    AttributeError,
    ImportError,
    SyntaxError,
    OSError,
    RecursionError,
    MemoryError,
)
# CPU seconds for a program before the tool. Its output gets twelve times as much.
QUICK = 0.25
LONGEST_WAIT = 60


def behaves_the_same(run: Run, source: bytes) -> bool:
    return trace_by((sys.executable,), source) == trace_by((sys.executable,), run(source))


def print_the_same(one: list[str], other: list[str], source: bytes) -> bool:
    trace = trace_by(tuple(one), source)
    return trace == trace_by(tuple(other), source) and not is_a_crash(trace)


def is_a_crash(trace: list[str]) -> bool:
    """Two interpreters that both crash do not agree. The signals of our own limits are no crashes."""
    return any(
        re.fullmatch("dies of SIG(SEGV|BUS|ILL|FPE|ABRT|TRAP)|raises SystemError", line)
        for line in trace[-1:]
    )


def shape_of(*traces: list[str]) -> str:
    endings = [trace[-1] for trace in traces if trace and trace[-1].startswith(("raises ", "dies of "))]
    return endings[-1] if endings else "prints other values"


def callees(tree: ast.AST) -> list[str]:
    called = (node.func for node in ast.walk(tree) if isinstance(node, ast.Call))
    names = (getattr(callee, "attr", None) or getattr(callee, "id", "") for callee in called)
    # The program's own functions end in a number.
    return [name for name in names if name and name not in INCIDENTAL and not name[-1].isdigit()]


def runs_differently(case: Case) -> bool:
    """Whether a program that makes sense, and always does the same, does something else after the tool."""
    if not case.tree_changed or tests_the_identity_of_a_literal(case.source):
        return False
    python, dog = (sys.executable,), watchdog()
    index, seconds = dog.index, dog.seconds
    dog.watch(index, LONGEST_WAIT)  # The program's time is not the tool's.
    try:
        before = trace_by(python, case.source, QUICK)
        case.was_compared = makes_sense(before)
        if not case.was_compared or trace_by(python, case.output) == before:
            return False
        return trace_by(python, case.source) == before == trace_by.__wrapped__(python, case.source)
    finally:
        dog.watch(index, seconds)


def makes_sense(trace: list[str]) -> bool:
    """It may end with an error that callers catch, but not with one that says that it is wrong."""
    ending = shape_of(trace)
    kind = getattr(builtins, ending[len("raises ") :], None) if ending.startswith("raises ") else None
    return not ending.startswith("dies of ") and not (isinstance(kind, type) and issubclass(kind, MISTAKES))


def tests_the_identity_of_a_literal(source: bytes) -> bool:
    """The language leaves the answer open."""
    if b"is" not in source:
        return False
    with warnings.catch_warnings():
        warnings.filterwarnings("error", message='"is')
        return compile_error(source) is not None


def explain_rewrite(case: Case) -> Symptom:
    before, after = (trace_by((sys.executable,), source) for source in (case.source, case.output))
    traces = shapes.diff_of_lines(before, after, ("the input prints", "the output prints"))
    detail = f"{traces}\n{shapes.diff(case.source, case.output)}"
    # How a slip shows depends on the values, so the rewrite names it.
    causes = [f"behaviour: by the rewrite of {kind}" for kind, _ in rewrites_of(case)]
    return Symptom("differs", detail, causes=causes)


def explain_disagreement(case: Case) -> Symptom:
    commands = [case.setting.options[side] for side in ("one", "other")]
    one, other = (trace_by(tuple(command), case.source) for command in commands)
    shape = shape_of(one, other)
    detail = shapes.diff_of_lines(one, other, (" ".join(commands[0]), " ".join(commands[1])))
    if one == other:
        shape, detail = (
            f"each {shape}",
            f"Each of {' '.join(commands[0])} and {' '.join(commands[1])} {shape}.",
        )
    called = dict.fromkeys(callees(ast.parse(case.source)))
    return Symptom(shape, detail, causes=[f"execution: {shape} around {name}()" for name in called])


BEHAVIOUR = Property(
    "behaviour",
    "changes what the program does",
    0,
    applies=runs_differently,
    holds=behaves_the_same,
    explain=explain_rewrite,
    kinds=("runnable",),
)

EXECUTION = Property(
    "execution",
    "runs the program in two different ways",
    0,
    applies=lambda case: case.tool.executes,
    holds=print_the_same,
    arguments=lambda setting: (setting.options["one"], setting.options["other"]),
    explain=explain_disagreement,
    kinds=("runnable",),
)
