//! What a run found: the JSON of `--format json` and of `report.json`.
//!
//! It holds no times, so a run that no time limit cut short gives the same report again.

mod contrast;
mod gaps;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub use casesmith_cemit::case::Fault;
pub use casesmith_cplan::api::Fact;
use casesmith_symex::ErrorKind;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::value::RawValue;

pub(crate) use self::contrast::{contrast, expectation};
pub(crate) use self::gaps::explain;

pub const FILE_NAME: &str = "report.json";

/// Fields may be added within a version. None is removed or changes its meaning.
pub const FORMAT_VERSION: u32 = 1;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Report {
    pub format_version: u32,
    pub seed: u64,
    pub sources: Vec<SourceReport>,
    pub functions: Vec<FunctionReport>,
    /// Functions that could not be called.
    pub skipped: Vec<Skipped>,
    pub coverage: Vec<FileCoverage>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SourceReport {
    /// Like every path in a report, it is relative to the folder of the run if it lies inside that.
    pub file: String,
    pub flags: Vec<String>,
    /// The tests in its file that the user has edited or added.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub own_tests: Vec<OwnTest>,
}

impl SourceReport {
    pub fn new(file: String, flags: &[String]) -> Self {
        Self { file, flags: flags.to_vec(), own_tests: Vec::new() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct OwnTest {
    pub name: String,
    /// What it printed, if it fails.
    pub failure: Option<String>,
}

/// A stored test that the code no longer passes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ChangedResult {
    pub test: String,
    /// The arguments, in the paper's notation.
    pub call: String,
    pub old: String,
    pub new: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FunctionReport {
    pub name: String,
    pub file: String,
    pub line: u32,
    /// Every path that the shapes allow was followed to its end.
    pub complete: bool,
    pub paths: u64,
    /// Each list of arguments that was explored, in the notation of `--args`.
    pub shapes: Vec<String>,
    /// The score N of Yakimov et al. for the tests' strings, if they have any.
    pub readability: Option<f64>,
    /// Why it is not complete.
    pub cuts: Vec<CutReport>,
    /// What was learnt of how to call it, each with its evidence.
    #[serde(default)]
    pub facts: Vec<Fact>,
    /// The undefined functions whose results the tests make up.
    pub stubs: Vec<String>,
    /// Errors that only inputs of our own guessing provoke. They get no test and don't affect the exit status.
    pub doubtful_errors: Vec<DoubtfulError>,
    /// Errors that the executor found and no native run showed. They too get no test and don't affect the status.
    #[serde(default)]
    pub unconfirmed_errors: Vec<UnconfirmedError>,
    /// Where native runs contradicted the executor.
    #[serde(default)]
    pub mispredictions: Vec<Misprediction>,
    /// The tests that are left out because they could not be run.
    #[serde(default)]
    pub not_run: Vec<NotRun>,
    /// Its tests that fail, and stay until `--accept`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub changed_results: Vec<ChangedResult>,
    pub tests: Vec<TestReport>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct UnconfirmedError {
    pub kind: String,
    pub file: String,
    pub line: u32,
    pub message: String,
    /// The arguments, in the paper's notation.
    pub text: String,
    pub reason: String,
    /// No native run could judge it, though one on another machine might.
    #[serde(skip)]
    pub is_untried: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Misprediction {
    /// The test as it was predicted, in the paper's notation.
    pub text: String,
    pub action: Action,
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    /// A check now expects what the native runs found.
    Corrected,
    /// A check is gone.
    Unasserted,
    /// The whole test is gone.
    Dropped,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct NotRun {
    pub tests: usize,
    pub reason: String,
}

/// It is written as the JSON that it was made from, which keeps 128-bit numbers whole.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(try_from = "Box<RawValue>")]
pub struct TestReport {
    pub name: String,
    /// In the paper's notation: `("house", "red") => "red"`.
    pub text: String,
    pub error: Option<Fault>,
    /// The fields above, with `inputs`, `returns`, `changed` and the other concrete values.
    pub json: Box<RawValue>,
}

impl TryFrom<Box<RawValue>> for TestReport {
    type Error = serde_json::Error;

    fn try_from(json: Box<RawValue>) -> serde_json::Result<Self> {
        #[derive(Deserialize)]
        struct Fields {
            name: String,
            text: String,
            error: Option<Fault>,
        }
        let Fields { name, text, error } = serde_json::from_str(json.get())?;
        Ok(Self { name, text, error, json })
    }
}

impl Serialize for TestReport {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.json.serialize(serializer)
    }
}

impl PartialEq for TestReport {
    fn eq(&self, other: &Self) -> bool {
        self.json.get() == other.json.get()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct DoubtfulError {
    pub kind: String,
    pub file: String,
    pub line: u32,
    /// What was guessed.
    pub doubt: String,
}

/// Paths that were not followed to their end.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CutReport {
    /// `unsupported`, `solver`, `concretized`, `steps`, `call-depth`, `memory`, `paths` or `time`.
    pub reason: String,
    pub detail: String,
    pub file: Option<String>,
    pub line: Option<u32>,
    pub count: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Skipped {
    pub name: String,
    pub file: String,
    pub line: u32,
    pub reason: String,
}

/// The lines of one file that hold code. Each is either covered or uncovered.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileCoverage {
    pub file: String,
    /// Of the text that the numbers of the lines refer to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fingerprint: Option<String>,
    /// The lines that a passing test runs.
    pub covered: Vec<u32>,
    pub uncovered: Vec<UncoveredLine>,
    /// The same lines, in regions.
    #[serde(default)]
    pub gaps: Vec<Gap>,
}

/// Uncovered lines in a row that one condition blocks.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Gap {
    pub first_line: u32,
    pub last_line: u32,
    /// How many of them hold code.
    pub lines: usize,
    pub function: String,
    /// That of its first line.
    pub reason: String,
    /// `None` if no test calls the function, or a call before the region never returns.
    pub condition: Option<Condition>,
    /// The setting, the inputs or the fake that would let a test reach it.
    pub advice: String,
}

/// The last decision that tests make on their way to a gap.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Condition {
    pub line: u32,
    pub text: String,
}

impl FileCoverage {
    /// With no lines yet, for the file as it is now.
    pub fn new(file: String) -> Self {
        let fingerprint = std::fs::read(&file).ok().map(|bytes| casesmith_cemit::entry::fingerprint(&bytes));
        Self { file, fingerprint, ..Self::default() }
    }

    /// Whether the file is known to have changed since.
    pub fn is_outdated(&self) -> bool {
        self.fingerprint.is_some() && self.fingerprint != Self::new(self.file.clone()).fingerprint
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct UncoveredLine {
    pub line: u32,
    pub function: String,
    /// `infeasible`, `error`, `not-called`, `unconfirmed`, or the reason of a cut.
    pub reason: String,
    pub detail: String,
}

#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error("cannot read {}: {cause}", .path.display())]
    Unreadable { path: PathBuf, cause: std::io::Error },
    #[error("{} is not a report of `casesmith c gen`: {cause}", .path.display())]
    Malformed { path: PathBuf, cause: serde_json::Error },
    #[error("{} has format version {version}, which needs a newer casesmith", .path.display())]
    Newer { path: PathBuf, version: u32 },
}

impl Report {
    /// Says what blocks the lines that are not covered.
    pub fn explain_gaps(&mut self, project: &crate::pipeline::Project) {
        explain(
            project,
            &self.functions.iter().map(|function| function.name.as_str()).collect(),
            &mut self.coverage,
        );
    }

    /// Reads a `report.json`, given the file or its folder.
    pub fn load(path: &Path) -> Result<Self, LoadError> {
        #[derive(Deserialize)]
        struct Header {
            format_version: u32,
        }
        let path = if path.is_dir() { path.join(FILE_NAME) } else { path.to_owned() };
        let text =
            std::fs::read(&path).map_err(|cause| LoadError::Unreadable { path: path.clone(), cause })?;
        let malformed = |cause| LoadError::Malformed { path: path.clone(), cause };
        match serde_json::from_slice::<Header>(&text).map_err(malformed)?.format_version {
            ..=FORMAT_VERSION => serde_json::from_slice(&text).map_err(malformed),
            version => Err(LoadError::Newer { path, version }),
        }
    }

    /// Each distinct error, with the first function and test that provoke it. Memory errors on plausible
    /// inputs come first, and overflows on extreme numbers last.
    pub fn errors(&self) -> Vec<(&FunctionReport, &TestReport, &Fault)> {
        let mut first = BTreeMap::new();
        for function in &self.functions {
            for (test, error) in function.tests.iter().filter_map(|test| Some((test, test.error.as_ref()?))) {
                first.entry((&error.file, error.line, &error.kind)).or_insert((function, test, error));
            }
        }
        let mut errors: Vec<_> = first.into_values().collect();
        errors.sort_by_cached_key(|(_, test, error)| {
            let gravity = ErrorKind::ALL.iter().position(|kind| kind.name() == error.kind);
            let arguments = test.text.split(" => ").next().unwrap_or_default();
            let is_extreme =
                arguments.split(|next: char| !next.is_ascii_digit()).any(|digits| digits.len() > 6);
            (is_extreme, gravity)
        });
        errors
    }

    /// How many lines are covered, and how many hold code.
    pub fn line_counts(&self) -> (usize, usize) {
        let covered = self.coverage.iter().map(|file| file.covered.len()).sum();
        (covered, covered + self.coverage.iter().map(|file| file.uncovered.len()).sum::<usize>())
    }
}
