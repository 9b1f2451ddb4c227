//! A findings folder that is open for writing.

use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::finding::{CASE, RECORD, REPORT, REPRO};
use super::{FIXED, Finding, Findings, STATE_FILE, State, atomic, baseline, report, versioned_json};
use crate::error::cannot;
use crate::{Error, Result};

pub(crate) struct Store {
    root: PathBuf,
    /// The system lets go of it however we end.
    _lock: File,
    pub state: State,
    findings: Vec<Finding>,
    /// From a tool and a signature or an alias to a finding.
    index: FxHashMap<(String, String), usize>,
    /// The findings whose record on disk is behind.
    unsaved: BTreeSet<usize>,
}

impl Store {
    /// Opens the folder, or makes it.
    pub fn open(root: &Path) -> Result<Self> {
        fs::create_dir_all(root).map_err(cannot("make the folder", root))?;
        let lock = File::options()
            .create(true)
            .append(true)
            .open(root.join(".lock"))
            .map_err(cannot("write in", root))?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => Error::Busy(root.to_owned()),
            TryLockError::Error(cause) => cannot("lock", root)(cause),
        })?;
        let state_file = root.join(STATE_FILE);
        let state = if state_file.exists() { super::read_json(&state_file)? } else { State::default() };
        let findings = super::read_findings(root)?;
        let (index, unsaved) = (FxHashMap::default(), BTreeSet::new());
        let mut store = Self { root: root.to_owned(), _lock: lock, state, findings, index, unsaved };
        (0..store.findings.len()).for_each(|place| store.index(place));
        store.save()?;
        Ok(store)
    }

    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    pub fn of_tool<'a>(&'a self, tool: &'a str) -> impl Iterator<Item = &'a Finding> {
        self.findings.iter().filter(move |finding| finding.tool == tool)
    }

    /// The place of the finding that has one of these signatures, tried in order.
    pub fn find(&self, tool: &str, signatures: impl IntoIterator<Item = String>) -> Option<usize> {
        signatures.into_iter().find_map(|signature| self.index.get(&(tool.to_owned(), signature)).copied())
    }

    /// Counts more programs that hit a finding, and notes other signatures that it has.
    pub fn count(&mut self, place: usize, hits: u64, aliases: impl IntoIterator<Item = String>) {
        let finding = &mut self.findings[place];
        finding.count = finding.count.saturating_add(hits);
        let known = finding.aliases.len();
        finding.aliases.extend(aliases.into_iter().filter(|alias| *alias != finding.signature));
        if finding.aliases.len() > known {
            self.index(place);
        }
        self.unsaved.insert(place);
    }

    /// Writes a new finding at once, and returns its place.
    pub fn add(&mut self, mut finding: Finding) -> Result<usize> {
        finding.folder = finding.folder_in(&self.root);
        self.write(&finding)?;
        self.findings.push(finding);
        self.index(self.findings.len() - 1);
        Ok(self.findings.len() - 1)
    }

    /// Joins another sighting to a finding, which keeps the shortlex-smaller case.
    pub fn join(&mut self, place: usize, sighting: Finding) -> Result<()> {
        if self.findings[place].absorb(sighting) {
            self.write(&self.findings[place])?;
        }
        self.unsaved.insert(place);
        self.index(place);
        Ok(())
    }

    /// Moves a finding to where no reader looks. The findings after it change their places.
    pub fn set_aside(&mut self, place: usize) -> Result<Finding> {
        self.save()?;
        let mut finding = self.findings.remove(place);
        self.index.clear();
        (0..self.findings.len()).for_each(|place| self.index(place));
        let first = finding.folder_in(&self.root.join(FIXED));
        let mut aside = first.clone();
        // A bug may come back and be fixed again, and the user may have kept notes on it.
        for number in 2.. {
            if !aside.exists() {
                break;
            }
            aside = first.with_added_extension(number.to_string());
        }
        let moved = fs::create_dir_all(aside.parent().unwrap_or(&self.root))
            .and_then(|()| fs::rename(&finding.folder, &aside));
        moved.map_err(cannot("move", &finding.folder))?;
        finding.folder = aside;
        Ok(finding)
    }

    /// Brings the counts, the baseline and `hunt.json` up to date.
    pub fn save(&mut self) -> Result<()> {
        while let Some(place) = self.unsaved.pop_first() {
            let finding = &self.findings[place];
            atomic::write_file(&self.root, &finding.folder.join(RECORD), &versioned_json(finding))?;
        }
        atomic::write_file(
            &self.root,
            &self.root.join("baseline.txt"),
            baseline::text_of(&self.findings).as_bytes(),
        )?;
        atomic::write_file(&self.root, &self.root.join(STATE_FILE), &versioned_json(&self.state))
    }

    pub fn close(mut self) -> Result<Findings> {
        self.save()?;
        super::sort(&mut self.findings);
        Ok(Findings { state: self.state, findings: self.findings })
    }

    fn index(&mut self, place: usize) {
        let finding = &self.findings[place];
        self.index.insert((finding.tool.clone(), finding.signature.clone()), place);
        for alias in &finding.aliases {
            self.index.entry((finding.tool.clone(), alias.clone())).or_insert(place);
        }
    }

    fn write(&self, finding: &Finding) -> Result<()> {
        let (report, record) = (report::markdown(finding), versioned_json(finding));
        let files = [
            (CASE, &finding.case[..]),
            (REPRO, finding.repro.as_bytes()),
            (REPORT, report.as_bytes()),
            (RECORD, &record),
        ];
        atomic::write_folder(&self.root, &finding.folder, &files)
    }
}
