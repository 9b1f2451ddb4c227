//! The ways to change one part of a snippet. Each gives `None` if the snippet has no such part.

mod call;
mod definition;
mod expression;
mod layout;
mod literal;
mod name;
mod statement;

use casesmith_choice::Source;

use crate::Setting;
use crate::draft::Draft;
use crate::edit::Edit;

type Edits = Option<Vec<Edit>>;
type Change = fn(&mut Draft) -> Edits;

/// Each with its weight in a program that is only read, and in one that is run.
const CHANGES: &[(&str, Change, u32, u32)] = &[
    ("awkward expression", expression::awkward, 24, 6),
    ("equal expression", expression::equal, 8, 14),
    ("other expression", expression::other, 4, 3),
    ("context", expression::context, 6, 4),
    ("operator", expression::operator, 5, 8),
    ("operand", expression::operand, 4, 8),
    ("item", expression::item, 7, 8),
    ("comprehension", expression::comprehension, 4, 6),
    ("borrowed part", expression::borrowed, 4, 1),
    ("value", literal::value, 7, 18),
    ("type of values", literal::retype, 2, 14),
    ("number", literal::number, 3, 4),
    ("string content", literal::content, 10, 5),
    ("string form", literal::form, 7, 3),
    ("field", literal::field, 3, 3),
    ("keyword", call::keyword, 6, 10),
    ("argument", call::argument, 6, 5),
    ("callee", call::kin, 4, 5),
    ("name", name::rename, 5, 4),
    ("attribute for a name", name::complicate, 6, 5),
    ("variable", name::extract, 3, 5),
    ("inlining", name::inline, 2, 2),
    ("import", name::import, 5, 2),
    ("shadowing", name::shadow, 2, 3),
    ("target", statement::target, 4, 5),
    ("scope", statement::enclose, 8, 6),
    ("no scope", statement::hoist, 5, 2),
    ("clause", statement::clause, 4, 7),
    ("neighbour", statement::neighbour, 5, 8),
    ("order", statement::rearrange, 4, 4),
    ("async", statement::asynchronous, 2, 1),
    ("parameter", definition::parameter, 4, 2),
    ("decorator", definition::decorator, 2, 1),
    ("base", definition::base, 3, 1),
    ("annotation", definition::annotation, 6, 1),
    ("parentheses", layout::parenthesize, 8, 3),
    ("line break", layout::break_line, 8, 2),
    ("comment", layout::comment, 4, 1),
    ("one line", layout::join, 4, 2),
    ("spacing", layout::squeeze, 4, 2),
    ("odd layout", layout::oddity, 2, 0),
];

pub fn draw(setting: Setting, source: &mut Source) -> (&'static str, Change) {
    let weights: Vec<u32> =
        CHANGES.iter().map(|&(_, _, read, run)| if setting.runs { run } else { read }).collect();
    let (name, change, ..) = CHANGES[source.weighted(&weights)];
    (name, change)
}

/// Adds an item to a list in brackets, at its start or at its end.
fn add_item(list: crate::tree::Node, item: &str, is_first: bool) -> Edit {
    match (list.parts().next(), list.parts().last()) {
        (Some(first), _) if is_first => Edit::insert(first.start(), format!("{item}, ")),
        (_, Some(last)) => Edit::insert(last.end(), format!(", {item}")),
        _ => {
            Edit::insert(list.start() + 1, if list.is(&["tuple"]) { format!("{item},") } else { item.into() })
        }
    }
}

/// Takes an item out of its list, with a comma beside it.
fn drop_item(item: crate::tree::Node) -> Edit {
    let next = item.parent().parts().find(|other| other.start() >= item.end());
    let previous = item.parent().parts().take_while(|other| *other != item).last();
    match (previous, next) {
        (_, Some(next)) => Edit::new(item.start()..next.start(), ""),
        (Some(previous), None) => Edit::new(previous.end()..item.end(), ""),
        (None, None) => Edit::new(item.start()..item.parent().end() - 1, ""),
    }
}
