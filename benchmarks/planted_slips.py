#!/usr/bin/env python3
"""How many planted one-token slips the default suites catch.

Usage: planted_slips.py [FUNCTION...]   (CASESMITH names the program; CC the compiler)

Each file in slips/ holds one function, and gets a suite from `casesmith c gen` with no options. Then each
token of its body is changed in turn: a comparison's boundary, a number or a sign off by one, a condition
dropped, or a variable confused with another. A slip that compiles is caught if the suite fails, as built by
plain `cc`, or else with the sanitizers. One that is missed counts unless it keeps the function's behaviour,
which slips/oracle.h decides on 30,000 random inputs. The slips are made on the source text, and share no
code with those that casesmith plants in the IR to choose its tests.
"""

import functools
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from _common import CASESMITH

FOLDER = Path(__file__).with_name("slips")
TOKEN = re.compile(r"'(?:\\.|[^'])'|\w+|[<>=!+*-]=|&&|\|\||\+\+|--|->|\S")
TYPE = r"\b(?:int|long|short|unsigned|char|size_t|bool|double|(?:struct|enum) \w+) \**"
DECLARED = re.compile(rf"(?:{TYPE}|, (?=\w+ = ))(\w+(?:, \w+(?=[,;]))*)\s*[=,;)\[]")
BOUNDARIES = {"<": "<=", "<=": "<", ">": ">=", ">=": ">"}
OPPOSITES = {"+": "-", "-": "+", "++": "--", "--": "++", "+=": "-="}
SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
STRICT = ["-Werror=int-conversion", "-Werror=incompatible-pointer-types", "-Werror=discarded-qualifiers"]

Slip = tuple[str, int, int, str]  # kind, start, end, replacement


def operand_end(tokens: list[re.Match[str]], index: int, step: int) -> int:
    """The index of the last token of the operand that lies in one direction from an operator."""
    depth = 0
    while True:
        text = tokens[index + step][0]
        depth += step * ((text in "([") - (text in ")]"))
        if depth < 0 or (depth == 0 and text in ("&&", "||", ";", "?", "=", "return")):
            return index
        index += step


def dropped_conditions(tokens: list[re.Match[str]], index: int) -> Iterator[Slip]:
    if tokens[index][0] == "if":
        depths = [0]
        for token in tokens[index + 1 :]:
            depths.append(depths[-1] + (token[0] == "(") - (token[0] == ")"))
        close = index + depths.index(0, 1)
        yield from (
            ("dropped condition", tokens[index + 1].end(), tokens[close].start(), truth) for truth in "01"
        )
    elif tokens[index][0] in ("&&", "||"):
        first, last = operand_end(tokens, index, -1), operand_end(tokens, index, 1)
        yield "dropped condition", tokens[first].start(), tokens[index].end(), ""
        yield "dropped condition", tokens[index].start(), tokens[last].end(), ""


def slips(source: str, name: str) -> Iterator[Slip]:
    names = sorted({word for found in DECLARED.findall(source) for word in found.split(", ")})
    tokens = list(TOKEN.finditer(source, source.index("{", source.index(f"{name}("))))
    for index, token in enumerate(tokens):
        text, span = token[0], token.span()
        yield from dropped_conditions(tokens, index)
        if text in BOUNDARIES:
            yield "boundary", *span, BOUNDARIES[text]
        elif text in OPPOSITES:
            yield "off by one", *span, OPPOSITES[text]
        elif text.isdigit() or text[0] == "'":
            yield from (("off by one", *span, f"({text} {sign} 1)") for sign in "+-")
        elif text in names and not re.search(
            r"(int|long|unsigned|char|size_t|bool|double|node) \*?$", source[: span[0]]
        ):
            yield from (("wrong variable", *span, other) for other in names if other != text)


def outcome(file: Path, flags: list[str]) -> tuple[int, bytes] | None:
    """The status and the output of a program, or None if it does not compile."""
    program = file.with_suffix("")
    build = subprocess.run(
        [os.environ.get("CC", "cc"), *STRICT, *flags, file, "-o", program], capture_output=True
    )
    if build.returncode != 0 or b"comparison between pointer and integer" in build.stderr:
        return None
    # A slip may loop forever. The limit is on CPU time, so a busy machine catches nothing by accident.
    seconds = 2 if flags else 0.05
    limit = functools.partial(signal.setitimer, signal.ITIMER_VIRTUAL, seconds)
    run = subprocess.run([program], capture_output=True, preexec_fn=limit)
    return run.returncode, run.stdout


def measure(original: Path, scratch: Path) -> Counter[str]:
    name, source = original.stem, Path(shutil.copy(original, scratch))
    generate = [
        CASESMITH,
        "c",
        "gen",
        str(source),
        "--out",
        str(scratch / name),
    ]
    done = subprocess.run(generate, capture_output=True, text=True)
    suite, oracle = scratch / name / f"test_{name}.c", scratch / name / "oracle.c"
    if done.returncode not in (0, 1) or (outcome(suite, SANITIZERS) or (1, b""))[0] != 0:
        sys.exit(f"{name}: the suite does not pass on the original\n{done.stderr}")
    oracle.write_text(
        f'#define EXERCISE_{name}\n#include "{source}"\n#include "{FOLDER.resolve()}/oracle.h"\n'
    )
    text, behaviour = source.read_text(), outcome(oracle, SANITIZERS)
    if behaviour is None or behaviour[0] != 0:
        sys.exit(f"{name}: the oracle does not run on the original")
    counts = Counter(tests=suite.read_text().count("static void test_"))
    for kind, start, end, replacement in sorted(set(slips(text, name))):
        source.write_text(text[:start] + replacement + text[end:])
        plain = outcome(suite, [])
        if plain is None:
            continue
        if plain[0] != 0:
            counts["caught"] += 1
        elif (outcome(suite, SANITIZERS) or plain)[0] != 0:
            counts["by sanitizers"] += 1
        elif outcome(oracle, SANITIZERS) == behaviour:
            counts["harmless"] += 1
        else:
            counts["missed"] += 1
            line = source.read_text().splitlines()[text.count("\n", 0, start)].strip()
            print(f"  missed in {name}, {kind}: {line}")
    return counts


def row(name: str, counts: Counter[str]) -> str:
    total = counts["caught"] + counts["by sanitizers"] + counts["missed"]
    plain, sanitized = counts["caught"] / total, 1 - counts["missed"] / total
    return f"{name:14} {counts['tests']:5} {total:5} {plain:8.1%} {sanitized:10.1%} {counts['harmless']:8}"


def main() -> None:
    files = [FOLDER / f"{name}.c" for name in sys.argv[1:]] or sorted(FOLDER.glob("*.c"))
    print("function       tests slips   caught sanitizers harmless")
    totals: Counter[str] = Counter()
    for file in files:
        with tempfile.TemporaryDirectory() as scratch:
            counts = measure(file, Path(scratch))
        print(row(file.stem, counts), flush=True)
        totals += counts
    print(row("all", totals))


if __name__ == "__main__":
    main()
