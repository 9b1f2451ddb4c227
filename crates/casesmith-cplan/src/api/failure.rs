//! Learns from a function's `return`s which of its results mean that it failed.

use std::collections::{BTreeMap, BTreeSet};

use casesmith_cmodel::call_graph::symbol_of;
use casesmith_cmodel::outcome::Failure;
use casesmith_llvm::{
    BinaryOp, BlockId, Body, CType, FunctionId, IntPredicate, Module, Op, Operand, Register, Symbol,
    Terminator, TypeId,
};

/// `functions` has callees first. Where a function's own code is ambiguous, the habit of the others decides.
pub fn of(module: &Module, functions: &[FunctionId]) -> BTreeMap<FunctionId, Failure> {
    let (known, clear) = with_habit(module, functions, None);
    let count = |failure| clear.iter().filter(|&&it| it == failure).count();
    let (zero, nonzero) = (count(Failure::Zero), count(Failure::Nonzero));
    let is_firm = zero.max(nonzero) >= 3 * zero.min(nonzero).max(1);
    let failure = if zero > nonzero { Failure::Zero } else { Failure::Nonzero };
    if zero == nonzero { known } else { with_habit(module, functions, Some(Habit { failure, is_firm })).0 }
}

/// How most of the library's functions fail.
#[derive(Clone, Copy)]
struct Habit {
    failure: Failure,
    /// It outweighs a mere count of a function's exits, which `goto error` turns upside down.
    is_firm: bool,
}

/// Also gives the findings that two signs agree on.
fn with_habit(
    module: &Module,
    functions: &[FunctionId],
    habit: Option<Habit>,
) -> (BTreeMap<FunctionId, Failure>, Vec<Failure>) {
    let (mut known, mut clear) = (BTreeMap::new(), Vec::new());
    for &id in functions {
        let (Some(body), Some(source)) = (module[id].body(), &module[id].source) else { continue };
        let failure = match module.c_types.bare(source.returns) {
            CType::Pointer(_) => Failure::Null,
            CType::Basic { .. } | CType::Enum(_) => {
                let exits = Exits::of(module, body, &known);
                clear.extend(exits.clear_failure());
                exits.failure(habit)
            }
            _ => Failure::Never,
        };
        known.insert(id, failure);
    }
    (known, clear)
}

fn failure_at(value: i128) -> Failure {
    if value == 0 { Failure::Zero } else { Failure::Nonzero }
}

/// Where a function's results come from.
struct Exits<'a> {
    module: &'a Module,
    body: &'a Body,
    known: &'a BTreeMap<FunctionId, Failure>,
    ops: BTreeMap<Register, &'a Op>,
    seen: BTreeSet<Register>,
    constants: Vec<(BlockId, i128)>,
    of_callees: Vec<Failure>,
    is_computed: bool,
}

impl<'a> Exits<'a> {
    fn of(module: &'a Module, body: &'a Body, known: &'a BTreeMap<FunctionId, Failure>) -> Self {
        let ops = body.instructions().filter_map(|it| Some((it.result?, &it.op))).collect();
        let (seen, constants, of_callees) = Default::default();
        let mut exits = Self { module, body, known, ops, seen, constants, of_callees, is_computed: false };
        for (block, contents) in (0..).map(BlockId).zip(&body.blocks) {
            if let Terminator::Return(Some(value)) = contents.terminator() {
                exits.trace(value, block);
            }
        }
        exits.constants.sort_unstable();
        exits
    }

