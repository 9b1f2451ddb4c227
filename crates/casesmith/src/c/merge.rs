//! `casesmith c merge`.

use std::path::PathBuf;

use casesmith_cmodel::toolchain::Compiler;
use casesmith_cnative::{Bench, NativeCompiler};
use casesmith_ctest::write::{Parts, Policy};
use clap::Args;

use super::generate::LONGEST_BUILD;
use super::{corpus, folder, status};
use crate::Host;
use crate::options::Format;
use crate::outcome::Outcome;

#[derive(Args)]
#[command(after_help = "\
Example:
  casesmith c gen cJSON.c --shard 1/2 --out shard-1
  casesmith c gen cJSON.c --shard 2/2 --out shard-2
  casesmith c merge shard-1 shard-2 --out tests

Run it from the folder that the shards ran in, or a copy of it: it reads the sources again.")]
pub struct Arguments {
    /// The folders that `c gen --out` wrote, such as shards
    #[arg(value_name = "DIR", required = true)]
    folders: Vec<PathBuf>,
    /// Add their tests to this folder, which may be one of them
    #[arg(long, short, value_name = "DIR")]
    out: PathBuf,
    /// Replace the tests that --out has of their functions, instead of adding to them
    #[arg(long)]
    fresh: bool,
    /// Rewrite the tests in --out whose results have changed
    #[arg(long)]
    accept: bool,
    /// Overwrite files in DIR that have been edited
    #[arg(long)]
    force: bool,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(arguments: &Arguments, host: &Host) -> anyhow::Result<Outcome> {
    let compiler = Compiler::find(host.python.as_deref())?;
    let parts = Parts::read(&arguments.folders, &arguments.out)?;
    let policy = Policy {
        overwrites_edits: arguments.force,
        starts_afresh: arguments.fresh,
        accepts_changes: arguments.accept,
    };
    let mut folder = folder::open(&arguments.out, policy)?;
    let native = NativeCompiler::find(None, None, host.python.as_deref())?;
    let counterpart = native.counterpart(Some(&compiler));
    folder.merge(parts, &compiler, &Bench::new(native, counterpart, LONGEST_BUILD)?)?;
    let written = folder.commit()?;
    corpus::merge(&arguments.folders, &arguments.out)?;
    let outcome = folder::show(&written, &written.report, &arguments.out, arguments.format)?;
    status::ensure_tested(&written.report)?;
    Ok(outcome)
}
