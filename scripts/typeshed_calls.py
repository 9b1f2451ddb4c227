#!/usr/bin/env python3
"""Derive the calls that runnable programs may make from the typeshed stubs inside mypy.

Usage: python3 scripts/typeshed_calls.py > crates/casesmith-pygen/src/typed/runnable/calls.tsv

Typeshed supplies the signatures. ALLOWED supplies what no stub says: that a function is pure, gives the same
result on every interpreter, and which arguments keep it quick and free of errors.
"""

from __future__ import annotations

import ast
import importlib.metadata
import importlib.util
import itertools
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

OLDEST, NEWEST = 8, 15

# The types of crates/casesmith-pygen/src/typed/runnable/types.rs that a call can take or return.
SCALARS = ("int", "str", "float", "bytes", "bool")
TYPES = {
    *SCALARS,
    *("list[int]", "list[str]", "list[float]", "set[int]", "set[str]"),
    *("dict[str, int]", "dict[int, str]", "int | None", "str | None"),
}

# What we pass where a stub names a protocol or an alias.
STAND_INS = {
    "SupportsIndex": ["int"],
    "_SupportsFloatOrIndex": ["float"],
    "LiteralString": ["str"],
    "ReadableBuffer": ["bytes"],
    "Sized": ["str", "bytes", "list[int]", "list[str]", "set[int]", "dict[str, int]"],
    "object": ["int", "str", "float", "list[int]"],
    "_NormalizationForm": ["'NFC'", "'NFKD'"],
    **{name: [name] for name in SCALARS},
}
LISTS = {"list", "Iterable", "Sequence", "SupportsLenAndGetItem", "SupportsGetItem", "Container"}
NUMBERS = {"SupportsAbs"}
TYPE_VARIABLES = {
    "_T": ("int", "str", "float"),
    "_KT": ("int", "str"),
    "_VT": ("int", "str"),
    "SupportsRichComparisonT": ("int", "str", "float"),
    "AnyStr": ("str",),
    "AnyOrLiteralStr": ("str",),
    "StrOrLiteralStr": ("str",),
}
# A union such as `set[_T | _S]` stays one type when the two are the same.
SAME_AS = {"_S": "_T"}
RECEIVERS = {"list": "list[_T]", "set": "set[_T]", "dict": "dict[_KT, _VT]"}


@dataclass(frozen=True)
class Terms:
    """The conditions on which a function is allowed."""

    size: str = "fits"  # "grows" if the result can be longer than any argument
    cost: int = 10
    raises: str = "-"
    since: int = OLDEST  # typeshed forgets when a function came, once it drops that version
    domains: dict[str, str] = field(default_factory=dict)
    optional: tuple[str, ...] = ()  # the optional parameters that may be passed


def allow(names: str, terms: Terms) -> dict[str, Terms]:
    return dict.fromkeys(names.split(), terms)


def text_methods(names: str, terms: Terms) -> dict[str, Terms]:
    return {f"builtins.{kind}.{name}": terms for kind in ("str", "bytes") for name in names.split()}


