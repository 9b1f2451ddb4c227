//! The value of a term, given the values of its variables.

use super::{BinOp, Op, Tape, Term, Var, float, mask, to_signed};

/// Gives each variable a value that fits its width.
pub trait Assignment {
    fn value(&self, var: Var) -> u128;
}

impl<F: Fn(Var) -> u128> Assignment for F {
    fn value(&self, var: Var) -> u128 {
        self(var)
    }
}

/// Values of variables. One that was never set is zero.
#[derive(Clone, Debug, Default)]
pub struct Model {
    values: Vec<u128>,
}

impl Model {
    pub(crate) fn from_values(values: Vec<u128>) -> Self {
        Self { values }
    }

    pub fn value(&self, var: Var) -> u128 {
        self.values.get(var.id() as usize).map_or(0, |value| value & mask(var.width()))
    }

    pub fn set(&mut self, var: Var, value: u128) {
        let index = var.id() as usize;
        if self.values.len() <= index {
            self.values.resize(index + 1, 0);
        }
        self.values[index] = value;
    }
}

impl Assignment for Model {
    fn value(&self, var: Var) -> u128 {
        Model::value(self, var)
    }
}

/// Up to this size, walking a term as a tree is cheaper than finding its shared parts.
const SMALL_TREE: u32 = 400;

impl Term {
    pub fn eval(&self, assignment: &impl Assignment) -> u128 {
        if self.tree_size() <= SMALL_TREE {
            return self.eval_tree(assignment);
        }
        let tape = Tape::new([self]);
        let mut values = Vec::new();
        tape.run(assignment, &mut values);
        values[tape.roots()[0]]
    }

    #[inline]
    pub(super) fn leaf_value(&self, assignment: &impl Assignment) -> u128 {
        self.as_var().map_or_else(|| self.as_const().unwrap_or(0), |var| assignment.value(var))
    }

    fn eval_tree(&self, assignment: &impl Assignment) -> u128 {
        match self.parts() {
            (_, []) => self.leaf_value(assignment),
            (Op::Ite, [condition, then, otherwise]) => {
                if condition.eval_tree(assignment) == 0 { otherwise } else { then }.eval_tree(assignment)
            }
            (op, args) => {
                let value = |side: usize| args.get(side).map_or(0, |arg| arg.eval_tree(assignment));
                apply(op, self.width(), args[0].width(), [value(0), value(1), value(2)])
            }
        }
    }
}

impl BinOp {
    /// The result on two values of `width` bits.
    #[inline]
    pub fn apply(self, width: u32, a: u128, b: u128) -> u128 {
        let signed = |bits| to_signed(bits, width);
        let in_range = b < width.into();
        let result = match self {
            Self::Add => a.wrapping_add(b),
            Self::Sub => a.wrapping_sub(b),
            Self::Mul => a.wrapping_mul(b),
            Self::UDiv => a.checked_div(b).unwrap_or(u128::MAX),
            Self::URem => a.checked_rem(b).unwrap_or(a),
            Self::SDiv if b == 0 && signed(a) < 0 => 1,
            Self::SDiv if b == 0 => u128::MAX,
            Self::SDiv => signed(a).wrapping_div(signed(b)) as u128,
            Self::SRem if b == 0 => a,
            Self::SRem => signed(a).wrapping_rem(signed(b)) as u128,
            Self::And => a & b,
            Self::Or => a | b,
            Self::Xor => a ^ b,
            Self::Shl if in_range => a << b,
            Self::LShr if in_range => a >> b,
            Self::Shl | Self::LShr => 0,
            Self::AShr => (signed(a) >> b.min(127)) as u128,
        };
        result & mask(width)
    }
}

fn overflows(op: BinOp, signed: bool, width: u32, a: u128, b: u128) -> bool {
    if signed {
        let (a, b) = (to_signed(a, width), to_signed(b, width));
        let exact = match op {
            BinOp::Add => a.checked_add(b),
            BinOp::Sub => a.checked_sub(b),
            _ => a.checked_mul(b),
        };
        exact.is_none_or(|exact| to_signed(exact as u128, width) != exact)
    } else {
        let exact = match op {
            BinOp::Add => a.checked_add(b),
            BinOp::Sub => a.checked_sub(b),
            _ => a.checked_mul(b),
        };
        exact.is_none_or(|exact| exact > mask(width))
    }
}

/// The meaning of each operator. `from` is the width of the first operand.
#[inline]
pub(super) fn apply(op: &Op, width: u32, from: u32, [a, b, c]: [u128; 3]) -> u128 {
    match op {
        Op::Const | Op::Var | Op::ZExt => a,
        Op::Binary(op) => op.apply(width, a, b),
        Op::Overflows { op, signed } => overflows(*op, *signed, from, a, b).into(),
        Op::Eq => (a == b).into(),
        Op::Less { signed: false } => (a < b).into(),
        Op::Less { signed: true } => (to_signed(a, from) < to_signed(b, from)).into(),
        Op::Not => !a & mask(width),
        Op::SExt => to_signed(a, from) as u128 & mask(width),
        Op::Extract { low } => (a >> low) & mask(width),
        Op::Concat => a << (width - from) | b,
        Op::Ite if a == 0 => c,
        Op::Ite => b,
        Op::Lookup(table) => usize::try_from(a).ok().and_then(|index| table.get(index)).copied().unwrap_or(0),
        Op::Apply(function) => function.apply(width, [a, b, c]),
        _ => float::apply(op, width, from, a, b),
    }
}
