//! Builds integers, floats, booleans and enums.

use casesmith_llvm::debug::{Encoding, Enumeration};
use casesmith_llvm::{Body, CType, CTypeId, IntPredicate, Op, Terminator};
use casesmith_symex::term::{Term, mask};

use super::builder::{Builder, Slot, Tie};
use super::{Leaf, Result, names};
use crate::shape::Shape;

#[derive(Clone, Copy)]
pub struct Integer {
    pub bits: u32,
    pub signed: bool,
}

impl Integer {
    pub fn highest(self) -> i128 {
        mask(self.bits - u32::from(self.signed)).min(i128::MAX as u128) as i128
    }

    fn lowest(self) -> i128 {
        if self.signed { -self.highest() - 1 } else { 0 }
    }
}

impl Builder<'_> {
    /// Enums and booleans are integers too.
    pub fn integer_type(&self, ty: CTypeId) -> Option<Integer> {
        let (size, signed) = match *self.types.bare(ty) {
            CType::Basic { size, encoding: Encoding::Signed | Encoding::SignedChar, .. } => (size, true),
            CType::Basic {
                size,
                encoding: Encoding::Unsigned | Encoding::UnsignedChar | Encoding::Bool,
                ..
            } => (size, false),
            CType::Enum(Enumeration { size, signed, .. }) => (size, signed),
            _ => return None,
        };
        (1..=16).contains(&size).then_some(Integer { bits: size as u32 * 8, signed })
    }

    fn float_width(&self, ty: CTypeId) -> Option<u32> {
        match self.types.bare(ty) {
            CType::Basic { size: 2 | 4 | 8 | 16, encoding: Encoding::Float, .. } => {
                Some(self.target.value_bits(self.types, ty))
            }
            _ => None,
        }
    }

    pub fn is_scalar(&self, ty: CTypeId) -> bool {
        self.integer_type(ty).is_some() || self.float_width(ty).is_some()
    }

    pub fn scalar(&mut self, slot: &Slot) -> Result<(Term, Shape)> {
        let mut shape = slot.shape.clone().unwrap_or(Shape::Any);
        let term = match (self.integer_type(slot.ty), self.float_width(slot.ty), &slot.tie) {
            (Some(integer), _, Tie::Length(length)) => {
                shape = length.as_const().map_or(Shape::Any, |length| Shape::Integer(length as i128));
                length
                    .trunc(slot.bit_width.unwrap_or(integer.bits).min(64))
                    .zext(slot.bit_width.unwrap_or(integer.bits))
            }
            (Some(integer), ..) => self.integer(
                slot,
                &shape,
                Integer { bits: slot.bit_width.unwrap_or(integer.bits), ..integer },
            )?,
            (_, Some(width), _) => self.float(slot, &shape, width)?,
            _ => return Err(self.misfit(slot, "")),
        };
        Ok((term, shape))
    }

    fn float(&mut self, slot: &Slot, shape: &Shape, width: u32) -> Result<Term> {
        let value = match shape {
            Shape::Any => {
                // Most wider patterns read badly, so they are tried only where no `double` gets through.
                let bits = if self.variant.is_by_hand() { width } else { width.min(64) };
                let variable = self.plan.harness.variable(bits);
                self.plan.leaves.push(Leaf::Float(variable));
                let term = Term::var(variable);
                return Ok(if width > bits { term.float_convert(width) } else { term });
            }
            Shape::Integer(value) => Some(*value as f64),
            Shape::Float(value) => Some(*value),
            Shape::Name(name) => name.parse().ok(),
            _ => None,
        };
        value
            .map(|value| Term::float(width, value))
            .ok_or_else(|| self.misfit(slot, "; give `?` or a number"))
    }

    /// Whether the function has a `case` or an `==` for the value, as it has for a real `AGGREGATE_MAX`.
    fn singles_out(&self, value: u128) -> bool {
        let body = self.planner.module[self.plan.function].body();
        body.into_iter().flat_map(Body::instructions).any(|instruction| match &instruction.op {
            Op::Terminator(Terminator::Switch { cases, .. }) => cases.iter().any(|case| case.0 == value),
            Op::IntCompare { predicate: IntPredicate::Eq, right, .. } => right.integer() == Some(value),
            _ => false,
        })
    }

    fn integer(&mut self, slot: &Slot, shape: &Shape, integer: Integer) -> Result<Term> {
        let enumerators =
            if let CType::Enum(ty) = self.types.bare(slot.ty) { &ty.enumerators[..] } else { &[] };
        let is_bool = matches!(self.types.bare(slot.ty), CType::Basic { encoding: Encoding::Bool, .. });
        // A character such as '\xff' and a mask such as 0xffffffff are fine in a signed type.
        let widest = if is_bool { 1 } else { Integer { signed: false, ..integer }.highest() };
        let (low, high) = match *shape {
            Shape::Any if is_bool => return Ok(self.choice(&[0, 1], integer)),
            Shape::Any if !enumerators.is_empty() && !self.variant.is_by_hand() => {
                let members = match enumerators {
                    [others @ .., (name, value)]
                        if *value > 1
                            && *value == others.len() as i128
                            && names::is_tally(name)
                            && !self.singles_out(*value as u128) =>
                    {
                        others
                    }
                    all => all,
                };
                return Ok(self.choice(&members.iter().map(|member| member.1).collect::<Vec<_>>(), integer));
            }
            Shape::Any => {
                self.plan.may_break_invariants |= !enumerators.is_empty();
                let variable = self.plan.harness.variable(integer.bits);
                let unit = self.planner.module[self.plan.function].unit;
                let masks = self.planner.api.constants.masks(unit, slot.function, &slot.name);
                self.plan.flags.extend((!masks.is_empty()).then_some((variable, masks)));
                let is_char = self.is_plain_char(slot.ty) && integer.bits == 8;
                self.plan.leaves.push(if is_char {
                    Leaf::Character(variable)
                } else {
                    Leaf::Integer { variable, signed: integer.signed }
                });
                return Ok(Term::var(variable));
            }
            Shape::Integer(value) if (integer.lowest()..=widest).contains(&value) => (value, value),
            Shape::Range(low, high) if integer.lowest() <= low && high <= integer.highest().min(widest) => {
                (low, high)
            }
            Shape::Integer(_) | Shape::Range(..) => {
                return Err(self.misfit(
                    slot,
                    &format!(", which holds {} to {}", integer.lowest(), integer.highest().min(widest)),
                ));
            }
            Shape::Name(ref name) => {
                let known = enumerators
                    .iter()
                    .map(|(name, value)| (name.as_str(), *value))
                    .chain([("false", 0), ("true", 1)]);
                let hint = || {
                    casesmith_text::did_you_mean(
                        name,
                        known.clone().map(|known| known.0).chain(self.named.keys().map(String::as_str)),
                    )
                };
                let (_, value) =
                    known.clone().find(|known| known.0 == name).ok_or_else(|| self.misfit(slot, &hint()))?;
                (value, value)
            }
            _ => return Err(self.misfit(slot, "; give `?`, a number, or a range such as `0..9`")),
        };
        Ok(self.ranged(low, high, integer))
    }

    pub fn is_plain_char(&self, ty: CTypeId) -> bool {
        matches!(self.types.bare(ty), CType::Basic { name, .. } if name == "char")
    }

    /// A variable of one byte is far cheaper for the solver, so a small range gets one.
    pub fn ranged(&mut self, low: i128, high: i128, integer: Integer) -> Term {
        if low == high {
            return Term::signed(integer.bits, low);
        }
        let is_small = low >= 0 && high < 256 && integer.bits >= 8;
        let narrow = if is_small { Integer { bits: 8, signed: false } } else { integer };
        let variable = self.plan.harness.variable(narrow.bits);
        self.plan.leaves.push(Leaf::Integer { variable, signed: narrow.signed });
        let (term, bound) = (Term::var(variable), |bound| Term::signed(narrow.bits, bound));
        let at_most = if narrow.signed { Term::sle } else { Term::ule };
        self.plan.harness.assumptions.extend([at_most(&bound(low), &term), at_most(&term, &bound(high))]);
        term.zext(integer.bits)
    }

    fn choice(&mut self, values: &[i128], integer: Integer) -> Term {
        let bits = if values.iter().all(|value| (0..256).contains(value)) {
            integer.bits.min(8)
        } else {
            integer.bits
        };
        let variable = self.plan.harness.variable(bits);
        self.plan.leaves.push(Leaf::Choice(variable));
        let term = Term::var(variable);
        let is_one = values
            .iter()
            .fold(Term::bool(false), |any, &value| any.or(&term.equals(&Term::signed(bits, value))));
        self.plan.harness.assumptions.push(is_one);
        term.zext(integer.bits)
    }
}
