"""Which specialised instructions a program has reached."""

from __future__ import annotations

import dis
import re
from itertools import compress
from types import CodeType
from typing import Iterator

# Those of 3.11 that only prepare or join others, and those that only watch.
UNSPECIALISED = re.compile("<|INSTRUMENTED|.*(ADAPTIVE|QUICK|__)")
SPECIALISED = {
    number: name
    for number, name in enumerate(getattr(dis, "_all_opname", [])[:256])
    if (name not in dis.opmap or name == "ENTER_EXECUTOR") and not UNSPECIALISED.match(name)
}
OTHERS = bytes(number for number in range(256) if number not in SPECIALISED)


def codes_in(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from codes_in(constant)


def pairs_reached(code: CodeType, instructions: list[bytes]) -> set[tuple[int, int]]:
    """Each specialised instruction with the one before it, or with 0."""
    pairs: set[tuple[int, int]] = set()
    for original, adapted in zip(codes_in(code), instructions):
        # The caches between instructions are zero in the original.
        reached = bytes(compress(adapted[::2], original.co_code[::2])).translate(None, OTHERS)
        pairs.update(zip(b"\0" + reached, reached))
    return pairs
