//! Runs the passes to a fixpoint, within the limits.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Instant;

use rustc_hash::FxHashMap;

use super::edit::{Edit, Rank, complexity};
use super::{Names, Reduced, Settings, lexical, names, syntax};

/// One verdict per candidate.
pub(super) type TestBatch<'a, E> = &'a mut dyn FnMut(&[Vec<u8>]) -> Result<Vec<bool>, E>;
type OnProgress<'a, E> = &'a mut dyn FnMut(&[u8], usize) -> Result<(), E>;
type Pass = fn(&[u8]) -> Vec<Edit<'_>>;

/// A stage runs only once the stages before it are stuck, since its edits are smaller and more numerous.
const STAGES: [&[Pass]; 3] = [
    &[syntax::delete_statements, syntax::hoist_statements, lexical::delete_lines],
    &[syntax::simplify_nodes, lexical::simplify_layout, names::shorten],
    &[
        lexical::delete_tokens,
        lexical::delete_pairs,
        lexical::delete_characters,
        lexical::simplify_characters,
    ],
];

/// Kept back from a limit on tests, so that an unfinished result is readable too.
const TESTS_FOR_NAMES: usize = 4;

enum Halt<E> {
    Limit,
    Failed(E),
}

pub(super) struct Search<'a, E> {
    best: Vec<u8>,
    settings: Settings,
    jobs: usize,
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
        Self { best: source.to_vec(), settings, jobs, test, on_progress, verdicts, tests: 0, most_tests: 0 }
    }

    pub fn run(mut self) -> Result<Reduced, E> {
        let original_length = self.best.len();
        let most_tests = self.settings.most_tests.unwrap_or(usize::MAX);
        self.most_tests = most_tests - TESTS_FOR_NAMES.min(most_tests / 2);
        let shrunk = finished(self.shrink())?;
        self.most_tests = most_tests;
        let named = finished(self.rename(original_length))?;
        Ok(Reduced { source: self.best, tests: self.tests, complete: shrunk && named })
    }

    fn shrink(&mut self) -> Result<(), Halt<E>> {
        let mut stage = 0;
        while let Some(passes) = STAGES.get(stage) {
            let before = complexity(&self.best);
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
            let text = self.best.clone();
            let to_beat = complexity(&text);
            let mut edits = pass(&text);
            edits.retain(|edit| resume.is_none_or(|resume| edit.rank() >= resume));
            edits.sort_by_cached_key(Edit::rank);
            let candidates = edits.iter().map(|edit| (edit.rank(), edit.apply(&text)));
            resume = self.adopt_first(candidates.filter(|(_, candidate)| complexity(candidate) < to_beat))?;
            if resume.is_none() {
                return Ok(());
            }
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
            for name in names::distinct(&self.best) {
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
            let room = self.jobs.min(self.most_tests.saturating_sub(self.tests)).max(1);
            while known.is_none() && batch.len() < room {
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
                self.best = text;
                (self.on_progress)(&self.best, self.tests).map_err(Halt::Failed)?;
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
        if self.tests >= self.most_tests || self.settings.deadline.is_some_and(|end| Instant::now() >= end) {
            return Err(Halt::Limit);
        }
        let verdicts = (self.test)(batch).map_err(Halt::Failed)?;
        // Verdicts after the first success are dropped: with fewer jobs they would not exist.
        for (index, (text, interesting)) in batch.iter().zip(verdicts).enumerate() {
            self.tests += 1;
            self.verdicts.insert(fingerprint(text), interesting);
            if interesting {
                return Ok(Some(index));
            }
        }
        Ok(None)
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
