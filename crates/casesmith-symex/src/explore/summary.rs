//! What an exploration has done, and why it did not reach the rest.

use std::collections::{BTreeMap, BTreeSet};

use casesmith_llvm::{BlockId, FunctionId};

use super::Exploration;
use crate::{Cut, CutReason, EdgeId};

#[derive(Clone, Debug)]
pub struct Summary {
    /// Every input that the harness allows takes one of the paths that were given out.
    pub complete: bool,
    /// The paths that were given out, less the repeats.
    pub paths: u64,
    /// Each distinct cut with how often it was made, those of the paths that still wait among them.
    pub cuts: Vec<(Cut, u64)>,
    /// The edges of the paths that were given out, in order of id.
    pub covered: Vec<EdgeId>,
}

/// All the times that one cut was made.
#[derive(Clone, Default)]
pub(super) struct CutRecord {
    pub count: u64,
    /// The blocks that were running.
    pub blocks: BTreeSet<(FunctionId, BlockId)>,
    /// The edges that the cut paths had taken, less those that were covered by then.
    pub taken: BTreeSet<EdgeId>,
}

/// For each block of the program, the first cut that it leads to or lies beyond.
pub(super) struct Explanations {
    cuts: Vec<Cut>,
    by_node: Vec<Option<usize>>,
}

impl Exploration {
    pub fn summary(&self) -> Summary {
        let mut cuts: Vec<_> = self.cuts.iter().map(|(cut, record)| (cut.clone(), record.count)).collect();
        if self.queue.len() > 0 {
            cuts.push((self.waiting_cut(), self.queue.len() as u64));
        }
        let covered =
            (0..).map(EdgeId).zip(&self.covered).filter_map(|(edge, &covered)| covered.then_some(edge));
        Summary { complete: cuts.is_empty(), paths: self.paths, cuts, covered: covered.collect() }
    }

    /// A cut that may have kept paths from a block. `None` means that no input of this harness is left that could
    /// reach it.
    pub fn why_not_reached(&self, function: FunctionId, block: BlockId) -> Option<Cut> {
        let explanations = self.explanations.get_or_init(|| self.explain());
        let cut = (*explanations.by_node.get(self.program.flow().node(function, block) as usize)?)?;
        Some(explanations.cuts[cut].clone())
    }

    fn waiting_cut(&self) -> Cut {
        let (reason, detail) = match self.options.budgets.paths {
            Some(most) if self.paths >= most => (CutReason::Paths, format!("stopped after {most} paths")),
            _ => (CutReason::Time, "ran out of time".to_owned()),
        };
        Cut { reason, detail, location: None }
    }

    fn explain(&self) -> Explanations {
        let mut starts: BTreeMap<_, _> =
            self.cuts.iter().map(|(cut, record)| (cut.clone(), record.blocks.clone())).collect();
        for state in self.queue.states() {
            starts.entry(self.waiting_cut()).or_default().extend(self.context().future(state));
        }
        let flow = self.program.flow();
        let mut by_node = vec![None; flow.successors.len()];
        for (index, blocks) in starts.values().enumerate() {
            let mut waiting: Vec<_> =
                blocks.iter().map(|&(function, block)| flow.node(function, block)).collect();
            while let Some(node) = waiting.pop() {
                if by_node[node as usize].is_none() {
                    by_node[node as usize] = Some(index);
                    waiting.extend(&flow.successors[node as usize]);
                }
            }
        }
        // The paths that wait share most of their past.
        let mut seen = rustc_hash::FxHashSet::default();
        let mut taken_by_waiting = BTreeSet::<&EdgeId>::new();
        for state in self.queue.states() {
            let runs = state.edges.runs().filter(|run| !run.is_empty());
            taken_by_waiting.extend(runs.take_while(|run| seen.insert(run.as_ptr())).flatten());
        }
        for (index, cut) in starts.keys().enumerate() {
            let taken = self.cuts.get(cut).into_iter().flat_map(|record| &record.taken);
            for edge in taken.chain(taken_by_waiting.iter().filter(|_| *cut == self.waiting_cut()).copied()) {
                let edge = &self.program.edges()[edge.index()];
                by_node[flow.node(edge.function, edge.to) as usize].get_or_insert(index);
            }
        }
        Explanations { cuts: starts.into_keys().collect(), by_node }
    }
}
