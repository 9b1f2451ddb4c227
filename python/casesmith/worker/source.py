"""Turns source files into text by the interpreter's own rule: a byte-order mark, a coding line, or UTF-8."""

from __future__ import annotations

from importlib.util import decode_source


def decode(_: None, files: list[bytes]) -> tuple[list[str | None], list[bytes]]:
    """For each file, why it cannot be decoded, if it cannot, and its text in UTF-8."""
    faults: list[str | None] = []
    texts = []
    for file in files:
        try:
            text, fault = decode_source(file).encode(), None
        except (SyntaxError, UnicodeError, LookupError) as error:
            text, fault = b"", str(error)
        faults.append(fault)
        texts.append(text)
    return faults, texts
