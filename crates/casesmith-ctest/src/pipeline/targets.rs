//! The decisions that a function's tests have yet to take, and which functions should try for them.

use std::collections::{BTreeMap, BTreeSet};

use casesmith_llvm::{BlockId, FunctionId, IntPredicate, Module, Op, Operand, Terminator, TypeId};
use casesmith_symex::{Edge, EdgeId};

use super::Project;
use super::attempt::EdgeSet;

/// How many functions try for one edge at one level.
const TRIES_PER_EDGE: usize = 2;

/// The edges of the user's code, by the block that they leave.
pub struct Targets<'a> {
    edges: &'a [Edge],
    /// With each edge, whether only a null parameter or a failed allocation is likely to take it.
    leaving: BTreeMap<(FunctionId, BlockId), Vec<(EdgeId, bool)>>,
}

impl<'a> Targets<'a> {
    pub fn new(project: &'a Project) -> Self {
        let (edges, own) = (project.program.edges(), project.own.iter().collect::<BTreeSet<_>>());
        let mut leaving = BTreeMap::<_, Vec<_>>::new();
        for (id, edge) in (0..).map(EdgeId).zip(edges).filter(|(_, edge)| own.contains(&edge.function)) {
            if let Some(from) = edge.from {
                let needs_null =
                    null_outcome(project.module(), edge.function, from.block) == Some(edge.outcome);
                leaving.entry((edge.function, from.block)).or_default().push((id, needs_null));
            }
        }
        Self { edges, leaving }
    }

    /// The uncovered decisions in `functions` that wider inputs might take. They won't make a pointer null.
    pub fn left(&self, functions: &[FunctionId], covered: &EdgeSet) -> Vec<EdgeId> {
        let mut stack: Vec<_> = functions.iter().map(|&function| (function, BlockId(0))).collect();
        let mut seen: BTreeSet<_> = stack.iter().copied().collect();
        let mut left = Vec::new();
        while let Some(block) = stack.pop() {
            for &(id, needs_null) in self.leaving.get(&block).into_iter().flatten() {
                let edge = &self.edges[id.index()];
                if covered.contains(id) || !needs_null {
                    left.extend((edge.is_decision && !covered.contains(id)).then_some(id));
                    stack.extend(seen.insert((edge.function, edge.to)).then_some((edge.function, edge.to)));
                }
            }
        }
        left
    }

    /// The uncovered decisions in `functions` that a null parameter or a failed allocation might take: any.
    pub fn failures(&self, functions: &[FunctionId], covered: &EdgeSet) -> Vec<EdgeId> {
        let blocks = |&id| self.leaving.range((id, BlockId(0))..=(id, BlockId(u32::MAX)));
        let edges = functions.iter().flat_map(blocks).flat_map(|(_, edges)| edges);
        edges
            .map(|edge| edge.0)
            .filter(|&id| self.edges[id.index()].is_decision && !covered.contains(id))
            .collect()
    }

    /// Whether paths that took `taken` have stood where this edge starts.
    pub fn is_next_to(&self, edge: EdgeId, taken: &EdgeSet) -> bool {
        let edge = &self.edges[edge.index()];
        let siblings = edge.from.and_then(|from| self.leaving.get(&(edge.function, from.block)));
        siblings.into_iter().flatten().any(|&(sibling, _)| taken.contains(sibling))
    }

    /// Says for each function, given the edges that it could try for, whether it should.
    ///
    /// Forty functions may call one parser. A few of them are enough for each edge, and others at the next level.
    pub fn share_out(&self, candidates: &[(FunctionId, Vec<EdgeId>)], level: usize) -> Vec<bool> {
        let mut by_edge = BTreeMap::<EdgeId, Vec<usize>>::new();
        for (index, (_, edges)) in candidates.iter().enumerate() {
            for &edge in edges {
                by_edge.entry(edge).or_default().push(index);
            }
        }
        let mut chosen = vec![false; candidates.len()];
        for (edge, mut indexes) in by_edge {
            let turn = level * TRIES_PER_EDGE % indexes.len();
            indexes.rotate_left(turn);
            indexes.sort_by_key(|&index| {
                (candidates[index].0 != self.edges[edge.index()].function, !chosen[index])
            });
            indexes.iter().take(TRIES_PER_EDGE).for_each(|&index| chosen[index] = true);
        }
        chosen
    }
}

/// If the block ends by comparing a variable or a call's result with null, the outcome for null.
fn null_outcome(module: &Module, function: FunctionId, block: BlockId) -> Option<u32> {
    let blocks = &module[function].body()?.blocks;
    let maker = |operand: &Operand, block: BlockId| {
        let register = operand.register()?;
        blocks[block.index()]
            .instructions
            .iter()
            .find(|step| step.result == Some(register))
            .map(|step| &step.op)
    };
    let Terminator::Branch { condition, .. } = blocks[block.index()].terminator() else { return None };
    let Op::IntCompare { predicate, left, right } = maker(condition, block)? else { return None };
    let is_variable = match maker(left, block)? {
        Op::Load { pointer } => matches!(maker(pointer, BlockId(0)), Some(Op::Alloca { .. })),
        other => matches!(other, Op::Call(_)),
    };
    let is_null = right.ty == TypeId::POINTER && right.integer() == Some(0);
    (is_variable && is_null).then_some(u32::from(*predicate != IntPredicate::Eq))
}
