//! Hostile programs, and modules at the compiler's limits. Nothing here runs a program.

use casesmith_choice::Source;
use casesmith_pygen::{Feature, FeatureSet, Kind, Layout, Options, Program, Version, generate};

use crate::valid::{compile, interpreters};

fn hostile(version: Version) -> Options {
    Options { kind: Kind::Hostile, ..Options::new(version) }
}

fn programs(options: &Options, count: u64) -> Vec<Program> {
    assert_eq!(options.validate(), Ok(()));
    (0..count).map(|seed| generate(&mut Source::random(seed), options)).collect()
}

#[test]
fn hostile_programs_compile() {
    for (version, python) in interpreters() {
        compile(&python, &programs(&hostile(version), 80));
    }
}

#[test]
fn no_hostile_program_names_what_reaches_outside_or_may_crash_by_its_documentation() {
    let forbidden = "ctypes CodeType get_referrers get_referents get_objects setrecursionlimit open exec eval \
        __import__ input FileIO os subprocess socket signal sleep load_extension";
    for program in programs(&hostile(Version::NEWEST), 3000) {
        let code: String = program.text().lines().flat_map(|line| line.split('\'').step_by(2)).collect();
        for word in code.split(|letter: char| !letter.is_alphanumeric() && letter != '_') {
            assert!(forbidden.split(' ').all(|name| name != word), "{word} in {}", program.text());
        }
        assert!(!code.contains("marshal.load") && !code.contains("__code__.replace"));
        assert_eq!(code.matches("pickle.loads(").count(), code.matches("pickle.loads(pickle.dumps(").count());
        assert_eq!(code.matches("sqlite3.connect(").count(), program.text().matches("':memory:'").count());
    }
}

#[test]
fn each_hostile_feature_appears_and_can_be_left_out() {
    let (usual, all) = (hostile(Version::NEWEST), FeatureSet::of_kind(Kind::Hostile, Version::NEWEST));
    let used = |options: &Options| {
        programs(options, 400).iter().fold(FeatureSet::EMPTY, |used, program| used | program.features)
    };
    assert_eq!(used(&usual), all);
    for feature in all.iter() {
        let without = FeatureSet::of(&[feature]);
        assert!(!used(&Options { without, ..usual.clone() }).contains(feature), "{feature}");
    }
    assert_eq!(used(&Options { without: all, ..usual }), FeatureSet::EMPTY);
}

#[test]
fn any_choices_give_a_hostile_program_that_ends_and_replays() {
    let options = hostile(Version::NEWEST);
    for byte in [0, 0x80, 0xc0, 0xf0, 0xff] {
        let mut source = Source::bytes(vec![byte; 100_000]).recording();
        let program = generate(&mut source, &options);
        assert!(program.text().len() < 200_000, "{byte:#x}");
        assert_eq!(generate(&mut Source::replay(&source.finish()), &options), program);
    }
}

fn at_the_limits(version: Version) -> Options {
    Options {
        with: FeatureSet::of(&[Feature::CompilerLimit]),
        layout: Layout::Plain,
        ..Options::new(version)
    }
}

#[test]
fn modules_at_the_limits_compile() {
    // Early releases of 3.12 crash on some of them, which is what they are for.
    for (version, python) in interpreters().filter(|(version, _)| version.minor() != 12) {
        compile(&python, &programs(&at_the_limits(version), 60));
    }
}

#[test]
fn the_most_blocks_are_those_that_the_version_takes() {
    let most_items = |minor, heading: &str| {
        let all = programs(&at_the_limits(Version::new(minor).expect("it is supported")), 600);
        let withs = all.iter().filter_map(|program| program.text().strip_prefix(heading)?.lines().next());
        withs.map(|line| line.split(',').count()).max()
    };
    assert_eq!([most_items(12, "with "), most_items(13, "with ")], [Some(20), Some(21)]);
    assert_eq!(most_items(13, "async def f(a, b):\n with "), Some(20));
}
