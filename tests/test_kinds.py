"""Runnable and invalid programs, and programs from a grammar or a corpus, as real interpreters judge them."""

import ast
import json
import os
import re
import resource
import subprocess
import sys
import warnings
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent

# Runs each runnable program that it is given, and reports what the audit hook saw beside what it printed.
AUDITED = """
import base64, binascii, bisect, contextlib, dataclasses, heapq, html, io, json, keyword, math
import string, sys, textwrap, typing, unicodedata
events, results = [], []
sys.addaudithook(lambda event, _: events.append(event))
for path in sys.argv[1:]:
    with open(path, "rb") as file:
        code = compile(file.read(), path, "exec")
    del events[:]
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(code, {"__name__": "__main__"})
    results.append([printed.getvalue(), sorted(set(events))])
print(json.dumps(results))
"""
# What defining classes and functions, and the modules imported above, cause inside the interpreter.
INTERNAL = (
    "exec",
    "compile",
    "builtins.id",
    "object.__",
    "sys._getframe",
    "function.__new__",
    "code.__new__",
)


@pytest.fixture
def generate(casesmith, tmp_path):
    def run(count, *options):
        folder = tmp_path / f"programs{len(list(tmp_path.iterdir()))}"
        casesmith("py", "gen", "--seed", 1, "--count", count, "--out", folder, *options)
        return sorted(folder.iterdir())

    return run


def limit():
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
    resource.setrlimit(resource.RLIMIT_DATA, (400 << 20, 400 << 20))


def run_all(python, paths, *flags, hash_seed=0):
    environment = {**os.environ, "PYTHONHASHSEED": str(hash_seed)}
    command = [python, "-W", "error", *flags, "-c", AUDITED, *paths]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, preexec_fn=limit)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


def node_classes(paths):
    return {type(node).__name__ for path in paths for node in ast.walk(ast.parse(path.read_bytes()))}


def refusal(source):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            compile(source, "case.py", "exec", dont_inherit=True)
        except SyntaxError as error:
            return error.msg
    return None


def test_runnable_programs_print_the_same_everywhere_and_touch_nothing(generate, need):
    paths = generate(100, "--kind", "runnable", "--target", "3.10", "--no-verify")
    old = run_all(need("python3.10"), paths, hash_seed=1)
    new = run_all(need("python3.14"), paths, "-O", hash_seed=2)
    assert [printed for printed, _ in old] == [printed for printed, _ in new]
    assert all(printed.endswith("end\n") for printed, _ in old)
    assert sum(printed.count("\n") for printed, _ in old) > 10 * len(paths)
    assert [event for _, events in old + new for event in events if not event.startswith(INTERNAL)] == []
    assert len(node_classes(paths)) >= 95


@pytest.mark.parametrize("minor", range(8, 16))
def test_runnable_programs_run_on_their_target(generate, need, minor):
    paths = generate(25, "--kind", "runnable", "--target", f"3.{minor}", "--no-verify")
    assert all(printed.endswith("end\n") for printed, _ in run_all(need(f"python3.{minor}"), paths))


