"""Examples are varied until a tool slips, and the summary says how much of the tool was reached."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

RUN = ("--role", "fixer", "--kind", "runnable")
FIRING = "def check(value):\n    return frobnicate(value)\n"


@pytest.fixture
def hunt(casesmith, tmp_path):
    shutil.copy(Path(__file__).parent / "tools/slips.py", tmp_path)

    def run(*arguments, example=None, count=300, jobs=1, status=1, format="json", **options):
        if example is not None:
            (tmp_path / "example.py").write_text(example)
            arguments += ("--examples", "example.py")
        common = ["--seed", 1, "--count", count, "--jobs", jobs, "--format", format]
        return casesmith("py", "hunt", *arguments, *common, status=status, **options)

    return run


@pytest.mark.parametrize(
    ("fix", "example", "rewrite"),
    [
        ("evaluates_once", "size = 1\nprint(size if size else 2)\n", "IfExp to BoolOp"),
        ("equals_itself", "size = 1\nprint(size == size)\n", "Compare to "),
        ("hashes", "size in [1, 2]\n", "List to Set"),
        ("takes_subclasses", "def is_whole(size):\n    return type(size) == int\n", "Compare to Call"),
        ("extends_in_place", "size = size + step\n", "Assign to AugAssign"),
    ],
    ids=["side effect", "nan", "unhashable", "subclass", "alias"],
)
def test_one_harmless_example_leads_to_one_short_finding_for_a_slip(hunt, tmp_path, fix, example, rewrite):
    findings = hunt(f"slips.py:{fix}", *RUN, example=example).json["findings"]
    (finding,) = (finding for finding in findings if finding["property"] == "behaviour")
    assert finding["signature"].startswith(f"behaviour: by the rewrite of {rewrite}")
    assert finding["bytes"] < 100
    assert subprocess.run([sys.executable, finding["repro"]], cwd=tmp_path).returncode == 1


def test_a_sound_fix_passes_and_the_summary_says_how_much_it_was_tested(hunt):
    example = "import os, random, time\nprint(not 1 in [2], object(), random.random())\n"
    (tool,) = hunt("slips.py:sound", *RUN, example=example, count=120, status=0).json["tools"]
    assert tool["programs"] > tool["changed"] > tool["compared"] > 10
    assert tool["fired"]["UnaryOp to Compare"] == tool["changed"]


def test_the_folder_and_its_page_tell_which_rules_fired_over_all_runs(hunt, casesmith, tmp_path):
    runs = [hunt("pyflakes", example="import os\n", count=20, status=0).json["tools"][0] for _ in range(2)]
    casesmith("py", "merge", "findings", "--out", "all")
    rule, programs = max(runs[0]["fired"].items(), key=lambda pair: pair[1])
    total = programs + runs[1]["fired"][rule]
    for folder in ("findings", "all"):
        stored = json.loads((tmp_path / folder / "hunt.json").read_text())["tools"]["pyflakes"]["reach"]
        assert stored["fired"][rule] == total
        assert f"{rule} ({total})" in (tmp_path / folder / "report.html").read_text()


def test_a_program_that_never_does_the_same_twice_is_not_held_against_a_fix(hunt):
    example = "import time\nprint(not 1 in [2], time.time_ns())\n"
    assert hunt("slips.py:sound", *RUN, example=example, count=20, status=0).json["findings"] == []


def test_a_fixer_that_changed_nothing_has_not_been_tested(hunt):
    result = hunt("slips.py:hashes", "--role", "fixer", count=30, status=2)
    assert "changed none of 30 programs, so it has not been tested: give it --examples" in result.stderr
    beside_another = hunt("slips.py:hashes", "mccabe", "--role", "fixer", "-o", "both", count=4, status=2)
    assert "error: slips.hashes has not been tested" in beside_another.stderr


def test_an_example_that_gets_past_the_audit_hook_still_writes_nothing(hunt, tmp_path):
    kept = tmp_path / "kept.db"
    example = (
        f"import sqlite3\nprint(not 1 in [2])\nsqlite3.connect({str(kept)!r}).execute('create table t(a)')\n"
    )
    (tool,) = hunt("slips.py:sound", *RUN, example=example, count=8, status=0).json["tools"]
    assert tool["changed"] > 0
    assert not kept.exists()
    subprocess.run([sys.executable, "-c", example], check=True, capture_output=True)
    assert kept.exists()


def test_nothing_is_run_without_a_sandbox(hunt, tmp_path, monkeypatch):
    monkeypatch.setenv("CASESMITH_SANDBOX", "off")
    assert "only in a sandbox" in hunt("slips.py:sound", *RUN, status=2).stderr
    assert not (tmp_path / "findings").exists()


def test_the_one_example_that_fires_among_many_is_varied_most_whatever_the_jobs(hunt, tmp_path):
    (tmp_path / "many").mkdir()
    page = [f"```python\nvalue = {number} + other\n```\n" for number in range(60)]
    (tmp_path / "many/rules.md").write_text("".join([*page, f"```python\n{FIRING}```\n"]))
    results = []
    for jobs in (1, 3):
        results.append(hunt("slips.py:lint", "--role", "linter", "--examples", "many", count=2500, jobs=jobs))
        (finding,) = results[-1].json["findings"]
        assert "frobnicate((yield" in (tmp_path / finding["file"]).read_text()
        shutil.rmtree(tmp_path / "findings")
    assert results[0].stdout == results[1].stdout
    assert results[0].json["tools"][0]["fired"]["X100"] > 2500 / 10


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbf" + FIRING.replace("\n", "\r\n").encode(),
        f"# coding: cp1252\n# \u20ac\n{FIRING}".replace("    ", "\t").rstrip().encode("cp1252"),
    ],
    ids=["windows", "cp1252"],
)
def test_examples_work_as_they_are_saved_and_a_useless_file_is_named(hunt, tmp_path, saved):
    (tmp_path / "my examples").mkdir()
    (tmp_path / "my examples/good.py").write_bytes(saved)
    (tmp_path / "my examples/bad.py").write_text("def (:\n")
    result = hunt("slips.py:lint", "--role", "linter", "--examples", "my examples", count=8, status=(0, 1))
    assert result.json["tools"][0]["fired"]["X100"] > 2
    assert "no example is taken from my examples/bad.py: it does not parse" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "example", "complaint"),
    [
        (("--examples", "missing"), None, "cannot read missing"),
        ((), "", "it is empty"),
        ((), "def (:\n", "it does not parse as Python"),
        (("--kind", "invalid"), FIRING, "takes no --examples"),
    ],
)
def test_examples_that_cannot_be_used_are_refused(hunt, tmp_path, arguments, example, complaint):
    assert complaint in hunt("slips.py:lint", *arguments, example=example, status=2).stderr
    assert not (tmp_path / "findings").exists()


def test_ruff_brings_its_own_examples_and_tells_which_rules_they_missed(hunt):
    (tool,) = hunt("ruff-check", count=3000, status=(0, 1)).json["tools"]
    assert len(tool["fired"]) > 2 * len(tool["never_fired"]) > 0
    assert "E902" in tool["never_fired"]  # A file that cannot be read.
    text = hunt("ruff-check", count=10, status=(0, 1), format="text").stdout
    assert f"of {len(tool['fired']) + len(tool['never_fired'])} rules fired: " in text
    assert "Never reached: " in text


OLD_RUFF = r"""#!/bin/sh
"{ruff}" "$@"; status=$?
for file; do case "$file $*" in
    *.py\ check\ --fix-only*) grep -q panics "$file" && echo 'error: Panic during linting' >&2;;
    *.py\ check\ --fix\ *) grep -q panics "$file" && echo "$file: fatal[panic] Panicked at crates/a.rs:7";;
