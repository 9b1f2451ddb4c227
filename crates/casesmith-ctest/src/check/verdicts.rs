//! Reads from a test program's output which tests passed.

use std::collections::BTreeMap;

use casesmith_cemit::entry::Entry;
use casesmith_cemit::frameworks::Line;
use casesmith_cnative::excerpt;
use casesmith_process::Finished;
use serde::Serialize;

#[derive(Clone, Debug, Serialize)]
pub struct TestResult {
    pub name: String,
    pub function: String,
    pub verdict: Verdict,
    /// What a failing test printed: the expected and the actual value.
    pub output: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Passed,
    Failed,
    /// An earlier test ended the program, or it was not safe to run.
    NotRun,
}

/// Why a native run differs from the prediction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Blame {
    Casesmith,
    SourceChanged,
    TestEdited,
}

fn result(entry: &Entry, name: &str, verdict: Verdict, output: Option<String>) -> TestResult {
    let known = entry.tests.iter().find(|test| test.name == name);
    let function = known.map(|test| test.function.clone()).unwrap_or_default();
    TestResult { name: name.to_owned(), function, verdict, output }
}

pub fn none_run(entry: &Entry) -> Vec<TestResult> {
    entry.tests.iter().map(|test| result(entry, &test.name, Verdict::NotRun, None)).collect()
}

/// The tests in the order in which they ran, the user's own included, and then those that gave no verdict.
///
/// The code under test writes to the same stream, and may print what looks like a verdict. But a test's own verdict
/// follows all that the test prints, and only the framework decides the program's exit status.
pub fn read(entry: &Entry, run: &Finished) -> Vec<TestResult> {
    let stdout = String::from_utf8_lossy(&run.stdout);
    let lines: Vec<(&str, Line)> = stdout.lines().map(|line| (line, entry.framework.read(line))).collect();
    let last = |wanted: fn(&Line) -> bool| lines.iter().rposition(|(_, line)| wanted(line));
    let reached_end = matches!(run.end, casesmith_process::End::Exited(_))
        && last(|line| *line == Line::Summary) > last(|line| matches!(line, Line::Verdict { .. }));
    let has_failures = !(reached_end && run.end.is_success());
    let mut places = BTreeMap::new();
    for (place, (_, line)) in lines.iter().enumerate() {
        if let Line::Verdict { test, passed, .. } = line
            && (*passed || has_failures)
        {
            places.insert(*test, place);
        }
    }

    let (mut results, mut printed) = (Vec::new(), String::new());
    for (place, (text, line)) in lines.iter().enumerate() {
        match *line {
            Line::Verdict { test, passed, reason } if places.get(test) == Some(&place) => {
                let output = (!passed).then(|| excerpt(&[&printed, reason].concat()));
                results.push(result(
                    entry,
                    test,
                    if passed { Verdict::Passed } else { Verdict::Failed },
                    output,
                ));
                printed.clear();
            }
            Line::Progress => {}
            _ => printed.extend([text, "\n"]),
        }
    }
    let ending = Some(excerpt(&format!("{printed}the program {}\n{}", run.end, run.stderr)));
    let silent: Vec<_> = entry.tests.iter().filter(|test| !places.contains_key(test.name.as_str())).collect();
    match silent.split_first() {
        // A program that reached its end has no silent tests, but those that the user has taken out.
        Some((first, rest)) if !reached_end => {
            results.push(result(entry, &first.name, Verdict::Failed, ending));
            results.extend(rest.iter().map(|test| result(entry, &test.name, Verdict::NotRun, None)));
        }
        _ if !run.end.is_success() && results.iter().all(|test| test.verdict == Verdict::Passed) => {
            results.push(result(entry, "(the program's end)", Verdict::Failed, ending));
        }
        _ => {}
    }
    results
}
