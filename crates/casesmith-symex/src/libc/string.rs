//! The functions of `string.h` that measure, compare and copy.

use super::scan::{Compared, characters, compare, length};
use super::{LibraryFunction, byte, returns, size, store_bytes};
use crate::Value;
use crate::machine::{Machine, Return, Step};
use crate::term::Term;

pub(super) fn function(name: &str) -> Option<LibraryFunction> {
    Some(match name {
        "strlen" => |m, a| length(m, &a[0], None).map(returns),
        "strnlen" => |m, a| length(m, &a[0], Some(&a[1].term)).map(returns),
        "strcmp" | "strcoll" => |m, a| compare(m, &a[0], &a[1], None, Compared::Text).map(returns),
        "strncmp" => |m, a| compare(m, &a[0], &a[1], Some(&a[2].term), Compared::Text).map(returns),
        "strcasecmp" => |m, a| compare(m, &a[0], &a[1], None, Compared::TextInAnyCase).map(returns),
        "strncasecmp" => {
            |m, a| compare(m, &a[0], &a[1], Some(&a[2].term), Compared::TextInAnyCase).map(returns)
        }
        "memcmp" | "bcmp" => memcmp,
        "memcpy" => {
            |m, a| m.copy_apart(&a[0], &a[1], &a[2].term.zext(64)).map(|()| Return::Value(a[0].clone()))
        }
        "memmove" => |m, a| m.copy(&a[0], &a[1], &a[2].term.zext(64)).map(|()| Return::Value(a[0].clone())),
        "mempcpy" => |m, a| {
            let count = a[2].term.zext(64);
            m.copy(&a[0], &a[1], &count).map(|()| Return::Value(a[0].offset_by(&count)))
        },
        "bcopy" => |m, a| m.copy(&a[1], &a[0], &a[2].term.zext(64)).map(|()| Return::Void),
        "memset" => |m, a| {
            m.fill(&a[0], &a[1].term.zext(8), &a[2].term.zext(64)).map(|()| Return::Value(a[0].clone()))
        },
        "bzero" | "explicit_bzero" => {
            |m, a| m.fill(&a[0], &byte(0), &a[1].term.zext(64)).map(|()| Return::Void)
        }
        "strcpy" => |m, a| copy_text(m, &a[0], &a[1], None).map(|_| Return::Value(a[0].clone())),
        "stpcpy" => |m, a| copy_text(m, &a[0], &a[1], None).map(|count| Return::Value(a[0].plus(count))),
        "strncpy" => |m, a| copy_padded(m, a).map(|_| Return::Value(a[0].clone())),
        "stpncpy" => |m, a| copy_padded(m, a).map(|count| Return::Value(a[0].plus(count))),
        "strcat" => |m, a| append(m, a, None),
        "strncat" => |m, a| append(m, a, Some(&a[2].term)),
        "strlcpy" => |m, a| copy_within(m, &a[0], &a[1], &a[2].term.zext(64)).map(returns),
        "strlcat" => strlcat,
        _ => return None,
    })
}

/// Both ranges must be whole, even past the first difference.
fn memcmp(m: &mut Machine<'_>, a: &[Value]) -> Step<Return> {
    let count = a[2].term.zext(64);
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
    let limit = a[2].term.zext(64);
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
    let room = a[2].term.zext(64);
    let used = characters(m, &a[0], Some(&room))?.len() as u64;
    let added = copy_within(m, &a[0].plus(used), &a[1], &room.sub(&size(used)))?;
    Ok(returns(added.add(&size(used))))
}
