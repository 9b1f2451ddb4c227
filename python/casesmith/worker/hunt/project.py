"""A case of several files, which travels as one text: the main module, then each file after a heading."""

from __future__ import annotations

import ast
import builtins
import pathlib
import re
import shutil

from .source import SCRATCH

HEADING = re.compile(rb"(?m)^# ---- file: ((?:\w+/)+\w+\.pyi?) ----\n")
ALWAYS_BOUND = frozenset([*dir(builtins), "__file__", "__path__", "__class__", "reveal_type"])


def files_of(source: bytes) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    name, start = "case.py", 0
    for heading in HEADING.finditer(source):
        if heading[1].decode() not in (name, *files):
            files[name] = source[start : heading.start()]
            name, start = heading[1].decode(), heading.end()
    return {**files, name: source[start:]}


def save_project(source: bytes, name: str = "project") -> pathlib.Path:
    """A folder that holds the case's files and nothing else."""
    folder = pathlib.Path(SCRATCH.name, name)
    folder.mkdir(parents=True, exist_ok=True)
    for package in filter(pathlib.Path.is_dir, folder.iterdir()):
        shutil.rmtree(package)
    for path, text in files_of(source).items():
        if "/" in path:
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
        # Some file systems flush a file that was cut short, which costs more than checking it does.
        (folder / path).unlink(missing_ok=True)
        (folder / path).write_bytes(text)
    return folder


def modules_of(source: bytes) -> dict[str, str]:
    """Each module's file, for a type checker: a stub hides the module beside it."""
    return {
        re.sub(r"(/__init__)?\.pyi?$", "", path).replace("/", "."): path for path in sorted(files_of(source))
    }


def unbound_names(source: bytes) -> list[str]:
    """The names that a file reads and binds nowhere. A person's program has few."""
    unbound: set[str] = set()
    for text in files_of(source).values():
        read: set[str] = set()
        bound = set(ALWAYS_BOUND)
        for node in ast.walk(ast.parse(text)):
            if isinstance(node, ast.Name):
                (bound if isinstance(node.ctx, ast.Store) else read).add(node.id)
            names = (getattr(node, field, None) for field in ("asname", "name", "arg", "rest"))
            if not isinstance(node, ast.keyword):
                bound.add(next((name.split(".")[0] for name in names if isinstance(name, str)), ""))
        unbound |= read - bound
    return sorted(unbound)


def laid_out(source: bytes) -> bytes:
    """Each file as `ast.unparse` writes it, without the blanks and brackets that a reduction left."""
    texts = []
    for path, text in files_of(source).items():
        code = ast.unparse(ast.parse(text)).strip("\n")
        texts += [f"# ---- file: {path} ----\n"] * ("/" in path) + [f"{code}\n"] * bool(code)
    return "".join(texts).encode()
