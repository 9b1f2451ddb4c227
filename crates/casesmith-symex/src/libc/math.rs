//! `math.h`, and the arithmetic of `stdlib.h` and `arpa/inet.h`. None of them sets `errno`.

use super::{LibraryFunction, int, returns};
use crate::machine::{Machine, Return, Step};
use crate::term::{
    BinOp, Custom, FloatCmp, FloatFormat, FloatOp, Function, Rounding, Term, float_from_f64, float_to_f64,
    sign_bit,
};
use crate::{ErrorKind, Value};

pub(super) fn function(name: &str) -> Option<LibraryFunction> {
    // `sinf` and `sinl` are `sin`: the argument has the width.
    integer(name).or_else(|| float(name)).or_else(|| float(name.strip_suffix(['f', 'l'])?))
}

fn integer(name: &str) -> Option<LibraryFunction> {
    Some(match name {
        "abs" | "labs" | "llabs" | "imaxabs" => |m, a| {
            let value = &a[0].term;
            let has_opposite = value.equals(&value.like(sign_bit(value.width()))).not();
            m.require(
                &has_opposite,
                ErrorKind::SignedOverflow,
                "is given the least integer, whose opposite does not fit its type",
            )?;
            Ok(returns(Term::ite(&value.slt(&value.like(0)), &value.neg(), value)))
        },
        "div" | "ldiv" | "lldiv" | "imaxdiv" => divide,
        "htons" | "ntohs" | "htonl" | "ntohl" => |_, a| {
            let bytes: Vec<Term> =
                (0..a[0].term.width().div_ceil(8)).rev().map(|index| a[0].term.byte(index)).collect();
            Ok(returns(Term::from_le_bytes(&bytes)))
        },
        _ => return None,
    })
}

fn divide(m: &mut Machine<'_>, a: &[Value]) -> Step<Return> {
    let dividend = a[0].term.sext(a[0].term.width().min(64));
    let divisor = a[1].term.sext(dividend.width());
    m.require(&divisor.is_zero().not(), ErrorKind::DivisionByZero, "divides by zero")?;
    let fits = Term::overflows(BinOp::SDiv, true, &dividend, &divisor).not();
    m.require(&fits, ErrorKind::SignedOverflow, "divides the least integer by -1")?;
    Ok(returns(Term::binary(BinOp::SRem, &dividend, &divisor).concat(&Term::binary(
        BinOp::SDiv,
        &dividend,
        &divisor,
    ))))
}

/// The first arguments, as floats of one width.
fn floats<const COUNT: usize>(m: &mut Machine<'_>, a: &[Value]) -> Step<[Term; COUNT]> {
    let width = a[0].term.width();
    if !matches!(width, 32 | 64 | 80 | 128)
        || a[..COUNT].iter().any(|argument| argument.term.width() != width)
    {
        return Err(m.unsupported("is declared with other parameters"));
    }
    Ok(std::array::from_fn(|index| a[index].term.clone()))
}

fn float(name: &str) -> Option<LibraryFunction> {
    macro_rules! exact {
        ($($operand:ident),+ => $result:expr) => {
            |m, a| floats(m, a).map(|[$($operand),+]| returns($result))
        };
    }
    Some(match name {
        "fabs" => exact!(x => x.float_abs()),
        "sqrt" => exact!(x => x.float_sqrt()),
        "floor" => exact!(x => x.float_round(Rounding::Down)),
        "ceil" => exact!(x => x.float_round(Rounding::Up)),
        "trunc" => exact!(x => x.float_round(Rounding::TowardZero)),
        "round" => exact!(x => x.float_round(Rounding::NearestAway)),
        "rint" | "nearbyint" | "roundeven" => exact!(x => x.float_round(Rounding::NearestEven)),
        "lround" | "llround" => exact!(x => x.float_round(Rounding::NearestAway).float_to_int(true, 64)),
        "lrint" | "llrint" => exact!(x => x.float_round(Rounding::NearestEven).float_to_int(true, 64)),
        "copysign" => exact!(x, y => x.float_with_sign_of(&y)),
        "fmod" => exact!(x, y => Term::float_binary(FloatOp::Rem, &x, &y)),
        "fmin" | "minnum" => {
            exact!(x, y => Term::ite(&Term::float_compare(FloatCmp::Olt, &x, &y).or(&y.float_is_nan()), &x, &y))
        }
        "fmax" | "maxnum" => {
            exact!(x, y => Term::ite(&Term::float_compare(FloatCmp::Ogt, &x, &y).or(&y.float_is_nan()), &x, &y))
        }
        "fdim" => exact!(x, y => {
            Term::ite(&Term::float_compare(FloatCmp::Ole, &x, &y), &x.like(0), &Term::float_binary(FloatOp::Sub, &x, &y))
        }),
        "isnan" | "__isnan" => exact!(x => x.float_is_nan().zext(32)),
        "isinf" | "__isinf" => {
            exact!(x => Term::ite(&is_infinite(&x), &Term::ite(&sign(&x), &int(-1), &int(1)), &int(0)))
        }
        "finite" | "__finite" => exact!(x => is_infinite(&x).or(&x.float_is_nan()).not().zext(32)),
        "__signbit" => exact!(x => sign(&x).zext(32)),
        "__fpclassify" => exact!(x => classify(&x)),
        "modf" => modf,
        _ => return evaluated(name),
    })
}

