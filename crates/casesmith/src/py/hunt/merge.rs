//! `casesmith py merge`

use std::path::PathBuf;

use clap::Args;

use super::{baseline_of, summary};
use crate::options::Format;
use crate::outcome::Outcome;

const EXAMPLES: &str = "\
Examples:
  casesmith py merge shard-1 shard-2 shard-3 --out findings
  casesmith py merge shard-* --out findings --baseline known.txt

The status is 1 if the result holds a finding that is not in the baseline.";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Findings folders, which are not changed
    #[arg(value_name = "DIR", required = true)]
    folders: Vec<PathBuf>,
    /// The folder to join them in. What it holds already is kept
    #[arg(long, short, value_name = "DIR", default_value = "findings")]
    out: PathBuf,
    /// Findings that do not count as new: a baseline.txt, a findings folder, or a hunt's JSON
    #[arg(long, value_name = "PATH")]
    baseline: Option<PathBuf>,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<Outcome> {
    casesmith_report::check_page_is_ours(&arguments.out)?;
    let baseline = baseline_of(arguments.baseline.as_deref(), &arguments.out)?;
    let merged = casesmith_hunt::merge(&arguments.folders, &arguments.out, &baseline)?;
    casesmith_report::save_page(&merged, &arguments.out)?;
    summary::print_folder(&merged, &baseline, &arguments.out, arguments.format)
}
