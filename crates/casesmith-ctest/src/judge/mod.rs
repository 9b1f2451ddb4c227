//! The native run is the judge: each case is built and run before anything is said of it.

mod amend;
mod errors;
mod passing;
mod probing;
mod programs;
mod safety;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use casesmith_cemit::Sources;
use casesmith_cemit::case::Case;
use casesmith_cmodel::toolchain::Compiler;
use casesmith_cnative::Bench;
use casesmith_llvm::FunctionId;
use rayon::prelude::*;

pub use self::amend::Amendment;
pub use self::errors::NOTHING;
pub use self::programs::{Runnable, programs};
use self::safety::Safety;
use crate::pipeline::Project;

/// A compiler needs about 150 MB for each thousand tests under the sanitizers.
const MOST_CASES_IN_A_PROGRAM: usize = 1500;

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    /// The test passes, or a sanitizer shows the error.
    Holds,
    /// It passes in this form. With no amendments, it only needs a process of its own.
    Amended(Box<Case>, Vec<Amendment>),
    /// The test crashes or draws a report, or the error doesn't show.
    Fails(String),
    DoesNotBuild(String),
    /// It isn't safe here, no tool could judge it, or the time is up.
    NotRun(String),
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Emit(#[from] casesmith_cemit::Error),
    #[error(transparent)]
    Native(#[from] casesmith_cnative::Error),
}

pub struct Judgement {
    /// For each case of each function.
    pub verdicts: Vec<Vec<Verdict>>,
    /// What could not be checked.
    pub notes: Vec<String>,
    /// For each unit whose cases don't build for a source's own fault, that source and the compiler's words.
    pub unbuilt: BTreeMap<usize, String>,
}

struct Judge<'a> {
    bench: &'a Bench,
    sources: Sources<'a>,
    clang: &'a Compiler,
    cpp_units: &'a BTreeSet<usize>,
}

/// Cases of one unit that go into one program, each with the indexes of its function and of itself.
struct Batch<'a> {
    unit: usize,
    are_errors: bool,
    /// It is not the first of its unit.
    is_extra: bool,
    cases: Vec<((usize, usize), &'a Case)>,
}

/// Builds and runs the cases on the current rayon pool, and changes nothing. After `cutoff` it starts no further
/// program for a source that has thousands of cases. The tests of `cpp_units` run as C++ too.
pub fn replay(
    project: &Project,
    bench: &Bench,
    functions: &[(FunctionId, &[Case])],
    cpp_units: &BTreeSet<usize>,
    cutoff: Option<Instant>,
) -> Result<Judgement, Error> {
    let safety = Safety::new(project, bench);
    let mut verdicts: Vec<_> = functions.iter().map(|(_, cases)| vec![Verdict::Holds; cases.len()]).collect();
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (row, &(function, cases)) in functions.iter().enumerate() {
        for (column, case) in cases.iter().enumerate() {
            if let Some(why) = safety.objection(function, case) {
                verdicts[row][column] = Verdict::NotRun(why);
            } else {
                let group = (case.error.is_some(), project.module()[function].unit);
                groups.entry(group).or_default().push(((row, column), case));
            }
        }
    }
    let mut batches = Vec::new();
    for ((are_errors, unit), cases) in groups {
        let chunks = cases.chunks(MOST_CASES_IN_A_PROGRAM).enumerate();
        batches.extend(chunks.map(|(index, cases)| Batch {
            unit,
            are_errors,
            is_extra: index > 0,
            cases: cases.into(),
        }));
    }
    let (mut notes, mut unbuilt) = (Vec::new(), BTreeMap::new());
    if batches.is_empty() {
        return Ok(Judgement { verdicts, notes, unbuilt });
    }

    let sources = project.for_printing();
    let judge = Judge { bench, sources, clang: &project.compiler, cpp_units };
    let results: Vec<_> = batches
        .par_iter()
        .with_max_len(1)
        .map(|batch| judge.batch(batch, cutoff))
        .collect::<Result<_, _>>()?;
    for (batch, (found, more_notes)) in batches.iter().zip(results) {
        notes.extend(more_notes);
        unbuilt.extend(judge.broken_source(project, batch, &found)?.map(|why| (batch.unit, why)));
        for (&((row, column), _), verdict) in batch.cases.iter().zip(found) {
            verdicts[row][column] = verdict;
        }
    }
    notes.sort();
    notes.dedup();
    Ok(Judgement { verdicts, notes, unbuilt })
}

impl Judge<'_> {
    /// Where no case has built, says which of their sources doesn't build even without them.
    fn broken_source(
        &self,
        project: &Project,
        batch: &Batch,
        found: &[Verdict],
    ) -> Result<Option<String>, Error> {
        let is_refused = |verdict: &Verdict| matches!(verdict, Verdict::DoesNotBuild(_));
        let has_run = |verdict: &Verdict| !is_refused(verdict) && !matches!(verdict, Verdict::NotRun(_));
        if found.iter().any(has_run) || !found.iter().any(is_refused) {
            return Ok(None);
        }
        let called = batch.cases.iter().flat_map(|(_, case)| &case.script.units).copied();
        let others: BTreeSet<_> =
            called.filter(|&unit| unit != batch.unit && unit < project.sources.len()).collect();
        for unit in [batch.unit].into_iter().chain(others) {
            if let Some(words) = self.refusal_without_cases(unit)? {
                let file = project.shorten(&project.sources[unit].path);
                return Ok(Some(format!("{file} does not build natively: {words}")));
            }
        }
        Ok(None)
    }

    fn batch(&self, batch: &Batch, cutoff: Option<Instant>) -> Result<(Vec<Verdict>, Vec<String>), Error> {
        let cases: Vec<&Case> = batch.cases.iter().map(|&(_, case)| case).collect();
        if batch.is_extra && cutoff.is_some_and(|cutoff| Instant::now() > cutoff) {
            let verdict = Verdict::NotRun("the time ran out before it was built".to_owned());
            Ok((vec![verdict; cases.len()], Vec::new()))
        } else if batch.are_errors {
            Ok((self.errors(batch.unit, &cases)?, Vec::new()))
        } else {
            self.tests(batch.unit, &cases)
        }
    }
}
