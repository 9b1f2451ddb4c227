//! The two procedures of the paper's Algorithm 1.

use rand::seq::IteratorRandom;

use crate::bigrams::letters_in;
use crate::probe::{Text, probe_each, values_of};
use crate::spelling::Spelling;
use crate::{ByteSet, Cell, Constraint, Options, Probe, Random};

/// Letters tried at a position before it is left to the solver.
const TRIES: usize = 4;

/// Narrowing: each character becomes printable, and then a letter, if the path lets it.
/// Past the end of a string, where a reader expects nothing, it becomes zero instead.
pub fn narrow(probe: &mut impl Probe, texts: &[Text]) {
    let (mut wishes, mut spare) = (Vec::new(), Vec::new());
    for text in texts {
        let mut ended = false;
        for (at, &cell) in text.cells.iter().enumerate() {
            let values = values_of(probe, cell);
            ended = text.length.map_or(ended || values == ByteSet::only(0), |length| at >= length);
            let (Cell::Symbolic(variable), None) = (cell, values.single()) else { continue };
            let possible = [ByteSet::PRINTABLE, ByteSet::LETTERS]
                .into_iter()
                .filter(move |&set| !(set & values).is_empty());
            let narrowed = possible.map(move |set| Constraint::ByteIn(variable, set));
            if ended && values.contains(0) {
                spare.push((Constraint::Equals(variable, 0), narrowed));
            } else {
                wishes.extend(narrowed);
            }
        }
    }
    probe_each(probe, &wishes);
    if !spare.is_empty() && !probe.probe(&spare.iter().map(|(zero, _)| *zero).collect::<Vec<_>>()) {
        for (zero, narrowed) in spare {
            if !probe.probe(&[zero]) {
                probe_each(probe, &narrowed.collect::<Vec<_>>());
            }
        }
    }
}

/// Concretisation: a random first letter, and then each letter from the one before it.
pub fn concretise(probe: &mut impl Probe, texts: &[Text], options: &Options<'_>, random: &mut Random) {
    let bigrams = options.language.bigrams();
    for text in texts {
        let mut previous = None;
        for &cell in &text.cells {
            let letter_before = previous.filter(u8::is_ascii_alphabetic);
            let variable = match cell {
                Cell::Symbolic(variable) => variable,
                Cell::Concrete(byte) => {
                    previous = Some(byte);
                    continue;
                }
            };
            let values = probe.byte_values(variable);
            let mut mask = values.letters();
            let chosen = (0..TRIES).any(|_| {
                let letter = match letter_before {
                    None if options.random_first_letter => letters_in(mask).choose(random),
                    None => None,
                    Some(before) if options.roulette => bigrams.draw(Some(before), mask, random),
                    Some(before) => bigrams.likeliest(before, mask),
                };
                letter.and_then(|letter| values.spell(letter)).is_some_and(|byte| {
                    mask &= !ByteSet::only(byte).letters();
                    probe.probe(&[Constraint::Equals(variable, byte.into())])
                })
            });
            let value = probe.value(variable);
            if !chosen && values.single().is_none() {
                // The next letter is chosen to follow this one, so a later model may not change it.
                probe.probe(&[Constraint::Equals(variable, value)]);
            }
            previous = Some(value as u8);
        }
    }
}
