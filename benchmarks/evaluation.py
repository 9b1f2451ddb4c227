"""Compares the ways of choosing a hunt's programs, at equal CPU time, over several seeds.

Each run hunts Black, LibCST and parso. Its figures are the means of three metrics over Black's programs, the
share of Black's branches that coverage.py sees those programs reach, and the distinct findings.
"""

import argparse
import contextlib
import json
import os
import runpy
import shlex
import statistics
import sysconfig
import tempfile
import warnings
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import coverage
from _hunts import hunt

WORKER = Path(__file__).parent.parent / "python/casesmith/worker"
STRATEGIES = {
    "plain": "steering",
    "swarm": "steering,swarm",
    "targeting": "steering,targeting",
    "coverage feedback": "steering,coverage",
    "all together": "steering,swarm,targeting,coverage",
    "swarm, no steering": "swarm",
    "corpus of CPython's Lib": f"steering,swarm --corpus {shlex.quote(sysconfig.get_path('stdlib'))}",
}
COLUMNS = ["programs", "instructions", "nodes", "node types", "branches of Black, %", "findings"]


def mean_metrics(programs: list[bytes]) -> list[float]:
    gate = runpy.run_path(str(WORKER / "gate.py"))
    scores = [gate["metrics"](program, "exec", gate["compiled"](program, "exec")) for program in programs]
    return [statistics.mean(column) for column in zip(*scores, strict=True)]


def branches_of_black(programs: list[bytes]) -> float:
    """It needs a process that has not imported Black's compiled modules."""
    warnings.simplefilter("ignore")
    runpy.run_path(str(WORKER / "hunt/branches.py"))["prefer_source"]()
    import black

    measurement = coverage.Coverage(
        data_file=None, branch=True, source=["black", "blib2to3"], config_file=False
    )
    with measurement.collect():
        for program in programs:
            with contextlib.suppress(Exception):
                black.format_str(black.decode_bytes(program, black.Mode())[0], mode=black.Mode())
    with tempfile.NamedTemporaryFile() as report:
        measurement.json_report(outfile=report.name)
        totals = json.load(report)["totals"]
    return float(100 * totals["covered_branches"] / totals["num_branches"])


def run(strategy: str, seed: int, seconds: float) -> list[float]:
    with tempfile.TemporaryDirectory() as scratch:
        options = (
            "--strategy",
            *shlex.split(strategy),
            "--seed",
            seed,
            "--jobs",
            1,
            "--save-programs",
            scratch,
        )
        report = hunt("black", "libcst", "parso", *options, out=Path(scratch, "findings"), cpu=seconds).report
        programs = [path.read_bytes() for path in sorted(Path(scratch, "black").iterdir())]
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
        branches = fresh.submit(branches_of_black, programs).result()
    return [report["programs"], *mean_metrics(programs), branches, len(report["findings"])]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=20, help="CPU time for each run, after its start-up")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="runs at once")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    print(f"{options.seconds:g} CPU s a run; the mean of {options.seeds} seeds, and the range\n")
    print(f"| strategy | {' | '.join(COLUMNS)} |\n{'| --- ' * (len(COLUMNS) + 1)}|")
    pool, seeds = ThreadPoolExecutor(options.jobs), range(1, options.seeds + 1)
    rows = [
        [pool.submit(run, flags, seed, options.seconds) for seed in seeds] for flags in STRATEGIES.values()
    ]
    for name, runs in zip(STRATEGIES, rows, strict=True):
        *sizes, branches, findings = zip(*(started.result() for started in runs), strict=True)
        cells = [f"{statistics.mean(column):.0f}" for column in sizes]
        cells.append(f"{statistics.mean(branches):.1f} ({min(branches):.1f} to {max(branches):.1f})")
        cells.append(f"{statistics.mean(findings):.1f} ({min(findings)} to {max(findings)})")
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
