//! Passes that need no parse: they work on lines, tokens and characters, inside strings and comments too.

use std::ops::Range;

use casesmith_pygen::project;

use super::edit::{Edit, halving_runs, short_runs};

const LONGEST_TOKEN_RUN: usize = 4;
/// With at most this many tokens left, trying every run of them is cheap.
const FEW_TOKENS: usize = 16;

pub(super) fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\x0c')
}

pub(super) fn is_line_end(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

/// Cuts `text` between each two bytes that `joined` does not hold together.
fn pieces(text: &[u8], joined: impl Fn(u8, u8) -> bool) -> Vec<Range<usize>> {
    let mut end = 0;
    let ranges = text.chunk_by(|&left, &right| joined(left, right)).map(|piece| {
        end += piece.len();
        end - piece.len()..end
    });
    ranges.collect()
}

/// Lines, with their endings.
pub(super) fn lines(text: &[u8]) -> Vec<Range<usize>> {
    pieces(text, |left, right| !is_line_end(left) || [left, right] == *b"\r\n")
}

/// Words, runs of blanks, line endings and single marks.
fn tokens(text: &[u8]) -> Vec<Range<usize>> {
    pieces(text, |left, right| {
        is_word(left) && is_word(right) || is_blank(left) && is_blank(right) || [left, right] == *b"\r\n"
    })
}

/// Characters if the text is UTF-8, else bytes.
fn characters(text: &[u8]) -> Vec<Range<usize>> {
    let is_utf8 = std::str::from_utf8(text).is_ok();
    pieces(text, |_, right| is_utf8 && right & 0xc0 == 0x80)
}

fn delete_runs(pieces: &[Range<usize>], runs: impl Iterator<Item = Range<usize>>) -> Vec<Edit<'static>> {
    runs.map(|run| Edit::delete(pieces[run.start].start..pieces[run.end - 1].end)).collect()
}

/// Deletes each further file of a project, with its heading.
pub(super) fn delete_files(text: &[u8]) -> Vec<Edit<'_>> {
    let (mut edits, mut start) = (Vec::new(), 0);
    for (index, (path, bytes)) in project::files(text).into_iter().enumerate() {
        let end = start + bytes.len() + if index == 0 { 0 } else { project::heading(path).len() };
        edits.extend((index > 0).then(|| Edit::delete(start..end)));
        start = end;
    }
    edits
}

pub(super) fn delete_lines(text: &[u8]) -> Vec<Edit<'_>> {
    let lines = lines(text);
    delete_runs(&lines, halving_runs(lines.len()).chain(short_runs(lines.len(), 2)))
}

pub(super) fn delete_tokens(text: &[u8]) -> Vec<Edit<'_>> {
    let tokens = tokens(text);
    let longest = if tokens.len() <= FEW_TOKENS { FEW_TOKENS } else { LONGEST_TOKEN_RUN };
    let mut edits = delete_runs(&tokens, halving_runs(tokens.len()).chain(short_runs(tokens.len(), longest)));
    // A header cannot go while its body stays, nor the body without it.
    if let [rest @ .., last] = &tokens[..] {
        edits
            .extend(rest.iter().take(longest).map(|token| Edit::delete(0..token.end).and(last.clone(), b"")));
    }
    // `pass` and `None` are no names, so nothing else shortens them.
    edits.extend(
        tokens.into_iter().filter(|token| is_word(text[token.start])).map(|word| Edit::replace(word, b"a")),
    );
    edits
}

pub(super) fn delete_characters(text: &[u8]) -> Vec<Edit<'_>> {
    let mut edits = Vec::new();
    for token in tokens(text).into_iter().filter(|token| token.len() > 1) {
        let within = characters(&text[token.clone()]);
        let shifted: Vec<_> =
            within.iter().map(|part| token.start + part.start..token.start + part.end).collect();
        edits.extend(delete_runs(&shifted, halving_runs(shifted.len())));
    }
    edits
}

/// Removes a pair of brackets or quotes, what is between them, or all that is around them.
pub(super) fn delete_pairs(text: &[u8]) -> Vec<Edit<'_>> {
    let mut edits = Vec::new();
    let mut unclosed = Vec::new();
    for (index, &byte) in text.iter().enumerate() {
        if b"([{".contains(&byte) {
            unclosed.push(index);
        } else if b")]}".contains(&byte)
            && let Some(open) = unclosed.pop()
        {
            edits.push(Edit::delete(open..open + 1).and(index..index + 1, b""));
            edits.push(Edit::delete(open + 1..index));
            edits.push(Edit::delete(open..index + 1));
            edits.push(Edit::replace(0..open + 1, b"(").and(index..text.len(), b")"));
        }
    }
    for quote in [&b"'''"[..], b"\"\"\"", b"'", b"\""] {
        for pair in occurrences(text, quote).windows(2) {
            let shorter = &quote[..quote.len() / 3];
            edits.push(Edit::replace(pair[0].clone(), shorter).and(pair[1].clone(), shorter));
            edits.push(Edit::delete(pair[0].end..pair[1].start));
        }
    }
    edits
}

fn occurrences(text: &[u8], part: &[u8]) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut start = 0;
    while let Some(offset) = text[start..].windows(part.len()).position(|window| window == part) {
        found.push(start + offset..start + offset + part.len());
        start += offset + part.len();
    }
    found
}

/// Changes that are only legal when made on every line at once: line endings and indents.
pub(super) fn simplify_layout(text: &[u8]) -> Vec<Edit<'_>> {
    let everywhere = |old: &[u8], new: &'static [u8]| {
        occurrences(text, old).into_iter().fold(Edit::default(), |edit, range| edit.and(range, new))
    };
    let mut edits = vec![everywhere(b"\r\n", b"\n"), everywhere(b"\r", b"\n"), everywhere(b"\x0c", b"")];
    let indent_of = |line: Range<usize>| {
        let end = line.start + text[line.clone()].iter().take_while(|&&byte| is_blank(byte)).count();
        // Python counts from the last form feed.
        end - text[line.start..end].iter().rev().take_while(|&&byte| byte != b'\x0c').count()..end
    };
    let indents: Vec<Range<usize>> = lines(text).into_iter().map(indent_of).collect();
    let mut distinct: Vec<&[u8]> = indents.iter().map(|indent| &text[indent.clone()]).collect();
    distinct.sort_unstable();
    distinct.dedup();
    for &old in &distinct {
        let outer = distinct.iter().filter(|outer| outer.len() < old.len() && old.starts_with(outer));
        let outer = outer.map(|outer| outer.len()).max().unwrap_or(0);
        let holding = || indents.iter().filter(|indent| text[(*indent).clone()].starts_with(old));
        for step in [&b""[..], b" ", b"\t"] {
            let narrow = |edit: Edit<'static>, indent: &Range<usize>| {
                edit.and(indent.start + outer..indent.start + old.len(), step)
            };
            edits.push(holding().fold(Edit::default(), narrow));
        }
    }
    edits
}

/// Makes plain each odd character that the bug does not need, so that those left are known to matter.
pub(super) fn simplify_characters(text: &[u8]) -> Vec<Edit<'_>> {
    let plain = |byte: u8| -> &'static [&'static [u8]] {
        match byte {
            b'\t' | b'\x0c' => &[b" "],
            b'\r' => &[b"\n"],
            b'1'..=b'9' => &[b"0"],
            b'\n' | b' '..=b'~' => &[],
            _ => &[b"a", b" "],
        }
    };
    let edits = characters(text).into_iter().flat_map(|character| {
        plain(text[character.start]).iter().map(move |&new| Edit::replace(character.clone(), new))
    });
    edits.collect()
}
