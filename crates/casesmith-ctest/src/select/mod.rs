//! Paths in, cases out: a small suite that keeps what the paths reach, or one test for each.
//!
//! A suite starts with the paths that cover every edge and error. Then come the inputs for each kind of result
//! and for both sides of each comparison, and last those that catch the planted slips which the rest miss.

mod boundaries;
mod cover;
mod destructors;
mod divergence;
mod goals;
mod mutants;
mod naming;
mod pool;
mod sample;
mod slips;
mod tidy;
mod variations;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Instant;

use casesmith_llvm::{FunctionId, GlobalId};
use casesmith_symex::{EdgeId, End, Path, Program, Solvers};
use rayon::prelude::*;

use self::boundaries::Chances;
use self::goals::Goal;
use self::naming::Topic;
use self::pool::{Candidate, Pool};
use self::sample::{Sample, Workshop};
use crate::case::Case;
use crate::concrete::{Context, globals_among};
use crate::plan::Plan;

/// Nobody reads a longer suite, so it goes without the last touches, which cost a concrete run for each test.
const MOST_POLISHED_TESTS: usize = 500;

#[derive(Clone, Copy, Debug, Default)]
pub struct Options<'a> {
    /// One test for each path that is offered.
    pub all_paths: bool,
    pub readable: casesmith_readable::Options<'a>,
    pub seed: u64,
}

/// Chooses the tests of one function.
pub struct Selector<'a> {
    program: Program,
    engine: casesmith_symex::Options,
    options: Options<'a>,
    pool: Pool,
    every_path: Vec<Arc<Candidate>>,
    offered: usize,
}

#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub cases: Vec<Case>,
    /// Those that the passing tests take.
    pub edges: Vec<EdgeId>,
    /// Warnings for the user.
    pub notes: Vec<String>,
    function: Option<FunctionId>,
    /// For each case. There are none if every path has a test.
    goals: Vec<Vec<Goal>>,
}

impl<'a> Selector<'a> {
    pub fn new(program: &Program, engine: &casesmith_symex::Options, options: Options<'a>) -> Self {
        Self {
            program: program.clone(),
            engine: engine.clone(),
            options,
            pool: Pool::default(),
            every_path: Vec::new(),
            offered: 0,
        }
    }

    /// It asks no solver, and keeps the path only while it may be wanted.
    pub fn offer(&mut self, plan: &Arc<Plan>, path: Path) {
        if matches!(path.end, End::Cut(_)) {
            return;
        }
        let candidate = Candidate::new(plan, path, self.offered);
        self.offered += 1;
        if self.options.all_paths {
            self.every_path.push(Arc::new(candidate));
        } else {
            self.pool.offer(&self.program, candidate);
        }
    }

    /// It works on the current rayon pool. After the deadline it still keeps all coverage and every error, and
    /// looks no further for boundaries and slips.
    pub fn finish(self, solvers: &Solvers, deadline: Option<Instant>) -> Selection {
        let Self { program, engine, options, pool, mut every_path, .. } = self;
        every_path.sort_by_key(|candidate| (!candidate.passes(), candidate.cost));
        let mut candidates = if options.all_paths { every_path } else { pool.into_candidates() };
        let Some(function) = candidates.first().map(|candidate| candidate.plan.function) else {
            return Selection::default();
        };
        let mut workshop = Workshop {
            program: &program,
            context: Context::new(program.module()),
            engine: &engine,
            options: &options,
            solvers,
            deadline,
        };
        let mut notes = drop_unwritable(&workshop, &mut candidates);
        workshop.context.watched = changed_globals(&workshop.context, &candidates);
        let mut samples = if options.all_paths {
            readable(&workshop, candidates.iter())
        } else {
            small_suite(&workshop, function, &candidates)
        };
        if workshop.is_overdue() {
            notes.push("time ran out while choosing tests, so some inputs are not readable".to_owned());
        } else if workshop.is_late() && !options.all_paths {
            notes.push("time ran out while choosing tests, so some boundaries may lack one".to_owned());
        }
        let destructors = destructors::of_module(program.module());
        let is_read_whole = samples.len() <= MOST_POLISHED_TESTS;
        samples.par_iter_mut().for_each(|sample| {
            if is_read_whole {
                tidy::tidy(&workshop, sample);
            }
            destructors::add(&workshop, &destructors, sample);
        });
        if is_read_whole {
            emphasise_contrasts(&workshop, &mut samples);
        }

        let mut cases: Vec<Case> =
            samples.par_iter().map(|sample| workshop.scene(sample).case(&sample.emphasis)).collect();
        let topics: Vec<Topic> =
            samples.iter().map(|sample| Topic { goals: &sample.goals, purpose: sample.purpose }).collect();
        naming::name_all(&program, function, &mut cases, &topics);
        let passing = samples.iter().filter(|sample| sample.passes());
        let edges: BTreeSet<EdgeId> = passing.flat_map(|sample| sample.path.edges()).collect();
        let goals = samples.into_iter().filter(|_| !options.all_paths).map(|sample| sample.goals).collect();
        Selection { cases, edges: edges.into_iter().collect(), notes, function: Some(function), goals }
    }
}

/// Drops each test that is there only for a callee's code, if the tests of other functions cover the same.
/// The `edges` of all the selections together stay true.
pub fn drop_shared(program: &Program, selections: &mut [&mut Selection]) {
    let mut sets = Vec::new();
    for (group, selection) in selections.iter().enumerate() {
        let is_own =
            |goal: Goal| goal.function(program).is_none_or(|function| Some(function) == selection.function);
        sets.extend(
            selection
                .goals
                .iter()
                .map(|goals| (group, goals.iter().map(|&goal| (goal, is_own(goal))).collect())),
        );
    }
    let mut stays = cover::needed(&sets).into_iter();
    for selection in selections.iter_mut().filter(|selection| !selection.goals.is_empty()) {
        let all = std::mem::take(&mut selection.cases).into_iter().zip(std::mem::take(&mut selection.goals));
        (selection.cases, selection.goals) = all.filter(|_| stays.next().unwrap_or(true)).unzip();
    }
}

