//! The arithmetic that C leaves undefined for some operands.

use super::{Machine, Step, Stop};
use crate::code::Slot;
use crate::term::{BinOp, FloatCmp, FloatOp, Term};
use crate::{ErrorKind, Message, Value};

impl Machine<'_> {
    #[inline]
    pub(super) fn checked(&mut self, op: BinOp, left: Slot, right: Slot) -> Step<Value> {
        let (left, right) = (self.get(left).clone(), self.get(right).clone());
        let divides = matches!(op, BinOp::UDiv | BinOp::SDiv | BinOp::URem | BinOp::SRem);
        if divides {
            self.check_initialized(&right, "divides by")?;
            self.require(&right.term.is_zero().not(), ErrorKind::DivisionByZero, "divides by zero")?;
        }
        // What is computed from uninitialized bits is reported where it is used.
        if left.is_initialized() && right.is_initialized() {
            match op {
                BinOp::UDiv | BinOp::URem => {}
                BinOp::Shl | BinOp::LShr | BinOp::AShr => {
                    self.require_else(&right.term.ult(&right.term.like(right.width().into())), |machine| {
                        let message = shift_message(&left.term, &right.term);
                        (machine.describe_fault(ErrorKind::InvalidShift, message, None), Vec::new())
                    })?;
                }
                _ => self.check_overflow(op, &left.term, &right.term)?,
            }
        }
        Ok(left.binary(op, &right))
    }

    #[inline]
    pub(super) fn check_overflow(&mut self, op: BinOp, left: &Term, right: &Term) -> Step<()> {
        self.require_else(&Term::overflows(op, true, left, right).not(), |machine| {
            let sign = match op {
                BinOp::Add => " + ",
                BinOp::Sub => " - ",
                BinOp::Mul => " * ",
                BinOp::SDiv => " / ",
                _ => " % ",
            };
            let message = Message::from("computes ").signed(left).text(sign).signed(right);
            let message =
                message.text(format!(", which overflows a signed integer of {} bits", left.width()));
            (machine.describe_fault(ErrorKind::SignedOverflow, message, None), Vec::new())
        })
    }

    pub(super) fn bad_shift(&self, operands: Option<[Slot; 2]>) -> Stop {
        let message =
            operands.map(|[value, amount]| shift_message(&self.get(value).term, &self.get(amount).term));
        self.fault(
            ErrorKind::InvalidShift,
            message.unwrap_or_else(|| "shifts too far, or into the sign".into()),
        )
    }

    /// A float is converted to an integer type only if its whole part is in that type's range.
    pub(super) fn check_fits(&mut self, float: Slot, signed: bool, width: u32) -> Step<()> {
        let value = self.get(float).clone();
        if !value.is_initialized() {
            return Ok(());
        }
        let (float, constant) = (&value.term, |number: f64| Term::float(value.width(), number));
        let end = 2f64.powi((width - u32::from(signed)) as i32);
        let least = constant(if signed { -end } else { 0.0 });
        let below_least = Term::float_binary(FloatOp::Sub, &least, &constant(1.0));
        // Where subtracting 1 rounds back to the least value, that value itself still fits.
        let predicate = if below_least == least { FloatCmp::Oge } else { FloatCmp::Ogt };
        let fits = Term::float_compare(predicate, float, &below_least).and(&Term::float_compare(
            FloatCmp::Olt,
            float,
            &constant(end),
        ));
        self.require_else(&fits, |machine| {
            let message = Message::from("converts ")
                .float(float)
                .text(format!(" to an integer of {width} bits, which can't hold it"));
            (machine.describe_fault(ErrorKind::SignedOverflow, message, None), Vec::new())
        })
    }
}

fn shift_message(value: &Term, amount: &Term) -> Message {
    let message = Message::from("shifts ").signed(value).text(" by ").signed(amount);
    message.text(format!(", which is undefined for its type of {} bits", value.width()))
}
