//! Targeting: hill climbing towards several scores at once.

use crate::{Sequence, Source, derive_seed, mutate};

/// The items that no other beats on all of `N` scores. Higher is better.
#[derive(Clone, Debug)]
pub struct ParetoFront<T, const N: usize> {
    members: Vec<([u64; N], T)>,
    capacity: usize,
}

impl<T, const N: usize> ParetoFront<T, N> {
    /// A front that holds at most `capacity` items, but always the best on each score.
    pub fn new(capacity: usize) -> Self {
        Self { members: Vec::new(), capacity: capacity.max(N) }
    }

    /// Adds `item` unless a member beats it. It replaces its equal, so that a climb can cross a plateau.
    pub fn insert(&mut self, scores: [u64; N], item: T) -> bool {
        let covers = |high: &[u64; N], low: &[u64; N]| high.iter().zip(low).all(|(high, low)| high >= low);
        if self.members.iter().any(|(member, _)| *member != scores && covers(member, &scores)) {
            return false;
        }
        self.members.retain(|(member, _)| !covers(&scores, member));
        self.members.push((scores, item));
        if self.members.len() > self.capacity {
            self.drop_oldest_but_the_best();
        }
        true
    }

    fn drop_oldest_but_the_best(&mut self) {
        let indexes = 0..self.members.len();
        let best_at = |score: usize| indexes.clone().max_by_key(|&index| self.members[index].0[score]);
        let best: Vec<usize> = (0..N).filter_map(best_at).collect();
        if let Some(oldest) = indexes.clone().find(|index| !best.contains(index)) {
            self.members.remove(oldest);
        }
    }

    /// The members with their scores, the oldest first.
    pub fn members(&self) -> &[([u64; N], T)] {
        &self.members
    }
}

/// Proposes sources that climb from a Pareto front, and learns from their scores.
///
/// To stay repeatable in parallel, take a round of sources, then report their scores in order.
#[derive(Clone, Debug)]
pub struct Climber<const N: usize> {
    front: ParetoFront<Sequence, N>,
    reports: usize,
}

impl<const N: usize> Default for Climber<N> {
    fn default() -> Self {
        Self { front: ParetoFront::new(Self::CAPACITY), reports: 0 }
    }
}

impl<const N: usize> Climber<N> {
    const CAPACITY: usize = 32;
    /// The share of sources that ignore the front.
    const FRESH: f64 = 0.3;
    /// A front that has stopped rising yields only near copies of itself, so each climb ends here.
    const REPORTS_PER_CLIMB: usize = 512;

    /// A recording source: fresh, or a mutation of a member of the front.
    pub fn source(&self, seed: u64) -> Source {
        let members = self.front.members();
        let mut random = Source::random(derive_seed(seed, 1));
        if members.is_empty() || random.flip(Self::FRESH) {
            return Source::random(seed).recording();
        }
        mutate(&random.pick(members).1, Some(&random.pick(members).1), seed)
    }

    /// Returns whether `sequence` joined the front.
    pub fn report(&mut self, scores: [u64; N], sequence: Sequence) -> bool {
        if self.reports == Self::REPORTS_PER_CLIMB {
            *self = Self::default();
        }
        self.reports += 1;
        self.front.insert(scores, sequence)
    }

    pub fn front(&self) -> &ParetoFront<Sequence, N> {
        &self.front
    }
}
