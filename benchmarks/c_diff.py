#!/usr/bin/env python3
"""Does `c diff` show a difference for a library's real fixes, and none for its refactorings?

Usage: c_diff.py REPOSITORY SOURCE... [--fixes COMMIT...] [--refactorings COMMIT...] [--time T] [-- FLAGS]

Each commit is checked out in a temporary clone, and compared with its first parent. SOURCE and the paths in
FLAGS start from the repository's root. Label the commits from their messages and diffs, before the run.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections import Counter

from _common import children_cpu, verdict

LIMIT_SECONDS = 60


def compare(clone: str, commit: str, command: list[str]) -> tuple[bool | None, float]:
    """Whether a difference was shown, or `None` if the run failed, and the CPU seconds that it took."""
    subprocess.run(["git", "checkout", "--quiet", "--force", commit], cwd=clone, check=True)
    start, cpu = time.monotonic(), children_cpu()
    run = subprocess.run(command, cwd=clone, capture_output=True, text=True, errors="replace", check=False)
    wall, cpu = time.monotonic() - start, children_cpu() - cpu
    functions = json.loads(run.stdout)["functions"] if run.stdout else []
    counts = ", ".join(
        f"{count} {name}" for name, count in Counter(it["verdict"] for it in functions).items()
    )
    print(f"  {commit}: {counts or 'no function reaches a change'}; {wall:.0f} s, {cpu:.0f} s of CPU")
    detail = run.stderr if run.returncode > 1 else functions[-1]["text"] if functions else ""
    print("".join(f"      {line[:200]}\n" for line in detail.splitlines()[:4]), end="", flush=True)
    return (None if run.returncode not in {0, 1} else run.returncode == 1), wall


def main() -> int:
    own, flags = sys.argv[1:], []
    if "--" in own:
        own, flags = own[: own.index("--")], own[own.index("--") :]
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("repository")
    parser.add_argument("sources", nargs="+")
    parser.add_argument("--fixes", nargs="+", default=[])
    parser.add_argument("--refactorings", nargs="+", default=[])
    parser.add_argument("--time", default="45s")
    parser.add_argument("--jobs", default="1")
    options = parser.parse_args(own)

    command = ["casesmith", "c", "diff", "--since", "HEAD^", *options.sources, "--format", "json"]
    command += ["--time", options.time, "--jobs", options.jobs, *flags]
    with tempfile.TemporaryDirectory() as clone:
        subprocess.run(["git", "clone", "--quiet", "--shared", options.repository, clone], check=True)
        print("Fixes")
        fixes = [compare(clone, commit, command) for commit in options.fixes]
        print("Refactorings")
        others = [compare(clone, commit, command)[0] for commit in options.refactorings]

    shown = sum(bool(differs) and seconds <= LIMIT_SECONDS for differs, seconds in fixes)
    are_shown, are_quiet = shown >= 0.8 * len(fixes), all(differs is False for differs in others)
    print(f"{shown} of {len(fixes)} fixes differ within a minute {verdict(are_shown, '80%')}")
    print(
        f"{others.count(True)} of {len(others)} refactorings differ, and {others.count(None)} runs failed",
        verdict(are_quiet, "none"),
    )
    return 0 if are_shown and are_quiet else 1


if __name__ == "__main__":
    sys.exit(main())
