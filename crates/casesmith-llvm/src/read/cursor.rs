//! Tokens, and a cursor over those of one item.

use std::str::FromStr;

use logos::Logos;

use super::{DEEPEST, Result};
use crate::ReadError;

/// Names and strings come without their sigil and quotes, and still escaped.
#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\r]+|;[^\n]*")]
pub enum Token<'a> {
    #[regex(r#"%([-a-zA-Z$._0-9]+|"[^"\n]*")"#, |lexer| name(lexer.slice()))]
    Local(&'a str),
    #[regex(r#"@([-a-zA-Z$._0-9]+|"[^"\n]*")"#, |lexer| name(lexer.slice()))]
    Global(&'a str),
    #[regex(r"![-a-zA-Z$._0-9]+", |lexer| name(lexer.slice()))]
    Meta(&'a str),
    #[regex(r"#[a-z_0-9]+", |lexer| name(lexer.slice()))]
    Hash(&'a str),
    #[regex(r#""[^"\n]*""#, |lexer| lexer.slice().trim_matches('"'))]
    Text(&'a str),
    /// A keyword, a number or a label.
    #[regex(r"[-+a-zA-Z$._0-9]+")]
    Word(&'a str),
    #[regex(r"[()\[\]{}<>,=:*|!\n]", |lexer| lexer.slice().as_bytes()[0])]
    Mark(u8),
    Unknown,
    End,
}

fn name(with_sigil: &str) -> &str {
    with_sigil[1..].trim_matches('"')
}

/// A stretch of the IR that starts a line.
#[derive(Clone, Copy, Debug)]
pub struct Span<'a> {
    pub text: &'a str,
    pub line: u32,
}

impl Span<'_> {
    pub fn error_at(self, offset: usize, message: impl Into<String>) -> ReadError {
        let before = &self.text.as_bytes()[..offset];
        let lines = before.split(|&byte| byte == b'\n');
        let (index, last) = lines.enumerate().last().unwrap_or_default();
        ReadError { line: self.line + index as u32, column: last.len() as u32 + 1, message: message.into() }
    }
}

pub struct Cursor<'a> {
    span: Span<'a>,
    lexer: logos::Lexer<'a, Token<'a>>,
    current: Token<'a>,
    previous_start: usize,
    depth: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(span: Span<'a>) -> Self {
        let mut cursor =
            Self { span, lexer: Token::lexer(span.text), current: Token::End, previous_start: 0, depth: 0 };
        cursor.next();
        cursor
    }

    pub fn peek(&self) -> Token<'a> {
        self.current
    }

    pub fn peek_second(&self) -> Token<'a> {
        self.lexer.clone().next().map_or(Token::End, |token| token.unwrap_or(Token::Unknown))
    }

    pub fn next(&mut self) -> Token<'a> {
        self.previous_start = self.lexer.span().start;
        let next = self.lexer.next().map_or(Token::End, |token| token.unwrap_or(Token::Unknown));
        std::mem::replace(&mut self.current, next)
    }

    /// The text from the next token on.
    pub fn rest(&self) -> &'a str {
        &self.span.text[self.lexer.span().start..]
    }

    pub fn at_line_end(&self) -> bool {
        matches!(self.current, Token::Mark(b'\n') | Token::End)
    }

    pub fn eat(&mut self, mark: u8) -> bool {
        self.eat_token(Token::Mark(mark))
    }

    pub fn eat_word(&mut self, word: &'a str) -> bool {
        self.eat_token(Token::Word(word))
    }

    fn eat_token(&mut self, token: Token<'a>) -> bool {
        let found = self.current == token;
        if found {
            self.next();
        }
        found
    }

    pub fn skip_words(&mut self, words: &[&str]) {
        while matches!(self.current, Token::Word(word) if words.contains(&word)) {
            self.next();
        }
    }

    pub fn skip_newlines(&mut self) {
        while self.eat(b'\n') {}
    }

    pub fn expect(&mut self, mark: u8) -> Result<()> {
        if self.eat(mark) { Ok(()) } else { Err(self.expected(&format!("`{}`", mark as char))) }
    }

    pub fn expect_word(&mut self, word: &'a str) -> Result<()> {
        if self.eat_word(word) { Ok(()) } else { Err(self.expected(&format!("`{word}`"))) }
    }

    /// Takes the next token if `accept` makes something of it.
    pub fn take<T>(&mut self, what: &str, accept: impl FnOnce(Token<'a>) -> Option<T>) -> Result<T> {
        let value = accept(self.current).ok_or_else(|| self.expected(what))?;
        self.next();
        Ok(value)
    }

    pub fn word<T>(&mut self, what: &str, accept: impl FnOnce(&'a str) -> Option<T>) -> Result<T> {
        self.take(what, |token| if let Token::Word(word) = token { accept(word) } else { None })
    }

    pub fn number<T: FromStr>(&mut self) -> Result<T> {
        self.word("a number", |word| word.parse().ok())
    }

    pub fn text(&mut self) -> Result<&'a str> {
        self.take("a string", |token| if let Token::Text(text) = token { Some(text) } else { None })
    }

    pub fn local(&mut self) -> Result<&'a str> {
        self.take("a `%` name", |token| if let Token::Local(name) = token { Some(name) } else { None })
    }

    pub fn global(&mut self) -> Result<&'a str> {
        self.take("an `@` name", |token| if let Token::Global(name) = token { Some(name) } else { None })
    }

    /// A reference such as `!12`.
    pub fn node(&mut self) -> Result<u32> {
        self.take(
            "a metadata number",
            |token| if let Token::Meta(id) = token { id.parse().ok() } else { None },
        )
    }

    /// Reads items with commas between them, and then `close`.
    pub fn list<T>(&mut self, close: u8, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() {
                self.expect(b',')?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Skips one token, or all of a group if the token opens one.
    pub fn skip_group(&mut self) -> Result<()> {
        let mut open = 0_usize;
        loop {
            match self.current {
                Token::Mark(b'(' | b'[' | b'{') => open += 1,
                Token::Mark(b')' | b']' | b'}') if open > 0 => open -= 1,
                Token::Mark(b')' | b']' | b'}' | b'\n') | Token::End => return Err(self.expected("more")),
                _ => {}
            }
            self.next();
            if open == 0 {
                return Ok(());
            }
        }
    }

    /// Runs a reader that may call itself, within the limit on nesting.
    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth >= DEEPEST {
            return Err(self.error(format!("it nests more than {DEEPEST} deep")));
        }
        self.depth += 1;
        let value = read(self);
        self.depth -= 1;
        value
    }

    /// A cursor over a definition that this one refers to. Their nesting adds up.
    pub fn follow(&self, span: Span<'a>) -> Self {
        Self { depth: self.depth, ..Self::new(span) }
    }

    pub fn expected(&self, what: &str) -> ReadError {
        let found = match self.current {
            Token::End | Token::Mark(b'\n') => "the end of the line".into(),
            _ => format!(
                "`{}`",
                self.lexer.slice().chars().take(40).flat_map(char::escape_debug).collect::<String>()
            ),
        };
        self.span.error_at(self.lexer.span().start, format!("expected {what}, found {found}"))
    }

    /// An error about the token just taken.
    pub fn error(&self, message: impl Into<String>) -> ReadError {
        self.span.error_at(self.previous_start, message)
    }
}

/// Undoes the `\\` and `\XX` escapes of a string or a quoted name.
pub fn unescape(text: &str) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(text.len());
    let mut rest = text.as_bytes();
    let digit = |byte: &u8| char::from(*byte).to_digit(16).unwrap_or(0) as u8;
    loop {
        let (byte, tail) = match rest {
            [b'\\', b'\\', tail @ ..] => (b'\\', tail),
            [b'\\', high, low, tail @ ..] => (digit(high) << 4 | digit(low), tail),
            [byte, tail @ ..] => (*byte, tail),
            [] => return bytes,
        };
        bytes.push(byte);
        rest = tail;
    }
}

pub fn unescape_name(text: &str) -> String {
    // A leading \01 only tells LLVM not to mangle the name.
    String::from_utf8_lossy(&unescape(text.strip_prefix("\\01").unwrap_or(text))).into_owned()
}
