#!/usr/bin/env python3
"""The table of Yakimov, Kuznetsov and Skripachev (2019), for twelve string functions of Linux.

Usage: paper_table.py [FOLDER]   (CASESMITH names the program)

Linux is under the GPL, so none of it is in this repository. The first run downloads Debian's `linux-source`
package, and keeps two files of it in FOLDER (default: target/linux-strings).

Each function is explored with the paper's shapes and one test for each path, at each readability level.
`casesmith c check` runs the tests natively, and gives the function's lines by gcov. N is the mean over the
inputs' runs of two letters or more, by the formula of the paper's tool and by the formula that it published.
"""

import io
import itertools
import json
import re
import statistics
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

from _common import CASESMITH

ROOT = Path(__file__).resolve().parent.parent
LEVELS = ["none", "basic", "bigram", "words"]
FIXED_TEXT = "aeouy"


class Row(NamedTuple):
    """A function, its shapes, and the paper's figures for it."""

    name: str
    shapes: str
    tests: int
    coverage: int
    basic: float
    bigram: float


PAPER = [
    Row("strlen", "[6]", 5, 100, 0.08, 0.10),
    Row("strnlen", "[6],5", 6, 100, 0.08, 0.10),
    Row("strcmp", "[6],[6]", 15, 100, 0.04, 0.05),
    Row("strncmp", "[6],[6],5", 16, 100, 0.04, 0.05),
    Row("sysfs_streq", "[6],[6]", 39, 100, 0.05, 0.07),
    Row("strcpy", "[6],[6]", 35, 100, 0.08, 0.10),
    Row("strncpy", "[6],[6],5", 36, 100, 0.08, 0.10),
    Row("strcat", "[10],[5]", 40, 100, 0.07, 0.08),
    Row("strncat", "[10],[5],4", 41, 100, 0.07, 0.08),
    Row("strstr", "[6],[3]", 19, 90, 0.12, 0.14),
    Row("strnstr", "[6],[3],2", 4, 80, 0.09, 0.10),
    Row("strpbrk", f'[6],"{FIXED_TEXT}"', 10, 80, 0.03, 0.03),
]


def download(folder: Path) -> None:
    depends = subprocess.check_output(["apt-cache", "depends", "linux-source"], text=True)
    package = re.findall(r"Depends: (linux-source-\S+)", depends)[0]
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run(["apt-get", "download", package], cwd=scratch, check=True, stdout=sys.stderr)
        subprocess.run(["dpkg-deb", "--extract", *Path(scratch).glob("*.deb"), scratch], check=True)
        wanted = {f"{package}/lib/string.c", f"{package}/lib/string_helpers.c"}
        with tarfile.open(f"{scratch}/usr/src/{package}.tar.xz", "r|xz") as archive:
            for member in itertools.islice((member for member in archive if member.name in wanted), 2):
                contents = archive.extractfile(member) or io.BytesIO()
                (folder / Path(member.name).name).write_bytes(contents.read())


def extract_functions(folder: Path) -> Path:
    """One file of just the twelve and the `memcmp` that they call, which needs no header of the kernel."""
    originals = [folder / "string.c", folder / "string_helpers.c"]
    if not all(path.exists() for path in originals):
        folder.mkdir(parents=True, exist_ok=True)
        download(folder)
    text = "".join(path.read_text() for path in originals)
    parts = ["#include <stdbool.h>\n#include <stddef.h>\n#define __visible\n"]
    for name in ["memcmp", *(row.name for row in PAPER)]:
        found = re.search(rf"^\w[\w ]*[ *]{name}\([^;{{]*\{{.*?^\}}\n", text, re.MULTILINE | re.DOTALL)
        parts.append(found[0] if found else sys.exit(f"this Linux has no {name} in {folder}"))
    twelve = folder / "twelve.c"
    twelve.write_text("\n".join(parts))
    return twelve


def casesmith(*arguments: str | Path) -> Any:
    command = [
        CASESMITH,
        "c",
        arguments[0],
        "--format",
        "json",
        *arguments[1:],
    ]
    done = subprocess.run(command, capture_output=True, text=True)
    return json.loads(done.stdout) if done.returncode in (0, 1) else sys.exit(done.stderr)


def tests_of(source: Path, row: Row, level: str, *more: str) -> list[Any]:
    options = ["--function", row.name, "--args", row.shapes, "--all-paths", "--readability", level, *more]
    report = casesmith("gen", source, *options, "--", "-ffreestanding")
    return [test for test in report["functions"][0]["tests"] if not test["error"]]


def lines_covered(row: Row, folder: str) -> float:
    check = casesmith("check", folder)
    if any(suite["blame"] for suite in check["suites"]):
        sys.exit(f"{row.name}: the tests do not pass natively")
    functions = (function for file in check["coverage"] for function in file["functions"])
    lines = next(function["lines"] for function in functions if function["name"].endswith(row.name))
    return float(100 * lines["covered"] / lines["total"])


def scores(texts: list[str]) -> list[list[float]]:
    """The published and the tool's N of the commonest words, and then of each text."""
    command = ["cargo", "run", "--quiet", "--package", "casesmith-readable", "--example", "score"]
    lines = "".join(re.sub("[^A-Za-z]", " ", text) + "\n" for text in texts)
    printed = subprocess.check_output(command, input=lines, text=True, cwd=ROOT)
    return [[float(word) for word in line.split()] for line in printed.splitlines()]


def cells(numbers: list[float]) -> str:
    return " ".join(f"{number:6.3f}" if number == number else "     -" for number in numbers)


def main() -> None:
    source = extract_functions(Path(sys.argv[1]) if len(sys.argv) > 1 else ROOT / "target/linux-strings")
    texts, measured = [], []
    for row in PAPER:
        with tempfile.TemporaryDirectory() as folder:
            by_level = [tests_of(source, row, level) for level in LEVELS[:-1]]
            by_level.append(tests_of(source, row, LEVELS[-1], "--out", folder))
            measured.append((len(by_level[-1]), lines_covered(row, folder)))
        for tests in by_level:
            values = (value for test in tests for value in test["inputs"].values())
            texts.append(
                " ".join(value for value in values if isinstance(value, str) and value != FIXED_TEXT)
            )
    commonest, *flat = scores(texts)
    levels = " ".join(f"{level:>6}" for level in LEVELS)
    print(
        f"{'':24}| {'the paper':25} | {'casesmith':11} | {'N by the tool of the paper':27} | N as published"
    )
    print(f"{'function':12}{'shapes':12}| tests lines  basic bigram | tests lines | {levels} | {levels}")
    table: list[tuple[str, str, list[float]]] = []
    for index, (row, (count, lines)) in enumerate(zip(PAPER, measured, strict=True)):
        published, tool = zip(*flat[index * len(LEVELS) :][: len(LEVELS)], strict=True)
        table.append((row.name, row.shapes, [*row[2:], count, lines, *tool, *published]))
    table.append(
        ("mean", "", [statistics.fmean(column) for column in zip(*(row[2] for row in table), strict=True)])
    )
    for name, shapes, numbers in table:
        paper = f"{numbers[0]:5.0f} {numbers[1]:4.0f}% {cells(numbers[2:4])}"
        ours = f"{numbers[4]:5.0f} {numbers[5]:4.0f}% | {cells(numbers[6:10])} | {cells(numbers[10:])}"
        print(f"{name:12}{shapes:12}| {paper} | {ours}")
    print(f"The hundred commonest words score {commonest[1]:.3f} by the tool's formula (the paper: 0.10),")
    print(f"and {commonest[0]:.3f} by the published one.")


if __name__ == "__main__":
    main()
