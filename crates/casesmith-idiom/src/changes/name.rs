//! Other names, aliases, and something more than a name where one is usual.

use super::Edits;
use crate::draft::{Draft, put};
use crate::edit::Edit;
use crate::names::{self, mentions};
use crate::slot::{self, Binding};
use crate::tree::{IMPORTS, Node};

fn pick_variable<'t>(draft: &mut Draft<'t, '_>) -> Option<Node<'t>> {
    let vocabulary = draft.setting.vocabulary;
    draft.pick(|node| names::is_variable(node, vocabulary))
}

/// A name that is special, or that of another variable, which makes the two one.
pub fn rename(draft: &mut Draft) -> Edits {
    let is_label = |node: Node| node.field() == "attribute" || node.is_the("name", "keyword_argument");
    let old = match draft.source.weighted(&[6, 2, 1]) {
        0 => pick_variable(draft)?,
        1 => draft.pick(names::is_definition)?,
        _ => draft.pick(is_label)?,
    };
    let new = match draft.source.weighted(&[3, 2]) {
        0 if names::is_definition(old) => draft.phrase("special definitions", old.text()),
        0 => draft.phrase("special names", old.text()),
        _ => draft.variable().to_owned(),
    };
    let is_twin = |node: &Node| {
        node.is(&["identifier"]) && node.text() == old.text() && is_label(*node) == is_label(old)
    };
    Some(draft.tree.nodes().filter(is_twin).map(|node| Edit::replace(node, &new)).collect())
}

/// An attribute or an item, wherever the name is read or assigned to.
pub fn complicate(draft: &mut Draft) -> Edits {
    let name = pick_variable(draft)?.text();
    let section = if draft.setting.runs || draft.source.flip(0.5) { "places" } else { "unknown places" };
    let new = draft.phrase(section, name);
    let may_change = |node: &Node| {
        names::is_use(*node) || (slot::is_target(*node) && !node.parent().is(&["named_expression"]))
    };
    Some(mentions(draft.tree, name).filter(may_change).map(|node| put(node, &new)).collect())
}

/// A variable for an expression, which for a name is an alias.
pub fn extract(draft: &mut Draft) -> Edits {
    let hole = draft.pick_hole()?;
    let statement = Some(hole.statement()).filter(|statement| statement.begins_its_line())?;
    let line = draft.phrase("bindings", &Binding::Lambda.fit(hole.text()));
    let name = draft.fresh();
    Some(vec![Edit::before(statement, &line), Edit::replace(hole, name)])
}

/// A variable's value where it is used.
pub fn inline(draft: &mut Draft) -> Edits {
    let target = draft.pick(|node| node.is(&["identifier"]) && node.is_the("left", "assignment"))?;
    let value = target.parent().child("right").filter(|value| slot::is_hole(*value))?;
    let uses =
        mentions(draft.tree, target.text()).filter(|node| names::is_use(*node) && node.start() > value.end());
    Some(uses.map(|node| put(node, value.text())).collect())
}

/// Reaches what is imported, or a builtin, by another way.
pub fn import(draft: &mut Draft) -> Edits {
    let (tree, builtins) = (draft.tree, &draft.setting.vocabulary.builtins);
    let is_builtin =
        |node: Node| names::is_use(node) && builtins.contains(node.text()) && node.text() != "print";
    let bound = draft.pick_by(|node| if names::is_imported(node) { 30 } else { is_builtin(node).into() })?;
    let (name, statement) = (bound.text(), bound.statement());
    let uses = || mentions(tree, name).filter(|node| names::is_use(*node));
    let respelled = |new: String, import: Edit| {
        Some(uses().map(|node| Edit::replace(node, &new)).chain([import]).collect())
    };
    if !statement.is(IMPORTS) {
        let (new, line) = if draft.source.flip(0.3) {
            (format!("{name}_"), format!("from builtins import {name} as {name}_\n"))
        } else {
            (format!("builtins.{name}"), "import builtins\n".to_owned())
        };
        return respelled(new, Edit::insert(names::top(tree), line));
    }
    let module = statement.child("module_name").map(Node::text);
    match (draft.source.weighted(&[3, 4, 2, 2]), module) {
        (0, _) if bound.parent().text() == name => {
            respelled(format!("_{name}"), Edit::insert(bound.end(), format!(" as _{name}")))
        }
        (1, Some(module)) => {
            respelled(format!("{module}.{name}"), Edit::before(statement, &format!("import {module}")))
        }
        (1, None) => {
            let members: Vec<(Node, &str)> = uses()
                .filter_map(|node| Some((node.parent(), node.parent().child("attribute")?.text())))
                .collect();
            let mut listed: Vec<&str> = members.iter().map(|&(_, member)| member).collect();
            listed.sort_unstable();
            listed.dedup();
            let import = Edit::replace(statement, format!("from {name} import {}", listed.join(", ")));
            Some(
                members
                    .into_iter()
                    .map(|(node, member)| Edit::replace(node, member))
                    .chain([import])
                    .collect(),
            )
        }
        (2, _) => Some(vec![Edit::insert(bound.parent().end(), draft.phrase("more imported names", name))]),
        _ => Some(vec![Edit::restate(statement, &draft.phrase("guarded imports", &statement.dedented()))]),
    }
}

/// Gives a new meaning to a builtin or a module that the snippet uses, or that a fix may bring in.
pub fn shadow(draft: &mut Draft) -> Edits {
    let statement = draft.pick_statement(|statement| !statement.is(IMPORTS))?;
    let name = if draft.source.flip(0.5) {
        draft.word("shadowed names")
    } else {
        draft.pick(|node| names::is_use(node) && node.text() != "print")?.text()
    };
    Some(vec![Edit::before(statement, &draft.phrase("shadows", name))])
}
