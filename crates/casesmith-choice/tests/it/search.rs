use casesmith_choice::{Climber, ParetoFront, Source, mutate};

use crate::{record, samples};

#[test]
fn the_front_keeps_only_what_nothing_beats() {
    let mut front = ParetoFront::new(10);
    let offers = [([1, 5], 'a'), ([5, 1], 'b'), ([1, 4], 'c'), ([2, 5], 'd'), ([5, 1], 'e')];
    assert_eq!(offers.map(|(scores, item)| front.insert(scores, item)), [true, true, false, true, true]);
    assert_eq!(front.members(), [([2, 5], 'd'), ([5, 1], 'e')]);
}

#[test]
fn a_full_front_keeps_the_best_on_each_score() {
    let mut front = ParetoFront::new(3);
    for first in [0, 100, 10, 20, 30] {
        front.insert([first, 100 - first], first);
    }
    assert_eq!(front.members().iter().map(|member| member.1).collect::<Vec<_>>(), [0, 100, 30]);
}

#[test]
fn mutants_differ_from_their_parent_and_replay() {
    let (parent, sequence) = samples().find(|(text, _)| text.len() > 60).expect("an endless supply");
    let mutants: Vec<_> = (0..200).map(|seed| record(mutate(&sequence, None, seed))).collect();
    assert!(mutants.iter().filter(|(text, _)| *text != parent).count() > 170);
    for (text, sequence) in mutants {
        assert_eq!(record(Source::replay(&sequence)).0, text);
    }
}

#[test]
fn crossover_joins_parts_of_both_parents() {
    let holding = |part| samples().find(|(text, _)| (7..14).contains(&text.len()) && text.contains(part));
    let (_, parent) = holding("123").expect("an endless supply");
    let (_, donor) = holding("789").expect("an endless supply");
    let joined = |donor| {
        let mutants = (0..400).map(|seed| record(mutate(&parent, donor, seed)).0);
        mutants.filter(|text| text.contains("123") && text.contains("789")).count()
    };
    assert!(joined(Some(&donor)) > 5 + joined(None));
}

#[test]
fn climbing_beats_random_generation() {
    let scores = |text: &str| [text.matches('+').count() as u64, text.matches('a').count() as u64];
    let mut climber = Climber::default();
    let (mut guided, mut random) = (0, 0);
    for (seed, (unguided, _)) in (0..400).zip(samples()) {
        let (text, sequence) = record(climber.source(seed));
        guided += scores(&text).iter().sum::<u64>();
        random += scores(&unguided).iter().sum::<u64>();
        climber.report(scores(&text), sequence);
    }
    assert!(guided > 3 * random, "{guided} against {random}");
}
