//! The backtracking search for words that fit a group of gaps.

use std::ops::Range;

use rand::Rng;

use super::board::{Board, Place};
use super::pen::Pen;
use crate::bigrams::letters_in;
use crate::dictionary::{LONGEST_WORD, Slot};
use crate::spelling::Spelling;
use crate::{ByteSet, Language, Probe, Random, familiar};

/// A longer gap becomes a phrase.
const LONGEST_LONE_WORD: usize = 8;
/// Only this much of a long gap's end is searched. Before it, the first word that fits stays.
const SEARCHED_TAIL: usize = 24;
/// A larger group is filled gap by gap, which bounds the depth of the search.
const LARGEST_GROUP: usize = 32;
const WORDS_REMEMBERED: usize = 48;

/// A run of bytes that can all be letters.
#[derive(Clone)]
pub struct Gap {
    pub places: Range<Place>,
    /// The string must go on to here. Later bytes may finish a word, or be zero.
    needed_end: Place,
    /// How many letters at the start the path itself has spelt out.
    forced: usize,
}

impl Gap {
    pub fn new(board: &Board, places: Range<Place>, needed_end: Place) -> Self {
        let forced =
            places.clone().take_while(|&place| board.values(place).letters().is_power_of_two()).count();
        Self { places, needed_end, forced }
    }

    pub fn needed(&self) -> usize {
        self.needed_from(self.places.start)
    }

    fn is_long(&self) -> bool {
        self.needed() > LONGEST_LONE_WORD
    }

    /// How many of a short gap's letters must repeat an earlier one.
    fn repeats(&self, board: &Board) -> usize {
        let places = self.places.clone().take(if self.is_long() { 0 } else { self.needed() });
        places.filter(|&place| board.twin(self.places.start, place).is_some()).count()
    }

    fn needed_from(&self, at: Place) -> usize {
        self.needed_end.min(self.places.end).saturating_sub(at)
    }
}

/// What one attempt at a group may use.
#[derive(Clone, Copy)]
struct Attempt {
    ranks: usize,
    /// Words tried for each length and rank.
    width: usize,
    /// Words written and look-ups in the dictionary.
    steps: usize,
    /// A short gap may be split, a lone letter counts as a word, and words may repeat or run together.
    lenient: bool,
}

const ATTEMPTS: [Attempt; 4] = [
    Attempt { ranks: 1, width: 16, steps: 100, lenient: false },
    Attempt { ranks: 2, width: 24, steps: 200, lenient: false },
    Attempt { ranks: usize::MAX, width: 64, steps: 600, lenient: false },
    Attempt { ranks: usize::MAX, width: 2, steps: 40, lenient: true },
];

/// A phrase has many more ways to go wrong than a word, and is nearly always there to be found.
const LONG_ATTEMPTS: [Attempt; 4] = [
    Attempt { steps: 600, ..ATTEMPTS[0] },
    Attempt { steps: 1200, ..ATTEMPTS[1] },
    Attempt { steps: 4000, ..ATTEMPTS[2] },
    Attempt { width: 12, steps: 6000, ..ATTEMPTS[3] },
];

/// What follows a word.
#[derive(Clone, Copy, PartialEq)]
enum After {
    /// The end of the gap, a terminator, or a mark.
    Break,
    /// The next word at once, as in an identifier.
    Join,
}

type Rest<'r, S> = &'r mut dyn FnMut(&mut S, Place) -> bool;

pub struct Search<'a, 'p, P> {
    pen: &'a mut Pen<'p, P>,
    language: &'a Language,
    random: &'a mut Random,
    attempt: Attempt,
    used: Vec<&'a [u8]>,
    /// Room for the bytes of one word.
    spelling: Vec<u8>,
}

impl<'a, 'p, P: Probe> Search<'a, 'p, P> {
    pub fn new(pen: &'a mut Pen<'p, P>, language: &'a Language, random: &'a mut Random) -> Self {
        Self { pen, language, random, attempt: ATTEMPTS[0], used: Vec::new(), spelling: Vec::new() }
    }

    /// Words for all the gaps if there are any; else for each gap that can have them; else bigrams.
    pub fn fill(&mut self, group: &[Gap]) {
        self.pen.renew_patience();
        // Few words repeat letters in a given way, so such a gap is the quickest to fail.
        let mut hardest_first = group.to_vec();
        hardest_first.sort_by_key(|gap| std::cmp::Reverse(gap.repeats(&self.pen.board)));
        let attempts = if group.iter().any(Gap::is_long) { LONG_ATTEMPTS } else { ATTEMPTS };
        let solved = group.len() <= LARGEST_GROUP
            && attempts.into_iter().any(|attempt| {
                self.attempt = attempt;
                let (mark, used) = (self.pen.mark(), self.used.len());
                self.solve(&hardest_first, hardest_first[0].places.start) || {
                    self.pen.undo(mark);
                    self.used.truncate(used);
                    false
                }
            });
        match group {
            _ if solved => {}
            [gap] => {
                let end = self.fill_greedily(gap, gap.places.start, 0);
                self.clear(end..gap.places.end);
            }
            _ => group.chunks(1).for_each(|gap| self.fill(gap)),
        }
    }

