"""Ruff's formatter."""

from __future__ import annotations

from typing import Any

from ..meanings import formatted_meaning
from ..model import Tool
from ..source import is_not_utf8
from .ruff import ruff_file, ruff_folder


def format_arguments(line_length: int, flags: list[str], target: int) -> list[str]:
    # Some releases lack this flag.
    length = [f"--line-length={line_length}"] * (line_length != 88)
    return ["format", f"--target-version=py3{target}", *length, *flags]


def run_ruff_format(source: bytes, line_length: int, flags: list[str], target: int) -> bytes:
    return ruff_file(source, format_arguments(line_length, flags, target))[0]


def run_batch(sources: list[bytes], line_length: int, flags: list[str], target: int) -> list[Any] | None:
    return ruff_folder(sources, format_arguments(line_length, flags, target))


FLAGS = [
    [],
    ["--preview"],
    ["--config=format.skip-magic-trailing-comma=true"],
    ["--config=format.quote-style='single'"],
]

TOOL = Tool(
    "formatter",
    run_ruff_format,
    ("ruff",),
    options={"line_length": [88, 20, 1], "flags": FLAGS},
    cost=0.4,
    unsupported=is_not_utf8,
    meaning=formatted_meaning,
    run_batch=run_batch,
)
