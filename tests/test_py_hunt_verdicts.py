"""A hunt hides no bug, reports none that is not there, and never passes what it did not test."""

import ast
import json
import shutil
import subprocess
import sys

import pytest
from hunting import LAMBDAS, PICKY, files_in, hunt, repro_status, verdict

PYTHON = f"{sys.executable} -S"
ALIASES = "".join(f"a{number} = a{number + 1}\n" for number in range(25)) + "a25 = int\n"


@pytest.fixture
def only(tmp_path):
    """Flags for a hunt of one program."""

    def flags(program):
        (tmp_path / "one.lark").write_text(f"start: {json.dumps(program)}\n")
        return ["--grammar", "one.lark", "--layout", "plain"]

    return flags


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--cmd", f"{PYTHON} -m nosuchlinter {{}}", "--role", "linter"], "No module named nosuchlinter"),
        (["--cmd", f"cat {{}} | {PYTHON} -m nosuchlinter", "--role", "linter"], "No module named"),
        (["--cmd", f"cat {{}} | {PYTHON} -m nosuchlinter 2>&1", "--role", "linter"], "No module named"),
        (["--cmd", "cat {} | nosuchlinter || true", "--role", "linter"], "not found"),
        (["--cmd", "false {}"], "never reads the program"),
        (["--cmd", "true {}", "--role", "formatter"], "never reads the program"),
        (["--cmd", "true", "--role", "linter"], "never reads the program"),
        (["mccabe", "--python", sys.executable, "--python", sys.executable], "the first --python only"),
        (["mccabe", "--ignore", "("], "--ignore '(' is not a regular expression"),
        (["mccabe", "--ignore", "a|"], "matches anything"),
        (["mccabe", "--crash", "a"], "--crash is for your own tool"),
    ],
)
def test_a_hunt_that_would_test_nothing_is_refused(casesmith, arguments, message):
    assert message in hunt(casesmith, *arguments, status=2).stderr


def test_a_hunt_or_a_merge_of_no_program_does_not_pass(casesmith):
    assert "mccabe was tested on no program" in hunt(casesmith, "mccabe", count=0, status=2).stderr
    assert "no program was tested" in casesmith("py", "merge", "findings", "-o", "all", status=2).stderr


def test_a_new_failure_that_still_waits_does_not_pass(casesmith, tmp_path, hunt_sample):
    shutil.copytree(hunt_sample, tmp_path / "shard")
    merge = ["py", "merge", "shard", "--baseline", "shard/baseline.txt"]
    path = tmp_path / "shard/hunt.json"
    state = json.loads(path.read_text())
    state["tools"]["libcst"]["waiting"][0]["failure"] |= {"signature": "hang: no answer", "exact": True}
    path.write_text(json.dumps(state))
    assert "1 failure of a new kind" in casesmith(*merge, status=2).stderr


@pytest.mark.parametrize(
    "tool",
    [f"async {PICKY}", f"{PICKY}    yield 'fine'\n", f"async {PICKY}    yield 'fine'\n"],
    ids=["coroutine", "generator", "both"],
)
def test_a_function_that_does_nothing_until_it_is_driven_is_driven(casesmith, tmp_path, tool):
    (tmp_path / "lazy.py").write_text(tool)
    [finding] = hunt(casesmith, "lazy.py:check", *LAMBDAS).json["findings"]
    assert finding["signature"] == "crash: KeyError in lazy.py:check"


def test_mypy_giving_up_is_a_crash():
    assert "maximum semantic analysis iteration count" in verdict("mypy", ALIASES.encode())


@pytest.mark.parametrize(
    ("said", "flags"),
    [("Compiler crash in Analyse", []), ("x.py:1: F0002: oops", []), ("gave up", ["--crash", "gave? up"])],
)
def test_a_tool_that_only_says_that_it_failed_has_crashed(casesmith, tmp_path, said, flags):
    (tmp_path / "says.py").write_text(f"def check(text):\n    print({said!r} * ('lambda' in text))\n")
    command = f"if grep -q lambda {{}}; then echo {said}; exit 1; fi"
    arguments = ["says.py:check", "--cmd", command, "--role", "linter", *flags, *LAMBDAS]
    findings = hunt(casesmith, *arguments).json["findings"]
    assert [finding["property"] for finding in findings] == ["crash", "crash"]
    assert [repro_status(tmp_path / finding["repro"]) for finding in findings] == [1, 1]


