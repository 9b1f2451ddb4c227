"""The interpreter's own compiler, which should make the same code from a program's text and its tree."""

from __future__ import annotations

import ast
import marshal
import symtable
import types
from typing import Iterator

from ..model import Tool
from ..source import text_of


def run_compiler(source: bytes, optimize: int) -> None:
    marshal.loads(marshal.dumps(compile(source, "case.py", "exec", dont_inherit=True, optimize=optimize)))
    compile(ast.parse(source), "case.py", "exec", dont_inherit=True, optimize=optimize)
    symtable.symtable(text_of(source), "case.py", "exec")


def compiler_readings(source: bytes, optimize: int) -> tuple[list[str], list[str]]:
    def listing(code: types.CodeType) -> Iterator[str]:
        for field in ("co_name", "co_flags", "co_code", "co_names", "co_varnames", "co_freevars"):
            yield f"{field}={getattr(code, field)!r}"
        for constant in code.co_consts:
            if isinstance(constant, types.CodeType):
                yield from listing(constant)

    from_text = compile(source, "case.py", "exec", dont_inherit=True, optimize=optimize)
    from_tree = compile(ast.parse(source), "case.py", "exec", dont_inherit=True, optimize=optimize)
    return list(listing(from_text)), list(listing(from_tree))


TOOL = Tool(
    "parser",
    run_compiler,
    options={"optimize": [0, 2]},
    cost=2,
    # The documentation of compile() warns that a deep tree can exhaust the stack.
    documented=(RecursionError,),
    readings=compiler_readings,
)
