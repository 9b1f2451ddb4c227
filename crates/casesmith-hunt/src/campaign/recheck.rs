//! Sets aside the findings of earlier runs that have been fixed since.

use casesmith_pygen::Kind;

use super::roster::Roster;
use super::{Event, Settings};
use crate::clock::Clock;
use crate::folder::Store;
use crate::parallel::map_in_order;
use crate::replay::status;
use crate::tools::Tool;
use crate::{Error, Finding, Limits, Result, Setup, Status};

/// The rest of the time is for hunting.
const SHARE_OF_THE_TIME: f64 = 0.5;

pub fn set_aside_fixed(
    store: &mut Store,
    roster: &Roster,
    settings: &Settings,
    clock: &Clock,
    on_event: &mut dyn FnMut(Event),
) -> Result<()> {
    // `None` if there was no time to try it.
    let is_fixed = |finding: &Finding| {
        let Some(tool) = tool_for(finding, roster, settings) else { return Some(false) };
        let has_time = !clock.is_over() && !clock.is_past(SHARE_OF_THE_TIME);
        has_time.then(|| match status(tool, finding) {
            // No tool is bound to handle what its own Python refuses.
            Err(Error::InvalidProgram(_)) => finding.versions == tool.description.versions,
            status => matches!(status, Ok(Status::Fixed)),
        })
    };
    let fixed = map_in_order(store.findings(), settings.jobs, is_fixed);
    let untried = fixed.iter().filter(|fixed| fixed.is_none()).count();
    if untried > 0 {
        on_event(Event::Note(&format!(
            "no time to try {untried} of the stored findings again: they are kept"
        )));
    }
    for place in (0..fixed.len()).rev().filter(|&place| fixed[place] == Some(true)) {
        let Finding { tool, signature, folder, .. } = store.set_aside(place)?;
        on_event(Event::Note(&format!("{tool} no longer has `{signature}`: moved to {}", folder.display())));
        // Its feature is worth testing again. What other bugs need avoided is soon learned anew.
        store.state.tools.entry(tool).or_default().avoided.clear();
    }
    Ok(())
}

fn tool_for<'a>(finding: &Finding, roster: &'a Roster, settings: &Settings) -> Option<&'a Tool> {
    let hunted = roster.tools.iter().find(|tool| tool.spec.is_same_as(&finding.spec));
    hunted.filter(|_| may_run(&finding.setup, roster, settings) && !has_more_room(finding, settings.limits))
}

/// Only what this hunt would run anyway may get a stored program: a folder must not start commands of its own.
pub fn may_run(setup: &Setup, roster: &Roster, settings: &Settings) -> bool {
    setup.target <= settings.interpreters[0].version
        && (setup.kind != Kind::Runnable || settings.programs.kind == Kind::Runnable)
        && (setup.kind == Kind::Hostile) == (settings.programs.kind == Kind::Hostile)
        && setup.then.as_ref().is_none_or(|then| roster.tools.iter().any(|tool| tool.spec.is_same_as(then)))
}

fn has_more_room(finding: &Finding, now: Limits) -> bool {
    let is_no_larger = |then: Limits| now.time <= then.time && now.memory_bytes <= then.memory_bytes;
    finding.depends_on_limits() && !finding.limits.is_some_and(is_no_larger)
}
