//! Tries each finding of a folder on today's tools.

use std::collections::BTreeMap;
use std::sync::Arc;

use casesmith_interp::Interpreter;
use pep440_rs::Version;

use crate::parallel::map_in_order;
use crate::tools::{Ask, Runs, Tool, Verdict, Wishes, Workshop};
use crate::{Error, Failure, Finding, Limits, Result, Setup};

/// What became of a finding.
#[derive(Clone, Debug)]
pub enum Status {
    StillFails,
    Fixed,
    /// It passes on an older release than it was found in, which is no fix. The text says which.
    Absent(String),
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
        let tool = Tool::open(&workshop, findings[group[0]].spec.in_scripts(), 1);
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
    // A read of stale memory may crash a fresh interpreter and spare a fork.
    let fails_afresh = || tool.repro_status(&finding.repro, &finding.setup).map(|status| status == Some(1));
    Ok(match attempt(tool, finding, None)? {
        Status::Fixed if tool.spec.is_hostile() && fails_afresh()? => Status::StillFails,
        Status::Fixed => {
            older_release(&finding.versions, &tool.description.versions).map_or(Status::Fixed, Status::Absent)
        }
        Status::Changed(failure)
            if failure.spellings().any(|one| finding.signatures().any(|known| *known == one)) =>
        {
            Status::StillFails
        }
        other => other,
    })
}

/// Any failure of the case comes back as `Changed`. The properties after `last` are left out.
pub(crate) fn attempt(tool: &Tool, finding: &Finding, last: Option<&str>) -> Result<Status> {
    if !finding.spec.is_a_difference() || tool.spec.is_a_difference() {
        return attempt_case(tool, &finding.setup, &finding.case, &finding.property, last);
    }
    // Its script holds the answer of the old side, which need not be installed any more.
    Ok(match tool.workshop.script_status(&finding.repro, Runs::Nothing, finding.spec.needs_checkout())? {
        Some(0) => Status::Fixed,
        Some(1) => Status::StillFails,
        _ => Status::Unchecked("its repro.py cannot tell".into()),
    })
}

pub(crate) fn attempt_case(
    tool: &Tool,
    setup: &Setup,
    case: &[u8],
    property: &str,
    last: Option<&str>,
) -> Result<Status> {
    // The same margin as in repro.py.
    let time = (property == Failure::HANG).then(|| tool.workshop.limits.time / 2);
    // An older release may not know the version of Python that the case was found for.
    let target = tool.default_setup(setup.kind, setup.target).target;
    match tool.check_one(&Setup { target, ..setup.clone() }, case, Ask { last, time, ..Ask::default() })? {
        Verdict::Invalid if target < setup.target => Ok(Status::Unchecked(format!(
            "the case needs newer syntax than the tool's, which is that of {target}"
        ))),
        Verdict::Passed => Ok(Status::Fixed),
        Verdict::Skipped => Ok(Status::Unchecked("the tool does not claim to handle this case".into())),
        Verdict::Unjudged(error) => Ok(Status::Unchecked(error)),
        Verdict::Invalid => Err(Error::InvalidProgram(tool.workshop.host().to_string())),
        Verdict::Failed(failure) | Verdict::FailedOnOutput(failure, _) | Verdict::CompilerFailed(failure) => {
            Ok(Status::Changed(failure))
        }
    }
}

pub(crate) fn is_interpreter(name: &str) -> bool {
    matches!(name, "CPython" | "PyPy")
}

/// Says what is older now than when a finding was made, unless a package is newer and so may hold a fix.
fn older_release(then: &BTreeMap<String, String>, now: &BTreeMap<String, String>) -> Option<String> {
    let changes = now.iter().filter_map(|(name, version)| {
        let (found_in, used) = (then.get(name)?.parse::<Version>().ok()?, version.parse::<Version>().ok()?);
        (used != found_in).then(|| (is_interpreter(name), used < found_in, name, used, found_in))
    });
    let (_, is_older, name, used, found_in) = changes.min()?;
    is_older
        .then(|| format!("it passes on {name} {used}, which is older than {found_in}, where it was found"))
}
