//! Runs one instruction of inline assembly.

use super::{Machine, Step};
use crate::code::assembly::{Condition, Operation, Place, Statement, Test};
use crate::term::{BinOp, Term};
use crate::value::Conversion;
use crate::{CutReason, Value};

/// Carry, zero, sign and overflow.
type Flags = [Value; 4];

/// `GenuineIntel`, in the order of the registers.
const VENDOR: [u128; 3] = [0x756e_6547, 0x6c65_746e, 0x4965_6e69];
/// The FPU, CMPXCHG8B, CMOV, MMX, FXSAVE, SSE and SSE2.
const BASELINE: u128 = 1 | 1 << 8 | 1 << 15 | 0xf << 23;

impl Machine<'_> {
    pub(super) fn run_assembly(&mut self, statement: &Statement) -> Step<()> {
        self.checkpoint();
        let (places, width) = (&statement.places[..], statement.width);
        let mut flags = statement.flags.map(|slot| self.get(slot).clone());
        let (first, last) = (places[0], places[places.len() - 1]);
        let source = match statement.operation {
            Operation::Extend { from, .. } => self.fetch(first, from)?,
            Operation::Shift(_) | Operation::Rotate { .. } => self.fetch(first, 8)?.resize(width),
            Operation::SetIf(_) => Value::int(8, 0),
            _ => self.fetch(first, width)?,
        };
        let is_overwritten =
            matches!(statement.operation, Operation::Move | Operation::Extend { .. } | Operation::SetIf(_));
        let old = if is_overwritten { source.clone() } else { self.fetch(last, width)? };
        let writes = match statement.operation {
            Operation::Exchange => vec![(first, old), (last, source)],
            Operation::ExchangeAndAdd => {
                vec![(last, arithmetic(BinOp::Add, &old, &source, None, &mut flags)), (first, old)]
            }
            Operation::Arithmetic { op, with_carry, keeps_result } => {
                // What a register held doesn't matter to `xor` or `sbb` with itself.
                let is_same = matches!((first, last), (Place::Bits { slot: a, low: x }, Place::Bits { slot: b, low: y }) if (a, x) == (b, y));
                let zero = Value::int(width, 0);
                let (a, b) = if is_same && matches!(op, BinOp::Xor | BinOp::Sub) {
                    (&zero, &zero)
                } else {
                    (&old, &source)
                };
                let result = arithmetic(op, a, b, with_carry.then(|| flags[0].clone()), &mut flags);
                keeps_result.then_some((last, result)).into_iter().collect()
            }
            Operation::MultiplyWide => {
                let product = source
                    .resize(2 * width)
                    .binary(BinOp::Mul, &self.fetch(places[1], width)?.resize(2 * width));
                if width == 8 {
                    return Err(self.unsupported("multiplies bytes in inline assembly"));
                }
                vec![(places[1], product.extract(0, width)), (last, product.extract(width, width))]
            }
            Operation::Cpuid => {
                let detail = "asks what the processor can do, and is told only what every x86-64 can";
                self.note(CutReason::Concretized, detail.into());
                let answer = match self.concretize(&source.term)? {
                    0 => [1, VENDOR[0], VENDOR[1], VENDOR[2]],
                    1 => [0x600, 0, 0, BASELINE],
                    0x8000_0000 => [0x8000_0000, 0, 0, 0],
                    _ => [0; 4],
                };
                places.iter().copied().zip(answer.map(|bits| Value::int(32, bits))).collect()
            }
            operation => vec![(last, result_of(operation, &source, &old, width, &mut flags))],
        };
        // Only a store can fork, so the registers wait until it is done.
        for (place, value) in &writes {
            if let &Place::Memory { base, offset } = place {
                self.store(&self.get(base).plus(offset as u64), value.clone())?;
            }
        }
        for (place, value) in writes {
            if let Place::Bits { slot, low } = place
                && !slot.is_constant()
            {
                self.state.frame.registers[slot.index()] = merged(self.get(slot), low, &value);
            }
        }
        for (slot, flag) in statement.flags.into_iter().zip(flags) {
            self.state.frame.registers[slot.index()] = flag;
        }
        Ok(())
    }

    fn fetch(&mut self, place: Place, width: u32) -> Step<Value> {
        match place {
            Place::Bits { slot, low } => Ok(self.get(slot).extract(low, width.min(64 - low))),
            Place::Memory { base, offset } => {
                self.load_value(&self.get(base).plus(offset as u64), width, false)
            }
        }
    }
}

