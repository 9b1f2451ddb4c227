//! Results as a CI system sees them: suites of checks that pass or fail.

use anyhow::Result;
use serde::Serialize;

use crate::template::render;

#[derive(Serialize)]
pub struct Suite {
    pub name: String,
    pub checks: Vec<Check>,
}

#[derive(Default, Serialize)]
pub struct Check {
    pub name: String,
    pub problem: Option<Problem>,
    /// Why it didn't run.
    pub skipped: Option<String>,
}

#[derive(Serialize)]
pub struct Problem {
    pub rule: Rule,
    /// Whether its first place is a line of the user's code, and not a file of ours.
    pub is_in_a_source: bool,
    /// The same for the same bug in a later run.
    pub identity: String,
    pub message: String,
    pub detail: String,
    /// Innermost first, and never empty.
    pub places: Vec<Place>,
}

/// A kind of problem.
#[derive(Serialize)]
pub struct Rule {
    /// Such as `out-of-bounds` or `black/meaning`.
    pub id: String,
    pub summary: String,
    pub description: &'static str,
    /// What to do about it, in Markdown that also reads as plain text.
    pub help: &'static str,
}

#[derive(Serialize)]
pub struct Place {
    pub file: String,
    pub line: u32,
    pub function: Option<String>,
}

impl Check {
    pub fn skipped(name: &str, reason: String) -> Self {
        Self { name: name.to_owned(), problem: None, skipped: Some(reason) }
    }
}

impl Suite {
    pub fn has_problems(&self) -> bool {
        self.problems().next().is_some()
    }

    pub fn tested_something(&self) -> bool {
        self.checks.iter().any(|check| check.skipped.is_none())
    }

    pub(crate) fn problems(&self) -> impl Iterator<Item = &Problem> {
        self.checks.iter().filter_map(|check| check.problem.as_ref())
    }
}

pub fn junit(suites: &[Suite]) -> Result<String> {
    render("junit", minijinja::context! { suites })
}
