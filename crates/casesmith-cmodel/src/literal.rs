//! C literals, comments and identifiers that no text can break out of.

use std::fmt::Write;

pub fn until_nul(bytes: &[u8]) -> &[u8] {
    bytes.split(|&byte| byte == 0).next().unwrap_or_default()
}

pub fn without_trailing_nuls(bytes: &[u8]) -> &[u8] {
    &bytes[..bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)]
}

pub fn is_printable(byte: u8) -> bool {
    (b' '..=b'~').contains(&byte)
}

fn named_escape(byte: u8) -> Option<&'static str> {
    Some(match byte {
        b'\\' => r"\\",
        b'\n' => r"\n",
        b'\t' => r"\t",
        b'\r' => r"\r",
        0x07 => r"\a",
        0x08 => r"\b",
        0x0b => r"\v",
        0x0c => r"\f",
        _ => return None,
    })
}

/// A string literal of exactly these bytes, in ASCII, that means the same in C and C++.
pub fn string(bytes: &[u8]) -> String {
    let mut text = String::from('"');
    for (index, &byte) in bytes.iter().enumerate() {
        let next = bytes.get(index + 1).copied().unwrap_or(0);
        match (byte, named_escape(byte)) {
            (_, Some(escape)) => text.push_str(escape),
            (b'"', _) => text.push_str("\\\""),
            // Two question marks in a row could start a trigraph.
            (b'?', _) if text.ends_with('?') => text.push_str(r"\?"),
            _ if is_printable(byte) => text.push(byte.into()),
            (0, _) if !next.is_ascii_digit() => text.push_str(r"\0"),
            // A hex escape would swallow the digit after it. An octal one ends after three.
            _ if next.is_ascii_hexdigit() => _ = write!(text, r"\{byte:03o}"),
            _ => _ = write!(text, r"\x{byte:02x}"),
        }
    }
    text + "\""
}

pub fn character(byte: u8) -> String {
    match (byte, named_escape(byte)) {
        (_, Some(escape)) => format!("'{escape}'"),
        (b'\'', _) => r"'\''".to_owned(),
        (0, _) => r"'\0'".to_owned(),
        _ if is_printable(byte) => format!("'{}'", char::from(byte)),
        _ => format!(r"'\x{byte:02x}'"),
    }
}

/// A literal from [`string`], as adjacent ones that each fit a line.
pub fn in_pieces(literal: &str) -> Vec<String> {
    const WIDTH: usize = 72;
    let mut rest = literal.get(1..literal.len().saturating_sub(1)).unwrap_or_default();
    let mut pieces = Vec::new();
    while rest.len() > WIDTH + 8 && rest.is_ascii() {
        let bytes = rest.as_bytes();
        let after_space = (WIDTH / 2..WIDTH).rfind(|&end| bytes[end - 1] == b' ');
        let is_outside_escapes = |&end: &usize| {
            (bytes[end] == b'\\' && bytes[end - 1] != b'\\') || !bytes[end - 3..end].contains(&b'\\')
        };
        let Some(end) = after_space.or_else(|| (WIDTH / 2..WIDTH).rfind(is_outside_escapes)) else { break };
        pieces.push(format!("\"{}\"", &rest[..end]));
        rest = &rest[end..];
    }
    pieces.push(format!("\"{rest}\""));
    pieces
}

/// The items with commas between them, on as many lines as they need. Later lines start with `indent`.
pub fn wrapped(items: &[String], indent: &str) -> String {
    const WIDTH: usize = 72;
    let mut text = String::new();
    for (index, item) in items.iter().enumerate() {
        let column = text.len() - text.rfind('\n').map_or(0, |end| end + 1);
        match index {
            0 => {}
            _ if column + item.len() > WIDTH => text.extend([",\n", indent]),
            _ => text.push_str(", "),
        }
        text.push_str(item);
    }
    text
}

/// The text with escapes for control characters, and for the marks that break or reorder lines.
pub fn visible(text: &str) -> String {
    let is_mark =
        |next| matches!(next, '\u{200e}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let shown = |next: char| {
        if next.is_control() || is_mark(next) { next.escape_default().collect() } else { next.to_string() }
    };
    text.chars().map(shown).collect()
}

/// Text that is safe on one line of a block comment.
pub fn comment(text: &str) -> String {
    let mut safe = String::new();
    for next in visible(text).chars() {
        // Compilers warn of `/*` and of trigraphs, even in a comment.
        if matches!((safe.chars().last(), next), (Some('*'), '/') | (Some('/'), '*') | (Some('?'), '?')) {
            safe.push(' ');
        }
        safe.push(next);
    }
    // A final backslash would splice the next line on.
    if safe.trim_end().ends_with('\\') { safe + "." } else { safe }
}

/// The letters and digits of the text, with one underscore for each run of anything else.
pub fn identifier(text: &str) -> String {
    let words = text.split(|next: char| !next.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("_")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strings_survive_digits_quotes_and_trigraphs() {
        assert_eq!(string(b"\x01a\x01z\x001\0x"), r#""\001a\x01z\0001\0x""#);
        assert_eq!(string(b"???/\"\\\n"), r#""?\?\?/\"\\\n""#);
    }

    #[test]
    fn a_long_string_is_never_cut_inside_an_escape() {
        for bytes in [&b"\x01\\\"z"[..], b"two words ", b"\xffz", b"x"].map(|part| part.repeat(100)) {
            let pieces = in_pieces(&string(&bytes));
            let mut rest = &bytes[..];
            for piece in &pieces {
                let length = (1..=rest.len()).find(|&end| string(&rest[..end]) == *piece);
                rest = &rest[length.unwrap_or_else(|| panic!("{piece}"))..];
            }
            assert!(rest.is_empty() && pieces.iter().all(|piece| piece.len() < 85), "{pieces:?}");
        }
    }

    #[test]
    fn comments_cannot_be_closed_or_continued() {
        assert_eq!(comment("a */ b /*/ ??/\nc\\"), r"a * / b / * / ? ?/\nc\.");
    }
}
