//! The result of a hunt or a merge, as text or JSON.

use std::fmt::Write as _;
use std::io::{self, Write};
use std::path::Path;

use anyhow::{bail, ensure};
use casesmith_hunt::text::{python_literal, visible};
use casesmith_hunt::{Baseline, Cause, Finding, Findings, Hunted, Progress, Settings};
use serde_json::{Value, json};

use super::reach;
use crate::options::{Format, print_json};
use crate::outcome::Outcome;
use crate::streams;

const MOST_SHOWN_BYTES: usize = 60;

pub fn print_hunt(hunted: &Hunted, settings: &Settings, format: Format) -> anyhow::Result<Outcome> {
    let programs: u64 = hunted.tools.iter().map(|tool| tool.programs).sum();
    match format {
        Format::Json => {
            let tool_json = |tool: &Progress| {
                json!({
                    "name": tool.tool, "role": tool.role, "programs": tool.programs, "findings": tool.findings,
                    "waiting": tool.waiting, "unconfirmed": tool.unconfirmed, "inherited": tool.inherited,
                    "crowded_out": tool.crowded_out, "unjudged": tool.unjudged, "skipped": tool.skipped,
                    "changed": tool.reach.changed, "compared": tool.reach.compared,
                    "fired": tool.reach.fired, "never_fired": tool.reach.never_fired,
                })
            };
            let tools: Vec<Value> = hunted.tools.iter().map(tool_json).collect();
            let findings = findings_json(&hunted.folder, &settings.baseline);
            print_json(
                &json!({"programs": programs, "seed": settings.seed, "tools": tools, "findings": findings}),
            )?;
        }
        Format::Text => {
            let mut out = streams::stdout();
            write_findings(&mut out, &hunted.folder, &settings.baseline)?;
            writeln!(out, "{}\n", table(&hunted.tools, false))?;
            reach::write(&mut out, &hunted.tools, settings)?;
            write_total(&mut out, &hunted.folder, &settings.baseline, programs, &settings.out)?;
        }
    }
    warn_of_leftovers(&hunted.tools)?;
    reach::ensure_fixers_were_tested(hunted, settings)?;
    reach::ensure_linters_were_compared(hunted, settings)?;
    let is_untested = |tool: &&Progress| tool.programs == tool.unjudged;
    let is_named = |tool: &&Progress| settings.tools.iter().any(|spec| spec.name == tool.tool);
    let untested = match hunted.tools.iter().filter(is_untested).find(is_named) {
        Some(tool) => Some(format!("{} was tested on no program", visible(&tool.tool))),
        None => {
            hunted.tools.iter().all(|tool| is_untested(&tool)).then(|| "no program was tested".to_owned())
        }
    };
    let untested = untested.or_else(|| {
        let is_users = |name: &str| settings.tools.iter().any(|spec| spec.name == name && spec.is_users());
        let idle = hunted.tools.iter().find(|tool| reach::is_an_idle_fixer(tool) && is_users(&tool.tool))?;
        Some(format!("{} has not been tested", visible(&idle.tool)))
    });
    let is_hunted = |name: &str| hunted.tools.iter().any(|tool| tool.tool == name);
    outcome(&hunted.folder, &settings.baseline, untested, is_hunted)
}

pub fn print_folder(
    folder: &Findings,
    baseline: &Baseline,
    path: &Path,
    format: Format,
) -> anyhow::Result<Outcome> {
    let programs = folder.state.programs();
    match format {
        Format::Json => {
            print_json(&json!({"programs": programs, "findings": findings_json(folder, baseline)}))?;
        }
        Format::Text => {
            let mut out = streams::stdout();
            write_findings(&mut out, folder, baseline)?;
            write_total(&mut out, folder, baseline, programs, path)?;
        }
    }
    outcome(folder, baseline, (programs == 0).then(|| "no program was tested".to_owned()), |_| true)
}

/// Status 0 is only for a run that tested something, and left no doubt.
fn outcome(
    folder: &Findings,
    baseline: &Baseline,
    untested: Option<String>,
    is_hunted: impl Fn(&str) -> bool,
) -> anyhow::Result<Outcome> {
    for note in &folder.notes {
        writeln!(streams::stderr(), "note: {}", visible(note))?;
    }
    if folder.causes().iter().any(|cause| !cause.is_in(baseline)) {
        return Ok(Outcome::Found);
    }
    if let Some(untested) = untested {
        bail!("{untested}");
    }
    let unsettled = folder.unsettled(baseline).filter(|failure| is_hunted(&failure.tool)).count();
    ensure!(
        unsettled == 0,
        "time ran out before {} of a new kind could be confirmed: hunt again on this folder, with more --time",
        counted(unsettled as u64, "failure")
    );
    Ok(Outcome::NothingFound)
}

