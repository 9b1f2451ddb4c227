//! From C files to cases and a report: compile, plan, explore and select.

mod attempt;
mod coverage;
mod entries;
mod merge;
mod project;
mod reporting;
mod schedule;
mod targets;
mod task;
mod triage;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use casesmith_cemit::case::Case;
use casesmith_cemit::{Framework, Suite};
use casesmith_cmodel::compile;
use casesmith_cplan as plan;
use casesmith_cplan::Planner;
use casesmith_cplan::settings::{FunctionSettings, Parsed, Settings};
use casesmith_cplan::shape::Shapes;
use casesmith_llvm::FunctionId;
use casesmith_symex::solver::SolverConfig;
use casesmith_symex::{Budgets, EdgeId, Solvers};
use rayon::prelude::*;

pub use self::merge::{Merged, merge};
pub use self::project::Project;
use self::task::{Context, Finished, Task};
use crate::report::{self, Report};
use crate::select;
use crate::write::{self, Folder, Written};

/// Without `--time`, the search ends when it stops finding new code, and at the latest after this long.
pub const DEFAULT_TIME: Duration = Duration::from_mins(4);

/// About what it takes to choose the tests of one function.
const SELECTION_TIME: Duration = Duration::from_millis(500);

#[expect(clippy::struct_excessive_bools, reason = "the switches are independent")]
pub struct Options<'a> {
    /// Empty for every function that the sources offer.
    pub functions: Vec<String>,
    /// Also call the `static` functions that others already reach.
    pub with_statics: bool,
    pub args: Option<Shapes>,
    pub settings: Settings,
    pub all_paths: bool,
    pub time: Option<Duration>,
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
    /// Once it is set, the search ends as if its time were up.
    pub stop: &'a Arc<AtomicBool>,
}

impl Options<'_> {
    fn is_stopped(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }

    /// The command line overrules the settings.
    fn settings_of(&self, function: &str) -> FunctionSettings {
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
    Write(#[from] write::Error),
    #[error(transparent)]
    Report(#[from] report::LoadError),
    #[error("cannot merge {}: {cause}", .folder.display())]
    Merge { folder: PathBuf, cause: String },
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
    pub warnings: Vec<String>,
    shard: Option<(usize, usize)>,
}

/// Explores the project's functions on the current rayon pool. The budget of time runs from `started`.
pub fn generate(
    project: &Project,
    options: &Options,
    started: Instant,
    on_progress: &(dyn Fn(Progress) + Sync),
) -> Result<Generated, Error> {
    let module = project.module();
    let chosen = entries::choose(project, options)?;
    let planner = Planner::new(
        module,
        &project.graph,
        &project.own,
        &options.settings,
        &project.preconditions,
        &project.declared_sizes,
    );
    let solvers = Solvers::new(SolverConfig { stop: Arc::clone(options.stop), ..options.solver.clone() });
    let targets = targets::Targets::new(project);
    let context = Context { project, targets: &targets, planner: &planner, solvers: &solvers, options };

    let (mut tasks, mut skipped) = (Vec::new(), Vec::new());
    let (number, count) = options.shard.unwrap_or((1, 1));
    for &function in chosen.iter().skip(number - 1).step_by(count) {
        let name = &module[function].name;
        match Task::new(&context, function) {
            Ok(task) => tasks.push(task),
            Err(plan::Error::Impossible(reason)) if options.functions.is_empty() => {
                skipped.push(reporting::skipped(project, function, reason));
            }
            Err(cause) => {
                let is_for_all = options.args.is_some() && chosen.len() > 1;
                let hint = if is_for_all {
                    "; --args is for every function, so choose one with --function"
                } else {
                    ""
                };
                return Err(Error::Plan { function: name.clone(), cause, hint });
            }
        }
    }

    let time = options.time.unwrap_or(DEFAULT_TIME);
    // The end of the time is for choosing the tests and making them readable.
    let reserve = (SELECTION_TIME * tasks.len() as u32).clamp(time / 10, time / 3);
    schedule::explore(&mut tasks, started + time.saturating_sub(reserve), on_progress);
    let soonest = Instant::now() + Duration::from_secs(1);
    let deadline = if options.is_stopped() {
        soonest
    } else {
        (started + time).max(Instant::now() + reserve).max(soonest)
    };
    let mut results: Vec<_> =
        tasks.into_par_iter().with_max_len(1).map(|task| task.finish(deadline)).collect();
    if !options.all_paths {
        select::drop_shared(
            &project.program,
            &mut results.iter_mut().map(|result| &mut result.selection).collect::<Vec<_>>(),
        );
    }

    let mut warnings = entries::misspelt_settings(project, &options.settings);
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
    let (cases, edges) = results
        .into_iter()
        .map(|result| ((result.function, result.selection.cases), result.selection.edges))
        .unzip();
    Ok(Generated { report, cases, edges, warnings, shard: options.shard })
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

impl Generated {
    /// Writes the tests, the reproducers and the report.
    pub fn write(&self, project: &Project, folder: Folder, framework: Framework) -> Result<Written, Error> {
        let functions: Vec<_> = self.cases.iter().map(|(function, cases)| (*function, &cases[..])).collect();
        let suite = Suite {
            module: project.module(),
            sources: &project.sources,
            functions: &functions,
            framework,
            clang: &project.compiler,
            names: &casesmith_cemit::Names::default(),
        };

        let report = serde_json::to_string_pretty(&self.report)? + "\n";
        let shard = self.shard.map(|shard| merge::store(project, self, shard, framework)).transpose()?;
        let mut extra = vec![(report::FILE_NAME, report.as_str())];
        extra.extend(shard.as_deref().map(|text| (merge::FILE_NAME, text)));
        Ok(folder.write(&suite, &extra)?)
    }
}
