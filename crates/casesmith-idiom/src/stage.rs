//! Gives a snippet what it lacks. Any gets its imports; one that is to be run gets values, calls and prints.
//!
//! All of it is in the text that the tool sees, so the result is a fair test whatever the tool assumes.

use std::collections::BTreeSet;

use casesmith_choice::Source;

use crate::draft::{Draft, FAMILIES};
use crate::edit::{Edit, apply};
use crate::slot::{Binding, is_annotation, is_callee, is_target};
use crate::tree::{FUNCTIONS, Node, SCOPES, Tree};
use crate::{Setting, names, phrases};

/// A tool that infers types has more to say of a name with a value.
const BOUND_THOUGH_NOT_RUN: f64 = 0.3;
/// A print is a use, which keeps some rules from firing.
const SHOWN: f64 = 0.8;
const ALIASED: f64 = 0.2;
/// A definition may need others.
const MOST_ROUNDS: usize = 4;

pub fn complete(mut tree: Tree, setting: Setting, source: &mut Source) -> String {
    let family = FAMILIES[source.weighted(&[8, 3, 3, 3, 2, 1, 1, 1])];
    if setting.runs {
        tree = edited(tree, setting, source, |draft| set_going(draft, family));
    }
    let invents = setting.runs || source.flip(BOUND_THOUGH_NOT_RUN);
    for _ in 0..MOST_ROUNDS {
        let length = tree.text().len();
        tree = edited(tree, setting, source, |draft| define(draft, family, invents));
        if tree.text().len() == length {
            break;
        }
    }
    if setting.runs {
        tree = edited(tree, setting, source, show);
    }
    tree.into_text()
}

fn edited(tree: Tree, setting: Setting, source: &mut Source, step: impl Fn(&mut Draft) -> Vec<Edit>) -> Tree {
    let edits = step(&mut Draft::new(&tree, 0..0, "", setting, source));
    if edits.is_empty() { tree } else { Tree::parse(apply(tree.text(), edits, &(0..0)).0) }
}

fn at_the_end(tree: &Tree, lines: &[String]) -> Option<Edit> {
    let start = if tree.text().ends_with('\n') { "" } else { "\n" };
    (!lines.is_empty()).then(|| Edit::insert(tree.text().len(), format!("{start}{}\n", lines.join("\n"))))
}

/// Calls what nothing calls, and prints values that nothing takes and the branches that do nothing.
fn set_going(draft: &mut Draft, family: &str) -> Vec<Edit> {
    let (tree, mut edits, mut calls) = (draft.tree, Vec::new(), Vec::new());
    for node in tree.nodes() {
        let value = node.parts().next().filter(|_| node.is(&["expression_statement"]));
        let is_idle = node.is(&["pass_statement"]) || value.is_some_and(|value| value.is(&["ellipsis"]));
        let is_branch = node.parent().is(&["block"]) && !node.parent().parent().is(SCOPES);
        if is_idle && is_branch && draft.source.flip(SHOWN) {
            edits.push(Edit::replace(node, format!("print({})", edits.len() + 1)));
        } else if value.is_some_and(|value| !is_idle && is_unseen(value)) && draft.source.flip(SHOWN) {
            edits.push(Edit::replace(node, format!("print({})", Binding::Walrus.fit(node.text()))));
        } else if names::is_definition(node)
            && node.parent().inside(&["block"]).is_none()
            && !names::mentions(tree, node.text()).any(names::is_use)
        {
            calls.extend(uses_of(draft, node.parent(), family));
        }
    }
    edits.extend(at_the_end(tree, &calls));
    edits
}

fn is_unseen(value: Node) -> bool {
    let is_print = value.child("function").is_some_and(|callee| callee.text() == "print");
    // A method that is called for its effect is an idiom only as a statement.
    let is_command = value.child("function").and_then(|callee| callee.child("attribute"));
    let is_command = is_command.is_some_and(|method| phrases::group_of("commands", method.text()).is_some());
    Binding::of_node(value).is_some() && !is_print && !is_command && !value.is(&["string", "yield"])
}

