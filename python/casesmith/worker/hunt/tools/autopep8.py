"""autopep8."""

from __future__ import annotations

import ast

import autopep8

from ..meanings import formatted_meaning
from ..model import Options, Tool
from ..source import save


def run_autopep8(source: bytes, flags: list[str], line_length: int) -> bytes:
    path = save(source)
    options = autopep8.parse_args([str(path), "--in-place", f"--max-line-length={line_length}", *flags])
    autopep8.fix_file(str(path), options)
    return path.read_bytes()


def may_rewrite(tree: ast.AST, options: Options) -> bool:
    """Its README lists fixes of imports (E401, E402), tests (E713, E714, E721) and lambdas (E731)."""
    return "--aggressive" in options["flags"] or any(map(is_fixable, ast.walk(tree)))


def is_fixable(node: ast.AST) -> bool:
    if isinstance(node, (ast.Assign, ast.AnnAssign)):
        return isinstance(node.value, ast.Lambda)
    if isinstance(node, ast.UnaryOp):
        return isinstance(node.op, ast.Not) and isinstance(node.operand, ast.Compare)
    if isinstance(node, ast.ExceptHandler):  # E722
        return node.type is None
    return isinstance(node, (ast.Import, ast.ImportFrom))


TOOL = Tool(
    "formatter",
    run_autopep8,
    ("autopep8", "pycodestyle"),
    options={"flags": [[], ["--aggressive"], ["--experimental"]], "line_length": [79, 30]},
    newest=13,
    cost=12,
    meaning=formatted_meaning,
    rewrites=may_rewrite,
    # Moving an import to the top changes what it shadows.
    waives=("lint",),
    # flake8 stands for pycodestyle, which both call.
    relies_on=("flake8", "tokenize"),
    traced=("autopep8", "pycodestyle"),
)
