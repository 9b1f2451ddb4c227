"""What the benchmarks share."""

import os
import resource
import sys
from pathlib import Path

CASESMITH = os.environ.get("CASESMITH") or str(Path(sys.executable).with_name("casesmith"))


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def verdict(met: bool, goal: str) -> str:
    return f"[{'meets' if met else 'MISSES'} the goal: {goal}]"
