//! The functions of `string.h` that measure, compare and copy.

use casesmith_llvm::POINTER_BITS;

use super::row::{Row, modelled};
use super::scan::{Compared, characters, compare, length};
use super::{byte, returns, size, store_bytes};
use crate::Value;
use crate::machine::{Machine, Return, Step};
use crate::term::Term;

pub(super) const ROWS: &[Row] = &[
    modelled("strlen (text)", |m, a| length(m, &a[0], None).map(returns)),
    modelled("strnlen (text number)", |m, a| length(m, &a[0], Some(&a[1].term)).map(returns)).refusing_null(),
    modelled("strcmp strcoll (text text)", |m, a| {
        compare(m, &a[0], &a[1], None, Compared::Text).map(returns)
    }),
    modelled("strncmp (text text number)", |m, a| {
        compare(m, &a[0], &a[1], Some(&a[2].term), Compared::Text).map(returns)
    })
    .refusing_null(),
    modelled("strcasecmp (text text)", |m, a| {
        compare(m, &a[0], &a[1], None, Compared::TextInAnyCase).map(returns)
    }),
    modelled("strncasecmp (text text number)", |m, a| {
        compare(m, &a[0], &a[1], Some(&a[2].term), Compared::TextInAnyCase).map(returns)
    })
    .refusing_null(),
    modelled("memcmp bcmp __memcmpeq (bytes bytes size)", memcmp).refusing_null(),
    modelled("memcpy (buffer bytes size)", |m, a| {
        m.copy_apart(&a[0], &a[1], &a[2].term.zext(POINTER_BITS)).map(|()| Return::Value(a[0].clone()))
    })
    .refusing_null(),
    modelled("memmove (buffer bytes size)", |m, a| {
        m.copy(&a[0], &a[1], &a[2].term.zext(POINTER_BITS)).map(|()| Return::Value(a[0].clone()))
    })
    .refusing_null(),
    modelled("mempcpy __mempcpy (buffer bytes size)", |m, a| {
        let count = a[2].term.zext(POINTER_BITS);
        m.copy(&a[0], &a[1], &count).map(|()| Return::Value(a[0].offset_by(&count)))
    })
    .refusing_null(),
    modelled("bcopy (bytes buffer size)", |m, a| {
        m.copy(&a[1], &a[0], &a[2].term.zext(POINTER_BITS)).map(|()| Return::Void)
    })
    .refusing_null(),
    modelled("memset (buffer number size)", |m, a| {
        m.fill(&a[0], &a[1].term.zext(8), &a[2].term.zext(POINTER_BITS)).map(|()| Return::Value(a[0].clone()))
    })
    .refusing_null(),
    modelled("bzero explicit_bzero (buffer size)", |m, a| {
        m.fill(&a[0], &byte(0), &a[1].term.zext(POINTER_BITS)).map(|()| Return::Void)
    })
    .refusing_null(),
    modelled("strcpy (buffer text)", |m, a| {
        copy_text(m, &a[0], &a[1], None).map(|_| Return::Value(a[0].clone()))
    }),
    modelled("stpcpy (buffer text)", |m, a| {
        copy_text(m, &a[0], &a[1], None).map(|count| Return::Value(a[0].plus(count)))
    }),
    modelled("strncpy (buffer text number)", |m, a| copy_padded(m, a).map(|_| Return::Value(a[0].clone())))
        .refusing_null(),
    modelled("stpncpy (buffer text number)", |m, a| {
        copy_padded(m, a).map(|count| Return::Value(a[0].plus(count)))
    })
    .refusing_null(),
    modelled("strcat (edited text)", |m, a| append(m, a, None)),
    modelled("strncat (edited text number)", |m, a| append(m, a, Some(&a[2].term))).refusing_null(),
    modelled("strlcpy (buffer text number)", |m, a| {
        copy_within(m, &a[0], &a[1], &a[2].term.zext(POINTER_BITS)).map(returns)
    }),
    modelled("strlcat (edited text number)", strlcat),
];

/// Both ranges must be whole, even past the first difference.
fn memcmp(m: &mut Machine<'_>, a: &[Value]) -> Step<Return> {
    let count = a[2].term.zext(POINTER_BITS);
    m.check_range(&a[0], &count)?;
    m.check_range(&a[1], &count)?;
    compare(m, &a[0], &a[1], Some(&count), Compared::Memory).map(returns)
}

/// Copies characters and adds a terminator. Returns their number.
fn copy_text(m: &mut Machine<'_>, target: &Value, source: &Value, limit: Option<&Term>) -> Step<u64> {
    let mut text = characters(m, source, limit)?;
    text.push(byte(0));
    if limit.is_none() {
        m.check_apart(target, source, &size(text.len() as u64))?;
    }
    store_bytes(m, target, &text)?;
    Ok(text.len() as u64 - 1)
}

fn copy_padded(m: &mut Machine<'_>, a: &[Value]) -> Step<u64> {
    let limit = a[2].term.zext(POINTER_BITS);
    let text = characters(m, &a[1], Some(&limit))?;
    let count = text.len() as u64;
    m.check_apart(&a[0], &a[1], &size(count))?;
    m.check_room(&a[0], &limit)?;
    store_bytes(m, &a[0], &text)?;
    m.fill(&a[0].plus(count), &byte(0), &limit.sub(&size(count)))?;
    Ok(count)
}

fn append(m: &mut Machine<'_>, a: &[Value], limit: Option<&Term>) -> Step<Return> {
    let used = characters(m, &a[0], None)?.len() as u64;
    copy_text(m, &a[0].plus(used), &a[1], limit)?;
    Ok(Return::Value(a[0].clone()))
}

/// Copies what fits, and returns the length of the source.
fn copy_within(m: &mut Machine<'_>, target: &Value, source: &Value, room: &Term) -> Step<Term> {
    let whole = length(m, source, None)?;
    if !m.decide(&room.is_zero())? {
        copy_text(m, target, source, Some(&room.sub(&size(1))))?;
    }
    Ok(whole)
}

fn strlcat(m: &mut Machine<'_>, a: &[Value]) -> Step<Return> {
    let room = a[2].term.zext(POINTER_BITS);
    let used = characters(m, &a[0], Some(&room))?.len() as u64;
    let added = copy_within(m, &a[0].plus(used), &a[1], &room.sub(&size(used)))?;
    Ok(returns(added.add(&size(used))))
}
