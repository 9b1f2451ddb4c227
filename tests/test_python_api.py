"""The `casesmith` package."""

import ast
import random
import re
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import casesmith as package
import libcst
import pytest
from hypothesis import HealthCheck, Phase, find, given, reproduce_failure, settings
from hypothesis import strategies as st
from hypothesis.database import InMemoryExampleDatabase

pytestmark = pytest.mark.filterwarnings("ignore::SyntaxWarning", "ignore::DeprecationWarning")

# Only the clock's health check is off: a busy machine must not fail a test.
QUICK = settings(
    max_examples=30,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
# The phase that explains a failure traces every line, which makes shrinking several times slower.
SHRINKING = settings(QUICK, max_examples=1000, phases=[Phase.generate, Phase.shrink])


def examples(strategy, count=30):
    found = []
    settings(QUICK, max_examples=count)(given(strategy)(lambda example: found.append(example)))()
    return found


def classes(source):
    return {type(node) for node in ast.walk(ast.parse(source))}


@pytest.mark.parametrize(
    ("start", "mode"), [("file_input", "exec"), ("eval_input", "eval"), ("single_input", "single")]
)
def test_each_start_symbol_compiles_in_its_mode(start, mode):
    found = examples(package.from_grammar(start))
    assert len({compile(source, "", mode, dont_inherit=True).co_code for source in found}) > 5


@pytest.mark.parametrize("node", [libcst.Import, ast.Import, "Import", "libcst.Import"])
def test_a_node_is_a_class_or_a_name_and_several_can_be_joined(node):
    for source in examples(st.lists(package.from_node(node), min_size=10, max_size=10).map("\n".join), 10):
        assert [type(statement) for statement in ast.parse(source).body] == [ast.Import] * 10


def shrunk(strategy, holds):
    return find(strategy, holds, settings=SHRINKING, random=random.Random(0))


@pytest.fixture(params=["today's", "without lowlevel"])
def release(request, monkeypatch):
    from casesmith._draws import _strategy

    if request.param == "without lowlevel":
        monkeypatch.setitem(sys.modules, "hypothesis.lowlevel", None)
    _strategy.cache_clear()
    yield
    _strategy.cache_clear()


@pytest.mark.usefixtures("release")
def test_a_failure_shrinks_to_a_few_bytes():
    strategy = package.from_grammar() | package.from_node()
    assert len(shrunk(strategy, lambda source: ast.Try in classes(source)).encode()) <= 32


def test_what_comes_before_a_failure_shrinks_away():
    strategy = package.programs(size=12, with_features="future-import,docstring,comment", auto_target=False)
    seen = []

    def holds(source):
        # The first failure has a `__future__` import, which the later ones do not need.
        if "pass" in source and (seen or "__future__" in source):
            seen.append(source)
        return source in seen

    assert shrunk(strategy, holds).strip() == "pass"


def test_a_thousand_examples_reach_nearly_every_class():
    found = examples(package.from_grammar() | package.from_node(), 1000)
    assert len(set().union(*map(classes, found))) >= 100


def refused(source):
    try:
        compile(source, "", "exec", dont_inherit=True)
    except SyntaxError:
        return True
    return False


@pytest.fixture(params=["runnable", "invalid", "grammar", "corpus"])
def kind(request, tmp_path):
    """The options of a kind of program, a text that some hold, and the most bytes that one needs for it."""
    (tmp_path / "own.py").write_text("def walk(a):\n    for b in a:\n        print([b, {'peculiar': 1}])\n")
    return {
        "runnable": ({"kind": "runnable", "size": 60}, " * ", 250),
        "invalid": ({"kind": "invalid", "size": 20}, "pass", 40),
        "grammar": (
            {"grammar": Path(__file__).parent.parent / "examples/subset.gram", "size": 30},
            "while",
            40,
        ),
        "corpus": ({"corpus": tmp_path, "size": 30}, "peculiar", 40),
    }[request.param]


def test_each_kind_comes_from_seeds_and_from_bytes(kind):
    options, _, _ = kind
    seeded = [package.generate(seed, **options) for seed in range(20)]
    decoded = [package.from_bytes(random.Random(seed).randbytes(600), **options) for seed in range(20)]
    assert seeded == [package.generate(seed, **options) for seed in range(20)]
    assert min(len(set(seeded)), len(set(decoded))) >= 15
    assert set(map(refused, seeded + decoded)) == {options.get("kind") == "invalid"}


def test_each_kind_shrinks_and_replays_under_hypothesis(kind):
    options, needle, most = kind
    seen = []

    @settings(SHRINKING, print_blob=True)
    @given(package.programs(auto_target=False, **options))
    def test(source):
        seen.append(source)
        assert needle not in source

    with pytest.raises(AssertionError) as failure:
        test()
    smallest = seen[-1]
    # Shrinking may end in a local minimum, such as a hot loop that holds the text.
    first = next(source for source in seen if needle in source)
    assert len(smallest) <= max(most, len(first) // 2)
    assert set(map(refused, seen)) == {options.get("kind") == "invalid"}
    blob = re.search(r"reproduce_failure(\(.*\))", "".join(failure.value.__notes__))[1]
    seen.clear()
    with pytest.raises(AssertionError):
        reproduce_failure(*ast.literal_eval(blob))(test)()
    assert seen == [smallest]


def test_the_strategies_of_hypothesmith_survive_strict_warnings_a_utf8_file_and_a_dump():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        for source in examples(package.from_grammar(), 100):
            assert ast.dump(ast.parse(source.encode())) == ast.dump(ast.parse(source))
            assert not refused(source)


def test_skipped_files_of_a_corpus_draw_a_warning(tmp_path):
    (tmp_path / "good.py").write_text("a = 1\n")
    (tmp_path / "bad.py").write_text("def (:\n")
    with pytest.warns(UserWarning, match="1 of 2 files parsed, 1 skipped"):
        package.generate(0, corpus=tmp_path)


def test_the_database_replays_a_failure():
    database, seen = InMemoryExampleDatabase(), []

    def run(phases):
        @settings(QUICK, database=database, derandomize=False, phases=phases, max_examples=500)
        @given(package.from_grammar().filter(bool))
        def test(source):
            seen.append(source)
            assert ast.Call not in classes(source)

        with pytest.raises(AssertionError):
            test()
        return seen[-1]

    assert run([Phase.generate]) == run([Phase.reuse])


def test_fuzz_one_input_turns_bytes_into_programs():
    seen = set()
    test = QUICK(given(package.from_grammar())(lambda source: seen.add(source)))
    for seed in range(20):
        test.hypothesis.fuzz_one_input(random.Random(seed).randbytes(4000))
        test.hypothesis.fuzz_one_input(b"\xff" * seed)  # Runs out in the middle of a program.
    assert len(seen) > 10


@pytest.mark.parametrize(("auto_target", "labels"), [(True, 3), (False, 0)])
def test_auto_target_reports_the_three_metrics(monkeypatch, auto_target, labels):
    reported = set()
    monkeypatch.setattr("hypothesis.target", lambda value, label: reported.add(label))
    examples(package.from_grammar(auto_target=auto_target), 3)
    assert len(reported) == labels


def test_a_size_beyond_what_hypothesis_can_draw_is_reached():
    found = examples(package.programs(size=5000, auto_target=False), 10)
    assert max(len(list(ast.walk(ast.parse(source)))) for source in found) > 2500


def test_strategies_work_in_several_threads():
    def run(_):
        return examples(package.programs(size=20), 10)

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(run, range(2))) == [run(None)] * 2


def test_registered_types_give_libcst_nodes():
    package.register_libcst()
    for node_class in (libcst.Module, libcst.BaseExpression, libcst.Return, libcst.Comma, libcst.Decorator):
        assert all(isinstance(node, node_class) for node in examples(st.from_type(node_class), 10))


def test_generate_gives_what_the_command_writes(casesmith):
    arguments = [
        "--python",
        sys.executable,
        "--seed",
        7,
        "--size",
        40,
        "--without",
        "call,if",
        "--format",
        "json",
    ]
    written = casesmith("py", "gen", *arguments).json["programs"][0]["source"]
    assert package.generate(7, size=40, without_features=["call", "if"]) == written


def test_programs_come_from_a_grammar_or_a_corpus(tmp_path):
    grammar = tmp_path / "tiny.lark"
    grammar.write_text('file_input: "left" | "right"\n')
    assert {source.strip() for source in examples(package.programs(grammar=grammar, layout="plain"))} == {
        "left",
        "right",
    }
    (tmp_path / "own.py").write_text("peculiar = [1, 2]\nprint(peculiar)\n")
    assert any("peculiar" in package.generate(seed, corpus=tmp_path) for seed in range(10))


def test_generating_is_silent_even_when_warnings_are_errors():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        strict = [package.generate(seed) for seed in range(200)]
    assert strict == [package.generate(seed) for seed in range(200)]


def test_any_bytes_give_a_program_and_zeros_the_simplest():
    programs = {package.from_bytes(random.Random(seed).randbytes(seed * 5)) for seed in range(200)}
    assert len(set().union(*map(classes, programs))) > 60
    assert package.from_bytes(b"") == package.from_bytes(bytearray(50))
    assert len(package.from_bytes(b"")) <= 5


def test_reduce_keeps_the_type_and_passes_on_exceptions():
    assert package.reduce("x = f('é\ud800', 2)\n", lambda source: "\ud800" in source) == "\ud800"
    assert package.reduce(b"x = f('\xff', 2)\n", lambda source: b"\xff" in source) == b"\xff"
    with pytest.raises(ZeroDivisionError):
        package.reduce("x = 1", lambda source: 1 / len(source))


@pytest.mark.parametrize(
    ("call", "error", "advice"),
    [
        (lambda: package.from_grammar("module"), ValueError, "give one of file, eval, single"),
        (lambda: package.from_grammar(auto_target=1), TypeError, "True or False"),
        (lambda: package.from_node(int), TypeError, "ast or LibCST class"),
        (lambda: package.from_node("Lamda"), ValueError, "did you mean `Lambda`"),
        (lambda: package.programs(without=["if"]), TypeError, "did you mean without_features="),
        (lambda: package.programs(target=3.1), TypeError, "such as '3.10'"),
        (lambda: package.programs(size=-1), ValueError, "give 1 to 100000"),
        (lambda: package.programs(with_features="match", target=(3, 8)), ValueError, "later target"),
        (lambda: package.programs(grammar="absent.lark"), FileNotFoundError, "absent.lark"),
        (lambda: package.programs(grammar="a", corpus="b"), ValueError, "drop one"),
        (lambda: package.generate(-1), ValueError, "out of range"),
        (lambda: package.generate(b"1"), TypeError, "from_bytes"),
        (lambda: package.from_bytes("text"), TypeError, "must be bytes"),
        (lambda: package.reduce("x", lambda _: False), ValueError, "not interesting to begin with"),
    ],
)
def test_a_wrong_argument_says_what_to_do(call, error, advice):
    with pytest.raises(error, match=advice):
        call()


def test_the_command_and_plain_functions_do_not_import_hypothesis():
    code = "import casesmith, sys; casesmith.generate(0); sys.exit('hypothesis' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_it_leaves_room_under_a_limit_on_memory():
    script = (
        "import casesmith, resource; casesmith.features(); "
        "resource.setrlimit(resource.RLIMIT_DATA, (512 << 20,) * 2); bytearray(100 << 20)"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


@pytest.mark.parametrize("source", ["(a\nasync\nfor b\nin a),", "a in(lambda:a),"])
def test_a_crash_of_libcst_does_not_escape_from_a_registered_type(source):
    from casesmith._libcst import _outermost

    assert isinstance(_outermost(libcst.Tuple, source), libcst.Tuple | None)


def test_a_corpus_is_read_again_when_a_file_in_it_changes(tmp_path):
    (tmp_path / "package").mkdir()
    for word in ("first", "another"):
        (tmp_path / "package/module.py").write_text(f"{word} = {word}\n")
        assert word in package.generate(1, corpus=tmp_path)
