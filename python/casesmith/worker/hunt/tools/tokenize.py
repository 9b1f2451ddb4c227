"""The tokenize module. untokenize promises the same token types and strings, but not the same spacing."""

from __future__ import annotations

import io
import tokenize
from typing import Any

from ..model import Tool
from ..source import changes_when_decoded


def tokenized(source: bytes) -> list[tokenize.TokenInfo]:
    tokens = list(tokenize.tokenize(io.BytesIO(source).readline))
    for token in tokens:
        if token.type == tokenize.ERRORTOKEN:
            raise SyntaxError("ERRORTOKEN", ("case.py", token.start[0], token.start[1] + 1, token.line))
    return tokens


def run_tokenize(source: bytes) -> None:
    tokenize.untokenize(tokenized(source))


def tokenize_readings(source: bytes) -> tuple[list[str], list[str]]:
    """The tokens, before and after a trip through untokenize."""
    tokens = tokenized(source)
    before = [f"{tokenize.tok_name[token.type]}: {token.string!r}" for token in tokens]
    printed: Any = tokenize.untokenize(tokens)  # Bytes, since the first token is the encoding.
    try:
        again = tokenized(printed)
    except (SyntaxError, tokenize.TokenError) as error:
        return before, [f"error: {error}"]
    return before, [f"{tokenize.tok_name[token.type]}: {token.string!r}" for token in again]


TOOL = Tool(
    "parser",
    run_tokenize,
    cost=1.5,
    unsupported=changes_when_decoded,
    readings=tokenize_readings,
    traced=("tokenize",),
)
