//! Register code: what a function is lowered to once, so that running it looks nothing up.
//!
//! Structs and vectors are split into scalars, offsets are resolved, and a local variable whose address is
//! never taken is a register.

pub(crate) mod assembly;
mod control;
mod guards;
mod hardware;
mod lower;
mod registers;
mod scopes;
mod vectors;

use casesmith_llvm::{BlockId, FloatPredicate, FunctionId, IntPredicate, Location};

pub(crate) use self::hardware::Volatility;
use crate::program::Leaf;
use crate::term::{BinOp, FloatOp};
use crate::value::{Conversion, Origin};
use crate::{EdgeId, Value};

#[derive(Debug, Default)]
pub(crate) struct Code {
    pub instructions: Vec<Instruction>,
    /// Where each instruction came from.
    pub places: Vec<Place>,
    pub constants: Vec<Value>,
    /// What a new frame's registers hold. The parameters are the first.
    pub registers: Vec<Value>,
    pub parameters: Vec<Parameter>,
    pub entry: EdgeId,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Place {
    pub block: BlockId,
    pub index: u32,
    pub location: Option<Location>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Parameter {
    pub leaf: Leaf,
    /// The size of the callee's own copy of what it points to.
    pub by_value: Option<u64>,
    pub variable: Origin,
}

/// A register or, with its top bit set, an index into [`Code::constants`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Slot(u32);

impl Slot {
    const CONSTANT: u32 = 1 << 31;

    #[inline]
    pub fn is_constant(self) -> bool {
        self.0 >= Self::CONSTANT
    }

    #[inline]
    pub fn index(self) -> usize {
        (self.0 & !Self::CONSTANT) as usize
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Target {
    pub pc: u32,
    pub edge: EdgeId,
    pub is_decision: bool,
}

#[derive(Debug)]
pub(crate) enum Instruction {
    Move {
        to: Slot,
        from: Slot,
    },
    /// Cannot fail.
    Binary {
        op: BinOp,
        to: Slot,
        left: Slot,
        right: Slot,
    },
    /// Signed arithmetic, a division or a shift.
    Checked {
        op: BinOp,
        to: Slot,
        left: Slot,
        right: Slot,
    },
    Float {
        op: FloatOp,
        to: Slot,
        left: Slot,
        right: Slot,
    },
    FloatNegate {
        to: Slot,
        from: Slot,
    },
    /// `is_users` is false for what a sanitizer or the lowering added.
    Compare {
        predicate: IntPredicate,
        of_pointers: bool,
        is_users: bool,
        to: Slot,
        left: Slot,
        right: Slot,
    },
    FloatCompare {
        predicate: FloatPredicate,
        to: Slot,
        left: Slot,
        right: Slot,
    },
    Convert {
        conversion: Conversion,
        width: u32,
        to: Slot,
        from: Slot,
    },
    Extract {
        low: u32,
        width: u32,
        to: Slot,
        from: Slot,
    },
    Concat {
        to: Slot,
        high: Slot,
        low: Slot,
    },
    /// Does not fork.
    Select {
        to: Slot,
        condition: Slot,
        then: Slot,
        otherwise: Slot,
    },
    Offset {
        to: Slot,
        base: Slot,
        bytes: u64,
    },
    Index {
        to: Slot,
        base: Slot,
        index: Slot,
        stride: i64,
    },
    Alloca {
        to: Slot,
        count: Slot,
        element_bytes: u64,
        variable: Origin,
    },
    Load {
        to: Slot,
        pointer: Slot,
        width: u32,
        is_pointer: bool,
        volatility: Volatility,
    },
    Store {
        value: Slot,
        pointer: Slot,
        volatility: Volatility,
    },
    NextArgument {
        to: Slot,
        list: Slot,
        width: u32,
        is_pointer: bool,
    },
    /// Control enters or leaves the block that declares a local.
    Scope {
        local: Slot,
        is_entry: bool,
    },
    Assembly(Box<assembly::Statement>),
    /// An instruction of a microcontroller's that a test asserts, such as `cpsid i`.
    ChipAssembly(Box<str>),
    Call(Box<Call>),
    Return(Box<[Slot]>),
    /// A jump within what was one instruction.
    Skip(u32),
    Jump(Target),
    /// The first target is taken if the condition holds.
    Branch {
        condition: Slot,
        targets: [Target; 2],
    },
    Switch(Box<Switch>),
    /// The sanitizer found a bad shift: if they are known, of this value by this amount.
    BadShift(Option<[Slot; 2]>),
    BadIndex(Box<BadIndex>),
    /// The length of a variable-length array is not positive.
    BadLength,
    Unreachable,
    /// Says what the function does here, such as `uses inline assembly`.
    Unsupported(Box<str>),
}

/// What is known of an index that the sanitizer found to be outside its array's declared length.
#[derive(Debug, Default)]
pub(crate) struct BadIndex {
    pub index_and_length: Option<[Slot; 2]>,
    /// The address would be `base + offset + index × stride`.
    pub base: Option<Slot>,
    pub offset: i64,
    pub stride: i64,
    /// Whether it would be written, and how many bytes.
    pub access: Option<(bool, u64)>,
}

#[derive(Debug)]
pub(crate) struct Call {
    pub callee: Slot,
    pub direct: Option<FunctionId>,
    pub arguments: Vec<Argument>,
    pub results: Vec<(Slot, Leaf)>,
}

/// One scalar of an argument.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Argument {
    pub slot: Slot,
    pub layout: ArgumentLayout,
}

/// How a scalar lies among the arguments of a variadic call.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ArgumentLayout {
    /// Within its argument. An argument starts wherever this is 0.
    pub offset: u64,
    pub align: u64,
    /// The size of what it points to, if that is the real argument.
    pub by_value: Option<u64>,
    pub is_pointer: bool,
}

#[derive(Debug)]
pub(crate) struct Switch {
    pub value: Slot,
    /// Inclusive ranges in order, each with an index into `targets`.
    pub cases: Vec<(u128, u128, usize)>,
    /// The last is the default.
    pub targets: Vec<Target>,
}
