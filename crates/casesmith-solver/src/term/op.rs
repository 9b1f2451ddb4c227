//! The operators of terms.

use std::sync::Arc;

use super::Function;

/// An integer operator on two terms of one width. As in SMT-LIB, each is total: a shift by the width or more
/// shifts everything out, unsigned division by zero gives all ones, and a remainder by zero gives the dividend.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinOp {
    Add,
    Sub,
    Mul,
    UDiv,
    SDiv,
    URem,
    SRem,
    And,
    Or,
    Xor,
    Shl,
    LShr,
    AShr,
}

/// The predicates of LLVM's `icmp`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cmp {
    Eq,
    Ne,
    Ult,
    Ule,
    Ugt,
    Uge,
    Slt,
    Sle,
    Sgt,
    Sge,
}

/// IEEE arithmetic, rounding to nearest even.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatOp {
    Add,
    Sub,
    Mul,
    Div,
    /// C's `fmod`.
    Rem,
}

/// The predicates of LLVM's `fcmp`. With a NaN, those that start with `O` are false and those with `U` true.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatCmp {
    False,
    Oeq,
    Ogt,
    Oge,
    Olt,
    Ole,
    One,
    Ord,
    Ueq,
    Ugt,
    Uge,
    Ult,
    Ule,
    Une,
    Uno,
    True,
}

/// How a float is rounded to a whole number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rounding {
    /// `rint`
    NearestEven,
    /// `round`
    NearestAway,
    /// `ceil`
    Up,
    /// `floor`
    Down,
    /// `trunc`
    TowardZero,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Const,
    Var,
    Binary(BinOp),
    /// Whether `Add`, `Sub` or `Mul` leaves the range of its type.
    Overflows {
        op: BinOp,
        signed: bool,
    },
    Eq,
    Less {
        signed: bool,
    },
    Not,
    ZExt,
    SExt,
    Extract {
        low: u8,
    },
    /// High part first.
    Concat,
    Ite,
    /// An index past the end gives zero.
    Lookup(Arc<[u128]>),
    Float(FloatOp),
    FloatEq,
    FloatLess {
        or_equal: bool,
    },
    FloatIsNan,
    FloatNeg,
    FloatAbs,
    FloatSqrt,
    FloatRound(Rounding),
    FloatConvert,
    IntToFloat {
        signed: bool,
    },
    FloatToInt {
        signed: bool,
    },
    Apply(Function),
}

impl Op {
    /// Whether the operands are read as floats.
    pub(crate) fn reads_floats(&self) -> bool {
        match self {
            Self::FloatEq | Self::FloatIsNan | Self::FloatLess { .. } | Self::FloatToInt { .. } => true,
            Self::IntToFloat { .. } | Self::Apply(Function::Decimal | Function::Binary) => false,
            _ => self.gives_float(),
        }
    }

    pub(crate) fn gives_float(&self) -> bool {
        matches!(
            self,
            Self::Float(_)
                | Self::FloatNeg
                | Self::FloatAbs
                | Self::FloatSqrt
                | Self::FloatRound(_)
                | Self::FloatConvert
                | Self::IntToFloat { .. }
                | Self::Apply(_)
        )
    }
}
