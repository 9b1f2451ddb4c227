//! `casesmith c gen`.

mod arguments;
mod inputs;

use std::time::{Duration, Instant};

use anyhow::Context;
use casesmith_cmodel::literal::visible;
use casesmith_cmodel::text_file;
use casesmith_cmodel::toolchain::{Compiler, SmtSolver};
use casesmith_cnative::{Bench, NativeCompiler};
use casesmith_ctest::pipeline::{self, Options, Progress, Project};
use casesmith_ctest::write::Folder;
use casesmith_readable::Language;
use casesmith_symex::Budgets;
use casesmith_symex::solver::SolverConfig;
use indicatif::ProgressBar;

pub use self::arguments::Arguments;
use super::table;
use crate::Host;
use crate::outcome::{Outcome, STACK_BYTES};

const LONGEST_BUILD: Duration = Duration::from_mins(10);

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

    let paths: Vec<_> = sources.iter().map(|source| source.path.clone()).collect();
    let (project, english) =
        rayon::join(|| Project::compile(compiler, sources, &settings), Language::english);
    let project = project?;
    let folder = arguments.out.as_ref().map(|out| Folder::open(out, &paths, arguments.force)).transpose()?;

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
    let generated = pipeline::generate(&project, &options, started, &on_progress);
    spinner.finish_and_clear();
    let generated = generated?;

    // A folder that can't be written must not cost the user the results.
    let written = folder.map(|folder| generated.write(&project, folder, arguments.framework)).transpose();
    let outcome = table::print(&generated, written.as_ref().ok().and_then(Option::as_ref), arguments.format);
    written?;
    if let Some(out) = &arguments.out {
        casesmith_report::save_page(&generated.report, out)?;
    }
    // The process ends here, and freeing thousands of tests one by one would only hold that up.
    std::mem::forget(generated);
    outcome
}
