//! Where a tool's programs come from: fresh choices, or mutations of the programs that did well.

use std::collections::VecDeque;
use std::sync::Arc;

use casesmith_choice::{Climber, Sequence, Source, derive_seed, mutate};
use rustc_hash::FxHashSet;

use super::Strategy;

const MOST_KEPT: usize = 256;
const MUTATED_FOR_COVERAGE: f64 = 0.5;

/// What a batch draws from. It is cheap to copy, and does not change while the batch runs.
#[derive(Clone, Default)]
pub struct Parents {
    climber: Option<Arc<Climber<3>>>,
    /// The latest programs to reach a new branch.
    kept: VecDeque<Arc<Sequence>>,
}

impl Parents {
    /// The same choices for the same seed.
    pub fn source(&self, seed: u64) -> Source {
        let mut random = Source::random(derive_seed(seed, 2));
        if !self.kept.is_empty() && random.flip(MUTATED_FOR_COVERAGE) {
            let mut parent = || &self.kept[random.below(self.kept.len())];
            return mutate(parent(), Some(parent()), seed);
        }
        self.climber.as_ref().map_or_else(|| Source::random(seed), |climber| climber.source(seed))
    }
}

/// A program that may be worth mutating.
pub struct Offspring {
    pub sequence: Sequence,
    pub branches: Vec<u32>,
    pub scores: Option<[u64; 3]>,
}

pub struct Breeder {
    pub parents: Parents,
    branches: FxHashSet<u32>,
}

impl Breeder {
    pub fn new(strategy: Strategy) -> Self {
        let parents = Parents { climber: strategy.targeting.then(Arc::default), kept: VecDeque::new() };
        Self { parents, branches: FxHashSet::default() }
    }

    pub fn take_in(&mut self, offspring: Offspring) {
        let known = self.branches.len();
        self.branches.extend(offspring.branches);
        if self.branches.len() > known {
            self.parents.kept.push_back(Arc::new(offspring.sequence.clone()));
            if self.parents.kept.len() > MOST_KEPT {
                self.parents.kept.pop_front();
            }
        }
        if let (Some(climber), Some(scores)) = (&mut self.parents.climber, offspring.scores) {
            Arc::make_mut(climber).report(scores, offspring.sequence);
        }
    }
}
