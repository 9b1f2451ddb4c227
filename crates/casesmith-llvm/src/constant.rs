//! Operands and constants.

use crate::{BlockId, FunctionId, Op, Register, Symbol, TypeId};

#[derive(Clone, Debug, PartialEq)]
pub struct Operand {
    pub ty: TypeId,
    pub value: Value,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Register(Register),
    Constant(Constant),
}

/// A constant, whose type is that of the [`Operand`] or the global that holds it.
#[derive(Clone, Debug, PartialEq)]
pub enum Constant {
    /// Zero-extended from the type's width.
    Int(u128),
    /// The bits in the type's own format: a `float` is in the low 32.
    Float(u128),
    /// `null` and `zeroinitializer`.
    Zero,
    /// `undef` and `poison`.
    Undefined,
    /// An array of `i8`.
    Bytes(Vec<u8>),
    /// A struct, an array or a vector. [`crate::Types::part_of`] gives each part's offset.
    Aggregate(Vec<Operand>),
    /// The address of a global or a function, with any constant `getelementptr` folded in.
    Address { symbol: Symbol, offset: i64 },
    /// `&&label`.
    BlockAddress { function: FunctionId, block: BlockId },
    /// Any other constant expression, such as `ptrtoint (ptr @a to i64)`. Its operands are constants.
    Expression(Box<Op>),
}
