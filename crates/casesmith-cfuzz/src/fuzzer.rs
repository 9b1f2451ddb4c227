//! Fuzzes in rounds. A round's batches all start from the same corpus, each with random numbers of its own, and
//! what they find is merged in their order. Nothing in it depends on the number of threads.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use casesmith_symex::EdgeId;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;
use rayon::prelude::*;

use crate::corpus::Corpus;
use crate::dictionary::Dictionary;
use crate::mutate::Mutator;
use crate::native::wire::{Ending, Observation};
use crate::shrink::Shrinker;
use crate::{Catalog, Cost, Driver, Inputs, Runners, Stored};

const BATCHES_IN_A_ROUND: u64 = 16;
const PARENTS_IN_A_BATCH: usize = 3;
const WORK_FOR_A_PARENT: u64 = 40_000;
const FRESH_IN_A_BATCH: usize = 4;
/// In the first round, for each function.
const FIRST_TRIES: usize = 8;
const WAITING_IN_A_BATCH: usize = 32;
const ROUNDS_BEFORE_ALLOCATIONS_FAIL: u64 = 40;
/// How often an edge is looked for again after the executor has made no test of the inputs that took it.
const RETRIES: u8 = 2;

/// Shrunk inputs, for a test or an error.
pub struct Find {
    pub inputs: Inputs,
    /// What its last call is kept for. There are none if it crashes.
    pub edges: Vec<EdgeId>,
}

pub struct Fuzzer<'a> {
    pub catalog: Catalog<'a>,
    runners: Runners<'a>,
    dictionary: Dictionary,
    corpus: Corpus,
    seed: u64,
    rounds: u64,
    /// Inputs from elsewhere, which run before any more mutants.
    waiting: VecDeque<Inputs>,
    /// Variadic calls with other arguments, for the next round.
    refitted: Vec<Inputs>,
    /// For each edge, how often it has been handed out in a find.
    offers: Vec<u8>,
    /// For each place of a crash that has been handed out, the fewest calls that it took.
    crashes_offered: BTreeMap<usize, usize>,
    samples: Vec<Vec<u8>>,
    /// The function and the text in which the samples have stood, with the last function.
    sampled: BTreeSet<(usize, usize, usize)>,
}

impl<'a> Fuzzer<'a> {
    pub fn new(catalog: Catalog<'a>, runners: Runners<'a>, edges: usize, seed: u64) -> Self {
        let (dictionary, corpus) = (Dictionary::of(&catalog), Corpus::new(&catalog, edges));
        let (waiting, offers) = (VecDeque::new(), vec![0; edges]);
        let (rounds, crashes_offered, samples, sampled) = Default::default();
        let mut fuzzer = Self {
            catalog,
            runners,
            dictionary,
            corpus,
            seed,
            rounds,
            waiting,
            refitted: Vec::new(),
            offers,
            crashes_offered,
            samples,
            sampled,
        };
        let mut mutator = fuzzer.mutator(u64::MAX);
        let tries = (0..FIRST_TRIES).flat_map(|_| &fuzzer.catalog.targets);
        fuzzer.waiting = tries.filter_map(|&function| mutator.fresh(function)).collect();
        fuzzer
    }

