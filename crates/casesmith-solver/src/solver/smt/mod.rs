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
use super::{GaveUp, SolverConfig, Statistics};
use crate::term::{BinOp, Op, Tape};

/// The incremental engine answers easy queries ten times sooner than a reset, and hard ones much later.
const INCREMENTAL_TIME: Duration = Duration::from_millis(150);
/// A solver that is past its limit by the clock, and has not computed for this long, has hung.
const LONGEST_IDLE: Duration = Duration::from_secs(1);
/// How often a wait for the solver looks at the limits.
const PULSE: Duration = Duration::from_millis(50);

pub(super) struct Smt {
    pub config: Arc<SolverConfig>,
    pub deadline: Option<Instant>,
    process: Option<Process>,
}

struct Process {
    session: Session,
    config: Arc<SolverConfig>,
    deadline: Option<Instant>,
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

    /// A guess at the cost of a query, as [`Statistics::work`] counts it, from the size of its circuit.
    pub fn work(problem: &Problem<'_>) -> u64 {
        let tape = Tape::new(problem.terms);
        let gates = tape.steps().iter().map(|step| match step.op {
            Op::Binary(BinOp::Mul | BinOp::UDiv | BinOp::SDiv | BinOp::URem | BinOp::SRem)
            | Op::Overflows { op: BinOp::Mul, .. } => u64::from(step.width.max(step.operand_width)).pow(2),
            _ => step.width.into(),
        });
        let floats = if Query::has_floats(&tape) { 16 } else { 1 };
        (floats * (300_000 + 200 * gates.sum::<u64>())).min(30_000_000)
    }

    pub fn solve(&mut self, problem: &Problem<'_>, statistics: &mut Statistics) -> Result<Answer, GaveUp> {
        if self.config.is_late(self.deadline) {
            return Err(GaveUp::Deadline);
        }
        let mut process = self.process.take().map_or_else(|| Process::start(&self.config), Ok)?;
        process.deadline = self.deadline;
        let query = Query::new(problem);
        let answer = process.solve(&query);
        statistics.by_smt += 1;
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
            answer => answer,
        }
    }
}

fn failed(cause: impl std::fmt::Display) -> GaveUp {
    GaveUp::Failed(cause.to_string().into())
}

impl Process {
    fn start(config: &Arc<SolverConfig>) -> Result<Self, GaveUp> {
        let program = &config.program;
        let is_cvc5 = program.file_name().is_some_and(|name| name.to_string_lossy().contains("cvc5"));
        let mut command = Command::new(program);
        command.args(if is_cvc5 {
            &["--lang=smt2", "--incremental", "--fp-exp"][..]
        } else {
            &["-smt2", "-in"]
        });
        let limits = Limits { memory_bytes: Some(config.memory_bytes), ..Limits::default() };
        let session = Session::spawn(&mut command, &limits).map_err(failed)?;
        Ok(Self { session, config: Arc::clone(config), deadline: None, is_cvc5, used: false })
    }

    /// `None` if the solver gives up.
    ///
    /// A solver's model depends on all that it was asked before. So a used solver is trusted only for
    /// "unsatisfiable", and a model always comes from one that was just reset.
    fn solve(&mut self, query: &Query) -> Result<Option<Answer>, GaveUp> {
        if std::mem::replace(&mut self.used, true) {
            if !query.has_floats {
                let verdict = self.check(query, "(pop 1)\n", "(check-sat)", INCREMENTAL_TIME)?;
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
        let preface = "(set-option :produce-models true)\n(set-logic QF_BVFP)\n";
        match self.check(query, preface, tactic, Duration::ZERO)? {
            Some(true) if query.names.is_empty() => Ok(Some(Answer::Sat(Vec::new()))),
            Some(true) => {
                self.session.send(format!("(get-value ({}))\n", query.names).as_bytes());
                match self.read()? {
                    Reply::Values(values) => Ok(Some(Answer::Sat(values))),
                    other => Err(failed(format_args!("it gave {other:?} for a model"))),
                }
            }
            verdict => Ok(verdict.map(|_| Answer::Unsat)),
        }
    }

    /// Leaves the query on the solver's stack. The solver itself gives up after `time`, unless that is zero.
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
        let (limit, no_limit) = (limit(time.as_millis()), limit(0));
        self.session
            .send(format!("{preface}(push 1)\n{}\n{limit}\n{command}\n{no_limit}\n", query.text).as_bytes());
        match self.read()? {
            Reply::Sat => Ok(Some(true)),
            Reply::Unsat => Ok(Some(false)),
            Reply::Unknown => Ok(None),
            Reply::Values(_) => Err(failed("it gave a model that was not asked for")),
        }
    }

    /// The limit is on the solver's CPU time where the system tells it, so a busy machine changes no answer.
    fn read(&mut self) -> Result<Reply, GaveUp> {
        let (started, limit) = (Instant::now(), self.config.query_time);
        let (mut first_cpu, mut last_cpu, mut last_busy) = (None, None, started);
        loop {
            match self.session.read_message(Some(Instant::now() + PULSE), reply::length) {
                Ok(message) => return reply::parse(&message).map_err(failed),
                Err(Fault::Late) => {}
                Err(fault) => return Err(self.explain(&fault)),
            }
            if self.config.is_late(self.deadline) {
                return Err(GaveUp::Deadline);
            }
            let cpu = self.session.cpu_time();
            if std::mem::replace(&mut last_cpu, cpu) != cpu {
                last_busy = Instant::now();
            }
            let is_spent = cpu.is_some_and(|cpu| cpu.saturating_sub(*first_cpu.get_or_insert(cpu)) >= limit);
            if is_spent || started.elapsed() >= limit && last_busy.elapsed() >= LONGEST_IDLE {
                return Err(GaveUp::TimeLimit);
            }
        }
    }

    fn explain(&self, fault: &Fault) -> GaveUp {
        let stderr = self.session.stderr();
        let words = stderr.lines().rfind(|line| !line.trim().is_empty());
        failed(words.map_or_else(|| format!("it {fault}"), |words| format!("it {fault}: {words}")))
    }
}
