"""autoflake. It removes whole lines, and their comments with them."""

from __future__ import annotations

import ast
import io

import autoflake

from ..meanings import without_statements
from ..model import Tool
from ..source import save


def run_autoflake(source: bytes, flags: list[str]) -> bytes:
    path, errors = save(source), io.StringIO()
    autoflake._main(["autoflake", "--in-place", "--jobs=1", *flags, str(path)], io.StringIO(), errors)
    return path.read_bytes()


def meaning_without_imports_and_pass(source: bytes) -> ast.AST:
    return without_statements(ast.parse(source), ast.Import, ast.ImportFrom, ast.Pass)


REWRITING = ["--remove-unused-variables", "--remove-duplicate-keys"]

TOOL = Tool(
    "fixer",
    run_autoflake,
    ("autoflake", "pyflakes"),
    options={"flags": [[], ["--remove-all-unused-imports"], REWRITING]},
    cost=3,
    meaning=meaning_without_imports_and_pass,
    rewrites=lambda _, options: bool(options["flags"] == REWRITING),
    waives=("comments",),
    leaves=("UnusedImport", "UnusedVariable", "UnusedAnnotation"),
    relies_on=("pyflakes", "tokenize"),
    traced=("autoflake",),
)
