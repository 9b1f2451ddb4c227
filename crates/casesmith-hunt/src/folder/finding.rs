//! One distinct bug.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use casesmith_files::fnv;
use casesmith_pygen::{Kind, project};
use serde::{Deserialize, Serialize};

use crate::plausibility::{Burden, Oddity};
use crate::text::file_name;
use crate::tools::OUT_OF_MEMORY;
use crate::{Account, Error, Failure, Limits, Releases, Result, Setup, ToolSpec};

pub(super) const RECORD: &str = "finding.json";
pub(super) const CASE: &str = project::MAIN;
pub(super) const REPRO: &str = "repro.py";
pub(super) const REPORT: &str = "report.md";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub tool: String,
    /// Such as `crash`, `meaning` or `round-trip`.
    pub property: String,
    /// With the tool, it identifies the finding.
    pub signature: String,
    /// Completes a sentence whose subject is the tool: "refuses valid code".
    pub summary: String,
    /// 0 is the most serious.
    pub rank: u8,
    /// How many programs hit it.
    pub count: u64,
    /// Seconds since 1970.
    pub found_at: u64,
    /// Seconds of hunting before it was found, over all the runs in its folder.
    pub found_after: f64,
    /// Of the tool, what it is built on, and Python.
    pub versions: BTreeMap<String, String>,
    /// The diff or the traceback.
    pub detail: String,
    /// False if time ran out first. The next run goes on with it.
    pub reduced: bool,
    /// The signatures of larger programs that were reduced to this one.
    pub aliases: BTreeSet<String>,
    /// Whether its signature names a place in the tool's code. Not every folder says.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) exact: Option<bool>,
    /// Those of its hunt, if it depends on them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) limits: Option<Limits>,
    /// The files beside `case.py`, if the case is a project.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
    /// A hash of the case, `repro.py` and `report.md` as they were written, which shows whether the user has edited them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) written: Option<String>,
    #[serde(default, skip_serializing_if = "Account::is_empty")]
    pub account: Account,
    /// What `py bisect` found.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub releases: Option<Releases>,
    pub setup: Setup,
    pub spec: ToolSpec,
    /// The bytes of `case.py`, and then of each further file after its heading.
    #[serde(skip)]
    pub case: Vec<u8>,
    /// The text of `repro.py`.
    #[serde(skip)]
    pub repro: String,
    /// Where its files are.
    #[serde(skip)]
    pub folder: PathBuf,
}

impl Finding {
    pub fn is_in(folder: &Path) -> bool {
        folder.join(RECORD).exists()
    }

    /// Writes them into its record and its report.
    pub fn note_releases(&mut self, releases: Releases) -> Result<()> {
        // A hunt that has the folder open would write its own record over ours.
        let root = casesmith_files::resolved(&self.folder).ancestors().nth(2).map(Path::to_owned);
        let root = root.filter(|root| root.join(super::STATE_FILE).exists());
        let _lock = root.as_deref().map(casesmith_files::Lock::folder).transpose()?;
        *self = Self::read(&self.folder)?;
        super::place::note_releases(self, releases)
    }

    pub fn read(folder: &Path) -> Result<Self> {
        let record: Self = super::read_json(&folder.join(RECORD))?;
        if let Some(path) = record.files.iter().find(|path| !project::is_path(path)) {
            let reason = format!("{path:?} is not a file of a case");
            return Err(Error::Damaged { path: folder.join(RECORD), reason });
        }
        let paths = std::iter::once(CASE).chain(record.files.iter().map(String::as_str));
        let files =
            paths.map(|path| Ok((path, super::read(&folder.join(path))?))).collect::<Result<Vec<_>>>()?;
        Ok(Self {
            case: project::join(files.iter().map(|(path, bytes)| (*path, &bytes[..]))),
            repro: String::from_utf8_lossy(&super::read(&folder.join(REPRO))?).into_owned(),
            folder: folder.to_owned(),
            ..record
        })
    }

    pub fn case_path(&self) -> PathBuf {
        self.folder.join(CASE)
    }

    pub fn repro_path(&self) -> PathBuf {
        self.folder.join(REPRO)
    }

    pub fn report_path(&self) -> PathBuf {
        self.folder.join(REPORT)
    }

    /// Its own signature, then its aliases.
    pub fn signatures(&self) -> impl Iterator<Item = &String> {
        std::iter::once(&self.signature).chain(&self.aliases)
    }

