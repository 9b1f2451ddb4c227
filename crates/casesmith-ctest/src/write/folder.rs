//! A folder from its opening to the moment when its files change.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use casesmith_cemit::entry::{Entry, fingerprint};
use casesmith_cemit::{FrameworkId, build_files};
use casesmith_cmodel::compile::Source;
use casesmith_files::Lock;

use super::disk::{self, Found};
use super::edits::Printed;
use super::manifest::{self, Manifest};
use super::record::{Record, SourceRecord};
use super::renew::News;
use super::{Error, places, released, render};
use crate::pipeline::Project;
use crate::report::{self, ChangedResult, Report, SourceReport};

const IGNORE_FILE: &str = ".gitignore";
const IGNORED: &str = "# These follow from suite.json and the sources.\n/report.json\n/report.html\n";

#[derive(Clone, Copy, Debug, Default)]
pub struct Policy {
    pub overwrites_edits: bool,
    /// The tests on offer replace those that their functions have.
    pub starts_afresh: bool,
    /// A test whose result has changed is rewritten.
    pub accepts_changes: bool,
}

/// A folder that this run alone may write to, until the value is dropped.
pub struct Folder {
    pub(super) path: PathBuf,
    pub(super) policy: Policy,
    /// As it is on the disk, but for its record.
    pub(super) stored: Manifest,
    pub(super) record: Record,
    /// That of the record as it was read.
    essence: Option<String>,
    /// As they are to be.
    pub(super) entries: Vec<Entry>,
    /// The files that this run has made, by their paths in the folder.
    pub(super) texts: BTreeMap<String, String>,
    /// Those of them that the user has edited, as they are to be.
    pub(super) merged: BTreeMap<String, (Vec<u8>, Printed)>,
    /// The same files as they were when their edits were read.
    pub(super) edited: BTreeMap<String, Found>,
    /// The sources as the user has spelt them.
    pub(super) given: Vec<SourceReport>,
    pub(super) news: News,
    _lock: Lock,
}

/// What is in the folder now.
pub struct Written {
    pub report: Report,
    /// Those of this run's sources. The paths start as the folder's does.
    pub test_files: Vec<PathBuf>,
    pub reproducers: Vec<PathBuf>,
    /// How many of the report's tests, with those that provoke errors, are new.
    pub added: usize,
    pub removed: usize,
    /// Each with the name of its function.
    pub accepted: Vec<(String, ChangedResult)>,
    pub warnings: Vec<String>,
}

/// The report of a folder that has only what is committed of it. `None` if it holds no suite.
pub fn stored_report(path: &Path) -> Result<Option<Report>, Error> {
    Ok(Manifest::read(path)?
        .and_then(|manifest| manifest.record)
        .map(|record| located(record, path).report(&[])))
}

fn located(mut record: Record, folder: &Path) -> Record {
    // The second is for a folder that has been moved.
    record.make_absolute(&record.base_among([folder.join(&record.directory), ".".into()]));
    record
}

impl Folder {
    pub fn open(path: &Path, policy: Policy) -> Result<Self, Error> {
        let lock = Lock::folder(path)?;
        disk::recover(path)?;
        if disk::look(path, manifest::FILE_NAME)? == Found::Link && !policy.overwrites_edits {
            return Err(Error::Edited(path.join(manifest::FILE_NAME)));
        }
        let mut stored = match Manifest::read(path) {
            Err(manifest::Error::Damaged { .. }) if policy.overwrites_edits => None,
            other => other?,
        }
        .unwrap_or_default();
        let record = match stored.record.take() {
            Some(record) => located(record, path),
            None if stored.suites.is_empty() => Record::default(),
            None => released::suite(path, &stored),
        };
        Ok(Self {
            path: path.to_owned(),
            policy,
            entries: stored.suites.clone(),
            stored,
            essence: record.essence(),
            record,
            texts: BTreeMap::new(),
            merged: BTreeMap::new(),
            edited: BTreeMap::new(),
            given: Vec::new(),
            news: News::default(),
            _lock: lock,
        })
    }

    /// The other sources that the stored tests of these are linked with.
    pub fn linked_with(&self, sources: &[Source]) -> Vec<Source> {
        let record = &self.record;
        let given: BTreeSet<_> = sources.iter().filter_map(|source| record.position(&source.path)).collect();
        let tested =
            given.iter().map(|&index| &record.sources[index]).filter(|source| !source.functions.is_empty());
        let linked: BTreeSet<_> =
            tested.flat_map(|source| &source.linked).filter_map(|file| record.position(file)).collect();
        let others = linked.difference(&given).map(|&index| record.sources[index].to_source());
        others.filter(|source| source.path.is_file()).collect()
    }