@pytest.mark.parametrize("failure", ["raise KeyError('known')", "__import__('os').abort()"])
def test_ignore_drops_the_failures_that_it_matches_and_counts_them(casesmith, tmp_path, failure):
    (tmp_path / "picky.py").write_text(PICKY.replace("raise KeyError(1)", failure))
    tool = ["picky.py:check", "--role", "linter", *LAMBDAS]
    assert "--ignore matched 2" in hunt(casesmith, *tool, "--ignore", "known|ABRT", count=2, status=0).stderr
    hunt(casesmith, *tool, "--ignore", "something else", count=1)


@pytest.mark.parametrize(
    ("command", "source"),
    [
        ("pyflakes", b"a: ''\n"),
        ("flake8", b"a: ''\n"),
        ("ty check", b"a: ''\n"),
        ("ty check", b"# coding: latin-1\n'\xe9'\n"),
        ("mypy", b"from . import a\n"),
    ],
)
def test_a_commands_rightful_complaint_is_no_finding(command, source):
    settings = {"command": f"{sys.executable} -m {command} {{}}", "role": "linter"}
    assert verdict("command", source, settings=settings) is None


def test_a_commands_wrongful_complaint_is_a_refusal():
    command = "if grep -q lambda {}; then echo {}:1:1: invalid syntax; exit 1; fi"
    assert verdict("command", b"lambda: 0", settings={"command": command, "role": "linter"}).startswith(
        "refusal"
    )


@pytest.mark.parametrize(
    ("tool", "source"),
    [
        ("pyupgrade", b"raise IOError\n"),
        ("pyupgrade", b"__metaclass__ = type\na = 1\n"),
        ("isort", b"# isort: list\na = ['b', 'a']\n"),
        ("isort", b"# isort: assignments\nb = 1\na = 2\n"),
        ("isort", b"# isort: dict\na = ['b', 'a']\n"),
    ],
)
def test_a_documented_rewrite_is_no_finding(tool, source):
    assert verdict(tool, source) is None


def test_pyupgrade_gets_the_newest_flag_that_it_knows():
    from casesmith.worker.hunt.tools.pyupgrade import run_pyupgrade

    source = b"from typing import Generator\ndef f() -> Generator[int, None, None]: ...\n"
    assert [b"None" in run_pyupgrade(source, True, target) for target in (12, 13, 99)] == [True, False, False]


@pytest.mark.parametrize("signal", ["SIGKILL", "SIGINT"])
def test_a_worker_that_is_killed_from_outside_is_no_finding(casesmith, tmp_path, signal):
    """The tool stands in for whoever kills it: once, whatever the program."""
    (tmp_path / "victim.py").write_text(
        "import os, pathlib, signal\n"
        "def check(text):\n"
        "    with pathlib.Path(__file__).with_name('calls').open('a') as calls:\n"
        "        print(file=calls, flush=True)\n"
        "        if calls.tell() == 6:\n"
        f"            os.kill(os.getpid(), signal.{signal})\n"
    )
    result = hunt(casesmith, "victim.py:check", "--role", "linter", *LAMBDAS, count=12, status=0)
    assert (result.json["programs"], result.json["tools"][0]["unconfirmed"]) == (12, 0)
    assert len((tmp_path / "calls").read_text()) > 14


@pytest.mark.parametrize("bug", ["raise KeyError(1)", "__import__('os').abort()", "raise SyntaxError('no')"])
def test_a_repro_fails_only_in_its_own_way(casesmith, tmp_path, bug):
    tool = tmp_path / "picky.py"
    tool.write_text(PICKY.replace("raise KeyError(1)", bug))
    [finding] = hunt(casesmith, "picky.py:check", *LAMBDAS, count=1).json["findings"]
    statuses = [repro_status(tmp_path / finding["repro"])]
    for text in (
        PICKY.replace("KeyError", "IndexError"),
        "import absent",
        "raise SystemExit(1)",
        "check = len",
    ):
        tool.write_text(text)
        statuses.append(repro_status(tmp_path / finding["repro"]))
    assert statuses == [1, 125, 125, 125, 0]


