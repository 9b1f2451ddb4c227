//! The one self-contained web page of a folder.

use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Serialize;

use crate::Results;
use crate::template::render;

pub const PAGE: &str = "report.html";
/// Every release has ended its pages with this, a version, and `SIGNATURE_END`.
const SIGNATURE: &str = "\n<footer>Written by casesmith ";
const SIGNATURE_END: &str = ".</footer>";

/// One job's part of the page.
#[derive(Serialize)]
pub struct Section {
    pub(crate) title: String,
    /// HTML, in which users' text is already escaped.
    pub(crate) body: String,
}

pub fn page(results: &[&dyn Results]) -> Result<String> {
    let sections = results.iter().map(|results| results.section()).collect::<Result<Vec<_>>>()?;
    render("page", minijinja::context! { sections })
}

/// Refuses a folder in which the page would replace something of the user's. Call it before a long run.
pub fn check_page_is_ours(folder: &Path) -> Result<()> {
    let path = folder.join(PAGE);
    let is_signed = |bytes: Vec<u8>| {
        let text = String::from_utf8_lossy(&bytes);
        text.rsplit_once(SIGNATURE).is_some_and(|(_, end)| end.contains(SIGNATURE_END))
    };
    let is_ours = match path.symlink_metadata() {
        Ok(found) => found.is_file() && std::fs::read(&path).is_ok_and(is_signed),
        Err(cause) => matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory),
    };
    ensure!(is_ours, "{} is not a page that casesmith wrote: move it, or give another --out", path.display());
    Ok(())
}

/// Puts a job's page in its folder.
pub fn save_page(results: &impl Results, folder: &Path) -> Result<()> {
    // Where the other job has written too, the page must not lose its part.
    let has = |name| folder.join(name).exists();
    if has("hunt.json") && (has("report.json") || has("suite.json")) {
        let both = crate::load(folder).with_context(|| format!("cannot write {PAGE}"))?;
        return write_page(&both.iter().map(Box::as_ref).collect::<Vec<_>>(), folder);
    }
    write_page(&[results], folder)
}

/// Makes or replaces the folder's own page.
pub fn write_page(results: &[&dyn Results], folder: &Path) -> Result<()> {
    check_page_is_ours(folder)?;
    Ok(casesmith_files::write(&folder.join(PAGE), page(results)?.as_bytes())?)
}
