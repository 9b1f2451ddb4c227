"""What the benchmarks share."""

import os
import resource
import shutil
import sys
from pathlib import Path

NAMED = os.environ.get("CASESMITH") or str(Path(sys.executable).with_name("casesmith"))
CASESMITH = os.path.abspath(shutil.which(NAMED) or NAMED)


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def verdict(met: bool, goal: str) -> str:
    return f"[{'meets' if met else 'MISSES'} the goal: {goal}]"
