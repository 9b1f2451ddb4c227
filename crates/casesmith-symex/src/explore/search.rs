//! Holds the paths that wait, and chooses which run next.
//!
//! Paths are grouped by the edge that they last took, and a group is chosen before a path is. A loop that forks
//! a million times therefore gets no more turns than a branch that forked once.

use std::collections::BTreeMap;

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::Guide;
use crate::EdgeId;
use crate::machine::State;

/// A group's turn goes to the shallowest of this many, as a random walk down the tree of forks would have it.
const TOURNAMENT: usize = 3;

pub(super) struct Search {
    /// No list is empty. Each state is paired with its order of arrival.
    groups: BTreeMap<EdgeId, Vec<(u64, Box<State>)>>,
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
        self.groups.values().flatten().map(|(_, state)| &**state)
    }

    /// A path that holds an edge that no finished path has is grouped by that edge, so that it gets finished.
    pub fn add(&mut self, state: Box<State>, guide: &Guide) {
        let edge = state.novel_edge.filter(|&edge| guide.is_wanted(edge)).unwrap_or(state.last_edge);
        self.arrivals += 1;
        self.len += 1;
        self.footprint += state.footprint();
        self.groups.entry(edge).or_default().push((self.arrivals, state));
    }

    /// Half by nearness to wanted edges and half at random, after each wanted edge has had one turn.
    pub fn take_promising(
        &mut self,
        count: usize,
        guide: &Guide,
    ) -> impl Iterator<Item = Box<State>> + use<> {
        let turns = |edge: &EdgeId| self.turns.get(edge).copied().unwrap_or(0);
        let edges: Vec<_> = self.groups.keys().copied().collect();
        let mut untried: Vec<_> =
            edges.iter().rev().filter(|&edge| guide.is_wanted(*edge) && turns(edge) == 0).copied().collect();
        let weight = |edge: &EdgeId| {
            let promise =
                if guide.is_wanted(*edge) { 100.0 } else { 1.0 / (1.0 + f64::from(guide.distance(*edge))) };
            promise / (1.0 + f64::from(turns(edge)))
        };
        let totals: Vec<_> = edges
            .iter()
            .map(weight)
            .scan(0.0, |total, weight| {
                *total += weight;
                Some(*total)
            })
            .collect();
        let mut taken = Vec::new();
        while taken.len() < count && self.len > 0 {
            let edge = untried.pop().unwrap_or_else(|| {
                let point = self.random.random::<f64>() * totals[totals.len() - 1];
                let guided = totals.partition_point(|&total| total < point).min(edges.len() - 1);
                edges[if self.random.random() { guided } else { self.random.random_range(0..edges.len()) }]
            });
            // If that group has run out, the next one stands in.
            let Some((&edge, group)) =
                self.groups.range(edge..).next().or_else(|| self.groups.first_key_value())
            else {
                break;
            };
            let entrants = (0..TOURNAMENT).map(|_| self.random.random_range(0..group.len()));
            let index = entrants.min_by_key(|&index| group[index].1.depth).unwrap_or(0);
            taken.extend(self.remove(edge, index));
        }
        taken.into_iter()
    }

    /// The latest arrival, which makes the search depth first.
    pub fn take_latest(&mut self) -> Option<Box<State>> {
        let (&edge, group) = self.groups.iter().max_by_key(|(_, group)| group.last().map(|last| last.0))?;
        self.remove(edge, group.len() - 1)
    }

    fn remove(&mut self, edge: EdgeId, index: usize) -> Option<Box<State>> {
        let group = self.groups.get_mut(&edge)?;
        let (_, state) = group.swap_remove(index);
        if group.is_empty() {
            self.groups.remove(&edge);
        }
        *self.turns.entry(edge).or_default() += 1;
        self.len -= 1;
        self.footprint -= state.footprint();
        Some(state)
    }
}
