"""--cluster, on a Dask cluster of two workers that the tests start on the loopback address."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import dask
import pytest
from distributed import Client, LocalCluster

# It has one bug until the test makes the file `later`, and then only another.
TOOL = """
import os
def check(source):
    word, error = ("or", ValueError) if os.path.exists({later!r}) else ("if", KeyError)
    if word in source:
        raise error("no")
"""


@pytest.fixture(scope="module")
def cluster(casesmith_path):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", str(Path(casesmith_path).parent), prepend=os.pathsep)
        options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
        # On a busy machine, a killed worker takes longer to come back than Dask would wait.
        patient = dask.config.set({"distributed.deploy.lost-worker-timeout": "10m"})
        with patient, LocalCluster(n_workers=2, threads_per_worker=1, **options) as local:
            yield local


def wait_for(condition):
    for _ in range(1200):
        if result := condition():
            return result
        time.sleep(0.1)
    pytest.fail("it never happened")


def test_c_shards_on_a_cluster_give_the_suite_of_one_run(casesmith, cluster, tmp_path):
    source = "int up(int n) { return n > 4 ? 4 : n; }\nint low(int n) { return n < LOW ? LOW : n; }\n"
    (tmp_path / "two.c").write_text(source)
    (tmp_path / "signal.py").write_text("raise SystemExit('this is not the standard module')")
    casesmith("c", "gen", "two.c", "--out", "alone", "--", "-DLOW=2")
    casesmith("c", "gen", "two.c", "--out", "spread", "--cluster", cluster.scheduler_address, "--", "-DLOW=2")
    assert (tmp_path / "spread/test_two.c").read_text() == (tmp_path / "alone/test_two.c").read_text()
    assert not list(tmp_path.glob("spread/.shards*"))


def test_an_interrupted_run_leaves_the_suite_alone(casesmith_path, cluster, tmp_path):
    endless = "int endless(unsigned n) { while (n != 1) n = n % 2 ? 3 * n + 1 : n / 2; return 1; }"
    (tmp_path / "two.c").write_text(f"int quick(void) {{ return 1; }}\n{endless}\n")
    command = [casesmith_path, "c", "gen", "two.c", "--out", "out", "--all-paths", "--time", "5m"]
    command += ["--cluster", cluster.scheduler_address]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as run:
        assert any("is done" in line for line in run.stderr)
        run.send_signal(signal.SIGINT)
        assert "stopped before every shard was done" in run.stderr.read()
    assert run.returncode == 2
    assert list((tmp_path / "out").iterdir()) == []
    # The abandoned shard would hold its worker for a minute.
    with Client(cluster) as client:
        client.restart()


def test_a_wrong_call_on_a_worker_is_reported(casesmith, cluster):
    result = casesmith(
        "c", "gen", "absent.c", "--out", "out", "--cluster", cluster.scheduler_address, status=2
    )
    assert "absent.c" in result.stderr
    assert "Traceback" not in result.stderr


def test_a_hunt_is_judged_as_a_whole_and_not_shard_by_shard(casesmith, cluster, tmp_path):
    (tmp_path / "idle.py").write_text("def fix(text): return text\n")
    hunt = ["py", "hunt", "idle.py:fix", "--count=1", "--seed=1", "--cluster", cluster.scheduler_address]
    assert casesmith(*hunt, "--role=linter", "--format=json").json["programs"] == 1
    assert "changed none of 1" in casesmith(*hunt, "--role=fixer", "--out=other", status=2).stderr


def test_a_killed_worker_loses_no_finding(casesmith_path, cluster, tmp_path):
    (tmp_path / "picky.py").write_text(TOOL.format(later=str(tmp_path / "later")))
    command = [casesmith_path, "py", "hunt", "picky.py:check", "--role=linter", "--time=5m", "--format=json"]
    command += ["--python", sys.executable, "--cluster", cluster.scheduler_address]

    def attempts():
        arrived = (
            folder.name for shards in tmp_path.glob("findings/.shards*") for folder in shards.iterdir()
        )
        return {name.removesuffix("-old") for name in arrived if not name.startswith(".")}

    with Client(cluster) as client, subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as hunt:
        try:
            first = wait_for(lambda: len(found := attempts()) == 2 and found)
            (tmp_path / "later").touch()
            # Both die, so that nothing that is left could find the first bug again.
            for worker in client.run(os.getpid).values():
                os.kill(worker, signal.SIGKILL)
            wait_for(lambda: attempts() - first)
        finally:
            hunt.send_signal(signal.SIGINT)
        signatures = " ".join(finding["signature"] for finding in json.load(hunt.stdout)["findings"])
    assert hunt.returncode == 1
    assert "KeyError" in signatures
    assert "ValueError" in signatures


@pytest.mark.parametrize("job", ["hunt", "c"])
def test_a_worker_that_joins_late_gets_a_shard(casesmith_path, cluster, tmp_path, job):
    endless = "(unsigned n) { while (n != 1) n = n % 2 ? 3 * n + 1 : n / 2; return 1; }\n"
    (tmp_path / "three.c").write_text("".join(f"int {name}{endless}" for name in "abc"))
    words = {"hunt": ["py", "hunt", "mccabe"], "c": ["c", "gen", "three.c", "--all-paths", "--out=out"]}[job]
    command = [casesmith_path, *words, "--time=5m", "--cluster", cluster.scheduler_address]
    with (
        Client(cluster) as client,
        subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as run,
    ):
        try:
            assert any("running 2 shards" in line for line in run.stderr)
            cluster.scale(3)
            assert any("running 3 shards" in line for line in run.stderr)
            wait_for(lambda: sum(map(bool, client.processing().values())) == 3)
        finally:
            run.send_signal(signal.SIGINT)
            run.wait()
            cluster.scale(2)
            wait_for(lambda: len(client.nthreads()) == 2)
            client.restart()


def test_the_client_may_have_another_python_than_the_cluster(casesmith, cluster, tmp_path, need):
    other = need("python3.12" if sys.version_info[:2] != (3, 12) else "python3.13")
    (tmp_path / "one.c").write_text("int up(int n) { return n > 4; }\nint low(int n) { return n < 4; }\n")
    (tmp_path / "arrived").mkdir()
    sources = Path(__file__).parent.parent / "python/casesmith"
    client, shard = ((sources / name).read_text() for name in ("_cluster.py", "_cluster_shard.py"))
    command = [other, "-c", client, shard, cluster.scheduler_address, "arrived", "0", "c", "gen", "one.c"]
    # Dask and what it needs work without their compiled parts, so any Python can borrow our copy.
    env = {"PYTHONPATH": str(Path(dask.__file__).parent.parent), "PYTHONDONTWRITEBYTECODE": "1"}
    subprocess.run(command, cwd=tmp_path, env=env, check=True)
    casesmith("c", "merge", *(tmp_path / "arrived").iterdir(), "--out", "out")
    assert all(name in (tmp_path / "out/test_one.c").read_text() for name in ("test_up", "test_low"))


def test_an_address_that_is_no_cluster_is_named(casesmith):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        impatient = {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "1s"}
        result = casesmith("py", "hunt", "--cluster", address, status=2, env=impatient)
    assert f"cannot use the Dask cluster at {address}" in result.stderr
