//! Builds comparisons. All of them become `Eq` or `Less`, perhaps negated, on the narrowest operands.

use super::node::make;
use super::{BinOp, Cmp, Op, Term, mask, sign_bit, to_signed};

/// A comparison is pushed into an operand only up to this size, which bounds the recursion.
const LARGEST_OPENED: u32 = 2000;

impl Term {
    #[inline]
    pub fn compare(predicate: Cmp, a: &Self, b: &Self) -> Self {
        match predicate {
            Cmp::Eq => a.equals(b),
            Cmp::Ne => a.equals(b).not(),
            Cmp::Ult => a.ult(b),
            Cmp::Ule => a.ule(b),
            Cmp::Ugt => b.ult(a),
            Cmp::Uge => b.ule(a),
            Cmp::Slt => a.slt(b),
            Cmp::Sle => a.sle(b),
            Cmp::Sgt => b.slt(a),
            Cmp::Sge => b.sle(a),
        }
    }

    #[inline]
    pub fn equals(&self, other: &Self) -> Self {
        debug_assert_eq!(self.width(), other.width());
        match (self.as_const(), other.as_const()) {
            (Some(a), Some(b)) => Self::bool(a == b),
            (None, Some(k)) => equals_constant(self, k),
            (Some(k), None) => equals_constant(other, k),
            (None, None) => equals_symbol(self, other),
        }
    }

    pub fn is_zero(&self) -> Self {
        self.equals(&self.like(0))
    }

    #[inline]
    pub fn ult(&self, other: &Self) -> Self {
        Self::less(false, self, other)
    }

    #[inline]
    pub fn ule(&self, other: &Self) -> Self {
        other.ult(self).not()
    }

    #[inline]
    pub fn slt(&self, other: &Self) -> Self {
        Self::less(true, self, other)
    }

    #[inline]
    pub fn sle(&self, other: &Self) -> Self {
        other.slt(self).not()
    }

    /// Whether the term is among the values from `first` upwards to `last`, wrapping.
    pub fn within(&self, first: u128, last: u128) -> Self {
        self.sub(&self.like(first)).ule(&self.like(last.wrapping_sub(first)))
    }

    #[inline]
    pub(crate) fn less(signed: bool, a: &Self, b: &Self) -> Self {
        debug_assert_eq!(a.width(), b.width());
        let flip = if signed { sign_bit(a.width()) } else { 0 };
        match (a.as_const(), b.as_const()) {
            (Some(x), Some(y)) => Self::bool(x ^ flip < y ^ flip),
            (None, Some(k)) => less_than_constant(signed, a, k),
            (Some(k), None) if k ^ flip == mask(a.width()) => Self::bool(false),
            (Some(k), None) => less_than_constant(signed, b, k.wrapping_add(1) & mask(a.width())).not(),
            (None, None) => less_than_symbol(signed, a, b),
        }
    }
}

/// Applies `test` to both arms of a choice that has a small arm, as the library's `strlen` builds. The choice may
/// lie under a few operators whose other operands are constant, as in `(int)strlen(s) + 1`.
fn into_choice(a: &Term, test: impl Fn(&Term) -> Term) -> Option<Term> {
    let funnel = a.funnel(4);
    let (Op::Ite, [condition, then, otherwise]) = funnel.core.parts() else {
        return None;
    };
    let worthwhile = a.tree_size() <= LARGEST_OPENED && then.tree_size().min(otherwise.tree_size()) <= 8;
    worthwhile.then(|| Term::ite(condition, &test(&funnel.around(then)), &test(&funnel.around(otherwise))))
}

fn equals_constant(a: &Term, k: u128) -> Term {
    let width = a.width();
    if !a.span().contains(width, k) {
        return Term::bool(false);
    }
    let is = |term: &Term, k: u128| term.equals(&term.like(k));
    match a.parts() {
        _ if width == 1 && k == 1 => a.clone(),
        _ if width == 1 => a.not(),
        // The span has shown that the constant survives narrowing.
        (Op::ZExt | Op::SExt, [inner]) => is(inner, k),
        _ if a.tree_size() > LARGEST_OPENED => make(Op::Eq, 1, &[a.clone(), a.like(k)]),
        (Op::Not, [inner]) => is(inner, !k),
        (Op::Binary(BinOp::Add), [inner, b]) if let Some(b) = b.as_const() => is(inner, k.wrapping_sub(b)),
        (Op::Binary(BinOp::Xor), [inner, b]) if let Some(b) = b.as_const() => is(inner, k ^ b),
        (Op::Binary(BinOp::Sub), [b, inner]) if let Some(b) = b.as_const() => is(inner, b.wrapping_sub(k)),
        (Op::Binary(BinOp::Sub | BinOp::Xor), [x, y]) if k == 0 => x.equals(y),
        (Op::Binary(BinOp::Or), [x, y]) if k == 0 => x.is_zero().and(&y.is_zero()),
        // The offset of an element: i * 4 == 12
        (Op::Binary(BinOp::Mul), [index, size])
            if let Some(size @ 1..) = size.as_const()
                && index.bounds().1 <= mask(width) / size =>
        {
            if k.is_multiple_of(size) {
                is(index, k / size)
            } else {
                Term::bool(false)
            }
        }
        (Op::Lookup(table), [_]) if k != 0 && !table.contains(&k) => Term::bool(false),
        (Op::Concat, [high, low]) => is(low, k).and(&is(high, k >> low.width())),
        _ => into_choice(a, |arm| is(arm, k)).unwrap_or_else(|| make(Op::Eq, 1, &[a.clone(), a.like(k)])),
    }
}

