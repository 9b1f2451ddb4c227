//! The results of `c check`, as checks.

use std::path::Path;

use casesmith_ctest::check::{Confirmation, ErrorCheck, Report, SuiteCheck, Verdict};

use crate::checks::{Check, Place, Problem, Rule, Suite};

fn failure(name: &str, kind: &str, place: Place, detail: &str) -> Check {
    let problem = Problem {
        rule: Rule {
            id: kind.into(),
            summary: kind.into(),
            description: "A stored test or reproducer fails in a native run.",
            help: "`casesmith c check` runs it again.",
        },
        is_in_a_source: false,
        identity: format!("{name} in {}", place.file),
        message: detail.lines().next().unwrap_or(kind).into(),
        detail: detail.into(),
        places: vec![place],
    };
    Check { name: name.into(), problem: Some(problem), skipped: None }
}

fn passed(name: &str) -> Check {
    Check { name: name.into(), ..Check::default() }
}

fn of_tests(suite: &SuiteCheck, folder: &Path) -> Suite {
    let file = folder.join(&suite.file);
    let text = String::from_utf8_lossy(&std::fs::read(&file).unwrap_or_default()).into_owned();
    let place = |name: &str| {
        let head = format!("{}{}", name.replace('.', ", "), if name.contains('.') { ")" } else { "(" });
        let line = (1..).zip(text.lines()).find(|(_, line)| line.contains(&head)).map_or(1, |found| found.0);
        Place { file: file.display().to_string(), line, function: None }
    };
    let tests = suite.tests.iter().map(|test| match test.verdict {
        Verdict::Passed => passed(&test.name),
        Verdict::Failed => {
            failure(&test.name, "failure", place(&test.name), test.output.as_deref().unwrap_or_default())
        }
        Verdict::NotRun => Check::skipped(
            &test.name,
            suite.not_run.clone().unwrap_or("an earlier test ended the program".into()),
        ),
    });
    let whole = [("build", &suite.build_error), ("sanitizers", &suite.sanitizer_report)];
    let whole =
        whole.into_iter().filter_map(|(name, text)| Some(failure(name, name, place("main"), text.as_ref()?)));
    Suite { name: suite.file.clone(), checks: tests.chain(whole).collect() }
}

fn of_error(error: &ErrorCheck) -> Check {
    let place = Place { file: error.file.display().to_string(), line: error.line, function: None };
    match error.confirmation {
        Confirmation::Gone => passed(&error.reproducer),
        _ => failure(&error.reproducer, &error.kind, place, &error.evidence),
    }
}

/// One for each test file, and one for the reproducers. A check fails just where the command's status is 1.
pub fn suites_of_check(report: &Report, folder: &Path) -> Vec<Suite> {
    let errors = Suite { name: "errors".into(), checks: report.errors.iter().map(of_error).collect() };
    let tests = report.suites.iter().map(|suite| of_tests(suite, folder));
    tests.chain((!errors.checks.is_empty()).then_some(errors)).collect()
}
