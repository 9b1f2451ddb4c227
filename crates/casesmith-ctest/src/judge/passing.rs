//! A test stays only as far as all its native runs agree with it.

use std::collections::{BTreeMap, BTreeSet};

use casesmith_cemit::case::Case;
use casesmith_cemit::probe::{self, Ending, Observed, Seen};
use casesmith_cnative::{Build, Instrument, Program, Watch, evidence};
use casesmith_process::End;
use rayon::prelude::*;

use super::probing::{Candidate, Probed, TEST_TIME, arguments, first_error};
use super::{Error, Judge, Verdict, amend};

/// What one build made of each test.
type Run = Vec<Observed>;

impl Judge<'_> {
    /// Also gives notes on what could not be checked.
    pub fn tests(&self, unit: usize, cases: &[&Case]) -> Result<(Vec<Verdict>, Vec<String>), Error> {
        let (mut verdicts, mut notes) = (vec![Verdict::Holds; cases.len()], Vec::new());
        let builds = self.builds(&mut notes)?;
        let candidates = cases.iter().enumerate().map(Candidate::new).collect();
        let Probed { candidates, programs, file, is_isolated } =
            self.probe(unit, candidates, &builds, &mut verdicts)?;
        let plain = match programs.first() {
            Some(Ok(program)) => program,
            Some(Err(diagnostics)) => {
                let verdict = Verdict::DoesNotBuild(format!(
                    "{} says: {}",
                    builds[0].compiler,
                    first_error(diagnostics)
                ));
                for candidate in &candidates {
                    verdicts[candidate.index] = verdict.clone();
                }
                return Ok((verdicts, notes));
            }
            None => return Ok((verdicts, notes)),
        };
        let (mut watched, mut of_other) = (plain, None);
        for (build, program) in builds.iter().zip(&programs).skip(1) {
            let how = if build.instrument == Instrument::Plain { "" } else { " under the sanitizers" };
            match program {
                Ok(program) if how.is_empty() => of_other = Some(program),
                Ok(program) => watched = program,
                Err(diagnostics) => notes.push(format!(
                    "some tests were not run with {}{how}, which says: {}",
                    build.compiler,
                    first_error(diagnostics)
                )),
            }
        }

        let count = candidates.len();
        let in_cpp = self.in_cpp(unit, &candidates, &mut notes)?;
        let apart: Vec<_> = [plain].into_iter().chain(of_other).chain(&in_cpp).collect();
        let mut runs: Vec<Run> =
            apart.par_iter().map(|program| self.apart(program, count)).collect::<Result<_, _>>()?;
        // A file that gives its tests no processes of their own must have been seen to do without.
        let shares_a_process = !is_isolated && self.agrees_together(watched, &runs[0])?;
        if !shares_a_process {
            runs.push(self.apart(watched, count)?);
        }

        for (number, candidate) in candidates.into_iter().enumerate() {
            let seen: Vec<&Observed> = runs.iter().map(|run| &run[number]).collect();
            let index = candidate.index;
            verdicts[index] = match seen.iter().find(|seen| !has_ended_well(seen)) {
                Some(failed) => {
                    let arguments = arguments("together", number, number + 1);
                    let run = (failed.ending != Some(Ending::Signalled(ALARM)))
                        .then(|| self.bench.run(watched, &arguments, Watch::FirstError, TEST_TIME));
                    let report =
                        run.transpose()?.and_then(|run| evidence::first_report(&run.stderr, watched, &file));
                    Verdict::Fails(
                        report
                            .map_or_else(|| failure(failed), |report| format!("a native run meets {report}")),
                    )
                }
                None => weigh(candidate, &seen, !shares_a_process),
            };
        }
        Ok((verdicts, notes))
    }

    /// The project's compiler comes first.
    fn builds(&self, notes: &mut Vec<String>) -> Result<Vec<Build<'_>>, Error> {
        let mut builds = vec![self.bench.own(Instrument::Plain)];
        let sanitized = [self.bench.own(Instrument::Sanitizers)]
            .into_iter()
            .chain(self.bench.other(Instrument::Sanitizers));
        for build in sanitized.chain([self.bench.own(Instrument::UndefinedBehaviour)]) {
            if builds.len() == 1 && self.bench.offers(build)? {
                builds.push(build);
            }
        }
        if builds.get(1).is_none_or(|build| build.instrument != Instrument::Sanitizers) {
            let compiler = builds[0].compiler;
            notes.push(format!("{compiler} has no AddressSanitizer, so the tests ran without it; name a compiler that has with --cc"));
        }
        builds.extend(self.bench.other(Instrument::Plain));
        Ok(builds)
    }

    /// Each test in a process of its own.
    fn apart(&self, program: &Program, count: usize) -> Result<Run, Error> {
        const TESTS_IN_A_TURN: usize = 200;
        let turns: Vec<usize> = (0..count).step_by(TESTS_IN_A_TURN).collect();
        let turn = |&start: &usize| {
            let end = count.min(start + TESTS_IN_A_TURN);
            let mut run = Run::new();
            // A test that takes too much memory ends the whole program, so the next one starts it again.
            while start + run.len() < end {
                let first = start + run.len();
                let time = TEST_TIME * (end - first + 1) as u32;
                let finished =
                    self.bench.run(program, &arguments("apart", first, end), Watch::Quickly, time)?;
                let mut seen = probe::read_run(&finished.stdout);
                if seen.is_empty() {
                    run.resize(end - start, Observed::default());
                }
                run.extend((first..end).map_while(|number| seen.remove(&number)));
                run.resize(run.len().max(first - start + 1), Observed::default());
            }
            Ok(run)
        };
        Ok(turns.par_iter().map(turn).collect::<Result<Vec<_>, Error>>()?.concat())
    }

    /// Whether the tests do in one process just what each did in its own.
    fn agrees_together(&self, program: &Program, apart: &Run) -> Result<bool, Error> {
        if !apart.iter().all(has_ended_well) {
            return Ok(false);
        }
        let time = TEST_TIME * (apart.len() + 1) as u32;
        let finished =
            self.bench.run(program, &arguments("together", 0, apart.len()), Watch::Quickly, time)?;
        let seen = probe::read_run(&finished.stdout);
        let agrees = |(number, alone): (usize, &Observed)| {
            seen.get(&number).is_some_and(|seen| seen.has_returned && seen.surprises == alone.surprises)
        };
        Ok(finished.end.is_success() && apart.iter().enumerate().all(agrees))
    }
}

