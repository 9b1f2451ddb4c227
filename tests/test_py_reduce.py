"""`casesmith py reduce`."""

import inspect
import sys
import textwrap

import pytest

REAL_FILE = inspect.getsource(textwrap).encode()
ORDINARY = "import os  # café\n\ndef size(path):\n    assert path\n    return os.stat(path).st_size\n"
HOLDS_FORM_FEED = "grep -q \"$(printf ',\\f')\" {}"


@pytest.fixture
def reduce(casesmith, tmp_path):
    def run(source, *arguments, name="big.py", **keywords):
        (tmp_path / name).write_bytes(source)
        result = casesmith("py", "reduce", name, *arguments, **keywords)
        assert (tmp_path / name).read_bytes() == source
        return result

    return run


def test_the_result_is_printed_and_is_the_same_for_any_jobs(reduce):
    source = REAL_FILE.replace(b"(self, chunks)", b"(self,\f chunks)", 1)
    one, three = (reduce(source, "--test", HOLDS_FORM_FEED, "--jobs", jobs) for jobs in (1, 3))
    assert one == three
    assert one.stdout == ",\f"


def test_a_tool_that_trips_on_buried_layout(reduce, tmp_path):
    (tmp_path / "fragile.py").write_text("def check(source):\n    if ',\\f' in source: raise KeyError\n")
    source = REAL_FILE.replace(b"(self, chunks)", b"(self,\f chunks)", 1)
    tool = ["--tool", "fragile:check", "--python", sys.executable]
    report = reduce(source, *tool, "--format", "json").json
    assert report["source"].removesuffix(",\f").isalpha()
    assert report["bytes"] == 5
    assert "KeyError" in report["failure"]["signature"]
    assert "has no bug on it" in reduce(REAL_FILE, *tool, status=2).stderr
    assert "cannot check big.py" in reduce(b"(,\f", *tool, status=2).stderr
    assert "neither UTF-8 nor" in reduce(b"a,\f#\x80", *tool, status=2).stderr


def test_out_and_json_hold_bytes_that_are_not_utf8(reduce, tmp_path):
    test = "LC_ALL=C grep -q \"$(printf '\\351')\" {}"
    report = reduce(
        b"# coding: latin-1\nx = 'caf\xe9'\n", "--test", test, "--out", "small.py", "--format", "json"
    ).json
    assert (tmp_path / "small.py").read_bytes() == b"\xe9"
    assert (report["source"], report["file"], report["bytes"], report["complete"]) == (
        None,
        "small.py",
        1,
        True,
    )


def test_a_script_without_a_placeholder_runs_beside_the_candidate_as_in_c_reduce(reduce, tmp_path):
    script = tmp_path / "interesting.sh"
    script.write_text("#!/bin/sh\ngrep -q dedent 'my file.py'\n")
    script.chmod(0o755)
    assert reduce(REAL_FILE, "--test", "./interesting.sh", name="my file.py").stdout == "dedent"


def test_an_odd_file_name_is_safe_in_the_command(reduce, tmp_path):
    (tmp_path / "é $x").mkdir()
    odd = {"name": "it's $HOME.py", "env": {"TMPDIR": str(tmp_path / "é $x")}}
    assert reduce(b"a = b + c", "--test", "grep -qF + '{}'", **odd).stdout == "+"


def test_a_test_that_hangs_counts_as_not_interesting(reduce):
    result = reduce(b"ab", "--test", "grep -q ab {} || sleep 60", "--timeout", "1s", "--jobs", 8)
    assert result.stdout == "ab"
    assert "ran out of time" in result.stderr


def test_a_time_limit_leaves_the_best_so_far(reduce):
    report = reduce(
        REAL_FILE, "--test", "sleep 0.05; grep -q dedent {}", "--time", "200ms", "--format", "json"
    ).json
    assert not report["complete"]
    assert "dedent" in report["source"]


def test_a_killed_reduction_has_saved_its_progress(reduce, tmp_path):
    test = "[ $(wc -c < out.py) -gt 2000 ] || [ ! -e out.py ] || kill -9 $PPID; grep -q dedent {}"
    reduce(REAL_FILE, "--test", test, "--out", "out.py", status=-9, env={"TMPDIR": str(tmp_path)})
    saved = (tmp_path / "out.py").read_bytes()
    assert b"dedent" in saved
    assert len(saved) <= 2000