    /// Zeroes bytes that no word has used.
    pub fn clear(&mut self, places: Range<Place>) {
        if !self.pen.write(places.start, &vec![0; places.len()]) {
            for place in places {
                let values = self.pen.board.values(place);
                let letters = letters_in(values.letters()).filter_map(|letter| values.spell(letter));
                self.pen.write_one_of(
                    place,
                    std::iter::once(0).chain(letters).chain(familiar::in_order(values, None)),
                );
            }
        }
    }

    fn solve(&mut self, gaps: &[Gap], mut at: Place) -> bool {
        let [gap, later @ ..] = gaps else { return true };
        if at == gap.places.start {
            self.pen.refresh(gap.places.clone());
            at = self.fill_greedily(gap, at, SEARCHED_TAIL);
        }
        // A tied gap may have put a mark here. It may not leave a hole that only a mark could fill.
        while gap.needed_from(at) > 0
            && self.pen.board.values(at).single().is_some_and(|it| !it.is_ascii_alphabetic())
        {
            at += 1;
        }
        let unread = at == gap.places.start && gap.needed() == 0;
        if gap.needed_from(at) == 0 && !unread {
            self.clear(at..gap.places.end);
            return self.solve(later, later.first().map_or(0, |next| next.places.start));
        }
        self.each_word(gap, at, &mut |search, next| search.solve(gaps, next))
    }

    /// Takes the first word that fits, or a likely letter, until at most `tail` needed bytes are left.
    fn fill_greedily(&mut self, gap: &Gap, mut at: Place, tail: usize) -> Place {
        let outer = self.attempt;
        let last_resort = if gap.is_long() { LONG_ATTEMPTS[3] } else { ATTEMPTS[2] };
        while gap.needed_from(at) > tail {
            let (start, values) = (at, self.pen.board.values(at));
            let previous = (at > gap.places.start).then(|| self.pen.board.values(at - 1).single()).flatten();
            let written = (at..gap.places.end).take_while(|&it| self.pen.board.values(it).single().is_some());
            // What a tied gap has written stays. Stop after its last mark, so that an open word is finished.
            let marks = written
                .take(gap.needed_from(at) - tail)
                .filter(|&it| self.pen.board.values(it).letters() == 0);
            if let Some(mark) = marks.last() {
                at = mark + 1;
                continue;
            }
            // The end of a short run of letters is no word, whatever it spells.
            let may_start = gap.is_long() || previous.is_some_and(|byte| !byte.is_ascii_alphabetic());
            let worded = may_start
                && [LONG_ATTEMPTS[0], last_resort].into_iter().any(|attempt| {
                    self.attempt = attempt;
                    self.each_word(gap, start, &mut |_, next| {
                        at = next;
                        true
                    })
                });
            if !worded {
                let bigrams = self.language.bigrams();
                let letters = (0..3)
                    .filter_map(|_| values.spell(bigrams.draw(previous, values.letters(), self.random)?));
                self.pen.write_one_of(at, letters.chain(familiar::in_order(values, previous)));
                at += 1;
            }
        }
        self.attempt = outer;
        at
    }

