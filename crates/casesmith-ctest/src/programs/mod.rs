//! Tests each source that has a `main` as a program.

mod solving;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Instant;

use casesmith_cmodel::compile::database::Database;
use casesmith_cmodel::compile::flags;
use casesmith_cnative::coverage::Counts;
use casesmith_cprogram::{Change, Linked, Linker, Test, Tested};
use casesmith_llvm::{Body, FunctionId, Op};
use casesmith_readable::Level;
use casesmith_symex::solver::SolverConfig;

use self::solving::Solving;
use crate::pipeline::{self, DEFAULT_TIME, Options, Project};
use crate::report::{
    Action, ChangedResult, CutReport, FileCoverage, FunctionReport, Misprediction, Report, UnconfirmedError,
    UncoveredLine,
};
use crate::write::{ProgramRecord, ProgramSearch};

pub struct Request<'a> {
    /// Where the sources that a program needs may be listed.
    pub database: Option<&'a Database>,
    /// The user's own, which those sources get too.
    pub flags: &'a [String],
    pub stored: Vec<ProgramRecord>,
    pub accepts_changes: bool,
    /// Is told a program's name, and how often it has run.
    pub on_progress: &'a (dyn Fn(&str, u64) + Sync),
}

#[derive(Default)]
pub struct Programs {
    pub(crate) records: Vec<ProgramRecord>,
    /// The functions that are tested through their programs, and so need no search of their own.
    pub spared: BTreeSet<FunctionId>,
    pub warnings: Vec<String>,
    pub(crate) added: usize,
    pub(crate) removed: usize,
    pub(crate) accepted: Vec<ChangedResult>,
}

/// Each `main` that is a program's. One that drives KLEE, or whose arguments the user gives, is the executor's.
fn mains(project: &Project, options: &Options) -> Vec<FunctionId> {
    let module = project.module();
    let is_for_host = |all: &[String]| !flags::is_32_bit(all) && !flags::is_adapted(all);
    let is_program = |&id: &FunctionId| {
        let reach = project.graph.reach([id]).functions;
        // One that takes nothing and calls no library is a placeholder, or a function like any other.
        let has_surroundings =
            !module[id].parameters.is_empty() || reach.iter().any(|&id| module[id].body().is_none());
        let is_firmware = module[id].parameters.is_empty()
            && reach.iter().filter_map(|&id| module[id].body()).any(has_registers);
        has_surroundings
            && !is_firmware
            && is_for_host(&project.sources[module[id].unit].flags)
            && !reach.iter().any(|&id| module[id].name.starts_with("klee_"))
    };
    let is_wanted = (options.functions.is_empty() || options.functions.iter().any(|name| name == "main"))
        && !options.settings.functions.contains_key("main")
        && !(options.fuzzing.is_off
            || options.all_paths
            || options.args.is_some()
            || options.budgets.paths.is_some());
    let is_main = |id: &FunctionId| module[*id].name == "main" && module[*id].unit < project.tested_units;
    project.own.iter().copied().filter(|id| is_wanted && is_main(id) && is_program(id)).collect()
}

/// Whether it has a volatile access that is not of a variable.
fn has_registers(body: &Body) -> bool {
    body.instructions().filter(|instruction| instruction.volatile).any(|instruction| match &instruction.op {
        Op::Load { pointer } | Op::Store { pointer, .. } => {
            pointer.symbols().into_iter().next().is_none()
                && body.variables.iter().all(|(home, _)| Some(*home) != pointer.register())
        }
        _ => false,
    })
}

/// What `main` runs and no test should call: private functions, and all of a program whose other sources are not in
/// this run, which would meet nothing but stubs.
fn run_only_by(
    project: &Project,
    options: &Options,
    main: FunctionId,
    linked: &Linked,
) -> BTreeSet<FunctionId> {
    let module = project.module();
    let takes_input =
        linked.reads() || module[main].source.as_ref().is_some_and(|it| !it.parameters.is_empty());
    let is_whole = linked.suite.tested == linked.suite.sources.len();
    let is_asked_for = |id: FunctionId| {
        options.functions.contains(&module[id].name)
            || options.settings.functions.contains_key(&module[id].name)
            || options.with_statics
    };
    let is_spared = |&id: &FunctionId| {
        takes_input
            && !is_asked_for(id)
            && (module[id].is_static || !is_whole && module[id].unit == module[main].unit)
    };
    project.graph.run_by(module, [main]).into_iter().filter(is_spared).chain([main]).collect()
}

