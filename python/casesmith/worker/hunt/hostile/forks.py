"""Starts the servers that run hostile programs, and talks to them. Without the sandbox there is none."""

from __future__ import annotations

import io
import marshal
import os
import re
import signal
import sys
from functools import lru_cache
from importlib.util import find_spec
from types import CodeType
from typing import Any, NamedTuple

from ..checkout import CHECKOUTS
from ..runner import started_in_sandbox

# Most programs need only these, and fork from a server that stays small.
LIGHT = frozenset(
    "array binascii bisect cmath codecs collections copy functools gc heapq io itertools marshal math mmap "  # noqa: SIM905
    "operator struct sys time types warnings weakref".split()
)
# The status of a program that has left the process, with whatever number.
EXITED = 1 << 8
SANITIZER_OPTIONS = "detect_leaks=0:allocator_may_return_null=1:max_allocation_size_mb=512:handle_abort=1"


class Mode(NamedTuple):
    # Freed memory is overwritten, so that a use of it fails at once.
    is_checked: bool = True
    has_jit: bool = True
    # Nothing is specialised.
    is_cold: bool = False


class Ending(NamedTuple):
    status: int
    output: str
    # See `specialised` in server.py.
    instructions: list[bytes]
    # The addresses of the C stack, the innermost first, and what is mapped where.
    stack: list[int]
    maps: str

    @property
    def killer(self) -> str:
        return signal.Signals(os.WTERMSIG(self.status)).name if os.WIFSIGNALED(self.status) else ""


@lru_cache(maxsize=None)
def is_sanitized() -> bool:
    with open("/proc/self/statm") as sizes:  # A sanitizer reserves terabytes.
        return int(sizes.read().split()[0]) >= 1 << 28


@lru_cache(maxsize=None)
def has_jit() -> bool:
    if hasattr(sys, "_jit"):
        return bool(sys._jit.is_available())
    import sysconfig  # 3.13 tells only by its build flags.

    return "_Py_TIER2" in (sysconfig.get_config_var("PY_CORE_CFLAGS") or "")


def environment_of(mode: Mode) -> dict[str, str]:
    """What a program needs to end as it did here."""
    variables = {"PYTHONHASHSEED": "0"}
    if is_sanitized():
        variables.update(PYTHONMALLOC="malloc", ASAN_OPTIONS=SANITIZER_OPTIONS)
    elif mode.is_checked:
        variables.update(PYTHONMALLOC="debug")
    if has_jit():
        variables.update(PYTHON_JIT=str(int(mode.has_jit)))
    return variables


class Server:
    def __init__(self, mode: Mode, needs_site: bool) -> None:
        loader: Any = find_spec(f"{__package__}.server").loader  # type: ignore[union-attr]
        unset = [
            word for name in os.environ if re.match("PYTHON(?!HOME|USERBASE)", name) for word in ("-u", name)
        ]
        variables = {
            name: os.environ[name] for name in ("LD_PRELOAD", "LD_LIBRARY_PATH") if name in os.environ
        }
        # Else glibc keeps large blocks once it has freed one, which a fresh interpreter has not.
        variables.update(
            environment_of(mode), MALLOC_MMAP_THRESHOLD_="131072", PYTHONIOENCODING="ascii:replace"
        )
        if is_sanitized():
            variables["ASAN_OPTIONS"] += ":symbolize=0"
        command = [
            "env",
            *unset,
            *map("=".join, variables.items()),
            sys.executable,
            "-B" if needs_site else "-BS",
        ]
        command += ["-c", loader.get_source(f"{__package__}.server")]
        pipes = started_in_sandbox(command, os.environ["CASESMITH_CONFINED"])
        self.pipes, self.loaded = pipes, {"sys"}
        self.send(([*CHECKOUTS[:needs_site], *sys.path], is_sanitized()))

    def send(self, request: Any) -> None:
        self.pipes[0].buffer.write(marshal.dumps(request))
        self.pipes[0].buffer.flush()

    def run(self, codes: list[CodeType], modules: list[str], seconds: float, is_cold: bool) -> list[Ending]:
        new = [name for name in modules if name not in self.loaded]
        self.send((list(map(marshal.dumps, codes)), new, seconds, is_cold))
        self.loaded.update(new)
        status, output, noted, stack, maps = marshal.load(self.pipes[1].buffer)
        endings, start, notes = [], 0, io.BytesIO(noted)
        while notes.tell() < len(noted):
            end, instructions = marshal.load(notes)
            endings.append(Ending(0, output[start:end].decode(errors="replace"), instructions, [], ""))
            start = end
        if len(endings) < len(codes):
            addresses = list(filter(None, memoryview(stack).cast("Q")))
            last_words = output[start:].decode(errors="replace")
            endings.append(Ending(status or EXITED, last_words, [], addresses, os.fsdecode(maps)))
        return endings


SERVERS: dict[tuple[Mode, bool], Server] = {}


def run(
    codes: list[CodeType], modules: list[str], seconds: float, mode: Mode, is_users: bool
) -> list[Ending]:
    """Runs the programs in turn in one fork. The first that does not end well is the last with an ending."""
    key = mode._replace(is_cold=False), LIGHT.issuperset(modules)
    try:
        if key not in SERVERS:
            SERVERS[key] = Server(mode, is_users)
        return SERVERS[key].run(codes, modules, seconds, mode.is_cold)
    except (EOFError, BrokenPipeError):
        SERVERS.pop(key, None)
        raise ChildProcessError(f"{sys.executable} ended before it could run a program") from None
