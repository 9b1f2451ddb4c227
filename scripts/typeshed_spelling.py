"""Spells typeshed's annotations and signatures as the typed generator reads them."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass

from typeshed_stubs import (
    Definition,
    class_variables,
    definitions,
    has_base,
    homes,
    is_public,
    member_names,
    resolve,
    subscripted,
    variable_call,
    variables_in,
)

MOST_OPTIONAL, MOST_ALTERNATIVES = 18, 8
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
