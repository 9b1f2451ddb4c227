use casesmith_llvm::{Definition, Module, read};
use casesmith_testkit::fuzz::Fuzzer;

use crate::sample_ir;

fn failure(module: &Module, name: &str) -> Option<String> {
    match &module[module.function_named(name).unwrap()].definition {
        Definition::Unreadable(error) => Some(error.to_string()),
        _ => None,
    }
}

#[test]
fn unknown_ir_spoils_only_its_function() {
    let text = "@huge = global i256 0\n\
        define void @odd() {\n  %1 = teleport i32 0\n  ret void\n}\n\
        define ptr @user() {\n  ret ptr @huge\n}\n\
        define void @cut() {\n  %1 = alloca i8\n\
        define void @fine() {\n  ret void\n}\n";
    let module = read(text).unwrap();
    assert_eq!(
        failure(&module, "odd").unwrap(),
        "line 3, column 8 of the IR: unknown instruction `teleport`"
    );
    assert_eq!(
        failure(&module, "user").unwrap(),
        "line 1, column 16 of the IR: integers are supported up to 128 bits"
    );
    assert!(failure(&module, "cut").unwrap().contains("terminator"));
    assert_eq!(failure(&module, "fine"), None);
}

#[test]
fn endless_nesting_is_refused() {
    let deep = format!("@g = global {}i8\n", "[1 x ".repeat(100_000));
    for text in [&deep, "%t = type { %t }\n@g = global %t zeroinitializer\n"] {
        let error = read(text).unwrap().globals[0].unreadable.clone().unwrap();
        assert!(error.message.contains("nests more than"), "{error}");
    }
}

#[test]
fn fuzzed_ir_is_refused_or_well_formed() {
    let text = sample_ir(casesmith_testkit::zig_cc());
    let scraps =
        &["i0 ", "i128 ", "}", "{ ", "<", "(", "null", "[0 x ", "[9 x ", "!{", "!0", "%0", "label %", ", "];
    Fuzzer { samples: &[text.as_bytes()], scraps, cases: 400 }.run(|input| {
        let module = read(&String::from_utf8_lossy(&input.bytes)).map_err(|error| error.to_string())?;
        for body in module.functions.iter().filter_map(|function| function.body()) {
            let mut targets = body.blocks.iter().flat_map(|block| block.terminator().successors());
            assert!(targets.all(|target| target.index() < body.blocks.len()));
            let mut results = body.instructions().filter_map(|step| step.result);
            assert!(results.all(|result| result.0 < body.register_count));
        }
        let spoiled = module.functions.iter().find_map(|function| match &function.definition {
            Definition::Unreadable(error) => Some(error.to_string()),
            _ => None,
        });
        spoiled.map_or(Ok(String::new()), Err)
    });
}
