//! `math.h` and `complex.h`.

use super::row::{Row, modelled, native};
use super::{EDOM, ERANGE, int, returns, set_errno_if};
use crate::Value;
use crate::machine::{Machine, Return, Step};
use crate::term::{
    Custom, FloatCmp, FloatFormat, FloatOp, Function, Rounding, Term, float_from_f64, float_to_f64,
};

macro_rules! exact {
    ($($operand:ident),+ => $result:expr) => {
        |m, a| floats(m, a).map(|[$($operand),+]| returns($result))
    };
}

/// As `exact`, for a function that sets `errno`.
macro_rules! checked {
    ($($operand:ident),+ => $result:expr) => {
        |m, a| {
            let operands = floats(m, a)?;
            let [$($operand),+] = operands.clone();
            with_errno(m, &operands, $result, false)
        }
    };
}

pub(super) const ROWS: &[Row] = &[
    modelled("fabs (float)", exact!(x => x.float_abs())).in_each_width(),
    modelled("floor (float)", exact!(x => x.float_round(Rounding::Down))).in_each_width(),
    modelled("ceil (float)", exact!(x => x.float_round(Rounding::Up))).in_each_width(),
    modelled("trunc (float)", exact!(x => x.float_round(Rounding::TowardZero))).in_each_width(),
    modelled("round (float)", exact!(x => x.float_round(Rounding::NearestAway))).in_each_width(),
    modelled("rint nearbyint roundeven (float)", exact!(x => x.float_round(Rounding::NearestEven)))
        .in_each_width(),
    modelled(
        "lround llround (float)",
        exact!(x => x.float_round(Rounding::NearestAway).float_to_int(true, 64)),
    )
    .in_each_width(),
    modelled(
        "lrint llrint (float)",
        exact!(x => x.float_round(Rounding::NearestEven).float_to_int(true, 64)),
    )
    .in_each_width(),
    modelled("copysign (float float)", exact!(x, y => x.float_with_sign_of(&y))).in_each_width(),
    modelled("fmin (float float)", exact!(x, y => first_if(FloatCmp::Olt, &x, &y))).in_each_width(),
    modelled("fmax (float float)", exact!(x, y => first_if(FloatCmp::Ogt, &x, &y))).in_each_width(),
    modelled("isnan __isnan (float)", exact!(x => x.float_is_nan().zext(32))).in_each_width(),
    modelled(
        "isinf __isinf (float)",
        exact!(x => Term::ite(&is_infinite(&x), &Term::ite(&sign(&x), &int(-1), &int(1)), &int(0))),
    )
    .in_each_width(),
    modelled("finite __finite (float)", exact!(x => is_finite(&x).zext(32))).in_each_width(),
    modelled("__signbit (float)", exact!(x => sign(&x).zext(32))).in_each_width(),
    modelled("__fpclassify (float)", exact!(x => classify(&x))).in_each_width(),
    modelled("sqrt (float)", checked!(x => x.float_sqrt())).in_each_width(),
    modelled("fmod (float float)", checked!(x, y => Term::float_binary(FloatOp::Rem, &x, &y)))
        .in_each_width(),
    modelled("fdim (float float)", checked!(x, y => excess(&x, &y))).in_each_width(),
    modelled("modf (float out)", modf).in_each_width(),
    // The SMT solver sees these results as unknowns.
    modelled("sin (float) -> float", |m, a| evaluate(m, a, 1, Function::Sin)).in_each_width(),
    modelled("cos (float) -> float", |m, a| evaluate(m, a, 1, Function::Cos)).in_each_width(),
    modelled("tan (float) -> float", |m, a| evaluate(m, a, 1, Function::Tan)).in_each_width(),
    modelled("asin (float) -> float", |m, a| evaluate(m, a, 1, Function::Asin)).in_each_width(),
    modelled("acos (float) -> float", |m, a| evaluate(m, a, 1, Function::Acos)).in_each_width(),
    modelled("atan (float) -> float", |m, a| evaluate(m, a, 1, Function::Atan)).in_each_width(),
    modelled("sinh (float) -> float", |m, a| evaluate(m, a, 1, Function::Sinh)).in_each_width(),
    modelled("cosh (float) -> float", |m, a| evaluate(m, a, 1, Function::Cosh)).in_each_width(),
    modelled("tanh (float) -> float", |m, a| evaluate(m, a, 1, Function::Tanh)).in_each_width(),
    modelled("exp (float) -> float", |m, a| evaluate(m, a, 1, Function::Exp)).in_each_width(),
    modelled("exp2 (float) -> float", |m, a| evaluate(m, a, 1, Function::Exp2)).in_each_width(),
    modelled("expm1 (float) -> float", |m, a| evaluate(m, a, 1, Function::Expm1)).in_each_width(),
    modelled("log (float) -> float", |m, a| evaluate(m, a, 1, Function::Log)).in_each_width(),
    modelled("log2 (float) -> float", |m, a| evaluate(m, a, 1, Function::Log2)).in_each_width(),
    modelled("log10 (float) -> float", |m, a| evaluate(m, a, 1, Function::Log10)).in_each_width(),
    modelled("log1p (float) -> float", |m, a| evaluate(m, a, 1, Function::Log1p)).in_each_width(),
    modelled("atan2 (float float) -> float", |m, a| evaluate(m, a, 2, Function::Atan2)).in_each_width(),
    modelled("pow (float float) -> float", |m, a| evaluate(m, a, 2, Function::Pow)).in_each_width(),
    modelled("hypot (float float) -> float", |m, a| evaluate(m, a, 2, Function::Hypot)).in_each_width(),
    modelled("fma (float float float) -> float", |m, a| evaluate(m, a, 3, Function::Custom(&FUSED)))
        .in_each_width(),
    modelled("ldexp scalbn (float number) -> float", ldexp).in_each_width(),
    modelled("frexp (float out) -> float", frexp).in_each_width(),
    native("acosh asinh atanh cbrt erf erfc exp10 gamma lgamma tgamma j0 j1 y0 y1 (float) -> float")
        .in_each_width(),
    native("logb significand nextup nextdown (float) -> float").in_each_width(),
    native("remainder drem nextafter nexttoward scalb fmaxmag fminmag (float float) -> float")
        .in_each_width(),
    native("fmaximum fminimum fmaximum_num fminimum_num (float float) -> float").in_each_width(),
    native("ilogb llogb __issignaling (float)").in_each_width(),
    native("scalbln (float number) -> float").in_each_width(),
    native("jn yn (number float) -> float").in_each_width(),
    native("remquo (float float out) -> float").in_each_width(),
    native("sincos (float out out)").in_each_width(),
    native("nan (text) -> float").in_each_width(),
    native("lgamma_r lgammaf_r lgammal_r (float out) -> float"),
    native("cabs carg creal cimag conj cproj csqrt cexp clog clog10 (complex) -> float").in_each_width(),
    native("csin ccos ctan casin cacos catan csinh ccosh ctanh casinh cacosh catanh (complex) -> float")
        .in_each_width(),
    native("cpow (complex complex) -> float").in_each_width(),
    // Nothing that is modelled changes the rounding.
    modelled("fegetround ()", |_, _| Ok(returns(int(0)))),
];

