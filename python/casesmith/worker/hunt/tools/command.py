"""A user's tool, given as a shell command. It gets a file for {}, a folder for {dir}, or standard input."""

from __future__ import annotations

import contextlib
import functools
import os
import pathlib
import re
import shlex
import shutil
import signal
import subprocess
import tempfile
import time
from typing import Any, Sequence

from ..checkout import checkout_with
from ..confessions import confession_in, raise_if_confessed
from ..diagnostics import in_text
from ..meanings import formatted_meaning
from ..model import UNKNOWN, Outcome, Tool, always, never, same_tree
from ..properties import can
from ..source import SCRATCH, is_not_utf8, save, tree_or_none
from ..versions import of_checkout, of_command
from .batches import name_of, parts_by_program
from .shell import Plan, plan_of

NEAT = b"value = 1\n"
SLOPPY = b"import os\nvalue  =  [ 1,2 ] ;other = unknown\n\n\n\n"
PLACEHOLDER = r"\{(dir)?\}"
BROKEN = b"def value(:\n"
SYNTAX_COMPLAINT = r"(?im)^.*(invalid.syntax|syntax.?error|cannot parse|failed to parse).*"
# A string or a comment may hold code, a tool may be set to an older Python, and advice is no complaint.
NOT_ABOUT_THE_FILE = (
    r"(?i)annotation|forward.ref|type.(comment|string)|doctest|docstring|regular expression"
    r"|on Python 3\.\d+ \(|only supported in Python|requires Python"
    r"|^\W*(note|help|hint|info)\b"
)


@functools.lru_cache(maxsize=None)
def working_folder(checkout: str, copied: tuple[str, ...]) -> str:
    """A scratch folder with a copy of each file that the command names."""
    depth = max((path.count("..") for path in copied), default=0)
    folder = os.path.join(tempfile.mkdtemp(dir=SCRATCH.name), *["work"] * depth)
    os.makedirs(folder, exist_ok=True)
    for path in copied:
        original, copy = os.path.join(checkout, path), os.path.normpath(os.path.join(folder, path))
        os.makedirs(os.path.dirname(copy), exist_ok=True)
        if os.path.isdir(original):
            shutil.copytree(original, copy, dirs_exist_ok=True, ignore_dangling_symlinks=True)
        elif os.path.exists(original):
            shutil.copy(original, copy)
    return folder


def shell_call(path: pathlib.Path, command: str, started: list[str], copied: list[str]) -> dict[str, Any]:
    line, checkout = command, checkout_with(started or copied)
    for placeholder, place in (("{}", str(path)), ("{dir}", str(path.parent))):
        # The user's quotes around it stay, unless the path needs quotes of its own.
        for quote in ("'", '"', "") if shlex.quote(place) != place else ("",):
            line = line.replace(quote + placeholder + quote, shlex.quote(place))
    folder = working_folder(checkout, tuple(copied))
    return {"args": line, "shell": True, "cwd": folder, "env": {**os.environ, "CHECKOUT": checkout}}


def fill_folder(files: dict[str, bytes]) -> pathlib.Path:
    """A folder that holds these files and nothing else. Writing over a file costs less than making one."""
    folder = pathlib.Path(SCRATCH.name, "one" if len(files) == 1 else "many")
    folder.mkdir(exist_ok=True)
    for entry in os.scandir(folder):
        if entry.name not in files:
            (shutil.rmtree if entry.is_dir(follow_symlinks=False) else os.unlink)(entry.path)
    for name, source in files.items():
        with open(os.open(f"{folder}/{name}", os.O_WRONLY | os.O_CREAT, 0o600), "wb", buffering=0) as file:
            file.truncate(file.write(source))
    return folder


def call_command(
    source: bytes, command: str, started: list[str], copied: list[str]
) -> tuple[int, bytes, str, bytes]:
    """The status, the output, the errors and the file afterwards."""
    path = fill_folder({"case.py": source}) / "case.py" if "{dir}" in command else save(source)
    call = shell_call(path, command, started, copied)
    done = subprocess.run(
        **call, input=b"" if re.search(PLACEHOLDER, command) else source, capture_output=True
    )
    return done.returncode, done.stdout, done.stderr.decode(errors="replace"), path.read_bytes()


