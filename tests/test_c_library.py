"""`c gen` on code that leans on the C library and on extensions of C. Each suite is built and run."""

from c_project import errors, results


def test_the_c_library_is_real(project):
    project.source(
        """
        #include <err.h>
        #include <math.h>
        #include <pthread.h>
        #include <time.h>
        #include <unistd.h>
        #include <wchar.h>
        int last_wide(void) { wchar_t s[] = L"abc"; return s[wcslen(s) - 1]; }
        int year(void) { char b[8]; time_t t = 0; strftime(b, sizeof b, "%Y", gmtime(&t)); return atoi(b); }
        int option(void) { char *v[] = {"p", "-o", "x", 0}; getopt(3, v, "o:"); return optarg[0]; }
        int percent(void) { volatile double x = 1; return 100 * erf(x); }
        int setting(void) { setenv("CASESMITH_N", "7", 1); return atoi(getenv("CASESMITH_N")); }
        int must(int n) { if (n < 0) errx(2, "negative"); return 1; }
        static pthread_once_t once = PTHREAD_ONCE_INIT;
        static int divisor;
        static void start(void) { divisor = 4; }
        int quarter(void) { pthread_once(&once, start); return 8 / divisor; }
        struct counter { pthread_mutex_t lock; unsigned char count; };
        int is_used(struct counter *c) {
            pthread_mutex_lock(&c->lock);
            int used = c->count > 0;
            pthread_mutex_unlock(&c->lock);
            return used;
        }
        """
    )
    functions = project.functions("--out", "out")
    expected = {
        "last_wide": {99},
        "year": {1970},
        "option": {120},
        "percent": {84},
        "setting": {7},
        "quarter": {2},
    }
    assert {name: results(functions[name]) for name in expected} == expected
    assert results(functions["is_used"]) == {0, 1}
    assert all(function["complete"] and not function["stubs"] for function in functions.values())
    project.check()


def test_fakes_replay_their_outputs_and_errno(project):
    project.source(
        """
        #include <errno.h>
        #include <sys/time.h>
        #include <unistd.h>
        int is_late(void) { struct timeval now; gettimeofday(&now, 0); return now.tv_sec > 1000 ? 1 : 0; }
        int why_missing(void) { return access("/", R_OK) ? errno : 0; }
        """
    )
    functions = project.functions("--out", "out")
    assert (results(functions["is_late"]), results(functions["why_missing"])) == ({0, 1}, {0, 2})
    project.check()


def test_a_weak_symbol_is_absent_in_the_suite_too(project):
    project.source(
        "void hook(void) __attribute__((weak));\nint has_hook(void) { return hook ? hook(), 1 : 0; }\n"
    )
    assert results(project.functions("--out", "out")["has_hook"]) == {0}
    project.check()


def test_code_under_a_line_directive_is_tested(project):
    project.source(
        'int before(int n) { return n > 1; }\n#line 10 "lexer.rl"\nint scan(int n) { return 7 / n; }\n'
    )
    assert errors(project.functions(status=1)["scan"]) == {"division-by-zero"}


def test_a_function_that_cannot_be_read_spoils_only_itself(project):
    project.source(
        """
        typedef int wide __attribute__((vector_size(1 << 14)));
        int huge(int x) { wide lanes = {x}; return (lanes + lanes)[0]; }
        int plain(int x) { return x > 1; }
        """
    )
    functions = project.functions("--out", "out")
    assert (functions["huge"]["complete"], results(functions["plain"])) == (False, {0, 1})
    project.check()
