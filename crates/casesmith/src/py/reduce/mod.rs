//! `casesmith py reduce`

mod destination;
mod folder;
mod stand_in;
mod test_command;

use std::cell::OnceCell;
use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use casesmith_hunt::reduce::{Names, Reduced, Settings, reduce_in_parallel};
use casesmith_hunt::text::visible;
use casesmith_hunt::{Failure, ToolCheck};
use casesmith_interp::Interpreter;
use casesmith_process::Scratch;
use clap::{ArgGroup, Args, ValueEnum};
use indicatif::ProgressBar;
use serde::Serialize;

use self::destination::Destination;
use self::test_command::{Candidate, TestCommand};
use crate::Host;
use crate::options::{Format, Jobs, parse_time, print_json};
use crate::outcome::Outcome;
use crate::signals::stop_on_signals;
use crate::streams;

const EXAMPLES: &str = "\
Examples:
  casesmith py reduce big.py --tool black
  casesmith py reduce big.py --test 'mytool {} 2>&1 | grep -q KeyError' --out small.py
  casesmith py reduce mypackage --test 'mypy {} 2>&1 | grep -q \"INTERNAL ERROR\"' --out small

PATH is never changed. The status is 2 if it is not interesting to begin with.";

const LARGEST_FILE: u64 = 16 << 20;
/// How far back a result can go when the test turns out to be flaky, beside to the input.
const MOST_STEPS_KEPT: usize = 32;

#[derive(Args)]
#[command(after_help = EXAMPLES, group = ArgGroup::new("oracle").required(true))]
pub struct Arguments {
    /// The file or the folder to shrink
    #[arg(value_name = "PATH")]
    file: PathBuf,
    /// Keep the bug that this tool has on the file: any that `py hunt` takes
    #[arg(long, group = "oracle")]
    tool: Option<String>,
    /// The interpreter that has the tool [default: casesmith's own, else python3]
    #[arg(long, value_name = "EXE", conflicts_with = "test")]
    python: Option<PathBuf>,
    /// Keep what makes this shell command exit with status 0; {} is the candidate's path
    #[arg(long, value_name = "COMMAND", group = "oracle")]
    test: Option<String>,
    /// Write the result here, and each better text on the way [default: print it]
    #[arg(long, short, value_name = "PATH")]
    out: Option<PathBuf>,
    /// Stop after this long with the best so far, such as 90s or 10m
    #[arg(long, value_name = "T", value_parser = parse_time)]
    time: Option<Duration>,
    /// End a run of --test after this long, as not interesting [default: 10 times the first, at least 10s]
    #[arg(long, value_name = "T", value_parser = parse_time, conflicts_with = "tool")]
    timeout: Option<Duration>,
    /// What to call the things whose names the bug does not need
    #[arg(long, value_enum, default_value_t)]
    names: NameStyle,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    jobs: Jobs,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum NameStyle {
    #[default]
    Words,
    Letters,
}

impl Arguments {
    fn settings(&self, deadline: Option<Instant>) -> Settings {
        let names = match self.names {
            NameStyle::Words => Names::Words,
            NameStyle::Letters => Names::Letters,
        };
        Settings { most_tests: None, deadline, names, is_tidy: false }
    }
}

pub fn run(arguments: &Arguments, host: &Host) -> anyhow::Result<Outcome> {
    let file = &arguments.file;
    if file.is_dir() {
        return folder::run(arguments, host);
    }
    let source = read(file)?;
    let reduction = Reduction {
        arguments,
        destination: arguments.out.as_ref().map(|out| Destination::new(out, file)).transpose()?,
        deadline: arguments.time.map(|time| Instant::now() + time),
        stop: OnceCell::new(),
    };
    let (reduced, failure) = match (&arguments.tool, &arguments.test) {
        (Some(tool), _) => {
            let python = Interpreter::chosen(arguments.python.as_deref(), host.python.as_deref())?;
            let (reduced, failure) = reduction.with_tool(tool, &python, &source)?;
            (reduced, Some(failure))
        }
        (None, test) => (reduction.with_test(test.as_deref().unwrap_or_default(), &source)?, None),
    };
    if let Some(destination) = &reduction.destination {
        destination.save(&reduced.source)?;
    }
    report(arguments, &source, &reduced, failure.as_ref())?;
    Ok(Outcome::NothingFound)
}

fn read(file: &Path) -> anyhow::Result<Vec<u8>> {
    let mut source = Vec::new();
    let read = File::open(file).and_then(|file| file.take(LARGEST_FILE + 1).read_to_end(&mut source));
    let length = read.with_context(|| format!("cannot read {}", file.display()))?;
    ensure!(
        length as u64 <= LARGEST_FILE,
        "{} is larger than {} MiB: cut it down first",
        file.display(),
        LARGEST_FILE >> 20
    );
    Ok(source)
}

struct Reduction<'a> {
    arguments: &'a Arguments,
    destination: Option<Destination>,
    deadline: Option<Instant>,
    stop: OnceCell<Arc<AtomicBool>>,
}

