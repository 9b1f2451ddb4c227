"""Runs one shard of `--cluster` on a Dask worker. It travels as text, so any version of Python can run it."""

import importlib.util
import io
import os
import subprocess
import sys
import tempfile
import uuid
import zipfile
from pathlib import Path

REPORT_SECONDS = 2
# A shard that nobody has listened to for this long stops.
ORPHAN_SECONDS = 60
# Runs a command until it ends or its input closes, so that it doesn't outlive a worker that is killed.
TETHER = 'exec 3<&0; "$@" 3<&- & child=$!; (read -r _ <&3; kill $child) >/dev/null 2>&1 & wait $child'
# With `-m casesmith`, a file in the user's folder could stand in for a module.
LAUNCHER = "import sys; sys.path = [p for p in sys.path if p]; import casesmith.__main__ as c; exit(c.main())"


def packed(folder: Path) -> bytes:
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as packer:
        for file in folder.rglob("*"):
            name = file.relative_to(folder)
            if file.is_file() and not any(part.startswith(".") for part in name.parts[:-1]):
                packer.write(file, name)
    return archive.getvalue()


def news(folder: Path, sent: set[Path]) -> bytes | None:
    """A running hunt's folder, if it has findings that were not sent."""
    try:
        findings = set(folder.glob("[!.]*/*/finding.json"))
        if findings <= sent:
            return None
        archive = packed(folder)
    except FileNotFoundError:
        return None  # The hunt replaced a finding as we read it. The next report has it.
    sent |= findings
    return archive


def run_shard(words: list[str], home: str, shard: str, name: str) -> tuple[str, bytes | None, str]:
    """On a worker. Gives the attempt's name, its folder unless it failed, and its standard error."""
    from distributed import Event, Queue

    installed = importlib.util.find_spec("casesmith") is not None
    command = [sys.executable, "-c", LAUNCHER] if installed else ["casesmith"]
    attempt, queue = f"{shard.split('/')[0]}-{uuid.uuid4().hex[:8]}", Queue(name)
    called_off = Event(name)
    with (
        tempfile.TemporaryDirectory(prefix="casesmith-") as scratch,
        tempfile.TemporaryFile() as summary,
        tempfile.TemporaryFile() as errors,
    ):
        out, end = Path(scratch, "out"), words.index("--") if "--" in words else len(words)
        # Of two equal flags the later counts, so the user's --jobs wins and their --out doesn't.
        command += [*words[:2], "--jobs=1", *words[2:end], f"--shard={shard}", f"--out={out}", *words[end:]]
        with subprocess.Popen(
            ["sh", "-c", TETHER, "sh", *command],
            cwd=home if os.path.isdir(home) else scratch,
            stdin=subprocess.PIPE,
            stdout=summary,
            stderr=errors,
        ) as process:
            sent: set[Path] = set()
            while process.returncode is None:
                try:
                    process.wait(REPORT_SECONDS)
                except subprocess.TimeoutExpired:
                    queue.put((attempt, news(out, sent)), timeout=ORPHAN_SECONDS)
                    if called_off.is_set():
                        return attempt, None, "it was called off"
        errors.seek(0)
        # A hunt that printed its summary did not break off, though its own share may have tested nothing.
        if words[0] == "py" and process.returncode == 2 and os.fstat(summary.fileno()).st_size:
            return attempt, packed(out), "untested: " + errors.read().decode(errors="replace").strip()
        said = errors.read().decode(errors="replace").strip()
        # A C shard that could test nothing still has its reasons to give. The merge judges the whole.
        has_result = process.returncode in (0, 1) or (
            process.returncode == 2 and (out / "suite.json").exists()
        )
        return attempt, packed(out) if has_result and out.is_dir() else None, said
