//! Inputs near those that the solver gave. They are guesses, and count only once a concrete run has passed.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::Arc;

use casesmith_cplan::{Form, Leaf, Scenario};
use casesmith_llvm::{CType, Encoding, FunctionId};
use casesmith_symex::term::{Model, Term, Var};
use casesmith_symex::{Input, InputId};
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;
use rayon::prelude::*;

use super::boundaries::spread;
use super::mutants;
use super::sample::{Sample, Workshop};
use super::texts::{self, Text};
use crate::concrete::probe::variables_of;

/// What an out-parameter holds before a call, where zeros would hide a slip.
pub const FILLER: i128 = 99;
pub const TEXT_FILLER: u8 = b'#';

pub struct Variator<'a> {
    workshop: &'a Workshop<'a>,
    /// The numbers in the code, and their neighbours.
    integers: Vec<i128>,
    characters: Vec<u8>,
    floats: Vec<f64>,
}

impl<'a> Variator<'a> {
    pub fn new(workshop: &'a Workshop<'a>, functions: &BTreeSet<FunctionId>) -> Self {
        let (mut integers, mut floats) = (BTreeSet::from([0]), vec![0.0, 1.0]);
        let mut characters = Vec::new();
        for &function in functions {
            let found = mutants::constants(workshop.program.module(), function);
            characters.extend(
                found.0.iter().filter_map(|&number| u8::try_from(number).ok()).filter(|code| *code >= b'\t'),
            );
            integers.extend(
                found
                    .0
                    .into_iter()
                    .flat_map(|number| [number.wrapping_sub(1), number, number.wrapping_add(1)]),
            );
            floats.extend(found.1.into_iter().flat_map(|number| [number - 0.5, number, number + 0.5]));
        }
        characters.push(b'e');
        Self { workshop, integers: integers.into_iter().collect(), characters, floats }
    }

    /// Those with the fewest edits come first, since they read best.
    pub fn variations(&self, seeds: &[&Sample], count: usize) -> Vec<Sample> {
        let leaves: Vec<Vec<Leaf>> = seeds.iter().map(|seed| self.leaves_in_use(seed)).collect();
        let variation = |index: usize| {
            let (seed, leaves) = (seeds[index % seeds.len()], &leaves[index % seeds.len()]);
            let random = &mut Random::seed_from_u64(self.workshop.options.seed ^ index as u64);
            let mut model = seed.model.clone();
            for _ in 0..=4 * index / count {
                self.edit(leaves.choose(random)?, leaves, &mut model, random);
            }
            self.workshop.guessed(&seed.plan, model, seed.path.steps)
        };
        let count = if seeds.is_empty() { 0 } else { count };
        (0..count).into_par_iter().filter(|_| !self.workshop.is_late()).filter_map(variation).collect()
    }

    /// Each integer in turn at each of the code's own numbers, which random edits reach only by luck.
    pub fn with_each_number(&self, seeds: &[&Sample], count: usize) -> Vec<Sample> {
        let mut edits = Vec::new();
        for &seed in spread(seeds, count / 8) {
            for leaf in self.leaves_in_use(seed).into_iter().take(8) {
                let Leaf::Integer { variable, signed } = leaf else { continue };
                let numbers = spread(&self.integers, 32).filter(|&&number| signed || number >= 0);
                edits.extend(numbers.map(|&number| (number, seed, variable)));
            }
        }
        // Zero is the likeliest special case, and small numbers read best.
        edits.sort_by_key(|edit| edit.0.unsigned_abs());
        let (zeros, others) = edits.split_at(edits.partition_point(|edit| edit.0 == 0));
        let chosen: Vec<_> = spread(zeros, count / 3).chain(spread(others, count - count / 3)).collect();
        let edited = |&(number, seed, variable): &(i128, &Sample, Var)| {
            let mut model = seed.model.clone();
            model.set(variable, number as u128 & u128::MAX >> (128 - variable.width()));
            self.workshop.guessed(&seed.plan, model, seed.path.steps)
        };
        chosen.into_par_iter().filter(|_| !self.workshop.is_late()).filter_map(edited).collect()
    }

