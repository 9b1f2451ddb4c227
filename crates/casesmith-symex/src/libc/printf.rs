//! Formats as `printf` does, into symbolic characters or only into their number.
//!
//! Output to a stream needs only the number, which is a term, so logging costs no fork. Output to a buffer forks
//! on the length of each field.

use casesmith_llvm::{POINTER_BITS, POINTER_BYTES};

use super::float_text::float_text;
use super::format::{Arguments, Format, Length, Spec};
use super::{byte, non_null, scan, size};
use crate::machine::{Machine, Step};
use crate::term::{BinOp, Custom, Function, Op, Term, float_from_f64, float_to_f64, mask};
use crate::{Address, Value};

/// A wider field is refused, because each character is a term.
const WIDEST_FIELD: u32 = 60_000;

pub(super) struct Printed {
    /// Empty unless the text was asked for.
    pub text: Vec<Term>,
    pub count: Term,
}

pub(super) fn print(
    m: &mut Machine<'_>,
    format: &Value,
    arguments: Arguments<'_>,
    keeps_text: bool,
) -> Step<Printed> {
    let format = m.text(format)?;
    let mut format = Format(&format);
    let mut printer =
        Printer { m, arguments, keeps_text, printed: Printed { text: Vec::new(), count: size(0) } };
    while let Some(character) = format.next() {
        if character == b'%' && !format.take(b"%") {
            printer.conversion(&mut format)?;
        } else {
            printer.write(vec![byte(character)]);
        }
    }
    Ok(printer.printed)
}

struct Printer<'a, 'm> {
    m: &'a mut Machine<'m>,
    arguments: Arguments<'a>,
    keeps_text: bool,
    printed: Printed,
}

fn terms(text: &str) -> Vec<Term> {
    text.bytes().map(byte).collect()
}

impl Printer<'_, '_> {
    fn write(&mut self, text: Vec<Term>) {
        self.printed.count = self.printed.count.add(&size(text.len() as u64));
        if self.keeps_text {
            self.printed.text.extend(text);
        }
    }

    fn write_field(&mut self, spec: Spec, prefix: &str, body: Vec<Term>, may_pad_with_zeros: bool) {
        let missing = (spec.width as usize).saturating_sub(prefix.len() + body.len());
        let parts = if spec.has(b'-') {
            [terms(prefix), body, vec![byte(b' '); missing]]
        } else if spec.has(b'0') && may_pad_with_zeros {
            [terms(prefix), vec![byte(b'0'); missing], body]
        } else {
            [vec![byte(b' '); missing], terms(prefix), body]
        };
        self.write(parts.concat());
    }

    fn count_field(&mut self, spec: Spec, length: &Term) {
        let width = size(spec.width.into());
        self.printed.count = self.printed.count.add(&Term::ite(&length.ult(&width), &width, length));
    }

    fn argument(&mut self, bits: u32) -> Step<Term> {
        Ok(self.arguments.next(self.m, bits.next_power_of_two().max(32) / 8, false)?.term.zext(bits))
    }