esac; done
for file; do case "$file $*" in
    *.py\ check\ --fix-only*) grep -q '^x = "a"$' "$file" && echo '(' >>"$file";;
esac; done
exit $status
"""


@pytest.fixture
def old_ruff(tmp_path, monkeypatch):
    """The package as it was before 0.15.5, around today's program with a broken fix and a panic."""
    import ruff

    program, package = tmp_path / "program", tmp_path / "old/ruff"
    program.write_text(OLD_RUFF.format(ruff=ruff.find_ruff_bin()))
    program.chmod(0o755)
    package.mkdir(parents=True)
    (package / "__init__.py").touch()
    (package / "__main__.py").write_text(f"def find_ruff_bin():\n    return {str(program)!r}\n")
    monkeypatch.setenv("PYTHONPATH", str(package.parent))


@pytest.mark.parametrize(
    ("example", "signature"),
    [('import os\nx = f"a"\n', "invalid-output: by the fix of F541"), ("panics\n", "crash: panic in a.rs:7")],
    ids=["fix", "panic"],
)
def test_an_old_ruff_is_hunted_and_a_failure_is_named_after_its_cause(hunt, old_ruff, example, signature):
    findings = hunt("ruff-fix", example=example, count=1).json["findings"]
    assert [finding["signature"] for finding in findings] == [signature]
