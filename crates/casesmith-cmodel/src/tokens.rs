//! Just enough of a C lexer to find and replace identifiers outside literals and comments.

use std::collections::BTreeMap;

/// Splits text into identifiers, numbers, literals, comments and single characters. Nothing is dropped.
pub fn split(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        let token;
        (token, rest) = rest.split_at(token_length(rest)?);
        Some(token)
    })
}

fn token_length(text: &str) -> Option<usize> {
    let first = text.chars().next()?;
    let length = if let Some(comment) = text.strip_prefix("/*") {
        comment.find("*/").map(|end| end + 4)
    } else if text.starts_with("//") {
        text.find('\n')
    } else if let Some(splice) = ["\\\n", "\\\r\n"].iter().find(|splice| text.starts_with(**splice)) {
        Some(splice.len())
    } else if first == '"' || first == '\'' {
        let mut escaped = false;
        let end = text[1..].find(|next| {
            let ends = !escaped && (next == first || next == '\n');
            escaped = !escaped && next == '\\';
            ends
        });
        end.map(|end| end + 1 + usize::from(text[end + 1..].starts_with(first)))
    } else if is_word_part(first) {
        text.find(|next| !is_word_part(next))
    } else {
        Some(first.len_utf8())
    };
    Some(length.unwrap_or(text.len()))
}

fn is_word_part(next: char) -> bool {
    next.is_alphanumeric() || next == '_' || next == '$'
}

pub fn is_identifier(token: &str) -> bool {
    token.starts_with(|first: char| !first.is_ascii_digit()) && token.chars().all(is_word_part)
}

pub fn mentions(text: &str, identifier: &str) -> bool {
    text.contains(identifier) && split(text).any(|token| token == identifier)
}

/// Replaces identifiers as object-like macros would.
pub fn rename(text: &str, names: &BTreeMap<String, String>) -> String {
    split(text).map(|token| names.get(token).map_or(token, String::as_str)).collect()
}

/// The text without its numbers, minus signs, strings and characters.
pub fn without_literals(text: &str) -> String {
    split(text)
        .filter(|token| !token.starts_with(|first: char| first.is_ascii_digit() || "\"'-".contains(first)))
        .collect()
}

/// The name, or the first of `name_2`, `name_3` and so on that is free.
pub fn unused(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let mut candidate = name.to_owned();
    let mut number = 1;
    while is_taken(&candidate) {
        number += 1;
        candidate = format!("{name}_{number}");
    }
    candidate
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn only_whole_identifiers_in_code_are_renamed() {
        let names = BTreeMap::from([("abs".to_owned(), "my_abs".to_owned())]);
        let code = r#"abs(labs('"'), "abs \" abs", abs) /* abs */ // abs"#;
        assert_eq!(rename(code, &names), r#"my_abs(labs('"'), "abs \" abs", my_abs) /* abs */ // abs"#);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]
        #[test]
        fn splitting_drops_nothing(text in "[/*\"'\\\\\n\r a1é#]{0,24}") {
            prop_assert!(split(&text).all(|token| !token.is_empty()));
            prop_assert_eq!(split(&text).collect::<String>(), text);
        }
    }
}
