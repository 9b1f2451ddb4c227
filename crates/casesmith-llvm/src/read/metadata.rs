//! Reads debug nodes on demand: places, functions and variables.
//!
//! Debug information never changes what code does, so a node that can't be read counts as absent.

use std::ffi::OsString;
use std::ops::RangeInclusive;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use std::str::FromStr;

use rustc_hash::FxHashMap;

use super::cursor::{Cursor, Token, unescape, unescape_name};
use super::{DEEPEST, Reader};
use crate::{CType, CTypeId, FileId, Location, Register, SourceFunction, Variable};

/// The nodes of one text that have been read so far.
#[derive(Default)]
pub struct Metadata<'a> {
    locations: FxHashMap<u32, Option<Location>>,
    files_of_scopes: FxHashMap<u32, Option<FileId>>,
    pub types: FxHashMap<u32, CTypeId>,
    /// Records whose members are still to be read.
    pub unfinished: Vec<(CTypeId, Node<'a>)>,
}

/// `!DIKind(key: value, …)`, or a tuple `!{value, …}`, whose kind and keys are empty.
pub struct Node<'a> {
    pub kind: &'a str,
    fields: Vec<(&'a str, Token<'a>)>,
}

impl<'a> Node<'a> {
    fn parse(cursor: &mut Cursor<'a>) -> Option<Self> {
        cursor.next();
        cursor.expect(b'=').ok()?;
        cursor.eat_word("distinct");
        let kind = if let Token::Meta(kind) = cursor.next() { kind } else { "" };
        cursor.next();
        let (mut fields, mut key) = (Vec::new(), "");
        while !matches!(cursor.peek(), Token::Mark(b')' | b'}')) {
            let token = cursor.peek();
            cursor.skip_group().ok()?;
            match token {
                Token::Word(word) if cursor.eat(b':') => key = word,
                Token::Mark(_) => {}
                // `flags: A | B` gives one field for each flag.
                value => fields.push((key, value)),
            }
        }
        Some(Self { kind, fields })
    }

    fn get(&self, key: &str) -> Option<Token<'a>> {
        self.fields.iter().find(|field| field.0 == key).map(|field| field.1)
    }

    pub fn has(&self, key: &str, word: &str) -> bool {
        self.fields.contains(&(key, Token::Word(word)))
    }

    pub fn word(&self, key: &str) -> Option<&'a str> {
        if let Token::Word(word) = self.get(key)? { Some(word) } else { None }
    }

    pub fn number<T: FromStr>(&self, key: &str) -> Option<T> {
        self.word(key)?.parse().ok()
    }

    fn escaped(&self, key: &str) -> Option<&'a str> {
        if let Token::Text(text) = self.get(key)? { Some(text) } else { None }
    }

    pub fn name(&self) -> Option<String> {
        self.escaped("name").map(unescape_name)
    }

    pub fn reference(&self, key: &str) -> Option<u32> {
        reference(self.get(key)?)
    }
}

fn reference(token: Token) -> Option<u32> {
    if let Token::Meta(id) = token { id.parse().ok() } else { None }
}

pub struct LocalVariable {
    pub variable: Variable,
    /// Which parameter it is, from 0.
    pub argument: Option<usize>,
    pub scope: Option<u32>,
}

