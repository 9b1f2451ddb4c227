"""pyupgrade. It says that it reads only UTF-8, and leaves the imports that it makes unused to other tools."""

from __future__ import annotations

import ast
import contextlib
import functools
import io
import re

from pyupgrade._main import main

from ..meanings import formatted_meaning, when_it_has
from ..model import Tool
from ..source import is_not_utf8, save


@functools.lru_cache(maxsize=None)
def newest_flag(target: int) -> str:
    with contextlib.redirect_stdout(io.StringIO()) as usage, contextlib.suppress(SystemExit):
        main(["--help"])
    known = map(int, re.findall(r"--py3(\d+)-plus", usage.getvalue()))
    return f"--py3{max(minor for minor in known if minor <= target)}-plus"


def run_pyupgrade(source: bytes, upgrade: bool, target: int) -> bytes:
    path = save(source)
    main([newest_flag(target) if upgrade else "--py3-plus", str(path)])
    return path.read_bytes()


# Each of its plugins starts from one of these nodes.
REWRITTEN = (
    *(ast.Call, ast.Attribute, ast.Subscript, ast.Mod, ast.Import, ast.ImportFrom, ast.ClassDef),
    *(ast.ExceptHandler, ast.AnnAssign, ast.FunctionDef, ast.AsyncFunctionDef, ast.Is, ast.IsNot),
    *(ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp),
    *filter(None, [getattr(ast, "TypeVar", None)]),
)

TOOL = Tool(
    "fixer",
    run_pyupgrade,
    ("pyupgrade", "tokenize-rt"),
    options={"upgrade": [False, True]},
    cost=2,
    unsupported=is_not_utf8,
    meaning=formatted_meaning,
    rewrites=when_it_has(*REWRITTEN),
    # It rewrites these with none of those nodes around them.
    directives=rb"\b(__metaclass__|(IO|Environment|Windows)Error)\b",
    # It removes coding comments.
    waives=("comments",),
    leaves=("UnusedImport", "UnusedVariable", "FStringMissingPlaceholders"),
    relies_on=("tokenize",),
    traced=("pyupgrade", "tokenize_rt"),
)
