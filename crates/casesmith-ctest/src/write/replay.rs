//! Finds out natively whether stored tests still hold, once their sources have changed.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use casesmith_cemit::case::{Case, Fault};
use casesmith_cnative::Bench;
use casesmith_llvm::FunctionId;

use super::code::Code;
use super::held::call_of;
use super::record::Test;
use super::{Error, Offer};
use crate::judge::{self, Verdict};

/// How many lines of an edited function are tried for an error that is no longer where it was.
const MOST_LINES_TRIED: usize = 40;

pub struct Replay<'a> {
    pub code: &'a Code<'a>,
    pub bench: &'a Bench,
    pub offer: &'a Offer,
    pub cpp_units: &'a BTreeSet<usize>,
}

impl Replay<'_> {
    /// One for each test of each function. An error that has moved gets its new place.
    pub fn verdicts(&self, stored: &mut [(FunctionId, &mut Vec<Test>)]) -> Result<Vec<Vec<Verdict>>, Error> {
        let known: Vec<_> = stored.iter_mut().map(|(id, tests)| self.without_running(*id, tests)).collect();
        let open = stored.iter().zip(&known).map(|((id, tests), known)| {
            let tests = tests.iter().zip(known).filter(|(_, verdict)| verdict.is_none());
            (*id, tests.filter_map(|(test, _)| test.case.clone()).collect())
        });
        let complete = |(answers, known): (Vec<Verdict>, &Vec<Option<Verdict>>)| {
            let mut answers = answers.into_iter();
            known.iter().filter_map(|verdict| verdict.clone().or_else(|| answers.next())).collect()
        };
        let mut verdicts: Vec<Vec<_>> =
            self.run(&open.collect::<Vec<_>>())?.into_iter().zip(&known).map(complete).collect();
        self.follow_errors(stored, &mut verdicts)?;
        self.excuse_broken_builds(stored, &mut verdicts);
        Ok(verdicts)
    }

    fn run(&self, functions: &[(FunctionId, Vec<Case>)]) -> Result<Vec<Vec<Verdict>>, Error> {
        let functions: Vec<_> = functions.iter().map(|(id, cases)| (*id, &cases[..])).collect();
        Ok(judge::replay(self.code.project, self.bench, &functions, self.cpp_units, None)?.verdicts)
    }

    /// A test that the run has just found again needs no other run.
    fn without_running(&self, id: FunctionId, tests: &mut [Test]) -> Vec<Option<Verdict>> {
        let key = |test: &Test| (call_of(test), test.error().map(|error| error.kind.clone()));
        let new = self.offer.functions.get(&id).into_iter().flat_map(|new| &new.record.tests);
        let twins: HashMap<_, _> = new.map(|test| (key(test), test)).collect();
        let verdict = |test: &mut Test| {
            let Some(case) = &test.case else { return Some(Verdict::NotRun("it has no code".into())) };
            let twin = twins.get(&key(test));
            if let Some(error) = twin.and_then(|twin| twin.error()) {
                test.set_error(error.clone());
                Some(Verdict::Holds)
            } else if twin
                .and_then(|twin| twin.case.as_ref())
                .is_some_and(|twin| (twin.exits, &twin.script) == (case.exits, &case.script))
            {
                Some(Verdict::Holds)
            } else {
                self.real_function_faked_by(case)
                    .map(|name| Verdict::DoesNotBuild(format!("`{name}` is no stub now")))
            }
        };
        tests.iter_mut().map(verdict).collect()
    }

    /// One file can't hold both a stub and the tests that call what it stands in for.
    fn real_function_faked_by<'c>(&self, case: &'c Case) -> Option<&'c str> {
        let program = &self.code.project.program;
        let is_real = |id: FunctionId| !program.is_stub(id) && !program.module()[id].is_static;
        let stubs = case.script.replies.iter().map(|reply| &reply.stub).filter(|stub| !stub.is_callback);
        stubs
            .map(|stub| stub.name.as_str())
            .find(|name| program.module().function_named(name).is_some_and(is_real))
    }

    /// An error counts only at its own line, so one that fails there is tried on the others of its function.
    fn follow_errors(
        &self,
        stored: &mut [(FunctionId, &mut Vec<Test>)],
        verdicts: &mut [Vec<Verdict>],
    ) -> Result<(), Error> {
        let (mut places, mut trials) = (Vec::new(), Vec::new());
        for (row, (id, tests)) in stored.iter().enumerate() {
            for (column, test) in tests.iter().enumerate() {
                if let (Verdict::Fails(_), Some(case), Some(error)) =
                    (&verdicts[row][column], &test.case, test.error())
                {
                    let elsewhere = self.elsewhere(error).into_iter();
                    trials.push((
                        *id,
                        elsewhere.map(|error| Case { error: Some(error), ..case.clone() }).collect(),
                    ));
                    places.push((row, column));
                }
            }
        }
        let answers = self.run(&trials)?;
        for (((row, column), (_, cases)), answers) in places.into_iter().zip(trials).zip(answers) {
            let held = cases.into_iter().zip(answers).find(|(_, answer)| *answer == Verdict::Holds);
            if let Some(error) = held.and_then(|(case, _)| case.error) {
                stored[row].1[column].set_error(error);
                verdicts[row][column] = Verdict::Holds;
            }
        }
        Ok(())
    }

    /// The same error on the nearest other lines of the function that it is in.
    fn elsewhere(&self, error: &Fault) -> Vec<Fault> {
        let module = self.code.project.module();
        let frame =
            error.stack.iter().position(|frame| (&frame.file, frame.line) == (&error.file, error.line));
        let functions = frame.into_iter().flat_map(|frame| self.code.named(&error.stack[frame].function));
        let steps = functions.filter_map(|id| module[id].body()).flat_map(casesmith_llvm::Body::instructions);
        let places = steps
            .filter_map(|step| step.location)
            .map(|place| (&module.files[place.file.index()], place.line));
        let others =
            places.filter(|&(file, line)| (file.as_path(), line) != (Path::new(&error.file), error.line));
        let by_distance: BTreeSet<_> = others
            .map(|(file, line)| (*file != Path::new(&error.file), line.abs_diff(error.line), line, file))
            .collect();
        let moved = |(_, _, line, file): (bool, u32, u32, &std::path::PathBuf)| {
            let mut moved = Fault { file: file.to_string_lossy().into_owned(), line, ..error.clone() };
            if let Some(frame) = frame.map(|frame| &mut moved.stack[frame]) {
                (frame.file, frame.line) = (moved.file.clone(), line);
            }
            moved
        };
        by_distance.into_iter().take(MOST_LINES_TRIED).map(moved).collect()
    }

    /// Where nothing of a source builds, a flag or a library is amiss, and that is no reason to remove a test.
    fn excuse_broken_builds(&self, stored: &[(FunctionId, &mut Vec<Test>)], verdicts: &mut [Vec<Verdict>]) {
        let unit = |id: FunctionId| self.code.project.module()[id].unit;
        let mut builds = BTreeMap::<_, bool>::new();
        for (&id, new) in &self.offer.functions {
            *builds.entry(unit(id)).or_default() |= !new.record.tests.is_empty();
        }
        for ((id, _), verdicts) in stored.iter().zip(&*verdicts) {
            let has_built =
                |verdict: &Verdict| !matches!(verdict, Verdict::DoesNotBuild(_) | Verdict::NotRun(_));
            *builds.entry(unit(*id)).or_default() |= verdicts.iter().any(has_built);
        }
        for ((id, _), verdicts) in stored.iter().zip(verdicts) {
            for verdict in verdicts.iter_mut().filter(|_| !builds[&unit(*id)]) {
                if let Verdict::DoesNotBuild(why) = verdict {
                    *verdict = Verdict::Fails(std::mem::take(why));
                }
            }
        }
    }
}
