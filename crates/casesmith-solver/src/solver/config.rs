//! What the solver is told, and what it reports about itself.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

#[derive(Clone, Debug)]
pub struct SolverConfig {
    /// The SMT solver: cvc5 if the file's name says so, and otherwise z3.
    pub program: PathBuf,
    /// The limit on the CPU time of one SMT query.
    pub query_time: Duration,
    /// The limit on the SMT solver's process.
    pub memory_bytes: u64,
    /// Once it is set, every deadline has passed.
    pub stop: Arc<AtomicBool>,
}

impl Default for SolverConfig {
    fn default() -> Self {
        Self {
            program: "z3".into(),
            query_time: Duration::from_secs(5),
            memory_bytes: 1 << 30,
            stop: Arc::default(),
        }
    }
}

impl SolverConfig {
    pub fn is_late(&self, deadline: Option<Instant>) -> bool {
        self.stop.load(Ordering::Relaxed) || deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }
}

/// Why a question has no answer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum GaveUp {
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
    /// The cost of all the questions, in units of about one instruction of the executor. An answer from the cache
    /// counts as if it were solved again, so this depends on the questions alone.
    pub work: u64,
}
