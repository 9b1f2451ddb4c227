"""Reading, checking and saving a program's bytes."""

from __future__ import annotations

import ast
import io
import pathlib
import tempfile
import tokenize

SCRATCH = tempfile.TemporaryDirectory()
NOT_PYTHON = (SyntaxError, ValueError, RecursionError, MemoryError, OverflowError)


def save(source: bytes) -> pathlib.Path:
    path = pathlib.Path(SCRATCH.name, "case.py")
    path.write_bytes(source)
    return path


def encoding_of(source: bytes) -> str:
    if b"coding" not in source and not source.startswith(b"\xef\xbb\xbf"):
        return "utf-8"
    # Only the ASCII of the first two lines counts, and any of the three line ends will do.
    lines = (line if line.isascii() else without_accents(line) for line in source.splitlines(keepends=True))
    return tokenize.detect_encoding(lambda: next(lines, b""))[0]


def without_accents(line: bytes) -> bytes:
    return line.decode("utf-8", "replace").encode("utf-8")


def text_of(source: bytes) -> str:
    """The program as the interpreter reads it, with every line end as a newline."""
    return source.decode(encoding_of(source), "replace").replace("\r\n", "\n").replace("\r", "\n")


def is_not_utf8(source: bytes) -> bool:
    return encoding_of(source) not in ("utf-8", "utf-8-sig") or without_accents(source) != source


def changes_when_decoded(source: bytes) -> bool:
    """Some codecs have two spellings of one character, so that no tool could give the bytes back."""
    encoding = encoding_of(source)
    return source.decode(encoding, "replace").encode(encoding, "replace") != source


def tree_or_none(source: bytes) -> ast.AST | None:
    try:
        return ast.parse(source)
    except NOT_PYTHON:
        return None


def compile_error(source: bytes) -> Exception | None:
    try:
        compile(source, "case.py", "exec", dont_inherit=True)
    except NOT_PYTHON as error:
        return error
    return None


def tokens_of(source: bytes) -> list[tokenize.TokenInfo]:
    return list(tokenize.generate_tokens(io.StringIO(text_of(source)).readline))
