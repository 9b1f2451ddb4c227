"""What the tests of hunts share."""

import subprocess
import sys
from pathlib import Path

# Every program is a lambda of a few bytes, so that a failure is found and reduced at once.
LAMBDAS = ["--layout", "plain", "--node", "Lambda", "--size", 3]
PICKY = "def check(text):\n    if 'lambda' in text:\n        raise KeyError(1)\n"


def hunt(casesmith, *arguments, count=4, status=1, **options):
    common = ["--seed", 1, "--count", count, "--jobs", 1, "--format", "json"]
    return casesmith("py", "hunt", *arguments, *common, status=status, **options)


def verdict(adapter, source, **options):
    """The signature of what a tool does wrong on a program, judged as in a worker, or None."""
    from casesmith.worker.hunt import judge, service

    spec = {"adapter": adapter, "settings": options.pop("settings", None)}
    setup = {"kind": "valid", "target": "{}.{}".format(*sys.version_info), "options": options}
    case = judge.admit(service.setting_of(spec, setup, is_warm=False), source)
    failure = judge.first_failure(case, "lint")
    return failure and failure["signature"]


def repro_status(script, cwd=None, python=sys.executable):
    return subprocess.run([python, "-B", script], cwd=cwd, capture_output=True, timeout=300).returncode


def files_in(folder):
    """Each file's bytes, or a link's target."""
    paths = (path for path in Path(folder).rglob("*") if path.is_symlink() or path.is_file())
    return {path: path.readlink() if path.is_symlink() else path.read_bytes() for path in paths}
