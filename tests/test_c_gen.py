"""`c gen`: its output, its choice of functions, several sources, shards and wrong calls."""

import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from c_project import errors, results
from processes import is_running

SAMPLES = Path(__file__).with_name("samples") / "c-v1"

LIBRARY = """
    static int sign(int x) { return x < 0 ? -1 : x > 0; }
    static int unused(int x) { return x == 3; }
    int compare(const char *a, const char *b) {
        while (*a && *a == *b) a++, b++;
        return sign(*a - *b);
    }
    int ratio(int a, unsigned char b) { return a / b; }
    int main(void) { return 0; }
"""


def test_the_table_reads_like_the_paper(project, casesmith):
    project.source(LIBRARY)
    lines = casesmith("c", "gen", "lib.c", "-f", "compare", "--args", '"ab","ac"').stdout.splitlines()
    assert lines[:2] == ['compare("ab", "ac"), lib.c:8', '  ("ab", "ac") => -1']
    assert lines[2].startswith("  1 test, 1 path, complete, readability 0.")


def test_static_functions_are_tested_through_their_callers(project):
    project.source(LIBRARY)
    functions = project.functions(status=1)
    assert list(functions) == ["unused", "compare", "ratio"]
    assert results(functions["compare"]) == {-1, 0, 1}
    assert errors(functions["ratio"]) == {"division-by-zero"}
    assert "sign" in project.functions("--statics", status=1)


def test_the_output_is_the_same_for_any_number_of_jobs(project):
    project.source(LIBRARY)
    assert project.report("-j1", status=1) == project.report("-j3", status=1)


def test_every_uncovered_line_has_its_reason(project):
    project.write(
        "lib.c",
        """\
        #include <stdio.h>
        int f(int x, int *p) {
            if (x > 5 && x < 3)
                return 1;
            if (x == 7)
                return p[0] / (x - 7);
            if (x == 8 && fopen("a", "r"))
                return 2;
            return 0;
        }
        int main(void) { return 0; }
        """,
    )
    report = project.report(status=1)
    reasons = {line["line"]: line["reason"] for line in report["coverage"][0]["uncovered"]}
    assert reasons == {4: "infeasible", 6: "error", 8: "unsupported", 11: "not-called"}
    assert not report["functions"][0]["complete"]


def test_a_line_that_only_cut_paths_run_is_blamed_on_the_cut(project):
    project.source(
        """
        int getchar(void);
        int f(int x) {
            if (x) x = 2;
            return getchar() + x;
        }
        """
    )
    uncovered = project.report(status=2)["coverage"][0]["uncovered"]
    assert {line["reason"] for line in uncovered} == {"unsupported"}


def test_an_endless_function_keeps_its_tests_and_leaves_time_to_the_others(project):
    project.source(
        """
        int spin(int x) { while (x == 4) {} return 1; }
        int deep(int x) { return x == 4 ? deep(x) : 2; }
        int greedy(int x) { return x == 4 ? malloc(1ull << 42) != 0 : 3; }
        """
    )
    functions = project.functions("--steps", "100000")
    cuts = {name: [cut["reason"] for cut in function["cuts"]] for name, function in functions.items()}
    assert cuts == {"spin": ["steps"], "deep": ["call-depth"], "greedy": ["memory"]}
    assert [results(function) for function in functions.values()] == [{1}, {2}, {0, 3}]


def test_null_pointers_and_failing_malloc_are_options(project):
    project.source(
        """
        int first(const char *s) { return *s; }
        void fresh(void) { char *p = malloc(1); *p = 0; free(p); }
        """
    )
    project.report()
    for option, name in [("--null-pointers", "first"), ("--malloc-may-fail", "fresh")]:
        functions = project.functions(option, status=1)
        assert {key: errors(value) for key, value in functions.items() if errors(value)} == {
            name: {"null-dereference"}
        }


def test_an_undefined_function_is_a_stub_that_the_test_replays(project):
    project.source('short sensor(const char *name);\nint hot(void) { return sensor("a") > 90 ? 1 : 0; }\n')
    hot = project.functions("--out", "out")["hot"]
    assert (hot["stubs"], results(hot)) == (["sensor"], {0, 1})
    project.check()


def test_stubs_of_the_c_library_keep_its_promises(project):
    project.source(
        """
        int pick(void) { static const int odd[] = {1, 3, 5}; return odd[rand() % 3]; }
        int home(void) { return *getenv("HOME"); }
        """
    )
    functions = project.functions(status=1)
    assert (errors(functions["pick"]), errors(functions["home"])) == (set(), {"null-dereference"})


