//! Runs the passes to a fixpoint, within the limits.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Instant;

use rustc_hash::{FxHashMap, FxHashSet};

use super::edit::{Edit, Rank, complexity};
use super::{Names, Reduced, SHORT_TEXT, Settings, lexical, names, nesting, syntax};

/// One verdict per candidate.
pub(super) type TestBatch<'a, E> = &'a mut dyn FnMut(&[Vec<u8>]) -> Result<Vec<bool>, E>;
type OnProgress<'a, E> = &'a mut dyn FnMut(&[u8], usize) -> Result<(), E>;
pub(super) type Pass = fn(&[u8]) -> Vec<Edit<'_>>;

/// A stage runs only once the stages before it are stuck, since its edits are smaller and more numerous.
const STAGES: [&[Pass]; 3] = [
    &[
        lexical::delete_files,
        syntax::delete_statements,
        nesting::halve,
        syntax::hoist_statements,
        lexical::delete_lines,
    ],
    &[syntax::simplify_nodes, lexical::simplify_layout, names::shorten],
    &[
        lexical::delete_tokens,
        lexical::delete_pairs,
        lexical::delete_characters,
        lexical::simplify_characters,
    ],
];

const TIDY_STAGES: [&[Pass]; 2] = [
    &[lexical::delete_files, syntax::delete_statements_tidily, syntax::hoist_blocks, lexical::delete_lines],
    &[syntax::simplify_nodes_tidily],
];

/// Kept back from a limit on tests, so that an unfinished result is readable too.
const TESTS_FOR_NAMES: usize = 4;

/// Each try parses the text, and far fewer new names are to be had.
const MOST_RENAMED: usize = 200;

enum Halt<E> {
    Limit,
    Failed(E),
}

pub(super) struct Search<'a, E> {
    best: Vec<u8>,
    settings: Settings,
    stages: &'static [&'static [Pass]],
    jobs: usize,
    is_in_bulk: bool,
    test: TestBatch<'a, E>,
    on_progress: OnProgress<'a, E>,
    verdicts: FxHashMap<u64, bool>,
    tests: usize,
    most_tests: usize,
}

impl<'a, E> Search<'a, E> {
    pub fn new(
        source: &[u8],
        settings: Settings,
        jobs: usize,
        test: TestBatch<'a, E>,
        on_progress: OnProgress<'a, E>,
    ) -> Self {
        let verdicts = FxHashMap::from_iter([(fingerprint(source), true)]);
        Self {
            best: source.to_vec(),
            settings,
            stages: if settings.is_tidy { &TIDY_STAGES } else { &STAGES },
            jobs,
            is_in_bulk: false,
            test,
            on_progress,
            verdicts,
            tests: 0,
            most_tests: 0,
        }
    }

    /// Where a batch costs much and a candidate little, a short text gets all passes at once.
    pub fn in_bulk(self, is_in_bulk: bool) -> Self {
        Self { is_in_bulk, ..self }
    }

