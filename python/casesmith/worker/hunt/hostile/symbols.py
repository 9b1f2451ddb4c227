"""Names the functions of a C stack, from the symbol tables of 64-bit ELF files."""

from __future__ import annotations

import bisect
import mmap
import os
import struct
from functools import lru_cache
from typing import NamedTuple

SYMBOL_TABLES = (2, 11)
FUNCTION, LOADED = 2, 1


class Frame(NamedTuple):
    # Empty if the file has no symbol for it. The offset is then from the start of the file.
    function: str
    offset: int
    file: str

    def __str__(self) -> str:
        return (
            f"{self.function}+{self.offset:#x} in {self.file}"
            if self.function
            else f"{self.file}+{self.offset:#x}"
        )


@lru_cache(maxsize=None)
def functions_in(path: str) -> list[tuple[int, int, str]]:
    """The start, size and name of each, in order. A start counts from where the file is loaded."""
    try:
        with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as image:
            return sorted(read_functions(image)) if image[:6] == b"\x7fELF\x02\x01" else []
    except (OSError, ValueError, IndexError, struct.error):  # Its frames go by their offsets.
        return []


def read_functions(image: mmap.mmap) -> set[tuple[int, int, str]]:
    segments_at, sections_at, _, _, _, segments, _, sections = struct.unpack_from("<QQIHHHHH", image, 32)
    mapped = struct.iter_unpack("<I12xQ32x", image[segments_at : segments_at + 56 * segments])
    base = min(address for kind, address in mapped if kind == LOADED)
    headers = list(struct.iter_unpack("<4xI16xQQI20x", image[sections_at : sections_at + 64 * sections]))
    found = set()
    for kind, start, length, link in headers:
        if kind in SYMBOL_TABLES:
            names = headers[link][1]
            for name, info, address, size in struct.iter_unpack("<IB3xQQ", image[start : start + length]):
                if info & 15 == FUNCTION and size:
                    text = image[names + name : image.find(b"\0", names + name)].decode(errors="replace")
                    # The compiler adds `.cold`, `.part.0` and the like.
                    found.add((address - base, size, text.partition(".")[0]))
    return found


def frames_at(addresses: list[int], maps: str) -> list[Frame]:
    """`maps` is the text of /proc/PID/maps. All addresses but the first are those after a call."""
    ranges: list[tuple[int, int, str]] = []
    bases: dict[str, int] = {}
    for span, *_, path in (line.split(None, 5) for line in maps.splitlines() if " /" in line):
        start, end = (int(number, 16) for number in span.split("-"))
        bases.setdefault(path, start)
        ranges.append((start, end, path))

    def frame(address: int, is_return: bool) -> Frame:
        path = next((path for start, end, path in ranges if start <= address < end), None)
        if path is None:
            return Frame("", 0, "?")
        offset, functions = address - bases[path], functions_in(path)
        place = bisect.bisect_left(functions, (offset - is_return + 1,)) - 1
        if place >= 0 and offset - is_return < functions[place][0] + functions[place][1]:
            return Frame(functions[place][2], offset - functions[place][0], os.path.basename(path))
        return Frame("", offset, os.path.basename(path))

    return [frame(address, place > 0) for place, address in enumerate(addresses)]
