//! `suite.json`: what casesmith wrote into a folder, and how to build it.

use std::collections::BTreeMap;
use std::io;
use std::path::{Component, Path, PathBuf};

pub use casesmith_cemit::entry::{Entry, Reproducer, fingerprint, for_language};
use serde::{Deserialize, Serialize};

use super::disk;
use super::edits::Printed;
use super::record::Record;

pub const FILE_NAME: &str = "suite.json";
const FORMAT: u32 = 2;

/// Every path in it starts from the folder.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Manifest {
    pub format_version: u32,
    pub suites: Vec<Entry>,
    /// The [`fingerprint`] of each file as it was written.
    pub files: BTreeMap<String, String>,
    /// For each test file, what tells the user's edits from the rest.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) parts: BTreeMap<String, Printed>,
    /// Format 1 had none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) record: Option<Record>,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: io::Error },
    #[error(
        "{} is damaged, or not casesmith's ({cause}); restore it, choose another folder, \
         or overwrite it with `casesmith c gen --force`",
        path.display()
    )]
    Damaged { path: PathBuf, cause: String },
    #[error("{} has format {found}, and this casesmith reads format {FORMAT}; upgrade casesmith", path.display())]
    TooNew { path: PathBuf, found: u64 },
    #[error("a run has not finished writing to {}; if it was killed, the next `casesmith c gen` there will", .0.display())]
    Unfinished(PathBuf),
}

impl Default for Manifest {
    fn default() -> Self {
        Self {
            format_version: FORMAT,
            suites: Vec::new(),
            files: BTreeMap::new(),
            parts: BTreeMap::new(),
            record: None,
        }
    }
}

impl Manifest {
    /// `None` if the folder has none.
    pub fn read(folder: &Path) -> Result<Option<Self>, Error> {
        let path = folder.join(FILE_NAME);
        if disk::is_unfinished(folder) {
            return Err(Error::Unfinished(folder.to_owned()));
        }
        match std::fs::read(&path) {
            Ok(bytes) => Self::parse(&bytes, path).map(Some),
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(cause) => Err(Error::Unreadable { path, cause }),
        }
    }

    fn parse(bytes: &[u8], path: PathBuf) -> Result<Self, Error> {
        let damaged = |cause: String| Error::Damaged { path: path.clone(), cause };
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let Header { format_version: found } =
            serde_json::from_slice(bytes).map_err(|cause| damaged(cause.to_string()))?;
        if found > FORMAT.into() {
            return Err(Error::TooNew { path, found });
        }
        let manifest: Self = serde_json::from_slice(bytes).map_err(|cause| damaged(cause.to_string()))?;
        let stems = manifest
            .record
            .iter()
            .flat_map(|record| &record.sources)
            .filter_map(|source| source.stem.as_ref());
        let names = manifest.files.keys().chain(manifest.suites.iter().flat_map(Entry::files));
        let stray = names
            .filter(|name| !is_inside(name))
            .chain(stems.filter(|stem| stem.contains('/')))
            .next()
            .cloned();
        stray.map_or(Ok(manifest), |name| Err(damaged(format!("{name:?} is outside the folder"))))
    }

    pub fn to_json(&self) -> serde_json::Result<String> {
        Ok(serde_json::to_string_pretty(self)? + "\n")
    }
}

#[derive(Deserialize)]
struct Header {
    format_version: u64,
}

/// Files get replaced and removed by their stored names, so one must never lead out of the folder.
pub(super) fn is_inside(name: &str) -> bool {
    Path::new(name).components().all(|part| matches!(part, Component::Normal(_)))
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};

    use super::*;

    const SAMPLE: &str = include_str!("../../tests/samples/suite-format-1.json");

    fn parse(text: &[u8]) -> Result<Manifest, Error> {
        Manifest::parse(text, FILE_NAME.into())
    }

    #[test]
    fn format_1_is_read_and_written_unchanged() {
        assert_eq!(parse(SAMPLE.as_bytes()).unwrap().to_json().unwrap(), SAMPLE);
        assert_eq!(fingerprint(b"a\r"), "af63dc4c8601ec8c");
    }

    #[test]
    fn a_newer_format_and_a_name_outside_the_folder_are_refused() {
        assert!(matches!(parse(br#"{"format_version": 3}"#), Err(Error::TooNew { found: 3, .. })));
        let escaping = SAMPLE.replace("errors/", "../");
        assert!(parse(escaping.as_bytes()).unwrap_err().to_string().contains("outside the folder"));
    }

    #[test]
    fn damage_is_an_error_and_never_a_panic() {
        let mut random = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(1);
        let refused = (0..2000).filter(|_| {
            let mut bytes = SAMPLE.as_bytes().to_vec();
            let start = random.random_range(0..bytes.len());
            let end = bytes.len().min(start + random.random_range(0..9));
            bytes.splice(start..end, [random.random()]);
            parse(&bytes).is_err()
        });
        assert!(refused.count() > 1000);
    }
}