/// The functions that the SMT solver sees as unknowns.
fn evaluated(name: &str) -> Option<LibraryFunction> {
    macro_rules! applied {
        ($count:literal, $function:expr) => {
            |m, a| apply(floats::<$count>(m, a)?.as_slice(), $function, m).map(returns)
        };
    }
    Some(match name {
        "sin" => applied!(1, Function::Sin),
        "cos" => applied!(1, Function::Cos),
        "tan" => applied!(1, Function::Tan),
        "asin" => applied!(1, Function::Asin),
        "acos" => applied!(1, Function::Acos),
        "atan" => applied!(1, Function::Atan),
        "sinh" => applied!(1, Function::Sinh),
        "cosh" => applied!(1, Function::Cosh),
        "tanh" => applied!(1, Function::Tanh),
        "exp" => applied!(1, Function::Exp),
        "exp2" => applied!(1, Function::Exp2),
        "expm1" => applied!(1, Function::Expm1),
        "log" => applied!(1, Function::Log),
        "log2" => applied!(1, Function::Log2),
        "log10" => applied!(1, Function::Log10),
        "log1p" => applied!(1, Function::Log1p),
        "cbrt" => applied!(1, Function::Cbrt),
        "atan2" => applied!(2, Function::Atan2),
        "pow" => applied!(2, Function::Pow),
        "hypot" => applied!(2, Function::Hypot),
        "fma" => applied!(3, Function::Custom(&FUSED)),
        "ldexp" | "scalbn" => |m, a| {
            let [x] = floats(m, a)?;
            apply(&[x, a[1].term.sext(32)], Function::Custom(&SCALED), m).map(returns)
        },
        "frexp" => frexp,
        _ => return None,
    })
}

fn apply(operands: &[Term], function: Function, m: &mut Machine<'_>) -> Step<Term> {
    match operands[0].width() {
        width @ (32 | 64) => Ok(Term::apply(function, width, operands)),
        _ => Err(m.unsupported("is not modelled for long double")),
    }
}

static FUSED: Custom = Custom {
    name: "fma",
    compute: |width, operands| {
        let [x, y, z] = operands.map(|bits| float_to_f64(width, bits));
        float_from_f64(
            width,
            if width == 32 { (x as f32).mul_add(y as f32, z as f32).into() } else { x.mul_add(y, z) },
        )
    },
};

static SCALED: Custom = Custom {
    name: "ldexp",
    compute: |width, [x, power, _]| float_from_f64(width, scaled(width, x, power as i32)),
};

static EXPONENT: Custom = Custom {
    name: "frexp's exponent",
    compute: |width, [x, ..]| {
        use rustc_apfloat::{Float, ieee::Double};
        let value = Double::from_bits(float_to_f64(width, x).to_bits().into());
        if value.is_finite_non_zero() { (value.ilogb() + 1) as u128 } else { 0 }
    },
};

fn scaled(width: u32, bits: u128, power: i32) -> f64 {
    use rustc_apfloat::{Float, ieee::Double};
    f64::from_bits(
        Double::from_bits(float_to_f64(width, bits).to_bits().into()).scalbn(power).to_bits() as u64
    )
}

fn frexp(m: &mut Machine<'_>, a: &[Value]) -> Step<Return> {
    let [x] = floats(m, a)?;
    let exponent = apply(std::slice::from_ref(&x), Function::Custom(&EXPONENT), m)?.trunc(32);
    m.store(&a[1], Value::new(exponent.clone()))?;
    apply(&[x, exponent.neg()], Function::Custom(&SCALED), m).map(returns)
}

fn modf(m: &mut Machine<'_>, a: &[Value]) -> Step<Return> {
    let [x] = floats(m, a)?;
    let [fraction, whole] = x.float_parts();
    m.store(&a[1], Value::new(whole))?;
    Ok(returns(fraction))
}

fn sign(x: &Term) -> Term {
    x.slt(&x.like(0))
}

fn is_infinite(x: &Term) -> Term {
    x.float_abs().equals(&Term::float(x.width(), f64::INFINITY))
}

/// `FP_NAN`, `FP_INFINITE`, `FP_ZERO`, `FP_SUBNORMAL` and `FP_NORMAL` are 0 to 4.
fn classify(x: &Term) -> Term {
    let exponent_bits = FloatFormat::of(x.width()).exponent_bits;
    let tiny = x.extract(x.width() - 1 - exponent_bits, exponent_bits).is_zero();
    let classes = [x.float_is_nan(), is_infinite(x), x.float_abs().is_zero(), tiny];
    (0..4).zip(classes).rev().fold(int(4), |later, (class, holds)| Term::ite(&holds, &int(class), &later))
}
