//! Which edges are still wanted, and how far each edge is from one that is.

use std::collections::VecDeque;

use crate::{EdgeId, Program};

const FAR: u16 = u16::MAX;

/// It stays the same for a whole round, so that a path's turn does not depend on the other threads.
#[derive(Default)]
pub(crate) struct Guide {
    wanted: Vec<bool>,
    /// In blocks, from the block that the edge enters.
    distances: Vec<u16>,
    is_stale: bool,
}

impl Guide {
    pub fn new(program: &Program) -> Self {
        let edges = program.edges().len();
        Self { wanted: vec![true; edges], distances: vec![0; edges], is_stale: false }
    }

    #[inline]
    pub fn is_wanted(&self, edge: EdgeId) -> bool {
        self.wanted.get(edge.index()).copied().unwrap_or(false)
    }

    pub fn distance(&self, edge: EdgeId) -> u16 {
        self.distances.get(edge.index()).copied().unwrap_or(FAR)
    }

    /// Which side of a fork to follow at once: a wanted edge, else as `chance` has it.
    pub fn prefers_first(&self, first: EdgeId, second: EdgeId, chance: u64) -> bool {
        if self.is_wanted(first) == self.is_wanted(second) {
            (chance ^ u64::from(first.0)).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 63 == 0
        } else {
            self.is_wanted(first)
        }
    }

    pub fn cover(&mut self, edge: EdgeId) {
        if let Some(wanted) = self.wanted.get_mut(edge.index()) {
            self.is_stale |= std::mem::replace(wanted, false);
        }
    }

    /// Searches backwards from the blocks that have been reached and have a wanted edge out.
    pub fn refresh(&mut self, program: &Program) {
        if !std::mem::take(&mut self.is_stale) {
            return;
        }
        let (flow, edges) = (program.flow(), program.edges());
        let mut reached = vec![false; flow.successors.len()];
        for (edge, _) in edges.iter().zip(&self.wanted).filter(|(_, wanted)| !**wanted) {
            reached[flow.node(edge.function, edge.to) as usize] = true;
        }
        let (mut distances, mut queue) = (vec![FAR; reached.len()], VecDeque::new());
        let frontier = edges.iter().zip(&self.wanted).filter(|(edge, wanted)| **wanted && edge.is_decision);
        for site in frontier.filter_map(|(edge, _)| edge.from) {
            let node = flow.node(site.function, site.block) as usize;
            if reached[node] && std::mem::replace(&mut distances[node], 0) == FAR {
                queue.push_back(node);
            }
        }
        while let Some(node) = queue.pop_front() {
            let returns = flow.returns_into[node].iter().filter(|_| reached[node]);
            for &earlier in flow.predecessors[node].iter().chain(returns) {
                if distances[earlier as usize] == FAR {
                    distances[earlier as usize] = (distances[node] + 1).min(FAR - 1);
                    queue.push_back(earlier as usize);
                }
            }
        }
        self.distances =
            edges.iter().map(|edge| distances[flow.node(edge.function, edge.to) as usize]).collect();
    }
}
