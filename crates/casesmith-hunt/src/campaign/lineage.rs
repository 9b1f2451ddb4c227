//! The choices of the hostile programs that reached a new pair of specialised instructions.
//!
//! They are varied as choices and not as text, so that a variation keeps the promises of its kind.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use casesmith_choice::{Sequence, Source, derive_seed, mutate};

const MOST_KEPT: usize = 400;
const PARENTS_OF_A_BATCH: usize = 24;
/// The library's bugs need no specialised instruction, so most programs stay new ones.
const VARIED_SHARE: f64 = 0.15;

#[derive(Default)]
pub struct Lineage {
    reached: BTreeSet<u32>,
    /// The oldest makes room, so that those with rare pairs remain.
    kept: VecDeque<Arc<Sequence>>,
}

/// What one batch may vary.
#[derive(Default)]
pub struct Ancestors(Vec<Arc<Sequence>>);

impl Lineage {
    pub fn offer(&mut self, reached: &[u32], choices: impl FnOnce() -> Sequence) {
        let known = self.reached.len();
        self.reached.extend(reached);
        if self.reached.len() > known {
            if self.kept.len() == MOST_KEPT {
                self.kept.pop_front();
            }
            self.kept.push_back(Arc::new(choices()));
        }
    }

    pub fn draw(&self, random: &mut Source) -> Ancestors {
        let count = PARENTS_OF_A_BATCH.min(self.kept.len());
        Ancestors((0..count).map(|_| Arc::clone(&self.kept[random.below(self.kept.len())])).collect())
    }
}

impl Ancestors {
    /// The choices of the program with this seed.
    pub fn source(&self, seed: u64) -> Source {
        let mut dice = Source::random(derive_seed(seed, 2));
        if self.0.is_empty() || !dice.flip(VARIED_SHARE) {
            return Source::random(seed);
        }
        let (parent, donor) = (dice.pick(&self.0), dice.pick(&self.0));
        mutate(parent, Some(donor), seed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn numbers(source: &mut Source) -> Vec<u64> {
        (0..20).map(|_| source.integer(1 << 40)).collect()
    }

    #[test]
    fn only_a_program_that_reached_something_new_has_offspring() {
        let mut lineage = Lineage::default();
        for (seed, reached) in [(1000, &[1, 2][..]), (1001, &[2])] {
            let mut source = Source::random(seed).recording();
            numbers(&mut source);
            lineage.offer(reached, || source.finish());
        }
        let ancestors = lineage.draw(&mut Source::random(0));
        let offspring_of = |parent| {
            let own = numbers(&mut Source::random(parent));
            (0..200)
                .filter(|&seed| numbers(&mut ancestors.source(seed)).iter().any(|one| own.contains(one)))
                .count()
        };
        assert!((15..60).contains(&offspring_of(1000)));
        assert_eq!(offspring_of(1001), 0);
    }
}
