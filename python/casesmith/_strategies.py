"""Hypothesis strategies."""

from __future__ import annotations

import contextlib
import itertools
from typing import TYPE_CHECKING

import hypothesis
from hypothesis import strategies as st
from hypothesis.errors import InvalidArgument

from casesmith._draws import draw_program
from casesmith._gate import generator_for
from casesmith._options import Options, Start, flag

if TYPE_CHECKING:
    from typing_extensions import Unpack

TARGET_LABELS = ("(casesmith) bytecode instructions", "(casesmith) AST nodes", "(casesmith) AST node types")
# Each step of a climb draws the best example again, so a large one makes all of them slow.
MOST_TARGETED_DRAWS = 800
# Hypothesis ends a climb after so many improvements, or else once it has changed every draw, which takes all
# the examples that are left. So a tie counts as an improvement, as it does in casesmith's own climber.
_TIE_BREAKS = itertools.count(0, 2**-32)
# What hypothesmith never writes, and tests written for it fail on by themselves: they save a program as UTF-8
# whatever its coding line says, and compare trees by `ast.dump`.
NOT_IN_HYPOTHESMITH = ("coding-line", "huge-integer")


def programs(*, auto_target: bool = True, **options: Unpack[Options]) -> st.SearchStrategy[str]:
    """Python source, with every option of `casesmith py gen`.

    `auto_target` steers Hypothesis towards more bytecode, more AST nodes and more node types.
    Never run an example unless `kind="runnable"`: it could do anything.
    """
    generator = generator_for(options)
    flag("auto_target", auto_target)

    @st.composite
    def python_programs(draw: st.DrawFn) -> str:
        text, draws = draw_program(draw, generator.native)
        targeted = auto_target and draws <= MOST_TARGETED_DRAWS and hypothesis.currently_in_test_context()
        metrics = generator.check(text, measure=targeted, heed_filters=True)
        if metrics is None:
            hypothesis.reject()
        for label, value in zip(TARGET_LABELS, metrics, strict=False):
            # A label takes one value per example, so of several programs only the first is targeted.
            with contextlib.suppress(InvalidArgument):
                hypothesis.target(value + next(_TIE_BREAKS), label=label)
        return text

    return python_programs()


def from_grammar(start: Start = "file_input", *, auto_target: bool = True) -> st.SearchStrategy[str]:
    """Valid source for `start`: "file_input", "eval_input" or "single_input". As in hypothesmith.

    Never run an example: it could do anything.
    """
    return programs(start=start, auto_target=auto_target, without_features=NOT_IN_HYPOTHESMITH)


def from_node(node: type | str = "libcst.Module", *, auto_target: bool = True) -> st.SearchStrategy[str]:
    """Valid source for one node: a LibCST class as in hypothesmith, an ast class, or the name of either.

    A node that cannot stand alone comes in a small host, as `return` does in a `def`.
    Never run an example: it could do anything.
    """
    return programs(node=node, auto_target=auto_target, without_features=NOT_IN_HYPOTHESMITH)
