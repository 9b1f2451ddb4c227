"""Lists the C functions and types of modules, in the table that `surface.rs` reads.

As a script it takes a folder to import from, and the modules' names. It must run in the sandbox.
"""

from __future__ import annotations

import inspect
import keyword
import os
import re
import sys
import types
from importlib import import_module
from importlib.util import find_spec
from typing import Iterator

# What is documented as able to crash the interpreter, or to run any code.
UNSAFE = re.compile(
    r"(_?ctypes|faulthandler|_test\w+|_sre)(\.|$)|types\.CodeType|_?(marshal|pickle)\.loads?$|gc\.get_(ref|obj)"
    r"|sys\.setrecursionlimit|_?pickle\.Unpickler\.__(init|new)__|builtins\.(exec|eval|__import__)$"
)
# Every class has these, and they say nothing of it.
COMMON = {"__doc__", "__module__", "__dict__", "__weakref__", "__class__", "__subclasshook__"}


def is_native(value: object) -> bool:
    """Whether it is a function or a descriptor that is not written in Python."""
    if isinstance(value, (classmethod, staticmethod)):
        return is_native(value.__func__)
    if isinstance(value, property):
        return is_native(value.fget)
    is_member = inspect.isroutine(value) or inspect.isdatadescriptor(value)
    return is_member and not isinstance(value, (types.FunctionType, types.MethodType))


def is_name(name: object) -> bool:
    return isinstance(name, str) and name.isidentifier() and not keyword.iskeyword(name)


def usage_of(value: object, is_method: bool) -> str:
    if not callable(value):
        return ""
    try:
        parameters = list(inspect.signature(value).parameters.values())
    except Exception:  # Reading a default evaluates it, which can fail in any way.
        return usage_by_flags(value)
    if any(one.kind is one.VAR_POSITIONAL for one in parameters):
        return "(?)"
    is_unbound = is_method and getattr(value, "__self__", None) is None and not inspect.isbuiltin(value)
    words = (
        "*" * (one.kind is one.KEYWORD_ONLY) + one.name + "=" * (one.default is not one.empty)
        for one in parameters[is_unbound:]
        if one.kind is not one.VAR_KEYWORD
    )
    return f"({','.join(words)})"


def usage_by_flags(value: object) -> str:
    """Before 3.13, only its `PyMethodDef` says that a function takes no argument, or one."""
    fields_before = {types.BuiltinFunctionType: 0, types.MethodDescriptorType: 3}.get(type(value))
    if fields_before is None or sys.implementation.name != "cpython" or not find_spec("_ctypes"):
        return "(?)"
    import ctypes

    word = ctypes.sizeof(ctypes.c_void_p)
    definition = ctypes.c_size_t.from_address(id(value) + object.__basicsize__ + fields_before * word).value
    flags = ctypes.c_int.from_address(definition + 2 * word).value
    return {4: "()", 8: "(object)"}.get(flags & 15, "(?)")  # METH_NOARGS and METH_O


def members_of(kind: type) -> dict[str, str]:
    members = {}
    for base in reversed(kind.__mro__[:-1]):
        for name, value in vars(base).items():
            if is_name(name) and name not in COMMON and is_native(value):
                is_call = name in ("__new__", "__init__")
                used = value if inspect.isdatadescriptor(value) else getattr(kind, name, None)
                members[name] = usage_of(kind if is_call else used, not is_call)
    return members


def holders_in(name: str) -> Iterator[tuple[str, str, dict[str, str]]]:
    """The role, name and members of the module, and of each of its classes that has C code of its own."""
    functions, seen = {}, set()
    held = {key: value for key, value in vars(import_module(name)).items() if is_name(key)}
    # A class that has several names goes by its own.
    for key in sorted(held, key=lambda key: (getattr(held[key], "__name__", None) != key, key)):
        value = held[key]
        if isinstance(value, type) and value not in seen and not key.startswith("__"):
            seen.add(value)
            own = [one for label, one in vars(value).items() if label not in COMMON]
            if any(map(is_native, own)):
                yield "class", f"{name}.{key}", members_of(value)
        elif callable(value) and is_native(value):
            functions[key] = usage_of(value, False)
    yield "module", name, functions


def safe_members(holder: str, members: dict[str, str]) -> dict[str, str]:
    return {name: usage for name, usage in members.items() if not UNSAFE.match(f"{holder}.{name}")}


def is_borrowed(module: str, name: str) -> bool:
    """Whether a module has only imported it from the standard library, as with `from os import system`."""
    home = str(getattr(getattr(sys.modules[module], name), "__module__", None))
    is_standard = home in getattr(sys, "stdlib_module_names", sys.builtin_module_names)
    is_known = is_standard and hasattr(sys.modules.get(home), name)
    return is_known and home.lstrip("_") != module.lstrip("_")


def rows_of(module: str) -> Iterator[str]:
    for role, name, members in holders_in(module):
        if role == "module":
            members = {key: usage for key, usage in members.items() if not is_borrowed(module, key)}
        elif is_borrowed(module, name.rpartition(".")[2]):
            continue
        if words := " ".join(map("".join, safe_members(name, members).items())):
            yield "\t".join([role, re.sub(r"^builtins\.", "", name), "", words])


def main(folder: str, *modules: str) -> None:
    table = os.fdopen(os.dup(1), "w", encoding="utf-8")
    os.dup2(2, 1)  # A module may print as it is imported.
    sys.path[0] = folder
    for module in modules:
        if UNSAFE.match(module):
            sys.exit(f"`{module}` is documented as able to crash the interpreter")
        rows = list(rows_of(module))
        if not rows:
            sys.exit(
                f"`{module}` has no function or type that is written in C: name the extension module itself"
            )
        print(*rows, sep="\n", file=table, flush=True)
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