    /// Each character that the code mentions, and its neighbours, at each place of a string. A parser takes only
    /// near misses of a good input for good ones, so the seeds that get furthest come first.
    pub fn with_each_character(&self, seeds: &[&Sample], count: usize) -> Vec<Sample> {
        const LONGEST: usize = 16;
        let near = self.characters.iter().flat_map(|&code| [code, code - 1, code.saturating_add(1)]);
        let near: Vec<u8> = near.collect::<BTreeSet<u8>>().into_iter().collect();
        let mut seeds = seeds.to_vec();
        seeds.sort_by_cached_key(|seed| Reverse((seed.path.test_edges().len(), seed.path.steps)));
        seeds.dedup_by_key(|seed| seed.path.route);
        let mut edits = Vec::new();
        for seed in seeds {
            let (texts, mut own) = (Text::all_of(self.workshop, seed), Vec::new());
            for (index, text) in
                texts.iter().enumerate().filter(|(_, text)| text.bytes.len() <= LONGEST).take(3)
            {
                for (at, replaced) in (0..=text.bytes.len()).flat_map(|at| [(at, 0), (at, 1)]) {
                    own.extend(spread(&near, 24).filter_map(|&code| {
                        let mut edited = texts.clone();
                        let old = at..Some(at + replaced).filter(|&end| end <= text.bytes.len())?;
                        edited[index].bytes.splice(old, [code]);
                        edited[index].fits().then_some((seed, edited))
                    }));
                }
            }
            edits.extend(spread(&own, (count / 3).min(count - edits.len())).cloned());
            if edits.len() == count {
                break;
            }
        }
        let edited = |(seed, texts): (&Sample, Vec<Text>)| {
            let (plan, model) = texts::put_back(seed, &texts);
            self.workshop.guessed(&plan, model, seed.path.steps)
        };
        edits.into_par_iter().filter(|_| !self.workshop.is_late()).filter_map(edited).collect()
    }

    /// Buffers with one element more than their length says, so that a read past the length changes the result.
    pub fn with_spare_elements(&self, seeds: &[&Sample], count: usize) -> Vec<Sample> {
        let variation = |index: usize| {
            let seed = seeds[index % seeds.len()];
            let random = &mut Random::seed_from_u64(self.workshop.options.seed ^ index as u64);
            let (mut plan, mut model, mut sizes) =
                (Scenario::clone(&seed.plan), seed.model.clone(), Vec::new());
            let objects = plan.harness.objects.iter_mut().zip(&plan.objects).enumerate();
            for (id, (object, planned)) in objects.filter(|(_, (object, _))| object.size.as_const().is_none())
            {
                let (size, stride) = (
                    object.size.eval(&model) as u64,
                    self.workshop.program.module().c_types.size_of(planned.element),
                );
                let spare =
                    object.contents.iter().filter(|(offset, _)| (size..size + stride).contains(offset));
                let spare: Vec<Var> = spare
                    .filter_map(
                        |(_, input)| if let Input::Scalar(term) = input { term.as_var() } else { None },
                    )
                    .collect();
                for &variable in &spare {
                    let value = if planned.form == Form::Text {
                        self.character(&model, &seed.plan.leaves, random).into()
                    } else {
                        self.integer(0, &model, &seed.plan.leaves, random)
                    };
                    model.set(variable, value as u128);
                }
                if !spare.is_empty() {
                    object.size = object.size.like((size + stride).into());
                    sizes.push((InputId(id), size));
                }
            }
            let sample = self.workshop.guessed(
                &Arc::new(Some(plan).filter(|_| !sizes.is_empty())?),
                model,
                seed.path.steps,
            )?;
            sizes.iter().all(|&(id, size)| sample.path.reach(id) <= size).then_some(sample)
        };
        (0..if seeds.is_empty() { 0 } else { count }).into_par_iter().filter_map(variation).collect()
    }

    /// The leaves that the sample's path reads or its test shows.
    fn leaves_in_use(&self, seed: &Sample) -> Vec<Leaf> {
        let subject = self.workshop.subject(&seed.plan, &seed.path);
        let is_read = |leaf: &Leaf| {
            let home = variables_of(leaf).first().and_then(|&variable| subject.home_of(variable));
            home.is_none_or(|(object, offset)| offset < subject.reach(object))
        };
        subject
            .leaves()
            .into_iter()
            .filter(|leaf| !matches!(leaf, Leaf::IsNull(_)) && is_read(leaf))
            .collect()
    }

    fn edit(&self, leaf: &Leaf, leaves: &[Leaf], model: &mut Model, random: &mut Random) {
        let (variable, bits) = match *leaf {
            Leaf::Text(ref variables) => return self.edit_text(variables, leaves, model, random),
            Leaf::Character(variable) => (variable, self.character(model, leaves, random).into()),
            Leaf::Integer { variable, signed } => {
                let number = self.integer(value_of(model, variable, signed), model, leaves, random);
                (variable, if signed { number } else { number.saturating_abs() } as u128)
            }
            Leaf::Float(variable) => {
                let number = if random.random() {
                    self.floats.choose(random).copied().unwrap_or(0.0)
                } else {
                    f64::from(random.random_range(-12..=20)) / 2.0
                };
                (variable, Term::float(variable.width(), number).as_const().unwrap_or(0))
            }
            Leaf::Choice(variable) | Leaf::IsNull(variable) => (variable, random.random_range(0..6)),
        };
        model.set(variable, bits & u128::MAX >> (128 - variable.width()));
    }

