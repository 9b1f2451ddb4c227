//! Confines code that we did not write: it changes nothing outside one folder, has no network, signals no
//! stranger and can't outlive its process group. It can still read what the user can.

#[cfg(target_os = "linux")]
mod calls;
#[cfg(target_os = "linux")]
mod calls_32;
#[cfg(target_os = "linux")]
mod linux;

use std::io;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

#[cfg(target_os = "linux")]
use self::linux::confine_this_thread;
use crate::{Error, Finished, Limits, Session};

/// The place where confined programs run.
#[derive(Clone, Debug)]
pub struct Sandbox {
    folder: PathBuf,
    runs_32_bits: bool,
}

/// Why nothing can be confined here.
#[derive(Clone, Debug, thiserror::Error)]
#[error("this system offers no sandbox: {0}")]
pub struct NoSandbox(String);

impl Sandbox {
    /// A sandbox whose programs may write only below `folder`, which must exist.
    pub fn new(folder: &Path) -> Result<Self, NoSandbox> {
        if std::env::var_os("CASESMITH_SANDBOX").is_some_and(|value| value == "off") {
            return Err(NoSandbox("CASESMITH_SANDBOX is `off`".into()));
        }
        let refused = |cause: io::Error| NoSandbox(cause.to_string());
        let sandbox = Self { folder: std::path::absolute(folder).map_err(refused)?, runs_32_bits: false };
        sandbox.confined(0, || Ok(())).map_err(refused)?;
        Ok(sandbox)
    }

    /// The same place, where 32-bit x86 programs run too. They may make fewer kinds of call than others.
    pub fn with_32_bits(&self) -> Self {
        Self { runs_32_bits: true, ..self.clone() }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// As [`crate::run`]. Unless `command` says otherwise, the folder is its current one and its `TMPDIR`.
    pub fn run(&self, command: &mut Command, input: &[u8], limits: &Limits) -> Result<Finished, Error> {
        crate::run_in(Some(self), command, input, limits)
    }

    /// As [`Session::spawn`], with the defaults of [`Self::run`].
    pub fn spawn(&self, command: &mut Command, limits: &Limits) -> Result<Session, Error> {
        Session::spawn_in(Some(self), command, limits)
    }

    /// Starts a confined child in a process group that exists.
    pub(crate) fn start(&self, command: &mut Command, group: u32) -> io::Result<Child> {
        if command.get_current_dir().is_none() {
            command.current_dir(&self.folder);
        }
        if command.get_envs().all(|(name, _)| name != "TMPDIR") {
            command.env("TMPDIR", &self.folder);
        }
        self.confined(group, || command.process_group(group as i32).spawn())
    }

    /// Confinement holds for one thread and for what it starts. A thread of its own therefore does what
    /// would need `unsafe` between fork and exec.
    fn confined<T: Send>(&self, group: u32, work: impl FnOnce() -> io::Result<T> + Send) -> io::Result<T> {
        std::thread::scope(|scope| {
            let confined =
                || confine_this_thread(&self.folder, group, self.runs_32_bits).and_then(|()| work());
            let thread = std::thread::Builder::new().spawn_scoped(scope, confined)?;
            thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }
}

#[cfg(not(target_os = "linux"))]
fn confine_this_thread(_folder: &Path, _group: u32, _runs_32_bits: bool) -> io::Result<()> {
    Err(io::Error::other("it needs Linux"))
}
