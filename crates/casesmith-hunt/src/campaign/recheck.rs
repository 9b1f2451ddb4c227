//! Sets aside the findings of earlier runs that have been fixed since.

use casesmith_pygen::Kind;

use super::roster::Roster;
use super::{Event, Settings};
use crate::clock::Clock;
use crate::folder::Store;
use crate::parallel::map_in_order;
use crate::replay::status;
use crate::tools::Tool;
use crate::{Finding, Result, Status, ToolSpec};

pub fn set_aside_fixed(
    store: &mut Store,
    roster: &Roster,
    settings: &Settings,
    clock: &Clock,
    on_event: &mut dyn FnMut(Event),
) -> Result<()> {
    let is_fixed = |finding: &Finding| {
        let tool = tool_for(finding, roster, settings).filter(|_| !clock.is_over());
        tool.is_some_and(|tool| matches!(status(tool, finding), Ok(Status::Fixed)))
    };
    let fixed = map_in_order(store.findings(), settings.jobs, is_fixed);
    for place in (0..fixed.len()).rev().filter(|&place| fixed[place]) {
        let Finding { tool, signature, folder, .. } = store.set_aside(place)?;
        on_event(Event::Note(&format!("{tool} no longer has `{signature}`: moved to {}", folder.display())));
        // Its feature is worth testing again. What other bugs need avoided is soon learned anew.
        store.state.tools.entry(tool).or_default().avoided.clear();
    }
    Ok(())
}

/// Only what this hunt would run anyway may judge a finding: a folder must not start commands of its own.
fn tool_for<'a>(finding: &Finding, roster: &'a Roster, settings: &Settings) -> Option<&'a Tool> {
    let hunted = |spec: &ToolSpec| roster.tools.iter().find(|tool| tool.spec == *spec);
    let setup = &finding.setup;
    let is_comparable = setup.target <= settings.interpreters[0].version
        && (setup.kind != Kind::Runnable || settings.programs.kind == Kind::Runnable)
        && setup.then.as_ref().is_none_or(|then| hunted(then).is_some());
    hunted(&finding.spec).filter(|_| is_comparable)
}
