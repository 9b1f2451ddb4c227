//! A findings folder that is open for writing.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use casesmith_files::Lock;
use rustc_hash::FxHashMap;

use super::finding::RECORD;
use super::{Baseline, FIXED, Finding, Findings, STATE_FILE, State, baseline, place, versioned_json};
use crate::Result;
use crate::error::cannot;

pub(crate) struct Store {
    root: PathBuf,
    _lock: Lock,
    pub state: State,
    findings: Vec<Finding>,
    /// From a tool and a signature or an alias to a finding.
    index: FxHashMap<(String, String), usize>,
    /// The findings whose record on disk is behind.
    unsaved: BTreeSet<usize>,
    writes_baseline: bool,
    notes: Vec<String>,
}

impl Store {
    /// Opens the folder, or makes it. If `known` is the folder's own baseline, that stays as it is.
    pub fn open(root: &Path, known: &Baseline) -> Result<Self> {
        fs::create_dir_all(root).map_err(cannot("make the folder", root))?;
        let lock = Lock::folder(root)?;
        let (state_file, baseline_file) = (root.join(STATE_FILE), root.join(baseline::FILE));
        place::refuse_links(root, &state_file)?;
        let state = if state_file.exists() { super::read_json(&state_file)? } else { State::default() };
        let findings = super::read_findings(root)?;
        findings.iter().try_for_each(|finding| place::refuse_links(root, &finding.folder.join(RECORD)))?;
        let fixed = super::read_findings(&root.join(FIXED)).unwrap_or_default();
        let is_ours = baseline::is_ours(&baseline_file, &[&findings[..], &fixed].concat());
        let is_in_use = known.is_read_from(&baseline_file);
        let left = (!is_ours && !is_in_use).then(|| {
            format!(
                "{} holds lines of your own, and stays as it is: remove it to get a new one",
                baseline_file.display()
            )
        });
        let mut store = Self {
            root: root.to_owned(),
            _lock: lock,
            state,
            findings,
            index: FxHashMap::default(),
            unsaved: BTreeSet::new(),
            writes_baseline: is_ours && !is_in_use,
            notes: left.into_iter().collect(),
        };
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
        finding.folder = place::free(&self.root, &finding.folder_in(Path::new("")));
        place::create(&self.root, &mut finding)?;
        self.findings.push(finding);
        self.index(self.findings.len() - 1);
        Ok(self.findings.len() - 1)
    }

    /// Joins another sighting to a finding, which keeps the case that is easier to read, unless the user has
    /// worked on its files.
    pub fn join(&mut self, place: usize, sighting: Finding) -> Result<()> {
        let finding = &mut self.findings[place];
        let replaces = sighting.is_plainer_than(finding) && place::may_replace(finding, &sighting.case);
        let old_files = finding.files.clone();
        if replaces {
            place::keep_if_unsure(finding)?;
        }
        finding.absorb(sighting, replaces);
        if replaces {
            place::replace(finding, &old_files)?;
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
        // A bug may come back and be fixed again, and the user may have kept notes on it.
        let aside = place::free(&self.root, &finding.folder_in(Path::new(FIXED)));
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
            casesmith_files::write(&finding.folder.join(RECORD), &versioned_json(finding))?;
        }
        if self.writes_baseline {
            casesmith_files::write(
                &self.root.join(baseline::FILE),
                baseline::text_of(&self.findings).as_bytes(),
            )?;
        }
        Ok(casesmith_files::write(&self.root.join(STATE_FILE), &versioned_json(&self.state))?)
    }

    pub fn close(mut self) -> Result<Findings> {
        self.save()?;
        super::sort(&mut self.findings);
        Ok(Findings { state: self.state, findings: self.findings, notes: self.notes })
    }

    fn index(&mut self, place: usize) {
        let finding = &self.findings[place];
        self.index.insert((finding.tool.clone(), finding.signature.clone()), place);
        for alias in &finding.aliases {
            self.index.entry((finding.tool.clone(), alias.clone())).or_insert(place);
        }
    }
}
