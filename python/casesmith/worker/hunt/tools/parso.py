"""parso."""

from __future__ import annotations

import functools
import os
import re
from typing import Any

import parso

from ..model import Tool
from ..outline import PGEN_RULES, nesting, nesting_in_cpython
from ..source import changes_when_decoded, encoding_of


@functools.lru_cache(maxsize=1)
def parse_with_parso(source: bytes, target: int) -> Any:
    grammar = parso.load_grammar(version=f"3.{target}")
    module = grammar.parse(source)
    for issue in grammar.iter_errors(module):
        line, column = issue.start_pos
        raise SyntaxError(issue.message, ("case.py", line, column + 1, None))
    return module


def run_parso(source: bytes, target: int) -> bytes:
    # It keeps a byte order mark in the text.
    return bytes(parse_with_parso(source, target).get_code().encode(encoding_of(source).replace("-sig", "")))


def parso_readings(source: bytes, target: int) -> tuple[list[str], list[str]]:
    module = parse_with_parso(source, target)
    own = nesting(module, lambda node: PGEN_RULES.get(node.type), lambda node: getattr(node, "children", []))
    return sorted(own), nesting_in_cpython(source, PGEN_RULES.values())


GRAMMARS = " ".join(os.listdir(os.path.join(os.path.dirname(parso.__file__), "python")))

TOOL = Tool(
    "parser",
    run_parso,
    ("parso",),
    newest=max(int(minor) for minor in re.findall(r"grammar3(\d+)", GRAMMARS)),
    cost=2,
    # It says that it will not implement this joke.
    unsupported=lambda source: b"barry_as_FLUFL" in source or changes_when_decoded(source),
    readings=parso_readings,
    traced=("parso",),
    is_strict=True,
)
