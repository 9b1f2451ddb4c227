//! Makes the inputs of a path readable, by adding only constraints that keep it satisfiable.
//!
//! [`optimise`] is Algorithm 1 of Yakimov, Kuznetsov and Skripachev (2019), and goes on from its made-up
//! words to real ones. It sees a path through the [`Probe`] trait alone.

mod bigrams;
mod dictionary;
mod familiar;
mod language;
mod letters;
mod numbers;
mod probe;
mod spelling;
mod ties;
mod words;

use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus as Random;

pub use crate::language::{COMMONEST_WORDS, Language, NoWords, plain_words};
pub use crate::probe::{Cell, Constraint, Input, Probe, Variable};
pub use casesmith_hints::{ByteSet, Order, Relation};

/// How far to go.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// The solver's raw model.
    None,
    /// Letters where the path allows them, other printable characters where it doesn't, and small numbers.
    Basic,
    /// As `Basic`, with the letters drawn from a bigram model.
    Bigram,
    /// Real words, familiar characters, and numbers that differ from each other.
    #[default]
    Words,
}

#[derive(Clone, Copy, Debug)]
pub struct Options<'a> {
    pub level: Level,
    /// At `Bigram`: draw each string's first letter, instead of leaving it to the solver.
    pub random_first_letter: bool,
    /// At `Bigram`: draw each next letter by its probability, instead of taking the likeliest.
    pub roulette: bool,
    pub language: &'a Language,
}

impl Default for Options<'_> {
    fn default() -> Self {
        Self {
            level: Level::default(),
            random_first_letter: true,
            roulette: true,
            language: Language::english(),
        }
    }
}

/// Constrains `inputs` to readable values. The probe's model then holds them.
pub fn optimise(probe: &mut impl Probe, inputs: &[Input], options: &Options<'_>, seed: u64) {
    if options.level == Level::None {
        return;
    }
    let random = &mut Random::seed_from_u64(seed);
    let relations = if options.level == Level::Words { probe.relations() } else { Vec::new() };
    // Numbers come first, because a length says how much of a buffer to fill.
    numbers::optimise(probe, inputs, &relations, options.level);
    let texts = probe::texts(probe, inputs);
    if options.level == Level::Words {
        return words::write(probe, &texts, &relations, options.language, random);
    }
    letters::narrow(probe, &texts);
    if options.level == Level::Bigram {
        letters::concretise(probe, &texts, options, random);
    }
}
