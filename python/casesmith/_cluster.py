"""The Dask client behind `--cluster`. It is embedded in the command.

Arguments: the source of `_cluster_shard.py`, the scheduler's address, a folder for the shards' folders, the
seconds of a hunt that only its time ends (else 0), and the command line without the flag.
"""

import functools
import io
import os
import shutil
import sys
import time
import uuid
import zipfile
from pathlib import Path
from typing import Any, NoReturn

FIRST_WORKER_SECONDS = 300
# Work of a fixed size is divided again if the cluster grows this much, this soon after the last division.
GROWTH = 1.5
GROWTH_SECONDS = 120
# A worker that joins later than this before a hunt's end would spend its time on starting the tools.
SHORTEST_HUNT_SECONDS = 10
# In a hunt with no count, a shard's number only chooses its programs.
ANY_NUMBER_OF_SHARDS = 1_000_000
# A function would be pickled as bytecode, which only the client's version of Python can load.
CALL_OF_SHARD = "exec(source, scope) or scope['run_shard'](*arguments)"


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


class Shards:
    """One division of the work, and the folders that come back from it."""

    def __init__(self, client: Any, source: str, arrivals: Path) -> None:
        from distributed import Queue

        self.client, self.source, self.arrivals = client, source, arrivals
        self.queue = Queue(f"casesmith-{uuid.uuid4().hex}", maxsize=1000)
        self.began = time.monotonic()
        self.count = 0
        self.running: dict[int, Any] = {}
        self.finished: set[str] = set()
        self.failures: list[str] = []
        # Why a shard of a hunt has tested too little, by its number.
        self.untested: dict[int, str] = {}

    def start(self, count: int, total: int, words: list[str]) -> None:
        """Starts shards until there are `count`."""
        for number in range(self.count + 1, count + 1):
            arguments = (words, os.getcwd(), f"{number}/{total}", self.queue.name)
            call = functools.partial(
                eval, CALL_OF_SHARD, {"source": self.source, "scope": {}, "arguments": arguments}
            )
            self.running[number] = self.client.submit(call, key=f"{self.queue.name}-{number}")
        self.count = count
        print(f"running {count} shard{'s' * (count != 1)} on {self.client.scheduler.address}")

    def collect(self) -> None:
        """Stores the folders that have come."""
        for attempt, archive in self.queue.get(batch=True):
            if archive and attempt not in self.finished:
                unpack(archive, self.arrivals / attempt)
        for number in [number for number, future in self.running.items() if future.done()]:
            try:
                attempt, archive, said = self.running.pop(number).result()
            except Exception as error:  # Dask raises whatever ended the task, or its own errors.
                attempt, archive, said = "", None, f"{type(error).__name__}: {error}"
            self.finished.add(attempt)
            if archive:
                unpack(archive, self.arrivals / attempt)
                # The merge has the baseline, and so judges the failures that still wait.
                if said.startswith("untested: ") and "time ran out" not in said.rpartition("error: ")[2]:
                    self.untested[number] = said.rpartition("error: ")[2]
            else:
                self.failures.append(
                    f"shard {number} failed: {said.rpartition('error: ')[2] or 'it was killed'}"
                )
            print(f"shard {number} {'is done' if archive else 'failed'}")

    def call_off(self) -> None:
        """Ends the shards, and waits until their workers are free."""
        from distributed import Event, wait

        Event(self.queue.name).set()
        wait(list(self.running.values()))


def count_threads(client: Any) -> int:
    return sum(client.nthreads().values())


def pause() -> None:
    # A get that waits and times out would fill the scheduler's log with tracebacks.
    time.sleep(0.3)


def hunt_for(seconds: float, shards: Shards, words: list[str]) -> Shards:
    """Gives each thread a shard as it joins, for the time that is left."""
    while shards.running or not shards.count:
        left, threads = seconds - (time.monotonic() - shards.began), count_threads(shards.client)
        if not shards.count:
            shards.start(max(threads, 1), ANY_NUMBER_OF_SHARDS, words)
        elif threads > shards.count and left >= SHORTEST_HUNT_SECONDS:
            end = words.index("--") if "--" in words else len(words)
            shards.start(threads, ANY_NUMBER_OF_SHARDS, [*words[:end], f"--time={left:.0f}s", *words[end:]])
        pause()
        shards.collect()
    return shards


def divide(shards: Shards, words: list[str]) -> Shards:
    """Divides work of a fixed size among the threads, and again while the cluster is still filling."""
    while shards.running or not shards.count:
        threads = max(count_threads(shards.client), 1)
        is_young = time.monotonic() - shards.began < GROWTH_SECONDS
        if shards.count and threads >= GROWTH * shards.count and is_young and not shards.failures:
            shards.call_off()
            # A hunt's findings stay true, but C shards of different divisions don't merge.
            for attempt in shards.finished if words[0] == "c" else ():
                shutil.rmtree(shards.arrivals / attempt)
            shards = Shards(shards.client, shards.source, shards.arrivals)
        if not shards.count:
            shards.start(threads, threads, words)
        pause()
        shards.collect()
    return shards


def main(source: str, address: str, arrivals: str, seconds: str, *words: str) -> None:
    with connect(address) as client:
        shards = Shards(client, source, Path(arrivals))
        shards = (
            hunt_for(float(seconds), shards, list(words)) if float(seconds) else divide(shards, list(words))
        )
    if shards.failures:
        fail(shards.failures[0])
    if len(shards.untested) == shards.count:
        fail(shards.untested[1])


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except OSError as error:
        fail(f"the run on the cluster broke off: {error}")
