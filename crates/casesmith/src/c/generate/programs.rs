//! The part of `c gen` that tests whole programs.

use std::time::{Duration, Instant};

use casesmith_cmodel::compile::database::Database;
use casesmith_ctest::pipeline::{Options, Project};
use casesmith_ctest::programs::{self, Programs, Request};
use casesmith_ctest::write::Folder;
use indicatif::ProgressBar;

use super::Arguments;
use crate::c::table;

/// The database may list other sources that a program needs, which then get the flags too.
pub fn test(
    project: &Project,
    options: &Options,
    (database, flags): (Option<&Database>, &[String]),
    folder: Option<&Folder>,
    arguments: &Arguments,
    started: Instant,
) -> anyhow::Result<Programs> {
    // A tracefile's gaps are filled by calls of the functions that have them.
    if arguments.covered.is_some() {
        return Ok(Programs::default());
    }
    let spinner = ProgressBar::new_spinner();
    if !spinner.is_hidden() {
        spinner.enable_steady_tick(Duration::from_millis(200));
    }
    let on_progress = |name: &str, runs: u64| {
        spinner.set_message(format!("{} s, {runs} runs of {name}", started.elapsed().as_secs()));
    };
    let stored = folder.map(|folder| folder.programs(project)).transpose()?.unwrap_or_default();
    let request =
        Request { database, flags, stored, accepts_changes: arguments.accept, on_progress: &on_progress };
    let programs = programs::test(project, options, request, started);
    spinner.finish_and_clear();
    let programs = programs?;
    table::warn(&programs.warnings)?;
    Ok(programs)
}
