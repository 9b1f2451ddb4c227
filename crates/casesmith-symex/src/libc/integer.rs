//! The arithmetic of `stdlib.h`, `strings.h` and `arpa/inet.h`.

use casesmith_llvm::POINTER_BITS;

use super::row::{Row, modelled};
use super::{int, returns};
use crate::machine::{Machine, Return, Step};
use crate::term::{BinOp, Term, sign_bit};
use crate::{ErrorKind, Value};

pub(super) const ROWS: &[Row] = &[
    modelled("abs labs llabs imaxabs (number)", |m, a| {
        let value = &a[0].term;
        let has_opposite = value.equals(&value.like(sign_bit(value.width()))).not();
        let message = "is given the least integer, whose opposite does not fit its type";
        m.require(&has_opposite, ErrorKind::SignedOverflow, message)?;
        Ok(returns(Term::ite(&value.slt(&value.like(0)), &value.neg(), value)))
    }),
    modelled("div ldiv lldiv imaxdiv (number number)", divide),
    modelled("htons ntohs htonl ntohl (number)", |_, a| {
        let bytes: Vec<Term> =
            (0..a[0].term.width().div_ceil(8)).rev().map(|index| a[0].term.byte(index)).collect();
        Ok(returns(Term::from_le_bytes(&bytes)))
    }),
    modelled("ffs ffsl ffsll (number)", |_, a| {
        let choose = |higher, bit| Term::ite(&a[0].term.extract(bit, 1), &int(bit as i32 + 1), &higher);
        Ok(returns((0..a[0].width()).rev().fold(int(0), choose)))
    }),
];

fn divide(m: &mut Machine<'_>, a: &[Value]) -> Step<Return> {
    let dividend = a[0].term.sext(a[0].term.width().min(POINTER_BITS));
    let divisor = a[1].term.sext(dividend.width());
    m.require(&divisor.is_zero().not(), ErrorKind::DivisionByZero, "divides by zero")?;
    let fits = Term::overflows(BinOp::SDiv, true, &dividend, &divisor).not();
    m.require(&fits, ErrorKind::SignedOverflow, "divides the least integer by -1")?;
    Ok(returns(Term::binary(BinOp::SRem, &dividend, &divisor).concat(&Term::binary(
        BinOp::SDiv,
        &dividend,
        &divisor,
    ))))
}