    /// What its case needs that few people's files have. Only a reduced case is known to need anything.
    pub fn oddity(&self) -> Option<Oddity> {
        Oddity::of(&self.case).filter(|_| self.reduced)
    }

    /// The lower, the likelier it is that a person would run into it.
    pub fn remoteness(&self) -> (u8, bool) {
        (Oddity::severity_in(&self.case), self.setup.kind != Kind::Realistic)
    }

    pub(crate) fn burden(&self) -> Burden {
        Burden::of(&self.case, self.setup.kind)
    }

    /// Whether it would pass unfixed under larger limits. Native code that is refused memory aborts.
    pub(crate) fn depends_on_limits(&self) -> bool {
        self.property == Failure::HANG
            || self.signature.contains(OUT_OF_MEMORY)
            || self.detail.contains("memory allocation of")
    }

    pub(crate) fn is_exact(&self) -> bool {
        self.exact.unwrap_or(matches!(self.property.as_str(), "crash" | "hang" | "internal-error"))
    }

    /// Whether a failure with a signature that is not exact is this one again: their minimal cases differ only
    /// in their placeholders, as `match a:` and `match'':` do, and the tool says the same of both.
    pub(crate) fn resembles(&self, signature: &str, case: &[u8]) -> bool {
        !self.is_exact() && gist(&self.signature) == gist(signature) && skeleton(&self.case) == skeleton(case)
    }

    pub(super) fn folder_in(&self, root: &Path) -> PathBuf {
        let name = format!("{}-{:08x}", file_name(&self.property), fnv(self.signature.as_bytes()) >> 32);
        root.join(file_name(&self.tool)).join(name)
    }

    pub(super) fn is_plainer_than(&self, other: &Self) -> bool {
        (!self.reduced, self.burden(), &self.case) < (!other.reduced, other.burden(), &other.case)
    }

    /// Takes in another sighting of the same bug.
    pub(super) fn absorb(&mut self, mut other: Self, takes_its_case: bool) {
        if takes_its_case {
            std::mem::swap(self, &mut other);
            // Its name and its place never change.
            std::mem::swap(&mut self.signature, &mut other.signature);
            std::mem::swap(&mut self.folder, &mut other.folder);
        }
        self.count = self.count.saturating_add(other.count);
        self.found_at = self.found_at.min(other.found_at);
        self.found_after = self.found_after.min(other.found_after);
        self.aliases.extend(other.aliases.into_iter().chain([other.signature]));
        self.aliases.remove(&self.signature);
        self.releases = self.releases.take().or(other.releases);
    }
}

/// What a signature has that does not depend on the placeholders: the property, and the tool's own words.
fn gist(signature: &str) -> &str {
    match signature.split_once(':') {
        Some(("refusal" | "crash" | "internal-error" | "lint", _)) => {
            signature.split(", at ").next().unwrap_or(signature)
        }
        Some((property, _)) => property,
        None => signature,
    }
}

/// The case with `_` for each name of one letter, digit, and empty string or display, and no spaces beside those.
fn skeleton(case: &[u8]) -> String {
    let mut text: String = case.iter().copied().map(char::from).collect();
    for empty in ["''", "\"\"", "()", "[]", "{}", "..."] {
        text = text.replace(empty, " a ");
    }
    let mut skeleton = String::new();
    for piece in
        text.as_bytes().chunk_by(|one, next| one.is_ascii_alphanumeric() && next.is_ascii_alphanumeric())
    {
        match piece {
            [letter] if letter.is_ascii_alphanumeric() => {
                skeleton.truncate(skeleton.trim_end_matches(' ').len());
                skeleton.push('_');
            }
            b" " if skeleton.ends_with('_') => {}
            _ => skeleton.extend(piece.iter().copied().map(char::from)),
        }
    }
    skeleton
}

#[cfg(test)]
mod tests {
    use super::skeleton;

    #[test]
    fn placeholders_make_no_difference_but_layout_does() {
        for case in ["match 0:\n case 0:b", "match'':\n case a:a", "match[]:\n case 0:..."] {
            assert_eq!(skeleton(case.as_bytes()), skeleton(b"match a:\n case 0:a"), "{case}");
        }
        assert_ne!(skeleton(b"a\n\n "), skeleton(b"a\n "));
        assert_ne!(skeleton(b"del a"), skeleton(b"not a"));
    }
}
