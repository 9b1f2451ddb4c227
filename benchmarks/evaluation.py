"""Compares the ways of choosing a hunt's programs, at equal CPU time, over several seeds.

Its figures are the programs, the rules that fired, and the distinct findings of each seed. With --shapes,
it adds the means of three metrics over Black's programs, and the share of Black's branches that coverage.py
sees them reach.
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
TOOLS = ["black", "libcst", "parso", "ruff-fix", "pylint"]
STRATEGIES = {
    "plain": "--strategy steering --kind valid",
    "swarm": "--strategy steering,swarm --kind valid",
    "kinds": "--strategy steering,swarm",
    "default": "",
    "coverage": "--strategy steering,swarm,idioms,coverage",
    "targeting": "--strategy steering,swarm,idioms,targeting",
    "unsteered": "--strategy swarm,idioms",
    "corpus": f"--strategy steering,swarm --corpus {shlex.quote(sysconfig.get_path('stdlib'))}",
}
MEANS = ["programs", "rules fired", "findings with no oddity"]
SHAPES = ["instructions", "nodes", "node types", "branches of Black, %"]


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


def run(flags: str, seed: int, options: argparse.Namespace) -> tuple[list[float], int]:
    """The figures that are averaged, and the findings."""
    with tempfile.TemporaryDirectory() as scratch:
        saving = ["--save-programs", scratch] if options.shapes else []
        arguments = [*options.tools, *shlex.split(flags), "--seed", seed, "--jobs", 1, *saving]
        report = hunt(*arguments, out=Path(scratch, "findings"), cpu=options.seconds).report
        programs = [path.read_bytes() for path in sorted(Path(scratch).glob("black/*.py"))]
    figures = [
        report["programs"],
        sum(len(tool["fired"]) for tool in report["tools"]),
        sum(finding["oddity"] is None for finding in report["findings"]),
    ]
    if options.shapes:
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            figures += [*mean_metrics(programs), fresh.submit(branches_of_black, programs).result()]
    return figures, len(report["findings"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=20, help="CPU time for each run, after its start-up")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="runs at once")
    parser.add_argument("--tools", nargs="+", default=TOOLS)
    parser.add_argument("--rows", nargs="+", choices=STRATEGIES, default=list(STRATEGIES))
    parser.add_argument("--shapes", action="store_true", help="also measure Black's programs")
    options = parser.parse_args()
    if options.shapes and "black" not in options.tools:
        parser.error("--shapes needs black among the tools")
    warnings.simplefilter("ignore")
    columns = [*MEANS, *SHAPES * options.shapes, "findings of each seed"]
    print(f"{', '.join(options.tools)}: {options.seconds:g} CPU s a run, {options.seeds} seeds\n")
    print(f"| strategy | {' | '.join(columns)} |\n{'| --- ' * (len(columns) + 1)}|")
    pool, seeds = ThreadPoolExecutor(options.jobs), range(1, options.seeds + 1)
    rows = [[pool.submit(run, STRATEGIES[name], seed, options) for seed in seeds] for name in options.rows]
    for name, runs in zip(options.rows, rows, strict=True):
        figures, findings = zip(*(started.result() for started in runs), strict=True)
        means = (f"{statistics.mean(column):.1f}" for column in zip(*figures, strict=True))
        print(f"| {name} | {' | '.join(means)} | {', '.join(map(str, findings))} |", flush=True)


if __name__ == "__main__":
    main()
