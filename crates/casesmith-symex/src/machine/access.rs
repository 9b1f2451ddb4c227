//! Checked loads, stores and copies.

use casesmith_llvm::POINTER_BITS;

use super::{Machine, Step, Stop};
use crate::code::BadIndex;
use crate::term::{Op, Term};
use crate::value::NULL_REACH;
use crate::{
    Address, Advance, CutReason, ErrorKind, Fill, InputId, Message, Object, ObjectId, ObjectKind, Value,
};

/// A pointer made from an integer is followed into at most this many objects.
const MOST_TARGETS: usize = 16;
/// No reader would follow the fields of more bytes.
const LONGEST_IN_FIELDS: u32 = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    Read,
    Write,
}

impl Access {
    fn of(self, length: &Term) -> Message {
        Message::from(if self == Self::Read { "reads " } else { "writes " }).bytes(length)
    }
}

/// Where a valid access starts.
pub(super) struct Place {
    pub object: ObjectId,
    pub offset: Term,
}

fn length(bytes: u32) -> Term {
    Term::constant(POINTER_BITS, bytes.into())
}

impl Machine<'_> {
    /// Reads 1 to 16 bytes, which must be initialized.
    pub fn load(&mut self, pointer: &Value, bytes: u32) -> Step<Term> {
        self.spend(1)?;
        let value = self.load_value(pointer, 8 * bytes, false)?;
        self.check_initialized(&value, "reads")?;
        Ok(value.term)
    }

    /// Reads a pointer, which must be initialized.
    pub fn load_pointer(&mut self, pointer: &Value) -> Step<Value> {
        let value = self.load_value(pointer, POINTER_BITS, true)?;
        self.check_initialized(&value, "reads")?;
        Ok(value)
    }

    /// The byte at an index, if it is sure to be in bounds and initialized. It never forks.
    pub fn peek(&mut self, pointer: &Value, index: u64) -> Option<Term> {
        let pointer = pointer.plus(index).into_pointer();
        let (object, offset) = self.plainly_valid(&pointer, 1, Access::Read)?;
        let value = object.get(offset, 1);
        self.touch(pointer.object, offset + 1);
        value.is_initialized().then_some(value.term)
    }

    /// A string up to its NUL. Symbolic characters are pinned, and that is reported.
    pub fn text(&mut self, pointer: &Value) -> Step<Vec<u8>> {
        let mut text = Vec::new();
        loop {
            let byte = self.load(&pointer.plus(text.len() as u64), 1)?;
            match self.pin(&byte, "needs a string to be concrete")? as u8 {
                0 => return Ok(text),
                byte => text.push(byte),
            }
        }
    }

    /// Checks that so many bytes could be read.
    pub fn check_range(&mut self, pointer: &Value, length: &Term) -> Step<()> {
        self.check_access(pointer, length, Access::Read)
    }

    /// Checks that so many bytes could be written.
    pub fn check_room(&mut self, pointer: &Value, length: &Term) -> Step<()> {
        self.check_access(pointer, length, Access::Write)
    }

    fn check_access(&mut self, pointer: &Value, length: &Term, access: Access) -> Step<()> {
        if !self.decide(&length.is_zero())? {
            self.locate(pointer, &length.zext(POINTER_BITS), access)?;
        }
        Ok(())
    }

    #[inline]
    pub(super) fn load_value(&mut self, pointer: &Value, width: u32, is_pointer: bool) -> Step<Value> {
        let word = 8 * self.pointer_bytes() as u32;
        let width = if is_pointer { word } else { width };
        let bytes = width.div_ceil(8);
        let mut value;
        if let Some((object, offset)) = self.plainly_valid(pointer, bytes, Access::Read) {
            value = object.get(offset, bytes);
            self.touch(pointer.object, offset + u64::from(bytes));
            if !value.is_initialized() {
                value = self.with_origin(value, pointer.object, &pointer.offset());
            }
        } else {
            let place = self.locate(pointer, &length(bytes), Access::Read)?;
            value = self.read(&place, bytes, is_pointer)?;
            if !value.is_initialized() {
                value = self.with_origin(value, place.object, &place.offset);
            }
        }
        if value.object != ObjectId::NONE && width == word {
            value = self.settle_null(value)?;
        }
        Ok(match (is_pointer, width % 8) {
            (true, _) => value.into_pointer(),
            (false, 0) => value,
            _ => value.resize(width),
        })
    }

    /// Forks on whether an input pointer that may be null is so, which leaves it a constant.
    pub(super) fn settle_null(&mut self, value: Value) -> Step<Value> {
        if let (Op::Ite, [condition, then, otherwise]) = value.term.parts()
            && [then, otherwise].iter().any(|side| side.as_const() == Some(0))
        {
            let side = Value::new(if self.decide(condition)? { then } else { otherwise }.clone());
            return Ok(if side.is_null() { side } else { side.pointing_into(value.object) });
        }
        Ok(value)
    }

    /// Writes a value, rounded up to whole bytes.
    #[inline]
    pub fn store(&mut self, pointer: &Value, value: Value) -> Step<()> {
        let value = if value.object == ObjectId::NONE { value } else { value.stored(self.pointer_bytes()) };
        let bytes = value.width().div_ceil(8);
        if let Some((_, offset)) = self.plainly_valid(pointer, bytes, Access::Write) {
            self.state.world.memory.change(pointer.object, |object| object.put(offset, &value));
            self.touch(pointer.object, offset + u64::from(bytes));
            return Ok(());
        }
        let place = self.locate(pointer, &length(bytes), Access::Write)?;
        self.write(&place, &value.resize(8 * bytes))
    }

    /// For a pointer that may be null, which [`Self::store`] would take for a number.
    pub fn store_pointer(&mut self, pointer: &Value, value: &Value) -> Step<()> {
        self.store(pointer, value.stored(self.pointer_bytes()))
    }

    /// Of the target's pointers in memory, and of its `long` and `size_t`.
    #[inline]
    pub fn pointer_bytes(&self) -> u64 {
        self.context.program.pointer_bytes()
    }

    /// As `memmove`. Pointers stay pointers, and uninitialized bits stay so.
    pub fn copy(&mut self, destination: &Value, source: &Value, length: &Term) -> Step<()> {
        if self.decide(&length.is_zero())? {
            return Ok(());
        }
        let length = length.zext(POINTER_BITS);
        let from = self.locate(source, &length, Access::Read)?;
        let to = self.locate(destination, &length, Access::Write)?;
        let count = self.bulk_length(&length)?;
        let (start, offset) = (self.plain_offset(&from, count)?, self.plain_offset(&to, count)?);
        if let Some(source) = self.state.world.memory.shared(from.object).cloned() {
            self.state
                .world
                .memory
                .change(to.object, |object| object.copy_from(offset, &source, start, count));
        }
        self.check_footprint()
    }

    /// As `memcpy`. Compilers emit it for `*p = *p`, so every library lets the two ranges be the same.
    pub fn copy_apart(&mut self, destination: &Value, source: &Value, length: &Term) -> Step<()> {
        if destination.object == source.object && !self.decide(&destination.term.equals(&source.term))? {
            self.check_apart(destination, source, length)?;
        }
        self.copy(destination, source, length)
    }

    /// Checks that two ranges of one length don't overlap.
    pub fn check_apart(&mut self, destination: &Value, source: &Value, length: &Term) -> Step<()> {
        if destination.object != source.object {
            return Ok(());
        }
        self.check_range(source, length)?;
        self.check_room(destination, length)?;
        let gap = destination.distance_from(source);
        self.require_else(&length.ule(&gap).and(&length.ule(&gap.neg())), |machine| {
            let object = machine.state.world.memory.object(source.object);
            let name = object.map_or_else(|| "one object".into(), |object| machine.name(object));
            let message =
                Message::from("copies ").bytes(length).text(" from offset ").signed(&source.offset());
            let message = message.text(" to offset ").signed(&destination.offset());
            let message = message.text(format!(" of {name}, and the two ranges overlap"));
            (machine.describe_fault(ErrorKind::OutOfBounds, message, None), Vec::new())
        })
    }

    /// As `memset`.
    pub fn fill(&mut self, destination: &Value, byte: &Term, length: &Term) -> Step<()> {
        self.fill_with(destination, &Value::new(byte.trunc(8)), length)
    }

    /// Makes bytes uninitialized.
    pub fn forget(&mut self, start: &Value, length: &Term) -> Step<()> {
        self.fill_with(start, &Value::uninitialized(8, crate::value::Origin::default()), length)
    }

    pub(super) fn fill_with(&mut self, destination: &Value, byte: &Value, length: &Term) -> Step<()> {
        if self.decide(&length.is_zero())? {
            return Ok(());
        }
        let length = length.zext(POINTER_BITS);
        let to = self.locate(destination, &length, Access::Write)?;
        let is_whole = self.state.world.memory.object(to.object).is_some_and(|object| object.size == length);
        if is_whole && *byte == Value::int(8, 0) {
            self.state.world.memory.change(to.object, |object| object.clear(Fill::Zero));
            return Ok(());
        }
        let count = self.bulk_length(&length)?;
        let offset = self.plain_offset(&to, count)?;
        self.state.world.memory.change(to.object, |object| object.put_repeated(offset, byte, count));
        self.check_footprint()
    }

    pub(super) fn bulk_length(&mut self, length: &Term) -> Step<u64> {
        let (count, most) = (self.concretize(length)? as u64, self.context.options.budgets.allocation);
        if count.saturating_mul(Object::COST_OF_A_BYTE) > most {
            return Err(self.cut(CutReason::Memory, format!("needs more than {most} bytes of memory")));
        }
        self.spend(1 + count / 8)?;
        Ok(count)
    }

    /// A constant offset for a place, with no update over the bytes from there.
    fn plain_offset(&mut self, place: &Place, bytes: u64) -> Step<u64> {
        let offset = self.concretize(&place.offset)? as u64;
        if self.object(place.object)?.is_updated(offset, bytes) {
            self.settle(place.object)?;
        }
        Ok(offset)
    }

    /// An object that has been located.
    pub(super) fn object(&self, id: ObjectId) -> Step<&Object> {
        self.state.world.memory.object(id).ok_or_else(|| self.unsupported("uses an object that is gone"))
    }

    /// The object and the offset, if a glance shows that the access is valid and concerns only the pages.
    #[inline]
    fn plainly_valid(&self, pointer: &Value, bytes: u32, access: Access) -> Option<(&Object, u64)> {
        let offset = (pointer.term.as_const()? as u64).wrapping_sub(pointer.object.base());
        let object = self.state.world.memory.object(pointer.object)?;
        let size =
            object.size.as_const().unwrap_or_else(|| self.state.constraints.bounds(&object.size).0) as u64;
        let is_valid = offset.checked_add(bytes.into())? <= size && pointer.is_initialized() && !object.freed;
        let is_allowed = access == Access::Read || !object.read_only;
        (is_valid && is_allowed && !object.is_updated(offset, bytes.into())).then_some((object, offset))
    }

    #[inline]
    fn touch(&mut self, object: ObjectId, end: u64) {
        let input = object.0.wrapping_sub(self.context.input_object(0).0);
        let end = end.try_into().unwrap_or(u32::MAX);
        if let Some(reach) = self.state.reach.get_mut(input as usize).filter(|reach| **reach < end) {
            *reach = end;
            self.note_advance(InputId(input as usize), end);
        }
    }

    fn note_advance(&mut self, input: InputId, end: u32) {
        if self.is_replaying() && end <= LONGEST_IN_FIELDS {
            let frames = [0, 1].map(|depth| self.stack().nth(depth));
            self.state.notes().advances.push(Advance { input, end, frames });
        }
    }

    /// Gives a pointer without provenance that of the object nearest to its address.
    pub(super) fn with_target(&mut self, pointer: &Value) -> Step<Value> {
        self.check_initialized(pointer, "takes an address from")?;
        let term = self.state.constraints.simplify(&pointer.term);
        let mut object = pointer.object;
        if object == ObjectId::NONE {
            object = ObjectId(self.concretize_up_to(&ObjectId::near_term(&term), MOST_TARGETS)? as u32);
        }
        Ok(Value::new(term).pointing_into(object))
    }

    /// Checks an access of a length that is not zero. The inputs for which it is invalid end in an error.
    pub(super) fn locate(&mut self, pointer: &Value, length: &Term, access: Access) -> Step<Place> {
        let pointer = self.with_target(pointer)?;
        let (id, offset) = (pointer.object, pointer.offset());
        let Some(object) = self.state.world.memory.object(id) else {
            return Err(self.nowhere(&pointer, access.of(length)));
        };
        let place = |machine: &Self, object| {
            access.of(length).text(" at offset ").signed(&offset).text(" of ").text(machine.name(object))
        };
        if object.freed {
            return Err(self.fault_in(
                ErrorKind::UseAfterFree,
                place(self, object).text(self.how_it_ended(object)),
                Some(id),
            ));
        }
        if object.kind == crate::program::INHERITED {
            return Err(self.unsupported("reads the environment, which differs from machine to machine"));
        }
        if matches!(object.kind, ObjectKind::Global(_) | ObjectKind::Library(_))
            && object.size.as_const() == Some(0)
        {
            return Err(self
                .unsupported(format!("uses {}, whose contents the sources don't give", self.name(object))));
        }
        if access == Access::Write && object.read_only {
            return Err(self.fault_in(
                ErrorKind::OutOfBounds,
                place(self, object).text(", which is read-only"),
                Some(id),
            ));
        }
        let (name, size) = (super::faults::Name::from(object), object.size.clone());
        let in_bounds = length.ule(&size).and(&offset.ule(&size.sub(length)));
        self.require_else(&in_bounds, |machine| {
            let message =
                access.of(length).text(" at offset ").signed(&offset).text(" of ").text(machine.name(name));
            let fault = machine.describe_fault(
                ErrorKind::OutOfBounds,
                message.text(", which has ").bytes(&size),
                Some(id),
            );
            // A sanitizer notices only what is near the object.
            let (end, near) =
                (offset.add(length), |term: &Term, most| term.sub(&term.like(1)).ult(&term.like(most)));
            let past = |most| near(&end.sub(&size), most).and(&length.ule(&end));
            (fault, vec![past(8), near(&offset.neg(), 8), past(32), past(4096), near(&offset.neg(), 4096)])
        })?;
        let end = self.state.constraints.bounds(&offset.add(length)).1.min(size.bounds().1);
        self.touch(id, end as u64);
        Ok(Place { object: id, offset: self.state.constraints.simplify(&offset) })
    }

    /// Ends the path. An access that leaves the whole object is reported like any other.
    pub(super) fn bad_index(&mut self, bad: &BadIndex) -> Step<()> {
        let operands =
            bad.index_and_length.map(|slots| slots.map(|slot| self.get(slot).term.sext(POINTER_BITS)));
        let pointer = bad.base.map(|base| {
            let index = operands.as_ref().map_or(length(0), |[index, _]| index.clone());
            self.get(base).plus(bad.offset as u64).offset_by(&index.mul(&index.like(bad.stride as u128)))
        });
        if let (Some(pointer), Some((writes, bytes))) = (&pointer, bad.access) {
            self.locate(pointer, &length(bytes as u32), if writes { Access::Write } else { Access::Read })?;
        }
        self.require_else(&Term::bool(false), |machine| {
            let (mut message, wishes) = match &operands {
                Some([index, count]) => (
                    Message::from("takes element ").signed(index).text(" of an array of ").signed(count),
                    vec![index.sub(count).ule(&length(1)), index.equals(&index.like(u128::MAX))],
                ),
                None => ("takes an element outside an array".into(), Vec::new()),
            };
            let target = pointer
                .as_ref()
                .and_then(|pointer| Some((pointer, machine.state.world.memory.object(pointer.object)?)));
            if let Some((pointer, object)) = target {
                message = message
                    .text(", at offset ")
                    .signed(&pointer.offset())
                    .text(" of ")
                    .text(machine.name(object));
            }
            (
                machine.describe_fault(
                    ErrorKind::OutOfBounds,
                    message,
                    target.map(|(pointer, _)| pointer.object),
                ),
                wishes,
            )
        })
    }

    pub(super) fn how_it_ended(&self, object: &Object) -> String {
        match object.freed_at {
            None if !object.on_heap => ", whose block has ended".into(),
            _ if !object.on_heap => ", whose function has returned".into(),
            Some(location) => format!(", which was freed at {}", self.line(location)),
            None => ", which was freed".into(),
        }
    }

    /// The error of an access through a pointer into no object.
    fn nowhere(&mut self, pointer: &Value, access: Message) -> Stop {
        let near_null = pointer
            .term
            .add(&pointer.term.like(NULL_REACH.into()))
            .ult(&pointer.term.like((2 * NULL_REACH).into()));
        if pointer.object == ObjectId::NULL {
            // Of a wild index from null, the error to show is the small one.
            let _ = self.ask(|solver, constraints| {
                solver.assume(constraints, &pointer.term.ult(&pointer.term.like(4096)))
            });
        }
        let address = self.state.constraints.eval(&pointer.term) as u64;
        match Address::decode(address) {
            Address::Wild if self.is_chips_memory(pointer, address) => self.unsupported(format!(
                "uses the chip's memory at {address:#x}, which no test can stand in for"
            )),
            _ if pointer.object == ObjectId::NULL || self.state.constraints.eval(&near_null) == 1 => {
                let message = access.text(" at offset ").signed(&pointer.term).text(" from a null pointer");
                self.fault(ErrorKind::NullDereference, message)
            }
            Address::In { .. } if pointer.object < self.state.world.memory.next_id() => self.fault(
                ErrorKind::UseAfterFree,
                access.text(" of a local variable whose function has returned"),
            ),
            _ => self.fault(ErrorKind::OutOfBounds, access.text(" at an address that is in no object")),
        }
    }
}
