"""`py diff`, and the names that it gives to what changed."""

import json
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

# A linter and a formatter. Each release fills in what it does otherwise.
TOOL = """
import ast, os, re

def lint(source):
    nodes = list(ast.walk(ast.parse(source)))
    said = ["case.py:1:1: A001 in every file, by release {release}"]
    if {release} == 2:
        said += [f"case.py:{{n.lineno}}:1: B002 a lambda" for n in nodes if isinstance(n, ast.Lambda)]
    if {release} == 1 and any(isinstance(n, ast.Assert) for n in nodes):
        os.abort()
    return said

def tidy(source):
    return ast.unparse(ast.parse(source)).replace(" := ", " := " if {release} == 1 else ":=") + "\\n"

def picky(source):
    nodes = [n for n in ast.walk(ast.parse(source)) if isinstance(n, ast.Lambda) and {release} == 1]
    for n in nodes:
        raise SyntaxError(f"Cannot parse: {{n.lineno}}:{{n.col_offset + 1}}: {{ast.unparse(n)}}")
    return source

def as_records(source):
    return [{{"release": {release}}}]

if __name__ == "__main__":
    print(*lint(open(__import__("sys").argv[1], "rb").read()), sep="\\n")
"""
STAND_IN_FOR_BLACK = """
import enum, re, types
Mode, InvalidInput, WriteBack = types.SimpleNamespace, UnicodeError, enum.Enum("WriteBack", "YES")
TargetVersion = enum.Enum("TargetVersion", {{f"PY3{{minor}}": minor for minor in range(8, 20)}})
def format_file_in_place(path, mode, **_):
    text = path.read_text("latin-1")
    path.write_text({edit}, "latin-1")
"""
PLAIN = ("--kind", "valid", "--layout", "plain", "--strategy", "swarm", "--size", 10, "--seed", 1)


@pytest.fixture(scope="module")
def installs(tmp_path_factory):
    """Interpreters with releases 1, 2 and 2 again."""

    def install(release):
        home = tmp_path_factory.mktemp("install")
        venv.create(home, symlinks=True)
        library = Path(sysconfig.get_path("purelib", vars={"base": home}))
        (library / "mytool.py").write_text(TOOL.format(release=release))
        return home / "bin/python"

    return [install(release) for release in (1, 2, 2)]


@pytest.fixture
def diff(casesmith):
    def run(*arguments, old, new, status=1):
        sides = ("--python", old, "--python", new)
        return casesmith("py", "diff", *arguments, *sides, *PLAIN, status=status)

    return run


def test_a_change_in_every_file_hides_no_other(diff, casesmith, installs, tmp_path):
    old, new, _ = installs
    call = ("mytool:lint", "--role", "linter", "--with", "lambda,assert", "--count", 60, "--format", "json")
    findings = diff(*call, old=old, new=new).json["findings"]
    assert {finding["signature"] for finding in findings} == {
        "difference: words A001 differently",
        "difference: reports B002 in more places",
        "difference: no longer crashes: killed by SIGABRT",
    }
    for finding in findings:
        assert (finding["property"], finding["bytes"] < 12) == ("difference", True)
        statuses = [subprocess.run([python, tmp_path / finding["repro"]]).returncode for python in (old, new)]
        assert statuses == [0, 1], finding["signature"]
        assert str(old.parent.parent) not in (tmp_path / finding["report"]).read_text()
    assert casesmith("py", "replay", "differences", "--python", new, status=1).stdout.count("failing") == 3


@pytest.mark.parametrize("tool", [["mytool:lint"], ["--cmd", "python -m mytool {}"]])
def test_the_checkout_does_not_stand_in_for_both_installs(diff, installs, tmp_path, tool):
    old, new, _ = installs
    (tmp_path / "mytool.py").write_text(TOOL.format(release=3))
    call = (*tool, "--role", "linter", "--node", "Pass", "--count", 1, "--format", "json")
    (finding,) = diff(*call, old=old, new=new).json["findings"]
    assert finding["signature"] == "difference: words A001 differently"
    scripts = [subprocess.run([python, finding["repro"]], cwd=tmp_path) for python in (old, new)]
    assert [script.returncode for script in scripts] == [0, 1]


