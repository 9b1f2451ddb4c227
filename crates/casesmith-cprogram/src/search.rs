//! Looks for invocations that take new branches. It goes in rounds of a fixed size, whose results merge in order.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::mutate::{Hint, Mutator, SAMPLES, Surroundings};
use crate::runner::{Note, Refusal, Request, Run, Runner, Stop};
use crate::vocabulary::{Takes, Vocabulary};
use crate::witness::{Branch, Lab, Verdict, Witness};
use crate::{Input, Invocation, Linked, Node, Result, Text, errors};

const ROUND: usize = 192;
const BATCH: usize = 12;
/// An overflow need not take a new branch, so some of each round also run under the sanitizers.
const SANITIZED_IN_A_ROUND: usize = 4;
/// How often a branch or a crash is looked into before it is given up.
const MOST_ATTEMPTS: u8 = 6;
const MOST_FAULTS: usize = 24;
const RUNS_TO_SHRINK: usize = 60;
const MOST_HINTS: usize = 400;
const HINTS_TRIED_AT_ONCE: usize = 64;
/// After so many runs with no new branch, the solver gets a turn.
const RUNS_BEFORE_SOLVING: u64 = 1_500;
const SOLVED_AT_ONCE: usize = 32;

/// What an entry of the corpus was kept for.
#[derive(Clone, Copy)]
enum Merit {
    TestedBranch,
    /// It takes a branch of the tested sources more often than any other, or less.
    Count,
    LinkedBranch,
}

struct Entry {
    given: Invocation,
    hints: Vec<Hint>,
    turns: u32,
}

/// A run that has shown something new.
struct Find {
    given: Invocation,
    merit: Option<Merit>,
    /// The branches of the tested sources that it takes, and no witness does.
    duty: Vec<Branch>,
}

pub struct Search<'a> {
    lab: &'a Lab<'a>,
    random: Random,
    vocabulary: Vocabulary,
    surroundings: Surroundings,
    /// By merit.
    corpus: [Vec<Entry>; 3],
    /// These come before any mutant.
    planned: VecDeque<Invocation>,
    options_tried: usize,
    /// How many of the best entries the solver has had.
    solved: usize,
    /// For each branch, the orders of magnitude of its counts, as bits.
    seen: FxHashMap<Branch, u8>,
    attempts: FxHashMap<Branch, u8>,
    /// Those of witnesses that assert all of their outcome, and of stored tests.
    pub witnessed: FxHashSet<Branch>,
    pub witnesses: Vec<Witness>,
    /// The lightest invocation for each error, by what tells it from the others.
    pub faults: BTreeMap<String, Invocation>,
    pub refusals: BTreeMap<Refusal, u64>,
    pub runs: u64,
    last_gain: u64,
}

