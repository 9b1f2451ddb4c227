//! Passes a problem along the links, cheapest first, until one decides it.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::bytes::BytePairs;
use super::guess::Guesser;
use super::independence::Problem;
use super::order::Differences;
use super::smt::Smt;
use super::split::Splitter;
use super::{GaveUp, SolverConfig, Statistics};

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

/// Answers by the fingerprint of the whole problem. A hit is what solving would give, so it never shows.
#[derive(Default)]
struct Cache(FxHashMap<u128, Result<Answer, GaveUp>>);

impl Cache {
    fn insert(&mut self, key: u128, answer: &Result<Answer, GaveUp>) {
        if self.0.len() >= MOST_CACHED {
            self.0.clear();
        }
        // The next function has a deadline of its own.
        if !matches!(answer, Err(GaveUp::Deadline)) {
            self.0.insert(key, answer.clone());
        }
    }
}

pub(super) struct Chain {
    differences: Differences,
    cache: Cache,
    byte_pairs: BytePairs,
    pub smt: Smt,
}

impl Chain {
    pub fn new(config: Arc<SolverConfig>) -> Self {
        Self {
            differences: Differences::default(),
            cache: Cache::default(),
            byte_pairs: BytePairs::default(),
            smt: Smt::new(config),
        }
    }

    pub fn solve(&mut self, problem: &Problem<'_>, statistics: &mut Statistics) -> Result<Answer, GaveUp> {
        // This link is faster than hashing the problem.
        if let Some(answer) = self.differences.decide(problem) {
            statistics.by_differences += 1;
            return Ok(answer);
        }
        let key = problem.fingerprint();
        if let Some(answer) = self.cache.0.get(&key) {
            statistics.by_cache += 1;
            return answer.clone();
        }
        let answer = self.search(problem, statistics);
        self.cache.insert(key, &answer);
        answer
    }

    fn search(&mut self, problem: &Problem<'_>, statistics: &mut Statistics) -> Result<Answer, GaveUp> {
        if let Some(answer) = self.byte_pairs.decide(problem) {
            statistics.by_byte_pairs += 1;
            return Ok(answer);
        }
        // Floats cost the SMT solver a hundred times more, so they are worth a longer search.
        let efforts: &[usize] =
            if Smt::is_slow_on(problem) { &[4_000, 60_000, 1_000_000] } else { &[4_000, 60_000] };
        for &work in efforts {
            if let Some(answer) = (Guesser { work: work / 4 }).decide(problem) {
                statistics.by_guessing += 1;
                return Ok(answer);
            }
            if let Some(answer) = (Splitter { work }).decide(problem) {
                statistics.by_splitting += 1;
                return Ok(answer);
            }
        }
        self.smt.solve(problem, statistics).or_else(|reason| {
            // Concrete values are the last hope of a branch that would otherwise be dropped.
            let last_try = (reason != GaveUp::Deadline).then(|| Guesser { work: 2_000_000 }.decide(problem));
            last_try.flatten().ok_or(reason)
        })
    }
}
