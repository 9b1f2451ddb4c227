//! Joins the suites of other folders, such as shards, to a folder's own.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use casesmith_cmodel::compile::Source;
use casesmith_cmodel::toolchain::Compiler;
use casesmith_cnative::Bench;
use casesmith_cplan::settings::Settings;

use super::code::Code;
use super::coverage::{self, Lines};
use super::held::{Held, linked_units};
use super::manifest::Manifest;
use super::record::{Record, SourceRecord};
use super::{Error, Folder, Offer, places, released};
use crate::pipeline::Project;
use crate::report::{Report, SourceReport};

/// What has been read of the folders to merge.
pub struct Parts {
    programs: Vec<Program>,
    /// The tests of whole programs.
    sessions: Vec<super::ProgramRecord>,
    shards: BTreeSet<(usize, usize)>,
    /// The folder to write is one of them.
    has_own: bool,
}

/// Sources that were tested together, and what each folder has of them.
struct Program {
    /// Those under test come first.
    sources: Vec<Source>,
    tested: usize,
    parts: Vec<(PathBuf, Record)>,
}

fn refusal(folder: &Path, cause: impl Into<String>) -> Error {
    Error::Merge { folder: folder.to_owned(), cause: cause.into() }
}

fn load(folder: &Path) -> Result<Record, Error> {
    std::fs::read_dir(folder).map_err(|cause| refusal(folder, cause.to_string()))?;
    match (Manifest::read(folder)?, std::fs::read(folder.join(released::SHARD_FILE))) {
        (Some(Manifest { record: Some(mut record), .. }), _) => {
            // A shard's folder has often come from another machine.
            record.make_absolute(&record.base_among([".".into(), folder.join(&record.directory)]));
            Ok(record)
        }
        (_, Ok(json)) => {
            released::shard(&json, Report::load(folder)?).map_err(|cause| refusal(folder, cause))
        }
        (Some(manifest), _) => Ok(released::suite(folder, &manifest)),
        (None, _) => Err(refusal(folder, "it holds no suite; give a folder that `c gen --out` wrote")),
    }
}

impl Parts {
    /// The sources are compiled again, so their paths must hold from the current folder as they did for the shards.
    pub fn read(folders: &[PathBuf], out: &Path) -> Result<Self, Error> {
        let mut parts =
            Self { programs: Vec::new(), sessions: Vec::new(), shards: BTreeSet::new(), has_own: false };
        for folder in folders {
            if places::is_same_file(folder, out) && Manifest::read(folder)?.is_some() {
                parts.has_own = true;
                continue;
            }
            let mut record = load(folder)?;
            parts.shards.append(&mut record.shards);
            if let Some(cause) = record.programs.iter().find_map(super::ProgramRecord::why_unmergeable) {
                return Err(refusal(folder, cause));
            }
            parts.sessions.append(&mut record.programs);
            let programs: BTreeSet<_> = record.sources.iter().map(|source| source.program.clone()).collect();
            for program in programs.iter().filter(|program| !program.is_empty()) {
                parts.add(folder, &mut record, program)?;
            }
        }
        Ok(parts)
    }

    /// Takes one program's tests out of a folder's record.
    fn add(&mut self, folder: &Path, record: &mut Record, program: &str) -> Result<(), Error> {
        let mut tested = Vec::new();
        for source in record.sources.iter_mut().filter(|source| source.program == program) {
            let functions = std::mem::take(&mut source.functions);
            tested.push(SourceRecord { functions, ..source.clone() });
        }
        let linked: BTreeSet<_> = tested.iter().flat_map(|source| &source.linked).collect();
        let others =
            record.sources.iter().filter(|source| source.program != program && linked.contains(&source.file));
        let sources: Vec<_> = tested.iter().chain(others).map(SourceRecord::to_source).collect();
        let known = || self.programs.iter().flat_map(|known| &known.sources[..known.tested]);
        let clashes = |new: &Source| known().any(|known| known.path == new.path && known.flags != new.flags);
        if !tested.iter().all(SourceRecord::is_untouched) {
            return Err(refusal(folder, "it was made from other sources, or they have changed since"));
        } else if let Some(source) = sources[..tested.len()].iter().find(|new| clashes(new)) {
            return Err(refusal(
                folder,
                format!("it was made with other flags for {}", source.path.display()),
            ));
        }
        let mut cases =
            tested.iter().flat_map(|source| &source.functions).flat_map(|function| &function.tests);
        if let Some(test) = cases.find(|test| test.case.is_none() && test.error().is_none()) {
            return Err(refusal(folder, format!("{} cannot be read back from its file", test.report.name)));
        }

        let count = tested.len();
        let (summary, coverage) = (record.summary.clone(), record.coverage.clone());
        let part = (folder.to_owned(), Record { sources: tested, summary, coverage, ..Record::default() });
        match self.programs.iter_mut().find(|known| known.sources == sources && known.tested == count) {
            Some(known) => known.parts.push(part),
            None => self.programs.push(Program { sources, tested: count, parts: vec![part] }),
        }
        Ok(())
    }
}

