"""Checks programs in a copy of the worker, so that a death does not take a tool's caches with it."""

from __future__ import annotations

import gc
import os
import pickle
import traceback
from typing import Any, Callable

from .watchdog import watchdog


def in_a_copy(work: Callable[[], Any]) -> Any:
    """What `work` returns, or how the copy ended. The watchdog's files say where it was then."""
    watchdog().forget_stack()
    reading, writing = os.pipe()
    child = os.fork()
    if not child:
        try:
            gc.freeze()  # A collection would write to every page, and so copy it.
            with open(writing, "wb") as pipe:
                pickle.dump(work(), pipe)
            os._exit(0)
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(1)
    os.close(writing)
    with open(reading, "rb") as pipe:
        answer = pipe.read()
    end = os.waitpid(child, 0)[1]
    if os.WIFSIGNALED(end):
        return {"signalled": os.WTERMSIG(end)}
    return pickle.loads(answer) if answer and not end else {"exited": os.WEXITSTATUS(end)}
