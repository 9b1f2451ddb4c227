"""`--cmd` with {dir}, and the report.md that a maintainer pastes."""

import json
import shlex
import subprocess
import sys

import pytest

# It stops at its first failure, as many tools do.
CHECKER = """#!/bin/sh
[ "$1" = --version ] && exec echo "checker 2.5.1 (built today)"
ls "$1" | wc -l >> {log}
for file in $(grep -l '{needle}' "$1"/*.py); do
    {failure}
done
exit 0
"""
PLAIN = ("--kind", "valid", "--layout", "plain", "--strategy", "swarm", "--seed", 1, "--format", "json")


@pytest.fixture
def checker(tmp_path):
    def write(needle, failure):
        (tmp_path / "bin").mkdir()
        script = tmp_path / "bin/checker"
        script.write_text(CHECKER.format(log=tmp_path / "calls", needle=needle, failure=failure))
        script.chmod(0o755)
        return ("--cmd", f"{script} {{dir}}", "--role", "linter")

    return write


def test_a_folder_holds_many_programs(casesmith, checker, tmp_path):
    command = checker("in no program", ":")
    assert casesmith("py", "hunt", *command, *PLAIN, "--count", 600).json["programs"] == 600
    calls = [int(size) for size in (tmp_path / "calls").read_text().split()]
    assert sum(calls) >= 500
    assert len(calls) < 60


@pytest.mark.parametrize(
    "failure", ["kill -SEGV $$", 'echo "$file:1: internal error"; exit 1', 'echo "internal error"; exit 0']
)
def test_a_failing_batch_gives_up_every_program_that_fails(casesmith, checker, tmp_path, failure):
    command = checker("lambda", failure)
    found = casesmith("py", "hunt", *command, *PLAIN, "--count", 60, "--save-programs", "all", status=1)
    (finding,) = found.json["findings"]
    assert finding["count"] == sum(b"lambda" in path.read_bytes() for path in tmp_path.glob("all/*/*.py")) > 1
    assert subprocess.run([sys.executable, tmp_path / finding["repro"]]).returncode == 1

    before_the_script = (tmp_path / finding["report"]).read_text().split("<details>")[0]
    assert f"{tmp_path}/bin/checker .\n" in before_the_script
    assert "`checker 2.5.1`" in before_the_script
    assert "RuntimeError" not in before_the_script


@pytest.mark.parametrize("start", ["timeout 60 {home}/bin/checker", "bin/checker"])
def test_the_version_is_that_of_the_tool(casesmith, checker, tmp_path, start):
    checker("lambda", "kill -SEGV $$")
    (tmp_path / "pyvenv.cfg").touch()
    command = ("--cmd", f"{start.format(home=tmp_path)} {{dir}}", "--role", "linter", "--node", "Lambda")
    (finding,) = casesmith("py", "hunt", *command, *PLAIN, "--size", 3, "-n", 1, status=1).json["findings"]
    assert "`checker 2.5.1`" in (tmp_path / finding["report"]).read_text()


def test_advice_is_no_refusal(casesmith, checker):
    command = checker("lambda", 'echo "$file:1: bad"; echo "note: this fix may give invalid syntax"; exit 1')
    assert casesmith("py", "hunt", *command, *PLAIN, "--count", 30).json["findings"] == []


def test_a_formatter_rewrites_the_folder(casesmith):
    command = "sed -i 's/ and / or /' {dir}/*.py"
    found = casesmith("py", "hunt", "--cmd", command, "--role", "formatter", *PLAIN, "--count", 100, status=1)
    assert "meaning" in {finding["property"] for finding in found.json["findings"]}


def test_a_report_has_a_command_that_shows_the_bug(casesmith, tmp_path):
    found = casesmith("py", "hunt", "black", "--with", "form-feed", "--seed", 1, "--count", 60, status=1)
    assert "black refuses valid code" in found.stdout
    folder = next(path.parent for path in tmp_path.glob("findings/black/refusal-*/case.py"))
    report, account = (folder / "report.md").read_text(), json.loads((folder / "finding.json").read_text())
    (command,), printed = account["account"]["commands"], account["account"]["printed"]
    assert report.startswith("# `black` refuses valid code that has a form feed\n")
    assert f"```console\n$ {command}\nerror: cannot " in report
    by_hand = subprocess.run([sys.executable, "-m", *shlex.split(command)], cwd=folder, capture_output=True)
    assert by_hand.stderr.decode().strip("\n") == printed


def test_a_safety_check_that_would_have_caught_it_is_told_of(tmp_path, monkeypatch):
    from casesmith.worker.hunt import command_lines

    line = command_lines.Line("true", checked="""sh -c 'grep -q bad $0 && echo refused && exit 1; : > $0'""")
    monkeypatch.setitem(command_lines.LINES, "mine", line)
    spec = {"adapter": "mine", "settings": None}
    caught, missed = (
        command_lines.account_of(spec, {}, 11, case, "meaning", True) for case in (b"bad", b"a")
    )
    assert caught["safety_check"]["printed"] == "refused"
    assert missed == {"commands": ["true case.py"]}


def test_every_command_line_is_one_that_its_tool_takes():
    """With each option in turn. A tool that is not installed is left out."""
    from casesmith.worker.hunt import command_lines, service

    tried = 0
    for adapter in set(command_lines.LINES) - {"mypy", "pylint", "basedpyright", "cython"}:
        try:
            tool = service.tool_of(spec := {"adapter": adapter, "settings": None})
        except ModuleNotFoundError:
            continue
        changed = {name: values[-1] for name, values in tool.options.items()}
        line = command_lines.command_line(spec, changed, 9, b"")
        status, printed, _ = command_lines.run_line(line, b'"""Words."""\n')
        assert status in (0, 1), f"{line}\n{printed}"
        assert "usage" not in printed.lower(), line
        tried += 1
    assert tried >= 3


def test_a_difference_of_interpreters_names_both(need):
    from casesmith.worker.hunt.versions import of_interpreters

    versions = of_interpreters([need("python3.12")], ["env", "PYTHON_JIT=1", need("python3.13"), "-O"])
    assert [(name, version[:4], version.split()[1:]) for name, version in versions.items()] == [
        ("one side: CPython", "3.12", []),
        ("the other: CPython", "3.13", ["PYTHON_JIT=1", "-O"]),
    ]
