//! Decides where a tool's next programs come from, by what each source has given so far.
//!
//! It counts and never times, so a hunt with a count stays repeatable.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use casesmith_choice::Source;
use casesmith_idiom::Subject;
use casesmith_pygen::Kind;
use serde_json::{Map, Value};

use super::explore::{Batch, Explored, Offspring};
use super::lineage::Lineage;
use super::pool::{Candidate, Descent, Favour, Pool};
use super::reach::Reach;
use super::shelf::Shelf;
use super::supply::{Parent, Stock, Supply, is_odd};
use crate::tools::Tool;
use crate::{Role, Setup};

/// A finding that needs one is less likely to be fixed.
const WORTH_OF_AN_ODDITY: f64 = 0.5;
const DONORS: usize = 32;
const FILES_IN_A_BATCH: usize = 2;
/// Variations of variations grow, and a longer program is dearer to check and to reduce.
const LONGEST_KEPT: usize = 3000;

/// A source of programs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Generated,
    Altered,
    Examples,
    Library,
    /// Variations of the programs that made a rule fire.
    Kept,
    SketchedTypes,
    SketchedValues,
}

const STREAMS: [Stream; 7] = [
    Stream::Generated,
    Stream::Altered,
    Stream::Examples,
    Stream::Library,
    Stream::Kept,
    Stream::SketchedTypes,
    Stream::SketchedValues,
];

#[derive(Clone, Copy, Default)]
struct Yield {
    /// Seconds by the planner's estimate, or batches.
    spent: f64,
    gained: f64,
}

pub struct Breeder<'a> {
    tool: &'a Tool,
    shelf: Shelf,
    pub reach: Reach,
    pub lineage: Lineage,
    pool: Pool,
    /// The places of the examples that have not been tried as they are. The next is last.
    untried: Vec<usize>,
    /// A file is here once for each batch in which it gave a new message.
    fruitful: Vec<Arc<Path>>,
    streams: [Yield; STREAMS.len()],
    /// Of each value of each option, in rules for each program.
    options: BTreeMap<String, Yield>,
    /// The stream that gave each signature first.
    signatures: BTreeMap<String, Stream>,
    branches: BTreeSet<u32>,
    heights: [u64; 3],
}

impl<'a> Breeder<'a> {
    pub fn new(tool: &'a Tool, mut shelf: Shelf, seed: u64) -> Self {
        let (mut untried, mut random): (Vec<usize>, _) =
            ((0..shelf.snippets.len()).collect(), Source::random(seed));
        for place in 1..untried.len() {
            untried.swap(place, random.below(place + 1));
        }
        Self {
            tool,
            reach: Reach {
                never_fired: std::mem::take(&mut shelf.rules).into_iter().collect(),
                ..Reach::default()
            },
            pool: Pool::new(Favour { fixes: tool.description.role == Role::Fixer, examples: shelf.is_users }),
            lineage: Lineage::default(),
            shelf,
            untried,
            fruitful: Vec::new(),
            streams: Default::default(),
            options: BTreeMap::new(),
            signatures: BTreeMap::new(),
            branches: BTreeSet::new(),
            heights: [0; 3],
        }
    }

    /// Each stream has a usual share, which grows or shrinks with its findings against those of the others.
    pub fn draw_stream(&self, setup: &Setup, is_first: bool, random: &mut Source) -> Stream {
        if !self.shelf.may_vary || !matches!(setup.kind, Kind::Valid | Kind::Realistic | Kind::Runnable) {
            return Stream::Generated;
        }
        if is_first && self.shelf.is_own {
            return Stream::Examples;
        }
        let spent: f64 = self.streams.iter().map(|own| own.spent).sum();
        let gained: f64 = self.streams.iter().map(|own| own.gained).sum();
        let weights = STREAMS.map(|stream| {
            let own = self.streams[stream as usize];
            let expected = gained * own.spent / spent.max(f64::MIN_POSITIVE);
            let luck = ((2.0 + own.gained) / (2.0 + expected)).powi(2).clamp(0.2, 5.0);
            (100.0 * self.usual_share(stream, setup) * luck) as u32
        });
        STREAMS[random.weighted(&weights)]
    }