    fn conversion(&mut self, format: &mut Format<'_>) -> Step<()> {
        let mut flags = 0;
        while let Some(bit) = Spec::FLAGS.iter().position(|&flag| format.take(&[flag])) {
            flags |= 1 << bit;
        }
        let width = if format.take(b"*") {
            let width = self.argument(32)?;
            let width = self.m.concretize(&width)? as i32;
            flags |= u8::from(width < 0);
            width.unsigned_abs()
        } else {
            format.number().unwrap_or(0)
        };
        let precision = match (format.take(b"."), format.take(b"*")) {
            (true, true) => self.argument(32)?,
            (true, false) => super::int(format.number().unwrap_or(0).min(i32::MAX as u32) as i32),
            (false, _) => super::int(-1),
        };
        let (length, conversion) = (format.length(), format.next().unwrap_or(b' '));
        // The precision of a string is a limit, which can stay symbolic.
        let known =
            if conversion == b's' { None } else { u32::try_from(self.m.concretize(&precision)? as i32).ok() };
        if width.max(known.unwrap_or(0)) > WIDEST_FIELD {
            return Err(self.m.unsupported(format!("prints a field wider than {WIDEST_FIELD} characters")));
        }
        let spec = Spec { conversion, flags, width, precision: known };
        match (conversion, length) {
            (b'd' | b'i' | b'u' | b'o' | b'x' | b'X', _) => {
                let value = self.argument(length.integer_bits(self.m))?;
                self.integer(spec, &value)
            }
            (b'f' | b'F' | b'e' | b'E' | b'g' | b'G' | b'a' | b'A', _) => self.float(spec, length),
            (b'c', Length::Plain) => {
                self.argument(8).map(|character| self.write_field(spec, "", vec![character], false))
            }
            (b's', Length::Plain) => self.string(spec, &precision.sext(POINTER_BITS)),
            (b'c', Length::Long) => {
                let character = self.argument(32).and_then(|wide| self.narrowed(&wide))?;
                self.write_field(spec, "", vec![character], false);
                Ok(())
            }
            (b's', Length::Long) => self.wide_string(spec, &precision.sext(POINTER_BITS)),
            (b'm', _) => {
                let errno = super::errno(self.m);
                let code = self.m.load(&errno, 4)?;
                let code = self.m.concretize(&code)? as i32;
                let message = std::io::Error::from_raw_os_error(code).to_string();
                self.write_field(
                    spec,
                    "",
                    terms(message.split(" (os error").next().unwrap_or_default()),
                    false,
                );
                Ok(())
            }
            (b'p', _) => self.pointer(spec),
            (b'n', _) => {
                let target = self.arguments.next(self.m, POINTER_BYTES, true)?;
                self.m.store(&target, Value::new(self.printed.count.trunc(length.integer_bits(self.m))))
            }
            _ => Err(self
                .m
                .unsupported(format!("has a form of `%{}` that the model lacks", conversion.escape_ascii()))),
        }
    }

    /// A negative precision is a limit that no string reaches.
    fn string(&mut self, spec: Spec, limit: &Term) -> Step<()> {
        let text = self.arguments.next(self.m, POINTER_BYTES, true)?;
        if non_null(self.m, &text)?.is_none() {
            // Undefined in C, but glibc does not crash.
            let shown = if self.m.decide(&limit.ult(&size(6)))? { "" } else { "(null)" };
            self.write_field(spec, "", terms(shown), false);
        } else if self.keeps_text {
            let characters = scan::characters(self.m, &text, Some(limit))?;
            self.write_field(spec, "", characters, false);
        } else {
            let length = scan::length(self.m, &text, Some(limit))?;
            self.count_field(spec, &length);
        }
        Ok(())
    }

    fn narrowed(&mut self, wide: &Term) -> Step<Term> {
        if self.m.decide(&wide.within(0, 127))? {
            return Ok(wide.trunc(8));
        }
        Err(self.m.unsupported("prints a wide character that is not ASCII, where C libraries differ"))
    }

    fn wide_string(&mut self, spec: Spec, limit: &Term) -> Step<()> {
        let (text, mut characters) = (self.arguments.next(self.m, POINTER_BYTES, true)?, Vec::new());
        while !self.m.decide(&scan::at_limit(Some(limit), characters.len() as u64))? {
            let wide = self.m.load(&text.plus(4 * characters.len() as u64), 4)?;
            if !self.m.decide(&wide.is_zero().not())? {
                break;
            }
            characters.push(self.narrowed(&wide)?);
        }
        self.write_field(spec, "", characters, false);
        Ok(())
    }

    fn pointer(&mut self, spec: Spec) -> Step<()> {
        let pointer = self.arguments.next(self.m, POINTER_BYTES, true)?;
        if non_null(self.m, &pointer)?.is_none() {
            self.write_field(spec, "", terms("(nil)"), false);
            return Ok(());
        }
        if !self.keeps_text {
            self.count_field(spec, &size(14));
            return Ok(());
        }
        // Twelve digits, as a usual address has, that differ wherever the pointers do.
        let address = match Address::decode(self.m.concretize(&pointer.term)? as u64) {
            Address::In { object, offset } => {
                (0x5500 << 32) + (u64::from(object.0) << 26).wrapping_add_signed(offset)
            }
            _ => self.m.concretize(&pointer.term)? as u64,
        };
        self.write_field(spec, "0x", terms(&format!("{address:x}")), false);
        Ok(())
    }

