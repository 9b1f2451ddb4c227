//! The `casesmith py` commands.

mod features;
mod generate;
mod hunt;
mod program_options;
mod reduce;
pub mod settings;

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
    /// Show what changes between two installs of a tool, or between two tools
    Diff(Box<hunt::diff::Arguments>),
    /// Find the release that brought a finding's bug
    Bisect(hunt::bisect::Arguments),
    /// Say which findings of a hunt are fixed
    Replay(hunt::replay::Arguments),
    /// Join the findings folders of several shards
    Merge(hunt::merge::Arguments),
    /// Shrink a file or a folder to the few bytes that still show a bug
    Reduce(reduce::Arguments),
}

pub fn run(command: Command, host: &Host) -> anyhow::Result<Outcome> {
    match command {
        Command::Gen(arguments) => generate::run(&arguments, host),
        Command::Features(arguments) => features::run(&arguments),
        Command::Hunt(arguments) => hunt::run(&arguments, host),
        Command::Diff(arguments) => hunt::diff::run(&arguments, host),
        Command::Bisect(arguments) => hunt::bisect::run(&arguments, host),
        Command::Replay(arguments) => hunt::replay::run(&arguments, host),
        Command::Merge(arguments) => hunt::merge::run(&arguments),
        Command::Reduce(arguments) => reduce::run(&arguments, host),
    }
}
