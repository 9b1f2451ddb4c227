//! The findings folder.
//!
//! ```text
//! hunt.json                     the format version, totals, and failures that wait to be reduced
//! baseline.txt                  every signature, for --baseline
//! TOOL/PROPERTY-HASH/           case.py, repro.py, report.md, finding.json; and the packages of a project
//! .fixed/TOOL/PROPERTY-HASH/    findings that a later run saw fixed
//! ```
//!
//! Files and findings appear and change by renaming, so a reader or a kill never sees half of one.

mod baseline;
mod cause;
mod finding;
mod merge;
mod place;
mod report;
mod state;
mod store;

use std::fs;
use std::path::{Path, PathBuf};

pub use baseline::Baseline;
pub use cause::Cause;
pub use finding::Finding;
pub use merge::merge;
pub(crate) use place::keep_copy;
pub use report::{Account, Transcript};
use serde::de::DeserializeOwned;
pub(crate) use state::Waiting;
pub use state::{State, ToolState};
pub(crate) use store::Store;

use crate::error::cannot;
use crate::{Error, Result};

/// The version of `hunt.json` and `finding.json`.
pub const FORMAT: u32 = 1;
const STATE_FILE: &str = "hunt.json";
const FIXED: &str = ".fixed";
const LARGEST_FILE: u64 = 256 << 20;

/// All that a findings folder holds.
#[derive(Clone, Debug, Default)]
pub struct Findings {
    pub state: State,
    /// The plausible ones first; then by tool, the most serious first.
    pub findings: Vec<Finding>,
    /// What the run that wrote it has to tell of the folder.
    pub notes: Vec<String>,
}

/// Reads a findings folder. A hunt may be writing to it.
pub fn load(folder: &Path) -> Result<Findings> {
    fs::metadata(folder).map_err(cannot("read", folder))?;
    if !folder.join(STATE_FILE).exists() {
        return Err(Error::NotAFolder(folder.to_owned()));
    }
    let state = read_json(&folder.join(STATE_FILE))?;
    Ok(Findings { state, findings: read_findings(folder)?, notes: Vec::new() })
}

fn read_findings(folder: &Path) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for tool in subfolders(folder)? {
        for home in subfolders(&tool)?.into_iter().filter(|home| home.join(finding::RECORD).exists()) {
            findings.push(Finding::read(&home)?);
        }
    }
    sort(&mut findings);
    Ok(findings)
}

fn sort(findings: &mut [Finding]) {
    findings.sort_by_cached_key(|finding| {
        (finding.remoteness(), finding.tool.clone(), finding.rank, finding.signature.clone())
    });
}

fn subfolders(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries: Vec<_> = fs::read_dir(folder).and_then(Iterator::collect).map_err(cannot("read", folder))?;
    let shown = entries.iter().filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    Ok(shown.map(fs::DirEntry::path).filter(|path| path.is_dir()).collect())
}

fn read(path: &Path) -> Result<Vec<u8>> {
    if fs::metadata(path).map_err(cannot("read", path))?.len() > LARGEST_FILE {
        return Err(Error::Damaged { path: path.to_owned(), reason: "it is larger than 256 MiB".into() });
    }
    fs::read(path).map_err(cannot("read", path))
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let damaged = |reason: String| Error::Damaged { path: path.to_owned(), reason };
    let value: serde_json::Value =
        serde_json::from_slice(&read(path)?).map_err(|error| damaged(error.to_string()))?;
    match value["format"].as_u64() {
        None => Err(damaged("it has no format version".into())),
        Some(found) if found > u64::from(FORMAT) => {
            Err(Error::NewerFormat { path: path.to_owned(), found, known: FORMAT })
        }
        Some(_) => {
            serde_json::from_value(value).map_err(|error| damaged(crate::text::visible(&error.to_string())))
        }
    }
}

/// A record as JSON, with the format version first.
fn versioned_json(record: &impl serde::Serialize) -> Vec<u8> {
    #[derive(serde::Serialize)]
    struct Versioned<'a, T> {
        format: u32,
        #[serde(flatten)]
        record: &'a T,
    }
    let mut json =
        serde_json::to_vec_pretty(&Versioned { format: FORMAT, record }).expect("its keys are strings");
    json.push(b'\n');
    json
}
