//! Every question about a symbolic condition, and the forks that come of it.

use super::state::Side;
use super::{Halt, Machine, Oracle, Step, Stop};
use crate::solver::{Branch, Constraints, GaveUp, Other, Solver, Verdict};
use crate::term::{Term, Var, terms_made};
use crate::{CutReason, End, ErrorKind, Fault};

fn key(term: &Term) -> u64 {
    let fingerprint = term.fingerprint();
    (fingerprint as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ (fingerprint >> 64) as u64
}

impl Machine<'_> {
    /// Which way a condition goes. If it can go both, the path forks, though to the user it stays one path.
    pub fn decide(&mut self, condition: &Term) -> Step<bool> {
        if let Some(holds) = self.known(condition) {
            return Ok(holds);
        }
        let (holds, other) = self.split(condition, true)?;
        if let Some(side) = other {
            self.run_again(side, (key(condition), u32::from(!holds)));
        }
        self.state.answers.push((key(condition), holds.into()));
        Ok(holds)
    }

    /// Whether a condition is sure to hold. It never forks.
    pub fn must(&mut self, condition: &Term) -> Step<bool> {
        if let Some(holds) = condition.as_bool() {
            return Ok(holds);
        }
        if self.state.constraints.is_seeded() {
            return Ok(self.state.constraints.simplify(condition).as_bool() == Some(true));
        }
        // Its own key, because "not sure" is not the same as "false".
        let question = !key(condition);
        let sure = match self.recall(question) {
            Some(answer) => return Ok(answer == 1),
            None => {
                self.ask(|solver, constraints| solver.check(constraints, &condition.not()))? == Verdict::Unsat
            }
        };
        self.state.answers.push((question, sure.into()));
        Ok(sure)
    }

    /// Excludes the inputs for which a condition is false.
    pub fn assume(&mut self, condition: &Term) -> Step<()> {
        let verdict = match condition.as_bool() {
            Some(true) => Verdict::Sat,
            Some(false) => Verdict::Unsat,
            None => self.ask(|solver, constraints| solver.assume(constraints, condition))?,
        };
        match verdict {
            Verdict::Sat => Ok(()),
            Verdict::Unsat => Err(Halt::Excluded.into()),
            Verdict::Unknown(GaveUp::Deadline) => Err(Halt::Paused.into()),
            Verdict::Unknown(reason) => Err(self.cut(CutReason::Solver, gave_up(&reason))),
        }
    }

    /// Goes on with the inputs for which a condition holds. For the others the path ends in an error.
    pub fn require(&mut self, condition: &Term, kind: ErrorKind, message: &str) -> Step<()> {
        self.require_else(condition, |machine| {
            (machine.describe_fault(kind, message.into(), None), Vec::new())
        })
    }

    /// As [`Self::require`]. The error's inputs meet the first of the given wishes that they can.
    #[inline]
    pub(super) fn require_else(
        &mut self,
        condition: &Term,
        fault: impl FnOnce(&Self) -> (Fault, Vec<Term>),
    ) -> Step<()> {
        if self.state.constraints.is_seeded() && condition.as_bool().is_none() {
            self.note_turnoff(None, &condition.not());
        }
        let (holds, Some(mut failing)) = self.insist(condition)? else { return Ok(()) };
        let (fault, wishes) = fault(self);
        self.with_solver(|solver, _| wishes.iter().any(|wish| solver.assume(&mut failing, wish).is_sat()));
        if holds {
            self.finish(End::Error(Box::new(fault)), failing);
            return Ok(());
        }
        self.state.constraints = failing;
        Err(Halt::End(End::Error(Box::new(fault))).into())
    }

    /// Goes on with the inputs for which a condition holds. The others are left unexplored, and that is reported.
    pub(super) fn limit(
        &mut self,
        condition: &Term,
        reason: CutReason,
        detail: impl FnOnce() -> String,
    ) -> Step<()> {
        match self.insist(condition)? {
            (false, _) => return Err(self.cut(reason, detail())),
            (true, Some(_)) => self.note(reason, detail()),
            (true, None) => {}
        }
        Ok(())
    }

    /// Follows a condition if it can hold, and says whether it can. Also gives the constraints under which it
    /// fails, unless there are none or a later turn will look for them.
    #[inline]
    fn insist(&mut self, condition: &Term) -> Step<(bool, Option<Constraints>)> {
        let (holds, other) = match self.known(condition) {
            Some(true) => return Ok((true, None)),
            Some(false) => (false, None),
            None => self.split_toward(condition)?,
        };
        if !holds {
            return Ok((false, Some(self.state.constraints.clone())));
        }
        let failing = match other {
            Some(side) if side.unproven.is_some() => {
                self.run_again(side, (key(condition), 0));
                None
            }
            other => other.map(|side| side.constraints),
        };
        self.state.answers.push((key(condition), 1));
        Ok((true, failing))
    }

    /// One value of a term. The path forks for each of the others, up to the budget, and small ones come first.
    pub fn concretize(&mut self, term: &Term) -> Step<u128> {
        self.concretize_up_to(term, self.context.options.budgets.values)
    }

    pub(super) fn concretize_up_to(&mut self, term: &Term, most: usize) -> Step<u128> {
        if let Some(value) = term.as_const().or_else(|| self.state.constraints.simplify(term).as_const()) {
            return Ok(value);
        }
        let counter = key(term).rotate_left(1);
        let tried =
            self.state.answers.iter().rev().find(|answer| answer.0 == counter).map_or(0, |answer| answer.1);
        if tried as usize >= most {
            return Err(self.cut(
                CutReason::Concretized,
                format!("needs more than {most} values of one size or address"),
            ));
        }
        let value = self.small_value(term, tried)?;
        let equal = term.equals(&term.like(value));
        if self.known(&equal) != Some(true) {
            match self.split_toward(&equal)? {
                (true, Some(rest)) => self.run_again(rest, (counter, tried + 1)),
                (true, None) => {}
                (false, _) => {
                    self.state.answers.push((counter, tried + 1));
                    return self.concretize_up_to(term, most);
                }
            }
            self.state.answers.push((key(&equal), 1));
        }
        Ok(value)
    }

    /// One value of a term. If it has others, they are left unexplored, and `why` is reported.
    pub fn pin(&mut self, term: &Term, why: &str) -> Step<u128> {
        let value = self.state.constraints.eval(term);
        self.limit(&term.equals(&term.like(value)), CutReason::Concretized, || why.to_owned())?;
        Ok(value)
    }

    /// A new unknown.
    pub fn fresh(&mut self, width: u32) -> Term {
        self.fresh_variable(width).1
    }

    pub fn fresh_variable(&mut self, width: u32) -> (Var, Term) {
        let variable = Var::new(self.state.world.next_variable, width);
        self.state.world.next_variable += 1;
        match &mut self.oracle {
            Oracle::Solver(_) => (variable, Term::var(variable)),
            Oracle::Fed(_, feed) => (variable, Term::constant(width, feed.give(variable))),
            Oracle::Model(model) => (variable, Term::constant(width, model.value(variable))),
        }
    }

    /// Follows one side of a symbolic condition: the wanted one if that is quickly found feasible. Gives the side
    /// that it follows, and the other unless that is known to be infeasible.
    pub(super) fn split(&mut self, condition: &Term, wanted: bool) -> Step<(bool, Option<Side>)> {
        if self.state.constraints.is_seeded() {
            return Ok((self.follow_seed(condition)?, None));
        }
        if let Some(branch) = self.ask(|solver, constraints| solver.try_branch(constraints, condition))? {
            return Ok(self.follow(branch, wanted));
        }
        let holds = self.state.constraints.eval(condition) == 1;
        let own = if holds { condition.clone() } else { condition.not() };
        let other = Side { constraints: self.state.constraints.clone(), unproven: Some(own.not()) };
        self.assume(&own)?;
        Ok((holds, Some(other)))
    }

    /// As [`Self::split`], but it follows the condition if that is feasible at all.
    fn split_toward(&mut self, condition: &Term) -> Step<(bool, Option<Side>)> {
        if self.state.constraints.eval(condition) == 1 || self.state.constraints.is_seeded() {
            return self.split(condition, true);
        }
        let branch = self.ask(|solver, constraints| solver.branch(constraints, condition))?;
        if matches!(branch.other, Other::Unknown(GaveUp::Deadline)) {
            return Err(Halt::Paused.into());
        }
        Ok(self.follow(branch, true))
    }

    fn follow(&mut self, branch: Branch, wanted: bool) -> (bool, Option<Side>) {
        match branch.other {
            Other::Infeasible => (branch.taken, None),
            Other::Feasible(mut constraints) => {
                if branch.taken != wanted {
                    std::mem::swap(&mut self.state.constraints, &mut constraints);
                }
                (wanted, Some(Side { constraints, unproven: None }))
            }
            Other::Unknown(reason) => {
                self.note(CutReason::Solver, gave_up(&reason));
                (branch.taken, None)
            }
        }
    }

    pub(super) fn ask<T>(&mut self, question: impl FnOnce(&mut Solver, &mut Constraints) -> T) -> Step<T> {
        // Every turn does some quick work, however short the caller's slices of time are.
        if !self.harvest.waiting.is_empty() || self.state.answers.len() > self.unused_answers.end {
            self.check_clock()?;
        }
        self.with_solver(question)
            .ok_or_else(|| self.unsupported("meets a variable that the harness does not list"))
    }

    fn with_solver<T>(&mut self, question: impl FnOnce(&mut Solver, &mut Constraints) -> T) -> Option<T> {
        let (Oracle::Solver(solver), before) = (&mut self.oracle, terms_made()) else { return None };
        let answer = question(solver, &mut self.state.constraints);
        self.solver_terms += terms_made() - before;
        Some(answer)
    }

    pub(super) fn check_clock(&self) -> Result<(), Stop> {
        let is_late = matches!(&self.oracle, Oracle::Solver(solver) if solver.is_late(self.turn.deadline));
        if is_late { Err(Halt::Paused.into()) } else { Ok(()) }
    }

    /// Queues the other side of a fork to run the current instruction again, knowing nothing of it yet.
    pub(super) fn retry(&mut self, side: Side) {
        self.harvest.waiting.push(self.state.fork(side));
    }

    /// Must be called before the current instruction changes the world, if it may fork afterwards.
    pub(super) fn checkpoint(&mut self) {
        if self.checkpoint.is_none() {
            self.checkpoint = Some(self.state.world.clone());
        }
    }

    /// The current instruction is done, and won't be run again.
    #[inline]
    pub(super) fn commit(&mut self) {
        if self.checkpoint.is_some() || !self.state.answers.is_empty() {
            self.checkpoint = None;
            self.state.answers.clear();
            self.unused_answers = 0..0;
        }
    }

    fn run_again(&mut self, side: Side, answer: (u64, u32)) {
        let mut other = self.state.fork(side);
        if let Some(world) = &self.checkpoint {
            other.world = world.clone();
        }
        other.answers = [&self.state.answers[..], &[answer]].concat();
        self.harvest.waiting.push(other);
    }

    #[inline]
    fn known(&mut self, condition: &Term) -> Option<bool> {
        condition.as_bool().or_else(|| self.recall(key(condition)).map(|answer| answer == 1))
    }

    /// The answers only save time: the constraints imply each, so the solver would say the same.
    fn recall(&mut self, key: u64) -> Option<u32> {
        let index = self.unused_answers.clone().find(|&index| self.state.answers[index].0 == key)?;
        self.unused_answers.start = index + 1;
        Some(self.state.answers[index].1)
    }

    /// The model's value of a term, or a small one if that is large and need not be.
    fn small_value(&mut self, term: &Term, tried: u32) -> Step<u128> {
        let value = self.state.constraints.eval(term);
        if self.state.constraints.is_seeded() {
            return Ok(value);
        }
        let least = self.state.constraints.bounds(term).0;
        for bound in [8 + u128::from(tried), 1 << 12].map(|room| least.saturating_add(room)) {
            if value <= bound {
                break;
            }
            let smaller = self.ask(|solver, constraints| {
                let mut smaller = constraints.clone();
                solver.assume(&mut smaller, &term.ule(&term.like(bound))).is_sat().then(|| smaller.eval(term))
            })?;
            if let Some(smaller) = smaller {
                return Ok(smaller);
            }
        }
        Ok(value)
    }
}

fn gave_up(reason: &GaveUp) -> String {
    format!("has a condition that could not be decided: {reason}")
}
