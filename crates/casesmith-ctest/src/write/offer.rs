//! What a run, or the folders of a merge, have for a folder.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use casesmith_cemit::FrameworkId;
use casesmith_cemit::case::Case;
use casesmith_cemit::entry::fingerprint;
use casesmith_cplan::api::type_names;
use casesmith_cplan::settings::Settings;
use casesmith_llvm::{FunctionId, Module};
use casesmith_symex::EdgeId;

use super::held::Held;
use super::record::FunctionRecord;
use super::search::Search;
use super::{Error, places};
use crate::pipeline::{Generated, Options, Project, reporting};
use crate::report::Report;

#[derive(Default)]
pub struct Offer {
    pub(super) functions: BTreeMap<FunctionId, Held>,
    /// All the rest that a report says. The paths of its coverage and of what was skipped are absolute.
    pub(super) report: Report,
    /// `None` for the one that each source's tests already have.
    pub(super) framework: Option<FrameworkId>,
    pub(super) shards: BTreeSet<(usize, usize)>,
    /// The settings say that these get no tests.
    pub(super) excluded: BTreeSet<FunctionId>,
    /// They say which errors are dismissed.
    pub(super) settings: Settings,
    pub(super) is_interrupted: bool,
    /// The folder gets every test, and not just those that add something.
    pub(super) is_wanted_whole: bool,
}

impl Offer {
    /// Each case is for another function, and the folder is to take it whatever it covers.
    pub fn of_cases(
        project: &Project,
        cases: Vec<(FunctionId, Case)>,
        options: &Options,
    ) -> Result<Self, Error> {
        let mut functions = BTreeMap::new();
        for (id, case) in cases {
            let edges = case.edges.iter().copied().map(EdgeId).filter(|_| case.error.is_none()).collect();
            let facts = reporting::with_one_test(project, id, &case)?;
            let mut record = FunctionRecord {
                is_hurried: true,
                is_requested: true,
                ..FunctionRecord::new(facts, [Some(case)])
            };
            record.visit_places(&mut |file, _| absolute(file));
            functions.insert(id, Held { record, edges });
        }
        let report = Report { seed: options.seed, sources: reporting::sources(project), ..Report::default() };
        Ok(Self { functions, report, settings: options.settings.clone(), ..Self::default() })
    }

    /// It takes the cases out of `generated`.
    pub fn of_run(
        project: &Project,
        generated: &mut Generated,
        options: &Options,
        framework: Option<FrameworkId>,
    ) -> Self {
        let module = project.module();
        let mut report = generated.report.clone();
        report.coverage.iter_mut().for_each(|coverage| absolute(&mut coverage.file));
        report.skipped.iter_mut().for_each(|skipped| absolute(&mut skipped.file));
        let mut functions = BTreeMap::new();
        let found = std::mem::take(&mut generated.cases).into_iter().zip(&generated.edges);
        for (facts, ((id, cases), all_edges)) in std::mem::take(&mut report.functions).into_iter().zip(found)
        {
            let passing = cases.iter().filter(|case| case.error.is_none());
            let mut edges: BTreeSet<_> = passing.flat_map(|case| &case.edges).copied().map(EdgeId).collect();
            if edges.is_empty() && options.all_paths {
                edges.extend(all_edges);
            }
            let mut record = FunctionRecord {
                contract: contract(module, id, &options.settings),
                is_hurried: generated.hurried.contains(&id),
                searches: Search::done(&facts, options)
                    .filter(|_| !generated.is_interrupted)
                    .into_iter()
                    .collect(),
                is_requested: options.all_paths || options.args.is_some(),
                ..FunctionRecord::new(facts, cases.into_iter().map(Some))
            };
            record.visit_places(&mut |file, _| absolute(file));
            functions.insert(id, Held { record, edges });
        }
        let is_excluded = |id: &FunctionId| {
            options.settings.functions.get(&module[*id].name).is_some_and(|own| own.skip)
                && options.functions.is_empty()
        };
        Self {
            functions,
            report,
            framework,
            shards: options.shard.into_iter().collect(),
            excluded: project.own.iter().copied().filter(is_excluded).collect(),
            settings: options.settings.clone(),
            is_interrupted: generated.is_interrupted,
            is_wanted_whole: false,
        }
    }
}

fn absolute(file: &mut String) {
    if Path::new(file).is_relative() && !file.is_empty() {
        *file = places::absolute(Path::new("."), &file);
    }
}

/// The fingerprint of the settings that say which calls of a function are valid.
fn contract(module: &Module, id: FunctionId, settings: &Settings) -> Option<String> {
    let describe = |settings: &Settings| {
        let own = settings.of(&module[id].name);
        let parameters = module[id].source.iter().flat_map(|source| &source.parameters);
        let names = parameters.flat_map(|parameter| type_names(&module.c_types, parameter.ty));
        let types: Vec<_> = names.filter_map(|name| settings.types.get(&name)).collect();
        format!(
            "{:?}",
            (own.args, own.shapes, own.globals, own.requires, own.lengths, own.setup, own.teardown, types)
        )
    };
    let given = describe(settings);
    (given != describe(&Settings::default())).then(|| fingerprint(given.as_bytes()))
}
