//! From C files to cases and a report: compile, plan, explore and select.

mod attempt;
pub(crate) mod coverage;
mod entries;
mod fuzz_targets;
mod fuzzing;
mod gaps;
mod project;
pub(crate) mod reporting;
mod schedule;
mod stages;
mod states;
mod targets;
mod task;
mod timing;
mod triage;
mod verdicts;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use casesmith_cemit::case::Case;
pub use casesmith_cfuzz::{LONGEST_TEXT, Stored};
use casesmith_cmodel::compile;
use casesmith_cnative::Bench;
use casesmith_cplan as plan;
use casesmith_cplan::settings::{FunctionSettings, Parsed, Settings};
use casesmith_cplan::shape::Shapes;
pub use casesmith_llvm::FunctionId;
use casesmith_symex::solver::SolverConfig;
use casesmith_symex::{Budgets, CutReason, EdgeId, Solvers};
use rayon::prelude::*;

pub use self::entries::choose;
pub use self::fuzz_targets::FuzzTargets;
pub use self::fuzzing::{FuzzOptions, Fuzzed};
pub use self::project::Project;
use self::task::{Context, Finished, Task};
use crate::judge::Verdict;
use crate::report::{self, Report};
use crate::{judge, select};

/// Without `--time`, the search ends when it stops finding new code, and at the latest after this long.
pub const DEFAULT_TIME: Duration = Duration::from_mins(4);

const LEAST_SHARE: Duration = Duration::from_secs(10);

/// How long after the time is up further thousands of tests are still built.
const OVERTIME: Duration = Duration::from_secs(10);

/// Is shown each path that a search finds.
pub type Watcher<'a> = dyn Fn(&Arc<plan::Scenario>, &casesmith_symex::Path) + Sync + 'a;

#[derive(Clone)]
#[expect(clippy::struct_excessive_bools, reason = "the switches are independent")]
pub struct Options<'a> {
    /// Empty for every function that the sources offer.
    pub functions: Vec<String>,
    /// Also call the `static` functions that others already reach.
    pub with_statics: bool,
    pub args: Option<Shapes>,
    pub settings: Settings,
    pub all_paths: bool,
    /// The search need not aim at these.
    pub covered: Vec<EdgeId>,
    pub watcher: Option<&'a Watcher<'a>>,
    pub time: Option<Duration>,
    /// The part of the time that this search gets, where the rest of the functions have had theirs.
    pub share: f64,
    pub seed: u64,
    /// Which of how many parts, from 1.
    pub shard: Option<(usize, usize)>,
    pub readable: casesmith_readable::Options<'a>,
    pub solver: SolverConfig,
    /// The budget of memory is shared by all functions.
    pub budgets: Budgets,
    pub malloc_may_fail: bool,
    pub null_pointers: bool,
    pub leaks: bool,
    pub fuzzing: FuzzOptions,
    /// Where the cases are built and run.
    pub bench: &'a Bench,
    /// The sources whose tests will be written in C++.
    pub cpp_units: BTreeSet<usize>,
    /// Once it is set, the search ends as if its time were up.
    pub stop: &'a Arc<AtomicBool>,
}

