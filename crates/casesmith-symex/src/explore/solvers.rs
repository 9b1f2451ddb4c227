//! Solvers for threads to borrow.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use crate::solver::{Solver, SolverConfig};

/// A pool that grows to one solver for each thread. Share one among explorations: a solver owns a process.
pub struct Solvers {
    config: SolverConfig,
    idle: Mutex<Vec<Solver>>,
}

impl Solvers {
    pub fn new(config: SolverConfig) -> Self {
        Self { config, idle: Mutex::default() }
    }

    /// Which solver is lent does not matter, since no answer depends on earlier questions.
    pub fn with<T>(&self, work: impl FnOnce(&mut Solver) -> T) -> T {
        let idle = self.idle().pop();
        let mut solver = idle.unwrap_or_else(|| Solver::new(self.config.clone()));
        let result = work(&mut solver);
        self.idle().push(solver);
        result
    }

    /// Whether the deadline has passed, or the user has asked to stop.
    pub fn is_late(&self, deadline: Option<Instant>) -> bool {
        self.config.is_late(deadline)
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Solver>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
