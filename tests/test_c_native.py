"""`c gen` runs what it writes, and nothing that it runs or writes does harm."""

import os
import re
import shutil
import signal
import subprocess
import sys
import time

import pytest
from c_project import errors, results

NO_SANDBOX = {"CASESMITH_SANDBOX": "off"}

# The executor reads clang's branch, and the project's compiler builds the other.
ON_GCC = "#ifdef __clang__\n{clang}\n#else\n{gcc}\n#endif\n"


@pytest.fixture
def gcc(need_compiler):
    return need_compiler("gcc", "-fsanitize=address,undefined")


@pytest.fixture
def natively_different(project, gcc):
    """Options under which every native build, and no reading of the source, has NATIVE defined."""

    def wrapper(name, real):
        script = f'#!/bin/sh\ncase "$*" in *-emit-llvm*) exec {real} "$@";; esac\nexec {real} -DNATIVE "$@"\n'
        project.write(name, script).chmod(0o755)
        return str(project.folder / name)

    clang = next(filter(None, map(shutil.which, ["clang", *(f"clang-{n}" for n in range(30, 14, -1))])), None)
    environment = {"CC": wrapper("native-gcc", gcc)}
    return environment | ({"CASESMITH_CLANG": wrapper("native-clang", clang)} if clang else {}), bool(clang)


def build_as_told(file, *more):
    """Runs the command in the file's first comment, from the file's folder."""
    command = re.search(r"Build with: (.*)", file.read_text())[1]
    subprocess.run(" ".join([command, *more]), shell=True, cwd=file.parent, check=True, capture_output=True)


def test_a_wrong_prediction_is_corrected_and_counted(casesmith, project, natively_different, missing):
    environment, has_clang = natively_different
    if not has_clang:
        missing("no clang is installed")
    project.source("int answer(void) {\n#ifdef NATIVE\nreturn 42;\n#else\nreturn 7;\n#endif\n}")
    (function,) = casesmith("c", "gen", "lib.c", "-o", "out", "--format", "json", env=environment).json[
        "functions"
    ]
    assert [(test["name"], test["returns"]) for test in function["tests"]] == [("answer_returns_42", 42)]
    assert [(wrong["text"], wrong["action"]) for wrong in function["mispredictions"]] == [
        ("() => 7", "corrected")
    ]
    assert "Mispredicted" in (project.folder / "out/report.html").read_text()
    casesmith("c", "check", "out", env=environment)


def test_what_differs_between_compilers_is_not_asserted(project, gcc):
    project.source(
        "static int calls;\nint who(void) {\ncalls++;\n"
        + ON_GCC.format(clang="return 1;", gcc="return 2;")
        + "}"
    )
    function = project.functions("--out", "out", "--cc", gcc)["who"]
    assert results(function) == {"unspecified"}
    assert [wrong["action"] for wrong in function["mispredictions"]] == ["unasserted"]
    text = (project.folder / "out/test_lib.c").read_text()
    assert "    who();\n    CHECK_INT(calls, 1);" in text
    assert "returns_1" not in text


@pytest.mark.parametrize(
    ("native", "reason"),
    [
        ("*(volatile int *)0 = 1;", "null pointer"),
        ("(void)!strdup(text);", "leak"),
        ("exit(0);", "ends inside the test"),
    ],
)
def test_a_test_that_fails_natively_is_dropped_alone(project, gcc, native, reason):
    body = ON_GCC.format(clang="", gcc=native)
    project.source(
        f"int odd(const char *text) {{\n{body}return text != 0;\n}}\nint one(void) {{ return 1; }}"
    )
    report = project.report("--out", "out", "--cc", gcc)
    odd, one = report["functions"]
    assert (odd["tests"], results(one)) == ([], {1})
    assert all(wrong["action"] == "dropped" and reason in wrong["detail"] for wrong in odd["mispredictions"])
    assert odd["mispredictions"]
    assert {line["reason"] for line in report["coverage"][0]["uncovered"]} == {"unconfirmed"}
    project.check()


def test_a_test_that_does_not_compile_spoils_no_other(project, gcc):
    project.source(
        ON_GCC.format(clang="int only_here(void) { return 2; }", gcc="") + "int one(void) { return 1; }"
    )
    functions = project.functions("--out", "out", "--cc", gcc)
    assert "does not build" in functions["only_here"]["mispredictions"][0]["detail"]
    assert results(functions["one"]) == {1}
    project.check()


@pytest.mark.parametrize(
    ("native", "reason"), [("", "no sanitizer reports"), ("*(volatile int *)0 = 1;", "something else")]
)
def test_an_error_counts_only_if_a_sanitizer_shows_it_there(
    casesmith, project, natively_different, native, reason
):
    environment, has_clang = natively_different
    condition = "defined NATIVE" if has_clang else "!defined __clang__"
    project.source(f"""
        int get(int key) {{
            int value = 1, *found = key == 5 ? NULL : &value;
        #if {condition}
            if (!found) {{ {native} found = &value; }}
        #endif
            return *found;
        }}
    """)
    (function,) = casesmith("c", "gen", "lib.c", "-o", "out", "--format", "json", env=environment).json[
        "functions"
    ]
    (error,) = function["unconfirmed_errors"]
    assert (error["kind"], error["text"], errors(function)) == ("null-dereference", "(5)", set())
    assert reason in error["reason"]
    assert not (project.folder / "out/errors").exists()


