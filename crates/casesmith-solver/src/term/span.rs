//! Ranges on the circle of machine integers, and what each operator does to them.

use super::{BinOp, Op, eval, float_span, mask, sign_bit, to_signed};

/// The values from `start` to `start + extent`, wrapping. One span serves both signed and unsigned readings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Span {
    start: u128,
    extent: u128,
}

impl Span {
    pub const fn point(value: u128) -> Self {
        Self { start: value, extent: 0 }
    }

    pub const fn full(width: u32) -> Self {
        Self { start: 0, extent: mask(width) }
    }

    /// From `first` upwards to `last`, wrapping.
    pub const fn between(width: u32, first: u128, last: u128) -> Self {
        Self { start: first & mask(width), extent: last.wrapping_sub(first) & mask(width) }
    }

    pub const fn start(self) -> u128 {
        self.start
    }

    pub const fn last(self, width: u32) -> u128 {
        self.start.wrapping_add(self.extent) & mask(width)
    }

    pub const fn extent(self) -> u128 {
        self.extent
    }

    pub fn as_point(self) -> Option<u128> {
        (self.extent == 0).then_some(self.start)
    }

    pub fn contains(self, width: u32, value: u128) -> bool {
        value.wrapping_sub(self.start) & mask(width) <= self.extent
    }

    pub fn unsigned(self, width: u32) -> (u128, u128) {
        if self.extent <= mask(width) - self.start {
            (self.start, self.start + self.extent)
        } else {
            (0, mask(width))
        }
    }

    pub fn signed(self, width: u32) -> (i128, i128) {
        let flip = sign_bit(width);
        let (low, high) = Self { start: self.start ^ flip, ..self }.unsigned(width);
        (to_signed(low ^ flip, width), to_signed(high ^ flip, width))
    }

    /// The smallest span that holds both.
    pub fn join(self, other: Self, width: u32) -> Self {
        let covering = |first: Self, second: Self| {
            let end = (second.start.wrapping_sub(first.start) & mask(width)).checked_add(second.extent);
            Self::sized(width, first.start, end.map(|end| end.max(first.extent)))
        };
        covering(self, other).smaller(covering(other, self))
    }

    pub fn smaller(self, other: Self) -> Self {
        if other.extent < self.extent { other } else { self }
    }

    fn sized(width: u32, start: u128, extent: Option<u128>) -> Self {
        match extent {
            Some(extent) if extent < mask(width) => Self { start: start & mask(width), extent },
            _ => Self::full(width),
        }
    }

    fn from_signed(width: u32, bounds: Option<(i128, i128)>) -> Self {
        bounds.map_or(Self::full(width), |(low, high)| {
            Self::sized(width, low as u128, Some(high.abs_diff(low)))
        })
    }

    fn from_unsigned(width: u32, low: u128, high: u128) -> Self {
        Self::sized(width, low, Some(high - low))
    }

    pub fn truth(always: bool, never: bool) -> Self {
        if always || never { Self::point(always.into()) } else { Self::full(1) }
    }

    /// A span that holds every result of `op`. `from` is the width of the first operand.
    pub fn of(op: &Op, width: u32, from: u32, [a, b, c]: [Self; 3]) -> Self {
        if a.extent | b.extent | c.extent == 0 {
            return Self::point(eval::apply(op, width, from, [a.start, b.start, c.start]));
        }
        match op {
            Op::Binary(op) => Self::of_binary(*op, width, a, b),
            Op::Overflows { op, signed } => Self::of_overflow(*op, *signed, from, a, b),
            Op::Eq => Self::truth(false, !a.contains(from, b.start) && !b.contains(from, a.start)),
            Op::Less { signed: false } => {
                let (a, b) = (a.unsigned(from), b.unsigned(from));
                Self::truth(a.1 < b.0, a.0 >= b.1)
            }
            Op::Less { signed: true } => {
                let (a, b) = (a.signed(from), b.signed(from));
                Self::truth(a.1 < b.0, a.0 >= b.1)
            }
            Op::Not => Self::sized(width, !a.start.wrapping_add(a.extent), Some(a.extent)),
            Op::ZExt => {
                let (low, high) = a.unsigned(from);
                Self::from_unsigned(width, low, high)
            }
            Op::SExt => Self::from_signed(width, Some(a.signed(from))),
            Op::Extract { low: 0 } => Self::sized(width, a.start, Some(a.extent)),
            Op::Extract { low } => {
                let (first, last) = a.unsigned(from);
                Self::from_unsigned(width, first >> low, last >> low)
            }
            Op::Concat => {
                let shift = width - from;
                let (high, low) = (a.unsigned(from), b.unsigned(shift));
                Self::from_unsigned(width, high.0 << shift | low.0, high.1 << shift | low.1)
            }
            Op::Ite => match a.as_point() {
                Some(0) => c,
                Some(_) => b,
                None => b.join(c, width),
            },
            Op::Lookup(table) => {
                let (first, last) = a.unsigned(from);
                let length = table.len() as u128;
                let entries = &table[first.min(length) as usize..last.saturating_add(1).min(length) as usize];
                let values = entries.iter().copied().chain((last >= length).then_some(0)).map(Self::point);
                values.reduce(|all, one| all.join(one, width)).unwrap_or(Self::point(0))
            }
            _ => float_span::of(op, width, from, a, b).unwrap_or(Self::full(width)),
        }
    }

