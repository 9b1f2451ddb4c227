"""mypy. Type errors are expected. A `# type:` comment is its own syntax, which it may refuse."""

from __future__ import annotations

import os
import re
import zlib

import mypy.api

from ..model import Tool
from ..source import SCRATCH, save


def run_mypy(source: bytes, flags: list[str], target: int) -> None:
    path = save(source)
    # Its cache takes a file of the same size and second to be unchanged.
    os.utime(path, (0, zlib.crc32(source) >> 1))
    cache = os.path.join(SCRATCH.name, "cache" + "".join(flags))
    settings = [
        "--config-file=",
        f"--cache-dir={cache}",
        "--no-site-packages",
        f"--python-version=3.{target}",
    ]
    report, errors, _ = mypy.api.run(
        [*settings, "--raise-exceptions", "--show-column-numbers", *flags, str(path)]
    )
    refusal = re.search(r"(\d+):(\d+): error: (.*)\[syntax\]", report)
    if refusal and "errors prevented further checking" in report and not re.search(rb"#\s*type:", source):
        raise SyntaxError(refusal[3], ("case.py", int(refusal[1]), int(refusal[2]), None))
    if "decode" in errors:
        raise SyntaxError(errors)


TOOL = Tool("linter", run_mypy, ("mypy",), options={"flags": [[], ["--strict"]]}, cost=50)
