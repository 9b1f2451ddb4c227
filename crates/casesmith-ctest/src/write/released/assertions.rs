//! Reads an assertion as format 1 spelt it, for any of its frameworks.

use casesmith_cemit::case::{Check, Expected};
use casesmith_cmodel::tokens;

pub fn read(statement: &str) -> Option<Check> {
    let (name, arguments) = call_of(statement.strip_suffix(';')?)?;
    let unity = name.strip_prefix("TEST_ASSERT_EQUAL_");
    let (actual, expected) = match (name, &arguments[..]) {
        ("REQUIRE" | "TEST_ASSERT_NOT_NULL" | "ASSERT_NE", [actual, ..]) => (*actual, Expected::NotNull),
        ("TEST_ASSERT_NULL", [actual]) => (*actual, Expected::Null),
        ("TEST_ASSERT_TRUE" | "EXPECT_TRUE", [actual]) => (*actual, Expected::Bool(true)),
        ("TEST_ASSERT_FALSE" | "EXPECT_FALSE", [actual]) => (*actual, Expected::Bool(false)),
        ("CHECK_INTS", [actual, values @ ..]) => (*actual, integers("long long", values)),
        ("EXPECT_NE", [actual, _]) => (*actual, Expected::Double("NAN".into())),
        ("EXPECT_FLOAT_EQ", [actual, value]) => (*actual, of_kind("FLOAT", value)?),
        ("EXPECT_DOUBLE_EQ", [actual, value]) => (*actual, of_kind("DOUBLE", value)?),
        ("EXPECT_STREQ", [actual, value]) => (*actual, of_kind("STR", value)?),
        ("EXPECT_EQ", [actual, value]) => equality(actual, value)?,
        (_, [value, actual, ..]) if unity.is_some() => (*actual, of_kind(unity?, value)?),
        (_, [actual, value]) => (*actual, of_kind(name.strip_prefix("CHECK_")?, value)?),
        _ => return None,
    };
    Some(Check::new(actual, expected))
}

fn of_kind(kind: &str, value: &str) -> Option<Expected> {
    Some(match kind {
        "INT" => Expected::Signed(value.into()),
        "UINT" => Expected::Unsigned(value.into()),
        "BOOL" => Expected::Bool(value.parse().ok()?),
        "CHAR" | "HEX8" => Expected::Char(*bytes(value)?.first()?),
        "FLOAT" => Expected::Float(value.into()),
        "DOUBLE" => Expected::Double(value.into()),
        "PTR" if value == "NULL" => Expected::Null,
        "PTR" => Expected::Pointer(value.into()),
        "STR" | "STRING" => Expected::String(bytes(value)?),
        "BYTES" | "MEMORY" => Expected::Bytes(bytes(value)?),
        _ => return None,
    })
}

/// GoogleTest has one macro for most kinds.
fn equality<'a>(actual: &'a str, value: &str) -> Option<(&'a str, Expected)> {
    Some(if let Some(pointer) = actual.strip_prefix("(const void *)") {
        (pointer, Expected::Pointer(value.into()))
    } else if let Some(character) = actual.strip_suffix(" & 0xff") {
        (character, Expected::Char(u8::from_str_radix(value.strip_prefix("0x")?, 16).ok()?))
    } else if actual.starts_with("bytes_of(") {
        (*call_of(actual)?.1.first()?, Expected::Bytes(bytes(call_of(value)?.1.first()?)?))
    } else if let Some(rest) = actual.strip_prefix("std::vector<") {
        let values = list(value.split_once("({")?.1.strip_suffix("})")?);
        (*call_of(actual)?.1.first()?, integers(rest.split_once('>')?.0, &values))
    } else if value == "nullptr" {
        (actual, Expected::Null)
    } else {
        let is_unsigned = value.starts_with(|first: char| first.is_ascii_digit()) && value.ends_with('u');
        let kind = if is_unsigned { "UINT" } else { "INT" };
        (actual, of_kind(if value.starts_with('\'') { "CHAR" } else { kind }, value)?)
    })
}

fn integers(element: &str, values: &[&str]) -> Expected {
    Expected::Integers { element: element.into(), values: values.iter().map(|&value| value.into()).collect() }
}

pub fn number(expected: &Expected) -> Option<u32> {
    if let Expected::Signed(value) = expected { value.parse().ok() } else { None }
}

/// The name and the arguments of `name(a, b)`.
pub fn call_of(text: &str) -> Option<(&str, Vec<&str>)> {
    let (name, arguments) = text.strip_suffix(')')?.split_once('(')?;
    Some((name, list(arguments)))
}

pub fn depth_change(token: &str) -> i32 {
    i32::from(matches!(token, "(" | "[" | "{")) - i32::from(matches!(token, ")" | "]" | "}"))
}

/// The items between the commas that are in no brackets, up to a bracket that closes the list.
pub fn list(text: &str) -> Vec<&str> {
    let (mut items, mut start, mut end, mut depth) = (Vec::new(), 0, 0, 0);
    for token in tokens::split(text) {
        depth += depth_change(token);
        if depth < 0 {
            break;
        } else if token == "," && depth == 0 {
            items.push(text[start..end].trim());
            start = end + 1;
        }
        end += token.len();
    }
    items.push(text[start..end].trim());
    items
}

/// What a string or a character literal holds.
pub fn bytes(literal: &str) -> Option<Vec<u8>> {
    let inside = |quote| literal.strip_prefix(quote)?.strip_suffix(quote);
    let (mut rest, mut bytes) = (inside('"').or_else(|| inside('\''))?, Vec::new());
    while let Some((plain, escape)) = rest.split_once('\\') {
        let octal = escape.bytes().take(3).take_while(|digit| (b'0'..b'8').contains(digit)).count();
        let (byte, length) = match *escape.as_bytes().first()? {
            _ if octal > 0 => (u8::from_str_radix(&escape[..octal], 8).ok()?, octal),
            b'x' => (u8::from_str_radix(escape.get(1..3)?, 16).ok()?, 3),
            letter => (
                b"abtnvfr".iter().zip(7..).find(|named| *named.0 == letter).map_or(letter, |named| named.1),
                1,
            ),
        };
        bytes.extend(plain.bytes().chain([byte]));
        rest = escape.get(length..)?;
    }
    bytes.extend(rest.bytes());
    Some(bytes)
}

#[cfg(test)]
mod tests {
    use casesmith_cmodel::literal;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]
        #[test]
        fn a_literal_gives_its_bytes_back(bytes in prop::collection::vec(prop_oneof![any::<u8>(), 0..16u8, 48..64u8], 1..12)) {
            prop_assert_eq!(super::bytes(&literal::character(bytes[0])).unwrap(), &bytes[..1]);
            prop_assert_eq!(super::bytes(&literal::string(&bytes)).unwrap(), bytes);
        }
    }
}
