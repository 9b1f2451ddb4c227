#!/usr/bin/env python3
"""Derive the generator's identifier classes and codec samples from real interpreters.

Usage: scripts/unicode_tables.py [--check]   (needs python3.8 to python3.15 on PATH)

With --check nothing is written, and the status is 1 if the committed tables differ.
"""

from __future__ import annotations

import argparse
import itertools
import subprocess
import sys
import textwrap
import unicodedata
from pathlib import Path

TABLES = Path(__file__).resolve().parents[1] / "crates/casesmith-pygen/src/charset"
MINORS = range(8, 16)
NEVER = 255
HEADER = "//! Written by `scripts/unicode_tables.py`. Do not edit.\n\n"

# One digit for each code point: 2 if it can start a name, 1 if it can only continue one.
CLASSIFY = (
    "print(''.join(str(c.isidentifier() + ('a' + c).isidentifier()) for c in map(chr, range(0x110000))))"
)

# The second bytes of the first four Shift JIS samples are a backslash.
EAST_ASIAN = "表能ソ十あア中文一、。"
CODECS = {
    "latin-1 iso-8859-1 Latin_1 l1": "",
    "ascii us-ascii": "",
    "cp1252 windows-1252": "",
    "iso-8859-15 latin9": "",
    "koi8-r KOI8_R": "",
    "cp437": "",
    "mac-roman": "",
    "shift_jis sjis": EAST_ASIAN,
    "euc-jp": EAST_ASIAN,
    "gbk": EAST_ASIAN,
}


def first_versions() -> list[tuple[int, int]]:
    """For each code point, the first minor version in which it starts a name, and continues one."""
    columns = [
        subprocess.check_output([f"python3.{minor}", "-c", CLASSIFY], text=True).strip() for minor in MINORS
    ]

    def since(row: tuple[str, ...], level: str) -> int:
        return next((minor for minor, digit in zip(MINORS, row, strict=True) if digit >= level), NEVER)

    rows = list(zip(*columns, strict=True))
    if any(list(row) != sorted(row) for row in set(rows)):
        sys.exit("a character left an identifier class, which the table cannot express")
    versions = {row: (since(row, "2"), since(row, "1")) for row in set(rows)}
    return [versions[row] for row in rows]


def identifiers() -> str:
    ranges = []
    points = itertools.islice(enumerate(first_versions()), 0x80, None)
    for (starts, continues), run in itertools.groupby(points, key=lambda point: point[1]):
        codes = [code for code, _ in run]
        if continues != NEVER:
            ranges.append(f"(0x{codes[0]:X},0x{codes[-1]:X},{starts},{continues}),")
    body = textwrap.fill(" ".join(ranges), 110, initial_indent="    ", subsequent_indent="    ")
    return (
        f"{HEADER}/// First and last code point, then the first minor version in which they start a name\n"
        f"/// ({NEVER} for none) and in which they continue one. ASCII is left out.\n"
        f"#[rustfmt::skip]\npub(super) static RANGES: &[(u32, u32, u8, u8)] = &[\n{body}\n];\n"
    )


def codec(names: str, samples: str) -> str:
    name = names.split()[0]
    characters = samples or bytes(range(0x80, 0x100)).decode(name, "ignore")[::5]
    stable = (c for c in characters if c.isidentifier() and unicodedata.normalize("NFKC", c) == c)
    letters = ", ".join(f"'\\u{{{ord(c):x}}}'" for c in itertools.islice(stable, 6))
    pairs = " ".join(f"('\\u{{{ord(c):x}}}',&{list(c.encode(name))}),".replace(" ", "") for c in characters)
    body = textwrap.fill(pairs, 110, initial_indent=" " * 8, subsequent_indent=" " * 8)
    spellings = ", ".join(f'"{spelling}"' for spelling in names.split())
    head = f"    Codec {{ names: &[{spellings}],\n        letters: &[{letters}],"
    return f"{head} characters: &[\n{body}\n    ] }},\n"


def codecs() -> str:
    body = "".join(itertools.starmap(codec, CODECS.items()))
    return (
        f"{HEADER}use super::Codec;\n\n#[rustfmt::skip]\npub(crate) static CODECS: &[Codec] = &[\n{body}];\n"
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--check", action="store_true")
    check = parser.parse_args().check
    for name, text in {"identifiers.rs": identifiers(), "codecs.rs": codecs()}.items():
        if not check:
            (TABLES / name).write_text(text, encoding="utf-8")
        elif (TABLES / name).read_text(encoding="utf-8") != text:
            print(f"{name} is out of date: run scripts/unicode_tables.py", file=sys.stderr)
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
