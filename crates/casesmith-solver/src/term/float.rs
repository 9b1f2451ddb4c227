//! IEEE floats of 16, 32, 64 and 128 bits, and the x87's of 80.
//!
//! Arithmetic that gives a NaN always gives the x86's default one: payloads are not carried through.

use rustc_apfloat::ieee::{Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Float, FloatConvert, Round, Status};

use super::node::make;
use super::{FloatCmp, FloatOp, Op, Rounding, Term, mask, sign_bit, to_signed};

/// The layout of the float of some width.
#[derive(Clone, Copy)]
pub struct FloatFormat {
    pub exponent_bits: u32,
    /// With the leading bit, which only the x87 stores.
    pub precision: u32,
}

impl FloatFormat {
    pub fn of(width: u32) -> Self {
        let (exponent_bits, precision) = match width {
            16 => (5, 11),
            32 => (8, 24),
            64 => (11, 53),
            80 => (15, 64),
            _ => (15, 113),
        };
        Self { exponent_bits, precision }
    }
}

/// The sign, the whole exponent and the quiet bit.
pub fn default_nan(width: u32) -> u128 {
    mask(width) & !mask(FloatFormat::of(width).precision - 2)
}

/// Runs `$body` with `$float` as the type of that width.
macro_rules! with_format {
    ($width:expr, $float:ident => $body:expr) => {
        match $width {
            16 => {
                type $float = Half;
                $body
            }
            32 => {
                type $float = Single;
                $body
            }
            64 => {
                type $float = Double;
                $body
            }
            80 => {
                type $float = X87DoubleExtended;
                $body
            }
            _ => {
                type $float = Quad;
                $body
            }
        }
    };
}

/// The nearest float of `width` bits.
pub fn float_from_f64(width: u32, value: f64) -> u128 {
    match width {
        32 => (value as f32).to_bits().into(),
        64 => value.to_bits().into(),
        _ => convert(64, width, value.to_bits().into()),
    }
}

/// The nearest double to a float of `width` bits.
pub fn float_to_f64(width: u32, bits: u128) -> f64 {
    match width {
        32 => f32::from_bits(bits as u32).into(),
        64 => f64::from_bits(bits as u64),
        _ => f64::from_bits(convert(width, 64, bits) as u64),
    }
}

fn read<F: Float>(bits: u128) -> F {
    if F::BITS != 80 {
        return F::from_bits(bits);
    }
    // The x87's stored leading bit is taken to be the one that the exponent implies.
    let normal = bits >> 64 & 0x7fff != 0;
    F::from_bits(bits & !(1 << 63) | u128::from(normal) << 63)
}

fn write<F: Float>(value: F) -> u128 {
    if value.is_nan() { default_nan(F::BITS as u32) } else { value.to_bits() }
}

fn convert(from: u32, to: u32, bits: u128) -> u128 {
    // Every format fits in the widest, so this rounds once.
    let wide: Quad = with_format!(from, F => read::<F>(bits).convert(&mut false).value);
    with_format!(to, F => write::<F>(wide.convert(&mut false).value))
}

pub(super) fn apply(op: &Op, width: u32, from: u32, a: u128, b: u128) -> u128 {
    match op {
        Op::FloatNeg => a ^ sign_bit(width),
        Op::FloatAbs => a & !sign_bit(width),
        Op::FloatConvert => convert(from, width, a),
        Op::IntToFloat { signed: true } if width == 64 => (to_signed(a, from) as f64).to_bits().into(),
        Op::IntToFloat { signed: true } => {
            with_format!(width, F => write(F::from_i128(to_signed(a, from)).value))
        }
        Op::IntToFloat { signed: false } => with_format!(width, F => write(F::from_u128(a).value)),
        _ => in_hardware(op, from, a, b)
            .unwrap_or_else(|| with_format!(from, F => in_software::<F>(op, width, a, b))),
    }
}

