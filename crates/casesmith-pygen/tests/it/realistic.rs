//! Realistic programs, as real compilers judge them. `tests/test_realistic.py` asks mypy and ruff.

#![allow(clippy::unwrap_used, reason = "clippy does not count helpers as tests")]

use casesmith_choice::Source;
use casesmith_pygen::{
    Feature as F, FeatureSet, Group, Kind, Options, Program, Version, draw_expression, generate, project,
};

use crate::valid::{compile, interpreters};

fn realistic(target: Version) -> Options {
    Options { kind: Kind::Realistic, ..Options::new(target) }
}

fn programs(options: &Options, seeds: std::ops::Range<u64>) -> Vec<Program> {
    options.validate().unwrap();
    seeds.map(|seed| generate(&mut Source::random(seed), options)).collect()
}

fn files(program: &Program) -> Vec<Program> {
    let files = project::files(program.text().as_bytes());
    files.iter().map(|(_, bytes)| Program::from_text(String::from_utf8(bytes.to_vec()).unwrap())).collect()
}

#[test]
fn every_file_compiles_on_its_target() {
    for (version, python) in interpreters() {
        let first = u64::from(version.minor()) * 1000;
        let usual = Options { packages: true, ..realistic(version) };
        let wild = Options { with: FeatureSet::of(&[F::Mistake, F::AwkwardPart]), ..usual.clone() };
        let all = [programs(&usual, first..first + 25), programs(&wild, first..first + 25)].concat();
        compile(&python, &all.iter().flat_map(files).collect::<Vec<_>>());
    }
}

#[test]
fn a_program_has_about_the_size_that_is_asked_for() {
    let (version, python) = interpreters().last().unwrap();
    for size in [300, 3000] {
        let all = programs(&Options { size: Some(size), ..realistic(version) }, 0..u64::from(9000 / size));
        let nodes: usize = compile(&python, &all).iter().map(|facts| facts.nodes).sum();
        assert!((7000..14_000).contains(&nodes), "{nodes} nodes for 9,000 at the size {size}");
    }
}

#[test]
fn what_is_ruled_out_never_appears() {
    let evidence: &[(F, &[&str])] = &[
        (F::Class, &["ClassDef"]),
        (F::Lambda, &["Lambda"]),
        (F::Walrus, &["NamedExpr"]),
        (F::Yield, &["Yield", "YieldFrom"]),
        (F::Async, &["AsyncFunctionDef", "AsyncFor", "AsyncWith", "Await"]),
        (F::Try, &["Try", "TryStar"]),
        (F::With, &["With"]),
        (F::While, &["While"]),
        (F::Match, &["Match"]),
        (F::Raise, &["Raise"]),
        (F::Assert, &["Assert"]),
        (F::Del, &["Delete"]),
        (F::Break, &["Break"]),
        (F::Global, &["Global"]),
        (F::FString, &["JoinedStr"]),
        (F::TypeParameter, &["TypeVar", "ParamSpec", "TypeVarTuple"]),
    ];
    let (version, python) = interpreters().filter(|(version, _)| !version.at_least(14)).last().unwrap();
    for half in evidence.chunks(evidence.len() / 2) {
        let (with, without) = (FeatureSet::of(&[F::AwkwardPart]), half.iter().map(|entry| entry.0).collect());
        let all = programs(&Options { with, without, ..realistic(version) }, 0..80);
        for (program, facts) in all.iter().zip(compile(&python, &all)) {
            let found = half.iter().flat_map(|entry| entry.1).find(|class| facts.classes.contains(**class));
            assert_eq!(found, None, "{}", program.text());
        }
    }
}

#[test]
fn each_of_its_own_features_is_common_when_pinned_and_absent_when_ruled_out() {
    let usual = Options { packages: true, ..realistic(Version::NEWEST) };
    for feature in FeatureSet::in_group(Group::Realistic).iter() {
        let count = |options: &Options| {
            programs(options, 0..60).iter().filter(|it| it.features.contains(feature)).count()
        };
        let only = FeatureSet::of(&[feature]);
        let pinned = count(&Options { with: only, ..usual.clone() });
        assert!(pinned >= 4, "{feature} is in {pinned} of 60");
        assert_eq!(count(&Options { without: only, ..usual.clone() }), 0, "{feature}");
    }
}

#[test]
fn a_program_is_one_file_unless_packages_are_asked_for() {
    assert!(programs(&realistic(Version::NEWEST), 0..100).iter().all(|program| files(program).len() == 1));
}

#[test]
fn an_expression_is_drawn_from_the_given_variables_and_needs_no_import() {
    let (version, python) = interpreters().next().unwrap();
    let draw = |seed| draw_expression(&mut Source::random(seed), version, "int", &[("words", "list[str]")]);
    let drawn: Vec<String> = (0..100).filter_map(draw).collect();
    assert!(drawn.len() > 90 && drawn.iter().any(|text| text.contains("words")), "{drawn:?}");
    compile(
        &python,
        &drawn.iter().map(|text| Program::from_text(format!("{text}.real\n"))).collect::<Vec<_>>(),
    );
}

#[test]
fn options_that_cannot_be_met_are_refused() {
    let (usual, of) = (|| realistic(Version::NEWEST), |feature| FeatureSet::of(&[feature]));
    for (options, expected) in [
        (Options { start: "eval".parse().unwrap(), ..usual() }, "a realistic program is a whole module"),
        (Options { node: "Lambda".parse().ok(), ..usual() }, "drop the node"),
        (Options { without: of(F::Call), ..usual() }, "cannot do without the feature `call`"),
        (Options { with: of(F::NfkcName), ..usual() }, "no realistic program has the feature `nfkc-name`"),
        (Options { with: of(F::Stub), ..usual() }, "ask for packages too"),
        (Options { with: of(F::Enum), kind: Kind::Valid, ..usual() }, "needs the kind `realistic`"),
    ] {
        let error = options.validate().unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}
