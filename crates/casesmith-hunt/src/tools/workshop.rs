//! What all the tools of a run share: the interpreter, the limits, the clock and the scratch folder.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};
use std::{env, fs};

use casesmith_interp::{Gate, Interpreter, Worker, WorkerOptions};
use casesmith_process::{End, Interrupt, Scratch, Session};
use casesmith_pygen::{Verdict, Version};
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use super::catalog::{MODULES, current_folder};
use super::confinement::{Confinement, Runs, sandbox};
use crate::Result;
use crate::clock::Clock;
use crate::error::cannot;

/// How long a script may take to start, on a busy machine.
const START_TIME: Duration = Duration::from_mins(2);

/// What a tool may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    /// CPU time for one small program. A tool that waits or sleeps gets three times as long on the clock.
    pub time: Duration,
    pub memory_bytes: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { time: Duration::from_secs(3), memory_bytes: 2 << 30 }
    }
}

/// What the user has said of the tools.
#[derive(Clone, Debug, Default)]
pub(crate) struct Wishes {
    pub limits: Limits,
    /// Regular expressions for failures that are no bugs.
    pub ignore: Vec<String>,
    /// A findings folder, above which the user's own tool may lie if it is not in the current folder.
    pub findings: Option<PathBuf>,
}

pub(crate) struct Workshop {
    /// The first hosts the tools.
    pub interpreters: Vec<Interpreter>,
    pub limits: Limits,
    pub ignore: Vec<String>,
    /// Where to look for the user's own tool, the current folder first.
    pub checkouts: Vec<PathBuf>,
    pub clock: Arc<Clock>,
    scratch: Scratch,
    /// The gates of versions older than the host's, where they are installed.
    gates: Mutex<BTreeMap<Version, Option<Gate>>>,
}

impl Workshop {
    pub fn new(
        host: &Interpreter,
        others: &[Interpreter],
        Wishes { limits, ignore, findings }: Wishes,
        clock: Arc<Clock>,
    ) -> Result<Arc<Self>> {
        let scratch = Scratch::new().map_err(cannot("make a folder in", &env::temp_dir()))?;
        let interpreters = std::iter::once(host).chain(others).cloned().collect();
        let findings = findings.map(|folder| casesmith_files::resolved(&folder));
        let above = findings.iter().flat_map(|folder| folder.ancestors()).map(Path::to_owned);
        let checkouts = std::iter::once(current_folder()?).chain(above).collect();
        Ok(Arc::new(Self {
            interpreters,
            limits,
            ignore,
            checkouts,
            clock,
            scratch,
            gates: Mutex::default(),
        }))
    }

    pub fn host(&self) -> &Interpreter {
        &self.interpreters[0]
    }

    /// A worker that has not started, and the folder that is its home.
    pub fn worker(&self) -> Result<(Worker, TempDir)> {
        let folder = self.folder()?;
        let other = self.interpreters.get(1).map(|python| python.path.clone()).unwrap_or_default();
        let other = ("CASESMITH_OTHER_PYTHON".into(), other.into());
        let options = WorkerOptions {
            modules: MODULES.to_vec(),
            folder: Some(folder.path().to_owned()),
            environment: [environment(folder.path()), vec![other]].concat(),
            memory_bytes: Some(self.limits.memory_bytes),
            interrupt: Some(self.clock.clone()),
        };
        Ok((Worker::new(self.host().clone(), options), folder))
    }

    /// A tool's words without the paths that differ from machine to machine.
    pub fn without_paths(&self, text: &str) -> String {
        let mut pieces =
            text.split(&*self.scratch.path().to_string_lossy()).map(str::to_owned).collect::<Vec<_>>();
        for piece in pieces.iter_mut().skip(1) {
            // The worker's folder, and the one that Python made in it.
            let below = piece
                .splitn(4, '/')
                .nth(3)
                .filter(|below| !piece[..piece.len() - below.len()].contains([' ', '\n']));
            *piece = below.unwrap_or(piece).to_owned();
        }
        let checkout = self.checkouts[0].parent().map(|_| format!("{}/", self.checkouts[0].display()));
        let text = pieces.concat();
        checkout.map_or_else(|| text.clone(), |checkout| text.replace(&checkout, ""))
    }

