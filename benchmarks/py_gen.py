"""Measures `casesmith py gen`, and the peers that this interpreter can import.

Usage: python benchmarks/py_gen.py [--count N]    (CASESMITH names the command, if it is elsewhere)
"""

from __future__ import annotations

import argparse
import ast
import importlib
import os
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterable
from importlib.util import find_spec
from pathlib import Path

from _common import CASESMITH, children_cpu, verdict
from _scaling import METHOD, second_job

REPEATS = 5
PEERS = {"pysource_codegen": "pysource-codegen", "hypothesmith": "hypothesmith"}


def command(*arguments: object) -> list[str]:
    return [CASESMITH, "py", "gen", "--python", sys.executable, "--seed", "1", *map(str, arguments)]


def run(*arguments: object) -> float:
    """The command's CPU seconds, its interpreters' included."""
    before = children_cpu()
    subprocess.run(command(*arguments), stdout=subprocess.DEVNULL, check=True)
    return children_cpu() - before


def best(*arguments: object) -> float:
    return min(run(*arguments) for _ in range(REPEATS))


def peak_megabytes(*arguments: object) -> float:
    """Read from /proc, since the figure from wait() starts at the size of this process."""
    peak = 0.0
    with subprocess.Popen(command(*arguments), stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            for line in Path(f"/proc/{process.pid}/status").read_text().splitlines():
                if line.startswith("VmHWM:"):
                    peak = int(line.split()[1]) / 1024
            time.sleep(0.01)
    return peak


def programs(*arguments: object) -> list[bytes]:
    with tempfile.TemporaryDirectory() as folder:
        run("--out", folder, *arguments)
        return [path.read_bytes() for path in sorted(Path(folder).glob("*.py"))]


def printed(*arguments: object) -> bytes:
    return subprocess.check_output(command(*arguments))


def count_nodes(sources: Iterable[str | bytes]) -> int:
    return sum(1 for source in sources for _ in ast.walk(ast.parse(source)))


def cpu_of(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def compile_all(sources: list[bytes]) -> None:
    for source in sources:
        compile(source, "<program>", "exec", dont_inherit=True)


def pysource_codegen_rate() -> float:
    generate = importlib.import_module("pysource_codegen").generate
    sources: list[str] = []
    cpu = cpu_of(lambda: sources.extend(generate(seed, depth_limit=4) for seed in range(20)))
    return count_nodes(sources) / cpu


def strategy_rate(package: str) -> float:
    from hypothesis import HealthCheck, given, settings

    strategies = importlib.import_module(package)
    sources: list[str] = []

    @settings(max_examples=100, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
    @given(strategies.from_grammar() | strategies.from_node())
    def collect(source: str) -> None:
        sources.append(source)

    cpu = cpu_of(collect)
    return count_nodes(sources) / cpu


def report_rates(count: int) -> None:
    sources = programs("--count", count)
    nodes = count_nodes(sources)
    print(f"AST nodes per CPU second: {count} programs, {nodes} nodes, one job, best of {REPEATS}")
    # More of them, so that starting the command counts for little.
    many = ["--count", 5 * count, "--jobs", 1, "--no-verify"]
    unchecked = count_nodes(programs(*many)) / best(*many)
    with tempfile.TemporaryDirectory() as folder:
        to_files = nodes / run("--count", count, "--jobs", 1, "--no-verify", "--out", folder)
    # In turn, since the machine's speed drifts.
    pairs = [
        (run("--count", count, "--jobs", 1), cpu_of(lambda: compile_all(sources))) for _ in range(REPEATS)
    ]
    gated, bare = (nodes / min(seconds) for seconds in zip(*pairs, strict=True))
    print(f"  py gen --no-verify   {unchecked:12,.0f}  {5 * count} programs, to {os.devnull}")
    print(f"    with --out         {to_files:12,.0f}  once")
    print(f"  bare compile()       {bare:12,.0f}")
    share = gated / bare
    print(f"  py gen               {gated:12,.0f}  {share:.0%} of that {verdict(share >= 0.7, '70%')}")
    report_others(unchecked)


def report_others(unchecked: float) -> None:
    others: list[tuple[str, str, Callable[[], float]]] = [
        ("casesmith", "100 examples of from_grammar() | from_node()", lambda: strategy_rate("casesmith")),
        ("hypothesmith", "the same", lambda: strategy_rate("hypothesmith")),
        ("pysource_codegen", "20 programs of depth 4", pysource_codegen_rate),
    ]
    for package, method, measure in others:
        if find_spec(package) is None:
            advice = f"{sys.executable} -m pip install {PEERS.get(package, '.')}"
            print(f"  {package:20} not measured. To get it: {advice}")
            continue
        rate = measure()
        goal = verdict(unchecked / rate >= 2000, "2,000") if package == "pysource_codegen" else ""
        print(
            f"  {package:20} {rate:12,.0f}  {method}; --no-verify is {unchecked / rate:,.0f} times it {goal}"
        )


def report_jobs(count: int) -> None:
    print(METHOD)
    for name, flags in [
        ("py gen", ["-n", 3 * count]),
        ("py gen --no-verify", ["-n", 25 * count, "--no-verify"]),
    ]:
        second_job(name, *command(*flags)[1:], rounds=5)


def report_growth(count: int) -> None:
    print(f"Growth, with --no-verify and one job: CPU time for each byte of output, best of {REPEATS}")
    counts = [["--count", programs_made] for programs_made in (2 * count, 20 * count)]
    sizes = [["--size", size, "--count", 250 * count // size or 1] for size in (1_000, 10_000, 100_000)]
    for arguments in counts + sizes:
        flags = [*arguments, "--jobs", 1, "--no-verify"]
        per_byte = best(*flags) / len(printed(*flags))
        memory = f"{peak_megabytes(*flags):5.1f} MB at the peak" if sys.platform == "linux" else ""
        print(f"  {' '.join(map(str, arguments)):28} {per_byte * 1e9:6.1f} ns  {memory}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=4_000)
    count = parser.parse_args().count
    warnings.simplefilter("ignore")
    print(f"Python {sys.version.split()[0]}")
    report_rates(count)
    report_jobs(count)
    report_growth(count)


if __name__ == "__main__":
    main()
