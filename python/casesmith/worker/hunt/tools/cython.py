"""Cython, from Python to C. It documents that it refuses some valid programs, so only its crashes count."""

from __future__ import annotations

import contextlib
import io

import Cython.Compiler.Errors
import Cython.Compiler.Main

from ..confessions import raise_if_confessed
from ..diagnostics import in_text
from ..model import Outcome, Tool
from ..source import save


def run_cython(source: bytes, infer_types: bool) -> Outcome:
    said, directives = io.StringIO(), {"infer_types": True} if infer_types else {}
    with contextlib.redirect_stderr(said):
        try:
            Cython.Compiler.Main.compile(str(save(source)), language_level=3, compiler_directives=directives)
        except Cython.Compiler.Errors.CompileError as error:
            print(error, file=said)
    raise_if_confessed(said.getvalue(), source)
    return Outcome(None, in_text(said.getvalue()))


TOOL = Tool(
    "linter",
    run_cython,
    ("Cython",),
    options={"infer_types": [False, True]},
    cost=100,
    kinds={"valid": 1, "realistic": 3},
    share=2,
)
