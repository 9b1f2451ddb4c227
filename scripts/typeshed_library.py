#!/usr/bin/env python3
"""Derive the typed generator's table of the standard library from the typeshed stubs inside mypy.

Usage: python3 scripts/typeshed_library.py > crates/casesmith-pygen/src/typed/library.tsv

Every public module, class, function and constant is listed, as Linux has it. Aliases are expanded, and a
protocol gives way to a class that meets it, so that the generator needs only nominal subtyping. How often
the running interpreter's own library mentions a name says how likely a person is to write it.
"""

from __future__ import annotations

import ast
import importlib.metadata
import re
import sysconfig
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from typeshed_calls import NEWEST, OLDEST, holds, typeshed

Versions = frozenset[int]
EVERY_VERSION: Versions = frozenset(range(OLDEST, NEWEST + 1))
MOST_OVERLOADS, MOST_OPTIONAL, MOST_ALTERNATIVES = 4, 18, 8

# Modules that are not for Linux, that act when they are imported, or that are not the library's own.
LEFT_OUT = re.compile(
    r"(antigravity|this|tkinter\.tix|msilib|msvcrt|nt|winreg|winsound|typing_extensions|encodings\.\w+|lib2to3\.\w+"
    r"|distutils\.\w+|asyncio\.windows_\w+|multiprocessing\.popen_spawn_win32)(\.|$)"
)
# The classes of these modules go by their bare names.
BARE = ("builtins", "typing")

# What stands for a generic protocol, or for a form that is no class. {0} is its first argument.
STAND_INS = {
    **dict.fromkeys(("Any", "Incomplete", "MaybeNone", "Unused", "AnnotationForm"), "Any"),
    **dict.fromkeys(("Never", "NoReturn"), "Never"),
    **dict.fromkeys(("TypeGuard", "TypeIs"), "bool"),
    **dict.fromkeys(("ClassVar", "Final", "Annotated", "Required", "NotRequired", "SupportsAbs"), "{0}"),
    **dict.fromkeys(
        ("SupportsRead", "SupportsWrite", "SupportsReadline", "SupportsNoArgReadline"), "IO[{0}]"
    ),
    **dict.fromkeys(
        ("SupportsLenAndGetItem", "SupportsIter", "Reversible", "_GetItemIterable"), "Sequence[{0}]"
    ),
    **dict.fromkeys(("SupportsKeysAndGetItem", "SupportsItems", "SupportsGetItem"), "Mapping[{0}, {1}]"),
    **dict.fromkeys(("SupportsNext",), "Iterator[{0}]"),
    **dict.fromkeys(("_SupportsRound1", "_SupportsRound2", "SupportsRound"), "float"),
    **dict.fromkeys(("SupportsDunderLT", "SupportsDunderGT", "SupportsIndex", "SupportsInt"), "int"),
    "_SupportsWriteAndFlush": "IO[{0}]",
    "AbstractContextManager": "ContextManager[{0}]",
    "AbstractAsyncContextManager": "AsyncContextManager[{0}]",
    "CoroutineType": "Coroutine[{0}, {1}, {2}]",
    "Optional": "{0} | None",
    "Type": "type[{0}]",
    "PathLike": "pathlib.Path",
    "Buffer": "bytes",
    "Hashable": "str",
    "LiteralString": "str",
    "Self": "Self",
}
# The classes that are tried for any other protocol.
CANDIDATES = (
    "builtins.float",
    "builtins.int",
    "builtins.str",
    "builtins.bytes",
    "typing.TextIO",
    "typing.BinaryIO",
)
# A special method, and the base that it implies. {0} is what the method gives.
IMPLIED = {
    "__next__": "Iterator[{0}]",
    "__enter__": "ContextManager[{0}]",
    "__aenter__": "AsyncContextManager[{0}]",
    "__len__": "Sized",
}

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


# Every class that the table mentions, by its name there.
CLASSES: dict[str, Definition] = {}


def class_name(definition: Definition) -> str:
    name = homes()[definition] if is_public(definition) else f"{definition.module}.{definition.name}"
    name = name.rpartition(".")[2] if name.rpartition(".")[0] in BARE and is_public(definition) else name
    CLASSES.setdefault(name, definition)
    return name


