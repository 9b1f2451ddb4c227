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

impl Operand {
    pub fn register(&self) -> Option<Register> {
        if let Value::Register(register) = self.value { Some(register) } else { None }
    }

    /// Its bits, if it is an integer constant or null.
    pub fn integer(&self) -> Option<u128> {
        match self.value {
            Value::Constant(Constant::Int(value)) => Some(value),
            Value::Constant(Constant::Zero) => Some(0),
            _ => None,
        }
    }

    /// The functions and globals that it names.
    pub fn symbols(&self) -> Vec<Symbol> {
        if let Value::Constant(constant) = &self.value { constant.symbols() } else { Vec::new() }
    }
}

impl Constant {
    /// The functions and globals that it names.
    pub fn symbols(&self) -> Vec<Symbol> {
        match self {
            Self::Address { symbol, .. } => vec![*symbol],
            Self::Aggregate(parts) => parts.iter().flat_map(Operand::symbols).collect(),
            Self::Expression(op) => op.operands().into_iter().flat_map(Operand::symbols).collect(),
            _ => Vec::new(),
        }
    }
}
