//! `casesmith py gen`

mod folder;
mod in_order;
mod listing;
mod report;

use std::io::{self, IsTerminal, Write};
use std::ops::Range;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{anyhow, ensure};
use casesmith_choice::{Climber, Source, derive_seed};
use casesmith_interp::{Batch, Error, Gate, Interpreter, Producer};
use casesmith_pygen::{Kind, Options, Origin, Version};
use clap::Args;

use self::folder::Folder;
use self::in_order::in_order;
use self::listing::listing;
use self::report::Report;
use super::program_options::ProgramOptions;
use crate::Host;
use crate::options::{Format, Jobs, draw_seed, parse_time};
use crate::outcome::Outcome;
use crate::streams;

const EXAMPLES: &str = "\
Examples:
  casesmith py gen                                  print one program
  casesmith py gen --count 1000 --out corpus        write corpus/000000.py and on
  casesmith py gen --target 3.12 --node Match --layout plain
  casesmith py gen --time 10s --without form-feed,cr --format json

Never run a program unless its kind is `runnable`: it could do anything.
The status is 1 if a program crashed the interpreter's compiler.";

/// Enough work for one request to the gate that the request itself costs nothing.
const NODES_PER_BATCH: u64 = 6400;
const MEAN_NODES: u32 = 100;
/// Targeting learns between rounds. Their size is fixed, so that `--jobs` cannot change the output.
const PROGRAMS_PER_ROUND: u64 = 32;
const PROGRAMS_PER_TARGETED_BATCH: u64 = 4;

#[derive(Args)]
#[command(after_help = EXAMPLES)]
#[expect(clippy::struct_excessive_bools, reason = "each is a flag")]
pub struct Arguments {
    /// How many programs to write [default: 1, or as many as --time allows]
    #[arg(long, short = 'n', value_name = "N")]
    count: Option<u64>,
    /// Write 000000.py, 000001.py, … in this folder instead of printing
    #[arg(long, short, value_name = "DIR")]
    out: Option<PathBuf>,
    /// The same seed and options give the same programs [default: drawn, and printed]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Stop after this long, such as 90s or 10m
    #[arg(long, value_name = "T", value_parser = parse_time)]
    time: Option<Duration>,
    /// The interpreter that checks each program [default: casesmith's own, else python3]
    #[arg(long, value_name = "EXE")]
    python: Option<PathBuf>,
    /// Don't check that each program compiles: ten times faster, and needs no interpreter of the target
    #[arg(long)]
    no_verify: bool,
    /// Climb towards more bytecode, more AST nodes and more node types
    #[arg(long, conflicts_with = "no_verify")]
    auto_target: bool,
    /// Add each program's bytecode instructions, AST nodes and node types to the report
    #[arg(long, conflicts_with = "no_verify")]
    metrics: bool,
    /// With --kind realistic, also write projects of several files. Under --out, each program gets a folder
    #[arg(long, conflicts_with_all = ["auto_target", "metrics"])]
    packages: bool,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    jobs: Jobs,
    #[command(flatten)]
    program: ProgramOptions,
}

pub fn run(arguments: &Arguments, host: &Host) -> anyhow::Result<Outcome> {
    let (target, judge) = target_and_judge(arguments, host)?;
    let mut options = arguments.program.for_target(target, judge.as_ref(), arguments.jobs.count())?;
    ensure!(!arguments.packages || options.kind == Kind::Realistic, "--packages needs --kind realistic");
    options.packages |= arguments.packages;
    let measure = arguments.metrics || arguments.auto_target;
    ensure!(
        !measure || options.kind != Kind::Invalid,
        "an invalid program has no metrics: drop --metrics and --auto-target"
    );
    let job = Job {
        seed: arguments.seed.map_or_else(draw_seed, Ok)?,
        count: arguments.count.unwrap_or(if arguments.time.is_some() { u64::MAX } else { 1 }),
        deadline: arguments.time.map(|time| Instant::now() + time),
        folder: arguments.out.as_deref().map(|out| Folder::create(out, options.packages)).transpose()?,
        format: arguments.format,
        to_terminal: io::stdout().is_terminal(),
    };
    if arguments.seed.is_none() {
        writeln!(streams::stderr(), "seed {}", job.seed)?;
    }
    let producer = |_| Producer { options: &options, gate: judge.as_ref().map(Gate::new), measure };
    let mut producers: Vec<Producer> = (0..arguments.jobs.count()).map(producer).collect();
    let mut report = Report::start(&job, &options, judge.as_ref())?;
    if arguments.auto_target {
        job.climb(&mut producers, &mut report)?;
    } else {
        let batch_size = NODES_PER_BATCH.div_ceil(options.size.unwrap_or(MEAN_NODES).max(MEAN_NODES).into());
        job.make(0..job.count, batch_size, &mut producers, Source::random, |(batch, listing)| {
            report.add(&batch, &listing)
        })?;
    }
    report.finish()
}

