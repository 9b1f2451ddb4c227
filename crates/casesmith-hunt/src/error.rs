//! What can stop a hunt.

use std::io;
use std::path::{Path, PathBuf};

use crate::text::visible;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("there is no tool `{name}`; {hint}")]
    UnknownTool { name: String, hint: String },
    #[error(
        "`{tool}` is not installed in {} ({}): install it there, or give --python an interpreter that has it",
        python.display(),
        visible(reason)
    )]
    NotInstalled { tool: String, python: PathBuf, reason: String },
    #[error("cannot use `{tool}`: {}", visible(reason))]
    Unusable { tool: String, reason: String },
    #[error(
        "the program does not compile in {0}, or is neither UTF-8 nor in an encoding that it declares, so no tool is bound to handle it"
    )]
    InvalidProgram(String),
    #[error("{0}")]
    WrongCall(String),
    #[error("cannot {action} {}: {cause}", path.display())]
    File { action: &'static str, path: PathBuf, cause: io::Error },
    #[error("cannot write in the scratch folder {}: {reason}. Free some space, or set TMPDIR", path.display())]
    Scratch { path: PathBuf, reason: String },
    #[error("another run is using {}: wait for it, or give another --out", .0.display())]
    Busy(PathBuf),
    #[error("{} is a link, and casesmith writes through none: put what it leads to in its place, or give another --out", .0.display())]
    Link(PathBuf),
    #[error("{} is not a findings folder: it has no hunt.json", .0.display())]
    NotAFolder(PathBuf),
    #[error("{} has format {found}, and this casesmith reads format {known}: upgrade casesmith", path.display())]
    NewerFormat { path: PathBuf, found: u64, known: u32 },
    #[error("{} is damaged: {reason}. Restore it or remove it", path.display())]
    Damaged { path: PathBuf, reason: String },
    #[error("a thread of the hunt failed: {0}")]
    Thread(String),
    #[error(transparent)]
    Interpreter(#[from] casesmith_interp::Error),
    #[error(transparent)]
    Process(#[from] casesmith_process::Error),
    #[error(transparent)]
    Options(#[from] casesmith_pygen::OptionsError),
}

impl Error {
    /// Whether the clock ended a call to a tool.
    pub(crate) fn is_interruption(&self) -> bool {
        matches!(self, Self::Interpreter(casesmith_interp::Error::Interrupted))
    }
}

impl From<casesmith_files::Error> for Error {
    fn from(error: casesmith_files::Error) -> Self {
        match error {
            casesmith_files::Error::Write { path, cause } => Self::File { action: "write", path, cause },
            casesmith_files::Error::Busy(folder) => Self::Busy(folder),
        }
    }
}

pub type Result<T> = std::result::Result<T, Error>;

/// For `map_err`: says what we were doing to which file.
pub(crate) fn cannot(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Error {
    let path = path.to_owned();
    move |cause| Error::File { action, path, cause }
}