PURE, GROWS, IN_PYTHON = Terms(), Terms(size="grows"), Terms(size="grows", cost=100)
RANGE = {"start": "index", "end": "index"}
ALLOWED: dict[str, Terms] = {
    **allow("builtins.abs builtins.len builtins.all builtins.any", PURE),
    **allow("builtins.max builtins.min", Terms(domains={"iterable": "nonempty"})),
    **allow("builtins.ascii builtins.repr builtins.bin builtins.hex builtins.oct", GROWS),
    **allow("builtins.sorted", Terms(optional=("reverse",))),
    **allow("builtins.chr", Terms(domains={"i": "code"})),
    **allow("builtins.int.bit_length builtins.int.conjugate builtins.float.is_integer", PURE),
    **allow("builtins.int.bit_count", Terms(since=10)),
    **allow("builtins.float.hex builtins.str.encode builtins.bytes.hex builtins.str.casefold", GROWS),
    **allow("builtins.str.isidentifier builtins.str.isdecimal builtins.str.isprintable", PURE),
    **allow("builtins.str.splitlines", Terms(size="grows", optional=("keepends",))),
    **text_methods("isalnum isalpha isascii isdigit islower isspace istitle isupper", PURE),
    **text_methods("startswith endswith", PURE),
    **text_methods("capitalize lower swapcase title upper", GROWS),
    **text_methods("strip lstrip rstrip", Terms(optional=("chars", "bytes"))),
    **text_methods("removeprefix removesuffix", Terms(since=9)),
    **text_methods("zfill center ljust rjust", Terms(domains={"width": "positive"})),
    **text_methods("replace", Terms(size="grows", domains={"old": "nonempty"})),
    **allow("builtins.str.expandtabs", Terms("grows", domains={"tabsize": "small"}, optional=("tabsize",))),
    **allow("builtins.str.join", GROWS),
    **allow(
        "builtins.str.count builtins.str.find builtins.str.rfind",
        Terms(domains={"sub": "nonempty", **RANGE}, optional=("start", "end")),
    ),
    **allow("builtins.str.index builtins.str.rindex builtins.list.index", Terms(raises="value")),
    **allow(
        "builtins.str.split builtins.str.rsplit",
        Terms("grows", domains={"sep": "nonempty", "maxsplit": "small"}, optional=("sep", "maxsplit")),
    ),
    **allow("builtins.list.copy builtins.list.count builtins.dict.copy builtins.dict.get", PURE),
    **allow("builtins.set.difference builtins.set.intersection builtins.set.copy", PURE),
    **allow("builtins.set.isdisjoint builtins.set.issubset builtins.set.issuperset", PURE),
    **allow("builtins.set.union builtins.set.symmetric_difference", GROWS),
    **allow("math.copysign math.fabs math.floor math.ceil math.gcd math.isclose math.isfinite", PURE),
    **allow("math.sqrt", Terms(domains={"x": "natural"})),
    **allow("math.isqrt", Terms(domains={"n": "natural"})),
    **allow("math.fmod math.remainder", Terms(domains={"y": "nonzero"})),
    **allow("math.ldexp", Terms(size="grows", domains={"i": "index"})),
    **allow("math.comb", Terms(domains={"n": "positive", "k": "small"})),
    **allow("math.factorial math.perm", Terms(domains={"x": "positive", "n": "positive"})),
    **allow("math.lcm", Terms(size="grows", since=9)),
    **allow("operator.truth operator.not_ operator.index", PURE),
    **allow("bisect.bisect_left bisect.bisect_right", PURE),
    **allow("heapq.nlargest heapq.nsmallest", Terms(cost=100, domains={"n": "small"})),
    **allow("binascii.crc32 keyword.iskeyword", PURE),
    **allow("binascii.hexlify unicodedata.normalize", GROWS),
    **allow("base64.b64encode base64.b32encode base64.b16encode base64.b85encode", IN_PYTHON),
    **allow("html.escape string.capwords textwrap.indent posixpath.basename posixpath.dirname", IN_PYTHON),
}

Binding = dict[str, str]


def typeshed() -> Path:
    spec = importlib.util.find_spec("mypy")
    if spec is None or spec.origin is None:
        sys.exit("typeshed ships inside mypy, which is not installed: pip install mypy")
    return Path(spec.origin).parent / "typeshed" / "stdlib"


def holds(test: ast.expr, minor: int) -> bool:
    """Whether a stub's `if` is taken on Python 3.`minor`. No allowed function depends on the platform."""
    match test:
        case ast.Compare(ast.Attribute(attr="version_info"), [ast.GtE() | ast.Lt() as operator], [bound]):
            return bool((3, minor) >= ast.literal_eval(bound)) == isinstance(operator, ast.GtE)
    return False


def live(body: list[ast.stmt], minor: int) -> Iterator[ast.stmt]:
    for statement in body:
        if isinstance(statement, ast.If):
            yield from live(statement.body if holds(statement.test, minor) else statement.orelse, minor)
        else:
            yield statement


class Stubs:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.parsed: dict[str, list[ast.stmt]] = {}

    def module(self, name: str) -> list[ast.stmt]:
        if name not in self.parsed:
            paths = (self.folder / f"{name}.pyi", self.folder / name / "__init__.pyi")
            self.parsed[name] = [s for p in paths if p.exists() for s in ast.parse(p.read_bytes()).body]
        return self.parsed[name]

    def overloads(self, qualified: str, minor: int) -> list[ast.FunctionDef]:
        module, *owner, name = qualified.split(".")
        body = list(live(self.module(module), minor))
        if owner:
            classes = (s for s in body if isinstance(s, ast.ClassDef) and s.name == owner[0])
            body = list(live(next(classes).body, minor))
        found = [s for s in body if isinstance(s, ast.FunctionDef) and s.name == name]
        # `bisect` and `operator` take their functions from the C modules beside them.
        if not found and not owner and not module.startswith("_"):
            return self.overloads(f"_{qualified}", minor)
        return found


