"""Describes an exception from a tool: a crash by its type and place, a refusal by its message and token."""

from __future__ import annotations

import os
import re
import sysconfig
import tempfile
import tokenize
import traceback
from typing import Iterator

from .model import Symptom, Tool
from .shapes import lexeme_at, readable, without_particulars

MOST_FRAMES = 12
MOST_CHARACTERS = 6000
STANDARD_LIBRARY = sysconfig.get_path("stdlib")


def refusal_in(error: BaseException, tool: Tool) -> BaseException | None:
    # Black raises its error for bad input when it cannot read its own output, too.
    return None if str(error).upper().startswith("INTERNAL ERROR") else complaint_in(error, tool)


def complaint_in(error: BaseException, tool: Tool) -> BaseException | None:
    """The parser's complaint behind an exception. Some tools crash as they report one."""
    refusals: tuple[type[BaseException], ...] = (SyntaxError, tokenize.TokenError, *tool.refusals)
    return next((link for link in reversed(list(chain_of(error))) if isinstance(link, refusals)), None)


def chain_of(error: BaseException | None) -> Iterator[BaseException]:
    for _ in range(20):
        if error is None:
            return
        yield error
        error = error.__cause__ or (None if error.__suppress_context__ else error.__context__)


def of_refusal(refusal: BaseException, error: BaseException, source: bytes) -> Symptom:
    message = str(getattr(refusal, "msg", None) or getattr(refusal, "message", None) or refusal)
    shape = without_particulars(re.split(r"expected one of|: type=", message)[0]) or type(refusal).__name__
    position = position_of(refusal)
    lines = re.findall(r"[^\r\n]*(?:\r\n?|\n|$)", readable(source))
    if position and 0 < position[0] <= len(lines):
        lexeme = lexeme_at(lines[position[0] - 1], max(position[1], 0))
        shape += f", at {'a value' if lexeme in ('a name', 'a number', 'a string') else lexeme}"
    return Symptom(shape, trace_of(error))


def position_of(refusal: BaseException) -> tuple[int, int] | None:
    """A line counted from one and a column counted from zero."""
    if isinstance(refusal, SyntaxError) and refusal.lineno:
        return refusal.lineno, (refusal.offset or 1) - 1
    match = re.search(r"(\d+):(\d+)|\((\d+), (\d+)\)", str(refusal))
    if match is None:
        return None
    line, column = (int(number) for number in match.groups() if number)
    # A position with a colon is for an editor, which counts columns from one.
    return line, column - bool(match[1])


def of_uncaught(error: BaseException, tool: Tool) -> Symptom | None:
    """One line raises a tool's own exception for many callers, and each that fails to expect it is a bug."""
    for link in chain_of(error) if tool.catchers else ():
        frames = frames_of(link)
        callers = [frame for frame in frames if re.search(tool.catchers, frame[0])]
        # The plainest of its exceptions only passes another on.
        if callers and not (link.__cause__ and type(link).__base__ is Exception):
            is_meant = type(link).__module__ != "builtins" or frames[-1][1] == "__getattr__"
            if is_meant and not isinstance(link, RecursionError):
                return Symptom(f"{type(link).__name__} in {place_of(callers)}", trace_of(error), exact=True)
            break
    return None


def of_crash(error: BaseException) -> Symptom:
    detail = trace_of(error)
    while error.__cause__ is not None and error.__cause__ is not error:
        error = error.__cause__
    kind, frames = type(error).__name__, frames_of(error)
    # These strike wherever the stack or the memory happens to end.
    if isinstance(error, (RecursionError, MemoryError)):
        return Symptom(kind, detail, exact=True)
    if kind == "PanicException":
        return Symptom(f"panic: {without_particulars(str(error))}", detail, exact=True)
    if frames:
        return Symptom(f"{kind} in {place_of(frames)}", detail, exact=True)
    return of_reported_crash(kind, str(error), detail)


def of_reported_crash(kind: str, report: str, detail: str) -> Symptom:
    """A crash that we know only from what the tool printed."""
    if panic := re.search(r"[Pp]anicked at\s+'?([^\s:]+:\d+)", report):
        return Symptom(f"panic in {short_path(panic[1])}", detail, exact=True)
    frames = re.findall(r'(?m)^ *File "(.*)", line \d+, in (.*)$', report)
    raised = re.findall(r"(?m)^([A-Za-z_][\w.]*)(?::|$)", report[report.rfind('  File "') :])
    if frames and raised:
        place = "" if raised[0] in ("RecursionError", "MemoryError") else f" in {place_of(frames)}"
        return Symptom(raised[0] + place, detail, exact=True)
    if killed := re.match(r"killed by \w+", report):
        return Symptom(killed[0], detail, exact=True)
    prefix = "" if kind == "RuntimeError" else f"{kind}: "
    return Symptom(prefix + without_particulars(report), detail)


def frames_of(error: BaseException) -> list[tuple[str, str]]:
    """The file and function of each frame that is not ours, outermost first."""
    frames = (frame for frame, _ in traceback.walk_tb(error.__traceback__))
    return [
        (frame.f_code.co_filename, frame.f_code.co_name) for frame in frames if not is_ours(frame.f_globals)
    ]


def is_ours(namespace: dict[str, object]) -> bool:
    return str(namespace.get("__name__")).startswith(f"{__package__}.")


def place_of(frames: list[tuple[str, str]]) -> str:
    """The innermost function outside the standard library, if there is one. Lines move between releases."""
    named = [frame for frame in frames if not frame[1].startswith("<")] or frames
    outside = [frame for frame in named if not is_standard(frame[0])]
    path, function = (outside or named)[-1]
    return f"{short_path(path)}:{function}"


def is_standard(path: str) -> bool:
    in_library = path.startswith(("<", STANDARD_LIBRARY)) or re.search(r"/lib/python3[.\d]*/", path)
    return bool(in_library) and "-packages/" not in path


def short_path(path: str) -> str:
    """A path that is the same on every machine."""
    inside = re.split(r"-packages/|/lib/python3[.\d]*/|^src/|(?:^|/)crates/", path)
    return inside[-1] if len(inside) > 1 or not os.path.isabs(path) else os.path.basename(path)


def words_in(error: BaseException) -> str:
    """What a tool printed, out of the exception in which an adapter passed it on."""
    if isinstance(error, SyntaxError):
        return f"case.py:{error.lineno}:{error.offset}: {error.msg}" if error.lineno else str(error.msg)
    first, _, rest = str(error).partition("\n")
    return rest if first in rest.split("\n") else str(error)


def trace_of(error: BaseException) -> str:
    """The traceback from where the tool was entered."""
    start = error.__traceback__
    while start is not None and is_ours(start.tb_frame.f_globals):
        start = start.tb_next
    if start is None and type(error) in (RuntimeError, SyntaxError):
        text = words_in(error)
    else:
        text = "".join(traceback.format_exception(type(error), error, start, limit=-MOST_FRAMES))
    text = re.sub(re.escape(tempfile.gettempdir()) + r"/(tmp\w+/){0,2}", "", text)
    text = re.sub(r'File "[^"]*-packages/', 'File "', text)
    return re.sub(r" at 0x[0-9a-f]+", "", text)[-MOST_CHARACTERS:].rstrip()