    fn op(&self, operand: &Operand) -> Option<&'a Op> {
        self.ops.get(&operand.register()?).copied()
    }

    fn trace(&mut self, value: &Operand, block: BlockId) {
        if let (Some(bits), Some(width @ 1..=64)) = (value.integer(), self.module.types.bits_of(value.ty)) {
            // A `bool` or a byte is no signed status.
            let shift = if width < 16 { 0 } else { 128 - width };
            return self.constants.push((block, (bits as i128) << shift >> shift));
        }
        if value.register().is_some_and(|register| !self.seen.insert(register)) {
            return;
        }
        match self.op(value) {
            Some(Op::Cast { value, .. }) => self.trace(value, block),
            Some(Op::Phi(sources)) => sources.iter().for_each(|(from, value)| self.trace(value, *from)),
            Some(Op::Select { if_true, if_false, .. }) => {
                self.trace(if_true, block);
                self.trace(if_false, block);
            }
            Some(Op::Load { pointer }) if matches!(self.op(pointer), Some(Op::Alloca { .. })) => {
                for (from, contents) in (0..).map(BlockId).zip(&self.body.blocks) {
                    for instruction in &contents.instructions {
                        if let Op::Store { value, pointer: target } = &instruction.op
                            && target == pointer
                            && self.seen.len() < 200
                        {
                            self.trace(value, from);
                        }
                    }
                }
            }
            Some(Op::Call(call))
                if let Some(Symbol::Function(callee)) = symbol_of(&call.callee)
                    && let Some(&failure) = self.known.get(&callee).filter(|&&it| it != Failure::Never) =>
            {
                self.of_callees.push(failure);
            }
            Some(Op::Binary { op: BinaryOp::Sub, left, .. }) if left.integer() == Some(0) => {
                self.constants.push((block, -1));
            }
            _ => self.is_computed = true,
        }
    }

    /// How many exits give zero, and how many another constant.
    fn tally(&self) -> (usize, usize) {
        let zeros = self.constants.iter().filter(|exit| exit.1 == 0).count();
        (zeros, self.constants.len() - zeros)
    }

    /// There are many ways to fail and one to succeed, and a null pointer is among the first.
    fn clear_failure(&self) -> Option<Failure> {
        let (zeros, others) = self.tally();
        let commoner = failure_at((others > zeros).into());
        let is_status =
            zeros.min(others) > 0 && zeros != others && self.constants.iter().all(|exit| exit.1 >= 0);
        (is_status
            && self
                .after_null()
                .map_or(zeros.min(others) == 1 && zeros.max(others) > 2, |it| failure_at(it) == commoner))
        .then_some(commoner)
    }

    fn failure(&self, habit: Option<Habit>) -> Failure {
        let (zeros, others) = self.tally();
        if self.constants.iter().any(|exit| exit.1 < 0) || self.of_callees.contains(&Failure::Negative) {
            Failure::Negative
        } else if self.is_computed {
            // It gives a count or an index, and perhaps 0 for none.
            let fails_with_zero =
                self.after_null() == Some(0) || zeros > 0 && self.of_callees.contains(&Failure::Zero);
            if fails_with_zero { Failure::Zero } else { Failure::Never }
        } else if zeros == 0 || others == 0 {
            self.of_callees.first().copied().unwrap_or(Failure::Never)
        } else {
            // Guards come first, and the work ends the function.
            let guess = self.after_null().unwrap_or(if zeros == others {
                self.constants[0].1
            } else {
                (others > zeros).into()
            });
            let is_outweighed = habit.is_some_and(|habit| habit.is_firm) && self.after_null().is_none();
            let clear = self.clear_failure().filter(|_| !is_outweighed);
            clear.or(habit.map(|habit| habit.failure)).unwrap_or_else(|| failure_at(guess))
        }
    }

    /// The result that follows straight on finding a pointer null.
    fn after_null(&self) -> Option<i128> {
        let blocks = &self.body.blocks;
        blocks.iter().rev().find_map(|block| {
            let Terminator::Branch { condition, if_true, if_false } = block.terminator() else { return None };
            let Op::IntCompare { predicate, right, .. } = self.op(condition)? else { return None };
            let is_null_test = right.ty == TypeId::POINTER && right.integer() == Some(0);
            let first =
                is_null_test.then_some(if *predicate == IntPredicate::Eq { *if_true } else { *if_false });
            let next = |block: &BlockId| match blocks[block.index()].terminator() {
                Terminator::Jump(target) => Some(*target),
                _ => None,
            };
            // Code that only skips an optional part falls through to the exit that the other side takes too.
            let other = if first? == *if_true { *if_false } else { *if_true };
            let shared: Vec<_> = std::iter::successors(Some(other), next).take(8).collect();
            let mut own = std::iter::successors(first, next).take(3).take_while(|it| !shared.contains(it));
            own.find_map(|block| Some(self.constants.iter().find(|exit| exit.0 == block)?.1))
        })
    }
}
