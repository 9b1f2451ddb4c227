"""Two interpreters, which should agree on trees and spans where the language did not change."""

from __future__ import annotations

import json
import subprocess
from typing import Any

from ..model import Tool
from ..versions import of_interpreters

# It runs in each interpreter, and describes the tree of each line of hex on its input.
DESCRIBE_TREES = """
import ast, json, sys, warnings
warnings.simplefilter("ignore")
oldest = int(sys.argv[1])
def describe(node, spans):
    kind = type(node).__name__
    if kind == "Index":  # 3.9 dropped Index and ExtSlice, and gave spans to more nodes.
        return describe(node.value, spans)
    lines = ["node: " + kind.replace("ExtSlice", "Tuple")]
    is_new = kind in {8: ("Slice", "ExtSlice", "keyword", "alias"), 9: ("alias",)}.get(oldest, ())
    has_slices = oldest == 8 and any(isinstance(item, ast.Slice) for item in getattr(node, "elts", []))
    if spans and node._attributes and not is_new and not has_slices:
        lines += ["%s.%s=%s" % (kind, name, getattr(node, name)) for name in node._attributes]
    spans = spans and (kind != "JoinedStr" or oldest >= 12)  # 3.12 gave f-strings a grammar.
    for name, value in ast.iter_fields(node):
        for item in value if isinstance(value, list) else [value]:
            if kind == "JoinedStr" and getattr(item, "value", None) == "":
                continue
            if isinstance(item, ast.AST):
                lines += describe(item, spans) if name != "ctx" else []
            elif item and name != "kind":
                lines.append("%s.%s=%s" % (kind, name, hex(item) if type(item) is int else ascii(item)))
    return lines
for line in sys.stdin:
    try:
        print(json.dumps(describe(ast.parse(bytes.fromhex(line.strip())), True)))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        print("null")
"""


def trees_by(python: list[str], sources: list[bytes], oldest: int) -> list[Any]:
    lines = "".join(source.hex() + "\n" for source in sources)
    done = subprocess.run(
        [*python, "-IS", "-c", DESCRIBE_TREES, str(oldest)], input=lines, capture_output=True, text=True
    )
    if done.returncode:
        raise RuntimeError(f"exit status {done.returncode}\n{done.stderr}")
    return [json.loads(line) for line in done.stdout.splitlines()]


def compare_trees(sources: list[bytes], one: list[str], other: list[str], oldest: int) -> list[Any]:
    pairs = zip(trees_by(one, sources, oldest), trees_by(other, sources, oldest))
    if one[0] == other[0]:
        return [(old or ["refusal"], new or ["refusal"]) for old, new in pairs]
    # What a release accepts is the language's to change.
    return [(old, new) if old and new else ([], []) for old, new in pairs]


def run_both(source: bytes, one: list[str], other: list[str], oldest: int) -> Any:
    return compare_trees([source], one, other, oldest)[0]


def run_batch(sources: list[bytes], one: list[str], other: list[str], oldest: int) -> list[Any] | None:
    try:
        return compare_trees(sources, one, other, oldest)
    except RuntimeError:
        return None


def tool(one: list[str], other: list[str], oldest: int, newest: int) -> Tool:
    options: dict[str, list[Any]] = {"one": [one], "other": [other], "oldest": [oldest]}
    return Tool(
        "parser",
        run_both,
        options=options,
        newest=newest,
        cost=2,
        readings=run_both,
        run_batch=run_batch,
        versions=lambda: of_interpreters(one, other),
    )
