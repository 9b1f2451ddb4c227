//! Reads the format strings of `printf` and `scanf`, and fetches the arguments that they name.

use crate::Value;
use crate::machine::{Machine, Step};

/// The variable arguments of a call.
pub(super) enum Arguments<'a> {
    Passed(&'a [Value]),
    /// A `va_list`.
    List(&'a Value),
}

impl<'a> Arguments<'a> {
    /// Those that follow the format at index `format`: in the call itself, or in the `va_list` there.
    pub fn after(m: &Machine<'_>, all: &'a [Value], format: usize, in_list: bool) -> Self {
        if in_list {
            Self::List(&all[format + 1])
        } else {
            Self::Passed(all.get(format + 1..m.argument_count()).unwrap_or_default())
        }
    }

    pub fn next(&mut self, m: &mut Machine<'_>, bytes: u32, is_pointer: bool) -> Step<Value> {
        match self {
            Self::List(list) => m.next_argument(list, bytes, is_pointer),
            Self::Passed(values) => values
                .split_off_first()
                .cloned()
                .ok_or_else(|| m.unsupported("has a format that needs more arguments than the call passes")),
        }
    }
}

/// The part of a format that is still to be read.
pub(super) struct Format<'a>(pub &'a [u8]);

impl Format<'_> {
    pub fn next(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }

    pub fn take(&mut self, wanted: &[u8]) -> bool {
        self.0.strip_prefix(wanted).inspect(|rest| self.0 = rest).is_some()
    }

    /// Saturates.
    pub fn number(&mut self) -> Option<u32> {
        let (digits, rest) = self.0.split_at(self.0.iter().take_while(|byte| byte.is_ascii_digit()).count());
        self.0 = rest;
        digits
            .iter()
            .map(|digit| u32::from(digit - b'0'))
            .reduce(|number, digit| number.saturating_mul(10).saturating_add(digit))
    }

    pub fn length(&mut self) -> Length {
        let modifiers: [(&[u8], Length); 9] = [
            (b"hh", Length::Char),
            (b"h", Length::Short),
            (b"ll", Length::Longest),
            (b"L", Length::Longest),
            (b"q", Length::Longest),
            (b"l", Length::Long),
            (b"j", Length::Longest),
            (b"z", Length::Long),
            (b"t", Length::Long),
        ];
        modifiers
            .into_iter()
            .find(|modifier| self.take(modifier.0))
            .map_or(Length::Plain, |modifier| modifier.1)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Length {
    Char,
    Short,
    Plain,
    Long,
    /// `long long` or `long double`.
    Longest,
}

impl Length {
    pub fn integer_bits(self, m: &Machine<'_>) -> u32 {
        match self {
            Self::Char => 8,
            Self::Short => 16,
            Self::Plain => 32,
            Self::Long => 8 * m.pointer_bytes() as u32,
            Self::Longest => 64,
        }
    }
}

/// One conversion of `printf`.
#[derive(Clone, Copy)]
pub(super) struct Spec {
    pub conversion: u8,
    /// Bit `n` is set if character `n` of [`Spec::FLAGS`] was given.
    pub flags: u8,
    pub width: u32,
    pub precision: Option<u32>,
}

impl Spec {
    pub const FLAGS: &'static [u8] = b"-+ #0'";

    pub fn has(self, flag: u8) -> bool {
        Self::FLAGS.iter().position(|&known| known == flag).is_some_and(|bit| self.flags >> bit & 1 == 1)
    }

    /// What stands before a number that is not negative.
    pub fn plus_sign(self) -> &'static str {
        [(b'+', "+"), (b' ', " ")].into_iter().find(|sign| self.has(sign.0)).map_or("", |sign| sign.1)
    }
}
