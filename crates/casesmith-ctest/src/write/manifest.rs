//! `suite.json`: what casesmith wrote into a folder, and how to build it.

use std::collections::BTreeMap;
use std::io;
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::inclusion::Sources;
use super::{Framework, paths};

pub const FILE_NAME: &str = "suite.json";
const FORMAT: u32 = 1;

/// Every path in it starts from the folder.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Manifest {
    pub format_version: u32,
    pub suites: Vec<Entry>,
    /// The [`fingerprint`] of each file as it was written.
    pub files: BTreeMap<String, String>,
}

/// The tests and reproducers of one source.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    pub source: PathBuf,
    pub framework: Framework,
    /// Where the compiler must run, for the paths in `flags`.
    pub directory: PathBuf,
    pub flags: Vec<String>,
    /// The fingerprint of each included source and header when the tests were written.
    pub included: BTreeMap<PathBuf, String>,
    /// They make one program.
    pub test_files: Vec<String>,
    pub tests: Vec<TestName>,
    pub reproducers: Vec<Reproducer>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestName {
    pub function: String,
    /// As the test program prints it.
    pub name: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reproducer {
    pub path: String,
    pub function: String,
    pub kind: String,
    pub file: PathBuf,
    pub line: u32,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: io::Error },
    #[error("{} is damaged ({cause}); write the suite again with `casesmith c gen --force`", path.display())]
    Damaged { path: PathBuf, cause: String },
    #[error("{} has format {found}, and this casesmith reads format {FORMAT}; upgrade casesmith", path.display())]
    TooNew { path: PathBuf, found: u64 },
}

impl Default for Manifest {
    fn default() -> Self {
        Self { format_version: FORMAT, suites: Vec::new(), files: BTreeMap::new() }
    }
}

impl Manifest {
    /// `None` if the folder has none.
    pub fn read(folder: &Path) -> Result<Option<Self>, Error> {
        let path = folder.join(FILE_NAME);
        match std::fs::read(&path) {
            Ok(bytes) => Self::parse(&bytes, path).map(Some),
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(cause) => Err(Error::Unreadable { path, cause }),
        }
    }

    fn parse(bytes: &[u8], path: PathBuf) -> Result<Self, Error> {
        let damaged = |cause: String| Error::Damaged { path: path.clone(), cause };
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let json: serde_json::Value =
            serde_json::from_slice(bytes).map_err(|cause| damaged(cause.to_string()))?;
        if let Some(found) = json
            .get("format_version")
            .and_then(serde_json::Value::as_u64)
            .filter(|&found| found > FORMAT.into())
        {
            return Err(Error::TooNew { path, found });
        }
        let manifest: Self = serde_json::from_value(json).map_err(|cause| damaged(cause.to_string()))?;
        // Stale files get removed, so a name must never lead out of the folder.
        let escapes =
            |name: &&String| !Path::new(name).components().all(|part| matches!(part, Component::Normal(_)));
        let stray =
            manifest.files.keys().chain(manifest.suites.iter().flat_map(Entry::files)).find(escapes).cloned();
        stray.map_or(Ok(manifest), |name| Err(damaged(format!("{name:?} is outside the folder"))))
    }

    pub fn to_json(&self) -> io::Result<String> {
        Ok(serde_json::to_string_pretty(self)? + "\n")
    }
}

impl Entry {
    /// For the tests of `unit`, which include the sources of the units in `included`.
    pub(super) fn new(
        folder: &Path,
        sources: &Sources,
        unit: usize,
        included: &[usize],
        framework: Framework,
    ) -> Self {
        let source = &sources.files[unit];
        let mut entry = Self {
            source: paths::relative(folder, &source.path),
            framework,
            directory: ".".into(),
            flags: source.flags.clone(),
            included: BTreeMap::new(),
            test_files: Vec::new(),
            tests: Vec::new(),
            reproducers: Vec::new(),
        };
        let mut flag_lists = vec![&source.flags];
        for (other, headers) in included.iter().map(|&unit| (&sources.files[unit], &sources.headers[unit])) {
            for path in headers.found.iter().chain([&other.path]) {
                let print = fingerprint(&std::fs::read(path).unwrap_or_default());
                entry.included.insert(paths::relative(folder, path), print);
            }
            if !flag_lists.contains(&&other.flags) {
                flag_lists.push(&other.flags);
                // The last flag wins, and those of the source under test must.
                entry.flags.splice(0..0, other.flags.iter().cloned());
            }
        }
        if !entry.flags.is_empty() {
            entry.directory = paths::relative(folder, Path::new("."));
        }
        entry
    }

    pub fn files(&self) -> impl Iterator<Item = &String> {
        self.test_files.iter().chain(self.reproducers.iter().map(|reproducer| &reproducer.path))
    }
}

/// The flags that suit the file's language: C++ has standards of its own.
pub fn for_language<'a>(flags: &'a [String], file: &Path) -> impl Iterator<Item = &'a String> + use<'a> {
    let is_c = paths::is_c(file);
    flags.iter().filter(move |flag| {
        is_c || !(flag.starts_with("-std=") || matches!(flag.as_str(), "-ansi" | "-ffreestanding"))
    })
}

/// Tells an edited file from an untouched one: FNV-1a, which is the same in every release. It ignores carriage
/// returns, which a checkout may add.
pub fn fingerprint(bytes: &[u8]) -> String {
    let step = |hash: u64, byte: &u8| (hash ^ u64::from(*byte)).wrapping_mul(0x0100_0000_01b3);
    format!("{:016x}", bytes.iter().filter(|&&byte| byte != b'\r').fold(0xcbf2_9ce4_8422_2325, step))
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
        assert!(matches!(parse(br#"{"format_version": 2}"#), Err(Error::TooNew { found: 2, .. })));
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