def test_a_commands_crash_does_not_pass_for_its_refusal(casesmith, tmp_path):
    script = 'if grep -q lambda "$1"; then echo "$1:1: invalid syntax"; exit 1; fi'
    (tmp_path / "lint.sh").write_text(script)
    [finding] = hunt(casesmith, "--cmd", "sh lint.sh {}", "--role", "linter", *LAMBDAS, count=1).json[
        "findings"
    ]
    statuses = [repro_status(tmp_path / finding["repro"])]
    (tmp_path / "lint.sh").write_text(script.replace("invalid syntax", "internal error"))
    assert [*statuses, repro_status(tmp_path / finding["repro"])] == [1, 125]


def test_a_repro_without_its_tool_cannot_try(casesmith, tmp_path, only):
    [finding] = hunt(casesmith, "libcst", *only("(a): int"), count=1).json["findings"]
    script = tmp_path / finding["repro"]
    assert repro_status(script) == 1
    assert subprocess.run([sys.executable, "-S", script], capture_output=True).returncode == 125


@pytest.mark.parametrize("tool", [["src/picky.py:check"], ["--cmd", f"{PYTHON} src/picky.py {{}}"]])
def test_a_finding_works_in_any_checkout_and_names_none(casesmith, tmp_path, tool):
    first, second = tmp_path / "first", tmp_path / "second"
    (first / "src").mkdir(parents=True)
    script = "if __name__ == '__main__':\n    check(open(__import__('sys').argv[1]).read())\n"
    (first / "src/picky.py").write_text(PICKY + script)
    [finding] = hunt(casesmith, *tool, "--role", "linter", *LAMBDAS, count=1, cwd=first).json["findings"]
    casesmith("report", "findings", "--sarif", "findings/all.sarif", cwd=first, status=(0, 1))
    assert [path for path, text in files_in(first / "findings").items() if bytes(tmp_path) in text] == []
    shutil.copytree(first, second)
    (second / "src/picky.py").write_text(f"check = len\n{script}")
    for checkout, status in ((first, 1), (second, 0)):
        casesmith("py", "replay", "findings", cwd=checkout, status=status)
        casesmith("py", "replay", checkout / "findings", status=status)
        assert repro_status(checkout / finding["repro"], cwd=tmp_path) == status
        assert repro_status(first / finding["repro"], cwd=checkout) == status


def test_a_finding_that_was_stored_with_its_tools_folder_still_works(casesmith, tmp_path):
    (tmp_path / "old").mkdir()
    (tmp_path / "old/picky.py").write_text(PICKY)
    tool = ["picky.py:check", *LAMBDAS, "--out", "../findings"]
    hunt(casesmith, *tool, cwd=tmp_path / "old")
    [path] = tmp_path.glob("findings/*/*/finding.json")
    record = json.loads(path.read_text())
    record["spec"]["settings"]["folder"] = str(tmp_path / "old")
    path.write_text(json.dumps(record))
    casesmith("py", "replay", "findings", status=1)
    (tmp_path / "old/picky.py").write_text("check = len")
    assert "no longer has" in hunt(casesmith, *tool, cwd=tmp_path / "old", status=0).stderr


# An interpreter that has a JIT, and misbehaves in a program when `when` holds.
ODD_PYTHON = """#!{python}
import builtins, os, sys, types
sys._jit = types.SimpleNamespace(is_available=lambda: True)
code = sys.argv.index("-c") + 1
source, sys.argv = sys.argv[code], ["-c", *sys.argv[code + 1 :]]
if "sys.version_info[:3]" in source and "casesmith %s" in source:
    sys.version_info = (3, 13, 0)
if "def guard(" in source and {when}:
    builtins.ascii = lambda value: os.abort()
exec(source, {{"__name__": "__main__"}})
"""


@pytest.mark.parametrize(
    ("when", "pair"), [("True", "-O"), ("os.environ.get('PYTHON_JIT') == '1'", "vs-jit")], ids=["both", "jit"]
)
def test_interpreters_that_crash_are_caught(casesmith, tmp_path, when, pair):
    python = tmp_path / "odd-python"
    python.write_text(ODD_PYTHON.format(python=sys.executable, when=when))
    python.chmod(0o755)
    programs = ["--kind", "runnable", "--size", 5, "--target", "3.10"]
    findings = hunt(casesmith, "interpreters", "--python", python, "--python", python, *programs).json[
        "findings"
    ]
    tools = {finding["tool"] for finding in findings if "SIGABRT" in finding["signature"]}
    assert any(tool.endswith(pair) for tool in tools), findings
    assert when == "True" or all(tool.endswith(pair) for tool in tools)


