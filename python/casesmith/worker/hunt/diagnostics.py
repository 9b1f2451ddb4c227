"""Reads diagnostics from what a tool prints or returns, in the forms that most linters share."""

from __future__ import annotations

import re
from functools import lru_cache

from .model import Diagnostic

# These only add to the message above them.
ASIDES = ("info: ", "note: ", "help: ")


def in_text(printed: str) -> list[Diagnostic]:
    """From lines such as `a.py:3:1: E501 too long` and `a.py:3: error: too long  [length]`."""
    if re.search(r"\n *--> \S", printed):  # A compiler's style, with the place below the message.
        placed = re.findall(r"\n(\S.*)\n *--> [^:\n]*:(\d+)", "\n" + printed)
        found = [(line, message) for message, line in placed if not message.startswith(ASIDES)]
    else:
        found = re.findall(r"(?m)^[^:\n]*:(\d+)(?::\d+)*:? +(.+)", printed)
    return [Diagnostic(rule_in(message), message, int(line)) for line, message in found]


def in_result(result: object) -> list[Diagnostic]:
    """From what a user's function returned: text, or a list of messages."""
    messages = result.splitlines() if isinstance(result, str) else result if isinstance(result, list) else []
    texts = (message for message in messages if isinstance(message, str) and message.strip())
    return [one for text in texts for one in in_text(text) or [Diagnostic(rule_in(text), text)]]


@lru_cache(maxsize=4096)
def rule_in(message: str) -> str:
    """Empty if the message names none."""
    named = re.search(r"^([A-Z]+\d+)\b|^\w+\[([\w-]+)\]| [\[(]([A-Za-z][\w-]+)[\])]$", message)
    return "".join(named.groups("")) if named else ""
