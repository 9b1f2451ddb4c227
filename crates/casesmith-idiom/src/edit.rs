//! Replacements in a text.

use std::ops::Range;

use crate::tree::Node;

pub struct Edit {
    range: Range<usize>,
    text: String,
}

impl Edit {
    pub fn new(range: Range<usize>, text: impl Into<String>) -> Self {
        Self { range, text: text.into() }
    }

    pub fn insert(position: usize, text: impl Into<String>) -> Self {
        Self::new(position..position, text)
    }

    pub fn replace(node: Node, text: impl Into<String>) -> Self {
        Self::new(node.range(), text)
    }

    /// Here and below, `lines` begin in the first column, and get the statement's margin.
    pub fn restate(statement: Node, lines: &str) -> Self {
        Self::replace(statement, indented(lines, statement.margin()))
    }

    pub fn before(statement: Node, lines: &str) -> Self {
        Self::insert(statement.start(), indented(&format!("{lines}\n"), statement.margin()))
    }

    pub fn after(statement: Node, lines: &str) -> Self {
        Self::insert(statement.end(), indented(&format!("\n{lines}"), statement.margin()))
    }
}

/// Puts `margin` before each line but the first. Blank lines stay empty.
pub fn indented(lines: &str, margin: &str) -> String {
    lines.replace('\n', &format!("\n{margin}")).replace(&format!("\n{margin}\n"), "\n\n")
}

/// The new text, and where `focus` is in it. An edit that overlaps an earlier one is left out.
pub fn apply(text: &str, mut edits: Vec<Edit>, focus: &Range<usize>) -> (String, Range<usize>) {
    edits.sort_by_key(|edit| (edit.range.start, edit.range.end));
    let (mut result, mut done, mut moved) = (String::new(), 0, focus.clone());
    for Edit { range, text: new } in edits {
        let Some(kept) = text.get(done..range.start).filter(|_| text.is_char_boundary(range.end)) else {
            continue;
        };
        result.push_str(kept);
        result.push_str(&new);
        done = range.end;
        let shift = |position: usize| (position + new.len()).saturating_sub(range.len());
        if range.end <= focus.start {
            moved.start = shift(moved.start);
        }
        if range.start <= focus.end {
            moved.end = shift(moved.end);
        }
    }
    result.push_str(&text[done..]);
    (result, moved)
}
