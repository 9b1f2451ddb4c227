"""The keyword arguments that say what programs to write, and their checks."""

from __future__ import annotations

import difflib
import os
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal, TypedDict

RUNNING_VERSION = "{}.{}".format(*sys.version_info)
MOST_NODES = 100_000

Start = Literal["file", "eval", "single", "file_input", "eval_input", "single_input"]


class Options(TypedDict, total=False):
    """The options of `casesmith py gen`. See docs/python-api.md."""

    kind: Literal["valid", "runnable", "invalid", "realistic", "hostile"]
    target: str | tuple[int, int] | None
    start: Start
    node: type | str | None
    size: int | None
    layout: Literal["odd", "plain"]
    with_features: str | Iterable[str]
    without_features: str | Iterable[str]
    grammar: str | os.PathLike[str] | None
    corpus: str | os.PathLike[str] | None
    verify: bool


@dataclass(frozen=True)
class Request:
    """Options of the right types. The native module checks their values."""

    kind: str
    target: str
    start: str
    node: str | None
    size: int | None
    layout: str
    with_features: tuple[str, ...]
    without_features: tuple[str, ...]
    grammar: str | None
    corpus: str | None
    verify: bool

    @property
    def judge(self) -> str | None:
        """The interpreter that checks programs, which can only be the running one."""
        return sys.executable if self.verify and self.target == RUNNING_VERSION else None


def request_of(options: Mapping[str, object]) -> Request:
    for name in options:
        if name not in Options.__annotations__:
            known = list(Options.__annotations__)
            near = difflib.get_close_matches(name, known, 1, 0.4)
            advice = f"did you mean {near[0]}=? " if near else ""
            raise TypeError(f"unknown option {name}=: {advice}the options are {', '.join(known)}")
    if options.get("grammar") is not None and options.get("corpus") is not None:
        raise ValueError("programs come from a grammar or from a corpus: drop one of the two")
    return Request(
        kind=_word("kind", options.get("kind", "valid"), "valid"),
        target=_target(options.get("target")),
        start=_word("start", options.get("start", "file"), "file"),
        node=_node(options.get("node")),
        size=_size(options.get("size")),
        layout=_word("layout", options.get("layout", "odd"), "plain"),
        with_features=_features("with_features", options.get("with_features", ())),
        without_features=_features("without_features", options.get("without_features", ())),
        grammar=_path("grammar", options.get("grammar")),
        corpus=_path("corpus", options.get("corpus")),
        verify=flag("verify", options.get("verify", True)),
    )


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool):
        raise TypeError(f"{name}={value!r} must be True or False")
    return value


def _word(name: str, value: object, example: str) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{name}={value!r} must be a string, such as {example!r}")
    return value


def _path(name: str, value: object) -> str | None:
    if value is None:
        return None
    if not isinstance(value, str | os.PathLike):
        raise TypeError(f"{name}={value!r} must be a path")
    return os.path.abspath(value)


def _target(value: object) -> str:
    if value is None:
        return RUNNING_VERSION
    if isinstance(value, tuple) and len(value) >= 2:
        return f"{value[0]}.{value[1]}"
    if isinstance(value, float):
        raise TypeError(f"target={value!r} must be a string, such as '3.10': as a float, 3.10 is 3.1")
    return _word("target", value, "3.12")


def _size(value: object) -> int | None:
    if value is None:
        return None
    if not isinstance(value, int) or isinstance(value, bool):
        raise TypeError(f"size={value!r} must be a whole number of AST nodes, or None")
    if not 1 <= value <= MOST_NODES:
        raise ValueError(f"size={value!r} is out of range: give 1 to {MOST_NODES} nodes")
    return value


def _node(value: object) -> str | None:
    if value is None or isinstance(value, str):
        return value
    for base in value.__mro__ if isinstance(value, type) else ():
        library = base.__module__.partition(".")[0].lstrip("_")
        if library in ("ast", "libcst"):
            return f"{library}.{base.__name__}"
    raise TypeError(f"node={value!r} must be an ast or LibCST class, such as ast.Lambda, or the name of one")


def _features(name: str, value: object) -> tuple[str, ...]:
    if isinstance(value, str):
        return tuple(part.strip() for part in value.split(","))
    if not isinstance(value, Iterable):
        raise TypeError(f"{name}={value!r} must be a list of names from casesmith.features()")
    return tuple(_word(f"each of {name}", item, "lambda") for item in value)
