//! Each way of describing a call, and what the finished path then holds.

use std::sync::LazyLock;

use casesmith_llvm::{FunctionId, IntPredicate};
use casesmith_symex::term::Term;
use casesmith_symex::{
    Address, Behaviour, Callback, Callee, End, ErrorKind, Exploration, Harness, HarnessError, Input, InputId,
    InputObject, ObjectKind, Options, Path, Predicate, Program, Role, Step, Stub, replay,
};

use crate::support::{self, explore, explore_with, result, results};

const SOURCE: &str = "#include <stdlib.h>
#include <string.h>
struct node { struct node *next; };
int length(struct node *list) { int n = 0; for (; list; list = list->next) n++; return n; }
int first_or_none(struct node *list) { return list ? 1 : 0; }
int sum(const char *bytes, unsigned long count) { int s = 0; while (count--) s |= bytes[count] & 0; return s; }
int one_too_many(const char *bytes, unsigned long count) { return bytes[count] & 0; }
struct mixed { int a; double b; };
struct big { long a, b, c; };
struct big widen(char tag, struct mixed m, struct big g) { g.a = m.a + tag; g.b = m.b; return g; }
int *counter_new(void) { return calloc(1, sizeof(int)); }
int is_small(int x) { return x == 1 || x == 2 || x == 3; }
int total;
int counter_add(int *counter, int x) { *counter += x; total++; return x > 2 ? 1 : -1; }
int sensor(void); int fetch(int *out); char *lookup(void);
int compare_readings(void) { int a = sensor(), b = sensor(); return a < b ? 1 : 2; }
int fetched(void) { int value; fetch(&value); return value == 9 ? 1 : 2; }
int looked_up(void) { return lookup() ? 1 : 2; }
int ask(int (*callback)(int)) { return callback(5) == 7 ? 1 : 2; }
int two_blocks(void) { void *a = malloc(1), *b = malloc(1); int n = !a + 2 * !b; free(a); free(b); return n; }
int leave(int x) { if (x) exit(3); return 0; }
int measure(const char *s) { return strchr(s, 'x') ? 1 : 2; }
void klee_make_symbolic(void *, unsigned long, const char *); void klee_assume(unsigned long);
int klee_range(int, int, const char *); void klee_assert(int);
int driver(void) {
    struct { short n; char s[2]; } input;
    klee_make_symbolic(&input, sizeof input, \"input\");
    klee_assume(input.n > 100);
    int pick = klee_range(2, 4, \"pick\");
    klee_assert(input.s[1] != 'z');
    return input.n < 0 || pick == 4 ? 99 : pick == 2 ? 2 : 3;
}
";

static PROGRAM: LazyLock<Program> = LazyLock::new(|| support::compile(SOURCE));

fn function(name: &str) -> FunctionId {
    PROGRAM.module().function_named(name).unwrap()
}

fn call(mut harness: Harness, name: &str, arguments: Vec<Input>) -> Vec<Path> {
    harness.add_step(Role::Test, function(name), arguments);
    let (paths, summary) = explore_with(&PROGRAM, harness, Options::default());
    assert!(summary.complete, "{summary:?}");
    paths
}

fn with_options(name: &str, options: Options) -> Vec<Path> {
    explore_with(&PROGRAM, support::harness(&PROGRAM, name), options).0
}

fn constant(width: u32, bits: u128) -> Input {
    Input::Scalar(Term::constant(width, bits))
}

fn list_of_up_to_three() -> (Harness, Input) {
    let (mut harness, mut head) = (Harness::default(), Input::Null);
    for _ in 0..3 {
        let object =
            harness.add_object(InputObject { contents: vec![(0, head)], ..InputObject::new("node", 8) });
        head = Input::Pointer { object, offset: 0, null_if: Some(harness.variable(1).into()) };
    }
    (harness, head)
}

#[test]
fn a_pointer_that_may_be_null_forks_only_when_it_is_loaded() {
    let (harness, head) = list_of_up_to_three();
    assert_eq!(results(&call(harness.clone(), "length", vec![head.clone()])), [0, 1, 2, 3]);
    assert_eq!(call(harness, "first_or_none", vec![head]).len(), 2);
}

#[test]
fn a_buffer_is_as_long_as_its_length_says() {
    let mut harness = Harness::default();
    let count = Term::var(harness.variable(64));
    harness.assumptions.push(count.ule(&count.like(3)));
    let buffer = harness.add_object(InputObject { size: count.clone(), ..InputObject::new("bytes", 0) });
    let arguments = vec![Input::pointer_to(buffer), Input::Scalar(count)];
    let paths = call(harness.clone(), "sum", arguments.clone());
    assert_eq!(paths.iter().map(result).collect::<Vec<_>>(), [Some(0); 4]);
    let paths = call(harness, "one_too_many", arguments);
    let faults: Vec<_> =
        paths.iter().map(|path| support::fault(path).map(|fault| (fault.kind, fault.object))).collect();
    assert_eq!(faults, [Some((ErrorKind::OutOfBounds, Some(paths[0].input(buffer))))]);
}

#[test]
fn structs_are_passed_and_returned_by_value() {
    let mut harness = Harness::default();
    let contents = vec![(0, constant(32, 40)), (8, Input::Scalar(Term::float(64, 6.5)))];
    let mixed = harness.add_object(InputObject { contents, ..InputObject::new("m", 16) });
    let big = harness
        .add_object(InputObject { contents: vec![(16, constant(64, 9))], ..InputObject::new("g", 24) });
    let path =
        call(harness, "widen", vec![constant(8, 2), Input::ByValue(mixed), Input::ByValue(big)]).remove(0);
    let field = |offset| path.results[0].as_ref().unwrap().read(offset, 8, &path.constraints.model()).bits;
    assert_eq!([field(0), field(8), field(16)], [42, 6, 9]);
    assert!(!path.after.changed_since(&path.before).contains(&path.input(big)));
}

#[test]
fn set_up_precondition_and_tear_down_surround_the_call() {
    let mut harness = Harness::default();
    let x = Input::Scalar(harness.variable(32).into());
    let counter = Input::Result(harness.add_step(Role::SetUp, function("counter_new"), Vec::new()));
    harness.add_step(Role::Precondition, function("is_small"), vec![x.clone()]);
    harness.add_step(Role::Test, function("counter_add"), vec![counter.clone(), x]);
    harness.steps.push(Step {
        role: Role::TearDown,
        callee: Callee::Library("free".into()),
        arguments: vec![counter],
    });
    let (paths, summary) = explore_with(&PROGRAM, harness.clone(), Options::default());
    assert_eq!((results(&paths), summary.paths), (vec![-1, 1], 2));

    let path = paths.iter().find(|path| result(path) == Some(1)).unwrap();
    let model = path.constraints.model();
    let address = path.results[0].as_ref().unwrap().read(0, 8, &model).bits;
    let Address::In { object: block, offset: 0 } = Address::decode(address as u64) else {
        panic!("no pointer")
    };
    assert_eq!(path.after.object(block).unwrap().read(0, 4, &model).bits, 3);
    let changed =
        path.after.changed_since(&path.before).into_iter().map(|id| path.after.object(id).unwrap().kind);
    assert!(matches!(changed.collect::<Vec<_>>()[..], [ObjectKind::Global(_), ObjectKind::Heap]));
    assert_eq!((path.after.live_heap(), path.last.live_heap()), (vec![block], vec![]));
    assert!(path.test_trace().all(|edge| PROGRAM.edges()[edge.index()].function == function("counter_add")));
    let comparisons = path.comparisons(4);
    let [comparison] = comparisons[..] else { panic!("{comparisons:?}") };
    assert_eq!(
        (comparison.predicate, comparison.right.as_const()),
        (Predicate::Int(IntPredicate::Sgt), Some(2))
    );

    let mut excluded = model;
    excluded.set(harness.variables[0], 4);
    assert!(replay(&PROGRAM, &harness, &Options::default(), &excluded).is_none());
}

#[test]
fn a_stub_gives_a_new_value_on_each_call() {
    let (paths, _) = explore(&PROGRAM, "compare_readings");
    assert_eq!(results(&paths), [1, 2]);
    for path in &paths {
        let reading = |index: usize| {
            path.stub_calls[index].result.as_ref().unwrap().read(0, 4, &path.constraints.model()).bits as i32
        };
        assert_eq!(path.stub_calls[0].stub, Stub::Undefined(function("sensor")));
        assert_eq!(reading(0) < reading(1), result(path) == Some(1));
    }
}

#[test]
fn options_let_stubs_fill_outputs_and_return_null() {
    assert_eq!(
        support::fault(&explore(&PROGRAM, "fetched").0[0]).unwrap().kind,
        ErrorKind::UninitializedRead
    );
    let paths = with_options("fetched", Options { stubs_fill_outputs: true, ..Options::default() });
    let path = paths.iter().find(|path| result(path) == Some(1)).unwrap();
    assert_eq!(path.constraints.value(path.stub_calls[0].outputs[0].1[0]), 9);
    assert_eq!(results(&explore(&PROGRAM, "looked_up").0), [1]);
    assert_eq!(
        results(&with_options("looked_up", Options { stubs_may_return_null: true, ..Options::default() })),
        [1, 2]
    );
}

#[test]
fn a_callback_is_symbolic_or_fixed() {
    for (behaviour, expected) in
        [(Behaviour::Symbolic, &[1, 2][..]), (Behaviour::Returns(constant(32, 7)), &[1])]
    {
        let mut harness = Harness::default();
        let callback = harness.add_callback(Callback { name: "callback".into(), behaviour });
        let paths = call(harness, "ask", vec![Input::Callback(callback)]);
        assert_eq!(results(&paths), expected);
        assert_eq!(paths[0].stub_calls[0].arguments[0].term.as_const(), Some(5));
    }
}

#[test]
fn on_request_each_allocation_fails_in_turn() {
    assert_eq!(results(&explore(&PROGRAM, "two_blocks").0), [0]);
    let paths = with_options("two_blocks", Options { malloc_may_fail: true, ..Options::default() });
    let mut outcomes: Vec<_> = paths.iter().map(|path| (path.failed_allocation, result(path))).collect();
    outcomes.sort_unstable();
    assert_eq!(outcomes, [(None, Some(0)), (Some(1), Some(1)), (Some(2), Some(2))]);
}

#[test]
fn exit_ends_a_path_with_its_status() {
    let (paths, _) = explore(&PROGRAM, "leave");
    assert!(
        paths.iter().any(|path| matches!(&path.end, End::Exited(status) if status.as_const() == Some(3)))
    );
}

#[test]
fn forks_in_the_library_are_not_the_users_paths() {
    let (paths, summary) = explore(&PROGRAM, "measure");
    assert_eq!((summary.paths, paths.iter().filter(|path| !path.is_repeat).count()), (2, 2));
}

#[test]
fn a_driver_written_for_klee_runs() {
    let (paths, _) = explore(&PROGRAM, "driver");
    assert_eq!(results(&paths), [2, 3]);
    let failing = paths
        .iter()
        .find(|path| support::fault(path).is_some_and(|fault| fault.kind == ErrorKind::Assertion))
        .unwrap();
    let [input, pick] = &failing.symbolics[..] else { panic!("{:?}", failing.symbolics) };
    assert_eq!((&*input.name, &*pick.name), ("input", "pick"));
    assert_eq!(input.variables.iter().map(|variable| variable.width()).collect::<Vec<_>>(), [16, 8, 8]);
    assert_eq!(failing.constraints.value(input.variables[2]), b'z'.into());
}

#[test]
fn a_mutant_shares_the_rest_of_the_program() {
    let (harness, options) = (support::harness(&PROGRAM, "leave"), Options::default());
    let mutant =
        PROGRAM.with_body(function("leave"), PROGRAM.module()[function("two_blocks")].body().unwrap());
    let mut model = casesmith_symex::term::Model::default();
    model.set(harness.variables[0], 1);
    assert!(matches!(replay(&PROGRAM, &harness, &options, &model).unwrap().end, End::Exited(_)));
    assert_eq!(result(&replay(&mutant, &harness, &options, &model).unwrap()), Some(0));
}

#[test]
fn a_harness_that_cannot_run_is_refused() {
    let refusal = |harness| Exploration::new(&PROGRAM, harness, Options::default()).err();
    assert_eq!(refusal(Harness::default()), Some(HarnessError::TestSteps(0)));
    for (argument, error) in [
        (Input::Result(0), HarnessError::LaterResult { step: 0, result: 0 }),
        (Input::pointer_to(InputId(0)), HarnessError::UnknownInput),
    ] {
        let mut harness = Harness::default();
        harness.add_step(Role::Test, function("length"), vec![argument]);
        assert_eq!(refusal(harness), Some(error));
    }
}