    fn integer(&mut self, spec: Spec, value: &Term) -> Step<()> {
        let (signed, alternate) = (matches!(spec.conversion, b'd' | b'i'), spec.has(b'#'));
        let (base, marker) = match spec.conversion {
            b'o' => (8, ""),
            b'x' => (16, "0x"),
            b'X' => (16, "0X"),
            _ => (10, ""),
        };
        let negative = value.slt(&value.like(0)).and(&Term::bool(signed));
        let magnitude = Term::ite(&negative, &value.neg(), value);
        let powers: Vec<Term> =
            (0..=mask(value.width()).ilog(base)).map(|power| value.like(base.pow(power))).collect();
        // The prefix, and the number of digits with leading zeros, if `digits` are significant.
        let layout = |negative: bool, digits: u32| {
            let prefix = match () {
                () if negative => "-",
                () if signed => spec.plus_sign(),
                () if alternate && digits > 0 => marker,
                () => "",
            };
            (prefix, spec.precision.unwrap_or(1).max(digits + u32::from(alternate && base == 8)) as usize)
        };
        if !self.keeps_text {
            let length = |digits| {
                let total =
                    |negative| size((layout(negative, digits).0.len() + layout(negative, digits).1) as u64);
                Term::ite(&negative, &total(true), &total(false))
            };
            let longer = |shorter, (digits, power): (u32, &Term)| {
                Term::ite(&magnitude.ult(power), &shorter, &length(digits))
            };
            self.count_field(spec, &(1..).zip(&powers).fold(length(0), longer));
            return Ok(());
        }
        let negative = !self.m.decide(&negative.not())?;
        let magnitude = if negative { value.neg() } else { value.clone() };
        // Zero has the layout of one digit, except in a few odd formats.
        let mut digits = usize::from(layout(false, 0) == layout(false, 1));
        while digits < powers.len() && !self.m.decide(&magnitude.ult(&powers[digits]))? {
            digits += 1;
        }
        let (prefix, shown) = layout(negative, digits as u32);
        let mut body = vec![byte(b'0'); shown - digits];
        body.extend(powers[..digits].iter().rev().map(|power| {
            let digit =
                Term::binary(BinOp::URem, &Term::binary(BinOp::UDiv, &magnitude, power), &value.like(base))
                    .trunc(8);
            let letters = if spec.conversion == b'X' { b'A' } else { b'a' };
            Term::ite(&digit.ult(&byte(10)), &digit.add(&byte(b'0')), &digit.add(&byte(letters - 10)))
        }));
        self.write_field(spec, prefix, body, spec.precision.is_none());
        Ok(())
    }

    fn float(&mut self, spec: Spec, length: Length) -> Step<()> {
        static PRINTED_LENGTH: Custom = Custom {
            name: "printed length",
            compute: |_, [value, letters, precision]| {
                let precision = u32::try_from(precision as i32).ok();
                let spec =
                    Spec { conversion: letters as u8, flags: (letters >> 8) as u8, width: 0, precision };
                let (prefix, body) = float_text(f64::from_bits(value as u64), spec);
                (prefix.len() + body.len()) as u128
            },
        };
        let value = self.argument(if length == Length::Longest { 80 } else { 64 })?;
        if !self.keeps_text {
            let letters = Term::constant(16, u128::from(spec.flags) << 8 | u128::from(spec.conversion));
            let operands =
                [value.float_convert(64), letters, super::int(spec.precision.map_or(-1, u32::cast_signed))];
            self.count_field(
                spec,
                &Term::apply(Function::Custom(&PRINTED_LENGTH), 32, &operands).zext(POINTER_BITS),
            );
            return Ok(());
        }
        let bits = self.sample(&value)?;
        let number = float_to_f64(value.width(), bits);
        if value.width() == 80
            && (float_from_f64(80, number) != bits || spec.conversion.eq_ignore_ascii_case(&b'a'))
        {
            return Err(self.m.unsupported("prints a long double that needs more than a double"));
        }
        let (prefix, body) = float_text(number, spec);
        self.write_field(spec, &prefix, terms(&body), number.is_finite());
        Ok(())
    }

    /// Digits can't be terms, so a float that is an input takes a few telling values, and any other takes one.
    fn sample(&mut self, value: &Term) -> Step<u128> {
        // A plain one, one that needs 17 digits, and the longest of each width.
        const SAMPLES: [f64; 4] = [1.5, 0.1 + 0.2, f32::MIN as f64, f64::MIN];
        let is_input = match value.parts() {
            (Op::FloatConvert, [narrow]) => narrow.as_var().is_some(),
            _ => value.as_var().is_some(),
        };
        for bits in SAMPLES.iter().filter(|_| is_input).map(|&sample| float_from_f64(value.width(), sample)) {
            if self.m.decide(&value.equals(&value.like(bits)))? {
                return Ok(bits);
            }
        }
        self.m.pin(value, "prints a symbolic float into a string")
    }
}