fn target_and_judge(arguments: &Arguments, host: &Host) -> anyhow::Result<(Version, Option<Interpreter>)> {
    let chosen = || Interpreter::chosen(arguments.python.as_deref(), host.python.as_deref());
    let Some(target) = arguments.program.target else {
        let python = chosen().map_err(|error| {
            anyhow!("{error}\nTo write programs without an interpreter, give --target and --no-verify.")
        })?;
        return Ok((python.version, Some(python).filter(|_| !arguments.no_verify)));
    };
    if arguments.no_verify {
        return Ok((target, None));
    }
    let found = match chosen() {
        Ok(python) => python.or_find(target),
        Err(error) if arguments.python.is_some() => return Err(error.into()),
        Err(_) => Interpreter::find(target),
    };
    Ok((target, Some(found.map_err(|error| offer_no_verify(&error, target))?)))
}

fn offer_no_verify(error: &Error, target: Version) -> anyhow::Error {
    anyhow!("{error}\nTo write programs for {target} without checking them, give --no-verify.")
}

fn explain(error: Error, options: &Options) -> anyhow::Error {
    match (&error, &options.origin) {
        (Error::NothingPasses { .. }, Origin::Grammar(_)) => {
            anyhow!("{error}\nIf the grammar is not that of this Python, give --no-verify.")
        }
        _ => error.into(),
    }
}

struct Job {
    seed: u64,
    count: u64,
    deadline: Option<Instant>,
    folder: Option<Folder>,
    format: Format,
    to_terminal: bool,
}

impl Job {
    fn has_time(&self) -> bool {
        self.deadline.is_none_or(|deadline| Instant::now() < deadline)
    }

    /// Makes the programs with these indexes on all producers, and hands each batch over in order,
    /// with its listing.
    fn make(
        &self,
        indexes: Range<u64>,
        batch_size: u64,
        producers: &mut [Producer],
        source_of: impl Fn(u64) -> Source + Sync,
        take: impl FnMut((Batch, Vec<u8>)) -> anyhow::Result<()> + Send,
    ) -> anyhow::Result<()> {
        let end = indexes.end;
        let batches = indexes.step_by(batch_size as usize).take_while(|_| self.has_time());
        let produce = |producer: &mut Producer, first: u64| {
            let indexes = first..end.min(first.saturating_add(batch_size));
            let seeds: Vec<u64> = indexes.map(|index| derive_seed(self.seed, index)).collect();
            let batch =
                producer.produce(&seeds, &source_of).map_err(|error| explain(error, producer.options))?;
            self.folder.as_ref().map_or(Ok(()), |folder| folder.write(first, &batch))?;
            let listing = listing(self, first, &batch.made)?;
            Ok((batch, listing))
        };
        in_order(batches, producers, produce, take)
    }

    fn climb(&self, producers: &mut [Producer], report: &mut Report) -> anyhow::Result<()> {
        let mut climber = Climber::default();
        for first in (0..self.count).step_by(PROGRAMS_PER_ROUND as usize).take_while(|_| self.has_time()) {
            let round = first..self.count.min(first.saturating_add(PROGRAMS_PER_ROUND));
            let mut made = Vec::new();
            self.make(
                round,
                PROGRAMS_PER_TARGETED_BATCH,
                producers,
                |seed| climber.source(seed),
                |(batch, listing)| {
                    report.add(&batch, &listing)?;
                    made.extend(batch.made);
                    Ok(())
                },
            )?;
            for one in made {
                climber.report(one.metrics.unwrap_or_default().scores(), one.sequence);
            }
        }
        Ok(())
    }
}
