//! Numbers the ways from one block to another, which are the unit of coverage.

use casesmith_llvm::{BlockId, FunctionId, Instruction, Location, Module, Op, Terminator, TypeId};

/// One instruction of the module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Site {
    pub function: FunctionId,
    pub block: BlockId,
    /// Among the block's instructions.
    pub index: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EdgeId(pub u32);

impl EdgeId {
    /// Stands for every edge in the C library's own code.
    pub(crate) const IN_LIBRARY: Self = Self(u32::MAX);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A function's entry, a jump, or one outcome of a branch, a `switch` or a `?:`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edge {
    pub function: FunctionId,
    /// `None` for the function's entry.
    pub from: Option<Site>,
    /// Among the edges from that site: 0 if the condition holds and 1 if not. A `switch` has its default last.
    pub outcome: u32,
    /// A `?:` that clang made a `select` of stays in its block.
    pub to: BlockId,
    /// The user's code chooses between this edge and another.
    pub is_decision: bool,
    pub location: Option<Location>,
}

/// The block that each edge from an instruction of `block` enters.
pub(crate) fn outcomes(instruction: &Instruction, block: BlockId) -> Vec<BlockId> {
    match &instruction.op {
        Op::Select { condition, .. } if condition.ty == TypeId::I1 && !instruction.sanitizer => {
            vec![block; 2]
        }
        Op::Terminator(terminator @ Terminator::Branch { .. }) => terminator.successors(),
        Op::Terminator(terminator) => {
            // Cases that share their code are one outcome. Keeping the last of each keeps the default last.
            let mut seen = rustc_hash::FxHashSet::default();
            let mut targets: Vec<_> =
                terminator.successors().into_iter().rev().filter(|&to| seen.insert(to)).collect();
            targets.reverse();
            targets
        }
        _ => Vec::new(),
    }
}

/// Every edge, in the order of the instructions, and each function's entry.
pub(super) fn number(module: &Module) -> (Vec<Edge>, Vec<EdgeId>) {
    let (mut edges, mut entries) = (Vec::new(), Vec::new());
    for function in module.function_ids() {
        entries.push(EdgeId(edges.len() as u32));
        let Some(body) = module[function].body() else { continue };
        let location = module[function].source.as_ref().map(|source| source.location);
        edges.push(Edge { function, from: None, outcome: 0, to: BlockId(0), is_decision: false, location });
        for (block, contents) in (0..).map(BlockId).zip(&body.blocks) {
            for (index, instruction) in (0..).zip(&contents.instructions) {
                let targets = outcomes(instruction, block);
                let is_decision = targets.len() > 1 && !instruction.sanitizer;
                let (from, location) = (Some(Site { function, block, index }), instruction.location);
                let edge = |(outcome, to)| Edge { function, from, outcome, to, is_decision, location };
                edges.extend((0..).zip(targets).map(edge));
            }
        }
    }
    (edges, entries)
}
