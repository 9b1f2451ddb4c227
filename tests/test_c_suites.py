"""The suites that `c gen --out` writes, judged by real compilers, sanitizers and test frameworks."""

import fcntl
import os
import re
import resource
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from c_project import errors, results

EXAMPLES = Path(__file__).parent.parent / "examples"
SOURCES = Path(__file__).with_name("c_suites")
STRICT = ["-Wall", "-Wextra", "-Werror"]
SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]


@pytest.fixture
def write_suite(casesmith, tmp_path):
    """Copies sources into the test's folder, writes their suite into `out`, and gives the report."""

    def write(*sources, options=(), status=0):
        for source in sources:
            if not (tmp_path / Path(source).name).exists():
                shutil.copy(SOURCES / source, tmp_path)
        names = [Path(source).name for source in sources if Path(source).suffix == ".c"]
        return casesmith("c", "gen", *names, "--out", "out", "--format", "json", *options, status=status).json

    return write


@pytest.fixture(scope="session")
def clang(need):
    names = ["clang", *(f"clang-{version}" for version in range(30, 14, -1))]
    return need(next(filter(shutil.which, names), "clang"))


@pytest.fixture(scope="session")
def unity():
    folder = os.environ.get("UNITY_DIR")
    if not folder:
        (pytest.fail if "CI" in os.environ else pytest.skip)("UNITY_DIR does not name Unity's source")
    return next(Path(folder).glob("**/unity.c")).parent


def build_and_run(compiler, file, *flags):
    program = file.with_suffix("")
    build = subprocess.run([compiler, *STRICT, file, *flags, "-o", program], capture_output=True, text=True)
    assert build.returncode == 0, build.stderr
    return subprocess.run([program], capture_output=True, text=True, errors="replace", timeout=120)


def assert_passes(compiler, file, *flags):
    run = build_and_run(compiler, file, *flags)
    assert run.returncode == 0, run.stdout + run.stderr
    return run.stdout


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def test_the_example_is_covered_whole_and_builds_strictly(
    write_suite, casesmith, tmp_path, need, need_compiler, clang
):
    need_compiler("cc", *SANITIZERS)
    report = write_suite(EXAMPLES / "text.c")
    count = sum(len(function["tests"]) for function in report["functions"])
    assert count < 30
    for compiler in (need("gcc"), clang):
        assert f"{count} passed, 0 failed" in assert_passes(compiler, tmp_path / "out/test_text.c", "-O2")
    check = casesmith("c", "check", "out", "--format", "json").json
    assert check["suites"][0]["clean_under_sanitizers"]
    (coverage,) = check["coverage"]
    assert coverage["file"] == "text.c"
    for measure in (coverage["lines"], coverage["branches"]):
        assert measure["covered"] == measure["total"] > 15
    text = (tmp_path / "out/test_text.c").read_text()
    assert '#include "../text.c"' in text
    assert re.search(r"CHECK_PTR\(result, line \+ \d\)", text)
    assert "when_value_is_below_low" in text
    assert not any("\\x" in test["text"] for function in report["functions"] for test in function["tests"])


@pytest.mark.parametrize(
    ("old", "new"),
    [("<= 'z'", "< 'z'"), ("value > high", "value > low"), ("line + 1", "line"), ("(!in_word)", "(1)")],
)
def test_a_slip_fails_a_test_that_shows_both_values(write_suite, casesmith, tmp_path, old, new):
    write_suite(EXAMPLES / "text.c")
    edit(tmp_path / "text.c", old, new)
    check = casesmith("c", "check", "out", status=1).stdout
    assert re.search(r"test_text\.c:\d+: \w.* is .+, expected .+", check)
    assert "sources have changed" in check
    assert "casesmith's fault" not in check


def test_all_kinds_of_data_are_set_up_asserted_and_freed(write_suite, tmp_path, need_compiler, clang):
    write_suite("data.c")
    file = tmp_path / "out/test_data.c"
    assert_passes(need_compiler("gcc", *SANITIZERS), file, *SANITIZERS)
    assert_passes(clang, file)
    text = file.read_text()
    for expected in [
        "result->next",
        "list_free(",
        "free(result",
        "SHAPE_SQUARE",
        "total_area",
        "nodes[0].label",
        "true",
    ]:
        assert expected in text
    assert "ignores_leaks" not in text


