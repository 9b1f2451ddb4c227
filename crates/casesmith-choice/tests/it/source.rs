use casesmith_choice::{Backend, Choice, Draw, Item, Kind, Label, Sequence, Source};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{TERM, record, samples, term};

#[test]
fn replay_repeats_the_result_and_the_record() {
    for (text, sequence) in samples().take(300) {
        assert_eq!(record(Source::replay(&sequence)), (text, sequence));
    }
}

#[test]
fn recording_does_not_change_what_is_drawn() {
    for (seed, (text, _)) in (0..100).zip(samples()) {
        assert_eq!(term(&mut Source::random(seed), 0), text);
    }
}

#[test]
fn no_data_gives_the_simplest_result() {
    for source in [Source::bytes([]), Source::bytes([0; 9]), Source::replay(&Sequence::default())] {
        assert_eq!(record(source).0, "0");
    }
}

#[test]
fn an_edit_to_one_span_leaves_its_siblings_alone() {
    let is_sum_of_list = |text: &str| text.starts_with("([") && text.ends_with("+b)") && text.contains(',');
    let (_, sequence) = samples().find(|(text, _)| is_sum_of_list(text)).expect("an endless supply");
    let emptied = sequence.splice(sequence.spans()[1].inside(), &[]);
    assert_eq!(record(Source::replay(&emptied)).0, "(0+b)");
}

#[test]
fn an_extra_span_does_not_use_up_its_siblings_of_another_label() {
    const GAP: Label = Label::new("gap");
    let draw_in = |source: &mut Source, label| source.span(label, |source| source.below(1000));
    let mut source = Source::random(3).recording();
    let [first, gap] = [TERM, GAP].map(|label| draw_in(&mut source, label));
    let mut replay = Source::replay(&source.finish());
    assert_eq!([GAP, GAP, TERM, TERM].map(|label| draw_in(&mut replay, label)), [gap, 0, first, 0]);
}

#[test]
fn draws_follow_their_weights() {
    let mut noise = Source::random(1);
    let bytes: Vec<u8> = (0..60_000).map(|_| noise.below(256) as u8).collect();
    for mut source in [Source::random(0), Source::bytes(bytes)] {
        let mut counts = [0_usize; 4];
        let mut flags = 0_usize;
        for _ in 0..20_000 {
            counts[source.weighted(&[1, 0, 6, 3])] += 1;
            flags += usize::from(source.flip(0.25));
        }
        assert_eq!(counts[1], 0);
        for (count, expected) in [(counts[0], 2000), (counts[2], 12_000), (counts[3], 6000), (flags, 5000)] {
            assert!(count.abs_diff(expected) < 300, "{count} is far from {expected}");
        }
    }
}

#[test]
fn bytes_reach_the_rarest_answers() {
    let mut source = Source::bytes([0xff; 11]);
    assert!(source.flip(1e-9));
    assert_eq!(source.weighted(&[60_000, 1]), 1);
    assert_eq!(source.integer(u64::MAX), u64::MAX);
}

#[test]
fn an_answer_that_is_not_allowed_becomes_the_simplest() {
    struct Always(u64);
    impl Backend for Always {
        fn draw(&mut self, _: Draw<'_>) -> Option<u64> {
            Some(self.0)
        }
    }
    let mut source = Source::from_backend(Always(2));
    assert_eq!((source.below(3), source.below(2), source.weighted(&[0, 1, 0, 1])), (2, 0, 1));
}

fn item() -> impl Strategy<Value = Item> {
    let choice = (0..6_u64).prop_map(|value| Item::Choice(Choice { kind: Kind::Integer, value, max: 5 }));
    prop_oneof![Just(Item::Open(TERM)), Just(Item::Close), choice]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_items_replay_to_a_record_that_repeats(items in prop::collection::vec(item(), 0..40)) {
        let (text, sequence) = record(Source::replay(&items.into()));
        prop_assert_eq!(record(Source::replay(&sequence)), (text, sequence));
    }
}
