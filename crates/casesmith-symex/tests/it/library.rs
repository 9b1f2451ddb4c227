//! How calls of the C library end: in which errors, cuts, exits and fakes.

use std::sync::LazyLock;

use casesmith_symex::{End, Program};

use crate::support::{compile, errors, explore, results};

static PROGRAM: LazyLock<Program> = LazyLock::new(|| {
    compile(
        r#"#include <err.h>
#include <errno.h>
#include <fenv.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>
#include <wchar.h>
extern char **environ;
int unterminated(void) { wchar_t s[2] = {'a', 'b'}; return wcslen(s); }
int no_room(void) { char s[4]; return strftime(s, 16, "%Y-%m", &(struct tm){0}); }
int null_and_empty(char *s) { return memcmp(*s ? s : 0, s, 0); }
int wide_length(char *s) { wchar_t w[] = {s[0], s[1], 0}; return wcslen(w); }
int above_half(double x) { return erf(x) > 0.5 ? 1 : 0; }
int outside_domain(double x) { errno = 0; sqrt(x); return errno == EDOM ? 1 : 0; }
int rounds(void) { return fesetround(FE_UPWARD); }
int removes(void) { return unlink("x"); }
int counts_variables(void) { int n = 0; while (environ[n]) n++; return n; }
int home(void) { return getenv("HOME") != 0; }
int deadlocks(void) { static pthread_mutex_t m; pthread_mutex_lock(&m); return pthread_mutex_lock(&m); }
int fails(int n) { if (n < 0) errx(2, "%d", n); return 0; }
static void leave(void) { _exit(7); }
int hands_over(void) { atexit(leave); exit(1); }
int goes_back(void) { time_t first, second = time(&first); return time(0) < first || first != second ? 1 : 0; }
int has_bad_fraction(void) { struct timeval t; gettimeofday(&t, 0); return t.tv_usec < 0 || t.tv_usec > 999999 ? 1 : 0; }
int is_missing(void) { errno = 0; return access("x", R_OK) ? errno : 0; }
int open(const char *, int, ...), snprintf(char *, size_t, const char *, ...);
int seeds(void) { return open("/dev/urandom", 0) < 0 ? 7 : 0; }
int keys(void) { char a[20], b[20]; snprintf(a, 20, "%p", a); return snprintf(b, 20, "%p", b) + !strcmp(a, b); }
void send(char byte);
int shares_a_name(void) { send('a'); return 1; }
"#,
    )
});

fn cuts(function: &str) -> Vec<String> {
    explore(&PROGRAM, function).1.cuts.into_iter().map(|(cut, _)| cut.detail).collect()
}

fn gives(function: &str) -> Vec<i128> {
    results(&explore(&PROGRAM, function).0)
}

#[test]
fn an_error_in_the_library_is_at_the_line_of_the_call() {
    let found = ["unterminated", "no_room", "null_and_empty"]
        .map(|name| errors(&explore(&PROGRAM, name).0).join("\n"));
    assert_eq!(
        found,
        [
            "out-of-bounds at 13: `wcslen` reads 4 bytes at offset 8 of `s`, which has 8 bytes",
            "out-of-bounds at 14: `strftime` writes 8 bytes at offset 0 of `s`, which has 4 bytes",
            "null-dereference at 15: `memcmp` is given a null pointer, which is undefined even for 0 bytes",
        ]
    );
}

#[test]
fn a_fork_in_the_librarys_own_code_is_no_new_path() {
    let (paths, summary) = explore(&PROGRAM, "wide_length");
    assert_eq!((results(&paths), summary.cuts.len()), (vec![0, 1, 2], 0));
    assert_eq!(paths.iter().filter(|path| !path.is_repeat).count(), 1);
}

#[test]
fn a_call_that_is_run_natively_tries_some_values_and_says_so() {
    assert_eq!(gives("above_half"), [0, 1]);
    assert_eq!(cuts("above_half"), ["calls `erf`, which is run natively, on a few values of its arguments"]);
}

#[test]
fn math_sets_errno() {
    assert_eq!(gives("outside_domain"), [0, 1]);
}

#[test]
fn what_can_not_be_followed_gets_a_reason_and_no_result() {
    for (function, reason) in [
        ("rounds", "calls `fesetround`, which the model lacks"),
        ("removes", "calls `unlink`, which makes a system call"),
        ("counts_variables", "reads the environment, which differs from machine to machine"),
        ("home", "calls `getenv`, which reads a variable that differs from machine to machine"),
        ("deadlocks", "calls `pthread_mutex_lock`, which would wait for another thread"),
    ] {
        assert_eq!((gives(function), cuts(function)), (vec![], vec![reason.to_owned()]));
    }
}

#[test]
fn exits_have_their_status() {
    let statuses = |function| -> Vec<_> {
        let paths = explore(&PROGRAM, function).0;
        paths
            .iter()
            .filter_map(|path| if let End::Exited(status) = &path.end { status.as_const() } else { None })
            .collect()
    };
    assert_eq!([statuses("fails"), statuses("hands_over")], [[2], [7]]);
}

#[test]
fn fakes_keep_to_their_contracts() {
    assert_eq!(
        [gives("goes_back"), gives("has_bad_fraction"), gives("is_missing")],
        [vec![0], vec![0], vec![0, 2]]
    );
}

#[test]
fn a_function_of_another_type_is_not_the_librarys() {
    let send = PROGRAM.module().function_named("send").unwrap();
    assert!(PROGRAM.is_stub(send) && PROGRAM.libc_spec(send).is_none());
    assert_eq!(gives("shares_a_name"), [1]);
}

#[test]
fn a_probe_of_the_machine_fails_and_the_code_goes_on_to_its_fallback() {
    assert_eq!(gives("seeds"), [7]);
    assert_eq!(
        cuts("seeds"),
        ["calls `open`, which makes a system call, and is followed only where that fails"]
    );
}

#[test]
fn printed_addresses_differ_as_the_pointers_do() {
    assert_eq!((gives("keys"), cuts("keys").len()), (vec![14], 0));
}
