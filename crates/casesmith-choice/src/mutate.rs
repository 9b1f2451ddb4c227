//! Random edits of a sequence, for searches that keep what works.

use crate::{Item, Sequence, Source, Span, derive_seed};

const MOST_EDITS: usize = 4;

/// A recording source that repeats `parent` but for a few random edits. With a `donor`, an edit may be a
/// crossover: one of the donor's spans replaces, or joins, a span with the same label.
pub fn mutate(parent: &Sequence, donor: Option<&Sequence>, seed: u64) -> Source {
    let mut random = Source::random(seed);
    let mut child = edit(parent, donor, &mut random);
    for _ in 1..MOST_EDITS {
        if !random.flip(0.5) {
            break;
        }
        child = edit(&child, donor, &mut random);
    }
    Source::replay_or_random(&child, derive_seed(seed, 0))
}

#[derive(Clone, Copy)]
enum Edit {
    Regenerate,
    Replace,
    Insert,
    Delete,
    ChangeChoice,
}

fn edit(sequence: &Sequence, donor: Option<&Sequence>, random: &mut Source) -> Sequence {
    use Edit::{ChangeChoice, Delete, Insert, Regenerate, Replace};
    let spans = sequence.spans();
    if spans.is_empty() {
        return change_choice(sequence, random);
    }
    let span = pick_span(&spans, random);
    let edit = [Regenerate, Replace, Insert, Delete, ChangeChoice][random.weighted(&[4, 3, 3, 1, 3])];
    match (edit, sequence.element(span)) {
        (Insert, Some(element)) => {
            let flag = &sequence.items()[element.start..span.start];
            let inserted = [flag, &stand_in(span, sequence, donor, random)].concat();
            sequence.splice(element.start..element.start, &inserted)
        }
        (Delete, Some(element)) => sequence.splice(element, &[]),
        (Replace | Insert, _) => sequence.splice(span.range(), &stand_in(span, sequence, donor, random)),
        (Regenerate | Delete, _) => sequence.splice(span.inside(), &[]),
        (ChangeChoice, _) => change_choice(sequence, random),
    }
}

/// Most spans are leaves, such as one gap's layout. The largest of a few is more often a whole construct.
fn pick_span<'a>(spans: &'a [Span], random: &mut Source) -> &'a Span {
    let contenders = random.between(1, 6);
    (0..contenders).map(|_| random.pick(spans)).max_by_key(|span| span.range().len()).unwrap_or(&spans[0])
}

/// A span with the label of `span`: from the donor, from the sequence itself, or empty and so drawn afresh.
fn stand_in(span: &Span, sequence: &Sequence, donor: Option<&Sequence>, random: &mut Source) -> Vec<Item> {
    let origin = donor.filter(|_| random.flip(0.7)).unwrap_or(sequence);
    let mut alike = origin.spans();
    alike.retain(|other| other.label == span.label);
    if alike.is_empty() || random.flip(0.25) {
        // A list's element may hold the flag that announces it, and without that the list could end here.
        let announced = sequence.element(span) == Some(span.range());
        return [&sequence.items()[span.start..=span.start + usize::from(announced)], &[Item::Close]]
            .concat();
    }
    origin.items()[pick_span(&alike, random).range()].to_vec()
}

fn change_choice(sequence: &Sequence, random: &mut Source) -> Sequence {
    let items = sequence.items();
    let start = random.below(items.len());
    let found = (start..items.len()).chain(0..start).find_map(|index| match items[index] {
        Item::Choice(choice) if choice.max > 0 => Some((index, choice)),
        _ => None,
    });
    let Some((index, choice)) = found else { return sequence.clone() };
    let other = random.integer(choice.max - 1);
    sequence.clone().with_value(index, other + u64::from(other >= choice.value))
}
