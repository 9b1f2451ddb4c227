//! The `casesmith c` commands.

use clap::Subcommand;

use crate::Host;
use crate::outcome::Outcome;

#[derive(Subcommand)]
pub enum Command {}

pub fn run(command: Command, _host: &Host) -> anyhow::Result<Outcome> {
    match command {}
}