def test_mypy_accepts_runnable_programs(generate, tmp_path):
    paths = generate(20, "--kind", "runnable")
    strict = ["--strict", "--disable-error-code=comparison-overlap", "--config-file="]
    done = subprocess.run([sys.executable, "-m", "mypy", *strict, *paths], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stdout.decode()


@pytest.mark.parametrize(
    ("feature", "classes"),
    [
        ("def", {"FunctionDef", "AsyncFunctionDef"}),
        ("class", {"ClassDef"}),
        ("for", {"For", "AsyncFor"}),
        ("try", {"Try"}),
        ("yield", {"Yield", "YieldFrom"}),
        ("lambda", {"Lambda"}),
        ("boolean-operator", {"BoolOp"}),
        ("augmented-assign", {"AugAssign"}),
    ],
)
def test_runnable_programs_do_without_a_feature(generate, feature, classes):
    paths = generate(60, "--kind", "runnable", "--no-verify", "--without", feature)
    assert not node_classes(paths) & classes


def test_the_table_of_calls_follows_from_typeshed():
    script = subprocess.run(
        [sys.executable, ROOT / "scripts/typeshed_calls.py"], capture_output=True, check=True
    )
    stored = (ROOT / "crates/casesmith-pygen/src/typed/runnable/calls.tsv").read_bytes()
    assert script.stdout.splitlines()[1:] == stored.splitlines()[1:], "run the script again"


def test_invalid_programs_are_refused_in_many_ways_even_without_the_gate(generate):
    messages = [refusal(path.read_bytes()) for path in generate(1500, "--kind", "invalid", "--no-verify")]
    assert messages.count(None) <= 3
    assert len({re.sub(r"'.*'|\d+", "", message) for message in messages if message}) >= 60


def test_syntax_too_new_is_a_slip_for_an_old_target(generate, need):
    paths = generate(400, "--kind", "invalid", "--target", "3.8", "--python", need("python3.8"))
    assert any(refusal(path.read_bytes()) is None for path in paths)


@pytest.mark.parametrize("name", ["subset.gram", "subset.lark"])
def test_checking_each_production_lets_nearly_every_candidate_pass(casesmith, generate, name):
    options = ("--grammar", ROOT / "examples" / name)
    unchecked = [refusal(path.read_bytes()) for path in generate(40, *options, "--no-verify")]
    assert unchecked.count(None) < 20
    report = casesmith("py", "gen", *options, "--seed", 1, "--count", 40, "--format", "json").json
    assert report["candidates"] <= 44
    assert {"Return", "Break", "Yield", "Call", "IfExp"} <= node_classes(generate(40, *options))


def test_a_grammar_gives_the_same_programs_whatever_the_jobs(generate):
    options = ("--grammar", ROOT / "examples/subset.gram", "--size", 3000, "--start", "eval")
    one, two = (generate(8, *options, "--jobs", jobs) for jobs in (1, 2))
    assert [path.read_bytes() for path in one] == [path.read_bytes() for path in two]


SAVED_AS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "no final newline": lambda text: text.rstrip().encode(),
}
MATERIAL = {
    "words.lark": (
        "--grammar",
        '// Café\nstart: word+\nword: "thé" | /[a-c]+/\n  | "(" word ")"\n%ignore " "\n',
    ),
    "words.gram": (
        "--grammar",
        "# Café\nfile: line+ $\nline:\n    | 'thé' NEWLINE\n    | NAME '=' NUMBER NEWLINE\n",
    ),
    "words.py": ("--corpus", "# Café\ndef f(a):\n    return 'thé' + \\\n        a\nprint(f(1))\n"),
}


@pytest.mark.parametrize("name", MATERIAL)
def test_however_a_grammar_or_a_corpus_is_saved_it_gives_the_same_programs(generate, tmp_path, name):
    flag, text = MATERIAL[name]
    path = tmp_path / "mes données" / name
    path.parent.mkdir()

    def programs(content):
        path.write_bytes(content)
        return [made.read_bytes() for made in generate(30, flag, path, "--no-verify", "--target", "3.12")]

    expected = programs(text.encode())
    assert any("thé".encode() in program for program in expected)
    assert [way for way, save in SAVED_AS.items() if programs(save(text)) != expected] == []


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        pytest.param(
            "start: " + "(" * 9999 + '"a"' + ")" * 9999, ":1: brackets nest more than 50", id="deep"
        ),
        pytest.param('start: "a"\n' + "//" * 1_100_000, "at most 2 MiB", id="long"),
        pytest.param('start: a~60000\na: "a"~60000\n', ":1: the shortest `start` has over", id="huge"),
        pytest.param('start: a\na: "(" a ")"\n', ":2: `a` is endless", id="endless"),
        pytest.param('start: "not python!"\n', "--no-verify", id="not-python"),
    ],
)
def test_a_grammar_past_a_limit_is_refused(casesmith, tmp_path, text, cause):
    (tmp_path / "odd.lark").write_text(text)
    assert cause in casesmith("py", "gen", "--grammar", "odd.lark", status=2).stderr


