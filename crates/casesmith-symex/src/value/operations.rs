//! Operations on values that cannot fail. They carry initialization and provenance along with the bits.

use casesmith_llvm::{BinaryOp, CastOp, FloatPredicate, IntPredicate, Types};

use super::{NARROW_BITS, ObjectId, Value};
use crate::term::{BinOp, Cmp, FloatCmp, FloatOp, Term};

/// A cast, less the types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Conversion {
    /// Truncates, or widens with zeros.
    Resize,
    SignExtend,
    ToPointer,
    /// These two are the casts of a 32-bit target.
    ToNarrowPointer,
    FromNarrowPointer,
    FloatToFloat,
    FloatToInt {
        signed: bool,
    },
    IntToFloat {
        signed: bool,
    },
}

impl Conversion {
    pub fn of(op: CastOp, types: &Types) -> Self {
        let is_narrow = 8 * types.pointer_bytes() == u64::from(NARROW_BITS);
        match op {
            CastOp::PtrToInt if is_narrow => Self::FromNarrowPointer,
            CastOp::IntToPtr if is_narrow => Self::ToNarrowPointer,
            CastOp::Trunc | CastOp::ZExt | CastOp::PtrToInt | CastOp::Bitcast => Self::Resize,
            CastOp::SExt => Self::SignExtend,
            CastOp::IntToPtr => Self::ToPointer,
            CastOp::FpTrunc | CastOp::FpExt => Self::FloatToFloat,
            CastOp::FpToUi | CastOp::FpToSi => Self::FloatToInt { signed: op == CastOp::FpToSi },
            CastOp::UiToFp | CastOp::SiToFp => Self::IntToFloat { signed: op == CastOp::SiToFp },
        }
    }
}

impl Value {
    #[inline]
    pub(crate) fn binary(&self, op: BinOp, other: &Self) -> Self {
        let object = match (op, self.object, other.object) {
            (BinOp::Add | BinOp::Sub | BinOp::And | BinOp::Or | BinOp::Xor, object, ObjectId::NONE)
            | (BinOp::Add | BinOp::And | BinOp::Or | BinOp::Xor, ObjectId::NONE, object) => object,
            _ => ObjectId::NONE,
        };
        let result = Self::new(Term::binary(op, &self.term, &other.term)).pointing_into(object);
        if self.undefined | other.undefined == 0 {
            return result;
        }
        let origin = if self.is_initialized() { other.origin } else { self.origin };
        result.with_undefined(self.undefined_after(op, other), origin)
    }

    /// MemorySanitizer's rules, under which setting one bit-field leaves its neighbours as they were.
    fn undefined_after(&self, op: BinOp, other: &Self) -> u128 {
        let (left, right) = (self.undefined(), other.undefined());
        let either = left | right;
        let may_be_one = |value: &Self| value.term.as_const().unwrap_or(u128::MAX);
        let may_be_zero = |value: &Self| !value.term.as_const().unwrap_or(0);
        match (op, other.term.as_const()) {
            (BinOp::And, _) => left & right | left & may_be_one(other) | right & may_be_one(self),
            (BinOp::Or, _) => left & right | left & may_be_zero(other) | right & may_be_zero(self),
            (BinOp::Xor, _) => either,
            (BinOp::Add | BinOp::Sub | BinOp::Mul, _) => either | either.wrapping_neg(),
            (BinOp::Shl | BinOp::LShr | BinOp::AShr, Some(amount)) if right == 0 => {
                op.apply(self.width(), left, amount)
            }
            _ => u128::MAX,
        }
    }

