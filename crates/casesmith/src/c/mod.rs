//! The `casesmith c` commands.

mod check;

use clap::Subcommand;

use crate::Host;
use crate::outcome::Outcome;

#[derive(Subcommand)]
pub enum Command {
    /// Build and run a suite natively, measure its coverage, and confirm its errors
    Check(check::Arguments),
}

pub fn run(command: Command, host: &Host) -> anyhow::Result<Outcome> {
    match command {
        Command::Check(arguments) => check::run(arguments, host),
    }
}
