//! Keeps an array consistent with the sizes in its declaration, and a matrix with its sides.

use casesmith_llvm::CTypeId;
use casesmith_symex::term::Term;

use super::builder::{Builder, Slot, Tie};
use super::declared::Dimension;
use super::names;
use super::relations::LENGTH;
use crate::shape::{LONGEST, Shape};

impl Builder<'_> {
    /// The elements of a parameter such as `key[16]`.
    pub fn declared_count(&self, slot: &Slot, pointee: CTypeId) -> Option<u64> {
        match slot.dimensions.first() {
            Some(&Dimension::Constant(count)) if self.types.size_of(pointee) > 0 => Some(count),
            _ => None,
        }
    }

    /// Gives a parameter such as `m[rows][cols]` as many elements as the parameters in its declaration say.
    pub fn tie_declared(&mut self, slots: &mut [Slot]) {
        for index in 0..slots.len() {
            let slot = slots[index].clone();
            let Some(pointee) = self.types.pointee(slot.ty) else { continue };
            if slot.dimensions.is_empty() || self.declared_count(&slot, pointee).is_some() {
                continue;
            }
            // Inner dimensions that are constant belong to the element.
            let is_variable = |dimension: &Dimension| matches!(dimension, Dimension::Parameter(_));
            let outer = slot.dimensions.iter().rposition(is_variable).map_or(0, |last| last + 1);
            let longest =
                if outer > 1 { self.variant.array_size.isqrt().max(2) } else { self.variant.array_size };
            let sides: Vec<_> =
                slot.dimensions[..outer].iter().map(|&side| self.side(slots, side, longest)).collect();
            let mut all = sides.into_iter();
            let product = all.try_fold((Self::size(1), 1_u64), |(count, most), side| {
                side.map(|(length, longest)| (count.mul(&length), most.saturating_mul(longest)))
            });
            if let Some((count, most @ ..=LONGEST)) = product
                && slot.is_inferred()
                && matches!(slot.tie, Tie::Free)
                && !(self.is_plain_char(pointee) && self.use_of(&slot).is_string)
            {
                slots[index].tie = Tie::Buffer { most, count: Some(count), is_sure: false };
            }
        }
    }

    /// The value of a dimension, which C wants positive, and the most that it can be.
    fn side(&mut self, slots: &mut [Slot], dimension: Dimension, longest: u64) -> Option<(Term, u64)> {
        let slot = match dimension {
            Dimension::Constant(count) => return Some((Self::size(count), count)),
            Dimension::Parameter(index) => slots.get_mut(index).filter(|slot| self.is_count(slot.ty))?,
        };
        let (low, high) = match (&slot.tie, &slot.shape) {
            (Tie::Length(length), _) => {
                let most = length.as_const().map_or(longest.max(self.variant.array_size), |most| most as u64);
                return Some((length.clone(), most));
            }
            (_, None | Some(Shape::Any)) => (1, longest.into()),
            (_, &Some(Shape::Integer(length @ 0..))) => (length, length),
            _ => return None,
        };
        let length = self.ranged(low, high, LENGTH);
        slot.tie = Tie::Length(length.clone());
        Some((length, u64::try_from(high).ok()?))
    }

    /// Keeps the product of a matrix's sides, such as `rows` and `cols`, within `room` elements.
    pub fn bound_dimensions(&mut self, slots: &mut [Slot], room: Option<u64>) {
        let has_grid =
            slots.iter().any(|slot| self.types.pointee(slot.ty).is_some() && self.use_of(slot).is_grid);
        let mut sides = Vec::new();
        for slot in slots {
            if !(self.is_count(slot.ty) && slot.is_inferred() && matches!(slot.tie, Tie::Free)) {
                continue;
            }
            let fact = self.use_of(slot);
            let is_size = names::is_length(&slot.name) || fact.is_limit;
            if names::is_dimension(&slot.name) || has_grid && fact.is_side && is_size {
                sides.push(slot);
            } else if fact.is_side && !fact.is_compared && (slot.is_argument || has_grid) {
                // A row, a column or a stride that the code takes on trust. Every matrix has room for these.
                slot.tie = Tie::Length(self.ranged(0, 1, LENGTH));
            }
        }
        let Some(room) = room.filter(|_| has_grid || sides.len() > 1) else { return };
        let power = if has_grid { 2 } else { sides.len() as u32 };
        let fits = |side: &u64| side.checked_pow(power).is_some_and(|cells| cells <= room);
        let longest = (0..128).take_while(fits).last().unwrap_or(0);
        for side in sides {
            side.tie = Tie::Length(self.ranged(0, longest.into(), LENGTH));
        }
    }
}
