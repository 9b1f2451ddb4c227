"""What `c gen` and `c merge` keep, replace and refuse in `--out`."""

import html
import json
import os
import re
import shutil
import signal
import time
from pathlib import Path

import pytest
from c_folder import bodies, contents, report, reported, reproducers, start

RELEASED = Path(__file__).with_name("samples") / "c-v1/suites"
PARSE = "int parse(unsigned char n) {{\n    return {} / n;\n}}\n"
MODULE = """\
int f(int n) { return n > 4 ? 4 : n; }
static int twice(unsigned char n) { return 2 * n; }
int g(unsigned char n) {
    if (n == 9)
        return 0;
    return 100 / twice(n);
}
int h(void) { return 7; }
"""


@pytest.fixture
def out(tmp_path):
    return tmp_path / "t"


@pytest.fixture
def gen(casesmith):
    def run(*arguments, out="t", **options):
        return casesmith("c", "gen", "--out", out, *arguments, **options)

    return run


@pytest.fixture(scope="module")
def first_run(casesmith_path, tmp_path_factory, need_compiler):
    need_compiler("cc", "-fsanitize=address,undefined")
    folder = tmp_path_factory.mktemp("first")
    (folder / "m.c").write_text(MODULE)
    with start([casesmith_path, "c", "gen", "m.c", "--out", "t"], folder) as run:
        assert run.communicate()[1] == ""
    return folder


@pytest.fixture
def module(first_run, tmp_path):
    """The source of a whole suite in `t`, which was made in another checkout."""
    shutil.copytree(first_run, tmp_path, dirs_exist_ok=True)
    return tmp_path / "m.c"


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def check(casesmith, status=1):
    """Whether each test passed, and the verdict on each error."""
    result = casesmith("c", "check", "t", "--format", "json", status=status).json
    tests = {test["name"]: test["verdict"] for suite in result["suites"] for test in suite["tests"]}
    return tests, [error["confirmation"] for error in result["errors"]]


def test_namesakes_keep_each_others_tests_and_errors(gen, casesmith, project, out, tmp_path):
    project.write("a/util.c", PARSE.format(10))
    project.write("b/util.c", PARSE.format(20))
    project.write("sound.c", "int one(void) { return 1; }")
    gen("a/util.c", status=1)
    first = bodies(out)
    gen("util.c", out="../t", cwd=tmp_path / "b", status=1)
    assert "this run added 1 and removed 0" in gen("sound.c").stdout

    assert first.items() < bodies(out).items()
    assert {file for file, _ in bodies(out)} == {"test_util.c", "test_b_util.c", "test_sound.c"}
    assert reproducers(out) == ["b_util_parse_division_by_zero_2.c", "parse_division_by_zero_2.c"]
    assert {file for file, _, name in reported(out) if name == "division-by-zero"} == {"a/util.c", "b/util.c"}
    assert [file["file"] for file in report(out)["coverage"]] == ["a/util.c", "b/util.c", "sound.c"]
    page = html.unescape((out / "report.html").read_text())
    assert all(name in page for name in ("a/util.c:2", "b/util.c:2", "one_returns"))
    casesmith("report", "t", "--sarif", "errors.sarif", status=1)
    assert len(json.loads((tmp_path / "errors.sarif").read_text())["runs"][0]["results"]) == 2
    tests, errors = check(casesmith)
    assert (set(tests.values()), errors) == ({"passed"}, ["confirmed"] * 2)
    assert str(tmp_path) not in (out / "suite.json").read_text()

    (tmp_path / "a/util.c").unlink()
    assert "`parse` is gone from a/util.c" in gen("sound.c").stderr
    assert {file for file, _ in bodies(out)} == {"test_b_util.c", "test_sound.c"}
    assert reproducers(out) == ["b_util_parse_division_by_zero_2.c"]


@pytest.mark.parametrize(
    ("options", "status"),
    [
        (["--function", "f"], 0),
        (["--shard", "1/3", "--memory", "20"], 0),
        (["--paths", "1"], 1),
        (["--time", "1ms", "--memory", "20"], (1, 2)),
        (["--seed", "5", "--readability", "none", "--memory", "20"], 1),
    ],
)
def test_a_run_that_has_nothing_to_add_changes_no_file(module, gen, out, options, status):
    before = contents(out)
    gen("m.c", *options, status=status)
    assert contents(out) == before


