//! For local search: an operand that would give an operator a wanted result. A wrong guess only costs time.

use rand::Rng;

use crate::term::{
    BinOp, FloatOp, Function, Op, Step, float_from_f64, float_to_f64, mask, sign_bit, to_signed,
};

pub(super) struct Inversion<'a> {
    pub step: &'a Step<'a>,
    /// Which operand may change, and its width.
    pub side: usize,
    pub width: u32,
    pub operands: [u128; 3],
    pub target: u128,
}

/// Small and extreme values are likelier than the others.
pub(super) fn random_value(width: u32, random: &mut impl Rng) -> u128 {
    let magnitude = distance(width, random);
    let value = match random.random_range(0..8) {
        0 => magnitude.wrapping_neg(),
        1 => (sign_bit(width) - 1).wrapping_sub(magnitude),
        2 => sign_bit(width).wrapping_add(magnitude),
        3 => random.random(),
        _ => magnitude,
    };
    value & mask(width)
}

/// Zero half the time, and otherwise of any number of bits.
fn distance(width: u32, random: &mut impl Rng) -> u128 {
    if random.random() { 0 } else { random.random::<u128>() & mask(random.random_range(1..=width)) }
}

fn random_float(random: &mut impl Rng) -> f64 {
    let magnitude = match random.random_range(0..12) {
        0 => [0.0, f64::INFINITY, f64::NAN, f64::MAX, f64::MIN_POSITIVE][random.random_range(0..5)],
        1 => f64::from_bits(random.random::<u64>() >> 1),
        2..6 => f64::from(random.random_range(0..12)),
        _ => random.random::<f64>() * 2_f64.powi(random.random_range(-8..40)),
    };
    if random.random_ratio(1, 3) { -magnitude } else { magnitude }
}

