"""A suite that people live with: their edits, changed results, their own coverage, and their CI."""

import shutil
from xml.etree import ElementTree

import pytest
from c_folder import bodies, contents, report, start

MODULE = """\
#include <string.h>
int sensor(void);
int clamp(int n) { return n > 4 ? 4 : n; }
const char *name(void) { return "box"; }
int is_hot(void) {
    if (sensor() > 30)
        return 1;
    return 0;
}
int seven(void) {
    return 7;
}
"""
MINE = """\
/* Caf\xe9 rule. */
static void test_mine(void)
{
    CHECK_STR(name(), "box");
}

int main("""


@pytest.fixture(scope="module")
def first_run(casesmith_path, tmp_path_factory, need_compiler):
    need_compiler("cc", "-fsanitize=address,undefined")
    folder = tmp_path_factory.mktemp("first")
    (folder / "m.c").write_text(MODULE)
    with start([casesmith_path, "c", "gen", "m.c", "--out", "t"], folder) as run:
        assert run.communicate()[1] == ""
    return folder


@pytest.fixture
def gen(casesmith, first_run, tmp_path):
    shutil.copytree(first_run, tmp_path, dirs_exist_ok=True)
    return lambda *arguments, **options: casesmith("c", "gen", "m.c", "--out", "t", *arguments, **options)


def edit(file, old, new):
    old, new = old.encode("latin1"), new.encode("latin1")
    assert old in file.read_bytes()
    file.write_bytes(file.read_bytes().replace(old, new, 1))


def test_a_changed_result_is_shown_and_rewritten_only_once_it_is_accepted(gen, tmp_path):
    before = bodies(tmp_path / "t")
    edit(tmp_path / "m.c", "return 7;", "return 8;")
    assert "seven_returns_7: seven()\n    old => 7\n    new => 8\n" in gen(status=1).stdout
    assert bodies(tmp_path / "t") == before
    functions = gen("--format", "json", status=1).json["functions"]
    assert [change["new"] for it in functions for change in it.get("changed_results", [])] == ["8"]

    assert "now accepted" in gen("--accept").stdout
    changed = {name for _, name in before.keys() ^ bodies(tmp_path / "t").keys()}
    assert changed == {"test_seven_returns_7", "test_seven_returns_8"}


def test_an_accepted_test_keeps_its_inputs(gen, tmp_path):
    gen("--function", "clamp", "--args", "7000")
    edit(tmp_path / "m.c", "? 4 :", "? 5 :")
    gen("--accept")
    (test,) = [it for it in report(tmp_path / "t")["functions"][0]["tests"] if it["inputs"] == {"n": 7000}]
    assert (test["returns"], test["text"], "returns_5" in test["name"]) == (5, "(7000) => 5", True)


def test_edited_added_and_deleted_tests_stay_so_and_are_run(gen, tmp_path):
    source, file = tmp_path / "m.c", tmp_path / "t/test_m.c"
    edit(file, "int main(", MINE)
    edit(
        file,
        "RUN_ISOLATED(test_seven_returns_7);",
        "RUN_ISOLATED(test_mine);\n    RUN_ISOLATED(test_seven_returns_7);",
    )
    edit(file, "CHECK_INT(seven(), 7);", "CHECK_INT(seven(), 8); /* By hand. */")
    body = 'static void test_name_returns_box(void)\n{\n    CHECK_STR(name(), "box");\n}\n\n'
    edit(file, body, "")
    edit(file, "    RUN_ISOLATED(test_name_returns_box);\n", "")
    edited = file.read_bytes()
    assert "FAIL test_seven_returns_7" in gen(status=1).stdout
    assert file.read_bytes() == edited

    edit(source, "return 7;", "return 8;")
    source.write_text(f"{source.read_text()}int nine(void) {{ return 9; }}\n")
    assert "2 tests that you edited or added" in gen().stdout
    now = file.read_bytes()
    assert all(part in now for part in (MINE.encode("latin1"), b"By hand", b"CHECK_INT(nine(), 9)"))
    assert (b"test_name_returns_box" in now, now.count(b"seven()")) == (False, 1)
    assert report(tmp_path / "t")["coverage"][0]["uncovered"] == []
    written = contents(tmp_path / "t")
    gen()
    assert contents(tmp_path / "t") == written

    edit(source, "int seven(void) {", "int other(void) {")
    assert "would not build with your edits" in gen(status=2).stderr
    assert contents(tmp_path / "t") == written


def test_coverage_is_that_of_the_file_as_the_user_left_it(gen, tmp_path):
    source, file = tmp_path / "m.c", tmp_path / "t/test_m.c"
    source.write_text(f"{MODULE}int sign(int n) {{\n    if (n < 0)\n        return -1;\n    return 1;\n}}\n")
    edit(file, "CHECK_INT(seven(), 7);", "CHECK_INT(sign(-99), -1);")
    gen()
    folder = report(tmp_path / "t")
    assert {test["returns"] for test in folder["functions"][-1]["tests"]} == {1}
    assert {line["function"] for line in folder["coverage"][0]["uncovered"]} == {"seven"}


