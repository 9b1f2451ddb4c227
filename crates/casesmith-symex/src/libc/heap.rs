//! The `malloc` family.

use casesmith_llvm::POINTER_BITS;

use super::row::{Row, modelled};
use super::scan::characters;
use super::{EINVAL, byte, int, returns, returns_pointer, set_errno_if, size, store_bytes};
use crate::machine::{Machine, Return, Step};
use crate::term::{BinOp, Term};
use crate::{Fill, Value};

const ENOMEM: u128 = 12;
const PAGE_BYTES: u64 = 4096;
const MAPPING: &str = "mapping";

pub(super) const ROWS: &[Row] = &[
    modelled("malloc (number)", |m, a| {
        allocate(m, &a[0].term.zext(POINTER_BITS), Fill::Uninitialized).map(Return::Value)
    }),
    modelled("calloc (number number)", |m, a| {
        product(m, &a[0], &a[1])?
            .map(|bytes| allocate(m, &bytes, Fill::Zero))
            .transpose()
            .map(returns_pointer)
    }),
    modelled("realloc (moved number)", |m, a| {
        m.reallocate(&a[0], &a[1].term.zext(POINTER_BITS)).map(Return::Value)
    }),
    modelled("reallocarray (moved number number)", |m, a| {
        product(m, &a[1], &a[2])?.map(|bytes| m.reallocate(&a[0], &bytes)).transpose().map(returns_pointer)
    }),
    modelled("aligned_alloc memalign (number number)", |m, a| {
        allocate(m, &a[1].term.zext(POINTER_BITS), Fill::Uninitialized).map(Return::Value)
    }),
    modelled("posix_memalign (out number number)", posix_memalign),
    modelled("valloc (number)", |m, a| {
        allocate(m, &a[0].term.zext(POINTER_BITS), Fill::Uninitialized).map(Return::Value)
    }),
    // A mapping of a file needs a descriptor, which only a call that does harm can give.
    modelled("mmap (handle number number number number number)", map),
    modelled("munmap (handle number)", |m, a| check_is_mapped(m, &a[0])),
    modelled("mprotect (handle number number)", |m, a| check_is_mapped(m, &a[0])),
    modelled("free (freed)", |m, a| m.free(&a[0]).map(|()| Return::Void)),
    modelled("strdup __strdup (text)", |m, a| duplicate(m, &a[0], None)),
    modelled("strndup (text number)", |m, a| duplicate(m, &a[0], Some(&a[1].term))).refusing_null(),
];

fn allocate(m: &mut Machine<'_>, bytes: &Term, fill: Fill) -> Step<Value> {
    let block = m.allocate(bytes, fill)?;
    set_errno_if(m, &Term::bool(block.is_null()), ENOMEM)?;
    Ok(block)
}

/// `None` if it overflows.
fn product(m: &mut Machine<'_>, count: &Value, each: &Value) -> Step<Option<Term>> {
    let (count, each) = (count.term.zext(POINTER_BITS), each.term.zext(POINTER_BITS));
    let overflows = m.decide(&Term::overflows(BinOp::Mul, false, &count, &each))?;
    set_errno_if(m, &Term::bool(overflows), ENOMEM)?;
    Ok((!overflows).then(|| count.mul(&each)))
}

/// Only anonymous memory, at an address of the system's choice.
fn map(m: &mut Machine<'_>, a: &[Value]) -> Step<Return> {
    const FIXED: u128 = 0x10;
    const ANONYMOUS: u128 = 0x20;
    if m.concretize(&a[3].term.and(&a[3].term.like(FIXED | ANONYMOUS)))? != ANONYMOUS {
        return Err(m.unsupported("makes a system call"));
    }
    let length = m.limit_size(&a[1].term.zext(POINTER_BITS))?;
    if !m.decide(&length.is_zero().not())? {
        return set_errno_if(m, &Term::bool(true), EINVAL).map(|()| returns(size(u64::MAX)));
    }
    Ok(Return::Value(
        m.new_library_object(MAPPING, length.add(&size(PAGE_BYTES - 1)).and(&size(!(PAGE_BYTES - 1)))),
    ))
}

/// The pages stay as they are.
fn check_is_mapped(m: &mut Machine<'_>, start: &Value) -> Step<Return> {
    if m.library_name(start) != Some(MAPPING)
        || !m.decide(&start.term.and(&size(PAGE_BYTES - 1)).is_zero())?
    {
        return Err(m.unsupported("is given an address that is no page from `mmap`"));
    }
    Ok(returns(int(0)))
}

fn posix_memalign(m: &mut Machine<'_>, a: &[Value]) -> Step<Return> {
    let alignment = a[1].term.zext(POINTER_BITS);
    if !m.decide(&alignment.and(&alignment.sub(&size(1))).is_zero().and(&size(8).ule(&alignment)))? {
        return Ok(returns(int(EINVAL as i32)));
    }
    let block = m.allocate(&a[2].term.zext(POINTER_BITS), Fill::Uninitialized)?;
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
