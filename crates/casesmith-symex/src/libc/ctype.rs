//! `ctype.h`: the functions, and the tables that glibc's macros index. Also the "C" locale's conventions.

use casesmith_llvm::POINTER_BYTES;

use super::row::{Row, modelled};
use super::{int, returns, returns_pointer};
use crate::machine::{Machine, Return, Step};
use crate::term::Term;
use crate::{ErrorKind, Value};

// The bits of glibc's class table on a little-endian machine.
const UPPER: u16 = 0x100;
const LOWER: u16 = 0x200;
const ALPHA: u16 = 0x400;
const DIGIT: u16 = 0x800;
const XDIGIT: u16 = 0x1000;
const SPACE: u16 = 0x2000;
const PRINT: u16 = 0x4000;
const GRAPH: u16 = 0x8000;
const BLANK: u16 = 1;
const CNTRL: u16 = 2;
const PUNCT: u16 = 4;
const ALNUM: u16 = 8;

/// The ranges of the characters in each class.
const CLASSES: [(u16, &[(u8, u8)]); 12] = [
    (UPPER, &[(b'A', b'Z')]),
    (LOWER, &[(b'a', b'z')]),
    (ALPHA, &[(b'A', b'Z'), (b'a', b'z')]),
    (DIGIT, &[(b'0', b'9')]),
    (XDIGIT, &[(b'0', b'9'), (b'A', b'F'), (b'a', b'f')]),
    (SPACE, &[(b'\t', b'\r'), (b' ', b' ')]),
    (PRINT, &[(b' ', b'~')]),
    (GRAPH, &[(b'!', b'~')]),
    (BLANK, &[(b'\t', b'\t'), (b' ', b' ')]),
    (CNTRL, &[(0, 0x1f), (0x7f, 0x7f)]),
    (PUNCT, &[(b'!', b'/'), (b':', b'@'), (b'[', b'`'), (b'{', b'~')]),
    (ALNUM, &[(b'0', b'9'), (b'A', b'Z'), (b'a', b'z')]),
];

pub(super) const ROWS: &[Row] = &[
    modelled("isupper (number)", classify::<UPPER>),
    modelled("islower (number)", classify::<LOWER>),
    modelled("isalpha (number)", classify::<ALPHA>),
    modelled("isdigit (number)", classify::<DIGIT>),
    modelled("isxdigit (number)", classify::<XDIGIT>),
    modelled("isspace (number)", classify::<SPACE>),
    modelled("isprint (number)", classify::<PRINT>),
    modelled("isgraph (number)", classify::<GRAPH>),
    modelled("isblank (number)", classify::<BLANK>),
    modelled("iscntrl (number)", classify::<CNTRL>),
    modelled("ispunct (number)", classify::<PUNCT>),
    modelled("isalnum (number)", classify::<ALNUM>),
    modelled("isascii (number)", |_, a| Ok(returns(a[0].term.within(0, 127).zext(32)))),
    modelled("toascii (number)", |_, a| Ok(returns(a[0].term.zext(7).zext(32)))),
    modelled("tolower _tolower (number)", |_, a| Ok(returns(lower(&as_tabled(&a[0].term.zext(32)))))),
    modelled("toupper _toupper (number)", |_, a| Ok(returns(upper(&as_tabled(&a[0].term.zext(32)))))),
    modelled("__ctype_b_loc ()", |m, _| {
        table(m, ["the table of character classes", "__ctype_b"], 2, class_bits)
    }),
    modelled("__ctype_tolower_loc ()", |m, _| {
        table(m, ["tolower's table", "__ctype_tolower"], 4, |c| lower(&as_tabled(c)))
    }),
    modelled("__ctype_toupper_loc ()", |m, _| {
        table(m, ["toupper's table", "__ctype_toupper"], 4, |c| upper(&as_tabled(c)))
    }),
    modelled("__ctype_get_mb_cur_max ()", |_, _| Ok(returns(super::size(1)))),
    modelled("setlocale (number text)", setlocale),
    modelled("localeconv ()", localeconv),
];

