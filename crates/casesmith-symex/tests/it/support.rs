//! Compiles C for the executor and natively, and makes simple harnesses.

use std::process::Command;
use std::sync::{Arc, LazyLock};

use casesmith_symex::solver::SolverConfig;
use casesmith_symex::term::{Term, to_signed};
use casesmith_symex::{
    End, Exploration, Fault, Harness, Input, InputId, InputObject, Libc, Options, Path, Program, Role,
    Solvers, Summary,
};

/// The symbolic characters of a string parameter.
pub const STRING_LENGTH: u64 = 3;

fn run(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

pub fn compile(source: &str) -> Program {
    compile_with(casesmith_testkit::zig_cc(), source)
}

pub fn compile_with(mut clang: Command, source: &str) -> Program {
    static LIBC: LazyLock<Arc<Libc>> = LazyLock::new(|| Libc::new(&casesmith_testkit::zig_cc()));
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("sample.c"), source).unwrap();
    clang.args(["-w", "-S", "-emit-llvm", "-O0", "-g", "-ffp-contract=off", "-fno-stack-protector"]);
    clang.args([
        "-fsanitize=shift,array-bounds,vla-bound",
        "-fsanitize-trap=shift,array-bounds,vla-bound",
        "-Xclang",
        "-disable-llvm-passes",
    ]);
    run(clang.args(["sample.c", "-o", "sample.ll"]).current_dir(&folder));
    let ir = std::fs::read_to_string(folder.path().join("sample.ll")).unwrap();
    Program::new(Arc::new(casesmith_llvm::read(&ir).unwrap()), &LIBC)
}

/// What a C program prints when the system's compiler builds it.
pub fn run_natively(source: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("main.c"), source).unwrap();
    let mut cc = Command::new(casesmith_testkit::required("cc"));
    run(cc
        .args(["-w", "-O0", "-ffp-contract=off", "main.c", "-o", "main", "-lm", "-latomic"])
        .current_dir(&folder));
    run(&mut Command::new(folder.path().join("main")))
}

pub fn symbolic_string(harness: &mut Harness, name: &str, length: u64) -> InputId {
    let mut object = InputObject::new(name, length + 1);
    object.contents = (0..length).map(|offset| (offset, Input::Scalar(harness.variable(8).into()))).collect();
    harness.add_object(object)
}

/// Calls a function with a variable for each number and a short string for each pointer.
pub fn harness(program: &Program, name: &str) -> Harness {
    let (module, mut harness) = (program.module(), Harness::default());
    let function = module.function_named(name).unwrap_or_else(|| panic!("there is no `{name}`"));
    let mut arguments = Vec::new();
    for parameter in &module[function].source.as_ref().unwrap().parameters {
        arguments.push(match module.c_types.pointee(parameter.ty) {
            Some(_) => Input::pointer_to(symbolic_string(&mut harness, &parameter.name, STRING_LENGTH)),
            None => Input::Scalar(harness.variable(8 * module.c_types.size_of(parameter.ty) as u32).into()),
        });
    }
    harness.add_step(Role::Test, function, arguments);
    harness
}

pub fn solvers() -> Solvers {
    // A busy machine must not turn a test's hard query into a cut.
    Solvers::new(SolverConfig { query_time: std::time::Duration::from_mins(2), ..SolverConfig::default() })
}

pub fn finish(exploration: &mut Exploration, solvers: &Solvers) -> Vec<Path> {
    let mut paths = Vec::new();
    while !exploration.is_finished() {
        paths.extend(exploration.advance(solvers, None));
    }
    paths
}

pub fn explore_with(program: &Program, harness: Harness, options: Options) -> (Vec<Path>, Summary) {
    let mut exploration = Exploration::new(program, harness, options).unwrap();
    (finish(&mut exploration, &solvers()), exploration.summary())
}

pub fn explore(program: &Program, name: &str) -> (Vec<Path>, Summary) {
    explore_with(program, harness(program, name), Options::default())
}

/// What the last step that returns a number returned.
pub fn result_term(path: &Path) -> Option<Term> {
    let result = path.results.iter().flatten().last().filter(|_| matches!(path.end, End::Returned))?;
    Some(result.term(0, result.size.as_const()? as u32))
}

pub fn result(path: &Path) -> Option<i128> {
    result_term(path).map(|term| to_signed(path.constraints.eval(&term), term.width()))
}

/// Sorted, and each once.
pub fn results(paths: &[Path]) -> Vec<i128> {
    paths.iter().filter_map(result).collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}

pub fn fault(path: &Path) -> Option<&Fault> {
    match &path.end {
        End::Error(fault) => Some(fault),
        _ => None,
    }
}

/// Each error as `kind at line: message`. Sorted, and each once.
pub fn errors(paths: &[Path]) -> Vec<String> {
    let describe = |path: &Path| {
        let fault = fault(path)?;
        let message = fault.message.render(&path.constraints.model());
        Some(format!("{} at {}: {message}", fault.kind, fault.location().map_or(0, |place| place.line)))
    };
    paths.iter().filter_map(describe).collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}
