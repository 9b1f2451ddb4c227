//! Work on finished source text, for the generators that do not write their own layout.

mod layout;
mod tokens;

pub(crate) use layout::disarrange;
pub(crate) use tokens::{Token, TokenKind, is_keyword, tokenize};

use std::ops::Range;

/// `text` with some ranges replaced. An edit that overlaps an earlier one is left out.
pub(crate) fn splice(text: &str, mut edits: Vec<(Range<usize>, String)>) -> String {
    edits.sort_by_key(|(range, _)| (range.start, range.end));
    let (mut result, mut copied) = (String::with_capacity(text.len()), 0);
    for (range, replacement) in edits {
        if range.start >= copied {
            result += &text[copied..range.start];
            result += &replacement;
            copied = range.end;
        }
    }
    result + &text[copied..]
}

/// `text` with `from` taken off the indent of each logical line, and `to` put there.
pub(crate) fn reindent(text: &str, from: &str, to: &str) -> String {
    let indents = tokenize(text).into_iter().filter(|token| token.kind == TokenKind::Indent);
    let edits = indents.map(|token| {
        let indent = &text[token.range.clone()];
        (token.range, [to, indent.strip_prefix(from).unwrap_or(indent)].concat())
    });
    splice(text, edits.collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reindenting_leaves_strings_and_continuation_lines_alone() {
        let text = "\tif a:\n\t\tb = '''\n\tc''' + (\n\td)\n";
        assert_eq!(reindent(text, "\t", "  "), "  if a:\n  \tb = '''\n\tc''' + (\n\td)\n");
    }
}
