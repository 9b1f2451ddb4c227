"""Finds the user's own tool. A finding holds no path to it, and so works in any checkout."""

from __future__ import annotations

import importlib.util
import os
import pathlib

# Where the tool may be. A worker is told instead.
CHECKOUTS = [os.getcwd(), *map(str, pathlib.Path(__file__).resolve().parents)]
# Set where installs are compared, which would otherwise all run the checkout's code.
INSTALLS_FIRST = "CASESMITH_INSTALLS_FIRST"


def checkout_with(paths: list[str]) -> str:
    """The first that has the most of these."""
    return max(
        CHECKOUTS, key=lambda folder: sum(os.path.exists(os.path.join(folder, path)) for path in paths)
    )


def is_taken_from_install(module: str) -> bool:
    return INSTALLS_FIRST in os.environ and importlib.util.find_spec(module.split(".")[0]) is not None
