//! Symbolic offsets: where one may lie, and a write that was made at one.

use crate::term::{BinOp, Op, Term};

/// The offsets `first`, `first + stride`, and so on up to `last`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Grid {
    pub first: u64,
    pub last: u64,
    pub stride: u64,
}

impl Grid {
    /// Holds each value of `offset` from `least` to `most`, judging by its form alone.
    pub fn of(offset: &Term, least: u64, most: u64) -> Self {
        let (stride, residue) = congruence(offset, 0);
        let (low, high) = offset.bounds();
        let (low, high) = (least.max(low as u64), most.min(high as u64));
        let stride = stride.max(1);
        let first = low + (residue - i128::from(low)).rem_euclid(stride) as u64;
        let stride = stride as u64;
        Self { first, last: first + high.saturating_sub(first) / stride * stride, stride }
    }

    pub fn count(self) -> u64 {
        (self.last - self.first) / self.stride + 1
    }

    pub fn offsets(self) -> impl Iterator<Item = u64> {
        (self.first..=self.last).step_by(self.stride as usize)
    }

    /// Whether two accesses of so many bytes, one on each grid, coincide or else are disjoint.
    pub fn is_aligned_with(self, other: Self, bytes: u64) -> bool {
        let step = |grid: Self| if grid.first == grid.last { 0 } else { i128::from(grid.stride) };
        let (common, gap) = (gcd(step(self), step(other)), i128::from(self.first.abs_diff(other.first)));
        let bytes = i128::from(bytes);
        if common == 0 {
            return gap == 0 || gap >= bytes;
        }
        let gap = gap % common;
        common - gap >= bytes && (gap == 0 || gap >= bytes)
    }
}

fn gcd(a: i128, b: i128) -> i128 {
    if b == 0 { a.abs() } else { gcd(b, a % b) }
}

/// A stride and a residue such that the term, read as signed, is the residue plus a multiple of the stride.
fn congruence(term: &Term, depth: u32) -> (i128, i128) {
    const SMALL: i128 = 1 << 60;
    if let Some(value) = term.as_signed() {
        return (0, value);
    }
    let scaled = |factor: i128, index: &Term| {
        let (stride, residue) = congruence(index, depth + 1);
        (stride.wrapping_mul(factor.abs()), residue.wrapping_mul(factor))
    };
    let (stride, residue) = match term.parts() {
        _ if depth > 8 || term.width() > 64 => return (1, 0),
        (Op::Binary(op @ (BinOp::Add | BinOp::Sub)), [a, b]) => {
            let ((left, first), (right, second)) = (congruence(a, depth + 1), congruence(b, depth + 1));
            (gcd(left, right), if *op == BinOp::Add { first + second } else { first - second })
        }
        (Op::Binary(BinOp::Mul), [a, b]) if let Some(factor) = b.as_signed() => scaled(factor, a),
        (Op::Binary(BinOp::Shl), [a, b]) if let Some(amount @ ..40) = b.as_const() => scaled(1 << amount, a),
        (Op::SExt, [a]) => return congruence(a, depth + 1),
        (Op::ZExt, [a]) if a.signed_bounds().0 >= 0 => return congruence(a, depth + 1),
        (Op::Ite, [_, a, b]) => {
            let ((left, first), (right, second)) = (congruence(a, depth + 1), congruence(b, depth + 1));
            (gcd(gcd(left, right), first - second), first)
        }
        _ => return (1, 0),
    };
    // Wrapping keeps only the factors of two. Loose bounds are the sign that it may happen.
    let (low, high) = term.signed_bounds();
    let may_wrap = low.abs().max(high) >= 1 << (term.width() - 1) >> 1;
    let stride = if may_wrap { gcd(stride, 1 << (term.width() - 1)) } else { stride };
    if (1..SMALL).contains(&stride) { (stride, residue.rem_euclid(stride)) } else { (1, 0) }
}

/// A write of an initialized value that is no pointer.
#[derive(Clone, Debug)]
pub(crate) struct Update {
    pub offset: Term,
    pub grid: Grid,
    /// A whole number of bytes.
    pub value: Term,
}

impl Update {
    pub fn bytes(&self) -> u64 {
        u64::from(self.value.width() / 8)
    }

    /// Whether it may write any byte from `start` up to `end`.
    pub fn may_touch(&self, start: u64, end: u64) -> bool {
        let Grid { first, last, stride } = self.grid;
        let skipped = (start + 1).saturating_sub(first + self.bytes()).div_ceil(stride);
        let nearest = first + skipped * stride;
        nearest <= last && nearest < end
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::term::Var;

    fn field_of_element(index: &Term) -> Term {
        index.mul(&index.like(12)).add(&index.like(4))
    }

    #[test]
    fn a_field_of_an_array_element_is_on_the_grid_of_the_element() {
        let index = Term::var(Var::new(0, 32)).sext(64);
        assert_eq!(Grid::of(&field_of_element(&index), 0, 44), Grid { first: 4, last: 40, stride: 12 });
    }

    #[test]
    fn an_index_that_can_wrap_keeps_only_its_alignment() {
        let index = Term::var(Var::new(0, 64));
        assert_eq!(Grid::of(&field_of_element(&index), 0, 44), Grid { first: 0, last: 44, stride: 4 });
    }

    #[test]
    fn an_update_touches_only_its_own_field() {
        let grid = Grid { first: 4, last: 40, stride: 12 };
        let update = Update { offset: Term::var(Var::new(0, 64)), grid, value: Term::constant(32, 0) };
        let touched: Vec<u64> = (0..48).filter(|&offset| update.may_touch(offset, offset + 1)).collect();
        assert_eq!(touched, [4, 5, 6, 7, 16, 17, 18, 19, 28, 29, 30, 31, 40, 41, 42, 43]);
    }
}
