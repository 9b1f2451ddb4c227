"""What a hunt costs beyond its tools, how it scales, and whether its memory stays flat."""

import argparse
import shutil
import statistics
import tempfile
from pathlib import Path

from _hunts import Hunt, hunt
from _scaling import METHOD, second_job

PARTS_OF_A_LONG_HUNT = 12


def fresh_hunt(out: Path, *arguments: object) -> Hunt:
    shutil.rmtree(out, ignore_errors=True)
    return hunt(*arguments, "--seed", 1, out=out)


def ruff_rate(out: Path) -> None:
    run = fresh_hunt(out, "ruff-format", "--jobs", 1, "--time", "20s")
    programs, most = run.report["programs"], run.most
    print(
        f"ruff-format, one job for 20 s: {programs / most.all_seconds:.0f} programs per CPU second, and "
        f"{programs / most.clock_seconds:.0f} on the clock, with {len(run.report['findings'])} findings"
    )


def own_share(out: Path) -> None:
    most = fresh_hunt(out, "black", "--jobs", 1, "--count", 2500).most
    share = most.own_seconds / most.all_seconds
    print(f"black, 2500 programs in {most.all_seconds:.1f} CPU s: casesmith's own process took {share:.1%}")


def scaling() -> None:
    print(METHOD)
    for tool, count in [("black", 2500), ("ruff-format", 12000)]:
        arguments = [tool, "--count", count, "--seed", 1, "--out", "findings", "--format", "json"]
        second_job(f"{tool}, {count} programs", "py", "hunt", *arguments, rounds=3)


def growth(out: Path) -> None:
    for count in (2000, 20000):
        most = fresh_hunt(out, "mccabe", "--jobs", 1, "--count", count).most
        print(f"mccabe, {count} programs: {most.all_seconds:.1f} CPU s, {most.own_megabytes:.1f} MB at most")


def long_hunt(out: Path, length: str, jobs: int) -> None:
    run = hunt("--time", length, "--jobs", jobs, "--seed", 1, out=out, interval=1)
    samples, findings = run.samples[:-1], len(run.report["findings"])
    print(f"{run.report['programs']} programs and {findings} findings in {run.most.clock_seconds:.0f} s\n")
    print("| until minute | casesmith, median MB | with its workers, median MB | at most |")
    print("| --- | --- | --- | --- |")
    step = -(-len(samples) // PARTS_OF_A_LONG_HUNT)
    for part in (samples[start : start + step] for start in range(0, len(samples), step)):
        clock, _, _, own, everything = zip(*part, strict=True)
        medians = f"{statistics.median(own):.1f} | {statistics.median(everything):.0f}"
        print(f"| {clock[-1] / 60:.1f} | {medians} | {max(everything):.0f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--long", metavar="T", help="instead, hunt every tool this long and sample the memory"
    )
    parser.add_argument("--jobs", type=int, default=2, help="for the long hunt")
    parser.add_argument("--out", type=Path, help="keep the long hunt's findings in this folder")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch, "findings")
        if options.long:
            long_hunt(options.out or out, options.long, options.jobs)
        else:
            for measure in (ruff_rate, own_share, growth):
                measure(out)
            scaling()


if __name__ == "__main__":
    main()
