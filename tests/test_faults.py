"""Faults that several commands meet alike: limits on size, bad folders, and being killed."""

import fcntl
import os
import resource
import select
import shutil
import subprocess

import pytest

SOURCE = "int up(int n) { return n > 4 ? 4 : n; }\n"


@pytest.mark.parametrize(
    ("file", "megabytes", "command", "limit"),
    [
        ("casesmith.toml", 300, "c gen lib.c", "256"),
        ("found/hunt.json", 300, "report found", "256"),
    ],
)
def test_a_file_over_its_limit_is_refused(casesmith, tmp_path, file, megabytes, command, limit):
    (tmp_path / "lib.c").write_text(SOURCE)
    (tmp_path / file).parent.mkdir(exist_ok=True)
    with (tmp_path / file).open("wb") as sparse:
        sparse.truncate(megabytes << 20)
    assert limit in casesmith(*command.split(), status=2).stderr


def test_settings_saved_on_windows_are_read(project):
    project.source(SOURCE)
    (project.folder / "casesmith.toml").write_bytes(b"\xef\xbb\xbf# caf\xe9\r\n[functions.up]\r\nargs = '3'")
    assert [test["inputs"] for test in project.functions()["up"]["tests"]] == [{"n": 3}]


@pytest.fixture(params=["py", "c"])
def merge(request, casesmith, tmp_path, hunt_sample):
    """The words of a merge into `out`, which has been made once."""
    if request.param == "py":
        shutil.copytree(hunt_sample, tmp_path / "shard")
    else:
        (tmp_path / "lib.c").write_text(SOURCE)
        casesmith("c", "gen", "lib.c", "--shard", "1/1", "--out", "shard")
    words = [request.param, "merge", "shard", "--out", "out"]
    casesmith(*words, status=[0, 1])
    return words


def files_in(folder):
    return {path: path.read_bytes() for path in folder.glob("[!.]*") if path.is_file()}


def test_a_merge_on_a_full_disk_loses_nothing(casesmith_path, merge, tmp_path):
    before = files_in(tmp_path / "out")
    (tmp_path / "out/report.html").unlink()

    def fill():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))

    command = ["sh", "-c", 'trap "" XFSZ; exec "$@"', "sh", casesmith_path, *merge]
    done = subprocess.run(command, cwd=tmp_path, preexec_fn=fill, capture_output=True, text=True)
    assert (done.returncode, "Traceback" in done.stderr) == (2, False), done.stderr
    before.pop(tmp_path / "out/report.html")
    assert before.items() <= files_in(tmp_path / "out").items()


def test_a_merge_into_a_busy_or_blocked_folder_is_refused(casesmith, merge, tmp_path):
    lock = next((tmp_path / "out").glob(".*lock"), tmp_path / "out")
    handle = os.open(lock, os.O_RDONLY)
    fcntl.flock(handle, fcntl.LOCK_EX)
    assert "another" in casesmith(*merge, status=2).stderr
    os.close(handle)
    (tmp_path / "blocked").touch()
    assert "blocked" in casesmith(*merge[:-1], "blocked/out", status=2).stderr


@pytest.mark.parametrize(
    ("words", "variable"),
    [
        (["c", "gen", "lib.c"], "CASESMITH_CLANG"),
        (["py", "gen", "--python", "./stuck"], "UNUSED"),
        (["py", "reduce", "lib.c", "--test", "./stuck {}"], "UNUSED"),
    ],
)
def test_no_child_outlives_a_kill(casesmith_path, tmp_path, words, variable):
    (tmp_path / "lib.c").write_text(SOURCE)
    stuck, alive = tmp_path / "stuck", tmp_path / "alive"
    # casesmith needs a moment to tell its watchdog of a new child.
    stuck.write_text(f"#!/bin/sh\nsleep 1; exec sleep 300 3>{alive}\n")
    stuck.chmod(0o755)
    os.mkfifo(alive)
    command, env = [casesmith_path, *words], {**os.environ, variable: str(stuck)}
    # Opening the pipe waits for the child, and reading it for the child's end.
    with subprocess.Popen(command, cwd=tmp_path, env=env) as run, alive.open() as pipe:
        run.kill()
        assert select.select([pipe], [], [], 60)[0]
        assert pipe.read() == ""
