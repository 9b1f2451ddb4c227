//! `casesmith c diff`.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use casesmith_cmodel::compile::Source;
use casesmith_cmodel::literal::visible;
use casesmith_cmodel::toolchain::{Compiler, SmtSolver};
use casesmith_cnative::{Bench, NativeCompiler};
use casesmith_ctest::diff::{self, Checkout, Comparison, Verdict};
use casesmith_ctest::pipeline::{Options, Project};
use casesmith_ctest::write::{Folder, Offer, Policy, without_checkout};
use casesmith_readable::Language;
use clap::Args;

use super::generate::{self, LONGEST_BUILD, inputs};
use super::{folder, table};
use crate::options::{Format, Jobs, parse_time, print_json};
use crate::outcome::{Outcome, STACK_BYTES};
use crate::report::save;
use crate::{Host, streams};

#[derive(Args)]
#[command(after_help = "\
Examples:
  casesmith c diff old/trim.c trim.c
  casesmith c diff --since HEAD src/*.c -- -Iinclude
  casesmith c diff --since origin/main build/compile_commands.json --sarif diff.sarif --out tests

The status is 1 if a difference was found, 0 if not, and 2 if the call is wrong or nothing could be compared.")]
pub struct Arguments {
    /// The old source and the new one; with --since, the sources as they are now, or a compilation database
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// Take the old code from this git revision, and leave out the functions that reach no change
    #[arg(long, value_name = "REVISION")]
    since: Option<String>,
    /// Compare this function; repeat for more [default: those that `c gen` would test]
    #[arg(long = "function", short, value_name = "NAME", value_delimiter = ',')]
    functions: Vec<String>,
    /// Shapes and preconditions [default: casesmith.toml here, or beside the first new FILE]
    #[arg(long, value_name = "FILE")]
    settings: Option<PathBuf>,
    /// Take each new FILE's flags from this database [default: one here or in build/, if no flags are given]
    #[arg(long, value_name = "PATH")]
    compile_commands: Option<PathBuf>,
    /// Search for about this long, over all functions [default: 45s]
    #[arg(long, value_name = "T", value_parser = parse_time)]
    time: Option<Duration>,
    /// Seeds the search and the choice of words
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    jobs: Jobs,
    /// The compiler for the native runs [default: $CC, else the compilation database's, else cc]
    #[arg(long, value_name = "COMMAND")]
    cc: Option<String>,
    /// Add each difference to this folder, as a test of the new code
    #[arg(long, short, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Write the differences as SARIF 2.1.0, for code scanning
    #[arg(long, value_name = "FILE")]
    sarif: Option<PathBuf>,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Flags for the compiler, such as -I and -D
    #[arg(last = true, value_name = "FLAGS")]
    flags: Vec<String>,
}

pub fn run(arguments: &Arguments, host: &Host) -> anyhow::Result<Outcome> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(arguments.jobs.count()).stack_size(STACK_BYTES);
    pool.build()?.install(|| compare(arguments, host))
}

fn compare(arguments: &Arguments, host: &Host) -> anyhow::Result<Outcome> {
    let has_revision = arguments.since.is_some();
    ensure!(
        has_revision || arguments.files.len() == 2,
        "give the old source and the new one, or --since REVISION"
    );
    let shared = generate::Arguments {
        files: arguments.files[usize::from(!has_revision)..].to_vec(),
        functions: arguments.functions.clone(),
        settings: arguments.settings.clone(),
        compile_commands: arguments.compile_commands.clone(),
        time: arguments.time,
        seed: arguments.seed,
        flags: arguments.flags.clone(),
        ..generate::Arguments::default()
    };
    let (settings, python) = (inputs::settings(&shared)?, host.python.as_deref());
    let compiler = Compiler::find(python)?;
    let inputs::Found { mut sources, project_compiler, .. } = inputs::sources(&shared, &settings, &compiler)?;
    ensure!(has_revision || sources.len() == 1, "a compilation database needs --since REVISION");
    sources.iter_mut().filter(|_| arguments.out.is_some()).for_each(without_checkout);
    let native = NativeCompiler::find(arguments.cc.as_deref(), project_compiler.as_deref(), python)?;
    let counterpart = native.counterpart(Some(&compiler));
    let bench =
        Bench::new(native, counterpart, LONGEST_BUILD)?.for_flags(sources.iter().map(|it| &it.flags[..]))?;

    let open = |out: &PathBuf| folder::open(out, Policy::default());
    let mut folder = arguments.out.as_ref().filter(|out| out.exists()).map(open).transpose()?;
    let linked = folder.as_ref().map(|folder| folder.linked_with(&sources)).unwrap_or_default();
    let new = Project::compile_with(compiler.clone(), sources.clone(), linked.clone(), &settings)?;
    let checkout = arguments
        .since
        .as_ref()
        .map(|it| Checkout::new(it, &[&sources[..], &linked].concat()))
        .transpose()?;
    let old = if let Some(checkout) = &checkout {
        Project::compile(compiler, checkout.sources.clone(), &settings)
    } else {
        let old = Source { path: arguments.files[0].clone(), flags: sources[0].flags.clone() };
        Project::compile_with(compiler, vec![old], linked, &settings)
    };
    // The temporary folder's name would mean nothing to the user.
    let plain = |text: &str| {
        let old = checkout.iter().zip(&arguments.since);
        let text = old.fold(text.to_owned(), |text, (it, name)| {
            text.replace(&format!("{}/", it.tree.display()), &format!("{name}:"))
        });
        text.replace(&format!("{}/", casesmith_files::resolved(Path::new(".")).display()), "")
    };
    let old = old.map_err(|error| anyhow::anyhow!(plain(&error.to_string()))).context("in the old code")?;
    folder.iter().try_for_each(|folder| folder.check(&new, &[].into(), None))?;

    let stop = crate::signals::stop_on_signals()?;
    let options =
        generate::options(&shared, settings, &bench, SmtSolver::find(python)?, Language::english(), &stop);
    let mut comparison = diff::compare([&old, &new], &options, !has_revision)?;
    for function in &mut comparison.functions {
        let sides = function.difference.iter_mut().flat_map(|it| [&mut it.old, &mut it.new]);
        sides.chain([&mut function.text]).for_each(|text| *text = plain(text));
    }

    // Neither a reader that has gone nor a file that can't be written may cost the user the other.
    let sarif = arguments.sarif.iter().try_for_each(|path| {
        save(path, &casesmith_report::sarif(&casesmith_report::suites_of_diff(&comparison)))
    });
    let has_differences = comparison.functions.iter().any(|function| function.verdict == Verdict::Differs);
    let stored = arguments.out.iter().filter(|_| has_differences).try_for_each(|out| {
        store(folder.take().map_or_else(|| open(out), Ok)?, out, &new, &options, &comparison)
    });
    print(&comparison, arguments.format)?;
    sarif.and(stored)?;
    if has_differences {
        return Ok(Outcome::Found);
    }
    ensure!(!stop.load(std::sync::atomic::Ordering::Relaxed), "the run was interrupted");
    let mut changed = comparison.functions.iter().filter(|function| function.id.is_some()).peekable();
    if changed.peek().is_some() && changed.all(|function| function.paths == 0 && function.native_runs == 0) {
        bail!("no function that reaches a change could be run in both versions");
    }
    Ok(Outcome::NothingFound)
}

fn store(
    mut folder: Folder,
    out: &Path,
    new: &Project,
    options: &Options,
    comparison: &Comparison,
) -> anyhow::Result<()> {
    let (mut tests, mut warnings) = (Vec::new(), Vec::new());
    for (function, difference) in
        comparison.functions.iter().filter_map(|it| Some((it, it.difference.as_ref()?)))
    {
        match function.id.zip(difference.test.clone()) {
            Some(test) => tests.push(test),
            None => warnings.push(format!(
                "no test is saved for `{}`, since none asserts this difference",
                function.name
            )),
        }
    }
    folder.add(new, options.bench, Offer::of_cases(new, tests, options)?)?;
    let written = folder.commit()?;
    casesmith_report::save_page(&written.report, out)?;
    table::warn(&[warnings, written.warnings].concat())?;
    Ok(writeln!(streams::stderr(), "added {} to {}", table::count(written.added, "test"), out.display())?)
}

fn print(comparison: &Comparison, format: Format) -> anyhow::Result<()> {
    if format == Format::Json {
        return Ok(print_json(comparison)?);
    }
    let mut lines = Vec::new();
    for function in &comparison.functions {
        let (name, text) = (&function.name, &function.text);
        match (&function.difference, function.verdict) {
            (Some(it), _) => {
                lines.extend([
                    String::new(),
                    format!("{name} differs, by the change at {}:{}", it.file, it.line),
                ]);
                lines.extend(text.lines().map(|line| format!("  {line}")));
            }
            (None, Verdict::Same) => lines.push(format!("{name} is the same: {text}")),
            (None, _) => lines.push(format!("{name} is unknown: {text}")),
        }
    }
    let count = |verdict| comparison.functions.iter().filter(|function| function.verdict == verdict).count();
    let [differ, same, unknown] = [Verdict::Differs, Verdict::Same, Verdict::Unknown].map(count);
    lines.push(String::new());
    lines.push(match comparison.functions.len() {
        0 => "No public function reaches a change".into(),
        all => format!(
            "{}: {differ} different, {same} the same, {unknown} unknown",
            table::count(all, "function")
        ),
    });
    let mut lines = lines.iter().skip_while(|line| line.is_empty());
    Ok(lines.try_for_each(|line| writeln!(streams::stdout(), "{}", visible(line)))?)
}
