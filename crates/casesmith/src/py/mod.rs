//! The `casesmith py` commands.

mod features;
mod generate;
mod hunt;
mod program_options;
mod reduce;

use clap::Subcommand;

use crate::Host;
use crate::outcome::Outcome;

#[derive(Subcommand)]
pub enum Command {
    /// Write random Python programs
    Gen(generate::Arguments),
    /// List the features that --with and --without take
    Features(features::Arguments),
    /// Hunt bugs in formatters, linters and parsers, and reduce each to a few bytes
    Hunt(Box<hunt::Arguments>),
    /// Say which findings of a hunt are fixed
    Replay(hunt::replay::Arguments),
    /// Join the findings folders of several shards
    Merge(hunt::merge::Arguments),
    /// Shrink a file to the few bytes that still show a bug
    Reduce(reduce::Arguments),
}

pub fn run(command: Command, host: &Host) -> anyhow::Result<Outcome> {
    match command {
        Command::Gen(arguments) => generate::run(&arguments, host),
        Command::Features(arguments) => features::run(&arguments),
        Command::Hunt(arguments) => hunt::run(&arguments, host),
        Command::Replay(arguments) => hunt::replay::run(&arguments, host),
        Command::Merge(arguments) => hunt::merge::run(&arguments),
        Command::Reduce(arguments) => reduce::run(&arguments, host),
    }
}
