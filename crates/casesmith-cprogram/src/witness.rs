//! Says which branches a run takes, and whether it would make a sound test.

use std::sync::{Mutex, PoisonError};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::runner::{Edge, Layout, Request, Run, Runner, Stop};
use crate::simplify::Simplifier;
use crate::{Invocation, Outcome, Result, errors};

/// An edge within one function, the way into a function, or a way to exit.
pub type Branch = (u32, u32);

/// An invocation that can be a test.
#[derive(Clone)]
pub struct Witness {
    pub given: Invocation,
    pub outcome: Outcome,
    /// Those of the tested sources, in order.
    pub branches: Vec<Branch>,
}

#[expect(clippy::large_enum_variant, reason = "few are alive at once, and most are sound")]
pub enum Verdict {
    Sound(Witness),
    /// With what tells its error from others.
    Faulty(String),
    /// It may not run outside the sandbox.
    Unsafe,
    /// It hangs, dies, passes a limit, or ends differently each time.
    Unsound,
}

pub struct Lab<'a> {
    pub runner: Runner<'a>,
    pub sanitized: Option<Runner<'a>>,
    pub layout: Layout,
    pub uses_paths: bool,
    branches: Mutex<Branches>,
}

#[derive(Default)]
struct Branches {
    known: FxHashMap<(u32, u32), Branch>,
    /// Any run that has been in a function has come through its first block before any other.
    first_blocks: FxHashMap<usize, u32>,
}

impl<'a> Lab<'a> {
    pub fn new(runner: Runner<'a>, sanitized: Option<Runner<'a>>, uses_paths: bool) -> Result<Self> {
        Ok(Self { layout: runner.layout()?, runner, sanitized, uses_paths, branches: Mutex::default() })
    }

    /// Each with how often it was taken. A way into a function may come more than once.
    pub fn counted_branches(&self, run: &Run) -> Vec<(Branch, u32)> {
        let Branches { known, first_blocks } =
            &mut *self.branches.lock().unwrap_or_else(PoisonError::into_inner);
        let branch = |&Edge { from, to, count }: &Edge| {
            let new = || {
                let function = self.layout.function(to);
                let is_within = *first_blocks.entry(function).or_insert(to) != to
                    && self.layout.function(from) == function;
                (if is_within { from } else { 0 }, to)
            };
            (*known.entry((from, to)).or_insert_with(new), count)
        };
        // `return !found` takes no branch. A status may also be a count, so the high ones are one.
        let exit = (u32::MAX - u32::from(run.outcome.status.min(3)), 0);
        run.edges.iter().map(branch).chain([(exit, 1)]).collect()
    }

    pub fn tested_branches(&self, run: &Run) -> Vec<Branch> {
        let all = self.counted_branches(run).into_iter().map(|(branch, _)| branch);
        let mut tested: Vec<_> = all.filter(|branch| self.layout.is_tested(branch.1)).collect();
        tested.sort_unstable();
        tested.dedup();
        tested
    }

    /// What tells the error of a run under the sanitizers from others, if it meets one.
    pub fn fault(&self, given: &Invocation) -> Result<Option<String>> {
        Ok(self
            .sanitized
            .as_ref()
            .map(|runner| runner.run(given, 0))
            .transpose()?
            .and_then(|run| errors::signature(&run)))
    }

    fn in_worlds(&self, given: &Invocation, worlds: u32) -> Result<Vec<Run>> {
        self.runner.run_all(
            &(0..worlds).map(|world| Request { given, world, is_logging: false }).collect::<Vec<_>>(),
        )
    }

    /// Whether it runs to its end in each world, and does nothing on the way that a test may not.
    pub fn is_safe(&self, given: &Invocation, worlds: u32) -> Result<bool> {
        Ok(given.is_allowed(self.uses_paths)
            && !self.in_worlds(given, worlds)?.iter().any(|run| matches!(run.stop, Stop::Refused(_))))
    }

    /// Runs it as that many users, on as many machines and days, and under the sanitizers.
    pub fn examine(&self, given: &Invocation, worlds: u32) -> Result<Verdict> {
        let mut runs = self.in_worlds(given, worlds)?;
        if runs.iter().any(|run| matches!(run.stop, Stop::Refused(why) if why.is_about_safety())) {
            return Ok(Verdict::Unsafe);
        } else if runs.iter().any(|run| matches!(run.stop, Stop::Refused(_))) {
            return Ok(Verdict::Unsound);
        }
        let branches = self.tested_branches(&runs[0]);
        if let Some(sanitized) = &self.sanitized {
            let run = sanitized.run(given, 0)?;
            if let Some(signature) = errors::signature(&run) {
                return Ok(Verdict::Faulty(signature));
            }
            runs.push(run);
        }
        let mut outcome = runs[0].outcome.clone();
        if !runs.iter().all(|run| run.stop == Stop::Exited && outcome.narrow(&run.outcome)) {
            return Ok(Verdict::Unsound);
        }
        Ok(Verdict::Sound(Witness { given: given.clone(), outcome, branches }))
    }

    /// Lets `work` simplify an invocation that must go on taking each branch of its `duty`, and succeed or fail as it does.
    pub fn simplified(
        &self,
        given: &Invocation,
        duty: &[Branch],
        budget: usize,
        work: impl FnOnce(&mut Simplifier) -> Result<()>,
    ) -> Result<Invocation> {
        let succeeds = self.runner.run(given, 0)?.outcome.status == 0;
        let mut check = |new: &Invocation| {
            let run = self.runner.run(new, 0)?;
            let taken = self.tested_branches(&run);
            Ok(run.stop == Stop::Exited
                && (run.outcome.status == 0) == succeeds
                && duty.iter().all(|branch| taken.binary_search(branch).is_ok()))
        };
        let mut simplifier = Simplifier::new(given.clone(), budget, self.uses_paths, &mut check);
        work(&mut simplifier)?;
        Ok(simplifier.best)
    }
}

/// The lightest witnesses that add to `covered`, each with the branches that it must go on taking.
pub fn cover(mut all: Vec<Witness>, covered: &FxHashSet<Branch>) -> Vec<(Witness, Vec<Branch>)> {
    all.sort_by_cached_key(|it| (!it.outcome.is_whole(), it.given.weight()));
    let mut takers = FxHashMap::<Branch, usize>::default();
    for witness in &all {
        witness.branches.iter().for_each(|&branch| *takers.entry(branch).or_default() += 1);
    }
    let mut kept = Vec::new();
    for witness in all.into_iter().rev() {
        if witness.branches.iter().any(|branch| takers[branch] == 1 && !covered.contains(branch)) {
            kept.push(witness);
        } else {
            witness.branches.iter().for_each(|branch| *takers.entry(*branch).or_default() -= 1);
        }
    }
    let mut covered = covered.clone();
    let with_duty = |witness: Witness| {
        let duty = witness.branches.iter().copied().filter(|&branch| covered.insert(branch)).collect();
        (witness, duty)
    };
    kept.into_iter().rev().map(with_duty).collect()
}
