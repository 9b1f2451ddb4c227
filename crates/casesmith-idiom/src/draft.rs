//! What a change works with: the tree, the choices, and ways to pick a part and to fill in a phrase.

use std::ops::Range;

use casesmith_choice::Source;

use crate::edit::{Edit, indented};
use crate::slot::{self, Binding};
use crate::tree::{Node, Tree};
use crate::{Setting, names, phrases};

/// How much likelier a part of the statement in focus is to be picked.
const FOCUS: u32 = 10;
const DEEPEST: u32 = 3;
/// The sections that hold values, each of types that go together.
pub const FAMILIES: &[&str] = &["numbers", "floats", "texts", "lists", "sets", "dicts", "tuples", "others"];

pub struct Draft<'t, 's> {
    pub tree: &'t Tree,
    pub donor: &'t str,
    pub setting: Setting<'t>,
    pub source: &'s mut Source,
    /// The first part that was picked, which is what the change is about.
    pub subject: Option<Node<'t>>,
    focus: Range<usize>,
    fresh: Option<&'static str>,
    depth: u32,
}

impl<'t, 's> Draft<'t, 's> {
    pub fn new(
        tree: &'t Tree,
        focus: Range<usize>,
        donor: &'t str,
        setting: Setting<'t>,
        source: &'s mut Source,
    ) -> Self {
        Self { tree, donor, setting, source, subject: None, focus, fresh: None, depth: 0 }
    }

    /// A node, in proportion to its weight.
    pub fn pick_by(&mut self, weight: impl Fn(Node<'t>) -> u32) -> Option<Node<'t>> {
        let weighed = |node: Node<'t>| {
            let is_near = self.focus.contains(&node.start());
            Some((node, weight(node) * if is_near { FOCUS } else { 1 })).filter(|&(_, weight)| weight > 0)
        };
        let (nodes, weights): (Vec<_>, Vec<_>) = self.tree.nodes().filter_map(weighed).unzip();
        let picked = nodes.get(self.source.weighted(&weights)).copied();
        self.subject = self.subject.or(picked);
        picked
    }

    pub fn pick(&mut self, suits: impl Fn(Node<'t>) -> bool) -> Option<Node<'t>> {
        self.pick_by(|node| suits(node).into())
    }

    pub fn pick_kind(&mut self, kinds: &[&str]) -> Option<Node<'t>> {
        self.pick(|node| node.is(kinds))
    }

    /// An idiom lies in its calls and operators, and its holes are mostly the names and literals in them.
    pub fn pick_hole(&mut self) -> Option<Node<'t>> {
        self.pick_by(|node| match node.kind() {
            _ if !slot::is_hole(node) => 0,
            _ if slot::is_callee(node) || slot::is_annotation(node) => 1,
            _ if node.parent().kind() == "expression_statement" => 1,
            "identifier" => 12,
            _ if node.is(slot::LITERALS) || node.is(slot::DISPLAYS) => 10,
            _ => 4,
        })
    }

    /// One that has its lines to itself.
    pub fn pick_statement(&mut self, suits: impl Fn(Node<'t>) -> bool) -> Option<Node<'t>> {
        self.pick(|node| {
            node.is_statement()
                && node.begins_its_line()
                && !node.is(&["future_import_statement"])
                && suits(node)
        })
    }

    pub fn choose<T: Copy>(&mut self, items: impl IntoIterator<Item = T>) -> Option<T> {
        let items: Vec<T> = items.into_iter().collect();
        items.get(self.source.below(items.len())).copied()
    }

    pub fn word(&mut self, section: &str) -> &'static str {
        self.source.pick(phrases::section(section)).as_str()
    }

    /// A phrase of a section, about `original`.
    pub fn phrase(&mut self, section: &str, original: &str) -> String {
        let phrase = self.word(section);
        self.fill(phrase, original)
    }

    /// Fills in the blanks that `phrases.txt` explains.
    pub fn fill(&mut self, phrase: &str, original: &str) -> String {
        let mut pieces = phrase.split('$');
        let mut text = pieces.next().unwrap_or("").to_owned();
        self.depth += 1;
        for piece in pieces {
            let (blank, rest) = piece.split_at_checked(1).unwrap_or(("", piece));
            let filling = match blank {
                "r" => original.to_owned(),
                "b" => indented(original, text.rsplit('\n').next().unwrap_or("")),
                "f" => self.fresh().to_owned(),
                "n" => self.variable().to_owned(),
                "t" if self.depth > DEEPEST => "int".to_owned(),
                "t" => self.phrase("types", "int"),
                "s" => self.phrase("simple statements", ""),
                "x" => allowed_between(&text, rest).fit(original),
                "v" => allowed_between(&text, rest).fit(&self.value()),
                _ => allowed_between(&text, rest).fit(&self.expression()),
            };
            text = text + &filling + rest;
        }
        self.depth -= 1;
        text
    }

    /// A name that the text does not have yet. It is the same throughout one change.
    pub fn fresh(&mut self) -> &'static str {
        let unused = |name: &&String| self.tree.nodes().all(|node| !node.is_token() || node.text() != **name);
        self.fresh.get_or_insert_with(|| {
            phrases::section("fresh names").iter().find(unused).map_or("spare", |name| name)
        })
    }

    pub fn variable(&mut self) -> &'t str {
        let vocabulary = self.setting.vocabulary;
        self.pick(|node| names::is_variable(node, vocabulary)).map_or("value", Node::text)
    }

    pub fn value(&mut self) -> String {
        if self.depth > DEEPEST {
            return "1".to_owned();
        }
        let family = self.source.pick(FAMILIES);
        self.phrase(family, "")
    }

    /// A variable, a value, or now and then a copy of an expression in the text.
    pub fn expression(&mut self) -> String {
        match self.source.weighted(&[5, 3, 1]) {
            0 => self.variable().to_owned(),
            1 => self.value(),
            _ => self.pick_hole().map_or("1", Node::text).to_owned(),
        }
    }

    /// Puts an expression in a hole. Half of the time, its twins get it too: many idioms say a thing twice.
    pub fn put_everywhere(&mut self, hole: Node<'t>, text: &str) -> Vec<Edit> {
        let has_twins = self.source.flip(0.5);
        let is_twin = |node: &Node| has_twins && node.text() == hole.text() && slot::is_hole(*node);
        self.tree.nodes().filter(|node| *node == hole || is_twin(node)).map(|node| put(node, text)).collect()
    }
}

/// Puts an expression in a hole, with parentheses only if it needs them there.
pub fn put(hole: Node, text: &str) -> Edit {
    let text = Binding::allowed_at(hole).fit(text);
    let Some(string) = hole.inside(&["string"]) else { return Edit::replace(hole, text) };
    // Before Python 3.12, a field cannot have the quotes of its string.
    let text = if string.text().ends_with('"') { text.replace('"', "'") } else { text.replace('\'', "\"") };
    Edit::replace(hole, if text.starts_with('{') { format!(" {text}") } else { text })
}

fn allowed_between(before: &str, after: &str) -> Binding {
    let before = before.trim_end_matches(' ');
    let is_open = before.is_empty() || before.ends_with(['(', '[', ',', ':', '\n']) || before.ends_with(" =");
    let is_closed =
        after.is_empty() || after.starts_with([')', ']', ',', '\n']) || after.starts_with(" for ");
    match after.chars().next() {
        _ if is_open && is_closed => Binding::Lambda,
        Some('.' | '(' | '[') => Binding::Object,
        _ => Binding::Primary,
    }
}
