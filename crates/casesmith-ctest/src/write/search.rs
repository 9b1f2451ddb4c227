//! What has been asked of a function before, so that only new or changed code gets a search.

use std::collections::BTreeSet;
use std::time::Duration;

use casesmith_cemit::case::Case;
use casesmith_cemit::entry::fingerprint;
use casesmith_llvm::FunctionId;
use casesmith_symex::CutReason;
use serde::{Deserialize, Serialize};

use super::Folder;
use super::code::Code;
use super::held::{Held, linked_units};
use super::record::FunctionRecord;
use crate::pipeline::{Options, Project};
use crate::report::{CutReport, FunctionReport};

/// One that ran to its end, on the code that the function has now.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Search {
    /// The fingerprint of the release, and of the options and settings that bear on what is found.
    request: String,
    /// That of the command line's budgets.
    limits: String,
    /// `None` once it has followed every path, so that no other seed would find more.
    seed: Option<u64>,
    time: Option<Duration>,
}

impl Search {
    fn asked(function: &str, options: &Options) -> Self {
        let settings = options.settings_of(function);
        let limits = (&options.budgets, options.solver.query_time);
        let request = (
            env!("CARGO_PKG_VERSION"),
            settings,
            &options.settings.types,
            options.all_paths,
            &options.covered,
        );
        Self {
            request: fingerprint(format!("{request:?}").as_bytes()),
            limits: fingerprint(format!("{limits:?}").as_bytes()),
            seed: Some(options.seed),
            time: options.time,
        }
    }

    /// `None` if the same search could do better on another day, or with tools that were missing.
    pub fn done(found: &FunctionReport, options: &Options) -> Option<Self> {
        let has_broken_solver =
            |cut: &CutReport| cut.reason == CutReason::Solver.name() && cut.detail.contains("solver failed");
        let had_trouble = !found.not_run.is_empty()
            || found.unconfirmed_errors.iter().any(|error| {
                ["confirming it takes", "has no ", "does not build natively"]
                    .iter()
                    .any(|words| error.reason.contains(words))
            })
            || found.cuts.iter().any(has_broken_solver);
        let asked = Self::asked(&found.name, options);
        (!had_trouble).then(|| Self { seed: asked.seed.filter(|_| !found.complete), ..asked })
    }

    /// Whether the two differ at most in their budgets and seeds.
    pub fn is_like(&self, other: &Self) -> bool {
        self.request == other.request
    }

    pub fn answers(&self, other: &Self) -> bool {
        let had_the_time = match (self.time, other.time) {
            (Some(had), Some(has)) => had >= has,
            (None, Some(_)) => self.seed.is_none(),
            (had, None) => had.is_none(),
        };
        self.is_like(other)
            && self.limits == other.limits
            && had_the_time
            && self.seed.is_none_or(|seed| Some(seed) == other.seed)
    }
}

impl Folder {
    /// The passing tests that the project's sources have.
    pub fn cases(&self, project: &Project) -> Vec<(FunctionId, Case)> {
        let (code, files, mut all) = (Code::new(project), self.files_of(project), Vec::new());
        for (unit, file) in files.iter().enumerate().filter(|_| !self.policy.starts_afresh) {
            let Some(source) = self.record.source(file) else { continue };
            for function in &source.functions {
                let Some(id) =
                    code.named(&function.report.name).find(|&id| project.module()[id].unit == unit)
                else {
                    continue;
                };
                let tests =
                    Held::load(&code, id, function.clone(), &linked_units(source, &files)).record.tests;
                let passing = tests.into_iter().filter(|test| test.error().is_none() && !test.is_users);
                all.extend(passing.filter_map(|test| Some((id, test.case?))));
            }
        }
        all
    }

    /// The functions for which a search with these options would only repeat one that was made.
    pub fn settled(&self, project: &Project, options: &Options) -> BTreeSet<FunctionId> {
        if self.policy.starts_afresh || self.record.sources.is_empty() {
            return BTreeSet::new();
        }
        let (code, module) = (Code::new(project), project.module());
        let settled = |unit: usize, function: &FunctionRecord| {
            let id = code.named(&function.report.name).find(|&id| module[id].unit == unit)?;
            let asked = Search::asked(&module[id].name, options);
            let cases = function.tests.iter().filter_map(|test| test.case.as_ref());
            let is_answered = function.searches.iter().any(|search| search.answers(&asked));
            (is_answered && !function.is_outdated && function.code == Some(code.reached_by(id, cases)))
                .then_some(id)
        };
        let files = self.files_of(project);
        let sources =
            files.iter().enumerate().filter_map(|(unit, file)| Some((unit, self.record.source(file)?)));
        // A test that C++ contradicts needs another in its place.
        let sources =
            sources.filter(|(unit, source)| source.framework.is_cpp() || !options.cpp_units.contains(unit));
        let functions =
            sources.flat_map(|(unit, source)| source.functions.iter().map(move |function| (unit, function)));
        functions.filter_map(|(unit, function)| settled(unit, function)).collect()
    }
}
