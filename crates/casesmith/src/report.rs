//! `casesmith report`: the results of either job as a web page, or for a CI system.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use casesmith_report::{PAGE, Suite};
use clap::Args;

use crate::outcome::Outcome;
use crate::streams;

#[derive(Args)]
#[command(after_help = "Examples:
  casesmith report findings                  write findings/report.html again
  casesmith report tests --junit junit.xml --sarif errors.sarif")]
pub struct Arguments {
    /// The --out folder of `py hunt` or `c gen`
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Write one self-contained web page [default, without the other two: DIR/report.html]
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Write JUnit XML, in which each finding or error is a failed test
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Write SARIF 2.1.0, for code scanning
    #[arg(long, value_name = "FILE")]
    sarif: Option<PathBuf>,
}

pub fn run(Arguments { folder, html, junit, sarif }: &Arguments) -> Result<Outcome> {
    let results = casesmith_report::load(folder)?;
    let results: Vec<_> = results.iter().map(Box::as_ref).collect();
    let suites: Vec<_> = results.iter().flat_map(|results| results.suites()).collect();
    let page = || casesmith_report::page(&results);
    if [html, junit, sarif].iter().all(|path| path.is_none()) {
        casesmith_report::write_page(&results, folder)?;
        writeln!(streams::stderr(), "wrote {}", folder.join(PAGE).display())?;
    }
    let forms: [(_, &dyn Fn() -> Result<String>); 3] = [
        (html, &page),
        (junit, &|| casesmith_report::junit(&suites)),
        (sarif, &|| Ok(casesmith_report::sarif(&suites))),
    ];
    for (path, text) in forms {
        if let Some(path) = path {
            save(path, &text()?)?;
        }
    }
    if suites.iter().any(Suite::has_problems) {
        return Ok(Outcome::Found);
    }
    ensure!(suites.iter().any(Suite::tested_something), "nothing in {} was tested", folder.display());
    Ok(Outcome::NothingFound)
}

/// The user named the file, and it may be a pipe.
pub fn save(path: &Path, text: &str) -> Result<()> {
    std::fs::write(path, text).with_context(|| format!("cannot write {}", path.display()))?;
    Ok(writeln!(streams::stderr(), "wrote {}", path.display())?)
}