fn run_all(runner: &Runner, all: &[Invocation], batch: usize) -> Result<Vec<Run>> {
    let run = |batch: &[Invocation]| {
        runner.run_all(
            &batch.iter().map(|given| Request { given, world: 0, is_logging: false }).collect::<Vec<_>>(),
        )
    };
    Ok(all.par_chunks(batch).map(run).collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}

impl<'a> Search<'a> {
    /// It starts from `seeds`, after some invocations that suit any program.
    pub fn new(lab: &'a Lab<'a>, linked: &Linked, seeds: Vec<Invocation>, seed: u64) -> Self {
        let surroundings = Surroundings {
            files: linked.suite.uses_paths
                || linked.imports_any(&["stat", "lstat", "fstatat", "access", "readlink"]),
            locale: linked.imports_any(&["setlocale"]),
            peer: linked.imports_any(&["socket"]),
        };
        let reading = |input: &str| Invocation { input: input.into(), ..Invocation::default() };
        let with = |words: &[&str]| Invocation {
            arguments: words.iter().copied().map(Text::from).collect(),
            ..reading(SAMPLES[0])
        };
        let mut planned = VecDeque::from([Invocation::default()]);
        planned.extend(SAMPLES.map(reading));
        planned.extend(
            [&["apple"][..], &["3"], &["apple", "pie"], &["1", "3"], &["1", "2", "5"], &["-"], &["--help"]]
                .map(with),
        );
        let file = |name: &str, index: usize| (Text::from(name), Node::File(SAMPLES[index].into()));
        planned.push_back(Invocation { files: [file("apple", 0)].into(), ..with(&["apple"]) });
        planned.push_back(Invocation {
            files: [file("apple", 1), file("pie", 2)].into(),
            ..with(&["apple", "pie"])
        });
        planned.push_back(Invocation { full_disk: true, ..reading(SAMPLES[0]) });
        planned.push_back(Invocation { input_is: Input::Unreadable, ..reading("") });
        planned
            .extend(surroundings.peer.then(|| Invocation { peer: Some(SAMPLES[0].into()), ..reading("") }));
        planned.extend(seeds);
        Self {
            lab,
            random: Random::seed_from_u64(seed),
            vocabulary: Vocabulary::of(linked),
            surroundings,
            corpus: Default::default(),
            planned,
            options_tried: 0,
            solved: 0,
            seen: FxHashMap::default(),
            attempts: FxHashMap::default(),
            witnessed: FxHashSet::default(),
            witnesses: Vec::new(),
            faults: BTreeMap::new(),
            refusals: BTreeMap::new(),
            runs: 0,
            last_gain: 0,
        }
    }

    /// Whether it has gone without a new branch for long, given the size of the program and what it took so far.
    pub fn is_stale(&self, patience: u64) -> bool {
        self.has_waited((self.wait() * patience).max(self.last_gain)) && self.solved == self.corpus[0].len()
    }

    fn wait(&self) -> u64 {
        let branches = self.seen.keys().filter(|branch| self.lab.layout.is_tested(branch.1)).count() as u64;
        (branches * branches).min(branches * 60).clamp(150, 30_000)
    }

    fn has_waited(&self, runs: u64) -> bool {
        self.planned.is_empty() && self.runs - self.last_gain > runs
    }

    /// Plans what the solver makes of the entries that it has not had.
    pub fn ask_if_stuck(&mut self, solve: impl Fn(&[Invocation]) -> Vec<Invocation>) {
        if self.solved < self.corpus[0].len() && self.has_waited(self.wait().min(RUNS_BEFORE_SOLVING)) {
            let entries = self.corpus[0][self.solved..].iter().take(SOLVED_AT_ONCE);
            let stuck: Vec<_> = entries.map(|entry| entry.given.clone()).collect();
            self.solved += stuck.len();
            self.planned.extend(solve(&stuck));
        }
    }

    pub fn round(&mut self) -> Result<()> {
        let all = self.next_inputs();
        let runs = run_all(&self.lab.runner, &all, BATCH)?;
        self.runs += all.len() as u64;
        let (mut finds, mut suspects, mut claimed) = (Vec::new(), Vec::new(), FxHashSet::default());
        for (index, (given, run)) in all.into_iter().zip(runs).enumerate() {
            match run.stop {
                Stop::Refused(why) => {
                    *self.refusals.entry(why).or_default() += 1;
                    // Its options may yet lead to runs that can be kept.
                    if self.corpus[0].is_empty() && index == 0 {
                        finds.push(Find { given, merit: Some(Merit::TestedBranch), duty: Vec::new() });
                    }
                }
                Stop::Killed(signal, place) if self.attempt((u32::MAX - signal, place)) => {
                    if self.lab.sanitized.is_none() {
                        self.note_fault(format!("signal {signal} after block {place:x}"), given);
                    } else {
                        suspects.push(given);
                    }
                }
                Stop::Killed(..) => {}
                Stop::Exited => match self.weigh(&run, &mut claimed) {
                    (None, duty) if duty.is_empty() => {
                        suspects.extend((index % (ROUND / SANITIZED_IN_A_ROUND) == 0).then_some(given));
                    }
                    (merit, duty) => finds.push(Find { given, merit, duty }),
                },
            }
        }
        if let Some(sanitized) = &self.lab.sanitized {
            for (run, given) in run_all(sanitized, &suspects, 1)?.iter().zip(suspects) {
                if let Some(signature) = errors::signature(run) {
                    self.note_fault(signature, given);
                }
            }
        }
        let lab = self.lab;
        let studied: Vec<_> =
            finds.into_par_iter().with_max_len(1).map(|find| study(lab, find)).collect::<Result<_>>()?;
        for (find, verdict, notes) in studied {
            self.admit(find, verdict, &notes);
        }
        Ok(())
    }

    fn attempt(&mut self, key: Branch) -> bool {
        let attempts = self.attempts.entry(key).or_default();
        *attempts = attempts.saturating_add(1);
        *attempts <= MOST_ATTEMPTS
    }

    /// `claimed` are the branches that an earlier run of this round will answer for.
    fn weigh(&mut self, run: &Run, claimed: &mut FxHashSet<Branch>) -> (Option<Merit>, Vec<Branch>) {
        let (mut merits, mut duty) = ([false; 3], Vec::new());
        for (branch, count) in self.lab.counted_branches(run) {
            let is_tested = self.lab.layout.is_tested(branch.1);
            let magnitude = match count {
                _ if !is_tested || branch.0 == 0 => 1,
                ..=2 => count as u8,
                3..=7 => 4,
                8..=63 => 8,
                _ => 16,
            };
            let seen = self.seen.entry(branch).or_default();
            if *seen & magnitude == 0 {
                let merit = if !is_tested {
                    Merit::LinkedBranch
                } else if *seen == 0 {
                    Merit::TestedBranch
                } else {
                    Merit::Count
                };
                merits[merit as usize] = true;
                *seen |= magnitude;
            }
            if is_tested
                && !self.witnessed.contains(&branch)
                && claimed.insert(branch)
                && self.attempt(branch)
            {
                duty.push(branch);
            }
        }
        if merits[Merit::TestedBranch as usize] {
            self.last_gain = self.runs;
        }
        (
            [Merit::TestedBranch, Merit::Count, Merit::LinkedBranch]
                .into_iter()
                .find(|&merit| merits[merit as usize]),
            duty,
        )
    }

    fn note_fault(&mut self, signature: String, given: Invocation) {
        let is_better = self
            .faults
            .get(&signature)
            .map_or(self.faults.len() < MOST_FAULTS, |known| given.weight() < known.weight());
        if is_better {
            self.faults.insert(signature, given);
        }
    }

    fn admit(&mut self, Find { mut given, merit, .. }: Find, verdict: Verdict, notes: &[Note]) {
        match verdict {
            Verdict::Sound(witness) => {
                if witness.outcome.is_whole() {
                    self.witnessed.extend(&witness.branches);
                }
                self.witnesses.push(witness);
            }
            Verdict::Faulty(signature) => self.note_fault(signature, given.clone()),
            Verdict::Unsafe | Verdict::Unsound => {}
        }
        let Some(merit) = merit else { return };
        let texts: Vec<Text> = given.texts_mut().into_iter().map(|text| text.clone()).collect();
        let is_given = |part: &[u8]| {
            part.is_empty() || texts.iter().any(|text| text.windows(part.len()).any(|it| it == part))
        };
        let is_tested = |place| self.lab.layout.is_tested(place);
        let mut hints = [BTreeSet::new(), BTreeSet::new()];
        for note in notes {
            self.vocabulary.learn(note, is_tested, is_given);
            let is_linked = matches!(note, Note::Numbers { place, .. } if !is_tested(*place));
            hints[usize::from(is_linked)]
                .extend(Hint::all_of(note).into_iter().filter(|hint| is_given(&hint.seen)));
        }
        let [mut hints, mut of_linked] = hints.map(Vec::from_iter);
        hints.shuffle(&mut self.random);
        of_linked.shuffle(&mut self.random);
        hints.truncate(MOST_HINTS);
        if matches!(merit, Merit::TestedBranch) {
            for hint in hints.iter().take(HINTS_TRIED_AT_ONCE) {
                let mut new = given.clone();
                hint.apply(&mut new, self.random.random_range(0..64));
                self.planned.push_back(new);
            }
        }
        hints.extend(of_linked.into_iter().take(MOST_HINTS / 4));
        self.corpus[merit as usize].push(Entry { given, hints, turns: 0 });
    }

    /// Each new option gets a few turns alone, so that none waits for luck.
    fn plan_options(&mut self) {
        let mut mutator = Mutator {
            random: &mut self.random,
            vocabulary: &self.vocabulary,
            surroundings: self.surroundings,
        };
        for option in &self.vocabulary.options.items[self.options_tried..] {
            for sample in SAMPLES.iter().take(if option.1 == Takes::Nothing { 2 } else { SAMPLES.len() }) {
                let arguments = mutator.option(option);
                self.planned.push_front(Invocation {
                    arguments,
                    input: (*sample).into(),
                    ..Invocation::default()
                });
            }
        }
        self.options_tried = self.vocabulary.options.items.len();
    }

    fn next_inputs(&mut self) -> Vec<Invocation> {
        if self.runs > 0 {
            self.plan_options();
        }
        let mut all: Vec<_> = self.planned.drain(..self.planned.len().min(ROUND * 2 / 3)).collect();
        all.retain(|given| given.is_allowed(self.lab.uses_paths));
        let fallback = Entry { given: Invocation::default(), hints: Vec::new(), turns: 0 };
        while self.runs > 0 && all.len() < ROUND {
            let (parent, other) = (self.choose(), self.choose());
            let entry = |place: Option<(usize, usize)>| {
                place.map_or(&fallback, |(pool, index)| &self.corpus[pool][index])
            };
            let mut mutator = Mutator {
                random: &mut self.random,
                vocabulary: &self.vocabulary,
                surroundings: self.surroundings,
            };
            let new = mutator.vary(&entry(parent).given, &entry(other).given, &entry(parent).hints);
            if new != entry(parent).given && new.is_allowed(self.lab.uses_paths) {
                all.push(new);
            }
            if let Some((pool, index)) = parent {
                self.corpus[pool][index].turns += 1;
            }
        }
        all
    }

    /// Of a few entries of one merit, the one that has had the fewest turns.
    fn choose(&mut self) -> Option<(usize, usize)> {
        let wish = [0, 0, 0, 0, 0, 0, 1, 1, 1, 2][self.random.random_range(0..10)];
        let pool = [wish, 0].into_iter().find(|&pool| !self.corpus[pool].is_empty())?;
        let entries = &self.corpus[pool];
        let drawn = (0..3).map(|_| self.random.random_range(0..entries.len()));
        Some((pool, drawn.min_by_key(|&index| entries[index].turns)?))
    }
}

/// Shrinks a find, examines it, and runs it once more to see what it compares.
#[expect(clippy::redundant_closure_for_method_calls, reason = "the method is not general over lifetimes")]
fn study(lab: &Lab, mut find: Find) -> Result<(Find, Verdict, Vec<Note>)> {
    let verdict = if find.duty.is_empty() {
        lab.fault(&find.given)?.map_or(Verdict::Unsound, Verdict::Faulty)
    } else {
        let short = lab.simplified(&find.given, &find.duty, RUNS_TO_SHRINK, |it| it.shrink())?;
        match lab.examine(&short, 3)? {
            Verdict::Unsafe | Verdict::Unsound if short != find.given => lab.examine(&find.given, 3)?,
            verdict => {
                find.given = short;
                verdict
            }
        }
    };
    let request = Request { given: &find.given, world: 0, is_logging: true };
    let notes = lab.runner.run_all(&[request])?.swap_remove(0).notes;
    Ok((find, verdict, notes))
}
