//! Asks a real interpreter, in a child process, whether programs compile.

use std::time::Duration;

use casesmith_pygen::{Judge, JudgeError, Start, Verdict, project};
use serde::{Deserialize, Serialize};

use crate::{Error, Interpreter, Worker, WorkerOptions};

const LEAST_TIME: Duration = Duration::from_secs(20);
/// About twenty times what `compile()` needs.
const TIME_PER_BYTE: Duration = Duration::from_micros(20);

/// The three measures that targeting raises.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Metrics {
    /// Bytecode instructions at the top level.
    pub instructions: u64,
    pub nodes: u64,
    pub node_types: u64,
}

impl Metrics {
    pub fn scores(self) -> [u64; 3] {
        [self.instructions, self.nodes, self.node_types]
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Checked {
    pub verdict: Verdict,
    /// Present if the program was accepted by [`Gate::measure`].
    pub metrics: Option<Metrics>,
}

impl From<Verdict> for Checked {
    fn from(verdict: Verdict) -> Self {
        Self { verdict, metrics: None }
    }
}

#[derive(Serialize)]
struct Request {
    mode: &'static str,
    measure: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Answer {
    Measured(Metrics),
    Refused(String),
    Crashed(String),
}

fn checked(answer: Option<Answer>) -> Checked {
    match answer {
        None => Verdict::Accepted.into(),
        Some(Answer::Measured(metrics)) => Checked { verdict: Verdict::Accepted, metrics: Some(metrics) },
        Some(Answer::Refused(message)) => Verdict::Refused(message).into(),
        Some(Answer::Crashed(message)) => Verdict::Crashed(message).into(),
    }
}

/// A program that kills or hangs the compiler gets [`Verdict::Crashed`], and the rest of its batch is judged.
pub struct Gate {
    worker: Worker,
    stray_crashes: Vec<String>,
}

impl Gate {
    pub fn new(interpreter: &Interpreter) -> Self {
        // The compiler needs no installed package, and starts sooner without them.
        let worker = Worker::new(interpreter.clone().with_flags(&["-S"]), WorkerOptions::default());
        Self { worker, stray_crashes: Vec::new() }
    }

    /// One verdict per program, in order.
    pub fn check(&mut self, programs: &[&[u8]], start: Start) -> Result<Vec<Checked>, Error> {
        self.run(programs, &Request { mode: start.mode(), measure: false })
    }

    /// For each project, the verdict on the first of its files that is not accepted.
    pub fn check_projects(&mut self, projects: &[&[u8]]) -> Result<Vec<Checked>, Error> {
        let projects: Vec<_> = projects.iter().map(|text| project::files(text)).collect();
        let files: Vec<&[u8]> = projects.iter().flatten().map(|&(_, bytes)| bytes).collect();
        let mut verdicts = self.check(&files, Start::File)?.into_iter().map(|checked| checked.verdict);
        let worse = |known, next| if known == Verdict::Accepted { next } else { known };
        let of_project =
            |files: &Vec<_>| verdicts.by_ref().take(files.len()).fold(Verdict::Accepted, worse).into();
        Ok(projects.iter().map(of_project).collect())
    }

    /// Like [`Gate::check`], with metrics, at about four times the cost.
    pub fn measure(&mut self, programs: &[&[u8]], start: Start) -> Result<Vec<Checked>, Error> {
        self.run(programs, &Request { mode: start.mode(), measure: true })
    }

    /// Takes the descriptions of crashes in a batch that none of its programs repeated. Report them.
    pub fn take_stray_crashes(&mut self) -> Vec<String> {
        std::mem::take(&mut self.stray_crashes)
    }

    fn run(&mut self, programs: &[&[u8]], request: &Request) -> Result<Vec<Checked>, Error> {
        if programs.is_empty() {
            return Ok(Vec::new());
        }
        let bytes: usize = programs.iter().map(|program| program.len()).sum();
        let time = LEAST_TIME + TIME_PER_BYTE * bytes as u32;
        match self.worker.call::<Vec<Option<Answer>>>("gate.check", request, programs, time) {
            Ok((answers, _)) => Ok(answers.into_iter().map(checked).collect()),
            Err(crash @ (Error::Died { .. } | Error::TimedOut(_))) => {
                self.blame(programs, request, crash.to_string())
            }
            Err(error) => Err(error),
        }
    }

    fn blame(&mut self, programs: &[&[u8]], request: &Request, crash: String) -> Result<Vec<Checked>, Error> {
        if programs.len() == 1 {
            return Ok(vec![Verdict::Crashed(crash).into()]);
        }
        let mut all = Vec::with_capacity(programs.len());
        for program in programs {
            all.extend(self.run(&[program], request)?);
        }
        if !all.iter().any(|checked| matches!(checked.verdict, Verdict::Crashed(_))) {
            self.stray_crashes.push(crash);
        }
        Ok(all)
    }
}

impl Judge for Gate {
    fn judge(&mut self, code: &[u8], start: Start) -> Result<Verdict, JudgeError> {
        let checked = self.check(&[code], start)?.pop();
        Ok(checked.ok_or_else(|| Error::Protocol("it gave no verdict".into()))?.verdict)
    }
}
