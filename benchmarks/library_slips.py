#!/usr/bin/env python3
"""Do the tests that casesmith wrote for a library catch as many slips as the library's own?

Usage: library_slips.py SOURCE... --suite DIR --ours COMMAND --own COMMAND --own-coverage GLOB [--count N]

Run it in a copy of the library, since it edits the sources for a moment. Each COMMAND is a shell line that
rebuilds what has changed and runs one set of tests. `--own` must build with `--coverage`, and GLOB finds the
`.gcda` files of that build. `--suite` is the folder that `casesmith c gen` wrote.

A slip changes one token, on a line that both sets of tests run: a comparison's boundary, a sign, or a number
by one. It is caught if the command fails or outlasts its time. The sample is the same on every run.
"""

import argparse
import json
import os
import random
import re
import signal
import subprocess
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from planted_slips import BOUNDARIES, OPPOSITES

TOKEN = re.compile(
    r"""/\*.*?\*/|//[^\n]*|^\s*#[^\n]*|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[\w.]+|<<=?|>>=?|[<>=!+*-]=|\+\+|--|->|\S""",
    re.S | re.M,
)
CHANGES = BOUNDARIES | OPPOSITES | {"==": "!=", "!=": "=="}

Slip = tuple[Path, int, int, int, str]  # source, line, start, end, replacement


def passes(command: str, seconds: float) -> bool:
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, shell=True, stdout=quiet, stderr=quiet, start_new_session=True) as run:
        try:
            return run.wait(seconds) == 0
        except subprocess.TimeoutExpired:
            os.killpg(run.pid, signal.SIGKILL)
            return False


def lines_of_own_tests(pattern: str) -> set[tuple[str, int]]:
    lines = set()
    for data in Path().glob(pattern):
        output = subprocess.run(["gcov", "--json-format", "--stdout", data], capture_output=True, check=True)
        for file in json.loads(output.stdout)["files"]:
            lines |= {
                (Path(file["file"]).name, line["line_number"]) for line in file["lines"] if line["count"]
            }
    return lines


def lines_of_suite(suite: Path) -> set[tuple[str, int]]:
    files = json.loads((suite / "report.json").read_text())["coverage"]
    return {(Path(file["file"]).name, line) for file in files for line in file["covered"]}


def slips(source: Path, lines: set[tuple[str, int]]) -> Iterator[Slip]:
    text = source.read_text("latin-1")
    for token in TOKEN.finditer(text):
        line = text.count("\n", 0, token.start()) + 1
        replacement = f"({token[0]} + 1)" if token[0].isdigit() else CHANGES.get(token[0])
        if replacement and (source.name, line) in lines:
            yield source, line, *token.span(), replacement


def verdicts(slip: Slip, commands: list[str], seconds: float) -> tuple[bool, ...]:
    """Whether each command catches the slip."""
    source, _, start, end, replacement = slip
    original = source.read_bytes()
    text = source.read_text("latin-1")
    try:
        source.write_text(text[:start] + replacement + text[end:], "latin-1")
        return tuple(not passes(command, seconds) for command in commands)
    finally:
        source.write_bytes(original)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sources", nargs="+", type=Path)
    parser.add_argument("--suite", type=Path, required=True)
    for name in ("--ours", "--own", "--own-coverage"):
        parser.add_argument(name, required=True)
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--seconds", type=float, default=120, help="for one command")
    options = parser.parse_args()
    commands = [options.ours, options.own]
    for command in commands:
        if not passes(command, 10 * options.seconds):
            parser.error(f"this fails with no slip: {command}")

    shared = lines_of_own_tests(options.own_coverage) & lines_of_suite(options.suite)
    possible = [slip for source in options.sources for slip in slips(source, shared)]
    counts: Counter[tuple[bool, ...]] = Counter()
    for slip in random.Random(0).sample(possible, min(options.count, len(possible))):
        ours, own = verdicts(slip, commands, options.seconds)
        counts[ours, own] += 1
        print(f"{slip[0]}:{slip[1]}: {slip[4]}: ours {ours}, own {own}", flush=True)
    both = counts[True, True]
    print(
        f"Of {counts.total()} slips, among {len(possible)} on lines that both run, ours catch "
        f"{both + counts[True, False]} and the library's own {both + counts[False, True]}"
    )


if __name__ == "__main__":
    main()
