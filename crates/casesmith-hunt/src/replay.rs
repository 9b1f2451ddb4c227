//! Tries each finding of a folder on today's tools.

use std::collections::BTreeMap;
use std::sync::Arc;

use casesmith_interp::Interpreter;

use crate::parallel::map_in_order;
use crate::tools::{Ask, Tool, Verdict, Wishes, Workshop};
use crate::{Error, Failure, Finding, Limits, Result};

/// What became of a finding.
#[derive(Clone, Debug)]
pub enum Status {
    StillFails,
    Fixed,
    /// The case now fails in another way.
    Changed(Box<Failure>),
    /// Why it could not be tried.
    Unchecked(String),
}

/// One status for each finding. `interpreters` must not be empty: the first hosts the tools.
pub fn replay(
    findings: &[Finding],
    interpreters: &[Interpreter],
    limits: Limits,
    jobs: usize,
) -> Result<Vec<Status>> {
    let home = findings.first().map(|finding| finding.folder.clone());
    let wishes = Wishes { limits, ignore: Vec::new(), findings: home };
    let workshop = Workshop::new(&interpreters[0], &interpreters[1..], wishes, Arc::default())?;
    let mut groups = BTreeMap::<String, Vec<usize>>::new();
    for (place, finding) in findings.iter().enumerate() {
        groups.entry(format!("{} {}", finding.spec.name, finding.spec.settings)).or_default().push(place);
    }
    let groups: Vec<Vec<usize>> = groups.into_values().collect();
    let replayed = map_in_order(&groups, jobs, |group| {
        let tool = Tool::open(&workshop, findings[group[0]].spec.clone(), 1);
        let status_of = |&place: &usize| match &tool {
            Ok(tool) => {
                status(tool, &findings[place]).unwrap_or_else(|error| Status::Unchecked(error.to_string()))
            }
            Err(error) => Status::Unchecked(error.to_string()),
        };
        group.iter().map(status_of).collect::<Vec<_>>()
    });
    let by_place: BTreeMap<usize, Status> =
        groups.into_iter().flatten().zip(replayed.into_iter().flatten()).collect();
    Ok(by_place.into_values().collect())
}

pub(crate) fn status(tool: &Tool, finding: &Finding) -> Result<Status> {
    // The same margin as in repro.py.
    let time = (finding.property == Failure::HANG).then(|| tool.workshop.limits.time / 2);
    match tool.check_one(&finding.setup, &finding.case, Ask { time, ..Ask::default() })? {
        Verdict::Passed => Ok(Status::Fixed),
        Verdict::Skipped => Ok(Status::Unchecked("the tool does not claim to handle this case".into())),
        Verdict::Unjudged(error) => Ok(Status::Unchecked(error)),
        Verdict::Invalid => Err(Error::InvalidProgram(tool.workshop.host().to_string())),
        Verdict::Failed(failure) | Verdict::FailedOnOutput(failure, _) | Verdict::CompilerFailed(failure) => {
            let is_same =
                failure.spellings().any(|spelling| finding.signatures().any(|known| *known == spelling));
            Ok(if is_same { Status::StillFails } else { Status::Changed(failure) })
        }
    }
}
