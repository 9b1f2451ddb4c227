"""Lays a reduced hostile program out as a person would put it in a report."""

from __future__ import annotations

import ast
import re


def tidied(source: bytes) -> bytes:
    """The caller tests whether it still fails."""
    tree = ast.parse(source)
    inline_strike(tree)
    promise = re.findall(rb"\A#.*\n", source)
    return b"".join(promise + re.findall(rb".+\n", f"{ast.unparse(tree)}\n".encode()))


def inline_strike(tree: ast.Module) -> None:
    """If `strike` is defined once and called once, its body takes the place of the call."""
    definitions = [node for node in tree.body if isinstance(node, ast.FunctionDef) and node.name == "strike"]
    uses = [node for node in ast.walk(tree) if isinstance(node, ast.Name) and node.id == "strike"]
    if len(definitions) != 1 or len(uses) != 1:
        return
    for node in ast.walk(tree):
        body = getattr(node, "body", None)
        for place, statement in enumerate(body if isinstance(body, list) else ()):
            if isinstance(statement, ast.Expr) and getattr(statement.value, "func", None) is uses[0]:
                node.body[place : place + 1] = definitions[0].body  # type: ignore[attr-defined]
                tree.body.remove(definitions[0])
                return
