"""Which branches of a tool a program is the first to reach."""

from __future__ import annotations

import os
import sys
import zlib
from contextlib import contextmanager
from importlib import machinery
from types import CodeType, FrameType
from typing import Any, Iterator

MONITORING: Any = getattr(sys, "monitoring", None)


def prefer_source() -> None:
    """Makes a tool that ships compiled beside its source, as Black does, load the source."""
    source = (machinery.SourceFileLoader, machinery.SOURCE_SUFFIXES)
    compiled = (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES)
    sys.path_hooks.insert(0, machinery.FileFinder.path_hook(source, compiled))
    sys.path_importer_cache.clear()


class Tracer:
    """Uses sys.monitoring, which is nearly free once a branch is known, or sys.settrace before 3.12."""

    def __init__(self, modules: tuple[str, ...]) -> None:
        files = [str(sys.modules[name].__file__) for name in modules if name in sys.modules]
        self.prefixes = tuple(file[: -len("__init__.py")] if "__init__" in file else file for file in files)
        self.seen: dict[CodeType, set[tuple[int, int]]] = {}
        self.new: list[int] = []
        if MONITORING:
            MONITORING.use_tool_id(MONITORING.COVERAGE_ID, "casesmith")
            MONITORING.register_callback(MONITORING.COVERAGE_ID, MONITORING.events.BRANCH, self.on_branch)
            MONITORING.set_events(MONITORING.COVERAGE_ID, MONITORING.events.BRANCH)

    @contextmanager
    def tracing(self) -> Iterator[list[int]]:
        """Yields a list that fills with a number for each new branch."""
        self.new = []
        if not MONITORING:
            sys.settrace(self.on_call)
        try:
            yield self.new
        finally:
            if not MONITORING:
                sys.settrace(None)

    def record(self, code: CodeType, seen: set[tuple[int, int]], branch: tuple[int, int]) -> None:
        seen.add(branch)
        name = f"{os.path.basename(code.co_filename)} {code.co_firstlineno} {branch}"
        self.new.append(zlib.crc32(os.fsencode(name)))

    def on_branch(self, code: CodeType, start: int, end: int) -> Any:
        if not code.co_filename.startswith(self.prefixes):
            return MONITORING.DISABLE
        seen = self.seen.setdefault(code, set())
        if (start, end) in seen:
            return None
        # Switching a branch off silences both of its ways, so wait for the second.
        is_second = any(start == other for other, _ in seen)
        self.record(code, seen, (start, end))
        return MONITORING.DISABLE if is_second else None

    def on_call(self, frame: FrameType, _event: str, _argument: Any) -> Any:
        code = frame.f_code
        if not code.co_filename.startswith(self.prefixes):
            return None
        seen, previous = self.seen.setdefault(code, set()), 0

        def on_line(frame: FrameType, _event: str, _argument: Any) -> Any:
            nonlocal previous
            branch, previous = (previous, frame.f_lineno), frame.f_lineno
            if branch not in seen:
                self.record(code, seen, branch)
            return on_line

        return on_line