    pub fn with_stages(self, stages: &'static [&'static [Pass]]) -> Self {
        Self { stages, ..self }
    }

    pub fn run(mut self) -> Result<Reduced, E> {
        let original_length = self.best.len();
        let most_tests = self.settings.most_tests.unwrap_or(usize::MAX);
        self.most_tests = most_tests - TESTS_FOR_NAMES.min(most_tests / 2);
        let shrunk = finished(self.shrink())?;
        self.most_tests = most_tests;
        let named = self.settings.is_tidy || finished(self.rename(original_length))?;
        Ok(Reduced { source: self.best, tests: self.tests, complete: shrunk && named })
    }

    fn shrink(&mut self) -> Result<(), Halt<E>> {
        let mut stage = 0;
        while let Some(passes) = self.stages.get(stage) {
            let before = complexity(&self.best);
            if self.is_in_bulk && self.best.len() <= SHORT_TEXT {
                return self.shrink_in_bulk();
            }
            for &pass in *passes {
                self.run_pass(pass)?;
            }
            stage = if complexity(&self.best) < before { 0 } else { stage + 1 };
        }
        Ok(())
    }

    fn run_pass(&mut self, pass: Pass) -> Result<(), Halt<E>> {
        let mut resume: Option<Rank> = None;
        loop {
            self.heed_the_deadline()?;
            let text = self.best.clone();
            let to_beat = complexity(&text);
            let mut edits = pass(&text);
            edits.retain(|edit| edit.may_help(&text) && resume.is_none_or(|resume| edit.rank() >= resume));
            edits.sort_by_cached_key(Edit::rank);
            let candidates = edits.iter().map(|edit| (edit.rank(), edit.apply(&text)));
            resume = self.adopt_first(candidates.filter(|(_, candidate)| complexity(candidate) < to_beat))?;
            if resume.is_none() {
                return Ok(());
            }
        }
    }

    /// Tries the edits of all passes together. Those that work alone are then tried as one.
    fn shrink_in_bulk(&mut self) -> Result<(), Halt<E>> {
        let mut joined: Vec<Vec<u8>> = Vec::new();
        loop {
            let (text, mut offered) = (self.best.clone(), FxHashSet::default());
            let mut edits: Vec<Edit> =
                self.stages.iter().copied().flatten().flat_map(|pass| pass(&text)).collect();
            edits.sort_by_cached_key(Edit::rank);
            let candidates = std::mem::take(&mut joined).into_iter().map(|candidate| (None, candidate));
            let mut candidates = candidates
                .chain(edits.iter().map(|edit| (Some(edit), edit.apply(&text))))
                .filter(|(_, candidate)| complexity(candidate) < complexity(&text))
                .filter(|(_, candidate)| offered.insert(fingerprint(candidate)));
            let mut working = Vec::new();
            while working.is_empty() {
                let is_open = |candidate: &[u8]| self.verdicts.get(&fingerprint(candidate)) != Some(&false);
                let open = candidates.by_ref().filter(|(_, candidate)| is_open(candidate));
                let (edits, batch): (Vec<_>, Vec<_>) = open.take(self.room()).unzip();
                if batch.is_empty() {
                    return Ok(());
                }
                for ((interesting, edit), candidate) in self.test(&batch)?.into_iter().zip(edits).zip(batch) {
                    self.note(&candidate, interesting);
                    working.extend(interesting.then_some((edit, candidate)));
                }
            }
            joined = Edit::joins(working.iter().filter_map(|(edit, _)| *edit))
                .map(|edit| edit.apply(&text))
                .collect();
            let simplest = working.into_iter().map(|(_, text)| text).min_by_key(|text| complexity(text));
            self.adopt(simplest.unwrap_or_default())?;
        }
    }

    /// Tries to rename everything at once, and failing that, one name at a time.
    fn rename(&mut self, longest: usize) -> Result<(), Halt<E>> {
        let fits = |text: &Vec<u8>| text.len() <= longest;
        let mut style = self.settings.names;
        if !fits(&names::rename_all(&self.best, style)) {
            style = Names::Letters;
        }
        let all = Some(names::rename_all(&self.best, style)).filter(fits);
        if self.adopt_first(all.into_iter().map(|text| ((), text)))?.is_none() {
            for name in names::distinct(&self.best).into_iter().take(MOST_RENAMED) {
                let one = names::rename_one(&self.best, &name, style).filter(fits);
                self.adopt_first(one.into_iter().map(|text| ((), text)))?;
            }
        }
        Ok(())
    }

    /// Makes the first interesting candidate the best text, and returns its tag.
    fn adopt_first<T>(
        &mut self,
        mut candidates: impl Iterator<Item = (T, Vec<u8>)>,
    ) -> Result<Option<T>, Halt<E>> {
        loop {
            let (mut tags, mut batch, mut known) = (Vec::new(), Vec::new(), None);
            while known.is_none() && batch.len() < self.room() {
                let Some((tag, text)) = candidates.next() else { break };
                match self.verdicts.get(&fingerprint(&text)) {
                    Some(true) => known = Some((tag, text)),
                    None if !batch.contains(&text) => {
                        tags.push(tag);
                        batch.push(text);
                    }
                    _ => {}
                }
            }
            let found = self.first_interesting(&batch)?;
            let exhausted = batch.is_empty();
            if let Some((tag, text)) = found.map(|at| (tags.swap_remove(at), batch.swap_remove(at))).or(known)
            {
                self.adopt(text)?;
                return Ok(Some(tag));
            }
            if exhausted {
                return Ok(None);
            }
        }
    }

    fn first_interesting(&mut self, batch: &[Vec<u8>]) -> Result<Option<usize>, Halt<E>> {
        if batch.is_empty() {
            return Ok(None);
        }
        // Verdicts after the first success are dropped: with fewer jobs they would not exist.
        for (index, (text, interesting)) in batch.iter().zip(self.test(batch)?).enumerate() {
            self.note(text, interesting);
            if interesting {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }

    /// How many candidates the next batch may hold.
    fn room(&self) -> usize {
        self.jobs.min(self.most_tests.saturating_sub(self.tests)).max(1)
    }

    fn test(&mut self, batch: &[Vec<u8>]) -> Result<Vec<bool>, Halt<E>> {
        if self.tests >= self.most_tests {
            return Err(Halt::Limit);
        }
        self.heed_the_deadline()?;
        (self.test)(batch).map_err(Halt::Failed)
    }

    fn heed_the_deadline(&self) -> Result<(), Halt<E>> {
        if self.settings.deadline.is_some_and(|end| Instant::now() >= end) {
            Err(Halt::Limit)
        } else {
            Ok(())
        }
    }

    fn note(&mut self, text: &[u8], interesting: bool) {
        self.tests += 1;
        self.verdicts.insert(fingerprint(text), interesting);
    }

    fn adopt(&mut self, text: Vec<u8>) -> Result<(), Halt<E>> {
        self.best = text;
        (self.on_progress)(&self.best, self.tests).map_err(Halt::Failed)
    }
}

/// Tests each candidate of a batch on a thread of its own. It keeps the verdicts that the search drops.
pub(super) fn in_parallel<E: Send>(
    is_interesting: impl Fn(&[u8]) -> Result<bool, E> + Sync,
) -> impl FnMut(&[Vec<u8>]) -> Result<Vec<bool>, E> {
    let mut known = FxHashMap::default();
    move |batch| {
        let test =
            |text: &Vec<u8>| known.get(&fingerprint(text)).copied().map_or_else(|| is_interesting(text), Ok);
        let verdicts: Vec<bool> = std::thread::scope(|scope| {
            let running: Vec<_> = batch.iter().map(|text| scope.spawn(|| test(text))).collect();
            let ended = running.into_iter().map(std::thread::ScopedJoinHandle::join);
            let verdicts =
                ended.map(|verdict| verdict.unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            verdicts.collect::<Result<_, E>>()
        })?;
        known.extend(batch.iter().map(|text| fingerprint(text)).zip(verdicts.iter().copied()));
        Ok(verdicts)
    }
}

fn finished<E>(end: Result<(), Halt<E>>) -> Result<bool, E> {
    match end {
        Ok(()) => Ok(true),
        Err(Halt::Limit) => Ok(false),
        Err(Halt::Failed(error)) => Err(error),
    }
}

fn fingerprint(text: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    text.hash(&mut hasher);
    hasher.finish()
}
