"""Reads which of the user's files a shell command needs, so that it can run in a scratch folder.

A word is rewritten only where a shell or an interpreter would start the file that it names. Any other word
stays as it is, and finds a copy of its file: it may be no path at all, or one that the command writes to.
"""

from __future__ import annotations

import contextlib
import os
import re
import shlex
from typing import Iterator, NamedTuple

from ..checkout import checkout_with, is_taken_from_install

TOKENS = re.compile(r"""\d*[<>]+[&|]?|[;&|()\n`]+|(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[^\s'"\\;&|()<>`])+""")
BEFORE_A_PROGRAM = re.compile(
    r"!|\{|if|then|elif|else|do|while|until|exec|command|env|time|timeout|nice|nohup|stdbuf|xargs"
    r"|uv|poetry|pdm|pipenv|hatch|run|-.*|[\d.]+[smh]?"
)
INTERPRETERS = re.compile(r"(python|pypy)[\d.]*t?|(ba|da|z|k)?sh|\.|source|node|deno|bun|perl|ruby|java|uv")
MOST_COPIED_BYTES = 64 << 20


class Plan(NamedTuple):
    # With "$CHECKOUT" before each file that it starts.
    command: str
    started: list[str]
    copied: list[str]


def plan_of(command: str) -> Plan:
    words = list(words_of(command))
    checkout = checkout_with([path for _, path, role in words if role != "data"])
    if not any(role != "data" and os.path.exists(os.path.join(checkout, path)) for _, path, role in words):
        checkout = checkout_with([path for _, path, _ in words])
    pieces: list[str] = []
    started, copied, end = [], [], 0
    for token, path, role in words:
        real = os.path.join(checkout, path)
        if role == "data" and (os.path.isfile(real) or os.path.isdir(real)) and path not in (".", ".."):
            if is_small(real):
                copied.append(path)
            elif "/" in path or os.path.isfile(real):  # A bare word is likelier a subcommand than a folder.
                raise ValueError(
                    f"it runs in a scratch folder, and {path} is too large to copy there: give its full path"
                )
        elif role == "module" and os.path.exists(real) and not is_taken_from_install(path):
            started.append(path)
            pieces.insert(0, 'export PYTHONPATH="$CHECKOUT${PYTHONPATH:+:$PYTHONPATH}"; ')
        elif role == "search" and os.path.exists(real):
            started.append(path)
            spelled = re.compile(rf"""[=:]['"]?({re.escape(path)})(?=['":]|$)""").search(
                command, end, token.end()
            )
            if spelled and "'" not in token[0]:
                pieces += [command[end : spelled.start(1)], "${CHECKOUT}/"]
                end = spelled.start(1)
        elif role == "started" and os.path.isfile(real):
            started.append(path)
            pieces += [command[end : token.start()], '"$CHECKOUT"/']
            end = token.start()
    return Plan("".join([*pieces, command[end:]]), started, copied)


def words_of(command: str) -> Iterator[tuple[re.Match[str], str, str]]:
    """Each relative path that a word may stand for, with what the command would do with it."""
    expected, previous = "program", ""
    for token in TOKENS.finditer(command):
        word, roles = unquoted(token[0]), []
        name, equals, value = word.partition("=")
        if token[0][0] in ";&|()\n`":
            expected = "program"
        elif re.match(r"\d*[<>]", previous):
            roles = [(word, "data")] if previous.endswith(("<", ">>")) else []
        elif expected == "program" and equals and name.isidentifier():
            is_search = name.endswith("PATH")
            roles = [(part, "search") for part in value.split(":")] if is_search else [(value, "data")]
        elif expected == "program" and INTERPRETERS.fullmatch(os.path.basename(word)):
            expected, roles = "script", [(word, "started")] * ("/" in word)
        elif expected == "program" and not BEFORE_A_PROGRAM.fullmatch(word):
            expected, roles = "data", [(word, "started")] * ("/" in word)
        elif expected == "script" and previous == "-m":
            expected, roles = "data", [(word.split(".")[0] + ending, "module") for ending in ("", ".py")]
        elif expected == "script" and re.fullmatch(r"-[a-zA-Z]*c", previous):
            expected, roles = "data", [(path, "data") for _, path, _ in words_of(word)]
        elif expected == "script" and not word.startswith("-") and previous not in ("-W", "-X"):
            is_script = word != "run" and not INTERPRETERS.fullmatch(word)
            expected, roles = ("data", [(word, "started")]) if is_script else ("script", [])
        elif expected == "data":
            roles = [(word, "data"), (value, "data")]
        previous = token[0]
        yield from ((token, path, role) for path, role in roles if path and not os.path.isabs(path))


def unquoted(word: str) -> str:
    with contextlib.suppress(ValueError):
        return "".join(shlex.split(word))
    return word


def is_small(real: str) -> bool:
    size = os.path.getsize(real)
    for folder, _, names in os.walk(real):
        size += sum(os.lstat(os.path.join(folder, name)).st_size for name in names)
        if size > MOST_COPIED_BYTES:
            break
    return size <= MOST_COPIED_BYTES