@pytest.mark.parametrize(
    ("new", "why"),
    [("<<<<<<< HEAD\nint main(", "merge conflict"), ("void f(void) {\nint main(", "does not end")],
)
def test_an_edit_that_cannot_be_read_is_refused(gen, tmp_path, new, why):
    edit(tmp_path / "t/test_m.c", "int main(", new)
    before = contents(tmp_path / "t")
    assert why in gen(status=2).stderr
    assert contents(tmp_path / "t") == before


def test_check_writes_junit_and_a_tracefile_that_covered_takes(gen, casesmith, need, tmp_path):
    need("gcov")
    source = tmp_path / "m.c"
    source.write_text(f"{MODULE}int both(int a, int b) {{\n    return a > 0 && b > 0 ? 1 : a + 0 * b;\n}}\n")
    edit(tmp_path / "t/test_m.c", "CHECK_INT(seven(), 7);", "CHECK_INT(both(seven(), 1), 2);")
    casesmith("c", "check", "t", "--junit", "junit.xml", "--lcov", "own.info", status=1)
    (failed,) = ElementTree.parse(tmp_path / "junit.xml").findall(".//testcase[failure]")
    assert (failed.get("name"), failed.get("file")) == ("test_seven_returns_7", "t/test_m.c")
    assert (
        "test_seven_returns_7"
        in (tmp_path / "t/test_m.c").read_text().splitlines()[int(failed.get("line")) - 1]
    )

    tracefile = tmp_path / "own.info"
    edit(tracefile, "SF:m.c", "SF:/builds/other/m.c")
    added = casesmith("c", "gen", "m.c", "--covered", "own.info", "--format", "json").json
    calls = [(it["name"], test["inputs"]) for it in added["functions"] for test in it["tests"]]
    assert sorted((name, inputs["a"] > 0, inputs["a"] > 0 < inputs["b"]) for name, inputs in calls) == [
        ("both", False, False),
        ("both", True, False),
    ]
    assert added["coverage"][0]["uncovered"] == []

    edit(source, "int sensor", "\n\n\n\nint sensor")
    assert "run the tests again" in casesmith("c", "gen", "m.c", "--covered", "own.info", status=2).stderr


def test_a_path_in_a_macro_moves_with_the_checkout(casesmith, project, tmp_path):
    project.write("conf/limit.h", "enum { LIMIT = 3 };")
    project.write("src/m.c", "#include CONFIG\nconst char *home(void) { return DATA + LIMIT; }")
    flags = [f'-DCONFIG="{tmp_path}/conf/limit.h"', f'-DDATA="{tmp_path}/data/all"']
    casesmith("c", "gen", "src/m.c", "--out", "t", "--", *flags)
    assert not [name for name, text in contents(tmp_path / "t").items() if bytes(tmp_path) in text]
    casesmith("c", "check", "t")


def test_a_comment_changes_nothing_that_is_committed(casesmith, project, tmp_path):
    code = "int share(unsigned char n) {\n    return 100 / n;\n}\n"
    project.write("m.c", code)
    casesmith("c", "gen", "m.c", "--out", "t", status=1)
    before = contents(tmp_path / "t")
    project.write("m.c", f"/* Two\n   lines. */\n{code}")
    for _ in range(2):
        assert "m.c:4: division-by-zero" in casesmith("c", "gen", "m.c", "--out", "t", status=1).stdout
    changed = {f"/{name}" for name, _ in before.items() ^ contents(tmp_path / "t").items()}
    assert changed == set((tmp_path / "t/.gitignore").read_text().splitlines()[1:])

    (tmp_path / "t/report.json").unlink()
    casesmith("report", "t", status=1)


def test_the_report_names_what_blocks_each_region(casesmith, project, tmp_path):
    code = """\
#include <string.h>
static int unused(void) { return 1; }
int f(const char *name, int n) {
    if (n > 0 &&
        strlen(name) > 1000) { /* Too long. */
        n = unused();
        return -n;
    }
    return 0;
}
"""
    project.write("m.c", code)
    project.write("casesmith.toml", "[functions.f]\nstring-size = 3\n")
    helper, region = casesmith("c", "gen", "m.c", "--out", "t", "--format", "json").json["coverage"][0][
        "gaps"
    ]
    assert "its use in `f`" in helper["advice"]
    assert (region["first_line"], region["last_line"]) == (6, 7)
    assert region["condition"] == {"line": 4, "text": "if (n > 0 && strlen(name) > 1000)"}
    assert "about 1000. Raise `string-size`" in region["advice"]
    assert "strlen(name) &gt; 1000)</code>" in (tmp_path / "t/report.html").read_text()


def test_an_accepted_test_keeps_its_place_whatever_a_tracefile_covers(gen, tmp_path):
    file = tmp_path / "t/test_m.c"
    edit(file, "static void test_seven_returns_7", "/* Lucky. */\nstatic void test_seven_returns_7")
    edit(file, "(test_seven_returns_7);", "(test_seven_returns_7); /* Slow. */")
    wanted = file.read_text().replace("returns_7", "returns_8").replace("seven(), 7", "seven(), 8")
    edit(tmp_path / "m.c", "return 7;", "return 8;")
    lines = "".join(f"DA:{line},1\n" for line in range(3, 13))
    (tmp_path / "all.info").write_text(f"SF:m.c\n{lines}end_of_record\n")
    assert "now accepted" in gen("--covered", "all.info", "--accept").stdout
    assert file.read_text() == wanted
