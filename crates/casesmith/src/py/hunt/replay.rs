//! `casesmith py replay`

use std::io::Write;
use std::path::PathBuf;

use anyhow::{bail, ensure};
use casesmith_hunt::text::visible;
use casesmith_hunt::{Finding, Status};
use clap::Args;
use serde_json::{Value, json};

use super::summary::{case_on_one_line, finding_json};
use super::tool_options::ToolOptions;
use crate::Host;
use crate::options::{Format, Jobs, print_json};
use crate::outcome::Outcome;
use crate::streams;

const EXAMPLES: &str = "\
Examples:
  casesmith py replay findings
  casesmith py replay findings --python .venv-main/bin/python     try another release of the tools

It runs the commands that the folder names, so replay only folders that you trust.
The status is 1 if a case still fails; else 2 if one could not be tried; else 0.";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// A findings folder, which is not changed
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    jobs: Jobs,
    #[command(flatten)]
    hosting: ToolOptions,
}

pub fn run(arguments: &Arguments, host: &Host) -> anyhow::Result<Outcome> {
    let findings = casesmith_hunt::load(&arguments.folder)?.findings;
    let interpreters = arguments.hosting.interpreters(host)?;
    ensure!(interpreters.len() == 1, "a replay runs the tools in one --python: replay once for each");
    let statuses =
        casesmith_hunt::replay(&findings, &interpreters, arguments.hosting.limits(), arguments.jobs.count())?;
    let count = |name| statuses.iter().filter(|status| name_of(status) == name).count();
    let (fixed, failing, unchecked) =
        (count("fixed"), count("failing") + count("changed"), count("unchecked"));
    match arguments.format {
        Format::Json => {
            let findings: Vec<Value> = findings.iter().zip(&statuses).map(json_of).collect();
            print_json(
                &json!({"fixed": fixed, "absent": count("absent"), "failing": failing, "unchecked": unchecked, "findings": findings}),
            )?;
        }
        Format::Text => {
            let mut out = streams::stdout();
            for (finding, status) in findings.iter().zip(&statuses) {
                let case = case_on_one_line(finding);
                let line = format!("{:9}  {} {}: {case}", name_of(status), finding.tool, finding.summary);
                let note = note_of(status).map(|note| format!("\n           {note}")).unwrap_or_default();
                writeln!(out, "{}", visible(&(line + &note)))?;
            }
            writeln!(out, "{fixed} of {} fixed.", findings.len())?;
        }
    }
    match (failing, unchecked) {
        (0, 0) => Ok(Outcome::NothingFound),
        (0, _) => bail!("{unchecked} of the findings could not be tried"),
        _ => Ok(Outcome::Found),
    }
}

fn name_of(status: &Status) -> &'static str {
    match status {
        Status::StillFails => "failing",
        Status::Fixed => "fixed",
        Status::Absent(_) => "absent",
        Status::Changed(_) => "changed",
        Status::Unchecked(_) => "unchecked",
    }
}

fn note_of(status: &Status) -> Option<String> {
    match status {
        Status::StillFails | Status::Fixed => None,
        Status::Changed(failure) => Some(format!("it now fails as {}", failure.signature)),
        Status::Absent(reason) | Status::Unchecked(reason) => Some(reason.clone()),
    }
}

fn json_of((finding, status): (&Finding, &Status)) -> Value {
    let mut json = finding_json(finding);
    json["status"] = json!(name_of(status));
    json["note"] = json!(note_of(status));
    json
}