def test_ctrl_c_leaves_the_suite_whole_and_says_what_happened(module, casesmith_path, project, out, tmp_path):
    before = bodies(out), reproducers(out)
    edit(module, "return 7;", "return 8;")
    factors = "int p(unsigned a, unsigned b) { return 1ul * a * b == 0x7ffffff600000013 ? 1 : 0; }"
    module.write_text(f"{module.read_text()}{factors}\n")
    solver = project.write("z3", "#!/bin/sh\ntouch asked; exec sleep 600\n")
    solver.chmod(0o755)
    command = [casesmith_path, "c", "gen", "m.c", "--out", "t", "--solver-time", "1h"]
    with start(command, tmp_path, env={**os.environ, "CASESMITH_SOLVER": str(solver)}) as run:
        while not (tmp_path / "asked").exists() and run.poll() is None:
            time.sleep(0.01)
        run.send_signal(signal.SIGINT)
        said = "".join(run.communicate(timeout=100))
    assert (run.returncode, "was interrupted" in said, "ran out" in said) == (1, True, False), said
    assert before[0].items() <= bodies(out).items()
    assert reproducers(out) == before[1]


def test_an_edit_costs_only_the_tests_whose_result_it_changes(module, gen, casesmith, out):
    before = bodies(out)
    edit(module, "n > 4 ? 4", "n > 4 ? 5")
    edit(module, "int h(void) { return 7; }", "")
    edit(module, "    if (n == 9)", "    /* Two\n       lines. */\n    if (n == 9)")
    said = gen("m.c", "--function", "f", "--seed", "3", "--accept")
    said = said.stdout + said.stderr

    lost = {name for (_, name), _ in before.items() - bodies(out).items()}
    assert lost == {
        name for (_, name), body in before.items() if "h()" in body or ("f(" in body and gives_5(body))
    }
    assert len(lost) > 1
    assert all(name.removeprefix("test_") in said for name in lost)
    assert reproducers(out) == ["g_division_by_zero_8.c"]
    assert report(out)["coverage"][0]["covered"] == [1, 2, 3, 6, 7, 8, 9]
    tests, errors = check(casesmith)
    assert (set(tests.values()), errors) == ({"passed"}, ["confirmed"])

    edit(module, "    if (n == 9)", "    if (n == 200)\n        return 0;\n    if (n == 9)")
    assert (gen("m.c", "--function", "f").stderr, reproducers(out)) == ("", ["g_division_by_zero_10.c"])
    edit(module, "n == 9", "n == 9 || n == 0")
    assert "no longer has the error" in gen("m.c").stderr
    assert not (out / "errors").exists()


def gives_5(body):
    return int(body.split("f(")[1].split(")")[0]) > 4


def test_only_changed_code_gets_a_search(module, gen, out):
    before = (out / "test_m.c").read_text()
    module.write_text(f"{MODULE}/* The end. */\n")
    assert "3 of 3 functions needed no new search" in gen("m.c", "--seed", "9", status=1).stdout
    assert (out / "test_m.c").read_text() == before
    assert (out / ".gitignore").read_text().endswith("\n/report.html\n")
    edit(module, "2 * n", "n + n")
    assert "2 of 3 functions needed no new search" in gen("m.c", status=1).stdout


def test_a_renamed_field_gets_its_function_new_tests(gen, project, out):
    code = "struct box { int size; };\nint size_of(struct box box) { return box.size > 2; }"
    project.write("m.c", code)
    gen("m.c")
    count = len(bodies(out))
    project.write("m.c", code.replace("size;", "width;").replace(".size", ".width"))
    assert "no longer build" in gen("m.c").stderr
    assert [".size" in body for body in bodies(out).values()] == [False] * count