    /// Runs a `repro.py` in a fresh interpreter, as a maintainer would.
    pub fn script_status(&self, script: &str, runs: Runs, needs_checkout: bool) -> Result<Option<i32>> {
        let folder = self.folder()?;
        let _confinement = (runs == Runs::InAShell).then(|| Confinement::start(folder.path())).transpose()?;
        let path = folder.path().join("repro.py");
        fs::write(&path, script).map_err(cannot("write", &path))?;
        let mut command = self.host().command();
        // It looks for the user's tool where it starts, and leaves before it calls it.
        let start = if needs_checkout { &self.checkouts[0] } else { folder.path() };
        command.arg(&path).current_dir(start).envs(environment(folder.path()));
        // To fill a tool's cache takes longer than a reduction does, so the scripts of one job share it.
        let job = format!("{:?}", std::thread::current().id()).replace(['(', ')'], "");
        command.env("CASESMITH_CACHE", self.scratch.path().join(job));
        let limits = self.host().limited_to(Some(self.limits.memory_bytes));
        let mut session = if runs == Runs::InItself {
            sandbox(folder.path())?.spawn(&mut command, &limits)?
        } else {
            Session::spawn(&mut command, &limits)?
        };
        session.heed(self.clock.clone());
        let deadline = Instant::now() + START_TIME + self.limits.time;
        let end = session.finish(Some(deadline)).map_err(cannot("run", &path))?.end;
        if self.clock.is_due() {
            return Err(casesmith_interp::Error::Interrupted.into());
        }
        Ok(if let End::Exited(status) = end { Some(status) } else { None })
    }

    /// Whether an interpreter of an older `target` refuses a program. The host's `feature_version` is lax.
    pub fn is_too_new(&self, program: &[u8], target: Version) -> Result<bool> {
        if target == self.host().version {
            return Ok(false);
        }
        let mut gates = self.gates.lock().unwrap_or_else(PoisonError::into_inner);
        let gate = gates.entry(target).or_insert_with(|| {
            let named = self.interpreters.iter().find(|python| python.version == target).cloned();
            named.or_else(|| Interpreter::find(target).ok()).map(|python| Gate::new(&python))
        });
        let Some(gate) = gate else { return Ok(false) };
        Ok(gate
            .check_projects(&[program])?
            .iter()
            .any(|checked| matches!(checked.verdict, Verdict::Refused(_))))
    }

    fn folder(&self) -> Result<TempDir> {
        TempDir::with_prefix_in("w", self.scratch.path())
            .map_err(cannot("make a folder in", self.scratch.path()))
    }
}

/// Sends every place where a tool may keep files to `folder`, and keeps it from reading the user's settings.
fn environment(folder: &Path) -> Vec<(OsString, OsString)> {
    let homes = ["HOME", "TMPDIR", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "PYLINTHOME", "BLACK_CACHE_DIR"];
    let mut variables: Vec<(OsString, OsString)> =
        homes.iter().map(|name| (name.into(), folder.into())).collect();
    let fixed = [
        ("PYTHONDONTWRITEBYTECODE", "1"),
        ("PYTHONHASHSEED", "0"),
        ("RAYON_NUM_THREADS", "1"),
        ("NO_COLOR", "1"),
    ];
    variables.extend(fixed.map(|(name, value)| (name.into(), value.into())));
    variables.push(Confinement::variable(folder));
    // What is installed under the real home must still be found.
    let installed = [("PYTHONUSERBASE", ".local"), ("PYENV_ROOT", ".pyenv"), ("RUSTUP_HOME", ".rustup")];
    for (name, below) in installed.into_iter().filter(|(name, _)| env::var_os(name).is_none()) {
        variables.extend(env::home_dir().map(|home| (name.into(), home.join(below).into())));
    }
    if let Some(paths) = env::var_os("PYTHONPATH") {
        let absolute: Vec<PathBuf> =
            env::split_paths(&paths).filter_map(|path| std::path::absolute(path).ok()).collect();
        variables.extend(env::join_paths(absolute).ok().map(|paths| ("PYTHONPATH".into(), paths)));
    }
    variables
}
