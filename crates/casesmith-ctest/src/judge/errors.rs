//! An error counts only if a tool shows that kind at that place.

use std::collections::BTreeMap;
use std::path::Path;

use casesmith_cemit::case::Case;
use casesmith_cnative::evidence::{self, Claim, Outcome};
use casesmith_cnative::{Build, Program};
use rayon::prelude::*;

use super::probing::{Candidate, TEST_TIME, arguments, first_error};
use super::{Error, Judge, Verdict};

pub const NOTHING: &str = "no sanitizer reports anything in a native run";

impl Judge<'_> {
    pub fn errors(&self, unit: usize, cases: &[&Case]) -> Result<Vec<Verdict>, Error> {
        let kind = |index: usize| cases[index].error.as_ref().map_or("", |fault| fault.kind.as_str());
        let mut verdicts: Vec<_> =
            (0..cases.len()).map(|index| Verdict::NotRun(evidence::lack_of_tools(kind(index)))).collect();
        let mut ways: BTreeMap<_, _> =
            (0..cases.len()).map(|index| (index, evidence::builds(self.bench, kind(index)))).collect();
        // In each turn every open case gets its next build, and those that get the same share a program.
        while !ways.is_empty() {
            let mut groups: Vec<(Build, Vec<usize>)> = Vec::new();
            for (&index, builds) in &mut ways {
                let Some(build) = builds.next().transpose()? else { continue };
                match groups.iter_mut().find(|group| group.0 == build) {
                    Some(group) => group.1.push(index),
                    None => groups.push((build, vec![index])),
                }
            }
            ways.retain(|index, _| groups.iter().any(|group| group.1.contains(index)));
            for (build, indexes) in groups {
                let candidates =
                    indexes.iter().map(|&index| Candidate::new((index, &cases[index]))).collect();
                let mut found = verdicts.clone();
                self.try_with(unit, build, candidates, &mut found)?;
                for index in indexes {
                    // The first tool's reason is the most telling.
                    if found[index] == Verdict::Holds || matches!(verdicts[index], Verdict::NotRun(_)) {
                        verdicts[index] = found[index].clone();
                    }
                }
            }
            // A second tool can see what the first has missed, but it too stops at an earlier error.
            ways.retain(|&index, _| match &verdicts[index] {
                Verdict::Fails(reason) => reason == NOTHING,
                other => matches!(other, Verdict::NotRun(_)),
            });
        }
        for (index, verdict) in verdicts.iter_mut().enumerate() {
            if let Verdict::Fails(reason) = verdict
                && let Some(lack) = evidence::lack_of_address_sanitizer(self.bench, kind(index))?
            {
                let (is_unseen, reason) = (reason == NOTHING, format!("{reason}; {lack}"));
                *verdict = if is_unseen { Verdict::NotRun(reason) } else { Verdict::Fails(reason) };
            }
        }
        Ok(verdicts)
    }

    fn try_with(
        &self,
        unit: usize,
        build: Build,
        candidates: Vec<Candidate>,
        verdicts: &mut [Verdict],
    ) -> Result<(), Error> {
        let probed = self.probe(unit, candidates, &[build], verdicts)?;
        let judge = |(number, candidate): (usize, &Candidate)| match &probed.programs[0] {
            Ok(program) => self.look(program, &probed.file, number, &candidate.case),
            Err(diagnostics) => Ok(Verdict::DoesNotBuild(first_error(diagnostics))),
        };
        let found: Vec<_> = probed.candidates.par_iter().enumerate().map(judge).collect::<Result<_, _>>()?;
        for (candidate, verdict) in probed.candidates.iter().zip(found) {
            verdicts[candidate.index] = verdict;
        }
        Ok(())
    }

    /// It must show in two runs, since an error that depends on an address may show in only one.
    fn look(&self, program: &Program, file: &Path, number: usize, case: &Case) -> Result<Verdict, Error> {
        let Some(fault) = &case.error else { return Ok(Verdict::Holds) };
        let claim =
            Claim { kind: &fault.kind, file: Path::new(&fault.file), line: Some(fault.line), program: file };
        let arguments = arguments("together", number, number + 1);
        for _ in 0..2 {
            match evidence::look(self.bench, program, &arguments, claim, TEST_TIME * 3)? {
                Outcome::Confirmed(_) => {}
                Outcome::SomethingElse(other) => {
                    return Ok(Verdict::Fails(format!("a native run meets something else: {other}")));
                }
                Outcome::Nothing => {
                    return Ok(Verdict::Fails(NOTHING.to_owned()));
                }
            }
        }
        Ok(Verdict::Holds)
    }
}
