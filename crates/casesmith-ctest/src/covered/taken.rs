//! From a compiler's counts of lines and branches to the edges of our own program.

use std::collections::{BTreeMap, BTreeSet};

use casesmith_cnative::coverage::{Counts, Line};
use casesmith_llvm::{BlockId, FunctionId};
use casesmith_symex::EdgeId;

use crate::pipeline::Project;

#[derive(Default)]
pub struct Taken {
    /// All the edges between blocks whose lines have run.
    pub possibly: BTreeSet<EdgeId>,
    /// Without the decisions on a line that has a branch which was never taken. Each compiler numbers those its own way.
    pub surely: BTreeSet<EdgeId>,
}

impl Taken {
    pub fn of(project: &Project, counts: &Counts) -> Self {
        let module = project.module();
        let files: Vec<_> =
            module.files.iter().map(|file| counts.0.get(&casesmith_files::resolved(file))).collect();
        let lines_of = |function: FunctionId, block: BlockId| -> Vec<&Line> {
            let steps =
                module[function].body().into_iter().flat_map(|body| &body.blocks[block.index()].instructions);
            let places = steps.filter(|step| !step.sanitizer).filter_map(|step| step.location);
            let head = project.place(function).filter(|_| block == BlockId(0));
            places.chain(head).filter_map(|place| files[place.file.index()]?.get(&place.line)).collect()
        };
        let mut leaving = BTreeMap::<_, Vec<_>>::new();
        for (id, edge) in (0..).map(EdgeId).zip(project.program.edges()) {
            leaving.entry((edge.function, edge.from.map(|site| site.block))).or_default().push((id, edge));
        }
        let (mut taken, mut seen) = (Self::default(), BTreeSet::new());
        let known = project.own.iter().filter(|&&function| !lines_of(function, BlockId(0)).is_empty());
        let mut open: Vec<_> = known.map(|&function| (function, None)).collect();
        while let Some((function, block)) = open.pop() {
            let here = block.map(|block| lines_of(function, block)).unwrap_or_default();
            let is_doubtful = here.iter().any(|line| line.branches.contains(&0));
            for &(id, edge) in leaving.get(&(function, block)).into_iter().flatten() {
                if lines_of(function, edge.to).iter().all(|line| line.count > 0) {
                    taken.possibly.insert(id);
                    taken.surely.extend((!(is_doubtful && edge.is_decision)).then_some(id));
                    open.extend(seen.insert((function, edge.to)).then_some((function, Some(edge.to))));
                }
            }
        }
        // A block that has a line to itself has surely run, and so has the only way into it.
        let mut ways = BTreeMap::<_, Vec<_>>::new();
        for &id in &taken.possibly {
            let edge = &project.program.edges()[id.index()];
            ways.entry((edge.function, edge.to)).or_default().push(id);
        }
        for ((file, line), blocks) in crate::pipeline::coverage::lines_of(project, |_| true) {
            if let [block] = blocks[..]
                && let Some([only]) = ways.get(&block).map(Vec::as_slice)
                && files[file.index()].is_some_and(|lines| lines.contains_key(&line))
            {
                taken.surely.insert(*only);
            }
        }
        taken
    }
}
