//! A module made ready to run: its globals laid out, its calls bound, and its functions lowered on first use.

mod binding;
mod constants;
mod edges;
mod flow;
mod globals;
mod unit;

use std::sync::{Arc, OnceLock};

pub(crate) use binding::{Binding, intrinsic};
use casesmith_llvm::{Body, Function, FunctionId, GlobalId, Module};
pub(crate) use constants::{Leaf, constant_leaves, leaves};
pub(crate) use edges::outcomes;
pub use edges::{Edge, EdgeId, Site};
pub(crate) use flow::Flow;
pub(crate) use globals::INHERITED;
pub(crate) use unit::Unit;

use crate::code::Code;
use crate::{Libc, LibcSpec, Memory, ObjectId};

/// Cloning is cheap.
#[derive(Clone)]
pub struct Program {
    shared: Arc<Shared>,
    replaced: Option<(FunctionId, Arc<Code>)>,
}

struct Shared {
    user: Unit,
    /// It is there only if the user's code needs it. Its functions have no edges, and appear in no stack.
    library: Option<Unit>,
    libc: Arc<Libc>,
    names_errno: bool,
    is_bare_metal: bool,
    /// These two are for the user's functions, and then the library's.
    bindings: Vec<Binding>,
    code: Vec<OnceLock<Code>>,
    edges: Vec<Edge>,
    /// For each function, the edge into its first block. Its other edges follow.
    entries: Vec<EdgeId>,
    memory: Memory,
    flow: OnceLock<Flow>,
}

impl Program {
    pub fn new(module: Arc<Module>, libc: &Arc<Libc>) -> Self {
        let mut bindings = binding::bind(&module);
        let is_needed = bindings.iter().any(|binding| matches!(binding, Binding::InC(..)))
            || globals::needs_library(&module);
        let written = is_needed.then(|| libc.written().clone().ok()).flatten();
        let library = written.map(|written| globals::library_unit(written, &module));
        if let Some(library) = &library {
            for binding in &mut bindings {
                if let Binding::InC(spec, definition) = binding {
                    *definition =
                        library.module.function_called(&spec.name).and_then(|id| library.callee(id));
                }
            }
        }
        let (edges, entries) = edges::number(&module);
        let names_errno =
            ["__errno_location", "__error"].iter().any(|name| module.function_named(name).is_some());
        let is_bare_metal = module.is_bare_metal();
        let user = globals::user_unit(module, &bindings);
        bindings.extend(library.iter().flat_map(|library| binding::bind(&library.module)));
        let shared = Shared {
            code: bindings.iter().map(|_| OnceLock::new()).collect(),
            memory: globals::lay_out(&user, library.as_ref()),
            libc: Arc::clone(libc),
            flow: OnceLock::new(),
            user,
            library,
            names_errno,
            is_bare_metal,
            bindings,
            edges,
            entries,
        };
        Self { shared: Arc::new(shared), replaced: None }
    }

    /// The program with one function's body replaced, for [`crate::replay`] of a mutant. All else is shared,
    /// the table of edges too, so that function's edges are meaningful only while its blocks stay as they were.
    pub fn with_body(&self, function: FunctionId, body: &Body) -> Self {
        let code = Code::lower(&self.shared.user, function, body, self.entry(function));
        Self { shared: Arc::clone(&self.shared), replaced: Some((function, Arc::new(code))) }
    }

    pub fn module(&self) -> &Module {
        &self.shared.user.module
    }

    /// Every edge of every defined function. An [`EdgeId`] is an index.
    pub fn edges(&self) -> &[Edge] {
        &self.shared.edges
    }

    /// Whether a test must define the function: nothing else does, or it is a call of the C library that is faked.
    pub fn is_stub(&self, function: FunctionId) -> bool {
        matches!(self.binding(function), Binding::Stub(_))
    }

    /// The C library's row for a function that no source defines, or for the intrinsic that stands for it.
    pub fn libc_spec(&self, function: FunctionId) -> Option<&'static LibcSpec> {
        match self.binding(function) {
            Binding::Library(spec) | Binding::InC(spec, _) | Binding::Stub(Some((spec, _))) => Some(spec),
            Binding::Builtin(_) | Binding::Vector => {
                let name = &self.function(function).name;
                LibcSpec::of(name).or_else(|| LibcSpec::of_intrinsic(name))
            }
            _ => None,
        }
    }

    pub(crate) fn libc(&self) -> &Libc {
        &self.shared.libc
    }

    pub(crate) fn is_bare_metal(&self) -> bool {
        self.shared.is_bare_metal
    }

    #[inline]
    pub(crate) fn pointer_bytes(&self) -> u64 {
        self.module().types.pointer_bytes()
    }

    pub(crate) fn names_errno(&self) -> bool {
        self.shared.names_errno
    }

    #[inline]
    pub(crate) fn is_library(&self, function: FunctionId) -> bool {
        function.index() >= self.shared.user.functions.len()
    }

    /// The unit of any of the program's functions, and its id there.
    #[inline]
    pub(crate) fn unit(&self, function: FunctionId) -> (&Unit, FunctionId) {
        let library = self.shared.library.as_ref().filter(|_| self.is_library(function));
        let unit = library.unwrap_or(&self.shared.user);
        (unit, FunctionId(function.0 - unit.first_function))
    }

    #[inline]
    pub(crate) fn function(&self, function: FunctionId) -> &Function {
        let (unit, id) = self.unit(function);
        &unit.module[id]
    }

    pub(crate) fn binding(&self, function: FunctionId) -> Binding {
        self.shared.bindings[function.index()]
    }

    pub(crate) fn entry(&self, function: FunctionId) -> EdgeId {
        self.shared.entries.get(function.index()).copied().unwrap_or(EdgeId::IN_LIBRARY)
    }

    #[inline]
    pub(crate) fn code(&self, function: FunctionId) -> &Code {
        match &self.replaced {
            Some((replaced, code)) if *replaced == function => code,
            _ => self.shared.code[function.index()].get_or_init(|| {
                let (unit, id) = self.unit(function);
                unit.module[id]
                    .body()
                    .map_or_else(Code::default, |body| Code::lower(unit, id, body, self.entry(function)))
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

pub(crate) fn global_object(global: GlobalId) -> ObjectId {
    ObjectId(1 + global.0)
}

pub(crate) fn function_object(module: &Module, function: FunctionId) -> ObjectId {
    ObjectId(1 + module.globals.len() as u32 + function.0)
}
