//! Runs passing cases for the sake of something else than their checks: what they cover, or what they print.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use casesmith_cemit::case::Case;
use casesmith_cnative::{Bench, Instrument, Program, Watch};
use casesmith_llvm::FunctionId;
use casesmith_process::Finished;

use super::probing::{Candidate, TEST_TIME, arguments};
use super::safety::Safety;
use super::{Error, Judge, MOST_CASES_IN_A_PROGRAM, Verdict};
use crate::pipeline::Project;

pub struct Runnable {
    pub program: Program,
    /// For each of its tests, the index among the cases that were given.
    pub cases: Vec<usize>,
}

impl Runnable {
    /// `mode` is one of the probe's.
    pub fn run(&self, bench: &Bench, mode: &str, tests: Range<usize>) -> Result<Finished, Error> {
        let time = TEST_TIME * (tests.len() + 1) as u32;
        Ok(bench.run(&self.program, &arguments(mode, tests.start, tests.end), Watch::Quickly, time)?)
    }
}

/// By the project's compiler. They lack the cases that don't build, or that aren't safe to run.
pub fn programs(
    project: &Project,
    bench: &Bench,
    cases: &[(FunctionId, &Case)],
    instrument: Instrument,
) -> Result<Vec<Runnable>, Error> {
    let (safety, mut by_unit) = (Safety::new(project, bench), BTreeMap::<_, Vec<_>>::new());
    for (index, &(function, case)) in cases.iter().enumerate() {
        if safety.objection(function, case).is_none() {
            by_unit.entry(project.module()[function].unit).or_default().push((index, case));
        }
    }
    if by_unit.is_empty() {
        return Ok(Vec::new());
    }
    let sources = project.for_printing();
    let judge = Judge { bench, sources, clang: &project.compiler, cpp_units: &BTreeSet::new() };
    let (mut all, mut verdicts) = (Vec::new(), vec![Verdict::Holds; cases.len()]);
    for (&unit, own) in &by_unit {
        for batch in own.chunks(MOST_CASES_IN_A_PROGRAM) {
            let candidates = batch.iter().map(|(index, case)| Candidate::new((*index, case))).collect();
            let mut probed = judge.probe(unit, candidates, &[bench.own(instrument)], &mut verdicts)?;
            let cases = probed.candidates.iter().map(|candidate| candidate.index).collect();
            all.extend(probed.programs.pop().and_then(Result::ok).map(|program| Runnable { program, cases }));
        }
    }
    Ok(all)
}
