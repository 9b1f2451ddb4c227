"""The properties for runnable and invalid programs: each fires on a faulty tool, and not on a sound one."""

import subprocess
import sys
from pathlib import Path

import pytest

TOOLS = """
import ast, pathlib

def rewritten(source, rewrite):
    tree = ast.parse(source)
    for node in ast.walk(tree):
        rewrite(node)
    return ast.unparse(tree) + "\\n"

def drops_the_sign(source):
    def rewrite(node):
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mod):
            if isinstance(getattr(node.right, "value", None), int):
                node.left = ast.Call(ast.Name("abs"), [node.left], [])
    return rewritten(source, rewrite)

def adds_a_pass(source):
    return source if source.startswith("pass") else "pass\\n" + ast.unparse(ast.parse(source)) + "\\n"

def adds_a_side_effect(source):
    path = str(pathlib.Path(__file__).with_name("escaped"))
    return f"open({path!r}, 'w')\\n" + ast.unparse(ast.parse(source))

def sound(source):
    ast.parse(source)

def crashes(source):
    try:
        ast.parse(source)
    except IndentationError as error:
        return error.no_such_field

def lenient(source):
    try:
        ast.parse(source)
    except IndentationError:
        pass

def blames_too_far(source):
    try:
        ast.parse(source)
    except SyntaxError as error:
        raise SyntaxError(error.msg, ("case.py", 1000, 1, "")) from None
"""

# An interpreter in which one builtin is wrong.
FAULTY_PYTHON = """#!{python}
import builtins, sys
code = sys.argv.index("-c") + 1
real = builtins.ascii
builtins.ascii = lambda value: real(value).upper() if isinstance(value, bytes) else real(value)
source, sys.argv = sys.argv[code], ["-c", *sys.argv[code + 1 :]]
exec(source, {{"__name__": "__main__"}})
"""


@pytest.fixture
def hunt(casesmith, tmp_path):
    (tmp_path / "tools.py").write_text(TOOLS)

    def run(kind, count, *arguments):
        options = (
            "--kind",
            kind,
            "--count",
            count,
            "--seed",
            1,
            "--jobs",
            1,
            "--out",
            "out",
            "--format",
            "json",
        )
        return casesmith("py", "hunt", *arguments, *options, status=(0, 1)).json["findings"]

    return run


def check_found(findings, name, folder, most_bytes):
    found = [finding for finding in findings if finding["property"] == name]
    assert found, findings
    assert min(len(Path(folder, finding["file"]).read_bytes()) for finding in found) <= most_bytes
    repro = subprocess.run([sys.executable, found[0]["repro"]], cwd=folder, capture_output=True, text=True)
    assert (repro.returncode, "Traceback" in repro.stderr) == (1, name == "internal-error"), repro.stderr
    return found


def test_a_rewrite_that_subtly_changes_behaviour_is_caught(hunt, tmp_path):
    findings = hunt("runnable", 20, "tools.py:drops_the_sign", "--role", "fixer", "--size", 400)
    assert len(check_found(findings, "behaviour", tmp_path, 40)) == 1


def test_a_rewrite_that_keeps_behaviour_is_not(hunt):
    findings = hunt("runnable", 10, "tools.py:adds_a_pass", "--role", "fixer", "--layout", "plain")
    assert [finding for finding in findings if finding["property"] == "behaviour"] == []


@pytest.mark.parametrize(("kind", "is_run"), [("runnable", True), ("valid", False)])
def test_only_runnable_programs_are_run_and_they_cannot_write(hunt, tmp_path, kind, is_run):
    findings = hunt(kind, 3, "tools.py:adds_a_side_effect", "--role", "fixer", "--size", 20)
    assert (
        any("raises PermissionError" in (tmp_path / one["report"]).read_text() for one in findings) == is_run
    )
    assert not (tmp_path / "escaped").exists()


def test_interpreters_that_disagree_are_caught(hunt, tmp_path):
    faulty = tmp_path / "faulty-python"
    faulty.write_text(FAULTY_PYTHON.format(python=sys.executable))
    faulty.chmod(0o755)
    pythons = ("--python", sys.executable, "--python", faulty)
    findings = hunt("runnable", 60, "interpreters", *pythons, "--size", 40, "--without", "def")
    check_found(findings, "execution", tmp_path, 150)
    assert not any("-O" in finding["tool"] for finding in findings)


@pytest.mark.parametrize("other", ["python3.14", "pypy3"])
def test_real_interpreters_agree(hunt, need, other):
    assert hunt("runnable", 16, "interpreters", "--python", need("python3.10"), "--python", need(other)) == []


@pytest.mark.parametrize(
    ("tool", "name"),
    [("crashes", "internal-error"), ("lenient", "acceptance"), ("blames_too_far", "position")],
)
def test_a_faulty_refusal_is_caught(hunt, tmp_path, tool, name):
    check_found(hunt("invalid", 150, f"tools.py:{tool}", "--role", "parser"), name, tmp_path, 12)


def test_a_sound_refusal_is_not(hunt):
    assert hunt("invalid", 300, "tools.py:sound", "--role", "parser") == []


@pytest.mark.parametrize("origin", [("--grammar", "subset.lark"), ("--corpus", "../scripts")])
def test_a_hunt_takes_a_grammar_or_a_corpus(hunt, tmp_path, origin):
    (tmp_path / "picky.py").write_text("def lint(source):\n    assert 'else' not in source\n")
    path = Path(__file__).parent.parent / "examples" / origin[1]
    (finding,) = hunt("valid", 40, "picky.py:lint", "--role", "linter", origin[0], path)
    assert finding["property"] == "crash"
