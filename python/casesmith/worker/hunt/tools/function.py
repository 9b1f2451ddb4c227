"""A user's tool, given as module:function or file.py:function. It takes the program as a string."""

from __future__ import annotations

import functools
import importlib
import os
import sys
from typing import Any

from ..meanings import formatted_meaning
from ..model import Tool, always, never, same_tree
from ..source import changes_when_decoded, encoding_of, tree_or_none
from .command import NEAT, SLOPPY


@functools.lru_cache(maxsize=None)
def load_function(folder: str, module: str, name: str) -> Any:
    sys.path.insert(0, folder)
    return functools.reduce(getattr, name.split("."), importlib.import_module(module))


def run_function(source: bytes, folder: str, module: str, name: str, returns_code: bool) -> bytes | None:
    encoding = encoding_of(source)
    result = load_function(folder, module, name)(source.decode(encoding))
    if not returns_code:
        return None
    return result if isinstance(result, bytes) else bytes(result.encode(encoding))


def tool(path: str, role: str | None, folder: str) -> Tool:
    module, _, name = path.rpartition(":")
    if module.endswith(".py"):
        folder, file = os.path.split(os.path.join(folder, module))
        if not os.path.isfile(os.path.join(folder, file)):
            raise ValueError(f"there is no file {file} in {folder}")
        module = file[: -len(".py")]
    function = load_function(folder, module, name)
    neat = function(NEAT.decode())
    returns_code = (
        role != "linter" and isinstance(neat, (str, bytes)) and tree_or_none(as_bytes(neat)) is not None
    )
    returns_code = returns_code and b"value" in as_bytes(neat)
    if role in ("formatter", "fixer") and not returns_code:
        raise ValueError(f"a {role} must return the new program, and it returned {neat!r:.80}")
    is_strict = role == "parser"
    role = role or (guess_editing_role(function) if returns_code else "linter")
    return Tool(
        role,
        run_function,
        distributions_of(module.split(".")[0]),
        options={"folder": [folder], "module": [module], "name": [name], "returns_code": [returns_code]},
        cost=2,
        unsupported=changes_when_decoded,
        meaning=formatted_meaning,
        rewrites=always if role == "fixer" else never,
        is_strict=is_strict,
        traced=(module.split(".")[0],),
    )


def distributions_of(package: str) -> tuple[str, ...]:
    # The search reads every installed package's files, so a module that is not installed skips it.
    if "-packages" not in str(getattr(sys.modules[package], "__file__", "")):
        return ()
    metadata = importlib.import_module("importlib.metadata")
    owners = metadata.packages_distributions() if hasattr(metadata, "packages_distributions") else {}
    return tuple(owners.get(package, [])[:1])


def as_bytes(result: str | bytes) -> bytes:
    return result if isinstance(result, bytes) else result.encode()


def guess_editing_role(function: Any) -> str:
    try:
        keeps = same_tree(formatted_meaning(as_bytes(function(SLOPPY.decode()))), formatted_meaning(SLOPPY))
    except Exception:  # The hunt will find this bug again.
        return "formatter"
    return "formatter" if keeps else "fixer"
