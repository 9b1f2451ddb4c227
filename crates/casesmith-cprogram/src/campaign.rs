//! From a linked program and its stored tests to a suite that has run.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use casesmith_cnative::Bench;
use casesmith_cnative::coverage::Counts;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::judge::judge;
use crate::naming::Names;
use crate::runner::{Refusal, Runner};
use crate::search::Search;
use crate::witness::{Branch, Lab, Verdict, Witness, cover};
use crate::{Ending, Invocation, Linked, Node, Outcome, Result, Suite, Test, Text, Unconfirmed, errors};

/// A result that a coin decides is the same in all of these once in 30,000 times.
const WORLDS: u32 = 16;
const RUNS_TO_REWORD: usize = 120;
/// About what it takes to reword, examine and judge one test, in runs of the search.
const RUNS_TO_FINISH: u32 = 110;
const TIME_TO_JUDGE: Duration = Duration::from_millis(1500);
/// The search gets this long, even if the builds have taken all the time.
const LEAST_SEARCH: Duration = Duration::from_secs(2);

#[expect(clippy::struct_excessive_bools, reason = "the switches are independent")]
pub struct Options<'a> {
    pub bench: &'a Bench,
    pub seed: u64,
    pub deadline: Instant,
    /// Without it, the stored tests are only run again.
    pub searches: bool,
    /// The user has given a time, so a search that finds nothing new goes on for longer.
    pub is_patient: bool,
    pub rewords: bool,
    pub accepts_changes: bool,
    /// The stored tests that the user has changed or deleted. They stay, so that no search adds them again.
    pub edited: &'a BTreeSet<String>,
    /// Contents that the program reads.
    pub samples: &'a [Vec<u8>],
    pub stop: &'a AtomicBool,
    /// Is told how many runs there have been.
    pub on_progress: &'a (dyn Fn(u64) + Sync),
    /// Gives invocations like these that may take the branches next to theirs.
    pub solve: &'a (dyn Fn(&[Invocation]) -> Vec<Invocation> + Sync),
}

/// A stored test that the program no longer passes.
#[derive(Clone, Debug)]
pub struct Change {
    pub test: Test,
    pub new: String,
}

pub struct Tested {
    pub suite: Suite,
    pub runs: u64,
    pub is_cut_short: bool,
    /// How many runs could not become tests, by what they do.
    pub refusals: Vec<(String, u64)>,
    pub unconfirmed: Vec<Unconfirmed>,
    /// They have been rewritten if changes are accepted, and otherwise stay.
    pub changes: Vec<Change>,
    /// New tests that failed outside the runner, each with what it printed.
    pub dropped: Vec<(Test, String)>,
    /// Stored tests that go, each with why.
    pub removed: Vec<(Test, &'static str)>,
    /// The tests that the user has edited or deleted, and that as they were written are no longer safe to run.
    pub unsafe_edits: Vec<String>,
    /// The lines that the passing tests run, or why that is not known.
    pub counts: std::result::Result<Counts, String>,
}

struct Campaign<'a> {
    lab: &'a Lab<'a>,
    options: &'a Options<'a>,
    tested: Tested,
    names: Names,
    covered: FxHashSet<Branch>,
    /// By what tells each from the others.
    faults: BTreeMap<String, Invocation>,
}

