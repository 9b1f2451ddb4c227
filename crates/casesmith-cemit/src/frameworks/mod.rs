//! The test frameworks. Each is one file here, and one item of [`ALL`].

pub(crate) mod ceedling;
mod google_test;
mod plain;
mod unity;

use std::fmt;
use std::ops::Deref;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::build_line::BuildLine;
use crate::file::{Test, TestFile};
use crate::warnings::Trial;

/// The first is the default.
pub const ALL: [FrameworkId; 3] =
    [FrameworkId(&plain::Plain), FrameworkId(&unity::Unity), FrameworkId(&google_test::GoogleTest)];

pub trait Framework: Sync {
    /// As `--framework` and `suite.json` give it.
    fn name(&self) -> &'static str;

    /// The name and the text of each file of the test program. It learns the file's warnings from `trial`.
    fn files(&self, file: &mut TestFile, stem: &str, trial: &Trial, how: &BuildLine)
    -> Vec<(String, String)>;

    /// As the test program prints it.
    fn test_name(&self, file: &TestFile, test: &Test) -> String {
        file.c_name(test)
    }

    /// Whether its test file compiles the source as C++, where it can.
    fn is_cpp(&self) -> bool {
        false
    }

    fn needs(&self) -> Needs {
        Needs::default()
    }

    /// What a line of the test program's output says. The code under test may have left text at its start.
    fn read<'a>(&self, line: &'a str) -> Line<'a>;
}

/// What a test program is built with, beside the sources.
#[derive(Clone, Copy, Default)]
pub struct Needs {
    /// `unity.c` and `unity.h`, which the user provides.
    pub unity: bool,
    pub libraries: &'static [&'static str],
}

#[derive(Debug, PartialEq, Eq)]
pub enum Line<'a> {
    /// `reason` is what the line itself says of a failure.
    Verdict { test: &'a str, passed: bool, reason: &'a str },
    /// The program has run all its tests.
    Summary,
    /// The framework's own, and of no interest.
    Progress,
    /// From an assertion or the code under test.
    Other,
}

/// A framework, as a value that can be stored.
#[derive(Clone, Copy)]
pub struct FrameworkId(&'static dyn Framework);

impl FrameworkId {
    pub fn named(name: &str) -> Option<Self> {
        ALL.into_iter().find(|framework| framework.name() == name)
    }
}

impl Default for FrameworkId {
    fn default() -> Self {
        ALL[0]
    }
}

impl Deref for FrameworkId {
    type Target = dyn Framework;

    fn deref(&self) -> &Self::Target {
        self.0
    }
}

impl PartialEq for FrameworkId {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

impl Eq for FrameworkId {}

impl fmt::Debug for FrameworkId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.name())
    }
}

impl Serialize for FrameworkId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl<'de> Deserialize<'de> for FrameworkId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        Self::named(&name).ok_or_else(|| serde::de::Error::custom(format!("unknown framework `{name}`")))
    }
}

/// The verdict of a line that has one of two marks, for a pass and for a failure, before the test's name.
fn after_mark<'a>(line: &'a str, marks: [&str; 2]) -> Option<(&'a str, bool)> {
    let found = [true, false]
        .into_iter()
        .zip(marks)
        .filter_map(|(passed, mark)| Some((line.rsplit_once(mark)?.1, passed)));
    found.min_by_key(|(rest, _)| rest.len())
}
