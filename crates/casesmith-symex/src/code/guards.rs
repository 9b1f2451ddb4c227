//! Lowers the traps that clang's sanitizers put before shifts, array indexes and variable-length arrays.
//!
//! A trap says only which check failed. The code around it has the operands that an error's message needs.

use casesmith_llvm::{BinaryOp, Block, Op, Operand, Terminator};

use super::lower::{Lowered, Lowering};
use super::{BadIndex, Instruction};

/// The numbers that `llvm.ubsantrap` is given.
const INDEX_CHECK: u128 = 18;
const SHIFT_CHECK: u128 = 20;
const LENGTH_CHECK: u128 = 24;

impl<'a> Lowering<'a> {
    pub fn trap(&mut self, check: Option<&Operand>) -> Lowered {
        let lowered = match check.and_then(Operand::integer) {
            Some(SHIFT_CHECK) => Instruction::BadShift(self.guarded_shift()?),
            Some(INDEX_CHECK) => Instruction::BadIndex(Box::new(self.guarded_index()?)),
            Some(LENGTH_CHECK) => Instruction::BadLength,
            _ => Instruction::Unreachable,
        };
        self.emit(lowered);
        Ok(())
    }

    /// The block that branches to the current one, and the block that it goes to if the check passes.
    fn guard(&self) -> Option<(&'a Block, &'a Block)> {
        let mut guards = self.body.blocks.iter().filter_map(|block| match *block.terminator() {
            Terminator::Branch { if_true, if_false, .. } if if_false == self.place.block => {
                Some((block, &self.body.blocks[if_true.index()]))
            }
            _ => None,
        });
        guards.next().filter(|_| guards.next().is_none())
    }

    fn guarded_shift(&mut self) -> Lowered<Option<[super::Slot; 2]>> {
        Ok(match self.guard().and_then(|(_, guarded)| guarded.instructions.first()).map(|first| &first.op) {
            Some(Op::Binary { op: BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr, left, right, .. }) => {
                Some([self.scalar(left)?, self.scalar(right)?])
            }
            _ => None,
        })
    }

    /// The guard's registers still hold their values, since the trap comes straight after it.
    fn guarded_index(&mut self) -> Lowered<BadIndex> {
        let mut bad = BadIndex::default();
        let Some((guard, guarded)) = self.guard() else { return Ok(bad) };
        if let [.., comparison, _] = &guard.instructions[..]
            && let Terminator::Branch { condition, .. } = guard.terminator()
            && let Op::IntCompare { left, right, .. } = &comparison.op
            && comparison.result == condition.register()
        {
            bad.index_and_length = Some([self.scalar(left)?, self.scalar(right)?]);
        }
        let mut rest = guarded.instructions.iter().skip_while(|next| matches!(next.op, Op::Cast { .. }));
        let Some((mut address, Op::Offset { base, offset, scaled })) =
            rest.next().map(|next| (next.result, &next.op))
        else {
            return Ok(bad);
        };
        let is_set_later =
            guarded.instructions.iter().any(|next| next.result.is_some() && next.result == base.register());
        if is_set_later || scaled.len() != usize::from(bad.index_and_length.is_some()) {
            return Ok(bad);
        }
        (bad.base, bad.offset) = (Some(self.scalar(base)?), *offset);
        bad.stride = scaled.first().map_or(0, |index| index.1);
        let bytes = |ty| self.module.types.store_size_of(ty);
        for next in rest {
            match &next.op {
                Op::Offset { base, offset, scaled } if base.register() == address && scaled.is_empty() => {
                    (address, bad.offset) = (next.result, bad.offset.wrapping_add(*offset));
                }
                Op::Load { pointer } if pointer.register() == address => {
                    return Ok(BadIndex { access: Some((false, bytes(next.ty))), ..bad });
                }
                Op::Store { pointer, value } if pointer.register() == address => {
                    return Ok(BadIndex { access: Some((true, bytes(value.ty))), ..bad });
                }
                _ => {}
            }
        }
        Ok(bad)
    }
}