    fn usual_share(&self, stream: Stream, setup: &Setup) -> f64 {
        let Shelf { is_own, snippets, library, .. } = &self.shelf;
        match stream {
            Stream::Altered | Stream::SketchedTypes | Stream::SketchedValues
                if library.is_empty() || setup.kind != Kind::Realistic =>
            {
                0.0
            }
            Stream::SketchedTypes => self.tool.description.sketches.0,
            Stream::SketchedValues => self.tool.description.sketches.1,
            Stream::Generated if *is_own => 1.5,
            Stream::Generated => 5.0,
            Stream::Altered => {
                if *is_own {
                    1.0
                } else {
                    4.0
                }
            }
            Stream::Examples if snippets.is_empty() => 0.0,
            Stream::Examples if *is_own && !self.untried.is_empty() => 12.0,
            Stream::Examples => {
                if *is_own && self.pool.is_empty() {
                    8.0
                } else {
                    2.5
                }
            }
            Stream::Library if library.is_empty() => 0.0,
            Stream::Library => {
                if *is_own || setup.runs() {
                    0.5
                } else {
                    1.5
                }
            }
            Stream::Kept if self.pool.is_empty() => 0.0,
            Stream::Kept => {
                if *is_own {
                    20.0
                } else {
                    4.0
                }
            }
        }
    }

    /// For examples, the values under which most rules fire are the likeliest. `None` if none may ever fire.
    pub fn draw_options(&self, random: &mut Source) -> Option<Map<String, Value>> {
        let rate = |own: &Yield| own.gained / own.spent;
        let best = self.options.values().map(rate).reduce(f64::max).filter(|&best| best > 0.0);
        let best = best.or(self.shelf.is_own.then_some(1.0))?;
        let mut drawn = Map::new();
        for (name, values) in self.tool.description.options.iter().filter(|(_, values)| values.len() > 1) {
            let weight = |value: &Value| {
                let known = self.options.get(&spelled(name, value));
                let share = known.map_or(1.0, |own| (best + own.gained) / (1.0 + own.spent) / best);
                (1000.0 * share * share) as u32 + 1
            };
            let value = &values[random.weighted(&values.iter().map(weight).collect::<Vec<_>>())];
            drawn.extend((*value != values[0]).then(|| (name.clone(), value.clone())));
        }
        Some(drawn)
    }

    pub fn supply(&mut self, stream: Stream, setup: &Setup, size: usize, random: &mut Source) -> Supply {
        let stock = match stream {
            Stream::Generated => Stock::Generated,
            Stream::Altered => Stock::Altered,
            Stream::SketchedTypes => Stock::Sketches(Subject::Types),
            Stream::SketchedValues => Stock::Sketches(Subject::Values),
            Stream::Examples => Stock::Snippets((0..size).map(|_| self.example(random)).collect()),
            Stream::Library => Stock::Files((0..FILES_IN_A_BATCH).map(|_| self.file(random)).collect()),
            Stream::Kept => Stock::Snippets(self.pool.draw(size, &self.options_of(setup), random)),
        };
        let wanted = if stream == Stream::Generated { 0 } else { DONORS.min(self.shelf.donors.len()) };
        let donors = (0..wanted).map(|_| Arc::clone(random.pick(&self.shelf.donors))).collect();
        Supply { stock, donors, vocabulary: Arc::clone(&self.shelf.vocabulary) }
    }

    /// An example as it is shows which rules it is for. A tool that tells of none gains little from that.
    fn example(&mut self, random: &mut Source) -> Parent {
        let Shelf { is_own, snippets, .. } = &self.shelf;
        let is_telling = *is_own || (!self.pool.is_empty() && random.flip(0.5));
        let next = self.untried.pop_if(|_| is_telling);
        // It may have been tried only under options, or with values, that kept its rule quiet.
        let is_new =
            next.is_some() || (is_telling && random.flip((snippets.len() as f64 / 100.0).clamp(0.05, 0.7)));
        Parent { is_new, ..Parent::of(&snippets[next.unwrap_or_else(|| random.below(snippets.len()))]) }
    }

    /// Each option that has a choice, as its name and its value.
    fn options_of(&self, setup: &Setup) -> Vec<String> {
        let options = self.tool.description.options.iter().filter(|(_, values)| values.len() > 1);
        options.map(|(name, values)| spelled(name, setup.options.get(name).unwrap_or(&values[0]))).collect()
    }

