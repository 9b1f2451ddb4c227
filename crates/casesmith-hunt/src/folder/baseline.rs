//! Known signatures, so that CI fails only on new ones.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use casesmith_files::resolved;
use serde::Deserialize;

use super::Finding;
use crate::text::file_name;
use crate::{Error, Result};

pub(super) const FILE: &str = "baseline.txt";
const HEADING: &str = "# casesmith baseline, format 1: a tool, a space and a signature on each line\n";

#[derive(Clone, Debug, Default)]
pub struct Baseline {
    known: BTreeSet<(String, String)>,
    /// Where it was read from, without links.
    source: Option<PathBuf>,
}

#[derive(Deserialize)]
struct Output {
    findings: Vec<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    tool: String,
    signature: String,
    /// The same bug in other tools.
    #[serde(default)]
    also: Vec<Self>,
}

impl Baseline {
    /// Like [`Self::read`], for a run that writes to `out`. That folder is about to hold the new findings,
    /// so it stands for its `baseline.txt`.
    pub fn read_for(path: &Path, out: &Path) -> Result<Self> {
        if resolved(path) == resolved(out) { Self::read(&path.join(FILE)) } else { Self::read(path) }
    }

    /// Reads a `baseline.txt`, a findings folder, or the output of `py hunt --format json`.
    pub fn read(path: &Path) -> Result<Self> {
        let source = Some(resolved(path));
        let damaged = |reason: String| Error::Damaged { path: path.to_owned(), reason };
        let text = if path.is_dir() {
            text_of(&super::load(path)?.findings)
        } else {
            String::from_utf8_lossy(&super::read(path)?).trim_start_matches('\u{feff}').to_owned()
        };
        if text.trim_start().starts_with('{') {
            let output: Output = serde_json::from_str(&text).map_err(|error| damaged(error.to_string()))?;
            let entries = output.findings.iter().flat_map(|entry| std::iter::once(entry).chain(&entry.also));
            return Ok(Self {
                known: entries.map(|entry| (entry.tool.clone(), entry.signature.clone())).collect(),
                source,
            });
        }
        let lines = text
            .lines()
            .map(str::trim)
            .zip(1..)
            .filter(|(line, _)| !line.is_empty() && !line.starts_with('#'));
        let entries = lines.map(|(line, number)| match line.split_once([' ', '\t']) {
            Some((tool, signature)) if is_entry(tool, signature) => {
                Ok((tool.to_owned(), signature.trim().to_owned()))
            }
            _ => Err(damaged(format!("line {number} should be a tool, a space and a signature"))),
        });
        Ok(Self { known: entries.collect::<Result<_>>()?, source })
    }

    pub fn has(&self, finding: &Finding) -> bool {
        finding
            .signatures()
            .any(|signature| self.known.contains(&(finding.tool.clone(), signature.trim().to_owned())))
    }

    pub(super) fn is_read_from(&self, path: &Path) -> bool {
        self.source.as_ref().is_some_and(|source| *source == resolved(path))
    }

    pub(crate) fn signatures_of<'a>(&'a self, tool: &'a str) -> impl Iterator<Item = &'a String> {
        self.known.iter().filter(move |(known, _)| known == tool).map(|(_, signature)| signature)
    }
}

/// Tells a baseline from a file that was named by mistake.
fn is_entry(tool: &str, signature: &str) -> bool {
    file_name(tool) == tool && signature.contains(':')
}

/// Whether writing this file anew loses nothing of the user's: it is absent, or has only lines that `findings` give.
pub(super) fn is_ours(path: &Path, findings: &[Finding]) -> bool {
    let Ok(found) = path.symlink_metadata() else { return true };
    let whole = text_of(findings);
    let ours: BTreeSet<&str> = whole.lines().collect();
    let has_only_ours =
        |text: String| text.starts_with(HEADING) && text.lines().all(|line| ours.contains(line));
    found.is_file() && std::fs::read_to_string(path).is_ok_and(has_only_ours)
}

pub(super) fn text_of(findings: &[Finding]) -> String {
    let lines = findings
        .iter()
        .flat_map(|finding| finding.signatures().map(|signature| format!("{} {signature}\n", finding.tool)));
    std::iter::once(HEADING.to_owned()).chain(lines.collect::<BTreeSet<_>>()).collect()
}
