//! Reads a recorded sequence back, span by span.
//!
//! Each span answers only the draws made inside it. So an edit to one span, which makes the generator
//! draw more or less there, leaves the rest of the result as it was.

use crate::sequence::{Item, Label, Sequence};

/// How far the generator has read in one open span.
#[derive(Clone, Copy)]
struct Cursor {
    next_choice: usize,
    next_child: usize,
    end: usize,
}

pub(crate) struct Replay {
    items: Vec<Item>,
    /// For each item, where its next sibling starts.
    next: Vec<usize>,
    current: Cursor,
    enclosing: Vec<Cursor>,
}

impl Replay {
    pub(crate) fn new(sequence: &Sequence) -> Self {
        let items = sequence.items().to_vec();
        let mut next: Vec<usize> = (1..=items.len()).collect();
        for span in sequence.spans() {
            next[span.start] = span.end;
        }
        let current = Cursor { next_choice: 0, next_child: 0, end: items.len() };
        Self { items, next, current, enclosing: Vec::new() }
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

    /// Enters the next child with this label, or an empty span if there is none.
    pub(crate) fn open(&mut self, label: Label) {
        let mut index = self.current.next_child;
        while index < self.current.end && self.items[index] != Item::Open(label) {
            index = self.next[index];
        }
        let child = if index < self.current.end {
            self.current.next_child = self.next[index];
            Cursor { next_choice: index + 1, next_child: index + 1, end: self.next[index] - 1 }
        } else {
            Cursor { next_choice: 0, next_child: 0, end: 0 }
        };
        self.enclosing.push(std::mem::replace(&mut self.current, child));
    }

    pub(crate) fn close(&mut self) {
        if let Some(parent) = self.enclosing.pop() {
            self.current = parent;
        }
    }
}
