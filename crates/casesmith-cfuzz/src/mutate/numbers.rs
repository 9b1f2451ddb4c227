//! Other values for a number, by its type.

use casesmith_symex::term::{Term, mask};
use rand::Rng;
use rand::seq::{IndexedRandom, IteratorRandom};

use super::Mutator;
use crate::inputs::Values;
use crate::piece::{Kind, Number};

const FLOATS: [f64; 12] = [0.0, 1.0, -1.0, 0.5, 2.5, 100.0, 1e-5, 1e10, 1e20, -1e30, f64::INFINITY, f64::NAN];

impl Mutator<'_> {
    pub(super) fn number(&mut self, number: &Number, now: u64, neighbours: &[u64]) -> u64 {
        let random = &mut self.random;
        let mut one_of = |values: &[u64]| values.choose(random).copied().unwrap_or(0);
        match (number.kind, number.most()) {
            (Kind::Choice, _) => one_of(&number.known),
            (Kind::IsNull, _) => now ^ 1,
            (Kind::Character, _) => self.character().into(),
            (Kind::Float, _) => {
                let whole = one_of(&self.dictionary.numbers) as i64 as f64;
                let value = match random.random_range(0..3) {
                    0 => FLOATS.choose(random).copied().unwrap_or(0.0),
                    1 => whole,
                    _ => f64::from(random.random_range(-40..400)) / 4.0,
                };
                Term::float(number.width, value).as_const().unwrap_or(0) as u64
            }
            (_, Some(most)) => match random.random_range(0..16) {
                0 => most.saturating_mul(2),
                1..4 => number.known.choose(random).copied().unwrap_or(0),
                4..8 => now.saturating_add_signed(random.random_range(-3..=3)).min(most),
                8..12 => random.random_range(0..=most.min(40)),
                _ => random.random_range(0..=most),
            },
            _ => match random.random_range(0..12) {
                0..3 => random.random_range(0..5),
                3 => random.random_range(0..100),
                4 | 5 => now.wrapping_add_signed(random.random_range(-2..=2)),
                6 | 7 => now ^ 1 << random.random_range(0..number.width.min(20)),
                8 => neighbours.choose(random).copied().unwrap_or(0),
                9 => now | self.dictionary.numbers.choose(random).copied().unwrap_or(0) & 0xf_ffff,
                _ => self.dictionary.numbers.choose(random).copied().unwrap_or(0),
            },
        }
    }

    /// Says whether some number had the one value. If that is a length, its text grows or shrinks.
    pub(super) fn satisfy_number(
        &mut self,
        function: usize,
        values: &mut Values,
        from: u64,
        to: u64,
    ) -> bool {
        let numbers = &self.catalog.piece(function, values.size).numbers;
        let has_it = |&slot: &usize| {
            let (number, value) = (&numbers[slot], values.numbers[slot]);
            // A count that has gone down to its end tells nothing of what it was.
            let is_left_over = matches!(number.kind, Kind::Length(_)) && from < value && from < to;
            number.kind != Kind::Choice && (value == from & mask(number.width) as u64 || is_left_over)
        };
        let Some(slot) = (0..numbers.len()).filter(has_it).choose(&mut self.random) else { return false };
        match numbers[slot].kind {
            Kind::Length(text) => {
                let length = values.numbers[slot].wrapping_sub(from).wrapping_add(to);
                self.stretch(&mut values.texts[text], length);
            }
            _ => values.numbers[slot] = to,
        }
        true
    }
}