def test_undefined_behaviour_that_is_no_plain_access_reproduces(project, casesmith):
    project.source(
        """
        #include <stdio.h>
        int scoped(int x) { int *p = &x; if (x) { int inner = 1; p = &inner; } return *p; }
        int sized(unsigned char n) { int items[n]; return sizeof items; }
        void trim(char *s) { if (*s == ' ') strcpy(s, s + 1); }
        int price(double x) { char text[16]; return sprintf(text, "%.2f", x); }
        """
    )
    project.report("--out", "out", status=1)
    checked = casesmith("c", "check", "out", "--format", "json", status=(0, 1)).json["errors"]
    assert {error["function"]: error["confirmation"] for error in checked} == dict.fromkeys(
        ["scoped", "sized", "trim", "price"], "confirmed"
    )


def test_a_klee_driver_runs_as_it_is(project):
    project.source(
        """
        #include <klee/klee.h>
        int half(int x) { return x / 2; }
        int main(void) {
            int x;
            klee_make_symbolic(&x, sizeof x, "x");
            klee_assume(x > 10);
            klee_assert(half(x) != 21);
            return klee_range(0, 2, "flag") ? 1 : 0;
        }
        """
    )
    functions = project.functions(status=1)
    assert list(functions) == ["main"]
    assert (results(functions["main"]), errors(functions["main"])) == ({0, 1}, {"assertion"})


def test_a_compilation_database_gives_the_files_and_their_flags(project):
    project.write("my headers/limit.h", "int limit(void);\n")
    project.write("src/a.c", '#include "limit.h"\nint over(int x) { return x == limit(); }\n')
    project.write("src/b.c", "int limit(void) { return LIMIT; }\n")
    commands = {"a.c": "gcc -I'../my headers' -fconserve-stack -c a.c", "b.c": "gcc -DLIMIT=41 -O2 -c b.c"}
    folder = str(project.folder / "src")
    entries = [{"directory": folder, "file": file, "command": line} for file, line in commands.items()]
    project.write("build/compile_commands.json", json.dumps(entries))

    listed = project.functions(files=["build/compile_commands.json"])
    assert {"inputs": {"x": 41}, "returns": 1}.items() <= max(
        listed["over"]["tests"], key=lambda test: test["returns"]
    ).items()
    assert project.functions(files=["src/a.c", "src/b.c"]) == listed


def test_each_compiler_gives_the_same_tests(project, casesmith, need):
    project.source(LIBRARY)
    zig = Path(pytest.importorskip("ziglang").__file__).with_name("zig")
    command = ["c", "gen", "lib.c", "-f", "compare", "--args", "[3],[3]", "--all-paths"]
    compilers = [str(zig), need("clang-15"), need("clang-19")]
    assert len({casesmith(*command, env={"CASESMITH_CLANG": clang}).stdout for clang in compilers}) == 1


def test_ordinary_but_untidy_files_are_read(project):
    source = project.folder / "mon dossier é" / "-l'été.c"
    source.parent.mkdir()
    source.write_bytes(b"\xef\xbb\xbf/* caf\xe9 */\r\nint f(int x) {\r\n  return x ? 1 : 0;\r\n}")
    source.with_name("casesmith.toml").write_bytes(b"# \xe9\r\n[functions.f]\r\nrequires = 'x == 3'")
    function = project.functions(files=[source])["f"]
    assert (function["file"], results(function)) == ("mon dossier é/-l'été.c", {1})


def test_shards_merge_into_one_suite(project, casesmith):
    project.source(LIBRARY.replace("a / b", "b ? a / b : 0"))
    for number in (1, 2):
        project.report("--shard", f"{number}/2", "--out", f"shard-{number}")
    merged = casesmith("c", "merge", "shard-2", "shard-1", "shard-2", "--out", "out", "--format", "json").json
    whole = project.report()
    assert [function["name"] for function in merged["functions"]] == ["unused", "compare", "ratio"]
    assert merged["coverage"] == whole["coverage"]
    project.check()

    assert "shard 2/2 is missing" in casesmith("c", "merge", "shard-1", "--out", "half").stderr
    project.source(LIBRARY)
    assert "have changed" in casesmith("c", "merge", "shard-1", "--out", "stale", status=2).stderr


