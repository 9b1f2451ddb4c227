//! Passes that follow the syntax tree. The parser tolerates errors, and the lexical passes cover its mistakes.

use std::ops::Range;

use tree_sitter::{Node, Parser};

use super::edit::{Edit, halving_runs, short_runs};
use super::lexical::{is_blank, is_line_end, lines};

/// How far down to look for a descendant that can take a node's place.
const HOIST_DEPTH: usize = 3;

/// Visits every node, parents first, without recursion: a file can nest deeper than the stack.
pub(super) fn walk(text: &[u8], mut visit: impl FnMut(Node<'_>)) {
    // The parser does not take a lone CR for a line ending. Swapping it keeps every offset.
    let is_lone_cr = |index: usize| text[index] == b'\r' && text.get(index + 1) != Some(&b'\n');
    let plain: Vec<u8> =
        (0..text.len()).map(|index| if is_lone_cr(index) { b'\n' } else { text[index] }).collect();
    let mut parser = Parser::new();
    let tree = parser
        .set_language(&tree_sitter_python::LANGUAGE.into())
        .ok()
        .and_then(|()| parser.parse(plain, None));
    let Some(tree) = tree else { return };
    let mut cursor = tree.walk();
    loop {
        visit(cursor.node());
        if !cursor.goto_first_child() {
            while !cursor.goto_next_sibling() {
                if !cursor.goto_parent() {
                    return;
                }
            }
        }
    }
}

fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.children(&mut node.walk()).collect()
}

fn named_children(node: Node<'_>) -> Vec<Node<'_>> {
    node.named_children(&mut node.walk()).collect()
}

fn holds_statements(node: Node<'_>) -> bool {
    matches!(node.kind(), "module" | "block")
}

/// The white space before `start` on its line, if nothing else is there.
fn indent_before(text: &[u8], start: usize) -> Option<Range<usize>> {
    let first = start - text[..start].iter().rev().take_while(|&&byte| is_blank(byte)).count();
    text[..first].last().is_none_or(|&byte| is_line_end(byte)).then_some(first..start)
}

/// Widens a range that fills its lines to take their indent and their ending too.
fn whole_lines(text: &[u8], range: Range<usize>) -> Range<usize> {
    let rest = &text[range.end..];
    let blanks = rest.iter().take_while(|&&byte| is_blank(byte)).count();
    let ending = match rest[blanks..] {
        [b'\r', b'\n', ..] => 2,
        [b'\r' | b'\n', ..] => 1,
        [] => 0,
        _ => return range,
    };
    indent_before(text, range.start).map_or(range.clone(), |indent| indent.start..range.end + blanks + ending)
}

/// Deletes runs of statements, and clauses such as `else`; empties blocks.
pub(super) fn delete_statements(text: &[u8]) -> Vec<Edit<'_>> {
    delete_statements_leaving(text, b"a")
}

pub(super) fn delete_statements_tidily(text: &[u8]) -> Vec<Edit<'_>> {
    delete_statements_leaving(text, b"...")
}

fn delete_statements_leaving<'a>(text: &'a [u8], filler: &'static [u8]) -> Vec<Edit<'a>> {
    let mut edits = Vec::new();
    walk(text, |node| {
        if holds_statements(node) {
            let statements = named_children(node);
            for run in halving_runs(statements.len()) {
                let range = statements[run.start].start_byte()..statements[run.end - 1].end_byte();
                let empties_block = run.len() == statements.len() && node.kind() == "block";
                edits.push(if empties_block {
                    Edit::replace(range, filler)
                } else {
                    Edit::delete(whole_lines(text, range))
                });
            }
        } else if node.kind().ends_with("_clause") || node.kind() == "decorator" {
            edits.push(Edit::delete(whole_lines(text, node.byte_range())));
        }
    });
    edits
}

/// The text of `inner`, moved to the indent of `outer`. Any deeper indentation keeps its bytes.
fn reindented(text: &[u8], inner: Range<usize>, outer: usize) -> Vec<u8> {
    let indent = |start| indent_before(text, start).map_or(&[][..], |range| &text[range]);
    let (from, to) = (indent(inner.start), indent(outer));
    let inner = &text[inner];
    let mut moved = Vec::with_capacity(inner.len());
    for line in lines(inner) {
        match inner[line.clone()].strip_prefix(from).filter(|_| line.start > 0) {
            Some(rest) => moved.extend(to.iter().chain(rest)),
            None => moved.extend(&inner[line]),
        }
    }
    moved
}

