//! The results of either half as a web page, as JUnit XML or as SARIF.

#[cfg(feature = "c")]
mod c;
#[cfg(feature = "c")]
mod c_check;
#[cfg(feature = "c")]
mod c_diff;
mod checks;
mod fingerprint;
#[cfg(feature = "py")]
mod hunt;
mod page;
#[cfg(feature = "py")]
mod plot;
mod sarif;
mod template;

use std::path::Path;

use anyhow::{Context, Result, ensure};

#[cfg(feature = "c")]
pub use crate::c_check::suites_of_check;
#[cfg(feature = "c")]
pub use crate::c_diff::suites_of_diff;
pub use crate::checks::{Suite, junit};
pub use crate::page::{PAGE, Section, check_page_is_ours, page, save_page, write_page};
pub use crate::sarif::sarif;

/// What a job left in its folder.
pub trait Results {
    fn section(&self) -> Result<Section>;
    fn suites(&self) -> Vec<Suite>;
}

/// The results of each job that has written to `folder`.
pub fn load(folder: &Path) -> Result<Vec<Box<dyn Results>>> {
    std::fs::read_dir(folder).with_context(|| format!("cannot read the folder {}", folder.display()))?;
    let mut results: Vec<Box<dyn Results>> = Vec::new();
    #[cfg(feature = "c")]
    if folder.join(casesmith_ctest::report::FILE_NAME).exists() {
        results.push(Box::new(casesmith_ctest::report::Report::load(folder)?));
    } else if let Some(report) = casesmith_ctest::write::stored_report(folder)? {
        results.push(Box::new(report));
    }
    #[cfg(feature = "py")]
    match casesmith_hunt::load(folder) {
        Err(casesmith_hunt::Error::NotAFolder(_)) => {}
        loaded => results.push(Box::new(loaded?)),
    }
    ensure!(
        !results.is_empty(),
        "{} holds no results: give the --out folder of `py hunt` or `c gen`",
        folder.display()
    );
    Ok(results)
}
