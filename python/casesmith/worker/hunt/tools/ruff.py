"""What the three adapters of Ruff share. Ruff reads only UTF-8."""

from __future__ import annotations

import contextlib
import json
import os
import re
import resource
import signal
import subprocess
import tempfile
from functools import lru_cache
from typing import Any

from ruff.__main__ import find_ruff_bin

from ..model import UNKNOWN, Diagnostic, Outcome
from ..source import save

# The package itself has this name only since 0.15.5.
RUFF = os.fsdecode(find_ruff_bin())
RUFF_CRASH = "anicked|indicates a bug"
FOLDER = tempfile.TemporaryDirectory()
SPARE_DESCRIPTORS = 100
AS_A_STUB = "--extension=py:pyi"


def call_ruff(arguments: list[str], paths: list[str]) -> subprocess.CompletedProcess[str]:
    command = [RUFF, *arguments, "--isolated", "--no-cache", *paths]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
    # Some releases write `SyntaxError:` for `invalid-syntax:`, and some `error[F401]` for `F401`.
    done.stdout = re.sub(r"(\.py[:\d]*: )[a-z]+\[([\w-]+)\]", r"\1\2:", done.stdout)
    done.stdout = re.sub(r"(\.py[:\d]*: )SyntaxError:", r"\1invalid-syntax:", done.stdout)
    if "--fix-only" in arguments and "Panic during" in done.stderr:
        # Where it panicked, and on which file, is a diagnostic, and this flag hides them all.
        telling = ["--fix" if word == "--fix-only" else word for word in arguments]
        told = call_ruff([*telling, "--output-format=concise"], paths).stdout
        done.stdout += "".join(re.findall(r"[^/\n]*\.py: panic: .*\n", told))
    return done


def ruff_file(source: bytes, arguments: list[str]) -> tuple[bytes, str]:
    """The file afterwards, and what Ruff printed."""
    path = save(source)
    done = call_ruff(arguments, [str(path)])
    if done.returncode < 0:
        raise RuntimeError(f"killed by {signal.Signals(-done.returncode).name}\n{done.stderr}")
    if complaints := complaints_of(done):
        fixed = "".join(re.findall(r"(?s)\n- .*\u00d7.*", done.stdout))
        raise syntax_error_in(complaints) or RuntimeError(complaints + fixed)
    return path.read_bytes(), done.stdout + done.stderr


def syntax_error_in(complaints: str) -> SyntaxError | None:
    refusal = re.search(r"\.py:(\d+):(\d+): (?:invalid-syntax: )?(.*)", complaints)
    if refusal is None or re.search(RUFF_CRASH, complaints):
        return None
    return SyntaxError(refusal[3], ("case.py", int(refusal[1]), int(refusal[2]), None))


def complaints_of(done: subprocess.CompletedProcess[str]) -> str:
    """Errors, but not warnings and not the findings of rules."""
    errors = re.sub(r"(?m)^warning.*\n", "", done.stderr) if re.search("error|anicked", done.stderr) else ""
    return "\n".join(
        [errors, *re.findall(r"(?m)^.*?\.py[:\d]*: (?:invalid-syntax|panic): .*", done.stdout)]
    ).strip()


def broken_fix(report: str, applied: list[Diagnostic]) -> RuntimeError | None:
    """Ruff's own word that its fixes went wrong, with the rules that it names and those that it applied."""
    failed = "anicked" not in report and re.search(
        r"(?s)error: ([^.\n]*).*?rule codes ([\w, -]*\w), along", report
    )
    if not failed:
        return None
    rules = sorted(failed[2].split(", "))
    error = RuntimeError(
        f"{failed[1]}\nRuff names the rules {', '.join(rules)}, and calls it a bug of its own."
    )
    vars(error)["diagnostics"] = applied + [Diagnostic(rule, fixable=True) for rule in rules]
    return error


