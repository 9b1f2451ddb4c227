//! Runs child processes under limits, and ends them when casesmith ends.
//!
//! [`run`] is for a program that does one job and exits, and [`Session`] for one that answers requests.
//! Each child leads a process group of its own, so that whatever it starts ends with it. Ctrl-C therefore
//! doesn't reach a child, and can't be mistaken for its crash. Users' C and generated Python run only
//! in a [`Sandbox`].

mod end;
mod group;
mod sandbox;
mod scratch;
mod session;
mod watchdog;

use std::io;
use std::process::Command;
use std::time::{Duration, Instant};

pub use crate::end::End;
pub use crate::sandbox::{NoSandbox, Sandbox};
pub use crate::scratch::Scratch;
pub use crate::session::{Fault, Interrupt, Session};

/// What a child may use.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Wall-clock time for [`run`]. A [`Session`] takes a deadline with each call instead.
    pub time: Option<Duration>,
    /// CPU time, rounded up to seconds, after which the child gets `SIGXCPU`. Enforced on Linux.
    pub cpu_time: Option<Duration>,
    /// Bytes of writable memory. Enforced on Linux. A program built with a sanitizer can't start under it.
    pub memory_bytes: Option<u64>,
    /// Bytes in memory, with those of its descendants, beyond which the child is ended. It is sampled while
    /// we wait for the child, on Linux, and suits a program built with a sanitizer.
    pub resident_bytes: Option<u64>,
    /// Unread bytes of standard output beyond which the child is ended.
    pub output_bytes: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { time: None, cpu_time: None, memory_bytes: None, resident_bytes: None, output_bytes: 1 << 30 }
    }
}

impl Limits {
    /// The default limits, and one on wall-clock time.
    pub fn time(time: Duration) -> Self {
        Self { time: Some(time), ..Self::default() }
    }
}

/// A child that has ended, and what it wrote.
#[derive(Clone, Debug)]
pub struct Finished {
    pub end: End,
    pub stdout: Vec<u8>,
    /// All of a short text. A long one keeps its start and its end, with a note of the gap.
    pub stderr: String,
}

/// The operating system would not start or watch a program.
#[derive(Debug, thiserror::Error)]
#[error("cannot run `{program}`: {cause}")]
pub struct Error {
    pub program: String,
    pub cause: io::Error,
}

impl Error {
    fn new(command: &Command, cause: io::Error) -> Self {
        Self { program: command.get_program().to_string_lossy().into_owned(), cause }
    }
}

/// Gives `input` to a program and collects its output until it exits or passes a limit.
pub fn run(command: &mut Command, input: &[u8], limits: &Limits) -> Result<Finished, Error> {
    run_in(None, command, input, limits)
}

fn run_in(
    sandbox: Option<&Sandbox>,
    command: &mut Command,
    input: &[u8],
    limits: &Limits,
) -> Result<Finished, Error> {
    let deadline = limits.time.map(|time| Instant::now() + time);
    let mut session = Session::spawn_in(sandbox, command, limits)?;
    session.send(input);
    session.finish(deadline).map_err(|cause| Error::new(command, cause))
}
