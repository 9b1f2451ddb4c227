"""What a second job gains, on a machine whose speed changes from one minute to the next."""

import contextlib
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from _common import CASESMITH, verdict

GOAL = 1.7
METHOD = (
    "Two jobs against one, by the clock: the median of rounds that run both in turn, and their range.\n"
    "`Apart` is the gain from two one-job commands at once, which is what this machine's second core gives."
)


def timed(arguments: list[object], jobs: int, copies: int = 1) -> tuple[float, bytes]:
    """The seconds until all copies have ended, and what one printed and wrote as Python files."""
    # Arguments after `--` belong to the compiler.
    command = [CASESMITH, *map(str, arguments[:2]), "--jobs", str(jobs), *map(str, arguments[2:])]
    with contextlib.ExitStack() as stack:
        folders = [stack.enter_context(tempfile.TemporaryDirectory()) for _ in range(copies)]
        streams = [
            [stack.enter_context(Path(folder, name).open("w+b")) for name in ("out", "err")]
            for folder in folders
        ]
        started = time.monotonic()
        processes = [
            subprocess.Popen(command, cwd=folder, stdout=output, stderr=errors)
            for folder, (output, errors) in zip(folders, streams, strict=True)
        ]
        statuses = [process.wait() for process in processes]
        seconds = time.monotonic() - started
        printed, said = (Path(folders[0], name).read_bytes() for name in ("out", "err"))
        if not printed or not set(statuses) <= {0, 1}:
            sys.exit(f"{' '.join(command)} ended with {statuses}: {said.decode()}")
        cases = [path.read_bytes() for path in sorted(Path(folders[0]).rglob("*.py"))]
        return seconds, b"".join([printed, said, *cases]).replace(folders[0].encode(), b"")


def second_job(name: str, *arguments: object, rounds: int) -> None:
    """Prints one line for the command with these arguments, of which the first two name it."""
    alone, gains, gains_apart, outputs = [], [], [], set()
    for _ in range(rounds):
        (one, first), (two, second) = timed([*arguments], jobs=1), timed([*arguments], jobs=2)
        apart, _ = timed([*arguments], jobs=1, copies=2)
        alone.append(one)
        gains.append(one / two)
        gains_apart.append(2 * one / apart)
        outputs |= {hash(first), hash(second)}
    gain, is_same = statistics.median(gains), len(outputs) == 1
    print(
        f"  {name:28} {gain:.2f} ({min(gains):.2f} to {max(gains):.2f} in {rounds} rounds) "
        f"from {statistics.median(alone):.1f} s, apart {statistics.median(gains_apart):.2f}, "
        f"{'the same output' if is_same else 'OTHER OUTPUT'} {verdict(gain >= GOAL and is_same, str(GOAL))}",
        flush=True,
    )
