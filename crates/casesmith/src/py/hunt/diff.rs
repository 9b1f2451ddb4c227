//! `casesmith py diff`: a hunt whose one tool is a pair, and whose findings are their differences.

use std::io::{self, Write};

use anyhow::{Result, bail, ensure};
use casesmith_hunt::text::{python_literal, visible};
use casesmith_hunt::{Finding, Settings, ToolSpec};
use clap::Args;

use crate::Host;
use crate::outcome::Outcome;

const EXAMPLES: &str = "\
Examples:
  casesmith py diff black --python old/bin/python --python new/bin/python --time 5m
  casesmith py diff black ruff-format                 two tools: the first is the old side
  casesmith py diff --cmd 'mytool {}' --cmd 'mytool --preview {}'

A second run on the same folder goes on from the first.
The status is 1 if the folder holds a difference that is not in the baseline, and 2 if nothing was compared.";

#[derive(Args)]
#[group(id = "diff")]
#[command(
    after_help = EXAMPLES,
    mut_arg("out", |out| out.default_value("differences")),
    // No steering: a known change hides no other, and its neighbours are the likeliest to have changed too.
    mut_arg("strategy", |strategy| strategy.default_values(["swarm", "idioms"])),
    mut_arg("tools", |tools| tools.help("One tool, with --python twice; or two, the old one first")),
    mut_arg("python", |python| python.help("The interpreter with the old side, and then that with the new")),
)]
pub struct Arguments {
    #[command(flatten)]
    hunt: super::Arguments,
}

pub fn run(arguments: &Arguments, host: &Host) -> Result<Outcome> {
    super::run_with(&arguments.hunt, host, pair_up)
}

/// The new side's interpreter comes first, since it hosts the hunt and runs each `repro.py`.
fn pair_up(words: usize, settings: &mut Settings) -> Result<()> {
    let (tools, interpreters) = (&settings.tools, &mut settings.interpreters);
    ensure!(!tools.iter().any(ToolSpec::is_a_pair), "`py hunt interpreters` compares interpreters");
    ensure!(interpreters.len() <= 2, "a diff has two sides: give --python at most twice");
    settings.tools = match (&tools[..], words, interpreters.len()) {
        (_, 1, 2) => tools.iter().map(|tool| ToolSpec::difference(tool, tool)).collect(),
        ([old, new], 2, count) if old != new || count == 2 => vec![ToolSpec::difference(old, new)],
        (_, 2, _) if tools.len() > 2 => bail!("name one of ruff-format, ruff-check and ruff-fix"),
        (_, 3.., _) => bail!("a diff has two sides: name one tool or two"),
        _ => bail!("there is nothing to compare: name one tool and give --python twice, or name two tools"),
    };
    interpreters.reverse();
    let oldest = interpreters.iter().map(|python| python.version).min();
    settings.programs.target = oldest.into_iter().fold(settings.programs.target, Ord::min);
    Ok(())
}

pub fn write(out: &mut impl Write, finding: &Finding) -> io::Result<()> {
    let indented = |text: &str| text.lines().fold(String::new(), |all, line| all + "    " + line + "\n");
    let case = match str::from_utf8(&finding.case) {
        Ok(text) if finding.oddity().is_none() => text.to_owned(),
        _ => python_literal(&finding.case),
    };
    let programs = super::summary::counted(finding.count, "program");
    let given = finding.signature.split_once(", given ").map(|(_, oddity)| format!(", given {oddity}"));
    let remark = if finding.reduced { "" } else { ", not yet minimal" };
    let commands = finding.account.commands.iter().fold(String::new(), |all, line| all + "$ " + line + "\n");
    let text = format!(
        "{}{} ({programs}{remark})\n    {}\n\n{}\n{}",
        finding.summary.trim_start_matches("shows that "),
        given.unwrap_or_default(),
        finding.folder.display(),
        indented(&case),
        indented(&(commands + &finding.detail)),
    );
    writeln!(out, "{}", visible(&text))
}
