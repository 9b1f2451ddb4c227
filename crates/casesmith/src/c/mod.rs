//! The `casesmith c` commands.

mod check;
mod corpus;
mod diff;
mod folder;
mod generate;
mod merge;
mod status;
mod table;

use clap::Subcommand;

use crate::Host;
use crate::outcome::Outcome;

#[derive(Subcommand)]
pub enum Command {
    /// Explore C functions, and write unit tests with readable inputs
    Gen(Box<generate::Arguments>),
    /// Build and run a suite natively, measure its coverage, and confirm its errors
    Check(check::Arguments),
    /// Find inputs on which two versions of the code behave differently
    Diff(Box<diff::Arguments>),
    /// Join the folders of several shards into one suite
    Merge(merge::Arguments),
}

pub fn run(command: Command, host: &Host) -> anyhow::Result<Outcome> {
    match command {
        Command::Gen(arguments) => generate::run(&arguments, host),
        Command::Diff(arguments) => diff::run(&arguments, host),
        Command::Merge(arguments) => merge::run(&arguments, host),
        Command::Check(arguments) => check::run(arguments, host),
    }
}
