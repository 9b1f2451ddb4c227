//! What the solver is told, and what it reports about itself.

use std::ops::AddAssign;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

#[derive(Clone, Debug)]
pub struct SolverConfig {
    /// The SMT solver: cvc5 if the file's name says so, and otherwise z3. With `None`, [`find_smt_solver`] looks
    /// for one when the first query needs it.
    pub program: Option<PathBuf>,
    /// The limit on one SMT query.
    pub query_time: Duration,
    /// The limit on the SMT solver's process.
    pub memory_bytes: u64,
}

impl Default for SolverConfig {
    fn default() -> Self {
        Self { program: None, query_time: Duration::from_secs(5), memory_bytes: 1 << 30 }
    }
}

/// `CASESMITH_SOLVER`, else z3 or cvc5 beside the running program or on `PATH`.
pub fn find_smt_solver() -> Option<PathBuf> {
    if let Some(chosen) = std::env::var_os("CASESMITH_SOLVER").filter(|chosen| !chosen.is_empty()) {
        return Some(chosen.into());
    }
    // Started from a virtual environment that is not activated, the script is in the same folder as z3.
    let script = std::env::args_os().take(2).map(PathBuf::from).filter(|path| path.is_absolute());
    let beside =
        script.chain(std::env::current_exe()).filter_map(|path| which::which(path.with_file_name("z3")).ok());
    beside.chain(["z3", "cvc5"].into_iter().filter_map(|name| which::which(name).ok())).next()
}

/// Why a question has no answer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum GaveUp {
    #[error("an SMT solver is needed and none was found; install one with `pip install z3-solver`")]
    Missing,
    #[error("the SMT solver did not answer within its time limit")]
    TimeLimit,
    #[error("the time budget ran out")]
    Deadline,
    /// The question was not worth the SMT solver's time, as in [`super::Solver::restrict`].
    #[error("the question was put off")]
    Postponed,
    /// A model that the SMT solver found is wrong for `strtod`, `fmod`, `sin` or their like.
    #[error("the condition depends on a library function that the SMT solver cannot reason about")]
    Opaque,
    #[error("the SMT solver failed: {0}")]
    Failed(Arc<str>),
}

/// How many questions each link answered. The counts of the later links depend on how work fell to threads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Statistics {
    /// Questions that domains and the current model answered, with no group to solve.
    pub by_domains: u64,
    pub by_differences: u64,
    pub by_cache: u64,
    pub by_byte_pairs: u64,
    pub by_funnels: u64,
    pub by_guessing: u64,
    pub by_splitting: u64,
    /// Queries sent, answered or not.
    pub by_smt: u64,
    pub smt_time: Duration,
}

impl AddAssign for Statistics {
    fn add_assign(&mut self, other: Self) {
        self.by_domains += other.by_domains;
        self.by_differences += other.by_differences;
        self.by_cache += other.by_cache;
        self.by_byte_pairs += other.by_byte_pairs;
        self.by_funnels += other.by_funnels;
        self.by_guessing += other.by_guessing;
        self.by_splitting += other.by_splitting;
        self.by_smt += other.by_smt;
        self.smt_time += other.smt_time;
    }
}
