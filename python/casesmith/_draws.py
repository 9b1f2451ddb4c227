"""Turns each decision of the generator into draws of its own, and each span into a nested draw."""

from __future__ import annotations

from functools import lru_cache
from types import FunctionType
from typing import Any, cast

from hypothesis import strategies as st

from casesmith import _native

# The steps of the native module's `steps.rs`.
FLAG, INTEGER, ENTER, LEAVE = range(4)
CHANCE_PARTS = 2**40


def draw_program(draw: st.DrawFn, generator: _native.Generator) -> tuple[str, int]:
    """A program, and how many draws it took."""
    generator.start()
    try:
        draws = _run_span(draw)
    finally:
        text = _native.finish()
    return cast(str, text), draws


def _run_span(draw: st.DrawFn) -> int:
    draws = 0
    step, argument = _native.advance(0)
    while step != LEAVE:
        answer = draw(_strategy(step, argument))
        draws += answer if step == ENTER else 1
        step, argument = _native.advance(answer)
    return draws


@lru_cache(maxsize=4096)
def _strategy(step: int, argument: int) -> st.SearchStrategy[int]:
    if step == FLAG:
        return _flags(argument / CHANCE_PARTS)
    if step == INTEGER:
        return st.integers(0, argument)
    # Hypothesis swaps only spans that come from the same function, which it tells by name or by constants.
    code = _run_span.__code__
    code = code.replace(co_name=f"span_{argument}", co_consts=(*code.co_consts, argument))
    return cast("st.SearchStrategy[int]", st.composite(FunctionType(code, globals()))())


def _flags(chance: float) -> st.SearchStrategy[int]:
    try:
        from hypothesis.lowlevel import weighted_booleans
    except ImportError:
        return _OldWeightedBooleans(chance)
    return weighted_booleans(p=chance)


class _OldWeightedBooleans(st.SearchStrategy[int]):
    """For releases whose weighted draw is not yet public. A draw of anything wider uses up their shrinks."""

    def __init__(self, chance: float) -> None:
        super().__init__()
        self.chance = chance

    def do_draw(self, data: Any) -> int:
        return bool(data.draw_boolean(self.chance))
