//! Other values, other types of value, and other spellings.

use super::Edits;
use crate::draft::{Draft, put};
use crate::edit::Edit;
use crate::slot::{self, DISPLAYS, LITERALS};
use crate::tree::Node;

fn is_value(node: Node) -> bool {
    (node.is(LITERALS) || node.is(DISPLAYS))
        && slot::is_hole(node)
        && !slot::is_annotation(node)
        && !node.parent().is(&["expression_statement"])
}

pub fn value(draft: &mut Draft) -> Edits {
    let old =
        draft.pick(|node| is_value(node) || (node.is_the("right", "assignment") && slot::is_hole(node)))?;
    let family = match old.kind() {
        "integer" | "float" => *draft.source.pick(&["numbers", "floats"]),
        "string" => "texts",
        "list" | "tuple" => *draft.source.pick(&["lists", "tuples", "iterators"]),
        "set" => "sets",
        "dictionary" => "dicts",
        _ => "others",
    };
    let new = if draft.source.flip(0.4) { draft.value() } else { draft.phrase(family, "") };
    Some(draft.put_everywhere(old, &new))
}

/// Gives all the values of one kind another type, so that they still go together.
pub fn retype(draft: &mut Draft) -> Edits {
    let is_data =
        |node: Node| is_value(node) && !node.parent().is(&["subscript", "slice", "keyword_argument"]);
    let sample = draft.pick(is_data)?;
    let phrase = draft.word(match sample.kind() {
        "integer" | "float" => "from a number",
        "list" | "tuple" | "set" => "from a collection",
        "dictionary" => "from a dict",
        _ => "from a text",
    });
    let spares_some = draft.source.flip(0.3);
    let mut edits = Vec::new();
    for node in draft.tree.nodes().filter(|&node| node.is(&[sample.kind()]) && is_data(node)) {
        if node == sample || !spares_some || draft.source.flip(0.5) {
            edits.push(put(node, &draft.fill(phrase, node.text())));
        }
    }
    Some(edits)
}

pub fn number(draft: &mut Draft) -> Edits {
    let old = draft.pick(|node| node.is(&["integer", "float"]) && slot::is_hole(node))?;
    let new = draft.phrase("spellings of numbers", old.text());
    Some(vec![put(old, &new)])
}

/// A string's prefix, its quotes, and what lies between them.
fn pieces(string: Node<'_>) -> Option<(&str, &str, &str)> {
    let (opening, closing) = (string.children().next()?.text(), string.children().last()?.text());
    let prefix = opening.trim_end_matches(['"', '\'']);
    let inside = string.text().get(opening.len()..string.text().len().checked_sub(closing.len())?)?;
    Some((prefix, &opening[prefix.len()..], inside))
}

/// An escape, a quote, a brace or the like. A scanner goes wrong at the end of a string most of all.
pub fn content(draft: &mut Draft) -> Edits {
    let string = draft.pick_kind(&["string"])?;
    let (prefix, quotes, inside) = pieces(string)?;
    let start = string.start() + prefix.len() + quotes.len();
    let end = start + inside.len();
    let mut edits = match draft.source.weighted(&[8, 2, 1, 1]) {
        0 => vec![Edit::insert(end, bit_of_text(draft, quotes))],
        1 => Vec::new(),
        2 => return Some(vec![Edit::new(start..end, bit_of_text(draft, quotes))]),
        _ => return Some(vec![Edit::new(start..end, "")]),
    };
    if edits.is_empty() || draft.source.flip(0.3) {
        let place = draft.choose(inside.char_indices()).filter(|_| draft.source.flip(0.5));
        edits.push(Edit::insert(start + place.map_or(0, |(place, _)| place), bit_of_text(draft, quotes)));
    }
    Some(edits)
}

fn bit_of_text(draft: &mut Draft, quotes: &str) -> String {
    let section = if draft.source.flip(0.55) { "escapes" } else { "bits of text" };
    match draft.word(section) {
        bit if quotes.starts_with(bit) || (bit == "\n" && quotes.len() == 1) => format!("\\{bit}"),
        bit => bit.to_owned(),
    }
}

/// Another prefix, other quotes, or several strings side by side.
pub fn form(draft: &mut Draft) -> Edits {
    let string = draft.pick_kind(&["string"])?;
    let (prefix, quotes, inside) = pieces(string)?;
    let new = match draft.source.weighted(&[3, 3, 2, 3]) {
        0 => format!("{}{quotes}{inside}{quotes}", draft.word("prefixes")),
        1 => format!("{prefix}{0}{inside}{0}", draft.source.pick(&["'", "\"", "\"\"\"", "'''"])),
        2 => {
            let (head, tail) = inside.split_at(draft.choose(inside.char_indices())?.0);
            let other = if draft.source.flip(0.3) { draft.word("prefixes") } else { prefix };
            format!("{prefix}{quotes}{head}{quotes} {other}{quotes}{tail}{quotes}")
        }
        _ => draft.phrase("concatenations", string.text()),
    };
    Some(vec![Edit::replace(string, new)])
}

/// Another conversion or format in a field of an f-string, of `format` or of `%`.
pub fn field(draft: &mut Draft) -> Edits {
    let is_template = |node: Node| node.is(&["string_content"]) && node.text().contains(['{', '%']);
    let node = draft.pick(|node| node.is(&["interpolation"]) || is_template(node))?;
    if let Some(value) = node.child("expression") {
        return Some(vec![Edit::replace(node, draft.phrase("fields", value.text()))]);
    }
    let (place, sign) = draft.choose(node.text().match_indices(['}', '%']))?;
    let start = node.start() + place;
    Some(vec![if sign == "%" {
        let length = node.text()[place + 1..].find(char::is_alphabetic)? + 2;
        Edit::new(start..start + length, draft.word("percent formats"))
    } else {
        Edit::insert(start, draft.word("ends of fields"))
    }])
}
