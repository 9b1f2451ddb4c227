use std::time::{Duration, Instant};

use casesmith_llvm::{Definition, Module, read};
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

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

/// Set `CASESMITH_FUZZ_SECONDS` for a longer run.
#[test]
fn damaged_ir_is_refused_or_well_formed() {
    let text = sample_ir(casesmith_testkit::zig_cc());
    let pieces: Vec<_> = text.split_inclusive([' ', '\n', '(', ',', '!', '%']).collect();
    let extremes =
        ["0", "-1 ", "i0 ", "18446744073709551615 ", "\"", "\\", "é", "\n", "}", "<", "null", "[0 x "];
    let seconds = std::env::var("CASESMITH_FUZZ_SECONDS").map_or(0, |seconds| seconds.parse().unwrap());
    let end = Instant::now() + Duration::from_secs(seconds);
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let (mut rounds, mut spoiled, mut sound) = (0, 0, 0);
    while rounds < 300 || Instant::now() < end {
        rounds += 1;
        let mut damaged = pieces.clone();
        for _ in 0..random.random_range(1..40) {
            let source = if random.random() { &pieces[..] } else { &extremes[..] };
            let at = random.random_range(0..damaged.len() - 3);
            damaged.splice(at..at + random.random_range(0..3), source.choose(&mut random).copied());
        }
        for function in read(&damaged.concat()).iter().flat_map(|module| &module.functions) {
            spoiled += usize::from(matches!(function.definition, Definition::Unreadable(_)));
            let Some(body) = function.body() else { continue };
            sound += 1;
            let mut targets = body.blocks.iter().flat_map(|block| block.terminator().successors());
            assert!(targets.all(|target| target.index() < body.blocks.len()));
            assert!(
                body.instructions()
                    .filter_map(|step| step.result)
                    .all(|result| result.0 < body.register_count)
            );
        }
    }
    assert!(spoiled > 100 && sound > 100, "{spoiled} spoiled, {sound} sound");
}
