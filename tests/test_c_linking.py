"""Suites of several sources, each of which is compiled apart with its own flags."""

import json
import os
import shutil
import subprocess

import pytest
from c_project import results

SOURCES = {
    # It has no include guard, and its struct is complete in one source only.
    "include/pool.h": """
        typedef struct pool pool;
        typedef struct { int count; } tally;
        pool *pool_new(void);
        tally pool_tally(pool *p);
    """,
    "src/pool.c": """
        #include <stdlib.h>
        #include <time.h>
        #include "pool.h"
        struct pool { int count; };
        static int size(void) { return SIZE; }
        extern int nowhere;
        void never(void);
        pool *pool_new(void) { pool *p = malloc(sizeof *p); p->count = size(); return p; }
        tally pool_tally(pool *p) { if (p->count < 0) never(); return (tally){p->count + nowhere}; }
        int pool_is_late(void) { return time(NULL) > 1000; }
        int main(void) { return 0; }
    """,
    "src/book.c": """
        #include "pool.h"
        int pool_is_late(void);
        static int size(void) { return SIZE; }
        int book_pages(pool *p) { return pool_tally(p).count * size(); }
        int book_fee(void) { return pool_is_late() ? 2 : 0; }
        unsigned book_share(unsigned n) { return size() / n; }
    """,
}


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def write_and_move(casesmith_path, folder, *options):
    """Gives the report, and the checkout in a new place. The old place is gone."""
    first = folder / "first"
    for name, text in SOURCES.items():
        (first / name).parent.mkdir(parents=True, exist_ok=True)
        (first / name).write_text(text)
    (first / "build").mkdir()
    commands = [
        {
            "directory": f"{first}/build",
            "file": f"{first}/src/{name}",
            "arguments": ["cc", f"-I{first}/include", size],
        }
        for name, size in [("pool.c", "-DSIZE=3"), ("book.c", "-DSIZE=(2 + 5)")]
    ]
    (first / "build/compile_commands.json").write_text(json.dumps(commands))
    command = [casesmith_path, "c", "gen", "compile_commands.json", "--out", "../tests", "--format", "json"]
    done = subprocess.run([*command, *options], cwd=first / "build", capture_output=True, text=True)
    assert done.returncode in (0, 1), done.stderr
    shutil.rmtree(first / "build")
    return json.loads(done.stdout), first.rename(folder / "second")


@pytest.fixture(scope="module")
def moved(casesmith_path, tmp_path_factory):
    return write_and_move(casesmith_path, tmp_path_factory.mktemp("linking"))


def test_each_source_keeps_its_flags_and_its_private_types(moved):
    report, _ = moved
    functions = {function["name"]: function for function in report["functions"]}
    assert results(functions["book_pages"]) == {21}
    assert results(functions["book_fee"]) == {0, 2}
    assert not any(function["mispredictions"] for function in functions.values())


def test_the_suite_works_in_another_checkout(moved, casesmith):
    _, checkout = moved
    for file in (checkout / "tests").rglob("*"):
        if file.is_file() and not file.name.startswith("report."):
            assert str(checkout.parent) not in file.read_text(), file
    check = casesmith("c", "check", checkout / "tests", "--format", "json", status=(0, 1)).json
    assert [suite["blame"] for suite in check["suites"]] == [None, None]
    assert len(check["coverage"]) == 2


def test_a_makefile_includes_the_tests_in_one_line(moved):
    _, checkout = moved
    (checkout / "Makefile").write_text("include tests/tests.mk\nall:\n\t@echo own goal\n")
    assert run("make", "--no-print-directory", cwd=checkout) == "own goal\n"
    assert run("make", "casesmith-test", cwd=checkout).count(" 0 failed") == 2


def test_a_reproducer_of_several_sources_builds_as_its_comment_says(moved, need_compiler):
    need_compiler("cc", "-fsanitize=address,undefined")
    (reproducer,) = (moved[1] / "tests/errors").glob("book_share*")
    command = reproducer.read_text().split("Build with: ")[1].splitlines()[0].split()
    run(*command, cwd=reproducer.parent)
    shown = subprocess.run(
        reproducer.parent / "casesmith-build" / command[-1], capture_output=True, text=True
    )
    assert "division by zero" in shown.stderr


def build_with_cmake(cmake, checkout):
    project = "cmake_minimum_required(VERSION 3.13)\nproject(books C)\ninclude(tests/tests.cmake)\n"
    (checkout / "CMakeLists.txt").write_text(project)
    run(cmake, "-S", ".", "-B", "built", cwd=checkout)
    run(cmake, "--build", "built", cwd=checkout)
    assert "0 tests failed out of 2" in run(cmake, "--build", "built", "--target", "test", cwd=checkout)


def test_cmake_includes_the_tests_in_one_line(moved, need):
    build_with_cmake(need("cmake"), moved[1])


def test_both_build_files_bring_in_unity(casesmith_path, tmp_path, need, missing):
    if "UNITY_DIR" not in os.environ:
        missing("UNITY_DIR does not name Unity's source")
    _, checkout = write_and_move(casesmith_path, tmp_path, "--framework", "unity")
    assert run("make", "-f", "tests/tests.mk", cwd=checkout).count(" 0 Failures") == 2
    build_with_cmake(need("cmake"), checkout)


def test_google_test_stubs_serve_a_linked_source(project, need_compiler):
    need_compiler("g++", "-lgtest")
    project.write("lib.c", "int level(void);\nint is_high(void) { return level() > 3; }")
    project.write("other.c", "int sensor(void);\nint level(void) { return sensor(); }")
    project.report("-f", "is_high", "--out", "out", "--framework", "gtest", files=["lib.c", "other.c"])
    assert "[  PASSED  ]" in run("make", "-f", "out/tests.mk", cwd=project.folder)
