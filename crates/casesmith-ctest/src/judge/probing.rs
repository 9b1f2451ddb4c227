//! Builds a probe for some cases, and sets aside those that a compiler refuses.

use std::path::PathBuf;
use std::time::Duration;

use casesmith_cemit::case::Case;
use casesmith_cemit::probe::{self, Culprit, Probe};
use casesmith_cmodel::tokens;
use casesmith_cnative::{Build, Built, Instrument, Program, Recipe, Unit};
use rayon::prelude::*;

use super::amend::{self, Amendment};
use super::{Error, Judge, Verdict};

/// The executor stops a path after some millions of instructions, which take milliseconds natively.
pub const TEST_TIME: Duration = Duration::from_secs(10);

/// A compiler may stop at some errors before it has seen the others.
const MOST_ROUNDS: usize = 8;

/// A case that is still in the running.
pub struct Candidate {
    /// Among the cases that were given.
    pub index: usize,
    pub case: Case,
    pub amendments: Vec<Amendment>,
}

pub struct Probed {
    /// In the order of the probe's tests.
    pub candidates: Vec<Candidate>,
    /// For each build. It is empty if no candidate is left.
    pub programs: Vec<Built>,
    pub file: PathBuf,
    pub is_isolated: bool,
}

impl Candidate {
    pub fn new((index, case): (usize, &&Case)) -> Self {
        Self { index, case: (*case).clone(), amendments: Vec::new() }
    }
}

/// For the tests from `first` up to `end`.
pub fn arguments(mode: &str, first: usize, end: usize) -> [String; 4] {
    [mode.to_owned(), first.to_string(), end.to_string(), TEST_TIME.as_secs().to_string()]
}

/// The first thing that a compiler or a linker found wrong, without the paths of this run.
pub fn first_error(diagnostics: &str) -> String {
    let signs = ["undefined reference", "multiple definition", "cannot find ", "error: "];
    let found =
        signs.iter().find_map(|sign| diagnostics.lines().find_map(|line| Some(&line[line.find(sign)?..])));
    let line = found.or(diagnostics.lines().next()).unwrap_or_default();
    line.trim_start_matches("error: ").split("; /").next().unwrap_or_default().to_owned()
}

