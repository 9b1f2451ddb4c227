//! Makes inputs as short and as plain as they can be while their last call does what it is kept for.

use std::ops::Range;

use casesmith_cmodel::literal;

use crate::inputs::Values;
use crate::native::wire::{Ending, Observation};
use crate::native::{Cost, Runners};
use crate::piece::Kind;
use crate::{Catalog, Inputs};

/// So many edits are sent at once, and the first that holds is made.
const EDITS_IN_A_REQUEST: usize = 24;
const MOST_WORK: u64 = 700_000;
/// A text is cut into at most this many parts for one pass.
const MOST_PARTS: usize = 96;
const LONGEST_PERIOD: usize = 8;
const LONG: usize = 48;

#[derive(Clone)]
enum Edit {
    LetAllocate,
    Drop(Range<usize>),
    /// The call with this index goes, with a change to an earlier one.
    Skip(usize, usize, Change),
    /// In all texts at once, a byte goes or becomes another. Two keys that must be equal then stay so.
    Replace(u8, Option<u8>),
    /// Of the call with this index.
    Change(usize, Change),
}

#[derive(Clone)]
enum Change {
    Cut(usize, Range<usize>),
    Fill(usize, Range<usize>, u8),
    /// The text becomes its first so many bytes, over and over.
    Cycle(usize, usize),
    Set(Range<usize>, u64),
    Halve(usize),
    Clear(usize, u32),
    Resize(usize),
}

pub struct Shrinker<'a> {
    pub catalog: &'a Catalog<'a>,
    pub runners: &'a Runners<'a>,
    pub goals: &'a [usize],
    /// A null pointer makes a test shorter, and an error less telling.
    pub prefers_null: bool,
    pub best: Inputs,
    /// Of the best, unless that is what it started as.
    pub observation: Option<Observation>,
    pub cost: Cost,
}

