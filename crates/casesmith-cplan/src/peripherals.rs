//! A value that says where a block of registers lies is one of the addresses that the headers name.

use casesmith_symex::term::Term;

use super::Leaf;
use super::builder::{Builder, Slot};

impl Builder<'_> {
    /// `None` for any other value. The first peripheral is taken unless a path needs another.
    pub fn peripheral(&mut self, slot: &Slot) -> Option<Term> {
        let (module, registers) = (self.planner.module, &self.planner.api.registers);
        let map = registers.of_unit(module[self.plan.function].unit).filter(|_| slot.is_inferred())?;
        let mut addresses = match self.types.pointee(slot.ty) {
            Some(block) => map.instances_of(self.types, block),
            None if slot.is_argument && registers.is_base(slot.function, &slot.name) => {
                map.bases_in_use(&format!("{} {}", module[slot.function].name, slot.name))
            }
            None => return None,
        };
        let bits = 8 * self.types.size_of(slot.ty) as u32;
        addresses.truncate(MOST_INSTANCES);
        let first =
            Term::constant(Some(bits).filter(|bits| matches!(bits, 32 | 64))?, (*addresses.first()?).into());
        if addresses.len() == 1 {
            return Some(first);
        }
        let variable = self.plan.harness.variable(8);
        self.plan.leaves.push(Leaf::Choice(variable));
        let choice = Term::var(variable);
        self.plan.harness.assumptions.push(choice.ult(&choice.like(addresses.len() as u128)));
        Some((0..).zip(addresses).skip(1).fold(first, |earlier, (index, address)| {
            Term::ite(&choice.equals(&choice.like(index)), &earlier.like(address.into()), &earlier)
        }))
    }
}

const MOST_INSTANCES: usize = 32;
