//! Random C gives the same results in the executor as natively.
//!
//! One input is a symbolic byte, so every value can be tried: each must satisfy exactly one path, and that path's
//! result must be the native one. `DIFFERENTIAL_SEEDS=100..200` runs other batches.

use std::fmt::Write;

use casesmith_symex::term::{Model, Term};
use casesmith_symex::{Exploration, Harness, Input, Options, Program, Role, replay};

use crate::random_c::{PRELUDE, Writer};
use crate::support;

const FUNCTIONS: usize = 30;

fn check_function(program: &Program, name: &str, y: u64, expected: &[u128]) -> Result<(), String> {
    let (mut harness, options) = (Harness::default(), Options::default());
    let (x, wide) = (harness.variable(8), harness.variable(64));
    // As a variable with one value, `y` makes wide terms of what would otherwise be folded at once.
    let constant = Term::constant(64, y.into());
    harness.assumptions.push(constant.equals(&wide.into()));
    let arguments = vec![
        Input::Scalar(x.into()),
        Input::Scalar(if y.is_multiple_of(2) { constant } else { wide.into() }),
    ];
    harness.add_step(Role::Test, program.module().function_named(name).unwrap(), arguments);
    let mut exploration = Exploration::new(program, harness.clone(), options.clone()).unwrap();
    let paths = support::finish(&mut exploration, &support::solvers());
    let conditions: Vec<_> = paths.iter().map(|path| path.constraints.terms()).collect();
    for (value, &expected) in (0..).zip(expected) {
        let mut model = Model::default();
        model.set(x, value);
        model.set(wide, y.into());
        let concrete = replay(program, &harness, &options, &model).unwrap();
        let taken = paths
            .iter()
            .zip(&conditions)
            .filter(|(_, terms)| terms.iter().all(|term| term.eval(&model) == 1));
        let outcome = |path| (support::result_term(path).map(|term| term.eval(&model)), path.route);
        let found: Vec<_> = taken.map(|(path, _)| path).chain([&concrete]).map(outcome).collect();
        if found != [(Some(expected), concrete.route); 2] {
            let (errors, cuts) = (support::errors(&paths), exploration.summary().cuts);
            return Err(format!(
                "for x = {value}, y = {y}: {expected} natively, but {found:?} {errors:?} {cuts:?}"
            ));
        }
    }
    Ok(())
}

fn check_batch(seed: u64) {
    let mut writer = Writer::new(seed);
    let functions: Vec<_> = (0..FUNCTIONS).map(|index| writer.function(&format!("f{index}"))).collect();
    let source = PRELUDE.to_owned() + &functions.concat();
    let y = |index: usize| (seed << 8 | index as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (index % 4 * 20);
    let mut main = String::new();
    for index in 0..FUNCTIONS {
        writeln!(main, "for (int x = 0; x < 256; x++) printf(\"%llu\\n\", f{index}(x, {}u));", y(index))
            .unwrap();
    }
    let printed =
        support::run_natively(&format!("{source}#include <stdio.h>\nint main(void) {{\n{main}}}\n"));
    let native: Vec<u128> = printed.lines().map(|line| line.parse().unwrap()).collect();
    assert_eq!(native.len(), 256 * FUNCTIONS);
    let program = support::compile(&source);
    for (index, expected) in native.chunks(256).enumerate() {
        if let Err(difference) = check_function(&program, &format!("f{index}"), y(index), expected) {
            panic!("seed {seed}: {difference}\n{}", functions[index]);
        }
    }
}

#[test]
fn random_functions_agree_with_native_runs_on_every_input() {
    let seeds = std::env::var("DIFFERENTIAL_SEEDS").unwrap_or_else(|_| "0..2".into());
    let (first, end) = seeds.split_once("..").unwrap();
    (first.parse().unwrap()..end.parse().unwrap()).for_each(check_batch);
}
