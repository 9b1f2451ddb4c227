"""Each property fires on a tool with that fault, and stays silent on a correct one."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

PLAIN = ["--layout", "plain", "--with", "lambda"]


@pytest.fixture(autouse=True)
def faulty(tmp_path):
    return Path(shutil.copy(Path(__file__).parent / "tools/faulty.py", tmp_path))


@pytest.fixture
def hunt(casesmith):
    def run(*arguments, count=150, status=1, **options):
        common = ["--seed", 1, "--count", count, "--jobs", 1, "--format", "json"]
        return casesmith("py", "hunt", *arguments, *common, status=status, **options)

    return run


def repro_status(folder, finding):
    return subprocess.run([sys.executable, "-B", folder / finding["repro"]], capture_output=True).returncode


@pytest.mark.parametrize(
    ("tool", "role", "signature"),
    [
        ("crashes", "linter", "crash: KeyError in faulty.py:crashes"),
        ("dies", "linter", "crash: killed by SIGSEGV in faulty.py:dies"),
        ("hoards", "linter", "crash: MemoryError"),
        ("refuses", "parser", "refusal: no lambdas here"),
        ("grows", "parser", "round-trip: adds a line break before the end"),
        ("breaks_the_code", "formatter", "invalid-output: "),
        ("changes_the_meaning", "formatter", "meaning: a block gets longer"),
        ("adds_lint", "fixer", "lint: UnusedImport"),
        ("adds_blanks", "formatter", "trailing-blanks: "),
        ("grows", "formatter", "stability: adds a blank line before the end"),
    ],
)
def test_a_fault_gives_one_minimal_finding_whose_repro_fails_until_it_is_fixed(
    hunt, tmp_path, faulty, tool, role, signature
):
    [finding] = hunt(f"faulty:{tool}", "--role", role, *PLAIN, count=30).json["findings"]
    assert finding["signature"].startswith(signature)
    assert (tmp_path / finding["file"]).read_bytes() == b"lambda:a"
    assert "casesmith" not in (tmp_path / finding["repro"]).read_text()
    assert repro_status(tmp_path, finding) != 0
    faulty.write_text(f"{faulty.read_text()}\n{tool} = echo\n")
    assert repro_status(tmp_path, finding) == 0


def test_a_lost_comment_is_found(hunt, tmp_path):
    arguments = ["faulty:drops_comments", "--role", "formatter", "--layout", "plain", "--with", "comment"]
    [finding] = hunt(*arguments).json["findings"]
    assert finding["property"] == "comments"
    assert finding["bytes"] == 2
    assert repro_status(tmp_path, finding) != 0


@pytest.mark.parametrize("tool", ["hangs", "sleeps"])
def test_a_hang_is_a_finding_and_the_hunt_goes_on(hunt, tmp_path, tool):
    arguments = [
        f"faulty:{tool}",
        "--role",
        "linter",
        "--timeout",
        "0.1",
        "--size",
        3,
        "--node",
        "Lambda",
        *PLAIN,
    ]
    report = hunt(*arguments, count=2).json
    [finding] = report["findings"]
    assert (report["programs"], finding["property"]) == (2, "hang")
    assert finding["bytes"] < 20
    assert repro_status(tmp_path, finding) != 0


@pytest.mark.parametrize(("tool", "name"), [("hangs_on_its_output", "hang"), ("dies_on_its_output", "crash")])
def test_a_death_in_the_second_pass_is_a_finding_on_the_output(hunt, tmp_path, tool, name):
    tiny = ["--timeout", "0.2", "--size", 3, "--node", "Lambda", *PLAIN]
    [finding] = hunt(f"faulty:{tool}", "--role", "formatter", *tiny, count=1).json["findings"]
    assert (finding["property"], (tmp_path / finding["file"]).read_bytes()) == (name, b"#seen")
    assert repro_status(tmp_path, finding) != 0


def test_the_repro_of_a_memory_error_sets_the_limit(hunt, tmp_path):
    arguments = ["faulty:takes_300_megabytes", "--role", "linter", "--memory", 256, "--node", "Lambda"]
    [finding] = hunt(*arguments, "--size", 3, *PLAIN, count=1).json["findings"]
    assert finding["signature"] == "crash: MemoryError"
    assert repro_status(tmp_path, finding) != 0


def test_a_mistake_in_reading_lines_is_one_finding_under_any_property(hunt):
    findings = hunt("faulty:trips_on_a_lone_cr", "--role", "formatter", "--with", "cr", count=100).json[
        "findings"
    ]
    assert [finding["signature"] for finding in findings] == ["text: needs a lone carriage return"]


def test_a_batch_gives_what_ruff_gives_for_each_file():
    from casesmith.worker.hunt.tools.ruff_format import run_batch, run_ruff_format

    options = {"line_length": 88, "flags": [], "target": 11}
    for sources in ([b"a  =  [1,2]\n" * 9, b"b = (", b"c\n"], [b"d( )", b"", b"\n\n1 +", b"e;f"]):
        for source, result in zip(sources, run_batch(sources, **options), strict=True):
            try:
                alone = run_ruff_format(source, **options)
            except SyntaxError as refusal:
                alone = refusal
            assert repr(result) == repr(alone)


def test_a_native_tool_gets_exactly_its_count(casesmith_path, tmp_path):
    command = [casesmith_path, "py", "hunt", "ruff-format", "--size", "20", "--seed", "1", "--count", "150"]
    done = subprocess.run([*command, "--format", "json"], cwd=tmp_path, capture_output=True, text=True)
    report = json.loads(done.stdout)
    assert (report["programs"], done.returncode) == (150, 1 if report["findings"] else 0), done.stderr


def test_formatters_that_never_settle_together_are_found(hunt, tmp_path):
    tools = ["faulty:wants_left_last", "faulty:wants_right_last", "--role", "formatter", *PLAIN]
    findings = hunt(*tools, count=300).json["findings"]
    assert {finding["property"] for finding in findings} == {"composition"}
    assert repro_status(tmp_path, findings[0]) != 0


@pytest.mark.parametrize(("tool", "role"), [("tidy", "formatter"), ("echo", "parser"), ("quiet", "linter")])
def test_a_correct_tool_gives_nothing(hunt, tool, role):
    report = hunt(f"faulty:{tool}", "--role", role, count=300, status=0).json
    assert (report["programs"], report["findings"]) == (300, [])


def test_two_bugs_in_one_tool_stay_two(hunt, tmp_path):
    findings = hunt("faulty.py:crashes_twice", *PLAIN, count=300).json["findings"]
    assert {(tmp_path / finding["file"]).read_bytes() for finding in findings} == {b"lambda:a", b"assert a"}


def test_a_failure_that_a_fresh_process_does_not_have_is_not_reported(hunt):
    result = hunt("faulty:crashes_when_tired", *PLAIN, status=0)
    assert result.json["tools"][0]["unconfirmed"] > 0
    assert "did not happen again" in result.stderr


def test_steering_keeps_most_programs_clear_of_a_shallow_bug(hunt):
    def hits_so_far(strategy):
        arguments = ["faulty:crashes_on_a_form_feed", "--role", "linter", "--strategy", strategy]
        return hunt(*arguments, count=1500).json["findings"][0]["count"]

    # The first run learns what to avoid and leaves it in the folder, but does not avoid it.
    unsteered = hits_so_far("swarm")
    assert hits_so_far("swarm,steering") - unsteered < 0.6 * unsteered


@pytest.mark.parametrize("version", ["3.11", "3.13"], ids=["settrace", "monitoring"])
def test_coverage_feedback_breeds_from_the_programs_that_reach_new_branches(hunt, tmp_path, need, version):
    def descendants(strategy):
        """Later programs that share a long line with one of the first batch."""
        arguments = ["--strategy", strategy, "--python", need(f"python{version}"), "--size", 40]
        arguments += ["--layout", "plain"]
        hunt("faulty:tidy", *arguments, "--out", strategy, "--save-programs", strategy, count=250, status=0)
        paths = sorted((tmp_path / strategy).glob("*/0*.py"))
        lines = [{line for line in path.read_bytes().splitlines() if len(line.split()) > 3} for path in paths]
        return sum(bool(later & set().union(*lines[:8])) for later in lines[8:])

    assert descendants("swarm,coverage") > 10 + 2 * descendants("swarm")


@pytest.mark.parametrize("file", ["{}", ""])
def test_a_command_may_rewrite_a_file_or_be_a_filter(hunt, tmp_path, file):
    command = f"{sys.executable} -S faulty.py changes_the_meaning {file}"
    result = hunt("--cmd", command, "--node", "Lambda", "--layout", "plain", "--size", 4, count=2)
    [finding] = result.json["findings"]
    assert (finding["tool"], finding["property"]) == ("faulty", "meaning")
    assert "taken to be a formatter" in result.stderr
    assert repro_status(tmp_path, finding) != 0


def test_a_command_that_lints_may_complain_but_not_die(hunt):
    command = "if grep -q lambda {}; then kill -ABRT $$; fi; exit 1"
    [finding] = hunt("--cmd", command, "--role", "linter", *PLAIN).json["findings"]
    assert finding["signature"] == "crash: killed by SIGABRT"


def test_a_tool_writes_only_in_a_scratch_folder(hunt, tmp_path):
    (tmp_path / "temporary files").mkdir()
    environment = {"HOME": str(tmp_path), "TMPDIR": str(tmp_path / "temporary files")}
    for tool in ("faulty:litters", "faulty:wanders"):
        hunt(tool, count=20, status=0, env=environment)
    assert {path.name for path in tmp_path.iterdir()} == {"faulty.py", "findings", "temporary files"}
    assert not list((tmp_path / "temporary files").iterdir())


def test_a_diff_marks_only_what_cannot_be_seen():
    from casesmith.worker.hunt.shapes import diff

    lines = diff(b"'\\''\"\x0c \r\n\xe9\xe2\x80\xae", "é\n".encode()).splitlines()
    assert lines[3:] == ["-'\\''\"␌·␍", "-\\xe9\\u202e  (no line end)", "+é"]


def test_a_tools_message_stays_text(hunt, tmp_path):
    [finding] = hunt("faulty:crashes", *PLAIN, count=60).json["findings"]
    report = (tmp_path / finding["report"]).read_text()
    assert "\x1b" not in report
    assert "````text\nTraceback" in report


def test_the_worker_runs_on_the_oldest_python(hunt, need, tmp_path):
    python = need("python3.8")
    [finding] = hunt("faulty:changes_the_meaning", "--python", python, *PLAIN, count=60).json["findings"]
    done = subprocess.run([python, tmp_path / finding["repro"]], capture_output=True, text=True)
    assert done.stderr == "faulty.changes_the_meaning changes the meaning of the code\n"


def test_python_39_disagrees_with_its_old_parser(hunt, need, tmp_path):
    pythons = ["--python", need("python3.9"), "--python", need("python3.9")]
    layout = ["--layout", "plain", "--with", "semicolon,one-line-suite", "--node", "If", "--size", 5]
    findings = hunt("interpreters", *pythons, *layout, count=30).json["findings"]
    assert {finding["tool"] for finding in findings} == {"python3.9-vs-oldparser"}
    assert findings[0]["property"] == "agreement"
    assert repro_status(tmp_path, findings[0]) != 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["blakc"], "did you mean `black`"),
        (["faulty:nothing"], "has no attribute 'nothing'"),
        (["absent.py:run"], "there is no file absent.py"),
        (["--cmd", "mv", "--role", "formatter"], "put {} where it takes a file"),
        (["absent:run"], "No module named 'absent'"),
        (["faulty:quiet", "--role", "formatter"], "must return the new program"),
        (["--cmd", "no-such-command {}"], "status 127"),
        (["--cmd", "'open {}"], "quotes closed"),
        (["black", "--role", "linter"], "--role is for your own tool"),
        (["black", "--shard", "3/2"], "I from 1 to N"),
        (["black", "--baseline", "absent.txt"], "cannot read absent.txt"),
        (["black", "--baseline", "faulty.py"], "line 1 should be a tool"),
        (["faulty:echo", "--start", "eval"], "whole files"),
        (["faulty:fills_the_disk", *PLAIN], "No space left on device"),
    ],
)
def test_a_wrong_call_gets_one_message(hunt, arguments, message):
    errors = hunt(*arguments, status=2).stderr
    assert message in errors
    assert "Traceback" not in errors


def test_a_tool_that_is_not_installed_is_named(hunt, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    assert "`black` is not installed" in hunt("black", "--python", "bare/bin/python", status=2).stderr


def test_a_tool_that_keeps_all_the_memory_does_not_end_the_hunt(hunt, tmp_path):
    (tmp_path / "greedy.py").write_text(
        "kept = []\n"
        "def check(text):\n"
        "    for power in range(30, 5, -1) if 'lambda' in text else ():\n"
        "        try:\n"
        "            while True:\n"
        "                kept.append(bytes(1 << power))\n"
        "        except MemoryError:\n"
        "            pass\n"
        "    if 'lambda' in text:\n"
        "        raise MemoryError\n"
    )
    tiny = ["--layout", "plain", "--node", "Lambda", "--size", 3]
    findings = hunt("greedy.py:check", "--role", "linter", "--memory", 256, *tiny, count=2).json["findings"]
    assert {(tmp_path / finding["file"]).read_text()[:6] for finding in findings} == {"lambda"}
    assert [finding["signature"] for finding in findings] == ["crash: MemoryError"]


def test_pypy_can_host_a_tool(hunt, need, tmp_path):
    (tmp_path / "picky.py").write_text("def check(text):\n    assert 'lambda' not in text\n")
    options = ["--role", "linter", "--python", need("pypy3"), "--node", "Lambda", *PLAIN]
    (finding,) = hunt("picky.py:check", *options, count=4).json["findings"]
    assert repro_status(tmp_path, finding) != 0
