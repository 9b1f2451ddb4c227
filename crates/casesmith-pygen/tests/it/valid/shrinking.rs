//! Programs replay, mutate and shrink through their choices.

use casesmith_choice::{Item, Sequence, Source, Subject, Verdict, mutate, shrink};
use casesmith_pygen::{Feature, Options, Program, valid};

use super::{compile, options, tools_interpreter};

fn recorded(options: &Options, seed: u64) -> (Program, Sequence) {
    let mut source = Source::random(seed).recording();
    (valid::generate(&mut source, options), source.finish())
}

/// Keeps a feature in the program.
struct Holds {
    options: Options,
    feature: Feature,
    builds: usize,
}

impl Subject for Holds {
    type Case = String;

    fn build(&mut self, source: &mut Source) -> Option<String> {
        let program = valid::generate(source, &self.options);
        self.builds += 1;
        assert!(self.builds < 200_000, "shrinking crawls at {:?}", program.text());
        program.features.contains(self.feature).then(|| program.into_text())
    }

    fn test(&mut self, _: &[String]) -> Verdict {
        Verdict::First(0)
    }

    fn size(&self, case: &String) -> usize {
        case.len()
    }
}

#[test]
fn a_feature_shrinks_to_little_more_than_itself() {
    for (feature, best) in [
        (Feature::Try, "try:a\nexcept:a"),
        (Feature::Walrus, "(a := a)"),
        (Feature::Comment, "#"),
        (Feature::Slice, "a[:]"),
        (Feature::OrPattern, "match a:\n case 0 | 0:a"),
        (Feature::Await, "async def a(): await a"),
    ] {
        let subject = &mut Holds { options: options("3.13"), feature, builds: 0 };
        let starts = (0..).map(|seed| recorded(&options("3.13"), seed));
        let starts = starts.filter(|(program, _)| program.features.contains(feature)).take(7);
        let mut results: Vec<_> =
            starts.map(|(_, sequence)| shrink(&sequence, subject).unwrap().case).collect();
        results.sort_by_key(String::len);
        assert!(
            results[3].len() <= best.len() + 16 && results[6].len() <= 64,
            "{feature} shrank to {results:?}"
        );
    }
}

#[test]
fn choices_replay_with_or_without_their_size_and_swarm() {
    let options = options("3.15");
    for seed in 0..300 {
        let (program, sequence) = recorded(&options, seed);
        assert_eq!(valid::generate(&mut Source::replay(&sequence), &options), program);
        let mut items = sequence.items().to_vec();
        for item in &mut items[1..3] {
            let Item::Choice(choice) = item else { panic!("the size and the swarm come first") };
            choice.value = 0;
        }
        assert_eq!(valid::generate(&mut Source::replay(&items.into()), &options).text(), program.text());
    }
}

#[test]
fn mutants_are_valid() {
    let (version, python) = tools_interpreter();
    let options = Options::new(version);
    let mutants: Vec<_> = (0..200)
        .map(|seed| {
            let (parent, donor) = (recorded(&options, seed).1, recorded(&options, seed + 1).1);
            valid::generate(&mut mutate(&parent, Some(&donor), seed), &options)
        })
        .collect();
    compile(&python, &mutants);
}

#[test]
fn default_programs_fit_in_the_draws_that_hypothesis_allows() {
    let options = options("3.15");
    let draws = |seed| {
        recorded(&options, seed).1.items().iter().filter(|item| matches!(item, Item::Choice(_))).count()
    };
    assert!((0..500).filter(|&seed| draws(seed) > 4000).count() <= 10);
}
