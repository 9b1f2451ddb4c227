"""Runs a program of the runnable kind, in a child process under limits. Nothing else executes a program."""

from __future__ import annotations

import functools
import json
import os
import subprocess

# It runs in the interpreter under test, and forks for each line of hex on its input. A program is safe by
# construction, but what a tool makes of it is not, so the child also refuses to touch the outside world.
RUN_PROGRAMS = """
import json, os, resource, signal, sys, tempfile, warnings
import base64, binascii, bisect, contextlib, dataclasses, functools, heapq, html, itertools, keyword
import math, operator, posixpath, string, textwrap, typing, unicodedata
import encodings.ascii, encodings.latin_1
warnings.simplefilter("ignore")
OUTSIDE = ("os.", "socket.", "subprocess.", "shutil.", "ctypes.", "pty.", "resource.", "signal.", "_thread.")
def is_for_writing(path, mode, flags):  # With a mode, PyPy's flags are its own.
    return set(mode) & set("wax+") if mode else flags & (os.O_WRONLY | os.O_RDWR | os.O_CREAT)
def guard(event, arguments):
    writes = event == "open" and is_for_writing(*arguments)
    if writes or (event.startswith(OUTSIDE) and event != "os.listdir"):
        raise PermissionError(event)
def run(source, output):
    for limit, most in (("CPU", 3), ("DATA", 1 << 30), ("FSIZE", 1 << 24), ("CORE", 0)):
        with contextlib.suppress(ValueError):  # It is lower already.
            resource.setrlimit(getattr(resource, "RLIMIT_" + limit), (most, most))
    signal.alarm(120)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(output.fileno(), 1)
    sys.modules["__main__"] = module = type(sys)("__main__")
    sys.addaudithook(guard)
    try:
        exec(compile(source, "case.py", "exec", dont_inherit=True), vars(module))
    except BaseException as error:
        print()
        print("raises", type(error).__name__)
    sys.stdout.flush()
for line in sys.stdin:
    with tempfile.TemporaryFile() as output:
        child = os.fork()
        if not child:
            try:
                run(bytes.fromhex(line.strip()), output)
            finally:
                os._exit(0)
        status = os.waitpid(child, 0)[1]
        output.seek(0)
        lines = output.read().decode("latin-1").splitlines()
    if os.WIFSIGNALED(status):
        lines = ["dies of " + signal.Signals(os.WTERMSIG(status)).name]
    print(json.dumps(lines), flush=True)
"""


@functools.lru_cache(maxsize=None)
def runner(python: tuple[str, ...]) -> subprocess.Popen[str]:
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    return subprocess.Popen(
        [*python, "-BSs", "-c", RUN_PROGRAMS],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=environment,
        text=True,
    )


@functools.lru_cache(maxsize=8)
def trace_by(python: tuple[str, ...], source: bytes) -> list[str]:
    """The lines that the program prints, and how it ended if that was not well."""
    process = runner(python)
    assert process.stdout is not None
    print(source.hex(), file=process.stdin, flush=True)
    reply = process.stdout.readline()
    if not reply:
        runner.cache_clear()
        raise OSError(f"{python[0]} ended with status {process.wait()} instead of running a program")
    return list(json.loads(reply))
