//! Which attempts a function gets at each level, and which wait for later.

use std::sync::Arc;

use casesmith_cplan::states::{Aftermath, State};
use casesmith_cplan::{Level, Variant};
use casesmith_llvm::{Body, FunctionId, IntPredicate, Module, Op, Type};
use casesmith_symex::{CutReason, EdgeId};

use super::Task;
use crate::pipeline::attempt::{Attempt, EdgeSet, Purpose};

/// How many states a function is shown in, whether or not they add coverage.
const MOST_EXAMPLES: usize = 4;

impl Task<'_> {
    /// Whether inputs that the solver has not got to might take more of its code, or overflow a buffer.
    pub fn needs_more(&self, covered: &EdgeSet) -> bool {
        let (targets, is_unfinished) = (self.context.targets, self.has_stalled || self.has_work());
        (self.has_open_inputs || is_unfinished) && !targets.left(&self.reach, covered).is_empty()
            || self.has_open_inputs
                && is_unfinished
                && has_own_buffer(self.context.project.module(), &self.reach)
    }

    /// A function's suite should cover its own body, whatever other suites do.
    pub fn hear_of(&mut self, covered_by_all: &EdgeSet) {
        let edges = self.context.project.program.edges();
        self.covered.add(covered_by_all.iter().filter(|edge| edges[edge.index()].function != self.function));
    }

    /// Ends a level, and gives the edges at which this function's paths turned away from uncovered code.
    pub fn frontier(&mut self, level: Level, covered_by_all: &EdgeSet) -> Vec<EdgeId> {
        let targets = self.context.targets;
        self.hear_of(covered_by_all);
        self.put_aside_running();
        self.targets = match level {
            Level::Failures => targets.failures(&self.reach, &self.covered),
            _ => targets.left(&self.reach, &self.covered),
        };
        let is_next = |edge: &EdgeId| {
            targets.is_next_to(*edge, &self.taken) || targets.is_next_to(*edge, &self.before_errors)
        };
        // With no path at all there is nothing to go by.
        let is_blind = self.taken.iter().next().is_none();
        self.targets.iter().copied().filter(|edge| self.may_widen() && (is_blind || is_next(edge))).collect()
    }

    /// What a level adds comes before what the earlier ones had no time for.
    fn put_first(&mut self, variants: Vec<Variant>, purpose: Purpose) {
        let firsts = self.waiting.iter().take_while(|waiting| waiting.1 == Purpose::First).count();
        variants.into_iter().rev().for_each(|variant| self.waiting.insert(firsts, (variant, purpose)));
    }

    pub fn widen(&mut self, level: Level) {
        let variants =
            self.context.planner.wider_variants(self.function, &self.settings, level, &self.best.0);
        self.put_first(variants, if level == Level::Overflows { Purpose::Overflow } else { Purpose::Wider });
    }

    /// Tries the states that are new to it: all of them if it `is_chosen` to cover more, and a few in any case.
    pub fn enter(&mut self, states: &[Arc<State>], is_chosen: bool) {
        let variants = |state| self.context.planner.state_variants(self.function, &self.settings, state);
        let name = &self.context.project.module()[self.function].name;
        let is_kin = |maker: &str| self.makers.iter().any(|it| it == maker) || name.starts_with(maker);
        let is_usual = |state: &&Arc<State>| state.maker().is_none_or(is_kin);
        let usual =
            states[self.states_seen..].iter().filter(is_usual).map(variants).filter(|all| !all.is_empty());
        let room = if self.may_widen() { (MOST_EXAMPLES - self.examples).min(2) } else { 0 };
        let examples: Vec<_> = usual.take(room).collect();
        let risky = states[self.states_seen..].iter().filter(|state| state.aftermath != Aftermath::Ordinary);
        let risky = risky.filter(|_| self.may_widen()).filter_map(|state| variants(state).into_iter().next());
        let risky: Vec<_> = risky.collect();
        let untried = if is_chosen { &states[self.states_tried..] } else { &[] };
        let (usual, others): (Vec<_>, Vec<_>) = untried.iter().partition(is_usual);
        let wider = usual.into_iter().chain(others).flat_map(variants).collect();
        self.examples += examples.len();
        (self.states_seen, self.states_tried) = (states.len(), self.states_tried + untried.len());
        self.put_first(wider, Purpose::Wider);
        self.put_first([risky, examples.concat()].concat(), Purpose::Example);
    }

    pub fn try_overflows(&mut self) {
        self.put_aside_running();
        if self.may_widen() {
            self.widen(Level::Overflows);
        }
    }

    fn put_aside_running(&mut self) {
        if !self.is_exhaustive {
            while let Some(attempt) = self.running.pop_front() {
                self.put_aside(attempt, CutReason::Time);
            }
        }
    }

    /// Keeps an attempt for later if there will be a later, and otherwise frees its memory.
    pub(super) fn put_aside(&mut self, attempt: Attempt, reason: CutReason) {
        self.has_stalled = true;
        if self.context.options.time.is_some() && attempt.counts() {
            self.set_aside.push(attempt);
        } else {
            self.retire(&attempt, reason);
        }
    }

    /// From now on, spends whatever time there is on the attempts that were set aside.
    pub fn take_up_again(&mut self) {
        self.is_exhaustive = true;
        self.running.extend(self.set_aside.drain(..));
    }

    /// The bytes that each attempt holds while it is set aside.
    pub fn idle_bytes(&self) -> impl Iterator<Item = u64> {
        self.set_aside.iter().map(|attempt| attempt.exploration.footprint())
    }

    /// Gives up those of them that hold at least so many.
    pub fn give_up(&mut self, bytes: u64) {
        let large: Vec<_> = self.set_aside.extract_if(.., |it| it.exploration.footprint() >= bytes).collect();
        for attempt in large {
            self.retire(&attempt, CutReason::Time);
        }
    }

    pub fn open_attempts(&self) -> usize {
        self.running.len().max(self.waiting.len().min(1)) + self.set_aside.len()
    }
}

/// Whether some of the functions have an array on the stack, or index one whose size is known.
fn has_own_buffer(module: &Module, functions: &[FunctionId]) -> bool {
    let mut code = functions.iter().filter_map(|&id| module[id].body()).flat_map(Body::instructions);
    code.any(|step| match step.op {
        Op::Alloca { element, .. } => matches!(module.types[element], Type::Array { .. }),
        Op::IntCompare { predicate: IntPredicate::Ult, .. } => step.sanitizer,
        _ => false,
    })
}
