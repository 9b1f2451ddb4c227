"""The properties that run a program. They hold only for the runnable kind, so no other is ever run."""

from __future__ import annotations

import ast
import re
import sys
from collections import Counter

from . import shapes
from .model import Case, Property, Run, Symptom
from .runner import trace_by

# These come and go with every rewrite, or stand in every trace, so they explain nothing.
INCIDENTAL = {
    *("Import", "ImportFrom", "alias", "Load", "Store", "Name", "Expr"),
    *("print", "ascii", "mix", "crc32", "encode"),
}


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


def parts(tree: ast.AST | None) -> Counter[str]:
    if tree is None:
        return Counter()
    classes = (type(node).__name__ for node in ast.walk(tree))
    return Counter([*callees(tree), *(name for name in classes if name not in INCIDENTAL)])


def explain_rewrite(case: Case) -> Symptom:
    before, after = (trace_by((sys.executable,), source) for source in (case.source, case.output))
    old, new = parts(case.tree), parts(case.output_tree)
    shape = shape_of(after)
    changes = [*(f"without {part}" for part in old - new), *(f"with {part}" for part in new - old)]
    traces = shapes.diff_of_lines(before, after, ("the input prints", "the output prints"))
    detail = f"{traces}\n{shapes.diff(case.source, case.output)}"
    return Symptom(shape, detail, causes=[f"behaviour: {shape} {change}" for change in changes])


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
    # The same tree is the same program.
    applies=lambda case: case.tree_changed,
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