/// A double has over twice the precision of a narrower float, so rounding through it is exact for these.
#[expect(clippy::float_cmp, reason = "this is the definition of the comparison")]
fn in_hardware(op: &Op, width: u32, a: u128, b: u128) -> Option<u128> {
    if width > 64 {
        return None;
    }
    let (a, b) = (float_to_f64(width, a), float_to_f64(width, b));
    let result = match op {
        Op::FloatIsNan => return Some(a.is_nan().into()),
        Op::FloatEq => return Some((a == b).into()),
        Op::FloatLess { or_equal } => return Some(if *or_equal { a <= b } else { a < b }.into()),
        Op::Float(FloatOp::Add) => a + b,
        Op::Float(FloatOp::Sub) => a - b,
        Op::Float(FloatOp::Mul) => a * b,
        Op::Float(FloatOp::Div) => a / b,
        Op::Float(FloatOp::Rem) => a % b,
        Op::FloatSqrt => a.sqrt(),
        _ => return None,
    };
    Some(if result.is_nan() { default_nan(width) } else { float_from_f64(width, result) })
}

fn in_software<F: Float>(op: &Op, width: u32, a: u128, b: u128) -> u128 {
    let (a, b) = (read::<F>(a), read::<F>(b));
    write(match op {
        Op::FloatIsNan => return a.is_nan().into(),
        Op::FloatEq => return (a == b).into(),
        Op::FloatLess { or_equal } => return if *or_equal { a <= b } else { a < b }.into(),
        Op::FloatToInt { signed } => {
            let (status, bits) = if *signed {
                let whole = a.to_i128(width as usize);
                (whole.status, whole.value as u128)
            } else {
                let whole = a.to_u128(width as usize);
                (whole.status, whole.value)
            };
            return if status.contains(Status::INVALID_OP) { sign_bit(width) } else { bits & mask(width) };
        }
        Op::Float(FloatOp::Add) => (a + b).value,
        Op::Float(FloatOp::Sub) => (a - b).value,
        Op::Float(FloatOp::Mul) => (a * b).value,
        Op::Float(FloatOp::Div) => (a / b).value,
        Op::Float(FloatOp::Rem) => a.c_fmod(b).value,
        Op::FloatRound(rounding) => {
            let mode = match rounding {
                Rounding::NearestEven => Round::NearestTiesToEven,
                Rounding::NearestAway => Round::NearestTiesToAway,
                Rounding::Up => Round::TowardPositive,
                Rounding::Down => Round::TowardNegative,
                Rounding::TowardZero => Round::TowardZero,
            };
            a.round_to_integral(mode).value
        }
        _ => square_root(a),
    })
}

/// Takes the root digit by digit, with a sticky last bit so that the conversion back rounds correctly.
fn square_root<F: Float>(value: F) -> F {
    if !value.is_finite_non_zero() || value.is_negative() {
        return if value.is_negative() && !value.is_zero() { F::NAN } else { value };
    }
    let precision = F::PRECISION as i32;
    let mut exponent = value.ilogb() - (precision - 1);
    let mut digits = value.scalbn(-exponent).to_u128(128).value;
    if exponent % 2 != 0 {
        (digits, exponent) = (digits << 1, exponent - 1);
    }
    let (pairs, extra_pairs) = (precision / 2 + 1, precision / 2 + 3);
    let (mut root, mut rest) = (0_u128, 0_u128);
    for pair in (-extra_pairs..pairs).rev() {
        rest = rest << 2 | if pair >= 0 { digits >> (2 * pair) & 3 } else { 0 };
        let trial = root << 2 | 1;
        root <<= 1;
        if rest >= trial {
            (root, rest) = (root | 1, rest - trial);
        }
    }
    F::from_u128(root | u128::from(rest != 0)).value.scalbn(exponent / 2 - extra_pairs)
}

