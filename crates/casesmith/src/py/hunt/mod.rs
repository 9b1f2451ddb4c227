//! `casesmith py hunt`, and the commands that work on its folder.

pub mod bisect;
pub mod diff;
mod display;
pub mod merge;
mod reach;
pub mod replay;
mod summary;
mod tool_options;

use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;
use std::time::Duration;

use anyhow::ensure;
use casesmith_hunt::{Baseline, Event, Examples, Role, Settings, Shard, Strategy, ToolSpec};
use casesmith_pygen::Kind;
use clap::{Args, ValueEnum};

use self::display::Display;
use self::tool_options::ToolOptions;
use super::program_options::ProgramOptions;
use crate::Host;
use crate::options::{Format, Jobs, parse_shard, parse_time};
use crate::outcome::Outcome;
use crate::signals::stop_on_signals;

const EXAMPLES: &str = "\
Examples:
  casesmith py hunt                                   every installed tool, for ten minutes
  casesmith py hunt black libcst --time 1m
  casesmith py hunt --cmd 'mytool --fix {}' --role formatter
  casesmith py hunt mypackage.api:format_code --role formatter
  casesmith py hunt fixes.py:apply --role fixer --kind runnable --examples snippets
  casesmith py hunt cpython --kind hostile --module mypackage._speedups
  casesmith py hunt --shard 2/4 --seed 7 --baseline known.txt

Tools: black, ruff (ruff-format, ruff-check, ruff-fix), yapf, autopep8, pyformat, isort, autoflake,
pyupgrade, ast.unparse, libcst, parso, lib2to3, tokenize, cpython, interpreters, pyflakes, flake8,
mccabe, vulture, pylint, mypy, ty, pyrefly, basedpyright, cython.

A second run on the same folder goes on from the first.
The status is 1 if the folder holds a finding that is not in the baseline, and 2 if nothing was tested.";

#[derive(Args)]
#[command(after_help = EXAMPLES, mut_arg("start", |start| start.hide(true)))]
pub struct Arguments {
    /// A built-in tool, or your own as module:function or file.py:function [default: all installed]
    #[arg(value_name = "TOOL")]
    tools: Vec<String>,
    /// Your own tool as a shell command. {} is the file, and {dir} a folder of many; with neither, the program is standard input
    #[arg(long, value_name = "COMMAND")]
    cmd: Vec<String>,
    /// What your own tool is [default: guessed from what it does to two programs]
    #[arg(long, value_enum)]
    role: Option<RoleName>,
    /// A file or a folder of snippets that set the tool off, to be varied [default: the tool's own, and the host's]
    #[arg(long, value_name = "PATH")]
    examples: Option<PathBuf>,
    /// Your own tool has crashed if it prints this, whatever its status. A Python regular expression
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true)]
    crash: Vec<String>,
    /// A failure is no bug if its signature, traceback or diff has this. A Python regular expression
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true)]
    ignore: Vec<String>,
    /// Stop after this long, such as 90s or 2h [default: 10m, unless there is a --count]
    #[arg(long, value_name = "T", value_parser = parse_time)]
    time: Option<Duration>,
    /// Stop after this many programs, over all tools and shards. The hunt is then repeatable
    #[arg(long, short = 'n', value_name = "N")]
    count: Option<u64>,
    /// The findings folder
    #[arg(long, short, value_name = "DIR", default_value = "findings")]
    out: PathBuf,
    /// The same seed and options give the same programs [default: drawn, and printed]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Findings that do not count as new: a baseline.txt, a findings folder, or a hunt's JSON
    #[arg(long, value_name = "PATH")]
    baseline: Option<PathBuf>,
    /// Do part I of N, from 1. `py merge` joins the parts' folders
    #[arg(long, value_name = "I/N", value_parser = parse_shard)]
    shard: Option<(u32, u32)>,
    /// The techniques that choose the programs, with commas
    #[arg(
        long,
        value_enum,
        value_name = "NAMES",
        value_delimiter = ',',
        default_value = "swarm,steering,idioms"
    )]
    strategy: Vec<Technique>,
    /// Keep a copy of every program that was checked, in a subfolder for each tool
    #[arg(long, value_name = "DIR")]
    save_programs: Option<PathBuf>,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    jobs: Jobs,
    #[command(flatten)]
    hosting: ToolOptions,
    #[command(flatten)]
    program: ProgramOptions,
}

#[derive(Clone, Copy, ValueEnum)]
enum RoleName {
    /// Changes the layout, and keeps the meaning and the comments
    Formatter,
    /// Changes the code, which must stay valid
    Fixer,
    /// May complain, but must not crash
    Linter,
    /// Must accept the program, and if it prints it, print it unchanged
    Parser,
}

