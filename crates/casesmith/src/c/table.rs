//! Prints the report of a C run, as JSON or in the notation of Yakimov et al.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use casesmith_cmodel::literal::visible;
use casesmith_ctest::report::{
    Action, ChangedResult, FileCoverage, FunctionReport, Report, TestReport, UnconfirmedError,
};
use casesmith_ctest::write::Written;

use crate::options::{Format, print_json};
use crate::streams;

/// Arguments longer than this don't push the other rows' arrows to the right.
const WIDEST_ALIGNED: usize = 48;
const MOST_CUTS: usize = 4;
const MOST_FRAMES: usize = 8;

pub fn warn(warnings: &[String]) -> io::Result<()> {
    warnings.iter().try_for_each(|warning| writeln!(streams::stderr(), "warning: {}", visible(warning)))
}

/// `report` is the part of the folder's that the run was about. The JSON is the whole, as `report.json` has it.
pub fn print(report: &Report, written: Option<&Written>, format: Format) -> anyhow::Result<()> {
    if format == Format::Json {
        print_json(written.map_or(report, |written| &written.report))?;
    } else {
        let mut paragraphs: Vec<_> = report.functions.iter().map(function).collect();
        paragraphs.extend([
            unconfirmed_errors(report),
            errors(report),
            changes(report, written),
            summary(report, written),
        ]);
        paragraphs.retain(|paragraph| !paragraph.is_empty());
        let mut out = io::BufWriter::new(streams::stdout());
        paragraphs.join(&String::new()).iter().try_for_each(|line| writeln!(out, "{}", visible(line)))?;
        out.flush()?;
    }
    Ok(())
}

pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

fn sides(test: &TestReport) -> (&str, &str) {
    test.text.split_once(" => ").unwrap_or((&test.text, ""))
}

fn function(function: &FunctionReport) -> Vec<String> {
    let shapes = function.shapes.first().map_or("", String::as_str);
    let more = match function.shapes.len() {
        0 | 1 => String::new(),
        all => format!(" and {}", count(all - 1, "more shape")),
    };
    let mut lines = vec![format!("{}({shapes}){more}, {}:{}", function.name, function.file, function.line)];
    let widths = function.tests.iter().map(|test| sides(test).0.chars().count());
    let width = widths.filter(|&width| width <= WIDEST_ALIGNED).max().unwrap_or(0);
    lines.extend(
        function.tests.iter().map(sides).map(|(call, outcome)| format!("  {call:width$} => {outcome}")),
    );

    let errors = function.tests.iter().filter(|test| test.error.is_some()).count();
    let mut facts = vec![count(function.tests.len() - errors, "test")];
    facts.extend((errors > 0).then(|| count(errors, "error")));
    facts.push(count(function.paths as usize, "path"));
    facts.push(if function.complete { "complete" } else { "incomplete" }.into());
    facts.extend(function.readability.map(|score| format!("readability {score:.2}")));
    lines.push(format!("  {}", facts.join(", ")));

    for cut in function.cuts.iter().take(MOST_CUTS) {
        let place = cut
            .file
            .as_ref()
            .zip(cut.line)
            .map(|(file, line)| format!(" at {file}:{line}"))
            .unwrap_or_default();
        lines.push(format!(
            "  left {} ({}){place}: {}",
            count(cut.count as usize, "path"),
            cut.reason,
            cut.detail
        ));
    }
    if function.cuts.len() > MOST_CUTS {
        lines.push(format!(
            "  left paths at {}; the JSON lists them",
            count(function.cuts.len() - MOST_CUTS, "more place")
        ));
    }
    lines.extend(native_runs(function));
    if !function.stubs.is_empty() {
        lines.push(format!("  stubs stand in for {}", function.stubs.join(", ")));
    }
    if function.paths == 0 && function.complete {
        lines.push("  no input gets past the set-up calls and the preconditions".into());
    }
    lines
}

/// How the native runs differed from the executor.
fn native_runs(function: &FunctionReport) -> Vec<String> {
    let mispredicted = function.mispredictions.iter().take(MOST_CUTS).map(|wrong| {
        let action = if wrong.action == Action::Dropped { "dropped" } else { "amended" };
        format!("  {action} {}: {}", wrong.text, wrong.detail)
    });
    let more = function.mispredictions.len().checked_sub(MOST_CUTS).filter(|&more| more > 0);
    let more = more.map(|more| format!("  and {}; the JSON lists them", count(more, "more misprediction")));
    let not_run = function.not_run.iter();
    let not_run =
        not_run.map(|group| format!("  left out {} unrun: {}", count(group.tests, "test"), group.reason));
    mispredicted.chain(more).chain(not_run).collect()
}

/// Those that no other function's test confirms, each once.
fn unconfirmed_errors(report: &Report) -> Vec<String> {
    let mut known: BTreeSet<_> =
        report.errors().iter().map(|(.., error)| (&error.file, error.line, &error.kind)).collect();
    let mut lines = Vec::new();
    for function in &report.functions {
        for UnconfirmedError { kind, file, line, message, text, reason, .. } in &function.unconfirmed_errors {
            if known.insert((file, *line, kind)) {
                lines.push(format!("{file}:{line}: unconfirmed {kind}: {message}"));
                lines.extend([format!("  from {}{text}", function.name), format!("  {reason}")]);
            }
        }
    }
    lines
}

