"""How tools tell of their own failure in what they print, whatever their exit status."""

from __future__ import annotations

import re
from typing import Sequence

CRASH_REPORTS = (
    r"Traceback \(most recent call last\)|Fatal Python error|Segmentation fault|AddressSanitizer",
    r"(?i)\binternal[ -](compiler )?error",
    r"[Pp]anicked at|\[panic\]|has overflowed its stack|(?m:^panic: )|This indicates a bug",
    r"Compiler crash|\bF0002\b|astroid-error|Exception in thread|(?m:^ +at .*\.js:\d+:\d+)",
)
# Each of those has one of these. Looking for them is faster, and a type checker prints megabytes.
CLUES = (
    *("traceback", "fatal python", "segmentation", "sanitizer", "internal", "panic", "overflowed"),
    *("indicates a bug", "compiler crash", "f0002", "astroid-error", "in thread", ".js:"),
)


def confession_in(said: str, source: bytes, more: Sequence[str] = ()) -> str | None:
    """The line that tells of a crash. Words that the program has too may be only quoted."""
    has_clue = any(map(said.lower().__contains__, CLUES))
    for pattern in (*more, *(CRASH_REPORTS if has_clue else ())):
        for found in re.finditer(pattern, said):
            if found[0].encode(errors="replace") not in source:
                return said[said.rfind("\n", 0, found.start()) + 1 :].partition("\n")[0]
    return None


def raise_if_confessed(said: str, source: bytes, more: Sequence[str] = ()) -> None:
    confession = confession_in(said, source, more)
    if confession is not None:
        raise RuntimeError(said if said.startswith(confession) else f"{confession}\n{said}")