@pytest.mark.parametrize(
    ("encoding", "word"), [("shift_jis", "表示"), ("koi8-r", "слово"), ("cp1252", "€uro"), ("latin-1", "thé")]
)
def test_a_corpus_file_is_decoded_by_its_coding_line(generate, tmp_path, encoding, word):
    (tmp_path / "own.py").write_bytes(f"# coding: {encoding}\nprint('{word}')\n".encode(encoding))
    programs = generate(20, "--corpus", tmp_path / "own.py", "--layout", "plain")
    assert any(f"'{word}'" in path.read_text(encoding="utf-8") for path in programs)


def test_a_corpus_file_that_python_cannot_decode_is_named_with_the_cause(casesmith, tmp_path):
    (tmp_path / "code").mkdir()
    (tmp_path / "code/good.py").write_text("a = 1\n")
    (tmp_path / "code/undeclared.py").write_bytes(b"a = 'caf\xe9'\n")
    (tmp_path / "code/unknown.py").write_bytes(b"# coding: klingon\n")
    stderr = casesmith("py", "gen", "--corpus", "code").stderr
    assert "undeclared.py: invalid or missing encoding declaration" in stderr
    assert "unknown.py: unknown encoding: klingon" in stderr


def test_a_corpus_takes_deep_nesting_and_counts_a_huge_file_as_skipped(casesmith, tmp_path):
    (tmp_path / "code").mkdir()
    (tmp_path / "code/deep.py").write_text("b = 1\na = " + "[" * 5000 + "]" * 5000 + "\n")
    (tmp_path / "code/huge.py").write_text("a = 1\n" * 800_000)
    result = casesmith("py", "gen", "--corpus", "code", "--seed", 1, "--count", 20, "--format", "json")
    assert "1 of 2 files parsed, 1 skipped" in result.stderr
    assert len(result.json["programs"]) == 20


def test_a_bad_grammar_is_named_with_its_line(casesmith, tmp_path):
    (tmp_path / "my grämmar.lark").write_text('start: "a"\n  | missing\n')
    result = casesmith("py", "gen", "--grammar", "my grämmar.lark", status=2)
    assert "my grämmar.lark:2: `missing` is not defined" in result.stderr
    assert "cannot read `none.gram`" in casesmith("py", "gen", "--grammar", "none.gram", status=2).stderr


@pytest.mark.filterwarnings("ignore:.*invalid.* escape sequence")
def test_a_corpus_is_recombined_and_what_does_not_parse_is_counted(casesmith, tmp_path):
    (tmp_path / "code/sub").mkdir(parents=True)
    (tmp_path / "code/one.py").write_text("def first(a):\n    return alpha(a)\n")
    (tmp_path / "code/sub/two.py").write_bytes(
        b"# coding: latin-1\r\n# caf\xe9\r\nfor b in beta:\r\n\tgamma(b)"
    )
    (tmp_path / "code/broken.py").write_text("def delta(:\n")
    result = casesmith("py", "gen", "--corpus", "code", "--seed", 1, "--count", 200, "--out", "out")
    assert "2 of 3 files parsed, 1 skipped" in result.stderr
    trees = [ast.parse(path.read_bytes()) for path in (tmp_path / "out").iterdir()]
    statements = [ast.dump(statement) for tree in trees for statement in tree.body]
    assert any("'first'" in statement and "'gamma'" in statement for statement in statements)
    assert not any("'delta'" in statement for statement in statements)


def test_most_candidates_from_real_code_pass_the_gate(casesmith):
    corpus = Path(json.__file__).parent.parent / "asyncio"
    report = casesmith("py", "gen", "--corpus", corpus, "--seed", 1, "--count", 300, "--format", "json").json
    assert report["candidates"] < 330


def test_a_corpus_without_python_is_refused(casesmith, tmp_path):
    (tmp_path / "empty").mkdir()
    assert "holds no Python statement" in casesmith("py", "gen", "--corpus", "empty", status=2).stderr
    assert "cannot read `none`" in casesmith("py", "gen", "--corpus", "none", status=2).stderr
