//! Spans of float operators. Floats of one sign are ordered as their bits are, so a span of bits is an interval.

use super::{FloatOp, Function, Op, Span, eval, float_from_f64, mask, sign_bit};

/// The ends of an interval of floats of one sign that holds no NaN, or nothing but NaNs.
fn ends(span: Span, width: u32) -> Option<[u128; 2]> {
    let (first, last) = span.unsigned(width);
    let same_kind = (first ^ last) & sign_bit(width) == 0 && is_nan(first, width) == is_nan(last, width);
    same_kind.then_some([first, last])
}

fn is_nan(bits: u128, width: u32) -> bool {
    bits & !sign_bit(width) > float_from_f64(width, f64::INFINITY)
}

/// Each operator here is monotonic in each operand while the signs stay, so the corners bound it.
pub(super) fn of(op: &Op, width: u32, from: u32, a: Span, b: Span) -> Option<Span> {
    // The x87 stores a leading bit, which breaks the order.
    if (op.reads_floats() && from == 80) || (op.gives_float() && width == 80) {
        return None;
    }
    let signed_ends =
        |span: Span, width| <[i128; 2]>::from(span.signed(width)).map(|end| end as u128 & mask(width));
    let (a, b) = match op {
        Op::FloatAbs if ends(a, from).is_none() => return Some(Span::between(width, 0, sign_bit(width) - 1)),
        Op::Apply(Function::Decimal | Function::Binary) => (a.unsigned(from).into(), signed_ends(b, 32)),
        Op::Apply(_) | Op::Float(FloatOp::Rem) => return None,
        Op::IntToFloat { signed: true } => (signed_ends(a, from), [0; 2]),
        Op::IntToFloat { signed: false } => (a.unsigned(from).into(), [0; 2]),
        _ => (ends(a, from)?, ends(b, from)?),
    };
    let corners = |op: &Op, a: [u128; 2], b: [u128; 2]| {
        [(0, 0), (0, 1), (1, 0), (1, 1)].map(|(i, j)| eval::apply(op, width, from, [a[i], b[j], 0]))
    };
    let results = corners(op, a, b);
    let (least, most) = (*results.iter().min()?, *results.iter().max()?);
    let hull = Span::between(width, least, most);
    let has_nan = op.reads_floats() && (is_nan(a[0], from) || is_nan(b[0], from));
    match op {
        _ if has_nan => Some(hull),
        Op::FloatEq => {
            let below = |a, b| corners(&Op::FloatLess { or_equal: false }, a, b) == [1; 4];
            Some(Span::truth(least == 1, below(a, b) || below(b, a)))
        }

        // The top bit alone stands for all that is out of range, but as an unsigned result it is also in range.
        Op::FloatToInt { signed: true } if least == most => Some(hull),
        Op::FloatToInt { .. } if results.contains(&sign_bit(width)) => None,
        Op::FloatToInt { signed: true } => Some(Span::point(least).join(Span::point(most), width))
            .filter(|span| span.extent() < sign_bit(width)),
        Op::FloatToInt { signed: false } | Op::FloatLess { .. } | Op::FloatIsNan => Some(hull),
        // Between corners that are NaN, such as 0 * inf, there may be numbers.
        _ => ends(hull, width).filter(|_| !is_nan(least, width)).map(|_| hull),
    }
}
