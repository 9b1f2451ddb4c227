//! What was written for one source, and how to build it. `suite.json` stores it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::{FrameworkId, paths};

/// The tests and reproducers of one source.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    pub source: PathBuf,
    pub framework: FrameworkId,
    /// Where the compiler must run, for the paths in `flags`. Since format 2 it is the folder itself.
    pub directory: PathBuf,
    pub flags: Vec<String>,
    /// The way to the folder from the Ceedling project that runs these tests.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub in_ceedling: Option<PathBuf>,
    #[serde(flatten)]
    pub linkage: Linkage,
    /// The fingerprint of each source and header of its programs when the tests were written.
    pub included: BTreeMap<PathBuf, String>,
    /// They make one program.
    pub test_files: Vec<String>,
    pub tests: Vec<TestName>,
    pub reproducers: Vec<Reproducer>,
    /// If the tests are those of a whole program, its sources under test. The test file then includes none of them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub program: Vec<PathBuf>,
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
    #[serde(flatten)]
    pub linkage: Linkage,
}

/// What a program is made of, beside its own file, which includes the source under test.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Linkage {
    /// Each is compiled apart.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub linked: Vec<LinkedSource>,
    /// As flags for the linker, such as `-lm`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub libraries: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LinkedSource {
    pub source: PathBuf,
    /// Its own, and a `-D` for each function that the program replaces.
    pub flags: Vec<String>,
}

impl Linkage {
    /// Whether `cc` builds the program from its one file.
    pub fn is_alone(&self) -> bool {
        self.linked.is_empty()
    }

    /// The flags of the program's sources that concern the linker, and then its libraries.
    pub fn link_flags(&self, own_flags: &[String]) -> Vec<String> {
        const STARTS: [&str; 8] =
            ["-l", "-L", "-Wl,", "-pthread", "-fsanitize", "-fopenmp", "-no-pie", "--sysroot"];
        let mut flags = casesmith_cmodel::compile::flags::data_model(own_flags);
        let given = own_flags.iter().chain(self.linked.iter().flat_map(|linked| &linked.flags));
        for flag in
            given.filter(|flag| STARTS.iter().any(|start| flag.starts_with(start))).chain(&self.libraries)
        {
            if !flags.contains(flag) {
                flags.push(flag.clone());
            }
        }
        flags
    }
}

impl Entry {
    pub fn is_program(&self) -> bool {
        !self.program.is_empty()
    }

    pub fn tests_functions_of(&self, source: Option<&Path>) -> bool {
        !self.is_program() && Some(self.source.as_path()) == source
    }

    /// The files whose coverage counts.
    pub fn measured(&self) -> impl Iterator<Item = &PathBuf> {
        self.included.keys().filter(|file| !self.is_program() || self.program.contains(file))
    }

    /// That of the test program, and that of each reproducer.
    pub fn linkages(&self) -> impl Iterator<Item = &Linkage> {
        [&self.linkage].into_iter().chain(self.reproducers.iter().map(|reproducer| &reproducer.linkage))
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
    let bytes: Vec<u8> = bytes.iter().copied().filter(|&byte| byte != b'\r').collect();
    format!("{:016x}", casesmith_files::fnv(&bytes))
}
