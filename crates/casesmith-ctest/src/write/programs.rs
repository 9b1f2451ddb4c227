//! What a folder keeps of the programs that it tests, and their files.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::Duration;

use casesmith_cemit::FrameworkId;
use casesmith_cemit::entry::Entry;
use casesmith_cmodel::tokens;
use casesmith_cnative::Bench;
use casesmith_cprogram::{Ending, Suite, Test};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::disk::{self, Found};
use super::edits::{Edited, likeness};
use super::record::on_one_line;
use super::{Error, Folder, places};
use crate::check::{self, Trial, Verdict};
use crate::pipeline::Project;
use crate::programs::Programs;
use crate::report::{FileCoverage, FunctionReport, OwnTest, Report, SourceReport, TestReport};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ProgramRecord {
    /// What its files are named after, once it has any.
    pub(crate) stem: Option<String>,
    pub(crate) framework: FrameworkId,
    /// Without its tests.
    #[serde(serialize_with = "on_one_line")]
    pub(crate) report: FunctionReport,
    #[serde(serialize_with = "on_one_line")]
    pub(crate) coverage: Vec<FileCoverage>,
    #[serde(serialize_with = "on_one_line")]
    pub(crate) searches: Vec<ProgramSearch>,
    /// The tests that the user has changed or deleted.
    pub(crate) edited: BTreeSet<String>,
    pub(crate) own_tests: Vec<OwnTest>,
    pub(crate) suite: Suite,
}

/// One that ran to its end.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ProgramSearch {
    /// The fingerprint of the compiled program.
    pub code: String,
    pub seed: u64,
    pub time: Option<Duration>,
}

impl ProgramSearch {
    pub fn answers(&self, other: &Self) -> bool {
        (&self.code, self.seed, self.time.is_some()) == (&other.code, other.seed, other.time.is_some())
            && self.time >= other.time
    }
}

impl ProgramRecord {
    fn source(&self) -> &str {
        self.suite.sources.first().map_or("", |(path, _)| path)
    }

    pub(crate) fn is_of(&self, source: impl AsRef<Path>) -> bool {
        places::is_same_file(self.source(), source)
    }

    pub(super) fn map_paths(&mut self, mut change: impl FnMut(&mut String)) {
        self.suite.map_paths(&mut change);
        let errors = self.report.unconfirmed_errors.iter_mut().map(|error| &mut error.file);
        self.coverage
            .iter_mut()
            .map(|it| &mut it.file)
            .chain(errors)
            .chain([&mut self.report.file])
            .for_each(change);
    }

    /// All but the numbers of lines.
    pub(super) fn essence(&self) -> String {
        let tests: Vec<_> = self.suite.tests.iter().map(|test| (&test.name, test.outcome())).collect();
        let (changes, build) = (&self.report.changed_results, (&self.suite.sources, self.framework));
        format!("{:?}", (build, tests, &self.searches, changes, &self.edited, &self.own_tests))
    }

    /// A line counts as covered if a test of the program or of a function runs it.
    pub(crate) fn add_to(&self, report: &mut Report) {
        let mut own = self.clone();
        own.map_paths(|path| *path = places::short(path.as_ref()));
        let tests = own.suite.tests.iter().filter(|test| !own.edited.contains(&test.name));
        let tests = tests.filter_map(|test| test_report(&own.suite.name, test)).collect();
        if let Some((file, flags)) = own.suite.sources.first() {
            if !report.sources.iter().any(|source| own.is_of(&source.file)) {
                report.sources.push(SourceReport::new(file.clone(), flags));
            }
            let sources = report.sources.iter_mut().filter(|source| places::is_same_file(&source.file, file));
            sources.for_each(|source| source.own_tests.append(&mut own.own_tests));
        }
        report.functions.push(FunctionReport { tests, ..own.report });
        for mut file in own.coverage {
            match report.coverage.iter_mut().find(|known| known.file == file.file) {
                Some(known) if known.covered.is_empty() || known.fingerprint != file.fingerprint => {
                    *known = file;
                }
                Some(known) => {
                    let covered: BTreeSet<_> = known.covered.iter().chain(&file.covered).copied().collect();
                    file.uncovered.retain(|line| !covered.contains(&line.line));
                    known.gaps.retain(|gap| covered.range(gap.first_line..=gap.last_line).next().is_none());
                    for line in &mut file.uncovered {
                        known
                            .uncovered
                            .iter()
                            .find(|it| it.line == line.line)
                            .inspect(|it| line.clone_from(it));
                    }
                    (known.covered, known.uncovered) = (covered.into_iter().collect(), file.uncovered);
                }
                None => report.coverage.push(file),
            }
        }
        report.coverage.sort_by(|left, right| left.file.cmp(&right.file));
    }

