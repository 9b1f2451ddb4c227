//! Says what a call of each function runs.

use casesmith_llvm::{Definition, Function, FunctionId, Module, Type};
use rustc_hash::FxHashSet;

use crate::libc::{Handling, LibcSpec};
use crate::machine::{Builtin, Fake, builtin};

#[derive(Clone, Copy)]
pub(crate) enum Binding {
    Defined,
    Builtin(Builtin),
    /// An intrinsic that takes or gives vectors, or is the processor's own.
    Vector,
    /// A function of the C library that is modelled, or that ends its path.
    Library(&'static LibcSpec),
    /// One that is written in C. It lacks its definition if that could not be compiled.
    InC(&'static LibcSpec, Option<FunctionId>),
    /// The test defines it. One of the C library's keeps to its contract.
    Stub(Option<(&'static LibcSpec, Fake)>),
    /// It is weak and nothing defines it.
    Absent,
    Unsupported,
}

/// Those of a module's functions. None that is in C has its definition yet.
pub(super) fn bind(module: &Module) -> Vec<Binding> {
    let functions =
        module.functions.iter().filter(|function| matches!(function.definition, Definition::External));
    let globals = module.globals.iter().filter(|global| global.initializer.is_none());
    let names =
        functions.map(|function| function.name.as_str()).chain(globals.map(|global| global.name.as_str()));
    let declared: FxHashSet<&str> = names.collect();
    let binding = |function: &Function| match &function.definition {
        Definition::Body(_) => Binding::Defined,
        Definition::Unreadable(_) => Binding::Unsupported,
        Definition::External if function.name.starts_with("llvm.") => {
            let is_vector = |ty| matches!(module.types[ty], Type::Vector { .. });
            let has_vectors = function.parameters.iter().any(|parameter| is_vector(parameter.ty));
            if has_vectors || function.name.starts_with("llvm.x86.") {
                Binding::Vector
            } else {
                intrinsic(&function.name)
            }
        }
        Definition::External => external(function, &|name| declared.contains(name)),
    };
    module.functions.iter().map(binding).collect()
}

/// What an intrinsic does to scalars.
pub(crate) fn intrinsic(name: &str) -> Binding {
    let modelled = || LibcSpec::of_intrinsic(name).filter(|spec| spec.is_modelled()).map(Binding::Library);
    builtin(name).map(Binding::Builtin).or_else(modelled).unwrap_or(Binding::Unsupported)
}

fn external(function: &Function, declares: &dyn Fn(&str) -> bool) -> Binding {
    if let Some(builtin) = builtin(&function.name) {
        return Binding::Builtin(builtin);
    }
    let Some(spec) = LibcSpec::of_declaration(function) else {
        return if function.is_weak { Binding::Absent } else { Binding::Stub(None) };
    };
    match spec.handling {
        Handling::Modelled(_) | Handling::Cut => Binding::Library(spec),
        // A test replaces a function by a macro, which misses a call that is written as `open64`.
        Handling::Faked { .. } if spec.is_on_descriptors() && function.name != spec.name => {
            Binding::Library(spec)
        }
        Handling::Faked { fake, is_real } if !is_real(declares) => Binding::Stub(Some((spec, fake))),
        Handling::InC | Handling::Faked { .. } => Binding::InC(spec, None),
    }
}
