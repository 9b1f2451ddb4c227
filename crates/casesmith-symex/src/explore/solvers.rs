//! Solvers for threads to borrow.

use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::solver::{Solver, SolverConfig, Statistics};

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

    /// The totals of the solvers that are not lent out.
    pub fn statistics(&self) -> Statistics {
        let mut total = Statistics::default();
        self.idle().iter().for_each(|solver| total += solver.statistics());
        total
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Solver>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
