//! What compilers call for an atomic object that no instruction can handle. There is one thread.

use super::row::{Row, modelled};
use super::scan::{Compared, compare};
use super::{int, returns};
use crate::machine::{Machine, Return, Step};
use crate::term::{BinOp, Term};
use crate::{Fill, Value};

pub(super) const ROWS: &[Row] = &[
    modelled("__atomic_load (size bytes buffer number)", |m, a| {
        m.copy(&a[2], &a[1], &a[0].term).map(|()| Return::Void)
    }),
    modelled("__atomic_store (size buffer bytes number)", |m, a| {
        m.copy(&a[1], &a[2], &a[0].term).map(|()| Return::Void)
    }),
    modelled("__atomic_exchange (size array bytes buffer number)", |m, a| {
        let old = m.temporary(&a[0].term, Fill::Uninitialized);
        m.copy(&old, &a[1], &a[0].term)?;
        m.copy(&a[1], &a[2], &a[0].term)?;
        m.copy(&a[3], &old, &a[0].term).map(|()| Return::Void)
    }),
    modelled("__atomic_compare_exchange (size array array bytes number number)", |m, a| {
        let difference = compare(m, &a[1], &a[2], Some(&a[0].term), Compared::Memory)?;
        let is_expected = m.decide(&difference.is_zero())?;
        let (to, from) = if is_expected { (&a[1], &a[3]) } else { (&a[2], &a[1]) };
        m.copy(to, from, &a[0].term).map(|()| returns(int(is_expected.into())))
    }),
    modelled("__atomic_load_16", |m, a| m.load(&a[0], 16).map(returns)),
    modelled("__atomic_store_16 __atomic_exchange_16", |m, a| update(m, a, None)),
    modelled("__atomic_fetch_add_16", |m, a| update(m, a, Some(BinOp::Add))),
    modelled("__atomic_fetch_sub_16", |m, a| update(m, a, Some(BinOp::Sub))),
    modelled("__atomic_fetch_and_16", |m, a| update(m, a, Some(BinOp::And))),
    modelled("__atomic_fetch_or_16", |m, a| update(m, a, Some(BinOp::Or))),
    modelled("__atomic_fetch_xor_16", |m, a| update(m, a, Some(BinOp::Xor))),
];

/// Gives the old value. The operand is in two arguments where the ABI splits it.
fn update(m: &mut Machine<'_>, a: &[Value], op: Option<BinOp>) -> Step<Return> {
    let operand = if a[1].width() == 128 { a[1].term.clone() } else { a[2].term.concat(&a[1].term) };
    let is_store = m.running()?.result_bits[0] == 0;
    let old = if is_store { operand.clone() } else { m.load(&a[0], 16)? };
    m.store(&a[0], Value::new(op.map_or(operand.clone(), |op| Term::binary(op, &old, &operand))))?;
    Ok(returns(old))
}
