//! What `c gen` and `c merge` both do with their `--out`.

use std::path::Path;

use casesmith_ctest::report::Report;
use casesmith_ctest::write::{Folder, Policy, Written};

use super::{status, table};
use crate::options::Format;
use crate::outcome::Outcome;

pub fn open(out: &Path, policy: Policy) -> anyhow::Result<Folder> {
    casesmith_report::check_page_is_ours(out)?;
    Ok(Folder::open(out, policy)?)
}

/// Writes the page, and prints `part` of the folder's report.
pub fn show(written: &Written, part: &Report, out: &Path, format: Format) -> anyhow::Result<Outcome> {
    // Neither a reader that has gone nor a full disk may cost the user the other.
    let saved = casesmith_report::save_page(&written.report, out);
    table::warn(&written.warnings)?;
    table::print(part, Some(written), format)?;
    saved.map(|()| status::of(part))
}
