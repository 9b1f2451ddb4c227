"""The worker's loop, which the command runs with `python -c`.

A frame is its length, then parts that each have their length before them: a JSON header, then blobs.
Lengths are four bytes, little-endian. The first request holds the source of every other module.
"""

from __future__ import annotations

import sys

# `-c` puts the current folder first, where a file of the user's could shadow the standard library.
if sys.path[:1] == [""]:
    del sys.path[0]

import faulthandler
import json
import os
from importlib import import_module
from importlib.machinery import ModuleSpec

TYPE_CHECKING = False  # Importing `typing` would slow every start.
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any, BinaryIO

PACKAGE = "casesmith_worker"
# Marks the end of whatever the interpreter printed as it started.
READY = b"\0casesmith worker ready\0"


class EmbeddedModules:
    """Imports modules from the sources that the command sent."""

    def __init__(self, sources: dict[str, bytes]) -> None:
        self.sources = {f"{PACKAGE}.{name}": source for name, source in sources.items()}

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        is_package = any(other.startswith(f"{name}.") for other in self.sources)
        if not is_package and name not in self.sources:
            return None
        origin = name.replace(".", "/") + ("/__init__.py" if is_package else ".py")
        loader: Any = self
        spec = ModuleSpec(name, loader, origin=origin, is_package=is_package)
        spec.has_location = True
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        source = self.get_source(module.__name__)
        exec(compile(source, str(module.__file__), "exec", dont_inherit=True), vars(module))

    def get_source(self, name: str) -> str:
        return self.sources.get(name, b"").decode()


def read_frame(stream: BinaryIO) -> tuple[Any, list[bytes]]:
    prefix = stream.read(4)
    if len(prefix) < 4:
        os._exit(0)  # A tool's threads and exit handlers must not keep the worker alive.
    body = stream.read(int.from_bytes(prefix, "little"))
    parts, start = [], 0
    while start < len(body):
        end = start + 4 + int.from_bytes(body[start : start + 4], "little")
        parts.append(body[start + 4 : end])
        start = end
    return json.loads(parts[0]), parts[1:]


def frame(header: object, blobs: list[bytes]) -> bytes:
    # A lone surrogate, as in a tool's message, has no place in JSON.
    text = json.dumps(header, ensure_ascii=False, allow_nan=False).encode("utf-8", "replace")
    body = b"".join(len(part).to_bytes(4, "little") + part for part in [text, *blobs])
    return len(body).to_bytes(4, "little") + body


def answer(request: dict[str, Any], blobs: list[bytes]) -> bytes:
    try:
        module, _, function = request["function"].rpartition(".")
        handler = getattr(import_module(f"{PACKAGE}.{module}"), function)
        value, blobs = handler(request["argument"], blobs)
        return frame({"value": value}, blobs)
    except BaseException:  # A tool may raise SystemExit.
        import traceback

        return frame({"raised": traceback.format_exc()}, [])


def take_standard_streams() -> tuple[BinaryIO, BinaryIO]:
    """Keeps the pipes for frames. A tool reads nothing, and what it prints goes to standard error."""
    requests, replies = open(os.dup(0), "rb"), open(os.dup(1), "wb")  # noqa: SIM115
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return requests, replies


def serve() -> None:
    requests, replies = take_standard_streams()
    faulthandler.enable(2)
    finder: Any = EmbeddedModules(dict(zip(*read_frame(requests))))
    sys.meta_path.insert(0, finder)
    reply = READY
    while True:
        replies.write(reply)
        replies.flush()
        reply = answer(*read_frame(requests))


if __name__ == "__main__":
    serve()
