//! `casesmith c merge`.

use std::path::PathBuf;

use casesmith_cmodel::toolchain::Compiler;
use casesmith_ctest::pipeline::{self, Merged};
use casesmith_ctest::write::Folder;
use clap::Args;

use super::table;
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
    /// The folders that `c gen --shard` wrote
    #[arg(value_name = "DIR", required = true)]
    folders: Vec<PathBuf>,
    /// Write the joined suite into this folder
    #[arg(long, short, value_name = "DIR")]
    out: PathBuf,
    /// Overwrite files in DIR that have been edited
    #[arg(long)]
    force: bool,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(arguments: &Arguments, host: &Host) -> anyhow::Result<Outcome> {
    let compiler = Compiler::find(host.python.as_deref())?;
    let Merged { project, generated, framework } =
        pipeline::merge(&arguments.folders[0], &arguments.folders[1..], compiler)?;
    let sources: Vec<_> = generated.report.sources.iter().map(|source| PathBuf::from(&source.file)).collect();
    let written =
        generated.write(&project, Folder::open(&arguments.out, &sources, arguments.force)?, framework)?;
    casesmith_report::save_page(&generated.report, &arguments.out)?;
    table::print(&generated, Some(&written), arguments.format)
}
