//! `strtol`, `strtod` and their kin. They fork on the shape of the number, and its digits stay symbolic.

use casesmith_llvm::POINTER_BITS;

use super::cursor::{Cursor, is_digit};
use super::row::{Row, modelled};
use super::{EINVAL, ERANGE, int, is, non_null, returns, set_errno_if};
use crate::Value;
use crate::machine::{Machine, Return, Step};
use crate::term::{FloatCmp, FloatFormat, Function, Term, default_nan, mask};

pub(super) const ROWS: &[Row] = &[
    modelled("strtol strtoll strtoimax strtoq (text out number)", |m, a| to_integer(m, a, true)),
    modelled("strtoul strtoull strtoumax strtouq (text out number)", |m, a| to_integer(m, a, false)),
    modelled("atoi (text)", |m, a| convert(m, &a[0], &Value::null(), 32, |text| integer(text, 10, true))),
    modelled("atol atoll (text)", |m, a| {
        convert(m, &a[0], &Value::null(), POINTER_BITS, |text| integer(text, 10, true))
    }),
    modelled("strtof strtof32 (text out)", |m, a| convert(m, &a[0], &a[1], 32, |text| float(text, 32))),
    modelled("strtod strtof64 strtof32x (text out)", |m, a| {
        convert(m, &a[0], &a[1], 64, |text| float(text, 64))
    }),
    modelled("strtold strtof64x (text out)", |m, a| convert(m, &a[0], &a[1], 80, |text| float(text, 80))),
    modelled("atof (text)", |m, a| convert(m, &a[0], &Value::null(), 64, |text| float(text, 64))),
];

fn to_integer(m: &mut Machine<'_>, a: &[Value], signed: bool) -> Step<Return> {
    let base = a[2].term.zext(32);
    if !m.decide(&base.is_zero().or(&base.within(2, 36)))? {
        set_errno_if(m, &Term::bool(true), EINVAL)?;
        return Ok(returns(super::size(0)));
    }
    let base = m.concretize(&base)? as u32;
    convert(m, &a[0], &a[1], POINTER_BITS, |text| integer(text, base, signed))
}

fn convert(
    m: &mut Machine<'_>,
    text: &Value,
    end: &Value,
    width: u32,
    read: impl Fn(&mut Cursor<'_, '_>) -> Step<Option<Term>>,
) -> Step<Return> {
    let mut cursor = Cursor::new(m, text);
    cursor.skip_spaces()?;
    let value = read(&mut cursor)?;
    let used = if value.is_some() { cursor.position } else { 0 };
    if let Some(end) = non_null(m, end)? {
        m.store(end, text.plus(used))?;
    }
    Ok(returns(value.map_or(Term::constant(width, 0), |value| value.trunc(width))))
}

/// Takes `0x` if what follows passes the test.
fn take_hex_prefix(text: &mut Cursor<'_, '_>, follows: fn(&mut Cursor<'_, '_>) -> Step<bool>) -> Step<bool> {
    let start = text.position;
    let taken = text.take_word(b"0x")? && follows(text)?;
    text.position = if taken { start + 2 } else { start };
    Ok(taken)
}

/// Takes C23's `0b`, if a digit follows.
fn take_binary_prefix(text: &mut Cursor<'_, '_>) -> Step<bool> {
    let start = text.position;
    let taken = text.take_word(b"0b")? && text.sees(|character| is_digit(character, 2))?;
    text.position = if taken { start + 2 } else { start };
    Ok(taken)
}

fn sees_hex_digit(text: &mut Cursor<'_, '_>) -> Step<bool> {
    text.sees(|character| is_digit(character, 16))
}

fn horner(digits: &[Term], base: u32, width: u32) -> Term {
    let base = Term::constant(width, base.into());
    digits.iter().fold(base.like(0), |number, digit| number.mul(&base).add(&digit.zext(width)))
}

/// The digits as a number of `width` bits, and whether they are too many for it.
fn accumulate(digits: &[Term], base: u32, width: u32) -> (Term, Term) {
    let (safe, rest) = digits.split_at(digits.len().min(mask(width).ilog(base.into()) as usize));
    rest.iter().fold((horner(safe, base, width), Term::bool(false)), |(number, too_large), digit| {
        let wide = horner(&[number, digit.clone()], base, width + 8);
        (wide.trunc(width), too_large.or(&wide.like(mask(width)).ult(&wide)))
    })
}

/// Reads a `long` or an `unsigned long`, and sets `errno` if it is out of range. Base 0 goes by the prefix.
pub(super) fn integer(text: &mut Cursor<'_, '_>, base: u32, signed: bool) -> Step<Option<Term>> {
    let negative = text.take_sign()?;
    let base = match base {
        0 | 16 if take_hex_prefix(text, sees_hex_digit)? => 16,
        0 | 2 if text.m.running()?.linker_name.starts_with("__isoc23_") && take_binary_prefix(text)? => 2,
        0 if text.sees(|character| is(character, b'0'))? => 8,
        0 => 10,
        _ => base,
    };
    let digits = text.take_digits(base)?;
    if digits.is_empty() {
        return Ok(None);
    }
    let call = text.m.running()?;
    let gives_long =
        call.result_bits[0] == 8 * text.m.pointer_bytes() as u32 && call.spec.name.contains("to");
    let bits = if gives_long { call.result_bits[0] } else { POINTER_BITS };
    let (magnitude, too_large) = accumulate(&digits, base, bits);
    let extreme = if signed {
        magnitude.like(mask(bits - 1)).add(&negative.zext(bits))
    } else {
        magnitude.like(mask(bits))
    };
    let out_of_range = too_large.or(&extreme.ult(&magnitude));
    set_errno_if(text.m, &out_of_range, ERANGE)?;
    Ok(Some(
        Term::ite(&out_of_range, &extreme, &Term::ite(&negative, &magnitude.neg(), &magnitude))
            .zext(POINTER_BITS),
    ))
}

