//! The search finds every path once, finds rare code early, and repeats itself on any number of threads.

use std::sync::LazyLock;
use std::time::Instant;

use casesmith_symex::{Budgets, Exploration, Harness, Input, InputObject, Options, Path, Program, Role};

use crate::support;

const SOURCE: &str = "#include <string.h>
void sort(int *items, int count) {
    for (int i = 1; i < count; i++)
        for (int j = i; j > 0 && items[j - 1] > items[j]; j--) { int t = items[j]; items[j] = items[j - 1]; items[j - 1] = t; }
}
int needle(const char *s) {
    int letters = 0;
    for (int i = 0; i < 30; i++) if (s[i] >= 'a') letters++;
    if (s[30] == 'k') if (s[31] == 'e') if (s[32] == 'y') if (s[33] == '!') return -1;
    return letters;
}
int hashes(unsigned long x, const char *s) {
    int count = 0;
    for (int i = 0; i < 3; i++) {
        switch ((x ^ x >> 29) * 0x9e3779b97f4a7c15 >> 16 * i & 0xffff) { case 1: return -1; case 2: return -2; }
        if (s[i] == 'a') count++;
    }
    return count;
}
int copies(const char *s) { char copy[8]; strcpy(copy, s); return strspn(copy, \"ab\") == 2 ? 1 : copy[0] ? 2 : 3; }
";

static PROGRAM: LazyLock<Program> = LazyLock::new(|| support::compile(SOURCE));

fn sorting(count: u64) -> Harness {
    let mut harness = Harness::default();
    let contents = (0..count).map(|index| (4 * index, Input::Scalar(harness.variable(32).into()))).collect();
    let items = harness.add_object(InputObject { contents, ..InputObject::new("items", 4 * count) });
    let count = Input::Scalar(casesmith_symex::term::Term::constant(32, count.into()));
    harness.add_step(
        Role::Test,
        PROGRAM.module().function_named("sort").unwrap(),
        vec![Input::pointer_to(items), count],
    );
    harness
}

fn with_budgets(budgets: Budgets) -> Options {
    Options { budgets, ..Options::default() }
}

fn sorted_routes(paths: &[Path]) -> Vec<u64> {
    let mut routes: Vec<_> = paths.iter().map(|path| path.route).collect();
    routes.sort_unstable();
    routes
}

#[test]
fn sorting_has_one_path_for_each_order_and_each_ends_sorted() {
    let (paths, summary) = support::explore_with(&PROGRAM, sorting(5), Options::default());
    assert_eq!((paths.len(), summary.paths, summary.complete), (120, 120, true));
    for path in paths {
        let items = path.after.object(path.input(casesmith_symex::InputId(0))).unwrap();
        assert!(
            (0..5).map(|index| items.read(4 * index, 4, &path.constraints.model()).bits as i32).is_sorted()
        );
    }
}

#[test]
fn threads_change_neither_the_paths_nor_their_order_nor_their_inputs() {
    let run = |threads| {
        let (harness, options) =
            (sorting(6), with_budgets(Budgets { paths: Some(400), ..Budgets::default() }));
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let (paths, _) = pool.install(|| support::explore_with(&PROGRAM, harness.clone(), options));
        let inputs = |path: &Path| {
            harness.variables.iter().map(|&variable| path.constraints.value(variable)).collect()
        };
        paths.iter().map(|path| (path.route, inputs(path))).collect::<Vec<(_, Vec<_>)>>()
    };
    let alone = run(1);
    assert_eq!((alone.len(), &alone), (400, &run(3)));
}

#[test]
fn work_is_the_same_on_any_threads_and_with_warm_caches() {
    let solvers = support::solvers();
    let work = |threads| {
        let mut exploration = Exploration::new(&PROGRAM, sorting(5), Options::default()).unwrap();
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| support::finish(&mut exploration, &solvers));
        exploration.work()
    };
    let first = work(1);
    assert!(first > 0 && [work(1), work(3)] == [first; 2]);
}

#[test]
fn a_deadline_that_has_passed_slows_the_search_and_loses_nothing() {
    for harness in [sorting(4), support::harness(&PROGRAM, "copies")] {
        let (expected, _) = support::explore_with(&PROGRAM, harness.clone(), Options::default());
        let mut exploration = Exploration::new(&PROGRAM, harness, Options::default()).unwrap();
        let (solvers, mut paths) = (support::solvers(), Vec::new());
        while !exploration.is_finished() {
            paths.extend(exploration.advance(&solvers, Some(Instant::now())));
        }
        assert_eq!(sorted_routes(&paths), sorted_routes(&expected));
    }
}

#[test]
fn little_memory_turns_the_search_depth_first_and_loses_nothing() {
    let (_, summary) = support::explore_with(
        &PROGRAM,
        sorting(7),
        with_budgets(Budgets { memory: 1 << 19, ..Budgets::default() }),
    );
    assert_eq!((summary.paths, summary.cuts), (5040, vec![]));
}

#[test]
fn code_behind_a_billion_paths_is_covered_within_a_hundred() {
    let mut harness = Harness::default();
    let text = support::symbolic_string(&mut harness, "s", 34);
    harness.add_step(
        Role::Test,
        PROGRAM.module().function_named("needle").unwrap(),
        vec![Input::pointer_to(text)],
    );
    let (paths, _) = support::explore_with(
        &PROGRAM,
        harness,
        with_budgets(Budgets { paths: Some(100), ..Budgets::default() }),
    );
    assert!(support::results(&paths).contains(&-1));
}

#[test]
fn slow_questions_wait_and_are_all_answered() {
    let (paths, summary) = support::explore(&PROGRAM, "hashes");
    assert_eq!(support::results(&paths), [-2, -1, 0, 1, 2, 3]);
    assert_eq!((paths.len(), summary.paths, summary.complete), (22, 22, true));
}
