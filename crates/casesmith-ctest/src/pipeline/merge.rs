//! Joins the folders of several shards into one suite.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use casesmith_cemit::FrameworkId;
use casesmith_cemit::case::{Case, Stored};
use casesmith_cmodel::compile::Source;
use casesmith_cmodel::toolchain::Compiler;
use casesmith_cplan::settings::Settings;
use casesmith_llvm::FunctionId;
use serde::{Deserialize, Serialize};

use super::coverage::NOT_CALLED;
use super::{Error, Generated, Project};
use crate::report::{FileCoverage, Report};
use crate::write::manifest::fingerprint;

pub const FILE_NAME: &str = "shard.json";
const FORMAT_VERSION: u32 = 1;

/// What a merge needs beside the report.
#[derive(Serialize, Deserialize)]
struct Shard {
    format_version: u32,
    number: usize,
    count: usize,
    framework: FrameworkId,
    /// Of each source.
    fingerprints: Vec<String>,
    /// For each function of the report, its source's index and its cases.
    functions: Vec<(usize, Vec<Stored>)>,
}

pub struct Merged {
    pub project: Project,
    pub generated: Generated,
    pub framework: FrameworkId,
}

fn fingerprints(project: &Project) -> Vec<String> {
    project
        .sources
        .iter()
        .map(|source| fingerprint(&std::fs::read(&source.path).unwrap_or_default()))
        .collect()
}

pub fn store(
    project: &Project,
    generated: &Generated,
    (number, count): (usize, usize),
    framework: FrameworkId,
) -> serde_json::Result<String> {
    let functions = generated.cases.iter().map(|(function, cases)| {
        // The merge may run in another checkout.
        let portable =
            cases.iter().map(|case| Stored::from(&super::reporting::with_short_paths(project, case)));
        (project.module()[*function].unit, portable.collect())
    });
    let (fingerprints, functions) = (fingerprints(project), functions.collect());
    serde_json::to_string(&Shard {
        format_version: FORMAT_VERSION,
        number,
        count,
        framework,
        fingerprints,
        functions,
    })
}

fn load(folder: &Path) -> Result<(Report, Shard), Error> {
    let failure = |cause| Error::Merge { folder: folder.to_owned(), cause };
    let report = Report::load(folder)?;
    let text = std::fs::read(folder.join(FILE_NAME));
    let text = text.map_err(|cause| {
        failure(format!("cannot read its {FILE_NAME}, which `c gen --shard` writes: {cause}"))
    })?;
    match serde_json::from_slice::<Shard>(&text) {
        Ok(shard) if shard.format_version > FORMAT_VERSION => {
            Err(failure("a newer casesmith wrote it".into()))
        }
        Ok(shard) if shard.functions.len() == report.functions.len() => Ok((report, shard)),
        Ok(_) => Err(failure(format!("its {FILE_NAME} and its report are of different runs"))),
        Err(cause) => Err(failure(format!("its {FILE_NAME} is damaged: {cause}"))),
    }
}

/// The sources are compiled again, so their paths must hold from the current folder as they did for the shards.
pub fn merge(first: &Path, others: &[PathBuf], compiler: Compiler) -> Result<Merged, Error> {
    let (head, Shard { framework, count, .. }) = load(first)?;
    let sources = head
        .sources
        .iter()
        .map(|source| Source { path: source.file.clone().into(), flags: source.flags.clone() });
    let project = Project::compile(compiler, sources.collect(), &Settings::default())?;
    let mut report = Report { functions: Vec::new(), skipped: Vec::new(), coverage: Vec::new(), ..head };

    let mut missing: BTreeSet<_> = (1..=count.min(usize::from(u16::MAX))).collect();
    let mut functions = BTreeMap::new();
    for folder in [first].into_iter().chain(others.iter().map(PathBuf::as_path)) {
        let failure = |cause: &str| Error::Merge { folder: folder.to_owned(), cause: cause.into() };
        let (part, shard) = load(folder)?;
        if part.sources != report.sources || shard.fingerprints != fingerprints(&project) {
            return Err(failure("it was made from other sources, or they have changed since"));
        }
        missing.remove(&shard.number);
        for (function, (unit, cases)) in part.functions.into_iter().zip(shard.functions) {
            let is_it = |&id: &FunctionId| {
                project.module()[id].name == function.name && project.module()[id].unit == unit
            };
            let order = project
                .own
                .iter()
                .position(is_it)
                .ok_or_else(|| failure("it tests a function that the sources lack"))?;
            functions.entry(order).or_insert((function, cases));
        }
        report.skipped.extend(part.skipped);
        part.coverage.into_iter().for_each(|file| join_coverage(&mut report.coverage, file));
    }
    report.skipped.sort_by(|left, right| (&left.file, left.line).cmp(&(&right.file, right.line)));
    report.skipped.dedup();

    let mut cases = Vec::new();
    for (order, (function, stored)) in functions {
        report.functions.push(function);
        cases.push((project.own[order], stored.into_iter().map(Case::from).collect()));
    }
    let warnings = missing
        .iter()
        .map(|number| format!("shard {number}/{count} is missing, so its functions have no tests"))
        .collect();
    Ok(Merged {
        project,
        generated: Generated { report, cases, edges: Vec::new(), warnings, shard: None },
        framework,
    })
}

fn join_coverage(files: &mut Vec<FileCoverage>, new: FileCoverage) {
    let Some(file) = files.iter_mut().find(|file| file.file == new.file) else { return files.push(new) };
    let covered: BTreeSet<_> = file.covered.drain(..).chain(new.covered).collect();
    file.uncovered.extend(new.uncovered);
    file.uncovered.retain(|line| !covered.contains(&line.line));
    // A shard that never came near a line has the least to say about it.
    file.uncovered.sort_by_key(|line| {
        (line.line, line.reason == NOT_CALLED, line.reason == "infeasible", line.reason.clone())
    });
    file.uncovered.dedup_by_key(|line| line.line);
    file.covered.extend(covered);
}
