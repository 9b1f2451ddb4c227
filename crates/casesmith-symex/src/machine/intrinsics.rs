//! LLVM's intrinsics. Unlike library functions, they may be given uninitialized values.

use casesmith_llvm::POINTER_BITS;
use smallvec::smallvec;

use super::calls::Invocation;
use super::state::Values;
use super::{Machine, Return, Step};
use crate::program::Leaf;
use crate::term::{BinOp, Cmp, FloatCmp, FloatOp, Term, mask};
use crate::{CutReason, ErrorKind, Fill, LibcSpec, Value};

pub(crate) type Builtin = fn(&mut Machine<'_>, &[Value]) -> Step<Values>;

const PADDED_ARGUMENTS: usize = 4;

#[expect(clippy::unnecessary_wraps, reason = "it ends a builtin")]
pub(super) fn nothing() -> Step<Values> {
    Ok(Values::new())
}

#[expect(clippy::unnecessary_wraps, reason = "it ends a builtin")]
pub(super) fn one(value: Value) -> Step<Values> {
    Ok(smallvec![value])
}

fn derived(term: Term, operands: &[Value]) -> Step<Values> {
    one(Value::derived(term, operands))
}

/// What the executor itself does for a function of this name.
pub(crate) fn builtin(name: &str) -> Option<Builtin> {
    let Some(intrinsic) = name.strip_prefix("llvm.") else {
        return super::klee::function(name).or_else(|| super::jumps::function(name));
    };
    let mut parts = intrinsic.split('.');
    let (stem, variant) = (parts.next()?, parts.next().unwrap_or_default());
    program_intrinsic(stem, variant)
        .or_else(|| integer_intrinsic(stem, variant))
        .or_else(|| float_intrinsic(stem, variant))
}

fn program_intrinsic(stem: &str, variant: &str) -> Option<Builtin> {
    Some(match (stem, variant) {
        ("memcpy", _) => |m, a| {
            m.check_initialized(&a[2], "takes a length from")?;
            m.copy_apart(&a[0], &a[1], &a[2].term.zext(POINTER_BITS))?;
            m.refuse_null(&a[..2]).and(nothing())
        },
        ("memmove", _) => |m, a| {
            m.check_initialized(&a[2], "takes a length from")?;
            m.copy(&a[0], &a[1], &a[2].term)?;
            m.refuse_null(&a[..2]).and(nothing())
        },
        ("memset", _) => |m, a| {
            m.check_initialized(&a[2], "takes a length from")?;
            m.fill_with(&a[0], &a[1], &a[2].term)?;
            m.refuse_null(&a[..1]).and(nothing())
        },
        ("va_start", _) => |m, a| m.start_list(&a[0]).and(nothing()),
        ("va_copy", _) => |m, a| m.copy_list(&a[0], &a[1]).and(nothing()),
        ("stacksave", _) => |m, _| one(Value::int(POINTER_BITS, m.state.frame.locals.len() as u128)),
        ("stackrestore", _) => |m, a| {
            let kept = (m.concretize(&a[0].term)? as usize).min(m.state.frame.locals.len());
            for local in m.state.frame.locals.drain(kept..).collect::<Vec<_>>() {
                m.drop_local(local, &[]);
            }
            nothing()
        },
        ("trap" | "debugtrap", _) => |m, _| Err(m.fault(ErrorKind::Abort, "traps")),
        (
            "va_end" | "lifetime" | "dbg" | "assume" | "prefetch" | "donothing" | "sideeffect" | "var"
            | "clear_cache",
            _,
        )
        | ("experimental", "noalias") => |_, _| nothing(),
        ("expect" | "threadlocal" | "annotation" | "ptr" | "launder" | "strip" | "arithmetic", _) => {
            |_, a| one(a[0].clone())
        }
        ("ptrmask", _) => |_, a| one(a[0].binary(BinOp::And, &a[1].resize(POINTER_BITS))),
        ("objectsize", _) => |_, a| one(Value::int(POINTER_BITS, if a[1].is_null() { u128::MAX } else { 0 })),
        ("is", "constant") => |_, _| one(Value::null()),
        ("returnaddress" | "frameaddress", _) => |m, _| one(m.library_object("stack", false, Vec::new)),
        ("get", "rounding") | ("flt", "rounds") => |_, _| one(Value::int(32, 1)),
        _ => return None,
    })
}

fn integer_intrinsic(stem: &str, variant: &str) -> Option<Builtin> {
    Some(match (stem, variant) {
        ("sadd", "with") => |_, a| Ok(with_overflow(BinOp::Add, true, a)),
        ("uadd", "with") => |_, a| Ok(with_overflow(BinOp::Add, false, a)),
        ("ssub", "with") => |_, a| Ok(with_overflow(BinOp::Sub, true, a)),
        ("usub", "with") => |_, a| Ok(with_overflow(BinOp::Sub, false, a)),
        ("smul", "with") => |_, a| Ok(with_overflow(BinOp::Mul, true, a)),
        ("umul", "with") => |_, a| Ok(with_overflow(BinOp::Mul, false, a)),
        ("sadd", "sat") => |_, a| saturating(BinOp::Add, true, a),
        ("uadd", "sat") => |_, a| saturating(BinOp::Add, false, a),
        ("ssub", "sat") => |_, a| saturating(BinOp::Sub, true, a),
        ("usub", "sat") => |_, a| saturating(BinOp::Sub, false, a),
        ("smax", _) => |_, a| one(a[0].compare(Cmp::Sgt, &a[1]).select(&a[0], &a[1])),
        ("smin", _) => |_, a| one(a[0].compare(Cmp::Slt, &a[1]).select(&a[0], &a[1])),
        ("umax", _) => |_, a| one(a[0].compare(Cmp::Ugt, &a[1]).select(&a[0], &a[1])),
        ("umin", _) => |_, a| one(a[0].compare(Cmp::Ult, &a[1]).select(&a[0], &a[1])),
        ("abs", _) => |m, a| {
            let (value, zero) = (&a[0].term, a[0].term.like(0));
            if !a[1].is_null() && a[0].is_initialized() {
                m.check_overflow(BinOp::Sub, &zero, value)?;
            }
            derived(Term::ite(&value.slt(&zero), &value.neg(), value), a)
        },
        ("bswap", _) => |_, a| one(reverse(&a[0], 8)),
        ("bitreverse", _) => |_, a| one(reverse(&a[0], 1)),
        ("ctpop", _) => |_, a| {
            let bit = |index| a[0].term.extract(index, 1).zext(8);
            derived((1..a[0].width()).fold(bit(0), |sum, index| sum.add(&bit(index))).zext(a[0].width()), a)
        },
        ("ctlz", _) => |m, a| count_zeros(m, a, |width, count| width - 1 - count),
        ("cttz", _) => |m, a| count_zeros(m, a, |_, count| count),
        ("fshl", _) => |_, a| funnel_shift(a, true),
        ("fshr", _) => |_, a| funnel_shift(a, false),
        _ => return None,
    })
}

fn float_intrinsic(stem: &str, variant: &str) -> Option<Builtin> {
    Some(match (stem, variant) {
        ("fabs", _) => |_, a| derived(a[0].term.float_abs(), a),
        ("copysign", _) => |_, a| derived(a[0].term.float_with_sign_of(&a[1].term), a),
        ("fmuladd", _) => {
            |_, a| one(a[0].float_binary(FloatOp::Mul, &a[1]).float_binary(FloatOp::Add, &a[2]))
        }
        ("is", "fpclass") => |_, a| derived(is_in_classes(&a[0].term, a[1].term.as_const().unwrap_or(0)), a),
        ("modf", _) => |_, a| Ok(a[0].term.float_parts().map(|part| Value::derived(part, a)).into()),
        ("frexp", _) => |m, a| with_outputs(m, "frexp", a, &[32]),
        ("sincos", _) => |m, a| with_outputs(m, "sincos", a, &[a[0].width(); 2]),
        ("powi", _) => |m, a| integer_power(m, a),
        _ => return None,
    })
}

/// For an intrinsic that returns what the library's function writes through pointers, in these widths.
fn with_outputs(machine: &mut Machine<'_>, stem: &str, operands: &[Value], widths: &[u32]) -> Step<Values> {
    let width = operands[0].width();
    let spec = LibcSpec::of_intrinsic(&format!("llvm.{stem}.f{width}"));
    let spec =
        spec.ok_or_else(|| machine.unsupported(format!("uses `{stem}` on a float of {width} bits")))?;
    machine.checkpoint();
    let room = machine.temporary(&Value::null().term.like(32), Fill::Zero);
    let values = [operands[0].clone(), room.clone(), room.plus(16)];
    let results = [Leaf { offset: 0, width, is_pointer: false }];
    let results = &results[..2 - widths.len()];
    let invocation = Invocation { values: &values, arguments: &[], results };
    let mut parts = Values::new();
    if let (Return::Value(value), [_]) = (machine.run_model(spec, "llvm.", invocation)?, results) {
        parts.push(value.resize(width));
    }
    for (pointer, &width) in values[1..].iter().zip(widths) {
        parts.push(machine.load_value(pointer, width, false)?);
    }
    Ok(parts)
}

/// By squaring, as the compiler's runtime does.
fn integer_power(machine: &mut Machine<'_>, operands: &[Value]) -> Step<Values> {
    let (power, unit) =
        (machine.concretize(&operands[1].term)? as i32, Term::float(operands[0].width(), 1.0));
    let (mut result, mut square) = (unit.clone(), operands[0].term.clone());
    for bit in 0..32 - power.unsigned_abs().leading_zeros() {
        if power.unsigned_abs() >> bit & 1 == 1 {
            result = Term::float_binary(FloatOp::Mul, &result, &square);
        }
        square = Term::float_binary(FloatOp::Mul, &square, &square);
    }
    derived(if power < 0 { Term::float_binary(FloatOp::Div, &unit, &result) } else { result }, operands)
}

impl Machine<'_> {
    pub(super) fn call_builtin(&mut self, builtin: Builtin, values: &[Value]) -> Step<Values> {
        let mut padded: smallvec::SmallVec<[Value; PADDED_ARGUMENTS]> = values.into();
        padded.resize(values.len().max(PADDED_ARGUMENTS), Value::null());
        builtin(self, &padded)
    }
}

