//! `casesmith py bisect`

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use casesmith_hunt::text::visible;
use casesmith_hunt::{Bisection, Bug, Finding, Releases, ToolCheck, usual_cache};
use clap::Args;
use serde_json::{Value, json};

use super::summary::{case_on_one_line, finding_json};
use super::tool_options::ToolOptions;
use crate::Host;
use crate::options::{Format, print_json};
use crate::outcome::Outcome;
use crate::streams;

const EXAMPLES: &str = "\
Examples:
  casesmith py bisect findings/black/refusal-5a2d486e
  casesmith py bisect findings                          every finding of a hunt
  casesmith py bisect crash.py --tool pylint --package astroid

pip installs the releases, with your settings for it. It runs the commands that a finding names, and
installs the package that it names, so bisect only findings that you trust.
The status is 0 with an answer, and 2 without.";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// A finding's folder, a findings folder, or with --tool a Python file
    #[arg(value_name = "PATH")]
    path: PathBuf,
    /// For a file: the tool that has a bug on it, as `py hunt` names it
    #[arg(long)]
    tool: Option<String>,
    /// Try the releases of this package [default: the tool's own]
    #[arg(long, value_name = "NAME")]
    package: Option<String>,
    /// Keep the releases here [default: ~/.cache/casesmith/releases]
    #[arg(long, value_name = "DIR")]
    cache: Option<PathBuf>,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    hosting: ToolOptions,
}

pub fn run(arguments: &Arguments, host: &Host) -> Result<Outcome> {
    let (path, mut interpreters) = (&arguments.path, arguments.hosting.interpreters(host)?);
    ensure!(interpreters.len() == 1, "the releases are installed for one --python: bisect once for each");
    let bisection = Bisection {
        host: interpreters.remove(0),
        cache: arguments
            .cache
            .clone()
            .or_else(usual_cache)
            .context("there is no home folder: give --cache")?,
        package: arguments.package.clone(),
        limits: arguments.hosting.limits(),
    };
    std::fs::metadata(path).with_context(|| format!("cannot read {}", path.display()))?;
    let releases = match (&arguments.tool, path.is_dir()) {
        (Some(tool), false) => of_file(&bisection, path, tool)?,
        (Some(_), true) => bail!("--tool is for a file: a finding names its own"),
        (None, false) => bail!("{} is a file: give --tool, or name its finding's folder", path.display()),
        (None, true) if Finding::is_in(path) => of_finding(&bisection, &mut Finding::read(path)?)?,
        (None, true) => return of_folder(&bisection, path, arguments.format),
    };
    match arguments.format {
        Format::Json => print_json(&releases)?,
        Format::Text => writeln!(streams::stdout(), "{}", visible(&releases.to_string()))?,
    }
    Ok(Outcome::NothingFound)
}

fn of_file(bisection: &Bisection, path: &Path, tool: &str) -> Result<Releases> {
    let case = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    let check = ToolCheck::open(&bisection.host, tool)?;
    let failure = check.first_failure(&case)?.with_context(|| {
        format!("{tool} has no bug on {}: give --python an interpreter whose release has", path.display())
    })?;
    writeln!(
        streams::stderr(),
        "{}",
        visible(&format!("{} {} ({})", failure.tool, failure.summary, failure.signature))
    )?;
    releases_of(bisection, &check.bug(&failure, &case).context("the tool is gone")?)
}

fn of_finding(bisection: &Bisection, finding: &mut Finding) -> Result<Releases> {
    let releases = releases_of(bisection, &Bug::of_finding(finding))?;
    finding
        .note_releases(releases.clone())
        .with_context(|| format!("{releases} But that could not be saved"))?;
    Ok(releases)
}

fn of_folder(bisection: &Bisection, folder: &Path, format: Format) -> Result<Outcome> {
    let mut findings = casesmith_hunt::load(folder)?.findings;
    ensure!(!findings.is_empty(), "{} holds no finding", folder.display());
    let (mut entries, mut failed) = (Vec::<Value>::new(), 0);
    for finding in &mut findings {
        let releases = of_finding(bisection, finding).map_err(|error| format!("{error:#}"));
        failed += usize::from(releases.is_err());
        let mut entry = finding_json(finding);
        (entry["releases"], entry["note"]) = (json!(releases.as_ref().ok()), json!(releases.as_ref().err()));
        entries.push(entry);
        if format == Format::Text {
            let answer = releases.map_or_else(|reason| reason, |releases| releases.to_string());
            let text =
                format!("{} {}: {}\n    {answer}", finding.tool, finding.summary, case_on_one_line(finding));
            writeln!(streams::stdout(), "{}", visible(&text))?;
        }
    }
    if format == Format::Json {
        print_json(&json!({"findings": entries}))?;
    }
    ensure!(failed == 0, "{failed} of the findings could not be bisected");
    Ok(Outcome::NothingFound)
}

fn releases_of(bisection: &Bisection, bug: &Bug) -> Result<Releases> {
    // With standard error closed there is nobody to tell.
    let mut tell = |release: &str, verdict: &str| {
        drop(writeln!(streams::stderr(), "{}", visible(&format!("{release}: {verdict}"))));
    };
    Ok(bisection.run(bug, &mut tell)?)
}