/// It works on the current rayon pool.
pub fn test(linked: &Linked, stored: Vec<Test>, options: &Options) -> Result<Tested> {
    let (bench, suite) = (options.bench, linked.suite.clone());
    let lab = Lab::new(
        Runner::with_feedback(bench, linked)?,
        Runner::with_sanitizers(bench, &suite)?,
        suite.uses_paths,
    )?;
    let (refusals, unconfirmed, changes, dropped, removed, unsafe_edits) = Default::default();
    let counts = Err("it has no passing test".into());
    let tested = Tested {
        suite,
        runs: 0,
        is_cut_short: false,
        refusals,
        unconfirmed,
        changes,
        dropped,
        removed,
        unsafe_edits,
        counts,
    };
    let (names, covered, faults) = Default::default();
    let mut campaign = Campaign { lab: &lab, options, tested, names, covered, faults };
    lab.runner.run(&Invocation::default(), 0)?;

    let mut seeds: Vec<_> = stored.iter().map(|test| test.given.clone()).collect();
    seeds.extend(options.samples.iter().flat_map(|sample| from_sample(sample)));
    let (errors, passing): (Vec<_>, Vec<_>) = stored.into_iter().partition(|test| test.error().is_some());
    campaign.replay(passing)?;
    let kept = campaign.tested.suite.tests.len();
    if options.searches {
        let witnesses = campaign.search(linked, seeds)?;
        if campaign.tested.changes.is_empty() || options.accepts_changes {
            campaign.add_tests(witnesses)?;
        }
    }
    campaign.judge(kept)?;
    campaign.add_errors(errors)?;
    Ok(campaign.tested)
}

fn from_sample(sample: &[u8]) -> [Invocation; 2] {
    let (name, contents) =
        (Text::from("apple"), Text::from(&sample[..sample.len().min(crate::invocation::LONGEST_CONTENTS)]));
    let files = [(name.clone(), Node::File(contents.clone()))].into();
    [
        Invocation { input: contents, ..Invocation::default() },
        Invocation { arguments: vec![name], files, ..Invocation::default() },
    ]
}

