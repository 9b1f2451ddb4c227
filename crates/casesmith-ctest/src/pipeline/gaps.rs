//! What a test for one more edge would show a reader.
//!
//! A macro has its decisions again at each use, and a fuzzer gets to them all. A test for each would only be long.

use std::collections::BTreeSet;

use casesmith_llvm::{FileId, Location, Terminator};
use casesmith_symex::{Edge, EdgeId, Program};

use super::attempt::EdgeSet;

/// How many blocks on from an edge a line still counts as reached by it.
const MOST_JUMPS: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    Line(FileId, u32),
    /// One outcome of the decisions at one place in the source.
    Outcome(Option<Location>, u32),
}

pub struct Gaps<'a> {
    program: &'a Program,
    filled: BTreeSet<Gap>,
}

impl<'a> Gaps<'a> {
    pub fn of(program: &'a Program, covered: &EdgeSet) -> Self {
        let edges = covered.iter().map(|edge| &program.edges()[edge.index()]);
        Self { program, filled: edges.flat_map(|edge| shown_by(program, edge)).collect() }
    }

    pub fn filled_by(&self, edge: EdgeId) -> Option<Gap> {
        shown_by(self.program, &self.program.edges()[edge.index()]).find(|gap| !self.filled.contains(gap))
    }
}

/// The lines that are sure to run after it, and then its outcome.
fn shown_by<'a>(program: &'a Program, edge: &Edge) -> impl Iterator<Item = Gap> + use<'a> {
    let blocks = program.module()[edge.function].body().map_or(&[][..], |body| &body.blocks);
    let next = |block: &&casesmith_llvm::Block| match block.terminator() {
        Terminator::Jump(to) => blocks.get(to.index()),
        _ => None,
    };
    let code = std::iter::successors(blocks.get(edge.to.index()), next)
        .take(MOST_JUMPS)
        .flat_map(|it| &it.instructions);
    let lines = code
        .filter(|step| !step.sanitizer)
        .filter_map(|step| step.location)
        .map(|it| Gap::Line(it.file, it.line));
    lines.chain(edge.is_decision.then_some(Gap::Outcome(edge.location, edge.outcome)))
}