fn with_overflow(op: BinOp, signed: bool, operands: &[Value]) -> Values {
    let overflows = Term::overflows(op, signed, &operands[0].term, &operands[1].term);
    smallvec![operands[0].binary(op, &operands[1]), Value::derived(overflows, operands)]
}

fn saturating(op: BinOp, signed: bool, operands: &[Value]) -> Step<Values> {
    let (left, right) = (&operands[0].term, &operands[1].term);
    let most = left.like(mask(left.width()) >> u32::from(signed));
    let is_too_low = if signed { left.slt(&left.like(0)) } else { Term::bool(op == BinOp::Sub) };
    let bound = Term::ite(&is_too_low, &most.not(), &most);
    derived(
        Term::ite(&Term::overflows(op, signed, left, right), &bound, &Term::binary(op, left, right)),
        operands,
    )
}

/// Reverses the order of the groups of so many bits.
fn reverse(value: &Value, bits: u32) -> Value {
    (1..value.width() / bits)
        .fold(value.extract(0, bits), |high, group| high.concat(&value.extract(group * bits, bits)))
}

/// `position` gives the bit that is set when the count is so much.
fn count_zeros(machine: &mut Machine<'_>, operands: &[Value], position: fn(u32, u32) -> u32) -> Step<Values> {
    let (value, width) = (&operands[0].term, operands[0].width());
    if !operands[1].is_null() && operands[0].is_initialized() {
        let detail = || "counts the leading or trailing zeros of 0, which is undefined".to_owned();
        machine.limit(&value.is_zero().not(), CutReason::Unsupported, detail)?;
    }
    let choose = |more: Term, count: u32| {
        Term::ite(&value.extract(position(width, count), 1), &value.like(count.into()), &more)
    };
    derived((0..width).rev().fold(value.like(width.into()), choose), operands)
}

