#!/usr/bin/env python3
"""How fast `casesmith c gen --all-paths` is, how it grows with the work, and what a second job gains.

Usage: c_speed.py [speed|growth|jobs]...   (default: all; CASESMITH names the program; Linux only)

Each part prints its method. The string functions are Linux's, fetched as by paper_table.py.
"""

import functools
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from _common import CASESMITH, children_cpu
from _scaling import METHOD, second_job
from paper_table import ROOT, extract_functions

SORTS = """
void quicksort(int *items, int low, int high) {
    if (low >= high) return;
    int pivot = items[high], next = low;
    for (int i = low; i <= high; i++) {
        if (i == high || items[i] < pivot) {
            int item = items[i];
            items[i] = items[next];
            items[next++] = item;
        }
    }
    quicksort(items, low, next - 2);
    quicksort(items, next, high);
}
void insertion_sort(int *items, int count) {
    for (int i = 1; i < count; i++)
        for (int j = i; j > 0 && items[j - 1] > items[j]; j--) {
            int item = items[j];
            items[j] = items[j - 1];
            items[j - 1] = item;
        }
}
"""
# The function, its shapes, and the CPU seconds of KLEE 3.3-pre (LLVM 16, Z3 5.5) in a separate run.
WORKLOADS = [
    ("sysfs_streq", "[256],[256]", 24.7),
    ("strpbrk", '[256],"aeouy"', 30.6),
    ("strcat", "[128],[64]", 6.9),
    ("quicksort", "[7],0,6", 81.0),
]
# More of the same kinds, on which KLEE was not timed.
OTHERS = [("memcmp", "[256],[256],255"), ("insertion_sort", "[7],7")]
# A function, with shapes for a small run and for one with about ten times the paths.
PAIRS = [("quicksort", "[7],0,6", "[8],0,7"), ("strcat", "[64],[32]", "[200],[100]")]


class Run(NamedTuple):
    passing: int
    errors: int
    cpu: float
    megabytes: float
    report: bytes


def peak_megabytes(pid: int) -> float:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return max((int(line.split()[1]) / 1024 for line in lines if line.startswith("VmHWM")), default=0)


def arguments(source: Path, name: str, shapes: str, *more: str) -> list[str]:
    function = ["c", "gen", str(source), "--function", name, "--args", shapes]
    return [*function, "--all-paths", "--time", "10m", "--format", "json", *more, "--", "-ffreestanding"]


@functools.cache
def generate(source: Path, name: str, shapes: str) -> Run:
    cpu, megabytes = children_cpu(), 0.0
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(
            [CASESMITH, *arguments(source, name, shapes, "--jobs", "1")], stdout=output
        )
        while process.poll() is None:
            megabytes = max(megabytes, peak_megabytes(process.pid))
            time.sleep(0.005)
        output.seek(0)
        report = output.read()
    if process.returncode not in (0, 1) or not (function := json.loads(report)["functions"][0])["complete"]:
        sys.exit(f"{name} {shapes} did not finish")
    errors = sum(test["error"] is not None for test in function["tests"])
    return Run(len(function["tests"]) - errors, errors, children_cpu() - cpu, megabytes, report)


def speed(source: Path) -> None:
    print(
        "Speed: one job and the default readability, once each. CPU time is that of the whole command, with"
    )
    print(
        "clang and the solver. MB is the peak of casesmith's own process. KLEE 3.3-pre took 92 to 149 MB, and"
    )
    print("was timed in a separate run.")
    print(f"{'':30} {'tests':>6} {'errors':>6} {'CPU s':>6} {'MB':>4} {'KLEE s':>7} {'times':>6}")

    def row(name: str, shapes: str) -> str:
        run = generate(source, name, shapes)
        return f"{name + ' ' + shapes:30} {run.passing:6} {run.errors:6} {run.cpu:6.2f} {run.megabytes:4.0f}"

    ratios = []
    for name, shapes, klee in WORKLOADS:
        ratios.append(klee / generate(source, name, shapes).cpu)
        print(f"{row(name, shapes)} {klee:7.1f} {ratios[-1]:6.1f}", flush=True)
    for name, shapes in OTHERS:
        print(row(name, shapes), flush=True)
    mean = statistics.geometric_mean(ratios)
    print(f"{mean:.1f} times as fast in the geometric mean, and at least {min(ratios):.1f}")


def growth(source: Path) -> None:
    print("Growth: the same runs at two sizes. The output is the bytes of the JSON report.")
    for name, small, large in PAIRS:
        first, second = generate(source, name, small), generate(source, name, large)
        print(
            f"{name} from {small} to {large}: {second.passing / first.passing:.1f} times the paths, "
            f"{len(second.report) / len(first.report):.1f} times the output, "
            f"{second.cpu / first.cpu:.1f} times the CPU time",
            flush=True,
        )


def jobs(source: Path) -> None:
    print(METHOD)
    for name, _, shapes in PAIRS:
        generate(source, name, shapes)  # It ends the benchmark if the paths are not all found in time.
        second_job(f"{name} {shapes}", *arguments(source, name, shapes), rounds=9)


def main() -> None:
    parts = {part.__name__: part for part in (speed, growth, jobs)}
    if not set(sys.argv[1:]) <= set(parts):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch, "workloads.c")
        source.write_text(extract_functions(ROOT / "target/linux-strings").read_text() + SORTS)
        for name in sys.argv[1:] or parts:
            parts[name](source)


if __name__ == "__main__":
    main()
