//! Cuts a file into statements and expressions, and notes what each needs of its surroundings.

use std::ops::Range;

use tree_sitter::{Node, Parser};

/// Nodes below this depth are left whole.
const MAX_DEPTH: u32 = 150;

/// A set of things that a place allows, or that a fragment needs.
pub(super) type Context = u8;

const RETURN: Context = 1;
const YIELD: Context = 2;
const AWAIT: Context = 4;
const LOOP: Context = 8;
pub(super) const MODULE: Context = 16;
/// What `nonlocal`, `global`, `:=` and `from __future__` need. No other place is known to allow them.
const HOME: Context = 32;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Class {
    Statement,
    Expression,
    /// An expression that needs no parentheses anywhere.
    Primary,
}

/// A piece of a file. It can be moved elsewhere, and its place can take another of its class.
#[derive(Debug, Clone)]
pub(super) struct Fragment {
    start: u32,
    end: u32,
    pub(super) class: Class,
    pub(super) needs: Context,
    pub(super) place: Context,
    /// About how many AST nodes it holds.
    pub(super) nodes: u32,
    /// How many of the fragments after it lie inside it.
    pub(super) inner: u32,
}

impl Fragment {
    pub(super) fn range(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub(super) fn is_movable(&self) -> bool {
        self.needs & HOME == 0
    }
}

/// One file of a corpus.
#[derive(Debug)]
pub struct CorpusFile {
    pub(super) text: String,
    /// In the order in which they start.
    pub(super) fragments: Vec<Fragment>,
    pub(super) nodes: u32,
}

impl CorpusFile {
    /// CPython's largest module has under 1 MB.
    pub const MAX_BYTES: usize = 4 << 20;

    /// `None` if it does not parse as Python. Its lines must end in `\n`.
    pub fn parse(text: &str) -> Option<Self> {
        let mut text = without_coding_line(text);
        if !text.ends_with('\n') {
            text.push('\n');
        }
        let mut parser = Parser::new();
        parser.set_language(&tree_sitter_python::LANGUAGE.into()).ok()?;
        let tree =
            parser.parse(&text, None).filter(|tree| !tree.root_node().has_error() && !text.contains('\0'))?;
        let mut cutter = Cutter { text: &text, fragments: Vec::new(), is_python_2: false };
        let (_, nodes) = cutter.visit(tree.root_node(), None, MODULE, 0);
        let Cutter { fragments, is_python_2, .. } = cutter;
        (!is_python_2).then_some(Self { text, fragments, nodes })
    }

    /// The white space before a statement.
    pub(super) fn indent(&self, statement: &Fragment) -> &str {
        let before = &self.text[..statement.start as usize];
        &before[before.trim_end_matches([' ', '\t']).len()..]
    }
}

/// Programs are written in UTF-8, whatever their files were in.
fn without_coding_line(text: &str) -> String {
    let is_coding = |line: &str| {
        line.trim_start().starts_with('#') && (line.contains("coding:") || line.contains("coding="))
    };
    let lines = text.split_inclusive('\n').enumerate();
    lines.map(|(index, line)| if index < 2 && is_coding(line) { "#\n" } else { line }).collect()
}

struct Cutter<'a> {
    text: &'a str,
    fragments: Vec<Fragment>,
    /// tree-sitter also accepts `print a` and `exec a`.
    is_python_2: bool,
}

