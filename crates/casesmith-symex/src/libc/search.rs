//! The functions of `string.h` that search and split.

use casesmith_llvm::POINTER_BYTES;

use super::ctype::lower;
use super::row::{Row, modelled};
use super::scan::{Exits, at_limit, characters, memory};
use super::{byte, non_null, returns, returns_pointer, size};
use crate::Value;
use crate::machine::{Machine, Return, Step};
use crate::term::Term;

pub(super) const ROWS: &[Row] = &[
    modelled("strchr index (text number)", |m, a| find_character(m, a, None)),
    modelled("memchr (bytes number size)", |m, a| find_character(m, a, Some(&a[2].term))).refusing_null(),
    modelled("strchrnul (text number)", |m, a| {
        let wanted = a[1].term.zext(8);
        Ok(Return::Value(a[0].plus(position(m, &a[0], |found| found.equals(&wanted))?)))
    }),
    modelled("strrchr rindex (text number)", |m, a| {
        let mut text = characters(m, &a[0], None)?;
        text.push(byte(0));
        find_last(m, a, &text)
    }),
    modelled("memrchr (bytes number size)", |m, a| {
        let bytes = memory(m, &a[0], &a[2].term)?;
        find_last(m, a, &bytes)
    })
    .refusing_null(),
    modelled("strspn (text text)", |m, a| span(m, &a[0], &a[1], true).map(|count| returns(size(count)))),
    modelled("strcspn (text text)", |m, a| span(m, &a[0], &a[1], false).map(|count| returns(size(count)))),
    modelled("strpbrk (text text)", |m, a| {
        let found = a[0].plus(span(m, &a[0], &a[1], false)?);
        Ok(returns_pointer((!at_end(m, &found)?).then_some(found)))
    }),
    modelled("strstr (text text)", |m, a| find_text(m, a, Term::clone)),
    modelled("strcasestr (text text)", |m, a| find_text(m, a, lower)),
    modelled("memmem (bytes number bytes number)", |m, a| {
        let (haystack, needle) = (memory(m, &a[0], &a[1].term)?, memory(m, &a[2], &a[3].term)?);
        find_bytes(m, &a[0], &haystack, &needle)
    })
    .refusing_null(),
    modelled("strtok (edited text)", |m, a| {
        let rest = m.library_object("strtok's position", true, || vec![0; POINTER_BYTES as usize]);
        next_token(m, &a[0], &a[1], &rest)
    }),
    modelled("strtok_r (edited text pointer)", |m, a| next_token(m, &a[0], &a[1], &a[2])),
    modelled("strsep (pointer text)", strsep),
];

fn at_end(m: &mut Machine<'_>, text: &Value) -> Step<bool> {
    let character = m.load(text, 1)?;
    m.decide(&character.is_zero())
}

/// The index of the first character that is wanted or is the terminator. It forks on that index.
fn position(m: &mut Machine<'_>, text: &Value, wanted: impl Fn(&Term) -> Term) -> Step<u64> {
    let mut index = 0;
    loop {
        let character = m.load(&text.plus(index), 1)?;
        if m.decide(&character.is_zero().or(&wanted(&character)))? {
            return Ok(index);
        }
        index += 1;
    }
}

/// `strchr`, or with a limit `memchr`. All the inputs that lack the character are one path.
fn find_character(m: &mut Machine<'_>, a: &[Value], limit: Option<&Term>) -> Step<Return> {
    let (wanted, missing) = (a[1].term.zext(8), size(u64::MAX));
    let (mut exits, mut index, mut is_constant) = (Exits::default(), 0, true);
    while exits.add(at_limit(limit, index), missing.clone())
        && let Some(character) = exits.read(m, &a[0], index)?
    {
        is_constant &= character.as_const().is_some();
        let ends = character.is_zero().and(&Term::bool(limit.is_none()));
        if !exits.add(character.equals(&wanted), size(index)) || !exits.add(ends, missing.clone()) {
            break;
        }
        index += 1;
    }
    let offset = exits.result();
    // In `strchr("+-*/", c)` the offset depends on one byte, which costs the solver nothing.
    if is_constant {
        let found = !m.decide(&offset.equals(&missing))?;
        return Ok(returns_pointer(found.then(|| a[0].offset_by(&offset))));
    }
    for candidate in 0..=index {
        if m.decide(&offset.equals(&size(candidate)))? {
            return Ok(Return::Value(a[0].plus(candidate)));
        }
    }
    Ok(returns_pointer(None))
}

fn find_last(m: &mut Machine<'_>, a: &[Value], bytes: &[Term]) -> Step<Return> {
    for (index, character) in bytes.iter().enumerate().rev() {
        if m.decide(&character.equals(&a[1].term.zext(8)))? {
            return Ok(Return::Value(a[0].plus(index as u64)));
        }
    }
    Ok(returns_pointer(None))
}

/// How many characters at the start are all in the set, or all outside it.
fn span(m: &mut Machine<'_>, text: &Value, set: &Value, inside: bool) -> Step<u64> {
    let set = characters(m, set, None)?;
    position(m, text, |character| {
        set.iter()
            .fold(Term::bool(false), |any, member| any.or(&character.equals(member)))
            .xor(&Term::bool(inside))
    })
}

fn find_text(m: &mut Machine<'_>, a: &[Value], fold: fn(&Term) -> Term) -> Step<Return> {
    let needle: Vec<Term> = characters(m, &a[1], None)?.iter().map(fold).collect();
    let haystack: Vec<Term> = characters(m, &a[0], None)?.iter().map(fold).collect();
    find_bytes(m, &a[0], &haystack, &needle)
}

fn find_bytes(m: &mut Machine<'_>, start: &Value, haystack: &[Term], needle: &[Term]) -> Step<Return> {
    for index in 0..(haystack.len() + 1).saturating_sub(needle.len()) {
        if m.decide(
            &needle
                .iter()
                .zip(&haystack[index..])
                .fold(Term::bool(true), |all, (a, b)| all.and(&a.equals(b))),
        )? {
            return Ok(Return::Value(start.plus(index as u64)));
        }
    }
    Ok(returns_pointer(None))
}

/// Ends the token at `start`, and returns what follows its delimiter, or the terminator if it has none.
fn cut_token(m: &mut Machine<'_>, start: &Value, delimiters: &Value) -> Step<Result<Value, Value>> {
    let end = start.plus(span(m, start, delimiters, false)?);
    if at_end(m, &end)? {
        return Ok(Err(end));
    }
    m.store(&end, Value::new(byte(0)))?;
    Ok(Ok(end.plus(1)))
}

fn next_token(m: &mut Machine<'_>, text: &Value, delimiters: &Value, rest: &Value) -> Step<Return> {
    let from = match non_null(m, text)? {
        Some(text) => text.clone(),
        None => m.load_pointer(rest)?,
    };
    let start = from.plus(span(m, &from, delimiters, true)?);
    if at_end(m, &start)? {
        m.store(rest, start)?;
        return Ok(returns_pointer(None));
    }
    let (Ok(next) | Err(next)) = cut_token(m, &start, delimiters)?;
    m.store(rest, next)?;
    Ok(Return::Value(start))
}

fn strsep(m: &mut Machine<'_>, a: &[Value]) -> Step<Return> {
    let start = m.load_pointer(&a[0])?;
    if non_null(m, &start)?.is_some() {
        let next = cut_token(m, &start, &a[1])?;
        m.store_pointer(&a[0], &next.unwrap_or_else(|_| Value::null()))?;
    }
    Ok(Return::Value(start))
}
