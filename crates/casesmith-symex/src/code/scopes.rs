//! Finds where control enters and leaves the block of a local that lives in memory.
//!
//! Clang marks no lifetimes without optimisation, so this goes by the places of the instructions.

use std::ops::RangeInclusive;

use casesmith_llvm::{Body, Instruction, Location, Op, Register};

use super::registers::Usage;

/// Before the instruction at `index` of a block, the local comes into scope or goes out of it.
#[derive(Clone, Copy)]
pub(super) struct Crossing {
    pub index: usize,
    pub local: Register,
    pub is_entry: bool,
}

/// The crossings of each block.
pub(super) fn crossings(body: &Body, usages: &[Usage]) -> Vec<Vec<Crossing>> {
    let mut crossings = vec![Vec::new(); body.blocks.len()];
    let in_memory = body.block_scopes.iter().filter(|(local, _)| usages[local.index()].variable.is_none());
    for (local, scope) in in_memory.filter(|(local, scope)| keeps_to_its_scope(body, *local, scope)) {
        let is_inside = |instruction: &Instruction| instruction.location.map(|place| scope.contains(&place));
        // Whether some predecessor ends outside the scope, and whether some ends inside. One with no place may
        // do either.
        let mut arrivals = vec![[false; 2]; body.blocks.len()];
        arrivals[0][1] = true;
        for block in &body.blocks {
            let last = block.instructions.iter().rev().find_map(is_inside);
            for next in block.terminator().successors() {
                arrivals[next.index()][0] |= last != Some(true);
                arrivals[next.index()][1] |= last != Some(false);
            }
        }
        for ((block, mut before), crossings) in body.blocks.iter().zip(arrivals).zip(&mut crossings) {
            for (index, instruction) in block.instructions.iter().enumerate() {
                let Some(is_entry) = is_inside(instruction) else { continue };
                if before[usize::from(!is_entry)] {
                    crossings.push(Crossing { index, local: *local, is_entry });
                }
                before = [!is_entry, is_entry];
            }
        }
    }
    crossings
}

/// Clang itself reads some locals after their block: a struct that is returned, or the value of `({ … })`.
fn keeps_to_its_scope(body: &Body, local: Register, scope: &RangeInclusive<Location>) -> bool {
    let mut prologue = body.blocks[0].instructions.iter().take_while(|first| first.location.is_none());
    let names_it = |instruction: &&Instruction| {
        instruction.op.operands().iter().any(|operand| operand.register() == Some(local))
    };
    prologue.any(|first| first.result == Some(local) && matches!(first.op, Op::Alloca { count: None, .. }))
        && body
            .instructions()
            .filter(names_it)
            .all(|user| user.location.is_some_and(|at| scope.contains(&at)))
}
