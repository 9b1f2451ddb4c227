"""Runs a program of a kind that is made to be run, in a child process under limits. Nothing else does."""

from __future__ import annotations

import functools
import json
import os
import shlex
import subprocess
import tempfile
from typing import Any

# It runs in the interpreter under test, and forks for each line of its input: CPU seconds, and a program in
# hex. The child refuses to touch or read the outside world, so that a trace depends on the program alone.
RUN_PROGRAMS = """
import json, os, re, resource, signal, sys, tempfile, time, warnings
import base64, binascii, bisect, contextlib, dataclasses, functools, heapq, html, itertools, keyword
import math, operator, posixpath, random, string, textwrap, typing, unicodedata
import encodings.ascii, encodings.latin_1
warnings.simplefilter("ignore")
os.environ.clear()
sys.path[:] = filter(None, sys.path)
LIBRARY = tuple(sys.path)
OUTSIDE = ("os.", "socket.", "subprocess.", "shutil.", "ctypes.", "pty.", "resource.", "signal.", "_thread.")
def is_for_writing(path, mode, flags):  # With a mode, PyPy's flags are its own.
    return set(mode) & set("wax+") if mode else flags & (os.O_WRONLY | os.O_RDWR | os.O_CREAT)
def guard(event, arguments):
    if event == "open" or event.startswith(OUTSIDE):
        reads = event == "os.listdir" or (event == "open" and not is_for_writing(*arguments))
        if not (reads and posixpath.normpath(str(arguments[0])).startswith(LIBRARY)):
            raise PermissionError(event)
def run(source, seconds, output):
    for limit, most in (("CPU", 4), ("DATA", 1 << 30), ("FSIZE", 1 << 24), ("CORE", 0)):
        with contextlib.suppress(ValueError):  # It is lower already.
            resource.setrlimit(getattr(resource, "RLIMIT_" + limit), (most, most))
    signal.setitimer(signal.ITIMER_PROF, seconds)
    signal.setitimer(signal.ITIMER_REAL, 40 * seconds)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(output.fileno(), 1)
    random.seed(0)
    time.sleep = lambda seconds: None
    sys.modules["__main__"] = module = type(sys)("__main__")
    sys.addaudithook(guard)
    try:
        exec(compile(source, "case.py", "exec", dont_inherit=True), vars(module))
    except BaseException as error:
        print("", "raises " + type(error).__name__, sep=chr(10), file=sys.__stdout__)
    sys.__stdout__.flush()
for line in sys.stdin:
    seconds, _, source = line.strip().partition(" ")
    with tempfile.TemporaryFile() as output:
        child = os.fork()
        if not child:
            try:
                run(bytes.fromhex(source), float(seconds), output)
            finally:
                os._exit(0)
        status = os.waitpid(child, 0)[1]
        output.seek(0)
        if os.WIFSIGNALED(status):
            lines = ["dies of " + signal.Signals(os.WTERMSIG(status)).name]
        else:
            printed = output.read().decode("latin-1")
            lines = re.sub("<(?:[^<>]|<[a-z]+>){1,200} at 0x[0-9a-f]+>", "<an object>", printed).splitlines()
    print(json.dumps(lines), flush=True)
"""


@functools.lru_cache(maxsize=None)
def runner(python: tuple[str, ...]) -> tuple[Any, Any]:
    """Where to write programs, and where to read their traces."""
    unset = [word for name in os.environ if name.startswith("PYTHON") for word in ("-u", name)]
    command = ["env", *unset, "PYTHONHASHSEED=0", *python, "-BSs", "-c", RUN_PROGRAMS]
    if "CASESMITH_CONFINED" in os.environ:
        return started_in_sandbox(command, os.environ["CASESMITH_CONFINED"])
    pipe = subprocess.PIPE
    process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True)
    return process.stdin, process.stdout


def started_in_sandbox(command: list[str], folder: str) -> tuple[Any, Any]:
    """In a hunt, a confined shell reads commands from a pipe in this folder. Without it nothing runs."""
    pipes = tempfile.mkdtemp(dir=folder)
    programs, traces = os.path.join(pipes, "programs"), os.path.join(pipes, "traces")
    os.mkfifo(programs)
    os.mkfifo(traces)
    with open(os.open(os.path.join(folder, "commands"), os.O_WRONLY | os.O_NONBLOCK), "wb") as shell:
        shell.write(os.fsencode(f"{shlex.join(command)} <{shlex.quote(programs)} >{shlex.quote(traces)} &\n"))
    return open(programs, "w"), open(traces)


@functools.lru_cache(maxsize=8)
def trace_by(python: tuple[str, ...], source: bytes, seconds: float = 3) -> list[str]:
    """The lines that the program prints, and how it ended if that was not well."""
    programs, traces = runner(python)
    print(seconds, source.hex(), file=programs, flush=True)
    reply = traces.readline()
    if not reply:
        runner.cache_clear()
        raise OSError(f"{python[0]} ended instead of running a program")
    return list(json.loads(reply))
