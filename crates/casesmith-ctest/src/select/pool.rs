//! Keeps, out of any number of paths, the few that a suite may want.

use std::collections::BTreeMap;
use std::sync::Arc;

use casesmith_cplan::Scenario;
use casesmith_llvm::GlobalId;
use casesmith_symex::{EdgeId, End, Path, Program};
use rustc_hash::FxHashMap;

use super::goals::{self, Goal};
use crate::concrete::globals_among;

/// Paths kept for no reason but variety.
const SPARE_PATHS: usize = 200;

pub struct Candidate {
    pub plan: Arc<Scenario>,
    pub path: Arc<Path>,
    /// What it reaches for any of its inputs.
    pub goals: Vec<Goal>,
    pub changed_globals: Vec<GlobalId>,
    pub cost: Cost,
}

/// Lower is a plainer test. The last part is the order of arrival.
type Cost = (bool, bool, u64, usize);
/// Its place in a suite that has every path: errors come last.
pub type Rank = (bool, Cost);

fn cost_of(plan: &Scenario, path: &Path, arrival: usize) -> Cost {
    (plan.doubt().is_some(), path.failed_allocation.is_some(), path.steps, arrival)
}

impl Candidate {
    pub fn new(plan: &Arc<Scenario>, path: Path, appraisal: Appraisal, arrival: usize) -> Self {
        let Appraisal { goals, changed_globals, .. } = appraisal;
        Self {
            cost: cost_of(plan, &path, arrival),
            plan: Arc::clone(plan),
            goals,
            changed_globals,
            path: Arc::new(path),
        }
    }

    pub fn rank(&self) -> Rank {
        (!self.passes(), self.cost)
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

/// What a pool needs to know of a path. It stays true, though it may claim too much, as the pool grows.
#[derive(Default)]
pub struct Appraisal {
    goals: Vec<Goal>,
    changed_globals: Vec<GlobalId>,
    /// Those for which it is the cheapest path so far.
    claims: Vec<Feature>,
}

impl Appraisal {
    /// For a path that gets a test whatever it reaches.
    pub(super) fn without_goals(path: &Path) -> Self {
        let changed = path.after.changed_since(&path.before);
        Self { changed_globals: globals_among(&path.after, &changed).collect(), ..Self::default() }
    }
}

#[derive(Default)]
pub struct Pool {
    cheapest: FxHashMap<Feature, Arc<Candidate>>,
    /// Those with the lowest hashes, which is a fair sample.
    spares: BTreeMap<u64, Arc<Candidate>>,
}

impl Pool {
    pub fn appraise(&self, program: &Program, plan: &Scenario, path: &Path) -> Appraisal {
        let (goals, cost, mut claims) = (goals::of_path(path), cost_of(plan, path, usize::MAX), Vec::new());
        let mut consider = |feature| {
            claims.extend(self.cheapest.get(&feature).is_none_or(|best| cost < best.cost).then_some(feature));
        };
        goals.iter().copied().map(Feature::Goal).for_each(&mut consider);
        if !matches!(path.end, End::Error(_)) {
            let kind = goals::kind(program, plan, path, &|term| path.constraints.eval(term));
            consider(Feature::Goal(Goal::Result(kind)));
            let mut decisions: Vec<EdgeId> = path
                .test_trace()
                .filter(|edge| program.edges()[edge.index()].is_decision)
                .take(2000)
                .collect();
            decisions.windows(2).for_each(|pair| consider(Feature::Pair(pair[0], pair[1])));
            decisions.sort_unstable();
            for runs in decisions.chunk_by(PartialEq::eq).filter(|runs| runs.len() > 1) {
                consider(Feature::Repeated(runs[0], runs.len() > 2));
            }
        }
        Appraisal { goals, claims, ..Appraisal::without_goals(path) }
    }

    pub fn offer(&mut self, plan: &Arc<Scenario>, path: Path, mut appraisal: Appraisal, arrival: usize) {
        let claims = std::mem::take(&mut appraisal.claims);
        let candidate = Arc::new(Candidate::new(plan, path, appraisal, arrival));
        for feature in claims {
            let best = self.cheapest.entry(feature).or_insert_with(|| Arc::clone(&candidate));
            if candidate.cost < best.cost {
                *best = Arc::clone(&candidate);
            }
        }
        if candidate.passes() {
            let hash = (candidate.path.route ^ candidate.path.steps).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            self.spares.entry(hash).or_insert(candidate);
            if self.spares.len() > SPARE_PATHS {
                self.spares.pop_last();
            }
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
