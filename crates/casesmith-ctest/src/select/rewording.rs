//! Makes the chosen tests' strings read better: `"a=dy"` becomes `"key=door"`.
//!
//! The solver's words must fit one path through a short buffer, and a guess may be any bytes at all. But a test
//! has only to serve its purposes, so an edit is kept if concrete runs show that it still does.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::ops::Range;

use casesmith_cmodel::literal;
use casesmith_readable::{Language, Level};
use casesmith_symex::Program;
use rand::seq::IteratorRandom;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::goals::Goal;
use super::mutants::{self, Mutant};
use super::sample::{Sample, Workshop};
use super::texts::{self, Text};
use super::trial::{Trial, Verdict};

/// The instructions that the runs for one suite may take.
const STEPS: u64 = 12_000_000;
/// Each byte beyond this counts against a text.
const COMFORTABLE_LENGTH: usize = 24;
const EDITS_OF_A_TEST: usize = 100;

pub fn of_suite(workshop: &Workshop, samples: Vec<Sample>) -> Vec<Sample> {
    if workshop.options.readable.level != Level::Words {
        return samples;
    }
    let slips = samples.iter().flat_map(|sample| &sample.goals).filter(|goal| matches!(goal, Goal::Slip(..)));
    let functions: BTreeSet<_> = slips.filter_map(|goal| goal.function(workshop.program)).collect();
    let mutants = functions.into_iter().flat_map(|id| mutants::of_function(workshop.program.module(), id));
    let mutants: FxHashMap<Goal, Mutant> = mutants.map(|mutant| (mutant.goal(), mutant)).collect();

    // Each goal is the duty of the first test that meets it.
    let mut met = BTreeSet::from([Goal::Typical]);
    let mut duties_of = |sample: &Sample| -> Vec<Goal> {
        let is_purpose = |goal: &Goal| sample.purpose == Some(*goal);
        sample.goals.iter().copied().filter(|goal| met.insert(*goal) || is_purpose(goal)).collect()
    };
    let duties: Vec<Vec<Goal>> = samples.iter().map(&mut duties_of).collect();
    let steps_left = STEPS / samples.len().max(1) as u64;
    let reworded = |(sample, duties): (Sample, Vec<Goal>)| {
        let (slips, goals): (Vec<_>, Vec<_>) =
            duties.into_iter().partition(|goal| mutants.contains_key(goal));
        let slips = slips.iter().map(|goal| (&mutants[goal], OnceCell::new())).collect();
        let original = Trial::new(workshop, sample);
        Rewording { workshop, original: &original, goals, slips, steps_left }
            .best()
            .unwrap_or(original.sample)
    };
    samples.into_par_iter().zip(duties).map(reworded).collect()
}

struct Rewording<'a> {
    workshop: &'a Workshop<'a>,
    original: &'a Trial,
    /// What the test must still reach, and the slips that it must still show.
    goals: Vec<Goal>,
    slips: Vec<(&'a Mutant, OnceCell<Program>)>,
    steps_left: u64,
}

impl Rewording<'_> {
    /// `None` if no edit both reads better and serves.
    fn best(mut self) -> Option<Sample> {
        let (language, sample) = (self.workshop.options.readable.language, &self.original.sample);
        let oddness = |texts: &[Text]| texts.iter().map(|text| oddness(language, &text.bytes)).sum::<usize>();
        let random = &mut Random::seed_from_u64(self.workshop.options.seed ^ sample.path.route);
        let (mut texts, mut best, mut tried) = (Text::all_of(self.workshop, sample), None, Vec::new());
        for _ in 0..EDITS_OF_A_TEST {
            if oddness(&texts) == 0 || self.steps_left == 0 || self.workshop.is_late() {
                break;
            }
            let Some(edited) = edit(language, &texts, random) else { continue };
            if edited.iter().all(Text::fits) && oddness(&edited) < oddness(&texts) && !tried.contains(&edited)
            {
                match self.serving(&edited) {
                    Some(sample) => (texts, best) = (edited, Some(sample)),
                    None => tried.push(edited),
                }
            }
        }
        best
    }

    /// The sample with these texts, if it has all the original's duties.
    fn serving(&mut self, texts: &[Text]) -> Option<Sample> {
        let (workshop, original) = (self.workshop, &self.original.sample);
        let (plan, model) = texts::put_back(original, texts);
        self.steps_left = self.steps_left.saturating_sub(self.original.effort());
        let mut sample = workshop.guessed(&plan, model, original.path.steps)?;
        self.goals.iter().all(|goal| sample.goals.contains(goal)).then_some(())?;
        sample.goals.extend(original.goals.iter().filter(|&&goal| goal == Goal::Typical));
        (sample.purpose, sample.emphasis.exact_buffers) = (original.purpose, original.emphasis.exact_buffers);
        let mut trial = Trial::new(workshop, sample);
        for index in 0..self.slips.len() {
            let (mutant, program) = &self.slips[index];
            let program = program.get_or_init(|| mutant.program(workshop.program));
            self.steps_left = self.steps_left.saturating_sub(trial.effort());
            match trial.verdict(workshop, program) {
                Verdict::Caught(assertion) => trial.credit(mutant, assertion),
                verdict @ Verdict::Undefined(_) if verdict == self.original.verdict(workshop, program) => {
                    trial.credit(mutant, None);
                }
                _ => {
                    // It is the likeliest to refuse the next edit too.
                    self.slips[..=index].rotate_right(1);
                    return None;
                }
            }
        }
        Some(trial.sample)
    }
}