@dataclass
class Speller:
    """Writes one module's annotations as typed/types.rs reads them, or gives `None` if it cannot."""

    module: str
    bound: dict[Definition, str | None]
    # Whether the generator has to make a value of the type, and not only to take one.
    is_input: bool = False
    expanding: tuple[Definition, ...] = ()

    def spell(self, expression: ast.expr | None) -> str | None:
        match expression:
            case None:
                return "Any"
            case ast.Constant(value):
                return "None" if value is None else "..." if value is ... else None
            case ast.BinOp():
                return self.union(list(self.alternatives(expression)))
        head, arguments = subscripted(expression)
        word = ast.unparse(head).rpartition(".")[2]
        if word == "Literal":
            plain = (ast.unparse(item) for item in arguments if isinstance(item, ast.Constant | ast.UnaryOp))
            return self.union([text for text in plain if re.fullmatch(r"b?'[\w+./:<>=-]*'|-?\w+", text)])
        if word == "Callable" and arguments:
            listed = arguments[0].elts if isinstance(arguments[0], ast.List) else [ast.Constant(...)]
            taken = Speller(self.module, self.bound, False, self.expanding)
            inputs = [taken.spell(item) or "Any" for item in listed if "Unpack" not in ast.unparse(item)]
            return f"Callable[[{', '.join(inputs)}], {self.spell(arguments[1]) or 'Any'}]"
        spelt = [self.spell(argument) for argument in arguments]
        if None in spelt and self.is_input:
            return None
        given = [text or "Any" for text in spelt]
        if word in STAND_INS:
            return STAND_INS[word].format(*given, "Any", "Any", "Any")
        definition = resolve(self.module, head)
        return self.defined(definition, given) if definition else None

    def alternatives(self, expression: ast.expr) -> Iterator[str | None]:
        if isinstance(expression, ast.BinOp):
            yield from self.alternatives(expression.left)
            yield from self.alternatives(expression.right)
        else:
            yield self.spell(expression)

    def union(self, texts: list[str | None]) -> str | None:
        parts: list[str] = []
        for text in filter(None, texts):
            start = len(parts)
            for piece in text.split(" | "):
                if len(parts) > start and parts[-1].count("[") > parts[-1].count("]"):
                    parts[-1] += f" | {piece}"
                else:
                    parts.append(piece)
        parts = list(dict.fromkeys(parts))
        if len(parts) > MOST_ALTERNATIVES and all(part.startswith("'") for part in parts):
            # A file's modes come in every order of their letters.
            orders = {"".join(sorted(part)): part for part in reversed(parts)}
            parts = sorted(orders.values(), key=lambda part: (len(part), parts.index(part)))
        if len(parts) > 1 and "Any" in parts:
            parts.remove("Any")
        if not self.is_input and (None in texts or len(parts) > MOST_ALTERNATIVES):
            return "Any"
        return " | ".join(parts[:MOST_ALTERNATIVES]) or None

    def defined(self, definition: Definition, given: list[str]) -> str | None:
        if definition in self.expanding:
            return None
        if call := variable_call(definition):
            if definition not in self.bound:
                self.bound[definition] = self.variable(definition, call, may_be_class=True)
            return self.bound[definition]
        match definition.node:
            case ast.AnnAssign(value=ast.expr() as value) | ast.Assign(value=value):
                variables = variables_in(definition.module, [value])
                bound: dict[Definition, str | None] = dict(zip(variables, given + ["Any"] * 9, strict=False))
                return Speller(definition.module, bound, self.is_input, (*self.expanding, definition)).spell(
                    value
                )
            case ast.ClassDef():
                return self.instance(definition, given)
        return None

    def variable(self, definition: Definition, call: ast.Call, *, may_be_class: bool) -> str:
        """Its letter says what it ranges over: see `Domain` in realistic/relations.rs."""
        limits = call.args[1:] + [keyword.value for keyword in call.keywords if keyword.arg == "bound"]
        described = " ".join(map(ast.unparse, limits))
        if described in ("str bytes", "bytes str") or "LiteralString" in described:
            letter = "S"
        elif "Comparison" in described:
            letter = "O"
        elif "SupportsSum" in described or "SupportsAdd" in described:
            letter = "N"
        elif limits and may_be_class:
            inner = Speller(definition.module, {}, self.is_input, (*self.expanding, definition))
            return inner.spell(limits[0]) or "Any"
        elif limits or ast.unparse(call.func) != "TypeVar":
            letter = "X"
        else:
            letter = "K" if definition.name.startswith("_KT") else "T"
        return f"{letter}{len(self.bound) or ''}"

    def instance(self, definition: Definition, given: list[str]) -> str | None:
        is_abstract = has_base(definition, "Protocol") and not (
            definition.module == "typing" and not definition.name.startswith("Supports")
        )
        if is_abstract and self.is_input:
            needed = member_names(definition)
            if "__call__" in needed:
                return "Callable[[...], Any]"
            candidates = (definitions(*name.split("."))[0][0] for name in CANDIDATES)  # type: ignore[arg-type]
            return next((entry.name for entry in candidates if needed <= member_names(entry)), None)
        if has_base(definition, "TypedDict") or (self.is_input and not is_public(definition)):
            return None
        name, count = class_name(definition), len(class_variables(definition))
        if name not in ("tuple", "type"):
            given = (given + ["Any"] * count)[:count]
        elif not given:
            given = ["Any", "..."] if name == "tuple" else ["Any"]
        given = ["Any" if text == "..." and name != "tuple" else text for text in given]
        return f"{name}[{', '.join(given)}]" if given else name


