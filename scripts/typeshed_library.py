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
from functools import cache
from pathlib import Path

from typeshed_spelling import (
    CLASSES,
    Function,
    Speller,
    class_name,
    signature,
)
from typeshed_stubs import (
    EVERY_VERSION,
    Definition,
    Versions,
    bound_name,
    class_variables,
    definitions,
    has_base,
    homes,
    is_public,
    live,
    load,
    marks,
    public_modules,
    subscripted,
    variable_call,
)

MOST_OVERLOADS = 4

# A special method, and the base that it implies. {0} is what the method gives.
IMPLIED = {
    "__next__": "Iterator[{0}]",
    "__enter__": "ContextManager[{0}]",
    "__aenter__": "AsyncContextManager[{0}]",
    "__len__": "Sized",
}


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