fn funnel_shift(operands: &[Value], leftwards: bool) -> Step<Values> {
    let (high, low) = (&operands[0].term, &operands[1].term);
    let width = high.like(high.width().into());
    let amount = Term::binary(BinOp::URem, &operands[2].term, &width);
    let (up, down) =
        if leftwards { (amount.clone(), width.sub(&amount)) } else { (width.sub(&amount), amount) };
    derived(Term::binary(BinOp::Shl, high, &up).or(&Term::binary(BinOp::LShr, low, &down)), operands)
}

/// From bit 0 up, the classes are two kinds of NaN, then from -inf through normal, subnormal and zero to +inf.
fn is_in_classes(value: &Term, classes: u128) -> Term {
    let (size, negative) = (value.float_abs(), value.extract(value.width() - 1, 1));
    let least_normal = value.like(match value.width() {
        16 => 1 << 10,
        32 => 1 << 23,
        64 => 1 << 52,
        80 => 3 << 63,
        _ => 1 << 112,
    });
    let (zero, infinity) = (value.like(0), Term::float(value.width(), f64::INFINITY));
    let is = |predicate, bound: &Term| Term::float_compare(predicate, &size, bound);
    let sizes = [
        is(FloatCmp::Oeq, &zero),
        is(FloatCmp::Ogt, &zero).and(&is(FloatCmp::Olt, &least_normal)),
        is(FloatCmp::Oge, &least_normal).and(&is(FloatCmp::Olt, &infinity)),
        is(FloatCmp::Oeq, &infinity),
    ];
    let has = |bit: usize| Term::bool(classes >> bit & 1 == 1);
    let is_nan = value.float_is_nan().and(&has(0).or(&has(1)));
    sizes.iter().enumerate().fold(is_nan, |any, (rank, is_size)| {
        any.or(&is_size.and(&Term::ite(&negative, &has(5 - rank), &has(6 + rank))))
    })
}
