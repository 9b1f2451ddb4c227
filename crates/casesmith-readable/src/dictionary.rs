//! Words, indexed so that those which fit a pattern are found without looking at the others.

use std::sync::OnceLock;

pub const LONGEST_WORD: usize = 20;
pub const ANY_LETTER: u32 = (1 << 26) - 1;

/// What one position of a word must hold.
#[derive(Clone, Copy, Debug, Default)]
pub struct Slot {
    /// One bit for each letter, `a` lowest.
    pub letters: u32,
    /// An earlier position that has the same letter.
    pub twin: Option<usize>,
}

/// The words of one rank and length, in lower case.
#[derive(Debug, Default)]
pub struct Shelf {
    words: Vec<Box<[u8]>>,
    /// For each position and letter, a bit for each word that has that letter there.
    index: OnceLock<Vec<[Vec<u64>; 26]>>,
    /// For each position and each earlier one, a bit for each word that has the same letter in both.
    twins: OnceLock<Vec<Vec<Vec<u64>>>>,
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

    /// The words that fit the slots, one for each position, starting from anywhere by `spin`.
    pub fn fitting(&self, slots: &[Slot], spin: u32) -> impl Iterator<Item = &[u8]> + use<'_> {
        let mut fit = vec![u64::MAX; self.words.len().div_ceil(64)];
        if let Some(last) = fit.last_mut() {
            *last >>= self.words.len().next_multiple_of(64) - self.words.len();
        }
        for (position, slot) in slots.iter().enumerate() {
            if fit.iter().all(|&block| block == 0) {
                break;
            }
            match slot.twin {
                Some(twin) => keep(&mut fit, &self.twins()[position][twin]),
                None if slot.letters == ANY_LETTER => {}
                None => keep_letters(&mut fit, &self.index()[position], slot.letters),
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

    fn twins(&self) -> &[Vec<Vec<u64>>] {
        self.twins.get_or_init(|| {
            let index = self.index();
            let with_earlier =
                |(position, here)| index[..position].iter().map(|there| agreeing(here, there)).collect();
            index.iter().enumerate().map(with_earlier).collect()
        })
    }
}

fn keep(fit: &mut [u64], words: &[u64]) {
    fit.iter_mut().zip(words).for_each(|(fit, words)| *fit &= words);
}

fn keep_letters(fit: &mut [u64], words_by_letter: &[Vec<u64>; 26], mask: u32) {
    if mask.is_power_of_two() {
        return keep(fit, &words_by_letter[mask.trailing_zeros() as usize]);
    }
    let mut barred = !mask & ANY_LETTER;
    while barred != 0 {
        let words = &words_by_letter[barred.trailing_zeros() as usize];
        fit.iter_mut().zip(words).for_each(|(fit, words)| *fit &= !words);
        barred &= barred - 1;
    }
}

fn agreeing(here: &[Vec<u64>; 26], there: &[Vec<u64>; 26]) -> Vec<u64> {
    let block = |number: usize| {
        here.iter().zip(there).fold(0, |same, (here, there)| same | here[number] & there[number])
    };
    (0..here[0].len()).map(block).collect()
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
            let slot = |letters| Slot { letters, twin: None };
            let mut slots: Vec<Slot> = (0..length).map(mask).map(slot).collect();
            if random.random_ratio(1, 3) {
                slots[length - 1] = Slot { twin: Some(0), ..slots[0] };
            }
            let fits = |word: &&[u8]| {
                word.iter().zip(&slots).all(|(&letter, slot)| {
                    slot.letters >> (letter - b'a') & 1 == 1
                        && slot.twin.is_none_or(|twin| word[twin] == letter)
                })
            };
            let mut indexed: Vec<_> = shelf.fitting(&slots, random.random()).collect();
            indexed.sort_unstable();
            assert_eq!(indexed, shelf.words().filter(fits).collect::<Vec<_>>());
            found += indexed.len();
        }
        assert!(found > 1000);
    }
}