impl Folder {
    pub fn merge(&mut self, parts: Parts, compiler: &Compiler, bench: &Bench) -> Result<(), Error> {
        let Parts { programs, sessions, shards, has_own } = parts;
        if has_own && self.policy.starts_afresh {
            return Err(refusal(
                &self.path,
                "--fresh would replace its own tests, so name it only after --out",
            ));
        }
        let all: BTreeSet<_> = shards.union(&self.record.shards).copied().collect();
        let counts: BTreeSet<_> = all.iter().map(|&(_, count)| count.min(u16::MAX.into())).collect();
        let missing = |&count: &usize| {
            (1..=count).map(move |number| (number, count)).filter(|shard| !all.contains(shard))
        };
        let missing = counts
            .iter()
            .map(|count| missing(count).collect::<Vec<_>>())
            .min_by_key(Vec::len)
            .unwrap_or_default();
        self.news.warnings.extend(missing.iter().map(|(number, count)| {
            format!("shard {number}/{count} is missing, so its functions have no tests")
        }));

        for Program { sources, tested, parts } in programs {
            if let Some(source) = self
                .linked_with(&sources[..tested])
                .iter()
                .find(|own| sources.iter().all(|given| given.path != own.path))
            {
                let cause = format!(
                    "the tests in {} are linked with {}, and its own are not",
                    self.path.display(),
                    source.path.display()
                );
                return Err(refusal(&parts[0].0, cause));
            }
            let mut project = Project::compile(compiler.clone(), sources, &Settings::default())?;
            project.tested_units = tested;
            self.check(&project, &BTreeSet::new(), None)?;
            let code = Code::new(&project);
            let shards = if missing.is_empty() { BTreeSet::new() } else { shards.clone() };
            let offer = Offer { shards, is_wanted_whole: has_own, ..offer_of(&code, parts)? };
            self.add_for(&code, bench, offer)?;
        }
        self.merge_programs(sessions, bench)
    }
}

fn offer_of(code: &Code, parts: Vec<(PathBuf, Record)>) -> Result<Offer, Error> {
    let (project, lines) = (code.project, Lines::new(code));
    let files: Vec<_> =
        project.sources.iter().map(|source| places::absolute(Path::new("."), &source.path)).collect();
    let mut offer = Offer { report: parts[0].1.summary.clone(), ..Offer::default() };
    for (folder, record) in parts {
        for (unit, mut source) in record.sources.into_iter().enumerate() {
            let linked = linked_units(&source, &files);
            offer.framework = offer.framework.or((!source.functions.is_empty()).then_some(source.framework));
            offer.report.skipped.append(&mut source.skipped);
            if source.functions.iter().flat_map(|it| &it.tests).any(|test| test.is_users)
                || !source.own_tests.is_empty()
            {
                let cause = "it has tests that you edited or added, which only it can keep; give it as --out";
                return Err(refusal(&folder, cause));
            }
            for function in source.functions {
                let id = code.named(&function.report.name).find(|&id| project.module()[id].unit == unit);
                let id = id.ok_or_else(|| refusal(&folder, "it tests a function that the sources lack"))?;
                let mut held = Held::load(code, id, function, &linked);
                // Another clang, or format 1, leaves only the lines to go by.
                if held.record.code != Some(held.fingerprint(code, id)) {
                    held.edges = lines.edges_behind(id, &record.coverage);
                }
                match offer.functions.get_mut(&id) {
                    Some(known) => _ = known.add(held, |_| true),
                    None => _ = offer.functions.insert(id, held),
                }
            }
        }
        for file in record.coverage.into_iter().filter(|file| !file.is_outdated()) {
            match offer.report.coverage.iter_mut().find(|known| known.file == file.file) {
                Some(known) => coverage::join(known, file),
                None => offer.report.coverage.push(file),
            }
        }
    }
    let spell = |source: &Source| SourceReport::new(project.shorten(&source.path), &source.flags);
    offer.report.sources = project.sources.iter().map(spell).collect();
    Ok(offer)
}
