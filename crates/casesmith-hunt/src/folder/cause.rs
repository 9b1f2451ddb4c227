//! What a folder's findings come to: one entry for each cause, and the failures that are still in doubt.

use super::{Baseline, Finding, Findings};
use crate::Failure;

/// One bug, which several tools have if it lies in code that they share. Each keeps its own files, since
/// each may be fixed on its own day.
#[derive(Clone, Debug)]
pub struct Cause<'a> {
    pub finding: &'a Finding,
    pub also: Vec<&'a Finding>,
}

impl Cause<'_> {
    pub fn is_in(&self, baseline: &Baseline) -> bool {
        baseline.has(self.finding) || self.also.iter().any(|finding| baseline.has(finding))
    }
}

impl Findings {
    /// In the order of the findings.
    pub fn causes(&self) -> Vec<Cause<'_>> {
        let mut causes: Vec<Cause> = Vec::new();
        for finding in &self.findings {
            let place = place_of(finding);
            let is_same = |cause: &&mut Cause| {
                cause.finding.signature == finding.signature
                    && place.is_some()
                    && place_of(cause.finding) == place
            };
            match causes.iter_mut().find(is_same) {
                Some(cause) => cause.also.push(finding),
                None => causes.push(Cause { finding, also: Vec::new() }),
            }
        }
        causes
    }

    /// The failures that wait to be confirmed, and are surely no variant of a finding or a known bug.
    pub fn unsettled<'a>(&'a self, baseline: &'a Baseline) -> impl Iterator<Item = &'a Failure> {
        let waiting =
            self.state.tools.values().flat_map(|tool| &tool.waiting).map(|waiting| &waiting.failure);
        waiting.filter(|failure| {
            let found = self.findings.iter().filter(|finding| finding.tool == failure.tool);
            let mut known = found.flat_map(Finding::signatures).chain(baseline.signatures_of(&failure.tool));
            !known.any(|known| {
                let may_be_variant =
                    known.split(':').next() == Some(&failure.property) || failure.causes.contains(known);
                *known == failure.signature || (!failure.exact && may_be_variant)
            })
        })
    }
}

/// The very line at which a tool crashed. A signature has only the file's last name and the function.
fn place_of(finding: &Finding) -> Option<&str> {
    let (what, place) = finding.signature.strip_prefix("crash: ")?.split_once(" in ")?;
    if what == "panic" {
        return Some(place);
    }
    let ending = format!(", in {}", place.rsplit(':').next()?);
    finding.detail.lines().map(str::trim).rfind(|line| line.starts_with("File \"") && line.ends_with(&ending))
}