/// Statements that call a function, or make an instance of a class and call its methods.
fn uses_of(draft: &mut Draft, definition: Node, family: &str) -> Vec<String> {
    let name = definition.child("name").map_or("", Node::text);
    if definition.is(FUNCTIONS) {
        return (0..draft.source.between(1, 2))
            .map(|_| shown_call(draft, name, definition, 0, family))
            .collect();
    }
    let is_method =
        |node: &Node| node.is(&["function_definition"]) && node.inside(SCOPES) == Some(definition);
    let methods = definition.descendants().filter(is_method);
    let named = methods.map(|method| (method.child("name").map_or("", Node::text), method));
    let (makers, others): (Vec<_>, Vec<_>) = named.partition(|&(name, _)| name == "__init__");
    let given = makers.first().map(|&(_, maker)| arguments(draft, maker, 1, family)).unwrap_or_default();
    let instance = format!("{}_1", name.to_lowercase());
    let mut lines = vec![format!("{instance} = {name}({given})"), format!("print(vars({instance}))")];
    for (name, method) in others {
        let decorators = &draft.tree.text()[method.statement().start()..method.start()];
        let callee = format!("{instance}.{name}");
        lines.push(if decorators.contains("property") {
            format!("print({callee})")
        } else {
            shown_call(draft, &callee, method, usize::from(!decorators.contains("staticmethod")), family)
        });
    }
    lines
}

fn shown_call(draft: &mut Draft, callee: &str, function: Node, implied: usize, family: &str) -> String {
    let call = format!("{callee}({})", arguments(draft, function, implied, family));
    let yields =
        function.descendants().any(|node| node.is(&["yield"]) && node.inside(FUNCTIONS) == Some(function));
    match (function.text().starts_with("async"), yields) {
        (false, false) => format!("print({call})"),
        (false, true) => format!("print(list({call}))"),
        (true, false) => format!("print(finish({call}))"),
        (true, true) => format!("print(finish(anext({call})))"),
    }
}

/// A value for each parameter that has no default.
fn arguments(draft: &mut Draft, function: Node, implied: usize, family: &str) -> String {
    let (mut given, mut by_name) = (Vec::new(), false);
    for parameter in function.child("parameters").into_iter().flat_map(Node::parts).skip(implied) {
        by_name |= parameter.text().starts_with('*');
        let name =
            if parameter.is(&["typed_parameter"]) { parameter.parts().next() } else { Some(parameter) };
        let Some(name) = name.filter(|name| name.is(&["identifier"])).map(Node::text) else { continue };
        let declared = parameter.child("type").and_then(|note| note.text().split(['[', ' ']).next());
        let declared = declared.and_then(|note| phrases::entry("families of types", &note.to_lowercase()));
        let value = match declared {
            Some(family) => draft.phrase(family, ""),
            None => value_for(draft, name, family),
        };
        given.push(if by_name { format!("{name}={value}") } else { value });
    }
    given.join(", ")
}

/// Defines the names that are free: those that mean something, and if it `invents`, all.
fn define(draft: &mut Draft, family: &str, invents: bool) -> Vec<Edit> {
    let (tree, vocabulary) = (draft.tree, draft.setting.vocabulary);
    let mut lines = Vec::new();
    for name in names::free(tree, vocabulary) {
        let attributes = || attributes_of(tree, name);
        if let Some(definition) = phrases::entry("definitions", name) {
            lines.push(definition.to_owned());
        } else if vocabulary.modules.contains(name)
            && attributes().any(|node| family_with(node.text()).is_none())
        {
            lines.push(format!("import {name}"));
        } else if vocabulary.typing.contains(name) {
            lines.push(format!("from typing import {name}"));
        } else if invents {
            lines.push(invention(draft, name, family));
        }
    }
    lines.sort_by_key(|line| !line.starts_with("import ") && !line.starts_with("from "));
    let lines = lines.iter().map(|line| Edit::insert(names::top(tree), format!("{line}\n")));
    lines.collect()
}

fn attributes_of<'t>(tree: &'t Tree, name: &str) -> impl Iterator<Item = Node<'t>> {
    let objects = tree.nodes().filter(move |node| node.text() == name && node.is_the("object", "attribute"));
    objects.filter_map(|object| object.parent().child("attribute"))
}

fn family_with(method: &str) -> Option<&'static str> {
    phrases::group_of("methods", method).map(|group| group[0])
}

