//! Shows generated text and tools' messages so that they stay text.

use std::fmt::Write;

/// The bytes as a Python literal, in printable ASCII.
pub fn python_literal(bytes: &[u8]) -> String {
    let quote = if bytes.contains(&b'\'') && !bytes.contains(&b'"') { '"' } else { '\'' };
    let mut literal = format!("b{quote}");
    for &byte in bytes {
        match char::from(byte) {
            '\n' => literal.push_str("\\n"),
            '\r' => literal.push_str("\\r"),
            '\t' => literal.push_str("\\t"),
            letter if letter == quote || letter == '\\' => literal.extend(['\\', letter]),
            letter @ ' '..='~' => literal.push(letter),
            _ => drop(write!(literal, "\\x{byte:02x}")),
        }
    }
    literal.push(quote);
    literal
}

/// Shows whatever could move a terminal's cursor, reorder a line or not be seen. Newlines and tabs stay.
///
/// A control character gets its picture, such as `␌`, since `\f` could be two characters of a program.
pub fn visible(text: &str) -> String {
    const PICTURES: u32 = 0x2400;
    let mut shown = String::with_capacity(text.len());
    for letter in text.chars() {
        match letter {
            '\n' | '\t' | ' '..='~' => shown.push(letter),
            '\0'..='\x1f' => shown.extend(char::from_u32(PICTURES + u32::from(letter))),
            '\x7f' => shown.push('␡'),
            _ => shown.extend(letter.escape_debug()),
        }
    }
    shown
}

/// A Markdown code block, whose fence nothing in `text` can close.
pub fn code_block(language: &str, text: &str) -> String {
    let fence = "`".repeat(longest_backticks(text).max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}", visible(text).trim_end_matches('\n'))
}

/// A Markdown code span on one line.
pub fn code_span(text: &str) -> String {
    let ticks = longest_backticks(text);
    let (fence, pad) = ("`".repeat(ticks + 1), if ticks > 0 { " " } else { "" });
    format!("{fence}{pad}{}{pad}{fence}", visible(text).replace('\n', "\\n"))
}

fn longest_backticks(text: &str) -> usize {
    text.split(|letter| letter != '`').map(str::len).max().unwrap_or(0)
}

/// One component of a path, made of a user's or a tool's text.
pub(crate) fn file_name(text: &str) -> String {
    let keep = |letter: char| letter.is_ascii_alphanumeric() || "._-".contains(letter);
    let name: String = text.chars().take(60).map(|letter| if keep(letter) { letter } else { '_' }).collect();
    let name = name.trim_start_matches(['.', '-']);
    if name.is_empty() { "_".to_owned() } else { name.to_owned() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn literals_are_spelled_as_python_would() {
        assert_eq!(python_literal(b" \x0cg\\\n\xff"), r"b' \x0cg\\\n\xff'");
        assert_eq!(python_literal(b"'"), r#"b"'""#);
        assert_eq!(python_literal(b"'\""), r#"b'\'"'"#);
    }

    #[test]
    fn escapes_and_reordering_marks_do_not_reach_the_terminal() {
        assert_eq!(visible("é\x0c\x1b[2J\r\x7f\u{9b}\u{202e}\t\n"), "é␌␛[2J␍␡\\u{9b}\\u{202e}\t\n");
    }

    #[test]
    fn text_cannot_leave_its_markdown_fence() {
        assert_eq!(code_block("", "````\n# title"), "`````\n````\n# title\n`````");
        assert_eq!(code_span("`a`\n<b>"), "`` `a`\\n<b> ``");
    }

    #[test]
    fn names_stay_inside_their_folder() {
        assert_eq!(file_name("../a b/c"), "_a_b_c");
        assert_eq!(file_name(".."), "_");
    }
}