fn drop_unwritable(workshop: &Workshop, candidates: &mut Vec<Arc<Candidate>>) -> Vec<String> {
    let module = workshop.program.module();
    let mut names = BTreeSet::new();
    candidates.retain(|candidate| {
        let unknown = workshop.subject(&candidate.plan, &candidate.path).stub_without_type();
        names.extend(unknown.map(|id| &module[id].name));
        unknown.is_none()
    });
    names
        .into_iter()
        .map(|name| format!("the paths that call `{name}` have no test, because its C type is unknown"))
        .collect()
}

fn changed_globals(context: &Context, candidates: &[Arc<Candidate>]) -> Vec<GlobalId> {
    let mut globals = BTreeSet::new();
    for path in candidates.iter().map(|candidate| &candidate.path) {
        globals.extend(globals_among(&path.after, &path.after.changed_since(&path.before)));
    }
    globals.into_iter().filter(|&id| context.can_name(id)).collect()
}

fn readable<'c>(workshop: &Workshop, candidates: impl Iterator<Item = &'c Arc<Candidate>>) -> Vec<Sample> {
    let candidates: Vec<_> = candidates.collect();
    candidates
        .into_par_iter()
        .map(|candidate| workshop.readable(candidate, candidate.path.constraints.clone()))
        .collect()
}

fn small_suite(workshop: &Workshop, function: FunctionId, candidates: &[Arc<Candidate>]) -> Vec<Sample> {
    let goals_of = |samples: &[Sample]| {
        samples.iter().flat_map(|sample| sample.goals.iter().copied()).collect::<BTreeSet<Goal>>()
    };
    let mut samples: Vec<Sample> = Vec::new();
    // Inputs that keep the library's rules get the first chance at every edge.
    for equals in
        candidates.chunk_by(|left, right| (left.cost.0, left.cost.1) == (right.cost.0, right.cost.1))
    {
        let sets: Vec<&[Goal]> = equals.iter().map(|candidate| &candidate.goals[..]).collect();
        let mut reached = goals_of(&samples);
        let peers_of = |index: usize| {
            let wanted: Vec<Goal> =
                sets[index].iter().copied().filter(|&goal| reached.insert(goal)).collect();
            let serves =
                |other: &&Arc<Candidate>| wanted.iter().all(|goal| other.goals.binary_search(goal).is_ok());
            equals.iter().filter(serves).collect::<Vec<_>>()
        };
        let peers: Vec<_> = cover::greedy(&sets, goals_of(&samples)).into_iter().map(peers_of).collect();
        samples.par_extend(peers.par_iter().filter_map(|peers| workshop.best_looking(peers)));
    }
    let (mut samples, errors): (Vec<_>, Vec<_>) = samples.into_iter().partition(Sample::passes);
    samples.iter_mut().take(1).for_each(|first| first.goals.push(Goal::Typical));

    let chances = Chances::among(workshop, candidates);
    let mut reached = goals_of(&samples);
    for candidate in candidates.iter().filter(|candidate| candidate.passes()) {
        let path = &candidate.path;
        let kind = Goal::Result(goals::kind(workshop.program, &candidate.plan, path, &|term| {
            path.constraints.eval(term)
        }));
        if chances.goals().all(|goal| goal != kind) && reached.insert(kind) {
            samples.extend(readable(workshop, [candidate].into_iter()));
        }
    }
    let reached = goals_of(&samples);
    let open: Vec<Goal> = chances.goals().filter(|goal| !reached.contains(goal)).collect();
    let mut found: Vec<Option<Sample>> =
        open.into_par_iter().map(|goal| chances.first(workshop, goal)).collect();
    let sets: Vec<&[Goal]> =
        found.iter().map(|sample| sample.as_ref().map_or(&[][..], |sample| &sample.goals)).collect();
    let mut chosen = cover::greedy(&sets, reached);
    chosen.sort_unstable();
    samples.extend(chosen.into_iter().filter_map(|index| found[index].take()));

    let samples = slips::strengthen(workshop, function, samples, candidates, &chances);
    let sets: Vec<_> =
        samples.iter().map(|sample| (0, sample.goals.iter().map(|&goal| (goal, true)).collect())).collect();
    samples
        .into_iter()
        .zip(cover::needed(&sets))
        .filter_map(|(sample, stays)| stays.then_some(sample))
        .chain(errors)
        .collect()
}

/// Where one test sees something change, another shows that its own call leaves it alone.
fn emphasise_contrasts(workshop: &Workshop, samples: &mut [Sample]) {
    const MOST_PER_TEST: usize = 3;
    let findings: Vec<_> = samples.par_iter().map(|sample| workshop.scene(sample).findings()).collect();
    let changing: BTreeSet<&str> = findings
        .iter()
        .flatten()
        .filter(|finding| finding.is_new)
        .map(|finding| finding.check.actual.as_str())
        .collect();
    for (sample, findings) in samples.iter_mut().zip(&findings) {
        let still = findings
            .iter()
            .filter(|finding| !finding.is_new && changing.contains(finding.check.actual.as_str()));
        let still: Vec<String> = still.map(|finding| finding.check.actual.clone()).collect();
        if still.len() <= MOST_PER_TEST || findings.iter().all(|finding| !finding.is_new) {
            sample.emphasis.unchanged.extend(still.into_iter().take(MOST_PER_TEST));
        }
    }
}
