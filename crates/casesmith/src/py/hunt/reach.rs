//! What the summary says of how much of each tool a hunt has set off.

use std::io::{self, Write};

use anyhow::ensure;
use casesmith_hunt::text::visible;
use casesmith_hunt::{Examples, Hunted, Progress, Role, Settings, ToolSpec};
use casesmith_pygen::Kind;

use crate::streams;

const MOST_FIRED_SHOWN: usize = 5;
const MOST_MISSED_SHOWN: usize = 12;

pub fn warn_of_skipped(examples: &Examples) -> io::Result<()> {
    examples.skipped.iter().try_for_each(|(path, reason)| {
        let note = format!("note: no example is taken from {}: {reason}", path.display());
        writeln!(streams::stderr(), "{}", visible(&note))
    })
}

pub fn write(out: &mut impl Write, tools: &[Progress], settings: &Settings) -> io::Result<()> {
    let lines: Vec<String> = tools.iter().flat_map(|tool| lines_of(tool, settings)).collect();
    if lines.is_empty() { Ok(()) } else { writeln!(out, "{}\n", visible(&lines.join("\n"))) }
}

fn lines_of(Progress { tool, role, programs, reach, .. }: &Progress, settings: &Settings) -> Vec<String> {
    let mut lines = Vec::new();
    if *role == Role::Fixer {
        let runs = settings.programs.kind == Kind::Runnable;
        let compared =
            if runs { format!(", and {} of those were run", reach.compared) } else { String::new() };
        lines.push(format!("{tool} changed {} of {programs} programs{compared}.", reach.changed));
    }
    let (fired, missed) = (reach.fired.len(), reach.never_fired.len());
    if fired + missed > 0 {
        let mut commonest: Vec<(&String, &u64)> = reach.fired.iter().collect();
        commonest.sort_by_key(|&(_, programs)| std::cmp::Reverse(programs));
        let commonest = commonest.into_iter().map(|(rule, programs)| format!("{rule} ({programs})"));
        let share = if missed > 0 { format!(" of {}", fired + missed) } else { String::new() };
        let is_hostile = settings.programs.kind == Kind::Hostile;
        let what = match (is_hostile, fired + missed) {
            (true, _) => "specialised instructions were reached",
            (false, 1) => "rule fired",
            (false, _) => "rules fired",
        };
        lines.push(format!("{tool}: {fired}{share} {what}{}", listing(commonest, MOST_FIRED_SHOWN)));
    }
    if missed > 0 {
        lines.push(format!(
            "    Never reached{}",
            listing(reach.never_fired.iter().cloned(), MOST_MISSED_SHOWN)
        ));
    }
    lines
}

/// The end of a sentence.
fn listing(items: impl ExactSizeIterator<Item = String>, most: usize) -> String {
    let count = items.len();
    let shown = items.take(most).collect::<Vec<_>>().join(", ");
    match count {
        0 => ".".to_owned(),
        _ if count <= most => format!(": {shown}."),
        _ => format!(": {shown}, and {} more that --format json lists.", count - most),
    }
}

/// Two linters whose messages were never understood agree on every program.
pub fn ensure_linters_were_compared(hunted: &Hunted, settings: &Settings) -> anyhow::Result<()> {
    let is_unread = |tool: &Progress| tool.role == Role::Linter && tool.reach.fired.is_empty();
    let is_idle = hunted.folder.findings.is_empty() && hunted.tools.iter().all(is_unread);
    let has_run = hunted.tools.iter().any(|tool| tool.programs > 0);
    ensure!(
        !(is_idle && has_run && settings.tools.iter().any(ToolSpec::is_a_difference_of_users)),
        "the new side gave no message that casesmith can read, so nothing was compared: have it print or \
         return lines such as `case.py:3: too long`, or give it --examples"
    );
    Ok(())
}

pub fn is_an_idle_fixer(tool: &Progress) -> bool {
    tool.role == Role::Fixer && tool.programs > 0 && tool.reach.changed == 0 && tool.findings == 0
}

/// A fixer that changed nothing has not been tested. If that is all that there was, nothing has.
pub fn ensure_fixers_were_tested(hunted: &Hunted, settings: &Settings) -> anyhow::Result<()> {
    let complaint = |progress @ Progress { tool, programs, .. }: &Progress| {
        let advice = if settings.examples.is_empty() {
            "give it --examples"
        } else {
            "check that it changes the examples"
        };
        is_an_idle_fixer(progress).then(|| {
            visible(&format!(
                "{tool} changed none of {programs} programs, so it has not been tested: {advice}"
            ))
        })
    };
    let complaints: Vec<String> = hunted.tools.iter().filter_map(complaint).collect();
    let tried = hunted.tools.iter().filter(|tool| tool.programs > 0).count();
    ensure!(
        complaints.is_empty() || complaints.len() < tried || !hunted.folder.findings.is_empty(),
        complaints.join("\n")
    );
    for Progress { tool, role, reach, .. } in &hunted.tools {
        let runs = settings.programs.kind == Kind::Runnable;
        if runs && *role == Role::Fixer && reach.changed > 0 && reach.compared == 0 {
            let why = "no program whose tree it changed ran well before that, with only the standard library";
            writeln!(streams::stderr(), "note: {}'s behaviour has not been tested: {why}", visible(tool))?;
        }
    }
    Ok(complaints.iter().try_for_each(|complaint| writeln!(streams::stderr(), "note: {complaint}"))?)
}
