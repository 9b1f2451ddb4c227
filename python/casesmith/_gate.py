"""A generator, and the check of its programs by the running interpreter."""

from __future__ import annotations

import contextlib
import os
import threading
import time
import warnings
from collections.abc import Mapping
from functools import lru_cache

from casesmith import _native
from casesmith._options import RUNNING_VERSION, Request, request_of
from casesmith.worker.gate import REFUSALS, compiled, describe, metrics

# The filters of warnings belong to the whole process, so only one thread at a time may swap them.
_FILTERS = threading.RLock()
_STAMPS: dict[str, tuple[int, float]] = {}


class GatedGenerator:
    def __init__(self, request: Request) -> None:
        self.native = _native.Generator(request)
        self.wants_refusal = request.kind == "invalid"
        self.can_compile = request.target == RUNNING_VERSION
        self.verifies = request.judge is not None
        if self.native.skipped:
            warnings.warn(f"the corpus {request.corpus}: {self.native.skipped}", stacklevel=5)

    def passes(self, text: str) -> bool:
        return self.check(text, measure=False, heed_filters=False) is not None

    def check(self, text: str, *, measure: bool, heed_filters: bool) -> tuple[int, ...] | None:
        """None if the gate turns `text` back. Else its metrics, if they were asked for and it has any.

        With `heed_filters`, it turns back valid code whose warning the caller has made an error.
        """
        if not self.verifies and not (measure and self.can_compile):
            return ()
        with _FILTERS, warnings.catch_warnings(record=True):
            if self.wants_refusal or not heed_filters:
                warnings.simplefilter("ignore")
            try:
                code = compiled(text, self.native.mode)
            except REFUSALS:
                return () if self.wants_refusal or not self.verifies else None
            except Exception as error:
                call = f"compile({text!a}, '<program>', {self.native.mode!r})"
                raise SystemError(f"a bug in the interpreter: {call} raised {describe(error)}") from error
            if self.wants_refusal and self.verifies:
                return None
            return metrics(text, self.native.mode, code) if measure else ()


@lru_cache(maxsize=64)
def _cached(request: Request, _stamp: int) -> GatedGenerator:
    return GatedGenerator(request)


def _stamp_of(path: str) -> int:
    """Changes with the file, or with any Python file below the folder."""
    found = [os.stat(path)]
    for folder, subfolders, names in os.walk(path):
        subfolders[:] = [name for name in subfolders if not name.startswith(".") and name != "site-packages"]
        for name in names:
            with contextlib.suppress(OSError):  # The corpus skips it too.
                found += [os.stat(os.path.join(folder, name))] if name.endswith((".py", ".pyi")) else []
    return hash(tuple((file.st_ino, file.st_size, file.st_mtime_ns) for file in found))


def _recent_stamp_of(path: str) -> int:
    """Looking at a large corpus costs more than many programs, so it gets at most a tenth of the time."""
    stamp, trusted_until = _STAMPS.get(path, (0, 0.0))
    if (started := time.monotonic()) >= trusted_until:
        stamp, took = _stamp_of(path), time.monotonic() - started
        _STAMPS[path] = stamp, started + 10 * took if took > 0.005 else 0.0
    return stamp


def generator_for(options: Mapping[str, object]) -> GatedGenerator:
    """A fuzzer asks with the same options at every call, and must not read its corpus each time."""
    request = request_of(options)
    path = request.grammar or request.corpus
    return _cached(request, _recent_stamp_of(path) if path else 0)