impl Judge<'_> {
    /// The refused cases get their verdicts. A build that fails for no case's fault stays as its diagnostics.
    pub fn probe(
        &self,
        unit: usize,
        mut candidates: Vec<Candidate>,
        builds: &[Build],
        verdicts: &mut [Verdict],
    ) -> Result<Probed, Error> {
        let mut rounds = 0;
        while !candidates.is_empty() {
            rounds += 1;
            let cases: Vec<&Case> = candidates.iter().map(|candidate| &candidate.case).collect();
            let probe = Probe::new(&self.sources, unit, &cases, self.bench.folder())?;
            let recipe = self.recipe(&probe)?;
            let mut programs = vec![self.bench.build(builds[0], &recipe)?];
            if programs[0].is_ok() {
                let others = builds[1..].par_iter().map(|&build| self.bench.build(build, &recipe));
                programs.extend(others.collect::<Result<Vec<_>, _>>()?);
            }
            let refusals = programs.iter().filter_map(|program| program.as_ref().err());
            let culprits: Vec<_> = refusals.flat_map(|diagnostics| probe::culprits(diagnostics)).collect();
            let mut mend = || {
                set_aside(&mut candidates, &culprits, verdicts)
                    || programs[0].as_ref().is_err_and(|it| spare_allocators(&mut candidates, it, verdicts))
            };
            if rounds == MOST_ROUNDS || !mend() {
                let file = recipe.units[0].path.clone();
                return Ok(Probed { candidates, programs, file, is_isolated: probe.is_isolated });
            }
        }
        Ok(Probed { candidates, programs: Vec::new(), file: PathBuf::new(), is_isolated: false })
    }

    /// What the project's compiler says against a source and those that it needs.
    pub fn refusal_without_cases(&self, unit: usize) -> Result<Option<String>, Error> {
        let build = self.bench.own(Instrument::Plain);
        let recipe = self.recipe(&Probe::new(&self.sources, unit, &[], self.bench.folder())?)?;
        let refusal = self.bench.build(build, &recipe)?.err();
        Ok(refusal.map(|diagnostics| format!("{} says: {}", build.compiler, first_error(&diagnostics))))
    }

    /// The same tests in C++, if that is how their file will compile the source.
    pub fn in_cpp(
        &self,
        unit: usize,
        candidates: &[Candidate],
        notes: &mut Vec<String>,
    ) -> Result<Option<Program>, Error> {
        if !self.cpp_units.contains(&unit) {
            return Ok(None);
        }
        let build = self.bench.own(Instrument::Plain);
        if !self.bench.has_cpp() {
            notes.push(format!(
                "{} has no C++ compiler beside it, so the tests ran only as C",
                build.compiler
            ));
            return Ok(None);
        }
        let cases: Vec<&Case> = candidates.iter().map(|candidate| &candidate.case).collect();
        let Some(probe) = Probe::in_cpp(&self.sources, unit, &cases, self.bench.folder(), self.clang)? else {
            return Ok(None);
        };
        let built = self.bench.build(build, &self.recipe(&probe)?)?;
        let refusal = built.as_ref().err().map(|diagnostics| first_error(diagnostics));
        notes.extend(
            refusal.map(|error| format!("some tests were not run as C++, whose compiler says: {error}")),
        );
        Ok(built.ok())
    }

    fn recipe(&self, probe: &Probe) -> Result<Recipe, Error> {
        let folder = self.bench.folder();
        for (name, text) in &probe.headers {
            let path = folder.join(name);
            let made = std::fs::create_dir_all(path.parent().unwrap_or(folder));
            // Another thread's compiler may be reading it.
            let written = made
                .and_then(|()| std::fs::rename(self.bench.write(text).map_err(std::io::Error::other)?, path));
            written.map_err(casesmith_cnative::Error::Scratch)?;
        }
        let unit =
            |path, flags: &[String]| Unit { path, flags: [flags, &["-idirafter.".to_owned()]].concat() };
        let own =
            unit(self.bench.write_as(if probe.is_cpp { "cc" } else { "c" }, &probe.text)?, &probe.flags);
        let linked =
            probe.linkage.linked.iter().map(|linked| unit(folder.join(&linked.source), &linked.flags));
        Ok(Recipe {
            directory: folder.to_owned(),
            units: [own].into_iter().chain(linked).collect(),
            helpers: vec![probe::DRIVER],
            link_flags: probe.linkage.link_flags(&probe.flags),
            ..Recipe::default()
        })
    }
}

/// Making allocations fail changes how every source is built, so the other cases may build without those.
fn spare_allocators(candidates: &mut Vec<Candidate>, diagnostics: &str, verdicts: &mut [Verdict]) -> bool {
    let failing = candidates.extract_if(.., |candidate| !candidate.case.failed_allocations.is_empty());
    failing.map(|it| verdicts[it.index] = Verdict::DoesNotBuild(first_error(diagnostics))).count() > 0
}

/// Takes out the cases and the checks that are to blame, and says whether there were any.
fn set_aside(
    candidates: &mut Vec<Candidate>,
    culprits: &[(Culprit, String)],
    verdicts: &mut [Verdict],
) -> bool {
    let (mut has_changed, mut number) = (false, 0);
    candidates.retain_mut(|candidate| {
        let (own, checks) = (number, candidate.case.script.checks.clone());
        number += 1;
        let names = probe::needed_names(&candidate.case);
        let refusal = culprits.iter().find(|(culprit, _)| match culprit {
            Culprit::Test(test) => *test == own,
            Culprit::Check(test, check) => {
                *test == own && (*check >= checks.len() || candidate.case.exits.is_some())
            }
            Culprit::Name(name) => names.contains(name.as_str()),
        });
        if let Some((_, message)) = refusal {
            verdicts[candidate.index] = Verdict::DoesNotBuild(message.clone());
            has_changed = true;
            return false;
        }
        for (index, check) in checks.iter().enumerate().rev() {
            let refusal = culprits.iter().find(|(culprit, _)| match culprit {
                Culprit::Name(name) => check.expressions().any(|text| tokens::mentions(text, name)),
                _ => *culprit == Culprit::Check(own, index),
            });
            if let Some((_, message)) = refusal {
                let reason = format!("its check does not compile: {message}");
                candidate.amendments.push(amend::leave_out(&mut candidate.case, index, &reason));
                has_changed = true;
            }
        }
        true
    });
    has_changed
}
