//! An error names its line, its call stack, its object and the offset.

use std::sync::LazyLock;

use casesmith_symex::term::Term;
use casesmith_symex::{Options, Program};

use crate::support::{self, errors, explore};

const SOURCE: &str = "#include <stdlib.h>
#include <string.h>
struct point { int x, y; };
static int at(int *items, int i) { return items[i]; }
int past_the_end(int i) { int four[4] = {0}; return i == 4 ? at(four, i) : 0; }
int anywhere(long i) { char two[2] = {0}; return two[i]; }
int null_field(void) { struct point *p = 0; return p->y; }
int freed(void) { int *p = malloc(8);
    free(p);
    return p[1]; }
void twice(void) { char *p = malloc(1); free(p); free(p); }
int unset(void) { int total; total++; return total > 3 ? 1 : 2; }
int unset_field(void) { struct point p, q; p.x = 1; q = p; return q.y ? 1 : 2; }
int overflow(int x) { return x + 1; }
unsigned shift(unsigned n) { return n > 32 ? 0 : 5u << n; }
void library(char *text) { char small[3]; strcpy(small, text); }
char *kept;
char *leak(int x) { char *lost = malloc(5); kept = malloc(1); return x ? lost : 0; }
struct row { short cells[2]; int id; };
int member(int i) { struct row r = {{0}, 0}; return i == 2 ? r.cells[i] : 0; }
void field(int i) { struct row rows[2]; if (i == 2) rows[i].id = 1; }
int overlap(int n) { char s[8] = {0}; if (n == 2) memcpy(s + n, s, 3); return s[0]; }
int no_elements(unsigned char n) { int items[n]; return sizeof items; }
int out_of_scope(int x) { int *p = &x; if (x) { int inner = 1; p = &inner; } return *p; }
";

static PROGRAM: LazyLock<Program> = LazyLock::new(|| support::compile(SOURCE));

#[test]
fn messages_say_what_went_wrong_and_where() {
    for (function, expected) in [
        ("past_the_end", "out-of-bounds at 4: reads 4 bytes at offset 16 of `four`, which has 16 bytes"),
        ("null_field", "null-dereference at 7: reads 4 bytes at offset 4 from a null pointer"),
        (
            "freed",
            "use-after-free at 10: reads 4 bytes at offset 4 of the block allocated at sample.c:8, which was freed at sample.c:9",
        ),
        (
            "twice",
            "invalid-free at 11: `free` frees the block allocated at sample.c:11, which was freed at sample.c:11",
        ),
        ("member", "out-of-bounds at 20: takes element 2 of an array of 2, at offset 4 of `r`"),
        ("field", "out-of-bounds at 21: writes 4 bytes at offset 20 of `rows`, which has 16 bytes"),
        ("unset", "uninitialized-read at 12: branches on an uninitialized value from `total`"),
        ("unset_field", "uninitialized-read at 13: branches on an uninitialized value from offset 4 of `q`"),
        (
            "overflow",
            "signed-overflow at 14: computes 2147483647 + 1, which overflows a signed integer of 32 bits",
        ),
        (
            "overlap",
            "out-of-bounds at 22: copies 3 bytes from offset 0 to offset 2 of `s`, and the two ranges overlap",
        ),
        ("no_elements", "out-of-bounds at 23: declares an array whose length is not positive"),
        ("out_of_scope", "use-after-free at 24: reads 4 bytes at offset 0 of `inner`, whose block has ended"),
        ("shift", "invalid-shift at 15: shifts 5 by 32, which is undefined for its type of 32 bits"),
    ] {
        assert_eq!(errors(&explore(&PROGRAM, function).0), [expected]);
    }
}

#[test]
fn an_error_in_the_library_names_the_function_and_the_callers_line() {
    let found = errors(&explore(&PROGRAM, "library").0);
    assert_eq!(found.len(), 1);
    assert!(found[0].starts_with("out-of-bounds at 16: `strcpy` writes"), "{found:?}");
    assert!(found[0].ends_with("of `small`, which has 3 bytes"), "{found:?}");
}

#[test]
fn the_stack_runs_from_the_innermost_call() {
    let (paths, _) = explore(&PROGRAM, "past_the_end");
    let frames = paths.iter().find_map(support::fault).unwrap().stack.iter();
    let stack: Vec<_> =
        frames.map(|frame| (&*PROGRAM.module()[frame.function].name, frame.location.unwrap().line)).collect();
    assert_eq!(stack, [("at", 4), ("past_the_end", 5)]);
}

#[test]
fn a_free_index_overflows_by_little_so_that_a_sanitizer_notices() {
    let (paths, _) = explore(&PROGRAM, "anywhere");
    let (path, index) = (
        paths.iter().find(|path| support::fault(path).is_some()).unwrap(),
        support::harness(&PROGRAM, "anywhere").variables[0],
    );
    let (solvers, index) = (support::solvers(), Term::var(index));
    let can_be =
        |value| solvers.with(|solver| solver.check(&path.constraints, &index.equals(&index.like(value))));
    assert_eq!([1, 2, 9, 10].map(|value| can_be(value).is_sat()), [false, true, true, false]);
}

#[test]
fn a_leak_is_reported_on_request_and_only_for_what_nothing_points_to() {
    assert_eq!(errors(&explore(&PROGRAM, "leak").0), [""; 0]);
    let options = Options { report_leaks: true, ..Options::default() };
    let (paths, _) = support::explore_with(&PROGRAM, support::harness(&PROGRAM, "leak"), options);
    assert_eq!(
        errors(&paths),
        ["leak at 18: loses every pointer to the 5 bytes of the block allocated at sample.c:18"]
    );
    assert_eq!(paths.len(), 2);
}