    fn integer(&self, now: i128, model: &Model, leaves: &[Leaf], random: &mut Random) -> i128 {
        match (random.random_range(0..8), leaves.choose(random)) {
            (0, _) => now.wrapping_add(1),
            (1, _) => now.wrapping_sub(1),
            (2 | 3, _) => self.integers.choose(random).copied().unwrap_or(0),
            (4, Some(&Leaf::Integer { variable, signed })) => {
                value_of(model, variable, signed).wrapping_add(random.random_range(-1..=1))
            }
            (5, _) => random.random_range(10..100),
            _ => random.random_range(-4..17),
        }
    }

    fn character(&self, model: &Model, leaves: &[Leaf], random: &mut Random) -> u8 {
        let texts = leaves.iter().filter(|leaf| matches!(leaf, Leaf::Text(_) | Leaf::Character(_)));
        let present: Vec<u8> = texts
            .flat_map(variables_of)
            .map(|&variable| model.value(variable) as u8)
            .filter(|&code| code != 0)
            .collect();
        let known = self.characters.choose(random).copied().unwrap_or(b'e');
        match random.random_range(0..8) {
            0..=2 => known,
            3 => known.wrapping_add(if random.random() { 1 } else { u8::MAX }).max(1),
            4..=6 => present.choose(random).copied().unwrap_or(known),
            _ => *b"astTM27 ".choose(random).unwrap_or(&known),
        }
    }

    fn edit_text(&self, variables: &[Var], leaves: &[Leaf], model: &mut Model, random: &mut Random) {
        let all: Vec<u8> = variables.iter().map(|&variable| model.value(variable) as u8).collect();
        let mut text = casesmith_cmodel::literal::without_trailing_nuls(&all).to_vec();
        let position = random.random_range(0..=text.len());
        match random.random_range(0..6) {
            5 => text.truncate(position / 2),
            0 if position < text.len() => _ = text.remove(position),
            1 | 2 if position < text.len() => text[position] = self.character(model, leaves, random),
            _ => text.insert(position, self.character(model, leaves, random)),
        }
        text.resize(variables.len(), 0);
        variables.iter().zip(text).for_each(|(&variable, code)| model.set(variable, code.into()));
    }
}

fn value_of(model: &Model, variable: Var, signed: bool) -> i128 {
    let spare = if signed { 128 - variable.width() } else { 0 };
    (model.value(variable) as i128) << spare >> spare
}

/// The same call with something other than zeros in its out-parameters, so that a missing NUL or zero shows.
pub fn with_dirty_outputs(workshop: &Workshop, sample: &Sample) -> Option<Sample> {
    let types = &workshop.program.module().c_types;
    sample.plan.objects.iter().find(|planned| planned.is_output)?;
    let mut plan = Scenario::clone(&sample.plan);
    for (object, planned) in plan
        .harness
        .objects
        .iter_mut()
        .zip(&plan.objects)
        .filter(|(object, planned)| planned.is_output && object.contents.is_empty())
    {
        let size = object.size.eval(&sample.model) as u64;
        let stride = types.size_of(planned.element).max(1);
        let (filler, end) = match (types.bare(planned.element), planned.form) {
            (_, Form::Text) => (TEXT_FILLER.into(), size.saturating_sub(1)),
            (CType::Basic { encoding: Encoding::Bool, .. }, _) => (1, size),
            (CType::Basic { encoding: Encoding::Float, .. }, _) => {
                (Term::float(8 * stride.min(8) as u32, FILLER as f64).as_const()?, size)
            }
            (CType::Basic { .. }, _) => (FILLER as u128, size),
            _ => continue,
        };
        let filler = Input::Scalar(Term::constant(8 * stride.min(16) as u32, filler));
        object.contents.extend(
            (0..end.min(32 * stride)).step_by(stride as usize).map(|offset| (offset, filler.clone())),
        );
    }
    // The code may read what it finds there, and then the test would be about the filler.
    let dirty = workshop.guessed(&Arc::new(plan), sample.model.clone(), sample.path.steps)?;
    dirty.path.test_trace().eq(sample.path.test_trace()).then_some(dirty)
}