/// The runs of letters, and each other byte alone.
fn parts(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let runs = text.chunk_by(|left, right| left.is_ascii_alphabetic() && right.is_ascii_alphabetic());
    runs.scan(0, |end, run| {
        *end += run.len();
        Some(*end - run.len()..*end)
    })
}

fn oddness_of_part(language: &Language, part: &[u8]) -> usize {
    match *part {
        [0] => 5,
        [byte] if byte.is_ascii_digit() => 0,
        [byte] if byte.is_ascii_alphabetic() => 3,
        [byte] if literal::is_printable(byte) || byte.is_ascii_whitespace() => 1,
        [_] => 8,
        _ => {
            let has_one_case =
                part[1..].iter().all(u8::is_ascii_lowercase) || part.iter().all(u8::is_ascii_uppercase);
            if has_one_case && language.has_word(part) { usize::from(part.len() == 2) } else { 6 }
        }
    }
}

/// The places where a reader expects a word and finds none: at the start, and between two different marks.
fn holes(text: &[u8]) -> impl Iterator<Item = usize> {
    let is_hole = move |&at: &usize| match at.checked_sub(1).map(|before| text[before]) {
        None => text[0] == 0 || (text.len() > 1 && text[0].is_ascii_punctuation()),
        Some(before) => {
            before != text[at] && before.is_ascii_punctuation() && text[at].is_ascii_punctuation()
        }
    };
    (0..text.len()).filter(is_hole)
}

/// How much a reader would stumble over the text.
fn oddness(language: &Language, text: &[u8]) -> usize {
    let of_parts: usize = parts(text).map(|part| oddness_of_part(language, &text[part])).sum();
    2 * of_parts + holes(text).count() + text.len().saturating_sub(COMFORTABLE_LENGTH) / 4
}

/// A long text loses a stretch, an odd part is dropped or becomes a word, or a hole gets one.
/// Strings may be tied, so at times all get the same edit.
fn edit<'a>(language: &Language, texts: &[Text<'a>], random: &mut Random) -> Option<Vec<Text<'a>>> {
    let chosen = random.random_range(0..texts.len());
    let text = &texts[chosen].bytes;
    if text.len() > COMFORTABLE_LENGTH && random.random() {
        let (one, other) = (parts(text).choose(random)?, parts(text).choose(random)?);
        let mut edited = texts.to_vec();
        edited[chosen].bytes.drain(one.start.min(other.start)..one.end.max(other.end));
        return Some(edited);
    }
    let odd = parts(text).filter(|part| oddness_of_part(language, &text[part.clone()]) > 0);
    let mut part = odd.chain(holes(text).map(|at| at..at)).choose(random)?;
    let new = match (text[part.clone()].first(), random.random_range(0..3)) {
        (Some(b'a'..=b'z' | b'A'..=b'Z'), _) => word_for(language, &text[part.clone()], random)?,
        (Some(0), 0 | 1) => {
            part.end = text.len();
            Vec::new()
        }
        (None, _) | (_, 0) => word_for(language, b"a", random)?,
        _ => Vec::new(),
    };
    let (old, is_for_all) = (&text[part.clone()], random.random::<bool>());
    let mut edited = texts.to_vec();
    for (index, other) in edited.iter_mut().enumerate() {
        if index == chosen || (is_for_all && other.bytes.get(part.clone()) == Some(old)) {
            other.bytes.splice(part.clone(), new.iter().copied());
        }
    }
    Some(edited)
}

/// A word in the same case, which may keep the run's length and its first or last letter.
fn word_for(language: &Language, run: &[u8], random: &mut Random) -> Option<Vec<u8>> {
    let length = if run.len() > 1 && random.random() { run.len() } else { random.random_range(3..6) };
    let mut pattern = vec![None; length];
    match random.random_range(0..4) {
        0 => pattern[0] = run.first().copied(),
        1 => pattern[length - 1] = run.last().copied(),
        _ => {}
    }
    let mut word = language.word_like(&pattern, random.random())?.to_vec();
    if run.iter().all(u8::is_ascii_uppercase) && (run.len() > 1 || random.random()) {
        word.make_ascii_uppercase();
    } else if run[0].is_ascii_uppercase() {
        word[0].make_ascii_uppercase();
    }
    Some(word)
}
