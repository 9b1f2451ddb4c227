//! Finds where each IR register is used, to keep frames small and local variables out of memory.

use casesmith_llvm::{Body, Op, Operand, Register, Terminator, TypeId, Types, Value};

/// What lowering needs to know of an IR register.
#[derive(Clone, Copy, Default)]
pub(super) struct Usage {
    /// It is needed outside the block that sets it.
    pub outlives_block: bool,
    /// The index of its last use within that block.
    pub last_use: usize,
    /// It is the address of a scalar of this type that is only loaded and stored whole.
    pub variable: Option<TypeId>,
}

pub(super) fn register_of(operand: &Operand) -> Option<Register> {
    match operand.value {
        Value::Register(register) => Some(register),
        Value::Constant(_) => None,
    }
}

pub(super) fn usages(types: &Types, body: &Body) -> Vec<Usage> {
    let mut usages = vec![Usage::default(); body.register_count as usize];
    let mut homes = vec![usize::MAX; usages.len()];
    for (block, contents) in body.blocks.iter().enumerate() {
        for instruction in &contents.instructions {
            let Some(result) = instruction.result else { continue };
            homes[result.index()] = block;
            if let Op::Alloca { element, count: None, .. } = instruction.op {
                usages[result.index()].variable =
                    types.bits_of(element).filter(|_| block == 0).map(|_| element);
            }
        }
    }
    for (block, contents) in body.blocks.iter().enumerate() {
        for (index, instruction) in contents.instructions.iter().enumerate() {
            for (position, operand) in operands(&instruction.op).into_iter().enumerate() {
                let Some(register) = register_of(operand) else { continue };
                let usage = &mut usages[register.index()];
                usage.outlives_block |=
                    homes[register.index()] != block || matches!(instruction.op, Op::Phi(_));
                usage.last_use = index;
                let accessed = match &instruction.op {
                    Op::Load { .. } => Some(instruction.ty),
                    Op::Store { value, .. } if position == 1 => Some(value.ty),
                    _ => None,
                };
                if accessed != usage.variable {
                    usage.variable = None;
                }
            }
        }
    }
    usages
}

/// A call's callee comes first, and a store's value before its pointer.
pub(crate) fn operands(op: &Op) -> Vec<&Operand> {
    match op {
        Op::Binary { left: a, right: b, .. }
        | Op::IntCompare { left: a, right: b, .. }
        | Op::FloatCompare { left: a, right: b, .. }
        | Op::Store { value: a, pointer: b }
        | Op::InsertValue { aggregate: a, value: b, .. }
        | Op::ExtractElement { vector: a, index: b }
        | Op::AtomicUpdate { pointer: a, value: b, .. } => vec![a, b],
        Op::FloatNegate(a)
        | Op::Freeze(a)
        | Op::Cast { value: a, .. }
        | Op::Load { pointer: a }
        | Op::ExtractValue { aggregate: a, .. }
        | Op::VaArg { list: a }
        | Op::Terminator(
            Terminator::Branch { condition: a, .. }
            | Terminator::Switch { value: a, .. }
            | Terminator::IndirectJump { address: a, .. },
        ) => vec![a],
        Op::Select { condition: a, if_true: b, if_false: c }
        | Op::InsertElement { vector: a, value: b, index: c }
        | Op::ShuffleVector { left: a, right: b, mask: c }
        | Op::CompareExchange { pointer: a, expected: b, replacement: c } => vec![a, b, c],
        Op::Alloca { count: a, .. } | Op::Terminator(Terminator::Return(a)) => a.iter().collect(),
        Op::Phi(incoming) => incoming.iter().map(|(_, value)| value).collect(),
        Op::Offset { base, scaled, .. } => {
            std::iter::once(base).chain(scaled.iter().map(|(index, _)| index)).collect()
        }
        Op::Call(call) => std::iter::once(&call.callee)
            .chain(call.arguments.iter().map(|argument| &argument.operand))
            .collect(),
        Op::InlineAssembly { arguments, .. } => arguments.iter().collect(),
        Op::Fence | Op::Terminator(Terminator::Jump(_) | Terminator::Unreachable) => Vec::new(),
    }
}
