"""A warm interpreter in the sandbox, which forks for each group of programs. It is run with `python -c`.

Requests and replies are marshalled tuples: see `forks.py`. It imports little, since a fork costs by its size.
"""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import _warnings
import faulthandler
import gc
import marshal
import mmap
import os
import resource
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any

MOST_FRAMES = 200
MOST_OUTPUT = 1 << 20
SPARE_MEMORY = 512 << 20
# A program that waits, or a busy machine, gets this many times its CPU time on the clock.
CLOCK_FACTOR = 8
SIGNALS = (_signal.SIGSEGV, _signal.SIGABRT, _signal.SIGBUS, _signal.SIGILL, _signal.SIGFPE)
ON_STACK_ONCE = 0x08000000 | 0x40000000 | 0x80000000  # SA_ONSTACK, SA_NODEFER and SA_RESETHAND


def record_stacks(frames: mmap.mmap) -> object:
    """Has a fatal signal call `backtrace(frames, MOST_FRAMES)`. What it returns must be kept alive.

    The handler is four instructions, because no Python code can be trusted to run after a crash.
    """
    import ctypes

    def address(memory: mmap.mmap) -> int:
        return ctypes.addressof(ctypes.c_char.from_buffer(memory))

    def words(*numbers: int) -> bytes:
        return b"".join(number.to_bytes(8, "little") for number in numbers)

    libc = ctypes.CDLL(None)
    libc.backtrace(ctypes.c_void_p(address(frames)), 1)  # The first call loads the unwinder.
    backtrace = ctypes.cast(libc.backtrace, ctypes.c_void_p).value or 0
    handler = mmap.mmap(-1, 4096, mmap.MAP_PRIVATE, mmap.PROT_READ | mmap.PROT_WRITE | mmap.PROT_EXEC)
    # mov rdi, frames; mov rsi, MOST_FRAMES; mov rax, backtrace; jmp rax
    operands = words(address(frames)), words(MOST_FRAMES), words(backtrace)
    handler.write(b"\x48\xbf%b\x48\xbe%b\x48\xb8%b\xff\xe0" % operands)
    stack = mmap.mmap(-1, 1 << 18, mmap.MAP_PRIVATE)
    for number in SIGNALS:
        libc.sigaction(number, words(address(handler), *[0] * 16, ON_STACK_ONCE, 0), None)
    return handler, stack, lambda: libc.sigaltstack(words(address(stack), 0, len(stack)), None)


def watch_for_deaths(frames: mmap.mmap) -> object:
    try:
        kept: Any = record_stacks(frames) if os.uname().machine == "x86_64" else None
    except (ImportError, AttributeError, OSError):  # Crashes are then told apart by their Python code.
        kept = None
    # It prints Python's stack, and then calls the handler that it has replaced.
    faulthandler.enable(2, all_threads=False, **({"c_stack": False} if sys.version_info >= (3, 14) else {}))
    if kept:
        kept[2]()  # faulthandler's own stack has no room for the unwinder.
    return kept


def specialised(code: CodeType) -> list[bytes]:
    """The instructions that each code object has come to have, parents first."""
    found = [getattr(code, "_co_code_adaptive", b"")]
    for constant in code.co_consts:
        if type(constant) is type(code):
            found += specialised(constant)
    return found


def keep_cold() -> None:
    """Code that is watched is neither specialised nor compiled."""
    if sys.version_info >= (3, 12):
        if not sys.monitoring.get_tool(5):
            sys.monitoring.use_tool_id(5, "casesmith")
        sys.monitoring.set_events(5, sys.monitoring.events.INSTRUCTION)
    else:
        sys.setprofile(lambda *_: None)


def run(program: bytes, seconds: float, is_cold: bool, notes: int) -> None:
    """Notes where its output ends and what was specialised, once it has ended well."""
    _signal.setitimer(_signal.ITIMER_PROF, seconds)
    _signal.setitimer(_signal.ITIMER_REAL, CLOCK_FACTOR * seconds)
    code, module = marshal.loads(program), type(sys)("__main__")
    sys.modules["__main__"] = module
    if is_cold:
        keep_cold()
    try:
        exec(code, vars(module))
    except BaseException as error:
        print(repr(error))
    sys.settrace(None)
    sys.setprofile(None)
    instructions = specialised(code)
    # As when the interpreter ends, where much damage first shows.
    del sys.modules["__main__"], module, code
    gc.collect()
    sys.stdout.flush()
    os.write(notes, marshal.dumps((os.lseek(1, 0, os.SEEK_CUR), instructions)))


def limit(kind: int, most: int) -> None:
    hard = resource.getrlimit(kind)[1]
    resource.setrlimit(kind, (most if hard < 0 else min(most, hard), hard))


def load(modules: list[str], is_sanitized: bool) -> None:
    for name in modules:
        try:  # noqa: SIM105
            __import__(name)
        except ImportError:  # The program will be told so itself.
            pass
    gc.freeze()
    if not is_sanitized:
        with open("/proc/self/statm", "rb") as sizes:
            limit(resource.RLIMIT_DATA, int(sizes.read().split()[5]) * mmap.PAGESIZE + SPARE_MEMORY)


def unnamed_file() -> int:
    if hasattr(os, "memfd_create"):  # Builds for old C libraries lack it.
        return os.memfd_create("output")
    name = f"output-{os.getpid()}"
    file = os.open(name, os.O_RDWR | os.O_CREAT)
    os.unlink(name)
    return file


def taken(file: int) -> bytes:
    content = os.pread(file, os.fstat(file).st_size, 0)
    os.ftruncate(file, 0)
    os.lseek(file, 0, os.SEEK_SET)
    return content


def serve() -> None:
    requests, replies = open(os.dup(0), "rb"), open(os.dup(1), "wb")  # noqa: SIM115
    output, notes = unnamed_file(), unnamed_file()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(output, 1)
    os.dup2(output, 2)
    sys.path[:], is_sanitized = marshal.load(requests)
    limit(resource.RLIMIT_CORE, 0)
    limit(resource.RLIMIT_FSIZE, MOST_OUTPUT)
    sys.unraisablehook = lambda raised: print(repr(raised.exc_value))
    _warnings.filters.insert(0, ("ignore", None, Warning, None, 0))
    frames = mmap.mmap(-1, 8 * MOST_FRAMES)
    _kept = sys.modules["__main__"], is_sanitized or watch_for_deaths(frames)
    load([], is_sanitized)
    while requests.peek(1):
        programs, modules, seconds, is_cold = marshal.load(requests)
        if modules:
            load(modules, is_sanitized)
            sys.stdout.flush()
            taken(output)
        child = os.fork()
        if not child:
            try:
                os.close(requests.fileno())
                os.close(replies.fileno())
                for program in programs:
                    run(program, seconds, is_cold, notes)
                os._exit(0)
            finally:
                os._exit(1)
        status = os.waitpid(child, 0)[1]
        stack = maps = b""
        if status:
            stack, frames[:] = frames[:], bytes(len(frames))
            with open("/proc/self/maps", "rb") as file:
                maps = file.read()
        marshal.dump((status, taken(output), taken(notes), stack, maps), replies)
        replies.flush()


if __name__ == "__main__":
    serve()