def run_command(
    source: bytes,
    command: str,
    started: list[str],
    copied: list[str],
    output: str,
    statuses: list[int],
    is_linter: bool,
    crash: list[str],
) -> Outcome:
    status, printed, errors, file = call_command(source, command, started, copied)
    said = errors + ("" if output == "stdout" else printed.decode(errors="replace"))
    raise_if_failed(source, status, said, statuses, is_linter, crash)
    return Outcome({"stdout": printed, "file": file}.get(output), in_text(said))


def raise_if_failed(
    source: bytes, status: int, said: str, statuses: list[int], is_linter: bool, crash: list[str]
) -> None:
    # A shell reports its child's death by a signal as 128 plus the signal.
    if status < 0 or 128 < status < 160:
        raise RuntimeError(f"killed by {signal.Signals(abs(status) % 128).name}\n{said}")
    raise_if_confessed(said, source, crash)
    if status and is_not_utf8(source) and re.search("(?i)utf-?8|decod|encod", said):
        raise NotImplementedError("it says that it does not read this encoding")
    # The plain search spares most programs the slow one.
    may_complain = status and any(word in said.lower() for word in ("syntax", "parse"))
    if may_complain and not (is_linter and re.search(rb"#\s*type:", source)):
        for complaint in re.finditer(SYNTAX_COMPLAINT, said):
            if complaint[1].encode() not in source and not re.search(NOT_ABOUT_THE_FILE, complaint[0]):
                raise SyntaxError(complaint[0])
    # A linter may have another status for a graver message about the program.
    is_message = is_linter and re.search(r"(case\.py|stdin>?):\d", said)
    if status not in statuses and not is_message:
        raise RuntimeError(f"exit status {status}: {said}")


def run_on_folder(
    sources: list[bytes],
    command: str,
    started: list[str],
    copied: list[str],
    output: str,
    statuses: list[int],
    is_linter: bool,
    crash: list[str],
) -> list[Any] | None:
    """A program that a crash names is left to a run of its own. One that names none halves the batch."""
    folder = fill_folder({name_of(index): source for index, source in enumerate(sources)})
    done = subprocess.run(
        **shell_call(folder / "case.py", command, started, copied), input=b"", capture_output=True
    )
    status, said = done.returncode, (done.stderr + done.stdout).decode(errors="replace")
    (preamble, parts), is_normal = parts_by_program(said, len(sources)), status in statuses
    suspects: dict[int, Any] = {}
    for index, part in parts.items():
        try:
            raise_if_failed(sources[index], min(status, 1), part, [0, 1], is_linter, crash)
        except SyntaxError as refusal:
            suspects[index] = refusal
        except (RuntimeError, NotImplementedError):
            suspects[index] = UNKNOWN
    if not suspects and not is_normal and len(parts) <= len(sources) // 4:
        suspects = dict.fromkeys(parts, UNKNOWN)
    is_whole = (
        is_normal and not suspects and can(raise_if_failed, b"", status, preamble, statuses, False, crash)
    )
    if not is_whole and not suspects:
        return None
    results: list[Any] = []
    for index, source in enumerate(sources):
        file = (folder / name_of(index)).read_bytes() if output == "file" else None
        # A tool may stop at its first failure, so silence about a program proves nothing then.
        was_read = is_whole or index in parts or file not in (None, source)
        results.append(suspects.get(index) or (was_read and Outcome(file, in_text(parts.get(index, "")))))
    unread = [index for index, result in enumerate(results) if result is False]
    if len(unread) == len(sources):
        return None
    again = (
        run_on_folder(
            [sources[index] for index in unread], command, started, copied, output, statuses, is_linter, crash
        )
        if len(unread) > 1
        else [UNKNOWN] * len(unread)
    )
    if again is None:
        return None
    for index, result in zip(unread, again):
        results[index] = result
    return results


def reads_its_input(plan: Plan) -> bool:
    """Whether it opens a named pipe that stands for the file, or takes from its standard input."""
    pipe = pathlib.Path(tempfile.mkdtemp(dir=SCRATCH.name), "case.py")
    os.mkfifo(pipe)
    with save(NEAT).open("rb", buffering=0) as given, tempfile.TemporaryFile() as said:
        call, is_opened = shell_call(pipe, *plan), False
        with subprocess.Popen(**call, stdin=given, stdout=said, stderr=said) as process:
            while process.poll() is None and not is_opened:
                with contextlib.suppress(OSError):  # Nobody is reading.
                    writer = os.open(pipe, os.O_WRONLY | os.O_NONBLOCK)
                    pipe.unlink()
                    pipe.write_bytes(NEAT)
                    os.close(writer)
                    is_opened = True
                time.sleep(0.002)
        return is_opened or given.tell() > 0


