//! Tells the assertions with which a function greets its caller from those on its own work.

use casesmith_cmodel::call_graph::symbol_of;
use casesmith_llvm::{Body, Instruction, Location, Module, Op, Symbol, Terminator};

/// Whether the function does nothing before this place but copy its arguments and assert.
pub fn is_at_entry(module: &Module, body: &Body, place: Location) -> bool {
    let is_failure = |instruction: &&Instruction| {
        matches!(&instruction.op, Op::Call(call)
            if matches!(symbol_of(&call.callee), Some(Symbol::Function(id)) if module[id].name.contains("assert")))
    };
    // All of a macro's code has the place of its name.
    let assertions: Vec<_> = body.instructions().filter(is_failure).filter_map(|it| it.location).collect();
    let locals: Vec<_> = body
        .instructions()
        .filter(|it| matches!(it.op, Op::Alloca { .. }))
        .filter_map(|it| it.result)
        .collect();
    let is_harmless = |instruction: &Instruction| match &instruction.op {
        _ if instruction.location.is_some_and(|place| assertions.contains(&place)) => true,
        Op::Store { pointer, .. } => pointer.register().is_some_and(|target| locals.contains(&target)),
        Op::Call(call) => {
            matches!(symbol_of(&call.callee), Some(Symbol::Function(id)) if module[id].name.starts_with("llvm."))
        }
        Op::Terminator(terminator) => matches!(terminator, Terminator::Jump(_)),
        op => matches!(op, Op::Alloca { .. } | Op::Load { .. } | Op::Cast { .. } | Op::Offset { .. }),
    };
    body.instructions().take_while(|it| it.location != Some(place)).all(is_harmless)
}
