"""Runs a hunt for a fixed amount of CPU time, however busy the machine is. Linux only."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from _common import CASESMITH

TICK = os.sysconf("SC_CLK_TCK")
PAGE_MEGABYTES = os.sysconf("SC_PAGESIZE") / 1e6


class Sample(NamedTuple):
    """`own` is casesmith's process, and `all` is that with its workers and their tools."""

    clock_seconds: float
    own_seconds: float
    all_seconds: float
    own_megabytes: float
    all_megabytes: float


@dataclass
class Hunt:
    report: Any
    samples: list[Sample]

    @property
    def most(self) -> Sample:
        # A worker that is killed takes the CPU time of its living children out of the later samples.
        return Sample(*map(max, zip(*self.samples, strict=True)))


def family_of(pid: int) -> list[list[str]]:
    """The fields of /proc/PID/stat after the name, for a process and then its descendants."""
    family = []
    with contextlib.suppress(OSError):  # One that has ended is in its parent's figures.
        family.append(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split())
        for thread in os.listdir(f"/proc/{pid}/task"):
            for child in Path(f"/proc/{pid}/task/{thread}/children").read_text().split():
                family += family_of(int(child))
    return family


def sample(pid: int, started: float) -> Sample:
    family = family_of(pid)
    megabytes = [int(fields[21]) * PAGE_MEGABYTES for fields in family]
    own, everything = family[0][11:13], [ticks for fields in family for ticks in fields[11:15]]
    seconds = [sum(map(int, ticks)) / TICK for ticks in (own, everything)]
    return Sample(time.monotonic() - started, seconds[0], seconds[1], megabytes[0], sum(megabytes))


def hunt(*arguments: object, out: Path, cpu: float = float("inf"), interval: float = 0.1) -> Hunt:
    """Sends Ctrl-C once the hunt has used `cpu` seconds, counted from when it opens its folder."""
    command = [CASESMITH, "py", "hunt", "--time", "24h", "--format", "json", "--out", str(out)]
    started, samples, limit, stopped = time.monotonic(), [], None, False
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        with subprocess.Popen([*command, *map(str, arguments)], stdout=output, stderr=errors) as process:
            # It is left unreaped, so that its final figures can be read.
            while not os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
                samples.append(sample(process.pid, started))
                if limit is None and out.exists():
                    limit = samples[-1].all_seconds + cpu
                if not stopped and limit is not None and samples[-1].all_seconds >= limit:
                    process.send_signal(signal.SIGINT)
                    stopped = True
                time.sleep(interval)
            samples.append(sample(process.pid, started))
        output.seek(0)
        errors.seek(0)
        if process.returncode not in (0, 1):
            sys.exit(errors.read().decode())
        return Hunt(json.load(output), samples)
