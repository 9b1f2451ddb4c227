//! Reads textual LLVM IR and its debug types.
//!
//! A [`Module`] is a whole program: the IR of each source file is read into it and linked by name.

mod constant;
pub mod debug;
mod instruction;
mod module;
mod read;
mod target;
mod types;

pub use constant::{Constant, Operand, Value};
pub use debug::{CType, CTypeId, CTypes, Encoding, Enumeration, Member, Qualifier, Record};
pub use instruction::{
    Argument, AtomicOp, BinaryOp, Call, CastOp, FloatPredicate, Instruction, IntPredicate, Op, Terminator,
};
pub use module::{
    Block, BlockId, Body, Definition, FileId, Function, FunctionId, Global, GlobalId, Location, Module,
    Parameter, ReadError, Register, SourceFunction, Symbol, Variable,
};
pub use read::{LinkError, link, read};
pub use target::{DataLayout, POINTER_BITS, POINTER_BYTES};
pub use types::{FloatKind, Type, TypeId, Types};

/// Declares an index into one of a module's tables.
macro_rules! index_type {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);

        impl $name {
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    };
}
pub(crate) use index_type;
