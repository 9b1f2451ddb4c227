"""A test file takes in its source without changing what that means, and without letting it do harm."""

import re
import subprocess

import pytest
from c_project import errors, results

TRUNCATES = """
    #include <fcntl.h>
    #include <unistd.h>
    __attribute__((destructor)) static void end(void) { close(open("notes.txt", O_WRONLY | O_TRUNC)); }
"""


def run_beside_notes(project, *flags):
    """Builds and runs out/test_lib.c, and gives what is then left of a file of the user's."""
    notes = project.write("notes.txt", "mine")
    subprocess.run(["cc", *flags, "out/test_lib.c"], cwd=project.folder, check=True, capture_output=True)
    subprocess.run("./a.out", cwd=project.folder, check=True, capture_output=True)
    return notes.read_text()


def no_mispredictions(functions):
    return not any(function["mispredictions"] for function in functions.values())


def test_a_forced_header_gets_the_fakes_and_the_refusals(project):
    project.write(
        "all.h",
        '#include <stdio.h>\n#include <time.h>\nstatic inline void wipe(void) { remove("notes.txt"); }\n',
    )
    project.source("""
        __attribute__((destructor)) static void end(void) { wipe(); }
        int is_late(void) { return time(NULL) > 1000 ? 1 : 0; }
    """)
    assert results(project.functions("--out", "out", "--", "-include", "all.h")["is_late"]) == {0, 1}
    assert (
        re.search("Build with: (.*)", (project.folder / "out/test_lib.c").read_text())[1] == "cc test_lib.c"
    )
    assert run_beside_notes(project) == "mine"
    project.check()


def test_a_fortified_build_does_no_harm(project):
    project.source(TRUNCATES + "int one(void) { return 1; }")
    project.write("other.c", TRUNCATES + "int three(void) { return 3; }")
    project.write("both.c", "int three(void);\nint six(void) { return 2 * three(); }")
    project.report("--out", "out", files=["lib.c", "other.c", "both.c"])
    flags = ["-O2", "-D_FORTIFY_SOURCE=2"]
    assert run_beside_notes(project, *flags) == "mine"
    notes = project.write("casesmith-build/notes.txt", "mine")
    make = ["make", "-f", "out/tests.mk", " ".join(["CC=cc", *flags])]
    subprocess.run(make, cwd=project.folder, check=True, capture_output=True)
    assert notes.read_text() == "mine"


@pytest.mark.parametrize(
    "macro",
    ["#ifdef remove\n#undef remove\n#endif", "#define remove(name) remove(name)"],
    ids=["undef", "define"],
)
def test_a_sources_own_macro_does_not_undo_a_refusal(project, macro):
    project.source(
        f"#include <stdio.h>\n{macro}\n"
        '__attribute__((destructor)) static void end(void) { remove("notes.txt"); }\n'
        "int one(void) { return 1; }"
    )
    project.report("--out", "out")
    assert run_beside_notes(project, "-w") == "mine"


def test_a_macro_for_another_system_leaves_the_scratch_files(project):
    project.source("""
        #include <stdio.h>
        #ifdef _WIN32
        #undef fopen
        #define fopen wide_fopen
        #endif
        int is_there(const char *path) { FILE *file = fopen(path, "r"); return file ? !fclose(file) : 0; }
    """)
    assert results(project.functions("--out", "out")["is_there"]) == {0, 1}


def test_a_member_may_have_the_name_of_a_faked_function(project):
    project.source("""
        #include <unistd.h>
        struct node { int link; };
        int publish(const struct node *node) { return node->link > 3 ? link("a", "b") : 5; }
    """)
    functions = project.functions("--out", "out")
    assert (results(functions["publish"]), no_mispredictions(functions)) == ({-1, 0, 5}, True)
    project.check()


def test_reserved_and_thread_local_names_may_be_missing(project):
    stuck = """
        #include <unistd.h>
        extern __thread int NAME_depth;
        void __NAME_halt(void);
        int NAME_stuck(void) { pause(); __NAME_halt(); return NAME_depth; }
    """
    project.source(stuck.replace("NAME", "own") + "int two(void);\nint four(void) { return 2 * two(); }")
    project.write("other.c", stuck.replace("NAME", "other") + "int two(void) { return 2; }")
    functions = project.functions("--out", "out", files=["lib.c", "other.c"])
    assert (results(functions["four"]), no_mispredictions(functions)) == ({4}, True)
    project.check()


def test_strict_c89_keeps_its_extreme_inputs(project, need_compiler):
    need_compiler("cc", "-fsanitize=address,undefined")
    project.write(
        "lib.c",
        """
        long minus(long x) { return -x; }
        int is_top(unsigned long x) { return x == ~0UL ? 1 : 0; }
        int is_odd(double x) { return x != x ? 1 : x > 1.7976931348623157e308 ? 2 : 0; }
        """,
    )
    functions = project.functions("--out", "out", "--", "-std=c89", status=1)
    assert errors(functions["minus"]) == {"signed-overflow"}
    assert (results(functions["is_top"]), results(functions["is_odd"])) == ({0, 1}, {0, 1, 2})


@pytest.mark.parametrize(
    ("body", "is_bridged"), [("sqrt(x)", True), ("abs(x)", True), ("isnan(x) ? 0 : sqrt((double)x)", False)]
)
def test_google_test_calls_no_overload_of_cpp(project, need_compiler, body, is_bridged):
    need_compiler("g++", "-lgtest")
    project.source(f"#include <math.h>\ndouble size(void) {{ volatile float x = 1.5f; return {body}; }}")
    project.report("--out", "out", "--framework", "gtest")
    assert (project.folder / "out/test_lib_bodies.c").exists() == is_bridged
    project.check()


def test_a_result_that_depends_on_the_files_path_is_not_asserted(project):
    project.source("int length(void) { const char *name = __FILE__; return strlen(name); }")
    assert results(project.functions("--out", "out")["length"]) == {"unspecified"}
    project.check()


def test_a_pattern_brings_in_no_tests_of_an_earlier_run(project):
    project.source("int one(void) { return 1; }")
    project.report("--out", ".")
    assert list(project.functions("--out", ".", files=["lib.c", "test_lib.c"])) == ["one"]
    assert "name the sources" in project.refusal("test_lib.c")


def test_a_database_that_also_builds_the_suite_stands_for_the_sources_alone(project, casesmith, need):
    project.source("int is_late(void);\nint fee(void) { return is_late() ? 2 : 0; }")
    project.write("clock.c", "#include <time.h>\nint is_late(void) { return time(0) > 9; }")
    project.report("--out", "out", files=["lib.c", "clock.c"])
    project.write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.13)\nproject(fees C)\n"
        "include(out/tests.cmake)\nadd_library(fees lib.c clock.c)\n",
    )
    configure = [need("cmake"), "-B", "build", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"]
    subprocess.run(configure, cwd=project.folder, check=True, capture_output=True)
    run = casesmith("c", "gen", "build/compile_commands.json", "--format", "json")
    assert run.json["sources"] == [{"file": "lib.c", "flags": []}, {"file": "clock.c", "flags": []}]
    assert run.stderr == ""


@pytest.mark.parametrize("body", ["return ms > 3;", "static int total; total = ms; return total > 3;"])
def test_a_source_may_define_wait(project, body):
    project.write("lib.c", f"int wait(int ms) {{ {body} }}\n")
    assert results(project.functions("--out", "out")["wait"]) == {0, 1}
    project.check()
