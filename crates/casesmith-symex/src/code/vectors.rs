//! Lowers operations on structs and vectors to moves between their scalars.

use casesmith_llvm::{IntPredicate, Operand};

use super::lower::{Lowered, Lowering};
use super::{Instruction, Slot};
use crate::Value;
use crate::value::Origin;

type Source = casesmith_llvm::Instruction;

impl Lowering<'_> {
    /// The index of an aggregate's first scalar at or after a byte offset.
    fn leaf_at(&self, aggregate: &Operand, offset: u64) -> Lowered<usize> {
        Ok(self.leaves(aggregate.ty)?.partition_point(|leaf| leaf.offset < offset))
    }

    pub fn extract_value(&mut self, instruction: &Source, aggregate: &Operand, offset: u64) -> Lowered {
        let slots = self.read(aggregate)?.split_off(self.leaf_at(aggregate, offset)?);
        self.copy_to_result(instruction, slots)
    }

    pub fn insert_value(
        &mut self,
        instruction: &Source,
        aggregate: &Operand,
        value: &Operand,
        offset: u64,
    ) -> Lowered {
        let (mut slots, first) = (self.read(aggregate)?, self.leaf_at(aggregate, offset)?);
        for (slot, part) in slots[first..].iter_mut().zip(self.read(value)?) {
            *slot = part;
        }
        self.copy_to_result(instruction, slots)
    }

    /// A slot that holds `index == position ? then : otherwise`.
    fn if_index_is(
        &mut self,
        index: &Operand,
        position: usize,
        then: Slot,
        otherwise: Slot,
    ) -> Lowered<Slot> {
        let width = self.module.types.bits_of(index.ty).ok_or("indexes a vector with a vector")?;
        let (index, position) = (self.scalar(index)?, self.constant(Value::int(width, position as u128)));
        let to = self.temporary();
        self.compare(IntPredicate::Eq, to, index, position);
        self.emit(Instruction::Select { to, condition: to, then, otherwise });
        Ok(to)
    }

    pub fn extract_element(&mut self, instruction: &Source, vector: &Operand, index: &Operand) -> Lowered {
        let elements = self.read(vector)?;
        let mut chosen = *elements.first().ok_or("indexes an empty vector")?;
        for (position, element) in elements.into_iter().enumerate().skip(1) {
            chosen = self.if_index_is(index, position, element, chosen)?;
        }
        self.copy_to_result(instruction, vec![chosen])
    }

    pub fn insert_element(
        &mut self,
        instruction: &Source,
        vector: &Operand,
        value: &Operand,
        index: &Operand,
    ) -> Lowered {
        let (value, elements) = (self.scalar(value)?, self.read(vector)?.into_iter().enumerate());
        let slots = elements
            .map(|(position, old)| self.if_index_is(index, position, value, old))
            .collect::<Lowered<_>>()?;
        self.copy_to_result(instruction, slots)
    }

    pub fn shuffle(&mut self, instruction: &Source, [left, right]: [&Operand; 2], mask: &Operand) -> Lowered {
        let elements = [self.read(left)?, self.read(right)?].concat();
        let mut slots = Vec::new();
        for (choice, leaf) in self.read(mask)?.into_iter().zip(self.leaves(instruction.ty)?) {
            let choice = self
                .code
                .constants
                .get(choice.index())
                .filter(|value| choice.is_constant() && value.is_initialized());
            let element = choice.and_then(|value| elements.get(value.term.as_const()? as usize).copied());
            slots.push(
                element.unwrap_or_else(|| self.constant(Value::uninitialized(leaf.width, Origin::default()))),
            );
        }
        self.copy_to_result(instruction, slots)
    }

    /// Regroups the bits, as between `<2 x float>` and `double`.
    pub fn bitcast(&mut self, instruction: &Source, value: &Operand) -> Lowered {
        let mut parts =
            self.read(value)?.into_iter().zip(self.leaves(value.ty)?.into_iter().map(|leaf| leaf.width));
        let (mut current, mut used, mut slots) = (parts.next(), 0, Vec::new());
        for leaf in self.leaves(instruction.ty)? {
            let (mut gathered, mut missing) = (None, leaf.width);
            while missing > 0 {
                let (from, available) = current.ok_or("casts between values of different sizes")?;
                let (to, width) = (self.temporary(), missing.min(available - used));
                self.emit(Instruction::Extract { low: used, width, to, from });
                if let Some(low) = gathered.replace(to) {
                    self.emit(Instruction::Concat { to, high: to, low });
                }
                (missing, used) = (missing - width, used + width);
                if used == available {
                    (current, used) = (parts.next(), 0);
                }
            }
            slots.extend(gathered);
        }
        self.copy_to_result(instruction, slots)
    }
}