impl Shrinker<'_> {
    pub fn shrink(&mut self) {
        self.try_all(vec![Edit::LetAllocate]);
        for _ in 0..2 {
            let bulk = self.best.bulk();
            for length in [8, 2, 1] {
                let count = self.best.calls.len() - 1;
                self.try_all(
                    parts(count, length).filter(|part| part.len() == length).map(Edit::Drop).collect(),
                );
            }
            for (call, text) in self.texts() {
                self.shorten(call, text);
            }
            self.replace_bytes(None);
            self.skip_readers();
            for call in 0..self.best.calls.len() {
                self.simplify_numbers(call);
            }
            if self.best.bulk() == bulk {
                break;
            }
        }
        self.replace_bytes(Some(b'a'));
        for (call, text) in self.texts() {
            self.smooth(call, text);
        }
        for call in 0..self.best.calls.len() {
            self.try_changes(call, (0..self.best.calls[call].values().size).map(Change::Resize));
        }
    }

    /// Whether the last call crashes only for lack of a NUL that it always needs: most shorter strings end so too.
    pub fn needs_a_nul(&mut self) -> bool {
        let call = self.best.calls.len() - 1;
        if !self.catalog.functions[self.best.calls[call].function].joints.cuts_strings {
            return false;
        }
        let texts = self.best.calls[call].values().texts.iter().map(Vec::len).enumerate();
        let cuts =
            texts.flat_map(|(text, size)| (1..size.min(LONG)).map(move |at| Change::Cut(text, at..size)));
        let shorter: Vec<_> = cuts.filter_map(|cut| self.edited(&Edit::Change(call, cut))).collect();
        let is_clean = |inputs: &&Inputs| {
            let found = self.runners.first_with(&[], std::slice::from_ref(inputs), &mut self.cost);
            found.is_some_and(|found| found.ending != Ending::Crashed)
        };
        2 * shorter.iter().filter(is_clean).count() <= shorter.len()
    }

    fn texts(&self) -> Vec<(usize, usize)> {
        let calls = self.best.calls.iter().enumerate();
        calls
            .flat_map(|(index, call)| (0..call.values().texts.len()).map(move |text| (index, text)))
            .collect()
    }

    fn text(&self, call: usize, text: usize) -> &[u8] {
        &self.best.calls[call].values().texts[text]
    }

    /// Tries it for each byte that occurs more than once.
    fn replace_bytes(&mut self, other: Option<u8>) {
        let mut counts = [0_usize; 256];
        for (call, text) in self.texts() {
            self.text(call, text).iter().for_each(|&byte| counts[usize::from(byte)] += 1);
        }
        let repeated = (0..=u8::MAX).filter(|&byte| counts[usize::from(byte)] > 1 && Some(byte) != other);
        self.try_all(repeated.take(MOST_PARTS).map(|byte| Edit::Replace(byte, other)).collect());
    }

    /// A call that only uses up a little of a callback's stream goes together with what it has read.
    fn skip_readers(&mut self) {
        for index in (1..self.best.calls.len() - 1).rev() {
            let is_stream = |&(call, text): &(usize, usize)| {
                let own = &self.best.calls[call];
                call < index && self.catalog.piece(own.function, own.values().size).texts[text].home.is_none()
            };
            let Some((call, text)) = self.texts().into_iter().find(is_stream) else { continue };
            let size = self.text(call, text).len().min(LONG);
            let cuts = (1..=3).flat_map(|length| (length..=size).map(move |end| end - length..end));
            let edits = cuts.map(|cut| Edit::Skip(index, call, Change::Cut(text, cut)));
            let mut candidates: Vec<_> = edits.filter_map(|edit| self.edited(&edit)).collect();
            if self.cost.work < MOST_WORK
                && let Some(found) = self.runners.first_with(self.goals, &candidates, &mut self.cost)
            {
                (self.best, self.observation) = (candidates.swap_remove(found.input), Some(found));
                return;
            }
        }
    }

    fn shorten(&mut self, call: usize, text: usize) {
        let mut length = self.text(call, text).len().next_power_of_two();
        while length > 0 {
            let size = self.text(call, text).len();
            self.try_changes(call, parts(size, length).take(MOST_PARTS).map(|part| Change::Cut(text, part)));
            length /= 2;
        }
        // A pair of brackets or an escape goes only as a whole, wherever it starts.
        for length in [3, 2] {
            let size = Some(self.text(call, text).len()).filter(|&size| size <= LONG).unwrap_or(0);
            self.try_changes(call, (length..=size).rev().map(|end| Change::Cut(text, end - length..end)));
        }
    }

    /// Gives one value to the bytes that may have any, and a printable one to those that may have several.
    fn smooth(&mut self, call: usize, text: usize) {
        let size = self.text(call, text).len();
        if size > LONG {
            self.try_changes(call, (1..=LONGEST_PERIOD).rev().map(|period| Change::Cycle(text, period)));
        }
        let mut length = size.next_power_of_two();
        while length > 0 && size / length <= MOST_PARTS {
            self.try_changes(call, parts(size, length).map(|part| Change::Fill(text, part, b'a')));
            length = if length > 4 { length / 4 } else { usize::from(length > 1) };
        }
        for filler in [b'1', b' ', b'.', b'\n', 0, 1] {
            let bytes = self.text(call, text);
            let is_odd = |&at: &usize| {
                !literal::is_printable(bytes[at]) && bytes[at] != b'\n' && bytes[at] > filler.min(1)
            };
            let odd: Vec<_> = (0..bytes.len()).filter(is_odd).take(MOST_PARTS).collect();
            self.try_changes(call, odd.into_iter().map(|at| Change::Fill(text, at..at + 1, filler)));
        }
    }

    fn simplify_numbers(&mut self, call: usize) {
        let (function, size) = (self.best.calls[call].function, self.best.calls[call].values().size);
        let numbers = &self.catalog.piece(function, size).numbers;
        for length in [numbers.len(), 16].into_iter().filter(|&length| length > 8) {
            self.try_changes(call, parts(numbers.len(), length).map(|part| Change::Set(part, 0)));
        }
        let mut changes = Vec::new();
        for (slot, (number, &value)) in
            numbers.iter().zip(&self.best.calls[call].values().numbers).enumerate()
        {
            let set = |value| Change::Set(slot..slot + 1, value);
            match number.kind {
                Kind::Length(_) => {}
                Kind::IsNull => changes.push(set(self.prefers_null.into())),
                Kind::Character => changes.push(set(b'a'.into())),
                Kind::Choice | Kind::Capacity | Kind::Float => changes.push(set(number.plainest())),
                Kind::Integer { .. } => {
                    let plain = [100, 10, 3, 2, 1, number.plainest()].into_iter();
                    changes.extend(plain.filter(|&plain| plain < value).map(set));
                }
            }
        }
        self.try_changes(call, changes.into_iter());
        let values = &self.best.calls[call].values().numbers;
        let is_large =
            |&slot: &usize| matches!(numbers[slot].kind, Kind::Integer { .. }) && values[slot] > 100;
        let changes = (0..numbers.len()).filter(is_large).take(8).flat_map(|slot| {
            let bits = (0..u64::BITS - values[slot].leading_zeros()).rev();
            bits.flat_map(move |bit| [Change::Halve(slot), Change::Clear(slot, bit)])
        });
        self.try_changes(call, changes.collect::<Vec<_>>().into_iter());
    }

    fn try_changes(&mut self, call: usize, changes: impl Iterator<Item = Change>) {
        self.try_all(changes.map(|change| Edit::Change(call, change)).collect());
    }

    /// Makes each edit that holds, in order. The earlier must leave the places of the later as they are.
    fn try_all(&mut self, edits: Vec<Edit>) {
        let mut edits = std::collections::VecDeque::from(edits);
        while !edits.is_empty() && self.cost.work < MOST_WORK {
            let candidates =
                edits.iter().enumerate().filter_map(|(index, edit)| Some((index, self.edited(edit)?)));
            let (indexes, mut candidates): (Vec<_>, Vec<_>) = candidates.take(EDITS_IN_A_REQUEST).unzip();
            let Some(&last) = indexes.last() else { return };
            let found = self.runners.first_with(self.goals, &candidates, &mut self.cost);
            edits.drain(..=found.as_ref().map_or(last, |found| indexes[found.input]));
            if let Some(found) = found {
                (self.best, self.observation) = (candidates.swap_remove(found.input), Some(found));
            }
        }
    }

    fn edited(&self, edit: &Edit) -> Option<Inputs> {
        let (catalog, best) = (self.catalog, &self.best);
        match edit {
            Edit::LetAllocate => {
                (best.failing_allocation > 0).then(|| Inputs { failing_allocation: 0, ..best.clone() })
            }
            Edit::Drop(calls) if calls.end < best.calls.len() => {
                best.without(calls.clone(), catalog).filter(|inputs| inputs.is_sound(catalog))
            }
            Edit::Drop(_) => None,
            Edit::Skip(index, earlier, change) => self
                .edited(&Edit::Change(*earlier, change.clone()))?
                .without(*index..index + 1, catalog)
                .filter(|inputs| inputs.is_sound(catalog)),
            &Edit::Replace(old, new) => {
                let mut inputs = best.clone();
                for call in &mut inputs.calls {
                    let mut values = call.values().clone();
                    for text in &mut values.texts {
                        *text = text
                            .iter()
                            .filter_map(|&byte| if byte == old { new } else { Some(byte) })
                            .collect();
                    }
                    if values != *call.values() {
                        call.settled = catalog.settle(call.function, values)?;
                    }
                }
                Some(inputs)
            }
            Edit::Change(index, change) => {
                let call = &best.calls[*index];
                let settled = catalog
                    .settle(call.function, self.changed(call.function, call.values().clone(), change)?)?;
                let mut inputs = (settled.values != *call.values()).then(|| best.clone())?;
                inputs.calls[*index].settled = settled;
                Some(inputs)
            }
        }
    }

    fn changed(&self, function: usize, mut values: Values, change: &Change) -> Option<Values> {
        match change.clone() {
            Change::Cut(text, part) => {
                values.texts[text].get(part.clone())?;
                values.texts[text].drain(part);
            }
            Change::Fill(text, part, byte) => values.texts[text].get_mut(part)?.fill(byte),
            Change::Cycle(text, period) => {
                let text = &mut values.texts[text];
                (period..text.len()).for_each(|at| text[at] = text[at - period]);
            }
            Change::Set(slots, value) => values.numbers.get_mut(slots)?.fill(value),
            Change::Halve(slot) => *values.numbers.get_mut(slot)? /= 2,
            Change::Clear(slot, bit) => *values.numbers.get_mut(slot)? &= !(1 << bit),
            Change::Resize(size) if size < values.size => {
                return self.catalog.resized(function, values, size);
            }
            Change::Resize(_) => return None,
        }
        Some(values)
    }
}

/// Those of so many things, from the last to the first.
fn parts(count: usize, length: usize) -> impl Iterator<Item = Range<usize>> {
    (1..=count).rev().step_by(length.max(1)).map(move |end| end.saturating_sub(length)..end)
}
