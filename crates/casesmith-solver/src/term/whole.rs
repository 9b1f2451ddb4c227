//! Floats that are exactly integers, such as `(double)n` or `strtod("12")`, are compared and converted as integers.

use super::node::make;
use super::{FloatFormat, Function, Op, Term, float_to_f64, mask, sign_bit};

/// Choices and signs are followed this deep.
const DEEPEST: u32 = 4;

impl Term {
    /// Builds an operator that has no builder of its own.
    pub(super) fn float_operator(op: Op, width: u32, args: &[Self]) -> Self {
        let is_symbolic = args.iter().any(|arg| arg.as_const().is_none());
        is_symbolic.then(|| on_integers(&op, width, args)).flatten().unwrap_or_else(|| make(op, width, args))
    }
}

fn on_integers(op: &Op, width: u32, args: &[Term]) -> Option<Term> {
    let operand = |side: usize| whole(&args[side], DEEPEST);
    Some(match op {
        Op::Apply(Function::Decimal | Function::Binary) if args[1].as_const() == Some(0) => {
            args[0].int_to_float(false, width)
        }
        Op::FloatEq => operand(0)?.equals(&operand(1)?),
        Op::FloatLess { or_equal: false } => operand(0)?.slt(&operand(1)?),
        Op::FloatLess { or_equal: true } => operand(0)?.sle(&operand(1)?),
        Op::FloatIsNan => operand(0).map(|_| Term::bool(false))?,
        Op::FloatRound(_) => operand(0).map(|_| args[0].clone())?,
        Op::FloatToInt { signed } if width <= 64 => {
            let value = operand(0)?;
            let fits = if *signed {
                value.trunc(width).sext(64).equals(&value)
            } else {
                value.ule(&value.like(mask(width.min(63))))
            };
            Term::ite(&fits, &value.trunc(width), &Term::constant(width, sign_bit(width)))
        }
        _ => return None,
    })
}

/// The float's value as a signed integer of 64 bits, if it surely is one.
fn whole(float: &Term, depth: u32) -> Option<Term> {
    let depth = depth.checked_sub(1).filter(|_| float.width() <= 64)?;
    match float.parts() {
        (Op::Const, _) => {
            let value = float_to_f64(float.width(), float.as_const()?);
            (value.fract() == 0.0 && value.abs() < 2_f64.powi(62)).then(|| Term::signed(64, value as i128))
        }
        (Op::IntToFloat { signed }, [integer]) => {
            let (low, high) = integer.signed_bounds();
            let magnitude =
                if *signed { low.unsigned_abs().max(high.unsigned_abs()) } else { integer.bounds().1 };
            let is_exact = magnitude <= 1 << FloatFormat::of(float.width()).precision;
            is_exact.then(|| if *signed { integer.sext(64) } else { integer.zext(64) })
        }
        (Op::FloatNeg, [inner]) => Some(whole(inner, depth)?.neg()),
        (Op::Ite, [condition, then, otherwise]) => {
            Some(Term::ite(condition, &whole(then, depth)?, &whole(otherwise, depth)?))
        }
        _ => None,
    }
}
