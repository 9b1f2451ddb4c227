//! A program's tests as data, with all that it takes to print and build them.

use std::collections::BTreeSet;
use std::path::Path;

use casesmith_cemit::case::Fault;
use casesmith_cmodel::compile::{Source, flags};
use serde::{Deserialize, Serialize};

use crate::{Invocation, Outcome};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Suite {
    /// What the program is called in its tests.
    pub name: String,
    /// Each with its flags. The one with `main` is the first.
    pub sources: Vec<(String, Vec<String>)>,
    /// How many of them, from the first, are under test. The others are only linked.
    pub tested: usize,
    /// The project's own.
    pub headers: BTreeSet<String>,
    /// The functions of the C library that the tests replace.
    pub replaced: BTreeSet<String>,
    pub libraries: Vec<String>,
    /// Whether it can open, make or remove a file by its name.
    pub uses_paths: bool,
    pub tests: Vec<Test>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Test {
    pub name: String,
    pub given: Invocation,
    pub ending: Ending,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Outcome(Outcome),
    Error(Fault),
}

impl Suite {
    pub fn source(&self, index: usize) -> Source {
        let (path, flags) = &self.sources[index];
        Source { path: path.into(), flags: flags.clone() }
    }

    /// Changes each path but those in flags.
    pub fn map_paths(&mut self, mut change: impl FnMut(&mut String)) {
        self.sources.iter_mut().for_each(|(path, _)| change(path));
        let headers = std::mem::take(&mut self.headers).into_iter().map(|mut path| {
            change(&mut path);
            path
        });
        self.headers = headers.collect();
        for test in &mut self.tests {
            if let Ending::Error(fault) = &mut test.ending {
                change(&mut fault.file);
            }
        }
    }

    /// For flags whose paths start from `base`.
    pub fn map_flags(&mut self, base: &Path, change: impl Fn(&Path) -> String) {
        for (_, own) in &mut self.sources {
            *own = flags::map_paths(own, base, &change);
        }
    }
}

impl Test {
    pub fn error(&self) -> Option<&Fault> {
        match &self.ending {
            Ending::Error(fault) => Some(fault),
            Ending::Outcome(_) => None,
        }
    }

    pub fn outcome(&self) -> Option<&Outcome> {
        match &self.ending {
            Ending::Outcome(outcome) => Some(outcome),
            Ending::Error(_) => None,
        }
    }

    /// In the notation of a report: `(fold -w 3 < "apple") => "app\nle", exit(0)`.
    pub fn text(&self, program: &str) -> String {
        let ending = match &self.ending {
            Ending::Outcome(outcome) => outcome.describe(&self.given),
            Ending::Error(fault) => format!("{} at {}:{}", fault.kind, fault.file, fault.line),
        };
        format!("({}) => {ending}", self.given.command_line(program))
    }
}
