"""A generator, and the check of its programs by the running interpreter."""

from __future__ import annotations

import os
import warnings
from collections.abc import Mapping
from functools import lru_cache

from casesmith import _native
from casesmith._options import RUNNING_VERSION, Request, request_of
from casesmith.worker.gate import REFUSALS, compiled, describe, metrics


class GatedGenerator:
    def __init__(self, request: Request) -> None:
        self.native = _native.Generator(request)
        self.wants_refusal = request.kind == "invalid"
        self.can_compile = request.target == RUNNING_VERSION
        self.verifies = request.judge is not None

    def passes(self, text: str) -> bool:
        return self.check(text, measure=False) is not None

    def check(self, text: str, *, measure: bool) -> tuple[int, ...] | None:
        """None if the gate turns `text` back. Else its metrics, if they were asked for and it has any."""
        if not self.verifies and not (measure and self.can_compile):
            return ()
        with warnings.catch_warnings():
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
def _cached(request: Request, _modified: int) -> GatedGenerator:
    return GatedGenerator(request)


def generator_for(options: Mapping[str, object]) -> GatedGenerator:
    """A fuzzer asks with the same options at every call, and must not read its corpus each time."""
    request = request_of(options)
    path = request.grammar or request.corpus
    return _cached(request, os.stat(path).st_mtime_ns if path else 0)
