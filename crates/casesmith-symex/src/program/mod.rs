//! A module made ready to run: its globals laid out, its calls bound, and its functions lowered on first use.

mod constants;
mod edges;
mod flow;
mod globals;

use std::sync::{Arc, OnceLock};

use casesmith_llvm::{Body, Definition, FunctionId, GlobalId, Module};
pub(crate) use constants::{Leaf, constant_leaves, leaves};
pub(crate) use edges::outcomes;
pub use edges::{Edge, EdgeId, Site};
pub(crate) use flow::Flow;

use crate::code::Code;
use crate::machine::{Builtin, LibraryFunction, builtin};
use crate::{Memory, ObjectId, libc};

/// Cloning is cheap.
#[derive(Clone)]
pub struct Program {
    shared: Arc<Shared>,
    replaced: Option<(FunctionId, Arc<Code>)>,
}

struct Shared {
    module: Arc<Module>,
    bindings: Vec<Binding>,
    code: Vec<OnceLock<Code>>,
    edges: Vec<Edge>,
    /// For each function, the edge into its first block. Its other edges follow.
    entries: Vec<EdgeId>,
    memory: Memory,
    flow: OnceLock<Flow>,
}

/// What a call of a function runs.
#[derive(Clone, Copy)]
pub(crate) enum Binding {
    Defined,
    Builtin(Builtin),
    Library(LibraryFunction),
    Stub,
    Unsupported,
}

impl Program {
    pub fn new(module: Arc<Module>) -> Self {
        let bindings = module.functions.iter().map(|function| match &function.definition {
            Definition::Body(_) => Binding::Defined,
            Definition::Unreadable(_) => Binding::Unsupported,
            Definition::External => bind(&function.name),
        });
        let (edges, entries) = edges::number(&module);
        let shared = Shared {
            bindings: bindings.collect(),
            code: module.functions.iter().map(|_| OnceLock::new()).collect(),
            edges,
            entries,
            memory: globals::lay_out(&module),
            flow: OnceLock::new(),
            module,
        };
        Self { shared: Arc::new(shared), replaced: None }
    }

    /// The program with one function's body replaced, for [`crate::replay`] of a mutant. All else is shared,
    /// the table of edges too, so that function's edges are meaningful only while its blocks stay as they were.
    pub fn with_body(&self, function: FunctionId, body: &Body) -> Self {
        let code = Code::lower(self.module(), function, body, self.entry(function));
        Self { shared: Arc::clone(&self.shared), replaced: Some((function, Arc::new(code))) }
    }

    pub fn module(&self) -> &Module {
        &self.shared.module
    }

    /// Every edge of every defined function. An [`EdgeId`] is an index.
    pub fn edges(&self) -> &[Edge] {
        &self.shared.edges
    }

    /// Whether neither the sources nor the C library model define the function.
    pub fn is_stub(&self, function: FunctionId) -> bool {
        matches!(self.binding(function), Binding::Stub)
    }

    pub(crate) fn binding(&self, function: FunctionId) -> Binding {
        self.shared.bindings[function.index()]
    }

    pub(crate) fn entry(&self, function: FunctionId) -> EdgeId {
        self.shared.entries[function.index()]
    }

    #[inline]
    pub(crate) fn code(&self, function: FunctionId) -> &Code {
        match &self.replaced {
            Some((replaced, code)) if *replaced == function => code,
            _ => self.shared.code[function.index()].get_or_init(|| match self.module()[function].body() {
                Some(body) => Code::lower(self.module(), function, body, self.entry(function)),
                None => Code::default(),
            }),
        }
    }

    /// The memory of a program that has just been loaded.
    pub(crate) fn memory(&self) -> &Memory {
        &self.shared.memory
    }

    pub(crate) fn flow(&self) -> &Flow {
        self.shared.flow.get_or_init(|| Flow::new(self))
    }
}

fn bind(name: &str) -> Binding {
    if let Some(builtin) = builtin(name) {
        return Binding::Builtin(builtin);
    }
    let Some(intrinsic) = name.strip_prefix("llvm.") else {
        return libc::function(name).map_or(Binding::Stub, Binding::Library);
    };
    // llvm.floor.f32 is floorf, and llvm.lround.i64.f64 is lround.
    let stem = intrinsic.split('.').next().unwrap_or_default();
    let suffix = match intrinsic.split('.').find(|part| ["f32", "f64", "f80", "f128"].contains(part)) {
        Some("f32") => "f",
        Some("f64") => "",
        Some(_) => "l",
        None => return Binding::Unsupported,
    };
    libc::function(&format!("{stem}{suffix}")).map_or(Binding::Unsupported, Binding::Library)
}

pub(crate) fn global_object(global: GlobalId) -> ObjectId {
    ObjectId(1 + global.0)
}

pub(crate) fn function_object(module: &Module, function: FunctionId) -> ObjectId {
    ObjectId(1 + module.globals.len() as u32 + function.0)
}