impl Cutter<'_> {
    /// Records `node` if it has a `class`, and the fragments inside it. Returns its needs and its size.
    fn visit(&mut self, node: Node<'_>, class: Option<Class>, place: Context, depth: u32) -> (Context, u32) {
        let (index, kind) = (self.fragments.len(), node.kind());
        if let Some(class) = class {
            let (start, end) = (node.start_byte() as u32, node.end_byte() as u32);
            self.fragments.push(Fragment { start, end, class, needs: 0, place, nodes: 0, inner: 0 });
        }
        self.is_python_2 |= kind == "exec_statement"
            || (kind == "print_statement"
                && node.named_child(0).is_some_and(|first| first.kind() != "chevron"));
        let is_async = self.text[node.start_byte()..].starts_with("async");
        let mut needs = match kind {
            _ if depth == MAX_DEPTH => HOME,
            "return_statement" => RETURN,
            "yield" => YIELD,
            "await" => AWAIT,
            "for_statement" | "with_statement" | "for_in_clause" if is_async => AWAIT,
            "break_statement" | "continue_statement" => LOOP,
            "wildcard_import" => MODULE,
            "nonlocal_statement" | "global_statement" | "named_expression" | "future_import_statement" => {
                HOME
            }
            _ => 0,
        };
        let mut nodes = if kind == "identifier" { 2 } else { 1 };
        let mut cursor = (depth < MAX_DEPTH && node.named_child_count() > 0).then(|| node.walk());
        let mut more = cursor.as_mut().is_some_and(tree_sitter::TreeCursor::goto_first_child);
        while more && let Some(cursor) = &mut cursor {
            let child = cursor.node();
            if child.is_named() && !child.is_extra() {
                let field = cursor.field_name().unwrap_or_default();
                // What the child's place allows, and which of its needs this node meets.
                let (inner, met) = match (kind, field) {
                    ("function_definition", "body") => {
                        (RETURN | if is_async { AWAIT } else { YIELD }, RETURN | YIELD | AWAIT)
                    }
                    ("for_statement" | "while_statement", "body") => (place | LOOP, LOOP),
                    ("class_definition" | "lambda", "body") => (0, YIELD),
                    (
                        "list_comprehension"
                        | "set_comprehension"
                        | "dictionary_comprehension"
                        | "generator_expression",
                        _,
                    ) => (0, 0),
                    _ => (place, 0),
                };
                let first = self.fragments.len();
                let (child_needs, child_nodes) =
                    self.visit(child, self.class(kind, field, child), inner, depth + 1);
                if is_opaque(kind, field) {
                    self.fragments.truncate(first);
                }
                needs |= child_needs & !met;
                nodes += child_nodes;
            }
            more = cursor.goto_next_sibling();
        }
        if class.is_some() {
            let inner = (self.fragments.len() - index - 1) as u32;
            self.fragments[index] = Fragment { needs, nodes, inner, ..self.fragments[index] };
        }
        (needs, nodes)
    }

    fn class(&self, parent: &str, field: &str, node: Node<'_>) -> Option<Class> {
        if matches!(parent, "module" | "block") {
            let before = self.text[..node.start_byte()].trim_end_matches([' ', '\t']);
            let after = self.text[node.end_byte()..].trim_start_matches([' ', '\t']);
            let has_own_lines = (before.is_empty() || before.ends_with('\n')) && !after.starts_with(';');
            return (has_own_lines && node.kind() != "case_clause").then_some(Class::Statement);
        }
        if !holds_value(parent, field) {
            return None;
        }
        match node.kind() {
            "identifier"
            | "true"
            | "false"
            | "none"
            | "string"
            | "list"
            | "tuple"
            | "set"
            | "dictionary"
            | "list_comprehension"
            | "set_comprehension"
            | "dictionary_comprehension"
            | "generator_expression"
            | "parenthesized_expression" => Some(Class::Primary),
            "call" | "attribute" | "subscript" if node.start_position().row == node.end_position().row => {
                Some(Class::Primary)
            }
            "call"
            | "attribute"
            | "subscript"
            | "integer"
            | "float"
            | "concatenated_string"
            | "binary_operator"
            | "boolean_operator"
            | "comparison_operator"
            | "unary_operator"
            | "not_operator"
            | "lambda"
            | "await"
            | "conditional_expression"
            | "yield" => Some(Class::Expression),
            _ => None,
        }
    }
}

/// Whether any expression may stand in this field.
fn holds_value(parent: &str, field: &str) -> bool {
    matches!(
        (parent, field),
        ("assignment" | "augmented_assignment" | "for_statement" | "for_in_clause", "right")
            | ("keyword_argument" | "default_parameter" | "typed_default_parameter", "value")
            | ("if_statement" | "elif_clause" | "while_statement", "condition")
            | ("attribute", "object")
            | ("call", "function")
            | ("lambda" | "list_comprehension" | "set_comprehension" | "generator_expression", "body")
            | (
                "binary_operator"
                    | "boolean_operator"
                    | "comparison_operator"
                    | "unary_operator"
                    | "not_operator"
                    | "conditional_expression"
                    | "parenthesized_expression"
                    | "argument_list"
                    | "subscript"
                    | "slice"
                    | "list"
                    | "tuple"
                    | "set"
                    | "pair"
                    | "expression_list"
                    | "if_clause"
                    | "expression_statement"
                    | "return_statement"
                    | "assert_statement"
                    | "raise_statement"
                    | "yield"
                    | "await",
                _
            )
    )
}

/// Whether what looks like an expression in this field is a target, a pattern or a part of a string.
fn is_opaque(parent: &str, field: &str) -> bool {
    matches!(
        (parent, field),
        ("assignment" | "augmented_assignment" | "for_statement" | "for_in_clause", "left")
            | ("string" | "delete_statement" | "as_pattern_target" | "case_pattern" | "type", _)
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fragment_needs_what_it_does_not_bring_itself() {
        let file = CorpusFile::parse("async def a():\n  for b in c:\n    if await d: break\n    return e\n")
            .unwrap();
        let needs = |start: &str| {
            let found = file
                .fragments
                .iter()
                .find(|fragment| file.text[fragment.range()].starts_with(start))
                .unwrap();
            (found.needs, found.place)
        };
        assert_eq!(needs("async def"), (0, MODULE));
        assert_eq!(needs("for"), (AWAIT | RETURN, AWAIT | RETURN));
        assert_eq!(needs("if"), (AWAIT | LOOP, AWAIT | RETURN | LOOP));
    }

    #[test]
    fn targets_are_not_places_for_values() {
        let file = CorpusFile::parse("a[b] = c\ndel (d, e)\n").unwrap();
        let texts: Vec<_> = file.fragments.iter().map(|fragment| &file.text[fragment.range()]).collect();
        assert_eq!(texts, ["a[b] = c", "c", "del (d, e)"]);
    }

    #[test]
    fn the_coding_line_goes() {
        assert_eq!(CorpusFile::parse("# coding: latin-1\na = '\u{e9}'").unwrap().text, "#\na = '\u{e9}'\n");
    }

    #[test]
    fn what_is_not_python_3_does_not_parse() {
        for text in ["def a(:\n", "print 'a'\n", "a\0"] {
            assert!(CorpusFile::parse(text).is_none(), "{text:?}");
        }
    }
}