def test_a_function_that_was_not_asked_for_keeps_its_failing_tests(module, gen, casesmith, out):
    edit(module, "return 7;", "return 8;")
    assert "no longer hold: h_returns_7" in gen("m.c", "--function", "f").stderr
    assert check(casesmith)[0]["test_h_returns_7"] == "failed"
    gen("m.c", "--function", "h", "--accept")
    assert {name for _, function, name in reported(out) if function == "h"} == {"h_returns_8"}


def test_the_page_never_lays_old_coverage_over_a_changed_source(module, casesmith, out):
    assert "static int twice" in (out / "report.html").read_text()
    edit(module, "int f(", "\nint f(")
    casesmith("report", "t", status=1)
    page = (out / "report.html").read_text()
    assert ("static int twice" in page, "has changed since" in page) == (False, True)


def test_a_test_that_no_longer_builds_goes_without_harm_to_the_rest(module, gen, casesmith):
    edit(module, "int h(void)", "int h(int unused)")
    assert "no longer build" in gen("m.c", "--function", "f").stderr
    assert set(check(casesmith)[0].values()) == {"passed"}


def test_new_inputs_are_added_and_fresh_or_new_settings_replace(module, gen, project, out):
    def tests_of(name):
        return {
            test["text"] for own in report(out)["functions"] if own["name"] == name for test in own["tests"]
        }

    before = tests_of("f")
    gen("m.c", "--function", "f", "--args", "-70")
    assert tests_of("f") == before | {"(-70) => -70"}
    gen("m.c", "--function", "f", "--args", "80", "--fresh")
    assert (tests_of("f"), len(reproducers(out))) == ({"(80) => 4"}, 1)

    project.write("casesmith.toml", "[functions.g]\nrequires = 'n > 0'\n[functions.h]\nskip = true\n")
    gen("m.c")
    assert (reproducers(out), tests_of("h")) == ([], set())
    assert len(tests_of("f")) > 1


def test_the_sources_that_stored_tests_need_are_linked_unless_replaced(gen, project, out):
    project.write("a.c", "int rate(void);\nint f(void) { return rate(); }\nint g(void) { return -rate(); }\n")
    project.write("b.c", "int rate(void) { return RATE; }\n")
    project.write("mock.c", "int rate(void) { return 4; }\n")
    gen("a.c", "b.c", "--", "-DRATE=3")
    before = bodies(out)
    gen("a.c", "--function", "f")
    assert bodies(out) == before
    gen("a.c", "mock.c", "--accept")
    assert {name for file, _, name in reported(out) if file == "a.c"} == {"f_returns_4", "g_returns_minus_4"}


def test_a_renamed_source_and_a_moved_folder_keep_their_tests(module, gen, out, tmp_path):
    before = sorted(bodies(out).values())
    (tmp_path / "deep").mkdir()
    moved = out.rename(tmp_path / "deep/t")
    gen("m.c", "--function", "h", out=moved)
    assert sorted(bodies(moved).values()) == before
    module.rename(tmp_path / "n.c")
    gen("n.c", "--function", "h", out=moved)
    assert (sorted(bodies(moved).values()), {file for file, _ in bodies(moved)}) == (before, {"test_n.c"})
    assert '"../../../n.c"' in (moved / "errors/g_division_by_zero_6.c").read_text()


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        *((name, "file") for name in ("report.html", "report.json", "suite.json", "errors")),
        *((name, "link") for name in ("suite.json", "test_m.c", "errors", "errors/g_division_by_zero_6.c")),
    ],
)
def test_what_the_user_keeps_under_one_of_our_names_is_refused(gen, project, out, tmp_path, name, kind):
    project.write("m.c", MODULE)
    mine = project.write("elsewhere/mine", "mine")
    (out / name).parent.mkdir(parents=True)
    if kind == "file":
        (out / name).write_text("mine")
    else:
        (out / name).symlink_to(mine.parent if name == "errors" else mine)
    before = contents(tmp_path)
    assert f"t/{name}" in gen("m.c", "--function", "g", status=2).stderr
    assert (contents(tmp_path), (out / name).is_symlink()) == (before, kind == "link")


