//! Integers, floats and imaginary numbers.

use std::fmt::Write;

use crate::Feature;
use crate::valid::Generator;
use crate::valid::decide::alt;
use crate::valid::layout::Last;

/// Widths at which an integer outgrows a machine type, a digit of CPython's, or a float's precision.
const BOUNDARY_BITS: [u32; 12] = [7, 8, 15, 16, 30, 31, 32, 53, 63, 64, 100, 127];
/// CPython refuses a decimal literal of more than 4,300 digits.
const LONG_LENGTHS: [usize; 5] = [25, 90, 310, 641, 4300];
/// `repr` has the same limit on what it prints.
const MOST_PRINTABLE_HEX_DIGITS: usize = 3571;

#[rustfmt::skip]
const BOUNDARY_FLOATS: &[&str] = &[
    "1e308", "1e309", "1.7976931348623157e308", "5e-324", "1e-400", "2.2250738585072014e-308", "9007199254740993.0",
    "0.1000000000000000055511151231257827", "1e16", "1e22", "0e999999999999", "1e999999999999",
];

#[derive(Clone, Copy)]
enum Magnitude {
    Digit,
    Medium,
    Zeros,
    Boundary,
    Long,
    Huge,
}

impl Generator<'_> {
    pub(in crate::valid) fn integer(&mut self) {
        self.gap("0", true);
        let radix = self.choose([
            alt(10, 16),
            alt(16, 3).needs(Feature::NumberBase),
            alt(8, 1).needs(Feature::NumberBase),
            alt(2, 1).needs(Feature::NumberBase),
        ]);
        let magnitude = self.choose([
            alt(Magnitude::Digit, 100),
            alt(Magnitude::Medium, 40),
            alt(Magnitude::Zeros, 3).needs(Feature::NumberBase),
            alt(Magnitude::Boundary, 30).needs(Feature::BoundaryNumber),
            alt(Magnitude::Long, 3).needs(Feature::BoundaryNumber),
            // A postponed annotation is printed in decimal.
            alt(Magnitude::Huge, 12)
                .needs(Feature::HugeInteger)
                .when(radix == 16 && !self.futures.annotations),
        ]);
        if matches!(magnitude, Magnitude::Huge) {
            self.used.insert(Feature::BoundaryNumber);
        }
        let token_start = self.out.text.len();
        self.radix_prefix(radix);
        let start = self.out.text.len();
        match magnitude {
            Magnitude::Digit => self.value_up_to(9, radix),
            Magnitude::Medium => self.value_up_to(99_999, radix),
            Magnitude::Zeros => self.out.text.push_str("000"),
            Magnitude::Boundary => {
                let power = 1_u128 << self.source.pick(&BOUNDARY_BITS);
                let value = power - 1 + self.source.below(3) as u128;
                self.value(value, radix);
            }
            Magnitude::Long => {
                let length = *self.source.pick(&LONG_LENGTHS);
                let length = if radix == 16 { length.min(MOST_PRINTABLE_HEX_DIGITS) } else { length };
                self.out.text.extend(std::iter::repeat_n('1', length));
            }
            Magnitude::Huge => self.out.text.extend(std::iter::repeat_n('f', MOST_PRINTABLE_HEX_DIGITS + 1)),
        }
        self.underscores(start, radix != 10);
        let last = match radix {
            _ if radix == 16 || &self.out.text[token_start..] == "0" => Last::OpenNumber,
            10 => Last::Digits,
            _ => Last::Number,
        };
        self.out.ended(last, true);
    }

    fn radix_prefix(&mut self, radix: u32) {
        let spellings = match radix {
            16 => ["0x", "0X", "0x0"],
            8 => ["0o", "0O", "0o0"],
            2 => ["0b", "0B", "0b0"],
            _ => return,
        };
        self.push_one_of(&spellings);
    }

    fn value_up_to(&mut self, most: u64, radix: u32) {
        let value = self.source.integer(most);
        self.value(value.into(), radix);
    }

    fn value(&mut self, value: u128, radix: u32) {
        let text = &mut self.out.text;
        _ = match radix {
            16 if self.source.flip(0.5) => write!(text, "{value:X}"),
            16 => write!(text, "{value:x}"),
            8 => write!(text, "{value:o}"),
            2 => write!(text, "{value:b}"),
            _ => write!(text, "{value}"),
        };
    }

    /// Perhaps puts underscores between the digits from `start` on, and before the first if it follows a prefix.
    fn underscores(&mut self, start: usize, prefixed: bool) {
        let first = start + usize::from(!prefixed);
        let end = self.out.text.len();
        if first < end && self.maybe(Feature::NumberUnderscore, 0.3) {
            let stride = self.source.between(1, 3).min(end - first);
            for position in (first..=end - stride).rev().step_by(stride).take(40) {
                self.out.text.insert(position, '_');
            }
        }
    }

    fn digits(&mut self) {
        let start = self.out.text.len();
        self.push_one_of(&["0", "1", "5", "10", "00", "09", "123", "2500"]);
        self.underscores(start, false);
    }

    pub(in crate::valid) fn float(&mut self) {
        self.float_digits(false);
        self.out.ended(Last::Number, true);
    }

    pub(in crate::valid) fn imaginary(&mut self) {
        self.float_digits(true);
        self.out.text.push(*self.source.pick(&['j', 'J']));
        self.out.ended(Last::Number, true);
    }

    /// `1.5`, `1.`, `.5` or `1e5`, and `1` too if it `may_be_whole`.
    fn float_digits(&mut self, may_be_whole: bool) {
        if self.maybe(Feature::BoundaryNumber, 0.25) {
            self.gap("0", true);
            self.push_one_of(BOUNDARY_FLOATS);
            return;
        }
        let (whole, point, fraction) = *self.source.pick(&[
            (true, true, true),
            (true, true, false),
            (false, true, true),
            (true, false, false),
        ]);
        self.gap(if whole { "0" } else { "." }, true);
        if whole {
            self.digits();
        }
        if point {
            self.out.text.push('.');
        }
        if fraction {
            self.digits();
        }
        if !point && !may_be_whole || self.source.flip(0.2) {
            self.push_one_of(&["e", "E", "e-", "e+", "E-", "E+"]);
            self.digits();
        }
    }
}
