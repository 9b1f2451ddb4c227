"""Measures `casesmith py gen`, and the peers that this interpreter can import.

Usage: python benchmarks/py_gen.py [--count N]    (CASESMITH names the command, if it is not on PATH)
"""

from __future__ import annotations

import argparse
import ast
import importlib
import os
import resource
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

CASESMITH = os.environ.get("CASESMITH", "casesmith")
REPEATS = 3


@dataclass(order=True)
class Cost:
    cpu: float
    wall: float


def command(*arguments: object) -> list[str]:
    return [CASESMITH, "py", "gen", "--python", sys.executable, "--seed", "1", *map(str, arguments)]


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run(*arguments: object) -> Cost:
    """The command's cost, its interpreters' included."""
    cpu, wall = children_cpu(), time.perf_counter()
    subprocess.run(command(*arguments), stdout=subprocess.DEVNULL, check=True)
    return Cost(children_cpu() - cpu, time.perf_counter() - wall)


def best(*arguments: object) -> Cost:
    costs = [run(*arguments) for _ in range(REPEATS)]
    return Cost(min(cost.cpu for cost in costs), min(cost.wall for cost in costs))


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

    @settings(max_examples=200, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
    @given(strategies.from_grammar() | strategies.from_node())
    def collect(source: str) -> None:
        sources.append(source)

    cpu = cpu_of(collect)
    return count_nodes(sources) / cpu


def report_rates(count: int) -> None:
    sources = programs("--count", count)
    nodes = count_nodes(sources)
    print(f"AST nodes per CPU second: {count} programs, {nodes} nodes, one job, best of {REPEATS}")
    unchecked = nodes / best("--count", count, "--jobs", 1, "--no-verify").cpu
    gated = nodes / best("--count", count, "--jobs", 1).cpu
    bare = nodes / min(cpu_of(lambda: compile_all(sources)) for _ in range(REPEATS))
    print(f"  py gen --no-verify   {unchecked:12,.0f}")
    print(f"  py gen               {gated:12,.0f}  {gated / bare:.0%} of bare compile()")
    print(f"  bare compile()       {bare:12,.0f}")
    others: list[tuple[str, str, Callable[[], float]]] = [
        ("casesmith", "200 examples of from_grammar() | from_node()", lambda: strategy_rate("casesmith")),
        ("hypothesmith", "the same", lambda: strategy_rate("hypothesmith")),
        ("pysource_codegen", "20 programs of depth 4", pysource_codegen_rate),
    ]
    for package, method, measure in others:
        if find_spec(package) is None:
            print(f"  {package:20} not installed")
            continue
        rate = measure()
        print(
            f"  {package:20} {rate:12,.0f}  {method}, once; --no-verify is {unchecked / rate:,.0f} times it"
        )


def report_scaling(count: int) -> None:
    print(f"Throughput of two jobs over one, by wall clock, best of {REPEATS}")
    for name, flags in [("py gen", ["-n", count]), ("py gen --no-verify", ["-n", 5 * count, "--no-verify"])]:
        print(f"  {name:20} {best(*flags, '--jobs', 1).wall / best(*flags, '--jobs', 2).wall:.2f}")
    print("Growth, with --no-verify and one job")
    for programs_made in (count, 10 * count):
        flags = ["--count", programs_made, "--jobs", 1, "--no-verify"]
        memory = f"{peak_megabytes(*flags):.1f} MB at the peak" if sys.platform == "linux" else ""
        print(f"  {programs_made:7} programs      {run(*flags).cpu:6.2f} CPU seconds  {memory}")
    for size in (1_000, 10_000, 100_000):
        flags = ["--count", 1_000_000 // size, "--size", size, "--jobs", 1, "--no-verify"]
        per_byte = best(*flags).cpu / sum(map(len, programs(*flags)))
        print(f"  --size {size:<6}         {per_byte * 1e9:6.1f} ns a byte")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=10_000)
    count = parser.parse_args().count
    warnings.simplefilter("ignore")
    print(f"Python {sys.version.split()[0]}")
    report_rates(count)
    report_scaling(count)


if __name__ == "__main__":
    main()
