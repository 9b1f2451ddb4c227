"""Measures runnable and invalid programs, and programs from a grammar and from a corpus.

Real interpreters judge the programs. Only those of the runnable kind are run, each in a process of its own.
"""

import argparse
import json
import resource
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from _common import CASESMITH, children_cpu, verdict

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


def generate(folder: Path, python: str, count: int, *options: object) -> dict[str, Any]:
    """Writes programs into `folder`, and returns the survey of them with the generator's own figures."""
    start = children_cpu()
    arguments = ["--python", python, "--count", count, "--seed", 1, "--jobs", 1, "--out", folder, *options]
    report = subprocess.check_output([CASESMITH, "py", "gen", "--format", "json", *map(str, arguments)])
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


def ask(python: str, expression: str) -> str:
    return subprocess.check_output(
        [python, "-c", f"import sys, sysconfig; print({expression})"], text=True
    ).strip()


def version(python: str) -> str:
    return ask(python, "'%d.%d' % sys.version_info[:2]")


def find(minor: int) -> str:
    """An interpreter of this version, or else the running one. A pyenv shim may exist and not start."""
    name = f"python3.{minor}"
    for path in [shutil.which(name), *Path.home().glob(f".pyenv/versions/*/bin/{name}")]:
        if path and subprocess.run([path, "-c", ""], capture_output=True).returncode == 0:
            return str(path)
    print(f"{name} is not installed, so {sys.executable} stands in for it")
    return sys.executable


def runnable(folder: Path, old: str, new: str, count: int) -> None:
    figures = generate(folder, old, count, "--kind", "runnable")
    runs = [(run(old, path, 1), run(new, path, 2)) for path in sorted(folder.glob("*.py"))]
    agreeing = sum(bool(one) and one == other for (one, _), (other, _) in runs)
    print(f"runnable, on {version(old)} and {version(new)} with different hash seeds:")
    print(
        f"  {agreeing} of {count} exit 0 under 3 CPU s, 400 MB and an audit hook, and print the same",
        verdict(agreeing == count, "all"),
    )
    print(f"  the slowest run took {max(seconds for pair in runs for _, seconds in pair):.2f} CPU s")
    print(f"  {figures['classes']} node classes", verdict(figures["classes"] >= 85, "85"))
    mypy = [sys.executable, "-m", "mypy", "--config-file=", "--python-version", version(old), "."]
    done = subprocess.run(mypy, cwd=folder, capture_output=True, text=True)
    print("  mypy:", (done.stderr + done.stdout).splitlines()[-1], verdict(done.returncode == 0, "no error"))


def invalid(folder: Path, python: str, count: int) -> None:
    figures = generate(folder, python, count, "--kind", "invalid")
    refused, messages = figures["refused"], figures["messages"]
    print(f"invalid, for {version(python)}, in {figures['cpu']:.1f} CPU s:")
    print(
        f"  {refused} of {count} refused, from {figures['candidates']} candidates",
        verdict(refused == count, "all"),
    )
    print(f"  {messages} messages, without their numbers and quotations", verdict(messages >= 60, "60"))


def grammar(folder: Path, python: str, count: int, path: str | None) -> None:
    figures = generate(folder, python, count, "--grammar", path or SUBSET)
    compiled, classes = count - figures["refused"], figures["classes"]
    print(f"--grammar {path or SUBSET}, for {version(python)}, in {figures['cpu']:.1f} CPU s:")
    print(
        f"  {compiled} of {count} compile, from {figures['candidates']} candidates",
        verdict(compiled == count, "all"),
    )
    goal = (
        verdict(classes > 55, "over hypothesmith's 55") if path else "(a subset: give --grammar python.gram)"
    )
    print(f"  {classes} node classes", goal)


def corpus(folder: Path, python: str, count: int) -> None:
    library = ask(python, "sysconfig.get_path('stdlib')")
    figures = generate(folder, python, count, "--corpus", library)
    passed = count / figures["candidates"]
    print(f"--corpus {library}, in {figures['cpu']:.1f} CPU s with the loading:")
    print(f"  {count} of {figures['candidates']} candidates pass the gate", verdict(passed >= 0.5, "half"))
    print(f"  {figures['classes']} node classes")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--old", metavar="EXE", help="the target of runnable programs [default: python3.10]")
    parser.add_argument("--new", metavar="EXE", help="what is to agree with it [default: python3.14]")
    parser.add_argument("--python", metavar="EXE", help="the judge of the rest [default: python3.13]")
    parser.add_argument("--grammar", metavar="FILE", help="Grammar/python.gram of --python's source")
    options = parser.parse_args()
    python = options.python or find(13)
    with tempfile.TemporaryDirectory() as scratch:
        runnable(Path(scratch, "runnable"), options.old or find(10), options.new or find(14), 500)
        invalid(Path(scratch, "invalid"), python, 2000)
        grammar(Path(scratch, "grammar"), python, 1000, options.grammar)
        corpus(Path(scratch, "corpus"), python, 1000)


if __name__ == "__main__":
    main()
