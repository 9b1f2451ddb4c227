"""Writes a repro.py by cutting the adapter, the property and what they use out of this package's source.

So the script does exactly what the hunt did, and holds nothing that its bug does not need.
"""

from __future__ import annotations

import ast
import inspect
import re
import sys
from functools import lru_cache
from importlib.util import resolve_name
from typing import Any, Iterator

from .model import Bound, Property, Setting

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def script(
    broken: Property,
    setting: Setting,
    source: bytes,
    title: str,
    hang_seconds: float | None,
    memory_bytes: int | None,
) -> str:
    cutter = Cutter()
    names = inspect.signature(broken.holds).parameters
    arguments = [cutter.expression(name, value) for name, value in zip(names, broken.arguments(setting))]
    call = f"{cutter.expression('', broken.holds)}({', '.join([*arguments, 'SOURCE'])})"
    cutter.imports.add("import sys")
    ending = [f"if not {call}:", f"    sys.exit({title!r})"]
    if hang_seconds is not None:
        cutter.imports.add("import faulthandler")
        ending.insert(0, f"faulthandler.dump_traceback_later({hang_seconds:g}, exit=True)")
    if memory_bytes is not None:
        cutter.imports.update(["import contextlib", "import resource"])
        ending[:0] = [
            "with contextlib.suppress(ValueError):  # The limit is lower already.",
            f"    resource.setrlimit(resource.RLIMIT_DATA, ({memory_bytes >> 20} << 20,) * 2)",
        ]
    # The title has a user's text in it, so it is kept to printable ASCII and off the two coding lines.
    heading = (
        "# This script exits with a non-zero status while the bug is there, and 0 once it is fixed.\n#\n"
    )
    heading += f"# {re.sub(r'[^ -~]', '?', title)}\n"
    imports = "\n".join(sorted(cutter.imports, key=lambda line: (line.startswith("from"), line)))
    constants = "\n".join([f"SOURCE = {source!r}", *cutter.constants])
    return (
        "\n\n\n".join([f"{heading}\n{imports}\n\n{constants}", *cutter.functions, "\n".join(ending)]) + "\n"
    )


class Cutter:
    def __init__(self) -> None:
        self.imports: set[str] = set()
        self.constants: list[str] = []
        self.functions: list[str] = []
        self.taken: set[tuple[str, str]] = set()

    def expression(self, name: str, value: Any) -> str:
        """Source for an argument of a property."""
        if isinstance(value, Bound):
            function = self.expression(name, value.function)
            output = ".output" if inspect.signature(value.function).return_annotation == "Outcome" else ""
            if not value.options and not output:
                return function
            options = "".join(f", {option}={chosen!a}" for option, chosen in value.options.items())
            self.functions.append(f"def {name}(source):\n    return {function}(source{options}){output}")
            return name
        if not callable(value):
            return ascii(value)
        if value.__module__.startswith(f"{__package__}."):
            self.take(value.__module__, value.__name__)
            return str(value.__name__)
        self.imports.add(f"import {value.__module__}")
        return f"{value.__module__}.{value.__name__}"

    def take(self, module: str, name: str) -> None:
        """Adds a module's definition of a name, if it has one, after all that it uses."""
        if (module, name) in self.taken:
            return
        self.taken.add((module, name))
        source, statements = parsed(module)
        for statement in statements:
            if isinstance(statement, (ast.Import, ast.ImportFrom)):
                self.take_import(module, name, statement)
            elif name in defined_by(statement):
                text = without_annotations(source, statement)
                local = set(local_to(statement))
                for node in ast.walk(ast.parse(text)):
                    if isinstance(node, ast.Name) and node.id not in local:
                        self.take(module, node.id)
                (self.functions if isinstance(statement, FUNCTIONS) else self.constants).append(text)

    def take_import(self, module: str, name: str, statement: ast.Import | ast.ImportFrom) -> None:
        for alias in statement.names:
            if alias.name.split(".")[0] != name:
                continue
            if isinstance(statement, ast.Import):
                self.imports.add(f"import {alias.name}")
            elif statement.level:
                relative = "." * statement.level + (statement.module or "")
                self.take(resolve_name(relative, sys.modules[module].__package__), name)
            else:
                self.imports.add(f"from {statement.module} import {name}")


@lru_cache(maxsize=None)
def parsed(module: str) -> tuple[str, list[ast.stmt]]:
    source = inspect.getsource(sys.modules[module])
    return source, ast.parse(source).body


def defined_by(statement: ast.stmt) -> list[str]:
    if isinstance(statement, FUNCTIONS):
        return [statement.name]
    targets = statement.targets if isinstance(statement, ast.Assign) else [getattr(statement, "target", None)]
    return [target.id for target in targets if isinstance(target, ast.Name)]


def local_to(statement: ast.stmt) -> Iterator[str]:
    for node in ast.walk(statement):
        if isinstance(node, ast.arg):
            yield node.arg
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id


def without_annotations(source: str, statement: ast.stmt) -> str:
    """A statement's text. Its annotations would drag in types that a reader does not need."""
    lines = source.encode().splitlines(keepends=True)
    marked = [
        getattr(node, field, None) for node in ast.walk(statement) for field in ("annotation", "returns")
    ]
    if isinstance(statement, ast.ClassDef):  # Its annotations are its fields.
        marked = []
    for note in sorted(filter(None, marked), key=lambda note: (note.lineno, note.col_offset), reverse=True):
        before = re.sub(rb"(: | -> )$", b"", lines[note.lineno - 1][: note.col_offset])
        after = lines[note.end_lineno - 1][note.end_col_offset :]
        lines[note.lineno - 1 : note.end_lineno] = [before + after] + [b""] * (note.end_lineno - note.lineno)
    first = min(node.lineno for node in [statement, *getattr(statement, "decorator_list", [])])
    return b"".join(lines[first - 1 : statement.end_lineno]).decode().rstrip()
