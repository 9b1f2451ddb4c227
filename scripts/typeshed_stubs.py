"""Reads typeshed's stubs: what each module defines in which versions, and what a name stands for."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from typeshed_calls import NEWEST, OLDEST, holds, typeshed

Versions = frozenset[int]
EVERY_VERSION: Versions = frozenset(range(OLDEST, NEWEST + 1))

# Modules that are not for Linux, that act when they are imported, or that are not the library's own.
LEFT_OUT = re.compile(
    r"(antigravity|this|tkinter\.tix|msilib|msvcrt|nt|winreg|winsound|typing_extensions|encodings\.\w+|lib2to3\.\w+"
    r"|distutils\.\w+|asyncio\.windows_\w+|multiprocessing\.popen_spawn_win32)(\.|$)"
)

Node = ast.stmt | tuple[str, str | None]  # A definition, or the module and name that an import stands for.
Names = dict[str, list[tuple[Node, Versions]]]


@dataclass(frozen=True)
class Definition:
    module: str
    name: str
    node: ast.stmt


def is_taken(test: ast.expr, minor: int) -> bool:
    match test:
        case ast.BoolOp(operator, tests):
            return (all if isinstance(operator, ast.And) else any)(is_taken(part, minor) for part in tests)
        case ast.Compare(ast.Attribute(attr="platform"), [operator], [ast.Constant(platform)]):
            return (platform == "linux") == isinstance(operator, ast.Eq)
    return holds(test, minor)


def live(body: list[ast.stmt], versions: Versions) -> Iterator[tuple[ast.stmt, Versions]]:
    for statement in body if versions else []:
        if isinstance(statement, ast.If):
            taken = frozenset(minor for minor in versions if is_taken(statement.test, minor))
            yield from live(statement.body, taken)
            yield from live(statement.orelse, versions - taken)
        else:
            yield statement, versions


@cache
def stubs() -> Path:
    return typeshed()


def stub_of(module: str) -> Path | None:
    stem = stubs().joinpath(*module.split("."))
    return next((path for path in (stem / "__init__.pyi", stem.with_suffix(".pyi")) if path.exists()), None)


def bound_name(statement: ast.stmt) -> str | None:
    match statement:
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
            return name
        case ast.AnnAssign(ast.Name(name)) | ast.Assign([ast.Name(name)]):
            return name
    return None


@dataclass
class Module:
    names: Names = field(default_factory=dict)
    # Imports that are not passed on.
    hidden: set[str] = field(default_factory=set)
    listed: set[str] = field(default_factory=set)

    def exports(self) -> list[str]:
        public = (name for name in self.names if not name.startswith("_"))
        return [name for name in public if name in self.listed or name not in self.hidden]


MODULES: dict[str, Module] = {}


def load(name: str) -> Module:
    if name in MODULES:
        return MODULES[name]
    module, path = MODULES.setdefault(name, Module()), stub_of(name)
    if path is None:
        return module
    package = name.split(".")[: None if path.stem == "__init__" else -1]
    for statement, versions in live(ast.parse(path.read_bytes()).body, EVERY_VERSION):
        found: list[tuple[str, Node]] = []
        match statement:
            case ast.Import(aliases):
                for alias in aliases:
                    target = alias.name if alias.asname else alias.name.partition(".")[0]
                    found.append((alias.asname or target, (target, None)))
            case ast.ImportFrom(origin, aliases, level):
                start = package[: len(package) - level + 1] if level else []
                source = ".".join([*start, *filter(None, [origin])])
                for alias in aliases:
                    if alias.name == "*":
                        other = load(source)
                        starred = [
                            word for word in other.exports() if word in other.listed or not other.listed
                        ]
                        found += [(word, (source, word)) for word in starred]
                        continue
                    found.append((alias.asname or alias.name, (source, alias.name)))
                    if alias.asname != alias.name:
                        module.hidden.add(alias.asname or alias.name)
            case ast.Assign([ast.Name("__all__")], value) | ast.AugAssign(ast.Name("__all__"), _, value):
                module.listed.update(ast.literal_eval(value))
            case _ if word := bound_name(statement):
                found.append((word, statement))
        for word, node in found:
            module.names.setdefault(word, []).append((node, versions))
    return module


def definitions(
    module: str, name: str, within: Versions = EVERY_VERSION, seen: tuple[tuple[str, str], ...] = ()
) -> list[tuple[Definition, Versions]]:
    """What a name stands for, through any imports and plain aliases."""
    found, seen = [], (*seen, (module, name))
    entries = load(module).names.get(name, [])
    # A module's own definition replaces what a star brought in.
    own = frozenset().union(*(versions for node, versions in entries if not isinstance(node, tuple)))
    for node, versions in entries:
        if isinstance(node, tuple):
            if node[1] and node not in seen:
                found += definitions(node[0], node[1], (versions - own) & within, seen)
        elif isinstance(node, ast.Assign) and (other := named(module, node.value)) and other not in seen:
            found += definitions(*other, versions & within, seen)
        else:
            found.append((Definition(module, name, node), versions & within))
    return [entry for entry in found if entry[1]]


def named(module: str, expression: ast.expr) -> tuple[str, str] | None:
    """The module and the name that a dotted name refers to."""
    match expression:
        case ast.Name(name):
            return (module if name in load(module).names else "builtins"), name
        case ast.Attribute(value, name) if outer := named(module, value):
            node = load(outer[0]).names.get(outer[1], [(outer, EVERY_VERSION)])[0][0]
            if isinstance(node, tuple):
                return ".".join(filter(None, node)), name
    return None


def resolve(module: str, expression: ast.expr) -> Definition | None:
    found = definitions(*place) if (place := named(module, expression)) else []
    return max(found, key=lambda entry: max(entry[1]))[0] if found else None


@cache
def public_modules() -> dict[str, Versions]:
    ranges = re.findall(r"^([\w.]+): 3\.(\d+)-(?:3\.(\d+))?", (stubs() / "VERSIONS").read_text(), re.M)
    known = {
        name: EVERY_VERSION & set(range(int(low), int(high or NEWEST) + 1)) for name, low, high in ranges
    }
    modules = {}
    for path in stubs().rglob("*.pyi"):
        parts = [part for part in path.relative_to(stubs()).with_suffix("").parts if part != "__init__"]
        name = ".".join(parts)
        if not any(part.startswith("_") for part in parts) and not LEFT_OUT.match(name):
            prefixes = (".".join(parts[:count]) for count in range(len(parts), 0, -1))
            modules[name] = next(known[prefix] for prefix in prefixes if prefix in known)
    return dict(sorted(modules.items()))


@cache
def homes() -> dict[Definition, str]:
    """The name by which people import each definition: `asyncio.Lock`, and not `asyncio.locks.Lock`."""
    places: dict[Definition, list[tuple[bool, bool, int, str]]] = {}
    for module in public_modules():
        for name in load(module).exports():
            for definition, _ in definitions(module, name):
                is_own = f"{definition.module.lstrip('_')}.".startswith(f"{module}.")
                is_own |= module == "os.path"
                rank = (name != definition.name, not is_own, len(module), f"{module}.{name}")
                places.setdefault(definition, []).append(rank)
    return {definition: min(ranks)[-1] for definition, ranks in places.items()}


def marks(node: ast.stmt) -> set[str]:
    return {
        ast.unparse(mark).partition("(")[0].rpartition(".")[2] for mark in getattr(node, "decorator_list", [])
    }


def is_public(definition: Definition) -> bool:
    return definition in homes() and "type_check_only" not in marks(definition.node)


def subscripted(expression: ast.expr) -> tuple[ast.expr, list[ast.expr]]:
    if not isinstance(expression, ast.Subscript):
        return expression, []
    items = expression.slice
    return expression.value, items.elts if isinstance(items, ast.Tuple) else [items]


def variable_call(definition: Definition | None) -> ast.Call | None:
    """The call of `TypeVar` or its kin that defines it."""
    match definition and definition.node:
        case ast.Assign(value=ast.Call(ast.Name("TypeVar" | "ParamSpec" | "TypeVarTuple")) as call):
            return call
    return None


def variables_in(module: str, expressions: list[ast.expr]) -> list[Definition]:
    names = [node for root in expressions for node in ast.walk(root) if isinstance(node, ast.Name)]
    found = (resolve(module, name) for name in sorted(names, key=lambda name: (name.lineno, name.col_offset)))
    return list(dict.fromkeys(entry for entry in found if entry and variable_call(entry)))


@cache
def class_variables(definition: Definition) -> list[Definition]:
    bases = getattr(definition.node, "bases", [])
    listed = [base for base in bases if ast.unparse(base).startswith(("Generic[", "Protocol["))]
    return variables_in(definition.module, listed or bases)


@cache
def member_names(definition: Definition) -> frozenset[str]:
    if not isinstance(definition.node, ast.ClassDef):
        return frozenset()
    own = {bound_name(statement) for statement, _ in live(definition.node.body, EVERY_VERSION)}
    bases = (resolve(definition.module, subscripted(base)[0]) for base in definition.node.bases)
    inherited = (member_names(base) for base in bases if base and base != definition)
    return frozenset(name for name in own if name and name != "__slots__").union(*inherited)


def has_base(definition: Definition, name: str) -> bool:
    return any(ast.unparse(subscripted(base)[0]) == name for base in getattr(definition.node, "bases", []))
