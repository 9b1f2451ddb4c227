//! A text with its syntax tree, in which a node knows its parent and its field.

use std::cell::RefCell;
use std::ops::Range;

use tree_sitter::Parser;

thread_local! {
    static PARSER: RefCell<Parser> = RefCell::new({
        let mut parser = Parser::new();
        parser.set_language(&tree_sitter_python::LANGUAGE.into()).expect("the grammar fits its library");
        parser
    });
}

pub const FUNCTIONS: &[&str] = &["function_definition", "lambda"];
pub const SCOPES: &[&str] = &["function_definition", "lambda", "class_definition"];
pub const IMPORTS: &[&str] = &["import_statement", "import_from_statement", "future_import_statement"];

struct Entry {
    kind: &'static str,
    field: &'static str,
    is_named: bool,
    range: Range<usize>,
    parent: usize,
    /// The place after its last descendant.
    after: usize,
}

pub struct Tree {
    text: String,
    /// In preorder.
    entries: Vec<Entry>,
    has_error: bool,
}

#[derive(Clone, Copy)]
pub struct Node<'t> {
    tree: &'t Tree,
    place: usize,
}

impl Tree {
    pub fn parse(text: String) -> Self {
        let parsed = PARSER.with_borrow_mut(|parser| parser.parse(&text, None));
        let parsed = parsed.expect("a parser with a language and no time limit gives a tree");
        let (mut cursor, mut entries, mut open) = (parsed.walk(), Vec::<Entry>::new(), Vec::new());
        'nodes: loop {
            let node = cursor.node();
            entries.push(Entry {
                kind: node.kind(),
                field: cursor.field_name().unwrap_or(""),
                is_named: node.is_named() && !node.is_extra(),
                range: node.byte_range(),
                parent: open.last().copied().unwrap_or(0),
                after: entries.len() + 1,
            });
            if cursor.goto_first_child() {
                open.push(entries.len() - 1);
                continue;
            }
            while !cursor.goto_next_sibling() {
                let Some(parent) = open.pop() else { break 'nodes };
                cursor.goto_parent();
                entries[parent].after = entries.len();
            }
        }
        Self { text, entries, has_error: parsed.root_node().has_error() }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn into_text(self) -> String {
        self.text
    }

    pub fn has_error(&self) -> bool {
        self.has_error
    }

    pub fn root(&self) -> Node<'_> {
        Node { tree: self, place: 0 }
    }

    pub fn nodes(&self) -> impl Iterator<Item = Node<'_>> {
        self.root().descendants()
    }

    /// The bytes of the innermost statement on a line, or else of the whole text.
    pub fn statement_at(&self, line: usize) -> Range<usize> {
        let lines = self.text.split_inclusive('\n').scan(0, |start, line| {
            *start += line.len();
            Some(*start - line.trim_start().len())
        });
        let position = line.checked_sub(1).and_then(|skipped| lines.into_iter().nth(skipped));
        let holds = |node: &Node| position.is_some_and(|position| node.range().contains(&position));
        let statement = self.nodes().filter(|node| node.is_statement()).filter(holds).last();
        statement.map_or(0..self.text.len(), Node::range)
    }
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.place == other.place
    }
}

impl<'t> Node<'t> {
    fn entry(self) -> &'t Entry {
        &self.tree.entries[self.place]
    }

    pub fn kind(self) -> &'static str {
        self.entry().kind
    }

    /// Whether it has one of these kinds. A keyword, such as `lambda`, is not the node that it begins.
    pub fn is(self, kinds: &[&str]) -> bool {
        self.is_named() && kinds.contains(&self.kind())
    }

    /// False for keywords, punctuation and comments.
    pub fn is_named(self) -> bool {
        self.entry().is_named
    }

    /// Its field in its parent, or nothing.
    pub fn field(self) -> &'static str {
        self.entry().field
    }

    pub fn range(self) -> Range<usize> {
        self.entry().range.clone()
    }

    pub fn start(self) -> usize {
        self.entry().range.start
    }

    pub fn end(self) -> usize {
        self.entry().range.end
    }

    pub fn text(self) -> &'t str {
        self.tree.text.get(self.range()).unwrap_or("")
    }

    /// The module is its own parent.
    pub fn parent(self) -> Self {
        Self { place: self.entry().parent, ..self }
    }

    /// Whether it is this field of such a parent.
    pub fn is_the(self, field: &str, parent: &str) -> bool {
        self.field() == field && self.parent().kind() == parent
    }

    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |node| (node.place > 0).then(|| node.parent())).skip(1)
    }

    pub fn inside(self, kinds: &[&str]) -> Option<Self> {
        self.ancestors().find(|node| node.is(kinds))
    }

    /// Itself too.
    pub fn descendants(self) -> impl Iterator<Item = Self> {
        (self.place..self.entry().after).map(move |place| Self { place, ..self })
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        let at = move |place| (place < self.entry().after).then_some(Self { place, ..self });
        std::iter::successors(at(self.place + 1), move |child| at(child.entry().after))
    }

    /// Its children without keywords, punctuation and comments.
    pub fn parts(self) -> impl Iterator<Item = Self> {
        self.children().filter(|child| child.is_named())
    }

    pub fn child(self, field: &str) -> Option<Self> {
        self.children().find(|child| child.field() == field)
    }

    pub fn is_token(self) -> bool {
        self.entry().after == self.place + 1
    }

    pub fn is_statement(self) -> bool {
        self.is_named()
            && self.place > 0
            && self.parent().is(&["module", "block"])
            && !self.is(&["case_clause"])
    }

    pub fn is_compound(self) -> bool {
        self.descendants().any(|node| node.kind() == "block")
    }

    /// The statement that it is, or is a part of.
    pub fn statement(self) -> Self {
        std::iter::once(self).chain(self.ancestors()).find(|node| node.is_statement()).unwrap_or(self)
    }

    /// What stands before it on its line.
    fn lead(self) -> &'t str {
        let before = self.tree.text.get(..self.start()).unwrap_or("");
        &before[before.rfind('\n').map_or(0, |end| end + 1)..]
    }

    pub fn begins_its_line(self) -> bool {
        self.lead().trim().is_empty()
    }

    /// The indentation of its first line.
    pub fn margin(self) -> &'t str {
        let lead = self.lead();
        &lead[..lead.len() - lead.trim_start().len()]
    }

    /// Its text, as it would stand in the first column.
    pub fn dedented(self) -> String {
        self.text().replace(&format!("\n{}", self.margin()), "\n")
    }
}
