//! One distinct bug.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::text::{file_name, stable_hash};
use crate::{Result, Setup, ToolSpec};

pub(super) const RECORD: &str = "finding.json";
pub(super) const CASE: &str = "case.py";
pub(super) const REPRO: &str = "repro.py";
pub(super) const REPORT: &str = "report.md";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub tool: String,
    /// Such as `crash`, `meaning` or `round-trip`.
    pub property: String,
    /// With the tool, it identifies the finding.
    pub signature: String,
    /// Completes a sentence whose subject is the tool: "refuses valid code".
    pub summary: String,
    /// 0 is the most serious.
    pub rank: u8,
    /// How many programs hit it.
    pub count: u64,
    /// Seconds since 1970.
    pub found_at: u64,
    /// Seconds of hunting before it was found, over all the runs in its folder.
    pub found_after: f64,
    /// Of the tool, what it is built on, and Python.
    pub versions: BTreeMap<String, String>,
    /// The diff or the traceback.
    pub detail: String,
    /// False if time ran out first. The next run goes on with it.
    pub reduced: bool,
    /// The signatures of larger programs that were reduced to this one.
    pub aliases: BTreeSet<String>,
    pub setup: Setup,
    pub spec: ToolSpec,
    /// The bytes of `case.py`.
    #[serde(skip)]
    pub case: Vec<u8>,
    /// The text of `repro.py`.
    #[serde(skip)]
    pub repro: String,
    /// Where its files are.
    #[serde(skip)]
    pub folder: PathBuf,
}

impl Finding {
    pub(super) fn read(folder: &Path) -> Result<Self> {
        Ok(Self {
            case: super::read(&folder.join(CASE))?,
            repro: String::from_utf8_lossy(&super::read(&folder.join(REPRO))?).into_owned(),
            folder: folder.to_owned(),
            ..super::read_json(&folder.join(RECORD))?
        })
    }

    pub fn case_path(&self) -> PathBuf {
        self.folder.join(CASE)
    }

    pub fn repro_path(&self) -> PathBuf {
        self.folder.join(REPRO)
    }

    pub fn report_path(&self) -> PathBuf {
        self.folder.join(REPORT)
    }

    /// Its own signature, then its aliases.
    pub fn signatures(&self) -> impl Iterator<Item = &String> {
        std::iter::once(&self.signature).chain(&self.aliases)
    }

    pub(super) fn folder_in(&self, root: &Path) -> PathBuf {
        let name = format!("{}-{:08x}", file_name(&self.property), stable_hash(&self.signature) >> 32);
        root.join(file_name(&self.tool)).join(name)
    }

    /// Takes in another sighting of the same bug, and returns whether its case was the better one.
    pub(super) fn absorb(&mut self, mut other: Self) -> bool {
        let is_better =
            (!other.reduced, other.case.len(), &other.case) < (!self.reduced, self.case.len(), &self.case);
        if is_better {
            std::mem::swap(self, &mut other);
            // Its name and its place never change.
            std::mem::swap(&mut self.signature, &mut other.signature);
            std::mem::swap(&mut self.folder, &mut other.folder);
        }
        self.count = self.count.saturating_add(other.count);
        self.found_at = self.found_at.min(other.found_at);
        self.found_after = self.found_after.min(other.found_after);
        self.aliases.extend(other.aliases.into_iter().chain([other.signature]));
        self.aliases.remove(&self.signature);
        is_better
    }
}
