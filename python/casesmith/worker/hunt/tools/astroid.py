"""astroid, asked for the value of every expression. Pylint asks only for some."""

from __future__ import annotations

import contextlib

import astroid

from ..model import Tool
from ..source import changes_when_decoded, text_of


def run_astroid(source: bytes) -> None:
    try:
        module = astroid.parse(text_of(source), "case")
        for node in module.nodes_of_class(astroid.nodes.NodeNG):
            if not node.is_statement and not isinstance(node, astroid.nodes.Arguments):
                with contextlib.suppress(astroid.InferenceError):
                    list(node.infer())
    finally:
        astroid.MANAGER.astroid_cache.pop("case", None)


TOOL = Tool(
    "linter",
    run_astroid,
    ("astroid",),
    cost=10,
    refusals=(astroid.AstroidSyntaxError,),
    unsupported=changes_when_decoded,
    kinds={"valid": 1, "realistic": 4},
    traced=("astroid",),
)
