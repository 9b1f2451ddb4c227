//! Keeps a buffer consistent with the lengths, indexes and end pointers that stand beside it.

use casesmith_llvm::debug::Encoding;
use casesmith_llvm::{CType, CTypeId};
use casesmith_symex::Input;
use casesmith_symex::term::Term;

use super::api::{Evidence, Fact};
use super::builder::{Builder, Slot, Tie};
use super::names;
use super::scalars::Integer;
use crate::shape::{LONGEST, Shape};

pub const LENGTH: Integer = Integer { bits: 64, signed: false };

struct Buffer {
    index: usize,
    /// The most elements that a length may count.
    most: u64,
    /// The user gave no shape for it.
    is_inferred: bool,
    /// Its size follows its length exactly.
    is_elastic: bool,
    is_sure: bool,
    length: Option<Term>,
    length_name: Option<String>,
}

impl Builder<'_> {
    /// Sets the ties of the parameters of one call, or of the fields of one struct.
    pub fn relate(&mut self, slots: &mut [Slot]) {
        for index in 0..slots.len() {
            // The function under test gets an object, so that its test can see the callback get that too.
            if self.call_depth > 0 && self.is_user_data(slots, index) {
                slots[index].shape = Some(Shape::Name("null".into()));
            }
        }
        self.tie_declared(slots);
        self.tie_growing_arrays(slots);
        let mut buffers: Vec<_> = (0..slots.len()).filter_map(|index| self.buffer(slots, index)).collect();
        self.tie_ends(slots, &mut buffers);
        self.tie_related(slots, &mut buffers);
        let room = buffers.iter().filter(|buffer| buffer.is_inferred).map(|buffer| buffer.most).min();
        self.bound_dimensions(slots, room);
        // Each rule has its turn at every buffer before a weaker rule is tried.
        for rule in 0..5 {
            for buffer in buffers.iter_mut().filter(|buffer| buffer.length.is_none()) {
                if let Some(length) = self.find_length(slots, buffer.index, rule) {
                    let (given, is_next) = (self.given_length(slots, buffer.index), rule == 1);
                    buffer.is_sure = rule == 0 || is_next && names::is_length(&slots[length].name);
                    let found = if rule == 4 { Evidence::Behaviour } else { Evidence::Name };
                    let claim = format!(
                        "takes `{}` as the length of `{}`",
                        slots[length].path, slots[buffer.index].path
                    );
                    self.tell(&slots[length], claim, given.map_or(found, |given| given.1));
                    self.tie_length(slots, buffer, length);
                }
            }
        }
        self.share_length(slots, &mut buffers);
        for index in 0..slots.len() {
            // `last_len` goes with the buffer that `len` measures.
            let is_kin = |buffer: &&Buffer| {
                buffer.length_name.as_ref().is_some_and(|length| slots[index].name.contains(length))
            };
            let before = || buffers.iter().rev().find(|buffer| buffer.index < index);
            let nearest = buffers.iter().find(is_kin).or_else(before).or(buffers.first());
            if matches!(slots[index].tie, Tie::Free)
                && slots[index].is_inferred()
                && self.is_count(slots[index].ty)
            {
                self.bound(slots, index, nearest);
            }
        }
    }

    /// The report has room only for what holds of the arguments and their own fields.
    fn tell(&mut self, slot: &Slot, claim: String, evidence: Evidence) {
        if self.call_depth == 0 && self.ancestors.len() <= 1 && !slot.path.contains('[') {
            self.plan.facts.push(Fact::new(claim, evidence));
        }
    }

    /// In `add(int *item_count, item **items)` the number counts what the inner pointer leads to.
    fn tie_growing_arrays(&mut self, slots: &mut [Slot]) {
        for index in 0..slots.len() {
            let (slot, fact) = (&slots[index], self.use_of(&slots[index]));
            let is_double = self.types.pointee(slot.ty).and_then(|to| self.types.pointee(to)).is_some();
            let is_open = is_double
                && slot.is_inferred()
                && matches!(slot.tie, Tie::Free)
                && fact.read
                && fact.stride == 0;
            let length = self
                .find_length(slots, index, 0)
                .filter(|&it| is_open && self.types.pointee(slots[it].ty).is_some());
            if let Some(length) = length {
                let (most, claim) = (
                    self.variant.array_size,
                    format!("takes `*{}` as the length of `*{}`", slots[length].path, slot.path),
                );
                let count = self.ranged(0, most.into(), LENGTH);
                self.tell(&slots[length], claim, Evidence::Name);
                slots[length].tie = Tie::Length(count.clone());
                slots[index].tie =
                    Tie::Behind(Box::new(Tie::Buffer { most, count: Some(count), is_sure: true }));
            }
        }
    }

    /// A `void *` that goes with a callback, and that the code never follows.
    pub fn is_user_data(&self, slots: &[Slot], index: usize) -> bool {
        let points_to = |slot: &Slot, test: fn(&CType) -> bool| {
            self.types.pointee(slot.ty).is_some_and(|to| test(self.types.bare(to)))
        };
        let (slot, fact) = (&slots[index], self.use_of(&slots[index]));
        points_to(slot, |ty| matches!(ty, CType::Void))
            && slot.is_inferred()
            && names::is_user_data(&slot.name)
            && !(fact.read
                || fact.written
                || self.types.pointee(slot.ty).is_some_and(|to| self.types.is_const(to)))
            && slots.iter().any(|other| points_to(other, |ty| matches!(ty, CType::Function { .. })))
    }

    fn given_length(&self, slots: &[Slot], buffer: usize) -> Option<(usize, Evidence)> {
        self.planner.api.length_of(slots[buffer].function, buffer).filter(|_| slots[buffer].is_argument)
    }

    /// Whether the code shows that two pointers lie in one object. A function may order its arguments to see
    /// whether they overlap, so there the later must be a mere bound.
    fn are_related(&self, earlier: &Slot, later: &Slot) -> bool {
        let (size, fact) = (|ty| self.types.pointee(ty).map(|to| self.types.size_of(to)), self.use_of(later));
        size(later.ty).is_some()
            && size(later.ty) == size(earlier.ty)
            && later.is_inferred()
            && !(later.is_argument && (fact.read || fact.written || fact.escapes))
            && self.planner.api.usage.relates(later.function, &earlier.route, &later.route)
    }

    /// Puts the pointers that the code subtracts or orders into one buffer, whatever their names.
    fn tie_related(&mut self, slots: &mut [Slot], buffers: &mut Vec<Buffer>) {
        for index in 1..slots.len() {
            let start_of =
                |other: usize| if let Tie::EndOf(start, _) = slots[other].tie { start } else { other };
            let is_kin =
                |other: &usize| start_of(*other) < index && self.are_related(&slots[*other], &slots[index]);
            let start =
                (0..slots.len()).find(is_kin).map(start_of).filter(|_| matches!(slots[index].tie, Tie::Free));
            let start = start.filter(|&start| !names::is_end(&slots[start].name));
            let Some(buffer) = buffers.iter_mut().find(|buffer| Some(buffer.index) == start) else {
                continue;
            };
            let bytes = self.types.pointee(slots[index].ty).map_or(1, |to| self.types.size_of(to).max(1));
            let has_end = slots.iter().any(|slot| matches!(slot.tie, Tie::EndOf(start, at) if start == buffer.index && at == buffer.most * bytes));
            let elements = match (has_end, slots[index].is_argument || names::is_end(&slots[index].name)) {
                (false, true) => buffer.most,
                (true, true) => buffer.most.saturating_sub(1),
                (_, false) => buffer.most.min(1),
            };
            self.tie_inside(slots, buffer, index, elements * bytes, Evidence::Behaviour);
            buffers.retain(|buffer| buffer.index != index);
        }
    }

    /// Nothing need lie behind a range of arguments, not even a NUL.
    fn tie_inside(
        &mut self,
        slots: &mut [Slot],
        buffer: &mut Buffer,
        index: usize,
        offset: u64,
        evidence: Evidence,
    ) {
        let claim = format!("takes `{}` to point into `{}`", slots[index].path, slots[buffer.index].path);
        self.tell(&slots[index], claim, evidence);
        slots[index].tie = Tie::EndOf(buffer.index, offset);
        if slots[index].is_argument && slots[buffer.index].is_inferred() {
            (buffer.is_elastic, buffer.is_sure) = (!self.variant.is_generous, true);
        }
        self.tie_buffer(slots, buffer, Self::size(buffer.most));
    }

    pub fn is_count(&self, ty: CTypeId) -> bool {
        matches!(
            self.types.bare(ty),
            CType::Basic { encoding: Encoding::Signed | Encoding::Unsigned | Encoding::UnsignedChar, .. }
        )
    }

    pub fn is_size_type(&self, ty: CTypeId) -> bool {
        self.types.layers(ty).any(
            |layer| matches!(&self.types[layer], CType::Typedef { name, .. } if name.ends_with("size_t")),
        )
    }

    /// A parameter that is read or written where it points, as `*last = 9` does, is a value and no end.
    fn is_end(&self, slot: &Slot) -> bool {
        let fact = self.use_of(slot);
        names::is_end(&slot.name) && !(slot.is_argument && (fact.read || fact.written) && fact.stride == 0)
    }

    /// A name such as `value_ptr` is weak evidence alone, so the struct must also say where the buffer ends.
    fn is_cursor(&self, slots: &[Slot], index: usize) -> bool {
        let slot = &slots[index];
        let has_end = slots.iter().any(|other| names::is_end(&other.name) || names::is_length(&other.name));
        let follows_its_like = index > 0 && names::is_cursor(&slots[index - 1].name);
        !slot.is_argument
            && names::is_cursor(&slot.name)
            && has_end
            && !follows_its_like
            && !self.use_of(slot).freed
    }

    fn buffer(&self, slots: &[Slot], index: usize) -> Option<Buffer> {
        let slot = &slots[index];
        let fixed = |most| {
            Some(Buffer {
                index,
                most,
                is_elastic: false,
                is_sure: false,
                length: None,
                length_name: None,
                is_inferred: slot.is_inferred(),
            })
        };
        let element = match *self.types.bare(slot.ty) {
            CType::Array { length, .. } => return fixed(length.unwrap_or(self.variant.array_size)),
            CType::Pointer(element) if matches!(slot.tie, Tie::Free) && self.makers_for(slot).is_none() => {
                self.element_type(slot, element)
            }
            _ => return None,
        };
        match &slot.shape {
            Some(Shape::Buffer(size)) => return fixed(size - u64::from(self.is_plain_char(element))),
            Some(Shape::Text { bytes, room }) => return fixed(room.unwrap_or(bytes.len() as u64)),
            Some(Shape::List(items)) => return fixed(items.len() as u64),
            Some(Shape::Any) | None => {}
            Some(_) => return None,
        }
        let fact = self.use_of(slot);
        if let Some(count) =
            self.types.pointee(slot.ty).and_then(|pointee| self.declared_count(slot, pointee))
        {
            return fixed(count);
        }
        if self.is_user_data(slots, index) {
            return None;
        }
        let is_unseen = fact.escapes || !(fact.read || fact.written);
        let is_counted = (0..2).any(|rule| self.find_length(slots, index, rule).is_some());
        let is_bytes = self.types.is_character(element);
        let is_record = matches!(self.types.bare(element), CType::Record(_));
        let is_text = is_counted && self.is_plain_char(element);
        let is_named = self.find_length(slots, index, 0).is_some();
        // The code may read only through the pointer after it.
        let is_start = slots.get(index + 1).is_some_and(|next| {
            let is_inside = self.is_end(next) || self.is_cursor(slots, index + 1);
            is_inside
                && !is_record
                && self
                    .types
                    .pointee(next.ty)
                    .is_some_and(|to| self.types.bare_id(to) == self.types.bare_id(element))
        });
        if !(is_text
            || is_start
            || self.given_length(slots, index).is_some()
            || slots[index + 1..].iter().any(|later| self.are_related(slot, later))
            || self.is_array(slot, element)
            || is_unseen && (is_named || is_counted && !is_record))
            || self.types.size_of(element) == 0
        {
            return None;
        }
        let is_string = is_bytes && fact.is_string && !fact.is_grid;
        // A decoder may read back what it has written.
        let is_input = fact.read && !(fact.written && names::is_output(&slot.name));
        let most = match (is_bytes, is_input || self.types.is_const(element)) {
            (true, true) => self.variant.string_size - 1,
            (true, false) => self.variant.string_size * 4,
            // Each of its elements takes several lines of a test.
            (false, _) if is_record && is_argument_range(slots, index) => self.variant.array_size.div_ceil(2),
            (false, _) => self.variant.array_size,
        };
        Some(Buffer {
            index,
            most,
            is_elastic: !is_string && !self.variant.is_generous,
            is_sure: false,
            length: None,
            length_name: None,
            is_inferred: slot.is_inferred(),
        })
    }

    /// The slot that holds a buffer's length, by its name, as the next, as the one before, as the only one, or as
    /// the limit of a loop.
    fn find_length(&self, slots: &[Slot], buffer: usize, rule: usize) -> Option<usize> {
        let is_open = |slot: &Slot| {
            let by_pointer = self
                .types
                .pointee(slot.ty)
                .is_some_and(|to| self.is_count(to) && !self.types.is_character(to))
                && self.use_of(slot).read;
            let is_loose = slot.shape.is_none()
                || slots[buffer].is_inferred()
                    && matches!(slot.shape, Some(Shape::Any | Shape::Integer(0..) | Shape::Range(0.., _)));
            (self.is_count(slot.ty) || by_pointer && slot.is_inferred())
                && is_loose
                && !names::is_setting(&slot.name)
                && matches!(slot.tie, Tie::Free)
        };
        // Beside a text or a single thing, a quantity is one of goods.
        let is_array = self.use_of(&slots[buffer]).stride > 0
            && self.types.pointee(slots[buffer].ty).is_some_and(|to| !self.is_plain_char(to));
        let is_length = |slot: &Slot| {
            names::is_length(&slot.name)
                || is_array && names::has_word(&slot.name, &["quantity", "qty"])
                || self.is_size_type(slot.ty)
                    && !names::is_position(&slot.name)
                    && !names::is_index(&slot.name)
                    && !self.use_of(slot).is_index
        };
        let mut open = (0..slots.len()).filter(|&index| index != buffer && is_open(&slots[index]));
        let is_field = !slots[buffer].is_argument;
        let fact = self.use_of(&slots[buffer]);
        if let Some((given, _)) = self.given_length(slots, buffer) {
            // Two buffers may have one length, and the second is then left to share it.
            return open.find(|&index| index == given);
        }
        let holds_buffers =
            self.types.pointee(slots[buffer].ty).and_then(|to| self.types.pointee(to)).is_some();
        let mut open = open.filter(|&index| {
            !(holds_buffers && names::is_size_of_each(&slots[index].name, &slots[buffer].name))
        });
        match rule {
            0 => open
                .filter(|&index| names::is_length_of(&slots[index].name, &slots[buffer].name))
                .min_by_key(|&index| !names::is_capacity(&slots[index].name)),
            1 if is_field && slots.iter().any(|slot| names::is_capacity(&slot.name)) => {
                open.find(|&index| names::is_capacity(&slots[index].name))
            }
            // In `merge(n1, a, n2, b)` each length comes first.
            1 if let Some([before, _, after, other, rest @ ..]) = slots.get(buffer.wrapping_sub(1)..)
                && is_open(before)
                && is_length(before)
                && names::end_alike(&before.name, &after.name)
                && self.use_of(other).stride > 0
                && !rest.first().is_some_and(is_length) =>
            {
                None
            }
            1 => {
                let place = self.place_in_pairs(slots, buffer, is_length).unwrap_or(buffer + 1);
                open.find(|&index| index == place && is_length(&slots[index]))
            }
            2 => open.find(|&index| index + 1 == buffer && is_length(&slots[index])),
            3 => open.find(|&index| names::is_length(&slots[index].name) && (is_field || !fact.is_string)),
            _ => open.find(|&index| {
                let (name, limit) = (&slots[index].name, self.use_of(&slots[index]));
                let is_offset = limit.is_index || names::is_index(name) || names::is_position(name);
                limit.is_limit && !is_offset && !fact.is_string
            }),
        }
    }

    /// In `pack(text, packed, size, room)` the lengths come in the order of their buffers.
    fn place_in_pairs(
        &self,
        slots: &[Slot],
        buffer: usize,
        is_length: impl Fn(&Slot) -> bool,
    ) -> Option<usize> {
        let is_buffer = |slot: &&Slot| {
            let is_data = |to| self.types.size_of(to) == 0 || self.is_scalar(to);
            slot.is_argument
                && !names::is_length(&slot.name)
                && self.types.pointee(slot.ty).is_some_and(is_data)
        };
        let end = buffer + slots[buffer..].iter().take_while(is_buffer).count();
        let buffers = slots[..end].iter().rev().take_while(is_buffer).count();
        let pairs = buffers.min(slots[end..].iter().take_while(|slot| is_length(slot)).count());
        // A capacity is that of a buffer that is written.
        let fits = |index: usize| {
            !(names::is_capacity(&slots[index + pairs].name)
                && self.types.pointee(slots[index].ty).is_some_and(|to| self.types.is_const(to)))
        };
        (pairs > 1 && (end - pairs..end).contains(&buffer) && (end - pairs..end).all(fits))
            .then_some(buffer + pairs)
    }

    fn tie_length(&mut self, slots: &mut [Slot], buffer: &mut Buffer, index: usize) {
        let slot = &slots[index];
        let highest =
            self.integer_type(self.types.pointee(slot.ty).unwrap_or(slot.ty)).map_or(0, Integer::highest);
        let is_array = matches!(self.types.bare(slots[buffer.index].ty), CType::Array { .. });
        let (low, high) = match slot.shape {
            Some(Shape::Integer(length)) => (length, length),
            Some(Shape::Range(low, high)) => (low, high),
            // The code may check the field itself, and only a value out of range covers that check.
            _ if is_array && self.variant.is_by_hand() => {
                self.plan.may_break_invariants = true;
                (0, highest.min(i128::from(buffer.most) + 1))
            }
            _ if names::is_capacity(&slot.name) && !slot.is_argument => {
                (buffer.most.into(), buffer.most.into())
            }
            _ => (0, highest.min(buffer.most.into())),
        };
        if high > highest.min(LONGEST.into()) {
            return;
        }
        let length = self.ranged(low, high, LENGTH);
        (buffer.most, buffer.length_name) = (high as u64, Some(slots[index].name.clone()));
        let fact = self.use_of(&slots[index]);
        slots[buffer.index].has_default_length = fact.compared_with_zero && fact.is_replaced;
        slots[index].tie = Tie::Length(length.clone());
        self.tie_buffer(slots, buffer, length);
    }

    /// Code that reads `pixels[3 * i]` has three elements for each that the length counts.
    fn tie_buffer(&self, slots: &mut [Slot], buffer: &mut Buffer, length: Term) {
        let scale = self.use_of(&slots[buffer.index]).scale.max(1);
        let count = buffer.is_elastic.then(|| length.mul(&length.like(scale.into())));
        slots[buffer.index].tie = Tie::Buffer { most: buffer.most * scale, count, is_sure: buffer.is_sure };
        buffer.length = Some(length);
    }

    /// In `dot(a, b, n)` both arrays have `n` elements. An output may need more, so it is left alone.
    fn share_length(&self, slots: &mut [Slot], buffers: &mut [Buffer]) {
        let mut lengths = buffers.iter().filter_map(|buffer| Some((buffer.length.clone()?, buffer.most)));
        let (Some((length, most)), None) = (lengths.next(), lengths.next()) else { return };
        for buffer in buffers.iter_mut().filter(|buffer| buffer.length.is_none() && buffer.is_elastic) {
            let (slot, fact) = (&slots[buffer.index], self.use_of(&slots[buffer.index]));
            if slot.is_argument && fact.read && !fact.written && !fact.escapes && fact.stride > 0 {
                (buffer.most, buffer.is_elastic) = (most, false);
                self.tie_buffer(slots, buffer, length.clone());
            }
        }
    }

    /// Puts `begin`, `cursor` and `end` into one buffer.
    fn tie_ends(&mut self, slots: &mut [Slot], buffers: &mut Vec<Buffer>) {
        for index in 1..slots.len() {
            let size = |ty| self.types.pointee(ty).map(|element| self.types.size_of(element));
            let (before, slot) = (&slots[index - 1], &slots[index]);
            let is_end = self.is_end(slot);
            let is_cursor = self.is_cursor(slots, index);
            let Some(bytes) = size(slot.ty).filter(|_| slot.is_inferred() && (is_end || is_cursor)) else {
                continue;
            };
            let start = if let Tie::EndOf(start, _) = before.tie { start } else { index - 1 };
            if is_end && self.types.pointee(before.ty).and_then(size) == Some(bytes) && bytes < 8 {
                slots[index].tie = Tie::EndBehind(index - 1);
            } else if size(before.ty) != Some(bytes) {
                continue;
            } else if let Some(buffer) = buffers.iter_mut().find(|buffer| buffer.index == start) {
                // A cursor starts one element in, so that its distance from the start shows.
                let elements = if is_end { buffer.most } else { buffer.most.min(1) };
                let is_shown = self.are_related(&slots[start], &slots[index]);
                let evidence = if is_shown { Evidence::Behaviour } else { Evidence::Name };
                self.tie_inside(slots, buffer, index, elements * bytes.max(1), evidence);
            } else {
                continue;
            }
            buffers.retain(|buffer| buffer.index != index);
        }
    }

    /// The value of a slot that is tied to a place in the buffer of an earlier sibling.
    pub fn end_pointer<'v>(
        &'v self,
        slot: &Slot,
        sibling: impl Fn(usize) -> Option<&'v Input>,
    ) -> Option<Input> {
        let objects = &self.plan.harness.objects;
        let (start, offset) = match slot.tie {
            Tie::EndOf(start, offset) => (sibling(start)?, Some(offset)),
            Tie::EndBehind(cursor) => match sibling(cursor)? {
                Input::Pointer { object, .. } => (&objects[object.0].contents.first()?.1, None),
                _ => return None,
            },
            _ => return None,
        };
        let Input::Pointer { object, null_if, .. } = start else { return Some(Input::Null) };
        let offset = offset.or_else(|| Some(objects[object.0].size.as_const()? as u64))?;
        Some(Input::Pointer { object: *object, offset, null_if: null_if.clone() })
    }

    /// Keeps an index or a second length within the buffer beside it.
    fn bound(&mut self, slots: &mut [Slot], index: usize, buffer: Option<&Buffer>) {
        let slot = &slots[index];
        let (is_length, is_index) = (names::is_length(&slot.name), names::is_index(&slot.name));
        let Some(buffer) = buffer else {
            if self.call_depth > 0 && slot.is_argument && (is_length || self.is_size_type(slot.ty)) {
                slots[index].tie =
                    Tie::Length(self.ranged(1, self.variant.array_size.min(127).into(), LENGTH));
            }
            return;
        };
        let is_used_as_index = self.use_of(slot).is_index;
        let is_offset = is_index || is_used_as_index || names::is_position(&slot.name);
        // A function that is told a length can check an index, so there a wild one is a fair input.
        let is_bound = if slot.is_argument {
            let is_string = self.use_of(&slots[buffer.index]).is_string;
            (slot.shape.is_none() || slots[buffer.index].is_inferred())
                && (is_length && is_used_as_index || is_offset && buffer.length.is_none() && !is_string)
        } else {
            is_length || is_offset
        };
        let is_below = !is_length && (slot.is_argument || !names::is_position(&slot.name));
        let bits = |integer| {
            Integer { bits: slot.bit_width.unwrap_or(u32::MAX).min(64), ..integer }
                .highest()
                .min(integer.highest())
        };
        let highest = self
            .integer_type(slot.ty)
            .map_or(0, bits)
            .min(buffer.most.saturating_sub(is_below.into()).into());
        if is_bound && !slot.is_argument && self.variant.is_by_hand() {
            // The code may check the field itself, and only a value out of range covers that check.
            self.plan.may_break_invariants = true;
        } else if is_bound {
            let value = self.ranged(0, highest, LENGTH);
            let within = if is_below { Term::ult } else { Term::ule };
            self.plan.harness.assumptions.extend(buffer.length.as_ref().map(|length| within(&value, length)));
            slots[index].tie = Tie::Length(value);
        }
    }
}

/// Whether the parameter after this one is where it ends, so that a test can't give fewer elements.
fn is_argument_range(slots: &[Slot], start: usize) -> bool {
    slots.get(start + 1).is_some_and(|next| next.is_argument && names::is_end(&next.name))
}
