//! Edits of a string, a buffer or a stream.

use std::ops::Range;

use rand::Rng;
use rand::seq::IndexedRandom;

use super::Mutator;
use crate::catalog::SIZES;

pub const LONGEST_TEXT: usize = (4 << SIZES) - 1;
/// Beyond this, a text seldom grows by more than a few bytes.
const LONG: usize = 256;

impl<'a> Mutator<'a> {
    pub(super) fn character(&mut self) -> u8 {
        match self.random.random_range(0..10) {
            0..5 => self.dictionary.characters.choose(&mut self.random).copied().unwrap_or(b'a'),
            5 | 6 => self.random.random_range(b' '..=b'~'),
            7 => *[0, 1, 2, 4, 8, 0x7f, 0x80, 0xff].choose(&mut self.random).unwrap_or(&0),
            _ => self.random.random(),
        }
    }

    /// It is empty only if the text is.
    fn part(&mut self, text: &[u8]) -> Range<usize> {
        let start = self.random.random_range(0..text.len().max(1));
        start..text.len().min(start + 1 + self.few(text.len() - start))
    }

    /// One that the library wrote, that the user gave, or that another call was given.
    fn other_text(&mut self) -> Option<&'a [u8]> {
        let corpus = self.corpus;
        if !corpus.texts.is_empty() && self.chance(3) {
            return corpus.texts.choose(&mut self.random).map(Vec::as_slice);
        }
        let calls = corpus.entries.choose(&mut self.random)?.inputs.calls.iter();
        let texts = calls.flat_map(|call| &call.values().texts);
        if self.chance(2) { texts.max_by_key(|text| text.len()) } else { texts.last() }.map(Vec::as_slice)
    }

    pub(super) fn edit_text(&mut self, text: &mut Vec<u8>, room: usize) {
        let (part, at) = (self.part(text), self.random.random_range(0..=text.len()));
        let at = if self.chance(4) { text.len() } else { at };
        match self.random.random_range(0..32) {
            0..5 => text.insert(at, self.character()),
            5..9 if !text.is_empty() => text[part.start] = self.character(),
            9 if !text.is_empty() => text[part.start] ^= 1 << self.random.random_range(0..8),
            10 | 11 if !text.is_empty() => {
                text[part.start] = text[part.start].wrapping_add_signed(self.random.random_range(-4..=4));
            }
            12..15 => drop(text.drain(part)),
            15 => text.truncate(at),
            16..19 => {
                let word = self.dictionary.words.choose(&mut self.random).map_or(&[][..], Vec::as_slice);
                text.splice(if self.chance(3) { part } else { at..at }, word.iter().copied());
            }
            19 | 20 => {
                let copy = text[part].to_vec();
                text.splice(at..at, copy);
            }
            21 | 22 => self.repeat(text, part),
            23 => {
                let run = vec![if self.chance(2) { b'a' } else { self.character() }; 2 + self.few(64)];
                text.splice(at..at, run);
            }
            24 if self.chance(2) => self.stretch(text, room.min(LONG) as u64),
            24 => {
                let number = self.dictionary.numbers.choose(&mut self.random).copied().unwrap_or(0);
                let digits = (number as i64).to_string();
                text.splice(at..at, digits.bytes());
            }
            25 | 26 => {
                if let Some(other) = self.other_text() {
                    other.clone_into(text);
                }
            }
            27 => {
                let noise: Vec<u8> = (0..2 + self.few(32)).map(|_| self.character()).collect();
                text.splice(at..at, noise);
            }
            _ => {
                let other = self.other_text().unwrap_or(b"a");
                let theirs = if self.chance(3) { 0..other.len() } else { self.part(other) };
                text.splice(if self.chance(3) { part } else { at..at }, other[theirs].iter().copied());
            }
        }
        text.truncate(LONGEST_TEXT);
    }

    /// Nesting and long lists need one piece many times.
    fn repeat(&mut self, text: &mut Vec<u8>, part: Range<usize>) {
        let part = if self.chance(4) { 0..text.len() } else { part };
        let times = if self.chance(6) { self.random.random_range(16..300) } else { 1 + self.few(16) };
        let most = if self.chance(16) { LONGEST_TEXT } else { 2 * LONG };
        let copies = text[part.clone()].repeat(times.min(most / part.len().max(1)));
        text.splice(part.end..part.end, copies);
    }

    /// Cuts the text, or fills it up with itself or with its last byte.
    pub(super) fn stretch(&mut self, text: &mut Vec<u8>, length: u64) {
        let Some(length) = usize::try_from(length).ok().filter(|&length| length <= LONGEST_TEXT) else {
            return;
        };
        let filler = if self.chance(2) && !text.is_empty() {
            text.clone()
        } else {
            vec![*text.last().unwrap_or(&b'a')]
        };
        text.extend(filler.iter().cycle().take(length.saturating_sub(text.len())));
        text.truncate(length);
    }

    /// A place where the text has these bytes.
    fn find(&mut self, text: &[u8], bytes: &[u8]) -> Option<usize> {
        let count = (text.len() + 1).checked_sub(bytes.len()).filter(|_| !bytes.is_empty())?;
        // The code has as a rule got furthest with the end.
        let first = if self.chance(2) { count } else { self.random.random_range(0..=count) };
        (0..first).rev().chain(first..count).find(|&at| text[at..].starts_with(bytes))
    }

    /// Where the text lacks the one, the code may have looked beyond its end.
    pub(super) fn substitute(&mut self, text: &mut Vec<u8>, from: &[u8], to: &[u8]) {
        let from = casesmith_cmodel::literal::without_trailing_nuls(from);
        let place = match self.find(text, from) {
            Some(at) if self.chance(4) => at..at,
            Some(at) => at..at + from.len(),
            None if self.chance(3) => self.part(text),
            None => text.len()..text.len(),
        };
        text.splice(place, to.iter().copied());
    }

    /// The number may be in the text as bytes in either order, or as digits. Or it may count some of them.
    pub(super) fn satisfy_in_text(&mut self, text: &mut Vec<u8>, from: u64, to: u64) {
        let fits = |number: u64, size: usize| {
            number >> 1 >> (8 * size - 1) == 0 || (number as i64) >> (8 * size - 1) == -1
        };
        let mut sizes = [1, 2, 4, 8].into_iter().filter(|&size| fits(from, size) && fits(to, size));
        let size = sizes.nth(usize::from(self.chance(8))).unwrap_or(8);
        let [mut old, mut new] = [from, to].map(|number| number.to_le_bytes()[..size].to_vec());
        match self.random.random_range(0..12) {
            0 => [old, new] = [from, to].map(|number| (number as i64).to_string().into_bytes()),
            1 if to > from && from <= text.len() as u64 => {
                return self.stretch(text, (text.len() as u64).saturating_add(to - from));
            }
            2..7 => [&mut old, &mut new].into_iter().for_each(|bytes| bytes.reverse()),
            _ => {}
        }
        let place = match self.find(text, &old).filter(|_| from != 0 || self.chance(2)) {
            Some(at) if self.chance(4) => at..at,
            Some(at) => at..at + old.len(),
            None => text.len()..text.len(),
        };
        text.splice(place, new);
    }
}