fn in_class(character: &Term, class: u16) -> Term {
    let ranges = CLASSES.iter().filter(|entry| entry.0 == class).flat_map(|entry| entry.1);
    ranges.fold(Term::bool(false), |any, &(first, last)| any.or(&character.within(first.into(), last.into())))
}

pub(super) fn is_space(character: &Term) -> Term {
    in_class(character, SPACE)
}

pub(super) fn lower(character: &Term) -> Term {
    Term::ite(&in_class(character, UPPER), &character.add(&character.like(32)), character)
}

fn upper(character: &Term) -> Term {
    Term::ite(&in_class(character, LOWER), &character.sub(&character.like(32)), character)
}

/// glibc's tables map a negative `char` other than `EOF` to its unsigned value.
fn as_tabled(character: &Term) -> Term {
    Term::ite(&character.within(-128_i128 as u128, -2_i128 as u128), &character.add(&int(256)), character)
}

fn class_bit(character: &Term, class: u16) -> Term {
    Term::ite(&in_class(character, class), &int(class.into()), &int(0))
}

fn class_bits(character: &Term) -> Term {
    CLASSES.iter().fold(int(0), |bits, entry| bits.or(&class_bit(character, entry.0)))
}

fn classify<const CLASS: u16>(m: &mut Machine<'_>, a: &[Value]) -> Step<Return> {
    let character = a[0].term.zext(32);
    let in_table = character.within(-128_i128 as u128, 255);
    m.require(&in_table, ErrorKind::OutOfBounds, "is given a value that is no character")?;
    Ok(returns(class_bit(&character, CLASS)))
}

/// A pointer to a pointer to entry 0 of a table that runs from -128 to 255.
fn table(
    m: &mut Machine<'_>,
    [name, pointer]: [&'static str; 2],
    bytes: usize,
    entry: fn(&Term) -> Term,
) -> Step<Return> {
    static TABLES: std::sync::Mutex<Vec<(&str, Vec<u8>)>> = std::sync::Mutex::new(Vec::new());
    let table = m.library_object(name, false, || {
        // Each path makes its own object, and computing the entries takes a millisecond.
        let mut tables = TABLES.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        if let Some(known) = tables.iter().find(|known| known.0 == name) {
            return known.1.clone();
        }
        let value = |character| entry(&int(character)).as_const().unwrap_or(0).to_le_bytes();
        let contents: Vec<u8> =
            (-128..256).flat_map(|character| value(character).into_iter().take(bytes)).collect();
        tables.push((name, contents.clone()));
        contents
    });
    let pointer = m.library_object(pointer, true, || vec![0; POINTER_BYTES as usize]);
    m.store(&pointer, table.plus(128 * bytes as u64))?;
    Ok(Return::Value(pointer))
}

/// Only the "C" locale exists.
fn setlocale(m: &mut Machine<'_>, a: &[Value]) -> Step<Return> {
    if let Some(name) = super::non_null(m, &a[1])?
        && !matches!(&m.text(name)?[..], b"C" | b"POSIX")
    {
        return Err(m.unsupported("selects a locale other than \"C\""));
    }
    Ok(returns_pointer(Some(m.library_object("the locale's name", false, || b"C\0".to_vec()))))
}

/// `struct lconv` is ten strings, of which only the decimal point is not empty, and then `CHAR_MAX`s.
fn localeconv(m: &mut Machine<'_>, _: &[Value]) -> Step<Return> {
    let point = m.library_object("the decimal point", false, || b".\0".to_vec());
    let conventions = m.library_object("the locale's conventions", true, || vec![127; 96]);
    for field in 0..10 {
        m.store(&conventions.plus(u64::from(POINTER_BYTES) * field), point.plus((field > 0).into()))?;
    }
    Ok(Return::Value(conventions))
}