Function = ast.FunctionDef | ast.AsyncFunctionDef


def signature(function: Function, module: str, bound: dict[Definition, str | None], skip: int) -> str | None:
    """`None` if the generator could not make an argument that it needs."""
    spec, bound = function.args, dict(bound)
    positional = [*spec.posonlyargs, *spec.args]
    if skip and positional and (own := positional[0].annotation):
        # A method for one kind of `self` only, such as `LiteralString`.
        if not variable_call(variable := resolve(module, own)):
            return None
        bound[variable] = "Self"  # type: ignore[index]
    inputs = Speller(module, bound, is_input=True)
    parts, optional, is_cut = [], 0, False
    # Each widget takes dozens of options.
    most = MOST_OPTIONAL // 4 if "tkinter" in module else MOST_OPTIONAL
    defaults = [None] * (len(positional) - len(spec.defaults)) + spec.defaults
    for parameter, default in [
        *[*zip(positional, defaults, strict=True)][skip:],
        (spec.vararg, None),
        *zip(spec.kwonlyargs, spec.kw_defaults, strict=True),
    ]:
        kind = parameter and inputs.spell(parameter.annotation)
        if parameter is spec.vararg:
            parts.append(f"*{parameter.arg}: {kind}" if parameter and kind and not is_cut else "*")
        elif kind is None or parameter is None or (default and optional >= most):
            if default is None:
                return None
            is_cut |= parameter in positional
        elif not (is_cut and parameter in positional):
            optional += default is not None
            parts.append(f"{parameter.arg}: {kind}{'=' if default else ''}")
            if parameter in spec.posonlyargs:
                parts = [*(part for part in parts if part != "/"), "/"]
    returns = Speller(module, bound).spell(function.returns) or "Any"
    if isinstance(function, ast.AsyncFunctionDef):
        returns = f"Coroutine[Any, Any, {returns}]"
    return f"({', '.join(parts).removesuffix('*').removesuffix(', ')}) -> {returns}"


@cache
def mentions() -> Counter[str]:
    """In how many of the library's files each `module.name`, `.attribute`, `function(` and import stands."""
    counts: Counter[str] = Counter()
    for path in Path(sysconfig.get_path("stdlib")).rglob("*.py"):
        if "site-packages" not in path.parts:
            text = path.read_text(encoding="utf-8", errors="replace")
            dotted = set(re.findall(r"\b(?=(\w+\.\w+))", text))
            imported = {f"import {name}" for name in re.findall(r"^\s*(?:import|from) ([\w.]+)", text, re.M)}
            counts.update(dotted | imported | set(re.findall(r"\.\w+|\b\w+\(", text)))
    return counts


Row = tuple[str, str, str]


def print_rows(rows: list[tuple[Row, Versions]], prefix: str) -> None:
    merged: dict[Row, Versions] = {}
    for row, versions in rows:
        merged[row] = merged.get(row, frozenset()) | versions
    overloads: Counter[tuple[str, int]] = Counter()
    for (role, name, text), versions in merged.items():
        if versions and any(overloads[name, minor] < MOST_OVERLOADS for minor in versions):
            overloads.update((name, minor) for minor in versions)
            uses = mentions()[f"{name}(" if prefix == "builtins." else prefix + name]
            span = "" if versions == EVERY_VERSION else f"{min(versions)}-{max(versions)}"
            print(role, name, uses or "", span, text, sep="\t")


def value_type(statement: ast.AnnAssign | ast.Assign, speller: Speller) -> str | None:
    declared = ast.unparse(statement.annotation) if isinstance(statement, ast.AnnAssign) else "Final"
    if declared == "Final" and isinstance(statement.value, ast.Constant) and statement.value.value is not ...:
        return type(statement.value.value).__name__.replace("NoneType", "None")
    return speller.spell(statement.annotation) if isinstance(statement, ast.AnnAssign) else None


def print_module(module: str, versions: Versions) -> None:
    rows = []
    for name in load(module).exports() if module != "typing" else []:
        for definition, within in definitions(module, name, versions):
            node, home = definition.node, homes()[definition].rpartition(".")[0]
            if isinstance(node, ast.ClassDef) and is_public(definition):
                class_name(definition)
            elif home != module and module.startswith(f"{home}.") and module != "os.path":
                continue
            elif isinstance(node, Function) and (text := signature(node, definition.module, {}, 0)):
                rows.append((("function", name, text), within))
            elif isinstance(node, ast.AnnAssign) and (
                text := value_type(node, Speller(definition.module, {}))
            ):
                rows.append((("constant", name, text), within))
    span = "" if versions == EVERY_VERSION else f"{min(versions)}-{max(versions)}"
    print("module", module, mentions()[f"import {module}"] or "", span, "", sep="\t")
    print_rows(rows, f"{module.rpartition('.')[2]}.")