    /// The record's name for each of the project's sources.
    pub(super) fn files_of(&self, project: &Project) -> Vec<String> {
        let file = |source: &Source| {
            let absolute = places::absolute(Path::new("."), &source.path);
            self.record.source(&absolute).map_or(absolute, |known| known.file.clone())
        };
        project.sources.iter().map(file).collect()
    }

    /// The tested sources whose tests will be in C++. Without `framework`, each keeps the one that it has.
    pub fn cpp_units(&self, project: &Project, framework: Option<FrameworkId>) -> BTreeSet<usize> {
        let files = self.files_of(project);
        let stored = |unit: usize| self.record.source(&files[unit]).map(|source| source.framework);
        (0..project.tested_units)
            .filter(|&unit| framework.or_else(|| stored(unit)).is_some_and(|own| own.is_cpp()))
            .collect()
    }

    /// Refuses what it can foresee, if the `units` get tests. Call it before exploring, so that a refusal costs
    /// the user no time.
    pub fn check(
        &self,
        project: &Project,
        units: &BTreeSet<usize>,
        framework: Option<FrameworkId>,
    ) -> Result<(), Error> {
        self.check_flags(project)?;
        let files = &self.files_of(project)[..project.tested_units];
        let mut new_files = vec![report::FILE_NAME.to_owned()];
        for (unit, (file, stem)) in files.iter().zip(render::stems(&self.record, files)).enumerate() {
            match self.record.source(file).and_then(|source| Some((source, self.entry_of(source)?))) {
                Some((source, entry)) => self.check_stored(source, entry, framework)?,
                None if units.contains(&unit) => {
                    let extension =
                        if framework.is_some_and(|own| own.name() == "gtest") { "cc" } else { "c" };
                    new_files.push(format!("test_{stem}.{extension}"));
                }
                None => {}
            }
        }
        if units.len() > 1 {
            new_files
                .extend(build_files(&[Entry::default(), Entry::default()]).into_iter().map(|(name, _)| name));
        }
        for name in new_files {
            // Where only `suite.json` was lost, the same text may come again.
            let looks_ours = |text: Vec<u8>| {
                ["/* Tests of ", "{\n  \"format_version\""]
                    .iter()
                    .any(|start| text.starts_with(start.as_bytes()))
            };
            let found = disk::look(&self.path, &name)?;
            if self.stored.files.contains_key(&name)
                || !std::fs::read(self.path.join(&name)).is_ok_and(looks_ours)
            {
                self.may_replace(&name, &found)?;
            }
        }
        Ok(())
    }

    fn check_stored(
        &self,
        source: &SourceRecord,
        entry: &Entry,
        framework: Option<FrameworkId>,
    ) -> Result<(), Error> {
        if self.edits_of(source)?.is_some() && framework.is_some_and(|new| new != entry.framework) {
            return Err(Error::Edited(self.path.join(&entry.test_files[0])));
        }
        let mut tests = source.functions.iter().flat_map(|function| &function.tests);
        let unread = tests.find(|test| test.case.is_none() && test.error().is_none());
        match (unread, entry.test_files.last().map(|name| self.path.join(name))) {
            (Some(test), Some(file)) if file.exists() && !self.policy.overwrites_edits => {
                Err(Error::NotCarriedOver { test: test.report.name.clone(), file })
            }
            _ => Ok(()),
        }
    }

    pub(super) fn stored_entry_of(&self, source: &SourceRecord) -> Option<&Entry> {
        self.stored.suites.iter().find(|entry| entry.tests_functions_of(source.entry.as_deref()))
    }

