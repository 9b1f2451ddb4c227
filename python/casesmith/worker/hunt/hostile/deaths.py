"""Tells how a program harmed the interpreter, in a shape that is the same for one cause."""

from __future__ import annotations

import ast
import re

from ..model import Symptom
from .forks import Ending
from .symbols import Frame, frames_at

CRASHES = ("SIGSEGV", "SIGABRT", "SIGBUS", "SIGILL", "SIGFPE", "SIGTRAP")
EVALUATOR = "_PyEval_EvalFrameDefault"
# So many frames are a recursion, in which the innermost one is an accident.
DEEP = 190
SHOWN_FRAMES, SHOWN_LINES = 14, 14
# What passes objects on, or frees them, for any caller. It meets the damage that others have done.
PLUMBING = re.compile(
    r"""(?x)
    _*Py_(?!Generic|Build) | _?Py(Object|Eval|Mem|Number|Sequence|Mapping|Iter|Err|Type|Vectorcall|Arg|GC)
    | _?Py(Index|Buffer|Run|Weakref|Trace[Bb]ack|ThreadState|Mutex|CriticalSection|CFunction|Trash|File|Stack)
    | _?Py(Long|Float|Complex|Unicode|Bytes)(Writer|_As|_From|_Compare|_Equal|_Copy|_Writer|_Check)
    | _?Py(Tuple|List|Dict|Set)_ | _PyFrame_ | _PyFunction_Vectorcall | _Py(Call|Builtin)\w*_StackRef | _PyJIT
    | (slot|wrap|wrapper|wrapperdescr|method|cfunction|vectorcall|object_vacall|call|lookup|visit|gc)(_|$)
    | (subtype|object|type|tuple|list|dict|set|cell|func|frame|gen|meth|module)_?(dealloc|traverse|clear)
    | (faulthandler|fatal|mi|_mi|pymalloc|stringlib|ucs\d?lib|asciilib|fastsearch|unicodekeys|pymain|run)(_|$)
    | (do_richcompare|binary_i?op1?|ternary_op|type_call|type_vectorcall|builtin_(exec|print|repr|next)\w*)$
    | (insertdict|insert_to_emptydict|dictkeys_\w+|free_keys_object|compare_\w+|do_lookup|find_name_in_mro)$
    | (subtract_refs|(move|deduce)_unreachable|update_refs|(delete|finalize)_garbage|collect(_\w+)?)$
    | (clear_(slots|\w+_frame)|initialize_locals|convert(item|simple)|getset_[gs]et|long_(rich)?compare)$
    | (vgetargs\w*|BaseException_(dealloc|traverse|clear)|thread_run|pythread_wrapper|main|_start)$
    | (\w\w?_[gs]etitem|[nbl][pu]_[a-z_]+)$  # One for each code of `array` and `struct`.
    | _?Py[A-Za-z]+_[A-Z_]+$ | unicode_from_?format | _?PyThread_
    | __(libc|asan|interceptor|sanitizer) | _ZN\d+__
    """
)
FREEING = re.compile("dealloc|traverse|clear|final|free|recursion")
JUMP = re.compile(rb"\.f_lineno \+=")
SYSTEM_LIBRARY = re.compile(r"\?|lib(c|m|pthread|gcc_s|[a-z]+san|clang_rt)[-.]|ld-")
INTERPRETER = re.compile(r"(lib)?python")
SANITIZER = re.compile(r"ERROR: \w+Sanitizer: ([\w-]+)|([\w.]+:\d+):\d+: runtime error: ")
ASSERTION = re.compile(r"(?m)^(?:.*: )?\S+\.\w+:\d+: (\w+): Assertion.*")
FATAL = re.compile(r"(?m)^Fatal Python error: (.*)")
SYSTEM_ERROR = re.compile(r"(?m)(?:^|^\[|, )SystemError\((['\"])(.*?)\1\)")


def has_died(ending: Ending) -> bool:
    """A check for undefined behaviour counts too, though the program goes on after it."""
    if not ending.status:
        return ": runtime error: " in ending.output
    return ending.killer in CRASHES or bool(SANITIZER.search(ending.output) or FATAL.search(ending.output))


