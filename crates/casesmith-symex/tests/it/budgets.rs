//! Whatever can't be followed ends for a named reason, and the other paths are kept.

use std::sync::LazyLock;

use casesmith_llvm::BlockId;
use casesmith_symex::solver::SolverConfig;
use casesmith_symex::{
    Budgets, CutReason, Exploration, Harness, HarnessError, InputObject, MOST_PARTS, Options, Program,
    Solvers,
};

use crate::support::{self, results};

const SOURCE: &str = "#include <stdlib.h>
#include <string.h>
int spins(int x) { while (x == 1) {} return 0; }
int recurses(int x) { return x == 1 ? recurses(x) + 1 : 0; }
int terabytes(int x) { if (x == 1) memset(malloc(1ul << 42), 1, 1ul << 42); return 0; }
int hoards(int x) { while (x == 1) *(char *)malloc(8) = 1; return 0; }
int huge_array(unsigned n) { char bytes[n + 1ul]; bytes[0] = 0; return bytes[0]; }
int any_length(unsigned short n) { static char bytes[65536]; memset(bytes, 1, n); return 0; }
int assembles(int x) { if (x == 1) __asm__(\".byte 0\"); return 0; }
int counts(unsigned n) { unsigned i = 0; while (i != n) i++; return 0; }
int factors(unsigned long a, unsigned long b) { if (a >> 32 || b >> 32 || a < 2 || b < 2) return 0; return a * b == 0x7ffffff600000013 ? 1 : 0; }
static int unreached(void) { return 1; }
int hides(int x) { if (x == 1) { __asm__(\".byte 0\"); return unreached(); } return 0; }
int churns(unsigned x) { if (x & 1) for (;;) x = x * x + 1; return 0; }
int dead(int x) { return x > 5 && x < 3 ? unreached() : 0; }
";

static PROGRAM: LazyLock<Program> = LazyLock::new(|| support::compile(SOURCE));

fn exploration(name: &str) -> Exploration {
    let budgets =
        Budgets { steps: 200_000, allocation: 1 << 20, values: 16, paths: Some(50), ..Budgets::default() };
    Exploration::new(&PROGRAM, support::harness(&PROGRAM, name), Options { budgets, ..Options::default() })
        .unwrap()
}

fn reasons(exploration: &Exploration) -> Vec<CutReason> {
    let mut reasons: Vec<_> = exploration.summary().cuts.iter().map(|(cut, _)| cut.reason).collect();
    reasons.dedup();
    reasons
}

#[test]
fn each_budget_names_itself_and_keeps_the_other_paths() {
    let solvers = support::solvers();
    for (name, reason) in [
        ("spins", CutReason::Steps),
        ("recurses", CutReason::CallDepth),
        ("terabytes", CutReason::Memory),
        ("hoards", CutReason::Memory),
        ("churns", CutReason::Memory),
        ("huge_array", CutReason::Memory),
        ("any_length", CutReason::Concretized),
        ("assembles", CutReason::Unsupported),
        ("counts", CutReason::Paths),
    ] {
        let mut exploration = exploration(name);
        assert_eq!(results(&support::finish(&mut exploration, &solvers)), [0], "{name}");
        assert_eq!((exploration.summary().complete, reasons(&exploration)), (false, vec![reason]), "{name}");
    }
}

#[test]
fn a_branch_that_no_solver_decides_is_reported() {
    let missing = Solvers::new(SolverConfig { program: "/no/such/solver".into(), ..SolverConfig::default() });
    let mut exploration = exploration("factors");
    assert_eq!(results(&support::finish(&mut exploration, &missing)), [0]);
    assert_eq!(reasons(&exploration), [CutReason::Solver]);
}

#[test]
fn code_beyond_a_cut_is_told_from_dead_code() {
    let unreached = PROGRAM.module().function_named("unreached").unwrap();
    let why = |name| {
        let mut exploration = exploration(name);
        support::finish(&mut exploration, &support::solvers());
        exploration.why_not_reached(unreached, BlockId(0)).map(|cut| (cut.detail, cut.location.unwrap().line))
    };
    assert_eq!(why("hides"), Some(("uses the instruction `.byte` in inline assembly".into(), 13)));
    assert_eq!(why("dead"), None);
    assert_eq!(
        exploration("dead").why_not_reached(unreached, BlockId(0)).map(|cut| cut.reason),
        Some(CutReason::Time)
    );
}

#[test]
fn one_long_call_of_the_library_keeps_to_the_budget_and_heeds_a_stop() {
    let program = support::compile(
        "#include <string.h>\nstatic char a[1ul << 33], b[1ul << 33];\nint same(void) { return memcmp(a, b, sizeof a); }",
    );
    let start = |steps| {
        let options = Options { budgets: Budgets { steps, ..Budgets::default() }, ..Options::default() };
        Exploration::new(&program, support::harness(&program, "same"), options).unwrap()
    };
    let mut bounded = start(100_000);
    support::finish(&mut bounded, &support::solvers());
    assert_eq!(reasons(&bounded), [CutReason::Steps]);

    let (mut stopped, config) = (start(u64::MAX - 1), SolverConfig::default());
    config.stop.store(true, std::sync::atomic::Ordering::Relaxed);
    assert!(stopped.advance(&Solvers::new(config), None).is_empty());
    assert_eq!(reasons(&stopped), [CutReason::Time]);
}

#[test]
fn inputs_past_the_limits_are_refused_at_once() {
    let refusal = |change: fn(&mut Harness)| {
        let mut harness = support::harness(&PROGRAM, "dead");
        change(&mut harness);
        Exploration::new(&PROGRAM, harness, Options::default()).err()
    };
    assert_eq!(
        refusal(|harness| (0..MOST_PARTS).for_each(|_| _ = harness.variable(8))),
        Some(HarnessError::TooManyParts)
    );
    assert_eq!(
        refusal(|harness| _ = harness.add_object(InputObject::new("m", 1 << 40))),
        Some(HarnessError::TooLarge("m".into()))
    );
}
