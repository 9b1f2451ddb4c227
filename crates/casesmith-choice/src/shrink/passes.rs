//! The edits that the shrinker tries, the boldest first.

use crate::{Choice, Item, Kind, Sequence, Span};

/// Bounds on the edits at one position, which keep a pass linear in the size of the sequence.
const MOST_DESCENDANTS: usize = 12;
const MOST_COUNTS: usize = 3;
const MOST_ALTERNATIVES: u64 = 12;

pub(super) struct Pass {
    pub positions: fn(&Tree) -> usize,
    pub edits: fn(&Tree, usize) -> Vec<Sequence>,
}

const fn over_spans(edits: fn(&Tree, usize) -> Vec<Sequence>) -> Pass {
    Pass { positions: |tree| tree.spans.len(), edits }
}

const fn over_choices(edits: fn(&Tree, usize) -> Vec<Sequence>) -> Pass {
    Pass { positions: |tree| tree.choices.len(), edits }
}

pub(super) const PASSES: [Pass; 7] = [
    over_spans(cut_span),
    over_spans(keep_one_descendant),
    over_choices(lower_choice),
    over_spans(unwrap_span),
    over_choices(delete_choices),
    over_choices(lower_equal_choices),
    over_spans(swap_with_next),
];

/// A sequence with its structure worked out.
pub(super) struct Tree {
    pub sequence: Sequence,
    spans: Vec<Span>,
    /// Each choice with its index among the items.
    choices: Vec<(usize, Choice)>,
}

impl Tree {
    pub fn new(sequence: Sequence) -> Self {
        let choices = sequence.items().iter().enumerate().filter_map(|(index, item)| match item {
            Item::Choice(choice) => Some((index, *choice)),
            _ => None,
        });
        Self { choices: choices.collect(), spans: sequence.spans(), sequence }
    }

    fn items(&self, span: &Span) -> &[Item] {
        &self.sequence.items()[span.range()]
    }

    fn descendants(&self, index: usize) -> impl Iterator<Item = &Span> {
        let end = self.spans[index].end;
        self.spans[index + 1..].iter().take_while(move |span| span.start < end)
    }

    /// The largest descendants are the likeliest to hold what matters.
    fn largest_descendants(&self, index: usize, fits: impl Fn(&Span) -> bool) -> Vec<&Span> {
        let mut found: Vec<&Span> = self.descendants(index).filter(|span| fits(span)).collect();
        found.sort_by_key(|span| std::cmp::Reverse(span.range().len()));
        found.truncate(MOST_DESCENDANTS);
        found
    }

    /// The choice among alternatives with which `span` starts, if it does.
    fn production(&self, span: &Span) -> Option<Choice> {
        match self.sequence.items()[span.start + 1] {
            Item::Choice(choice) if choice.kind == Kind::Alternative => Some(choice),
            _ => None,
        }
    }

    /// The span at `index`, and its later siblings that have its label.
    fn run_from(&self, index: usize) -> Vec<&Span> {
        let first = &self.spans[index];
        let end = first.parent.map_or(usize::MAX, |parent| self.spans[parent].end);
        let later = self.spans[index..].iter().take_while(|span| span.start < end);
        later.filter(|span| span.parent == first.parent && span.label == first.label).collect()
    }

    /// The parent's own choices before `span` that might count its siblings, the nearest first.
    fn counts_before(&self, span: &Span) -> Vec<(usize, u64)> {
        let start = span.parent.map_or(0, |parent| self.spans[parent].start + 1);
        let mut depth = 0;
        let mut counts = Vec::new();
        for index in (start..span.start).rev() {
            match self.sequence.items()[index] {
                Item::Close => depth += 1,
                Item::Open(_) => depth -= 1,
                Item::Choice(choice) if depth == 0 && may_count(choice) => {
                    counts.push((index, choice.value));
                }
                Item::Choice(_) => {}
            }
        }
        counts.truncate(MOST_COUNTS);
        counts
    }
}

/// A very wide integer is usually a seed: it counts nothing, and its values are as unrelated as alternatives.
fn is_seed(choice: Choice) -> bool {
    choice.max > u64::from(u16::MAX)
}

fn may_count(choice: Choice) -> bool {
    choice.kind != Kind::Flag && choice.value > 0 && !is_seed(choice)
}

/// `n`, `n / 2`, `n / 4`, … 1.
fn halvings(count: u64) -> impl Iterator<Item = u64> {
    std::iter::successors(Some(count), |count| Some(count / 2)).take_while(|&count| count > 0)
}