def test_clashing_names_a_main_and_static_state_do_no_harm(write_suite, tmp_path, need, clang):
    report = write_suite("clashes.c", "clashes_other.c")
    assert {"strlen", "abs", "run", "next_ticket"} <= {function["name"] for function in report["functions"]}
    file, linked = tmp_path / "out/test_clashes.c", tmp_path / "clashes_other.c"
    for compiler in (need("gcc"), clang):
        assert_passes(compiler, file, linked, "-O2")
    assert_passes(clang, tmp_path / "out/test_clashes_other.c", "-O2")
    edit(tmp_path / "clashes.c", "return length;", "return length + 1;")
    assert "FAIL test_strlen" in build_and_run(need("gcc"), file, linked, "-O2").stdout


def test_stubs_callbacks_exits_and_failing_allocations_are_replayed(
    write_suite, tmp_path, need_compiler, clang
):
    write_suite("outside.c", options=["--malloc-may-fail"])
    file = tmp_path / "out/test_outside.c"
    assert_passes(need_compiler("gcc", *SANITIZERS), file, *SANITIZERS)
    assert_passes(clang, file)
    for expected in [
        "read_sensor_stub.result[0] =",
        "calls_so_far",
        "allocation_to_fail = 1",
        "EXIT_STATUS(",
    ]:
        assert expected in file.read_text()
    edit(tmp_path / "outside.c", 'report("hot"', 'report("hat"')
    assert 'is "hat", expected "hot"' in build_and_run(need_compiler("gcc"), file).stdout


def test_a_klee_driver_is_replayed(write_suite, casesmith):
    report = write_suite("klee_driver.c", options=["--function", "main"], status=1)
    assert {test["returns"] for test in report["functions"][0]["tests"] if not test["error"]} == {0, 1}
    check = casesmith("c", "check", "out", "--format", "json", status=1).json
    assert check["suites"][0]["blame"] is None
    assert [(error["kind"], error["confirmation"]) for error in check["errors"]] == [
        ("assertion", "confirmed")
    ]


def test_every_kind_of_error_reproduces_and_a_fixed_one_is_gone(write_suite, casesmith, tmp_path, need):
    need("valgrind")
    write_suite("errors.c", status=1)
    errors = casesmith("c", "check", "out", "--format", "json", status=1).json["errors"]
    for error in errors:
        assert error["function"].startswith(error["kind"].replace("-", "_"))
        assert error["confirmation"] == "confirmed", error
    assert len(errors) == 12
    assert len({error["kind"] for error in errors}) == 11

    write_suite("errors.c", options=["--function", "division_by_zero_here"], status=1)
    assert len(list((tmp_path / "out/errors").iterdir())) == 12
    edit(tmp_path / "errors.c", "return 100 / count;", "return count ? 100 / count : 0;")
    assert casesmith("c", "check", "out", status=1).stdout.count(": gone") == 1


def test_a_wrong_prediction_is_shown_as_casesmiths_fault(write_suite, casesmith, tmp_path):
    (tmp_path / "which.c").write_text(
        "int is_on(void) {\n#ifdef ON\nreturn 1;\n#else\nreturn 0;\n#endif\n}\n"
    )
    write_suite("which.c")
    printed = casesmith("c", "check", "out", "--", "-DON", status=1).stdout
    assert "is_on() is 1, expected 0" in printed
    assert "casesmith's fault" in printed


def test_hostile_text_stays_inside_literals_and_comments(casesmith, tmp_path, need, clang):
    folder = tmp_path / "é x*"
    folder.mkdir()
    shutil.copy(SOURCES / "hostile.c", folder / "a b.c")
    casesmith("c", "gen", folder / "a b.c", "--out", "out", status=1)
    for compiler in (need("gcc"), clang):
        assert_passes(compiler, tmp_path / "out/test_a b.c", "-std=c11")
    assert "assertion at" in casesmith("c", "check", "out", status=1).stdout.split(": confirmed")[0]


def test_unity(write_suite, casesmith, tmp_path, need, unity):
    for source in ("data.c", "outside.c"):
        write_suite(source, options=["--framework", "unity"])
        printed = assert_passes(need("gcc"), tmp_path / f"out/test_{source}", f"-I{unity}", unity / "unity.c")
        assert re.search(r"\n[1-9]\d* Tests 0 Failures", printed)
    edit(tmp_path / "outside.c", 'report("hot"', 'report("hat"')
    assert "Expected 'hot' Was 'hat'" in casesmith("c", "check", "out", status=1).stdout
    assert "UNITY_DIR" in casesmith("c", "check", "out", "--unity", tmp_path, status=2).stderr


