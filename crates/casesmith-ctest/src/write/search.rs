//! What has been asked of a function before, so that only new or changed code gets a search.

use std::collections::BTreeSet;
use std::time::Duration;

use casesmith_cemit::case::Case;
use casesmith_cemit::entry::fingerprint;
use casesmith_llvm::FunctionId;
use casesmith_symex::solver::GaveUp;
use serde::{Deserialize, Serialize};

use super::Folder;
use super::code::Code;
use super::held::{Held, linked_units};
use super::record::{FunctionRecord, SourceRecord};
use crate::pipeline::{Options, Project};
use crate::report::FunctionReport;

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
        let failure = GaveUp::Failed("".into()).to_string();
        let had_trouble = !found.not_run.is_empty()
            || found.unconfirmed_errors.iter().any(|error| error.is_untried)
            || found.cuts.iter().any(|cut| cut.detail.contains(&failure));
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
    /// Those that the project still has, each with the record of its source.
    fn stored_functions(&self, code: &Code) -> Vec<(FunctionId, &SourceRecord, &FunctionRecord)> {
        let mut all = Vec::new();
        for (unit, file) in self.files_of(code.project).iter().enumerate() {
            let Some(source) = self.record.source(file).filter(|_| !self.policy.starts_afresh) else {
                continue;
            };
            all.extend(source.functions.iter().filter_map(|function| {
                let mut namesakes = code.named(&function.report.name);
                Some((namesakes.find(|&id| code.project.module()[id].unit == unit)?, source, function))
            }));
        }
        all
    }

    /// The passing tests that the project's sources have.
    pub fn cases(&self, project: &Project) -> Vec<(FunctionId, Case)> {
        let (code, files, mut all) = (Code::new(project), self.files_of(project), Vec::new());
        for (id, source, function) in self.stored_functions(&code) {
            let tests = Held::load(&code, id, function.clone(), &linked_units(source, &files)).record.tests;
            let passing = tests.into_iter().filter(|test| test.error().is_none() && !test.is_users);
            all.extend(passing.filter_map(|test| Some((id, test.case?))));
        }
        all
    }

    /// The functions for which a search with these options would only repeat one that was made.
    pub fn settled(&self, project: &Project, options: &Options) -> BTreeSet<FunctionId> {
        if self.record.sources.is_empty() {
            return BTreeSet::new();
        }
        let (code, module) = (Code::new(project), project.module());
        let is_settled = |&(id, source, function): &(FunctionId, &SourceRecord, &FunctionRecord)| {
            let asked = Search::asked(&module[id].name, options);
            let cases = function.tests.iter().filter_map(|test| test.case.as_ref());
            // A test that C++ contradicts needs another in its place.
            let turns_to_cpp = !source.framework.is_cpp() && options.cpp_units.contains(&module[id].unit);
            function.searches.iter().any(|search| search.answers(&asked))
                && !(function.is_outdated || turns_to_cpp)
                && function.code == Some(code.reached_by(id, cases))
        };
        self.stored_functions(&code).into_iter().filter(is_settled).map(|(id, ..)| id).collect()
    }
}
