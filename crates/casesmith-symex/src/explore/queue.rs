//! Shares the turns between the paths that are known to be feasible and those that wait for a slow proof.

use super::Guide;
use super::search::{Search, Waiting};
use crate::Budgets;
use crate::machine::State;

/// Early rounds are small, so that each choice knows what the earlier ones covered. Later ones are large, so that
/// threads seldom wait for each other.
const FIRST_ROUND: usize = 4;
const LARGEST_ROUND: usize = 128;
/// About the most that the forks of one turn take. A round is no larger than there is room for.
const BYTES_FROM_A_TURN: u64 = 160 << 10;
const PROOFS_IN_A_ROUND: usize = 8;
/// A slow proof costs about as much as this many turns, and gets about as much time as they do.
const TURNS_FOR_A_PROOF: i64 = 128;
/// What one that the solver gave up on costs.
const TURNS_FOR_A_FAILURE: i64 = 50_000;
/// So many proofs of an uncovered edge don't wait.
const URGENT_PROOFS: u32 = 8;

pub(super) struct Queue {
    feasible: Search,
    unproven: Search,
    turns: usize,
    /// The turns that proofs are owed.
    credit: i64,
}

impl Queue {
    pub fn new(seed: u64) -> Self {
        Self { feasible: Search::new(seed), unproven: Search::new(seed), turns: 0, credit: 0 }
    }

    pub fn len(&self) -> usize {
        self.feasible.len() + self.unproven.len()
    }

    pub fn states(&self) -> impl Iterator<Item = &State> {
        self.feasible.states().chain(self.unproven.states())
    }

    /// A path that holds an edge that no finished path has is grouped by that edge, so that it gets finished.
    pub fn add(&mut self, path: Waiting, guide: &Guide) {
        if path.is_unproven {
            self.unproven.add(path.last_edge, path);
        } else {
            let edge = path.novel_edge.filter(|&edge| guide.is_wanted(edge)).unwrap_or(path.last_edge);
            self.feasible.add(edge, path);
        }
    }

    pub fn charge_failed_proof(&mut self) {
        self.credit -= TURNS_FOR_A_FAILURE;
    }

    /// The paths of the next round. Past `breadth`, or half of `memory`, the search is mostly depth first.
    #[expect(clippy::vec_box, reason = "states are large, and move from list to list")]
    pub fn take_round(&mut self, guide: &Guide, Budgets { memory, breadth, .. }: Budgets) -> Vec<Box<State>> {
        let mut states = self.unproven.take_urgent(PROOFS_IN_A_ROUND, URGENT_PROOFS, guide);
        let proofs_are_due = self.credit >= TURNS_FOR_A_PROOF * PROOFS_IN_A_ROUND as i64;
        let proofs_crowd = self.unproven.footprint() > memory / 4;
        if proofs_are_due || proofs_crowd || self.feasible.len() == 0 {
            self.credit = self.credit.min(0);
            let count = PROOFS_IN_A_ROUND - states.len();
            states.extend(self.unproven.take(count, if proofs_crowd { count / 2 } else { count }, guide));
        }
        let room = (memory.saturating_sub(self.footprint()) / BYTES_FROM_A_TURN) as usize;
        let count = (FIRST_ROUND + self.turns / 16).min(LARGEST_ROUND).min(room.max(1));
        let count = if proofs_crowd { count.min(PROOFS_IN_A_ROUND) } else { count };
        let is_crowded = self.footprint() > breadth.min(memory / 2);
        let feasible = self.feasible.take(count, if is_crowded { count / 16 } else { count }, guide);
        self.turns += feasible.len();
        self.credit += feasible.len() as i64;
        states.extend(feasible);
        states
    }

    /// A path to drop, if even a depth-first search needs more memory than it may have.
    pub fn take_excess(&mut self, memory: u64) -> Option<Box<State>> {
        if self.footprint() <= memory {
            return None;
        }
        let is_unproven = self.unproven.footprint() > self.feasible.footprint();
        if is_unproven { &mut self.unproven } else { &mut self.feasible }.take_latest()
    }

    pub fn footprint(&self) -> u64 {
        self.feasible.footprint() + self.unproven.footprint()
    }
}
