//! Fills memory with values: structs, unions, bit-fields and arrays.

use std::collections::BTreeMap;

use casesmith_llvm::debug::{Encoding, Member, Record};
use casesmith_llvm::{CType, CTypeId};
use casesmith_symex::term::Term;
use casesmith_symex::{Input, InputId, LibcSpec};

use super::builder::{Builder, Slot, Tie};
use super::{Leaf, Result};
use crate::shape::Shape;

/// Beyond this many, the elements of an array inside a struct are zero.
const MOST_SYMBOLIC_ELEMENTS: u64 = 32;

impl Builder<'_> {
    /// Gives a value to the slot that lies at `offset` in `object`.
    pub fn store(&mut self, object: InputId, offset: u64, slot: &Slot) -> Result<()> {
        match self.types.bare(slot.ty) {
            _ if slot.is_inferred() && LibcSpec::is_opaque(self.types, slot.ty) => Ok(()),
            CType::Record(record) => self.store_record(object, offset, slot, record),
            &CType::Array { element, length } => self.store_array(object, offset, slot, element, length),
            &CType::Basic { size: size @ (8 | 16), encoding: Encoding::Complex, .. }
                if slot.is_inferred() =>
            {
                for part in [0, size / 2] {
                    let variable = self.plan.harness.variable(size as u32 * 4);
                    self.plan.leaves.push(Leaf::Float(variable));
                    self.put(object, offset + part, Input::Scalar(Term::var(variable)));
                }
                Ok(())
            }
            _ if self.is_scalar(slot.ty) || self.types.pointee(slot.ty).is_some() => {
                let (value, _) = self.value(slot)?;
                self.put(object, offset, value);
                Ok(())
            }
            _ => Err(super::Error::Impossible(format!(
                "no value can be made for `{}`",
                self.types.declare(slot.ty, &slot.path)
            ))),
        }
    }

    fn store_array(
        &mut self,
        object: InputId,
        offset: u64,
        slot: &Slot,
        element: CTypeId,
        length: Option<u64>,
    ) -> Result<()> {
        let length = length.filter(|&length| length > 0).unwrap_or(self.variant.array_size);
        let is_string = self.is_plain_char(element) && !matches!(slot.tie, Tie::Buffer { .. });
        let filled = match &slot.shape {
            Some(Shape::Any) | None if is_string => length.min(self.variant.string_size) - 1,
            Some(Shape::Any) | None if self.is_scalar(element) => length.min(MOST_SYMBOLIC_ELEMENTS),
            Some(Shape::Any) | None => length.min(self.variant.array_size),
            Some(Shape::Buffer(count)) if *count <= length => count - u64::from(self.is_plain_char(element)),
            Some(Shape::Text { bytes, .. })
                if self.types.is_character(element) && bytes.len() as u64 <= length =>
            {
                0
            }
            Some(Shape::List(items)) if items.len() as u64 <= length => items.len() as u64,
            Some(_) => return Err(self.misfit(slot, "")),
        };
        // The elements that stay zero may hold pointers that must not be null.
        self.plan.may_break_invariants |= slot.is_inferred() && filled < length && !self.is_scalar(element);
        self.store_elements(object, offset, slot, element, filled)
    }

    /// Gives values to the first `count` elements of the array that `slot` is or points to.
    pub fn store_elements(
        &mut self,
        object: InputId,
        offset: u64,
        slot: &Slot,
        element: CTypeId,
        count: u64,
    ) -> Result<()> {
        let items = match &slot.shape {
            Some(Shape::Text { bytes, .. }) => {
                for (at, &byte) in (offset..).zip(bytes) {
                    self.put(object, at, Input::Scalar(Term::constant(8, byte.into())));
                }
                return Ok(());
            }
            Some(Shape::List(items)) => &items[..],
            _ if self.types.is_character(element) => {
                let variables: Vec<_> = (0..count).map(|_| self.plan.harness.variable(8)).collect();
                for (at, &variable) in (offset..).zip(&variables) {
                    self.put(object, at, Input::Scalar(Term::var(variable)));
                }
                self.plan.leaves.extend((count > 0).then_some(Leaf::Text(variables)));
                return Ok(());
            }
            _ => &[],
        };
        let array = slot.part(slot.path.clone(), element, None);
        for index in 0..count {
            let item =
                array.part(format!("{}[{index}]", slot.path), element, items.get(index as usize).cloned());
            self.store(object, offset + index * self.types.size_of(element), &item)?;
        }
        Ok(())
    }

    /// The room that a struct's flexible array member gets.
    pub fn flexible_bytes(&self, ty: CTypeId) -> u64 {
        let CType::Record(record) = self.types.bare(ty) else { return 0 };
        match record.members.last().map(|last| self.types.bare(last.ty)) {
            Some(&CType::Array { element, length: None | Some(0) }) => {
                self.types.size_of(element) * self.variant.array_size
            }
            _ => 0,
        }
    }

    fn store_record(&mut self, object: InputId, offset: u64, slot: &Slot, record: &Record) -> Result<()> {
        let items = match &slot.shape {
            Some(Shape::Any) | None => None,
            Some(Shape::List(items))
                if items.len() <= if record.is_union { 1 } else { record.members.len() } =>
            {
                Some(items)
            }
            Some(_) => return Err(self.misfit(slot, "; give `?` or one shape for each member in braces")),
        };
        let api = self.planner.api;
        if api.is_behind_headers(self.plan.function) && api.is_private(self.types, slot.ty) {
            self.plan.forged.extend(api.key_of_type(self.types, slot.ty));
            self.plan.may_break_invariants |= items.is_none();
        }
        // Only an object of its own has room for a flexible array.
        let has_room = offset == 0
            && self.plan.harness.objects[object.0].size.as_const() > Some(record.size.into())
            && self.plan.object(object).count == 1;
        let members = self.members_to_fill(record, items.map(Vec::len), has_room);
        if record.is_union
            && members.iter().all(|member| !self.holds_pointer(member.ty))
            && self.holds_pointer(slot.ty)
        {
            let words = (offset..offset + record.size).step_by(self.target.pointer_bytes as usize);
            self.plan.punned.extend(words.take(MOST_SYMBOLIC_ELEMENTS as usize).map(|at| (object, at)));
        }
        let separator = if slot.path.ends_with("->") { "" } else { "." };
        let slots = members.iter().enumerate().map(|(index, member)| {
            let path = if member.name.is_empty() {
                slot.path.clone()
            } else {
                format!("{}{separator}{}", slot.path, member.name)
            };
            let part = slot
                .part(path, member.ty, items.map(|items| items[index].clone()))
                .shifted(member.bit_offset / 8);
            Slot { name: member.name.clone(), bit_width: member.bit_width, ..part }
        });
        let mut slots: Vec<_> = slots.collect();
        self.relate(&mut slots);

        let (mut packed, first_inner) = (BTreeMap::<u64, Term>::new(), self.plan.objects.len());
        for (member, slot) in members.iter().zip(&slots) {
            let start = offset + member.bit_offset / 8;
            let stored_at = |sibling: usize| {
                let contents = &self.plan.harness.objects[object.0].contents;
                contents
                    .iter()
                    .rfind(|(at, _)| *at == offset + members[sibling].bit_offset / 8)
                    .map(|(_, value)| value)
            };
            if let Some(end) = self.end_pointer(slot, stored_at) {
                self.put(object, start, end);
            } else if let Some(width) = member.bit_width {
                let shift = (member.bit_offset % 8) as u32;
                let bits = self.scalar(slot)?.0;
                let placed = if shift == 0 { bits } else { bits.concat(&Term::constant(shift, 0)) };
                let bytes = (width + shift).div_ceil(8);
                for index in 0..bytes {
                    let byte = packed.entry(start + u64::from(index)).or_insert_with(|| Term::constant(8, 0));
                    *byte = byte.or(&placed.zext(bytes * 8).byte(index));
                }
            } else {
                self.store(object, start, slot)?;
            }
        }
        for (at, byte) in packed {
            self.put(object, at, Input::Scalar(byte));
        }
        if items.is_none() && api.is_lent(self.types, slot.ty) {
            self.plan.objects[first_inner..].iter_mut().for_each(|inner| inner.is_imitation = true);
        }
        Ok(())
    }

    /// The members that get a value. The others are zero.
    fn members_to_fill<'r>(
        &mut self,
        record: &'r Record,
        given: Option<usize>,
        has_room: bool,
    ) -> Vec<&'r Member> {
        let fits = |member: &&Member| {
            (has_room || self.types.size_of(member.ty) > 0)
                && member.bit_width.is_none_or(|width| (1..=120).contains(&width))
        };
        let members = record.members.iter().filter(fits);
        if let Some(count) = given {
            return members.take(count).collect();
        }
        if record.is_union {
            // Bytes that are symbolic as one member are symbolic as all, but no bytes make a pointer.
            let (pointers, numbers): (Vec<_>, Vec<_>) =
                members.partition(|member| self.holds_pointer(member.ty));
            self.plan.may_break_invariants |= !pointers.is_empty() && record.members.len() > 1;
            let largest = numbers.into_iter().rev().max_by_key(|member| self.types.size_of(member.ty));
            let pointer = pointers.first().copied();
            return if self.variant.is_by_hand() { pointer.or(largest) } else { largest.or(pointer) }
                .into_iter()
                .collect();
        }
        // A leading underscore marks a member that only the library sets.
        let is_private = |member: &Member| member.name.starts_with('_');
        let members: Vec<_> =
            members.filter(|member| self.variant.is_by_hand() || !is_private(member)).collect();
        self.plan.may_break_invariants |= members.iter().any(|member| is_private(member));
        members
    }

    fn holds_pointer(&self, ty: CTypeId) -> bool {
        match self.types.bare(ty) {
            CType::Pointer(_) => true,
            CType::Array { element, .. } => self.holds_pointer(*element),
            CType::Record(record) => record.members.iter().any(|member| self.holds_pointer(member.ty)),
            _ => false,
        }
    }
}
