//! The files that are written for a small project, for a reviewer to read. Its functions leave nothing to choose,
//! so the files don't depend on the solver.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use casesmith_cemit::{Names, Preprocessing, Suite, Writer, build_files, frameworks};
use casesmith_cmodel::compile::Source;
use casesmith_cmodel::toolchain::{Compiler, SmtSolver};
use casesmith_cnative::{Bench, Instrument, NativeCompiler};
use casesmith_cplan::settings::Settings;
use casesmith_ctest::pipeline::{self, FuzzOptions, Options, Project};
use casesmith_symex::Budgets;
use casesmith_symex::solver::SolverConfig;

#[test]
fn files() {
    let python = casesmith_testkit::required("python3");
    let clang = Compiler::find(Some(&python)).unwrap();
    let sources = [("price.c", &[][..]), ("basket.c", &["-DSTART=20".to_owned()])]
        .map(|(name, flags)| Source { path: format!("tests/shop/{name}").into(), flags: flags.to_vec() });
    let project = Project::compile(clang.clone(), sources.to_vec(), &Settings::default()).unwrap();
    let native = NativeCompiler::find(None, None, Some(&python)).unwrap();
    let bench = Bench::new(native, None, Duration::from_mins(5)).unwrap();
    let tools = [Instrument::Sanitizers, Instrument::UndefinedBehaviour];
    if !tools.into_iter().any(|tool| bench.offers(bench.own(tool)).unwrap()) {
        return casesmith_testkit::skip(
            "the C compiler has no sanitizer's runtime to confirm the error with",
        );
    }
    let options = Options {
        covered: Vec::new(),
        watcher: None,
        share: 1.0,
        functions: ["price_with_tax", "price_each"].map(String::from).into(),
        with_statics: false,
        args: None,
        settings: Settings::default(),
        all_paths: false,
        time: None,
        seed: 0,
        shard: None,
        readable: casesmith_readable::Options::default(),
        solver: SolverConfig {
            program: SmtSolver::find(Some(&python)).unwrap().program,
            ..SolverConfig::default()
        },
        budgets: Budgets::default(),
        malloc_may_fail: false,
        null_pointers: false,
        leaks: false,
        fuzzing: FuzzOptions::default(),
        bench: &bench,
        cpp_units: BTreeSet::new(),
        stop: &Arc::default(),
    };
    let generated =
        pipeline::generate(&project, &options, &BTreeSet::new(), Instant::now(), &|_| ()).unwrap();
    assert!(generated.report.functions.iter().all(|function| function.mispredictions.is_empty()));

    let functions: Vec<_> = generated.cases.iter().map(|(function, cases)| (*function, &cases[..])).collect();
    let preprocessing = &Preprocessing::of(&sources);
    for framework in frameworks::ALL {
        let names = &Names::default();
        let suite = Suite {
            module: project.module(),
            sources: &sources,
            functions: &functions,
            framework,
            clang: &clang,
            preprocessing,
            names,
        };
        let [output] = &Writer::new(&suite, "tests/samples".as_ref()).outputs().unwrap()[..] else {
            panic!()
        };
        let builds = build_files(std::slice::from_ref(&output.entry));
        let all = output.files.iter().chain(builds.iter().map(|(name, text)| (name, text)));
        // Only the test file differs much between frameworks.
        let shown = all.filter(|(name, _)| framework == frameworks::ALL[0] || name.starts_with("test_"));
        let texts: Vec<_> = shown.map(|(name, text)| format!("==> {name}\n{text}")).collect();
        insta::assert_snapshot!(framework.name(), texts.join("\n"));
    }
}
