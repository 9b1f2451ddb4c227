//! A module's place in a program. There are two: the user's, and the part of the C library that is written in C.

use std::sync::Arc;

use casesmith_llvm::{FunctionId, Module, Symbol};

use crate::{ObjectId, Value};

pub(crate) struct Unit {
    pub module: Arc<Module>,
    /// The program's number for the module's first function.
    pub first_function: u32,
    /// [`ObjectId::NONE`] for a symbol whose address is null.
    pub globals: Vec<ObjectId>,
    pub functions: Vec<ObjectId>,
    pub is_library: bool,
}

impl Unit {
    pub fn object(&self, symbol: Symbol) -> ObjectId {
        match symbol {
            Symbol::Global(global) => self.globals[global.index()],
            Symbol::Function(function) => self.functions[function.index()],
        }
    }

    pub fn address(&self, symbol: Symbol, offset: u64) -> Value {
        Value::pointer(self.object(symbol), offset)
    }

    /// The program's id for one of the module's functions, unless it is absent.
    pub fn callee(&self, function: FunctionId) -> Option<FunctionId> {
        let is_present = self.is_library || self.functions[function.index()] != ObjectId::NONE;
        is_present.then_some(FunctionId(self.first_function + function.0))
    }
}