    pub(super) fn entry_of(&self, source: &SourceRecord) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.tests_functions_of(source.entry.as_deref()))
    }

    pub(super) fn may_replace(&self, name: &str, found: &Found) -> Result<(), Error> {
        let is_ours = match found {
            Found::Nothing => true,
            // It is not committed, so `suite.json` can't vouch for it.
            Found::File(_) if name == report::FILE_NAME => Report::load(&self.path).is_ok(),
            Found::File(text) => self.stored.files.get(name) == Some(text),
            Found::Link => false,
        };
        if is_ours || self.policy.overwrites_edits {
            Ok(())
        } else {
            Err(Error::Edited(self.path.join(name)))
        }
    }

    /// Puts what has been added on the disk, once. Only the files that differ change.
    pub fn commit(&mut self) -> Result<Written, Error> {
        let mut record = std::mem::take(&mut self.record);
        let mut entries = std::mem::take(&mut self.entries);
        let mut texts = std::mem::take(&mut self.texts);
        entries.sort_by_key(|entry| (entry.source.clone(), entry.is_program()));
        let report = record.report(&self.given);
        let has_only_moved = self.essence.is_some() && self.essence == record.essence();
        let made = |name: &&String| texts.contains_key(*name);
        let test_files = entries.iter().flat_map(|entry| &entry.test_files);
        let reproducers =
            entries.iter().flat_map(|entry| &entry.reproducers).map(|reproducer| &reproducer.path);
        let test_files = test_files.filter(made).map(|name| self.path.join(name)).collect();
        let reproducers = reproducers.filter(made).map(|name| self.path.join(name)).collect();
        texts.extend(build_files(&entries));
        texts.insert(report::FILE_NAME.into(), serde_json::to_string_pretty(&report)? + "\n");

        let mut changes = BTreeMap::new();
        let mut files = self.stored.files.clone();
        let mut parts = BTreeMap::new();
        for name in entries.iter().flat_map(|entry| &entry.test_files) {
            let printed = self.merged.get(name).map(|merged| merged.1.clone());
            let printed = printed.or_else(|| texts.get(name).map(|text| Printed::of(text)));
            parts.extend(printed.or_else(|| self.stored.parts.remove(name)).map(|it| (name.clone(), it)));
        }
        for (name, text) in &texts {
            let merged = self.merged.get(name).map(|merged| &merged.0[..]);
            let (found, bytes) = (disk::look(&self.path, name)?, merged.unwrap_or(text.as_bytes()));
            if found != Found::File(fingerprint(bytes)) {
                // The user may have gone on editing while the tests ran.
                if self.edited.get(name).is_none_or(|then| *then != found) {
                    self.may_replace(name, &found)?;
                }
                changes.insert(name.as_str(), (found, Some(bytes)));
            }
            files.insert(name.clone(), fingerprint(text.as_bytes()));
        }
        files.remove(report::FILE_NAME);
        // From then on it is the user's, to edit or to delete.
        if !files.contains_key(IGNORE_FILE)
            && matches!(disk::look(&self.path, IGNORE_FILE), Ok(Found::Nothing))
        {
            files.insert(IGNORE_FILE.into(), fingerprint(IGNORED.as_bytes()));
            changes.insert(IGNORE_FILE, (Found::Nothing, Some(IGNORED.as_bytes())));
        }
        let listed: BTreeSet<_> = entries.iter().flat_map(Entry::files).chain(texts.keys()).collect();
        let mut before: Vec<_> = self.stored.suites.iter().flat_map(Entry::files).cloned().collect();
        before.extend(build_files(&self.stored.suites).into_iter().map(|(name, _)| name));
        before.push(released::SHARD_FILE.into());
        let mut warnings = std::mem::take(&mut self.news.warnings);
        warnings.extend(std::mem::take(&mut self.news.kept).into_values());
        for name in before.iter().filter(|name| !listed.contains(name)) {
            let Some(written) = files.remove(name) else { continue };
            match disk::look(&self.path, name) {
                Ok(Found::Nothing) => {}
                Ok(found) if found == Found::File(written) => _ = changes.insert(name, (found, None)),
                _ => warnings.push(format!(
                    "{} no longer applies, but stays: it has been edited",
                    self.path.join(name).display()
                )),
            }
        }

        record.make_portable(&self.path);
        let json = Manifest { suites: entries, files, parts, record: Some(record), ..Manifest::default() }
            .to_json()?;
        let found = disk::look(&self.path, manifest::FILE_NAME)?;
        if found != Found::File(fingerprint(json.as_bytes())) {
            changes.insert(manifest::FILE_NAME, (found, Some(json.as_bytes())));
        }
        // Where comments have only moved the lines, what is committed stays as it is.
        let is_whole = |entry: &Entry| {
            entry.files().all(|name| self.path.join(name).is_file())
                && entry.test_files.iter().all(|name| !changes.contains_key(name.as_str()))
        };
        if has_only_moved && self.stored.suites.iter().all(is_whole) {
            changes.retain(|name, (found, _)| {
                *name == report::FILE_NAME || *found == Found::Nothing && !name.contains('/')
            });
        }
        disk::change(&self.path, &changes)?;
        Ok(Written {
            report,
            test_files,
            reproducers,
            added: self.news.added,
            removed: self.news.removed,
            accepted: std::mem::take(&mut self.news.accepted),
            warnings,
        })
    }
}
