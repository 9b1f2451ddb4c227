//! A grammar as its file spells it, and the cursor that both readers use.

use super::GrammarError;

/// How deeply the brackets of one rule may nest.
const MAX_NESTING: u32 = 50;

#[derive(Debug, Clone)]
pub(super) enum Item {
    Literal(String),
    /// In the syntax of Python's `re`, with its flags inline.
    Regex(String),
    /// A rule, a terminal or a token. Only a template of Lark's has arguments.
    Name {
        name: String,
        line: usize,
        arguments: Vec<Item>,
    },
    Sequence(Vec<Item>),
    /// With no alternatives it stands for what cannot be written, such as an error production.
    Choice(Vec<Item>),
    Repeat {
        item: Box<Item>,
        least: u32,
        most: u32,
    },
    /// One or more items with a separator between them.
    Gather {
        item: Box<Item>,
        separator: Box<Item>,
    },
    Lookahead {
        item: Box<Item>,
        positive: bool,
    },
}

impl Item {
    pub(super) const NEVER: Self = Self::Choice(Vec::new());

    pub(super) fn repeat(self, least: u32, most: u32) -> Self {
        Self::Repeat { item: Box::new(self), least, most }
    }
}

#[derive(Debug, Clone)]
pub(super) struct Definition {
    pub(super) name: String,
    pub(super) line: usize,
    pub(super) parameters: Vec<String>,
    pub(super) body: Item,
}

/// The whole of a grammar file.
#[derive(Debug, Default)]
pub(super) struct Definitions {
    pub(super) rules: Vec<Definition>,
    pub(super) terminals: Vec<Definition>,
    /// What may stand between any two tokens.
    pub(super) ignored: Vec<Definition>,
    /// Terminals that a lexer is trusted to make. `None` means that all of Python's tokens are.
    pub(super) declared: Option<Vec<String>>,
}

pub(super) struct Cursor<'a> {
    pub(super) rest: &'a str,
    pub(super) line: usize,
    nesting: u32,
}

impl<'a> Cursor<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        Self { rest: text, line: 1, nesting: 0 }
    }

    pub(super) fn error<T>(&self, message: impl Into<String>) -> Result<T, GrammarError> {
        Err(GrammarError::at(self.line, message))
    }

    pub(super) fn expected<T>(&self, what: &str) -> Result<T, GrammarError> {
        self.error(match self.rest.chars().next() {
            None => format!("expected {what}, but the file ends"),
            Some('\n') => format!("expected {what}, but the line ends"),
            Some(found) => format!("expected {what}, but found `{}`", found.escape_debug()),
        })
    }

    pub(super) fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.line += taken.matches('\n').count();
        self.rest = rest;
        taken
    }

    pub(super) fn take_while(&mut self, test: impl Fn(char) -> bool) -> &'a str {
        self.take(self.rest.find(|character| !test(character)).unwrap_or(self.rest.len()))
    }

    pub(super) fn eat(&mut self, text: &str) -> bool {
        let found = self.rest.starts_with(text);
        if found {
            self.take(text.len());
        }
        found
    }

    pub(super) fn expect(&mut self, text: &str) -> Result<(), GrammarError> {
        if self.eat(text) { Ok(()) } else { self.expected(&format!("`{text}`")) }
    }

    pub(super) fn sees_name(&self) -> bool {
        self.rest.starts_with(|character: char| character.is_alphabetic() || character == '_')
    }

    pub(super) fn name(&mut self) -> Result<&'a str, GrammarError> {
        if !self.sees_name() {
            return self.expected("a name");
        }
        Ok(self.take_while(|character| character.is_alphanumeric() || character == '_'))
    }

    /// What stands between `quote` and the next one that has no backslash before it.
    pub(super) fn quoted(&mut self, quote: &str, may_span_lines: bool) -> Result<&'a str, GrammarError> {
        self.expect(quote)?;
        let mut characters = self.rest.char_indices();
        while let Some((index, character)) = characters.next() {
            if self.rest[index..].starts_with(quote) {
                let inside = self.take(index);
                self.take(quote.len());
                return Ok(inside);
            } else if character == '\\' {
                characters.next();
            } else if character == '\n' && !may_span_lines {
                break;
            }
        }
        self.error(format!("this {quote} is never closed"))
    }

    /// Reads something in brackets.
    pub(super) fn nested<T>(
        &mut self,
        read: impl FnOnce(&mut Self) -> Result<T, GrammarError>,
    ) -> Result<T, GrammarError> {
        if self.nesting == MAX_NESTING {
            return self.error(format!("brackets nest more than {MAX_NESTING} deep: split the rule"));
        }
        self.nesting += 1;
        let result = read(self);
        self.nesting -= 1;
        result
    }

    pub(super) fn is_nested(&self) -> bool {
        self.nesting > 0
    }
}

/// The text of a string literal. An escape that Python does not know keeps its backslash.
pub(super) fn unescape(literal: &str) -> String {
    let (mut text, mut rest) = (String::new(), literal);
    while let Some((before, after)) = rest.split_once('\\') {
        text += before;
        let coded = |digits: usize| {
            let code = u32::from_str_radix(after.get(1..=digits)?, 16).ok()?;
            Some((char::from_u32(code)?, digits + 1))
        };
        let escape = match after.chars().next() {
            Some('n') => Some(('\n', 1)),
            Some('r') => Some(('\r', 1)),
            Some('t') => Some(('\t', 1)),
            Some('f') => Some(('\x0c', 1)),
            Some('x') => coded(2),
            Some('u') => coded(4),
            Some('U') => coded(8),
            Some(itself @ ('\\' | '"' | '\'')) => Some((itself, 1)),
            _ => None,
        };
        let (character, length) = escape.unwrap_or(('\\', 0));
        text.push(character);
        rest = &after[length..];
    }
    text + rest
}
