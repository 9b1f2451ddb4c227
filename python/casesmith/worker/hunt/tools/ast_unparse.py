"""ast.unparse, which promises an equal tree and warns of RecursionError."""

from __future__ import annotations

import ast

from ..model import Tool

if not hasattr(ast, "unparse"):
    raise ModuleNotFoundError("ast.unparse came with Python 3.9", name="ast.unparse")


def run_unparse(source: bytes) -> bytes:
    return ast.unparse(ast.parse(source)).encode()


def meaning_without_u_prefixes(source: bytes) -> ast.AST:
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant):
            node.kind = None
    return tree


TOOL = Tool(
    "formatter",
    run_unparse,
    cost=0.7,
    documented=(RecursionError,),
    meaning=meaning_without_u_prefixes,
    waives=("comments", "trailing-blanks", "composition"),
    traced=("ast", "_ast_unparse"),
)