fn errors(report: &Report) -> Vec<String> {
    let mut lines = Vec::new();
    for (function, test, error) in report.errors() {
        lines.push(format!("{}:{}: {}: {}", error.file, error.line, error.kind, error.message));
        let frames = error.stack.iter().take(MOST_FRAMES).filter(|_| error.stack.len() > 1);
        lines.extend(frames.map(|frame| format!("  in {}, {}:{}", frame.function, frame.file, frame.line)));
        lines.push(format!("  from {}{}", function.name, sides(test).0));
    }
    lines
}

/// The stored tests that the code no longer passes, old beside new.
fn changes(report: &Report, written: Option<&Written>) -> Vec<String> {
    let show = |function: &str, ChangedResult { test, call, old, new }: &ChangedResult| {
        [format!("  {test}: {function}{call}"), format!("    old => {old}"), format!("    new => {new}")]
    };
    let mut lines = Vec::new();
    let waiting =
        report.functions.iter().flat_map(|it| it.changed_results.iter().map(|change| (&it.name, change)));
    let accepted =
        written.iter().flat_map(|written| &written.accepted).map(|(function, change)| (function, change));
    let lists: [(&str, Vec<_>); 2] = [
        ("Changed results; if they are meant, pass --accept to rewrite these tests", waiting.collect()),
        ("Changed results, now accepted", accepted.collect()),
    ];
    for (heading, list) in lists.into_iter().filter(|(_, list)| !list.is_empty()) {
        lines.push(format!("{heading}:"));
        lines.extend(list.into_iter().flat_map(|(function, change)| show(function, change)));
    }
    for source in report.sources.iter().filter(|source| !source.own_tests.is_empty()) {
        lines.push(format!(
            "{} has {} that you edited or added",
            source.file,
            count(source.own_tests.len(), "test")
        ));
        for (test, failure) in source.own_tests.iter().filter_map(|test| Some((test, test.failure.as_ref()?)))
        {
            lines.push(format!("  FAIL {}", test.name));
            lines.extend(failure.lines().map(|line| format!("    {line}")));
        }
    }
    lines
}

fn coverage(file: &FileCoverage) -> String {
    let (covered, all) = (file.covered.len(), file.covered.len() + file.uncovered.len());
    let mut reasons = BTreeMap::<&str, usize>::new();
    file.uncovered.iter().for_each(|line| *reasons.entry(&line.reason).or_default() += 1);
    let reasons: Vec<_> = reasons.iter().map(|(reason, lines)| format!("{lines} {reason}")).collect();
    let rest = if reasons.is_empty() { String::new() } else { format!("; the rest: {}", reasons.join(", ")) };
    format!(
        "{}: the tests run {covered} of {} ({}%){rest}",
        file.file,
        count(all, "line"),
        covered * 100 / all.max(1)
    )
}

fn summary(report: &Report, written: Option<&Written>) -> Vec<String> {
    let mut lines: Vec<_> = report
        .skipped
        .iter()
        .map(|skipped| format!("Skipped {}: {}", skipped.name, skipped.reason))
        .collect();
    lines.extend(report.coverage.iter().map(coverage));
    let tests =
        report.functions.iter().flat_map(|function| &function.tests).filter(|test| test.error.is_none());
    let complete = report.functions.iter().filter(|function| function.complete).count();
    let (functions, errors) =
        (count(report.functions.len(), "function"), count(report.errors().len(), "distinct error"));
    lines
        .push(format!("{} of {functions} ({complete} complete), and {errors}", count(tests.count(), "test")));

    let wrong: usize = report.functions.iter().map(|function| function.mispredictions.len()).sum();
    lines.extend(
        (wrong > 0).then(|| format!("Native runs overruled {} of casesmith's", count(wrong, "prediction"))),
    );

    let doubtful = report.functions.iter().flat_map(|function| &function.doubtful_errors);
    let mut doubtful: BTreeSet<_> = doubtful.map(|error| (&error.file, error.line, &error.kind)).collect();
    for (.., error) in report.errors() {
        doubtful.remove(&(&error.file, error.line, &error.kind));
    }
    if !doubtful.is_empty() {
        lines.push(format!(
            "Inputs that a caller may not be allowed to give provoke {}; the JSON lists each under `doubtful_errors`",
            count(doubtful.len(), "more error")
        ));
    }
    if let Some(written) = written {
        let all = written.report.functions.iter().flat_map(|function| &function.tests);
        let passing = all.clone().filter(|test| test.error.is_none()).count();
        if written.added < all.count() || written.removed > 0 {
            lines.push(format!(
                "The folder has {} and {} in all; this run added {} and removed {}",
                count(passing, "test"),
                count(written.report.errors().len(), "distinct error"),
                written.added,
                written.removed
            ));
        }
        let files = written.test_files.iter().map(|path| path.display().to_string());
        let errors = written.reproducers.first().and_then(|first| first.parent());
        let errors = errors.map(|folder| {
            format!("{} in {}", count(written.reproducers.len(), "reproducer"), folder.display())
        });
        lines.push(format!(
            "Wrote {}",
            files
                .chain(errors)
                .chain(["report.json".into(), "report.html".into()])
                .collect::<Vec<_>>()
                .join(", ")
        ));
    }
    lines
}
