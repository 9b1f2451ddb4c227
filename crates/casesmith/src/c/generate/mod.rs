//! `casesmith c gen`.

mod arguments;
mod fuzzing;
pub mod inputs;
mod programs;

use std::collections::BTreeSet;
use std::io::Write;
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use anyhow::{Context, bail};
use casesmith_cemit::FrameworkId;
use casesmith_cmodel::literal::visible;
use casesmith_cmodel::text_file;
use casesmith_cmodel::toolchain::{Compiler, SmtSolver};
use casesmith_cnative::{Bench, NativeCompiler};
use casesmith_cplan::settings::Settings;
use casesmith_ctest::covered::Covered;
use casesmith_ctest::pipeline::{self, FunctionId, FuzzOptions, Generated, Options, Progress, Project};
use casesmith_ctest::report::Report;
use casesmith_ctest::write::{Folder, Offer, Policy, without_checkout};
use casesmith_readable::Language;
use casesmith_symex::Budgets;
use casesmith_symex::solver::SolverConfig;
use indicatif::ProgressBar;

pub use self::arguments::Arguments;
use super::{corpus, folder, status, table};
use crate::options::Format;
use crate::outcome::{Outcome, STACK_BYTES};
use crate::{Host, streams};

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
    let own_words = arguments.words.as_deref().map(own_words).transpose()?;
    let samples = corpus::samples(&arguments.samples)?;
    let compiler = Compiler::find(host.python.as_deref())?;
    let inputs::Found { mut sources, project_compiler, database, own_flags, .. } =
        inputs::sources(arguments, &settings, &compiler)?;
    sources.iter_mut().filter(|_| arguments.out.is_some()).for_each(without_checkout);
    let native =
        NativeCompiler::find(arguments.cc.as_deref(), project_compiler.as_deref(), host.python.as_deref())?;
    let counterpart = native.counterpart(Some(&compiler));
    let bench =
        Bench::new(native, counterpart, LONGEST_BUILD)?.for_flags(sources.iter().map(|it| &it.flags[..]))?;
    inputs::check_framework(&sources, arguments.framework)?;
    let solver = SmtSolver::find(host.python.as_deref())?;

    let policy = Policy {
        overwrites_edits: arguments.force,
        starts_afresh: arguments.fresh,
        accepts_changes: arguments.accept,
    };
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

    let stop = crate::signals::stop_on_signals()?;
    let covered = arguments.covered.as_ref().map(|path| Covered::read(path, &project, &bench)).transpose()?;
    covered.iter().try_for_each(|covered| table::warn(&covered.warnings))?;
    let options = Options {
        fuzzing: fuzzing::options(arguments, samples)?,
        cpp_units: folder
            .as_ref()
            .map(|folder| folder.cpp_units(&project, arguments.framework))
            .unwrap_or_default(),
        covered: covered.as_ref().map(Covered::edges).unwrap_or_default(),
        ..options(arguments, settings, &bench, solver, own_words.as_ref().unwrap_or(english), &stop)
    };

    if let Some(folder) = &folder {
        folder.check(&project, &pipeline::units_under_test(&project, &options)?, arguments.framework)?;
    }

    let others = (database.as_ref(), &own_flags[..]);
    let programs = programs::test(&project, &options, others, folder.as_ref(), arguments, started)?;
    let done = match &covered {
        Some(covered) => without_gaps(covered, &project, folder.as_ref()),
        None => programs.spared.clone(),
    };
    let search = |folder: Option<&Folder>, settled: &BTreeSet<FunctionId>, started| {
        let all = pipeline::choose(&project, &options)?;
        let share = all.iter().filter(|id| !settled.contains(id)).count() as f64 / all.len().max(1) as f64;
        let mut generated =
            search(&project, &Options { share, ..options.clone() }, &(settled | &done), started)?;
        let had_tests = generated.cases.iter().any(|(_, cases)| !cases.is_empty());
        generated.settled.retain(|function| settled.contains(function));
        if let Some(covered) = &covered {
            if !had_tests && !generated.searched.is_empty() && generated.settled.is_empty() {
                status::ensure_tested(&generated.report)?;
            }
            let stored = folder.map(|folder| folder.cases(&project)).unwrap_or_default();
            covered.narrow(&project, &bench, &stored, &mut generated)?;
        }
        Ok(generated)
    };
    // The process ends with this, and freeing thousands of tests one by one would only hold that up.
    let Some((mut folder, out)) = folder.zip(arguments.out.as_ref()) else {
        let mut generated = ManuallyDrop::new(search(None, &BTreeSet::new(), started)?);
        generated.report.explain_gaps(&project);
        programs.add_to(&mut generated.report);
        table::print(&generated.report, None, arguments.format)?;
        fuzzing::tell(&generated, arguments)?;
        ensure_tested(&generated, &generated.report, arguments)?;
        return Ok(status::of(&generated.report));
    };
    let settled =
        if options.fuzzing.is_asked_for() { BTreeSet::new() } else { folder.settled(&project, &options) };
    let mut generated = ManuallyDrop::new(search(Some(&folder), &settled, started)?);
    let stored = store(&mut folder, &project, &options, &mut generated, arguments.framework, &search)
        .and_then(|()| Ok(folder.add_programs(&project, &bench, &programs, arguments.framework)?));
    programs.add_to(&mut generated.report);
    let written = match stored.and_then(|()| Ok(folder.commit()?)) {
        Ok(written) => ManuallyDrop::new(written),
        // A folder that can't be written must not cost the user the results.
        Err(error) => return table::print(&generated.report, None, arguments.format).and(Err(error)),
    };
    let part = ManuallyDrop::new(generated.part_of(&project, &written.report));
    let outcome = folder::show(&written, &part, out, arguments.format)?;
    fuzzing::keep(&generated, &project, &bench, out, arguments)?;
    fuzzing::tell(&generated, arguments)?;
    if !generated.settled.is_empty() && arguments.format == Format::Text {
        let (some, all) = (generated.settled.len(), table::count(part.functions.len(), "function"));
        writeln!(streams::stdout(), "{some} of {all} needed no new search; --fresh would make one")?;
    }
    ensure_tested(&generated, &part, arguments)?;
    Ok(outcome)
}