    /// A result that is wholly uninitialized if any bit of an operand is.
    #[inline]
    pub(crate) fn derived<'a>(term: Term, operands: impl IntoIterator<Item = &'a Self>) -> Self {
        match operands.into_iter().find(|operand| !operand.is_initialized()) {
            None => Self::new(term),
            Some(operand) => Self::new(term).with_undefined(u128::MAX, operand.origin),
        }
    }

    #[inline]
    pub(crate) fn compare(&self, predicate: Cmp, other: &Self) -> Self {
        let term = Term::compare(predicate, &self.term, &other.term);
        if self.undefined | other.undefined != 0
            && matches!(predicate, Cmp::Eq | Cmp::Ne)
            && let (Some(left), Some(right)) = (self.term.as_const(), other.term.as_const())
            && (left ^ right) & !(self.undefined() | other.undefined()) != 0
        {
            return Self::new(term);
        }
        Self::derived(term, [self, other])
    }

    /// Compares by provenance, so that no index, however wild, makes one object's pointer equal another's.
    pub(crate) fn compare_pointers(&self, predicate: Cmp, other: &Self) -> Self {
        let is_known = |value: &Self| value.object != ObjectId::NONE || value.term.as_const().is_some();
        let is_constant = self.term.as_const().is_some() && other.term.as_const().is_some();
        if is_constant
            || !is_known(self)
            || !is_known(other)
            || [self.object, other.object].contains(&ObjectId::NULL)
        {
            return self.compare(predicate, other);
        }
        let term = if self.object == other.object {
            Term::compare(signed(predicate), &self.offset(), &other.offset())
        } else {
            let start = |value: &Self| match value.object {
                ObjectId::NONE => value.term.clone(),
                object => Self::pointer(object, 0).term,
            };
            Term::compare(predicate, &start(self), &start(other))
        };
        Self::derived(term, [self, other])
    }

    pub(crate) fn float_binary(&self, op: FloatOp, other: &Self) -> Self {
        Self::derived(Term::float_binary(op, &self.term, &other.term), [self, other])
    }

    pub(crate) fn float_compare(&self, predicate: FloatPredicate, other: &Self) -> Self {
        use FloatCmp::{False, Oeq, Oge, Ogt, Ole, Olt, One, Ord, True, Ueq, Uge, Ugt, Ule, Ult, Une, Uno};
        const BY_OUTCOMES: [FloatCmp; 16] =
            [False, Oeq, Ogt, Oge, Olt, Ole, One, Ord, Uno, Ueq, Ugt, Uge, Ult, Ule, Une, True];
        let outcomes = [predicate.unordered, predicate.less, predicate.greater, predicate.equal];
        let index = outcomes.into_iter().fold(0, |index, holds| index << 1 | usize::from(holds));
        Self::derived(Term::float_compare(BY_OUTCOMES[index], &self.term, &other.term), [self, other])
    }

    #[inline]
    pub(crate) fn convert(&self, conversion: Conversion, width: u32) -> Self {
        let term = match conversion {
            Conversion::Resize => return self.resize(width),
            Conversion::FromNarrowPointer => return self.narrowed().resize(width),
            Conversion::ToNarrowPointer => return self.resize(NARROW_BITS).widened(),
            Conversion::ToPointer => {
                let pointer = self.resize(width);
                let is_constant = pointer.term.as_const().is_some();
                return if is_constant {
                    pointer.pointing_into(ObjectId::NONE).into_pointer()
                } else {
                    pointer
                };
            }
            Conversion::SignExtend if !self.is_initialized() => {
                let undefined = crate::term::to_signed(self.undefined(), self.width()) as u128;
                return Self::new(self.term.sext(width)).with_undefined(undefined, self.origin);
            }
            Conversion::SignExtend => self.term.sext(width),
            Conversion::FloatToFloat => self.term.float_convert(width),
            Conversion::FloatToInt { signed } => self.term.float_to_int(signed, width),
            Conversion::IntToFloat { signed } => self.term.int_to_float(signed, width),
        };
        Self::derived(term, [self])
    }

    /// Truncates, or widens with zeros.
    #[inline]
    pub(crate) fn resize(&self, width: u32) -> Self {
        if width == self.width() {
            return self.clone();
        }
        Self::new(self.term.zext(width)).with_undefined(self.undefined(), self.origin)
    }

    pub(crate) fn extract(&self, low: u32, width: u32) -> Self {
        if width == self.width() {
            return self.clone();
        }
        Self::new(self.term.extract(low, width)).with_undefined(self.undefined() >> low, self.origin)
    }

    /// These bits above those of `low`.
    pub(crate) fn concat(&self, low: &Self) -> Self {
        let origin = if self.is_initialized() { low.origin } else { self.origin };
        let undefined = self.undefined() << low.width() | low.undefined();
        Self::new(self.term.concat(&low.term)).with_undefined(undefined, origin)
    }

    /// `self ? then : otherwise`, with no fork.
    pub(crate) fn select(&self, then: &Self, otherwise: &Self) -> Self {
        match self.term.as_bool() {
            Some(holds) if self.is_initialized() => (if holds { then } else { otherwise }).clone(),
            _ => {
                let object = if then.object == otherwise.object { then.object } else { ObjectId::NONE };
                let term = Term::ite(&self.term, &then.term, &otherwise.term);
                Self::derived(term, [self, then, otherwise]).pointing_into(object)
            }
        }
    }
}

fn signed(predicate: Cmp) -> Cmp {
    match predicate {
        Cmp::Ult => Cmp::Slt,
        Cmp::Ule => Cmp::Sle,
        Cmp::Ugt => Cmp::Sgt,
        Cmp::Uge => Cmp::Sge,
        other => other,
    }
}

pub(crate) fn comparison_of(predicate: IntPredicate) -> Cmp {
    match predicate {
        IntPredicate::Eq => Cmp::Eq,
        IntPredicate::Ne => Cmp::Ne,
        IntPredicate::Ugt => Cmp::Ugt,
        IntPredicate::Uge => Cmp::Uge,
        IntPredicate::Ult => Cmp::Ult,
        IntPredicate::Ule => Cmp::Ule,
        IntPredicate::Sgt => Cmp::Sgt,
        IntPredicate::Sge => Cmp::Sge,
        IntPredicate::Slt => Cmp::Slt,
        IntPredicate::Sle => Cmp::Sle,
    }
}

/// The operator on integers, or else the one on floats.
pub(crate) fn operator(op: BinaryOp) -> Result<BinOp, FloatOp> {
    Ok(match op {
        BinaryOp::Add => BinOp::Add,
        BinaryOp::Sub => BinOp::Sub,
        BinaryOp::Mul => BinOp::Mul,
        BinaryOp::UDiv => BinOp::UDiv,
        BinaryOp::SDiv => BinOp::SDiv,
        BinaryOp::URem => BinOp::URem,
        BinaryOp::SRem => BinOp::SRem,
        BinaryOp::Shl => BinOp::Shl,
        BinaryOp::LShr => BinOp::LShr,
        BinaryOp::AShr => BinOp::AShr,
        BinaryOp::And => BinOp::And,
        BinaryOp::Or => BinOp::Or,
        BinaryOp::Xor => BinOp::Xor,
        BinaryOp::FAdd => return Err(FloatOp::Add),
        BinaryOp::FSub => return Err(FloatOp::Sub),
        BinaryOp::FMul => return Err(FloatOp::Mul),
        BinaryOp::FDiv => return Err(FloatOp::Div),
        BinaryOp::FRem => return Err(FloatOp::Rem),
    })
}
