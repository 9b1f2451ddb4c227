//! The tests that the user has edited or added. They stay, they are run, and what they cover counts.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use casesmith_cemit::entry::Entry;
use casesmith_cnative::Bench;
use casesmith_symex::EdgeId;

use super::disk::{self, Found};
use super::edits::{Edited, Printed, likeness};
use super::record::{FunctionRecord, SourceRecord, Test};
use super::{Error, Folder};
use crate::check::{self, Trial, Verdict};
use crate::covered::Taken;
use crate::pipeline::Project;
use crate::report::OwnTest;

/// One source's test program, some file of which has been edited.
pub struct Edits {
    entry: Entry,
    files: BTreeMap<String, Edited>,
    found: BTreeMap<String, Found>,
    /// Of the tests that casesmith wrote into it, the [`likeness`] of those that are as they were, and of the others.
    untouched: HashSet<String>,
    touched: HashSet<String>,
}

pub fn printed_name(test: &Test) -> String {
    likeness(&format!("test_{}", test.report.name))
}

impl Edits {
    /// Notes on each test whether the user has changed or deleted it.
    pub fn mark(edits: Option<&Self>, function: &mut FunctionRecord) {
        for test in &mut function.tests {
            test.is_users = edits.is_some_and(|edits| edits.touched.contains(&printed_name(test)));
        }
    }
}

impl Folder {
    /// `None` if the source's test files are as they were printed, or are to be overwritten.
    pub(super) fn edits_of(&self, source: &SourceRecord) -> Result<Option<Edits>, Error> {
        let Some(entry) = self.stored_entry_of(source).filter(|_| !self.policy.overwrites_edits) else {
            return Ok(None);
        };
        let (mut files, mut all_found) = (BTreeMap::new(), BTreeMap::new());
        for name in &entry.test_files {
            let (found, path) = (disk::look(&self.path, name)?, self.path.join(name));
            match (&found, self.stored.parts.get(name)) {
                (Found::File(now), Some(printed)) if self.stored.files.get(name) != Some(now) => {
                    let bytes = std::fs::read(&path).map_err(|cause| cause.to_string());
                    let edited = bytes.and_then(|bytes| Edited::new(&bytes, printed.clone()));
                    files
                        .insert(name.clone(), edited.map_err(|cause| Error::UnreadableEdit { path, cause })?);
                    all_found.insert(name.clone(), found);
                }
                _ => self.may_replace(name, &found)?,
            }
        }
        let all = entry.tests.iter().map(|test| likeness(&test.name));
        // The bodies are in the last file.
        let present = entry.test_files.last().and_then(|name| files.get(name)).map(Edited::untouched_tests);
        let (untouched, touched) = all.partition(|test| present.as_ref().is_none_or(|it| it.contains(test)));
        Ok((!files.is_empty()).then(|| Edits {
            entry: entry.clone(),
            files,
            found: all_found,
            untouched,
            touched,
        }))
    }

    /// The edges that the user's tests take for sure in the present code, if their file still builds.
    pub(super) fn covered_by_user(
        &self,
        project: &Project,
        bench: &Bench,
        edits: &Edits,
    ) -> Result<BTreeSet<EdgeId>, Error> {
        let mut texts = BTreeMap::new();
        for name in &edits.entry.test_files {
            let unedited =
                || Edited::new(&std::fs::read(self.path.join(name)).ok()?, Printed::default()).ok();
            let text = match edits.files.get(name) {
                Some(file) => Some(file.without(&edits.untouched)),
                None => unedited().map(|file| file.without(&edits.untouched)),
            };
            texts.extend(text.map(|text| (name.clone(), text)));
        }
        Ok(match check::trial(bench, &self.path, &edits.entry, &texts)? {
            Trial::Ran { counts: Ok(counts), .. } => Taken::of(project, &counts).surely,
            _ => BTreeSet::new(),
        })
    }

    /// Carries the edits into the files that have just been made for `file`, and runs those. Gives what they cover.
    pub(super) fn keep_edits(
        &mut self,
        project: &Project,
        bench: &Bench,
        file: &str,
        edits: &Edits,
    ) -> Result<Option<Taken>, Error> {
        let Some(index) = self.record.position(file) else { return Ok(None) };
        // With no test of ours left, the file stays as it is, and is the user's alone.
        let Some(entry) =
            self.entry_of(&self.record.sources[index]).filter(|it| !it.test_files.is_empty()).cloned()
        else {
            return Ok(None);
        };
        let path = self.path.join(edits.files.keys().next().unwrap_or(&entry.test_files[0]));
        if (entry.framework, &entry.test_files) != (edits.entry.framework, &edits.entry.test_files) {
            return Err(Error::Edited(path));
        }
        let mut texts = BTreeMap::new();
        for (name, text) in entry.test_files.iter().filter_map(|name| self.texts.get_key_value(name)) {
            let merged =
                edits.files.get(name).map(|file| file.renamed(&self.news.renames, text).merged(text));
            texts.insert(name.clone(), merged.as_ref().map_or(text.as_bytes(), |merged| &merged.0).to_vec());
            self.merged.extend(merged.map(|merged| (name.clone(), merged)));
        }

        self.edited.extend(edits.found.clone());

        let source = &mut self.record.sources[index];
        let tests = source.functions.iter().flat_map(|function| &function.tests);
        let ours: HashSet<_> = tests.filter(|test| !test.is_users).map(printed_name).collect();
        let mut doubt = |what: &str, why: &str| {
            self.news.warnings.push(format!("your edits to {} stay, but {what}: {why}", path.display()));
        };
        match check::trial(bench, &self.path, &entry, &texts)? {
            Trial::DoesNotBuild(errors) => Err(Error::EditsDoNotBuild { path, errors }),
            Trial::NotRun(why) => {
                doubt("were not run", &why);
                Ok(None)
            }
            Trial::Ran { tests, counts } => {
                let own = tests
                    .into_iter()
                    .filter(|it| it.verdict != Verdict::NotRun && !ours.contains(&likeness(&it.name)));
                source.own_tests =
                    own.map(|test| OwnTest { name: test.name, failure: test.output }).collect();
                Ok(counts
                    .map_err(|why| doubt("add no coverage", &why))
                    .ok()
                    .map(|it| Taken::of(project, &it)))
            }
        }
    }
}