def ensure_it_looks(plan: Plan, answer: tuple[int, bytes, str, bytes]) -> None:
    """For a command that gave one answer to a neat and a sloppy program."""
    status, printed, errors, _ = answer
    if call_command(BROKEN, *plan)[:3] != (status, printed, errors):
        return
    said = errors + printed.decode(errors="replace")
    # A pipeline may hide the status of a part that is missing.
    if (status and errors) or re.search(r"(?m): (command )?not found$|: No module named", said):
        raise ValueError(f"it exits with status {status} and says the same of every program.\n{said}")
    if not reads_its_input(plan):
        raise ValueError(
            f"it exits with status {status} and never reads the program, so it would test nothing"
        )


def versions_of(command: str, plan: Plan) -> dict[str, str]:
    """What is installed in a virtual environment has a version of its own, even inside the checkout."""
    checkout = checkout_with(plan.started)
    own = [path for path in plan.started if not is_in_environment(pathlib.Path(checkout, path))]
    return of_checkout(own[0], checkout) if own else of_command(command, checkout)


def is_in_environment(program: pathlib.Path) -> bool:
    return (program.parent.parent / "pyvenv.cfg").exists()


def tool(command: str, role: str | None, crash: Sequence[str] = ()) -> Tool:
    """Learns from sample programs where the command's output goes, and which statuses are normal for it."""
    plan, is_strict = plan_of(command), role == "parser"
    takes_files = bool(re.search(PLACEHOLDER, command))
    neat_status, neat_printed, neat_errors, _ = neat = call_command(NEAT, *plan)
    if neat_status in (126, 127):
        raise ValueError(f"the shell could not start it (status {neat_status}).\n{neat_errors}")
    if neat_status and role != "linter" and (role or neat_errors):
        hint = "If that is normal for it, give --role linter."
        if not takes_files:
            hint = f"It got the program on standard input: put {{}} where it takes a file. {hint}"
        raise ValueError(f"it exits with status {neat_status} on {NEAT.decode()!r}. {hint}\n{neat_errors}")
    status, printed, errors, file = call_command(SLOPPY, *plan)
    if (status, printed, errors, file) == (neat_status, neat_printed, neat_errors, SLOPPY):
        ensure_it_looks(plan, neat)
    prints = b"value" in neat_printed and tree_or_none(neat_printed) is not None
    result = printed if prints else file
    complains = status > 0 and result == SLOPPY and confession_in(errors, SLOPPY, crash) is None
    if role is None and (complains or neat_status):
        role = "linter"
    elif role is None:
        is_fixed = tree_or_none(result) and not same_tree(
            formatted_meaning(result), formatted_meaning(SLOPPY)
        )
        role = "fixer" if is_fixed else "formatter" if prints or takes_files else "parser"
    edits = role in ("formatter", "fixer")
    if edits and not prints and not takes_files:
        raise ValueError("it prints no program, and has no {} for a file to rewrite")
    output = "stdout" if prints and role != "linter" else "file" if edits else "nowhere"
    # Some formatters exit with 1 when they change a file, and some linters with a set of bits.
    statuses = [0, 1] if role == "linter" or (edits and status == 1 and result != SLOPPY) else [0]
    if role == "linter" and max(status, neat_status) > 2:
        statuses = list(range(32))
    settings = {"output": output, "statuses": statuses, "is_linter": role == "linter", "crash": list(crash)}
    takes_batches = "{dir}" in command and "{}" not in command and output != "stdout"
    return Tool(
        role,
        run_command,
        options={name: [value] for name, value in {**plan._asdict(), **settings}.items()},
        cost=0.3 if takes_batches else 50,
        run_batch=run_on_folder if takes_batches else None,
        start_cost=100,
        # Either kind may be what suits an unknown tool, so each gets about half of the time.
        kinds={"valid": 6, "realistic": 1} if takes_batches and role != "parser" else None,
        versions=lambda: versions_of(command, plan),
        documented=(NotImplementedError,),
        meaning=formatted_meaning,
        rewrites=always if role == "fixer" else never,
        is_strict=is_strict,
    )