impl Inversion<'_> {
    fn own(&self) -> u128 {
        self.operands[self.side]
    }

    fn other(&self) -> u128 {
        self.operands[usize::from(self.side == 0)]
    }

    pub fn operand(&self, random: &mut impl Rng) -> Option<u128> {
        let (target, width) = (self.target, self.width);
        if self.step.op.reads_floats() {
            let guess = self.float(random).filter(|_| random.random_ratio(7, 8));
            let bits = float_from_f64(width, guess.unwrap_or_else(|| random_float(random)));
            // Rounding leaves an inverse a step or two off.
            return Some(if random.random_ratio(1, 4) {
                bits.wrapping_add_signed(random.random_range(-2..=2))
            } else {
                bits
            });
        }
        Some(match self.step.op {
            Op::Binary(op) => self.binary(*op, random)?,
            Op::Eq if target == 1 => self.other(),
            Op::Eq if random.random() => self.other().wrapping_add(1),
            Op::Less { signed } => {
                let flip = if *signed { sign_bit(width) } else { 0 };
                let gap = distance(width, random).saturating_add(target);
                let limit = self.other() ^ flip;
                let below = (self.side == 0) == (target == 1);
                flip ^ if below {
                    limit.saturating_sub(gap)
                } else {
                    limit.saturating_add(gap).min(mask(width))
                }
            }
            Op::Overflows { .. } if target == 0 => random.random_range(0..4),
            Op::Not => !target,
            Op::ZExt => target.min(mask(width)),
            Op::SExt => {
                let most = (mask(width) >> 1) as i128;
                to_signed(target, self.step.width).clamp(-most - 1, most) as u128
            }
            Op::Extract { low } => self.own() & !(mask(self.step.width) << low) | target << low,
            Op::Concat if self.side == 0 => target >> (self.step.width - width),
            Op::Ite if self.side == 0 => self.own() ^ 1,
            Op::Concat | Op::Ite => target,
            Op::Lookup(table) if !table.is_empty() => {
                let start = random.random_range(0..table.len());
                (start..table.len()).chain(0..start).min_by_key(|&index| table[index].abs_diff(target))?
                    as u128
            }
            Op::IntToFloat { .. } => float_to_f64(self.step.width, target).round() as i128 as u128,
            Op::Apply(Function::Decimal) => {
                let (wanted, [digits, exponent, _]) = (float_to_f64(self.step.width, target), self.operands);
                let guess = if self.side == 0 {
                    wanted / 10_f64.powi(exponent as i32)
                } else {
                    (wanted / digits as f64).log10()
                };
                (guess.round().clamp(-400.0, 1e19) as i128 + random.random_range(-1..=1)) as u128
            }
            _ => return None,
        })
    }

    fn binary(&self, op: BinOp, random: &mut impl Rng) -> Option<u128> {
        let (target, own, other, width) = (self.target, self.own(), self.other(), self.width);
        let signed = |bits| to_signed(bits, width);
        let shift = other.min(127) as u32;
        Some(match (op, self.side) {
            (BinOp::And | BinOp::Or, _) if width == 1 => target,
            // Sometimes the other operand must move too, so this one goes only part of the way.
            (BinOp::Add | BinOp::Mul | BinOp::And | BinOp::Or, _) if random.random_ratio(1, 10) => {
                if random.random() { target } else { return None }
            }
            (BinOp::Add, _) => target.wrapping_sub(other),
            (BinOp::Sub, 0) => target.wrapping_add(other),

            (BinOp::Xor, _) => target ^ other,
            (BinOp::And, _) => own & !other | target,
            (BinOp::Or, _) => own & other & target | target & !other,
            (BinOp::Mul, _) if other != 0 && random.random_ratio(1, 3) => {
                (target >> other.trailing_zeros()).wrapping_mul(odd_inverse(other >> other.trailing_zeros()))
            }
            (BinOp::Mul, _) => (signed(target).checked_div(signed(other))? as u128)
                .wrapping_add(random.random_ratio(1, 4).into()),
            (BinOp::UDiv, 0) => target.wrapping_mul(other).wrapping_add(own.checked_rem(other)?),
            (BinOp::SDiv, 0) => {
                target.wrapping_mul(other).wrapping_add(signed(own).checked_rem(signed(other))? as u128)
            }
            (BinOp::UDiv | BinOp::SDiv, _) => signed(other).checked_div(signed(target))? as u128,
            (BinOp::URem | BinOp::SRem, 0) => {
                let whole = if random.random() {
                    own - own.checked_rem(other)?
                } else {
                    other.wrapping_mul(distance(8, random))
                };
                if op == BinOp::SRem && signed(target) < 0 {
                    target.wrapping_sub(whole)
                } else {
                    target.wrapping_add(whole)
                }
            }

            (BinOp::Sub | BinOp::URem | BinOp::SRem, _) => other.wrapping_sub(target),
            (BinOp::Shl, 0) => target >> shift | own & !(mask(width) >> shift),
            (BinOp::LShr | BinOp::AShr, 0) => target << shift | own & !(u128::MAX << shift),
            (BinOp::Shl | BinOp::LShr | BinOp::AShr, _) => random.random_range(0..width).into(),
        })
    }

    fn float(&self, random: &mut impl Rng) -> Option<f64> {
        let other = float_to_f64(self.width, self.other());
        let wanted =
            if self.step.op.gives_float() { float_to_f64(self.step.width, self.target) } else { 0.0 };
        Some(match (self.step.op, self.side) {
            (Op::FloatEq, _) if self.target == 1 => other,
            (Op::FloatIsNan, _) if self.target == 1 => f64::NAN,
            (Op::FloatLess { .. }, _) => {
                let gap = random_float(random).abs() * if random.random() { 1.0 } else { other.abs() / 16.0 };
                if (self.side == 0) == (self.target == 1) { other - gap } else { other + gap }
            }
            (Op::Float(FloatOp::Add), _) => wanted - other,
            (Op::Float(FloatOp::Sub), 0) => wanted + other,
            (Op::Float(FloatOp::Sub), _) => other - wanted,
            (Op::Float(FloatOp::Mul), _) if self.step.args[0] == self.step.args[1] => wanted.sqrt(),
            (Op::Float(FloatOp::Mul), _) => wanted / other,
            (Op::Float(FloatOp::Div), 0) => wanted * other,
            (Op::Float(FloatOp::Div), _) => other / wanted,
            (Op::FloatAbs, _) if random.random() => wanted,
            (Op::FloatNeg | Op::FloatAbs, _) => -wanted,
            (Op::FloatSqrt, _) => wanted * wanted,
            (Op::FloatConvert | Op::FloatRound(_) | Op::Float(FloatOp::Rem), 0) => wanted,
            (Op::FloatToInt { signed: true }, _) => to_signed(self.target, self.step.width) as f64,
            (Op::FloatToInt { signed: false }, _) => self.target as f64,
            (Op::Apply(function), 0) => inverse(*function, wanted, other)?,
            (Op::Apply(Function::Pow), _) => wanted.ln() / other.ln(),
            _ => return None,
        })
    }
}

/// The first operand at which `function` is near `wanted`.
fn inverse(function: Function, wanted: f64, second: f64) -> Option<f64> {
    Some(match function {
        Function::Sin => wanted.asin(),
        Function::Cos => wanted.acos(),
        Function::Tan => wanted.atan(),
        Function::Asin => wanted.sin(),
        Function::Acos => wanted.cos(),
        Function::Atan => wanted.tan(),
        Function::Exp => wanted.ln(),
        Function::Exp2 => wanted.log2(),
        Function::Log => wanted.exp(),
        Function::Log2 => wanted.exp2(),
        Function::Log10 => 10_f64.powf(wanted),
        Function::Pow => wanted.powf(second.recip()),
        _ => return None,
    })
}

/// Newton's iteration doubles the correct bits each time.
fn odd_inverse(odd: u128) -> u128 {
    (0..6).fold(odd, |inverse, _| inverse.wrapping_mul(2_u128.wrapping_sub(odd.wrapping_mul(inverse))))
}