/// The budget of time runs from `started`. Programs get half of it if functions need the rest.
pub fn test(
    project: &Project,
    options: &Options,
    mut request: Request,
    started: Instant,
) -> Result<Programs, pipeline::Error> {
    let (mut programs, all) = (Programs::default(), mains(project, options));
    let (number, count) = options.shard.unwrap_or((1, 1));
    if all.is_empty() {
        return Ok(programs);
    }
    let file = |main: FunctionId| project.shorten(&project.sources[project.module()[main].unit].path);
    let left_out = |main, why: &str| format!("{} is not tested as a program, since {why}", file(main));
    if let Some(lack) = options.bench.lack_of_sandbox() {
        programs.warnings.extend(all.iter().map(|&main| left_out(main, &lack.to_string())));
        return Ok(programs);
    }
    let linker =
        Linker::new(options.bench, &project.sources[..project.tested_units], request.database, request.flags);
    let (chosen, time) = (pipeline::choose(project, options)?, options.time.unwrap_or(DEFAULT_TIME));
    for (index, &main) in all.iter().enumerate() {
        if index % count != number - 1 {
            programs.spared.insert(main);
            continue;
        } else if index >= count && (started.elapsed() > time || options.stop.load(Ordering::Relaxed)) {
            programs.warnings.push(left_out(main, "the time ran out"));
            continue;
        }
        let tested = linker.link(project.module()[main].unit).and_then(|linked| {
            // No other shard could know whether this one's program gets any tests.
            let spared = if count > 1 { [main].into() } else { run_only_by(project, options, main, &linked) };
            let is_shared = chosen
                .iter()
                .any(|id| !(spared.contains(id) || programs.spared.contains(id) || all.contains(id)));
            let left = (if is_shared { time / 2 } else { time }).saturating_sub(started.elapsed());
            let deadline = Instant::now() + left / (all.len() - index).div_ceil(count) as u32;
            programs.test(project, options, &mut request, (main, &linked), deadline).map(|()| spared)
        });
        match tested {
            Ok(_) if programs.records.last().is_some_and(|it| it.suite.tests.is_empty()) => {
                let why =
                    programs.records.last().and_then(|it| it.report.cuts.iter().max_by_key(|cut| cut.count));
                let why = why
                    .map_or("no run of it ends in the same way each time".into(), |cut| cut.detail.clone());
                programs.warnings.push(format!("{} gets no test as a program: {why}", file(main)));
                // The executor's fakes may get further.
                if chosen.contains(&main) && programs.records.last().is_some_and(|it| it.stem.is_none()) {
                    programs.records.pop();
                }
            }
            Ok(spared) => programs.spared.extend(spared),
            Err(casesmith_cprogram::Error::Untestable(why)) => programs.warnings.push(left_out(main, &why)),
            Err(casesmith_cprogram::Error::Native(cause)) => {
                return Err(crate::judge::Error::from(cause).into());
            }
        }
    }
    Ok(programs)
}

