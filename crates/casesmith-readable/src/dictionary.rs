//! Words, indexed so that those which fit a pattern are found without looking at the others.

use std::sync::OnceLock;

pub const LONGEST_WORD: usize = 20;
const ANY_LETTER: u32 = (1 << 26) - 1;

/// The words of one rank and length, in lower case.
#[derive(Debug, Default)]
pub struct Shelf {
    words: Vec<Box<[u8]>>,
    /// For each position and letter, a bit for each word that has that letter there.
    index: OnceLock<Vec<[Vec<u64>; 26]>>,
}

/// Words that are about equally welcome, by length.
pub type Rank = [Shelf; LONGEST_WORD + 1];

pub fn rank<'a>(words: impl IntoIterator<Item = &'a [u8]>) -> Rank {
    let mut rank = Rank::default();
    for word in words {
        if let Some(shelf) = rank.get_mut(word.len()) {
            shelf.words.push(word.into());
        }
    }
    rank
}

impl Shelf {
    #[cfg(test)]
    pub fn words(&self) -> impl Iterator<Item = &[u8]> {
        self.words.iter().map(AsRef::as_ref)
    }

    /// The words whose letters are in `masks`, one mask a position, starting from anywhere by `spin`.
    pub fn fitting(&self, masks: &[u32], spin: u32) -> impl Iterator<Item = &[u8]> + use<'_> {
        let mut fit = vec![u64::MAX; self.words.len().div_ceil(64)];
        if let Some(last) = fit.last_mut() {
            *last >>= self.words.len().next_multiple_of(64) - self.words.len();
            for (position, &mask) in masks.iter().enumerate().filter(|&(_, &mask)| mask != ANY_LETTER) {
                keep_letters(&mut fit, &self.index()[position], mask);
            }
        }
        let count: u32 = fit.iter().map(|block| block.count_ones()).sum();
        let mut at = if count == 0 { 0 } else { nth_bit(&fit, spin % count) };
        (0..count).map(move |_| {
            while fit[at / 64] >> (at % 64) == 0 {
                at = (at / 64 + 1) % fit.len() * 64;
            }
            let word = at + (fit[at / 64] >> (at % 64)).trailing_zeros() as usize;
            at = (word + 1) % (fit.len() * 64);
            &*self.words[word]
        })
    }

    fn index(&self) -> &[[Vec<u64>; 26]] {
        self.index.get_or_init(|| {
            let empty = std::array::from_fn(|_| vec![0; self.words.len().div_ceil(64)]);
            let mut index = vec![empty; self.words.first().map_or(0, |word| word.len())];
            for (number, word) in self.words.iter().enumerate() {
                for (position, letter) in word.iter().enumerate() {
                    index[position][usize::from(letter - b'a')][number / 64] |= 1 << (number % 64);
                }
            }
            index
        })
    }
}

fn keep_letters(fit: &mut [u64], words_by_letter: &[Vec<u64>; 26], mask: u32) {
    if mask.is_power_of_two() {
        let words = &words_by_letter[mask.trailing_zeros() as usize];
        return fit.iter_mut().zip(words).for_each(|(fit, words)| *fit &= words);
    }
    for (_, words) in words_by_letter.iter().enumerate().filter(|(letter, _)| mask >> letter & 1 == 0) {
        fit.iter_mut().zip(words).for_each(|(fit, words)| *fit &= !words);
    }
}

fn nth_bit(blocks: &[u64], mut skip: u32) -> usize {
    for (number, &block) in blocks.iter().enumerate() {
        if skip < block.count_ones() {
            return number * 64
                + (0..skip).fold(block, |left, _| left & (left - 1)).trailing_zeros() as usize;
        }
        skip -= block.count_ones();
    }
    0
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};

    use super::*;
    use crate::{Language, Random};

    #[test]
    fn the_index_finds_what_a_scan_finds() {
        let mut random = Random::seed_from_u64(1);
        let mut found = 0;
        for _ in 0..300 {
            let length = random.random_range(2..6);
            let shelf = &Language::english().rank(random.random_range(0..4))[length];
            let mask =
                |_| [ANY_LETTER, random.random::<u32>() & ANY_LETTER, 1 << 4][random.random_range(0..3)];
            let masks: Vec<u32> = (0..length).map(mask).collect();
            let fits =
                |word: &&[u8]| word.iter().zip(&masks).all(|(letter, mask)| mask >> (letter - b'a') & 1 == 1);
            let mut indexed: Vec<_> = shelf.fitting(&masks, random.random()).collect();
            indexed.sort_unstable();
            assert_eq!(indexed, shelf.words().filter(fits).collect::<Vec<_>>());
            found += indexed.len();
        }
        assert!(found > 1000);
    }
}