def print_class(name: str, definition: Definition) -> None:
    node, module = definition.node, definition.module
    assert isinstance(node, ast.ClassDef)
    speller = Speller(module, {})
    for variable in class_variables(definition):
        call = variable_call(variable)
        assert call
        speller.bound[variable] = speller.variable(variable, call, may_be_class=False)
    parameters = ", ".join(filter(None, speller.bound.values()))
    bases = [
        speller.spell(base)
        for base in node.bases
        if not ast.unparse(base).startswith(("Generic", "Protocol"))
    ]
    rows, is_abstract = [], has_base(definition, "Protocol")
    for statement, versions in live(node.body, EVERY_VERSION):
        word, decorators = bound_name(statement) or "_", marks(statement)
        is_abstract |= "abstractmethod" in decorators
        role, text = "field", None
        if isinstance(statement, Function) and not decorators & {"setter", "deleter"}:
            if word in IMPLIED:
                bases.append(IMPLIED[word].format(speller.spell(statement.returns) or "Any"))
            elif word == "__iter__" and (items := subscripted(statement.returns or ast.Constant(None))[1]):
                bases.append(f"Iterable[{speller.spell(items[0]) or 'Any'}]")
            if word in ("__init__", "__new__"):
                own = statement.args.posonlyargs + statement.args.args
                made = own[0].annotation if own and word == "__init__" else statement.returns
                plain = ast.FunctionDef(**{**vars(statement), "returns": made or ast.Name("Self")})
                if own:
                    own[0].annotation = None
                role, word, text = "new", "__init__", signature(plain, module, speller.bound, 1)
            elif decorators & {"property", "cached_property", "_magic_enum_attr"}:
                role, text = "property", speller.spell(statement.returns)
            else:
                role = "static" if decorators & {"staticmethod", "classmethod"} else "method"
                text = signature(statement, module, speller.bound, int("staticmethod" not in decorators))
        elif isinstance(statement, ast.AnnAssign):
            is_shared = ast.unparse(statement.annotation).startswith(("ClassVar", "Final"))
            role, text = "constant" if is_shared else "field", value_type(statement, speller)
        elif isinstance(statement, ast.Assign) and any("Enum" in ast.unparse(base) for base in node.bases):
            role, text = "constant", "Self"
        if text and (role == "new" or not word.startswith("_")):
            rows.append(((role, word, text), versions))
    place = homes()[definition] if is_public(definition) else name
    home, _, short = place.rpartition(".")
    versions = frozenset().union(*(within for _, within in definitions(home, short))) or EVERY_VERSION
    versions &= public_modules().get(home, EVERY_VERSION)
    has_constructor = any(row[0] == "new" for row, _ in rows)
    is_opaque = not has_constructor and any(bound_name(part) in ("__init__", "__new__") for part in node.body)
    role = "hidden" if not is_public(definition) else "abstract" if is_abstract or is_opaque else "class"
    role = "final" if role == "class" and "final" in marks(node) else role
    uses = mentions()[f"{short}(" if home == "builtins" else f"{home.rpartition('.')[2]}.{short}"]
    span = "" if versions == EVERY_VERSION else f"{min(versions, default=0)}-{max(versions, default=0)}"
    known = ", ".join(
        dict.fromkeys(
            base
            for base in bases
            if base and base != "Any" and not base.startswith(f"{name}[") and base != name
        )
    )
    print(role, place, uses or "", span, f"[{parameters}] [{known}]", sep="\t")
    print_rows(rows, ".")


def main() -> None:
    version = importlib.metadata.version("mypy")
    print(f"# Written by scripts/typeshed_library.py from the typeshed in mypy {version}.")
    print(
        "# Typeshed is under the Apache License 2.0, and parts under the MIT License: see LICENSE.typeshed."
    )
    print("# A row is a role, a name, a count of uses, the minor versions if not all, and a type.")
    for module, versions in public_modules().items():
        if versions:
            print_module(module, versions)
    for name in load("typing").exports():
        for definition, _ in definitions("typing", name):
            if has_base(definition, "Protocol") or name.endswith(("Mapping", "Sequence", "Set", "IO")):
                Speller("typing", {}).defined(definition, [])
    printed: set[str] = set()
    while waiting := sorted(CLASSES.keys() - printed):
        printed.update(waiting)
        for name in waiting:
            print_class(name, CLASSES[name])


if __name__ == "__main__":
    main()
