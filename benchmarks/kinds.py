"""Measures runnable and invalid programs, and programs from a grammar and from a corpus.

Real interpreters judge the programs. Only those of the runnable kind are run, each in a process of its own.
"""

import argparse
import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

COMMAND = os.environ.get("CASESMITH") or str(Path(sys.executable).with_name("casesmith"))
SUBSET = Path(__file__).parent.parent / "examples/subset.gram"

# It runs in the target's interpreter, and compiles the programs of a folder without running them.
SURVEY = r"""
import ast, json, pathlib, re, sys, warnings
warnings.simplefilter("ignore")
classes, messages = set(), []
for path in pathlib.Path(sys.argv[1]).glob("*.py"):
    try:
        compile(path.read_bytes(), "case.py", "exec")
        classes.update(type(node).__name__ for node in ast.walk(ast.parse(path.read_bytes())))
    except SyntaxError as error:
        messages.append(re.sub(r"'[^']*'|\d+", "_", error.msg))
print(json.dumps({"classes": len(classes), "refused": len(messages), "messages": len(set(messages))}))
"""

# The status is 3 if the program does anything to the outside world but read the modules that it imports.
AUDITED = """
import os, sys
def audit(event, arguments):
    writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    is_outside = event.startswith(("os.", "socket.", "subprocess.", "shutil.", "time."))
    if writes or (is_outside and event != "os.listdir"):
        os._exit(3)
code = compile(open(sys.argv[1], "rb").read(), sys.argv[1], "exec")
sys.addaudithook(audit)
exec(code, {"__name__": "__main__"})
"""


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def generate(folder: Path, python: str, count: int, *options: object) -> dict[str, Any]:
    """Writes programs into `folder`, and returns the survey of them with the generator's own figures."""
    start = children_cpu()
    arguments = ["--python", python, "--count", count, "--seed", 1, "--jobs", 1, "--out", folder, *options]
    report = subprocess.check_output([COMMAND, "py", "gen", "--format", "json", *map(str, arguments)])
    figures = {"cpu": children_cpu() - start, "candidates": json.loads(report)["candidates"]}
    return {**figures, **json.loads(subprocess.check_output([python, "-c", SURVEY, folder]))}


def limit() -> None:
    resource.setrlimit(resource.RLIMIT_CPU, (3, 3))
    resource.setrlimit(resource.RLIMIT_AS, (400 << 20, 400 << 20))


def run(python: str, path: Path, hash_seed: int) -> tuple[bytes | None, float]:
    """What a runnable program prints, or None if it fails; and its CPU time."""
    start = children_cpu()
    command = [python, "-BS", "-c", AUDITED, str(path)]
    done = subprocess.run(
        command, env={"PYTHONHASHSEED": str(hash_seed)}, capture_output=True, preexec_fn=limit
    )
    return None if done.returncode else done.stdout, children_cpu() - start


def runnable(folder: Path, old: str, new: str, count: int) -> None:
    figures = generate(folder, old, count, "--kind", "runnable")
    runs = [(run(old, path, 1), run(new, path, 2)) for path in sorted(folder.glob("*.py"))]
    agreeing = sum(bool(one) and one == other for (one, _), (other, _) in runs)
    print(f"runnable: {agreeing} of {count} exit 0 under 3 CPU s, 400 MB and an audit hook, and agree")
    slowest = max(seconds for pair in runs for _, seconds in pair)
    print(
        f"  on {old} and {new}; the slowest run took {slowest:.2f} CPU s; {figures['classes']} node classes"
    )
    version = subprocess.check_output(
        [old, "-c", "import sys; print('%d.%d' % sys.version_info[:2])"], text=True
    )
    mypy = [sys.executable, "-m", "mypy", "--config-file=", "--python-version", version.strip(), "."]
    print("  mypy:", subprocess.run(mypy, cwd=folder, capture_output=True, text=True).stdout.splitlines()[-1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--old", default=shutil.which("python3.10") or sys.executable, metavar="EXE")
    parser.add_argument("--new", default=shutil.which("python3.14") or sys.executable, metavar="EXE")
    parser.add_argument("--python", default=shutil.which("python3.13") or sys.executable, metavar="EXE")
    parser.add_argument("--grammar", default=SUBSET, help="such as Grammar/python.gram of --python's source")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        runnable(Path(scratch, "runnable"), options.old, options.new, 500)
        print(f"the rest is judged by {options.python}; CPU times include its checks")
        figures = generate(Path(scratch, "invalid"), options.python, 2000, "--kind", "invalid")
        print(
            "invalid: {refused} of 2000 refused, from {candidates} candidates; {messages} different "
            "messages, without their numbers and quotations; {cpu:.1f} CPU s".format(**figures)
        )
        where = [options.python, "-c", "import sysconfig; print(sysconfig.get_path('stdlib'))"]
        library = subprocess.check_output(where, text=True).strip()
        for flag, path in (("--grammar", options.grammar), ("--corpus", library)):
            figures = generate(Path(scratch, flag[2:]), options.python, 1000, flag, path)
            print(
                f"{flag} {path}: {1000 - figures['refused']} of 1000 compile, from {figures['candidates']} "
                f"candidates; {figures['classes']} node classes; {figures['cpu']:.1f} CPU s"
            )


if __name__ == "__main__":
    main()
