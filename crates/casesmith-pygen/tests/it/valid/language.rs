//! Programs are valid, varied and of the right size.

use std::collections::{BTreeMap, BTreeSet};

use casesmith_choice::Source;
use casesmith_pygen::{Feature, FeatureSet, Layout, Options, Start, Version, is_identifier_character, valid};
use serde_json::json;

use super::{ask, compile, interpreters, options, programs, tools_interpreter};

#[test]
fn every_version_accepts_its_programs_and_sees_every_class() {
    for (version, python) in interpreters() {
        let defaults = Options::new(version);
        let mut all = programs(&defaults, 0..250);
        all.extend(programs(&Options { start: Start::Eval, ..defaults.clone() }, 0..25));
        all.extend(programs(&Options { start: Start::Single, ..defaults.clone() }, 0..25));
        all.extend(programs(&Options { layout: Layout::Plain, ..defaults.clone() }, 0..10));
        all.extend(programs(&Options { with: FeatureSet::available(version), ..defaults }, 0..40));
        let seen: BTreeSet<_> = compile(&python, &all).into_iter().flat_map(|facts| facts.classes).collect();
        let known: BTreeMap<String, Vec<String>> = ask(&python, "ast_classes", &json!(null));
        let missing: Vec<_> = known.keys().filter(|class| !seen.contains(*class)).collect();
        assert!(missing.is_empty(), "Python {version} never saw {missing:?}");
    }
}

/// With few features left, the ones that have rules in common meet often.
#[test]
fn rules_hold_where_features_crowd_together() {
    use Feature as F;
    let crowds: [&[Feature]; 3] = [
        &[
            F::Def,
            F::Class,
            F::Global,
            F::Nonlocal,
            F::Assign,
            F::AnnotatedAssign,
            F::MagicName,
            F::TypeParameter,
            F::Try,
        ],
        &[
            F::Def,
            F::Async,
            F::Await,
            F::Yield,
            F::Return,
            F::Class,
            F::Comprehension,
            F::Generator,
            F::Walrus,
            F::Lambda,
        ],
        &[
            F::Def,
            F::Async,
            F::For,
            F::With,
            F::Try,
            F::ExceptStar,
            F::Break,
            F::Tuple,
            F::Comprehension,
            F::DeepNesting,
        ],
    ];
    for (version, python) in interpreters() {
        let mut all = Vec::new();
        for crowd in crowds {
            let with = FeatureSet::of(crowd) & FeatureSet::available(version);
            all.extend(programs(
                &Options { with, without: FeatureSet::ALL - with, ..Options::new(version) },
                0..50,
            ));
        }
        compile(&python, &all);
    }
}

/// Python 3.12 and 3.13 decode what a debug field shows, so `f"{b'\u'=}"` must not be written for them.
#[test]
fn debug_fields_and_odd_escapes_go_together() {
    use Feature as F;
    let with =
        FeatureSet::of(&[F::FString, F::Bytes, F::DebugField, F::FreeField, F::Escape, F::DeprecatedEscape]);
    for (version, python) in interpreters().filter(|(version, _)| version.at_least(12)) {
        let all =
            programs(&Options { with, without: FeatureSet::ALL - with, ..Options::new(version) }, 0..600);
        compile(&python, &all);
    }
}

#[test]
fn some_modules_hold_only_layout() {
    let bare = programs(&options("3.13"), 0..2000).into_iter().filter(|program| program.nodes == 1);
    assert!(bare.filter(|program| !program.text().is_empty()).count() > 0);
}

#[test]
fn any_bytes_give_a_valid_program() {
    let (version, python) = tools_interpreter();
    let options = Options::new(version);
    let constant = [0, 1, 0x55, 0x80, 0xc0, 0xfe, 0xff].map(|byte| vec![byte; 2000]);
    let random = (0..60).map(|seed| {
        let mut source = Source::random(seed);
        (0..source.below(1500)).map(|_| source.below(256) as u8).collect()
    });
    let all: Vec<_> = constant
        .into_iter()
        .chain(random)
        .map(|data| valid::generate(&mut Source::bytes(data), &options))
        .collect();
    assert_eq!(all[0].text(), "");
    compile(&python, &all);
}

#[test]
fn sizes_are_near_what_was_asked_for() {
    let (version, python) = tools_interpreter();
    let mean = |size, start, count| {
        let facts = compile(&python, &programs(&Options { size, start, ..Options::new(version) }, 0..count));
        facts.iter().map(|facts| facts.nodes).sum::<usize>() / facts.len()
    };
    assert!((85..=115).contains(&mean(None, Start::File, 400)));
    assert!((2..=6).contains(&mean(Some(1), Start::File, 50)));
    assert!((900..=1100).contains(&mean(Some(1000), Start::File, 5)));
    assert!((90_000..=110_000).contains(&mean(Some(Options::MAX_SIZE), Start::File, 1)));
    assert!((2500..=6000).contains(&mean(Some(5000), Start::Eval, 4)));
}

#[test]
fn the_smallest_size_gives_single_tokens() {
    let options = Options { size: Some(1), layout: Layout::Plain, ..options("3.13") };
    let texts: BTreeSet<_> =
        programs(&options, 0..100).into_iter().map(casesmith_pygen::Program::into_text).collect();
    assert!(texts.contains("pass\n") && texts.contains("a\n"), "{texts:?}");
}

#[test]
fn one_construct_nests_25_deep_now_and_then() {
    for (version, python) in interpreters() {
        let deep = FeatureSet::of(&[Feature::DeepNesting]);
        let facts = compile(&python, &programs(&Options { with: deep, ..Options::new(version) }, 0..50));
        assert!(facts.iter().filter(|facts| facts.nesting >= 25).count() >= 3, "Python {version}");
    }
    let deep =
        programs(&options("3.13"), 0..2000).into_iter().filter(|p| p.features.contains(Feature::DeepNesting));
    assert!((10..200).contains(&deep.count()));
}

#[test]
fn identifier_classes_are_those_of_each_interpreter() {
    let class =
        |character, version| [true, false].map(|first| is_identifier_character(character, version, first));
    // Both sides of every edge of a class in any version, and a sample of what lies between.
    let characters: Vec<char> = ('\0'..'\u{34000}').chain('\u{e0000}'..'\u{e0200}').collect();
    let is_edge = |pair: &[char]| {
        [Version::OLDEST, Version::NEWEST]
            .iter()
            .any(|&version| class(pair[0], version) != class(pair[1], version))
    };
    let sample: Vec<char> = characters
        .windows(2)
        .filter(|pair| (pair[0] as u32).is_multiple_of(61) || is_edge(pair))
        .flatten()
        .copied()
        .collect();
    let codes: Vec<u32> = sample.iter().map(|&character| character.into()).collect();
    for (version, python) in interpreters() {
        let real: Vec<[bool; 2]> = ask(&python, "identifier_classes", &json!(codes));
        for (&character, real) in sample.iter().zip(real) {
            assert_eq!(class(character, version), real, "{character:?} in Python {version}");
        }
    }
}