    fn of_binary(op: BinOp, width: u32, a: Self, b: Self) -> Self {
        let ((a_low, a_high), (b_low, b_high)) = (a.unsigned(width), b.unsigned(width));
        let unsigned = |low, high| Self::from_unsigned(width, low, high);
        let all_bits = u128::MAX.checked_shr((a_high | b_high).leading_zeros()).unwrap_or(0);
        let shift_fits = b_high < width.into();
        match op {
            BinOp::Add => Self::sized(width, a.start.wrapping_add(b.start), a.extent.checked_add(b.extent)),
            BinOp::Sub => {
                let start = a.start.wrapping_sub(b.start).wrapping_sub(b.extent);
                Self::sized(width, start, a.extent.checked_add(b.extent))
            }
            BinOp::Mul => {
                let signed =
                    Self::from_signed(width, corners(a.signed(width), b.signed(width), i128::checked_mul));
                a_high
                    .checked_mul(b_high)
                    .map_or(signed, |high| unsigned(a_low * b_low, high).smaller(signed))
            }
            BinOp::UDiv if b_low > 0 => unsigned(a_low / b_high, a_high / b_low),
            BinOp::URem if a_high < b_low => a,
            BinOp::URem if b_low > 0 && b_low == b_high && a_low / b_low == a_high / b_low => {
                unsigned(a_low % b_low, a_high % b_low)
            }
            BinOp::URem if b_low > 0 => unsigned(0, a_high.min(b_high - 1)),

            BinOp::SDiv => match b.signed(width) {
                (low, high) if low > 0 || high < 0 => {
                    Self::from_signed(width, corners(a.signed(width), (low, high), i128::checked_div))
                }
                _ => Self::full(width),
            },
            BinOp::SRem => {
                let ((low, high), (least, most)) = (a.signed(width), b.signed(width));
                let limit = if least > 0 { most - 1 } else { i128::MAX };
                let floor = if least > 0 { -limit } else { i128::MIN };
                Self::from_signed(width, Some((low.clamp(floor, 0), high.clamp(0, limit))))
            }
            BinOp::And | BinOp::Or | BinOp::Xor => {
                // Bits above the highest that varies are known.
                let varying =
                    |low: u128, high: u128| u128::MAX.checked_shr((low ^ high).leading_zeros()).unwrap_or(0);
                let (a_free, b_free) = (varying(a_low, a_high), varying(b_low, b_high));
                let (a_ones, b_ones) = (a_low & !a_free, b_low & !b_free);
                let (a_may, b_may) = (a_low | a_free, b_low | b_free);
                match op {
                    BinOp::And => unsigned(a_ones & b_ones, (a_may & b_may).min(a_high).min(b_high)),
                    BinOp::Or => unsigned((a_ones | b_ones).max(a_low).max(b_low), a_may | b_may),
                    _ => unsigned(
                        (a_ones ^ b_ones) & !(a_free | b_free),
                        ((a_ones ^ b_ones) | a_free | b_free) & all_bits,
                    ),
                }
            }
            BinOp::Shl if shift_fits => {
                Self::of_binary(BinOp::Mul, width, a, unsigned(1 << b_low, 1 << b_high))
            }
            BinOp::LShr if shift_fits => unsigned(a_low >> b_high, a_high >> b_low),
            BinOp::URem | BinOp::LShr => unsigned(0, a_high),
            BinOp::AShr => {
                let shifts = (b_low.min(127) as i128, b_high.min(127) as i128);
                Self::from_signed(
                    width,
                    corners(a.signed(width), shifts, |value, shift| Some(value >> shift)),
                )
            }
            BinOp::UDiv | BinOp::Shl => Self::full(width),
        }
    }

    fn of_overflow(op: BinOp, signed: bool, width: u32, a: Self, b: Self) -> Self {
        if width == 128 && !signed {
            return Self::full(1);
        }
        let view = |span: Self| {
            let (low, high) = span.unsigned(width);
            if signed { span.signed(width) } else { (low as i128, high as i128) }
        };
        let exact = match op {
            BinOp::Add => i128::checked_add,
            BinOp::Sub => i128::checked_sub,
            _ => i128::checked_mul,
        };
        let (least, most) = view(Self::full(width));
        corners(view(a), view(b), exact).map_or(Self::full(1), |(low, high)| {
            Self::truth(high < least || low > most, least <= low && high <= most)
        })
    }
}

/// The bounds of a function that is monotonic in each operand, unless it overflows.
fn corners(a: (i128, i128), b: (i128, i128), f: impl Fn(i128, i128) -> Option<i128>) -> Option<(i128, i128)> {
    let results = [f(a.0, b.0)?, f(a.0, b.1)?, f(a.1, b.0)?, f(a.1, b.1)?];
    results.into_iter().min().zip(results.into_iter().max())
}
