"""YAPF. Its README lists the syntax of 3.12 as unsupported."""

from __future__ import annotations

from yapf.yapflib import yapf_api
from yapf_third_party._ylib2to3.pgen2 import parse, tokenize

from ..meanings import formatted_meaning
from ..model import Tool
from ..source import save


def run_yapf(source: bytes, style: str, columns: int) -> bytes:
    path = save(source)
    settings = f"{{based_on_style: {style}, column_limit: {columns}}}"
    yapf_api.FormatFile(str(path), style_config=settings, in_place=True)
    return path.read_bytes()


TOOL = Tool(
    "formatter",
    run_yapf,
    ("yapf",),
    options={"style": ["pep8", "google", "facebook"], "columns": [79, 30]},
    newest=11,
    cost=8,
    refusals=(parse.ParseError, tokenize.TokenError),
    meaning=formatted_meaning,
    traced=("yapf", "yapf_third_party"),
)
