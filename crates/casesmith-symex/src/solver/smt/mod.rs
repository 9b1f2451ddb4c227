//! The last link: z3 or cvc5, in SMT-LIB 2 over a pipe.

mod encode;
mod reply;

use std::process::Command;
use std::sync::Arc;
use std::time::{Duration, Instant};

use casesmith_process::{Fault, Limits, Session};
use encode::Query;
use reply::Reply;

use super::chain::Answer;
use super::independence::Problem;
use super::{GaveUp, SolverConfig, Statistics, find_smt_solver};
use crate::term::Tape;

/// The incremental engine answers easy queries ten times sooner than a reset, and hard ones much later.
const INCREMENTAL_TIME: Duration = Duration::from_millis(150);
/// How long past its own limit a solver may take before it is killed.
const GRACE: Duration = Duration::from_secs(1);

pub(super) struct Smt {
    config: Arc<SolverConfig>,
    pub deadline: Option<Instant>,
    process: Option<Process>,
}

struct Process {
    session: Session,
    is_cvc5: bool,
    /// Whether it has been asked anything since it started.
    used: bool,
}

impl Smt {
    pub fn new(config: Arc<SolverConfig>) -> Self {
        Self { config, deadline: None, process: None }
    }

    pub fn is_slow_on(problem: &Problem<'_>) -> bool {
        Query::has_floats(&Tape::new(problem.terms))
    }

    pub fn solve(&mut self, problem: &Problem<'_>, statistics: &mut Statistics) -> Result<Answer, GaveUp> {
        let started = Instant::now();
        let left =
            self.deadline.map_or(Duration::MAX, |deadline| deadline.saturating_duration_since(started));
        if left.is_zero() {
            return Err(GaveUp::Deadline);
        }
        let mut process = self.process.take().map_or_else(|| Process::start(&self.config), Ok)?;
        let query = Query::new(problem);
        let answer = process.solve(&query, left.min(self.config.query_time));
        statistics.by_smt += 1;
        statistics.smt_time += started.elapsed();
        // After a fault the state of the conversation is unknown, so the next query starts a new process.
        if answer.is_ok() {
            self.process = Some(process);
        }
        match answer.and_then(|answer| answer.ok_or(GaveUp::TimeLimit)) {
            Ok(Answer::Sat(values))
                if values.len() != problem.vars.len() || !problem.is_solved_by(&values) =>
            {
                Err(if query.is_exact {
                    GaveUp::Failed("its model breaks the constraints".into())
                } else {
                    GaveUp::Opaque
                })
            }
            Err(GaveUp::TimeLimit) if left < self.config.query_time => Err(GaveUp::Deadline),
            answer => answer,
        }
    }
}

fn failed(cause: impl std::fmt::Display) -> GaveUp {
    GaveUp::Failed(cause.to_string().into())
}

impl Process {
    fn start(config: &SolverConfig) -> Result<Self, GaveUp> {
        let program = config.program.clone().or_else(find_smt_solver).ok_or(GaveUp::Missing)?;
        let is_cvc5 = program.file_name().is_some_and(|name| name.to_string_lossy().contains("cvc5"));
        let mut command = Command::new(program);
        command.args(if is_cvc5 {
            &["--lang=smt2", "--incremental", "--fp-exp"][..]
        } else {
            &["-smt2", "-in"]
        });
        let limits = Limits { memory_bytes: Some(config.memory_bytes), ..Limits::default() };
        Ok(Self { session: Session::spawn(&mut command, &limits).map_err(failed)?, is_cvc5, used: false })
    }

    /// `None` if the time ran out.
    ///
    /// A solver's model depends on all that it was asked before. So a used solver is trusted only for
    /// "unsatisfiable", and a model always comes from one that was just reset.
    fn solve(&mut self, query: &Query, time: Duration) -> Result<Option<Answer>, GaveUp> {
        if std::mem::replace(&mut self.used, true) {
            if !query.has_floats {
                let verdict = self.check(query, "(pop 1)\n", "(check-sat)", time.min(INCREMENTAL_TIME))?;
                if verdict == Some(false) {
                    return Ok(Some(Answer::Unsat));
                }
            }
            self.session.send(b"(reset)\n");
        }
        let tactic = match (self.is_cvc5, query.has_floats) {
            (true, _) => "(check-sat)",
            (false, true) => "(check-sat-using qffpbv)",
            (false, false) => "(check-sat-using qfbv)",
        };
        match self.check(query, "(set-option :produce-models true)\n(set-logic QF_BVFP)\n", tactic, time)? {
            Some(true) if query.names.is_empty() => Ok(Some(Answer::Sat(Vec::new()))),
            Some(true) => {
                self.session.send(format!("(get-value ({}))\n", query.names).as_bytes());
                match self.read(time)? {
                    Reply::Values(values) => Ok(Some(Answer::Sat(values))),
                    other => Err(failed(format_args!("it gave {other:?} for a model"))),
                }
            }
            verdict => Ok(verdict.map(|_| Answer::Unsat)),
        }
    }

    /// Leaves the query on the solver's stack.
    fn check(
        &mut self,
        query: &Query,
        preface: &str,
        command: &str,
        time: Duration,
    ) -> Result<Option<bool>, GaveUp> {
        let option = if self.is_cvc5 { "tlimit-per" } else { "timeout" };
        // z3 applies the limit to `push` and `assert` too, and fails them when it strikes.
        let limit = |milliseconds: u128| format!("(set-option :{option} {milliseconds})");
        let (limit, no_limit) = (limit(time.as_millis().clamp(1, u32::MAX.into())), limit(0));
        self.session
            .send(format!("{preface}(push 1)\n{}\n{limit}\n{command}\n{no_limit}\n", query.text).as_bytes());
        match self.read(time)? {
            Reply::Sat => Ok(Some(true)),
            Reply::Unsat => Ok(Some(false)),
            Reply::Unknown => Ok(None),
            Reply::Values(_) => Err(failed("it gave a model that was not asked for")),
        }
    }

    fn read(&mut self, time: Duration) -> Result<Reply, GaveUp> {
        let deadline = Instant::now().checked_add(time.saturating_add(GRACE));
        match self.session.read_message(deadline, reply::length) {
            Ok(message) => reply::parse(&message).map_err(failed),
            Err(Fault::Late) => Err(GaveUp::TimeLimit),
            Err(fault) => {
                let stderr = self.session.stderr();
                let words = stderr.lines().rfind(|line| !line.trim().is_empty());
                Err(failed(
                    words.map_or_else(|| format!("it {fault}"), |words| format!("it {fault}: {words}")),
                ))
            }
        }
    }
}