/// A register after a write. One of 32 bits clears the rest, and a narrower one leaves it.
fn merged(register: &Value, low: u32, value: &Value) -> Value {
    let end = low + value.width();
    if value.width() >= 32 {
        return value.resize(64);
    }
    let upper = register.extract(end, 64 - end).concat(value);
    if low == 0 { upper } else { upper.concat(&register.extract(0, low)) }
}

fn arithmetic(op: BinOp, a: &Value, b: &Value, carry: Option<Value>, flags: &mut Flags) -> Value {
    let (width, carry) = (a.width(), carry.unwrap_or(Value::int(1, 0)));
    let result = a.binary(op, b);
    let adds = matches!(op, BinOp::Add | BinOp::Sub);
    let result = if adds && !carry.is_null() { result.binary(op, &carry.resize(width)) } else { result };
    let leaves_range = |extend: fn(&Term, u32) -> Term| {
        let exact = Term::binary(op, &extend(&a.term, width + 2), &extend(&b.term, width + 2));
        let exact = Term::binary(op, &exact, &carry.term.zext(width + 2));
        exact.equals(&extend(&result.term, width + 2)).not().and(&Term::bool(adds))
    };
    let terms = [
        leaves_range(Term::zext),
        result.term.is_zero(),
        result.term.extract(width - 1, 1),
        leaves_range(Term::sext),
    ];
    *flags = terms.map(|term| Value::derived(term, [&result]));
    result
}

fn holds(Condition { test, holds }: Condition, flags: &Flags) -> Value {
    let [carry, zero, sign, overflow] = flags;
    let less = || sign.binary(BinOp::Xor, overflow);
    let value = match test {
        Test::Carry => carry.clone(),
        Test::Zero => zero.clone(),
        Test::Sign => sign.clone(),
        Test::Overflow => overflow.clone(),
        Test::BelowOrEqual => carry.binary(BinOp::Or, zero),
        Test::Less => less(),
        Test::LessOrEqual => less().binary(BinOp::Or, zero),
    };
    value.binary(BinOp::Xor, &Value::int(1, (!holds).into()))
}

/// What an operation with one destination leaves there.
fn result_of(operation: Operation, source: &Value, old: &Value, width: u32, flags: &mut Flags) -> Value {
    let number = |number: u32| Value::int(width, number.into());
    let amount = || source.binary(BinOp::And, &number(width.max(32) - 1));
    let bit = |index| source.extract(index, 1);
    match operation {
        Operation::Extend { signed: true, .. } => source.convert(Conversion::SignExtend, width),
        Operation::MoveIf(condition) => holds(condition, flags).select(source, old),
        Operation::SetIf(condition) => holds(condition, flags).resize(8),
        Operation::Shift(op) => old.binary(op, &amount()),
        Operation::Rotate { leftwards } => {
            let by = source.binary(BinOp::And, &number(width - 1));
            let back = number(0).binary(BinOp::Sub, &by).binary(BinOp::And, &number(width - 1));
            let (up, down) = if leftwards { (by, back) } else { (back, by) };
            old.binary(BinOp::Shl, &up).binary(BinOp::Or, &old.binary(BinOp::LShr, &down))
        }
        Operation::Not => old.binary(BinOp::Xor, &Value::int(width, u128::MAX)),
        Operation::Negate => arithmetic(BinOp::Sub, &number(0), old, None, flags),
        Operation::Step(step) => {
            let carry = flags[0].clone();
            let result =
                arithmetic(if step > 0 { BinOp::Add } else { BinOp::Sub }, old, &number(1), None, flags);
            flags[0] = carry;
            result
        }
        Operation::SwapBytes => {
            (1..width / 8).fold(old.extract(0, 8), |high, byte| high.concat(&old.extract(8 * byte, 8)))
        }
        Operation::Multiply => old.binary(BinOp::Mul, source),
        Operation::LowestBit { counts } => {
            let none = if counts { number(width) } else { unchanged(old, source) };
            (0..width).rev().fold(none, |higher, index| bit(index).select(&number(index), &higher))
        }
        Operation::HighestBit => {
            (0..width).fold(unchanged(old, source), |lower, index| bit(index).select(&number(index), &lower))
        }
        Operation::LeadingZeros => (0..width)
            .fold(number(width), |lower, index| bit(index).select(&number(width - 1 - index), &lower)),
        Operation::CountBits => {
            (0..width).fold(number(0), |sum, index| sum.binary(BinOp::Add, &bit(index).resize(width)))
        }
        _ => source.resize(width),
    }
}

/// What a scan of zero leaves. In a register that nothing has set it is anything, and callers never scan zero.
fn unchanged(old: &Value, source: &Value) -> Value {
    if old.is_initialized() { old } else { source }.clone()
}
