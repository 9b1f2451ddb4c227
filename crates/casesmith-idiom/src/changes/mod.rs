//! The ways to change one part of a snippet. Each gives `None` if the snippet has no such part.

mod call;
mod definition;
mod expression;
mod layout;
mod literal;
mod name;
mod statement;

use casesmith_choice::Source;

use self::Place::{Anywhere, Hole, Idiom};
use crate::Setting;
use crate::draft::Draft;
use crate::edit::Edit;
use crate::tree::Node;

type Edits = Option<Vec<Edit>>;
type Change = fn(&mut Draft) -> Edits;

/// Where a change is worth making.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    /// In the idiom, where it puts one expression for another.
    Hole,
    Idiom,
    Anywhere,
}

/// Each with its weight in a program that is only read, and in one that is run.
const CHANGES: &[(&str, Change, Place, u32, u32)] = &[
    ("loose expression", expression::loose, Hole, 40, 4),
    ("awkward expression", expression::awkward, Hole, 14, 3),
    ("equal expression", expression::equal, Hole, 3, 14),
    ("other expression", expression::other, Hole, 4, 3),
    ("context", expression::context, Idiom, 6, 4),
    ("operator", expression::operator, Idiom, 5, 8),
    ("operand", expression::operand, Idiom, 4, 8),
    ("item", expression::item, Idiom, 7, 8),
    ("comprehension", expression::comprehension, Idiom, 4, 6),
    ("borrowed part", expression::borrowed, Anywhere, 4, 1),
    ("value", literal::value, Anywhere, 5, 18),
    ("type of values", literal::retype, Anywhere, 2, 14),
    ("number", literal::number, Idiom, 3, 4),
    ("string content", literal::content, Idiom, 26, 5),
    ("string form", literal::form, Idiom, 7, 3),
    ("field", literal::field, Idiom, 3, 3),
    ("keyword", call::keyword, Idiom, 6, 10),
    ("argument", call::argument, Idiom, 6, 5),
    ("callee", call::kin, Idiom, 4, 5),
    ("name", name::rename, Anywhere, 5, 4),
    ("attribute for a name", name::complicate, Anywhere, 6, 5),
    ("variable", name::extract, Hole, 3, 5),
    ("inlining", name::inline, Anywhere, 2, 2),
    ("import", name::import, Anywhere, 5, 2),
    ("shadowing", name::shadow, Anywhere, 2, 3),
    ("target", statement::target, Idiom, 4, 5),
    ("scope", statement::enclose, Anywhere, 7, 6),
    ("no scope", statement::hoist, Anywhere, 5, 2),
    ("clause", statement::clause, Idiom, 4, 7),
    ("neighbour", statement::neighbour, Anywhere, 5, 8),
    ("order", statement::rearrange, Anywhere, 4, 4),
    ("async", statement::asynchronous, Anywhere, 2, 1),
    ("parameter", definition::parameter, Idiom, 4, 2),
    ("decorator", definition::decorator, Anywhere, 2, 1),
    ("base", definition::base, Anywhere, 3, 1),
    ("annotation", definition::annotation, Idiom, 6, 1),
    ("parentheses", layout::parenthesize, Idiom, 8, 3),
    ("line break", layout::break_line, Idiom, 8, 2),
    ("comment", layout::comment, Idiom, 4, 1),
    ("one line", layout::join, Idiom, 4, 2),
    ("spacing", layout::squeeze, Idiom, 4, 2),
    ("odd layout", layout::oddity, Anywhere, 2, 0),
];

pub fn draw(setting: Setting, source: &mut Source) -> (&'static str, Change, Place) {
    let weights: Vec<u32> =
        CHANGES.iter().map(|&(_, _, _, read, run)| if setting.runs { run } else { read }).collect();
    let (name, change, place, ..) = CHANGES[source.weighted(&weights)];
    (name, change, place)
}

/// Adds an item to a list in brackets, at its start or at its end.
fn add_item(list: Node, item: &str, is_first: bool) -> Edit {
    match (list.parts().next(), list.parts().last()) {
        (Some(first), _) if is_first => Edit::insert(first.start(), format!("{item}, ")),
        (_, Some(tail)) => Edit::insert(tail.end(), format!(", {item}")),
        _ => {
            Edit::insert(list.start() + 1, if list.is(&["tuple"]) { format!("{item},") } else { item.into() })
        }
    }
}

/// Takes an item out of its list, with a comma beside it.
fn drop_item(item: Node) -> Edit {
    let next = item.parent().parts().find(|other| other.start() >= item.end());
    let previous = item.parent().parts().take_while(|other| *other != item).last();
    match (previous, next) {
        (_, Some(next)) => Edit::new(item.start()..next.start(), ""),
        (Some(previous), None) => Edit::new(previous.end()..item.end(), ""),
        (None, None) => Edit::new(item.start()..item.parent().end() - 1, ""),
    }
}
