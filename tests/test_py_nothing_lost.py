"""No command changes a user's file, or loses a finding."""

import json
import os
import shutil
import sys

import pytest
from hunting import LAMBDAS, PICKY, files_in, hunt, repro_status

TOOL = ["picky.py:check", "--role", "linter", *LAMBDAS]
GEN = ["py", "gen", "--no-verify", "--count", 3, "--out", "out"]


@pytest.fixture(autouse=True)
def picky(tmp_path):
    (tmp_path / "picky.py").write_text(PICKY)
    return tmp_path / "picky.py"


@pytest.fixture(params=["hunt", "merge"])
def fill(request, casesmith):
    """Puts one finding in the folder `out`."""
    if request.param == "hunt":
        return lambda *more, status=1: hunt(casesmith, *TOOL, "--out", "out", *more, status=status)
    hunt(casesmith, *TOOL, "--out", "shard")
    merge = ["py", "merge", "shard", "--out", "out", "--format", "json"]
    return lambda *more, status=1: casesmith(*merge, *more, status=status)


def test_a_users_files_and_links_in_a_findings_folder_stay(fill, tmp_path):
    for name in ("out/.stage/notes", "out/baseline.txt", "out/.lock", "elsewhere/notes"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("mine")
    (tmp_path / "out/picky.check").symlink_to("../elsewhere")
    before = files_in(tmp_path)
    for _ in range(2):
        result = fill()
        assert len(result.json["findings"]) == 1
    assert "baseline.txt holds lines of your own" in result.stderr
    assert before.items() <= files_in(tmp_path).items()
    assert [path.name for path in (tmp_path / "elsewhere").iterdir()] == ["notes"]


@pytest.mark.parametrize(
    ("name", "is_link"), [("report.html", False), ("report.html", True), ("hunt.json", True)]
)
def test_a_users_file_with_a_name_that_is_needed_is_refused_at_once(fill, tmp_path, name, is_link):
    (tmp_path / "out").mkdir()
    if is_link:
        (tmp_path / "out" / name).symlink_to("../absent")
    else:
        (tmp_path / "out" / name).write_text("mine")
    before = files_in(tmp_path)
    assert name in fill(status=2).stderr
    assert files_in(tmp_path) == before


def test_a_comment_in_the_baseline_stays(fill, tmp_path):
    fill()
    path = tmp_path / "out/baseline.txt"
    path.write_text(edited := f"{path.read_text()}# Reported.\n")
    fill()
    assert path.read_text() == edited


def test_an_edited_report_is_not_replaced_by_a_smaller_case(casesmith, tmp_path):
    [finding] = hunt(casesmith, *TOOL).json["findings"]
    (tmp_path / finding["file"]).write_text("a_long_name = lambda: 0\n")
    (tmp_path / finding["report"]).write_text("my draft")
    [again] = hunt(casesmith, *TOOL).json["findings"]
    assert again["count"] > finding["count"]
    assert (tmp_path / finding["report"]).read_text() == "my draft"


@pytest.fixture
def larger(casesmith, tmp_path):
    """The folder of a finding in `out`, whose case is larger than that of the same bug in `small`."""
    hunt(casesmith, *TOOL, "--out", "small")
    [case] = shutil.copytree(tmp_path / "small", tmp_path / "large").glob("*/*/case.py")
    case.write_text("a_long_name = lambda: 0\n")
    casesmith("py", "merge", "large", "--out", "out", status=1)
    return next(tmp_path.glob("out/*/*/case.py")).parent


def edit_record(folder, **fields):
    path = folder / "finding.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | fields))


def test_an_edited_case_is_not_replaced(casesmith, larger):
    (larger / "case.py").write_text("mine = lambda: 0\n")
    casesmith("py", "merge", "small", "--out", "out", status=1)
    assert (larger / "case.py").read_text() == "mine = lambda: 0\n"


@pytest.mark.parametrize(("reduced", "kept"), [(True, "report.md"), (False, "earlier/report.md")])
def test_a_report_that_was_stored_without_a_hash_is_kept(casesmith, larger, reduced, kept):
    edit_record(larger, written=None, reduced=reduced)
    (larger / "report.md").write_text("my draft")
    casesmith("py", "merge", "small", "--out", "out", status=1)
    assert (larger / kept).read_text() == "my draft"
    assert ("a_long_name" in (larger / "case.py").read_text()) == reduced


def test_a_smaller_case_keeps_the_first_bad_release(casesmith, larger):
    edit_record(larger, releases={"package": "picky", "last_good": "1", "first_bad": "2", "untried": []})
    casesmith("py", "merge", "small", "--out", "out", status=1)
    assert "a_long_name" not in (larger / "case.py").read_text()
    assert "It is new in picky 2" in (larger / "report.md").read_text()


@pytest.mark.parametrize("baseline", ["out/baseline.txt", "out"])
def test_a_baseline_in_the_folder_takes_in_no_new_finding(fill, casesmith, baseline):
    hunt(casesmith, "picky.py:check", "--out", "out", "--node", "Pass", "--size", 1, count=1, status=0)
    for _ in range(2):
        assert [finding["new"] for finding in fill("--baseline", baseline).json["findings"]] == [True]


@pytest.mark.parametrize(
    ("one", "other"), [("KeyError(1)", "IndexError(1)"), ("SyntaxError('a list')", "SyntaxError('a dict')")]
)
def test_two_bugs_with_cases_alike_stay_two_in_a_merge(casesmith, tmp_path, picky, one, other):
    picky.write_text(
        f"def check(text):\n    if '[]' in text: raise {one}\n    if '{{}}' in text: raise {other}\n"
    )
    (tmp_path / "two.lark").write_text('start: "[]" | "{}"\n')
    found = hunt(casesmith, "picky.py:check", "--grammar", "two.lark", count=12).json["findings"]
    assert len(found) == 2
    for number, finding in enumerate(found):
        shutil.copytree(tmp_path / "findings", tmp_path / f"part{number}")
        shutil.rmtree((tmp_path / finding["file"].replace("findings", f"part{number}")).parent)
    for inputs in (["findings"], ["part0", "part1"]):
        merged = casesmith(
            "py", "merge", *inputs, "--out", f"{inputs[0]}-merged", "--format", "json", status=1
        )
        assert [one["signature"] for one in merged.json["findings"]] == [one["signature"] for one in found]


def test_gen_replaces_its_own_programs(casesmith, tmp_path):
    casesmith(*GEN, "--seed", 1)
    first = files_in(tmp_path / "out")
    for path in first:  # As NTFS would store it.
        os.utime(path, ns=(0, path.stat().st_mtime_ns // 100 * 100))
    casesmith(*GEN, "--seed", 2)
    second = files_in(tmp_path / "out")
    assert first.keys() == second.keys()
    assert all(first[path] != second[path] for path in first)


@pytest.mark.parametrize("what", ["file", "edit", "link", "dangling link"])
def test_gen_replaces_nothing_else(casesmith, tmp_path, what):
    casesmith(*GEN, "--seed", 1)
    path = tmp_path / "out/000001.py"
    if what != "edit":
        path.unlink()
    if "link" in what:
        path.symlink_to("../picky.py" if what == "link" else "../absent.py")
    else:
        path.write_text("mine")
    before = files_in(tmp_path)
    assert "out/000001.py: it is not as `py gen` left it" in casesmith(*GEN, "--seed", 2, status=2).stderr
    after = files_in(tmp_path)
    assert after.keys() == before.keys()
    assert [after[name] for name in (path, tmp_path / "picky.py")] == [before[path], PICKY.encode()]


@pytest.mark.parametrize("copy", ["cat {} > out.py", "cp {} out.py", "tee ./out.py < {}", "cp {} kept/"])
def test_a_command_writes_to_no_file_of_the_users(casesmith, tmp_path, copy):
    (tmp_path / "kept").mkdir()
    (tmp_path / "out.py").write_text("mine")
    command = f"{copy}; if grep -q lambda {{}}; then exit 9; fi"
    [finding] = hunt(casesmith, "--cmd", command, "--role", "linter", *LAMBDAS, count=1).json["findings"]
    assert repro_status(finding["repro"], cwd=tmp_path) == 1
    assert ((tmp_path / "out.py").read_text(), list((tmp_path / "kept").iterdir())) == ("mine", [])


def test_a_traceback_names_a_copied_file_by_the_users_path(casesmith, tmp_path):
    (tmp_path / "src").mkdir()
    (tmp_path / "src/lint.py").write_text(f"{PICKY}check(open(__import__('sys').argv[1]).read())\n")
    command = f"cd src && {sys.executable} -S lint.py {{}}"
    [finding] = hunt(casesmith, "--cmd", command, "--role", "linter", *LAMBDAS, count=1).json["findings"]
    assert 'File "src/lint.py"' in (tmp_path / finding["report"]).read_text()


def test_a_word_that_happens_to_name_a_file_stays_a_word(casesmith, tmp_path):
    (tmp_path / "format").write_text("#!/bin/sh\n")
    (tmp_path / "rules.json").write_text(json.dumps("format"))
    (tmp_path / "helper.py").write_text("import json, sys\n")
    (tmp_path / "tool.py").write_text(
        "from helper import json, sys\n"
        "assert sys.argv[1] == json.load(open(sys.argv[2].partition('=')[2]))\n"
        "open(sys.argv[3]).read()\n"
    )
    (tmp_path / "src").mkdir()
    (tmp_path / "src/version").write_text("1")
    command = f"timeout 60 {sys.executable} -S tool.py format --rules=rules.json {{}} && cd src || exit 9"
    assert hunt(casesmith, "--cmd", command, "--role", "linter", count=2, status=0).json["programs"] == 2
