//! Paths in, cases out: a small suite that keeps what the paths reach, or one test for each.

mod boundaries;
mod cover;
mod destructors;
mod divergence;
mod goals;
mod mutants;
mod naming;
mod pool;
mod rewording;
mod sample;
mod slips;
mod suite;
mod texts;
mod tidy;
mod trial;
mod variations;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use casesmith_llvm::{FunctionId, GlobalId};
use casesmith_symex::{EdgeId, End, Path, Program, Solvers};
use rayon::prelude::*;

use self::goals::Goal;
use self::naming::Topic;
pub use self::pool::Appraisal;
use self::pool::{Candidate, Pool};
use self::sample::{Sample, Workshop};
use crate::case::Case;
use crate::concrete::{Context, globals_among};
use crate::plan::Plan;

/// Nobody reads a longer suite, so it goes without the last touches, which cost a concrete run for each test.
const MOST_POLISHED_TESTS: usize = 500;
/// The most tests that a thread takes at once.
const LONGEST_SHARE: usize = 16;

const LOSES_MEMORY: &str = "a call keeps or loses memory that its test can't free, so the test turns off \
    the leak check; --leaks reports what is lost as an error";

#[derive(Clone, Copy, Debug, Default)]
pub struct Options<'a> {
    /// One test for each path that is offered.
    pub all_paths: bool,
    /// The user has not set the size of strings, so a test may have longer ones than were explored.
    pub may_lengthen: bool,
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

    /// Does most of the work of [`Self::offer`], and can do so for many paths at once.
    pub fn appraise(&self, plan: &Plan, path: &Path) -> Appraisal {
        let is_whole = !matches!(path.end, End::Cut(_)) && Some(path.step) >= plan.harness.test_step();
        if self.options.all_paths || !(is_whole || matches!(path.end, End::Error(_))) {
            return Appraisal::default();
        }
        self.pool.appraise(&self.program, plan, path)
    }

    /// It asks no solver, and keeps the path only while it may be wanted.
    pub fn offer(&mut self, plan: &Arc<Plan>, path: Path, appraisal: Option<Appraisal>) {
        if matches!(path.end, End::Cut(_)) {
            return;
        }
        if self.options.all_paths {
            self.every_path.push(Arc::new(Candidate::new(plan, path, Vec::new(), self.offered)));
        } else {
            let appraisal = appraisal.unwrap_or_else(|| self.appraise(plan, &path));
            self.pool.offer(plan, path, appraisal, self.offered);
        }
        self.offered += 1;
    }

    /// It works on the current rayon pool. After the deadline it still keeps all coverage and every error, and
    /// looks no further for boundaries and slips.
    pub fn finish(self, solvers: &Solvers, deadline: Option<Instant>) -> Selection {
        let Self { program, engine, options, pool, mut every_path, .. } = self;
        every_path.par_sort_by_cached_key(|candidate| (!candidate.passes(), candidate.cost));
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
        let destructors = destructors::of_module(program.module());
        let readable =
            |candidate: Arc<Candidate>| workshop.readable(&candidate, candidate.path.constraints.clone());
        let released = |mut sample: Sample| {
            destructors::add(&workshop, &destructors, &mut sample);
            sample
        };
        let (mut cases, topics, edges) = if options.all_paths && candidates.len() > MOST_POLISHED_TESTS {
            let written = write(&workshop, candidates.into_par_iter().map(readable).map(released));
            notes.extend(lateness(&workshop));
            written
        } else {
            let mut samples = if options.all_paths {
                candidates.into_par_iter().map(readable).collect()
            } else {
                suite::small(&workshop, function, &std::mem::take(&mut candidates))
            };
            notes.extend(lateness(&workshop));
            let is_read_whole = samples.len() <= MOST_POLISHED_TESTS;
            if is_read_whole {
                samples.par_iter_mut().for_each(|sample| tidy::tidy(&workshop, sample));
            }
            let mut samples: Vec<_> = samples.into_par_iter().map(released).collect();
            if is_read_whole {
                emphasise_contrasts(&workshop, &mut samples);
            }
            write(&workshop, samples.into_par_iter())
        };
        naming::name_all(&program, function, &mut cases, &topics);
        if cases.par_iter().any(|case| case.script.ignores_leaks()) {
            notes.push(LOSES_MEMORY.to_owned());
        }
        let goals = topics.into_par_iter().filter(|_| !options.all_paths).map(|topic| topic.goals).collect();
        Selection { cases, edges, notes, function: Some(function), goals }
    }
}

fn lateness(workshop: &Workshop) -> Option<String> {
    let loss = if workshop.is_overdue() {
        "some inputs are not readable"
    } else if workshop.is_late() && !workshop.options.all_paths {
        "some boundaries may lack one"
    } else {
        return None;
    };
    Some(format!("time ran out while choosing tests, so {loss}"))
}

/// The cases, their topics, and the edges that the passing ones take.
/// Each path is freed as its case is made, so that the two are never all there at once.
fn write(
    workshop: &Workshop,
    samples: impl IndexedParallelIterator<Item = Sample>,
) -> (Vec<Case>, Vec<Topic>, Vec<EdgeId>) {
    let is_taken: Vec<_> = workshop.program.edges().iter().map(|_| AtomicBool::new(false)).collect();
    let written = |sample: Sample| {
        for edge in sample.passes().then(|| sample.path.trace()).into_iter().flatten() {
            // A needless store would take the flag from the other cores' caches.
            if !is_taken[edge.index()].load(Ordering::Relaxed) {
                is_taken[edge.index()].store(true, Ordering::Relaxed);
            }
        }
        let case = workshop.scene(&sample).case(&sample.emphasis);
        (case, Topic { goals: sample.goals, purpose: sample.purpose })
    };
    // Long paths come last, and cost the most.
    let (cases, topics) = samples.with_max_len(LONGEST_SHARE).map(written).unzip();
    let edges =
        (0..).map(EdgeId).zip(is_taken).filter_map(|(edge, is_taken)| is_taken.into_inner().then_some(edge));
    (cases, topics, edges.collect())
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
    let unknown =
        |candidate: &Arc<Candidate>| workshop.subject(&candidate.plan, &candidate.path).stub_without_type();
    let names: BTreeSet<_> = candidates.par_iter().filter_map(unknown).map(|id| &module[id].name).collect();
    if !names.is_empty() {
        candidates.retain(|candidate| unknown(candidate).is_none());
    }
    names
        .into_iter()
        .map(|name| format!("the paths that call `{name}` have no test, because its C type is unknown"))
        .collect()
}

fn changed_globals(context: &Context, candidates: &[Arc<Candidate>]) -> Vec<GlobalId> {
    let changed = |candidate: &Arc<Candidate>| {
        let path = &candidate.path;
        globals_among(&path.after, &path.after.changed_since(&path.before)).collect::<Vec<_>>()
    };
    let globals: BTreeSet<_> = candidates.par_iter().flat_map_iter(changed).collect();
    globals.into_iter().filter(|&id| context.can_name(id)).collect()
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
