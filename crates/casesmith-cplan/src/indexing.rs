//! Finds the products and the loop limits that a function's indexes are made from, as in `m[i * n + j]`.

use std::collections::BTreeSet;

use casesmith_llvm::{BinaryOp, Body, IntPredicate, Op, Operand, Register};
use rustc_hash::FxHashMap;

/// An index is traced back through at most this many registers.
const LARGEST_SLICE: usize = 64;
/// A larger constant factor is no count of the elements in one item.
const LARGEST_SCALE: u128 = 64;

/// How one pointer is indexed.
pub struct Indexing<'a> {
    pub base: &'a Operand,
    /// The largest constant factor that the code never checks, or 0.
    pub scale: u64,
    /// Two variables are multiplied, and the code never checks the product.
    pub is_grid: bool,
    /// The registers that go into the index.
    pub parts: BTreeSet<Register>,
    /// The registers that go into the limits of the variables in it.
    pub limits: BTreeSet<Register>,
}

struct Definitions<'a> {
    ops: FxHashMap<Register, &'a Op>,
    /// What is stored in each local.
    stored: FxHashMap<Register, Vec<&'a Operand>>,
}

pub fn of(body: &Body) -> Vec<Indexing<'_>> {
    let definitions = Definitions::of(body);
    let (mut checked, mut limits) = (BTreeSet::new(), FxHashMap::<_, BTreeSet<_>>::default());
    for instruction in body.instructions().filter(|instruction| !instruction.sanitizer) {
        let Op::IntCompare { predicate, left, right } = &instruction.op else { continue };
        let (low, high) = match predicate {
            IntPredicate::Ult | IntPredicate::Ule | IntPredicate::Slt | IntPredicate::Sle => (left, right),
            IntPredicate::Ugt | IntPredicate::Uge | IntPredicate::Sgt | IntPredicate::Sge => (right, left),
            IntPredicate::Eq | IntPredicate::Ne => continue,
        };
        checked.extend([low, high].into_iter().flat_map(|side| definitions.slice(side)));
        if let Some(counter) = definitions.local_read_by(low) {
            limits.entry(counter).or_default().extend(definitions.slice(high));
        }
    }
    let indexing = |base, index| {
        let parts = definitions.slice(index);
        let limits: BTreeSet<_> =
            parts.iter().filter_map(|part| limits.get(part)).flatten().copied().collect();
        let unchecked = parts.difference(&checked).chain(limits.difference(&parts));
        let factors: Vec<_> = unchecked.filter_map(|&register| definitions.factor(register)).collect();
        let scale = factors.iter().filter_map(Factor::scale).max().unwrap_or(0);
        Indexing { base, scale, is_grid: factors.contains(&Factor::Variable), parts, limits }
    };
    let offsets = body.instructions().filter_map(|instruction| match &instruction.op {
        Op::Offset { base, scaled, .. } => Some(scaled.iter().map(move |(index, _)| (base, index))),
        _ => None,
    });
    offsets.flatten().map(|(base, index)| indexing(base, index)).collect()
}

#[derive(PartialEq)]
enum Factor {
    Constant(u128),
    Variable,
}

impl Factor {
    fn scale(&self) -> Option<u64> {
        if let Self::Constant(scale @ 2..=LARGEST_SCALE) = *self { Some(scale as u64) } else { None }
    }
}

impl<'a> Definitions<'a> {
    fn of(body: &'a Body) -> Self {
        let ops = body.instructions().filter_map(|instruction| Some((instruction.result?, &instruction.op)));
        let mut definitions = Self { ops: ops.collect(), stored: FxHashMap::default() };
        for instruction in body.instructions() {
            if let Op::Store { value, pointer } = &instruction.op
                && let Some(local) = definitions.local(pointer)
            {
                definitions.stored.entry(local).or_default().push(value);
            }
        }
        definitions
    }

    fn op(&self, operand: &Operand) -> Option<&'a Op> {
        self.ops.get(&operand.register()?).copied()
    }

    fn local(&self, pointer: &Operand) -> Option<Register> {
        pointer.register().filter(|_| matches!(self.op(pointer), Some(Op::Alloca { .. })))
    }

    /// The local whose value this is, perhaps widened.
    fn local_read_by(&self, operand: &Operand) -> Option<Register> {
        let read = if let Op::Cast { value, .. } = self.op(operand)? { value } else { operand };
        if let Op::Load { pointer } = self.op(read)? { self.local(pointer) } else { None }
    }

    /// The registers and the locals that a value grows with. A remainder, a quotient or a mask ends the trace.
    fn slice(&self, operand: &'a Operand) -> BTreeSet<Register> {
        let (mut slice, mut waiting) = (BTreeSet::new(), vec![operand]);
        while let Some(operand) = waiting.pop().filter(|_| slice.len() < LARGEST_SLICE) {
            let Some(register) = operand.register().filter(|&register| slice.insert(register)) else {
                continue;
            };
            match self.op(operand) {
                Some(
                    op @ (Op::Cast { .. }
                    | Op::Phi(_)
                    | Op::Binary {
                        op: BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Shl,
                        ..
                    }),
                ) => waiting.extend(op.operands()),
                Some(Op::Load { pointer }) if self.local(pointer).is_some() => waiting.push(pointer),
                _ => waiting.extend(self.stored.get(&register).into_iter().flatten()),
            }
        }
        slice
    }

    fn factor(&self, register: Register) -> Option<Factor> {
        match self.ops.get(&register)? {
            Op::Binary { op: BinaryOp::Mul, left, right, .. } => {
                Some(right.integer().or(left.integer()).map_or(Factor::Variable, Factor::Constant))
            }
            Op::Binary { op: BinaryOp::Shl, right, .. } => {
                right.integer().filter(|&amount| amount < 64).map(|amount| Factor::Constant(1 << amount))
            }
            _ => None,
        }
    }
}
