"""Lays a reduced hostile program out as a person would put it in a report."""

from __future__ import annotations

import ast
import re


def tidied(source: bytes) -> bytes:
    """The caller tests whether it still fails."""
    tree = ast.parse(source)
    inline_strike(tree)
    inline_constants(tree)
    tree = ast.parse(ast.unparse(tree))  # Without the brackets around what was inlined.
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


def inline_constants(tree: ast.Module) -> None:
    """A global that is used once, and only names a constant, gives way to it."""
    names = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
    for statement in list(tree.body):
        if isinstance(statement, ast.Assign) and isinstance(statement.value, ast.Constant):
            target = statement.targets[0]
            uses = [name for name in names if name.id == getattr(target, "id", None) and name is not target]
            if len(statement.targets) == len(uses) == 1 and isinstance(uses[0].ctx, ast.Load):
                uses[0].id = f"({ast.unparse(statement.value)})"
                tree.body.remove(statement)