def ruff_folder(sources: list[bytes], arguments: list[str]) -> list[Any] | None:
    """One run on many programs. One that Ruff panics on is left for `ruff_file`."""
    paths = batch_of(sources)
    done = call_ruff(arguments, paths)
    complaints, crashed = complaints_of(done), re.search(RUFF_CRASH, done.stderr + done.stdout)
    said = diagnostics_in(done.stdout + done.stderr, len(paths))
    refusals: dict[int, Any] = {}
    for report in re.split(r"(?m)^(?=error: )", complaints):
        named = re.search(r"contents of `\S*p(\d+)_\.py", report)
        if named and (error := broken_fix(report, said[int(named[1])])):
            refusals[int(named[1])] = error
    for named in re.finditer(r"p(\d+)_\.py.*", complaints):
        refusals.setdefault(int(named[1]), (not crashed and syntax_error_in(named[0])) or UNKNOWN)
    if done.returncode not in (0, 1, 2) or (complaints and not refusals):
        return None
    results = (Outcome(text, told) if told else text for text, told in zip(map(contents, paths), said))
    return [refusals.get(index) or result for index, result in enumerate(results)]


def batch_of(sources: list[bytes]) -> list[str]:
    paths = [batch_file(index) for index in range(len(sources))]
    for path, source in zip(paths, sources):
        overwrite(path, source)
    return paths


def diagnostics_in(printed: str, files: int) -> list[list[Diagnostic]]:
    """Those of each file of a batch, from the concise format and from `--show-fixes`."""
    said: list[list[Diagnostic]] = [[] for _ in range(files)]
    concise = r"(?m)p(\d+)_\.py:(\d+):\d+: ([\w-]+):? (\[\*\] )?(.*)"
    for file, line, rule, star, message in re.findall(concise, printed):
        said[int(file)].append(Diagnostic(codes().get(rule, rule), message, int(line), bool(star)))
    for file, listing in re.findall(r"(?m)^- .*p(\d+)_\.py:\n((?: .*\n)+)", printed):
        said[int(file)] += fixes_in(listing)
    return said


def fixes_in(listing: str) -> list[Diagnostic]:
    """A line has a rule's code and its name, in either order."""
    fixed = re.findall(r"\d \u00d7 (?:[a-z\d-]+ \()?([\w-]+)", listing)
    return [Diagnostic(rule, fixable=True) for rule in fixed]


@lru_cache(maxsize=None)
def documented_rules() -> list[dict[str, Any]]:
    listing = subprocess.run([RUFF, "rule", "--all", "--output-format=json"], capture_output=True).stdout
    rules = json.loads(listing or "[]")
    return [rule for rule in rules if not is_removed(rule)]


def is_removed(rule: dict[str, Any]) -> bool:
    return "Removed" in rule.get("status", "") or bool(re.match("## Remov", rule["explanation"] or ""))


@lru_cache(maxsize=None)
def codes() -> dict[str, str]:
    """Ruff prints a rule's name in preview, and its code otherwise. A new rule may have no code."""
    return {rule["name"]: rule["code"] or rule["name"] for rule in documented_rules()}


def rule_codes() -> list[str]:
    return list(codes().values())


def rule_pages() -> list[str]:
    return [rule["explanation"] or "" for rule in documented_rules()]


@lru_cache(maxsize=None)
def batch_file(index: int) -> str:
    """A link to a file in memory, where there are such. Rewriting one on a disk costs more than Ruff does."""
    path = os.path.join(FOLDER.name, f"p{index}_.py")
    if index + SPARE_DESCRIPTORS < resource.getrlimit(resource.RLIMIT_NOFILE)[0]:
        with contextlib.suppress(AttributeError, OSError):
            in_memory = f"/proc/{os.getpid()}/fd/{os.memfd_create('program')}"
            overwrite(in_memory, b"")
            os.symlink(in_memory, path)
    return path


def overwrite(path: str, source: bytes) -> None:
    # Opening with O_TRUNC makes some file systems flush the file as it is closed.
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT, 0o600)
    try:
        if os.write(descriptor, source) != len(source):
            raise OSError(f"cannot write all of {path}")
        os.ftruncate(descriptor, len(source))
    finally:
        os.close(descriptor)


def contents(path: str) -> bytes:
    with open(path, "rb", buffering=0) as file:
        return file.readall()