/// The signal with which the probe ends a test that is out of time.
const ALARM: i32 = 14;

fn has_ended_well(seen: &Observed) -> bool {
    seen.has_returned && seen.ending == Some(Ending::Clean)
}

fn failure(seen: &Observed) -> String {
    match seen.ending {
        Some(Ending::Signalled(ALARM)) => "a native run does not end".to_owned(),
        Some(Ending::Signalled(signal)) => format!("a native run {}", End::Signalled(signal)),
        Some(Ending::Exited(_)) if seen.has_returned => "a native run loses memory".to_owned(),
        Some(_) => {
            "a native run ends inside the test, by a call of `exit` or a sanitizer's report".to_owned()
        }
        None => "a native run takes too much memory, or fails before the test".to_owned(),
    }
}

/// For a test that ran to its end each time.
fn weigh(
    Candidate { mut case, mut amendments, .. }: Candidate,
    runs: &[&Observed],
    needs_own_process: bool,
) -> Verdict {
    let checks: BTreeSet<usize> = runs.iter().flat_map(|run| run.surprises.keys().copied()).collect();
    let found = |check: usize| runs.iter().map(|run| run.surprises.get(&check)).collect::<Vec<_>>();
    let surprises: BTreeMap<usize, Vec<Option<&Seen>>> =
        checks.into_iter().map(|check| (check, found(check))).collect();
    for (&check, found) in surprises.iter().rev() {
        if case.exits.is_some() {
            return Verdict::Fails("a native run exits with another status, or not at all".to_owned());
        } else if check >= case.script.checks.len() {
            return Verdict::Fails("a native run calls a stub or a callback in another way".to_owned());
        } else if found.contains(&Some(&Seen::NoObject)) {
            return Verdict::Fails(format!("`{}` is null in a native run", case.script.checks[check].actual));
        }
        amendments.push(match found[0].filter(|_| found.iter().all(|seen| *seen == found[0])) {
            Some(seen) => amend::correct(&mut case, check, seen),
            None => amend::leave_out(&mut case, check, "it varies between runs or compilers"),
        });
    }
    if amendments.is_empty() && (case.script.leaves_state || !needs_own_process) {
        return Verdict::Holds;
    }
    case.script.leaves_state |= needs_own_process;
    Verdict::Amended(Box::new(case), amendments)
}