def of_death(ending: Ending, source: bytes) -> Symptom:
    sanitizer, fatal = SANITIZER.search(ending.output), FATAL.search(ending.output)
    assertion = ASSERTION.search(ending.output)
    frames = stack_of(ending)
    start = min(
        (found.start() for found in (sanitizer, fatal, assertion) if found), default=len(ending.output)
    )
    said = last_words(ending.output[start:])
    how = f"was killed by {ending.killer}" if ending.killer else "ended itself"
    shown = ["", "The C stack, innermost first:", *(f"  {frame}" for frame in frames[:SHOWN_FRAMES])]
    detail = "\n".join([f"The interpreter {how}.", *said, *(shown if frames else [])])
    if sanitizer and sanitizer[2]:
        return Symptom(f"undefined behaviour at {sanitizer[2]}", detail, True, [])
    if assertion and not PLUMBING.match(assertion[1]):
        return Symptom(f"an assertion fails in {assertion[1]}", detail, True, [])
    has_ended = "(most recent call first)" in ending.output and 'File "case.py"' not in ending.output
    place = place_in(frames)
    if JUMP.search(source) and (not place or place.startswith(EVALUATOR)):
        # A jump that leaves the stack wrong fails at whichever instruction comes to use it.
        return Symptom("dies after a jump by `f_lineno`", detail, True, [])
    # Once the program has ended, only what frees an object can be at fault itself.
    if place and (not has_ended or FREEING.search(place)):
        return Symptom(f"dies in {place}", detail, True, [])
    causes = [f"crash: dies after {name}" for name in operations_in(source, ending.output)]
    return Symptom("dies of earlier damage" if frames else "dies", detail, False, causes)


def of_system_error(ending: Ending, source: bytes) -> Symptom | None:
    found = SYSTEM_ERROR.search(ending.output) if "SystemError" in ending.output else None
    if not found or b"SystemError" in source:
        return None
    detail = f"SystemError: {found[2]}"
    if re.search("returned a result with an (exception|error) set", detail):  # Some earlier call has set it.
        causes = [f"internal-error: an exception stays set after {name}" for name in operations_in(source)]
        return Symptom("an exception stays set", detail, False, causes)
    shape = re.sub(r" at 0x\w+|\S*/|__main__\.", "", found[2])
    # The program's own classes and functions have numbers, and a subclass has the bug of its base.
    shape = re.sub(r"(?<=[a-z])\d\b(?!\.)| of (Sub|Lazy|Heir)\d? object", "", shape)
    return Symptom(f"SystemError: {shape[:120]}", detail, True, [])


def last_words(output: str) -> list[str]:
    """What the interpreter printed, without the addresses and the frames that differ from run to run."""
    lines = re.sub(r"0x[0-9a-f]{6,}|==\d+==", "…", output).splitlines()
    is_noise = re.compile(r'\s*$|\s+#\d+ |Extension modules|  File "<string>"').match
    return [line[:200] for line in lines if not is_noise(line)][:SHOWN_LINES]


def stack_of(ending: Ending) -> list[Frame]:
    addresses = ending.stack
    if addresses:  # It starts with the return from each signal's handler, and what that called.
        addresses = addresses[len(addresses) - addresses[::-1].index(addresses[0]) :]
    elif first := re.search(r"(?m)(^ +#\d+ 0x.*\n)+", ending.output):
        addresses = [int(number, 16) for number in re.findall(r"#\d+ (0x\w+)", first[0])]
    return frames_at(addresses, ending.maps)


def place_in(frames: list[Frame]) -> str:
    """The innermost function that does a job of its own."""
    own = [name for name in map(name_of, frames) if name]
    if len(frames) >= DEEP:
        # Recursion through Python code has one guard, and recursion within C needs one for each function.
        is_in_c = all(frame.function != EVALUATOR for frame in frames[SHOWN_FRAMES:])
        cycle = [frame.function for frame in frames[SHOWN_FRAMES:] if frame.function]
        named = [name for name in cycle if not re.match("_?Py", name)] or cycle
        return f"a deep recursion of {min(named)}" if is_in_c and named else "a deep recursion"
    if frames and frames[0].function == EVALUATOR:  # Each instruction has its own place in it.
        return f"{EVALUATOR}+{frames[0].offset:#x}"
    return own[0] if own else ""


def name_of(frame: Frame) -> str:
    if SYSTEM_LIBRARY.match(frame.file) or PLUMBING.match(frame.function):
        return ""
    if frame.function:
        return re.sub("(_impl|_lock_held)+$", "", frame.function)
    return "" if INTERPRETER.match(frame.file) else str(frame)


def operations_in(source: bytes, output: str = "") -> list[str]:
    """The attributes that the program uses, the likeliest cause first: on the line that died, or late."""
    died = re.search(r'File "case.py", line (\d+)', output)
    nodes = list(ast.walk(ast.parse(source)))
    modules = {node.name.partition(".")[0] for node in nodes if isinstance(node, ast.alias)}

    def remoteness(used: ast.Attribute) -> tuple[bool, bool, int, int]:
        is_a_modules = getattr(used.value, "id", None) in modules
        return (
            is_a_modules,
            not died or used.lineno != int(died[1]),
            -used.lineno,
            -(used.end_col_offset or 0),
        )

    attributes = sorted((node for node in nodes if isinstance(node, ast.Attribute)), key=remoteness)
    return list(dict.fromkeys(f"`.{used.attr}`" for used in attributes))