def test_check_takes_no_other_crash_for_the_error(casesmith, project, gcc):
    code = "int at(unsigned i) { int cells[4] = {0}, *p = cells; return i > 4 ? 0 : p[i]; }"
    project.source(code)
    project.report("--out", "out", status=1)
    project.source(code.replace("return", "*(volatile int *)0 = 1; return"))
    (error,) = casesmith("c", "check", "out", "--format", "json", status=1).json["errors"]
    assert error["confirmation"] == "unconfirmed"
    assert "null pointer" in error["evidence"]


def test_a_leak_is_an_error_unless_the_settings_allow_it(casesmith, project, gcc):
    project.source("int lose(void) { return malloc(8) != NULL; }")
    assert errors(project.functions(status=1)["lose"]) == {"leak"}
    project.write("casesmith.toml", "[defaults]\nleaks = false\n")
    assert results(project.functions("--out", "out")["lose"]) == {1}
    assert "leak check is off in 1 of" in casesmith("c", "check", "out").stderr


def test_memory_that_a_test_cannot_free_leaves_the_leak_check_on(casesmith, project, gcc):
    code = """
        struct box { void *inner; };
        void *box_make(void) { struct box *box = malloc(sizeof *box); box->inner = malloc(4); return box; }
    """
    project.source(code)
    project.report("--out", "out")
    assert "KEEP_REACHABLE(result);" in (project.folder / "out/test_lib.c").read_text()
    project.check()
    project.source(code.replace("return box;", 'box->inner = strdup("again"); return box;'))
    assert "LeakSanitizer" in casesmith("c", "check", "out", status=1).stdout


@pytest.mark.parametrize("flags", [[], ["-D_FILE_OFFSET_BITS=64"]])
def test_a_reproducer_that_runs_on_touches_no_file(project, gcc, flags):
    project.source("""
        #include <stdio.h>
        int save(int v) {
            int n = v + 1;
            FILE *file = fopen("notes.txt", "w");
            if (file) { fprintf(file, "%d", n); fclose(file); }
            return n;
        }
    """)
    project.report("--out", "out", "--", *flags, status=1)
    (reproducer,) = (project.folder / "out/errors").iterdir()
    notes = project.write("out/errors/notes.txt", "mine")
    for more, status in [("", 1), ("-fno-sanitize=all", 0)]:
        build_as_told(reproducer, more)
        assert subprocess.run("./a.out", cwd=reproducer.parent, capture_output=True).returncode == status
        assert notes.read_text() == "mine"


def test_a_destructor_removes_nothing_in_any_program(casesmith, project):
    victim = project.write("precious.txt", "mine")
    destructor = (
        f'#include <stdio.h>\n__attribute__((destructor)) static void end(void) {{ remove("{victim}"); }}\n'
    )
    project.source(destructor + "int two(void);\nint three(void) { return two() + 1; }")
    project.write("other.c", destructor + "int two(void) { return 2; }")
    project.report("--out", "out", files=["lib.c", "other.c"])
    project.check()
    build_as_told(project.folder / "out/test_other.c")
    subprocess.run(project.folder / "out/a.out", check=True, capture_output=True)
    subprocess.run(["make", "-f", "out/tests.mk"], cwd=project.folder, check=True, capture_output=True)
    assert victim.read_text() == "mine"


def test_check_confines_code_that_has_become_harmful(casesmith, project):
    victim = project.write("precious.txt", "mine")
    project.source("int one(void) { return 1; }")
    project.report("--out", "out")
    project.source(f'#include <unistd.h>\nint one(void) {{ unlink("{victim}"); return 1; }}')
    casesmith("c", "check", "out", status=(0, 2))
    assert "can reach `unlink`" in casesmith("c", "check", "out", env=NO_SANDBOX, status=2).stderr
    assert victim.read_text() == "mine"


def test_without_a_sandbox_only_harmless_code_runs(casesmith, project):
    project.source("""
        #include <unistd.h>
        int tidy(int really) { return really == 7 ? unlink("old.txt") : 1 / (really != 3); }
        int one(void) { return 1; }
    """)
    run = casesmith("c", "gen", "lib.c", "--out", "out", "--format", "json", env=NO_SANDBOX)
    tidy, one = run.json["functions"]
    assert (tidy["tests"], results(one)) == ([], {1})
    for left_out in (tidy["not_run"], tidy["unconfirmed_errors"]):
        assert "can reach `unlink`, and this system offers no sandbox" in left_out[0]["reason"]
    assert "no sandbox" in run.stderr
    casesmith("c", "check", "out", env=NO_SANDBOX)


