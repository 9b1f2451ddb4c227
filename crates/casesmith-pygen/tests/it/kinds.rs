//! What every kind and origin owes to the choice sequence: it replays, it ends, and it shrinks.
//!
//! Nothing here runs a program. `tests/test_kinds.py` does that, with real interpreters.

use std::sync::Arc;

use casesmith_choice::{Source, Subject, Verdict, shrink};
use casesmith_pygen::{
    Corpus, CorpusFile, Feature, FeatureSet, Grammar, Kind, Options, Origin, Version, generate,
};

use crate::grammar::{PEG, options_for};

const MODULE: &str = "\
import os

def walk(folder, depth=0):
    for entry in os.scandir(folder):
        if entry.is_dir() and depth < 3:
            yield from walk(entry.path, depth + 1)
        else:
            print([entry.name, {'size': entry.stat().st_size}])
";

fn of_kind(kind: Kind) -> Options {
    Options { kind, ..Options::new(Version::NEWEST) }
}

fn realistic() -> Options {
    Options { packages: true, ..of_kind(Kind::Realistic) }
}

fn from_grammar() -> Options {
    options_for(Grammar::parse(PEG.as_bytes(), None).expect("the example is sound"))
}

fn from_corpus() -> Options {
    let corpus = Corpus::new(vec![CorpusFile::parse(MODULE).expect("it parses")]).expect("it has statements");
    Options { origin: Origin::Corpus(Arc::new(corpus)), ..of_kind(Kind::Valid) }
}

fn all() -> [Options; 6] {
    let invalid_corpus = Options { kind: Kind::Invalid, ..from_corpus() };
    [
        of_kind(Kind::Runnable),
        of_kind(Kind::Invalid),
        from_grammar(),
        from_corpus(),
        invalid_corpus,
        realistic(),
    ]
}

struct Holding<'a>(&'a Options, &'a str);

impl Subject for Holding<'_> {
    type Case = String;

    fn build(&mut self, source: &mut Source) -> Option<String> {
        Some(generate(source, self.0).into_text())
    }

    fn test(&mut self, cases: &[String]) -> Verdict {
        cases.iter().position(|case| case.contains(self.1)).map_or(Verdict::NoneInteresting, Verdict::First)
    }

    fn size(&self, case: &String) -> usize {
        case.len()
    }
}

/// What the first few programs that hold `needle` shrink to, the smallest first.
fn smallest_with(options: &Options, needle: &str) -> Vec<String> {
    let found = (0..5000).filter_map(|seed| {
        let mut source = Source::random(seed).recording();
        generate(&mut source, options).text().contains(needle).then(|| source.finish())
    });
    let shrunk = |start| shrink(&start, &mut Holding(options, needle)).expect("it replays").case;
    let mut results: Vec<String> = found.take(5).map(shrunk).collect();
    results.sort_by_key(String::len);
    results
}

#[test]
fn a_recorded_sequence_replays() {
    for (options, seed) in all().iter().flat_map(|options| (0..100).map(move |seed| (options, seed))) {
        let mut source = Source::random(seed).recording();
        let program = generate(&mut source, options);
        assert_eq!(generate(&mut Source::replay(&source.finish()), options), program);
    }
}

#[test]
fn no_choices_give_the_simplest_program() {
    let simplest = all().map(|options| generate(&mut Source::bytes([]), &options).into_text());
    assert_eq!(simplest[0], "print('end')\n");
    assert!(simplest.iter().all(|text| text.len() < 20), "{simplest:?}");
}

#[test]
fn the_greediest_choices_still_end() {
    let all = [of_kind(Kind::Runnable), realistic(), from_grammar(), from_corpus()];
    for (options, byte) in all.iter().flat_map(|options| [0x80, 0xc0, 0xf0, 0xff].map(|byte| (options, byte)))
    {
        let text = generate(&mut Source::bytes(vec![byte; 100_000]), options).into_text();
        assert!(text.len() < 200_000, "{:?} with {byte:#x} gave {} bytes", options.origin, text.len());
    }
}

#[test]
fn each_shrinks_to_little_more_than_what_is_sought() {
    let cases = [
        (of_kind(Kind::Runnable), "while n", 80),
        (of_kind(Kind::Runnable), ".upper()", 60),
        (of_kind(Kind::Runnable), " << ", 40),
        (of_kind(Kind::Runnable), "finally", 50),
        (of_kind(Kind::Runnable), "yield from", 210),
        (of_kind(Kind::Realistic), "@property", 220),
        (of_kind(Kind::Invalid), " 012 ", 20),
        (from_grammar(), "while", 30),
        (from_corpus(), "st_size", 70),
    ];
    let shrunk = cases.iter().map(|(options, needle, most)| (smallest_with(options, needle), *most));
    let too_large: Vec<_> = shrunk.filter(|(smallest, most)| smallest[3].len() > *most).collect();
    assert_eq!(too_large, []);
}

#[test]
fn options_that_cannot_be_met_are_refused() {
    let runnable = || of_kind(Kind::Runnable);
    for (options, expected) in [
        (Options { kind: Kind::Runnable, ..from_corpus() }, "programs from a corpus are not safe to run"),
        (Options { kind: Kind::Runnable, ..from_grammar() }, "programs from a grammar are not safe to run"),
        (Options { start: "single".parse().unwrap(), ..from_grammar() }, "needs a rule named `interactive`"),
        (
            Options { without: FeatureSet::of(&[Feature::If]), ..from_grammar() },
            "only the features of layout",
        ),
        (Options { start: "eval".parse().unwrap(), ..runnable() }, "a runnable program is a whole module"),
        (
            Options { without: FeatureSet::of(&[Feature::Call]), ..runnable() },
            "cannot do without the feature `call`",
        ),
    ] {
        let error = options.validate().unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}