def meanings(annotation: ast.expr | None, binding: Binding) -> list[str]:
    """The types of ours that `annotation` admits."""
    match annotation:
        case ast.Name(name):
            name = SAME_AS.get(name, name)
            return [binding[name]] if name in binding else STAND_INS.get(name, [])
        case ast.BinOp(left, ast.BitOr(), right):
            return list(dict.fromkeys(meanings(left, binding) + meanings(right, binding)))
        case ast.Subscript(ast.Name(name), item) if name in NUMBERS:
            return [kind for kind in meanings(item, binding) if kind in ("int", "float")]
        case ast.Subscript(ast.Name(name), item) if name in LISTS or name == "set":
            # A set's methods take any iterable. One of its own element type is the one worth passing.
            anything = ast.unparse(item) in ("Any", "object") and "Self" in binding
            items = [binding["_T"]] if anything else meanings(item, binding)
            return [f"{'set' if name == 'set' else 'list'}[{kind}]" for kind in items]
        case ast.Subscript(ast.Name("dict"), ast.Tuple([key, value])):
            return [f"dict[{k}, {v}]" for k in meanings(key, binding) for v in meanings(value, binding)]
    return []


def result(annotation: ast.expr | None, binding: Binding) -> str | None:
    """The one type of ours that `annotation` promises."""
    match annotation:
        case ast.BinOp(left, ast.BitOr(), ast.Constant(None)):
            kinds = [f"{kind} | None" for kind in meanings(left, binding)]
        case _:
            kinds = meanings(annotation, binding)
    return kinds[0] if len(kinds) == 1 and kinds[0] in TYPES else None


def argument_lists(function: ast.FunctionDef, skip: int, terms: Terms) -> Iterator[list[tuple[str, ast.arg]]]:
    """Each way to call `function`, as pairs of a keyword prefix and a parameter."""
    spec = function.args
    if any(default is None for default in spec.kw_defaults):
        return
    positional = [*spec.posonlyargs, *spec.args]
    required = positional[skip : len(positional) - len(spec.defaults)]
    passed = [("", parameter) for parameter in required]
    if spec.vararg and not required:
        passed += [("", spec.vararg)] * (2 - skip)
    yield passed
    for parameter in spec.kwonlyargs:
        if parameter.arg in terms.optional:
            yield [*passed, (f"{parameter.arg}=", parameter)]
    for parameter in positional[skip + len(required) :]:
        if parameter.arg not in terms.optional:
            break
        passed = [*passed, ("", parameter)]
        yield passed


def bindings(text: str) -> Iterator[Binding]:
    names = [name for name in TYPE_VARIABLES if name in text]
    for kinds in itertools.product(*(TYPE_VARIABLES[name] for name in names)):
        yield dict(zip(names, kinds, strict=True))


def spellings(prefix: str, parameter: ast.arg, binding: Binding, terms: Terms) -> list[str]:
    domain = f":{terms.domains[parameter.arg]}" if parameter.arg in terms.domains else ""
    kinds = meanings(parameter.annotation, binding)
    constants = [prefix + kind for kind in kinds if kind.startswith("'")]
    return constants + [f"{prefix}`{kind}{domain}`" for kind in kinds if kind in TYPES]


def calls(qualified: str, function: ast.FunctionDef, terms: Terms) -> Iterator[tuple[str, str]]:
    """The result type and the template of each call of one overload."""
    module, *owner, name = qualified.split(".")
    receiver = RECEIVERS.get(owner[0], owner[0]) if owner else ""
    for binding in bindings(ast.unparse(function) + receiver):
        callee = name if module == "builtins" else qualified
        if receiver:
            binding["Self"] = meanings(ast.parse(receiver, mode="eval").body, binding)[0]
            if binding["Self"] not in TYPES:
                continue
            callee = f"`{binding['Self']}`.{name}"
        returns = result(function.returns, binding)
        if returns is None:
            continue
        for passed in argument_lists(function, len(owner), terms):
            for arguments in itertools.product(*(spellings(*item, binding, terms) for item in passed)):
                yield returns, f"{callee}({', '.join(arguments)})"


def rows(stubs: Stubs, qualified: str, terms: Terms) -> list[str]:
    """The calls that every version from some version on has."""
    since: dict[tuple[str, str], int] = {}
    for minor in range(NEWEST, terms.since - 1, -1):
        for function in stubs.overloads(qualified, minor):
            for call in calls(qualified, function, terms):
                if minor == NEWEST or since.get(call) == minor + 1:
                    since[call] = minor
    if not since:
        sys.exit(f"typeshed has no signature of {qualified} that fits our types: update ALLOWED or STAND_INS")
    return [
        f"{returns}\t{template}\t{terms.size}\t{terms.cost}\t{terms.raises}\t3.{minor}"
        for (returns, template), minor in since.items()
    ]


def main() -> None:
    stubs = Stubs(typeshed())
    version = importlib.metadata.version("mypy")
    print(f"# Written by scripts/typeshed_calls.py from the typeshed in mypy {version}.")
    print("# Typeshed is under the Apache License 2.0, and parts under the MIT License: ../LICENSE.typeshed.")
    print("# The columns are those of operators.tsv.")
    for qualified, terms in ALLOWED.items():
        print(*rows(stubs, qualified, terms), sep="\n")


if __name__ == "__main__":
    main()
