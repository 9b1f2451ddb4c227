"""pyformat, which runs autopep8, docformatter and unify in turn. It claims no syntax after 3.5."""

from __future__ import annotations

import ast
import io

import pyformat

from ..meanings import docstring_in, formatted_meaning
from ..model import Tool
from ..source import save
from .autopep8 import is_fixable


def run_pyformat(source: bytes) -> bytes:
    path = save(source)
    arguments = pyformat.parse_args(["pyformat", "--in-place", "--no-config", str(path)])
    pyformat.format_file(str(path), arguments, io.StringIO())
    return path.read_bytes()


def meaning_without_docstrings(source: bytes) -> ast.AST:
    """docformatter rewraps them and adds full stops."""
    tree = formatted_meaning(source)
    for docstring in filter(None, map(docstring_in, ast.walk(tree))):
        docstring.value = ""
    return tree


TOOL = Tool(
    "formatter",
    run_pyformat,
    ("pyformat", "autopep8", "docformatter", "unify", "untokenize"),
    newest=8,
    cost=15,
    meaning=meaning_without_docstrings,
    rewrites=lambda tree, _: any(map(is_fixable, ast.walk(tree))),
    waives=("lint",),
    relies_on=("autopep8", "tokenize"),
    traced=("docformatter", "unify", "untokenize"),
)
