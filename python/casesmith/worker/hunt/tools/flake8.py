"""flake8, with every plugin that is installed."""

from __future__ import annotations

import functools
import re
from typing import Any, Iterator

import pycodestyle
from flake8.checker import FileChecker
from flake8.exceptions import PluginExecutionFailed
from flake8.options.parse_args import parse_args

from ..model import Diagnostic, Outcome, Tool
from ..source import save


@functools.lru_cache(maxsize=1)
def flake8_settings(flags: str) -> Any:
    return parse_args(["--isolated", *flags.split()])


def run_flake8(source: bytes, flags: str) -> Outcome:
    plugins, options = flake8_settings(flags)
    try:
        _, results, _ = FileChecker(
            filename=str(save(source)), plugins=plugins.checkers, options=options
        ).run_checks()
    except PluginExecutionFailed as failure:
        raise failure.original_exception from None
    for code, line, column, text, _ in results:
        if code in ("E902", "E999"):
            raise SyntaxError(text, ("case.py", line, column, None))
    return Outcome(None, [Diagnostic(code, text, line) for code, line, _, text, _ in results])


def documented_examples() -> Iterator[str]:
    """pycodestyle's docstrings have lines such as `E201: spam( ham[1])`, with escapes for blanks."""
    for check in vars(pycodestyle).values():
        for line in re.findall(r"(?m)^ *[EW]\d{3}: (.*)", getattr(check, "__doc__", None) or ""):
            code = line.replace(r"\n", "\n").replace(r"\t", "\t").replace(r"\s", " ")
            yield f"```python\n{code}\n```"


PLUGINS = {plugin.plugin.package for plugin in flake8_settings("")[0].all_plugins()} - {"flake8"}
STRICT = "--max-complexity=1 --max-line-length=20 --max-doc-length=20 --doctests --extend-select=B9"

TOOL = Tool(
    "linter",
    run_flake8,
    ("flake8", *sorted(PLUGINS | {"pycodestyle", "pyflakes"})),
    options={"flags": ["", STRICT]},
    cost=6,
    relies_on=("pyflakes", "mccabe", "tokenize"),
    traced=("flake8", "pycodestyle", "bugbear"),
    examples=documented_examples,
)
