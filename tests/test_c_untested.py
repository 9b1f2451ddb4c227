"""`c gen` passes nothing that it didn't test, and loses nothing to a slip on the command line."""

import json
import os
import sys

import pytest

SOUND = "int f(int x) { return x > 1; }\n"
ONLY_FOR_CLANG = "#ifndef __clang__\n#include <nonesuch.h>\n#endif\n"


@pytest.fixture
def gen(casesmith):
    def run(*arguments, **options):
        return casesmith("c", "gen", "--out", "out", "--jobs", "1", *arguments, **options)

    return run


def stored(project):
    report = json.loads((project.folder / "out/report.json").read_text())
    return {function["name"]: function for function in report["functions"]}


@pytest.mark.parametrize("body", ["return x > 1;", "int zero = 0; return x / zero;"])
def test_a_source_that_does_not_build_fails_the_run(project, gen, need_compiler, body):
    gcc = need_compiler("gcc", "-fsanitize=address,undefined")
    project.write("a.c", SOUND)
    project.write("b.c", ONLY_FOR_CLANG + f"int g(int x) {{ {body} }}\n")
    for _ in range(2):
        message = gen("a.c", "b.c", "--cc", gcc, status=2).stderr
        assert "b.c does not build natively: `gcc` says: nonesuch.h" in message
    assert "test_f_" in (project.folder / "out/test_a.c").read_text()
    assert stored(project)["g"]["mispredictions"] == []


def test_an_error_outranks_a_source_that_does_not_build(project, gen, need_compiler):
    gcc = need_compiler("gcc", "-fsanitize=address,undefined")
    project.write("a.c", "int f(int x) { return 10 / x; }\n")
    project.write("b.c", ONLY_FOR_CLANG + "int g(int x) { return x > 1; }\n")
    assert "b.c does not build natively" in gen("a.c", "b.c", "--cc", gcc, status=1).stderr


def test_a_forgotten_flag_removes_nothing(project, gen):
    def files():
        return {path: path.read_bytes() for path in (project.folder / "out").rglob("*") if path.is_file()}

    text = "#ifdef FEATURE\nint feat(int x) { return x > 7; }\n#endif\n" + SOUND
    project.write("m.c", text)
    gen("m.c", "--", "-DFEATURE", "-DSAME")
    before = files()
    for edit in ("", "/* A comment. */\n"):
        project.write("m.c", edit + text)
        message = gen("m.c", "--", "-DSAME", "-DNEW", status=2).stderr
        assert "lacks `-DFEATURE` and adds `-DNEW`" in message
        assert "--fresh" in message
        assert files() == before
    gen("m.c", "--fresh")
    assert set(stored(project)) == {"f"}


def test_a_function_may_go_together_with_its_flag(project, gen):
    project.write("m.c", "#ifdef FEATURE\nint feat(int x) { return x > 7; }\n#endif\n" + SOUND)
    gen("m.c", "--", "-DFEATURE")
    project.write("m.c", SOUND)
    assert "`feat` is gone" in gen("m.c").stderr


@pytest.mark.parametrize("was_plain", [False, True])
def test_google_test_asserts_nothing_that_cpp_changes(project, gen, need_compiler, was_plain):
    need_compiler("g++", "-lgtest")
    project.write(
        "m.c",
        """\
        int size(void) { return sizeof('a'); }
        int seven(void) { return 7; }
        char *same(char *text) { return text; }
        """,
    )
    if was_plain:
        gen("m.c")
    warnings = [line for line in gen("m.c", "--framework", "gtest").stderr.splitlines() if "C++" in line]
    assert warnings == ["warning: removed, since they don't pass in C++: size_returns_4"] * was_plain
    assert [test["returns"] for test in stored(project)["size"]["tests"]] == ["unspecified"]
    assert [test["returns"] for test in stored(project)["seven"]["tests"]] == [7]
    project.check()


def test_an_unconfirmed_memory_error_names_the_missing_sanitizer(project, gen):
    project.source("int stale(void) { int *p = calloc(1, 4); free(p); return *p; }\n" + SOUND)
    gen("lib.c", env={"PATH": os.path.dirname(sys.executable), "CC": ""})
    [error] = stored(project)["stale"]["unconfirmed_errors"]
    assert "has no AddressSanitizer" in error["reason"]