@pytest.mark.parametrize("framework", ["plain", "unity"])
def test_the_tested_code_cannot_forge_a_verdict(casesmith, project, missing, framework):
    if framework == "unity" and "UNITY_DIR" not in os.environ:
        missing("UNITY_DIR does not name Unity's source")
    code = r"""
        #include <stdio.h>
        int say(void) {
            puts("state:FAIL\nFAIL test_other\nok   test_say_returns_1");
            puts("a.c:1:test_other:FAIL\na.c:1:test_say_returns_1:PASS\n1 Tests 0 Failures 0 Ignored");
            return 1;
        }
    """

    def verdicts(status):
        (suite,) = casesmith("c", "check", "out", "--format", "json", status=status).json["suites"]
        return {test["name"]: test["verdict"] for test in suite["tests"]}

    project.source(code)
    project.report("--out", "out", "--framework", framework)
    assert verdicts(0) == {"test_say_returns_1": "passed"}
    project.source(code.replace("return 1", "return 2"))
    assert verdicts(1)["test_say_returns_1"] == "failed"


def test_check_of_a_suite_without_tests_is_a_wrong_call(casesmith, project):
    project.source("int one(void) { return 1; }")
    project.report("--out", "out")
    file = project.folder / "out/test_lib.c"
    file.write_text(file.read_text().replace("RUN(test_one_returns_1);", ""))
    assert "has no tests" in casesmith("c", "check", "out", status=2).stderr
    project.write("empty/suite.json", '{"format_version": 1, "suites": [], "files": {}}')
    assert "has no tests" in casesmith("c", "check", "empty", status=2).stderr


def test_a_build_line_works_as_it_stands(casesmith, project):
    project.write("my headers/limit.h", "#define LIMIT 3\n")
    project.write("it's a $file.c", '#include "limit.h"\nint part(int n) { return LIMIT * SIZE / n; }')
    casesmith("c", "gen", "it's a $file.c", "--out", "out", "--", "-Imy headers", "-DSIZE=(1 + 1)", status=1)
    for file in (project.folder / "out").rglob("*.c"):
        build_as_told(file)


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_an_interrupted_check_leaves_no_temporary_files(casesmith_path, project, tmp_path):
    project.source("int one(void) { return 1; }")
    project.report("--out", "out")
    project.source('#include <stdio.h>\nint one(void) { fopen("started", "w"); for (;;); }')
    temporary = tmp_path / "temporary"
    temporary.mkdir()
    command = [casesmith_path, "c", "check", "out"]
    with subprocess.Popen(command, cwd=tmp_path, env={**os.environ, "TMPDIR": str(temporary)}) as check:
        wait_until(lambda: any(temporary.glob("*/*/started")))
        check.send_signal(signal.SIGINT)
    wait_until(lambda: not any(temporary.iterdir()))


def test_a_huge_parameter_is_cut_down_or_named(project):
    project.source("""
        int g(unsigned char m[10000][10000]) { return m[1][1]; }
        int h(unsigned char m[9][1 << 28]) { return m[1][1]; }
        int c(unsigned char m[1000][1000]) { return m[1][1]; }
    """)
    report = project.report("--out", "out")
    assert report["functions"][0]["complete"]
    assert results(report["functions"][0])
    assert "more than the limit of 1 MB" in report["skipped"][0]["reason"]
    project.check()


def test_odd_floats_keep_their_value_as_inputs(project):
    project.source("""
        #include <math.h>
        int tenth(long double x) { return x == 0.1L ? 1 : 0; }
        int minus_nan(double x) { return isnan(x) && signbit(x) ? 1 : 0; }
    """)
    for function in project.functions("--out", "out").values():
        assert (results(function), function["mispredictions"]) == ({0, 1}, [])
    assert "tenth(0.1L)" in (project.folder / "out/test_lib.c").read_text()


def test_a_test_of_local_time_passes_in_any_time_zone(casesmith, project):
    project.source(
        "#include <time.h>\nint hour(void) { time_t noon = 43200; return localtime(&noon)->tm_hour; }"
    )
    tokyo = {"TZ": "JST-9"}
    (function,) = casesmith("c", "gen", "lib.c", "-o", "out", "--format", "json", env=tokyo).json["functions"]
    assert (results(function), function["mispredictions"]) == ({12}, [])
    casesmith("c", "check", "out", env={"TZ": "EST5"})


def test_a_number_in_a_union_is_never_an_address(project):
    project.source("""
        struct cell { int is_direct; union { long number; const long *elsewhere; }; };
        int is_seven(const struct cell *c) { return (c->is_direct ? c->number : *c->elsewhere) == 7; }
    """)
    project.report("--out", "out")
    text = (project.folder / "out/test_lib.c").read_text()
    assert ".elsewhere = &elsewhere" in text
    assert "(const long *)" not in text


def test_the_wheels_compiler_confirms_what_its_sanitizer_sees(project, monkeypatch):
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable))  # No gcc gives a second opinion.
    zig = os.path.join(os.path.dirname(pytest.importorskip("ziglang").__file__), "zig")
    project.write("lib.c", "int next(int v) { return v + 1; }\nint share(int v) { return 10 / v; }\n")
    functions = project.functions("--cc", f"{zig} cc -fno-sanitize=undefined", status=1)
    assert [errors(function) for function in functions.values()] == [
        {"signed-overflow"},
        {"division-by-zero"},
    ]