def test_google_test(write_suite, casesmith, tmp_path, need_compiler):
    libraries = ["-lgtest_main", "-lgtest", "-pthread"]
    compiler = need_compiler("g++", *libraries)
    write_suite("valid_cpp.c", options=["--framework", "gtest", "--malloc-may-fail"])
    file = tmp_path / "out/test_valid_cpp.cc"
    assert "[  PASSED  ]" in assert_passes(compiler, file, *libraries)
    assert "EXPECT_EQ(device.mode, OFF);" in file.read_text()

    # This source converts from `void *` without a cast, which C++ forbids.
    shutil.rmtree(tmp_path / "out")
    write_suite("data.c", options=["--framework", "gtest"])
    edit(tmp_path / "data.c", "side * side", "side + side")
    (suite,) = casesmith("c", "check", "out", "--format", "json", status=1).json["suites"]
    assert {test["function"] for test in suite["tests"] if test["verdict"] != "passed"} == {"area"}


def test_regenerating_changes_nothing_and_spares_edits(write_suite, casesmith, tmp_path):
    def contents():
        return {
            path: (path.read_bytes(), path.stat().st_mtime_ns) for path in (tmp_path / "out").glob("*.[cj]*")
        }

    write_suite(EXAMPLES / "text.c", options=["--jobs", "1"])
    first = contents()
    write_suite(EXAMPLES / "text.c", options=["--jobs", "3"])
    assert contents() == first

    file = tmp_path / "out/test_text.c"
    edit(file, "int main", "/* mine */ int main")
    casesmith("c", "gen", "text.c", "--out", "out")
    assert "mine" in file.read_text()
    casesmith("c", "gen", "text.c", "--out", "out", "--force")
    assert file.read_bytes() == first[file][0]

    (tmp_path / "out/suite.json").unlink()
    file.write_text("a file of the user's own")
    casesmith("c", "gen", "text.c", "--out", "out", status=2)
    assert file.read_text() == "a file of the user's own"


def test_coverage_is_found_from_a_folder_far_from_the_source(casesmith):
    casesmith("c", "gen", EXAMPLES / "text.c", "--function", "clamp", "--out", "far/away")
    assert re.search(r"text\.c: lines [1-9]", casesmith("c", "check", "far/away").stdout)


def test_check_explains_a_wrong_call(write_suite, casesmith, tmp_path):
    assert "holds no suite" in casesmith("c", "check", ".", status=2).stderr
    write_suite(EXAMPLES / "text.c", options=["--function", "clamp"])
    assert "no C compiler `nothing`" in casesmith("c", "check", "out", "--cc", "nothing", status=2).stderr
    assert "cannot build" in casesmith("c", "check", "out", "--cc", "false", status=2).stderr
    assert "give the folder" in casesmith("c", "check", "out/test_text.c", status=2).stderr
    (tmp_path / "text.c").unlink()
    assert "text.c is missing" in casesmith("c", "check", "out", status=2).stderr
    (tmp_path / "out/suite.json").write_text("{")
    assert "damaged" in casesmith("c", "check", "out", status=2).stderr


def test_check_names_the_test_that_hangs(write_suite, casesmith, tmp_path):
    write_suite(EXAMPLES / "text.c", options=["--function", "clamp"])
    edit(tmp_path / "text.c", "return high;", "for (;;);")
    (suite,) = casesmith("c", "check", "out", "--time", "2s", "--format", "json", status=1).json["suites"]
    (failed,) = (test for test in suite["tests"] if test["verdict"] == "failed")
    assert failed["function"] == "clamp"
    assert "time" in failed["output"]


def test_a_changed_header_is_not_casesmiths_fault(casesmith, project, tmp_path):
    header = project.write("é dir/limit.h", "#define LIMIT 3\n")
    project.source('#include "limit.h"\nint limit(void) { return 2 * LIMIT; }')
    casesmith("c", "gen", "lib.c", "--out", "out", "--", "-Ié dir")
    edit(header, "3", "4")
    (suite,) = casesmith("c", "check", "out", "--format", "json", status=1).json["suites"]
    assert suite["blame"] == "source-changed"


@pytest.mark.parametrize("framework", ["plain", "unity"])
def test_the_users_macros_and_type_names_leave_the_tests_alone(project, tmp_path, need, unity, framework):
    project.write("names.h", "#define what 1\n#define actual(x) x\n#define msg 2\n")
    project.source("""
        #include "names.h"
        #define line 7
        typedef struct { int size; } box;
        box grown(const box *box) { return (__typeof__(*box)){box->size > line}; }
        const char *label(int n) { return n == what ? "one" : "many"; }
        #define label(n) label(n, msg)
    """)
    project.report("--out", "out", "--framework", framework)
    flags = [f"-I{unity}", unity / "unity.c"] if framework == "unity" else []
    assert_passes(need("gcc"), tmp_path / "out/test_lib.c", *flags)


