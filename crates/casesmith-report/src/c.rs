//! The report of `c gen`, as a page and as checks.

use std::collections::BTreeMap;
use std::fmt::Write;

use anyhow::Result;
use casesmith_ctest::report::{ChangedResult, Fault, FileCoverage, FunctionReport, Report, TestReport};
use minijinja::{Value, context};

use crate::checks::{Check, Place, Problem, Rule, Suite};
use crate::template::render;
use crate::{Results, Section};

/// `--all-paths` can give more tests than a browser can lay out. The page says how many it leaves out.
const MOST_TESTS_SHOWN: usize = 200;
const MOST_SOURCES_NAMED: usize = 4;

const DESCRIPTION: &str = "casesmith found a call of this C code that goes wrong at this line.";
const HELP: &str = "The message shows the call. The folder `errors` beside the tests has a program that makes it, \
    and the comment at its top says how to build it. If no caller may pass such input, say so with `requires` \
    in `casesmith.toml`.";

type Errors<'a> = [(&'a FunctionReport, &'a TestReport, &'a Fault)];

impl Results for Report {
    fn section(&self) -> Result<Section> {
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
                facts => Value::from_serialize(&function.facts),
                stubs => function.stubs,
                cuts => Value::from_serialize(&function.cuts),
                doubtful_errors => Value::from_serialize(&function.doubtful_errors),
                unconfirmed_errors => Value::from_serialize(&function.unconfirmed_errors),
                mispredictions => Value::from_serialize(&function.mispredictions),
                not_run => Value::from_serialize(&function.not_run),
                changed_results => Value::from_serialize(&function.changed_results),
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
            functions => functions.collect::<Value>(),
            skipped => Value::from_serialize(&self.skipped),
            sources => Value::from_serialize(&self.sources),
            errors => listed_errors.collect::<Value>(),
            files => self.coverage.iter().map(|file| listing(file, &errors)).collect::<Value>(),
        };
        let named: Vec<_> =
            self.sources.iter().take(MOST_SOURCES_NAMED).map(|source| source.file.as_str()).collect();
        let others = if self.sources.len() > named.len() { " and others" } else { "" };
        Ok(Section { title: format!("Tests for {}{others}", named.join(", ")), body: render("c", values)? })
    }

    fn suites(&self) -> Vec<Suite> {
        let explored = self.functions.iter().map(|function| {
            let tests = function.tests.iter().map(|test| check(function, test));
            let changed = |test: &TestReport| function.changed_results.iter().find(|it| it.test == test.name);
            let tests = tests.zip(&function.tests).map(|(check, test)| match changed(test) {
                Some(change) => Check { problem: Some(changed_result(function, change)), ..check },
                None => check,
            });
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

/// A compiler ends a line at any of the three kinds of line end.
fn read_source(file: &str) -> std::io::Result<String> {
    Ok(String::from_utf8_lossy(&std::fs::read(file)?).replace("\r\n", "\n").replace('\r', "\n"))
}

/// A source file line by line. If it can't be read any more, only the lines that there is news of.
fn listing(file: &FileCoverage, errors: &Errors<'_>) -> Value {
    let source = read_source(&file.file).map_err(|cause| cause.to_string()).and_then(|text| {
        if file.is_outdated() { Err("it has changed since its tests were written".into()) } else { Ok(text) }
    });
    let text = source.as_deref().unwrap_or_default();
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
        // A report of 0.1.0 has no gaps. In it, a run of lines that share a reason states that once.
        let is_news = reason.is_some() && reason != last_reason && file.gaps.is_empty();
        if reason.is_some() || covered.contains(&number) {
            last_reason = reason;
        }
        context! {
            number,
            text,
            covered => covered.contains(&number),
            missed => missed,
            is_news,
            gap => file.gaps.iter().find(|gap| gap.first_line == number),
            errors => here.map(|(function, test, error)| error_values(function, test, error)).collect::<Value>(),
        }
    });
    context! {
        name => file.file,
        fault => source.as_ref().err(),
        covered => file.covered.len(),
        total => file.covered.len() + file.uncovered.len(),
        gaps => Value::from_serialize(&file.gaps),
        errors => errors.iter().filter(|(.., error)| error.file == file.file).count(),
        lines => lines.collect::<Value>(),
    }
}

fn summary(kind: &str) -> String {
    let summary = match kind {
        "out-of-bounds" => "An access outside an object",
        "null-dereference" => "An access through a null pointer",
        "use-after-free" => "An access to memory whose life has ended",
        "invalid-free" => "A block is freed twice, or was never allocated",
        "division-by-zero" => "An integer is divided by zero",
        "signed-overflow" => "A result does not fit its signed type",
        "invalid-shift" => "A shift that C does not define",
        "uninitialized-read" => "A value is used before it is set",
        "assertion" => "An assertion fails",
        "abort" => "The program aborts",
        "leak" => "Allocated memory is lost",
        other => other,
    };
    summary.to_owned()
}

fn changed_result(
    function: &FunctionReport,
    ChangedResult { test, call, old, new }: &ChangedResult,
) -> Problem {
    Problem {
        rule: Rule {
            id: "changed-result".into(),
            summary: "A stored test no longer passes".into(),
            description: "The code has changed, and gives another result than its test recorded.",
            help: "If the change is meant, `casesmith c gen --accept` rewrites the test.",
        },
        is_in_a_source: false,
        identity: format!("changed-result of {test} in {}", function.file),
        message: format!("{test} no longer passes"),
        detail: format!("{}{call}\n  old => {old}\n  new => {new}", function.name),
        places: vec![Place { file: function.file.clone(), line: function.line, function: None }],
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
            rule: Rule {
                id: error.kind.clone(),
                summary: summary(&error.kind),
                description: DESCRIPTION,
                help: HELP,
            },
            is_in_a_source: true,
            identity: format!("{} at {}:{}", error.kind, error.file, error.line),
            message: error.message.clone(),
            detail,
            places,
        }
    });
    Check { name: test.name.clone(), problem, skipped: None }
}
