//! Cuts a text into its top-level items, going by how clang lays them out in lines.

use rustc_hash::FxHashMap;

use super::Result;
use super::cursor::{Cursor, Span, Token};
use crate::DataLayout;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind<'a> {
    Function,
    Global,
    AliasOf(&'a str),
}

/// In the order of the linker's preference.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Linkage {
    Strong,
    Weak,
    Declared,
    Internal,
}

#[derive(Clone, Copy, Debug)]
pub struct Item<'a> {
    pub name: &'a str,
    /// The name in the module. It differs for the default clone of a function.
    pub module_name: &'a str,
    pub kind: Kind<'a>,
    pub linkage: Linkage,
    pub span: Span<'a>,
}

impl Item<'_> {
    pub fn is_weak_declaration(&self) -> bool {
        self.linkage == Linkage::Declared && self.span.text.contains(" extern_weak ")
    }

    pub fn is_thread_local(&self) -> bool {
        let attributes = self.span.text.split(' ').take_while(|word| !matches!(*word, "global" | "constant"));
        attributes.skip(1).any(|word| word.starts_with("thread_local"))
    }
}

#[derive(Default)]
pub struct Outline<'a> {
    pub triple: &'a str,
    pub layout: DataLayout,
    pub items: Vec<Item<'a>>,
    pub types: FxHashMap<&'a str, Span<'a>>,
    pub attributes: FxHashMap<&'a str, &'a str>,
    pub nodes: FxHashMap<u32, Span<'a>>,
}

impl<'a> Outline<'a> {
    pub fn of(text: &'a str) -> Result<Self> {
        let mut outline = Self::default();
        let (mut rest, mut line) = (text, 1);
        while !rest.is_empty() {
            let mut length = rest.find('\n').map_or(rest.len(), |end| end + 1);
            let mut lines = 1;
            if rest.starts_with("define ") {
                // A body that lacks its brace ends at the next item, and spoils only itself.
                let ends = |line: &&str| {
                    ["}", "define ", "declare ", "attributes #", "!"]
                        .iter()
                        .any(|start| line.starts_with(start))
                };
                for body_line in rest[length..].split_inclusive('\n').take_while(|line| !ends(line)) {
                    length += body_line.len();
                    lines += 1;
                }
            }
            outline.add(Span { text: &rest[..length], line })?;
            rest = &rest[length..];
            line += lines;
        }
        outline.keep_default_clones();
        Ok(outline)
    }

    /// `target_clones` compiles one function for several processors. The default clone stands for them all.
    fn keep_default_clones(&mut self) {
        let defaults = self.items.iter().filter(|item| item.kind == Kind::Function);
        let defaults: Vec<_> =
            defaults.filter_map(|item| Some((item.name.split_once(".default")?.0, item.name))).collect();
        for (function, default) in defaults {
            self.items.retain_mut(|item| {
                let suffix = item.name.strip_prefix(function);
                match (suffix, item.kind) {
                    _ if item.name == default => item.module_name = function,
                    (Some("" | ".ifunc"), _) => item.kind = Kind::AliasOf(default),
                    (Some(suffix), Kind::Function) if suffix.starts_with('.') => return false,
                    _ => {}
                }
                true
            });
        }
    }

    fn add(&mut self, span: Span<'a>) -> Result<()> {
        let mut cursor = Cursor::new(span);
        match cursor.next() {
            Token::Meta(id) => self.nodes.extend(id.parse().ok().map(|id| (id, span))),
            Token::Local(name) => drop(self.types.insert(name, span)),
            Token::Global(name) => self.items.push(global(name, span, &mut cursor)),
            Token::Word(word @ ("define" | "declare")) => self.items.push(function(word, span, &mut cursor)?),
            Token::Word("attributes") => {
                if let Token::Hash(group) = cursor.next() {
                    self.attributes.insert(group, span.text);
                }
            }
            Token::Word("target") => {
                let is_triple = cursor.next() == Token::Word("triple");
                cursor.expect(b'=')?;
                let value = cursor.text()?;
                if is_triple {
                    self.triple = value;
                } else {
                    self.layout = DataLayout::parse(value).map_err(|cause| cursor.error(cause))?;
                }
            }
            Token::Word("source_filename" | "module") | Token::Mark(b'\n' | b'}') | Token::End => {}
            Token::Word(comdat) if comdat.starts_with('$') => {}
            // A kind of item from a later LLVM matters only to the functions that use it.
            _ if !self.triple.is_empty() => {}
            _ => return Err(cursor.error("this is not textual LLVM IR")),
        }
        Ok(())
    }
}

fn linkage(token: Token) -> Linkage {
    match token {
        Token::Word("private" | "internal" | "appending") => Linkage::Internal,
        Token::Word("external" | "extern_weak") => Linkage::Declared,
        Token::Word(
            "weak" | "weak_odr" | "linkonce" | "linkonce_odr" | "common" | "available_externally",
        ) => Linkage::Weak,
        _ => Linkage::Strong,
    }
}

fn global<'a>(name: &'a str, span: Span<'a>, cursor: &mut Cursor<'a>) -> Item<'a> {
    cursor.eat(b'=');
    let mut item =
        Item { name, module_name: name, kind: Kind::Global, linkage: linkage(cursor.peek()), span };
    let mut is_alias = false;
    loop {
        match cursor.next() {
            Token::Word("global" | "constant") | Token::End => return item,
            Token::Word("alias") => is_alias = true,
            Token::Global(target) if is_alias => item.kind = Kind::AliasOf(target),
            _ => {}
        }
    }
}

fn function<'a>(keyword: &str, span: Span<'a>, cursor: &mut Cursor<'a>) -> Result<Item<'a>> {
    let linkage = if keyword == "declare" { Linkage::Declared } else { linkage(cursor.peek()) };
    while !matches!(cursor.peek(), Token::Global(_)) && !cursor.at_line_end() {
        cursor.next();
    }
    let name = cursor.global()?;
    Ok(Item { name, module_name: name, kind: Kind::Function, linkage, span })
}
