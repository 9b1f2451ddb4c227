//! A change to a text, and the order of simplicity among texts.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::ops::Range;

/// Replacements of ranges that are in order and do not overlap.
#[derive(Clone, Debug, Default)]
pub(super) struct Edit<'a>(Vec<(Range<usize>, Cow<'a, [u8]>)>);

/// Where an edit comes in its pass: those that save the most first, then from the end of the text backwards,
/// so that a use goes before its definition and a success moves none of the edits still to try.
pub(super) type Rank = (Reverse<isize>, Reverse<usize>);

impl<'a> Edit<'a> {
    pub fn replace(range: Range<usize>, replacement: impl Into<Cow<'a, [u8]>>) -> Self {
        Self::default().and(range, replacement)
    }

    pub fn delete(range: Range<usize>) -> Self {
        Self::replace(range, b"")
    }

    pub fn and(mut self, range: Range<usize>, replacement: impl Into<Cow<'a, [u8]>>) -> Self {
        self.0.push((range, replacement.into()));
        self
    }

    /// Of replacements in any order.
    pub fn of(mut changes: Vec<(Range<usize>, Vec<u8>)>) -> Self {
        changes.sort_by_key(|(range, _)| (range.start, range.end));
        changes.into_iter().fold(Self::default(), |edit, (range, new)| edit.and(range, new))
    }

    /// The same edit of a text that has `offset` more bytes at its start.
    pub fn moved_by(mut self, offset: usize) -> Self {
        self.0.iter_mut().for_each(|(range, _)| *range = range.start + offset..range.end + offset);
        self
    }

    /// The first two edits as one, then the first three, and so on. One that overlaps those before is left out.
    pub fn joins(edits: impl Iterator<Item = &'a Self>) -> impl Iterator<Item = Self> {
        let mut all = Self::default();
        let joins = edits.filter_map(move |edit| {
            let mut joined = Self([&all.0[..], &edit.0[..]].concat());
            joined.0.sort_by_key(|(range, _)| range.start);
            joined.0.is_sorted_by(|(one, _), (next, _)| one.end <= next.start).then(|| {
                all.clone_from(&joined);
                joined
            })
        });
        joins.skip(1)
    }

    pub fn rank(&self) -> Rank {
        let saved = self.0.iter().map(|(range, new)| range.len() as isize - new.len() as isize).sum();
        (Reverse(saved), Reverse(self.0.first().map_or(0, |(range, _)| range.start)))
    }

    /// False if it surely makes the text no simpler, which is quicker to tell than applying it is.
    pub fn may_help(&self, text: &[u8]) -> bool {
        let Reverse(saved) = self.rank().0;
        saved > 0 || (saved == 0 && self.0.iter().any(|(range, new)| text.get(range.clone()) != Some(new)))
    }

    pub fn apply(&self, text: &[u8]) -> Vec<u8> {
        let mut edited = Vec::with_capacity(text.len());
        let mut copied = 0;
        for (range, replacement) in &self.0 {
            edited.extend(&text[copied..range.start.max(copied)]);
            edited.extend(replacement.iter());
            copied = range.end.max(copied);
        }
        edited.extend(&text[copied..]);
        edited
    }
}

/// Every accepted edit lowers this, so the search ends: the length, then how odd the bytes are.
pub(super) fn complexity(text: &[u8]) -> (usize, usize) {
    let oddness = |byte: &u8| match byte {
        b'0' | b' ' | b'\n' => 0,
        b'a'..=b'z' => 1,
        b'!'..=b'~' => 2,
        _ => 3,
    };
    (text.len(), text.iter().map(oddness).sum())
}

/// Runs of `count` items as delta debugging takes them: all, the halves, the quarters, … each one alone.
pub(super) fn halving_runs(count: usize) -> impl Iterator<Item = Range<usize>> {
    let lengths = std::iter::successors(Some(count), |&length| (length > 1).then(|| length.div_ceil(2)));
    lengths
        .filter(|&length| length > 0)
        .flat_map(move |length| (0..count).step_by(length).map(move |start| start..count.min(start + length)))
}

/// Every run of `count` items that is at most `longest` long.
pub(super) fn short_runs(count: usize, longest: usize) -> impl Iterator<Item = Range<usize>> {
    (0..count).flat_map(move |start| (start + 1..=count.min(start + longest)).map(move |end| start..end))
}
