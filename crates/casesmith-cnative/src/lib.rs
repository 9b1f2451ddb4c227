//! Builds C programs, runs them in the sandbox, and reads their coverage and sanitizer reports.

mod bench;
mod compiler;
pub mod coverage;
pub mod evidence;
mod frames;
mod instrument;

use std::path::{Path, PathBuf};

use casesmith_files::resolved;

pub use self::bench::{Bench, Built, Program, Recipe, Unit};
pub use self::compiler::NativeCompiler;
pub use self::instrument::{Build, Instrument, Watch};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("there is no C compiler `{0}`; name another with --cc")]
    UnknownCompiler(String),
    #[error("found no C compiler; install gcc or clang, or name one with --cc")]
    NoCompiler,
    #[error(
        "{compiler} cannot build a program; install gcc or clang, or name a compiler with --cc\n{output}"
    )]
    BrokenCompiler { compiler: String, output: String },
    #[error(
        "{compiler} failed, so nothing is known of the suite; try again, or name another with --cc\n{output}"
    )]
    CompilerFailed { compiler: String, output: String },
    #[error(
        "{compiler} cannot build or run a 32-bit program, as the tests for this target are; on Debian or Ubuntu, run: \
         apt install gcc-multilib\n{output}"
    )]
    No32Bits { compiler: String, output: String },
    #[error("cannot write a temporary file: {0}; make room, or name another folder in TMPDIR")]
    Scratch(#[from] std::io::Error),
    #[error(transparent)]
    Process(#[from] casesmith_process::Error),
    #[error(transparent)]
    NoSandbox(#[from] casesmith_process::NoSandbox),
}

/// Relative to the current directory if it lies inside that, and otherwise absolute.
pub fn shown(file: &Path) -> PathBuf {
    let file = resolved(file);
    file.strip_prefix(resolved(Path::new("."))).map_or(file.clone(), Path::to_owned)
}

/// The start of a long text.
pub fn excerpt(text: &str) -> String {
    const LINES: usize = 16;
    let mut lines: Vec<String> = text.trim().lines().map(|line| line.chars().take(300).collect()).collect();
    if lines.len() > LINES {
        let rest = lines.drain(LINES..).len();
        lines.push(format!("({rest} more lines)"));
    }
    lines.join("\n")
}
