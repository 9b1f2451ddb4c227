//! Where there is no sandbox, keeps the code that could do harm from running.

use std::collections::BTreeMap;

use casesmith_cemit::case::Case;
use casesmith_cemit::probe;
use casesmith_cnative::Bench;
use casesmith_llvm::{Definition, FunctionId, Symbol};

use crate::pipeline::Project;

#[derive(Default)]
pub struct Safety<'a> {
    /// Why there is no sandbox.
    lack: String,
    /// For the name of each function that could do harm, how it could. Empty in a sandbox.
    dangers: BTreeMap<&'a str, String>,
    /// How constructors and destructors could, which run in every program.
    of_every_program: Option<String>,
    names: Vec<&'a str>,
}

impl<'a> Safety<'a> {
    pub fn new(project: &'a Project, bench: &Bench) -> Self {
        let Some(lack) = bench.lack_of_sandbox() else { return Self::default() };
        let module = project.module();
        let danger = |root: FunctionId| {
            project.graph.reach([root]).functions.into_iter().find_map(|id| {
                let name = &module[id].name;
                match module[id].definition {
                    Definition::Unreadable(_) => Some(format!("`{name}`, which casesmith can't read")),
                    _ if module[id].unit < project.sources.len() && module[id].body().is_some() => None,
                    _ => casesmith_cemit::does_harm(name).then(|| format!("`{name}`")),
                }
            })
        };
        let tables = (0..).map(casesmith_llvm::GlobalId).zip(&module.globals);
        let tables = tables.filter(|(_, global)| global.name.starts_with("llvm.global_"));
        let mut automatic = tables.flat_map(|(id, _)| project.graph.named_by(Symbol::Global(id)));
        Self {
            lack: lack.to_string(),
            dangers: module
                .function_ids()
                .filter_map(|id| Some((module[id].name.as_str(), danger(id)?)))
                .collect(),
            of_every_program: automatic.find_map(|&symbol| match symbol {
                Symbol::Function(id) => danger(id),
                Symbol::Global(_) => None,
            }),
            names: module.functions.iter().map(|function| function.name.as_str()).collect(),
        }
    }

    /// Why the case must not run, if it must not.
    pub fn objection(&self, function: FunctionId, case: &Case) -> Option<String> {
        let own = *self.names.get(function.index())?;
        let mut called = [own].into_iter().chain(probe::needed_names(case));
        let danger =
            self.of_every_program.as_ref().or_else(|| called.find_map(|name| self.dangers.get(name)))?;
        Some(format!("it can reach {danger}, and {}", self.lack))
    }
}
