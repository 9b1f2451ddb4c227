//! Lays logical lines out as people and their formatters do: blank lines, long lines broken, and one kind of quote.

use super::style::Style;
use crate::text::{Token, TokenKind, tokenize};
use crate::{Feature, FeatureSet};

/// Stands for a line ending inside a logical line.
pub(super) const BREAK: &str = "\u{1}";
/// Stands between a logical line and the comment at its end.
pub(super) const REMARK: &str = "\u{2}";

pub(super) fn indent_of(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

fn starts_definition(code: &str) -> bool {
    ["def ", "async def ", "class ", "@"].iter().any(|start| code.starts_with(start))
}

pub(super) fn finished(lines: &str, style: &Style, enabled: FeatureSet) -> String {
    let width = if enabled.contains(Feature::BracketNewline) { style.width } else { usize::MAX };
    let mut printer =
        Printer { text: String::new(), width, adds_commas: enabled.contains(Feature::TrailingComma) };
    let lines: Vec<&str> = lines.lines().collect();
    // The indents of the definitions that are open, and the latest line that is not blank.
    let (mut open, mut previous, mut blank) = (Vec::new(), "", 0);
    for (index, &line) in lines.iter().enumerate() {
        if line.is_empty() {
            blank = 1;
            continue;
        }
        let (indent, code) = (indent_of(line), line.trim_start());
        let next = lines[index..]
            .iter()
            .map(|line| line.trim_start())
            .find(|code| !code.starts_with('#'))
            .unwrap_or("");
        let closes = open.last().is_some_and(|&last| last >= indent);
        open.retain(|&outer| outer < indent);
        let is_attached = previous.trim_start().starts_with(['@', '#']) || indent_of(previous) < indent;
        let joins_stubs = previous.ends_with(": ...") && indent_of(previous) == indent && indent > 0;
        if (closes || starts_definition(next)) && !is_attached && !joins_stubs {
            blank = if indent == 0 { 2 } else { 1 };
        }
        if !previous.is_empty() && enabled.contains(Feature::BlankLine) {
            printer.text.extend(std::iter::repeat_n('\n', blank));
        }
        if starts_definition(code) && !code.starts_with('@') {
            open.push(indent);
        }
        let (code, remark) = code.split_once(REMARK).unwrap_or((code, ""));
        if code.starts_with(['#', '\'']) || code.starts_with("\"\"\"") {
            printer.text.extend([&line[..indent], &code.replace(BREAK, "\n"), "\n"]);
        } else if style.single_quotes && code.contains('"') {
            printer.write(indent, &with_single_quotes(code), "");
        } else {
            printer.write(indent, code, "");
        }
        printer.text.insert_str(printer.text.len() - 1, remark);
        (previous, blank) = (line, 0);
    }
    printer.text
}

fn with_single_quotes(code: &str) -> String {
    let mut result = code.to_owned();
    for token in tokenize(code).into_iter().filter(|token| token.kind == TokenKind::String) {
        let literal = &code[token.range.clone()];
        if !literal.contains('\'') && literal.matches('"').count() == 2 {
            result.replace_range(token.range, &literal.replace('"', "'"));
        }
    }
    result
}

struct Printer {
    text: String,
    width: usize,
    adds_commas: bool,
}

impl Printer {
    /// Writes `code` and `end`, broken at its widest pair of brackets if it is too long.
    fn write(&mut self, indent: usize, code: &str, end: &str) {
        let tokens = if indent + code.len() > self.width { tokenize(code) } else { Vec::new() };
        let Some((open, close)) = widest_brackets(&tokens) else {
            return self.write_line(indent, &[code, end]);
        };
        let (start, stop) = (tokens[open].range.end, tokens[close].range.start);
        let (mut depth, mut items, mut from, mut is_list) = (0, Vec::new(), start, true);
        let mut in_parameters = false;
        for token in &tokens[open + 1..close] {
            depth += i32::from(token.kind == TokenKind::Open) - i32::from(token.kind == TokenKind::Close);
            match &code[token.range.clone()] {
                "lambda" if depth == 0 => in_parameters = true,
                ":" if depth == 0 => in_parameters = false,
                "," if depth == 0 && !in_parameters => {
                    items.push(code[std::mem::replace(&mut from, token.range.end)..token.range.start].trim());
                }
                "for" | "yield" if depth == 0 => is_list = false,
                _ => {}
            }
        }
        self.write_line(indent, &[&code[..start]]);
        if !is_list || items.is_empty() || indent + 4 + stop - start <= self.width {
            self.write(indent + 4, &code[start..stop], "");
        } else {
            let last = code[from..stop].trim();
            for item in &items {
                self.write(indent + 4, item, ",");
            }
            if !last.is_empty() {
                self.write(indent + 4, last, if self.adds_commas { "," } else { "" });
            }
        }
        self.write_line(indent, &[&code[stop..], end]);
    }

    fn write_line(&mut self, indent: usize, parts: &[&str]) {
        self.text.extend(std::iter::repeat_n(' ', indent));
        self.text.extend(parts.iter().copied());
        self.text.push('\n');
    }
}

/// The indices of the outer brackets that hold the most, if any hold more than a little.
fn widest_brackets(tokens: &[Token]) -> Option<(usize, usize)> {
    let (mut open, mut pairs) = (Vec::new(), Vec::new());
    for (index, token) in tokens.iter().enumerate() {
        match token.kind {
            TokenKind::Open => open.push(index),
            TokenKind::Close => {
                pairs.extend(open.pop().filter(|_| open.is_empty()).map(|start| (start, index)));
            }
            _ => {}
        }
    }
    let width = |&(open, close): &(usize, usize)| tokens[close].range.start - tokens[open].range.end;
    pairs.into_iter().max_by_key(width).filter(|pair| width(pair) > 12)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn definitions_stand_apart_and_long_lines_break_at_their_commas() {
        let style = Style { width: 30, single_quotes: true, ..Style::plain() };
        let lines = "a = 1\n# b\n@c\ndef d():\n    print(\"first argument\", [second, third])\u{2}  # e\nf(g for g, h in the_long_name_here)\n";
        let expected = "a = 1\n\n\n# b\n@c\ndef d():\n    print(\n        'first argument',\n        [second, third],\n    )  # e\n\n\nf(\n    g for g, h in the_long_name_here\n)\n";
        assert_eq!(finished(lines, &style, FeatureSet::ALL), expected);
    }
}
