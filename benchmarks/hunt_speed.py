"""What a hunt costs beyond its tools, and how it scales."""

import argparse
import shutil
import tempfile
from pathlib import Path

from _hunts import hunt


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=20, help="CPU time for each hunt")
    seconds = parser.parse_args().seconds
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch, "findings")
        common = ("--seed", 1, "--out", out)

        black = hunt("black", "--jobs", 1, *common, cpu=seconds)
        share = black.own_seconds / black.all_seconds
        print(f"black, {black.all_seconds:.0f} CPU s: casesmith's own process took {share:.1%} of them")

        shutil.rmtree(out)
        ruff = hunt("ruff-format", "--jobs", 1, *common, cpu=seconds)
        rate = ruff.report["programs"] / ruff.all_seconds
        print(
            f"ruff-format: {rate:.0f} programs per CPU second, with {len(ruff.report['findings'])} reductions"
        )

        runs = []
        for jobs in (1, 2):
            shutil.rmtree(out)
            runs.append(hunt("black", "--jobs", jobs, "--count", int(200 * seconds), *common))
        speedup, same = runs[0].clock_seconds / runs[1].clock_seconds, runs[0].report == runs[1].report
        print(f"black, two jobs against one: {speedup:.2f} times as fast; same output: {same}")

        for count in (int(250 * seconds), int(2500 * seconds)):
            shutil.rmtree(out)
            run = hunt("mccabe", "--jobs", 1, "--count", count, *common)
            print(
                f"mccabe, {count} programs: {run.all_seconds:.1f} CPU s, {run.peak_megabytes:.1f} MB at most"
            )


if __name__ == "__main__":
    main()
