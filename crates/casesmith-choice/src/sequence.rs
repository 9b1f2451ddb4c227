//! The record of a generator's decisions: a tree of spans, stored flat.

use std::cmp::Ordering;
use std::ops::Range;

use serde::{Deserialize, Serialize};

/// Names what a span generates. Spans with one label can stand in for each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Label(pub u32);

impl Label {
    const ITEM: u32 = 1;
    const SLIGHT: u32 = 2;

    /// The label of a span around the items of one list.
    pub const LIST: Self = Self::slight("list");

    /// The label of an item of a list. Its span starts with the flag that admitted it, or that ended the list.
    pub const fn item(name: &str) -> Self {
        Self(Self::new(name).0 | Self::ITEM)
    }

    /// The label of a span that only keeps its draws apart from its neighbours'. A backend may leave it out.
    pub const fn slight(name: &str) -> Self {
        Self(Self::new(name).0 | Self::SLIGHT)
    }

    pub const fn is_item(self) -> bool {
        self.0 & Self::ITEM != 0
    }

    pub const fn is_slight(self) -> bool {
        self.0 & Self::SLIGHT != 0
    }

    /// Hashes a name (FNV-1a), so that labels are the same in every run.
    pub const fn new(name: &str) -> Self {
        let bytes = name.as_bytes();
        let mut hash: u32 = 0x811c_9dc5;
        let mut index = 0;
        while index < bytes.len() {
            hash = (hash ^ bytes[index] as u32).wrapping_mul(0x0100_0193);
            index += 1;
        }
        Self(hash & !(Self::ITEM | Self::SLIGHT))
    }
}

/// The type of a draw.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Kind {
    Flag,
    /// A magnitude: a value near this one gives a similar result.
    Integer,
    /// One of several unrelated alternatives.
    Alternative,
}

/// One decision: `value` is in `0..=max`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Choice {
    pub kind: Kind,
    pub value: u64,
    pub max: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Item {
    Open(Label),
    Choice(Choice),
    Close,
}

/// Where a span lies among [`Sequence::items`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub label: Label,
    /// The index of its `Open`.
    pub start: usize,
    /// One past the index of its `Close`.
    pub end: usize,
    /// The index of the enclosing span in [`Sequence::spans`].
    pub parent: Option<usize>,
}

impl Span {
    pub fn range(&self) -> Range<usize> {
        self.start..self.end
    }

    /// The items between its `Open` and its `Close`.
    pub fn inside(&self) -> Range<usize> {
        self.start + 1..self.end - 1
    }
}

/// Decisions in the order drawn, with balanced span marks.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "Vec<Item>", into = "Vec<Item>")]
pub struct Sequence {
    items: Vec<Item>,
}

impl From<Vec<Item>> for Sequence {
    /// Balances the marks: drops a stray `Close`, and closes what is left open.
    fn from(mut items: Vec<Item>) -> Self {
        let mut depth = 0_usize;
        items.retain(|item| {
            match item {
                Item::Open(_) => depth += 1,
                Item::Close if depth == 0 => return false,
                Item::Close => depth -= 1,
                Item::Choice(_) => {}
            }
            true
        });
        items.extend(std::iter::repeat_n(Item::Close, depth));
        Self { items }
    }
}

impl From<Sequence> for Vec<Item> {
    fn from(sequence: Sequence) -> Self {
        sequence.items
    }
}

impl Sequence {
    pub fn items(&self) -> &[Item] {
        &self.items
    }

    pub fn choices(&self) -> impl Iterator<Item = Choice> + '_ {
        self.items.iter().filter_map(|item| match item {
            Item::Choice(choice) => Some(*choice),
            _ => None,
        })
    }

    /// The number of choices.
    pub fn len(&self) -> usize {
        self.choices().count()
    }

    pub fn is_empty(&self) -> bool {
        self.choices().next().is_none()
    }

    /// Every span, parents before their children.
    pub fn spans(&self) -> Vec<Span> {
        let mut spans: Vec<Span> = Vec::new();
        let mut current = None;
        for (index, item) in self.items.iter().enumerate() {
            match (item, current) {
                (Item::Open(label), parent) => {
                    current = Some(spans.len());
                    spans.push(Span { label: *label, start: index, end: index, parent });
                }
                (Item::Close, Some(open)) => {
                    spans[open].end = index + 1;
                    current = spans[open].parent;
                }
                _ => {}
            }
        }
        spans
    }

    /// If `span` looks like a list's element, its items with the flag that announced it, inside or just before.
    pub(crate) fn element(&self, span: &Span) -> Option<Range<usize>> {
        let announces =
            |index: &usize| matches!(self.items[*index], Item::Choice(Choice { value: 1, max: 1, .. }));
        let before = span.start.checked_sub(1).filter(announces);
        let start = before.or_else(|| announces(&(span.start + 1)).then_some(span.start))?;
        Some(start..span.end)
    }

    /// Changes the value of the choice at `index` of the items.
    pub(crate) fn with_value(mut self, index: usize, value: u64) -> Self {
        if let Item::Choice(choice) = &mut self.items[index] {
            choice.value = value;
        }
        self
    }

    /// Orders by simplicity: fewer choices first, then smaller values first.
    pub fn shortlex(&self, other: &Self) -> Ordering {
        let value = |choice: Choice| choice.value;
        self.len().cmp(&other.len()).then_with(|| self.choices().map(value).cmp(other.choices().map(value)))
    }

    /// A copy with the items in `range` replaced.
    pub fn splice(&self, range: Range<usize>, replacement: &[Item]) -> Self {
        [&self.items[..range.start], replacement, &self.items[range.end..]].concat().into()
    }
}
