"""A hunt ends when it is told to, whatever its tools do, and leaves nothing behind."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from processes import is_running

# It starts a child, says which processes it has, and never answers.
STUCK = """
import os, pathlib, subprocess, time

def stick():
    child = subprocess.Popen(["sleep", "1000"])
    pathlib.Path(__file__).with_name("partial").write_text(f"{os.getpid()} {child.pid}")
    pathlib.Path(__file__).with_name("partial").rename(pathlib.Path(__file__).with_name("stuck"))
    time.sleep(1000)

def check(source):
    if not source.startswith("value = 1"):
        stick()
"""
CALL = ["stuck.py:check", "--role", "linter", "--timeout", "1h", "--jobs", "1", "--format", "json"]
PATIENCE = 120


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture
def scratch(tmp_path):
    (tmp_path / "it's é *\n$HOME").mkdir()
    return tmp_path / "it's é *\n$HOME"


@pytest.fixture
def start(casesmith_path, tmp_path, scratch):
    """Starts a hunt as a shell starts a background job, with Ctrl-C ignored."""
    started = []

    def run(*arguments, tool=STUCK):
        (tmp_path / "stuck.py").write_text(tool)
        process = subprocess.Popen(
            [casesmith_path, "py", "hunt", *CALL, *arguments],
            cwd=tmp_path,
            env={**os.environ, "TMPDIR": str(scratch)},
            stdout=subprocess.PIPE,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_IGN),
        )
        started.append(process)
        return process

    yield run
    for process in started:
        process.kill()
        process.communicate()


def assert_nothing_is_left(tmp_path, scratch):
    wait_until(lambda: not any(map(is_running, (tmp_path / "stuck").read_text().split())))
    wait_until(lambda: not list(scratch.iterdir()))


def test_the_time_limit_ends_a_tool_that_is_stuck(start, tmp_path, scratch):
    hunt = start("--time", "2s")
    assert json.loads(hunt.communicate(timeout=PATIENCE)[0])["programs"] == 0
    assert_nothing_is_left(tmp_path, scratch)


def test_ctrl_c_ends_a_tool_that_is_stuck_as_it_starts(start, tmp_path, scratch):
    hunt = start(tool=f"{STUCK}\nstick()\n")
    wait_until((tmp_path / "stuck").exists)
    hunt.send_signal(signal.SIGINT)
    assert json.loads(hunt.communicate(timeout=PATIENCE)[0])["tools"] == []
    assert_nothing_is_left(tmp_path, scratch)


def test_ctrl_c_ends_a_hunt_that_is_loading_its_corpus(start, tmp_path):
    os.mkfifo(tmp_path / "endless.py")
    hunt = start("--corpus", "endless.py")
    with (tmp_path / "endless.py").open("w"):
        hunt.send_signal(signal.SIGINT)
        assert hunt.wait(PATIENCE) == -signal.SIGINT


def test_a_killed_hunt_leaves_no_process_and_no_scratch_folder(start, tmp_path, scratch):
    hunt = start()
    wait_until((tmp_path / "stuck").exists)
    assert list(scratch.iterdir())
    hunt.kill()
    assert_nothing_is_left(tmp_path, scratch)


@pytest.mark.parametrize(
    ("tool", "message"),
    [
        ("import os; os.abort()", "on a trivial program, the interpreter was killed by SIGABRT"),
        ("raise KeyError('\\x1b[2J'.center(9))", "cannot use `broken.check`: KeyError"),
        ("raise OSError('\\x1b[2J')", "cannot use `broken.check`: OSError: ␛[2J"),
        ("check = (", "cannot use `broken.check`: SyntaxError"),
    ],
)
def test_a_tool_that_cannot_start_gets_one_message(casesmith, tmp_path, tool, message):
    (tmp_path / "broken.py").write_text(tool)
    errors = casesmith("py", "hunt", "broken.py:check", "--seed", 1, status=2).stderr
    assert message in errors
    assert not any(part in errors for part in ("\x1b", "casesmith_worker", "Traceback"))
    assert not (tmp_path / "findings").exists()


def test_a_scratch_folder_that_cannot_be_made_is_named(casesmith, tmp_path):
    errors = casesmith("py", "hunt", "mccabe", status=2, env={"TMPDIR": str(tmp_path / "absent")}).stderr
    assert f"cannot make a folder in {tmp_path / 'absent'}" in errors


def test_a_tool_that_got_no_program_is_named(casesmith, tmp_path):
    (tmp_path / "other.lark").write_text('start: "fn " /[a-z]/ "() -> {}"\n')
    errors = casesmith(
        "py", "hunt", "mccabe", "--grammar", "other.lark", "-n", 1, "--jobs", 1, status=2
    ).stderr
    assert "mccabe was never run" in errors


def test_hostile_names_stay_text(casesmith, tmp_path, scratch):
    folder = tmp_path / "é \"'`touch escaped`$(touch escaped)"
    folder.mkdir()
    (folder / "my tool.sh").write_text('if grep -q lambda "$1"; then printf "\\033[2J\\n# x" >&2; exit 3; fi')
    call = ["--cmd", "sh 'my tool.sh' '{}'", "--role", "linter", "--layout", "plain", "--node", "Lambda"]
    result = casesmith("py", "hunt", *call, "-n", 1, status=1, cwd=folder, env={"TMPDIR": str(scratch)})
    [repro] = folder.glob("findings/*/*/repro.py")
    assert "\x1b" not in result.stdout + result.stderr + repro.with_name("report.md").read_text()
    assert b"exit status 3" in subprocess.run([sys.executable, repro], cwd=folder, capture_output=True).stderr
    assert not list(Path(tmp_path).rglob("escaped"))


def test_a_command_that_goes_missing_is_no_finding(casesmith, tmp_path):
    tool = tmp_path / "tool.sh"
    tool.write_text('#!/bin/sh\nif grep -q lambda "$1"; then rm "$0"; fi\n')
    tool.chmod(0o755)
    programs = ["--layout", "plain", "--node", "Lambda", "--count", 4, "--seed", 1, "--jobs", 1]
    result = casesmith("py", "hunt", "--cmd", "./tool.sh {}", "--role", "linter", *programs, status=2)
    assert "the shell could not start it" in result.stderr
    assert not list(tmp_path.glob("findings/*/*/case.py"))


def test_a_package_that_goes_missing_is_no_finding(casesmith, tmp_path):
    (tmp_path / "gone").mkdir()
    (tmp_path / "gone/__init__.py").write_text(
        "import shutil\n"
        "def check(text):\n"
        "    if 'lambda' in text:\n"
        "        shutil.rmtree(__path__[0], ignore_errors=True)\n"
        "        import gone.lambdas\n"
    )
    programs = ["--layout", "plain", "--node", "Lambda", "--count", 4, "--seed", 1, "--jobs", 1]
    assert "gone" in casesmith("py", "hunt", "gone:check", "--role", "linter", *programs, status=2).stderr
    assert not list(tmp_path.glob("findings/*/*/case.py"))


@pytest.mark.parametrize(
    ("waste", "is_replaced"),
    [
        ("kept.append(bytearray(b'x') * 400_000)", True),
        ("gc.disable(); ring = [[] for _ in range(6000)]; ring.append(ring)", False),
    ],
    ids=["leak", "garbage"],
)
def test_a_tool_that_grows_with_each_program_never_runs_out_of_memory(
    casesmith, tmp_path, waste, is_replaced
):
    starts = tmp_path / "starts"
    (tmp_path / "grows.py").write_text(
        f"import gc\nkept = []\nprint(file=open({str(starts)!r}, 'a'))\ndef check(text):\n    {waste}\n"
    )
    programs = ["--layout", "plain", "--size", 200, "--count", 1000, "--seed", 1, "--jobs", 1]
    result = casesmith("py", "hunt", "grows.py:check", "--role", "linter", "--memory", 256, *programs)
    assert "did not happen again" not in result.stderr
    assert (len(starts.read_text()) > 1) == is_replaced
