//! Builds integer and boolean operators. A constant operand of a commutative operator goes on the right.

use super::node::make;
use super::{BinOp, Op, Term, mask};

impl Term {
    /// Both operands have the width of the result.
    #[inline]
    pub fn binary(op: BinOp, a: &Self, b: &Self) -> Self {
        debug_assert_eq!(a.width(), b.width(), "{op:?}");
        match (a.as_const(), b.as_const()) {
            (Some(x), Some(y)) => Self::constant(a.width(), op.apply(a.width(), x, y)),
            _ => symbolic(op, a, b),
        }
    }

    /// Whether `Add`, `Sub` or `Mul` leaves the signed or unsigned range. `SDiv` and `SRem` overflow on the
    /// least value and -1, and nothing else does.
    pub fn overflows(op: BinOp, signed: bool, a: &Self, b: &Self) -> Self {
        let width = a.width();
        let (least, most) =
            (Self::constant(width, super::sign_bit(width)), Self::constant(width, mask(width) >> 1));
        match (op, b.as_signed()) {
            (BinOp::SDiv | BinOp::SRem, _) => b.equals(&Self::signed(width, -1)).and(&a.equals(&least)),
            (BinOp::Add | BinOp::Mul, None) if a.as_const().is_some() => Self::overflows(op, signed, b, a),
            (BinOp::Sub, _) if !signed => a.ult(b),
            (BinOp::Add, Some(_)) if !signed => b.not().ult(a),
            // Against a constant the check is a bound, which needs no adder.
            (BinOp::Add, Some(1..)) => most.sub(b).slt(a),
            (BinOp::Add, Some(_)) => a.slt(&least.sub(b)),
            (BinOp::Sub, Some(0..)) => a.slt(&least.add(b)),
            (BinOp::Sub, Some(_)) => most.add(b).slt(a),
            (BinOp::Mul, Some(0)) => Self::bool(false),
            (BinOp::Mul, Some(_)) if !signed => Self::binary(BinOp::UDiv, &Self::signed(width, -1), b).ult(a),
            (BinOp::Mul, Some(1..)) => {
                let limit = |bound| Self::binary(BinOp::SDiv, bound, b);
                limit(&most).slt(a).or(&a.slt(&limit(&least)))
            }
            (BinOp::Add | BinOp::Sub | BinOp::Mul, _) => {
                make(Op::Overflows { op, signed }, 1, &[a.clone(), b.clone()])
            }
            _ => Self::bool(false),
        }
    }

    #[inline]
    pub fn add(&self, other: &Self) -> Self {
        Self::binary(BinOp::Add, self, other)
    }

    #[inline]
    pub fn sub(&self, other: &Self) -> Self {
        Self::binary(BinOp::Sub, self, other)
    }

    #[inline]
    pub fn mul(&self, other: &Self) -> Self {
        Self::binary(BinOp::Mul, self, other)
    }

    #[inline]
    pub fn and(&self, other: &Self) -> Self {
        Self::binary(BinOp::And, self, other)
    }

    #[inline]
    pub fn or(&self, other: &Self) -> Self {
        Self::binary(BinOp::Or, self, other)
    }

    #[inline]
    pub fn xor(&self, other: &Self) -> Self {
        Self::binary(BinOp::Xor, self, other)
    }

    pub fn neg(&self) -> Self {
        self.like(0).sub(self)
    }

    /// Flips every bit, which for a boolean is negation.
    pub fn not(&self) -> Self {
        match (self.as_const(), self.parts()) {
            (Some(bits), _) => self.like(!bits),
            (_, (Op::Not, [inner])) => inner.clone(),
            _ => make(Op::Not, self.width(), std::slice::from_ref(self)),
        }
    }

    /// A constant of this term's width.
    #[inline]
    pub fn like(&self, bits: u128) -> Self {
        Self::constant(self.width(), bits)
    }

    /// The term as a base plus a constant, which is zero if there is none.
    pub fn split_offset(&self) -> (&Self, u128) {
        self.with_constant(BinOp::Add).unwrap_or((self, 0))
    }

    /// The operands, if this is `op` with a constant on the right.
    pub(crate) fn with_constant(&self, op: BinOp) -> Option<(&Self, u128)> {
        match self.parts() {
            (Op::Binary(found), [a, b]) if *found == op => Some((a, b.as_const()?)),
            _ => None,
        }
    }

    fn is_negation_of(&self, other: &Self) -> bool {
        matches!(self.parts(), (Op::Not, [inner]) if inner == other)
    }
}

fn symbolic(op: BinOp, a: &Term, b: &Term) -> Term {
    let commutes = matches!(op, BinOp::Add | BinOp::Mul | BinOp::And | BinOp::Or | BinOp::Xor);
    let (a, b) = if commutes && a.as_const().is_some() { (b, a) } else { (a, b) };
    let simpler = match b.as_const() {
        Some(constant) => with_constant(op, a, constant),
        None => with_symbol(op, a, b),
    };
    simpler.unwrap_or_else(|| make(Op::Binary(op), a.width(), &[a.clone(), b.clone()]))
}