def test_the_files_of_format_version_1_are_still_read(project, casesmith):
    shutil.copytree(SAMPLES, project.folder, dirs_exist_ok=True)
    stored = json.loads((SAMPLES / "shard" / "report.json").read_text())
    merged = casesmith("c", "merge", "shard", "--out", "out", "--format", "json", status=1).json
    for part in ("functions", "coverage", "sources"):
        assert all(old.items() <= new.items() for old, new in zip(stored[part], merged[part], strict=True))
    assert project.functions(status=1)["share"]["shapes"] == stored["functions"][0]["shapes"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.c"], "cannot read absent.c"),
        (["."], "it is not a file"),
        (["broken.c"], "broken.c:1:22: error: use of undeclared identifier 'y'"),
        (["empty.c"], "define no function to test"),
        (["lib.c", "-f", "compar"], "did you mean `compare`?"),
        (["lib.c", "-f", "ratio", "--args", "?"], "needs one shape for each parameter, and 1 is given"),
        (["lib.c", "-f", "ratio", "--args", "[4],?"], "`[4]` does not fit `int a`"),
        (["lib.c", "-f", "ratio", "--args", "1,256"], "which holds 0 to 255"),
        (["lib.c", "-f", "compare", "--args", "5,?"], "`5` does not fit `const char *a`"),
        (["lib.c", "--args", "?"], "choose one with --function"),
        (["lib.c", "--args", "[99999999999]"], "a size from 1 to 1048576"),
        (["lib.c", "--shard", "3/2"], "give I/N"),
        (["plain.c", "--", "-m16"], "another target, by `-m16`"),
        (["lib.c", "--", "--shard", "1/2"], "options go before `--`"),
        (["broken.c", "--", "-Iinclde"], "there is no folder `inclde`"),
        (["lib.c", "--out", "lib.c"], "cannot write lib.c"),
        (["lib.json"], "not a compilation database"),
    ],
)
def test_a_wrong_call_names_its_cause(project, arguments, message):
    project.source(LIBRARY)
    files = {"broken.c": "int f(void) { return y; }", "empty.c": "", "plain.c": "int x;", "lib.json": "{"}
    for name, text in files.items():
        project.write(name, text)
    assert message in project.refusal(*arguments)


def test_a_missing_or_dying_tool_is_named(project, casesmith):
    project.source(LIBRARY)
    dying = script(project, "clang", "kill -SEGV $$")
    for variable, value, message in [
        ("CASESMITH_CLANG", dying, "SIGSEGV"),
        ("CASESMITH_CLANG", "/bin/true", "wrote no IR"),
        ("CASESMITH_CLANG", "no-such-clang", "CASESMITH_CLANG names `no-such-clang`"),
        ("CASESMITH_SOLVER", "no-such-solver", "CASESMITH_SOLVER names `no-such-solver`"),
    ]:
        assert message in casesmith("c", "gen", "lib.c", env={variable: value}, status=2).stderr


FACTORS = """
    int factors(uint32_t a, uint32_t b) {
        if (a < 2 || b < 2) return 2;
        return (uint64_t)a * b == 0x7ffffff600000013 ? 1 : 0;
    }
"""


def script(project, name, commands):
    path = project.write(name, f"#!/bin/sh\n{commands}\n")
    path.chmod(0o755)
    return os.fspath(path)


@pytest.mark.parametrize(
    ("commands", "message"),
    [("echo no memory >&2; exit 3", "no memory"), ("exec sleep 600", "did not answer within its time limit")],
)
def test_a_solver_that_dies_or_hangs_costs_only_its_branch(project, casesmith, commands, message):
    project.source(FACTORS)
    command = [
        "c",
        "gen",
        "lib.c",
        "--args",
        "?,?",
        "--all-paths",
        "--solver-time",
        "0.1",
        "--format",
        "json",
    ]
    (factors,) = casesmith(*command, env={"CASESMITH_SOLVER": script(project, "z3", commands)}).json[
        "functions"
    ]
    assert (results(factors), [cut["reason"] for cut in factors["cuts"]]) == ({0, 2}, ["solver"])
    assert message in factors["cuts"][0]["detail"]


def interrupt(project, casesmith_path, variable):
    """Sends Ctrl-C while the tool that `variable` names hangs. Gives the output once that tool is gone."""
    tool = script(project, "tool", "sleep 1; echo $$ > pid; mv pid started; exec sleep 600")
    command = [casesmith_path, "c", "gen", "lib.c", "--solver-time", "1h", "--format", "json"]
    environment, started = {**os.environ, variable: tool}, project.folder / "started"
    # A test run in the background of a shell would hand on its own deafness to Ctrl-C.
    listening = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL), "env": environment}
    with subprocess.Popen(command, cwd=project.folder, stdout=subprocess.PIPE, **listening) as process:
        while not started.exists() and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        output = process.communicate(timeout=100)[0]
    for _ in range(1000):
        if not is_running(started.read_text()):
            return output
        time.sleep(0.05)
    pytest.fail("the tool outlived casesmith")


