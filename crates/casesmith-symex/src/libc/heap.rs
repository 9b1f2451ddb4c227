//! The `malloc` family.

use super::scan::characters;
use super::{EINVAL, LibraryFunction, byte, int, returns, returns_pointer, set_errno_if, size, store_bytes};
use crate::machine::{Machine, Return, Step};
use crate::term::{BinOp, Term};
use crate::{Fill, Value};

const ENOMEM: u128 = 12;

pub(super) fn function(name: &str) -> Option<LibraryFunction> {
    Some(match name {
        "malloc" => |m, a| allocate(m, &a[0].term.zext(64), Fill::Uninitialized).map(Return::Value),
        "calloc" => |m, a| {
            product(m, &a[0], &a[1])?
                .map(|bytes| allocate(m, &bytes, Fill::Zero))
                .transpose()
                .map(returns_pointer)
        },
        "realloc" => |m, a| m.reallocate(&a[0], &a[1].term.zext(64)).map(Return::Value),
        "reallocarray" => |m, a| {
            product(m, &a[1], &a[2])?
                .map(|bytes| m.reallocate(&a[0], &bytes))
                .transpose()
                .map(returns_pointer)
        },
        "aligned_alloc" | "memalign" => {
            |m, a| allocate(m, &a[1].term.zext(64), Fill::Uninitialized).map(Return::Value)
        }
        "posix_memalign" => posix_memalign,
        "free" => |m, a| m.free(&a[0]).map(|()| Return::Void),
        "strdup" => |m, a| duplicate(m, &a[0], None),
        "strndup" => |m, a| duplicate(m, &a[0], Some(&a[1].term)),
        _ => return None,
    })
}

fn allocate(m: &mut Machine<'_>, bytes: &Term, fill: Fill) -> Step<Value> {
    let block = m.allocate(bytes, fill)?;
    set_errno_if(m, &Term::bool(block.is_null()), ENOMEM)?;
    Ok(block)
}

/// `None` if it overflows.
fn product(m: &mut Machine<'_>, count: &Value, each: &Value) -> Step<Option<Term>> {
    let (count, each) = (count.term.zext(64), each.term.zext(64));
    let overflows = m.decide(&Term::overflows(BinOp::Mul, false, &count, &each))?;
    set_errno_if(m, &Term::bool(overflows), ENOMEM)?;
    Ok((!overflows).then(|| count.mul(&each)))
}

fn posix_memalign(m: &mut Machine<'_>, a: &[Value]) -> Step<Return> {
    let alignment = a[1].term.zext(64);
    if !m.decide(&alignment.and(&alignment.sub(&size(1))).is_zero().and(&size(8).ule(&alignment)))? {
        return Ok(returns(int(EINVAL as i32)));
    }
    let block = m.allocate(&a[2].term.zext(64), Fill::Uninitialized)?;
    m.store(&a[0], block)?;
    Ok(returns(int(0)))
}

/// A new string, or null if the allocation was made to fail.
pub(super) fn new_text(m: &mut Machine<'_>, mut text: Vec<Term>) -> Step<Value> {
    text.push(byte(0));
    let block = allocate(m, &size(text.len() as u64), Fill::Uninitialized)?;
    if !block.is_null() {
        store_bytes(m, &block, &text)?;
    }
    Ok(block)
}

fn duplicate(m: &mut Machine<'_>, text: &Value, limit: Option<&Term>) -> Step<Return> {
    let text = characters(m, text, limit)?;
    new_text(m, text).map(Return::Value)
}
