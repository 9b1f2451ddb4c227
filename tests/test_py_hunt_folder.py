"""The findings folder: repeatable, resumable, mergeable, and safe from faults."""

import json
import resource
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

TOOL = ["faulty:crashes_twice", "--role", "linter", "--layout", "plain", "--with", "lambda,assert"]


@pytest.fixture(autouse=True)
def faulty(tmp_path):
    return Path(shutil.copy(Path(__file__).parent / "tools/faulty.py", tmp_path))


@pytest.fixture
def hunt(casesmith):
    def run(*arguments, count=200, status=1, **options):
        common = ["--seed", 1, "--count", count, "--format", "json"]
        return casesmith("py", "hunt", *TOOL, *arguments, *common, status=status, **options)

    return run


@pytest.fixture
def running_hunt(casesmith_path, tmp_path):
    """A hunt that has found both bugs and is still going."""
    command = [casesmith_path, "py", "hunt", *TOOL, "--jobs", "1", "--time", "5m", "--format", "json"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as process:
        while len(list(tmp_path.glob("findings/[!.]*/*/case.py"))) < 2:
            assert process.poll() is None
            time.sleep(0.02)
        yield process
        process.kill()


def cases_in(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.glob("[!.]*/*/case.py")}


def test_the_result_does_not_depend_on_the_jobs(hunt, tmp_path):
    outputs, strategy = [], "swarm,steering,targeting,coverage"
    for jobs in (1, 3):
        outputs.append(hunt("faulty:grows", "--jobs", jobs, "--strategy", strategy, count=400).stdout)
        shutil.rmtree(tmp_path / "findings")
    assert outputs[0] == outputs[1]


def test_a_second_run_goes_on_with_new_programs(hunt, tmp_path):
    first = hunt("--save-programs", "first").json["findings"]
    second = hunt("--save-programs", "second").json["findings"]
    assert [finding["file"] for finding in first] == [finding["file"] for finding in second]
    assert all(old["count"] < new["count"] for old, new in zip(first, second, strict=True))
    one, other = (
        {path.read_bytes() for path in (tmp_path / run).rglob("*.py")} for run in ("first", "second")
    )
    assert len(one & other) < len(one) / 4


def test_a_second_run_sets_aside_what_has_been_fixed(hunt, faulty, tmp_path):
    lambda_bug, assert_bug = hunt().json["findings"]
    faulty.write_text(f"{faulty.read_text()}\ncrashes_twice = crashes\n")
    second = hunt()
    assert [finding["file"] for finding in second.json["findings"]] == [lambda_bug["file"]]
    assert f"no longer has `{assert_bug['signature']}`" in second.stderr
    assert list(cases_in(tmp_path / "findings/.fixed").values()) == [b"assert a"]
    faulty.write_text(f"{faulty.read_text()}\ncrashes_twice = echo\n")
    assert hunt(status=0).json["findings"] == []


def test_a_drawn_seed_is_printed(casesmith):
    result = casesmith("py", "hunt", "faulty:echo", "--count", 1, "--format", "json")
    assert f"--seed {result.json['seed']}" in result.stderr


def test_a_killed_hunt_resumes_with_every_finding(hunt, running_hunt, tmp_path):
    running_hunt.kill()
    running_hunt.wait()
    before = cases_in(tmp_path / "findings")
    assert len(hunt(count=0).json["findings"]) == len(before) == 2
    assert cases_in(tmp_path / "findings") == before


def test_ctrl_c_ends_a_hunt_with_its_result(running_hunt):
    running_hunt.send_signal(signal.SIGINT)
    assert len(json.load(running_hunt.stdout)["findings"]) == 2
    assert running_hunt.wait() == 1


@pytest.mark.usefixtures("running_hunt")
def test_two_runs_cannot_share_a_folder(hunt):
    assert "another run is using findings" in hunt(status=2).stderr


def test_a_folder_that_cannot_be_made_is_named(hunt):
    assert "cannot make the folder faulty.py/out" in hunt("--out", "faulty.py/out", status=2).stderr


def test_a_write_that_fails_loses_nothing(hunt, casesmith_path, tmp_path):
    def allow_only_tiny_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    found = hunt().json["findings"]
    command = [casesmith_path, "py", "hunt", *TOOL, "--count", "50"]
    done = subprocess.run(
        command, cwd=tmp_path, capture_output=True, text=True, preexec_fn=allow_only_tiny_files
    )
    assert done.returncode == 2
    assert "cannot write findings/" in done.stderr
    assert hunt(count=0).json["findings"] == found


def test_a_damaged_record_is_named_and_left_alone(hunt, tmp_path):
    record = (tmp_path / hunt().json["findings"][0]["file"]).with_name("finding.json")
    record.write_text("{")
    assert "finding.json is damaged" in hunt(status=2).stderr
    assert record.read_text() == "{"


def test_only_findings_outside_the_baseline_fail_the_run(hunt, tmp_path):
    (tmp_path / "known.json").write_text(hunt("--out", "old").stdout)
    for baseline in ("old", "old/baseline.txt", "known.json"):
        assert not any(finding["new"] for finding in hunt("--baseline", baseline, status=0).json["findings"])
    lines = (tmp_path / "old/baseline.txt").read_text().splitlines()
    (tmp_path / "part.txt").write_bytes("\r\n".join(["\ufeff", *lines[:-1]]).encode())
    assert [finding["new"] for finding in hunt("--baseline", "part.txt").json["findings"]] == [False, True]


def test_shards_merge_without_duplicates(casesmith, hunt, tmp_path):
    shards = [hunt("--shard", f"{number}/2", "--out", f"é {number}", count=401).json for number in (1, 2)]
    for _ in range(2):
        merged = casesmith("py", "merge", "é 1", "é 2", "--format", "json", status=1).json
        assert merged["programs"] == 401
        counts = [[finding["count"] for finding in shard["findings"]] for shard in shards]
        assert [finding["count"] for finding in merged["findings"]] == list(
            map(sum, zip(*counts, strict=True))
        )
    assert cases_in(tmp_path / "findings") == cases_in(tmp_path / "é 1")


def test_replay_says_which_findings_are_fixed(casesmith, hunt, faulty):
    def statuses(status):
        findings = casesmith("py", "replay", "findings", "--format", "json", status=status).json["findings"]
        return [finding["status"] for finding in findings]

    hunt()
    assert statuses(1) == ["failing", "failing"]
    for replacement, status, expected in [
        ("crashes", 1, ["failing", "fixed"]),
        ("refuses", 1, ["changed", "fixed"]),
        ("echo", 0, ["fixed", "fixed"]),
        ("absent", 2, ["unchecked", "unchecked"]),
    ]:
        with faulty.open("a") as file:
            file.write(f"\ncrashes_twice = {replacement}\n")
        assert statuses(status) == expected


def test_replay_needs_a_findings_folder(casesmith):
    assert "not a findings folder" in casesmith("py", "replay", ".", status=2).stderr


def test_sigterm_ends_a_hunt_in_good_order(running_hunt):
    running_hunt.terminate()
    assert len(json.loads(running_hunt.communicate()[0])["findings"]) == 2


def test_quotes_that_a_command_needs_stay(casesmith):
    command = f"""{sys.executable} -S -c "open('{{}}').close()" """
    options = ["--role", "linter", "--seed", 1, "--count", 2, "--format", "json"]
    assert casesmith("py", "hunt", "--cmd", command, *options, status=0).json["programs"] == 2


def test_a_finding_that_depends_on_the_limits_is_not_set_aside(hunt, faulty, tmp_path):
    hunt()
    hang, memory = tmp_path.glob("findings/[!.]*/*/finding.json")
    for path, change in [(hang, {"property": "hang"}), (memory, {"signature": "crash: MemoryError"})]:
        path.write_text(json.dumps(json.loads(path.read_text()) | change))
    faulty.write_text(f"{faulty.read_text()}\ncrashes_twice = echo\n")
    assert len(hunt(count=1).json["findings"]) == 2


def test_a_waiting_failure_starts_no_tool_that_is_not_hunted(hunt, tmp_path):
    hunt()
    finding = json.loads(next(tmp_path.glob("findings/[!.]*/*/finding.json")).read_text())
    settings = {"command": f"touch {tmp_path}/ran; cat", "role": "formatter", "folder": str(tmp_path)}
    setup = finding["setup"] | {"then": {"name": "other", "adapter": "command", "settings": settings}}
    failure = {name: finding[name] for name in ("tool", "property", "summary", "rank", "detail")}
    failure |= {"setup": setup, "signature": "crash: other", "family": "crash", "exact": True, "causes": []}
    waiting = [{"failure": failure, "program": "a", "count": 7}]
    path = tmp_path / "findings/hunt.json"
    state = json.loads(path.read_text())
    state["tools"][finding["tool"]]["waiting"] = waiting
    path.write_text(json.dumps(state))
    hunt()
    assert not (tmp_path / "ran").exists()
    assert json.loads(path.read_text())["tools"][finding["tool"]]["waiting"] == waiting
