//! What was written for one source, and how to build it. `suite.json` stores it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::inclusion::Sources;
use super::{Framework, paths};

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
