//! Holds the paths that wait, and chooses which run next.
//!
//! Paths are grouped by the edge that they last took, and a group is chosen before a path is. A loop that forks
//! a million times therefore gets no more turns than a branch that forked once.

#![expect(clippy::vec_box, reason = "states are large, and move from list to list")]

use std::collections::BTreeMap;

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::Guide;
use crate::EdgeId;
use crate::machine::State;

/// A group's turn goes to the shallowest of this many, as a random walk down the tree of forks would have it.
const TOURNAMENT: usize = 3;

/// A state, with a copy of all that the search asks of it. Threads wait while the search chooses, and a state
/// is seldom in the processor's cache.
pub(super) struct Waiting {
    pub last_edge: EdgeId,
    pub novel_edge: Option<EdgeId>,
    pub is_unproven: bool,
    depth: u32,
    footprint: u64,
    state: Box<State>,
}

impl Waiting {
    pub fn new(state: Box<State>) -> Self {
        Self {
            last_edge: state.last_edge,
            novel_edge: state.novel_edge,
            is_unproven: state.unproven.is_some(),
            depth: state.depth,
            footprint: state.footprint(),
            state,
        }
    }
}

pub(super) struct Search {
    /// No list is empty. Each state is paired with its order of arrival.
    groups: BTreeMap<EdgeId, Vec<(u64, Waiting)>>,
    turns: BTreeMap<EdgeId, u32>,
    random: Xoshiro256PlusPlus,
    arrivals: u64,
    len: usize,
    footprint: u64,
}

impl Search {
    pub fn new(seed: u64) -> Self {
        let random = Xoshiro256PlusPlus::seed_from_u64(seed);
        Self { groups: BTreeMap::new(), turns: BTreeMap::new(), random, arrivals: 0, len: 0, footprint: 0 }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn footprint(&self) -> u64 {
        self.footprint
    }

    pub fn states(&self) -> impl Iterator<Item = &State> {
        self.groups.values().flatten().map(|(_, path)| &*path.state)
    }

    pub fn add(&mut self, edge: EdgeId, path: Waiting) {
        self.arrivals += 1;
        self.len += 1;
        self.footprint += path.footprint;
        self.groups.entry(edge).or_default().push((self.arrivals, path));
    }

    /// One path for each wanted edge that has had fewer than so many turns.
    pub fn take_urgent(&mut self, count: usize, turns: u32, guide: &Guide) -> Vec<Box<State>> {
        let is_urgent = |edge: &&EdgeId| guide.is_wanted(**edge) && self.turns(**edge) < turns;
        let edges: Vec<_> = self.groups.keys().filter(is_urgent).take(count).copied().collect();
        edges.into_iter().filter_map(|edge| self.take_from(edge)).collect()
    }

    /// So many paths, of which some are the most promising and the rest the latest.
    pub fn take(&mut self, count: usize, promising: usize, guide: &Guide) -> Vec<Box<State>> {
        let mut taken = self.take_urgent(promising, 1, guide);
        taken.extend(self.take_promising(promising - taken.len(), guide));
        taken.extend(std::iter::from_fn(|| self.take_latest()).take(count - taken.len()));
        taken
    }

    /// Half by nearness to wanted edges, and half at random.
    fn take_promising(&mut self, count: usize, guide: &Guide) -> Vec<Box<State>> {
        let count = count.min(self.len);
        let (edges, mut total): (Vec<_>, _) = (self.groups.keys().copied().collect(), 0.0);
        let accumulate = |&edge: &EdgeId| {
            let promise =
                if guide.is_wanted(edge) { 100.0 } else { 1.0 / (1.0 + f64::from(guide.distance(edge))) };
            total += promise / (1.0 + f64::from(self.turns(edge)));
            total
        };
        let totals: Vec<_> = edges.iter().map(accumulate).collect();
        let take = |_| {
            let point = self.random.random::<f64>() * total;
            let guided = totals.partition_point(|&total| total < point).min(edges.len() - 1);
            let index = if self.random.random() { guided } else { self.random.random_range(0..edges.len()) };
            self.take_from(edges[index])
        };
        (0..count).map_while(take).collect()
    }

    /// If that edge's group has run out, the next one stands in.
    fn take_from(&mut self, edge: EdgeId) -> Option<Box<State>> {
        let (&edge, group) = self.groups.range(edge..).next().or_else(|| self.groups.first_key_value())?;
        let entrants = (0..TOURNAMENT).map(|_| self.random.random_range(0..group.len()));
        let index = entrants.min_by_key(|&index| group[index].1.depth)?;
        self.remove(edge, index)
    }

    fn turns(&self, edge: EdgeId) -> u32 {
        self.turns.get(&edge).copied().unwrap_or(0)
    }

    /// The latest arrival, which makes the search depth first.
    pub fn take_latest(&mut self) -> Option<Box<State>> {
        let (&edge, group) = self.groups.iter().max_by_key(|(_, group)| group.last().map(|last| last.0))?;
        self.remove(edge, group.len() - 1)
    }

    fn remove(&mut self, edge: EdgeId, index: usize) -> Option<Box<State>> {
        let group = self.groups.get_mut(&edge)?;
        let (_, path) = group.swap_remove(index);
        if group.is_empty() {
            self.groups.remove(&edge);
        }
        *self.turns.entry(edge).or_default() += 1;
        self.len -= 1;
        self.footprint -= path.footprint;
        Some(path.state)
    }
}
