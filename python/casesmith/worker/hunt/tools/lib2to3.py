"""lib2to3, in Python 3.12 and before. Its documentation warns that the PEG parser's syntax is beyond it."""

from __future__ import annotations

import functools
from lib2to3 import pygram, pytree
from lib2to3.pgen2 import driver, parse, tokenize
from typing import Any

from ..model import Tool
from ..outline import PGEN_RULES, nesting, nesting_in_cpython
from ..source import text_of


@functools.lru_cache(maxsize=1)
def parse_with_lib2to3(text: str) -> Any:
    grammar = pygram.python_grammar_no_print_and_exec_statement
    return driver.Driver(grammar, convert=pytree.convert).parse_string(text)


def as_2to3_reads(source: bytes) -> str:
    """2to3 adds a newline, without which its parser refuses the last line."""
    return text_of(source) + "\n"


def run_lib2to3(source: bytes) -> bytes:
    text = as_2to3_reads(source)
    printed = str(parse_with_lib2to3(text))
    return source if printed == text else printed[:-1].encode()


def lib2to3_readings(source: bytes) -> tuple[list[str], list[str]]:
    tree = parse_with_lib2to3(as_2to3_reads(source))
    own = nesting(
        tree, lambda node: PGEN_RULES.get(str(pytree.type_repr(node.type))), lambda node: node.children
    )
    return sorted(own), nesting_in_cpython(source, PGEN_RULES.values())


TOOL = Tool(
    "parser",
    run_lib2to3,
    newest=8,
    cost=2,
    refusals=(parse.ParseError, tokenize.TokenError),
    readings=lib2to3_readings,
    traced=("lib2to3",),
)
