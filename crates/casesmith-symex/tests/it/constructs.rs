//! Each function of `constructs.c` reaches exactly the results and errors that its comment lists.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::process::Command;

use casesmith_symex::term::Model;
use casesmith_symex::{Exploration, Harness, Input, Options, Program, replay};

use crate::support::{self, STRING_LENGTH};

const SOURCE: &str = include_str!("constructs.c");

/// Each function's name, with the words of the comment `/* gives ... */` above it.
fn cases() -> impl Iterator<Item = (&'static str, BTreeSet<String>)> {
    SOURCE.split("\n/* gives ").skip(1).map(|case| {
        let (outcomes, rest) = case.split_once(" */\nint ").unwrap();
        (rest.split_once('(').unwrap().0, outcomes.split(' ').map(String::from).collect())
    })
}

fn native_call(program: &Program, name: &str, harness: &Harness, model: &Model) -> String {
    let module = program.module();
    let parameters = &module[module.function_named(name).unwrap()].source.as_ref().unwrap().parameters;
    let arguments = harness.steps[0].arguments.iter().zip(parameters).map(|(input, parameter)| match input {
        Input::Scalar(term) => {
            let (bits, ty) = (term.eval(model), module.c_types.spell(parameter.ty));
            format!(
                "((union {{ unsigned long bits[2]; {ty} value; }}){{{{{}u, {}u}}}}).value",
                bits as u64,
                bits >> 64
            )
        }
        Input::Pointer { object, .. } => {
            let byte = |(_, input): &(u64, Input)| match input {
                Input::Scalar(term) => term.eval(model).to_string(),
                _ => unreachable!(),
            };
            let bytes: Vec<_> = harness.objects[object.0].contents.iter().map(byte).collect();
            format!("(char[{}]){{{}}}", STRING_LENGTH + 1, bytes.join(", "))
        }
        _ => unreachable!(),
    });
    format!("{name}({})", arguments.collect::<Vec<_>>().join(", "))
}

fn check(clang: Command) {
    let (program, solvers, options) =
        (support::compile_with(clang, SOURCE), support::solvers(), Options::default());
    let (mut wrong, mut native) = (Vec::new(), String::new());
    for (name, expected) in cases() {
        let harness = support::harness(&program, name);
        let mut exploration = Exploration::new(&program, harness.clone(), options.clone()).unwrap();
        let paths = support::finish(&mut exploration, &solvers);
        let mut found = BTreeSet::new();
        for path in &paths {
            let model = path.constraints.model();
            let again = replay(&program, &harness, &options, &model).unwrap();
            if (again.route, support::result(&again)) != (path.route, support::result(path)) {
                wrong.push(format!(
                    "{} replays as {:?}",
                    native_call(&program, name, &harness, &model),
                    again.end
                ));
            }
            found.extend(support::fault(path).map(|fault| fault.kind.to_string()));
            if let Some(result) = support::result(path) {
                found.insert(result.to_string());
                let call = native_call(&program, name, &harness, &model);
                writeln!(native, "    if ({call} != {result}) puts(\"{call} is not {result}\");").unwrap();
            }
        }
        let cuts = exploration.summary().cuts;
        if found != expected || !cuts.is_empty() {
            wrong.push(format!("{name} gives {found:?}, with {:?} and {cuts:?}", support::errors(&paths)));
        }
    }
    let printed =
        support::run_natively(&format!("{SOURCE}\n#include <stdio.h>\nint main(void) {{\n{native}}}\n"));
    wrong.extend(printed.lines().map(|line| format!("natively, {line}")));
    assert!(cases().count() > 50 && wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn with_the_clang_of_zig() {
    check(casesmith_testkit::zig_cc());
}

#[test]
fn with_the_oldest_supported_clang() {
    if let Some(clang) = casesmith_testkit::optional("clang-15") {
        check(Command::new(clang));
    }
}
