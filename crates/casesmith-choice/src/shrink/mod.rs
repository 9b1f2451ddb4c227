//! Finds a simpler sequence whose result is still interesting.

mod passes;

use std::cmp::Ordering;
use std::hash::{DefaultHasher, Hash, Hasher};

use rustc_hash::{FxHashMap, FxHashSet};

use self::passes::{PASSES, Pass, Tree};
use crate::{Sequence, Source};

/// The answer to a batch of candidates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The index of the first interesting candidate. Later ones need not have been tested.
    First(usize),
    NoneInteresting,
    /// Out of time, interrupted or broken: return the best so far.
    Stop,
}

/// A generator and the property to keep.
pub trait Subject {
    type Case: Hash;

    /// Runs the generator. `None` refuses the sequence.
    fn build(&mut self, source: &mut Source) -> Option<Self::Case>;

    /// Tests candidates, in order or all at once. No case is offered again once it has a verdict.
    fn test(&mut self, cases: &[Self::Case]) -> Verdict;

    /// The most cases to offer at once. The result does not depend on it.
    fn batch_size(&self) -> usize {
        1
    }

    /// A measure, such as the length in bytes, that ranks before the order of sequences.
    fn size(&self, _case: &Self::Case) -> usize {
        0
    }
}

#[derive(Clone, Debug)]
pub struct Shrunk<Case> {
    pub sequence: Sequence,
    pub case: Case,
    /// How many candidates got a verdict.
    pub tests: usize,
    /// False if [`Verdict::Stop`] ended the search.
    pub complete: bool,
}

/// Shrinks `start`, which is taken to be interesting, until no edit helps.
///
/// Returns `None` if `subject` refuses to build `start`.
pub fn shrink<S: Subject>(start: &Sequence, subject: &mut S) -> Option<Shrunk<S::Case>> {
    let mut source = Source::replay(start);
    let case = subject.build(&mut source)?;
    let mut shrinker = Shrinker {
        verdicts: FxHashMap::from_iter([(fingerprint(&case), true)]),
        tree: Tree::new(source.finish()),
        case,
        subject,
        tests: 0,
    };
    let complete = shrinker.run().is_ok();
    Some(Shrunk { sequence: shrinker.tree.sequence, case: shrinker.case, tests: shrinker.tests, complete })
}

fn fingerprint(case: &impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    case.hash(&mut hasher);
    hasher.finish()
}

struct Stopped;

/// Candidates that wait for a verdict, with the position in the pass that each came from.
struct Batch<Case> {
    cases: Vec<Case>,
    origins: Vec<(usize, Sequence)>,
    fingerprints: FxHashSet<u64>,
}

impl<Case> Batch<Case> {
    fn new() -> Self {
        Self { cases: Vec::new(), origins: Vec::new(), fingerprints: FxHashSet::default() }
    }
}

struct Shrinker<'a, S: Subject> {
    subject: &'a mut S,
    tree: Tree,
    case: S::Case,
    verdicts: FxHashMap<u64, bool>,
    tests: usize,
}

impl<S: Subject> Shrinker<'_, S> {
    fn run(&mut self) -> Result<(), Stopped> {
        let mut idle_passes = 0;
        for pass in PASSES.iter().cycle() {
            let before = self.progress();
            self.run_pass(pass)?;
            idle_passes = if self.progress() == before { idle_passes + 1 } else { 0 };
            if idle_passes == PASSES.len() {
                break;
            }
        }
        Ok(())
    }

    /// Lowering a choice that has no effect, such as a seed, is no progress: it can go on for ever untested.
    fn progress(&self) -> (u64, usize) {
        (fingerprint(&self.case), self.tree.sequence.len())
    }

    fn run_pass(&mut self, pass: &Pass) -> Result<(), Stopped> {
        let (mut position, mut before) = (0, self.progress());
        while let Some(improved_at) = self.improve(pass, position)? {
            let after = self.progress();
            position = improved_at + usize::from(after == before);
            before = after;
        }
        Ok(())
    }

    /// Adopts the first interesting edit of `pass` from `first` on, and returns its position.
    fn improve(&mut self, pass: &Pass, first: usize) -> Result<Option<usize>, Stopped> {
        let mut batch = Batch::new();
        for position in first..(pass.positions)(&self.tree) {
            for edited in (pass.edits)(&self.tree, position) {
                let Some((sequence, case)) = self.build_if_simpler(&edited) else { continue };
                let fingerprint = fingerprint(&case);
                match self.verdicts.get(&fingerprint) {
                    Some(false) => continue,
                    Some(true) => {
                        // The candidates that wait came first, and must win whatever the batch size.
                        return Ok(self.judge(batch)?.or_else(|| Some(self.adopt(position, sequence, case))));
                    }
                    None if batch.fingerprints.insert(fingerprint) => {
                        batch.cases.push(case);
                        batch.origins.push((position, sequence));
                    }
                    None => {}
                }
                if batch.cases.len() >= self.subject.batch_size()
                    && let Some(found) = self.judge(std::mem::replace(&mut batch, Batch::new()))?
                {
                    return Ok(Some(found));
                }
            }
        }
        self.judge(batch)
    }

    fn build_if_simpler(&mut self, edited: &Sequence) -> Option<(Sequence, S::Case)> {
        let mut source = Source::replay(edited);
        let case = self.subject.build(&mut source)?;
        let sequence = source.finish();
        let by_size = self.subject.size(&case).cmp(&self.subject.size(&self.case));
        (by_size.then_with(|| sequence.shortlex(&self.tree.sequence)) == Ordering::Less)
            .then_some((sequence, case))
    }

    fn judge(&mut self, batch: Batch<S::Case>) -> Result<Option<usize>, Stopped> {
        if batch.cases.is_empty() {
            return Ok(None);
        }
        let first = match self.subject.test(&batch.cases) {
            Verdict::First(index) => Some(index),
            Verdict::NoneInteresting => None,
            Verdict::Stop => return Err(Stopped),
        };
        for (index, (case, (position, sequence))) in batch.cases.into_iter().zip(batch.origins).enumerate() {
            let interesting = first == Some(index);
            self.tests += 1;
            self.verdicts.insert(fingerprint(&case), interesting);
            if interesting {
                return Ok(Some(self.adopt(position, sequence, case)));
            }
        }
        Ok(None)
    }

    fn adopt(&mut self, position: usize, sequence: Sequence, case: S::Case) -> usize {
        self.tree = Tree::new(sequence);
        self.case = case;
        position
    }
}
