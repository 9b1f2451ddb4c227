//! Which names a snippet binds, and which it only uses. Scopes are not told apart.

use std::collections::BTreeSet;

use crate::Vocabulary;
use crate::slot::{is_annotation, is_callee, is_hole, is_parameter, is_target};
use crate::tree::{IMPORTS, Node, Tree};

/// Every module has these, and the host's `builtins` does not list them.
const IMPLICIT: &[&str] = &["__file__", "__class__", "__annotations__", "__builtins__"];

pub fn is_use(node: Node) -> bool {
    node.kind() == "identifier" && is_hole(node)
}

pub fn is_definition(node: Node) -> bool {
    node.field() == "name" && node.parent().is(&["function_definition", "class_definition"])
}

/// Whether it is the name that an import binds.
pub fn is_imported(node: Node) -> bool {
    let path = node.parent();
    let is_first = path.kind() == "dotted_name" && path.start() == node.start();
    node.kind() == "identifier"
        && (node.is_the("alias", "aliased_import")
            || (is_first && path.field() == "name" && path.parent().is(IMPORTS)))
}

pub fn is_binding(node: Node) -> bool {
    let is_capture = || node.inside(&["case_pattern"]).is_some() && node.inside(&["class_pattern"]).is_none();
    node.kind() == "identifier"
        && (is_target(node) || is_parameter(node) || is_definition(node) || is_imported(node) || is_capture())
}

/// Whether it names data, and not a function, a module or a type.
pub fn is_variable(node: Node, vocabulary: &Vocabulary) -> bool {
    let is_foreign = || vocabulary.builtins.contains(node.text()) || vocabulary.modules.contains(node.text());
    node.kind() == "identifier"
        && (is_target(node)
            || is_parameter(node)
            || (is_hole(node) && !is_callee(node) && !is_annotation(node) && !is_foreign()))
}

/// In the order of their first use. `total = total + 1` needs its `total` from elsewhere, too.
pub fn free<'t>(tree: &'t Tree, vocabulary: &Vocabulary) -> Vec<&'t str> {
    let is_update = |node: Node| {
        let holder = node.parent();
        let reads_itself = || holder.descendants().any(|other| is_use(other) && other.text() == node.text());
        holder.is(&["augmented_assignment", "delete_statement"])
            || (holder.is(&["assignment"]) && reads_itself())
    };
    let bound: BTreeSet<&str> =
        tree.nodes().filter(|&node| is_binding(node) && !is_update(node)).map(Node::text).collect();
    let mut seen = BTreeSet::new();
    let used = tree.nodes().filter(|&node| is_use(node) || is_binding(node)).map(Node::text);
    used.filter(|name| {
        !bound.contains(name) && !vocabulary.builtins.contains(*name) && !IMPLICIT.contains(name)
    })
    .filter(|name| seen.insert(*name))
    .collect()
}

/// Every identifier that stands for this name, as an attribute or a keyword does not.
pub fn mentions<'t>(tree: &'t Tree, name: &'t str) -> impl Iterator<Item = Node<'t>> {
    let is_declared = |node: Node| node.parent().is(&["global_statement", "nonlocal_statement"]);
    tree.nodes()
        .filter(move |&node| node.text() == name && (is_use(node) || is_binding(node) || is_declared(node)))
}

/// Where a line can go that must come before the code: after the docstring and any `__future__` import.
pub fn top(tree: &Tree) -> usize {
    let is_heading = |(place, statement): &(usize, Node)| {
        statement.is(&["future_import_statement"]) || (*place == 0 && is_docstring(*statement))
    };
    let first = tree.root().parts().enumerate().find(|statement| !is_heading(statement));
    first.map_or(tree.text().len(), |(_, statement)| statement.start())
}

pub fn is_docstring(statement: Node) -> bool {
    statement.is(&["expression_statement"]) && statement.parts().all(|part| part.is(&["string"]))
}
