"""Names what a fixer did to a program, for one that does not say which of its rules it applied."""

from __future__ import annotations

import ast
import difflib
from typing import Any, Iterator

from .model import Case, same_tree

IMPORTS = (ast.Import, ast.ImportFrom)


def rewrites_of(case: Case) -> list[tuple[str, int]]:
    """Each kind of change to the tree, such as `Assign to AugAssign`, with the line of the first."""
    kinds: dict[str, int] = {}
    if case.tree is not None and case.output_tree is not None:
        try:
            for kind, line in changes(case.tree, case.output_tree, 0):
                kinds.setdefault(kind, line)
        except RecursionError:
            kinds.setdefault("a deep tree", 0)
    return list(kinds.items())


def changes(old: ast.AST, new: ast.AST, line: int) -> Iterator[tuple[str, int]]:
    line = getattr(old, "lineno", line)
    if label(old) != label(new):
        # A node that is only unwrapped or wrapped may be of any kind, and is no part of the rewrite.
        if holds(old, new):
            yield f"{label(old)} to a part of it", line
        else:
            yield f"{'anything' if holds(new, old) else label(old)} to {label(new)}", line
        return
    for name in old._fields:
        before, after = getattr(old, name, []), getattr(new, name, [])
        if same_tree(before, after):
            continue
        if isinstance(before, ast.AST) and isinstance(after, ast.AST):
            yield from changes(before, after, line)
        elif isinstance(before, list) and all(isinstance(item, ast.AST) for item in before + after):
            yield from changes_of_list(before, after, f"{type(old).__name__}.{name}", line)
        else:
            yield f"{label(old)} to another", line


def changes_of_list(old: list[Any], new: list[Any], place: str, line: int) -> Iterator[tuple[str, int]]:
    matcher = difflib.SequenceMatcher(None, list(map(ast.dump, old)), list(map(ast.dump, new)), False)
    for kind, start, end, new_start, new_end in matcher.get_opcodes():
        if kind == "equal":
            continue
        # A rewrite brings the imports that it needs.
        gone, come = (
            old[start:end],
            [item for item in new[new_start:new_end] if not isinstance(item, IMPORTS)],
        )
        for before, after in zip(gone, come):
            yield from changes(before, after, line)
        for item in gone[len(come) :]:
            yield (
                f"{label(item) if isinstance(item, ast.stmt) else place} dropped",
                getattr(item, "lineno", line),
            )
        for item in come[len(gone) :]:
            yield f"{label(item) if isinstance(item, ast.stmt) else place} added", line


def holds(whole: ast.AST, part: ast.AST) -> bool:
    return any(same_tree(node, part) for node in ast.walk(whole))


def label(node: ast.AST) -> str:
    return type(node).__name__
