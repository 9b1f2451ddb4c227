//! Another expression in a hole, another operator, another item.

use super::{Edits, add_item, drop_item};
use crate::draft::{Draft, put};
use crate::edit::Edit;
use crate::phrases;
use crate::slot::{self, Binding};
use crate::tree::{Node, Tree};

const OPERATIONS: &[&str] = &["binary_operator", "boolean_operator", "comparison_operator"];

fn wrap(draft: &mut Draft, section: &str) -> Edits {
    let hole = draft.pick_hole()?;
    let text = draft.phrase(section, hole.text());
    Some(draft.put_everywhere(hole, &text))
}

/// One that needs parentheses in some places, which a fix that moves it must know.
pub fn loose(draft: &mut Draft) -> Edits {
    wrap(draft, "loose expressions")
}

pub fn awkward(draft: &mut Draft) -> Edits {
    wrap(draft, "other expressions")
}

/// The same value, by way of a side effect or a looser expression.
pub fn equal(draft: &mut Draft) -> Edits {
    wrap(draft, "equal expressions")
}

pub fn other(draft: &mut Draft) -> Edits {
    let (hole, text) = (draft.pick_hole()?, draft.expression());
    Some(vec![put(hole, &text)])
}

/// Leaves the idiom whole, and makes it a part of something else.
pub fn context(draft: &mut Draft) -> Edits {
    let idiom = draft.pick(|node| slot::is_hole(node) && !node.is_token() && !slot::is_callee(node))?;
    if draft.source.flip(0.2) {
        let field = draft.phrase("fields", &idiom.text().replace('"', "'"));
        return Some(vec![put(idiom, &format!("f\"{field}\""))]);
    }
    Some(vec![put(idiom, &draft.phrase("contexts", idiom.text()))])
}

pub fn operator(draft: &mut Draft) -> Edits {
    let old = draft.pick(|node| matches!(node.field(), "operator" | "operators"))?;
    let group = phrases::group_of("operators", &old.kind().replace(' ', "_"))?;
    let new = draft.source.pick(&group).replace('_', " ");
    let is_everywhere = draft.source.flip(0.4);
    let is_twin = |node: &Node| is_everywhere && node.kind() == old.kind() && node.field() == old.field();
    let places = draft.tree.nodes().filter(|node| *node == old || is_twin(node));
    Some(places.map(|node| Edit::replace(node, &new)).collect())
}

/// One more operand in a chain, or the two the other way round.
pub fn operand(draft: &mut Draft) -> Edits {
    let operation = draft.pick_kind(OPERATIONS)?;
    let (first, last) = (operation.parts().next()?, operation.parts().last()?);
    if draft.source.flip(0.25) {
        return Some(vec![put(first, last.text()), put(last, first.text())]);
    }
    let mut sign =
        operation.children().find(|child| child.field().starts_with("operator"))?.kind().to_owned();
    if draft.source.flip(0.4) {
        sign = draft.source.pick(&phrases::group_of("operators", &sign.replace(' ', "_"))?).replace('_', " ");
    }
    let more = match draft.source.weighted(&[2, 2, 3]) {
        0 => draft.phrase("numbers", ""),
        1 => draft.source.pick(&[first, last]).text().to_owned(),
        _ => draft.expression(),
    };
    let more = Binding::allowed_at(last).fit(&more);
    let is_first = draft.source.flip(0.3);
    Some(vec![if is_first {
        Edit::insert(operation.start(), format!("{more} {sign} "))
    } else {
        Edit::insert(operation.end(), format!(" {sign} {more}"))
    }])
}

/// A display or a subscript with an item more, fewer, repeated or starred.
pub fn item(draft: &mut Draft) -> Edits {
    let is_list = |node: Node| (node.is(slot::DISPLAYS) && slot::is_hole(node)) || node.is(&["subscript"]);
    let list = draft.pick(is_list)?;
    if list.is(&["subscript"]) {
        let index = list.child("subscript")?;
        return Some(vec![Edit::replace(index, draft.phrase("subscripts", index.text()))]);
    }
    let (is_first, is_mapping) = (draft.source.flip(0.4), list.is(&["dictionary"]));
    let some = draft.choose(list.parts());
    Some(vec![match (draft.source.weighted(&[4, 2, 2, 2, 1, 1]), some) {
        (1, Some(item)) => drop_item(item),
        (2, Some(item)) => add_item(list, item.text(), is_first),
        (3, Some(item)) if is_mapping => Edit::replace(item, format!("**{{{}}}", item.text())),
        (3, Some(item)) => Edit::replace(item, draft.phrase("starred", item.text())),
        (4, _) => Edit::insert(list.parts().last()?.end(), ","),
        (5, _) => Edit::new(list.start() + 1..list.end() - 1, ""),
        _ => add_item(list, &draft.phrase(if is_mapping { "pairs" } else { "items" }, ""), is_first),
    }])
}

/// Another clause, or other brackets.
pub fn comprehension(draft: &mut Draft) -> Edits {
    let whole = draft.pick_kind(slot::COMPREHENSIONS)?;
    if draft.source.flip(0.75) || whole.is(&["dictionary_comprehension"]) {
        let clause = draft.choose(whole.parts().skip(1))?;
        let variable =
            whole.parts().find_map(|part| part.is(&["for_in_clause"]).then(|| part.child("left"))?)?;
        let added = draft.phrase("comprehension clauses", variable.text());
        return Some(vec![Edit::insert(clause.end(), format!(" {added}"))]);
    }
    let inside = &whole.text()[1..whole.text().len() - 1];
    let phrase = *draft.source.pick(&["[$r]", "($r)", "{$r}"]);
    let text = draft.fill(phrase, inside);
    Some(vec![Edit::replace(whole, if whole.field() == "arguments" { format!("({text})") } else { text })])
}

/// A part of the same kind from another snippet, or all of that snippet first.
pub fn borrowed(draft: &mut Draft) -> Edits {
    let donor = Tree::parse(draft.donor.to_owned());
    if draft.source.flip(0.25) {
        let first = draft.pick_statement(|statement| statement.parent().is(&["module"]))?;
        return Some(vec![Edit::before(first, donor.text().trim_end())]);
    }
    let is_part = |node: Node| node.is_named() && !node.is_token() && !node.is(&["module", "block"]);
    let kinds: Vec<&str> = donor.nodes().filter(|&node| is_part(node)).map(Node::kind).collect();
    let old = draft.pick(|node| is_part(node) && node.is(&kinds))?;
    let new = draft.choose(donor.nodes().filter(|node| node.is(&[old.kind()])))?;
    Some(vec![Edit::restate(old, &new.dedented())])
}
