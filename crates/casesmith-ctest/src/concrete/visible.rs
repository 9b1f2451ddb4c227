//! The structs whose members a test file can name. It includes one source, and the others are only linked.

use casesmith_llvm::{CType, CTypeId, Module};
use rustc_hash::FxHashSet;

/// The tags of the structs and unions that are complete in a unit, as far as its debug information shows.
pub fn complete_tags(module: &Module, unit: usize) -> FxHashSet<&str> {
    let functions = module.functions.iter().filter(|function| function.unit == unit);
    let mut pending: Vec<CTypeId> = Vec::new();
    for function in functions {
        let source = function.source.iter();
        pending.extend(
            source.flat_map(|source| source.parameters.iter().map(|given| given.ty).chain([source.returns])),
        );
        pending.extend(
            function.body().into_iter().flat_map(|body| &body.variables).map(|(_, variable)| variable.ty),
        );
    }
    let globals = module.globals.iter().filter(|global| global.unit == unit);
    pending.extend(globals.filter_map(|global| Some(global.variable.as_ref()?.ty)));

    let (mut seen, mut tags) = (FxHashSet::default(), FxHashSet::default());
    while let Some(ty) = pending.pop() {
        match module.c_types.bare(ty) {
            _ if !seen.insert(module.c_types.bare_id(ty)) => {}
            &CType::Pointer(inner) | &CType::Array { element: inner, .. } => pending.push(inner),
            CType::Record(record) if record.is_complete => {
                tags.extend(record.tag.as_deref());
                pending.extend(record.members.iter().map(|member| member.ty));
            }
            CType::Function { returns, parameters, .. } => pending.extend(parameters.iter().chain([returns])),
            _ => {}
        }
    }
    tags
}