/// Why a search ends early.
enum Halt {
    Stopped,
    Failed(anyhow::Error),
}

impl Reduction<'_> {
    fn with_tool(
        &self,
        tool: &str,
        python: &Interpreter,
        source: &[u8],
    ) -> anyhow::Result<(Reduced, Failure)> {
        let file = self.arguments.file.display();
        let check = ToolCheck::open(python, tool)?;
        let first = check.first_failure(source).with_context(|| format!("cannot check {file}"))?;
        let first = first
            .with_context(|| format!("{file} is not interesting to begin with: {tool} has no bug on it"))?;
        let mut reduced = self.reduce(source, |candidate| Ok(check.still_fails(&first, candidate)?))?;
        let mut failure = check.failure_like(&first, &reduced.source)?;
        // The shape of a difference depends on the code around it, so the same bug may have a smaller variant.
        if let Some(exact) = failure.take_if(|failure| !failure.exact) {
            let again =
                self.reduce(&reduced.source, |candidate| Ok(check.fails_alike(&exact, candidate)?))?;
            reduced = Reduced { tests: reduced.tests + again.tests, ..again };
            failure = check.failure_like(&exact, &reduced.source)?;
        }
        Ok((reduced, failure.unwrap_or(first)))
    }

    fn with_test(&self, command: &str, source: &[u8]) -> anyhow::Result<Reduced> {
        let scratch = Scratch::new()
            .with_context(|| format!("cannot make a folder in {}", std::env::temp_dir().display()))?;
        let test = TestCommand::start(
            command,
            &self.arguments.file,
            Candidate::File(source),
            scratch.path(),
            self.arguments.timeout,
        )?;
        let reduced = self.reduce(source, |candidate| test.is_interesting(Candidate::File(candidate)))?;
        test.warn_of_timeouts()?;
        if reduced.source.is_empty() {
            warn("the test finds even an empty file interesting: does it read the file that it is given?")?;
        }
        Ok(reduced)
    }

    fn reduce(
        &self,
        source: &[u8],
        is_interesting: impl Fn(&[u8]) -> anyhow::Result<bool> + Sync,
    ) -> anyhow::Result<Reduced> {
        let progress = ProgressBar::new_spinner();
        progress.enable_steady_tick(Duration::from_millis(200));
        // Before this there is nothing to lose, so Ctrl-C ends casesmith at once.
        let stop = match self.stop.get() {
            Some(stop) => stop,
            None => stop_on_signals().map(|stop| self.stop.get_or_init(|| stop))?,
        };
        let test = |candidate: &[u8]| {
            if stop.load(Ordering::Relaxed) {
                Err(Halt::Stopped)
            } else {
                is_interesting(candidate).map_err(Halt::Failed)
            }
        };
        let save = |best: &[u8]| self.destination.iter().try_for_each(|out| out.save_progress(best));
        save(source)?;
        let mut so_far = Reduced { source: source.to_vec(), tests: 0, complete: false };
        let mut steps = vec![source.to_vec()];
        let on_progress = |best: &[u8], tests: usize| {
            if steps.len() > MOST_STEPS_KEPT {
                steps.remove(1);
            }
            steps.push(best.to_vec());
            progress
                .set_message(format!("{} bytes after {tests} tests. Ctrl-C stops with these.", best.len()));
            (so_far.source, so_far.tests) = (best.to_vec(), tests);
            save(best).map_err(Halt::Failed)
        };
        let settings = self.arguments.settings(self.deadline);
        let reduced = reduce_in_parallel(source, settings, self.arguments.jobs.count(), test, on_progress);
        progress.finish_and_clear();
        let reduced = match reduced {
            Ok(reduced) => reduced,
            Err(Halt::Stopped) => return Ok(so_far),
            Err(Halt::Failed(error)) => return Err(error),
        };
        // One pass by chance must not give a result that has lost the bug.
        while steps.len() > 1 && !stop.load(Ordering::Relaxed) && !is_interesting(&steps[steps.len() - 1])? {
            steps.pop();
        }
        let confirmed = steps.pop().unwrap_or_default();
        if confirmed == reduced.source {
            return Ok(reduced);
        }
        warn("the smallest text passed once, but not again: the test is flaky. This is the last that did")?;
        Ok(Reduced { source: confirmed, complete: false, ..reduced })
    }
}

