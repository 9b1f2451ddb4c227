//! Says of each line whether a test runs it, and if not, why.

use std::collections::{BTreeMap, BTreeSet};

use casesmith_llvm::{BlockId, FileId, FunctionId};
use casesmith_symex::EdgeId;

use super::task::Finished;
use super::{Options, Project, entries};
use crate::report::{FileCoverage, UncoveredLine};

pub const NOT_CALLED: &str = "not-called";

type Place = (FunctionId, BlockId);

pub fn of(
    project: &Project,
    chosen: &[FunctionId],
    options: &Options,
    results: &[Finished],
) -> Vec<FileCoverage> {
    let entered = |edge: EdgeId| {
        let edge = &project.program.edges()[edge.index()];
        (edge.function, edge.to)
    };
    let covered: BTreeSet<_> =
        results.iter().flat_map(|result| &result.selection.edges).map(|&edge| entered(edge)).collect();
    let before_errors: BTreeSet<_> =
        results.iter().flat_map(|result| result.before_errors.iter()).map(entered).collect();
    let lost = results.iter().flat_map(|result| &result.differences.lost_edges);
    let lost: BTreeSet<_> = lost.map(|&edge| entered(edge)).collect();
    let called: BTreeSet<_> = results.iter().flat_map(|result| &result.reach).collect();
    let why = |places: &[Place]| {
        let obstacles = results
            .iter()
            .flat_map(|result| places.iter().filter_map(|place| result.findings.obstacles.get(place)));
        if places.iter().any(|place| lost.contains(place)) {
            ("unconfirmed", "only tests that no native run confirmed reach it".to_owned())
        } else if places.iter().any(|place| before_errors.contains(place)) {
            ("error", "only paths that end in an error reach it".to_owned())
        } else if let Some(cut) = obstacles.min() {
            (cut.reason.name(), cut.detail.clone())
        } else if places.iter().any(|(function, _)| called.contains(function)) {
            ("infeasible", infeasible(options))
        } else {
            (NOT_CALLED, "no function under test calls it".to_owned())
        }
    };

    let mut files = BTreeMap::<String, FileCoverage>::new();
    let mut names = BTreeMap::new();
    for ((file, line), places) in lines(project, chosen, options, &covered) {
        let name: &String = names.entry(file).or_insert_with(|| project.file_name(file));
        let file = files.entry(name.clone()).or_insert_with(|| FileCoverage::new(name.clone()));
        if places.iter().any(|place| covered.contains(place)) {
            file.covered.push(line);
        } else {
            let (reason, detail) = why(&places);
            file.uncovered.push(UncoveredLine {
                line,
                function: project.module()[places[0].0].name.clone(),
                reason: reason.into(),
                detail,
            });
        }
    }
    files.into_values().collect()
}

fn infeasible(options: &Options) -> String {
    let given = match (options.null_pointers, options.malloc_may_fail) {
        (true, true) => "",
        (true, false) => ", while malloc succeeds",
        (false, true) => ", while pointer parameters are not null",
        (false, false) => ", while malloc succeeds and pointer parameters are not null",
    };
    format!("no input of the shapes that were tried reaches it{given}")
}

/// The lines that the tests ought to run, each with the blocks that have code on it.
fn lines(
    project: &Project,
    chosen: &[FunctionId],
    options: &Options,
    covered: &BTreeSet<Place>,
) -> BTreeMap<(FileId, u32), Vec<Place>> {
    let mut scope: BTreeSet<_> = project.graph.reach(chosen.iter().copied()).functions.into_iter().collect();
    // A test also runs the functions that set it up.
    scope.extend(covered.iter().map(|place| place.0));
    if options.functions.is_empty() {
        scope.extend(entries::offered(project));
    }
    lines_of(project, |function| scope.contains(&function))
}

/// The same for those of the user's functions that are wanted.
pub fn lines_of(
    project: &Project,
    is_wanted: impl Fn(FunctionId) -> bool,
) -> BTreeMap<(FileId, u32), Vec<Place>> {
    let mut lines = BTreeMap::<_, Vec<Place>>::new();
    for &function in project.own.iter().filter(|&&function| is_wanted(function)) {
        let blocks = project.module()[function]
            .body()
            .into_iter()
            .flat_map(|body| (0..).map(BlockId).zip(&body.blocks));
        let code = blocks.flat_map(|(id, block)| {
            block
                .instructions
                .iter()
                .filter(|step| !step.sanitizer)
                .filter_map(move |step| Some((id, step.location?)))
        });
        for (block, place) in
            project.place(function).map(|header| (BlockId(0), header)).into_iter().chain(code)
        {
            let places = lines.entry((place.file, place.line)).or_default();
            if places.last() != Some(&(function, block)) {
                places.push((function, block));
            }
        }
    }
    lines
}