fn with_constant(op: BinOp, a: &Term, k: u128) -> Option<Term> {
    use BinOp::{AShr, Add, And, LShr, Mul, Or, SDiv, SRem, Shl, Sub, UDiv, URem, Xor};
    let width = a.width();
    let (ones, highest) = (mask(width), a.bounds().1);
    let again = |op, a: &Term, k| Term::binary(op, a, &a.like(k));
    if matches!(op, Add | Mul | And | Or | Xor)
        && let Some((inner, first)) = a.with_constant(op)
    {
        return Some(again(op, inner, op.apply(width, first, k)));
    }
    // (c ? 1 : 2) + 3
    if let (Op::Ite, [condition, then, otherwise]) = a.parts()
        && let (Some(_), Some(_)) = (then.as_const(), otherwise.as_const())
    {
        return Some(Term::ite(condition, &again(op, then, k), &again(op, otherwise, k)));
    }
    let both_positive = highest <= ones >> 1 && (1..=ones >> 1).contains(&k);
    Some(match op {
        Add | Or | Xor | Shl | LShr | AShr if k == 0 => a.clone(),
        Mul | UDiv if k == 1 => a.clone(),
        Mul | And if k == 0 => a.like(0),
        Or if k == ones => a.like(ones),
        Xor if k == ones => a.not(),
        Sub => again(Add, a, k.wrapping_neg()),
        // The mask keeps every bit that can be set.
        And if k & k.wrapping_add(1) == 0 && highest <= k => a.clone(),
        // Sets and clears a bit-field: (x | 0x30) & 0x0f
        And if a.with_constant(Or).is_some_and(|(_, set)| set & k == 0) => {
            again(And, a.with_constant(Or)?.0, k)
        }
        Shl | LShr if k >= width.into() => a.like(0),
        UDiv if k.is_power_of_two() => again(LShr, a, k.trailing_zeros().into()),
        URem if k.is_power_of_two() => again(And, a, k - 1),
        SDiv if both_positive => again(UDiv, a, k),
        SRem if both_positive => again(URem, a, k),
        AShr if highest <= ones >> 1 => again(LShr, a, k),
        URem if highest < k => a.clone(),
        // The offset of an element is aligned: (i * 8) & 3
        And if a
            .with_constant(Mul)
            .is_some_and(|(_, factor)| k.checked_shr(factor.trailing_zeros()) == Some(0)) =>
        {
            a.like(0)
        }
        // The difference of two pointers, in elements: (i * 4) >> 2
        LShr if let Some((index, factor)) = a.with_constant(Mul)
            && factor == 1 << k
            && index.bounds().1 <= ones >> k =>
        {
            index.clone()
        }
        _ => return None,
    })
}

fn with_symbol(op: BinOp, a: &Term, b: &Term) -> Option<Term> {
    use BinOp::{Add, And, Mul, Or, Sub, Xor};
    let opposite = || a.is_negation_of(b) || b.is_negation_of(a);
    let ((a_base, a_offset), (b_base, b_offset)) = (a.split_offset(), b.split_offset());
    Some(match (op, a.parts(), b.parts()) {
        (Sub | Xor, ..) if a == b => a.like(0),
        (And | Or, ..) if a == b => a.clone(),
        (And, ..) if opposite() => a.like(0),
        (Or | Xor, ..) if opposite() => a.like(u128::MAX),
        (Add | Sub, ..) if a.width() == 1 => a.xor(b),
        (Mul, ..) if a.width() == 1 => a.and(b),
        // Constants move outwards, so that (p + 3) - (p + 1) cancels.
        (Add | Sub, ..) if a_offset != 0 || b_offset != 0 => {
            Term::binary(op, a_base, b_base).add(&a.like(op.apply(a.width(), a_offset, b_offset)))
        }
        (Sub, (Op::Binary(Add), [x, y]), _) if x == b => y.clone(),
        (Sub, (Op::Binary(Add), [x, y]), _) if y == b => x.clone(),
        (Add, (Op::Binary(Sub), [x, y]), _) if y == b => x.clone(),
        (Add, _, (Op::Binary(Sub), [x, y])) | (Sub, _, (Op::Binary(Sub), [y, x])) if y == a => x.clone(),
        // Swapping by exclusive or.
        (Xor, (Op::Binary(Xor), [x, y]), _) if x == b => y.clone(),
        (Xor, (Op::Binary(Xor), [x, y]), _) if y == b => x.clone(),
        (Xor, _, (Op::Binary(Xor), [x, y])) if x == a => y.clone(),
        (Xor, _, (Op::Binary(Xor), [x, y])) if y == a => x.clone(),
        // Truth values that C widened to int: (a < b) & (c < d)
        (And | Or | Xor, (Op::ZExt, [x]), (Op::ZExt, [y])) if x.width() == y.width() => {
            Term::binary(op, x, y).zext(a.width())
        }
        _ => return None,
    })
}