impl<'a> Reader<'a, '_> {
    pub fn node(&self, id: u32) -> Option<Node<'a>> {
        Node::parse(&mut Cursor::new(*self.unit.outline.nodes.get(&id)?))
    }

    /// The items of the tuple under `key`, with `None` for `null`.
    pub fn tuple(&self, node: &Node, key: &str) -> Vec<Option<u32>> {
        let tuple = node.reference(key).and_then(|id| self.node(id));
        tuple.iter().flat_map(|tuple| &tuple.fields).map(|field| reference(field.1)).collect()
    }

    pub fn location(&mut self, id: u32) -> Option<Location> {
        if let Some(&known) = self.unit.metadata.locations.get(&id) {
            return known;
        }
        // A sanitizer's trap has line 0, and is "inlined at" the place that it checks.
        let outwards = std::iter::successors(self.node(id), |node| self.node(node.reference("inlinedAt")?));
        let node = outwards.take(DEEPEST).find(|node| node.number("line").is_some_and(|line: u32| line > 0));
        let location = node.and_then(|node| self.place(&node, node.reference("scope")?));
        self.unit.metadata.locations.insert(id, location);
        location
    }

    /// The range of the `places` within each variable's scope, which is a node.
    pub fn block_scopes(
        &mut self,
        variables: &[(Register, u32)],
        mut places: Vec<u32>,
    ) -> Vec<(Register, RangeInclusive<Location>)> {
        places.dedup();
        let (mut ranges, mut parents) = (FxHashMap::default(), FxHashMap::default());
        for place in places.into_iter().filter(|_| !variables.is_empty()) {
            let Some(location) = self.location(place) else { continue };
            let mut scope = self.node(place).and_then(|node| node.reference("scope"));
            for _ in 0..DEEPEST {
                let Some(id) = scope else { break };
                let (first, last) = ranges.entry(id).or_insert((location, location));
                (*first, *last) = (location.min(*first), location.max(*last));
                scope = *parents.entry(id).or_insert_with(|| self.node(id)?.reference("scope"));
            }
        }
        let scoped = |&(register, scope): &(Register, u32)| {
            ranges.get(&scope).map(|&(first, last)| (register, first..=last))
        };
        variables.iter().filter_map(scoped).collect()
    }

    fn place(&mut self, node: &Node, scope: u32) -> Option<Location> {
        let column = node.number("column").unwrap_or(0);
        Some(Location { file: self.file_of(scope)?, line: node.number("line")?, column })
    }

    fn file_of(&mut self, scope: u32) -> Option<FileId> {
        if let Some(&known) = self.unit.metadata.files_of_scopes.get(&scope) {
            return known;
        }
        let file = self.node(self.node(scope)?.reference("file")?)?;
        let part = |key| PathBuf::from(OsString::from_vec(unescape(file.escaped(key).unwrap_or_default())));
        let path = part("directory").join(part("filename"));
        // One header may be reached as `a/../b.h` and as `b.h`.
        let path = path.canonicalize().unwrap_or_else(|_| path.components().collect());
        let files = &mut self.module.files;
        let index = files.iter().position(|known| *known == path).unwrap_or_else(|| {
            files.push(path);
            files.len() - 1
        });
        let id = Some(FileId(index as u32));
        self.unit.metadata.files_of_scopes.insert(scope, id);
        id
    }

    /// The parameters' names are left for the body's debug records to give.
    pub fn source_function(&mut self, id: u32) -> Option<SourceFunction> {
        let node = self.node(id)?;
        let location = self.place(&node, id)?;
        let ty = self.c_type(node.reference("type"));
        let CType::Function { returns, parameters, .. } = self.module.c_types.bare(ty) else { return None };
        let parameters = parameters
            .iter()
            .map(|&ty| Variable { name: String::new(), ty, location: Some(location) })
            .collect();
        Some(SourceFunction { name: node.name()?, location, returns: *returns, parameters })
    }

    fn variable(&mut self, id: u32, node: &Node) -> Option<Variable> {
        Some(Variable {
            name: node.name()?,
            ty: self.c_type(node.reference("type")),
            location: self.place(node, id),
        })
    }

    pub fn local_variable(&mut self, id: u32) -> Option<LocalVariable> {
        let node = self.node(id).filter(|node| !node.has("flags", "DIFlagArtificial"))?;
        let argument = node.number("arg").and_then(|position: usize| position.checked_sub(1));
        Some(LocalVariable { variable: self.variable(id, &node)?, argument, scope: node.reference("scope") })
    }

    /// The variable, and whether it is inside a function.
    pub fn global_variable(&mut self, expression: u32) -> Option<(Variable, bool)> {
        let id = self.node(expression)?.reference("var")?;
        let node = self.node(id)?;
        let scope = node.reference("scope").and_then(|scope| self.node(scope));
        let is_local = scope.is_some_and(|scope| matches!(scope.kind, "DISubprogram" | "DILexicalBlock"));
        Some((self.variable(id, &node)?, is_local))
    }
}
