"""A user's tool, given as module:function or file.py:function. It takes the program as a string."""

from __future__ import annotations

import contextlib
import functools
import importlib
import inspect
import io
import os
import sys
from typing import Any, Sequence

from ..checkout import INSTALLS_FIRST, checkout_with, is_taken_from_install
from ..confessions import raise_if_confessed
from ..diagnostics import in_result, in_text
from ..meanings import formatted_meaning
from ..model import Outcome, Tool, always, never, same_tree
from ..source import changes_when_decoded, encoding_of, tree_or_none
from ..versions import of_checkout
from .command import NEAT, SLOPPY


@functools.lru_cache(maxsize=None)
def load_function(folder: str, module: str, name: str) -> Any:
    package = os.path.join(folder, module.split(".")[0])
    checkout = checkout_with(
        [f"{package}.py", os.path.join(folder, *module.split(".")) + ".py", package + "/"]
    )
    if folder or not is_taken_from_install(module):
        place = len(sys.path) if INSTALLS_FIRST in os.environ and not folder else 0
        sys.path.insert(place, os.path.normpath(os.path.join(checkout, folder)))
    return functools.reduce(getattr, name.split("."), importlib.import_module(module))


def call_to_the_end(function: Any, text: str) -> tuple[Any, str]:
    """What it returns and what it prints. A coroutine or a generator has done nothing until it is driven."""
    printed = io.TextIOWrapper(io.BytesIO(), "utf-8", "replace", write_through=True)
    with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(printed):
        result = function(text)
        if inspect.isawaitable(result) or inspect.isasyncgen(result):
            result = importlib.import_module("asyncio").run(awaited(result))
        if hasattr(result, "__next__"):
            result = list(result)
    said: Any = printed.buffer
    return result, "" if said.closed else said.getvalue().decode(errors="replace")


async def awaited(result: Any) -> Any:
    return [item async for item in result] if inspect.isasyncgen(result) else await result


def run_function(
    source: bytes, folder: str, module: str, name: str, returns_code: bool, crash: list[str]
) -> Outcome:
    encoding = encoding_of(source)
    result, said = call_to_the_end(load_function(folder, module, name), source.decode(encoding))
    if returns_code:
        raise_if_confessed(said, source, crash)
        return Outcome(result if isinstance(result, bytes) else bytes(result.encode(encoding)))
    messages = result if isinstance(result, (list, tuple)) else [result]
    raise_if_confessed("\n".join([said, *(one for one in messages if isinstance(one, str))]), source, crash)
    return Outcome(None, in_result(result) or in_text(said))


def tool(path: str, role: str | None, crash: Sequence[str] = ()) -> Tool:
    folder, (module, _, name) = "", path.rpartition(":")
    if module.endswith(".py"):
        if not os.path.isfile(os.path.join(checkout_with([module]), module)):
            raise ValueError(f"there is no file {module} in {checkout_with([module])}")
        folder, module = os.path.split(module[: -len(".py")])
    function = load_function(folder, module, name)
    neat = call_to_the_end(function, NEAT.decode())[0]
    returns_code = (
        role != "linter" and isinstance(neat, (str, bytes)) and tree_or_none(as_bytes(neat)) is not None
    )
    returns_code = returns_code and b"value" in as_bytes(neat)
    if role in ("formatter", "fixer") and not returns_code:
        raise ValueError(f"a {role} must return the new program, and it returned {neat!r:.80}")
    is_strict = role == "parser"
    role = role or (guess_editing_role(function) if returns_code else "linter")
    settings = {"folder": folder, "module": module, "name": name, "returns_code": returns_code}
    return Tool(
        role,
        run_function,
        distributions_of(module.split(".")[0]),
        options={option: [value] for option, value in {**settings, "crash": list(crash)}.items()},
        cost=2,
        unsupported=changes_when_decoded,
        meaning=formatted_meaning,
        rewrites=always if role == "fixer" else never,
        is_strict=is_strict,
        versions=lambda: of_own_code(module),
        traced=(module.split(".")[0],),
    )


def of_own_code(module: str) -> dict[str, str]:
    file = str(getattr(sys.modules[module], "__file__", ""))
    return {} if "-packages" in file else of_checkout(module.split(".")[0], os.path.dirname(file))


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
        result = as_bytes(call_to_the_end(function, SLOPPY.decode())[0])
        keeps = same_tree(formatted_meaning(result), formatted_meaning(SLOPPY))
    except Exception:  # The hunt will find this bug again.
        return "formatter"
    return "formatter" if keeps else "fixer"