def test_messages_that_cannot_be_read_are_not_taken_for_equal(diff, installs):
    old, new, _ = installs
    done = diff("mytool:as_records", "--role", "linter", "--count", 5, old=old, new=new, status=2)
    assert "no message that casesmith can read" in done.stderr


def test_both_outputs_stand_side_by_side_until_the_change_is_gone(diff, installs):
    old, new, same = installs
    call = ("mytool:tidy", "--role", "formatter", "--with", "walrus", "--count", 60)
    printed = " ".join(diff(*call, old=old, new=new).stdout.split())
    assert "the new mytool.tidy changes the spacing beside `:=`" in printed
    assert "(a := a) | (a:=a)" in printed.replace("0", "a").replace("b)", "a)")
    assert "1 finding in differences" in printed
    assert "0 findings" in diff(*call, old=same, new=new, status=0).stdout


def test_a_refusal_that_quotes_its_line_is_one_finding(diff, installs):
    old, new, _ = installs
    call = ("mytool:picky", "--role", "formatter", "--with", "lambda", "--count", 40, "--format", "json")
    (finding,) = diff(*call, old=old, new=new).json["findings"]
    assert finding["signature"].startswith("difference: no longer refuses the code: Cannot parse")
    assert finding["bytes"] <= len("lambda:a")


def test_a_change_in_preview_hides_none_of_the_usual_style(casesmith, tmp_path):
    """The new release drops a space before any comment in preview, and otherwise only after `pass`."""
    for name, edit in (
        ("old", "text"),
        ("new", "re.sub('(pass)  #' if not mode.preview else '()  #', r'\\1 #', text)"),
    ):
        venv.create(tmp_path / name, symlinks=True)
        library = Path(sysconfig.get_path("purelib", vars={"base": tmp_path / name}))
        (library / "host.pth").write_text(sysconfig.get_path("purelib") + "\n")
        (library / "black.py").write_text(STAND_IN_FOR_BLACK.format(edit=edit))
    (tmp_path / "corpus").mkdir()
    (tmp_path / "corpus/one.py").write_text("a  # b\n")
    (tmp_path / "corpus/two.py").write_text("if a:\n    pass  # b\n")
    sides = ("--python", "old/bin/python", "--python", "new/bin/python")
    done = casesmith(
        "py",
        "diff",
        "black",
        *sides,
        "--examples",
        "corpus",
        "--count",
        300,
        "--seed",
        1,
        "--format",
        "json",
        status=1,
    )
    name = "difference: changes the spacing before a comment"
    assert {name, f"{name}, in preview"} <= {finding["signature"] for finding in done.json["findings"]}


def test_two_tools_are_compared(casesmith, tmp_path):
    call = ("py", "diff", "ast.unparse", "ruff-format", *PLAIN, "--count", 3, "--size", 2, "--format", "json")
    finding = casesmith(*call, status=1).json["findings"][0]
    record = json.loads((tmp_path / finding["file"]).with_name("finding.json").read_text())
    assert (finding["tool"], "ruff" in record["versions"]) == ("ast.unparse-vs-ruff-format", True)


@pytest.mark.parametrize(
    ("call", "said"),
    [
        (["mccabe"], "nothing to compare"),
        (["mccabe", "mccabe"], "nothing to compare"),
        (["mccabe", "ast.unparse"], "`mccabe` is a linter and `ast.unparse` is a formatter"),
        (["black", "ruff"], "name one of ruff-format"),
    ],
)
def test_a_diff_needs_two_sides_of_one_kind(casesmith, call, said):
    assert said in casesmith("py", "diff", *call, status=2).stderr


