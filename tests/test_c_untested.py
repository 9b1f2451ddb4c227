"""`c gen` passes nothing that it didn't test, and loses nothing to a slip on the command line."""

import json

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
