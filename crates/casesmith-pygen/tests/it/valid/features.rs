//! Features can be pinned, and each program says which it holds.

use casesmith_choice::Source;
use casesmith_pygen::{Feature as F, FeatureSet, Group, Layout, Options, Program, Version};

use super::{compile, interpreters, options, programs};

/// Classes that the parser reports only for a program with one of these features.
const EVIDENCE: &[(&str, &[F])] = &[
    ("Assign", &[F::Assign]),
    ("AugAssign", &[F::AugmentedAssign]),
    ("AnnAssign", &[F::AnnotatedAssign]),
    ("Delete", &[F::Del]),
    ("ImportFrom", &[F::FromImport]),
    ("Import", &[F::Import]),
    ("Nonlocal", &[F::Nonlocal]),
    ("TryStar", &[F::ExceptStar]),
    ("AsyncFor", &[F::Async]),
    ("FunctionDef", &[F::Def]),
    ("Await", &[F::Await]),
    ("YieldFrom", &[F::Yield]),
    ("BinOp", &[F::BinaryOperator]),
    ("UnaryOp", &[F::UnaryOperator]),
    ("Call", &[F::Call]),
    ("Attribute", &[F::Attribute]),
    ("Subscript", &[F::Subscript]),
    ("Slice", &[F::Slice]),
    ("Tuple", &[F::Tuple]),
    ("List", &[F::List]),
    ("GeneratorExp", &[F::Generator]),
    ("Starred", &[F::Starred, F::ComprehensionUnpacking]),
    ("JoinedStr", &[F::FString, F::TString]),
    ("TypeVar", &[F::TypeParameter]),
    ("MatchSequence", &[F::SequencePattern]),
    ("MatchClass", &[F::ClassPattern]),
];

fn assert_layout_is_reported(program: &Program) {
    let (text, has) =
        (program.text(), |features: &[F]| !(program.features & FeatureSet::of(features)).is_empty());
    assert!(!text.contains('\r') || has(&[F::Cr, F::Crlf]), "{text:?}");
    assert!(!text.contains('\t') || has(&[F::Tab, F::ControlCharacter]), "{text:?}");
    assert!(!text.contains('\x0c') || has(&[F::FormFeed, F::ControlCharacter]), "{text:?}");
    assert!(text.is_ascii() || has(&[F::UnicodeName, F::UnicodeText, F::ControlCharacter]), "{text:?}");
    assert_eq!(program.bytes().starts_with(b"\xef\xbb\xbf"), has(&[F::Bom]));
    assert!(text.is_empty() || text.ends_with(['\n', '\r']) || has(&[F::NoFinalNewline]), "{text:?}");
}

#[test]
fn whatever_is_ruled_out_the_rest_is_valid_and_truly_reported() {
    for (version, python) in interpreters() {
        let mut all = Vec::new();
        for seed in 0..100 {
            let mut dice = Source::random(seed);
            let rate = *dice.pick(&[0.05, 0.3, 0.6, 1.0]);
            let without: FeatureSet = F::ALL.iter().copied().filter(|_| dice.flip(rate)).collect();
            let options = Options { without, ..Options::new(version) };
            let program = programs(&options, seed..seed + 1).remove(0);
            assert_eq!(program.features - options.allowed(), FeatureSet::EMPTY, "{:?}", program.text());
            all.push(program);
        }
        for (program, facts) in all.iter().zip(compile(&python, &all)) {
            for (class, features) in EVIDENCE.iter().filter(|(class, _)| facts.classes.contains(*class)) {
                let reported = features.iter().any(|&feature| program.features.contains(feature));
                assert!(reported, "{class} is not reported in {:?}", program.text());
            }
        }
    }
}

#[test]
fn no_program_holds_a_feature_that_is_ruled_out_alone() {
    for &feature in F::ALL {
        let options = Options { without: FeatureSet::of(&[feature]), ..Options::new(Version::NEWEST) };
        for program in programs(&options, 0..150) {
            assert_eq!(program.features - options.allowed(), FeatureSet::EMPTY, "{:?}", program.text());
            assert_layout_is_reported(&program);
        }
    }
}

#[test]
fn every_feature_is_common_when_pinned_and_appears_when_not() {
    let defaults = programs(&Options::new(Version::NEWEST), 0..1500);
    for feature in FeatureSet::available(Version::NEWEST).iter() {
        let count = |programs: &[Program]| programs.iter().filter(|p| p.features.contains(feature)).count();
        assert!((1..1400).contains(&count(&defaults)), "{feature} is in {} of 1,500", count(&defaults));
        for layout in [Layout::Odd, Layout::Plain] {
            let options =
                Options { with: FeatureSet::of(&[feature]), layout, ..Options::new(Version::NEWEST) };
            let pinned = count(&programs(&options, 0..100));
            assert!(pinned >= 4, "{feature} is in {pinned} of 100 with {layout} layout");
        }
    }
}

#[test]
fn plain_layout_has_no_layout_feature() {
    for program in programs(&Options { layout: Layout::Plain, ..options("3.14") }, 0..500) {
        assert_eq!(program.features & FeatureSet::in_group(Group::Layout), FeatureSet::EMPTY);
        assert_layout_is_reported(&program);
    }
}

#[test]
fn each_feature_comes_after_what_it_needs() {
    for &feature in F::ALL {
        assert!(feature.needs().iter().all(|need| need < feature), "{feature}");
        assert_eq!(feature.name().parse(), Ok(feature));
    }
}
