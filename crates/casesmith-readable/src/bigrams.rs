//! A character-level bigram model, and the readability scores that it gives.

use rand::Rng;

const LETTERS: usize = 26;

#[derive(Debug)]
pub struct Bigrams {
    /// `counts[a][b]` is how often `b` follows `a`. No pair is impossible, so each starts above zero.
    counts: [[f64; LETTERS]; LETTERS],
    totals: [f64; LETTERS],
}

fn index(letter: u8) -> usize {
    usize::from(letter.to_ascii_lowercase() - b'a')
}

/// The letters of a mask that has one bit for each, `a` lowest.
pub fn letters_in(mask: u32) -> impl Iterator<Item = u8> + Clone {
    (b'a'..=b'z').filter(move |&letter| mask >> index(letter) & 1 == 1)
}

impl Bigrams {
    /// Counts the pairs of words that hold only letters, each word as often as its weight.
    pub fn count<'a>(words: impl Iterator<Item = (&'a [u8], f64)>) -> Self {
        let mut counts = [[2.0; LETTERS]; LETTERS];
        for (word, weight) in words {
            for pair in word.windows(2) {
                counts[index(pair[0])][index(pair[1])] += weight;
            }
        }
        Self { counts, totals: counts.map(|row| row.iter().sum()) }
    }

    /// The paper's `Next`, among the letters of `mask`.
    pub fn likeliest(&self, previous: u8, mask: u32) -> Option<u8> {
        let row = &self.counts[index(previous)];
        letters_in(mask).max_by(|&one, &other| row[index(one)].total_cmp(&row[index(other)]))
    }

    /// Roulette-wheel selection among the letters of `mask`. Without a letter before, by overall frequency.
    pub fn draw(&self, previous: Option<u8>, mask: u32, random: &mut impl Rng) -> Option<u8> {
        let previous = previous.filter(u8::is_ascii_alphabetic);
        let row = previous.map_or(&self.totals, |previous| &self.counts[index(previous)]);
        let mut spin =
            random.random::<f64>() * letters_in(mask).map(|letter| row[index(letter)]).sum::<f64>();
        let landed = letters_in(mask).find(|&letter| {
            spin -= row[index(letter)];
            spin < 0.0
        });
        landed.or_else(|| letters_in(mask).last())
    }

    /// The published N: the product of each letter's probability after the one before, to the power 1/n.
    pub fn score(&self, word: &[u8]) -> f64 {
        let chance = |pair: &[u8]| self.counts[index(pair[0])][index(pair[1])] / self.totals[index(pair[0])];
        (word.windows(2).map(|pair| chance(pair).ln()).sum::<f64>() / word.len() as f64).exp()
    }

    /// The formula behind the paper's table, which takes logarithms of the counts and the power 1/(n + 2).
    pub fn paper_tool_score(&self, word: &[u8]) -> f64 {
        let all: f64 = self.counts.as_flattened().iter().map(|count| count.ln()).sum();
        let share = |pair: &[u8]| self.counts[index(pair[0])][index(pair[1])].ln() / all;
        (word.windows(2).map(|pair| share(pair).ln()).sum::<f64>() / (word.len() + 2) as f64).exp()
    }
}
