"""The `compile()` gate, and the three metrics of targeting. Programs are compiled, never run."""

from __future__ import annotations

import ast
import warnings

TYPE_CHECKING = False  # Importing `typing` would slow every start.
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any

# How `compile()` says no. Its limits on nesting raise RecursionError or MemoryError, and a NUL or a
# wrong encoding raises ValueError. Any other exception is a bug in the interpreter.
REFUSALS = (SyntaxError, ValueError, OverflowError, RecursionError, MemoryError)


def compiled(source: bytes | str, mode: str) -> CodeType:
    code: CodeType = compile(source, "<program>", mode, dont_inherit=True, optimize=0)
    return code


def metrics(source: bytes | str, mode: str, code: CodeType) -> tuple[int, int, int]:
    """Top-level bytecode instructions, AST nodes, and distinct node types."""
    opcodes = code.co_code[::2]
    # Opcode 0 fills the inline caches of Python 3.11 and later, and is unused before.
    instructions = len(opcodes) - opcodes.count(0)
    try:
        types = [type(node) for node in ast.walk(ast.parse(source, mode=mode))]
    except RecursionError:  # Building the tree's objects has a lower limit than compiling it.
        types = []
    return instructions, len(types), len(set(types))


def describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"


def verdict(source: bytes | str, mode: str, measure: bool) -> dict[str, object] | None:
    try:
        code = compiled(source, mode)
        return {"measured": metrics(source, mode, code)} if measure else None
    except REFUSALS as error:
        return {"refused": describe(error)}
    except Exception as error:
        return {"crashed": describe(error)}


def check(request: dict[str, Any], programs: list[bytes]) -> tuple[object, list[bytes]]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return [verdict(program, request["mode"], request["measure"]) for program in programs], []
