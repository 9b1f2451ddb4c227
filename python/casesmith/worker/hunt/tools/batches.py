"""Tells which program of a folder each part of a command's output is about."""

from __future__ import annotations

import re

# With its first letter first, a pattern is searched faster.
NAME = re.compile(r"p(?<!\wp)(\d+)_\.py")
# A compiler's style: the message comes first, and the place follows an arrow.
PLACE_BELOW = re.compile(r"(?m)^ *--> ")


def name_of(index: int) -> str:
    return f"p{index}_.py"


def parts_by_program(said: str, programs: int) -> tuple[str, dict[int, str]]:
    """What comes before any program is named, and each one's part, which speaks of case.py.

    A message runs on to the next that names a file.
    """
    pieces = re.split(r"(?m)^(?=\S.*\n *--> )", said) if PLACE_BELOW.search(said) else said.splitlines(True)
    parts: dict[int, list[str]] = {}
    preamble: list[str] = []
    current = preamble
    for piece in pieces:
        if (named := NAME.search(piece)) and int(named[1]) < programs:
            current = parts.setdefault(int(named[1]), [])
        current.append(piece)
    return "".join(preamble), {index: NAME.sub("case.py", "".join(part)) for index, part in parts.items()}
