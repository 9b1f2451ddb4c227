"""Type checkers and projects of several files: the quick ways give what each tool's own command does."""

import sys
from importlib import import_module

import pytest
from hunting import hunt, repro_status, verdict

TARGET = sys.version_info[1]
PROJECT = (
    b"import shop.cart\ntotal: int = shop.cart.price\nshop.cart.price.upper()\n"
    b"# ---- file: shop/__init__.py ----\n"
    b"# ---- file: shop/cart.py ----\nfrom . import prices\nprice = prices.LOW\n"
    b"# ---- file: shop/prices.py ----\nLOW = 'one'\n"
)
# Each would be judged wrongly if anything of the one before were left.
CASES = [
    PROJECT,
    PROJECT.replace(b"'one'", b"1"),
    b"import shop\n",
    b"def broken(:\n",
    b"import os.path\nimport email.mime.text\nos.path.join(1)\nemail.mime.text.MIMEText()\n",
]


def rules_of(run, *arguments):
    try:
        result = run(*arguments)
        if isinstance(result, Exception):
            raise result
    except SyntaxError:
        return "refused"
    return sorted((one.rule, one.line) for one in result.diagnostics if one.rule)


@pytest.mark.parametrize(("name", "flags"), [("mypy", []), ("pylint", "")])
def test_a_tool_that_stays_in_memory_says_what_it_says_alone(name, flags):
    tool = import_module(f"casesmith.worker.hunt.tools.{name}").TOOL
    options = (flags, TARGET) if name == "mypy" else (flags,)
    warm = [rules_of(tool.run_warm, case, *options) for case in CASES]
    assert warm == [rules_of(tool.run, case, *options) for case in reversed(CASES)][::-1]
    assert len({repr(rules) for rules in warm}) == len(CASES)


def test_mypy_does_stay_in_memory():
    from casesmith.worker.hunt.tools.mypy import mypy_settings, resident

    assert "[call-arg]" in resident(tuple(mypy_settings([], TARGET))).check(CASES[-1], ())[0]


@pytest.mark.parametrize(
    ("name", "rule"),
    [("ty", "invalid-assignment"), ("pyrefly", "bad-assignment"), ("basedpyright", "reportAssignmentType")],
)
def test_each_project_of_a_batch_is_checked_by_itself(name, rule):
    tool = import_module(f"casesmith.worker.hunt.tools.{name}").TOOL
    wrong, right, _, broken = (
        rules_of(lambda it: it, one) for one in tool.run_batch(CASES[:4], False, TARGET)
    )
    assert ((rule, 2) in wrong, (rule, 2) in right) == (True, False)
    assert (broken == "refused") == (name != "basedpyright")
    assert (rule, 2) in rules_of(tool.run, PROJECT, False, TARGET)


def test_a_crash_that_cython_only_prints_is_a_finding():
    signature = verdict("cython", b"@[a for a in a]\nclass a: a\n")
    assert signature.startswith("crash: AssertionError in Cython/Compiler/FlowControl.py")


# Stands in for ty, and panics on a relative import in a package.
FAKE_TY = """#!/bin/sh
grep -rlE '^from [.]' --include='*.py' . | grep -vE '^(./p[0-9]+_|.)/case.py' | while read -r file; do
    echo "$file: fatal[panic] Panicked at crates/ty/src/imports.rs:7:1"
done
"""


