"""Measures how valid and how varied the default programs of `casesmith py gen` are.

Usage: python benchmarks/py_language.py [--count N]    (CASESMITH names the command, if it is elsewhere)
"""

from __future__ import annotations

import argparse
import ast
import json
import statistics
import subprocess
import sys
import time
import warnings
from importlib.util import find_spec
from typing import Any

from _common import CASESMITH


def generate(count: int, *flags: str) -> Any:
    """The JSON report of `py gen`, or `None` if there is no interpreter for its gate."""
    command = [CASESMITH, "py", "gen", "--seed", "1", "--count", str(count), "--format", "json", *flags]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode == 2:
        print(result.stderr.strip(), file=sys.stderr)
        return None
    return json.loads(result.stdout)


def validity(count: int) -> None:
    print(f"Candidates that compile() turned back, on the way to {count:,} programs:")
    for minor in range(8, 16):
        if report := generate(count, "--target", f"3.{minor}"):
            print(f"  {report['verified_by']}: {report['candidates'] - count}")


def variety(count: int) -> None:
    report = generate(count, "--python", sys.executable, "--metrics") or sys.exit(2)
    classes: set[type] = set()
    edges: set[tuple[type, str, type]] = set()
    for program in report["programs"]:
        for node in ast.walk(ast.parse(program["source"])):
            classes.add(type(node))
            for field in node._fields:
                value = getattr(node, field, None)
                children = value if isinstance(value, list) else [value]
                edges |= {
                    (type(node), field, type(child)) for child in children if isinstance(child, ast.AST)
                }
    print(f"In {count:,} programs for {report['verified_by']}:")
    print(f"  AST classes: {len(classes)}")
    print(f"  distinct triples of parent class, field and child class: {len(edges):,}")
    for metric in ("instructions", "nodes", "node_types"):
        mean = statistics.fmean(program["metrics"][metric] for program in report["programs"])
        print(f"  mean {metric.replace('_', ' ')}: {mean:.1f}")


def strategies(seed: int) -> None:
    import casesmith
    import hypothesis

    trees: list[tuple[type, ...]] = []

    @hypothesis.seed(seed)
    @hypothesis.settings(max_examples=1000, database=None)
    @hypothesis.given(casesmith.from_grammar() | casesmith.from_node())
    def collect(source: str) -> None:
        trees.append(tuple(map(type, ast.walk(ast.parse(source)))))

    start = time.process_time()
    collect()
    print(f"In {len(trees):,} examples of from_grammar() | from_node(), under the default health checks:")
    print(f"  AST classes: {len(set().union(*trees))}")
    print(f"  distinct trees: {len(set(trees))}; mean nodes: {statistics.fmean(map(len, trees)):.0f}")
    print(f"  CPU seconds: {time.process_time() - start:.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--count", type=int, default=20_000, help="for each version; variety takes half")
    count = parser.parse_args().count
    warnings.simplefilter("ignore")
    validity(count)
    variety(max(count // 2, 1))
    if find_spec("casesmith"):
        strategies(seed=1)
    else:
        print(f"The strategies are not measured: install casesmith for {sys.executable}")


if __name__ == "__main__":
    main()