def test_ctrl_c_ends_a_query_and_keeps_the_tests(project, casesmith_path):
    project.source(FACTORS)
    (factors,) = json.loads(interrupt(project, casesmith_path, "CASESMITH_SOLVER"))["functions"]
    assert (results(factors), factors["complete"]) == ({0, 2}, False)


def test_ctrl_c_ends_a_compiler_that_hangs(project, casesmith_path):
    project.source(FACTORS)
    assert interrupt(project, casesmith_path, "CASESMITH_CLANG") == b""


def test_the_time_budget_ends_a_query(project, casesmith):
    project.source(FACTORS)
    command = ["c", "gen", "lib.c", "--time", "2s", "--solver-time", "1h", "--format", "json"]
    report = casesmith(*command, env={"CASESMITH_SOLVER": script(project, "z3", "exec sleep 900")}).json
    assert {cut["reason"] for cut in report["functions"][0]["cuts"]} == {"time"}


def test_zig_alone_on_the_path_is_enough(project, casesmith, need):
    project.source(LIBRARY)
    tools = project.folder / "bin"
    tools.mkdir()
    (tools / "zig").symlink_to(Path(pytest.importorskip("ziglang").__file__).with_name("zig"))
    (tools / "z3").symlink_to(need("z3"))
    command = ["c", "gen", "lib.c", "-f", "compare", "--args", "[3],[3]", "--all-paths"]
    assert casesmith(*command, env={"PATH": os.fspath(tools)}).stdout == casesmith(*command).stdout


def test_quicksort_of_four_has_a_test_for_each_order(project):
    project.source(
        """
        void quicksort(int *items, int count) {
            if (count < 2) return;
            int pivot = items[count - 1], next = 0;
            for (int i = 0; i < count; i++) {
                if (i < count - 1 && items[i] >= pivot) continue;
                int item = items[i];
                items[i] = items[next];
                items[next++] = item;
            }
            quicksort(items, next - 1);
            quicksort(items + next, count - next);
        }
        """
    )
    tests = project.functions("--args", "[4],4", "--all-paths", "--readability", "basic")["quicksort"][
        "tests"
    ]
    assert len(tests) == 24
    for test in tests:
        assert all(-10 < item < 10 for item in test["inputs"]["items"])
        assert {**test["inputs"], **test["changed"]}["items"] == sorted(test["inputs"]["items"])


def test_the_time_budget_keeps_the_tests_found_so_far(project):
    project.source("int spaces(const char *s) { int n = 0; for (; *s; s++) if (*s == ' ') n++; return n; }")
    spaces = project.functions("--args", "[64]", "--time", "2s")["spaces"]
    assert (spaces["complete"], spaces["cuts"][-1]["reason"]) == (False, "time")
    assert spaces["tests"]


COUNTS_SPACES = """
    int *total;
    void start(void) { total = calloc(1, sizeof *total); }
    void count(const char *s, int n) {
        for (int i = 0; i < n; i++) if (s[i] == ' ') ++*total;
        ++*total;
    }
"""


def test_a_long_suite_is_whole_and_the_same_for_any_number_of_jobs(project):
    project.source(COUNTS_SPACES)
    project.write("casesmith.toml", '[functions.count]\nsetup = ["start()"]\n')
    options = ["-f", "count", "--args", "[11],10", "--all-paths"]
    report = project.report(*options, "-j1", "--out", "out")
    assert report == project.report(*options, "-j3", "--out", "again")
    assert len({test["name"] for test in report["functions"][0]["tests"]}) == 1024
    suite = (project.folder / "out/test_lib.c").read_text()
    assert suite.count("RUN_ISOLATED(test_") == suite.count("(*total, ") == 1024
    assert "ignores_leaks = 1" not in suite


def test_a_warning_that_one_of_very_many_tests_draws_is_still_turned_off(project):
    project.source(
        """
        int spaces(const char *s) { int n = 0; for (int i = 0; i < 10; i++) if (s[i] == ' ') n++; return n; }
        __attribute__((deprecated)) int old(const char *s) { return 1; }
        int later(const char *s) { return spaces(s) + 1; }
        """
    )
    project.report("--args", "[11]", "--all-paths", "--out", "out")
    assert 'ignored "-Wdeprecated-declarations"' in (project.folder / "out/test_lib.c").read_text()