def test_ctrl_c_gives_the_best_so_far(reduce):
    test = "grep -q dedent {} || exit; [ $(wc -c < {}) -gt 2000 ] || kill -INT $PPID"
    report = reduce(REAL_FILE, "--test", test, "--jobs", 1, "--format", "json").json
    assert not report["complete"]
    assert "dedent" in report["source"]
    assert report["bytes"] <= 2000


@pytest.mark.parametrize(
    "source",
    [
        b"\xef\xbb\xbf" + ORDINARY.encode(),
        ORDINARY.replace("\n", "\r\n").encode(),
        ORDINARY.replace("\n", "\r").encode(),
        b"# coding: latin-1\n" + ORDINARY.encode("latin-1"),
        ORDINARY.rstrip().encode(),
    ],
    ids=["bom", "crlf", "cr", "latin-1", "no-final-newline"],
)
def test_files_as_people_save_them_reduce_alike(reduce, tmp_path, source):
    (tmp_path / "é tools").mkdir()
    (tmp_path / "é tools/picky.py").write_text(
        "import ast\ndef check(source):\n"
        "    assert ast.Assert not in map(type, ast.walk(ast.parse(source)))\n"
    )
    result = reduce(source, "--tool", "é tools/picky.py:check", "--names", "letters", name="mé file.py")
    assert result.stdout == "assert a"


def test_an_endless_file_is_refused(casesmith):
    assert "larger than 16 MiB" in casesmith("py", "reduce", "/dev/zero", "--test", "true", status=2).stderr


def test_what_a_test_prints_stays_text(reduce):
    assert "| ␛[2J" in reduce(b"a", "--test", "printf '\\033[2J'; false", status=2).stderr


def test_a_test_that_ignores_the_file_draws_a_warning(reduce):
    assert "even an empty file" in reduce(b"x = 1\n", "--test", "true {}").stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--test", "grep -q absent {}"], "not interesting to begin with"),
        (["--test", "no-such-tool {}"], "not found"),
        (["--test", " "], "--test is empty"),
        (["--test", "true", "--out", "./big.py"], "never changed"),
        (["--test", "true", "--out", "."], "is a folder"),
        (["--test", "true", "--out", "big.py/small.py"], "cannot write"),
        (["--tool", "blak"], "black"),
        (["--tool", "black", "--test", "true"], "cannot be used with"),
        ([], "--test"),
    ],
)
def test_a_wrong_call_names_its_cause(reduce, arguments, cause):
    assert cause in reduce(b"x = 1\n", *arguments, status=2).stderr


def test_a_missing_file_is_named(casesmith):
    assert (
        "cannot read absent.py" in casesmith("py", "reduce", "absent.py", "--test", "true", status=2).stderr
    )


def test_quotes_that_the_command_needs_stay(reduce):
    test = f"""{sys.executable} -S -c "raise SystemExit('@' not in open('{{}}').read())" """
    assert reduce(b"a@b", "--test", test).stdout == "@"


@pytest.mark.parametrize(
    "source",
    [
        b"x = " + b"a+" * 200_000 + b"bug",
        b"x = bug" + b".a[0]" * 50_000,
        b"(" * 50_000 + b"bug" + b")" * 50_000,
        b"[" * 50_000 + b"bug",
    ],
    ids=["sum", "chain", "nest", "unclosed"],
)
def test_a_huge_expression_falls_in_few_tests(reduce, source):
    report = reduce(source, "--test", "grep -q bug {}", "--format", "json").json
    assert (report["source"], report["complete"]) == ("bug", True)
    assert report["tests"] < 200


def test_a_text_that_passed_only_by_chance_is_not_the_result(reduce, tmp_path):
    test = f"grep -q bug {{}} || {{ test ! -s {{}} && mkdir {tmp_path}/once; }}"
    result = reduce(b"a = 1\nbug\n", "--test", test, "--jobs", 1)
    assert "bug" in result.stdout
    assert "flaky" in result.stderr