    fn file(&self, random: &mut Source) -> Arc<Path> {
        let lists = [&self.shelf.library, &self.shelf.own_files, &self.fruitful];
        let list = lists[random.weighted(&lists.map(|list| u32::from(!list.is_empty())))];
        Arc::clone(random.pick(list))
    }

    fn is_fixer(&self) -> bool {
        self.tool.description.role == Role::Fixer
    }

    pub fn take_in(&mut self, batch: &Batch, explored: &Explored) {
        self.streams[batch.stream as usize].spent += batch.estimate;
        let (mut useful, mut is_fruitful) = (BTreeSet::new(), false);
        let options = self.options_of(&batch.setup);
        for offspring in &explored.offspring {
            self.reach.add(&offspring.answer);
            if batch.setup.kind == Kind::Hostile {
                self.lineage.offer(&offspring.branches, || batch.choices_of(offspring.index));
            }
            if let Some(rule) = &offspring.aim {
                self.pool.note_outcome(rule, &offspring.changes, &options, &offspring.answer.diagnostics);
            }
            if let Some(signature) = &offspring.failure {
                self.note_failure(signature, offspring, batch.stream);
            }
            // Where programs are run, a fix counts only if its result was.
            let counts = !batch.setup.runs() || !self.is_fixer() || offspring.answer.compared;
            let said = offspring
                .answer
                .diagnostics
                .iter()
                .filter(|said| counts && (said.fixable || !self.is_fixer()));
            useful.extend(said.map(|said| &said.rule));
            is_fruitful |= self.shelf.may_vary && self.consider(offspring, &batch.setup, &options);
        }
        if let (Stock::Files(files), true) = (&batch.supply.stock, is_fruitful) {
            self.fruitful.extend_from_slice(files);
        }
        if matches!(batch.stream, Stream::Examples | Stream::Kept) && batch.setup.then.is_none() {
            for option in options {
                let own = self.options.entry(option).or_default();
                own.spent += 1.0;
                own.gained += useful.len() as f64 / explored.checked.len().max(1) as f64;
            }
        }
    }

    fn note_failure(&mut self, signature: &str, offspring: &Offspring, stream: Stream) {
        if !self.signatures.contains_key(signature) {
            self.signatures.insert(signature.to_owned(), stream);
        } else if let Some(rule) = &offspring.aim {
            self.pool.note_repeat(rule);
        }
    }

    /// Keeps a program if it did something new, and says whether that was a message.
    fn consider(&mut self, offspring: &Offspring, setup: &Setup, options: &[String]) -> bool {
        let known = (self.branches.len(), self.heights);
        self.branches.extend(&offspring.branches);
        for (height, score) in self.heights.iter_mut().zip(offspring.scores.into_iter().flatten()) {
            *height = score.max(*height);
        }
        let is_example = offspring.descent == Descent::Example;
        let Some(text) = offspring.text.as_ref().filter(|text| is_example || text.len() <= LONGEST_KEPT)
        else {
            return false;
        };
        // The user's examples say what the hunt is about. And what fails would only fail again.
        let is_off_topic = offspring.descent == Descent::Generated && self.shelf.is_users;
        if is_off_topic || offspring.failure.is_some() {
            return false;
        }
        if (self.branches.len(), self.heights) != known {
            self.pool.keep_without_a_rule(text);
        }
        let needs_a_run = setup.runs() && self.is_fixer();
        if !self.shelf.heeds_rules
            || (is_odd(text) && !is_example)
            || (needs_a_run && !offspring.answer.compared)
        {
            return false;
        }
        let candidate = Candidate {
            text,
            descent: offspring.descent,
            aim: offspring.aim.as_deref(),
            changes: &offspring.changes,
            options,
        };
        let said = offspring.answer.diagnostics.iter().filter(|said| said.fixable || !needs_a_run);
        said.filter(|said| self.pool.offer(&candidate, said)).count() > 0
    }

    /// Credits the stream in which a failure was first seen with the finding that it became.
    pub fn note_finding(&mut self, signature: &str, is_odd: bool) {
        if let Some(&stream) = self.signatures.get(signature) {
            self.streams[stream as usize].gained += if is_odd { WORTH_OF_AN_ODDITY } else { 1.0 };
        }
    }
}

fn spelled(option: &str, value: &Value) -> String {
    format!("{option}={value}")
}