fn invention(draft: &mut Draft, name: &str, family: &str) -> String {
    let is_used = |how: fn(Node) -> bool| draft.tree.nodes().any(|node| node.text() == name && how(node));
    let is_error = name.ends_with("Error") || name.ends_with("Exception");
    if is_error || is_used(|node| node.parent().is(&["except_clause"])) {
        format!("class {name}(Exception): pass")
    } else if is_used(|node| is_annotation(node) || node.parent().field() == "superclasses") {
        format!("class {name}: pass")
    } else if is_used(|node| node.parent().is(&["decorator"])) {
        format!("def {name}(function): return function")
    } else if is_used(is_callee) {
        let result = draft.phrase(family, "");
        format!("def {name}(*args, **kwargs):\n    print(\"{name}\", args, kwargs)\n    return {result}")
    } else {
        format!("{name} = {}", value_for(draft, name, family))
    }
}

/// A value that suits what is done with the name, and else one of the program's `family`.
fn value_for(draft: &mut Draft, name: &str, family: &str) -> String {
    let attributes: Vec<Node> = attributes_of(draft.tree, name).collect();
    if let Some(family) = attributes.iter().find_map(|attribute| family_with(attribute.text())) {
        return draft.phrase(family, "");
    }
    if !attributes.is_empty() {
        let mut seen = BTreeSet::new();
        let field = |attribute: &Node| {
            let value = if is_callee(attribute.parent()) { "print".into() } else { draft.phrase(family, "") };
            format!("{}={value}", attribute.text())
        };
        let fields: Vec<String> =
            attributes.iter().filter(|node| seen.insert(node.text())).map(field).collect();
        return format!("SimpleNamespace({})", fields.join(", "));
    }
    let demand = draft.tree.nodes().filter(|node| node.text() == name).find_map(demand_on);
    let section = demand.map_or(family, |sections| *draft.source.pick(sections));
    draft.phrase(section, "")
}

/// The sections of which a value fits this use, if not any does.
fn demand_on(node: Node) -> Option<&'static [&'static str]> {
    const COLLECTIONS: &[&str] = &["lists", "lists", "tuples", "sets", "dicts", "texts", "iterators"];
    let parent = node.parent();
    let callee = parent.parent().child("function").filter(|_| parent.is(&["argument_list"]));
    let is_searched = parent.end() == node.end() && parent.children().any(|part| part.kind().ends_with("in"));
    Some(match (parent.kind(), node.field()) {
        ("for_statement" | "for_in_clause", "right") | ("list_splat", _) => COLLECTIONS,
        ("comparison_operator", _) if is_searched => COLLECTIONS,
        ("subscript", "value") => &["lists", "dicts", "tuples", "texts"],
        ("subscript", "subscript") | ("slice", _) => &["indices"],
        ("dictionary_splat", _) => &["dicts"],
        ("call", "function") => &["functions"],
        ("with_item" | "as_pattern", _) => &["managers"],
        _ if callee.is_some_and(|callee| phrases::group_of("consumers", callee.text()).is_some()) => {
            COLLECTIONS
        }
        _ if callee.is_some_and(|callee| callee.text() == "range") => &["indices"],
        _ => return None,
    })
}

/// Prints the module's variables at its end, and second names for some, which see a change in place.
fn show(draft: &mut Draft) -> Vec<Edit> {
    const OWN_SCOPES: &[&str] = &["function_definition", "class_definition", "lambda", "for_in_clause"];
    let (tree, mut seen, mut edits, mut lines) = (draft.tree, BTreeSet::new(), Vec::new(), Vec::new());
    let is_global =
        |node: &Node| node.is(&["identifier"]) && is_target(*node) && node.inside(OWN_SCOPES).is_none();
    // What `except` or `del` names is gone by the end.
    let is_gone = |node: Node| {
        is_target(node)
            && node
                .inside(&["block", "except_clause", "delete_statement"])
                .is_some_and(|holder| !holder.is(&["block"]))
    };
    for target in tree.nodes().filter(is_global).filter(|node| seen.insert(node.text())) {
        let (name, statement) = (target.text(), target.statement());
        let is_first = target.is_the("left", "assignment") && statement.parent() == tree.root();
        if is_first
            && !tree.text().contains(&format!("same_{name}"))
            && !name.starts_with("same_")
            && draft.source.flip(ALIASED)
        {
            edits.push(Edit::after(statement, &format!("same_{name} = {name}")));
            lines.push(format!("print(same_{name})"));
        }
        let line = format!("print({name})");
        let is_shown = tree.root().parts().any(|other| other.text() == line);
        if !is_shown
            && !name.starts_with("__")
            && !names::mentions(tree, name).any(is_gone)
            && draft.source.flip(SHOWN)
        {
            lines.push(line);
        }
    }
    edits.extend(at_the_end(tree, &lines));
    edits
}
