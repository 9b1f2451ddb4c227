//! Writes the programs of one batch: generated ones, examples, or variations of either.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use casesmith_choice::{Source, derive_seed};
use casesmith_idiom::{
    Change, Idiom, Part, Setting, Subject, Vocabulary, prepare, sketch, snippets_in_module, sweep, vary,
};
use casesmith_pygen::{Layout, Options, Program, generate, project};

/// Code that works as it is seldom shows a bug, but is how a rule is first seen to fire.
const VARIED_FROM_A_FILE: f64 = 0.75;
const VARIED_SKETCH: f64 = 0.15;

/// A snippet to start from.
#[derive(Clone)]
pub struct Parent {
    pub text: Arc<str>,
    /// Where it sets the tool off, or 0.
    pub line: usize,
    /// The rule that it was picked for.
    pub rule: Option<Arc<str>>,
    /// Whether to try it as it is.
    pub is_new: bool,
    /// The parts that its rule does not fire without.
    pub needed: Vec<Part>,
    /// The step of its sweep to take, in place of a change by chance.
    pub step: Option<usize>,
}

impl Parent {
    pub fn of(text: &Arc<str>) -> Self {
        Self { text: Arc::clone(text), line: 0, rule: None, is_new: false, needed: Vec::new(), step: None }
    }
}

#[derive(Clone)]
pub enum Stock {
    Generated,
    /// Generated, and then varied.
    Altered,
    Sketches(Subject),
    Snippets(Vec<Parent>),
    Files(Vec<Arc<Path>>),
}

#[derive(Clone)]
pub struct Supply {
    pub stock: Stock,
    pub donors: Vec<Arc<str>>,
    pub vocabulary: Arc<Vocabulary>,
}

pub struct Made {
    pub program: Program,
    /// Whether the generator wrote all of it.
    pub is_generated: bool,
    pub parent: Option<Parent>,
    /// What was done to the parent.
    pub changes: Vec<Change>,
}

impl Supply {
    /// With its files cut into snippets, which is work for a job and not for the planner.
    pub fn opened(&self, seed: u64, count: usize) -> Self {
        let Stock::Files(paths) = &self.stock else { return self.clone() };
        // The library is only a source of ideas, so a file that cannot be read is no loss.
        let modules = paths.iter().filter_map(|path| fs::read_to_string(path).ok());
        let snippets: Vec<Arc<str>> =
            modules.flat_map(|text| snippets_in_module(&text)).map(Arc::from).collect();
        if snippets.is_empty() {
            return Self { stock: Stock::Generated, ..self.clone() };
        }
        let mut random = Source::random(seed);
        let parent =
            |_| Parent { is_new: !random.flip(VARIED_FROM_A_FILE), ..Parent::of(random.pick(&snippets)) };
        let stock = Stock::Snippets((0..count).map(parent).collect());
        Self { stock, donors: snippets, vocabulary: Arc::clone(&self.vocabulary) }
    }

    pub fn is_sketched(&self) -> bool {
        matches!(self.stock, Stock::Sketches(_))
    }

    /// The program at `index`. Once the parents are used up, they are varied again.
    pub fn make(&self, index: usize, seed: u64, mut source: Source, options: &Options, runs: bool) -> Made {
        let parent = match &self.stock {
            Stock::Snippets(parents) => {
                let parent = &parents[index % parents.len()];
                let is_first = index < parents.len();
                Parent {
                    is_new: parent.is_new && is_first,
                    step: parent.step.filter(|_| is_first),
                    ..parent.clone()
                }
            }
            Stock::Sketches(subject) => {
                let text = sketch(*subject, options.target.minor(), &self.vocabulary, &mut source);
                Parent { is_new: !source.flip(VARIED_SKETCH), ..Parent::of(&text.into()) }
            }
            stock => {
                let program = generate(&mut source, options);
                if !matches!(stock, Stock::Altered) || !is_plain_module(&program) || is_odd(program.text()) {
                    return Made { program, is_generated: true, parent: None, changes: Vec::new() };
                }
                Parent::of(&program.text().into())
            }
        };
        let setting =
            Setting { vocabulary: &self.vocabulary, runs, odd_layout: options.layout == Layout::Odd };
        let (text, changes) = if parent.is_new {
            (prepare(&parent.text, setting, &mut source), Vec::new())
        } else {
            let place = Source::random(derive_seed(seed, 1)).below(self.donors.len());
            let donor = self.donors.get(place).unwrap_or(&parent.text);
            let idiom = Idiom { text: &parent.text, line: parent.line, needed: &parent.needed, donor };
            let swept =
                parent.step.filter(|_| !runs).and_then(|step| sweep(idiom, step, setting, &mut source));
            let variation = swept.unwrap_or_else(|| vary(idiom, setting, &mut source));
            (variation.text, variation.changes)
        };
        Made { program: Program::from_text(text), is_generated: false, parent: Some(parent), changes }
    }
}

/// Whether it has a control character, which its variations would all inherit.
pub fn is_odd(text: &str) -> bool {
    text.contains(|letter: char| letter.is_control() && letter != '\n' && letter != '\t')
}

/// Whether it is one file, in UTF-8.
pub fn is_plain_module(program: &Program) -> bool {
    let text = program.text();
    text.as_bytes() == program.bytes()
        && !text.lines().take(2).any(|line| line.contains("coding"))
        && project::files(program.bytes()).len() == 1
}
