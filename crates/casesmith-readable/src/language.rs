//! The words and letter statistics that inputs are made from.

use std::collections::BTreeMap;
use std::sync::{LazyLock, OnceLock};

use crate::ByteSet;
use crate::bigrams::Bigrams;
use crate::dictionary::{self, ANY_LETTER, LONGEST_WORD, Rank, Slot};
use crate::spelling::Spelling;

/// Derived from SCOWL by `scripts/derive_words.py`. Its notice is `data/SCOWL-NOTICE`.
const ENGLISH: &str = include_str!("../data/english.txt");
/// SCOWL ranks words but doesn't count them. A word of each rank stands for this many in running text.
const ENGLISH_WEIGHTS: [f64; 4] = [3000.0, 3000.0, 300.0, 30.0];
/// The hundred commonest words make up about half of running text.
const COMMONEST_WEIGHT: f64 = 200_000.0;
/// A user's words, however few, outweigh all of English.
const OWN_WEIGHT: f64 = 1e9;

/// The hundred commonest words of the Oxford English Corpus: the reference for a score.
pub const COMMONEST_WORDS: &str = "the be to of and a in that have I it for not on with he as you do at this but \
    his by from they we say her she or an will my one all would there their what so up out if about who get which \
    go me when make can like time no just him know take people into year your good some could them see other than \
    then now look only come its over think also back after use two how our work first well way even new want \
    because any these give day most us";

/// Ranked words, and a bigram model of them.
#[derive(Debug)]
pub struct Language {
    own: Option<OwnWords>,
    bigrams: OnceLock<Bigrams>,
}

#[derive(Debug)]
struct OwnWords {
    rank: Box<Rank>,
    shares: Vec<(Vec<u8>, f64)>,
}

#[derive(Debug, thiserror::Error)]
#[error("it holds no word of 2 to {LONGEST_WORD} letters from a to z")]
pub struct NoWords;

fn english_words(rank: usize) -> impl Iterator<Item = &'static str> {
    let digit = char::from(b'0' + rank as u8);
    ENGLISH.lines().filter_map(move |line| line.strip_prefix(digit)).flat_map(str::split_ascii_whitespace)
}

/// Everyday words of three letters or more, in lower case, shortest first.
pub fn plain_words() -> impl Iterator<Item = &'static str> {
    english_words(0).filter(|word| word.len() > 2)
}

fn words_in(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| !byte.is_ascii_alphabetic()).filter(|word| word.len() > 1)
}