def test_a_merge_into_one_of_its_folders_keeps_what_that_had(module, gen, casesmith, project, out):
    project.write("other.c", PARSE.format(10))
    gen("m.c", "--function", "f", "--args", "-70", out="b")
    gen("other.c", out="b", status=1)
    other = out.with_name("b")
    wanted, untouched = reported(out) | reported(other), contents(other)
    before = bodies(out)
    casesmith("c", "merge", "t", "b", "--out", "t", status=1)
    assert before.items() < bodies(out).items()
    assert {test[:2] for test in reported(out)} == {test[:2] for test in wanted}
    assert len(bodies(out)) == len(before) + len(bodies(other))
    assert (len(reproducers(out)), contents(other)) == (2, untouched)

    merged = contents(out)
    casesmith("c", "merge", "b", "t", "--out", "./t", status=1)
    assert contents(out) == merged


def test_shards_that_share_a_folder_add_up_to_the_whole(module, gen, out):
    for number, status in [(2, 1), (1, 0), (4, 0), (3, 0)]:
        gen("m.c", "--shard", f"{number}/4", out="shards", status=status)
    shards = out.with_name("shards")
    assert (bodies(shards), report(shards)) == (bodies(out), report(out))


@pytest.mark.parametrize(
    ("code", "settings", "why"),
    [
        ("void f(void) { for (;;); }", "steps = 1000", "f: every path was cut (steps)"),
        ("int f(int n) { return n; }", "requires = 'n != n'", "f: no input gets past"),
    ],
)
def test_a_run_that_tests_nothing_says_why(gen, casesmith, project, code, settings, why):
    project.write("m.c", code)
    project.write("casesmith.toml", f"[functions.f]\n{settings}\n")
    assert why in casesmith("c", "gen", "m.c", status=2).stderr
    result = gen("m.c", "--format", "json", status=2)
    assert ("nothing was tested" in result.stderr, result.json["functions"][0]["tests"]) == (True, [])
    assert why in casesmith("c", "merge", "t", "--out", "merged", status=2).stderr


def test_a_run_whose_paths_are_all_cut_leaves_the_suite(gen, project, out):
    project.write("m.c", "int sum(void) { int n = 0; for (int i = 0; i < 999; i++) n += i; return n; }")
    gen("m.c")
    before = contents(out)
    assert "every path was cut" in gen("m.c", "--steps", "50", status=2).stderr
    assert contents(out) == before


def statements(folder):
    """Each test's statements, whether or not its call has a line of its own."""

    def inlined(body):
        call = re.search(r"^ +\w[^=\n]*\bresult = (.*);\n", body, re.MULTILINE)
        if call and len(re.findall(r"(?<!\.)\bresult\b", body)) == 2:
            body = re.sub(r"(?<!\.)\bresult\b", lambda _: call[1], body.replace(call[0], ""))
        return [line for line in body.splitlines() if line]

    return {name: inlined(body) for name, body in bodies(folder).items()}


@pytest.mark.parametrize("framework", ["plain", "unity", "gtest"])
def test_a_suite_of_format_1_is_carried_over_whole(gen, casesmith, tmp_path, out, framework):
    shutil.copytree(RELEASED, tmp_path, dirs_exist_ok=True)
    (tmp_path / framework).rename(out)
    before, last_run = statements(out), report(out)
    casesmith("report", "t", "--junit", "junit.xml", status=1)
    edit(tmp_path / "shop.c", "int share(", "\nint share(")
    assert gen("shop.c", "heap.c", "--function", "clamp").stderr == ""

    assert len(before) > 20
    assert statements(out) == before
    assert reproducers(out) == ["rest_division_by_zero_3.c", "share_division_by_zero_16.c"]
    now = {function["name"]: function for function in report(out)["functions"]}
    for function in last_run["functions"]:
        assert [test["inputs"] for test in now[function["name"]]["tests"]] == [
            test["inputs"] for test in function["tests"]
        ]
    # The report of format 1 had lost the earlier run, which only the files still held.
    assert ("earlier.c", "rest", "division-by-zero") in reported(out)
    if framework == "plain":
        gen("earlier.c", status=1)
        assert before.items() <= statements(out).items()
        tests, errors = check(casesmith)
        assert (set(tests.values()), errors) == ({"passed"}, ["confirmed"] * 2)