impl Programs {
    fn test(
        &mut self,
        project: &Project,
        options: &Options,
        request: &mut Request,
        (main, linked): (FunctionId, &Linked),
        deadline: Instant,
    ) -> Result<(), casesmith_cprogram::Error> {
        let source = &linked.suite.sources[0].0;
        let before = request.stored.extract_if(.., |record| record.is_of(source)).next().unwrap_or_default();
        let asked =
            ProgramSearch { code: linked.fingerprint.clone(), seed: options.seed, time: options.time };
        let searches =
            !before.searches.iter().any(|done| done.answers(&asked)) || !options.fuzzing.samples.is_empty();
        let on_progress = |runs| (request.on_progress)(&linked.suite.name, runs);
        let solver = SolverConfig { stop: Arc::clone(options.stop), ..options.solver.clone() };
        let solving = Solving::new(&project.program, main, solver, deadline);
        let own_options = casesmith_cprogram::Options {
            bench: options.bench,
            seed: options.seed,
            deadline,
            searches,
            is_patient: options.time.is_some(),
            rewords: options.readable.level != Level::None,
            accepts_changes: request.accepts_changes,
            edited: &before.edited,
            samples: &options.fuzzing.samples,
            stop: options.stop,
            on_progress: &on_progress,
            solve: &|stuck| solving.flipped(stuck),
        };
        let tested = casesmith_cprogram::test(linked, before.suite.tests.clone(), &own_options)?;

        let name = &tested.suite.name;
        let is_new = |test: &&Test| before.suite.tests.iter().all(|old| old.given != test.given);
        self.added += tested.suite.tests.iter().filter(is_new).count();
        self.removed += tested.removed.len();
        self.warnings.extend(tested.unsafe_edits.iter().map(|name| {
            format!("{name} is no longer safe to run outside the sandbox; if you have kept it, delete it")
        }));
        self.warnings
            .extend(tested.removed.iter().map(|(test, why)| format!("removed {}, since {why}", test.name)));
        if let (Err(why), true) =
            (&tested.counts, tested.suite.tests.iter().any(|test| test.error().is_none()))
        {
            self.warnings.push(format!("the lines that the tests of {name} run are not known: {why}"));
        }
        let mut report = function_report(project, main, &tested);
        if !searches {
            let FunctionReport { paths, cuts, unconfirmed_errors, mispredictions, .. } = before.report;
            report = FunctionReport { paths, cuts, unconfirmed_errors, mispredictions, ..report };
        }
        let changes = tested.changes.iter().map(|change| changed_result(name, change));
        if request.accepts_changes { &mut self.accepted } else { &mut report.changed_results }
            .extend(changes);
        let mut record = ProgramRecord {
            coverage: tested.counts.as_ref().map(|counts| coverage(project, counts)).unwrap_or_default(),
            suite: tested.suite,
            report,
            ..before
        };
        record.searches.retain(|done| done.code == asked.code);
        if searches && record.report.changed_results.is_empty() && !options.stop.load(Ordering::Relaxed) {
            record.searches.retain(|done| !asked.answers(done));
            record.searches.push(asked);
        }
        self.records.push(record);
        Ok(())
    }

    pub fn add_to(&self, report: &mut Report) {
        self.records.iter().for_each(|record| record.add_to(report));
    }
}

fn changed_result(program: &str, Change { test, new }: &Change) -> ChangedResult {
    let text = test.text(program);
    let (call, old) = text.split_once(" => ").unwrap_or_default();
    ChangedResult { test: test.name.clone(), call: call.into(), old: old.into(), new: new.clone() }
}

fn function_report(project: &Project, main: FunctionId, tested: &Tested) -> FunctionReport {
    let (name, place) = (&tested.suite.name, project.place(main));
    let cut = |reason: &str, detail: String, count| CutReport {
        reason: reason.into(),
        detail,
        count,
        ..CutReport::default()
    };
    let refused =
        tested.refusals.iter().map(|(what, count)| cut("unsupported", format!("the program {what}"), *count));
    let late = tested.is_cut_short.then(|| cut("time", "the search was still under way".into(), 1));
    let mut unconfirmed = BTreeMap::new();
    for casesmith_cprogram::Unconfirmed { fault, given, reason } in tested.unconfirmed.iter().cloned() {
        let casesmith_cemit::case::Fault { kind, file, line, message, .. } = fault;
        let (key, text) = ((file.clone(), line), format!("({})", given.command_line(name)));
        unconfirmed.entry(key).or_insert(UnconfirmedError {
            kind,
            file,
            line,
            message,
            text,
            reason,
            is_untried: false,
        });
    }
    let dropped = |(test, why): &(Test, String)| Misprediction {
        text: test.text(name),
        action: Action::Dropped,
        detail: why.clone(),
    };
    FunctionReport {
        name: "main".into(),
        file: place.map(|place| project.file_name(place.file)).unwrap_or_default(),
        line: place.map_or(0, |place| place.line),
        paths: tested.runs,
        shapes: vec![format!("{name} ...")],
        cuts: refused.chain(late).collect(),
        unconfirmed_errors: unconfirmed.into_values().collect(),
        mispredictions: tested.dropped.iter().map(dropped).collect(),
        ..FunctionReport::default()
    }
}

fn coverage(project: &Project, counts: &Counts) -> Vec<FileCoverage> {
    let file = |(path, lines): (&std::path::PathBuf, &BTreeMap<u32, casesmith_cnative::coverage::Line>)| {
        let mut file = FileCoverage::new(project.shorten(Path::new(path)));
        for (&line, about) in lines {
            if about.count > 0 {
                file.covered.push(line);
            } else {
                let detail =
                    "the search found no run of the program that reaches it and can be a test".into();
                file.uncovered.push(UncoveredLine {
                    line,
                    function: about.function.clone(),
                    reason: "not-reached".into(),
                    detail,
                });
            }
        }
        file
    };
    counts.0.iter().map(file).collect()
}