    fn mutator(&self, batch: u64) -> Mutator<'_> {
        Mutator {
            catalog: &self.catalog,
            corpus: &self.corpus,
            dictionary: &self.dictionary,
            random: Random::seed_from_u64(
                self.seed ^ (self.rounds * BATCHES_IN_A_ROUND).wrapping_add(batch).rotate_left(32),
            ),
            fails_allocations: self.rounds >= ROUNDS_BEFORE_ALLOCATIONS_FAIL,
        }
    }

    /// The next rounds run these first.
    pub fn offer(&mut self, inputs: impl IntoIterator<Item = Inputs>) {
        self.waiting.extend(inputs);
    }

    pub fn has_waiting(&self) -> bool {
        !self.waiting.is_empty()
    }

    /// Texts to start from, and to draw on.
    pub fn add_samples(&mut self, samples: &[Vec<u8>]) {
        self.samples.extend_from_slice(samples);
        self.corpus.texts.extend_from_slice(samples);
    }

    /// Puts each sample into each text of these inputs, unless it has stood there on the way to the same last call.
    fn spread_samples(&mut self, inputs: &Inputs) {
        let Some(last) = inputs.calls.last().filter(|_| !self.samples.is_empty()) else { return };
        for (index, call) in inputs.calls.iter().enumerate() {
            let texts = 0..call.values().texts.len();
            for text in texts.filter(|&text| self.sampled.insert((call.function, text, last.function))) {
                self.waiting.extend(self.samples.iter().filter_map(|sample| {
                    let (mut inputs, mut values) = (inputs.clone(), call.values().clone());
                    values.texts[text].clone_from(sample);
                    inputs.calls[index].settled = self.catalog.settle(call.function, values)?;
                    Some(inputs)
                }));
            }
        }
    }

    /// Gives what an encoder has written to the functions that by their names undo it.
    fn pass_on(&mut self, inputs: &Inputs, outputs: &[Vec<u8>]) {
        let Some(last) = inputs.calls.last() else { return };
        for &decoder in &self.catalog.functions[last.function].inverses {
            let Some(&entry) = self.corpus.endings[decoder].first() else { continue };
            let base = &self.corpus.entries[entry].inputs;
            for (index, call) in base.calls.iter().enumerate() {
                let slots = 0..call.values().texts.len();
                let tries = slots.flat_map(|slot| outputs.iter().map(move |output| (slot, output)));
                self.waiting.extend(tries.filter_map(|(slot, output)| {
                    let (mut inputs, mut values) = (base.clone(), call.values().clone());
                    // One of the others may be the room for its own output.
                    values.texts.fill(vec![b'a'; 4 * output.len()]);
                    values.texts[slot].clone_from(output);
                    inputs.calls[index].settled = self.catalog.settle(call.function, values)?;
                    Some(inputs)
                }));
            }
        }
    }

    pub fn restore(&mut self, stored: &[Stored]) {
        let known: Vec<_> =
            stored.iter().filter_map(|it| Some((it, it.functions(&mut self.catalog)?))).collect();
        let inputs: Vec<_> = known
            .par_iter()
            .filter_map(|(stored, functions)| stored.restore(functions, &self.catalog))
            .collect();
        self.corpus.make_room(&self.catalog);
        self.offer(inputs);
    }

    /// Gives each variadic call the arguments that it wanted, as far as its run has shown them.
    fn refit(&mut self, misfits: &[(Inputs, Observation)]) {
        let function = |(inputs, found): &(Inputs, Observation)| {
            let (old, (right, next)) =
                (&self.catalog.functions[inputs.calls.last()?.function], found.wanted());
            let kinds = old.extras.as_ref()?.get(..right)?.iter().copied().chain(next).collect();
            self.catalog.with_extras(old.id, kinds)
        };
        let functions: Vec<_> = misfits.iter().map(function).collect();
        self.corpus.make_room(&self.catalog);
        let mut mutator = self.mutator(u64::MAX - 1);
        let refitted =
            misfits.iter().zip(functions).filter_map(|(it, function)| mutator.refit(&it.0, function?));
        self.refitted = refitted.collect();
    }

    /// What a later run needs in order to go on from here.
    pub fn stored(&self) -> Vec<Stored> {
        let entries = self.corpus.entries.iter().chain(&self.corpus.crashes).map(|entry| &entry.inputs);
        entries.chain(&self.waiting).map(|inputs| Stored::of(inputs, &self.catalog)).collect()
    }

    pub fn drivers(&self) -> Vec<Driver> {
        crate::driver::best(&self.catalog, &self.corpus)
    }

    /// Those of the code's own constants.
    pub fn words(&self) -> &[Vec<u8>] {
        &self.dictionary.words
    }

    /// Runs one round on the current thread pool.
    pub fn round(&mut self) -> Cost {
        let weights = self.corpus.weights(&self.runners);
        let count = self.waiting.len().min(WAITING_IN_A_BATCH * BATCHES_IN_A_ROUND as usize);
        let waiting: Vec<_> = self.waiting.drain(..count).collect();
        let refitted = std::mem::take(&mut self.refitted);
        let given: Vec<_> =
            waiting.chunks(WAITING_IN_A_BATCH).chain(refitted.chunks(2 * WAITING_IN_A_BATCH)).collect();
        let batch = |index: u64| match given.get(index as usize) {
            Some(inputs) => self.run(inputs, Vec::new(), Cost::default()),
            None => self.mutate(index, &weights),
        };
        let batches: Vec<_> = (0..BATCHES_IN_A_ROUND as usize)
            .into_par_iter()
            .with_max_len(1)
            .map(|it| batch(it as u64))
            .collect();
        let (mut total, mut misfits) = (Cost::default(), Vec::new());
        for Batch { finds, parents, cost } in batches {
            total += cost;
            for &(parent, _) in &parents {
                self.corpus.entries[parent].barren_picks += 1;
            }
            for (inputs, found) in finds {
                if found.ending == Ending::Misfit {
                    misfits.push((inputs, found));
                    continue;
                } else if found.ending != Ending::Crashed {
                    self.spread_samples(&inputs);
                    self.pass_on(&inputs, &found.outputs);
                }
                let parent = parents.iter().find(|(_, end)| found.input < *end);
                if self.corpus.admit(inputs, found, &self.catalog, &mut self.runners)
                    && let Some(&(parent, _)) = parent
                {
                    self.corpus.entries[parent].barren_picks /= 2;
                }
            }
        }
        self.refit(&misfits);
        self.rounds += 1;
        total
    }

    fn mutate(&self, batch: u64, weights: &[f64]) -> Batch {
        let (mut mutator, mut cost) = (self.mutator(batch), Cost::default());
        let pick = |_| {
            let point = mutator.random.random::<f64>() * weights.last()?;
            Some(weights.partition_point(|&total| total < point).min(weights.len() - 1))
        };
        let picked: Vec<_> = (0..PARENTS_IN_A_BATCH).filter_map(pick).collect();
        let traced: Vec<_> = picked.iter().map(|&entry| self.corpus.entries[entry].inputs.clone()).collect();
        let (mut mutants, mut parents) = (Vec::new(), Vec::new());
        for (parent, mut comparisons) in picked.into_iter().zip(self.runners.trace(&traced, &mut cost)) {
            comparisons.sort_by_key(|comparison| !comparison.is_frontier);
            let entry = &self.corpus.entries[parent];
            let count = (WORK_FOR_A_PARENT / entry.work).clamp(4, 128);
            mutants.extend((0..count).filter_map(|_| mutator.mutant(entry, &comparisons)));
            parents.push((parent, mutants.len()));
        }
        for _ in 0..FRESH_IN_A_BATCH {
            let function = self.catalog.targets.choose(&mut mutator.random).copied();
            mutants.extend(function.and_then(|function| mutator.fresh(function)));
        }
        self.run(&mutants, parents, cost)
    }

    fn run(&self, inputs: &[Inputs], parents: Vec<(usize, usize)>, mut cost: Cost) -> Batch {
        let found = self.runners.search(inputs, &mut cost).into_iter();
        let finds =
            found.map(|found| (inputs[found.input].until(found.call, &self.catalog), found)).collect();
        Batch { finds, parents, cost }
    }

    /// Whether some input has taken the edge.
    pub fn has_seen(&self, edge: EdgeId) -> bool {
        self.corpus.has_seen(edge.index())
    }

    /// The edges that some input has taken.
    pub fn seen(&self) -> impl Iterator<Item = EdgeId> {
        self.runners.siblings.keys().copied().filter(|&edge| self.has_seen(edge))
    }

    pub fn crashes(&self) -> usize {
        self.corpus.crashes.len()
    }

    /// The plainest inputs that stand next to each edge that is wanted and unseen, each with those edges.
    pub fn frontier(&self, is_wanted: impl Fn(EdgeId) -> bool) -> Vec<(Inputs, Vec<EdgeId>)> {
        let mut by_entry = BTreeMap::<_, Vec<_>>::new();
        for (&edge, siblings) in self.runners.siblings.iter().filter(|(edge, _)| !self.has_seen(**edge)) {
            let owners = siblings.iter().filter_map(|sibling| self.corpus.owners[sibling.index()]);
            if let Some(owner) =
                owners.map(|it| (self.corpus.entries[it].cost(), it)).min().filter(|_| is_wanted(edge))
            {
                by_entry.entry(owner).or_default().push(edge);
            }
        }
        by_entry
            .into_iter()
            .map(|((_, entry), edges)| (self.corpus.entries[entry].inputs.clone(), edges))
            .collect()
    }

    /// Unshrunk finds for the wanted edges that inputs have taken, the plainest first, and for each new crash.
    /// Each comes with its goals. Of the edges that are wanted for one `reason`, one is enough.
    pub fn harvest<T: Ord>(&self, reason: impl Fn(EdgeId) -> Option<T>) -> Vec<(Inputs, Vec<usize>)> {
        let Corpus { entries, owners, crashes, .. } = &self.corpus;
        let reason = |edge: usize| reason(EdgeId(edge as u32)).filter(|_| self.offers[edge] <= RETRIES);
        let mut chosen: Vec<_> =
            (0..owners.len()).filter_map(|edge| owners[edge].filter(|_| reason(edge).is_some())).collect();
        let mut met = BTreeSet::new();
        chosen.sort_by_key(|&entry| (entries[entry].cost(), entry));
        chosen.dedup();
        let mut crashes: Vec<_> = crashes.iter().collect();
        crashes.sort_by_key(|crash| (crash.inputs.calls.len(), crash.cost()));
        let mut places = BTreeSet::new();
        crashes.retain(|crash| {
            let place = crash.features[0].index();
            let is_shorter = |fewest: &usize| crash.inputs.calls.len() < *fewest;
            places.insert(place) && self.crashes_offered.get(&place).is_none_or(is_shorter)
        });
        let mut finds: Vec<_> =
            crashes.into_iter().map(|it| (it.inputs.clone(), vec![it.features[0].index()])).collect();
        for entry in chosen.into_iter().map(|entry| &entries[entry]) {
            let edges = entry.features.iter().map(|feature| feature.index());
            let goals: Vec<_> =
                edges.filter(|&edge| reason(edge).is_some_and(|reason| met.insert(reason))).collect();
            finds.extend((!goals.is_empty()).then(|| (entry.inputs.clone(), goals)));
        }
        finds
    }

    /// Shrinks part of a harvest on the current thread pool. What is plainer then goes into the corpus too.
    pub fn shrink(&mut self, harvest: &[(Inputs, Vec<usize>)]) -> (Vec<Find>, Cost) {
        let shrink = |(inputs, goals): &(Inputs, Vec<usize>)| {
            let (catalog, runners, best) = (&self.catalog, &self.runners, inputs.clone());
            let prefers_null = goals[0] < self.offers.len();
            let mut shrinker = Shrinker {
                catalog,
                runners,
                goals,
                prefers_null,
                best,
                observation: None,
                cost: Cost::default(),
            };
            shrinker.shrink();
            let is_misuse = !prefers_null && shrinker.needs_a_nul();
            ((!is_misuse).then_some(shrinker.best), shrinker.observation, shrinker.cost)
        };
        let shrunk: Vec<_> = harvest.par_iter().with_max_len(1).map(shrink).collect();
        let (mut finds, mut total) = (Vec::new(), Cost::default());
        for ((inputs, observation, cost), (whole, goals)) in shrunk.into_iter().zip(harvest) {
            self.crashes_offered
                .extend((goals[0] >= self.offers.len()).then_some((goals[0], whole.calls.len())));
            total += cost;
            let Some(inputs) = inputs else { continue };
            let edges =
                goals.iter().filter(|&&goal| goal < self.offers.len()).map(|&goal| EdgeId(goal as u32));
            let edges: Vec<_> = edges.collect();
            if let Some(observation) = observation.filter(|_| !edges.is_empty()) {
                self.corpus.admit(inputs.clone(), observation, &self.catalog, &mut self.runners);
            }
            finds.push(Find { inputs, edges });
        }
        (finds, total)
    }

    /// The inputs that were kept for taking a wanted edge, or for taking it a new number of times. The plainest are first.
    pub fn variety(&self, is_wanted: impl Fn(EdgeId) -> bool) -> Vec<Find> {
        let entries = &self.corpus.entries;
        let takes_one =
            |&entry: &usize| entries[entry].features.iter().any(|it| is_wanted(EdgeId(it.index() as u32)));
        let mut chosen: Vec<_> = (0..entries.len()).filter(takes_one).collect();
        chosen.sort_by_key(|&entry| entries[entry].cost());
        chosen
            .into_iter()
            .map(|entry| Find { inputs: entries[entry].inputs.clone(), edges: Vec::new() })
            .collect()
    }

    /// The executor has made no test that takes the edge, so other inputs get a chance at it.
    pub fn reject(&mut self, edge: EdgeId) {
        self.offers[edge.index()] += 1;
        if self.offers[edge.index()] <= RETRIES {
            self.corpus.forget(edge.index(), &mut self.runners);
        }
    }
}

struct Batch {
    finds: Vec<(Inputs, Observation)>,
    /// Each entry that was mutated, with the index after that of its last mutant.
    parents: Vec<(usize, usize)>,
    cost: Cost,
}
