//! Paths in, cases out: a small suite that keeps what the paths reach, or one test for each.

mod boundaries;
mod cover;
mod destructors;
mod divergence;
mod goals;
mod long_suite;
mod mutants;
mod naming;
mod observers;
mod pool;
mod read_back;
mod rewording;
mod sample;
mod slips;
mod suite;
mod texts;
mod tidy;
mod trial;
mod variations;
mod written;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Instant;

use casesmith_cemit::case::Case;
use casesmith_cplan::Scenario;
use casesmith_cplan::api::ApiModel;
use casesmith_llvm::{FunctionId, GlobalId};
use casesmith_symex::{EdgeId, End, Path, Program, Solvers};
use rayon::prelude::*;

use self::goals::Goal;
use self::long_suite::LongSuite;
pub use self::naming::{make_names_distinct, restate_outcome};
pub use self::pool::Appraisal;
use self::pool::{Candidate, Pool};
use self::sample::{Sample, Workshop};
use self::written::{Taken, write};
use crate::concrete::Context;
use crate::concrete::probe::Subject;

/// Nobody reads a longer suite, so it goes without the last touches, which cost a concrete run for each test.
const MOST_POLISHED_TESTS: usize = 500;

/// How the note starts that says so.
pub const TIME_RAN_OUT: &str = "time ran out while choosing tests";

#[derive(Clone, Copy, Debug, Default)]
pub struct Options<'a> {
    /// One test for each path that is offered.
    pub all_paths: bool,
    /// The user has not set the size of strings, so a test may have longer ones than were explored.
    pub may_lengthen: bool,
    /// Each test asserts all that a caller can see.
    pub asserts_all: bool,
    pub readable: casesmith_readable::Options<'a>,
    pub seed: u64,
}