/// Removes a span with some of its siblings, empties it, or puts one of its descendants in its place.
fn cut_span(tree: &Tree, index: usize) -> Vec<Sequence> {
    let span = &tree.spans[index];
    let element = tree.sequence.element(span);
    let run = tree.run_from(index);
    let counts = tree.counts_before(span);
    let mut edits = Vec::new();
    for length in halvings(run.len() as u64) {
        let last = run[length as usize - 1];
        if let Some(element) = &element {
            edits.push(tree.sequence.splice(element.start..last.end, &[]));
        }
        for &(count, value) in counts.iter().filter(|(_, value)| *value >= length) {
            edits.push(tree.sequence.splice(span.start..last.end, &[]).with_value(count, value - length));
        }
    }
    // A list's first element has no flag before it, so the second one's goes.
    if let Some(second) = run.get(1) {
        edits.push(tree.sequence.splice(span.start..second.start, &[]));
    }
    if tree.items(span).iter().any(|item| matches!(item, Item::Choice(choice) if choice.value > 0)) {
        edits.push(tree.sequence.splice(span.inside(), &[]));
    }
    let alike = tree.largest_descendants(index, |other| other.label == span.label);
    edits.extend(alike.iter().map(|other| tree.sequence.splice(span.range(), tree.items(other))));
    edits
}

/// Takes the simplest production, around one descendant of another kind: `if f(a): b` becomes `f(a)`.
fn keep_one_descendant(tree: &Tree, index: usize) -> Vec<Sequence> {
    let span = &tree.spans[index];
    let Some(production) = tree.production(span) else { return Vec::new() };
    let simplest = [Item::Choice(Choice { value: 0, ..production })];
    let others = tree
        .largest_descendants(index, |other| other.label != span.label && tree.production(other).is_some());
    others
        .iter()
        .map(|other| tree.sequence.splice(span.inside(), &[&simplest, tree.items(other)].concat()))
        .collect()
}

/// Takes a simpler production that keeps a later child: `a if b else c` becomes `-c`.
fn unwrap_span(tree: &Tree, index: usize) -> Vec<Sequence> {
    let span = &tree.spans[index];
    let Some(parent) = span.parent.map(|parent| &tree.spans[parent]) else { return Vec::new() };
    let first_alike = tree.descendants(span.parent.unwrap_or(0)).find(|other| other.label == span.label);
    let (Some(first), Some(production)) = (first_alike, tree.production(parent)) else { return Vec::new() };
    if first == span || first.parent != span.parent {
        return Vec::new();
    }
    let moved = tree.sequence.splice(span.inside(), &[]).splice(first.range(), tree.items(span));
    let simpler = 0..=production.value.min(MOST_ALTERNATIVES);
    simpler.map(|value| moved.clone().with_value(parent.start + 1, value)).collect()
}

fn lower_values(choice: Choice) -> Vec<u64> {
    let unrelated = choice.kind == Kind::Alternative || is_seed(choice);
    let smallest = if unrelated { MOST_ALTERNATIVES } else { 2 };
    let mut values: Vec<u64> = (0..choice.value.min(smallest)).collect();
    values.extend(
        halvings(choice.value / 2).map(|step| choice.value - step).filter(|&value| value >= smallest),
    );
    values
}

fn lower_choice(tree: &Tree, position: usize) -> Vec<Sequence> {
    let (index, choice) = tree.choices[position];
    lower_values(choice).into_iter().map(|value| tree.sequence.clone().with_value(index, value)).collect()
}

/// Removes an element that has no span of its own: a flag and the few choices after it, or a choice and one
/// from the count before it.
fn delete_choices(tree: &Tree, position: usize) -> Vec<Sequence> {
    let (index, choice) = tree.choices[position];
    let is_choice = |item: &&Item| matches!(item, Item::Choice(_));
    let items = tree.sequence.items();
    if choice.kind == Kind::Flag {
        let following =
            if choice.value == 0 { 0 } else { items[index..].iter().take(4).take_while(is_choice).count() };
        return (1..=following)
            .rev()
            .map(|length| tree.sequence.splice(index..index + length, &[]))
            .collect();
    }
    let preceding = items[..index].iter().rev().take_while(is_choice).count();
    let counts = tree.choices[position - preceding..position].iter();
    counts
        .filter(|(_, count)| count.kind == Kind::Integer && may_count(*count))
        .take(MOST_COUNTS)
        .map(|&(at, count)| tree.sequence.splice(index..index + 1, &[]).with_value(at, count.value - 1))
        .collect()
}

/// Lowers equal choices together, such as the two uses of a name.
fn lower_equal_choices(tree: &Tree, position: usize) -> Vec<Sequence> {
    let (index, choice) = tree.choices[position];
    if choice.value == 0 || choice.kind == Kind::Flag {
        return Vec::new();
    }
    let equal: Vec<usize> =
        tree.choices.iter().filter(|(_, other)| *other == choice).map(|&(index, _)| index).collect();
    if equal.len() < 2 || equal[0] != index {
        return Vec::new();
    }
    let lower_all = |value| {
        equal.iter().fold(tree.sequence.clone(), |sequence, &index| sequence.with_value(index, value))
    };
    lower_values(choice).into_iter().map(lower_all).collect()
}

/// Sorts siblings, so that equivalent results end the same.
fn swap_with_next(tree: &Tree, index: usize) -> Vec<Sequence> {
    let [first, second, ..] = tree.run_from(index)[..] else { return Vec::new() };
    vec![tree.sequence.splice(second.range(), tree.items(first)).splice(first.range(), tree.items(second))]
}
