//! Passes a problem along the links, cheapest first, until one decides it.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::bytes::BytePairs;
use super::funnel::Funnels;
use super::guess::Guesser;
use super::independence::Problem;
use super::order::Differences;
use super::smt::Smt;
use super::split::Splitter;
use super::{GaveUp, SolverConfig, Statistics, work_of};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Answer {
    /// A value for each variable of the problem.
    Sat(Vec<u128>),
    Unsat,
}

/// A procedure that decides some problems. Its answer, model included, depends on the problem alone.
pub(super) trait Link {
    fn decide(&mut self, problem: &Problem<'_>) -> Option<Answer>;
}

const MOST_CACHED: usize = 1 << 16;

// The steps that guessing and splitting get at each stage.
const QUICK_WORK: usize = 4_000;
const SEARCH_WORK: usize = 60_000;
/// Floats cost the SMT solver a hundred times more than integers, so they are worth a longer search first.
const FLOAT_WORK: usize = 1_000_000;
/// Steps of guessing once the SMT solver has given up.
const LAST_WORK: usize = 2_000_000;

/// What a query that times out adds to [`Statistics::work`].
const TIMEOUT_WORK: u64 = 100_000_000;

/// How far down the chain a problem may go.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Effort {
    Quick,
    /// All but the SMT solver, so that no clock is involved.
    Search,
    Full,
}

/// An answer, with what it adds to [`Statistics::work`].
type Outcome = (Result<Answer, GaveUp>, u64);

/// Outcomes by the fingerprint of the whole problem. A hit is what solving would give, so it never shows.
#[derive(Default)]
struct Cache(FxHashMap<u128, Outcome>);

impl Cache {
    fn insert(&mut self, key: u128, outcome: &Outcome) {
        if self.0.len() >= MOST_CACHED {
            self.0.clear();
        }
        // The next function has a deadline of its own.
        if !matches!(outcome.0, Err(GaveUp::Deadline)) {
            self.0.insert(key, outcome.clone());
        }
    }
}

pub(super) struct Chain {
    differences: Differences,
    /// One for each stage, so that a quick question never sees what took longer.
    caches: [Cache; 3],
    funnels: Funnels,
    byte_pairs: BytePairs,
    pub smt: Smt,
}

impl Chain {
    pub fn new(config: Arc<SolverConfig>) -> Self {
        Self {
            differences: Differences::default(),
            caches: Default::default(),
            funnels: Funnels::default(),
            byte_pairs: BytePairs::default(),
            smt: Smt::new(config),
        }
    }

    pub fn solve(
        &mut self,
        problem: &Problem<'_>,
        effort: Effort,
        statistics: &mut Statistics,
    ) -> Result<Answer, GaveUp> {
        statistics.work += problem.terms.iter().map(work_of).sum::<u64>();
        // This link is faster than hashing the problem.
        if let Some(answer) = self.differences.decide(problem) {
            statistics.by_differences += 1;
            return Ok(answer);
        }
        let key = problem.fingerprint();
        for stage in [Effort::Quick, Effort::Search] {
            let answer = self.cached(stage, key, problem, statistics);
            if answer.is_ok() || stage == effort {
                return answer;
            }
        }
        self.cached(Effort::Full, key, problem, statistics)
    }

    fn cached(
        &mut self,
        stage: Effort,
        key: u128,
        problem: &Problem<'_>,
        statistics: &mut Statistics,
    ) -> Result<Answer, GaveUp> {
        if let Some((answer, work)) = self.caches[stage as usize].0.get(&key) {
            statistics.work += work;
            statistics.by_cache += u64::from(answer.is_ok());
            return answer.clone();
        }
        let answer = match stage {
            Effort::Quick => self.quickly(problem, statistics).ok_or(GaveUp::Postponed),
            Effort::Search => search(problem, SEARCH_WORK, statistics).ok_or(GaveUp::Postponed),
            Effort::Full => self.thoroughly(problem, statistics),
        };
        let work = match (stage, &answer) {
            (Effort::Quick, Ok(_)) => QUICK_WORK as u64 / 8,
            (Effort::Quick, Err(_)) => QUICK_WORK as u64,
            (Effort::Search, _) => SEARCH_WORK as u64,
            (Effort::Full, Err(GaveUp::TimeLimit)) => TIMEOUT_WORK,
            (Effort::Full, _) => Smt::work(problem),
        };
        statistics.work += work;
        let outcome = (answer, work);
        self.caches[stage as usize].insert(key, &outcome);
        outcome.0
    }

    fn quickly(&mut self, problem: &Problem<'_>, statistics: &mut Statistics) -> Option<Answer> {
        search(problem, QUICK_WORK, statistics)
            .or_else(|| self.funnels.decide(problem).inspect(|_| statistics.by_funnels += 1))
            .or_else(|| self.byte_pairs.decide(problem).inspect(|_| statistics.by_byte_pairs += 1))
    }

    fn thoroughly(&mut self, problem: &Problem<'_>, statistics: &mut Statistics) -> Result<Answer, GaveUp> {
        if Smt::is_slow_on(problem)
            && let Some(answer) = search(problem, FLOAT_WORK, statistics)
        {
            return Ok(answer);
        }
        self.smt.solve(problem, statistics).or_else(|reason| {
            // Concrete values are the last hope of a branch that would otherwise be dropped.
            let last_try = (reason != GaveUp::Deadline).then(|| Guesser { work: LAST_WORK }.decide(problem));
            last_try.flatten().ok_or(reason)
        })
    }
}

fn search(problem: &Problem<'_>, work: usize, statistics: &mut Statistics) -> Option<Answer> {
    let guessed = Guesser { work: work / 4 }.decide(problem).inspect(|_| statistics.by_guessing += 1);
    guessed.or_else(|| Splitter { work }.decide(problem).inspect(|_| statistics.by_splitting += 1))
}