impl Campaign<'_> {
    fn has_time(&self, deadline: Instant) -> bool {
        Instant::now() < deadline && !self.options.stop.load(Ordering::Relaxed)
    }

    fn replay(&mut self, stored: Vec<Test>) -> Result<()> {
        let lab = self.lab;
        let examine = |test: &Test| {
            if test.given.is_allowed(lab.uses_paths) {
                lab.examine(&test.given, WORLDS)
            } else {
                Ok(Verdict::Unsafe)
            }
        };
        let verdicts: Vec<_> = stored.par_iter().map(examine).collect::<Result<_>>()?;
        for test in &stored {
            self.names.take(&test.name);
        }
        for (mut test, verdict) in stored.into_iter().zip(verdicts) {
            let mut change = |new| self.tested.changes.push(Change { test: test.clone(), new });
            match verdict {
                Verdict::Unsafe if self.options.edited.contains(&test.name) => {
                    self.tested.unsafe_edits.push(test.name.clone());
                }
                verdict if self.options.edited.contains(&test.name) => {
                    if let Verdict::Sound(now) = verdict {
                        self.covered.extend(&now.branches);
                    }
                }
                Verdict::Sound(now) => {
                    self.covered.extend(&now.branches);
                    if !test.outcome().is_some_and(|then| then.is_met_by(&now.outcome)) {
                        change(now.outcome.describe(&test.given));
                        if self.options.accepts_changes {
                            let is_alike =
                                test.outcome().is_some_and(|then| then.status == now.outcome.status);
                            test.ending = Ending::Outcome(now.outcome);
                            if !is_alike {
                                test.name =
                                    self.names.new_name(&self.tested.suite.name, &test.given, &test.ending);
                            }
                        }
                    }
                }
                Verdict::Faulty(signature) => {
                    change("an error".into());
                    self.faults.entry(signature).or_insert_with(|| test.given.clone());
                    if self.options.accepts_changes {
                        self.tested.removed.push((test, "it now meets an error"));
                        continue;
                    }
                }
                Verdict::Unsound => {
                    change("no end, a crash, too much output or memory, or a status that varies".into());
                    if self.options.accepts_changes {
                        self.tested.removed.push((test, "it no longer ends in one way"));
                        continue;
                    }
                }
                Verdict::Unsafe => {
                    self.tested.removed.push((test, "it is no longer safe to run"));
                    continue;
                }
            }
            self.tested.suite.tests.push(test);
        }
        Ok(())
    }

    fn search(&mut self, linked: &Linked, seeds: Vec<Invocation>) -> Result<Vec<Witness>> {
        let mut search = Search::new(self.lab, linked, seeds, self.options.seed);
        search.witnessed.clone_from(&self.covered);
        let started = Instant::now();
        loop {
            search.round()?;
            (self.options.on_progress)(search.runs);
            search.ask_if_stuck(self.options.solve);
            if search.is_stale(if self.options.is_patient { 8 } else { 1 }) {
                break;
            }
            let work = (search.witnesses.len() + 8 * search.faults.len()) as u32 * RUNS_TO_FINISH;
            let share = (f64::from(work) / (search.runs as f64 + f64::from(work))).min(0.25);
            let reserve = TIME_TO_JUDGE + started.elapsed().mul_f64(share);
            if !self.has_time(
                self.options.deadline.checked_sub(reserve).unwrap_or(started).max(started + LEAST_SEARCH),
            ) {
                self.tested.is_cut_short = true;
                break;
            }
        }
        self.tested.runs = search.runs;
        self.tested.refusals =
            search.refusals.into_iter().map(|(why, count)| (describe(why), count)).collect();
        self.faults.append(&mut search.faults);
        Ok(search.witnesses)
    }

    fn add_tests(&mut self, found: Vec<Witness>) -> Result<()> {
        let overtime = self.options.deadline.max(Instant::now()) + Duration::from_secs(5);
        let chosen = cover(found.clone(), &self.covered);
        let polish =
            |(witness, duty): &(Witness, Vec<Branch>)| self.polish(witness, duty, self.has_time(overtime));
        let polished: Vec<_> = chosen.par_iter().with_max_len(1).map(polish).collect::<Result<_>>()?;
        let mut sound: Vec<_> = polished.into_iter().flatten().collect();
        // Another witness may stand in for one that has not held up.
        let taken = sound.iter().flat_map(|it| &it.branches).chain(&self.covered).copied().collect();
        let untried = found.into_iter().filter(|it| chosen.iter().all(|(tried, _)| tried.given != it.given));
        for (witness, duty) in cover(untried.collect(), &taken) {
            sound.extend(self.polish(&witness, &duty, false)?);
        }
        let mut last: Vec<_> = cover(sound, &self.covered).into_iter().map(|(witness, _)| witness).collect();
        last.sort_by_cached_key(|it| (it.outcome.status != 0, it.given.arguments.clone(), it.given.weight()));
        for Witness { given, outcome, .. } in last {
            let ending = Ending::Outcome(outcome);
            let name = self.names.new_name(&self.tested.suite.name, &given, &ending);
            self.tested.suite.tests.push(Test { name, given, ending });
        }
        Ok(())
    }

    /// The plainest form of a witness that holds up in every world.
    fn polish(&self, witness: &Witness, duty: &[Branch], has_time: bool) -> Result<Option<Witness>> {
        let lab = self.lab;
        let outcome = |given: &Invocation| lab.runner.run(given, 0).map(|run| run.outcome);
        let shows_more = |before: &Invocation, after: &Invocation| {
            let size = |it: Outcome| it.output.map_or(0, |text| text.len());
            Ok(size(outcome(after)?) > size(outcome(before)?))
        };
        let plain =
            lab.simplified(&witness.given, duty, if has_time { RUNS_TO_REWORD } else { 0 }, |it| {
                it.shrink()?;
                if self.options.rewords { it.reword().and_then(|()| it.fill(shows_more)) } else { Ok(()) }
            })?;
        if plain != witness.given
            && let Verdict::Sound(new) = lab.examine(&plain, WORLDS)?
            && (new.outcome.is_whole() || !witness.outcome.is_whole())
        {
            return Ok(Some(new));
        }
        Ok(if let Verdict::Sound(same) = lab.examine(&witness.given, WORLDS)? { Some(same) } else { None })
    }

    /// Drops each test after the first `kept` that fails in its own file, and measures the rest.
    fn judge(&mut self, kept: usize) -> Result<()> {
        let Tested { suite, changes, dropped, counts, .. } = &mut self.tested;
        let stored: BTreeSet<_> = suite.tests[..kept].iter().map(|test| test.name.clone()).collect();
        let mut failing: BTreeSet<_> =
            changes.iter().filter(|_| !self.options.accepts_changes).map(|it| it.test.name.clone()).collect();
        failing.extend(self.options.edited.iter().cloned());
        loop {
            let tests: Vec<_> = suite.tests.iter().filter(|test| !failing.contains(&test.name)).collect();
            if tests.is_empty() {
                return Ok(());
            }
            let mut judgement = judge(self.options.bench, suite, &tests)?;
            if judgement.failures.is_empty() {
                *counts = judgement.counts;
                return Ok(());
            }
            suite.tests.retain(|test| match judgement.failures.remove(&test.name) {
                Some(new) if stored.contains(&test.name) && !self.options.accepts_changes => {
                    changes.push(Change { test: test.clone(), new });
                    failing.insert(test.name.clone())
                }
                Some(why) => {
                    dropped.push((test.clone(), why));
                    false
                }
                None => true,
            });
        }
    }

    fn add_errors(&mut self, stored: Vec<Test>) -> Result<()> {
        let (lab, bench, suite) = (self.lab, self.options.bench, &self.tested.suite);
        let mut all = Vec::new();
        for test in stored {
            if lab.is_safe(&test.given, WORLDS)? {
                lab.fault(&test.given)?.inspect(|signature| _ = self.faults.remove(signature));
                all.push((test.given.clone(), Some(test)));
            } else {
                self.tested.removed.push((test, "it is no longer safe to run"));
            }
        }
        let new = self
            .faults
            .par_iter()
            .map(|(signature, given)| Ok((errors::simplified(lab, signature, given)?, None)));
        let mut new: Vec<_> = new.collect::<Result<_>>()?;
        new.sort_by_key(|(given, _)| given.weight());
        all.append(&mut new);
        let confirmed: Vec<_> =
            all.par_iter().map(|(given, _)| errors::confirm(bench, suite, given)).collect::<Result<_>>()?;
        let mut known = BTreeSet::new();
        for ((given, stored), confirmed) in all.into_iter().zip(confirmed) {
            match (confirmed, stored) {
                (Some(Ok(fault)), None) if !lab.is_safe(&given, WORLDS)? => {
                    let reason = "for some users its reproducer would not be safe to run".into();
                    self.tested.unconfirmed.push(Unconfirmed { fault, given, reason });
                }
                (Some(Ok(fault)), stored)
                    if known.insert((fault.kind.clone(), fault.file.clone(), fault.line)) =>
                {
                    let ending = Ending::Error(fault);
                    let name = stored.map(|test| test.name).filter(|name| self.names.take(name));
                    let name =
                        name.unwrap_or_else(|| self.names.new_name(&self.tested.suite.name, &given, &ending));
                    self.tested.suite.tests.push(Test { name, given, ending });
                }
                (_, Some(test)) => self.tested.removed.push((test, "its error no longer shows")),
                (Some(Err(unconfirmed)), None) => self.tested.unconfirmed.push(unconfirmed),
                (_, None) => {}
            }
        }
        Ok(())
    }
}

fn describe(why: Refusal) -> String {
    match why {
        Refusal::LeavesFolder => "names a path outside its folder".into(),
        Refusal::StartsProcess => "starts a process or a thread".into(),
        Refusal::OtherCall(number) => format!("makes system call {number}, which no test may"),
        Refusal::NeedsPermission => "needs a permission that not every user has".into(),
        Refusal::TooLong => "runs or waits for too long".into(),
        Refusal::TooMuchOutput => "writes more than a test should hold".into(),
        Refusal::TooMuchMemory => "asks for more memory than every machine has".into(),
    }
}
