//! The coverage of a whole folder, from that of its stored tests and that of a run.

use std::collections::{BTreeMap, BTreeSet};

use casesmith_llvm::{BlockId, FunctionId};
use casesmith_symex::EdgeId;

use super::code::Code;
use crate::pipeline::coverage::{NOT_CALLED, lines_of};
use crate::report::{FileCoverage, UncoveredLine};

type Block = (FunctionId, BlockId);

/// The blocks that have code on each line of each file.
pub struct Lines<'a> {
    code: &'a Code<'a>,
    files: BTreeMap<String, BTreeMap<u32, Vec<Block>>>,
}

impl<'a> Lines<'a> {
    pub fn new(code: &'a Code<'a>) -> Self {
        let mut files = BTreeMap::<_, BTreeMap<_, Vec<_>>>::new();
        for ((file, line), blocks) in lines_of(code.project, |_| true) {
            let file = code.project.module().files[file.index()].to_string_lossy().into_owned();
            files.entry(file).or_default().entry(line).or_default().extend(blocks);
        }
        Self { code, files }
    }

    fn entered(&self, edge: EdgeId) -> Block {
        let edge = &self.code.project.program.edges()[edge.index()];
        (edge.function, edge.to)
    }

    /// For tests of which only lines are known: the edges that `function` reaches, into blocks whose lines all ran.
    pub fn edges_behind(&self, function: FunctionId, coverage: &[FileCoverage]) -> BTreeSet<EdgeId> {
        let mut has_run = BTreeMap::<Block, bool>::new();
        for (file, lines) in &self.files {
            let covered =
                coverage.iter().find(|known| known.file == *file).map_or(&[][..], |known| &known.covered);
            for (line, blocks) in lines {
                let is_covered = covered.binary_search(line).is_ok();
                for &block in blocks {
                    *has_run.entry(block).or_insert(true) &= is_covered;
                }
            }
        }
        let reach = self.code.project.graph.reach([function]).functions;
        let edges = reach.into_iter().flat_map(|id| self.code.edges_in(id)).copied();
        edges.filter(|&edge| has_run.get(&self.entered(edge)) != Some(&false)).collect()
    }

    /// Brings `stored` up to date for this program's files, in which tests take `edges`. The stored lines of
    /// the files in `trusted` still hold, and may owe something to the tests of other programs.
    pub fn update(
        &self,
        stored: &mut Vec<FileCoverage>,
        new: &[FileCoverage],
        edges: &BTreeSet<EdgeId>,
        trusted: &BTreeSet<String>,
    ) {
        let entered: BTreeSet<_> = edges.iter().map(|&edge| self.entered(edge)).collect();
        for (file, lines) in &self.files {
            let old = stored.extract_if(.., |known| known.file == *file).next().unwrap_or_default();
            let none = FileCoverage::default();
            let new = new.iter().find(|known| known.file == *file).unwrap_or(&none);
            let (covered, uncovered) = self.of_file(lines, &entered, &old, new);
            let mut sum = FileCoverage { covered, uncovered, ..FileCoverage::new(file.clone()) };
            if trusted.contains(file) {
                join(&mut sum, old);
            }
            stored.extend((!sum.covered.is_empty() || !sum.uncovered.is_empty()).then_some(sum));
        }
        stored.sort_by(|left, right| left.file.cmp(&right.file));
    }

    fn of_file(
        &self,
        lines: &BTreeMap<u32, Vec<Block>>,
        entered: &BTreeSet<Block>,
        old: &FileCoverage,
        new: &FileCoverage,
    ) -> (Vec<u32>, Vec<UncoveredLine>) {
        let (mut covered, mut uncovered) = (Vec::new(), Vec::new());
        let mut missed = BTreeMap::<&str, Vec<u32>>::new();
        let mut wanted: BTreeSet<&str> =
            old.uncovered.iter().chain(&new.uncovered).map(|line| &*line.function).collect();
        for (&line, blocks) in lines {
            let function = self.code.project.module()[blocks[0].0].name.as_str();
            if blocks.iter().any(|block| entered.contains(block)) || new.covered.binary_search(&line).is_ok()
            {
                covered.push(line);
                wanted.insert(function);
            } else {
                missed.entry(function).or_default().push(line);
            }
        }
        let by_line: BTreeMap<_, _> = new.uncovered.iter().map(|line| (line.line, line)).collect();
        for (function, lines) in missed.into_iter().filter(|(function, _)| wanted.contains(function)) {
            // As many as before are the same ones, wherever they have moved.
            let before: Vec<_> = old.uncovered.iter().filter(|line| line.function == function).collect();
            let is_as_before = before.len() == lines.len();
            for (index, line) in lines.into_iter().enumerate() {
                let then = if is_as_before {
                    before.get(index)
                } else {
                    before.iter().find(|known| known.line == line)
                };
                let says_little =
                    |known: &&&UncoveredLine| (known.reason == NOT_CALLED, known.reason == "time");
                let best = by_line.get(&line).into_iter().chain(then).min_by_key(says_little);
                let (reason, detail) = best.map_or_else(
                    || (NOT_CALLED.into(), "no run has searched for it since the code changed".into()),
                    |best| (best.reason.clone(), best.detail.clone()),
                );
                uncovered.push(UncoveredLine { line, function: function.into(), reason, detail });
            }
        }
        uncovered.sort_by_key(|line| line.line);
        (covered, uncovered)
    }
}

/// Adds what other tests of the same text cover.
pub fn join(file: &mut FileCoverage, other: FileCoverage) {
    let covered: BTreeSet<_> = file.covered.drain(..).chain(other.covered).collect();
    file.uncovered.extend(other.uncovered);
    file.uncovered.retain(|line| !covered.contains(&line.line));
    // A run that never came near a line has the least to say about it.
    file.uncovered.sort_by_key(|line| {
        (line.line, line.reason == NOT_CALLED, line.reason == "infeasible", line.reason.clone())
    });
    file.uncovered.dedup_by_key(|line| line.line);
    file.covered.extend(covered);
}
