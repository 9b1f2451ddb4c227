//! Puts what was found for each function into the report's terms.

use std::collections::BTreeSet;
use std::path::Path;

use casesmith_cemit::case::Case;
use casesmith_llvm::{FunctionId, Location};
use casesmith_readable::Language;
use rayon::prelude::*;
use serde::Serialize;

use super::Project;
use super::task::Finished;
use crate::report::{CutReport, DoubtfulError, FunctionReport, Skipped, SourceReport, TestReport};

pub fn sources(project: &Project) -> Vec<SourceReport> {
    project
        .sources
        .iter()
        .map(|source| SourceReport::new(project.shorten(&source.path), &source.flags))
        .collect()
}

fn file_and_line(project: &Project, place: Option<Location>) -> (String, u32) {
    place.map(|place| (project.file_name(place.file), place.line)).unwrap_or_default()
}

pub fn skipped(project: &Project, function: FunctionId, reason: String) -> Skipped {
    let (file, line) = file_and_line(project, project.place(function));
    Skipped { name: project.module()[function].name.clone(), file, line, reason }
}

pub fn function(
    project: &Project,
    result: &Finished,
    language: &Language,
) -> serde_json::Result<FunctionReport> {
    let (module, findings, cases) = (project.module(), &result.findings, &result.selection.cases);
    let (file, line) = file_and_line(project, project.place(result.function));
    let cuts = findings.cuts.iter().map(|(cut, &count)| CutReport {
        reason: cut.reason.name().into(),
        detail: cut.detail.clone(),
        file: cut.location.map(|place| project.file_name(place.file)),
        line: cut.location.map(|place| place.line),
        count,
    });
    let doubtful_errors = findings.doubts.iter().map(|(&(place, kind), &doubt)| {
        let (file, line) = file_and_line(project, place);
        DoubtfulError { kind: kind.name().into(), file, line, doubt: doubt.into() }
    });
    let stubs: BTreeSet<_> = result
        .reach
        .iter()
        .filter(|&&id| project.program.is_stub(id))
        .map(|&id| module[id].name.clone())
        .collect();
    let (readability, tests) = rayon::join(
        || language.score(cases.iter().flat_map(Case::strings)),
        || cases.par_iter().map(|case| test(project, case)).collect::<Result<_, _>>(),
    );
    Ok(FunctionReport {
        name: module[result.function].name.clone(),
        file,
        line,
        complete: !findings.is_incomplete,
        paths: findings.paths,
        shapes: findings.shapes.clone(),
        readability: readability.map(|score| (score * 1e4).round() / 1e4),
        cuts: cuts.collect(),
        facts: [project.api.facts(result.function), &findings.facts].concat(),
        stubs: stubs.into_iter().collect(),
        doubtful_errors: doubtful_errors.collect(),
        unconfirmed_errors: result.differences.unconfirmed_errors.clone(),
        mispredictions: result.differences.mispredictions.clone(),
        not_run: result.differences.not_run.clone(),
        changed_results: Vec::new(),
        tests: tests?,
    })
}

/// For a test that was found by no search of its own.
pub fn with_one_test(
    project: &Project,
    function: FunctionId,
    case: &Case,
) -> serde_json::Result<FunctionReport> {
    let (file, line) = file_and_line(project, project.place(function));
    let (name, tests) = (project.module()[function].name.clone(), vec![test(project, case)?]);
    Ok(FunctionReport { name, file, line, tests, ..FunctionReport::default() })
}

fn test(project: &Project, case: &Case) -> serde_json::Result<TestReport> {
    #[derive(Serialize)]
    struct Entry<'a> {
        #[serde(flatten)]
        case: &'a Case,
        text: &'a str,
    }
    let shortened = case.error.is_some().then(|| with_short_paths(project, case));
    let case = shortened.as_ref().unwrap_or(case);
    let text = case.to_string();
    let json = serde_json::value::to_raw_value(&Entry { case, text: &text })?;
    Ok(TestReport { name: case.name.clone(), text, error: case.error.clone(), json })
}

fn with_short_paths(project: &Project, case: &Case) -> Case {
    let mut case = case.clone();
    if let Some(error) = &mut case.error {
        for file in error.stack.iter_mut().map(|frame| &mut frame.file).chain([&mut error.file]) {
            *file = project.shorten(Path::new(file));
        }
    }
    case
}