fn warn(message: &str) -> io::Result<()> {
    writeln!(streams::stderr(), "warning: {message}")
}

#[derive(Serialize)]
struct Summary<'a> {
    /// `None` if the result is not UTF-8.
    source: Option<&'a str>,
    file: Option<String>,
    bytes: usize,
    original_bytes: usize,
    tests: usize,
    complete: bool,
    failure: Option<serde_json::Value>,
}

fn failure_json(failure: &Failure) -> serde_json::Value {
    let Failure { tool, property, signature, summary, setup, detail, .. } = failure;
    serde_json::json!({
        "tool": tool, "property": property, "signature": signature, "summary": summary,
        "options": setup.options, "detail": detail,
    })
}

fn describe(failure: &Failure) -> String {
    let Failure { tool, summary, signature, setup, .. } = failure;
    let options: Vec<String> =
        setup.options.iter().map(|(name, value)| format!(" with {name}={value}")).collect();
    visible(&format!("{tool}{} {summary} ({signature})", options.concat()))
}

fn report(
    arguments: &Arguments,
    original: &[u8],
    reduced: &Reduced,
    failure: Option<&Failure>,
) -> io::Result<()> {
    let summary = Summary {
        source: std::str::from_utf8(&reduced.source).ok(),
        file: arguments.out.as_ref().map(|out| out.display().to_string()),
        bytes: reduced.source.len(),
        original_bytes: original.len(),
        tests: reduced.tests,
        complete: reduced.complete,
        failure: failure.map(failure_json),
    };
    if arguments.format == Format::Json {
        return print_json(&summary);
    }
    if let Some(failure) = failure {
        writeln!(streams::stderr(), "{}", describe(failure))?;
    }
    let cut = if reduced.complete { "" } else { ", and stopped early" };
    let line = format!("{} bytes to {} in {} tests{cut}", original.len(), summary.bytes, summary.tests);
    let mut out = streams::stdout();
    if let Some(file) = summary.file {
        return writeln!(out, "wrote {file}: {line}");
    }
    writeln!(streams::stderr(), "{line}")?;
    if io::stdout().is_terminal() {
        return writeln!(out, "{}", visible(&String::from_utf8_lossy(&reduced.source)));
    }
    out.write_all(&reduced.source)?;
    out.flush()
}
