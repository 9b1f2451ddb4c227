//! The generator of valid programs.

#![allow(clippy::unwrap_used, reason = "clippy does not count helpers as tests")]

mod features;
mod language;
mod nodes;
mod options;
mod shrinking;

use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use casesmith_choice::Source;
use casesmith_pygen::{Options, Program, Version, valid};
use serde::Deserialize;
use serde_json::json;

fn options(target: &str) -> Options {
    Options::new(target.parse().unwrap())
}

fn programs(options: &Options, seeds: std::ops::Range<u64>) -> Vec<Program> {
    options.validate().unwrap();
    seeds.map(|seed| valid::generate(&mut Source::random(seed), options)).collect()
}

/// Every supported interpreter that is installed.
pub fn interpreters() -> impl Iterator<Item = (Version, PathBuf)> {
    Version::all().filter_map(|version| Some((version, casesmith_testkit::python(version.minor())?)))
}

/// The interpreter that has LibCST.
fn tools_interpreter() -> (Version, PathBuf) {
    let python = casesmith_testkit::required("python3");
    (ask::<String>(&python, "version", &json!(null)).parse().unwrap(), python)
}

/// Calls a function of `oracle.py`.
fn ask<T: serde::de::DeserializeOwned>(python: &Path, function: &str, argument: &serde_json::Value) -> T {
    let mut child = Command::new(python)
        .args(["-c", include_str!("oracle.py"), function])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(argument.to_string().as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{} ended with {}", python.display(), output.status);
    serde_json::from_slice(&output.stdout).unwrap()
}

/// What an interpreter sees in a program.
#[derive(Deserialize)]
pub struct Facts {
    error: Option<String>,
    pub nodes: usize,
    /// The most nodes of one class on a path from the root.
    nesting: usize,
    pub classes: BTreeSet<String>,
}

/// Panics unless every program compiles, to the same tree from its text as from its bytes.
pub fn compile(python: &Path, programs: &[Program]) -> Vec<Facts> {
    let request: Vec<_> = programs
        .iter()
        .map(|program| {
            let bytes = (program.bytes() != program.text().as_bytes()).then(|| program.bytes());
            json!([program.text(), bytes, program.start.mode()])
        })
        .collect();
    let facts: Vec<Facts> = ask(python, "facts", &json!(request));
    assert_eq!(facts.len(), programs.len());
    for (program, facts) in programs.iter().zip(&facts) {
        assert_eq!(facts.error, None, "{} refused {:?}", python.display(), program.text());
    }
    facts
}