impl Options<'_> {
    fn is_stopped(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }

    fn gives_shapes(&self, function: &str) -> bool {
        let own = self.settings_of(function);
        let has_calls =
            !(own.setup.0.is_empty() && own.teardown.0.is_empty() && self.settings.types.is_empty());
        has_calls || own.args.is_some() || !own.shapes.is_empty() || !own.globals.is_empty()
    }

    /// The command line overrules the settings.
    pub(crate) fn settings_of(&self, function: &str) -> FunctionSettings {
        let mut settings = self.settings.of(function);
        if let Some(args) = &self.args {
            settings.args = Some(Parsed(args.clone()));
            settings.shapes.clear();
        }
        settings.malloc_may_fail = self.malloc_may_fail.then_some(true).or(settings.malloc_may_fail);
        settings.null_pointers = self.null_pointers.then_some(true).or(settings.null_pointers);
        settings.leaks = self.leaks.then_some(true).or(settings.leaks);
        settings
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Compile(#[from] compile::Error),
    #[error("a precondition in the settings does not compile\n{0}")]
    Precondition(String),
    #[error("the sources define no function `{name}`{hint}")]
    UnknownFunction { name: String, hint: String },
    #[error("the sources define no function to test; if a macro turns the code on, give it as `-- -DNAME`")]
    NoFunctions,
    #[error("cannot call `{function}`: {cause}{hint}")]
    Plan { function: String, cause: plan::Error, hint: &'static str },
    #[error(transparent)]
    Judge(#[from] judge::Error),
    #[error("cannot encode the report: {0}")]
    Encode(#[from] serde_json::Error),
}

/// How far a run has come.
#[derive(Clone, Copy, Debug)]
pub struct Progress<'a> {
    pub function: &'a str,
    pub paths: u64,
    /// The functions that are still being explored.
    pub functions_left: usize,
}

pub struct Generated {
    pub report: Report,
    /// In the order of the report's functions.
    pub cases: Vec<(FunctionId, Vec<Case>)>,
    /// For each function, those that its passing tests take.
    pub edges: Vec<Vec<EdgeId>>,
    /// The functions whose tests had to be chosen in a hurry.
    pub hurried: BTreeSet<FunctionId>,
    pub searched: Vec<FunctionId>,
    /// The functions under test that needed no search, and so are not in the report.
    pub settled: Vec<FunctionId>,
    pub is_interrupted: bool,
    pub warnings: Vec<String>,
    /// Each source that went untested since it doesn't build natively, with the compiler's words.
    pub unbuilt: BTreeSet<String>,
    /// `None` if the solver needed no help.
    pub fuzzed: Option<Fuzzed>,
}

/// Explores the project's functions on the current rayon pool. The budget of time runs from `started`.
/// The `settled` ones need no search.
pub fn generate(
    project: &Project,
    options: &Options,
    settled: &BTreeSet<FunctionId>,
    started: Instant,
    on_progress: &(dyn Fn(Progress) + Sync),
) -> Result<Generated, Error> {
    let reading_time = started.elapsed();
    let chosen = entries::choose(project, options)?;
    let planner = project.planner();
    let solvers = Solvers::new(SolverConfig { stop: Arc::clone(options.stop), ..options.solver.clone() });
    let targets = targets::Targets::new(project);
    let context = Context { project, targets: &targets, planner: &planner, solvers: &solvers, options };

    let (number, count) = options.shard.unwrap_or((1, 1));
    let own_share = chosen.iter().copied().skip(number - 1).step_by(count);
    let (settled, searched): (Vec<_>, Vec<_>) = own_share.partition(|function| settled.contains(function));
    let (mut tasks, skipped) = plan_tasks(&context, &searched, chosen.len() > 1)?;

    // The last of the time is for the native runs, and what comes before for choosing readable tests.
    let whole_time = options.time.unwrap_or(DEFAULT_TIME);
    let whole_time = whole_time.mul_f64(options.share).max(whole_time.min(LEAST_SHARE));
    let (time, reserve) = timing::divide(&context, &tasks, whole_time, reading_time);
    let fuzzed = schedule::explore(&mut tasks, started + time.saturating_sub(reserve), on_progress);
    let soonest = Instant::now() + Duration::from_secs(1);
    let deadline = if options.is_stopped() {
        soonest
    } else {
        (started + time).max(Instant::now() + reserve).max(soonest)
    };
    let mut results = select_all(tasks, deadline);
    if !options.all_paths {
        select::drop_shared(
            &project.program,
            &mut results.iter_mut().map(|result| &mut result.selection).collect::<Vec<_>>(),
        );
    }

    let mut warnings = entries::misspelt_settings(project, &options.settings);
    warnings.extend(fuzzed.as_ref().err().map(|why| format!("nothing was fuzzed, since {why}")));
    let fuzzed = fuzzed.unwrap_or_default();
    let cutoff = if options.is_stopped() {
        Instant::now()
    } else {
        (started + whole_time).max(Instant::now()) + OVERTIME
    };
    let unbuilt = run_natively(project, options, &mut results, cutoff, &mut warnings)?;
    warnings.extend(notes(project, &results));
    let report = Report {
        format_version: report::FORMAT_VERSION,
        seed: options.seed,
        sources: reporting::sources(project),
        functions: results
            .par_iter()
            .map(|result| reporting::function(project, result, options.readable.language))
            .collect::<Result<_, _>>()?,
        skipped,
        coverage: coverage::of(project, &chosen, options, &results),
    };
    let is_interrupted = options.is_stopped();
    let is_hurried = |result: &&Finished| {
        result.selection.notes.iter().any(|note| note.starts_with(select::TIME_RAN_OUT))
            || is_interrupted && result.findings.is_incomplete
    };
    let hurried = results.iter().filter(is_hurried).map(|result| result.function).collect();
    let (cases, edges) = results
        .into_iter()
        .map(|result| ((result.function, result.selection.cases), result.selection.edges))
        .unzip();
    let mut generated = Generated {
        report,
        cases,
        edges,
        hurried,
        searched,
        settled,
        is_interrupted,
        warnings,
        unbuilt,
        fuzzed,
    };
    if is_interrupted {
        generated.blame_the_interruption();
    }
    Ok(generated)
}

/// The largest go first, since they may take longer than their share, which the others can make up for.
fn select_all(mut tasks: Vec<Task>, deadline: Instant) -> Vec<Finished> {
    let order: BTreeMap<_, _> = tasks.iter().map(|task| task.function).zip(0..).collect();
    let shares = timing::Shares::new(&tasks, deadline);
    tasks.sort_by_cached_key(|task| u64::MAX - timing::weight(task));
    let finish = |task: Task| {
        let deadline = shares.deadline_of(&task);
        task.finish(deadline)
    };
    let mut results: Vec<_> = tasks.into_par_iter().with_max_len(1).map(finish).collect();
    results.sort_by_cached_key::<u64, _>(|result| order[&result.function]);
    results
}

/// Also gives the functions that can't be called, if nobody asked for them by name.
fn plan_tasks<'a>(
    context: &'a Context<'a>,
    functions: &[FunctionId],
    are_several: bool,
) -> Result<(Vec<Task<'a>>, Vec<report::Skipped>), Error> {
    let Context { project, options, .. } = context;
    let (module, mut tasks, mut skipped) = (project.module(), Vec::new(), Vec::new());
    for &function in functions {
        let name = &module[function].name;
        match Task::new(context, function) {
            Ok(task) => tasks.push(task),
            Err(plan::Error::Impossible(reason)) if options.functions.is_empty() => {
                skipped.push(reporting::skipped(project, function, reason));
            }
            // Nobody gave a shape, so the one that doesn't fit is ours.
            Err(plan::Error::Misfit(reason))
                if options.functions.is_empty() && !options.gives_shapes(name) =>
            {
                skipped.push(reporting::skipped(project, function, reason));
            }
            Err(cause) => {
                let is_for_all = options.args.is_some() && are_several;
                let hint = if is_for_all {
                    "; --args is for every function, so choose one with --function"
                } else {
                    ""
                };
                return Err(Error::Plan { function: name.clone(), cause, hint });
            }
        }
    }
    Ok((tasks, skipped))
}

/// Leaves only what native runs confirm, and warns of what they could not check. Gives [`Generated::unbuilt`].
fn run_natively(
    project: &Project,
    options: &Options,
    results: &mut [Finished],
    cutoff: Instant,
    warnings: &mut Vec<String>,
) -> Result<BTreeSet<String>, Error> {
    let cases: Vec<_> = results.iter().map(|result| (result.function, &result.selection.cases[..])).collect();
    let judgement = judge::replay(project, options.bench, &cases, &options.cpp_units, Some(cutoff))?;
    for (result, mut found) in results.iter_mut().zip(judgement.verdicts) {
        // No prediction was put to the test, so none was wrong.
        if let Some(why) = judgement.unbuilt.get(&project.module()[result.function].unit) {
            for verdict in found.iter_mut().filter(|verdict| matches!(verdict, Verdict::DoesNotBuild(_))) {
                *verdict = Verdict::NotRun(why.clone());
            }
        }
        verdicts::apply(project, result, found);
        let not_run = result.differences.not_run.iter();
        result
            .selection
            .notes
            .extend(not_run.map(|group| format!("a test is left out unrun, since {}", group.reason)));
    }
    warnings.extend(judgement.notes);
    Ok(judgement.unbuilt.into_values().collect())
}

/// Each note once, with the functions that it is about.
fn notes(project: &Project, results: &[Finished]) -> Vec<String> {
    let mut functions = BTreeMap::<_, Vec<_>>::new();
    for result in results {
        for note in &result.selection.notes {
            functions.entry(note).or_default().push(project.module()[result.function].name.as_str());
        }
    }
    functions.into_iter().map(|(note, names)| format!("{note} (in {})", names.join(", "))).collect()
}

/// The sources that have a function to test.
pub fn units_under_test(project: &Project, options: &Options) -> Result<BTreeSet<usize>, Error> {
    Ok(entries::choose(project, options)?.into_iter().map(|id| project.module()[id].unit).collect())
}

impl Generated {
    /// What a folder's report says of the functions under test, and of their files.
    pub fn part_of(&self, project: &Project, whole: &Report) -> Report {
        let name = |id: &FunctionId| {
            (
                project.place(*id).map(|head| project.file_name(head.file)).unwrap_or_default(),
                project.module()[*id].name.clone(),
            )
        };
        let searched =
            self.report.functions.iter().map(|function| (function.file.clone(), function.name.clone()));
        let names: BTreeSet<_> = self.settled.iter().map(name).chain(searched).collect();
        let functions = whole
            .functions
            .iter()
            .filter(|function| names.contains(&(function.file.clone(), function.name.clone())));
        let coverage =
            whole.coverage.iter().filter(|file| self.report.coverage.iter().any(|own| own.file == file.file));
        Report {
            functions: functions.cloned().collect(),
            coverage: coverage.cloned().collect(),
            sources: (self.report.sources.iter())
                .map(|own| whole.sources.iter().find(|source| source.file == own.file).unwrap_or(own).clone())
                .collect(),
            skipped: self.report.skipped.clone(),
            ..*whole
        }
    }

    /// Ctrl-C acts as if the time were up, which is not what to tell the user.
    fn blame_the_interruption(&mut self) {
        let cuts = self.report.functions.iter_mut().flat_map(|function| &mut function.cuts);
        let lines = self.report.coverage.iter_mut().flat_map(|file| &mut file.uncovered);
        let all = cuts
            .map(|cut| (&cut.reason, &mut cut.detail))
            .chain(lines.map(|line| (&line.reason, &mut line.detail)));
        for (_, detail) in all.filter(|(reason, _)| *reason == CutReason::Time.name()) {
            *detail = "the run was interrupted".into();
        }
        self.warnings.retain(|warning| !warning.starts_with(select::TIME_RAN_OUT));
        self.warnings
            .push("the run was interrupted, so it has only the tests that were found by then".into());
    }
}
