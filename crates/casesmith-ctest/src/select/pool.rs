//! Keeps, out of any number of paths, the few that a suite may want.

use std::collections::BTreeMap;
use std::sync::Arc;

use casesmith_symex::{EdgeId, End, Path, Program};
use rustc_hash::FxHashMap;

use super::goals::{self, Goal};
use crate::plan::Plan;

/// Paths kept for no reason but variety.
const SPARE_PATHS: usize = 200;

pub struct Candidate {
    pub plan: Arc<Plan>,
    pub path: Arc<Path>,
    /// What it reaches for any of its inputs.
    pub goals: Vec<Goal>,
    /// Lower is a plainer test. The last part is the order of arrival.
    pub cost: (bool, bool, u64, usize),
}

impl Candidate {
    pub fn new(plan: &Arc<Plan>, path: Path, arrival: usize) -> Self {
        Self { goals: goals::of_path(&path), ..Self::without_goals(plan, path, arrival) }
    }

    /// For a path that gets a test whatever it reaches.
    pub fn without_goals(plan: &Arc<Plan>, path: Path, arrival: usize) -> Self {
        let cost = (plan.may_break_invariants, path.failed_allocation.is_some(), path.steps, arrival);
        Self { plan: Arc::clone(plan), goals: Vec::new(), path: Arc::new(path), cost }
    }

    pub fn passes(&self) -> bool {
        !matches!(self.path.end, End::Error(_))
    }
}

/// Something that sets a path apart.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Feature {
    Goal(Goal),
    /// A decision that is taken twice, or more often.
    Repeated(EdgeId, bool),
    /// One decision straight after another.
    Pair(EdgeId, EdgeId),
}

#[derive(Default)]
pub struct Pool {
    cheapest: FxHashMap<Feature, Arc<Candidate>>,
    /// Those with the lowest hashes, which is a fair sample.
    spares: BTreeMap<u64, Arc<Candidate>>,
}

impl Pool {
    pub fn offer(&mut self, program: &Program, candidate: Candidate) {
        let candidate = Arc::new(candidate);
        let mut consider = |feature| {
            let best = self.cheapest.entry(feature).or_insert_with(|| Arc::clone(&candidate));
            if candidate.cost < best.cost {
                *best = Arc::clone(&candidate);
            }
        };
        candidate.goals.iter().for_each(|&goal| consider(Feature::Goal(goal)));
        if !candidate.passes() {
            return;
        }
        let path = &candidate.path;
        consider(Feature::Goal(Goal::Result(goals::kind(program, &candidate.plan, path, &|term| {
            path.constraints.eval(term)
        }))));
        let mut decisions: Vec<EdgeId> =
            path.test_trace().filter(|edge| program.edges()[edge.index()].is_decision).take(2000).collect();
        decisions.windows(2).for_each(|pair| consider(Feature::Pair(pair[0], pair[1])));
        decisions.sort_unstable();
        for runs in decisions.chunk_by(PartialEq::eq).filter(|runs| runs.len() > 1) {
            consider(Feature::Repeated(runs[0], runs.len() > 2));
        }
        let hash = (path.route ^ path.steps).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        self.spares.entry(hash).or_insert(candidate);
        if self.spares.len() > SPARE_PATHS {
            self.spares.pop_last();
        }
    }

    /// Cheapest first.
    pub fn into_candidates(self) -> Vec<Arc<Candidate>> {
        let mut candidates: Vec<_> = self.cheapest.into_values().chain(self.spares.into_values()).collect();
        candidates.sort_by_key(|candidate| candidate.cost);
        candidates.dedup_by_key(|candidate| candidate.cost);
        candidates
    }
}
