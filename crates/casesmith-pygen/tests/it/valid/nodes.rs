//! Asking for a node class gives a program that holds one.

use std::collections::BTreeMap;

use casesmith_pygen::{Layout, Library, Node, Options, Program, Shape, Start, Version};
use serde_json::json;

use super::{ask, compile, interpreters, programs, tools_interpreter};

/// A few small programs for each of `library`'s classes that `defaults` can have.
fn samples(library: Library, defaults: &Options, each: u64) -> (Vec<Node>, Vec<Program>) {
    let mut samples = (Vec::new(), Vec::new());
    for (index, node) in (0..).zip(Node::all().filter(|node| node.library() == library)) {
        let start = match node.name() {
            "Interactive" => Start::Single,
            _ if node.shape() == Shape::Expression => Start::Eval,
            _ => Start::File,
        };
        let options = Options { node: Some(node), start, size: Some(12), ..defaults.clone() };
        if options.validate().is_ok() {
            samples.0.extend((0..each).map(|_| node));
            samples.1.extend(programs(&options, index * each..(index + 1) * each));
        }
    }
    samples
}

#[test]
fn every_ast_class_can_be_asked_for() {
    for (version, python) in interpreters() {
        let bases: BTreeMap<String, Vec<String>> = ask(&python, "ast_classes", &json!(null));
        let (nodes, programs) = samples(Library::Ast, &Options::new(version), 4);
        for class in bases.keys() {
            assert!(nodes.iter().any(|node| node.name() == class), "{class} in Python {version}");
        }
        for ((node, program), facts) in nodes.iter().zip(&programs).zip(compile(&python, &programs)) {
            let mut held = facts.classes.iter().filter_map(|class| bases.get(class)).flatten();
            assert!(held.any(|class| class == node.name()), "no {node} in {:?}", program.text());
        }
        compile(&python, &samples(Library::Libcst, &Options::new(version), 1).1);
    }
}

#[test]
fn every_libcst_class_can_be_asked_for() {
    let (_, python) = tools_interpreter();
    let defaults = Options { layout: Layout::Plain, ..Options::new(Version::NEWEST) };
    let (nodes, programs) = samples(Library::Libcst, &defaults, 4);
    let classes: Vec<String> = ask(&python, "libcst_classes", &json!(null));
    for class in &classes {
        assert!(nodes.iter().any(|node| node.name() == class), "{class}");
    }
    let cases: Vec<_> =
        nodes.iter().zip(&programs).map(|(node, program)| (node.name(), program.text())).collect();
    let holds: Vec<Option<bool>> = ask(&python, "libcst_holds", &json!(cases));
    for (cases, holds) in cases.chunks(4).zip(holds.chunks(4)) {
        // LibCST has bugs of its own, so it may refuse some.
        assert!(holds.contains(&Some(true)) && !holds.contains(&Some(false)), "{cases:?}: {holds:?}");
    }
}

/// The generator asserts, in test builds, that it took every step of the recipe.
#[test]
fn every_recipe_is_followed_whatever_the_swarm() {
    for library in [Library::Ast, Library::Libcst] {
        let (nodes, programs) = samples(library, &Options::new(Version::NEWEST), 100);
        for (node, program) in nodes.iter().zip(programs) {
            assert!(node.shape() == Shape::Module || !program.text().is_empty(), "{node}");
        }
    }
}

#[test]
fn statements_can_be_joined_into_one_module() {
    let (version, python) = tools_interpreter();
    let options = Options { node: Some("libcst.ImportFrom".parse().unwrap()), ..Options::new(version) };
    let texts: Vec<_> = programs(&options, 0..200).into_iter().map(Program::into_text).collect();
    let facts = compile(&python, &[Program::from_text(texts.join("\n"))]);
    assert!(facts[0].classes.iter().eq(["ImportFrom", "Module", "alias"]), "{:?}", facts[0].classes);
}