impl Term {
    /// The nearest float of `width` bits.
    pub fn float(width: u32, value: f64) -> Self {
        Self::constant(width, float_from_f64(width, value))
    }

    pub fn float_binary(op: FloatOp, a: &Self, b: &Self) -> Self {
        debug_assert_eq!(a.width(), b.width());
        make(Op::Float(op), a.width(), &[a.clone(), b.clone()])
    }

    pub fn float_compare(predicate: FloatCmp, a: &Self, b: &Self) -> Self {
        use FloatCmp as P;
        debug_assert_eq!(a.width(), b.width());
        let test = |op, x: &Self, y: &Self| Self::float_operator(op, 1, &[x.clone(), y.clone()]);
        let less = |x, y| test(Op::FloatLess { or_equal: false }, x, y);
        let at_most = |x, y| test(Op::FloatLess { or_equal: true }, x, y);
        let unless = |opposite| Self::float_compare(opposite, a, b).not();
        match predicate {
            P::False => Self::bool(false),
            P::Oeq if a == b => a.float_is_nan().not(),
            P::Oeq => test(Op::FloatEq, a, b),
            P::Ogt => less(b, a),
            P::Oge => at_most(b, a),
            P::Olt => less(a, b),
            P::Ole => at_most(a, b),
            P::One => less(a, b).or(&less(b, a)),
            P::Ord => a.float_is_nan().or(&b.float_is_nan()).not(),
            P::Ueq => unless(P::One),
            P::Ugt => unless(P::Ole),
            P::Uge => unless(P::Olt),
            P::Ult => unless(P::Oge),
            P::Ule => unless(P::Ogt),
            P::Une => unless(P::Oeq),
            P::Uno => unless(P::Ord),
            P::True => Self::bool(true),
        }
    }

    /// As `copysign`.
    pub fn float_with_sign_of(&self, other: &Self) -> Self {
        let magnitude = self.float_abs();
        Self::ite(&other.extract(other.width() - 1, 1), &magnitude.float_neg(), &magnitude)
    }

    /// As `modf`: the fraction, and the whole part.
    pub fn float_parts(&self) -> [Self; 2] {
        let whole = self.float_round(Rounding::TowardZero);
        let is_whole = Self::float_compare(FloatCmp::Oeq, self, &whole);
        let fraction = Self::ite(&is_whole, &self.like(0), &Self::float_binary(FloatOp::Sub, self, &whole));
        [fraction.float_with_sign_of(self), whole]
    }

    pub fn float_is_nan(&self) -> Self {
        self.unary(Op::FloatIsNan, 1)
    }

    pub fn float_neg(&self) -> Self {
        match self.parts() {
            (Op::FloatNeg, [inner]) => inner.clone(),
            _ => self.unary(Op::FloatNeg, self.width()),
        }
    }

    pub fn float_abs(&self) -> Self {
        self.unary(Op::FloatAbs, self.width())
    }

    pub fn float_sqrt(&self) -> Self {
        self.unary(Op::FloatSqrt, self.width())
    }

    /// Rounds to a whole number, which stays a float.
    pub fn float_round(&self, rounding: Rounding) -> Self {
        self.unary(Op::FloatRound(rounding), self.width())
    }

    /// `fpext` and `fptrunc`.
    pub fn float_convert(&self, width: u32) -> Self {
        if width == self.width() { self.clone() } else { self.unary(Op::FloatConvert, width) }
    }

    pub fn int_to_float(&self, signed: bool, width: u32) -> Self {
        self.unary(Op::IntToFloat { signed }, width)
    }

    /// Rounds toward zero. A NaN or a value out of range gives only the top bit, as the x86 does for `int`.
    pub fn float_to_int(&self, signed: bool, width: u32) -> Self {
        self.unary(Op::FloatToInt { signed }, width)
    }

    fn unary(&self, op: Op, width: u32) -> Self {
        Self::float_operator(op, width, std::slice::from_ref(self))
    }
}