fn check_floats(m: &Machine<'_>, a: &[Value]) -> Step<()> {
    let width = a[0].width();
    if !matches!(width, 32 | 64 | 80 | 128) || a.iter().any(|argument| argument.width() != width) {
        return Err(m.unsupported("is declared with other parameters"));
    }
    Ok(())
}

/// The first arguments, as floats of one width.
fn floats<const COUNT: usize>(m: &Machine<'_>, a: &[Value]) -> Step<[Term; COUNT]> {
    check_floats(m, &a[..COUNT])?;
    Ok(std::array::from_fn(|index| a[index].term.clone()))
}

/// What `fmin` and `fmax` give.
fn first_if(order: FloatCmp, x: &Term, y: &Term) -> Term {
    Term::ite(&Term::float_compare(order, x, y).or(&y.float_is_nan()), x, y)
}

fn excess(x: &Term, y: &Term) -> Term {
    Term::ite(&Term::float_compare(FloatCmp::Ole, x, y), &x.like(0), &Term::float_binary(FloatOp::Sub, x, y))
}

/// A NaN from numbers is a domain error. An infinity from finite numbers is a range error, and so is an underflow
/// to zero.
fn with_errno(m: &mut Machine<'_>, operands: &[Term], result: Term, can_underflow: bool) -> Step<Return> {
    if m.running()?.sets_errno() && m.can_see_errno() {
        let all =
            |test: fn(&Term) -> Term| operands.iter().fold(Term::bool(true), |all, x| all.and(&test(x)));
        let is_zero = |x: &Term| x.float_abs().is_zero();
        let underflows = is_zero(&result).and(&is_zero(&operands[0]).not()).and(&Term::bool(can_underflow));
        set_errno_if(m, &result.float_is_nan().and(&all(|x| x.float_is_nan().not())), EDOM)?;
        set_errno_if(m, &is_infinite(&result).or(&underflows).and(&all(is_finite)), ERANGE)?;
    }
    Ok(returns(result))
}

/// Terms evaluate these functions only up to `double`.
fn is_long(a: &[Value]) -> bool {
    a[0].width() > 64
}

fn evaluate(m: &mut Machine<'_>, a: &[Value], count: usize, function: Function) -> Step<Return> {
    if is_long(a) {
        return super::native::call(m, a);
    }
    check_floats(m, &a[..count])?;
    let operands: Vec<_> = a[..count].iter().map(|operand| operand.term.clone()).collect();
    let result = Term::apply(function, a[0].width(), &operands);
    match function {
        Function::Custom(_) => Ok(returns(result)),
        Function::Exp | Function::Exp2 | Function::Pow | Function::Atan2 => {
            with_errno(m, &operands, result, true)
        }
        _ => with_errno(m, &operands, result, false),
    }
}

fn ldexp(m: &mut Machine<'_>, a: &[Value]) -> Step<Return> {
    if is_long(a) {
        return super::native::call(m, a);
    }
    let [x] = floats(m, a)?;
    let result = Term::apply(Function::Custom(&SCALED), x.width(), &[x.clone(), a[1].term.sext(32)]);
    with_errno(m, &[x], result, true)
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
    if is_long(a) {
        return super::native::call(m, a);
    }
    let [x] = floats(m, a)?;
    let exponent = Term::apply(Function::Custom(&EXPONENT), x.width(), std::slice::from_ref(&x)).trunc(32);
    m.store(&a[1], Value::new(exponent.clone()))?;
    Ok(returns(Term::apply(Function::Custom(&SCALED), x.width(), &[x, exponent.neg()])))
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

fn is_finite(x: &Term) -> Term {
    is_infinite(x).or(&x.float_is_nan()).not()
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
