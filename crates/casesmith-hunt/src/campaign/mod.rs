//! A hunt: generate programs, check tools on them, and reduce each new kind of failure to a finding.
//!
//! One thread plans tasks and takes in their results; the jobs do them. A task is a batch of programs for
//! one tool ([`explore`]) or the reduction of one failure ([`minimise`]).

mod backlog;
mod breeding;
mod draw;
mod explore;
mod lineage;
mod minimise;
mod oracle;
mod planner;
mod pool;
mod reach;
mod recheck;
mod roster;
mod rounds;
mod shelf;
mod steering;
mod supply;
mod track;
mod triage;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use casesmith_interp::Interpreter;
use casesmith_pygen::{Kind, Options, Start};

pub use self::reach::Reach;
use crate::clock::Clock;
use crate::folder::Store;
use crate::tools::ensure_sandbox;
use crate::{Baseline, Error, Examples, Finding, Findings, Limits, Result, Role, ToolSpec};

/// What to hunt in, and for how long.
#[derive(Clone, Debug)]
pub struct Settings {
    /// Empty for every tool that is installed.
    pub tools: Vec<ToolSpec>,
    /// The first hosts the tools. It must be there.
    pub interpreters: Vec<Interpreter>,
    /// Each tool lowers the target to the newest that it claims. Without a size, each batch draws one.
    pub programs: Options,
    /// If there are any, they take the place of the built-in ones.
    pub examples: Examples,
    /// Whether each tool gets the kinds that suit it, in place of the one in `programs`.
    pub suits_kinds: bool,
    /// Regular expressions for failures that are no bugs.
    pub ignore: Vec<String>,
    pub out: PathBuf,
    pub seed: u64,
    pub shard: Shard,
    pub jobs: usize,
    pub time: Option<Duration>,
    /// How many programs to check, over all tools and shards. With a count, the hunt is repeatable.
    pub count: Option<u64>,
    pub limits: Limits,
    pub strategy: Strategy,
    pub baseline: Baseline,
    /// A folder for a copy of every program that was checked.
    pub save_programs: Option<PathBuf>,
}

/// The techniques that choose the programs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent switches")]
pub struct Strategy {
    /// Each program draws from its own subset of the features.
    pub swarm: bool,
    /// Vary examples, and the programs that make a new rule or message fire.
    pub idioms: bool,
    /// Vary the programs with the most instructions, nodes or node types so far.
    pub targeting: bool,
    /// Vary the programs that reach new branches of the tool.
    pub coverage: bool,
    /// Leave out the features that set off known bugs.
    pub steering: bool,
}

/// One part of a hunt that several machines share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    /// From 1.
    pub number: u32,
    pub of: u32,
}

impl Shard {
    pub const WHOLE: Self = Self { number: 1, of: 1 };

    fn share_of(self, count: u64) -> u64 {
        count / u64::from(self.of) + u64::from(u64::from(self.number) <= count % u64::from(self.of))
    }
}

/// Where one tool stands in this run.
#[derive(Clone, Debug)]
pub struct Progress {
    pub tool: String,
    pub role: Role,
    pub programs: u64,
    /// Drawn and not checked: the gate refused them, or the tool does not claim to handle them.
    pub skipped: u64,
    /// Seconds that jobs spent checking programs.
    pub seconds: f64,
    /// In the folder, from any run.
    pub findings: usize,
    /// Signatures that wait to be reduced.
    pub waiting: usize,
    /// Failures that did not happen again, in a worker or from `repro.py`.
    pub unconfirmed: u64,
    /// Failures that belong to a tool which this one calls.
    pub inherited: u64,
    /// Failures that came while the list of waiting ones was full.
    pub crowded_out: u64,
    /// Programs on which a property itself raised an exception.
    pub unjudged: u64,
    /// Empty until the hunt has ended.
    pub reach: Reach,
}

#[derive(Clone, Copy, Debug)]
pub enum Event<'a> {
    /// Something that the user should know about the set-up.
    Note(&'a str),
    Found(&'a Finding),
    Progress(&'a [Progress]),
}

#[derive(Clone, Debug)]
pub struct Hunted {
    /// This run.
    pub tools: Vec<Progress>,
    /// This run and those before it.
    pub folder: Findings,
}

/// Hunts until the time or the count is used up, or `stop` is set.
pub fn hunt(settings: &Settings, stop: &Arc<AtomicBool>, on_event: &mut dyn FnMut(Event)) -> Result<Hunted> {
    check(settings)?;
    let (called, clock) = (Instant::now(), Arc::new(Clock::new(settings.time, Arc::clone(stop))));
    let roster = roster::open(settings, &clock, on_event)?;
    let shelves = shelf::stock(&roster, settings, on_event)?;
    let mut store = Store::open(&settings.out, &settings.baseline)?;
    clock.start(called.elapsed());
    recheck::set_aside_fixed(&mut store, &roster, settings, &clock, on_event)?;
    let mut planner = planner::Planner::new(settings, &roster, shelves, &mut store, &clock);
    let ended = rounds::run(&mut planner, &roster, settings, &clock, on_event);
    // After a fault, what was found is still worth saving, but the fault is the news.
    let saved = planner.checkpoint();
    let tools = planner.into_results();
    ended.and(saved)?;
    for tool in &roster.tools {
        if let ignored @ 1.. = tool.ignored.load(Ordering::Relaxed) {
            on_event(Event::Note(&format!("--ignore matched {ignored} of {}'s failures", tool.spec.name)));
        }
    }
    Ok(Hunted { tools, folder: store.close()? })
}

fn check(settings: &Settings) -> Result<()> {
    let (target, host) = (settings.programs.target, &settings.interpreters[0]);
    if target > host.version {
        let message =
            format!("the tools run in {host}, which cannot read Python {target}: give --python a newer one");
        return Err(Error::WrongCall(message));
    }
    if !settings.examples.snippets.is_empty() && settings.programs.kind == Kind::Invalid {
        return Err(Error::WrongCall(
            "a variation is valid code, so --kind invalid takes no --examples".into(),
        ));
    }
    let is_alone = !settings.tools.is_empty() && !settings.tools.iter().any(ToolSpec::is_a_pair);
    if let Some(unused) = settings.interpreters.get(1).filter(|_| is_alone) {
        return Err(Error::WrongCall(format!(
            "the tools run in the first --python only, so nothing would be tested in {}: hunt once for each, or name `interpreters` to compare them",
            unused.path.display()
        )));
    }
    if settings.programs.start != Start::File {
        return Err(Error::WrongCall("tools read whole files, so a hunt takes no --start".into()));
    }
    if settings.programs.kind == Kind::Hostile {
        if !matches!(&settings.tools[..], [tool] if tool.is_hostile()) {
            return Err(Error::WrongCall(
                "hostile programs are for `cpython` alone: name no other tool".into(),
            ));
        }
        if !settings.examples.snippets.is_empty() {
            return Err(Error::WrongCall(
                "--kind hostile runs only its own programs, so it takes no --examples".into(),
            ));
        }
    }
    if matches!(settings.programs.kind, Kind::Runnable | Kind::Hostile) {
        ensure_sandbox()?;
    }
    Ok(settings.programs.validate()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shards_share_a_count_exactly() {
        let shares: Vec<u64> = (1..=4).map(|number| Shard { number, of: 4 }.share_of(10)).collect();
        assert_eq!(shares, [3, 3, 2, 2]);
    }
}