def test_a_missing_side_is_named(diff, installs):
    said = diff("mccabe", old=installs[0], new=sys.executable, status=2).stderr
    assert f"`mccabe` is not installed in {installs[0]}" in said


CHANGES = {
    "adds parentheses around a conditional expression": [
        ("f(\n a\n if b\n else c\n)\n", "f(\n (\n  a\n  if b\n  else c\n )\n)\n"),
        ("(a if b else c,)\n", "((a if b else c),)\n"),
        ("x = (a if b else c(),)\n", "x = ((a if b else c()),)\n"),
        ("raise a if b else c\n", "raise (a if b else c)\n"),
        ("x = {é: a if b else c}\n", "x = {é: (a if b else c)}\n"),
    ],
    "adds parentheses around an assigned value": [
        ("a[\n b\n] = c\n", "a[b] = (\n c\n)\n"),
        ("a += b if c else d\n", "a += (b if c else d)\n"),
    ],
    "adds parentheses around the items of `with`": [
        ("with a as b, c:\n d\n", "with (\n a as b,\n c,\n):\n d\n")
    ],
    "adds parentheses around a string": [("f('a')\n", "f(('a'))\n"), ("*'a', b\n", "*('a'), b\n")],
    "adds parentheses around a part of `for`": [("for a in b.c:\n d\n", "for a in (\n b.c\n):\n d\n")],
    "drops parentheses around a condition": [("while (a):\n b\n", "while a:\n b\n")],
    "moves `...` up to the line before": [("class A:\n    ...\n", "class A: ...\n")],
    "breaks the lines of `return` differently": [("return f(a, b)\n", "return f(\n    a,\n    b,\n)\n")],
    "breaks the lines of an assignment differently": [("a = (\n b\n) = c\n", "a = b = (\n c\n)\n")],
    "breaks a line differently before `if`": [
        (
            f"{start} (\n a\n if b\n else c\n if d\n else e\n)\n",
            f"{start} (\n a\n if b\n else c if d else e\n)\n",
        )
        for start in ("return", "x =")
    ],
    "drops parentheses around an annotation": [
        (f"a: ({b})\n", f"a: {b}\n") for b in ("b", "()", "(b,)", "c()")
    ],
    "leaves more blank lines after a docstring": [("''\n()\n", "''\n\n()\n")],
    "drops parentheses around nothing": [("class A():\n b\n", "class A:\n b\n")],
    "drops a trailing comma": [("a[b, c,]\n", "a[b, c]\n")],
    "changes the spacing beside `**`": [("a ** 2\n", "a**2\n"), ("f(a, b ** -c)\n", "f(a, b**-c)\n")],
    "changes the case of an escape in a string": [("f'{a}\\xAB'\n", "f'{a}\\xab'\n")],
    "lays out a docstring differently": [("' a '\n", "'a'\n"), ("''\n", "''''''\n")],
    "leaves more blank lines at the start of a block": [("if a:\n # b\n c\n", "if a:\n\n # b\n c\n")],
    "leaves fewer blank lines before a definition": [("a\n\n\n@b\nclass C: d\n", "a\n\n@b\nclass C: d\n")],
    "indents a comment differently": [("if a:\n b\n # c\n", "if a:\n b\n# c\n")],
    "changes the text of a comment": [("a  #b\n", "a  # b\n"), ("#b", "# b")],
    "changes the spacing at the end of a line": [
        (f"pass\n{b}\n", f"pass  \n{b}\n") for b in ("raise", "import a")
    ],
    "changes the line ends": [("a\r\n", "a\n")],
    "joins or drops strings": [("a = 'b' 'c'\n", "a = 'bc'\n")],
}


@pytest.mark.parametrize("name", CHANGES)
def test_a_change_has_one_name_wherever_it_strikes(name):
    from casesmith.worker.hunt.layout import changes_between

    for old, new in CHANGES[name]:
        assert changes_between(old.encode(), new.encode()) == {name}
