//! The `casesmith` command line: arguments, progress, and the rendering of reports.

#[cfg(feature = "c")]
mod c;
mod options;
mod outcome;
#[cfg(feature = "py")]
mod py;

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Parser, Subcommand};

use crate::outcome::Outcome;

/// Where casesmith is installed.
#[derive(Clone, Debug, Default)]
pub struct Host {
    /// The interpreter whose environment holds the casesmith package. A `cargo install` has none.
    pub python: Option<PathBuf>,
}

/// Test inputs that find bugs and that a person can read.
#[derive(Parser)]
#[command(name = "casesmith", bin_name = "casesmith", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Generate Python programs, and hunt bugs in Python tools with them
    #[cfg(feature = "py")]
    #[command(subcommand)]
    Py(py::Command),
    /// Write unit tests for C functions
    #[cfg(feature = "c")]
    #[command(subcommand)]
    C(c::Command),
}

/// Runs one command line, the program's name first, and returns the exit status.
pub fn run(arguments: Vec<OsString>, host: Host) -> u8 {
    match Arguments::try_parse_from(arguments) {
        Ok(arguments) => outcome::status_of(move || dispatch(arguments.command, &host)),
        Err(usage) => outcome::status_of_usage(&usage),
    }
}

fn dispatch(command: Command, host: &Host) -> anyhow::Result<Outcome> {
    match command {
        #[cfg(feature = "py")]
        Command::Py(command) => py::run(command, host),
        #[cfg(feature = "c")]
        Command::C(command) => c::run(command, host),
    }
}