fn own_words(path: &Path) -> anyhow::Result<Language> {
    let language =
        text_file::read(path).map_err(anyhow::Error::from).and_then(|text| Ok(Language::from_text(&text)?));
    language.with_context(|| format!("cannot use the words of {}", path.display()))
}

/// The functions that a tracefile spares a search. One with stored tests is not, since their results may have changed.
fn without_gaps(covered: &Covered, project: &Project, folder: Option<&Folder>) -> BTreeSet<FunctionId> {
    let stored = folder.iter().flat_map(|folder| folder.cases(project)).map(|(function, _)| function);
    &covered.done(project) - &stored.collect()
}

pub fn options<'a>(
    arguments: &Arguments,
    settings: Settings,
    bench: &'a Bench,
    solver: SmtSolver,
    language: &'a Language,
    stop: &'a Arc<AtomicBool>,
) -> Options<'a> {
    let (budgets, config) = (Budgets::default(), SolverConfig::default());
    Options {
        stop,
        bench,
        cpp_units: BTreeSet::new(),
        covered: Vec::new(),
        watcher: None,
        share: 1.0,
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
            language,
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
        fuzzing: FuzzOptions { is_off: arguments.no_fuzz, ..FuzzOptions::default() },
    }
}

fn search(
    project: &Project,
    options: &Options,
    settled: &BTreeSet<FunctionId>,
    started: Instant,
) -> anyhow::Result<Generated> {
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
    let generated = pipeline::generate(project, options, settled, started, &on_progress);
    spinner.finish_and_clear();
    let generated = generated?;
    table::warn(&generated.warnings)?;
    Ok(generated)
}

/// Is given the folder, the functions that need no search, and when the time started.
type Search<'a> = dyn Fn(Option<&Folder>, &BTreeSet<FunctionId>, Instant) -> anyhow::Result<Generated> + 'a;

fn store(
    folder: &mut Folder,
    project: &Project,
    options: &Options,
    generated: &mut Generated,
    framework: Option<FrameworkId>,
    search: &Search,
) -> anyhow::Result<()> {
    folder.add(project, options.bench, Offer::of_run(project, generated, options, framework))?;
    if !generated.settled.is_empty() && !generated.is_interrupted {
        // A renamed field leaves the code as it was, and yet costs a function its tests.
        let mut done = folder.settled(project, options);
        if generated.settled.iter().any(|function| !done.contains(function)) {
            done.extend(generated.searched.iter().copied());
            let mut more = search(Some(folder), &done, Instant::now())?;
            folder.add(project, options.bench, Offer::of_run(project, &mut more, options, framework))?;
            generated.settled.retain(|function| done.contains(function));
            generated.unbuilt.append(&mut more.unbuilt);
            generated.report.functions.append(&mut more.report.functions);
        }
    }
    Ok(())
}

/// `part` is what is now known of the functions under test. The stored tests of one that was searched again
/// are no proof that this run tested anything.
fn ensure_tested(generated: &Generated, part: &Report, arguments: &Arguments) -> anyhow::Result<()> {
    let own = &generated.report;
    // More shards than functions leave some with nothing to do, which is no fault of theirs.
    if arguments.shard.is_some() && part.functions.is_empty() && part.skipped.is_empty() {
        return Ok(());
    }
    // The project's own tests may leave nothing to add.
    if arguments.covered.is_none() {
        status::ensure_tested(if generated.settled.is_empty() { own } else { part })?;
    }
    if !generated.unbuilt.is_empty() && part.errors().is_empty() {
        let lines: Vec<_> = generated.unbuilt.iter().map(|why| visible(&format!("  {why}"))).collect();
        bail!("not every source was tested\n{}", lines.join("\n"));
    }
    Ok(())
}
