"""A generator, and the check of its programs by the running interpreter."""

from __future__ import annotations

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
        self.verifies = request.verify and self.can_compile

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


_cached = lru_cache(maxsize=256)(GatedGenerator)


def generator_for(options: Mapping[str, object]) -> GatedGenerator:
    return _cached(request_of(options))
