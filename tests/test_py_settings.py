"""`[tool.casesmith]` in pyproject.toml."""

import shutil
import sys
from pathlib import Path

import pytest

SETTINGS = """
[project]
name = "mine"

[tool.casesmith]
tools = ["faulty:crashes_twice"]
role = "linter"
kind = "valid"
layout = "plain"
with = ["lambda", "assert"]
seed = 1
count = 100
out = "bugs"
timeout = 5

[tool.casesmith.diff]
tools = ["ast.unparse", "tokenize"]
"""


@pytest.fixture
def pyproject(tmp_path):
    shutil.copy(Path(__file__).parent / "tools/faulty.py", tmp_path)
    (tmp_path / "pyproject.toml").write_text("\ufeff" + SETTINGS, newline="\r\n")
    return tmp_path / "pyproject.toml"


def test_a_whole_hunt_needs_no_flag(casesmith, pyproject, tmp_path):
    done = casesmith("py", "hunt", "--format", "json", status=1)
    assert (done.json["programs"], done.json["seed"], len(done.json["findings"])) == (100, 1, 2)
    assert (tmp_path / "bugs/hunt.json").exists()
    assert "from pyproject.toml: timeout\n" in casesmith("py", "replay", "bugs", status=1).stderr


def test_the_command_line_wins_and_takes_what_goes_with_it(casesmith, pyproject):
    done = casesmith("py", "hunt", "mccabe", "--count", 3, "--format", "json", status=None)
    assert done.status == 0, done.stderr
    assert [(tool["name"], tool["programs"]) for tool in done.json["tools"]] == [("mccabe", 3)]


def test_they_hold_only_in_their_folder_and_not_when_isolated(casesmith, pyproject, tmp_path):
    call = ("py", "hunt", "mccabe", "--count", 1)
    assert "pyproject" not in casesmith(*call, "--isolated").stderr
    (tmp_path / "below").mkdir()
    assert "hold only for a run in that folder" in casesmith(*call, cwd=tmp_path / "below").stderr
    assert not list(tmp_path.rglob("bugs"))


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("basline = 'a'", "[tool.casesmith] has no key `basline`; did you mean `baseline`?"),
        ("save_programs = 'a'", "did you mean `save-programs`?"),
        (
            "[tool.casesmith.diff]\ntool = 'a'",
            "[tool.casesmith.diff] has no key `tool`; did you mean `tools`?",
        ),
        ("time = 'soon'", "`time` of [tool.casesmith]: invalid value 'soon'"),
        ("target = 3.10", "write the version in quotes"),
        ("seed = [1, 2]", "it takes one value"),
        ("time = ", "line 2"),
    ],
)
def test_a_wrong_setting_is_named(casesmith, tmp_path, text, said):
    (tmp_path / "pyproject.toml").write_text(f"[tool.casesmith]\n{text}\n")
    assert said in casesmith("py", "hunt", status=2).stderr


def test_a_broken_file_without_them_is_left_alone(casesmith, tmp_path):
    (tmp_path / "pyproject.toml").write_text("[tool.other\n")
    casesmith("py", "hunt", "mccabe", "--count", 1)


def test_a_replay_takes_the_interpreter_that_hosted_the_tools(casesmith, pyproject):
    casesmith("py", "hunt", status=1)
    pyproject.write_text(f"[tool.casesmith]\npython = [{sys.executable!r}, 'another']\n")
    assert "from pyproject.toml: python\n" in casesmith("py", "replay", "bugs", status=1).stderr