def test_every_klee_function_that_is_explored_is_replayed(project, tmp_path, clang):
    project.source("""
        #include <klee.h>
        int main(void) {
            int pick = klee_choose(3);
            klee_prefer_cex(&pick, pick > 0);
            klee_warning("picked");
            return pick == 2 ? klee_get_value_i32(5) : 0;
        }
    """)
    assert results(project.functions("-f", "main", "--out", "out")["main"]) == {0, 5}
    assert_passes(clang, tmp_path / "out/test_lib.c", f"-I{tmp_path}/out")


def test_strings_cut_from_a_block_of_the_calls_own_are_asserted_as_strings(project, tmp_path):
    project.source("""
        struct pair { char *key, *value; };
        struct pair split(const char *line) {
            struct pair pair = {strdup(line), NULL};
            if ((pair.value = strchr(pair.key, '='))) *pair.value++ = 0;
            return pair;
        }
    """)
    project.report("--out", "out", "--args", '"key=value"')
    text = (tmp_path / "out/test_lib.c").read_text()
    assert 'CHECK_STR(result.key, "key");\n    CHECK_STR(result.value, "value");' in text
    project.check()


def test_tidying_a_reproducer_keeps_its_error(project):
    project.source(
        "struct row { float *cells; };\nfloat at(struct row *row, size_t i) { return row->cells[i]; }"
    )
    function = project.functions(status=(0, 1))["at"]
    assert "null-dereference" not in errors(function)
    assert results(function)


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("kill -SEGV $$", "killed by SIGSEGV"),
        ("exec sleep 600", "ran out of time"),
        ("echo 'cc1: No space left on device' >&2; exit 1", "No space left"),
    ],
)
def test_a_compiler_that_breaks_down_says_nothing_of_the_suite(casesmith, project, script, message):
    project.source("int one(void) { return 1; }")
    project.report("--out", "out")
    compiler = project.write("broken", f"#!/bin/sh\n{script}\n")
    compiler.chmod(0o755)
    time = "0.1s" if "sleep" in script else "1m"
    result = casesmith("c", "check", "out", "--cc", compiler, "--time", time, status=2)
    assert message in result.stderr
    assert "nothing is known of the suite" in result.stderr


def test_check_names_the_test_that_crashes(casesmith, project, tmp_path):
    project.source("int one(void) { return 1; }\nint two(void) { return 2; }")
    project.report("--out", "out")
    edit(tmp_path / "lib.c", "return 1;", "abort();")
    (suite,) = casesmith("c", "check", "out", "--format", "json", status=1).json["suites"]
    assert [test["verdict"] for test in suite["tests"]] == ["failed", "not-run"]
    assert "SIGABRT" in suite["tests"][0]["output"]


def test_a_full_disk_leaves_the_old_suite_and_prints_the_results(casesmith_path, project, tmp_path):
    def fill_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 24, 1 << 24))

    def contents():
        return {path.name: path.read_bytes() for path in (tmp_path / "out").iterdir()}

    project.write("lib.c", "int length(const char *s) { int n = 0; while (s[n]) n++; return n; }")
    project.report("--out", "out")
    # The limit must let the test programs be built, so suite.json is made to outgrow it.
    edit(tmp_path / "out/suite.json", '"files": {', f'"files": {{"ballast": "{"0" * (1 << 24)}",')
    before = contents()
    command = [casesmith_path, "c", "gen", "lib.c", "--args", '"one more"', "--out", "out"]
    done = subprocess.run(command, cwd=tmp_path, preexec_fn=fill_disk, capture_output=True, text=True)
    assert (done.returncode, "cannot write out/" in done.stderr) == (2, True), done.stderr
    assert '("one more") => 8' in done.stdout
    assert contents() == before


def test_a_folder_that_is_busy_or_unwritable_is_refused_before_any_work(project, tmp_path):
    project.source("int one(void) { return 1; }")
    # Not even root may write there.
    assert "cannot write /proc" in project.refusal("lib.c", "--out", "/proc")
    (tmp_path / "out").mkdir()
    lock = os.open(tmp_path / "out", os.O_RDONLY)
    fcntl.flock(lock, fcntl.LOCK_EX)
    assert "another run is writing to out" in project.refusal("lib.c", "--out", "out")
    os.close(lock)
    project.report("--out", "out")
