//! `sscanf` and `fscanf`.

use casesmith_llvm::POINTER_BYTES;

use crate::solver::ByteSet;

use super::ctype::is_space;
use super::cursor::Cursor;
use super::file::{Field, File, UNKNOWN};
use super::format::{Arguments, Format, Length};
use super::row::{Row, modelled};
use super::{byte, int, is, is_any, number, returns, store_bytes};
use crate::Value;
use crate::machine::{Machine, Return, Step};
use crate::term::Term;

pub(super) const ROWS: &[Row] = &[
    modelled("sscanf (text text out...)", sscanf::<false>),
    modelled("vsscanf (text text pointer)", sscanf::<true>),
    modelled("fscanf (pointer text out...)", fscanf::<false>),
    modelled("vfscanf (pointer text pointer)", fscanf::<true>),
];

enum Outcome {
    Matched,
    Assigned,
    Mismatch,
    InputEnded,
}

fn sscanf<const LIST: bool>(m: &mut Machine<'_>, a: &[Value]) -> Step<Return> {
    scan(m, &a[0], a, LIST).map(|(result, _)| returns(int(result)))
}

pub(super) fn fscanf<const LIST: bool>(m: &mut Machine<'_>, a: &[Value]) -> Step<Return> {
    let file = File::to_read(m, &a[0])?;
    let rest = file.rest(m)?;
    let (result, used) = scan(m, &rest, a, LIST)?;
    let position = file.get(m, Field::Position)? + used;
    file.move_to(m, position)?;
    if position >= file.get(m, Field::Length)? {
        file.set(m, Field::HasEnded, if result < 0 { 1 } else { UNKNOWN })?;
    } else if m.load(&rest.plus(used), 1).and_then(|next| m.decide(&next.is_zero()))? {
        return Err(m.unsupported("meets a NUL in a file"));
    }
    Ok(returns(int(result)))
}

/// The result, and how many characters were used. The format is the second argument.
fn scan(m: &mut Machine<'_>, text: &Value, a: &[Value], in_list: bool) -> Step<(i32, u64)> {
    let (format, mut arguments) = (m.text(&a[1])?, Arguments::after(m, a, 1, in_list));
    let (mut format, mut text, mut assigned) = (Format(&format), Cursor::new(m, text), 0);
    while let Some(directive) = format.next() {
        let outcome = match directive {
            b' ' | b'\t'..=b'\r' => text.skip_spaces().map(|()| Outcome::Matched)?,
            b'%' if format.take(b"%") => text.skip_spaces().and_then(|()| literal(&mut text, b'%'))?,
            b'%' => conversion(&mut text, &mut format, &mut arguments)?,
            _ => literal(&mut text, directive)?,
        };
        match outcome {
            Outcome::Matched => {}
            Outcome::Assigned => assigned += 1,
            Outcome::InputEnded if assigned == 0 => return Ok((-1, text.position)),
            Outcome::Mismatch | Outcome::InputEnded => break,
        }
    }
    Ok((assigned, text.position))
}

fn literal(text: &mut Cursor<'_, '_>, wanted: u8) -> Step<Outcome> {
    if text.take(|character| is(character, wanted))?.is_some() {
        return Ok(Outcome::Matched);
    }
    Ok(if text.sees(Term::is_zero)? { Outcome::InputEnded } else { Outcome::Mismatch })
}

fn conversion(
    text: &mut Cursor<'_, '_>,
    format: &mut Format<'_>,
    arguments: &mut Arguments<'_>,
) -> Step<Outcome> {
    let (assigns, width) = (!format.take(b"*"), format.number().filter(|&width| width > 0));
    let (length, conversion) = (format.length(), format.next().unwrap_or(b' '));
    if !matches!(conversion, b'c' | b'[' | b'n') {
        text.skip_spaces()?;
    }
    if conversion != b'n' && text.sees(Term::is_zero)? {
        return Ok(Outcome::InputEnded);
    }
    text.limit = width
        .or((conversion == b'c').then_some(1))
        .map_or(u64::MAX, |width| text.position + u64::from(width));
    let field = field(text, format, conversion, length)?;
    text.limit = u64::MAX;
    let Some(bytes) = field else {
        return Ok(Outcome::Mismatch);
    };
    if assigns {
        let target = arguments.next(text.m, POINTER_BYTES, true)?;
        store_bytes(text.m, &target, &bytes)?;
    }
    Ok(if assigns && conversion != b'n' { Outcome::Assigned } else { Outcome::Matched })
}

