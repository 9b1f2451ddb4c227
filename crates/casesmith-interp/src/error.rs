//! What can go wrong with an interpreter.

use std::path::PathBuf;
use std::time::Duration;

use casesmith_process::End;
use casesmith_pygen::Version;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot find the interpreter `{}`: give --python the path of a Python 3.8 or later", .0.display())]
    NotFound(PathBuf),
    #[error("`{}` is not a working Python: {reason}", path.display())]
    NotPython { path: PathBuf, reason: String },
    #[error("`{}` is Python {version}, but casesmith supports {} to {}", path.display(), Version::OLDEST, Version::NEWEST)]
    Unsupported { path: PathBuf, version: String },
    #[error(
        "found no Python {0} on PATH, in pyenv or in uv: install one (`uv python install {0}`), \
         or name it with --python"
    )]
    NoneOfVersion(Version),
    #[error(transparent)]
    Spawn(#[from] casesmith_process::Error),
    #[error("the worker in `{}` {reason} as it started{}", path.display(), last_words(stderr))]
    WorkerDidNotStart { path: PathBuf, reason: String, stderr: String },
    /// The worker ended during a call. The next call starts another.
    #[error("the interpreter {end}{}", last_words(stderr))]
    Died { end: End, stderr: String },
    /// The worker was ended for not answering. The next call starts another.
    #[error("the interpreter did not answer within {} s", .0.as_secs_f64())]
    TimedOut(Duration),
    /// The worker was ended because its [`crate::WorkerOptions::interrupt`] came due.
    #[error("the call was interrupted")]
    Interrupted,
    /// An exception escaped from the function that was called. The worker lives on.
    #[error("the worker's `{function}` failed:\n{traceback}")]
    Raised { function: String, traceback: String },
    #[error(
        "{attempts} candidates in a row did not pass the compile() gate; the last verdict was: {last_verdict}"
    )]
    NothingPasses { attempts: u64, last_verdict: String },
    #[error("cannot talk to the worker: {0}")]
    Protocol(String),
}

fn last_words(stderr: &str) -> String {
    const MOST_LINES: usize = 20;
    let lines: Vec<&str> = stderr.trim().lines().collect();
    let last = &lines[lines.len().saturating_sub(MOST_LINES)..];
    if last.is_empty() { String::new() } else { format!(":\n{}", last.join("\n")) }
}
