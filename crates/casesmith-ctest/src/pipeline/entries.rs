//! Chooses the functions that the tests call.

use std::collections::BTreeSet;

use casesmith_cplan::api::type_names;
use casesmith_cplan::settings::{self, Settings};
use casesmith_llvm::{Body, Function, FunctionId, Instruction, Op, Symbol};

use super::{Error, Options, Project};

/// The named functions, or else the public ones and the private ones that no other runs.
///
/// A private function may rely on its callers for valid arguments, so by default it is tested through them.
pub fn choose(project: &Project, options: &Options) -> Result<Vec<FunctionId>, Error> {
    if !options.functions.is_empty() {
        let named =
            options.functions.iter().map(|name| named(project, name)).collect::<Result<Vec<_>, _>>()?;
        return Ok(distinct(project, named.into_iter().flatten()));
    }
    let module = project.module();
    let mut offered = offered(project);
    let main = offered.iter().copied().find(|&id| module[id].name == "main");
    let is_driver = |main: &FunctionId| {
        project.graph.reach([*main]).functions.iter().any(|&id| module[id].name.starts_with("klee_"))
    };
    if let Some(driver) = main.filter(is_driver) {
        return Ok(vec![driver]);
    }
    let is_set = |id: FunctionId| options.settings.functions.contains_key(&module[id].name);
    let has_others = offered.len() > 1;
    offered.retain(|&id| {
        let is_skipped = options.settings.functions.get(&module[id].name).is_some_and(|own| own.skip);
        let runs_by_itself = has_others && module[id].name == "main" || module.constructors.contains(&id);
        !is_skipped && (!runs_by_itself || is_set(id))
    });

    // In a library of one header every function is `static`, and none is the less public for being reused.
    let is_header = |id: FunctionId| {
        project
            .place(id)
            .is_some_and(|place| module.files[place.file.index()].extension().is_some_and(|end| end == "h"))
    };
    let has_public = offered.iter().any(|&id| !module[id].is_static);
    let is_root = |id: FunctionId| {
        let is_public = project.api.is_public(id) && (!module[id].is_static || is_header(id));
        let given = options.settings.functions.get(&module[id].name).map(|own| own.public != Some(false));
        options.with_statics
            || given.unwrap_or(is_public || is_handler(project, id) || !has_public && is_header(id))
    };
    let mut chosen: BTreeSet<_> = offered.iter().copied().filter(|&id| is_root(id)).collect();
    let mut reached: BTreeSet<_> = project.graph.run_by(module, chosen.iter().copied()).into_iter().collect();
    for id in project.graph.reach(offered.iter().copied()).functions.into_iter().rev() {
        if offered.contains(&id) && !reached.contains(&id) {
            chosen.insert(id);
            reached.extend(project.graph.run_by(module, [id]));
        }
    }
    offered.retain(|id| chosen.contains(id));
    if offered.is_empty() { Err(Error::NoFunctions) } else { Ok(offered) }
}

/// Whether it is a private function of firmware that nothing calls by name. An interrupt runs it, or a transfer's end.
pub fn is_handler(project: &Project, function: FunctionId) -> bool {
    let module = project.module();
    let calls_it = |instruction: &Instruction| matches!(&instruction.op, Op::Call(call) if call.callee.symbols() == [Symbol::Function(function)]);
    let mut code = module.functions.iter().filter_map(Function::body).flat_map(Body::instructions);
    module[function].is_static && module.is_bare_metal() && !code.any(calls_it)
}

/// The functions of the sources. If the sources only include headers, those of the headers.
pub fn offered(project: &Project) -> Vec<FunctionId> {
    let has_own = project.testable().any(|id| project.is_in_source(id));
    distinct(project, project.testable().filter(|&id| !has_own || project.is_in_source(id)))
}

/// Each source has its own copy of a header's `static` function, and one copy is enough.
fn distinct(project: &Project, functions: impl Iterator<Item = FunctionId>) -> Vec<FunctionId> {
    let mut seen = BTreeSet::new();
    functions.filter(|&id| seen.insert((project.place(id), &project.module()[id].name))).collect()
}

fn named(project: &Project, name: &str) -> Result<Vec<FunctionId>, Error> {
    let module = project.module();
    let found: Vec<_> = project.testable().filter(|&id| module[id].name == name).collect();
    if !found.is_empty() {
        return Ok(found);
    }
    let hint = match module.function_named(name) {
        Some(_) => "; they only declare it, so add the file that defines it".into(),
        None => casesmith_text::did_you_mean(name, project.own.iter().map(|&id| module[id].name.as_str())),
    };
    Err(Error::UnknownFunction { name: name.into(), hint })
}

/// One settings file may serve many sources, so only a name that is close to one of these draws a warning.
pub fn misspelt_settings(project: &Project, settings: &Settings) -> Vec<String> {
    if settings.functions.is_empty() && settings.types.is_empty() {
        return Vec::new();
    }
    let module = project.module();
    let functions: BTreeSet<_> = module.functions.iter().map(|function| function.name.clone()).collect();
    let parameters =
        project.own.iter().filter_map(|&id| module[id].source.as_ref()).flat_map(|source| &source.parameters);
    let types: BTreeSet<_> =
        parameters.flat_map(|parameter| type_names(&module.c_types, parameter.ty)).collect();
    let check = |table: &str, name: &String, known: &BTreeSet<String>| {
        let tagged = known.get(&format!("struct {name}")).map(String::as_str);
        let meant = tagged
            .or_else(|| casesmith_text::nearest(name, known.iter().map(String::as_str)))
            .filter(|_| !known.contains(name))?;
        Some(format!("[{table}.{name}] in {} matches nothing; did you mean `{meant}`?", settings::FILE_NAME))
    };
    let of_functions = settings.functions.keys().filter_map(|name| check("functions", name, &functions));
    of_functions.chain(settings.types.keys().filter_map(|name| check("types", name, &types))).collect()
}
