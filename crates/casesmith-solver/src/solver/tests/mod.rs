//! Checks the simplifier and every link against the real SMT solver, on seeded random terms.

mod faults;
mod links;
mod random;
mod terms;

use super::independence::Problem;
use super::smt::Smt;
use super::*;

/// `CASESMITH_TEST_SCALE=100` makes the property tests a hundred times longer.
fn rounds(usual: u64) -> u64 {
    usual * std::env::var("CASESMITH_TEST_SCALE").map_or(1, |scale| scale.parse().unwrap())
}

fn config() -> SolverConfig {
    let query_time = std::time::Duration::from_mins(2);
    SolverConfig { program: casesmith_testkit::required("z3"), query_time, ..SolverConfig::default() }
}

fn z3() -> Smt {
    Smt::new(Arc::new(config()))
}

/// Asks the SMT solver alone.
fn ask(smt: &mut Smt, terms: &[Term]) -> Result<Answer, GaveUp> {
    let vars = crate::term::Tape::new(terms).vars();
    let domains = vars.iter().map(|var| Domain::full(var.width())).collect();
    smt.solve(&Problem { vars: &vars, domains, terms }, &mut Statistics::default())
}

fn variable(id: u32, width: u32) -> Term {
    Var::new(id, width).into()
}