/// The bytes to store, if the input matches.
fn field(
    text: &mut Cursor<'_, '_>,
    format: &mut Format<'_>,
    conversion: u8,
    length: Length,
) -> Step<Option<Vec<Term>>> {
    let bytes = |value: Term| (0..value.width() / 8).map(|index| value.byte(index)).collect();
    let terminated =
        |characters: Vec<Term>| (!characters.is_empty()).then(|| [characters, vec![byte(0)]].concat());
    Ok(match (conversion, length) {
        (b'n', _) => Some(bytes(Term::constant(length.integer_bits(text.m), text.position.into()))),
        (b'd' | b'i' | b'u' | b'o' | b'x' | b'X', _) => {
            integer(text, conversion)?.map(|value| bytes(value.trunc(length.integer_bits(text.m))))
        }
        (b'f' | b'F' | b'e' | b'E' | b'g' | b'G' | b'a' | b'A', _) => float(text, length)?.map(bytes),
        (b'c', Length::Plain) => Some(text.take_while(|character| character.is_zero().not())?),
        (b's', Length::Plain) => {
            terminated(text.take_while(|character| character.is_zero().or(&is_space(character)).not())?)
        }
        (b'[', Length::Plain) if let Some(set) = scan_set(format) => {
            let members: Vec<u128> =
                (0..=u8::MAX).map(|value| (value != 0 && set.contains(value)).into()).collect();
            terminated(text.take_while(|character| Term::lookup(&members, 1, character))?)
        }
        _ => {
            return Err(text.m.unsupported(format!(
                "has a form of `%{}` that the model lacks",
                conversion.escape_ascii()
            )));
        }
    })
}

/// Standards and versions of glibc differ on a number that breaks off, such as `0x` or `1e+`. No test should
/// depend on one, so those inputs are left out, and reported.
fn refuse_if_broken_off(text: &mut Cursor<'_, '_>, broken_off: impl Fn(&Term) -> Term) -> Step<()> {
    if text.sees(broken_off)? {
        return Err(text.m.unsupported("reads a number that breaks off, where C libraries differ"));
    }
    Ok(())
}

/// Whether all that was read since `start` is a zero, perhaps with a sign.
fn is_bare_zero(text: &mut Cursor<'_, '_>, start: u64) -> Step<bool> {
    let end = std::mem::replace(&mut text.position, start);
    text.take_sign()?;
    let bare = text.position + 1 == end && text.take_word(b"0")?;
    text.position = end;
    Ok(bare)
}

fn integer(text: &mut Cursor<'_, '_>, conversion: u8) -> Step<Option<Term>> {
    let base = match conversion {
        b'i' => 0,
        b'o' => 8,
        b'x' | b'X' => 16,
        _ => 10,
    };
    let start = text.position;
    let value = number::integer(text, base, matches!(conversion, b'd' | b'i'))?;
    if matches!(base, 0 | 16) && is_bare_zero(text, start)? {
        refuse_if_broken_off(text, |character| is_any(character, b"xX"))?;
    }
    Ok(value)
}

fn float(text: &mut Cursor<'_, '_>, length: Length) -> Step<Option<Term>> {
    let width = match length {
        Length::Long => 64,
        Length::Longest => 80,
        _ => 32,
    };
    let start = text.position;
    let value = number::float(text, width)?;
    if value.is_some() {
        refuse_if_broken_off(text, |character| is_any(character, b"eEpPxXiI("))?;
    } else {
        // glibc doesn't put back the character at which a word breaks off.
        let end = std::mem::replace(&mut text.position, start);
        text.take_sign()?;
        let mut is_word = false;
        for word in [b"na", b"in"] {
            if !is_word && text.take_word(&word[..1])? {
                text.take_word(&word[1..])?;
                text.take(|character| character.is_zero().not())?;
                is_word = true;
            }
        }
        text.position = if is_word { text.position } else { end };
    }
    Ok(value)
}

/// The rest of `%[a-z]`. `None` if the bracket is not closed.
fn scan_set(format: &mut Format<'_>) -> Option<ByteSet> {
    let negated = format.take(b"^");
    let mut set = ByteSet::EMPTY;
    while set.is_empty() || !format.take(b"]") {
        let first = format.next()?;
        set = set | ByteSet::only(first);
        if let [b'-', last, rest @ ..] = format.0
            && *last != b']'
            && *last >= first
        {
            set = set | ByteSet::range(first, *last);
            format.0 = rest;
        }
    }
    Some(if negated { !set } else { set })
}