fn equals_symbol(a: &Term, b: &Term) -> Term {
    let ((a_base, a_offset), (b_base, b_offset)) = (a.split_offset(), b.split_offset());
    match (a.parts(), b.parts()) {
        _ if a_base == b_base => Term::bool(a_offset == b_offset),
        _ if a_offset != 0 && a_offset == b_offset => a_base.equals(b_base),
        _ if a.width() == 1 => a.xor(b).not(),
        ((Op::ZExt, [x]), (Op::ZExt, [y])) | ((Op::SExt, [x]), (Op::SExt, [y])) if x.width() == y.width() => {
            x.equals(y)
        }
        // A `char` and an `unsigned char`.
        ((Op::SExt, [x]), (Op::ZExt, [y])) | ((Op::ZExt, [y]), (Op::SExt, [x])) if x.width() == y.width() => {
            x.equals(y).and(&x.like(0).sle(x))
        }
        ((Op::Concat, [a_high, a_low]), (Op::Concat, [b_high, b_low])) if a_low.width() == b_low.width() => {
            a_low.equals(b_low).and(&a_high.equals(b_high))
        }
        _ if a.fingerprint() < b.fingerprint() => make(Op::Eq, 1, &[a.clone(), b.clone()]),
        _ => make(Op::Eq, 1, &[b.clone(), a.clone()]),
    }
}

fn less_than_constant(signed: bool, a: &Term, k: u128) -> Term {
    let width = a.width();
    let (always, never) = if signed {
        let ((low, high), k) = (a.signed_bounds(), to_signed(k, width));
        (high < k, low >= k)
    } else {
        let (low, high) = a.bounds();
        (high < k, low >= k)
    };
    if always || never {
        return Term::bool(always);
    }
    let cannot_overflow = |x, y| Term::overflows(BinOp::Sub, true, x, y).as_bool() == Some(false);
    match a.parts() {
        _ if !signed && k == 1 => a.is_zero(),
        // The bounds have shown that the constant survives narrowing.
        (Op::ZExt, [inner]) if k <= mask(inner.width()) => inner.ult(&inner.like(k)),
        (Op::SExt, [inner]) if to_signed(k, inner.width()) == to_signed(k, width) => {
            Term::less(signed, inner, &inner.like(k))
        }
        // The sign of a difference, as a comparison function returns it.
        (Op::Binary(BinOp::Sub), [x, y]) if signed && k == 0 && cannot_overflow(x, y) => x.slt(y),
        (Op::Binary(BinOp::Sub), [x, y]) if signed && k == 1 && width > 1 && cannot_overflow(x, y) => {
            x.sle(y)
        }
        (Op::Binary(BinOp::Mul), [index, size])
            if let Some(size @ 1..) = size.as_const()
                && !signed
                && index.bounds().1 <= mask(width) / size =>
        {
            index.ult(&index.like(k.div_ceil(size)))
        }
        _ => into_choice(a, |arm| Term::less(signed, arm, &arm.like(k)))
            .unwrap_or_else(|| make(Op::Less { signed }, 1, &[a.clone(), a.like(k)])),
    }
}

fn less_than_symbol(signed: bool, a: &Term, b: &Term) -> Term {
    match (a.parts(), b.parts()) {
        _ if a == b => Term::bool(false),
        ((Op::ZExt, [x]), (Op::ZExt, [y])) if x.width() == y.width() => x.ult(y),
        ((Op::SExt, [x]), (Op::SExt, [y])) if x.width() == y.width() => Term::less(signed, x, y),
        _ => make(Op::Less { signed }, 1, &[a.clone(), b.clone()]),
    }
}
