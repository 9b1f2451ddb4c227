//! Finds where each IR register is used, to keep frames small and local variables out of memory.

use casesmith_llvm::{Body, Op, TypeId, Types};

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
            for (position, operand) in instruction.op.operands().into_iter().enumerate() {
                let Some(register) = operand.register() else { continue };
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
