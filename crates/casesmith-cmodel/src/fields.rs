//! Writes binary data as adjacent string literals, one for each field.

use std::fmt::Write;

use crate::literal;

const FEWEST_FIELDS: usize = 3;
const SHORTEST_NAME: usize = 3;
const LONGEST_NUMBER: usize = 8;
const LONGEST_PIECE: usize = 16;
const WIDTH: usize = 64;

pub struct Field<'a> {
    pub bytes: &'a [u8],
    /// The function that takes it, if that is known.
    pub reader: Option<&'a str>,
}

fn is_text(byte: u8) -> bool {
    literal::is_printable(byte) || b"\t\n\r".contains(&byte)
}

/// A short field is a number if any of it is no text, but for the zeros that pad a name.
fn pieces(bytes: &[u8]) -> Vec<String> {
    let name = Some(literal::without_trailing_nuls(bytes)).filter(|name| name.len() >= SHORTEST_NAME);
    let piece = |piece: &[u8]| {
        if name.unwrap_or(bytes).iter().all(|&byte| literal::is_printable(byte))
            || bytes.len() > LONGEST_NUMBER && piece.iter().all(|&byte| is_text(byte))
        {
            return literal::string(piece);
        }
        piece.iter().fold(String::from('"'), |mut text, byte| {
            let _ = write!(text, r"\x{byte:02x}");
            text
        }) + "\""
    };
    bytes.chunks(LONGEST_PIECE).map(piece).collect()
}

/// `None` if the bytes read as well in one string. The lines after the first are indented once, and each function's
/// fields start a line that names it.
pub fn literals(fields: &[Field]) -> Option<String> {
    let bytes: Vec<u8> = fields.iter().flat_map(|field| field.bytes).copied().collect();
    // Text may be in UTF-8 or fail to be, and may be padded.
    let is_binary =
        literal::without_trailing_nuls(&bytes).iter().any(|&byte| byte.is_ascii() && !is_text(byte));
    // A lexer takes its text byte by byte.
    let has_widths = fields.iter().any(|field| field.bytes.len() > 1);
    (is_binary && has_widths && fields.len() >= FEWEST_FIELDS).then_some(())?;
    let is_named = fields.iter().any(|field| field.reader != fields[0].reader);
    let mut lines = Vec::new();
    for part in fields.chunk_by(|one, other| one.reader == other.reader) {
        let name = part[0].reader.filter(|_| is_named).map(|it| format!("/* {} */", literal::comment(it)));
        let mut line = name.unwrap_or_default();
        for piece in part.iter().flat_map(|field| pieces(field.bytes)) {
            if line.ends_with('"') && line.len() + piece.len() > WIDTH {
                lines.push(std::mem::take(&mut line));
            }
            line.extend([if line.is_empty() { "" } else { " " }, &piece]);
        }
        lines.push(line);
    }
    Some(if lines.len() == 1 { lines.concat() } else { format!("\n    {}", lines.join("\n    ")) })
}

/// The literals after an `=` or a comma.
pub fn after(start: &str, literals: &str) -> String {
    [start, if literals.starts_with('\n') { "" } else { " " }, literals].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_binary_data_are_split_and_each_reader_gets_a_line() {
        let of = |all: &[(&[u8], &str)]| {
            literals(&all.iter().map(|&(bytes, it)| Field { bytes, reader: Some(it) }).collect::<Vec<_>>())
        };
        assert_eq!(
            of(&[(b"GIF\0", "a"), (b"\na", "a"), (b"\0", "a")]).unwrap(),
            r#""GIF\0" "\x0a\x61" "\x00""#
        );
        assert_eq!(of(&[(b"[1", "a"), (b"\xc3\xa9", "a"), (b"]\0", "a")]), None);
        assert_eq!(
            of(&[(b"GIF", "a"), (b"\x01\0", "b"), (b",", "b")]).unwrap(),
            "\n    /* a */ \"GIF\"\n    /* b */ \"\\x01\\x00\" \",\""
        );
        assert_eq!(of(&[(b"key", "a"), (b"=", "a"), (b"1\n", "a")]), None);
        assert_eq!(of(&[(b"k", "a"), (b"\x01", "a"), (b"y", "a")]), None);
    }
}
