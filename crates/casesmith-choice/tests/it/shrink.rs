use casesmith_choice::{Sequence, Shrunk, Source, Subject, Verdict, shrink};

use crate::{samples, term};

struct Holds {
    property: fn(&str) -> bool,
    batch_size: usize,
    most_tests: usize,
    tested: Vec<String>,
}

impl Holds {
    fn new(property: fn(&str) -> bool) -> Self {
        Self { property, batch_size: 1, most_tests: usize::MAX, tested: Vec::new() }
    }

    fn shrink(&mut self, sequence: &Sequence) -> Shrunk<String> {
        shrink(sequence, self).expect("every sequence builds")
    }
}

impl Subject for Holds {
    type Case = String;

    fn build(&mut self, source: &mut Source) -> Option<String> {
        Some(term(source, 0))
    }

    fn test(&mut self, cases: &[String]) -> Verdict {
        if self.tested.len() >= self.most_tests {
            return Verdict::Stop;
        }
        self.tested.extend_from_slice(cases);
        cases.iter().position(|case| (self.property)(case)).map_or(Verdict::NoneInteresting, Verdict::First)
    }

    fn batch_size(&self) -> usize {
        self.batch_size
    }
}

fn starts(property: fn(&str) -> bool) -> impl Iterator<Item = Sequence> {
    samples()
        .filter(move |(text, _)| text.len() > 40 && property(text))
        .map(|(_, sequence)| sequence)
        .take(30)
}

fn assert_shrinks_to(property: fn(&str) -> bool, expected: &str) {
    for start in starts(property) {
        assert_eq!(Holds::new(property).shrink(&start).case, expected);
    }
}

fn has_large_number(text: &str) -> bool {
    text.split(|letter: char| !letter.is_ascii_digit())
        .any(|digits| digits.parse().is_ok_and(|n: u32| n >= 737))
}

#[test]
fn a_nested_leaf_is_hoisted() {
    assert_shrinks_to(|text| text.contains('c'), "c");
}

#[test]
fn a_number_falls_to_its_threshold() {
    assert_shrinks_to(has_large_number, "737");
}

#[test]
fn both_kinds_of_list_lose_their_other_elements() {
    assert_shrinks_to(|text| text.starts_with('[') && text.contains('d'), "[d]");
    assert_shrinks_to(|text| text.starts_with('{') && text.contains('d'), "{d}");
}

#[test]
fn the_batch_size_does_not_change_the_result() {
    let property = |text: &str| text.matches('+').count() >= 2 && text.contains('b');
    for start in starts(property) {
        let alone = Holds::new(property).shrink(&start);
        let batched = Holds { batch_size: 7, ..Holds::new(property) }.shrink(&start);
        assert_eq!((alone.sequence, alone.tests), (batched.sequence, batched.tests));
    }
}

#[test]
fn no_case_is_tested_twice() {
    for start in starts(has_large_number) {
        let mut subject = Holds::new(has_large_number);
        let tests = subject.shrink(&start).tests;
        subject.tested.sort();
        subject.tested.dedup();
        assert_eq!(subject.tested.len(), tests);
    }
}

#[test]
fn a_stopped_search_returns_an_interesting_case() {
    for start in starts(has_large_number) {
        let shrunk = Holds { most_tests: 3, ..Holds::new(has_large_number) }.shrink(&start);
        assert!(!shrunk.complete && has_large_number(&shrunk.case));
    }
}

#[test]
fn a_seed_that_seldom_matters_is_not_lowered_for_ever() {
    struct Seeded(usize);
    impl Subject for Seeded {
        type Case = bool;

        fn build(&mut self, source: &mut Source) -> Option<bool> {
            self.0 += 1;
            assert!(self.0 < 1000, "the shrinker spins");
            let seed = source.integer(u64::MAX);
            Some(seed > 100 && Source::random(seed).flip(0.05))
        }

        fn test(&mut self, _: &[bool]) -> Verdict {
            Verdict::NoneInteresting
        }
    }
    for seed in 0..200 {
        let mut source = Source::random(seed).recording();
        let case = Seeded(0).build(&mut source);
        assert_eq!(shrink(&source.finish(), &mut Seeded(0)).map(|shrunk| shrunk.case), case);
    }
}