    pub(super) fn why_unmergeable(&self) -> Option<&'static str> {
        if self.coverage.iter().any(FileCoverage::is_outdated) {
            Some("it was made from other sources, or they have changed since")
        } else {
            let has_edits = !self.edited.is_empty() || !self.own_tests.is_empty();
            has_edits
                .then_some("it has tests that you edited or added, which only it can keep; give it as --out")
        }
    }

    fn has_entry(&self, entry: &Entry) -> bool {
        let is_own = |name: &str| {
            self.stem.as_ref().is_some_and(|stem| {
                name.starts_with(&format!("test_{stem}.")) || name.starts_with(&format!("errors/{stem}_"))
            })
        };
        entry.is_program() && entry.files().any(|name| is_own(name))
    }
}

fn test_report(program: &str, test: &Test) -> Option<TestReport> {
    let mut fields =
        json!({"name": test.name, "inputs": test.given, "steps": [test.given.command_line(program)]});
    if let Ending::Outcome(outcome) = &test.ending {
        fields["exits"] = outcome.status.into();
        fields["changed"] = json!({"output": outcome.output, "errors": outcome.errors, "sent": outcome.sent, "files": outcome.files});
    }
    fields["error"] = json!(test.error());
    fields["text"] = test.text(program).into();
    serde_json::value::to_raw_value(&fields).and_then(TestReport::try_from).ok()
}

impl Folder {
    /// The stored programs of a project's sources, with the tests noted that the user has changed.
    pub fn programs(&self, project: &Project) -> Result<Vec<ProgramRecord>, Error> {
        let mut all = self.record.programs.clone();
        all.retain(|record| project.sources.iter().any(|source| record.is_of(&source.path)));
        for record in &mut all {
            let untouched = self.edited_file(record)?.map(|(.., file)| file.untouched_tests());
            let tests =
                record.suite.tests.iter().filter(|test| test.outcome().is_some()).map(|test| &test.name);
            let is_edited = |name: &&String| {
                untouched.as_ref().is_some_and(|it| !it.contains(&likeness(&format!("test_{name}"))))
            };
            record.edited = tests.filter(is_edited).cloned().collect();
            if self.policy.starts_afresh {
                record.suite.tests.retain(|test| record.edited.contains(&test.name));
                record.searches.clear();
            }
        }
        Ok(all)
    }

    /// `None` if the program's test file is as it was printed, or is to be overwritten.
    fn edited_file(&self, record: &ProgramRecord) -> Result<Option<(String, Found, Edited)>, Error> {
        let entry =
            self.stored.suites.iter().find(|entry| record.has_entry(entry) && !self.policy.overwrites_edits);
        let Some(name) = entry.and_then(|entry| entry.test_files.first()) else { return Ok(None) };
        let (found, path) = (disk::look(&self.path, name)?, self.path.join(name));
        match (&found, self.stored.parts.get(name)) {
            (Found::File(now), Some(printed)) if self.stored.files.get(name) != Some(now) => {
                let bytes = std::fs::read(&path).map_err(|cause| cause.to_string());
                let file = bytes.and_then(|bytes| Edited::new(&bytes, printed.clone()));
                Ok(Some((name.clone(), found, file.map_err(|cause| Error::UnreadableEdit { path, cause })?)))
            }
            _ => self.may_replace(name, &found).map(|()| None),
        }
    }

    /// Nothing reaches the disk before [`Self::commit`].
    pub fn add_programs(
        &mut self,
        project: &Project,
        bench: &Bench,
        programs: &Programs,
        framework: Option<FrameworkId>,
    ) -> Result<(), Error> {
        let module = project.module();
        let has_main =
            |unit| project.own.iter().any(|&id| module[id].name == "main" && module[id].unit == unit);
        let is_gone = |record: &mut ProgramRecord| {
            let unit =
                project.sources[..project.tested_units].iter().position(|source| record.is_of(&source.path));
            !Path::new(record.source()).exists() || unit.is_some_and(|unit| !has_main(unit))
        };
        for record in self.record.programs.extract_if(.., is_gone) {
            self.entries.retain(|entry| !record.has_entry(entry));
            self.news.removed += record.suite.tests.len();
            self.news.warnings.push(format!(
                "removed the tests of the program {}, since its `main` is gone",
                record.suite.name
            ));
        }
        for record in &programs.records {
            self.put_program(record.clone(), bench, framework)?;
        }
        self.news.added += programs.added;
        self.news.removed += programs.removed;
        self.news.accepted.extend(programs.accepted.iter().map(|change| ("main".into(), change.clone())));
        Ok(())
    }

