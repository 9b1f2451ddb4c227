"""Trees without the parts that a kind of tool is meant to change."""

from __future__ import annotations

import ast
from typing import Callable, Iterator

from .model import Options


def formatted_meaning(source: bytes) -> ast.AST:
    """The tree, without what formatters document that they change."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant):  # u"a"
            node.kind = None
        elif isinstance(node, ast.Delete):  # del (a, b)
            node.targets = list(flattened(node.targets))
        elif isinstance(node, ast.JoinedStr):  # f"{a}" ""
            node.values = [part for part in node.values if getattr(part, "value", None) != ""]
        elif docstring := docstring_in(node):
            docstring.value = "\n".join(line.strip() for line in str(docstring.value).splitlines()).strip()
    return tree


def docstring_in(node: ast.AST) -> ast.Constant | None:
    """Formatters treat any string that is a statement as one."""
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
        return node.value if isinstance(node.value.value, str) else None
    return None


def flattened(targets: list[ast.expr]) -> Iterator[ast.expr]:
    for target in targets:
        yield from flattened(target.elts) if isinstance(target, ast.Tuple) else [target]


def without_statements(tree: ast.AST, *kinds: type) -> ast.AST:
    for node in ast.walk(tree):
        for name, value in ast.iter_fields(node):
            if isinstance(value, list):
                setattr(node, name, [item for item in value if not isinstance(item, kinds)])
    return tree


def when_it_has(*kinds: type) -> Callable[[ast.AST, Options], bool]:
    """A `Tool.rewrites` for a tool that rewrites only these nodes."""
    return lambda tree, _: any(isinstance(node, kinds) for node in ast.walk(tree))