impl Language {
    pub fn english() -> &'static Self {
        static LANGUAGE: Language = Language { own: None, bigrams: OnceLock::new() };
        &LANGUAGE
    }

    /// The words of a user's list or corpus, with English for where none of them fits.
    /// A word with an accent is left out whole, since its other letters are no word.
    pub fn from_text(text: &str) -> Result<Self, NoWords> {
        let text = text.to_lowercase();
        let mut counts = BTreeMap::<&str, f64>::new();
        for word in text.split(|letter: char| !letter.is_alphabetic()) {
            if word.is_ascii() && (2..=LONGEST_WORD).contains(&word.len()) {
                *counts.entry(word).or_default() += 1.0;
            }
        }
        if counts.is_empty() {
            return Err(NoWords);
        }
        let total: f64 = counts.values().sum();
        let shares = counts.iter().map(|(word, count)| (word.as_bytes().to_vec(), count / total)).collect();
        let rank = Box::new(dictionary::rank(counts.keys().map(|word| word.as_bytes())));
        Ok(Self { own: Some(OwnWords { rank, shares }), bigrams: OnceLock::new() })
    }

    /// The paper's readability score N, as published: the mean over the runs of two letters or more.
    /// `None` if there is no such run.
    pub fn score<Text: AsRef<[u8]>>(&self, texts: impl IntoIterator<Item = Text>) -> Option<f64> {
        mean_over_words(texts, |word| self.bigrams().score(word))
    }

    /// The score that the paper's tool computed. It mostly rewards shortness, so it serves only to compare
    /// with the paper's table.
    pub fn paper_tool_score<Text: AsRef<[u8]>>(&self, texts: impl IntoIterator<Item = Text>) -> Option<f64> {
        mean_over_words(texts, |word| self.bigrams().paper_tool_score(word))
    }

    /// A common word with the given letters, and any letter for each `None`. `spin` chooses among them.
    pub fn word_like(&self, pattern: &[Option<u8>], spin: u32) -> Option<&[u8]> {
        let slot = |letter: &Option<u8>| Slot {
            letters: letter.map_or(ANY_LETTER, |letter| ByteSet::only(letter).letters()),
            twin: None,
        };
        let slots: Vec<Slot> = pattern.iter().map(slot).collect();
        (0..self.ranks()).find_map(|rank| self.rank(rank).get(slots.len())?.fitting(&slots, spin).next())
    }

    pub fn has_word(&self, letters: &[u8]) -> bool {
        self.word_like(&letters.iter().copied().map(Some).collect::<Vec<_>>(), 0).is_some()
    }

    pub(crate) fn ranks(&self) -> usize {
        ENGLISH_WEIGHTS.len() + usize::from(self.own.is_some())
    }

    /// Rank 0 is the most welcome.
    pub(crate) fn rank(&self, rank: usize) -> &Rank {
        fn english<const RANK: usize>() -> Rank {
            dictionary::rank(english_words(RANK).map(str::as_bytes))
        }
        static RANKS: [LazyLock<Rank>; 4] = [
            LazyLock::new(english::<0>),
            LazyLock::new(english::<1>),
            LazyLock::new(english::<2>),
            LazyLock::new(english::<3>),
        ];
        match &self.own {
            Some(own) if rank == 0 => &own.rank,
            Some(_) => &RANKS[rank - 1],
            None => &RANKS[rank],
        }
    }

    pub(crate) fn bigrams(&self) -> &Bigrams {
        self.bigrams.get_or_init(|| {
            let ranked = ENGLISH_WEIGHTS.into_iter().enumerate();
            let english = ranked
                .flat_map(|(rank, weight)| english_words(rank).map(move |word| (word.as_bytes(), weight)));
            let commonest = words_in(COMMONEST_WORDS.as_bytes()).map(|word| (word, COMMONEST_WEIGHT));
            let own = self.own.iter().flat_map(|own| &own.shares);
            Bigrams::count(
                english.chain(commonest).chain(own.map(|(word, share)| (&word[..], share * OWN_WEIGHT))),
            )
        })
    }
}

fn mean_over_words<Text: AsRef<[u8]>>(
    texts: impl IntoIterator<Item = Text>,
    score: impl Fn(&[u8]) -> f64,
) -> Option<f64> {
    let (mut sum, mut count) = (0.0, 0_u64);
    for text in texts {
        for word in words_in(text.as_ref()) {
            sum += score(word);
            count += 1;
        }
    }
    (count > 0).then(|| sum / count as f64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_commonest_words_score_as_the_paper_and_its_formula_say() {
        let english = Language::english();
        assert_eq!(COMMONEST_WORDS.split(' ').count(), 100);
        let published = english.score([COMMONEST_WORDS]).unwrap();
        let tool = english.paper_tool_score([COMMONEST_WORDS]).unwrap();
        assert!((0.2..0.3).contains(&published) && (0.09..0.11).contains(&tool), "{published} {tool}");
        assert!(english.score(["xqzj"]).unwrap() < published / 10.0);
        assert_eq!(english.score(["a 1 \x01"]), None);
    }

    #[test]
    fn a_word_with_an_accent_is_left_out_whole() {
        let language = Language::from_text("Alpha\r\nbeta, café\r\ngamma").unwrap();
        let words: Vec<_> = language.rank(0).iter().flat_map(dictionary::Shelf::words).collect();
        assert_eq!(words, [&b"beta"[..], b"alpha", b"gamma"]);
        assert!(Language::from_text("1 2 é").is_err());
    }
}
