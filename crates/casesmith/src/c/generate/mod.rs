//! `casesmith c gen`.

mod arguments;
mod inputs;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Context;
use casesmith_cmodel::literal::visible;
use casesmith_cmodel::text_file;
use casesmith_cmodel::toolchain::{Compiler, SmtSolver};
use casesmith_cnative::{Bench, NativeCompiler};
use casesmith_ctest::pipeline::{self, Generated, Options, Progress, Project};
use casesmith_ctest::write::{Folder, Offer, Policy};
use casesmith_readable::Language;
use casesmith_symex::Budgets;
use casesmith_symex::solver::SolverConfig;
use indicatif::ProgressBar;

pub use self::arguments::Arguments;
use super::{folder, status, table};
use crate::Host;
use crate::outcome::{Outcome, STACK_BYTES};

pub const LONGEST_BUILD: Duration = Duration::from_mins(10);

pub fn run(arguments: &Arguments, host: &Host) -> anyhow::Result<Outcome> {
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(arguments.jobs.count())
        .stack_size(STACK_BYTES)
        .build()?;
    pool.install(|| generate(arguments, host))
}

fn generate(arguments: &Arguments, host: &Host) -> anyhow::Result<Outcome> {
    let started = Instant::now();
    let settings = inputs::settings(arguments)?;
    let own_words = arguments.words.as_ref().map(|path| {
        let language = text_file::read(path)
            .map_err(anyhow::Error::from)
            .and_then(|text| Ok(Language::from_text(&text)?));
        language.with_context(|| format!("cannot use the words of {}", path.display()))
    });
    let own_words = own_words.transpose()?;
    let compiler = Compiler::find(host.python.as_deref())?;
    let inputs::Sources { sources, project_compiler, .. } = inputs::sources(arguments, &settings, &compiler)?;
    let native =
        NativeCompiler::find(arguments.cc.as_deref(), project_compiler.as_deref(), host.python.as_deref())?;
    let counterpart = native.counterpart(Some(&compiler));
    let bench = Bench::new(native, counterpart, LONGEST_BUILD)?;
    let solver = SmtSolver::find(host.python.as_deref())?;

    let policy = Policy { overwrites_edits: arguments.force, starts_afresh: arguments.fresh };
    let open = |out: &PathBuf| folder::open(out, policy);
    // A source that doesn't compile leaves no new folder behind.
    let mut folder = arguments.out.as_ref().filter(|out| out.exists()).map(open).transpose()?;
    let replaces_all = arguments.fresh && arguments.functions.is_empty() && arguments.shard.is_none();
    let linked = folder.as_ref().filter(|_| !replaces_all).map(|folder| folder.linked_with(&sources));
    let compile = || Project::compile_with(compiler, sources, linked.unwrap_or_default(), &settings);
    let (project, english) = rayon::join(compile, Language::english);
    let project = project?;
    if folder.is_none() {
        folder = arguments.out.as_ref().map(open).transpose()?;
    }

    let (budgets, config) = (Budgets::default(), SolverConfig::default());
    let stop = crate::signals::stop_on_signals()?;
    let options = Options {
        stop: &stop,
        bench: &bench,
        functions: arguments.functions.clone(),
        with_statics: arguments.statics,
        args: arguments.args.clone(),
        settings,
        all_paths: arguments.all_paths,
        time: arguments.time,
        seed: arguments.seed,
        shard: arguments.shard.map(|(number, of)| (number as usize, of as usize)),
        readable: casesmith_readable::Options {
            level: arguments.readability.into(),
            random_first_letter: !arguments.no_random_first_letter,
            roulette: !arguments.no_roulette,
            language: own_words.as_ref().unwrap_or(english),
        },
        solver: SolverConfig {
            program: solver.program,
            query_time: arguments.solver_time.unwrap_or(config.query_time),
            ..config
        },
        budgets: Budgets {
            steps: arguments.steps.unwrap_or(budgets.steps),
            memory: arguments.memory.map_or(budgets.memory, |megabytes| megabytes << 20),
            paths: arguments.paths,
            ..budgets
        },
        malloc_may_fail: arguments.malloc_may_fail,
        null_pointers: arguments.null_pointers,
        leaks: arguments.leaks,
    };

    if let Some(folder) = &folder {
        folder.check(&project, &pipeline::units_under_test(&project, &options)?, arguments.framework)?;
    }

    let generated = search(&project, &options, started)?;
    finish(arguments, &project, &options, generated, folder)
}

fn search(project: &Project, options: &Options, started: Instant) -> anyhow::Result<Generated> {
    let spinner = ProgressBar::new_spinner();
    if !spinner.is_hidden() {
        spinner.enable_steady_tick(Duration::from_millis(200));
    }
    let on_progress = |Progress { function, paths, functions_left }: Progress| {
        let seconds = started.elapsed().as_secs();
        spinner.set_message(format!(
            "{seconds} s, {paths} paths, {} to go: {}",
            table::count(functions_left, "function"),
            visible(function)
        ));
    };
    let generated = pipeline::generate(project, options, started, &on_progress);
    spinner.finish_and_clear();
    Ok(generated?)
}

fn finish(
    arguments: &Arguments,
    project: &Project,
    options: &Options,
    mut generated: Generated,
    mut folder: Option<Folder>,
) -> anyhow::Result<Outcome> {
    table::warn(&generated.warnings)?;
    let write = |folder: &mut Folder| {
        folder.add(
            project,
            options.bench,
            Offer::of_run(project, &mut generated, options, arguments.framework),
        )?;
        folder.commit()
    };
    let written = folder.as_mut().map(write).transpose();
    let own = &generated.report;
    let outcome = if let (Ok(Some(written)), Some(out)) = (&written, &arguments.out) {
        folder::show(written, &written.report.part_like(own), out, arguments.format)
    } else {
        // A folder that can't be written must not cost the user the results.
        table::print(own, None, arguments.format).map(|()| status::of(own))
    };
    let (written, outcome) = (written?, outcome?);
    // More shards than functions leave some with nothing to do, which is no fault of theirs.
    if !(arguments.shard.is_some() && own.functions.is_empty() && own.skipped.is_empty()) {
        status::ensure_tested(own)?;
    }
    // The process ends here, and freeing thousands of tests one by one would only hold that up.
    std::mem::forget((generated, written));
    Ok(outcome)
}
