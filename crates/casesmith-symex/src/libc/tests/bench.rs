//! Builds the probes twice, and compares the two runs.

use std::ops::RangeInclusive;
use std::process::Command;
use std::sync::{Arc, OnceLock};

use casesmith_process::Limits;
use rand::{Rng, SeedableRng};

use crate::solver::{ByteSet, Restriction, Solver, SolverConfig};
use crate::term::{Model, Term, Var};
use crate::{
    Cut, End, Exploration, Harness, Input, InputId, InputObject, LibcSpec, Options, Path, Program, Role,
    Solvers,
};

const SOURCE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src/libc/tests/probes.c");
const TEXT_BYTES: usize = 64;
const OUT_BYTES: u64 = 1024;
pub const OUT: InputId = InputId(2);
/// Characters that mean something to some function.
const TELLING: &[u8] = b"0123456789abcfinpxzABEX+-.,:% \t\n\0\x80\xff";

/// `None` is a symbolic character.
pub struct Inputs {
    texts: [Vec<Option<u8>>; 2],
    n: RangeInclusive<i64>,
}

impl Inputs {
    pub fn symbolic(a: usize, b: usize, n: RangeInclusive<i64>) -> Self {
        Self { texts: [vec![None; a], vec![None; b]], n }
    }

    pub fn concrete(a: &str, n: i64) -> Self {
        Self { texts: [a.bytes().map(Some).collect(), Vec::new()], n: n..=n }
    }
}

pub struct Bench {
    program: Program,
    solvers: Solvers,
}

/// The native program's input, and the output that the model predicts.
type Run = (Vec<u8>, Vec<u8>);

impl Bench {
    pub fn get() -> Option<&'static Self> {
        static BENCH: OnceLock<Bench> = OnceLock::new();
        if !cfg!(all(target_env = "gnu", target_arch = "x86_64")) {
            casesmith_testkit::skip("the model is compared with glibc on x86-64");
            return None;
        }
        Some(BENCH.get_or_init(|| {
            let flags = ["-S", "-emit-llvm", "-O0", "-g", "-w", "-fno-builtin", SOURCE, "-o"];
            let folder = tempfile::tempdir().unwrap();
            let ir = folder.path().join("probes.ll");
            let compiled = casesmith_testkit::zig_cc().args(flags).arg(&ir).output().unwrap();
            assert!(compiled.status.success(), "{}", String::from_utf8_lossy(&compiled.stderr));
            let module = casesmith_llvm::read(&std::fs::read_to_string(ir).unwrap()).unwrap();
            Self {
                program: Program::new(Arc::new(module), &crate::Libc::new(&casesmith_testkit::zig_cc())),
                solvers: Solvers::new(SolverConfig::default()),
            }
        }))
    }

    pub fn check(&self, probe: &str, inputs: impl IntoIterator<Item = Inputs>) {
        let name = format!("probe_{probe}");
        let runs: Vec<Run> = inputs.into_iter().flat_map(|inputs| self.predict(&name, &inputs)).collect();
        let requests: Vec<u8> = runs.iter().flat_map(|run| run.0.clone()).collect();
        let answers = run_natively(&requests);
        assert_eq!(answers.len(), runs.len() * OUT_BYTES as usize, "{probe} crashed natively");
        for ((request, predicted), seen) in runs.iter().zip(answers.chunks(OUT_BYTES as usize)) {
            let Some(at) = predicted.iter().zip(seen).position(|(a, b)| a != b) else { continue };
            let show = |bytes: &[u8]| bytes.escape_ascii().to_string().replace("\\x00", "·");
            let near = at / 8 * 8..(at + 24).min(seen.len());
            let (request, predicted, seen) =
                (show(request), show(&predicted[near.clone()]), show(&seen[near]));
            panic!(
                "{request}\ndiffers in word {}:\nthe model gives   {predicted}\nthe library gives {seen}",
                at / 8
            );
        }
    }

    /// The rows of the functions and variables that the probes name.
    pub fn probed(&self) -> Vec<&'static LibcSpec> {
        let module = self.program.module();
        let names = module
            .functions
            .iter()
            .map(|function| &function.name)
            .chain(module.globals.iter().map(|global| &global.name));
        names.filter_map(|name| LibcSpec::of(name)).collect()
    }

    pub fn outcomes(&self, probe: &str, inputs: &Inputs) -> (Vec<Path>, Vec<Cut>) {
        self.explore(self.call(&format!("probe_{probe}"), inputs).0)
    }

    /// The harness, the terms of the two texts, and that of the number.
    fn call(&self, name: &str, inputs: &Inputs) -> (Harness, [Vec<Term>; 2], Term) {
        let mut harness = Harness::default();
        let texts = inputs.texts.each_ref().map(|text| {
            let term = |byte: &Option<u8>| {
                byte.map_or_else(|| harness.variable(8).into(), |byte| Term::constant(8, byte.into()))
            };
            text.iter().map(term).collect::<Vec<Term>>()
        });
        let (low, high) = (*inputs.n.start() as u128, *inputs.n.end() as u128);
        let n = if low == high { Term::constant(64, low) } else { harness.variable(64).into() };
        harness.assumptions.push(n.within(low, high));
        let [a, b] = texts.each_ref().map(|text| {
            let contents = (0..).zip(text.iter().cloned().map(Input::Scalar)).collect();
            Input::pointer_to(
                harness.add_object(InputObject { contents, ..InputObject::new("text", TEXT_BYTES as u64) }),
            )
        });
        let out = harness.add_object(InputObject::new("out", OUT_BYTES));
        let function = self.program.module().function_named(name).unwrap();
        harness.add_step(Role::Test, function, vec![a, b, Input::Scalar(n.clone()), Input::pointer_to(out)]);
        (harness, texts, n)
    }

    fn predict(&self, name: &str, inputs: &Inputs) -> Vec<Run> {
        let (harness, texts, n) = self.call(name, inputs);
        let variables = harness.variables.clone();
        let (paths, cuts) = self.explore(harness);
        let is_named =
            |cut: &Cut| ["C libraries differ", "on a few values"].iter().any(|why| cut.detail.contains(why));
        assert!(cuts.iter().all(is_named), "{name}: {cuts:?}");
        let mut runs = Vec::new();
        for path in paths {
            assert!(matches!(path.end, End::Returned), "{name}: {:?}", path.end);
            for model in models(&path, &variables, &inputs.n) {
                let padded =
                    |bytes: Vec<u8>, length| bytes.into_iter().chain(std::iter::repeat(0)).take(length);
                let text = |text: &Vec<Term>| {
                    padded(text.iter().map(|byte| byte.eval(&model) as u8).collect(), TEXT_BYTES)
                };
                let request = padded(name.into(), 32)
                    .chain(texts.iter().flat_map(text))
                    .chain((n.eval(&model) as u64).to_le_bytes());
                let out = path.after.object(path.input(OUT)).unwrap();
                let predicted = (0..OUT_BYTES)
                    .step_by(16)
                    .flat_map(|offset| out.read(offset, 16, &model).bits.to_le_bytes());
                runs.push((request.collect(), predicted.collect()));
            }
        }
        assert!(!runs.is_empty(), "{name} has no path");
        runs
    }

    fn explore(&self, harness: Harness) -> (Vec<Path>, Vec<Cut>) {
        let mut exploration = Exploration::new(&self.program, harness, Options::default()).unwrap();
        let mut paths = Vec::new();
        while !exploration.is_finished() {
            paths.extend(exploration.advance(&self.solvers, None));
        }
        (paths, exploration.summary().cuts.into_iter().map(|counted| counted.0).collect())
    }
}

