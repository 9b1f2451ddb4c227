//! Tells the assertions with which a function greets its caller from those on its own work.

use std::collections::BTreeSet;

use casesmith_cmodel::call_graph::symbol_of;
use casesmith_llvm::{
    Body, FunctionId, Instruction, IntPredicate, Location, Module, Op, Operand, Register, Symbol, Terminator,
    TypeId,
};

/// How many calls deep a number is followed.
const DEEPEST: usize = 4;

fn is_failure(module: &Module, instruction: &Instruction) -> bool {
    matches!(&instruction.op, Op::Call(call)
        if matches!(symbol_of(&call.callee), Some(Symbol::Function(id)) if module[id].name.contains("assert")))
}

/// Whether the function does nothing before this place but copy its arguments and assert.
pub fn is_at_entry(module: &Module, body: &Body, place: Location) -> bool {
    // All of a macro's code has the place of its name.
    let assertions: Vec<_> =
        body.instructions().filter(|it| is_failure(module, it)).filter_map(|it| it.location).collect();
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

/// The comparisons with null at which an assertion fails if the pointer is null.
pub fn null_assertions(module: &Module, body: &Body) -> BTreeSet<Register> {
    let found = body.blocks.iter().filter_map(|block| {
        let Terminator::Branch { condition, if_true, if_false } = block.terminator() else { return None };
        let test = block.instructions.iter().find(|it| it.result == condition.register())?;
        let Op::IntCompare { predicate, right, .. } = &test.op else { return None };
        let if_null = if *predicate == IntPredicate::Eq { if_true } else { if_false };
        let fails = body.blocks[if_null.index()].instructions.iter().any(|it| is_failure(module, it));
        test.result.filter(|_| right.ty == TypeId::POINTER && right.integer() == Some(0) && fails)
    });
    found.collect()
}

/// Whether the function compares this parameter, or a number made from it, with any limit.
pub fn limits(module: &Module, function: FunctionId, parameter: usize, depth: usize) -> bool {
    let Some(body) = module[function].body().filter(|_| depth < DEEPEST) else { return false };
    let mut derived = BTreeSet::from([Register(parameter as u32)]);
    let has = |all: &BTreeSet<Register>, it: &Operand| it.register().is_some_and(|it| all.contains(&it));
    // Code comes nearly in the order in which it runs, and a second pass is for loops.
    for instruction in body.instructions().chain(body.instructions()) {
        let made = match &instruction.op {
            Op::Store { value, pointer } => pointer.register().filter(|_| has(&derived, value)),
            op @ (Op::Load { .. } | Op::Binary { .. } | Op::Cast { .. } | Op::Phi(_) | Op::Select { .. }) => {
                instruction.result.filter(|_| op.operands().into_iter().any(|it| has(&derived, it)))
            }
            _ => None,
        };
        derived.extend(made);
    }
    body.instructions().filter(|it| !it.sanitizer).any(|instruction| match &instruction.op {
        Op::IntCompare { predicate, left, right } => {
            !matches!(predicate, IntPredicate::Eq | IntPredicate::Ne)
                && (has(&derived, left) || has(&derived, right))
        }
        Op::Call(call) if let Some(Symbol::Function(callee)) = symbol_of(&call.callee) => {
            let mut passed = call.arguments.iter().enumerate().filter(|it| has(&derived, &it.1.operand));
            passed.any(|(index, _)| limits(module, callee, index, depth + 1))
        }
        _ => false,
    })
}
