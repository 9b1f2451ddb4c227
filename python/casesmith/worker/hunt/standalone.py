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

from .harness import hang_after, status_of
from .model import Bound, Property, Setting
from .rejection import raises_only_refusals, refuses_cleanly

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


HEADER = """\
# This script exits with 1 while the bug is there, 0 once it is fixed, and 125 if it cannot tell.
#
# {title}

import os
import sys

# Such as when the tool is not installed.
sys.excepthook = lambda *error: (sys.__excepthook__(*error), os._exit(125))
"""
TRIVIAL_SOURCE = b"value = 1\n"


def script(
    broken: Property,
    setting: Setting,
    source: bytes,
    failure: dict[str, Any],
    hang_seconds: float | None,
    memory_bytes: int | None,
) -> str:
    cutter, title = Cutter(), f"{failure['tool']} {failure['summary']}"
    holds = raises_only_refusals if broken.holds is refuses_cleanly else broken.holds
    values = broken.arguments(setting)
    arguments = [cutter.expression(*pair) for pair in zip(inspect.signature(holds).parameters, values)]
    call = f"{cutter.expression('', holds)}({''.join(f'{argument}, ' for argument in arguments)}"
    runs = [f"{name}(" for name, value in zip(arguments, values) if isinstance(value, Bound)] or [call]
    trial = [f"{run}{TRIVIAL_SOURCE!r})" for run in runs]
    check = [f'return "" if {call}SOURCE) else {title!a}']
    if documented := [cutter.expression("", kind) for kind in setting.tool.documented]:
        check = ["try:", f"    {check[0]}", f"except ({', '.join(documented)},):", '    return ""']
    if hang_seconds is not None:
        check.insert(0, f"{cutter.expression('', hang_after)}({hang_seconds:g})")
    if memory_bytes is not None:
        cutter.imports.update(["import contextlib", "import resource"])
        trial[:0] = [
            "with contextlib.suppress(ValueError):  # The limit is lower already.",
            f"    resource.setrlimit(resource.RLIMIT_DATA, ({memory_bytes >> 20} << 20,) * 2)",
        ]
    signs = signs_of(failure, title) if hang_seconds is None else ["killed by SIGALRM"]
    parts = [*cutter.functions, *map("\n    ".join, (["def trial():", *trial], ["def check():", *check]))]
    cutter.functions.clear()
    ending = f"sys.exit({cutter.expression('', status_of)}(trial, check, {signs!a}))"
    imports = sorted(cutter.imports - {"import os", "import sys"}, key=lambda line: (line[0] == "f", line))
    # The title has a user's text in it, so it is kept to printable ASCII and off the two coding lines.
    header = HEADER.format(title=re.sub(r"[^ -~]", "?", title))
    start = "\n".join([header, *imports, "", f"SOURCE = {literal_of(source)}", *cutter.constants])
    return "\n\n\n".join([start, *parts, *cutter.functions, ending]) + "\n"


def literal_of(source: bytes) -> str:
    lines = source.splitlines(keepends=True)
    return repr(source) if len(lines) < 3 else "(\n" + "".join(f"    {line!r}\n" for line in lines) + ")"


def signs_of(failure: dict[str, Any], title: str) -> list[str]:
    """The words that tell the finding's failure from any other, in any release of the tool."""
    shape, detail = failure["signature"].partition(": ")[2], failure["detail"]
    if failure["property"] == "refusal":
        named = re.findall(r"(?m)^(?:\w+\.)*(\w*(?:Error|Input|Exception))\b|\Z", detail)[0]
        # An adapter passes on a refusal that the tool only printed as a SyntaxError.
        return [named or ("Traceback" if "Traceback" in detail else "SyntaxError")]
    if failure["property"] not in ("crash", "internal-error"):
        return [title]
    if died := re.match(r"killed by \w+|exited with status \d+", shape):
        return [died[0]]
    if panic := re.fullmatch(r"panic in (?:.*/)?(.*):\d+", shape):
        return ["anicked", panic[1]]
    if raised := re.fullmatch(r"(\S+) in \S+:(\S+)", shape):
        return [raised[1], f"in {raised[2]}"]
    words = re.findall(r"[A-Za-z]\w\w+", shape)
    return list(dict.fromkeys(word for word in words if word in detail)) or ["Traceback"]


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
        if value.__module__ == "builtins":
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