/// Reads a float of `width` bits, and sets `errno` if it is out of range.
pub(super) fn float(text: &mut Cursor<'_, '_>, width: u32) -> Step<Option<Term>> {
    let negative = text.take_sign()?;
    let magnitude = if text.take_word(b"inf")? {
        text.take_word(b"inity")?;
        Some(Term::float(width, f64::INFINITY))
    } else if text.take_word(b"nan")? {
        let payload = payload(text)? & mask(FloatFormat::of(width).precision - 2);
        Some(Term::constant(width, default_nan(width) | payload).float_abs())
    } else {
        finite(text, width)?
    };
    Ok(magnitude.map(|magnitude| Term::ite(&negative, &magnitude.float_neg(), &magnitude)))
}

/// The number in the brackets of `nan(0x12)`, or zero.
fn payload(text: &mut Cursor<'_, '_>) -> Step<u128> {
    let start = text.position;
    if !text.take_word(b"(")? {
        return Ok(0);
    }
    let inside = text.take_while(|character| is_digit(character, 36).or(&is(character, b'_')))?;
    let end = text.position;
    if !text.take_word(b")")? {
        text.position = start;
        return Ok(0);
    }
    text.position = start + 1;
    let number =
        if inside.is_empty() { None } else { integer(text, 0, false)?.filter(|_| text.position == end) };
    text.position = end + 1;
    number.map_or(Ok(0), |number| text.m.concretize(&number))
}

fn finite(text: &mut Cursor<'_, '_>, width: u32) -> Step<Option<Term>> {
    let hexadecimal = take_hex_prefix(text, |text| text.take_word(b".").and_then(|_| sees_hex_digit(text)))?;
    let (base, marker, per_digit, function) =
        if hexadecimal { (16, b"p", 4, Function::Binary) } else { (10, b"e", 1, Function::Decimal) };
    let mut digits = text.take_digits(base)?;
    let whole_digits = digits.len();
    if text.take_word(b".")? {
        digits.extend(text.take_digits(base)?);
    }
    if digits.is_empty() {
        return Ok(None);
    }
    let exponent = exponent(text, marker)?.sub(&int(per_digit * (digits.len() - whole_digits) as i32));
    let power = exponent.clone();
    let value = if digits.len() <= u128::MAX.ilog(base.into()) as usize {
        let bits = if digits.len() <= 15 { 64 } else { 128 };
        Term::apply(function, width, &[horner(&digits, base, bits), exponent])
    } else {
        let mut pin = |term: &Term| text.m.pin(term, "reads more digits than fit 128 bits");
        let spelt: String =
            digits.iter().map(|digit| Ok(format!("{:x}", pin(digit)?))).collect::<Step<_>>()?;
        let exponent = pin(&exponent)? as i32;
        let literal =
            if hexadecimal { format!("0x{spelt}p{exponent}") } else { format!("{spelt}e{exponent}") };
        Term::constant(width, Term::parse_float(width, &literal).unwrap_or(0))
    };
    let all_zero = digits.iter().fold(Term::bool(true), |all, digit| all.and(&digit.is_zero()));
    let least_normal =
        value.like(if width == 80 { 3 << 63 } else { 1 << (FloatFormat::of(width).precision - 1) });
    let mut underflows = Term::float_compare(FloatCmp::Olt, &value, &least_normal).and(&all_zero.not());
    // A subnormal result that is exact is no error, and only hexadecimal digits give one in few characters.
    if hexadecimal && width <= 64 && digits.len() <= 28 {
        let precise = Term::apply(function, 128, &[horner(&digits, base, 128), power]);
        underflows = underflows.and(&value.float_convert(128).equals(&precise).not().or(&value.is_zero()));
    }
    set_errno_if(text.m, &value.equals(&Term::float(width, f64::INFINITY)).or(&underflows), ERANGE)?;
    Ok(Some(value))
}

/// The exponent if one follows, and otherwise zero. A huge one is cut to one that is still out of every range.
fn exponent(text: &mut Cursor<'_, '_>, marker: &[u8]) -> Step<Term> {
    let start = text.position;
    if text.take_word(marker)? {
        let (negative, digits) = (text.take_sign()?, text.take_digits(10)?);
        if !digits.is_empty() {
            let (magnitude, too_large) = accumulate(&digits, 10, 24);
            let magnitude = Term::ite(&too_large, &magnitude.like(mask(24)), &magnitude).zext(32);
            return Ok(Term::ite(&negative, &magnitude.neg(), &magnitude));
        }
    }
    text.position = start;
    Ok(int(0))
}
