//! A long-lived interpreter that answers calls.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use casesmith_process::{Fault, Interrupt, Session};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Error, Interpreter, frame};

const SERVE: &str = include_str!("../../../python/casesmith/worker/serve.py");
const GATE: (&str, &str) = ("gate", include_str!("../../../python/casesmith/worker/gate.py"));
const READY: &[u8] = b"\0casesmith worker ready\0";
const START_TIME: Duration = Duration::from_mins(1);
/// A worker that uses no CPU, because it is starved or blocked, gets this many times its time limit.
const PATIENCE: u32 = 5;

#[derive(Clone, Debug)]
pub struct WorkerOptions {
    /// Modules to embed, as a dotted name and its source: `("hunt.tools", include_str!(…))`. They form the
    /// package `casesmith_worker`, beside `gate`, and import each other relatively. Parent packages are implied.
    pub modules: Vec<(&'static str, &'static str)>,
    /// The working folder, which is not on `sys.path`.
    pub folder: Option<PathBuf>,
    pub environment: Vec<(OsString, OsString)>,
    pub memory_bytes: Option<u64>,
    pub interrupt: Option<Arc<dyn Interrupt>>,
}

impl Default for WorkerOptions {
    fn default() -> Self {
        Self {
            modules: Vec::new(),
            folder: None,
            environment: Vec::new(),
            memory_bytes: Some(2 << 30),
            interrupt: None,
        }
    }
}

#[derive(Serialize)]
struct Request<'a, A> {
    function: &'a str,
    argument: &'a A,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Reply<T> {
    Value(T),
    Raised(String),
}

/// It starts at the first call, and again at the call after it died or hung.
pub struct Worker {
    interpreter: Interpreter,
    options: WorkerOptions,
    session: Option<Session>,
}

impl Worker {
    pub fn new(interpreter: Interpreter, options: WorkerOptions) -> Self {
        Self { interpreter, options, session: None }
    }

    /// Whether the next call goes to an interpreter that has answered before.
    pub fn is_running(&self) -> bool {
        self.session.is_some()
    }

    /// The interpreter's memory, while it runs and where that can be read.
    pub fn resident_bytes(&self) -> Option<u64> {
        self.session.as_ref()?.resident_bytes()
    }

    /// Calls `function`, such as `gate.check`, which is `def check(argument, blobs) -> (value, blobs)`.
    ///
    /// `time` counts the worker's CPU time where that can be read, so a busy machine is not taken for a hang.
    pub fn call<T: DeserializeOwned>(
        &mut self,
        function: &str,
        argument: &impl Serialize,
        blobs: &[&[u8]],
        time: Duration,
    ) -> Result<(T, Vec<Vec<u8>>), Error> {
        let request = frame::encode(&Request { function, argument }, blobs)?;
        let mut session = self.session.take().map_or_else(|| self.start(), Ok)?;
        session.clear_stderr();
        session.send(&request);
        let reply = read_reply(&mut session, time).map_err(|fault| match fault {
            Fault::Late if self.is_interrupted() => Error::Interrupted,
            Fault::Late => Error::TimedOut(time),
            Fault::Ended(end) => Error::Died { end, stderr: session.stderr() },
            Fault::Io(cause) => Error::Protocol(cause.to_string()),
        })?;
        let (reply, blobs) = frame::decode(&reply)?;
        self.session = Some(session);
        match reply {
            Reply::Value(value) => Ok((value, blobs)),
            Reply::Raised(traceback) => Err(Error::Raised { function: function.to_owned(), traceback }),
        }
    }

    fn is_interrupted(&self) -> bool {
        self.options.interrupt.as_ref().is_some_and(|interrupt| interrupt.is_due())
    }

    fn start(&self) -> Result<Session, Error> {
        let mut command = self.interpreter.command();
        command.args(["-c", SERVE]).env("PYTHONHASHSEED", "0").envs(self.options.environment.iter().cloned());
        if let Some(folder) = &self.options.folder {
            command.current_dir(folder);
        }
        let limits = self.interpreter.limited_to(self.options.memory_bytes);
        let mut session = Session::spawn(&mut command, &limits)?;
        if let Some(interrupt) = &self.options.interrupt {
            session.heed(Arc::clone(interrupt));
        }
        let modules = self.options.modules.iter().chain([&GATE]);
        let (names, sources): (Vec<&str>, Vec<&[u8]>) =
            modules.map(|&(name, source)| (name, source.as_bytes())).unzip();
        session.send(&frame::encode(&names, &sources)?);
        let is_ready = |output: &[u8]| output.ends_with(READY).then_some(output.len());
        match session.read_message(Some(Instant::now() + START_TIME), is_ready) {
            Ok(_) => Ok(session),
            Err(Fault::Late) if self.is_interrupted() => Err(Error::Interrupted),
            Err(fault) => Err(Error::WorkerDidNotStart {
                path: self.interpreter.path.clone(),
                reason: fault.to_string(),
                stderr: session.stderr(),
            }),
        }
    }
}

fn read_reply(session: &mut Session, time: Duration) -> Result<Vec<u8>, Fault> {
    const STEPS: u32 = 10;
    let step = time / STEPS;
    // Most replies come within the first step, and so never pay for reading the CPU clock.
    let mut cpu_after_first_step = None;
    for steps in 1..=STEPS * PATIENCE {
        match session.read_message(Instant::now().checked_add(step), frame::whole_length) {
            Err(Fault::Late) => {}
            answered => return answered,
        }
        let used = match session.cpu_time() {
            Some(now) => step + now.saturating_sub(*cpu_after_first_step.get_or_insert(now)),
            None => step * steps,
        };
        if used >= time {
            break;
        }
    }
    Err(Fault::Late)
}
