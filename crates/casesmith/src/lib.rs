//! The `casesmith` command line: arguments, progress, and the rendering of reports.

#[cfg(feature = "c")]
mod c;
mod cluster;
mod doctor;
mod options;
mod outcome;
#[cfg(feature = "py")]
mod py;
mod report;
mod signals;
mod streams;

use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;

use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{ArgMatches, CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::outcome::Outcome;

/// One thread often frees what another made, and glibc's allocator then makes the two wait for each other.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const EXAMPLES: &str = "\
Examples:
  casesmith py hunt black --time 1m       find bugs in Black, and shrink each to a few bytes
  casesmith py gen --count 5              print five odd but valid Python programs
  casesmith c gen parser.c --out tests    write unit tests for a C file
  casesmith c check tests                 build and run them, and measure their coverage

The status is 0 if nothing was found, 1 if bugs or errors were, and 2 if the call or the setup is wrong.";

/// Where casesmith is installed.
#[derive(Clone, Debug, Default)]
pub struct Host {
    /// The interpreter whose environment holds the casesmith package. A `cargo install` has none.
    pub python: Option<PathBuf>,
}

/// Test inputs that find bugs and that a person can read.
#[derive(Parser)]
#[command(name = "casesmith", bin_name = "casesmith", version, args_override_self = true, after_help = EXAMPLES)]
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
    /// Write the results of either job as a web page, JUnit XML or SARIF
    Report(report::Arguments),
    /// Show which interpreters, tools, compilers and solvers are found, and how to get the rest
    Doctor(doctor::Arguments),
    /// Print the script that completes casesmith's commands in a shell
    #[command(after_help = "Example:\n  source <(casesmith completions bash)")]
    Completions { shell: clap_complete::Shell },
}

/// Runs one command line, the program's name first, and returns the exit status.
pub fn run(words: Vec<OsString>, host: Host) -> u8 {
    match parser().try_get_matches_from(&words) {
        Ok(matches) => outcome::status_of(move || {
            #[cfg(feature = "py")]
            let (words, matches) = py::settings::applied(parser(), words, matches)?;
            match cluster::Call::of(&matches) {
                Some(call) => {
                    call.run(&words, &host, |merge| dispatch(&parser().try_get_matches_from(merge)?, &host))
                }
                None => dispatch(&matches, &host),
            }
        }),
        Err(usage) => outcome::status_of_usage(&with_missing_half(usage, &words)),
    }
}

fn parser() -> clap::Command {
    let parser = cluster::add_flag(Arguments::command());
    #[cfg(feature = "py")]
    let parser = py::settings::add_flag(parser);
    parser
}

/// For `casesmith hunt`, suggests `py hunt`.
fn with_missing_half(mut usage: clap::Error, words: &[OsString]) -> clap::Error {
    let Some(word) = words.get(1).and_then(|word| word.to_str()) else { return usage };
    let parser = parser();
    let halves = parser.get_subcommands().filter(|half| half.find_subcommand(word).is_some());
    let commands: Vec<_> = halves.map(|half| format!("{} {word}", half.get_name())).collect();
    if usage.kind() == ErrorKind::InvalidSubcommand && !commands.is_empty() {
        usage.insert(ContextKind::SuggestedSubcommand, ContextValue::Strings(commands));
    }
    usage
}

fn dispatch(matches: &ArgMatches, host: &Host) -> anyhow::Result<Outcome> {
    match Arguments::from_arg_matches(matches)?.command {
        #[cfg(feature = "py")]
        Command::Py(command) => py::run(command, host),
        #[cfg(feature = "c")]
        Command::C(command) => c::run(command, host),
        Command::Report(arguments) => report::run(&arguments),
        Command::Doctor(arguments) => doctor::run(&arguments, host),
        Command::Completions { shell } => {
            // Written straight to a closed pipe, the generator would panic.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut parser(), "casesmith", &mut script);
            streams::stdout().write_all(&script)?;
            Ok(Outcome::NothingFound)
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_flags_are_consistent() {
        super::parser().debug_assert();
    }
}