impl From<RoleName> for Role {
    fn from(name: RoleName) -> Self {
        match name {
            RoleName::Formatter => Self::Formatter,
            RoleName::Fixer => Self::Fixer,
            RoleName::Linter => Self::Linter,
            RoleName::Parser => Self::Parser,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Technique {
    /// None of the others
    Plain,
    /// Each program draws from its own subset of the features
    Swarm,
    /// Vary examples, and the programs that make a new rule or message fire
    Idioms,
    /// Vary the programs with the most bytecode, AST nodes or node types so far
    Targeting,
    /// Vary the programs that reach new branches of the tool
    Coverage,
    /// Leave out the features that set off known bugs
    Steering,
}

pub fn run(arguments: &Arguments, host: &Host) -> anyhow::Result<Outcome> {
    run_with(arguments, host, |_, _| Ok(()))
}

/// `adjust` gets the number of tools that were named, and the settings.
fn run_with(
    arguments: &Arguments,
    host: &Host,
    adjust: fn(usize, &mut Settings) -> anyhow::Result<()>,
) -> anyhow::Result<Outcome> {
    casesmith_report::check_page_is_ours(&arguments.out)?;
    let stop = stop_on_signals()?;
    // While a corpus loads there is nothing to lose, so the first Ctrl-C counts as the second.
    stop.store(true, Ordering::SeqCst);
    let mut settings = settings_of(arguments, host)?;
    adjust(arguments.tools.len() + arguments.cmd.len(), &mut settings)?;
    stop.store(false, Ordering::SeqCst);
    let mut display = Display::start(&settings);
    if arguments.seed.is_none() {
        display.show(Event::Note(&format!("drew --seed {}", settings.seed)));
    }
    let hunted = casesmith_hunt::hunt(&settings, &stop, &mut |event| display.show(event));
    display.finish();
    let hunted = hunted?;
    let page = casesmith_report::save_page(&hunted.folder, &settings.out);
    let outcome = summary::print_hunt(&hunted, &settings, arguments.format);
    page.and(outcome)
}

fn baseline_of(path: Option<&Path>, out: &Path) -> casesmith_hunt::Result<Baseline> {
    path.map_or_else(|| Ok(Baseline::default()), |path| Baseline::read_for(path, out))
}

fn settings_of(arguments: &Arguments, host: &Host) -> anyhow::Result<Settings> {
    let interpreters = arguments.hosting.interpreters(host)?;
    let role = arguments.role.map(Role::from);
    let mut tools = Vec::new();
    for word in &arguments.tools {
        ensure!(
            arguments.program.kind != Some(Kind::Hostile) || word.eq_ignore_ascii_case("cpython"),
            "hostile programs are for `cpython` alone: name no other tool"
        );
        if word == "interpreters" && arguments.program.kind == Some(Kind::Runnable) {
            tools.extend(ToolSpec::execution_pairs(&interpreters));
        } else {
            tools.extend(ToolSpec::named(word, role, &interpreters)?);
        }
    }
    if arguments.program.kind == Some(Kind::Hostile) {
        let hostile = ToolSpec::hostile(&arguments.program.module);
        tools.retain(|tool| tool.name != hostile.name);
        tools.push(hostile);
    }
    for command in &arguments.cmd {
        tools.push(ToolSpec::command(command, role)?);
    }
    ensure!(
        role.is_none() || tools.iter().any(ToolSpec::is_users),
        "--role is for your own tool: give --cmd or module:function"
    );
    ensure!(
        arguments.crash.is_empty() || tools.iter().any(ToolSpec::is_users),
        "--crash is for your own tool: give --cmd or module:function"
    );
    for tool in &mut tools {
        tool.crashes_on(&arguments.crash);
    }
    let uses = |technique| arguments.strategy.contains(&technique);
    let examples = arguments.examples.as_deref().map(|path| Examples::read(path, &interpreters[0]));
    let examples = examples.transpose()?.unwrap_or_default();
    reach::warn_of_skipped(&examples)?;
    Ok(Settings {
        tools,
        examples,
        programs: arguments.program.for_target(
            arguments.program.target.unwrap_or(interpreters[0].version),
            interpreters.first(),
            arguments.jobs.count(),
        )?,
        interpreters,
        suits_kinds: arguments.program.leave_the_kind_open(),
        ignore: arguments.ignore.clone(),
        out: arguments.out.clone(),
        seed: arguments.seed.map_or_else(crate::options::draw_seed, Ok)?,
        shard: arguments.shard.map_or(Shard::WHOLE, |(number, of)| Shard { number, of }),
        jobs: arguments.jobs.count(),
        time: arguments.time.or(arguments.count.is_none().then_some(crate::options::USUAL_HUNT_TIME)),
        count: arguments.count,
        limits: arguments.hosting.limits(),
        strategy: Strategy {
            swarm: uses(Technique::Swarm),
            idioms: uses(Technique::Idioms),
            targeting: uses(Technique::Targeting),
            coverage: uses(Technique::Coverage),
            steering: uses(Technique::Steering),
        },
        baseline: baseline_of(arguments.baseline.as_deref(), &arguments.out)?,
        save_programs: arguments.save_programs.clone(),
    })
}
