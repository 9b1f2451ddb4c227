"""Vulture. It reads `# type:` comments, and may refuse one that is malformed or out of place."""

from __future__ import annotations

import contextlib
import io
import re

import vulture
import vulture.utils

from ..model import Tool
from ..source import save


def run_vulture(source: bytes, by_size: bool) -> None:
    scanner, errors = vulture.Vulture(), io.StringIO()
    try:
        with contextlib.redirect_stderr(errors):
            scanner.scavenge([save(source)])
        if errors.getvalue():
            raise SyntaxError(errors.getvalue().split(' at "')[0])
    except SyntaxError:
        if not re.search(rb"#\s*type:", source):
            raise
    for item in scanner.get_unused_code(sort_by_size=by_size):
        item.get_report(add_size=by_size)


TOOL = Tool(
    "linter",
    run_vulture,
    ("vulture",),
    options={"by_size": [False, True]},
    newest=14,
    cost=2,
    traced=("vulture",),
)
