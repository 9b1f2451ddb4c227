//! Makes new inputs of old ones: other values, or other calls.

mod calls;
mod numbers;
mod texts;

use rand::Rng;
use rand::seq::{IndexedMutRandom, IndexedRandom};
use rand_xoshiro::Xoshiro256PlusPlus as Random;

pub use self::texts::LONGEST_TEXT;
use crate::corpus::{Corpus, Entry};
use crate::dictionary::Dictionary;
use crate::inputs::Values;
use crate::native::wire::Comparison;
use crate::piece::Kind;
use crate::{Catalog, Inputs};

pub struct Mutator<'a> {
    pub catalog: &'a Catalog<'a>,
    pub corpus: &'a Corpus,
    pub dictionary: &'a Dictionary,
    pub random: Random,
    /// Ordinary inputs have had their chance at every edge.
    pub fails_allocations: bool,
}

impl Mutator<'_> {
    /// `comparisons` are those of the entry's own run, the frontier's first.
    pub fn mutant(&mut self, entry: &Entry, comparisons: &[Comparison]) -> Option<Inputs> {
        let mut inputs = entry.inputs.clone();
        let may_fail =
            self.fails_allocations && self.catalog.functions[inputs.calls.last()?.function].may_lack_memory();
        let has_texts = inputs.calls.iter().any(|call| !call.values().texts.is_empty());
        let has_objects =
            inputs.calls.len() > 1 || entry.leads_on(self.catalog) || !self.catalog.openers.is_empty();
        match self.random.random_range(0..100) {
            0..3 if may_fail && entry.allocations > 0 => {
                inputs.failing_allocation = self.random.random_range(1..=entry.allocations);
                return Some(inputs);
            }
            3..10 if let Some(cut) = self.catalog.functions[inputs.calls.last()?.function].cut => {
                self.cut(&mut inputs, cut)?;
            }
            turn if has_objects && turn < if has_texts { 25 } else { 60 } => {
                self.edit_calls(&mut inputs, entry)?;
            }
            75.. if !comparisons.is_empty() => {
                let frontier = &comparisons[..comparisons.partition_point(|it| it.is_frontier)];
                let pool = if self.chance(2) && !frontier.is_empty() { frontier } else { comparisons };
                let comparison = pool.choose(&mut self.random)?;
                self.edit_values(&mut inputs, |this, function, values| {
                    this.satisfy(function, values, comparison);
                })?;
            }
            _ => self.edit_values(&mut inputs, Self::vary)?,
        }
        Some(inputs)
    }

    /// Ends a string of the last call anywhere, with nothing after it.
    fn cut(&mut self, inputs: &mut Inputs, function: usize) -> Option<()> {
        let last = inputs.calls.last_mut()?;
        let mut values = last.values().clone();
        self.catalog.sized(function, values.size)?;
        let text = values.texts.choose_mut(&mut self.random)?;
        text.truncate(self.random.random_range(0..=text.len()));
        (last.function, last.settled) = (function, self.catalog.settle(function, values)?);
        Some(())
    }

    /// Once in so many times.
    fn chance(&mut self, times: u32) -> bool {
        self.random.random_ratio(1, times)
    }

    /// Below `end`, and mostly small.
    fn few(&mut self, end: usize) -> usize {
        let most = end.clamp(1, 2 << self.random.random_range(0..6));
        self.random.random_range(0..most)
    }

    /// Edits those of one call, which is likelier the more it has.
    fn edit_values(
        &mut self,
        inputs: &mut Inputs,
        edit: impl FnOnce(&mut Self, usize, &mut Values),
    ) -> Option<()> {
        let weight = |values: &Values| {
            values.numbers.len().min(4)
                + values.texts.iter().map(|text| 3 + text.len().min(24)).sum::<usize>()
        };
        let total: usize = inputs.calls.iter().map(|call| weight(call.values())).sum();
        let mut point = (total > 0).then(|| self.random.random_range(0..total))?;
        let call = inputs
            .calls
            .iter_mut()
            .find(|call| point.checked_sub(weight(call.values())).map(|rest| point = rest).is_none())?;
        let mut values = call.values().clone();
        edit(self, call.function, &mut values);
        call.settled = (values != *call.values()).then(|| self.catalog.settle(call.function, values))??;
        Some(())
    }

    /// A few edits at random.
    fn vary(&mut self, function: usize, values: &mut Values) {
        let piece = self.catalog.piece(function, values.size);
        for _ in 0..=self.random.random_range(0..8_u32).saturating_sub(3) {
            let slot = self.random.random_range(0..piece.numbers.len().max(1));
            let number = piece.numbers.get(slot).filter(|number| !matches!(number.kind, Kind::Length(_)));
            match number {
                Some(number) if values.texts.is_empty() || self.chance(3) => {
                    values.numbers[slot] = self.number(number, values.numbers[slot], &values.numbers);
                }
                _ if values.texts.is_empty() => {}
                _ => {
                    let slot = self.random.random_range(0..values.texts.len());
                    self.edit_text(&mut values.texts[slot], piece.texts[slot].room);
                }
            }
        }
    }

    /// Puts one operand of a comparison where the other seems to come from.
    fn satisfy(&mut self, function: usize, values: &mut Values, comparison: &Comparison) {
        let [left, right] = &comparison.operands;
        // The constant is on the right as a rule.
        let (from, to) = if self.chance(4) { (right, left) } else { (left, right) };
        let text = self.random.random_range(0..values.texts.len().max(1));
        if comparison.is_text {
            if let Some(text) = values.texts.get_mut(text) {
                self.substitute(text, from, to);
            }
            return;
        }
        let [from, to] = [from, to].map(|bytes| bytes[..].try_into().map_or(0, u64::from_ne_bytes));
        let to = to.wrapping_add_signed([0, 0, 0, 1, -1][self.random.random_range(0..5)]);
        if (values.texts.is_empty() || self.chance(3)) && self.satisfy_number(function, values, from, to) {
            return;
        }
        if let Some(text) = values.texts.get_mut(text) {
            self.satisfy_in_text(text, from, to);
        }
    }
}