fn findings_json(folder: &Findings, baseline: &Baseline) -> Vec<Value> {
    let json_of = |cause: &Cause| {
        let mut json = finding_json(cause.finding);
        json["new"] = json!(!cause.is_in(baseline));
        json["also"] = cause.also.iter().copied().map(finding_json).collect();
        json
    };
    folder.causes().iter().map(json_of).collect()
}

pub fn finding_json(finding: &Finding) -> Value {
    json!({
        "tool": finding.tool,
        "property": finding.property,
        "signature": finding.signature,
        "count": finding.count,
        "file": finding.case_path().to_string_lossy(),
        "repro": finding.repro_path().to_string_lossy(),
        "report": finding.report_path().to_string_lossy(),
        "bytes": finding.case.len(),
        "reduced": finding.reduced,
        "oddity": finding.oddity().map(|oddity| oddity.to_string()),
    })
}

fn write_findings(out: &mut impl Write, folder: &Findings, baseline: &Baseline) -> io::Result<()> {
    for Cause { finding, also } in folder.causes().into_iter().filter(|cause| !cause.is_in(baseline)) {
        if finding.spec.is_a_difference() {
            super::diff::write(out, finding)?;
            continue;
        }
        let remark = match finding.oddity() {
            Some(oddity) => format!(" (needs {oddity})"),
            None if finding.reduced => String::new(),
            None => " (not yet minimal)".to_owned(),
        };
        let mut text = format!(
            "{} {}: {}{remark}\n    {} ({})\n    {}",
            finding.tool,
            finding.summary,
            case_on_one_line(finding),
            finding.signature,
            counted(finding.count, "program"),
            finding.folder.display()
        );
        for other in also {
            let _ = write!(text, "\n    also in {}: {}", other.tool, other.folder.display());
        }
        writeln!(out, "{}\n", visible(&text))?;
    }
    Ok(())
}

fn write_total(
    out: &mut impl Write,
    folder: &Findings,
    baseline: &Baseline,
    programs: u64,
    path: &Path,
) -> io::Result<()> {
    let causes = folder.causes();
    let known = causes.iter().filter(|cause| cause.is_in(baseline)).count();
    let of_which = if known == 0 { String::new() } else { format!(", {known} of them in the baseline") };
    let (findings, path) = (counted(causes.len() as u64, "finding"), visible(&path.to_string_lossy()));
    writeln!(out, "Checked {}. {findings} in {path}{of_which}.", counted(programs, "program"))?;
    if folder.findings.is_empty() {
        return Ok(());
    }
    writeln!(out, "Its report.html shows them, and `casesmith py replay` says which are fixed.")
}

fn warn_of_leftovers(tools: &[Progress]) -> io::Result<()> {
    let total = |count: fn(&Progress) -> u64| tools.iter().map(count).sum::<u64>();
    let leftovers = [
        (
            total(|tool| tool.waiting as u64),
            "not reduced yet, and may be new. A second run on this folder goes on with them",
        ),
        (
            total(|tool| tool.unconfirmed),
            "not reported, because they did not happen again in a fresh process",
        ),
        (total(|tool| tool.crowded_out), "not kept, because too many others were waiting to be reduced"),
    ];
    for (count, why) in leftovers.into_iter().filter(|&(count, _)| count > 0) {
        writeln!(streams::stderr(), "note: {} {why}", counted(count, "failure"))?;
    }
    for tool in tools.iter().filter(|tool| tool.programs == 0 && tool.skipped > 0) {
        let why = "were all of the wrong kind for compile(), or outside what it claims to handle";
        writeln!(streams::stderr(), "note: {} was never run: the programs drawn {why}", tool.tool)?;
    }
    Ok(())
}

pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub fn case_on_one_line(finding: &Finding) -> String {
    let literal = python_literal(&finding.case[..finding.case.len().min(MOST_SHOWN_BYTES)]);
    let rest = if finding.case.len() > MOST_SHOWN_BYTES { "..." } else { "" };
    format!("{}{rest}", literal.trim_start_matches('b'))
}

/// The rate is left out of a result, which must be the same on every run.
pub fn table(tools: &[Progress], with_rate: bool) -> String {
    let width = tools.iter().map(|tool| tool.tool.len()).max().unwrap_or(0).max("tool".len());
    let mut table =
        format!("{:width$}  programs  findings{}", "tool", if with_rate { "  per second" } else { "" });
    for tool in tools {
        let _ = write!(table, "\n{:width$}  {:8}  {:8}", tool.tool, tool.programs, tool.findings);
        if with_rate {
            let _ = write!(table, "  {:10.0}", tool.programs as f64 / tool.seconds.max(0.001));
        }
    }
    table
}
