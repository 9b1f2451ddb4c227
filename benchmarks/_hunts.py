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
from typing import Any

CASESMITH = os.environ.get("CASESMITH") or str(Path(sys.executable).with_name("casesmith"))
TICK = os.sysconf("SC_CLK_TCK")


@dataclass
class Hunt:
    report: Any
    own_seconds: float
    all_seconds: float
    clock_seconds: float
    # Of casesmith's own process.
    peak_megabytes: float


def cpu_seconds(root: int) -> tuple[float, float]:
    """Of a process itself, and of it and all its descendants."""
    stats = {}
    for path in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):  # One that has ended is in its parent's figures.
            stats[int(path.parent.name)] = path.read_text().rpartition(")")[2].split()

    def ticks(pid: int) -> int:
        children = [child for child, fields in stats.items() if int(fields[1]) == pid]
        return sum(map(int, stats[pid][11:15])) + sum(map(ticks, children))

    return sum(map(int, stats[root][11:13])) / TICK, ticks(root) / TICK


def peak_megabytes(pid: int) -> float:
    status = Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()
    return int(status[0]) / 1024 if status else 0


def hunt(*arguments: object, cpu: float = float("inf")) -> Hunt:
    """Sends Ctrl-C once the hunt and its workers have used `cpu` seconds."""
    command = [CASESMITH, "py", "hunt", "--time", "1h", "--format", "json", *map(str, arguments)]
    started, peak, stopped = time.monotonic(), 0.0, False
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        with subprocess.Popen(command, stdout=output, stderr=errors) as process:
            # It is left unreaped, so that its final figures can be read.
            while not os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
                peak = max(peak, peak_megabytes(process.pid))
                if not stopped and cpu_seconds(process.pid)[1] >= cpu:
                    process.send_signal(signal.SIGINT)
                    stopped = True
                time.sleep(0.25)
            own, everything = cpu_seconds(process.pid)
        output.seek(0)
        errors.seek(0)
        if process.returncode not in (0, 1):
            sys.exit(errors.read().decode())
        return Hunt(json.load(output), own, everything, time.monotonic() - started, peak)
