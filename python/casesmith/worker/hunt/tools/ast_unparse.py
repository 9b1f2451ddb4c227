"""ast.unparse, which promises an equal tree and warns of RecursionError."""

from __future__ import annotations

import ast

from ..model import Tool

if not hasattr(ast, "unparse"):
    raise ModuleNotFoundError("ast.unparse came with Python 3.9", name="ast.unparse")


def run_unparse(source: bytes) -> bytes:
    return ast.unparse(ast.parse(source)).encode()


TOOL = Tool(
    "formatter",
    run_unparse,
    cost=0.7,
    documented=(RecursionError,),
    waives=("comments", "trailing-blanks", "composition"),
    traced=("ast", "_ast_unparse"),
)