def test_a_project_is_reduced_stored_merged_and_reproduced(casesmith, tmp_path):
    (tmp_path / "fake/ty").mkdir(parents=True)
    (tmp_path / "fake/ty/__init__.py").touch()
    (tmp_path / "fake/ty/__main__.py").write_text("def find_ty_bin():\n    return __file__[:-2] + 'sh'\n")
    (tmp_path / "fake/ty/__main__.sh").write_text(FAKE_TY)
    (tmp_path / "fake/ty/__main__.sh").chmod(0o755)
    env = {"PYTHONPATH": str(tmp_path / "fake")}
    [finding] = hunt(casesmith, "ty", "--kind", "realistic", "--size", 60, count=60, env=env).json["findings"]
    merged = casesmith("py", "merge", "findings", "--out", "all", "--format", "json", status=1).json
    folder = (tmp_path / merged["findings"][0]["file"]).parent
    [module] = folder.glob("*/**/*.py")
    assert (module.read_text().startswith("from ."), module.read_text().count("\n")) == (True, 1)
    assert (folder / "case.py").read_text() == ""
    casesmith("py", "replay", "all", env=env, status=1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", env["PYTHONPATH"])
        assert repro_status(tmp_path / finding["repro"]) == 1
    assert repro_status(tmp_path / finding["repro"]) == 0


def test_gen_writes_each_project_in_a_folder_and_leaves_nothing_of_the_last(casesmith, tmp_path):
    def written(out, *seeds):
        for seed in seeds:
            casesmith(
                "py", "gen", "--kind", "realistic", "--packages", "-n", 30, "--seed", seed, "--out", out
            )
        paths = (path for path in (tmp_path / out).rglob("*") if path.is_file())
        return {path.relative_to(tmp_path / out): path.read_bytes() for path in paths}

    files = written("again", 1, 2)
    assert files == written("fresh", 2)
    assert sum(path.name == "case.py" for path in files) == 30 < len(files)
    assert not any(b"# ---- file:" in text for text in files.values())


# Notes each start of mypy, and ends the process as the adapter hands it a program with one word.
ABORTS = """
import os, pathlib, sys

def note(word):
    with open({log!r}, "a") as log:
        log.write(word)

def write_bytes(path, data, write=pathlib.Path.write_bytes):
    if b"frobnicate" in data and path.parent.name == "project":
        note("death ")
        os.abort()
    return write(path, data)

sys.addaudithook(lambda event, of: event == "import" and of[0] == "mypy.api" and note("start "))
pathlib.Path.write_bytes = write_bytes
"""


def test_a_program_that_kills_mypy_is_reduced_without_starting_mypy_for_each_try(casesmith, tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/sitecustomize.py").write_text(ABORTS.format(log=str(tmp_path / "log")))
    (tmp_path / "example.py").write_text(
        "import os\nfor name in os.listdir():\n    print(frobnicate, name)\n"
    )
    env = {"PYTHONPATH": str(tmp_path / "site")}
    [finding] = hunt(casesmith, "mypy", "--examples", "example.py", count=2, env=env).json["findings"]
    assert (finding["signature"], finding["bytes"] < 15) == ("crash: killed by SIGABRT", True)
    log = (tmp_path / "log").read_text()
    assert 0 < log.count("start") < log.count("death"), log


def test_pylint_forgets_what_a_program_assigned_to_the_librarys_classes():
    from casesmith.worker.hunt.tools.pylint import TOOL

    reads = b"import argparse\nprint(argparse.HelpFormatter.frobnicate)\n"
    TOOL.run_warm(b"import argparse\nargparse.HelpFormatter.frobnicate = 1\n", "")
    assert ("no-member", 2) in rules_of(TOOL.run_warm, reads, "")


def test_an_exception_that_two_callers_fail_to_catch_is_two_bugs():
    from casesmith.worker.hunt import errors
    from casesmith.worker.hunt.tools.pylint import TOOL

    def shape(caller, kind):
        names = {"__name__": "astroid"}
        exec("class Plain(Exception): pass\nclass NotInferred(Plain): pass", names)
        exec(compile(f"def infer(): raise {kind}", "astroid/nodes.py", "exec"), names)
        exec(compile(f"def {caller}(): infer()", "pylint/checkers/a.py", "exec"), names)
        with pytest.raises(Exception) as raised:  # noqa: PT011
            names[caller]()
        return (errors.of_uncaught(raised.value, TOOL) or errors.of_crash(raised.value)).shape

    assert shape("visit_call", "NotInferred") == "NotInferred in pylint/checkers/a.py:visit_call"
    assert shape("visit_name", "NotInferred") == "NotInferred in pylint/checkers/a.py:visit_name"
    assert shape("visit_call", "KeyError") == shape("visit_name", "KeyError")


def test_an_aside_to_a_message_is_no_diagnostic():
    from casesmith.worker.hunt.diagnostics import in_text

    printed = "error[bad-call]: too few\n --> case.py:3:1\ninfo: Function defined here\n --> case.py:1:5\n"
    assert [(one.rule, one.line) for one in in_text(printed)] == [("bad-call", 3)]
