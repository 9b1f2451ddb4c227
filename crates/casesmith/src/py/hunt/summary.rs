//! The result of a hunt or a merge, as text or JSON.

use std::fmt::Write as _;
use std::io::{self, Write};
use std::path::Path;

use casesmith_hunt::text::{python_literal, visible};
use casesmith_hunt::{Baseline, Finding, Findings, Hunted, Progress, Settings};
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
    Ok(outcome(&hunted.folder, &settings.baseline))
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
    Ok(outcome(folder, baseline))
}

fn outcome(folder: &Findings, baseline: &Baseline) -> Outcome {
    if folder.findings.iter().all(|finding| baseline.has(finding)) {
        Outcome::NothingFound
    } else {
        Outcome::Found
    }
}

fn findings_json(folder: &Findings, baseline: &Baseline) -> Vec<Value> {
    let with_news = |finding: &Finding| {
        let mut json = finding_json(finding);
        json["new"] = json!(!baseline.has(finding));
        json
    };
    folder.findings.iter().map(with_news).collect()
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
    })
}

fn write_findings(out: &mut impl Write, folder: &Findings, baseline: &Baseline) -> io::Result<()> {
    for finding in folder.findings.iter().filter(|finding| !baseline.has(finding)) {
        let unreduced = if finding.reduced { "" } else { " (not yet minimal)" };
        let heading =
            format!("{} {}: {}{unreduced}", finding.tool, finding.summary, case_on_one_line(finding));
        let details = format!(
            "    {} ({})\n    {}",
            finding.signature,
            counted(finding.count, "program"),
            finding.folder.display()
        );
        writeln!(out, "{}\n{}\n", visible(&heading), visible(&details))?;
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
    let known = folder.findings.iter().filter(|finding| baseline.has(finding)).count();
    let of_which = if known == 0 { String::new() } else { format!(", {known} of them in the baseline") };
    let (findings, path) =
        (counted(folder.findings.len() as u64, "finding"), visible(&path.to_string_lossy()));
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

fn counted(count: u64, noun: &str) -> String {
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
