"""The Dask client behind `--cluster`. It is embedded in the command, and sends its own functions to workers.

Arguments: the scheduler's address, a folder for the shards' folders, and the command line without the flag.
"""

import importlib.util
import io
import os
import shutil
import subprocess
import sys
import tempfile
import time
import uuid
import zipfile
from pathlib import Path
from typing import Any, NoReturn

FIRST_WORKER_SECONDS = 300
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


def unpack(archive: bytes, folder: Path) -> None:
    """Replaces a folder. A kill leaves a whole copy of it."""
    hidden, old = folder.with_name(".arriving"), folder.with_name(f"{folder.name}-old")
    with zipfile.ZipFile(io.BytesIO(archive)) as unpacker:
        unpacker.extractall(hidden)
    if folder.exists():
        folder.rename(old)
    hidden.rename(folder)
    if old.exists():
        shutil.rmtree(old.rename(hidden))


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


def run_shard(words: list[str], home: str, shard: str, queue_name: str) -> tuple[str, bytes | None, str]:
    """On a worker. Gives the attempt's name, its folder unless it failed, and its standard error."""
    from distributed import Queue

    installed = importlib.util.find_spec("casesmith") is not None
    command = [sys.executable, "-c", LAUNCHER] if installed else ["casesmith"]
    attempt, queue = f"{shard.split('/')[0]}-{uuid.uuid4().hex[:8]}", Queue(queue_name)
    with tempfile.TemporaryDirectory(prefix="casesmith-") as scratch, tempfile.TemporaryFile() as errors:
        out, end = Path(scratch, "out"), words.index("--") if "--" in words else len(words)
        # Of two equal flags the later counts, so the user's --jobs wins and their --out doesn't.
        command += [*words[:2], "--jobs=1", *words[2:end], f"--shard={shard}", f"--out={out}", *words[end:]]
        with subprocess.Popen(
            ["sh", "-c", TETHER, "sh", *command],
            cwd=home if os.path.isdir(home) else scratch,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=errors,
        ) as process:
            sent: set[Path] = set()
            while process.returncode is None:
                try:
                    process.wait(REPORT_SECONDS)
                except subprocess.TimeoutExpired:
                    queue.put((attempt, news(out, sent)), timeout=ORPHAN_SECONDS)
        errors.seek(0)
        said = errors.read().decode(errors="replace").strip()
        return attempt, packed(out) if process.returncode in (0, 1) and out.is_dir() else None, said


def fail(reason: str) -> NoReturn:
    sys.exit(f"casesmith: {reason}")


def connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        fail(f'--cluster needs Dask in {sys.executable}: pip install "casesmith[cluster]"')
    try:
        client = Client(address)
        client.wait_for_workers(1, timeout=FIRST_WORKER_SECONDS)
    except (OSError, ValueError) as error:
        fail(f"cannot use the Dask cluster at {address}: {error}")
    return client


def collect(queue: Any, running: dict[str, Any], arrivals: Path) -> list[str]:
    """Stores folders as they come, until every shard has ended. Gives the failures."""
    failures: list[str] = []
    finished: set[str] = set()
    while running:
        # A get that waits and times out would fill the scheduler's log with tracebacks.
        time.sleep(0.3)
        for attempt, archive in queue.get(batch=True):
            if archive and attempt not in finished:
                unpack(archive, arrivals / attempt)
        for shard in [shard for shard, future in running.items() if future.done()]:
            try:
                attempt, archive, said = running.pop(shard).result()
            except Exception as error:  # Dask raises whatever ended the task, or its own errors.
                attempt, archive, said = "", None, f"{type(error).__name__}: {error}"
            finished.add(attempt)
            if archive:
                unpack(archive, arrivals / attempt)
            else:
                failures.append(f"shard {shard} failed: {said.rpartition('error: ')[2] or 'it was killed'}")
            print(f"shard {shard} {'is done' if archive else 'failed'}")
    return failures


def main(address: str, arrivals: str, *words: str) -> None:
    with connect(address) as client:
        from distributed import Queue

        count = sum(client.nthreads().values())
        print(f"running {count} shard{'s' * (count != 1)} on {address}")
        queue = Queue(f"casesmith-{uuid.uuid4().hex}", maxsize=4 * count)
        shards = [f"{number}/{count}" for number in range(1, count + 1)]
        running = {
            shard: client.submit(run_shard, list(words), os.getcwd(), shard, queue.name, pure=False)
            for shard in shards
        }
        failures = collect(queue, running, Path(arrivals))
    if failures:
        fail(failures[0])


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except OSError as error:
        fail(f"the run on the cluster broke off: {error}")