    /// Joins the tests of other folders' programs to this one's.
    pub(super) fn merge_programs(&mut self, records: Vec<ProgramRecord>, bench: &Bench) -> Result<(), Error> {
        for known in &mut self.record.programs {
            if self.policy.starts_afresh && records.iter().any(|new| known.is_of(new.source())) {
                known.suite.tests.retain(|test| known.edited.contains(&test.name));
            }
        }
        records.into_iter().try_for_each(|record| self.merge_program(record, bench))
    }

    fn merge_program(&mut self, mut record: ProgramRecord, bench: &Bench) -> Result<(), Error> {
        let known = self.record.programs.iter().find(|known| known.is_of(record.source())).cloned();
        let new = std::mem::take(&mut record.suite.tests);
        record.stem = known.as_ref().and_then(|known| known.stem.clone());
        if let Some(known) = known {
            (record.suite.tests, record.edited, record.framework) =
                (known.suite.tests, known.edited, known.framework);
        }
        for mut test in new {
            let all = &record.suite.tests;
            if all.iter().all(|known| {
                known.given != test.given && (test.error().is_none() || known.error() != test.error())
            }) {
                test.name = tokens::unused(&test.name, |name| {
                    all.iter().any(|known| likeness(&known.name) == likeness(name))
                });
                record.suite.tests.push(test);
                self.news.added += 1;
            }
        }
        self.put_program(record, bench, None)
    }

    fn put_program(
        &mut self,
        mut record: ProgramRecord,
        bench: &Bench,
        framework: Option<FrameworkId>,
    ) -> Result<(), Error> {
        record.map_paths(|path| *path = places::absolute(Path::new("."), &path));
        record.suite.map_flags(Path::new("."), places::short);
        let edited = self.edited_file(&record)?;
        if let Some((name, ..)) =
            edited.as_ref().filter(|_| framework.is_some_and(|new| new != record.framework))
        {
            return Err(Error::Edited(self.path.join(name)));
        }
        self.record.programs.retain(|known| !known.is_of(record.source()));
        self.entries.retain(|entry| !record.has_entry(entry));
        record.framework = framework.unwrap_or(record.framework);
        let is_taken = |stem: &str| {
            self.record
                .programs
                .iter()
                .map(|it| &it.stem)
                .chain(self.record.sources.iter().map(|it| &it.stem))
                .flatten()
                .any(|it| it == stem)
        };
        let wish = if record.suite.name == "program" {
            "main_program".into()
        } else {
            format!("{}_program", record.suite.name)
        };
        let folder = Path::new(record.source())
            .parent()
            .and_then(Path::file_name)
            .unwrap_or_default()
            .to_string_lossy();
        let wish = if is_taken(&wish) {
            format!("{}_{wish}", casesmith_cmodel::literal::identifier(&folder))
        } else {
            wish
        };
        let stem = record.stem.get_or_insert_with(|| tokens::unused(&wish, is_taken));
        let printed = casesmith_cprogram::print(&record.suite, record.framework, stem, &self.path);

        record.own_tests.clear();
        if let Some((name, found, file)) = edited
            && let Some(text) = printed.files.get(&name)
        {
            let (merged, path) = (file.merged(text), self.path.join(&name));
            match check::trial(
                bench,
                &self.path,
                &printed.entry,
                &BTreeMap::from([(name.clone(), merged.0.clone())]),
            )? {
                Trial::DoesNotBuild(errors) => return Err(Error::EditsDoNotBuild { path, errors }),
                Trial::NotRun(why) => {
                    self.news
                        .warnings
                        .push(format!("your edits to {} stay, but were not run: {why}", path.display()));
                }
                Trial::Ran { tests, .. } => {
                    let ours = record.suite.tests.iter().filter(|test| !record.edited.contains(&test.name));
                    let ours: BTreeSet<_> =
                        ours.map(|test| likeness(&format!("test_{}", test.name))).collect();
                    let own = tests
                        .into_iter()
                        .filter(|it| it.verdict != Verdict::NotRun && !ours.contains(&likeness(&it.name)));
                    record.own_tests =
                        own.map(|test| OwnTest { name: test.name, failure: test.output }).collect();
                }
            }
            self.merged.insert(name.clone(), merged);
            self.edited.insert(name, found);
        }
        self.entries.extend((!printed.files.is_empty()).then_some(printed.entry));
        self.texts.extend(printed.files);
        self.record.programs.push(record);
        self.record.programs.sort_by(|left, right| left.source().cmp(right.source()));
        Ok(())
    }
}
