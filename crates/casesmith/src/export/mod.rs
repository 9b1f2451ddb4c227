//! `casesmith report`: the results of either job as a web page, or for a CI system.

#[cfg(feature = "c")]
mod c;
mod checks;
#[cfg(feature = "py")]
mod hunt;
#[cfg(feature = "py")]
mod plot;
mod sarif;
mod template;

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::Args;

use self::checks::Suite;
use crate::outcome::Outcome;
use crate::streams;

const PAGE: &str = "report.html";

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

/// What a job left in its folder.
pub trait Results {
    fn page(&self) -> Result<String>;
    fn suites(&self) -> Vec<Suite>;
}

pub fn run(arguments: &Arguments) -> Result<Outcome> {
    let results = load(&arguments.folder)?;
    let suites = results.suites();
    let only_page =
        (arguments.junit.is_none() && arguments.sarif.is_none()).then(|| arguments.folder.join(PAGE));
    let forms: [(_, &dyn Fn() -> Result<String>); 3] = [
        (arguments.html.as_ref().or(only_page.as_ref()), &|| results.page()),
        (arguments.junit.as_ref(), &|| checks::junit(&suites)),
        (arguments.sarif.as_ref(), &|| Ok(format!("{:#}\n", sarif::log(&suites)))),
    ];
    for (path, text) in forms {
        if let Some(path) = path {
            save(path, &text()?)?;
            writeln!(streams::stderr(), "wrote {}", path.display())?;
        }
    }
    Ok(if suites.iter().any(|suite| suite.problems().next().is_some()) {
        Outcome::Found
    } else {
        Outcome::NothingFound
    })
}

/// Puts a job's page in its folder.
pub fn save_page(results: &impl Results, folder: &Path) -> Result<()> {
    save(&folder.join(PAGE), &results.page()?)
}

fn load(folder: &Path) -> Result<Box<dyn Results>> {
    std::fs::read_dir(folder).with_context(|| format!("cannot read the folder {}", folder.display()))?;
    #[cfg(feature = "c")]
    if folder.join(casesmith_ctest::report::FILE_NAME).exists() {
        return Ok(Box::new(casesmith_ctest::report::Report::load(folder)?));
    }
    #[cfg(feature = "py")]
    match casesmith_hunt::load(folder) {
        Err(casesmith_hunt::Error::NotAFolder(_)) => {}
        loaded => return Ok(Box::new(loaded?)),
    }
    bail!("{} holds no results: give the --out folder of `py hunt` or `c gen`", folder.display())
}

fn save(path: &Path, text: &str) -> Result<()> {
    std::fs::write(path, text).with_context(|| format!("cannot write {}", path.display()))
}
