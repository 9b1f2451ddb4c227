"""Black. Its --unstable style has known bugs, so it is left out."""

from __future__ import annotations

import black

from ..meanings import formatted_meaning
from ..model import Tool
from ..source import save


def run_black(
    source: bytes,
    line_length: int,
    preview: bool,
    quotes: bool,
    commas: bool,
    stub: bool,
    pinned: bool,
    target: int,
) -> bytes:
    path = save(source)
    mode = black.Mode(
        line_length=line_length,
        preview=preview,
        string_normalization=quotes,
        magic_trailing_comma=commas,
        is_pyi=stub,
        target_versions={black.TargetVersion(target)} if pinned else set(),
    )
    black.format_file_in_place(path, fast=True, mode=mode, write_back=black.WriteBack.YES)
    return path.read_bytes()


TOOL = Tool(
    "formatter",
    run_black,
    ("black",),
    options={
        "line_length": [88, 20, 1],
        "preview": [False, True],
        "quotes": [True, False],
        "commas": [True, False],
        "stub": [False, True],
        # Whether it is told the version of Python, as by a project's settings, or infers it.
        "pinned": [False, True],
    },
    newest=max(version.value for version in black.TargetVersion),
    cost=4,
    refusals=(black.InvalidInput,),
    meaning=formatted_meaning,
    traced=("black", "blib2to3"),
)
