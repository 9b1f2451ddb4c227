"""A user's tool, given as a shell command. With {} it gets a file; without, standard input."""

from __future__ import annotations

import os
import re
import shlex
import signal
import subprocess

from ..meanings import formatted_meaning
from ..model import Tool, always, never, same_tree
from ..source import save, tree_or_none

NEAT = b"value = 1\n"
SLOPPY = b"import os\nvalue  =  [ 1,2 ] ;other = unknown\n\n\n\n"
CRASH_REPORT = r"Traceback \(most recent call last\)|panicked at|(?i:internal error)|Segmentation fault"


def call_command(source: bytes, command: str) -> tuple[int, bytes, str, bytes]:
    """The status, the output, the errors and the file afterwards."""
    path = save(source)
    quoted = shlex.quote(str(path))
    # The user's quotes around {} stay, unless the path needs quotes of its own.
    line = re.sub("{}" if quoted == str(path) else r"""(['"]?){}\1""", lambda _: quoted, command)
    done = subprocess.run(line, shell=True, input=b"" if "{}" in command else source, capture_output=True)
    return done.returncode, done.stdout, done.stderr.decode(errors="replace"), path.read_bytes()


def run_command(source: bytes, command: str, output: str, statuses: list[int]) -> bytes | None:
    status, printed, errors, file = call_command(source, command)
    said = errors + ("" if output == "stdout" else printed.decode(errors="replace"))
    # A shell reports its child's death by a signal as 128 plus the signal.
    if status < 0 or 128 < status < 160:
        raise RuntimeError(f"killed by {signal.Signals(abs(status) % 128).name}\n{said}")
    if re.search(CRASH_REPORT, said) and not re.search(CRASH_REPORT, source.decode("latin-1")):
        raise RuntimeError(said)
    complaint = re.search(
        r".*(invalid.syntax|syntax ?error|cannot parse|failed to parse).*", said, re.IGNORECASE
    )
    if status and complaint and complaint[1].encode() not in source:
        raise SyntaxError(complaint[0])
    if status not in statuses:
        raise RuntimeError(f"exit status {status}: {said}")
    return {"stdout": printed, "file": file}.get(output)


def anchored(command: str, folder: str) -> str:
    """The command as it must be spelled in the scratch folder, with the paths of the user's files in full."""

    def anchor(word: re.Match[str]) -> str:
        spelled = word[0].strip("'\"")
        path = os.path.join(folder, spelled)
        is_path = os.path.isfile(path) or ("/" in spelled and os.path.exists(path))
        return shlex.quote(os.path.abspath(path)) if is_path and not os.path.isabs(spelled) else word[0]

    command = re.sub(r"""'[^']*'|"[^"]*"|[^\s'"=;&|<>()]+""", anchor, command)
    module = re.search(r" -m +(\w+)", command)
    if module and any(os.path.exists(os.path.join(folder, module[1] + end)) for end in ("", ".py")):
        return f"export PYTHONPATH={shlex.quote(folder)}${{PYTHONPATH:+:$PYTHONPATH}}; {command}"
    return command


def tool(command: str, role: str | None, folder: str) -> Tool:
    """Learns from two programs where the command's output goes, and which statuses are normal for it."""
    command, is_strict = anchored(command, folder), role == "parser"
    neat_status, neat_printed, errors, _ = call_command(NEAT, command)
    if neat_status in (126, 127):
        raise ValueError(f"the shell could not start it (status {neat_status}).\n{errors}")
    if neat_status and role != "linter" and (role or errors):
        hint = "If that is normal for it, give --role linter."
        if "{}" not in command:
            hint = f"It got the program on standard input: put {{}} where it takes a file. {hint}"
        raise ValueError(f"it exits with status {neat_status} on {NEAT.decode()!r}. {hint}\n{errors}")
    status, printed, errors, file = call_command(SLOPPY, command)
    prints = b"value" in neat_printed and tree_or_none(neat_printed) is not None
    result = printed if prints else file
    complains = status > 0 and result == SLOPPY and not re.search(CRASH_REPORT, errors)
    if role is None and (complains or neat_status):
        role = "linter"
    elif role is None:
        is_fixed = tree_or_none(result) and not same_tree(
            formatted_meaning(result), formatted_meaning(SLOPPY)
        )
        role = "fixer" if is_fixed else "formatter" if prints or "{}" in command else "parser"
    edits = role in ("formatter", "fixer")
    if edits and not prints and "{}" not in command:
        raise ValueError("it prints no program, and has no {} for a file to rewrite")
    output = "stdout" if prints and role != "linter" else "file" if edits else "nowhere"
    # Some formatters exit with 1 when they change a file, and some linters with a set of bits.
    statuses = [0, 1] if role == "linter" or (edits and status == 1 and result != SLOPPY) else [0]
    if role == "linter" and max(status, neat_status) > 2:
        statuses = list(range(32))
    return Tool(
        role,
        run_command,
        options={"command": [command], "output": [output], "statuses": [statuses]},
        cost=50,
        meaning=formatted_meaning,
        rewrites=always if role == "fixer" else never,
        is_strict=is_strict,
    )
