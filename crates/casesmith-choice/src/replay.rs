//! Reads a recorded sequence back, span by span.
//!
//! Each span answers only the draws made inside it. So an edit to one span, which makes the generator
//! draw more or less there, leaves the rest of the result as it was.

use crate::sequence::{Item, Label, Sequence};

/// How far the generator has read in one open span.
#[derive(Clone, Copy)]
struct Cursor {
    start: usize,
    end: usize,
    next_choice: usize,
    /// Where its entries in `Replay::next_child` begin.
    first_label: usize,
}

pub(crate) struct Replay {
    items: Vec<Item>,
    /// For each item, where its next sibling starts.
    next: Vec<usize>,
    current: Cursor,
    enclosing: Vec<Cursor>,
    /// For each open span and each label met in it, where to look for the next child with that label.
    next_child: Vec<(Label, usize)>,
}

impl Replay {
    pub(crate) fn new(sequence: &Sequence) -> Self {
        let items = sequence.items().to_vec();
        let mut next: Vec<usize> = (1..=items.len()).collect();
        for span in sequence.spans() {
            next[span.start] = span.end;
        }
        let current = Cursor { start: 0, end: items.len(), next_choice: 0, first_label: 0 };
        Self { items, next, current, enclosing: Vec::new(), next_child: Vec::new() }
    }

    /// The open span's next own choice, if it has one left.
    pub(crate) fn next_value(&mut self) -> Option<u64> {
        while self.current.next_choice < self.current.end {
            let index = self.current.next_choice;
            self.current.next_choice = self.next[index];
            if let Item::Choice(choice) = self.items[index] {
                return Some(choice.value);
            }
        }
        None
    }

    /// Enters the next unread child with this label, or an empty span if there is none.
    pub(crate) fn open(&mut self, label: Label) {
        let own = self.current.first_label;
        let slot = self.next_child[own..].iter().position(|(seen, _)| *seen == label).map_or_else(
            || {
                self.next_child.push((label, self.current.start));
                self.next_child.len() - 1
            },
            |offset| own + offset,
        );
        let mut index = self.next_child[slot].1;
        while index < self.current.end && self.items[index] != Item::Open(label) {
            index = self.next[index];
        }
        let (start, end) =
            if index < self.current.end { (index + 1, self.next[index] - 1) } else { (index, index) };
        self.next_child[slot].1 = end + 1;
        let child = Cursor { start, end, next_choice: start, first_label: self.next_child.len() };
        self.enclosing.push(std::mem::replace(&mut self.current, child));
    }

    pub(crate) fn close(&mut self) {
        if let Some(parent) = self.enclosing.pop() {
            self.next_child.truncate(self.current.first_label);
            self.current = parent;
        }
    }
}
