//! Cuts snippets out of pages of documentation and out of modules.

use std::collections::{BTreeMap, BTreeSet};

use crate::edit::indented;
use crate::names;
use crate::tree::{IMPORTS, Node, Tree};

/// A statement of more bytes is cut into its parts.
const LONGEST: usize = 900;
/// Bytes of the module's other definitions that a snippet may bring along.
const MOST_CONTEXT: usize = 600;
const SHORTEST: usize = 12;

/// Whether it parses, and holds a statement or a comment.
pub fn is_python(text: &str) -> bool {
    !text.trim().is_empty() && !Tree::parse(text.to_owned()).has_error()
}

/// The fenced blocks of Python in Markdown, and the doctests in any text. They may not parse.
pub fn snippets_in_page(page: &str) -> Vec<String> {
    let (mut snippets, mut lines) = (Vec::new(), page.lines());
    while let Some(line) = lines.next() {
        let language = line.trim().trim_start_matches('`');
        let fence = &line.trim()[..line.trim().len() - language.len()];
        if fence.len() >= 3 {
            let block: Vec<&str> = lines.by_ref().take_while(|line| line.trim() != fence).collect();
            if matches!(language.split_whitespace().next(), Some("python" | "py" | "pyi" | "python3")) {
                snippets.push(dedented(&block));
            }
        }
    }
    snippets.push(doctest_in(page));
    snippets.retain(|snippet| !snippet.is_empty());
    snippets
}

fn doctest_in(text: &str) -> String {
    let (mut code, mut is_open) = (String::new(), false);
    for line in text.lines().map(str::trim_start) {
        let typed = line.strip_prefix(">>> ").or_else(|| line.strip_prefix("... ").filter(|_| is_open));
        is_open = typed.is_some();
        code.extend(typed.map(|typed| format!("{typed}\n")));
    }
    code
}

fn dedented(lines: &[&str]) -> String {
    let margins = lines.iter().filter(|line| !line.trim().is_empty());
    let margin = margins.map(|line| line.len() - line.trim_start_matches(' ').len()).min().unwrap_or(0);
    lines.iter().flat_map(|line| [line.get(margin..).unwrap_or(""), "\n"]).collect()
}

/// A module's statements, each after the imports and definitions that it uses, and the code in its strings.
pub fn snippets_in_module(module: &str) -> Vec<String> {
    let tree = Tree::parse(module.to_owned());
    let definitions = definitions_in(&tree);
    let mut snippets = Vec::new();
    for statement in tree.nodes().filter(|&node| is_a_piece(node)) {
        let mut text = statement.dedented();
        // A method needs its class, and a test case only its body.
        if let Some(class) = Some(statement.parent().parent()).filter(|outer| outer.is(&["class_definition"]))
        {
            let name = class.child("name").map_or("", Node::text);
            let bases = class.child("superclasses").map_or("", Node::text);
            let body = statement.child("body").filter(|_| text.starts_with("def test"));
            text = body
                .map_or_else(|| indented(&format!("class {name}{bases}:\n{text}"), "    "), Node::dedented);
        }
        snippets.push(format!("{}{text}\n", context_of(statement, &definitions)));
    }
    for string in tree.nodes().filter(|node| node.is(&["string_content"]) && node.text().contains('\n')) {
        let code = dedented(&string.text().trim_start_matches('\n').trim_end().lines().collect::<Vec<_>>());
        let is_prose = names::is_docstring(string.statement());
        snippets.push(if is_prose { doctest_in(string.text()) } else { code });
    }
    let fits = |snippet: &String| (SHORTEST..=LONGEST + MOST_CONTEXT).contains(&snippet.len());
    snippets.retain(|snippet| fits(snippet) && is_python(snippet));
    snippets
}

/// Whether it is a largest statement that is short enough.
fn is_a_piece(node: Node) -> bool {
    node.is_statement()
        && node.range().len() <= LONGEST
        && (node.parent().is(&["module"]) || node.parent().statement().range().len() > LONGEST)
        && node.begins_its_line()
        && !node.is(IMPORTS)
        && !names::is_docstring(node)
}

enum Definition<'t> {
    Import(String),
    Statement(Node<'t>),
}

fn definitions_in(tree: &Tree) -> BTreeMap<&str, Definition<'_>> {
    let mut definitions = BTreeMap::new();
    for name in tree.nodes().filter(|&node| names::is_binding(node)) {
        let statement = name.statement();
        let definition = if names::is_imported(name) {
            let module = statement.child("module_name").map(|module| format!("from {} ", module.text()));
            Definition::Import(format!("{}import {}", module.unwrap_or_default(), name.parent().text()))
        } else if statement.parent() == tree.root()
            && (names::is_definition(name) || !statement.is_compound())
        {
            Definition::Statement(statement)
        } else {
            continue;
        };
        definitions.entry(name.text()).or_insert(definition);
    }
    definitions
}

fn context_of(statement: Node, definitions: &BTreeMap<&str, Definition>) -> String {
    let (mut imports, mut needed, mut room) = (BTreeSet::new(), BTreeMap::new(), MOST_CONTEXT);
    let mut waiting = vec![statement];
    waiting.extend(statement.parent().parent().child("superclasses"));
    while let Some(user) = waiting.pop() {
        for name in user.descendants().filter(|&node| names::is_use(node)) {
            match definitions.get(name.text()) {
                Some(Definition::Import(line)) => drop(imports.insert(line.as_str())),
                Some(&Definition::Statement(other))
                    if other.range().len() <= room
                        && !other.range().contains(&statement.start())
                        && needed.insert(other.start(), other.text()).is_none() =>
                {
                    room -= other.range().len();
                    waiting.push(other);
                }
                _ => {}
            }
        }
    }
    imports.into_iter().chain(needed.into_values()).flat_map(|text| [text, "\n"]).collect()
}
