//! Functions that can be evaluated but have no SMT encoding.
//!
//! The SMT solver sees each result as an unknown. What it proves impossible is therefore impossible, and a model
//! that it finds is checked by evaluation.

use rustc_apfloat::Float;
use rustc_apfloat::ieee::{Quad, X87DoubleExtended};

use super::{Op, Term, default_nan, float_from_f64, float_to_f64};

/// A function of up to three bit patterns, which its name identifies.
#[derive(Clone, Copy, Debug)]
pub struct Custom {
    pub name: &'static str,
    /// From the width of the result and the operands.
    pub compute: fn(u32, [u128; 3]) -> u128,
}

impl PartialEq for Custom {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Custom {}

impl std::hash::Hash for Custom {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

/// Most are the function of `math.h` on floats of 32 or 64 bits, as this machine's C library computes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Function {
    /// The float nearest to `digits * 10^exponent`, from unsigned digits and a signed exponent of 32 bits.
    Decimal,
    /// The same for `digits * 2^exponent`.
    Binary,
    Custom(&'static Custom),
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Atan2,
    Sinh,
    Cosh,
    Tanh,
    Exp,
    Exp2,
    Expm1,
    Log,
    Log2,
    Log10,
    Log1p,
    Pow,
    Hypot,
}

macro_rules! compute {
    ($function:expr, $a:expr, $b:expr) => {
        match $function {
            Function::Decimal | Function::Binary | Function::Custom(_) => $a,
            Function::Sin => $a.sin(),
            Function::Cos => $a.cos(),
            Function::Tan => $a.tan(),
            Function::Asin => $a.asin(),
            Function::Acos => $a.acos(),
            Function::Atan => $a.atan(),
            Function::Atan2 => $a.atan2($b),
            Function::Sinh => $a.sinh(),
            Function::Cosh => $a.cosh(),
            Function::Tanh => $a.tanh(),
            Function::Exp => $a.exp(),
            Function::Exp2 => $a.exp2(),
            Function::Expm1 => $a.exp_m1(),
            Function::Log => $a.ln(),
            Function::Log2 => $a.log2(),
            Function::Log10 => $a.log10(),
            Function::Log1p => $a.ln_1p(),
            Function::Pow => $a.powf($b),
            Function::Hypot => $a.hypot($b),
        }
    };
}

impl Function {
    pub(crate) fn apply(self, width: u32, [a, b, c]: [u128; 3]) -> u128 {
        let result: f64 = match self {
            Self::Decimal => return decimal(width, a, b as i32),
            Self::Binary => {
                return Term::parse_float(width, &format!("0x{a:x}p{}", (b as i32).clamp(-20_000, 20_000)))
                    .unwrap_or(0);
            }
            Self::Custom(custom) => return (custom.compute)(width, [a, b, c]) & super::mask(width),
            _ if width == 32 => compute!(self, f32::from_bits(a as u32), f32::from_bits(b as u32)).into(),
            _ => compute!(self, float_to_f64(width, a), float_to_f64(width, b)),
        };
        if result.is_nan() { default_nan(width) } else { float_from_f64(width, result) }
    }
}

fn decimal(width: u32, digits: u128, exponent: i32) -> u128 {
    // Both operands are exact here, so one operation rounds correctly.
    if width == 64 && digits < 1 << 53 && exponent.unsigned_abs() <= 22 {
        let (digits, scale) = (digits as f64, 10_u128.pow(exponent.unsigned_abs()) as f64);
        return if exponent < 0 { digits / scale } else { digits * scale }.to_bits().into();
    }
    Term::parse_float(width, &format!("{digits}e{}", exponent.clamp(-20_000, 20_000))).unwrap_or(0)
}

impl Term {
    /// `function` of its operands, with a result of `width` bits.
    pub fn apply(function: Function, width: u32, operands: &[Self]) -> Self {
        Self::float_operator(Op::Apply(function), width, operands)
    }

    /// The bits of the float nearest to an unsigned decimal number, or a hexadecimal one with its exponent.
    pub fn parse_float(width: u32, text: &str) -> Option<u128> {
        use rustc_apfloat::ieee::{Double, Single};
        let hexadecimal = text.contains(['x', 'X']);
        match width {
            32 if hexadecimal => text.parse().ok().map(Single::to_bits),
            32 => text.parse().ok().map(|value: f32| value.to_bits().into()),
            64 if hexadecimal => text.parse().ok().map(Double::to_bits),
            64 => text.parse().ok().map(|value: f64| value.to_bits().into()),
            80 => text.parse().ok().map(X87DoubleExtended::to_bits),
            _ => text.parse().ok().map(Quad::to_bits),
        }
    }
}
