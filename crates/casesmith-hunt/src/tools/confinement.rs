//! Where programs are run. The tool stays outside, since a sandbox would make a sound one fail.
//!
//! A confined shell reads commands from a named pipe, through which `runner.py` and `forks.py` start their interpreters.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use casesmith_process::{Limits, Sandbox, Session};

use crate::error::cannot;
use crate::{Error, Result};

const SHELL: &str = "mkfifo commands && exec 0<>commands && echo ready && exec sh";
const START_TIME: Duration = Duration::from_mins(1);

/// Where a `repro.py` runs its program.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Runs {
    Nothing,
    /// In the confined shell, if there is one.
    InAShell,
    /// In a child of its own, so the whole script is confined.
    InItself,
}

/// Ends the shell and its interpreters when it is dropped.
pub(super) struct Confinement {
    _shell: Session,
}

impl Confinement {
    /// For the worker or the script that has `home`. Until it has started, they can run no program.
    pub fn start(home: &Path) -> Result<Self> {
        let folder = folder_in(home);
        fs::create_dir(&folder).map_err(cannot("make", &folder))?;
        let mut command = Command::new("sh");
        command.args(["-c", SHELL]);
        let mut shell = sandbox(&folder)?.spawn(&mut command, &Limits::default())?;
        match shell.read_line(Some(Instant::now() + START_TIME)) {
            Ok(_) => Ok(Self { _shell: shell }),
            Err(fault) => Err(Error::Scratch { path: folder, reason: format!("{fault} {}", shell.stderr()) }),
        }
    }

    /// What tells `runner.py` where the shell is.
    pub fn variable(home: &Path) -> (OsString, OsString) {
        ("CASESMITH_CONFINED".into(), folder_in(home).into())
    }
}

/// Fails unless programs can be confined here.
pub(crate) fn ensure_sandbox() -> Result<()> {
    sandbox(&std::env::temp_dir()).map(drop)
}

pub(super) fn sandbox(folder: &Path) -> Result<Sandbox> {
    Sandbox::new(folder)
        .map_err(|reason| Error::WrongCall(format!("programs are run only in a sandbox, and {reason}")))
}

fn folder_in(home: &Path) -> PathBuf {
    home.join("confined")
}