/// The path's own model, and some that are pushed towards random values.
fn models(path: &Path, variables: &[Var], n: &RangeInclusive<i64>) -> Vec<Model> {
    let mut solver = Solver::new(SolverConfig::default());
    let mut random = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(path.steps);
    let mut models = vec![path.constraints.model()];
    for _ in 0..if variables.is_empty() { 0 } else { 6 } {
        let mut constraints = path.constraints.clone();
        for &variable in variables {
            let possible = constraints.byte_values(variable);
            let telling: Vec<u8> = TELLING.iter().copied().filter(|&byte| possible.contains(byte)).collect();
            let wish = if variable.width() == 8 {
                Restriction::Bytes(
                    variable,
                    ByteSet::only(
                        telling
                            .get(random.random_range(0..=telling.len()))
                            .copied()
                            .unwrap_or(random.random()),
                    ),
                )
            } else {
                let value = random.random_range(n.clone()) as u128;
                Restriction::Range(variable, value, value)
            };
            solver.restrict(&mut constraints, [wish]);
        }
        models.push(constraints.model());
    }
    models
}

fn run_natively(requests: &[u8]) -> Vec<u8> {
    static BINARY: OnceLock<std::path::PathBuf> = OnceLock::new();
    let binary = BINARY.get_or_init(|| {
        let binary = std::env::current_exe().unwrap().with_file_name("libc-probes");
        let flags = ["-DNATIVE", "-w", "-fno-builtin", "-rdynamic", SOURCE, "-lm", "-ldl", "-o"];
        assert!(
            Command::new(casesmith_testkit::required("cc"))
                .args(flags)
                .arg(&binary)
                .status()
                .unwrap()
                .success()
        );
        binary
    });
    casesmith_process::run(&mut Command::new(binary), requests, &Limits::default()).unwrap().stdout
}
