"""How the constructs of a program nest, in terms that a parser's tree and CPython's can both be put in."""

from __future__ import annotations

import ast
from typing import Any, Callable, Iterable, Iterator

# The statements that every pgen grammar has a rule for, with the names of their ast nodes.
PGEN_RULES = {
    "funcdef": "FunctionDef",
    "classdef": "ClassDef",
    "for_stmt": "For",
    "while_stmt": "While",
    "try_stmt": "Try",
    "with_stmt": "With",
    "del_stmt": "Delete",
    "assert_stmt": "Assert",
    "import_name": "Import",
    "import_from": "ImportFrom",
}


def nesting(node: Any, name: Callable[[Any], Any], children: Callable[[Any], Iterable[Any]]) -> Iterator[str]:
    """Lists each named node with the named nodes around it."""
    own = name(node)
    if own:
        yield own
    for child in children(node):
        for path in nesting(child, name, children):
            yield f"{path} in {own}" if own else path


def nesting_in_cpython(source: bytes, names: Iterable[str]) -> list[str]:
    wanted = set(names)

    def name(node: ast.AST) -> str | None:
        plain = type(node).__name__.replace("Async", "").replace("TryStar", "Try")
        return plain if plain in wanted else None

    return sorted(nesting(ast.parse(source), name, ast.iter_child_nodes))