    /// Writes each word that fits at `at` in turn, until the rest succeeds after one.
    fn each_word(&mut self, gap: &Gap, at: Place, rest: Rest<'_, Self>) -> bool {
        let (mut slots, mut open) = ([Slot::default(); LONGEST_WORD], 0);
        for (slot, place) in slots.iter_mut().zip(at..gap.places.end) {
            *slot = Slot {
                letters: self.pen.board.values(place).letters(),
                twin: self.pen.board.twin(at, place),
            };
            if slot.letters == 0 {
                break;
            }
            open += 1;
        }
        // A keyword of the path's own, such as `NaN`, needs no dictionary.
        let keyword = (at == gap.places.start && gap.forced > 1).then_some(gap.forced);
        if keyword.is_some_and(|length| length >= gap.needed()) && self.try_keyword(gap, rest) {
            return true;
        }
        let language = self.language;
        for (length, after) in self.shapes(gap, at, open) {
            let Some(ending) = self.ending(gap, at + length, after) else { continue };
            let is_whole = at == gap.places.start && length >= gap.needed();
            let is_forced = slots[..length].iter().all(|slot| slot.letters.is_power_of_two());
            let may_repeat =
                self.attempt.lenient || (is_forced && (length == open || length < gap.needed_from(at)));
            let mut offer = |search: &mut Self, word: &'a [u8]| {
                let is_new = || !search.used.iter().rev().take(WORDS_REMEMBERED).any(|&used| used == word);
                (may_repeat || is_new()) && search.try_word(at, word, ending, rest)
            };
            let found = if length == 1 {
                let allowed = slots[0].letters
                    & if is_whole || (self.attempt.lenient && gap.is_long()) { u32::MAX } else { 1 };
                let mut letters = b"abcdefghijklmnopqrstuvwxyz".chunks(1).enumerate();
                letters.any(|(bit, letter)| allowed >> bit & 1 == 1 && offer(self, letter))
            } else {
                (0..self.attempt.ranks.min(language.ranks())).any(|rank| {
                    self.attempt.steps = self.attempt.steps.saturating_sub(1);
                    let fitting = language.rank(rank)[length].fitting(&slots[..length], self.random.random());
                    fitting.take(self.attempt.width).any(|word| offer(self, word))
                })
            };
            if found || self.attempt.steps == 0 {
                return found;
            }
        }
        self.attempt.lenient && keyword.is_some() && self.try_keyword(gap, rest)
    }

    /// The lengths to try, best first, for a word at `at` where `open` bytes can be letters.
    fn shapes(&mut self, gap: &Gap, at: Place, open: usize) -> impl Iterator<Item = (usize, After)> + use<P> {
        let mut lengths: [u8; LONGEST_WORD] =
            [3, 4, 5, 6, 2, 7, 8, 1, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20];
        lengths[..4].rotate_left(self.random.random_range(0..4));
        let needed = gap.needed_from(at);
        let is_long = needed > LONGEST_LONE_WORD;
        let ends_at_mark = open < needed && self.pen.board.values(at + open).single().is_some();
        let may_split = is_long || self.attempt.lenient || at > gap.places.start;
        let may_join = self.attempt.lenient && gap.is_long();
        // Each length has a turn: a word that leaves room for another, a last word, and then the awkward.
        let turn = move |length: usize, after| match after {
            After::Break if is_long && length + 3 < needed && length > 1 => Some(0),
            After::Break if length >= needed || (ends_at_mark && length == open) => Some(1),
            After::Break => may_split.then_some(2),
            After::Join => (may_join && length > 2 && length + 2 < needed).then_some(3),
        };
        let lengths = lengths.map(usize::from);
        let (mut shapes, mut count) = ([(0, After::Break); 2 * LONGEST_WORD], 0);
        for (now, after) in [(0, After::Break), (1, After::Break), (2, After::Break), (3, After::Join)] {
            for &length in &lengths[..open.max(LONGEST_LONE_WORD)] {
                if length <= open && turn(length, after) == Some(now) {
                    shapes[count] = (length as u8, after);
                    count += 1;
                }
            }
        }
        (0..count).map(move |index| (shapes[index].0.into(), shapes[index].1))
    }

    /// The byte, if any, that goes at `end` to close a word. `None` if a word can't end there.
    #[expect(clippy::option_option, reason = "an ending may be possible and yet need no byte")]
    fn ending(&self, gap: &Gap, end: Place, after: After) -> Option<Option<u8>> {
        if end == gap.places.end {
            return Some(None);
        }
        let values = self.pen.board.values(end) & !ByteSet::LETTERS;
        let is_last = end + 1 >= gap.needed_end;
        match after {
            After::Join => familiar::separator(values).is_none().then_some(None),
            After::Break if end >= gap.needed_end => Some(Some(0)),
            After::Break if values.single().is_some() && self.pen.board.values(end) == values => {
                Some(values.first())
            }
            After::Break if is_last && !self.attempt.lenient => None,
            After::Break if is_last && values.contains(0) => Some(Some(0)),
            // The mark would turn up in the middle of another word.
            After::Break if !gap.is_long() && self.pen.board.is_shared(end) => None,
            After::Break => familiar::separator(values).map(Some),
        }
    }

    fn try_keyword(&mut self, gap: &Gap, rest: Rest<'_, Self>) -> bool {
        let end = gap.places.start + gap.forced;
        let letters =
            (gap.places.start..end).map(|place| letters_in(self.pen.board.values(place).letters()).next());
        let (Some(keyword), Some(ending)) =
            (letters.collect::<Option<Vec<u8>>>(), self.ending(gap, end, After::Break))
        else {
            return false;
        };
        self.try_letters(gap.places.start, &keyword, ending, rest)
    }

    fn try_word(&mut self, at: Place, word: &'a [u8], ending: Option<u8>, rest: Rest<'_, Self>) -> bool {
        let used = self.used.len();
        self.used.push(word);
        self.try_letters(at, word, ending, rest) || {
            self.used.truncate(used);
            false
        }
    }

    fn try_letters(&mut self, at: Place, letters: &[u8], ending: Option<u8>, rest: Rest<'_, Self>) -> bool {
        if self.attempt.steps == 0 || !self.pen.is_patient() {
            return false;
        }
        self.attempt.steps -= 1;
        self.spelling.clear();
        self.spelling.extend(
            (at..).zip(letters).map_while(|(place, &letter)| self.pen.board.values(place).spell(letter)),
        );
        if self.spelling.len() < letters.len() {
            return false;
        }
        self.spelling.extend(ending);
        let (mark, next) = (self.pen.mark(), at + self.spelling.len());
        self.pen.write(at, &self.spelling) && {
            let solved = rest(self, next);
            if !solved {
                self.pen.undo(mark);
            }
            solved
        }
    }
}
