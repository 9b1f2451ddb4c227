//! The scenarios that are planned for a sample, for a reviewer to read.

use std::collections::BTreeMap;
use std::fmt::Write;

use casesmith_cmodel::call_graph::CallGraph;
use casesmith_cmodel::compile::{Build, Source};
use casesmith_cmodel::toolchain::Compiler;
use casesmith_cplan::api::ApiModel;
use casesmith_cplan::settings::Settings;
use casesmith_cplan::{Planner, Scenario, declared};
use casesmith_llvm::{FunctionId, Module};
use casesmith_symex::{Callee, Role};

fn describe(module: &Module, scenario: &Scenario) -> String {
    let mut text = format!("{}({})\n", module[scenario.function].name, scenario.shapes);
    assert_eq!(scenario.steps.len(), scenario.harness.steps.len());
    for step in scenario.harness.steps.iter().filter(|step| step.role != Role::Precondition) {
        let name = match &step.callee {
            Callee::Function(id) => &module[*id].name,
            Callee::Library(name) => name,
        };
        let _ = writeln!(text, "    {:?}: {name}", step.role);
    }
    for object in &scenario.objects {
        let declaration =
            module.c_types.declare(object.element, &format!("{}[{}]", object.name, object.count));
        let marks = [(object.is_output, ", an output"), (object.size_is_guessed, ", a guess")];
        let marks: String = marks.iter().filter(|mark| mark.0).map(|mark| mark.1).collect();
        let _ = writeln!(text, "    {declaration}{marks}");
    }
    text
}

#[test]
fn scenarios() {
    let compiler = Compiler::find(Some(&casesmith_testkit::required("python3"))).unwrap();
    let sources = [Source { path: "tests/sample.c".into(), flags: Vec::new() }];
    let mut build = Build::new(&compiler, &sources).unwrap();
    let module = build.link().unwrap();
    let declarations = declared::find(&module, |file| module.files[file.index()].ends_with("sample.c"));
    let probes: String =
        declarations.iter().flat_map(declared::Declaration::probes).map(|probe| probe.1).collect();
    build.append(0, &probes).unwrap();
    let module = build.link().unwrap();

    let place = |id: FunctionId| module[id].source.as_ref().map(|source| source.location);
    let is_own =
        |&id: &_| place(id).is_some_and(|place| module.files[place.file.index()].ends_with("sample.c"));
    let mut own: Vec<_> = module.function_ids().filter(is_own).collect();
    own.sort_by_key(|&id| place(id).map(|place| place.line));
    let (graph, settings, preconditions) = (CallGraph::of(&module), Settings::default(), BTreeMap::new());
    let sizes = declared::resolve(&module, &declarations);
    let api = ApiModel::learn(&module, &graph, &own, &build.preprocess().unwrap(), &settings);
    let planner = Planner {
        module: &module,
        graph: &graph,
        api: &api,
        preconditions: &preconditions,
        declared_sizes: &sizes,
    };
    let first = own.iter().map(|&function| {
        let settings = settings.of(&module[function].name);
        let variant = &planner.first_variants(function, &settings, false)[0];
        describe(&module, &planner.plan(function, &settings, variant).unwrap())
    });
    insta::assert_snapshot!(first.collect::<Vec<_>>().join("\n"));
}