def test_one_crash_in_shared_code_is_one_finding(casesmith, tmp_path):
    (tmp_path / "shared.py").write_text(PICKY)
    (tmp_path / "tools.py").write_text("from shared import check\ndef one(text): check(text)\ntwo = one\n")
    [finding] = hunt(casesmith, "tools:one", "tools:two", *LAMBDAS, count=8).json["findings"]
    assert [finding["tool"], *(other["tool"] for other in finding["also"])] == ["tools.one", "tools.two"]
    assert "The same line of code fails in tools.two" in (tmp_path / "findings/report.html").read_text()
    (tmp_path / "known.json").write_text(json.dumps({"findings": [finding]}))
    hunt(casesmith, "tools:two", *LAMBDAS, "--baseline", "known.json", "--out", "later", status=0)


def test_a_plausible_finding_comes_first_and_an_odd_one_is_marked(casesmith, tmp_path):
    (tmp_path / "picky.py").write_text(f"{PICKY}def a_form_feed(text):\n    assert '\\f' not in text\n")
    tools = ["picky.py:a_form_feed", "picky.py:check", "--with", "form-feed,lambda"]
    findings = hunt(casesmith, *tools, count=80).json["findings"]
    assert [finding["oddity"] for finding in findings] == [None, "a form feed"]
    assert "It needs a form feed." in (tmp_path / findings[1]["report"]).read_text()
    page = (tmp_path / "findings/report.html").read_text()
    assert page.index("<h3>picky.check") < page.index("odd layout") < page.index("<h3>picky.a_form_feed")


@pytest.mark.filterwarnings("ignore::SyntaxWarning", "ignore::DeprecationWarning")
def test_each_role_gets_the_kinds_that_suit_it(casesmith, tmp_path):
    (tmp_path / "quiet.py").write_text("def check(text): pass\n")
    from casesmith.worker.hunt.project import unbound_names

    def share_that_resolves(role, *flags):
        folder = tmp_path / f"{role}{len(flags)}"
        tool = ["quiet.py:check", "--role", role, "--size", 60, "--strategy", "swarm", *flags]
        hunt(casesmith, *tool, "--save-programs", folder, "-o", f"{folder}-out", count=300, status=0)
        programs = [path.read_bytes() for path in folder.rglob("*.py")]
        return sum(not unbound_names(program) for program in programs) / len(programs)

    assert share_that_resolves("linter") > 0.3
    assert max(share_that_resolves("parser"), share_that_resolves("linter", "--kind", "valid")) < 0.15


def test_a_realistic_case_stays_as_a_person_would_write_it(casesmith, tmp_path):
    (tmp_path / "picky.py").write_text(
        "import ast\n"
        "def check(text):\n"
        "    for node in ast.walk(ast.parse(text)):\n"
        "        assert not (isinstance(node, ast.Return) and isinstance(node.value, ast.Name))\n"
    )
    from casesmith.worker.hunt.project import unbound_names

    [finding] = hunt(casesmith, "picky.py:check", "--kind", "realistic", "--size", 150, count=30).json[
        "findings"
    ]
    case = (tmp_path / finding["file"]).read_text()
    assert case == ast.unparse(ast.parse(case)) + "\n"
    assert (len(case.splitlines()) <= 4, unbound_names(case.encode())) == (True, []), case


def test_a_fixed_memory_error_is_set_aside_only_under_the_limits_that_found_it(casesmith, tmp_path):
    (tmp_path / "greedy.py").write_text(PICKY.replace("KeyError", "MemoryError"))
    tool = ["greedy.py:check", *LAMBDAS]
    hunt(casesmith, *tool, "--memory", 256, count=1)
    (tmp_path / "greedy.py").write_text("check = len")
    hunt(casesmith, *tool, "--memory", 512, count=1)
    assert "no longer has" in hunt(casesmith, *tool, "--memory", 256, count=1, status=0).stderr
