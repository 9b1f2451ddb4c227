"""What a hunt learns from: a tool's answer to each program, and the code that is known to set tools off."""

from __future__ import annotations

import ast
import builtins
import contextlib
import os
import re
import sys
import sysconfig
import typing
from importlib import import_module
from pathlib import Path
from typing import Any, Iterator

from .model import Bound, Case, Diagnostic, Setting, Tool
from .rewrites import rewrites_of

PARTICULARS = re.compile(r"""`.*`|(?<!\w)'.*'|".*"|\d+""")
LONGEST_MESSAGE = 80
# Folders with tables of data, and with code that is wrong on purpose.
NOT_EXAMPLES = re.compile(r"encodings|\w*data|__pycache__")


def diagnose(setting: Setting, sources: list[bytes]) -> None:
    if setting.tool.diagnose and sources:
        bound = Bound(setting.tool.diagnose, setting.options, setting.target)
        for source, said in zip(sources, bound.function(sources, **bound.options)):
            setting.run.diagnostics[source] = [*said, *setting.run.diagnostics.get(source, ())]


def answer_to(case: Case) -> dict[str, Any]:
    """One diagnostic for each kind of message. A fixer that tells of none has the kinds of its rewrites."""
    said = case.setting.run.diagnostics.get(case.source, ())
    changed = case.source in case.setting.run.results and case.edited
    if not said and changed and case.tool.role == "fixer" and not case.tool.diagnose:
        said = [Diagnostic(kind, "", line, True) for kind, line in rewrites_of(case)]
    placed = {one.rule for one in said if one.line}
    brought = syntax_brought_in(case) if changed and case.tool.role == "fixer" else ""
    kinds: dict[tuple[str, str], Diagnostic] = {}
    for rule, message, line, fixable in said:
        if line or rule not in placed:
            shape = PARTICULARS.sub("_", message)[:LONGEST_MESSAGE].encode("ascii", "replace").decode()
            way = shape + brought if fixable else shape
            kinds.setdefault((rule, shape), Diagnostic(rule or shape, way, max(line or 0, 0), fixable))
    return {"diagnostics": list(kinds.values()), "changed": changed, "compared": case.was_compared}


def syntax_brought_in(case: Case) -> str:
    """A fix that writes other kinds of node has gone another way, though its message is the same."""
    if case.tree is None or case.output_tree is None:
        return ""
    before, after = ({*map(type, ast.walk(tree))} for tree in (case.tree, case.output_tree))
    return " ".join(
        sorted(kind.__name__ for kind in after - before if issubclass(kind, (ast.expr, ast.stmt)))
    )


def material_of(tool: Tool) -> dict[str, Any]:
    own = list(tool.examples())
    return {
        "rules": list(tool.rules()),
        "pages": [page for page in own if isinstance(page, str)],
        "files": sorted(str(path) for path in own if isinstance(path, Path) and str(path).isprintable()),
    }


def material_of_host(*_: object) -> tuple[object, list[bytes]]:
    library = Path(sysconfig.get_path("stdlib"))
    material = {
        "pages": pages_of_ruff(),
        "library": sorted(library_files(str(library))),
        "builtins": dir(builtins),
        "modules": list(getattr(sys, "stdlib_module_names", (path.stem for path in library.glob("[a-z]*")))),
        "typing": typing.__all__,
    }
    return material, []


def pages_of_ruff() -> list[str]:
    """Ruff documents an idiom for most rules of most linters, so they suit every tool."""
    with contextlib.suppress(ImportError, OSError, ValueError):
        return list(import_module(f"{__package__}.tools.ruff").rule_pages())
    return []


def library_files(library: str) -> Iterator[str]:
    for folder, below, files in os.walk(library):
        below[:] = (name for name in below if name.isidentifier() and not NOT_EXAMPLES.fullmatch(name))
        paths = (os.path.join(folder, name) for name in files if name.endswith(".py"))
        yield from filter(str.isprintable, paths)