/// The blocks of a compound statement, including those of its clauses.
fn blocks_of(node: Node<'_>) -> Vec<Node<'_>> {
    let parts = named_children(node).into_iter().flat_map(|child| match child.kind() {
        kind if kind.ends_with("_clause") || kind.ends_with("_definition") => named_children(child),
        _ => vec![child],
    });
    parts.filter(|part| part.kind() == "block").collect()
}

/// Replaces a compound statement by one of its blocks, or its header by the shortest one.
pub(super) fn hoist_statements(text: &[u8]) -> Vec<Edit<'_>> {
    hoist(text, &[b"if a", b"def a()"])
}

pub(super) fn hoist_blocks(text: &[u8]) -> Vec<Edit<'_>> {
    hoist(text, &[])
}

fn hoist<'a>(text: &'a [u8], headers: &[&'static [u8]]) -> Vec<Edit<'a>> {
    let mut edits = Vec::new();
    walk(text, |node| {
        if holds_statements(node) {
            return;
        }
        for block in blocks_of(node) {
            edits.push(Edit::replace(
                node.byte_range(),
                reindented(text, block.byte_range(), node.start_byte()),
            ));
            let colon = block.parent().into_iter().flat_map(children).rfind(|child| child.kind() == ":");
            if let Some(colon) = colon.filter(|colon| colon.end_byte() <= block.start_byte()) {
                for &header in headers {
                    let renamed = Edit::replace(node.start_byte()..colon.start_byte(), header);
                    edits.push(renamed.and(block.end_byte()..node.end_byte(), b""));
                }
            }
        }
    });
    edits
}

/// Replaces each node by a descendant or by a name, and deletes runs of its children.
pub(super) fn simplify_nodes(text: &[u8]) -> Vec<Edit<'_>> {
    simplify(text, |_| &[b"a"])
}

/// Only what a person would write takes the place of an expression.
pub(super) fn simplify_nodes_tidily(text: &[u8]) -> Vec<Edit<'_>> {
    simplify(text, |node| match node.kind() {
        "type" => &[b"int"],
        "string" | "concatenated_string" => &[b"''"],
        "call"
        | "subscript"
        | "attribute"
        | "binary_operator"
        | "boolean_operator"
        | "comparison_operator"
        | "conditional_expression"
        | "lambda" => &[b"1", b"int"],
        "list_comprehension" | "set_comprehension" | "generator_expression" => &[b"[]"],
        "dictionary_comprehension" => &[b"{}"],
        _ => &[],
    })
}

fn simplify(text: &[u8], fillers_for: fn(Node<'_>) -> &'static [&'static [u8]]) -> Vec<Edit<'_>> {
    let mut edits = Vec::new();
    walk(text, |node| {
        if !node.is_named() || holds_statements(node) || node.kind() == "identifier" {
            return;
        }
        let range = node.byte_range();
        edits.extend(fillers_for(node).iter().map(|&filler| Edit::replace(range.clone(), filler)));
        let mut level = vec![node];
        for _ in 0..HOIST_DEPTH {
            level =
                level.into_iter().flat_map(named_children).filter(|part| !holds_statements(*part)).collect();
            // A leaf is seldom better than the name above, and a long list has very many.
            for part in level.iter().filter(|part| part.child_count() > 0 || level.len() <= 4) {
                let inner = &text[part.byte_range()];
                edits.push(Edit::replace(range.clone(), inner));
                // A line break that was legal between brackets still needs some.
                if part.start_position().row < part.end_position().row {
                    edits.push(
                        Edit::replace(range.start..part.start_byte(), b"(")
                            .and(part.end_byte()..range.end, b")"),
                    );
                }
            }
        }
        edits.extend(delete_children(node));
    });
    edits
}

/// Deletes runs of list elements with their separators, and optional parts such as `-> int` or `as name`.
fn delete_children(node: Node<'_>) -> Vec<Edit<'static>> {
    let all = children(node);
    let named: Vec<usize> = (0..all.len()).filter(|&index| all[index].is_named()).collect();
    let mut edits = Vec::new();
    for run in halving_runs(named.len()).filter(|run| run.len() > 1) {
        let (first, last) = (named[run.start], named[run.end - 1]);
        let end = all.get(last + 1).filter(|next| next.kind() == ",").unwrap_or(&all[last]).end_byte();
        edits.push(Edit::delete(all[first].start_byte()..end));
    }
    for run in short_runs(all.len(), 2).filter(|run| all[run.clone()].iter().any(Node::is_named)) {
        edits.push(Edit::delete(all[run.start].start_byte()..all[run.end - 1].end_byte()));
    }
    edits
}
