//! The exit status that a C report stands for.

use anyhow::bail;
use casesmith_cmodel::literal::visible;
use casesmith_ctest::report::{FunctionReport, Report};

use super::table::count;
use crate::outcome::Outcome;

const MOST_REASONS: usize = 5;

pub fn of(report: &Report) -> Outcome {
    let has_failures = report.functions.iter().any(|function| !function.changed_results.is_empty())
        || report.sources.iter().flat_map(|source| &source.own_tests).any(|test| test.failure.is_some());
    if report.errors().is_empty() && !has_failures { Outcome::NothingFound } else { Outcome::Found }
}

/// A run with no test and no error has shown nothing, and must not pass for one that found nothing wrong.
pub fn ensure_tested(report: &Report) -> anyhow::Result<()> {
    if report.functions.iter().any(|function| !function.tests.is_empty())
        || report.sources.iter().any(|source| !source.own_tests.is_empty())
    {
        return Ok(());
    }
    let explored = report.functions.iter().map(|function| (&function.name, why_untested(function)));
    let skipped = report.skipped.iter().map(|skipped| (&skipped.name, skipped.reason.clone()));
    let mut lines: Vec<_> =
        explored.chain(skipped).map(|(name, why)| visible(&format!("  {name}: {why}"))).collect();
    if lines.is_empty() {
        bail!("nothing was tested, since there is no function to test");
    } else if lines.len() > MOST_REASONS {
        let more = lines.drain(MOST_REASONS..).count();
        lines.push(format!("  and {}", count(more, "more function")));
    }
    bail!("nothing was tested\n{}", lines.join("\n"))
}

fn why_untested(function: &FunctionReport) -> String {
    if let Some(group) = function.not_run.first() {
        format!("no test could be run: {}", group.reason)
    } else if let Some(wrong) = function.mispredictions.first() {
        format!("native runs overruled every test: {}", wrong.detail)
    } else if let Some(error) = function.unconfirmed_errors.first() {
        format!("its paths end in errors that no native run confirms: {}", error.reason)
    } else if let Some(cut) = function.cuts.iter().max_by_key(|cut| cut.count) {
        format!("every path was cut ({}): {}", cut.reason, cut.detail)
    } else if let Some(error) = function.doubtful_errors.first() {
        format!("its paths end in doubtful errors: {}", error.doubt)
    } else if function.paths == 0 {
        "no input gets past the set-up calls and the preconditions".into()
    } else {
        "no test could be written for its paths".into()
    }
}
