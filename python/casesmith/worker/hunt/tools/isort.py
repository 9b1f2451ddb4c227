"""isort."""

from __future__ import annotations

import ast
import functools

import isort

from ..meanings import without_statements
from ..model import Tool
from ..source import save


@functools.lru_cache(maxsize=None)
def isort_settings(profile: str, line_length: int) -> isort.Config:
    return isort.Config(profile=profile, line_length=line_length, wrap_length=0, quiet=True)


def run_isort(source: bytes, profile: str, line_length: int) -> bytes:
    path = save(source)
    isort.file(path, config=isort_settings(profile, line_length))
    return path.read_bytes()


def meaning_with_imports_as_a_set(source: bytes) -> ast.AST:
    tree, imported = ast.parse(source), set()
    for node in ast.walk(tree):
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            origin = (getattr(node, "level", 0), getattr(node, "module", None))
            imported |= {repr((origin, alias.name, alias.asname or alias.name)) for alias in node.names}
    without_statements(tree, ast.Import, ast.ImportFrom)
    tree.body.append(ast.Import([ast.alias(name, None) for name in sorted(imported)]))
    return tree


TOOL = Tool(
    "fixer",
    run_isort,
    ("isort",),
    options={"profile": ["", "black", "google"], "line_length": [79, 20]},
    cost=1,
    # The last three are its answers to a directive that stands before the wrong kind of code.
    documented=(
        isort.exceptions.FileSkipped,
        isort.exceptions.LiteralParsingFailure,
        isort.exceptions.LiteralSortTypeMismatch,
        isort.exceptions.AssignmentsFormatMismatch,
    ),
    directives=rb"# isort: (list|dict|set|tuple|unique-list|unique-tuple|assignments)\b",
    meaning=meaning_with_imports_as_a_set,
    # Which of two imports of a name comes last is what sorting changes.
    leaves=("UnusedImport", "RedefinedWhileUnused", "ImportStarUsage"),
    traced=("isort",),
)
