"""LibCST."""

from __future__ import annotations

import functools

import libcst

from ..model import Tool
from ..outline import nesting, nesting_in_cpython
from ..source import changes_when_decoded

# The nodes that have the same extent in both trees, with their names in ast.
SHARED_NODES = {
    **{name: name for name in ("FunctionDef", "ClassDef", "For", "While", "Try", "With", "Return", "Assert")},
    **{name: name for name in ("Lambda", "IfExp", "Call", "Subscript", "Await", "NamedExpr", "ListComp")},
    **{"TryStar": "Try", "Comparison": "Compare", "BinaryOperation": "BinOp", "UnaryOperation": "UnaryOp"},
}


@functools.lru_cache(maxsize=1)
def parse_with_libcst(source: bytes) -> libcst.Module:
    return libcst.parse_module(source)


def run_libcst(source: bytes) -> bytes:
    return parse_with_libcst(source).bytes


def libcst_readings(source: bytes) -> tuple[list[str], list[str]]:
    def children(node: object) -> list[object]:
        fields = [getattr(node, name) for name in node.__dataclass_fields__]
        items = [
            item for field in fields for item in (field if isinstance(field, (list, tuple)) else [field])
        ]
        return [item for item in items if hasattr(item, "__dataclass_fields__")]

    own = nesting(parse_with_libcst(source), lambda node: SHARED_NODES.get(type(node).__name__), children)
    return sorted(own), nesting_in_cpython(source, SHARED_NODES.values())


TOOL = Tool(
    "parser",
    run_libcst,
    ("libcst",),
    cost=3,
    refusals=(libcst.ParserSyntaxError,),
    unsupported=changes_when_decoded,
    readings=libcst_readings,
    traced=("libcst",),
)
