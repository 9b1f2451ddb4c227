//! The report of `c gen`, as a page and as checks.

use std::collections::BTreeMap;
use std::fmt::Write;

use anyhow::Result;
use casesmith_ctest::report::{Fault, FileCoverage, FunctionReport, Report, TestReport};
use minijinja::{Value, context};

use super::Results;
use super::checks::{Check, Place, Problem, Suite};
use super::template::render;

/// `--all-paths` can give more tests than a browser can lay out. The page says how many it leaves out.
const MOST_TESTS_SHOWN: usize = 200;

type Errors<'a> = [(&'a FunctionReport, &'a TestReport, &'a Fault)];

impl Results for Report {
    fn page(&self) -> Result<String> {
        let errors = self.errors();
        let anchor = |file: &str, line: u32| {
            let number = self.coverage.iter().position(|coverage| coverage.file == file);
            number.map(|number| format!("line-{number}-{line}"))
        };
        let functions = self.functions.iter().map(|function| {
            let tests = function.tests.iter().take(MOST_TESTS_SHOWN);
            context! {
                name => function.name,
                anchor => anchor(&function.file, function.line),
                complete => function.complete,
                paths => function.paths,
                shapes => function.shapes,
                stubs => function.stubs,
                cuts => Value::from_serialize(&function.cuts),
                doubtful_errors => Value::from_serialize(&function.doubtful_errors),
                test_count => function.tests.iter().filter(|test| test.error.is_none()).count(),
                unlisted => function.tests.len().saturating_sub(MOST_TESTS_SHOWN),
                tests => tests.map(|test| context! { name => test.name, text => test.text, error => test.error }).collect::<Value>(),
            }
        });
        let listed_errors = errors.iter().map(|(function, test, error)| {
            context! { anchor => anchor(&error.file, error.line), ..error_values(function, test, error) }
        });
        let (covered, lines) = self.line_counts();
        let values = context! {
            covered,
            lines,
            sources => self.sources.iter().map(|source| source.file.as_str()).collect::<Value>(),
            functions => functions.collect::<Value>(),
            skipped => Value::from_serialize(&self.skipped),
            errors => listed_errors.collect::<Value>(),
            files => self.coverage.iter().map(|file| listing(file, &errors)).collect::<Value>(),
        };
        render("c", values)
    }

    fn suites(&self) -> Vec<Suite> {
        let explored = self.functions.iter().map(|function| {
            let tests = function.tests.iter().map(|test| check(function, test));
            let cuts = function
                .cuts
                .iter()
                .map(|cut| Check::skipped(&format!("cut short: {}", cut.reason), cut.detail.clone()));
            Suite { name: function.name.clone(), checks: tests.chain(cuts).collect() }
        });
        let skipped = self.skipped.iter().map(|function| Suite {
            name: function.name.clone(),
            checks: vec![Check::skipped(&function.name, function.reason.clone())],
        });
        explored.chain(skipped).collect()
    }
}

fn error_values(function: &FunctionReport, test: &TestReport, error: &Fault) -> Value {
    context! { call => format!("{}{}", function.name, test.text), ..Value::from_serialize(error) }
}

/// A source file line by line. If it can't be read any more, only the lines that there is news of.
fn listing(file: &FileCoverage, errors: &Errors<'_>) -> Value {
    let source = std::fs::read(&file.file);
    let text = source.as_deref().map(casesmith_text::decode).unwrap_or_default();
    let uncovered: BTreeMap<_, _> = file.uncovered.iter().map(|line| (line.line, line)).collect();
    let mut lines: BTreeMap<u32, &str> = (1..).zip(text.split_terminator('\n')).collect();
    for &number in file.covered.iter().chain(uncovered.keys()) {
        lines.entry(number).or_default();
    }
    let covered: std::collections::BTreeSet<_> = file.covered.iter().collect();
    let mut last_reason = None;
    let lines = lines.into_iter().map(|(number, text)| {
        let here = errors.iter().filter(|(_, _, error)| error.file == file.file && error.line == number);
        let missed = uncovered.get(&number);
        let reason = missed.map(|line| (&line.function, &line.reason, &line.detail));
        // A run of lines that share a reason states it once.
        let is_news = reason.is_some() && reason != last_reason;
        if reason.is_some() || covered.contains(&number) {
            last_reason = reason;
        }
        context! {
            number,
            text,
            covered => covered.contains(&number),
            missed => missed,
            is_news,
            errors => here.map(|(function, test, error)| error_values(function, test, error)).collect::<Value>(),
        }
    });
    context! {
        name => file.file,
        fault => source.as_ref().err().map(ToString::to_string),
        covered => file.covered.len(),
        total => file.covered.len() + file.uncovered.len(),
        lines => lines.collect::<Value>(),
    }
}

fn check(function: &FunctionReport, test: &TestReport) -> Check {
    let problem = test.error.as_ref().map(|error| {
        let mut places: Vec<_> = (error.stack.iter())
            .map(|frame| Place {
                file: frame.file.clone(),
                line: frame.line,
                function: Some(frame.function.clone()),
            })
            .collect();
        if places.first().is_none_or(|top| (&top.file, top.line) != (&error.file, error.line)) {
            places.insert(0, Place { file: error.file.clone(), line: error.line, function: None });
        }
        let mut detail = format!("{}{}", function.name, test.text);
        for frame in &error.stack {
            let _ = write!(detail, "\n  in {} at {}:{}", frame.function, frame.file, frame.line);
        }
        Problem {
            rule: error.kind.clone(),
            identity: format!("{} at {}:{}", error.kind, error.file, error.line),
            message: error.message.clone(),
            detail,
            places,
        }
    });
    Check { name: test.name.clone(), problem, skipped: None }
}