/// Chooses the tests of one function.
pub struct Selector<'a> {
    program: &'a Program,
    api: &'a ApiModel,
    function: FunctionId,
    engine: casesmith_symex::Options,
    options: Options<'a>,
    pool: Pool,
    /// With `all_paths`, those that have no test yet.
    backlog: Vec<Arc<Candidate>>,
    long_suite: Option<LongSuite>,
    /// The globals that some path changes.
    watched: BTreeSet<GlobalId>,
    /// The undefined functions that no test can define.
    untyped_stubs: BTreeSet<FunctionId>,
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
    pub fn new(
        program: &'a Program,
        api: &'a ApiModel,
        function: FunctionId,
        engine: &casesmith_symex::Options,
        options: Options<'a>,
    ) -> Self {
        Self {
            program,
            api,
            function,
            engine: engine.clone(),
            options,
            pool: Pool::default(),
            backlog: Vec::new(),
            long_suite: None,
            watched: BTreeSet::new(),
            untyped_stubs: BTreeSet::new(),
            offered: 0,
        }
    }

    /// Does most of the work of [`Self::offer`], and can do so for many paths at once.
    pub fn appraise(&self, plan: &Scenario, path: &Path) -> Appraisal {
        if self.options.all_paths {
            Appraisal::without_goals(path)
        } else {
            self.pool.appraise(self.program, plan, path)
        }
    }

    /// It asks no solver, and keeps the path only while it may be wanted.
    pub fn offer(&mut self, plan: &Arc<Scenario>, path: Path, appraisal: Option<Appraisal>) {
        if matches!(path.end, End::Cut(_)) {
            return;
        }
        if let Some(stub) = (Subject { module: self.program.module(), plan, path: &path }).stub_without_type()
        {
            self.untyped_stubs.insert(stub);
            return;
        }
        let appraisal = appraisal.unwrap_or_else(|| self.appraise(plan, &path));
        if self.options.all_paths {
            self.backlog.push(Arc::new(Candidate::new(plan, path, appraisal, self.offered)));
        } else {
            self.pool.offer(plan, path, appraisal, self.offered);
        }
        self.offered += 1;
    }

    /// Runs a round of the search. If every path gets a test and they are many, those of the paths so far are made
    /// beside it.
    pub fn beside<T: Send>(
        &mut self,
        solvers: &Solvers,
        deadline: Instant,
        search: impl FnOnce(&Self) -> T + Send,
    ) -> T {
        if !self.is_long() {
            return search(self);
        }
        let backlog = std::mem::take(&mut self.backlog);
        self.watch(&backlog);
        let mut suite = self.long_suite.take().unwrap_or_else(|| LongSuite::new(self.program));
        let (found, left) = rayon::join(
            || search(self),
            || suite.add_in_time(&self.workshop(solvers, Some(deadline)), backlog),
        );
        (self.backlog, self.long_suite) = (left, Some(suite));
        found
    }

    /// It works on the current rayon pool. After the deadline it still keeps all coverage and every error, and
    /// looks no further for boundaries and slips.
    pub fn finish(mut self, solvers: &Solvers, deadline: Option<Instant>) -> Selection {
        let Self { program, function, options, .. } = self;
        let unwritable = |&id: &FunctionId| {
            let name = &program.module()[id].name;
            format!("the paths that call `{name}` have no test, because its C type is unknown")
        };
        let mut notes: Vec<_> = self.untyped_stubs.iter().map(unwritable).collect();
        if self.offered == 0 {
            return Selection { notes, ..Selection::default() };
        }
        let candidates = if options.all_paths {
            self.backlog.sort_by_key(|candidate| candidate.rank());
            std::mem::take(&mut self.backlog)
        } else {
            std::mem::take(&mut self.pool).into_candidates()
        };
        self.watch(&candidates);
        let long_suite = self.long_suite.take();
        let workshop = self.workshop(solvers, deadline);
        let (mut cases, topics, taken) = if self.is_long() {
            let written = long_suite.unwrap_or_else(|| LongSuite::new(program)).finish(&workshop, candidates);
            notes.extend(lateness(&workshop));
            written
        } else {
            let mut samples = if options.all_paths {
                candidates.par_iter().map(|candidate| workshop.readable_path(candidate)).collect()
            } else {
                suite::small(&workshop, function, &candidates)
            };
            drop(candidates);
            notes.extend(lateness(&workshop));
            polish(&workshop, &mut samples);
            let taken = Taken::new(program);
            let (cases, topics) =
                samples.into_par_iter().map(|sample| write(&workshop, sample, &taken)).unzip();
            (cases, topics, taken)
        };
        naming::name_all(program, function, &mut cases, &topics);
        let goals = topics.into_par_iter().filter(|_| !options.all_paths).map(|topic| topic.goals).collect();
        Selection { cases, edges: taken.into_edges(), notes, function: Some(function), goals }
    }

    fn is_long(&self) -> bool {
        self.options.all_paths && self.offered > MOST_POLISHED_TESTS
    }

    fn watch(&mut self, candidates: &[Arc<Candidate>]) {
        self.watched.extend(candidates.iter().flat_map(|candidate| &candidate.changed_globals));
    }

    fn workshop<'w>(&'w self, solvers: &'w Solvers, deadline: Option<Instant>) -> Workshop<'w> {
        let mut context = Context::new(self.program, self.api, self.function);
        context.allows_leaks = !self.engine.report_leaks;
        context.watched = self.watched.iter().copied().filter(|&id| context.can_name(id)).collect();
        Workshop {
            program: self.program,
            context,
            engine: &self.engine,
            options: &self.options,
            solvers,
            deadline,
        }
    }
}

fn polish(workshop: &Workshop, samples: &mut [Sample]) {
    let is_read_whole = samples.len() <= MOST_POLISHED_TESTS;
    samples.par_iter_mut().for_each(|sample| {
        if is_read_whole {
            tidy::tidy(workshop, sample);
        }
        destructors::add(workshop, sample);
        if is_read_whole {
            observers::add(workshop, sample);
        }
    });
    if is_read_whole {
        emphasise_contrasts(workshop, samples);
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
    Some(format!("{TIME_RAN_OUT}, so {loss}"))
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
