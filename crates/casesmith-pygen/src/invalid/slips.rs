//! Slips of the hand: one token dropped, doubled, swapped or misspelt, or one line badly indented.

use std::ops::Range;

use crate::text::TokenKind::{Close, Indent, Keyword, Name, Newline, Number, Open, Operator};
use crate::text::{Token, TokenKind};

pub(super) type Edit = (Range<usize>, String);

/// The edit that makes the slip at a token, if it can be made there.
pub(super) type Slip = fn(Place<'_>) -> Option<Edit>;

#[derive(Clone, Copy)]
pub(super) struct Place<'a> {
    pub(super) text: &'a str,
    pub(super) tokens: &'a [Token],
    pub(super) index: usize,
}

impl<'a> Place<'a> {
    fn token(self, offset: isize) -> Option<&'a Token> {
        self.tokens.get(self.index.checked_add_signed(offset)?)
    }

    pub(super) fn word(self, offset: isize) -> &'a str {
        self.token(offset).map_or("", |token| &self.text[token.range.clone()])
    }

    pub(super) fn is(self, offset: isize, kind: TokenKind) -> bool {
        self.token(offset).is_some_and(|token| token.kind == kind)
    }

    /// A name or a number, two of which can never stand side by side.
    fn is_operand(self, offset: isize) -> bool {
        let is_soft = matches!(self.word(offset), "match" | "case" | "type" | "lazy");
        self.is(offset, Number) || (self.is(offset, Name) && !is_soft)
    }

    fn is_string(self) -> bool {
        self.is(0, TokenKind::String)
    }

    /// The prefix, the quotes and the inside of a string.
    fn string(self) -> Option<(String, &'a str, &'a str)> {
        let (prefix, rest) =
            self.word(0).split_at(self.word(0).find(['\'', '"']).filter(|_| self.is_string())?);
        let quote = &rest[..if rest.starts_with("'''") || rest.starts_with("\"\"\"") { 3 } else { 1 }];
        Some((prefix.to_ascii_lowercase(), quote, rest[quote.len()..].strip_suffix(quote)?))
    }

    /// Whether this is the indent of a block's first line.
    fn opens_block(self) -> bool {
        self.is(0, Indent) && self.word(-2) == ":"
    }

    /// The indent of the logical line before this token's.
    fn previous_indent(self) -> &'a str {
        let previous = self.tokens[..self.index].iter().rfind(|token| token.kind == Indent);
        previous.map_or("", |token| &self.text[token.range.clone()])
    }

    fn replace(self, test: bool, new: impl Into<String>) -> Option<Edit> {
        test.then(|| (self.tokens[self.index].range.clone(), new.into()))
    }

    /// Replaces the token by `pattern`, in which `@` stands for the token itself.
    fn extend(self, test: bool, pattern: &str) -> Option<Edit> {
        test.then(|| self.replace(true, pattern.replace('@', self.word(0))))?
    }

    fn swap_with_next(self, test: bool) -> Option<Edit> {
        let range = self.token(0)?.range.start..self.token(1)?.range.end;
        test.then(|| (range, format!(" {} {} ", self.word(1), self.word(0)).trim_start().to_owned()))
    }

    /// Adds text at the start of a string's inside, if its prefix is one of `prefixes`.
    fn in_string(self, prefixes: &[&str], text: &str) -> Option<Edit> {
        let (prefix, quote, inside) = self.string().filter(|string| prefixes.contains(&string.0.as_str()))?;
        self.replace(true, [&prefix, quote, text, inside, quote].concat())
    }

    fn starts_line_with(self, words: &[&str]) -> bool {
        self.is(-1, Indent) && words.contains(&self.word(0))
    }
}

const TEXT: &[&str] = &["", "u", "f"];
const FORMATTED: &[&str] = &["f", "rf", "fr", "t"];

pub(super) const SLIPS: &[Slip] = &[
    // A token dropped.
    |at| at.replace(at.is(0, Close), " "),
    |at| at.replace(at.is(0, Open), " "),
    |at| at.replace(at.word(0) == ":" && at.is(1, Newline), ""),
    |at| at.replace(at.word(0) == "," && at.is_operand(-1) && at.is_operand(1), " "),
    |at| at.replace(at.is(0, Operator) && at.is_operand(-1) && at.is_operand(1), " "),
    |at| {
        at.replace(
            matches!(at.word(0), "in" | "as" | "import" | "else") && at.is_operand(-1) && at.is_operand(1),
            " ",
        )
    },
    |at| {
        at.replace(
            at.is_operand(0) && at.is(1, Newline) && matches!(at.word(-1), "=" | "+" | "." | "import" | "as"),
            "",
        )
    },
    |at| at.replace(matches!(at.word(-1), "def" | "class") && at.word(1) != "[", ""),
    // A token doubled.
    |at| at.extend(at.is_operand(0), "@ @"),
    |at| at.extend(at.is(0, Keyword) && at.word(0) != "not", "@ @"),
    |at| at.extend(matches!(at.word(0), "," | "=" | "==" | ";" | "/" | "%" | "|" | "->" | "+="), "@ @"),
    |at| at.extend(at.is(0, Close) || at.is(0, Open), "@@"),
    // Two tokens swapped.
    |at| at.swap_with_next(at.is_operand(0) && at.is(1, Operator) && at.is_operand(2)),
    |at| {
        at.swap_with_next(
            at.starts_line_with(&["if", "while", "def", "class", "import", "del", "with"])
                && at.is_operand(1),
        )
    },
    |at| at.swap_with_next(at.is(0, Close) && at.is(1, Close) && at.word(0) != at.word(1)),
    |at| at.replace(at.word(0) == "<=", "=<"),
    // The wrong token.
    |at| at.replace(at.word(0) == ")", "]"),
    |at| at.replace(at.is(0, Close) && at.word(0) != ")", ")"),
    |at| {
        at.extend(
            at.is_operand(0) && matches!(at.word(-1), "if" | "while" | "elif") && at.is(-2, Indent),
            "@ = @",
        )
    },
    |at| at.replace(at.word(0) == ":" && at.is(1, Newline), ";"),
    |at| at.replace(at.word(0) == "and", " && "),
    |at| at.replace(at.word(0) == "not" && at.is(-1, Operator), "!"),
    |at| at.replace(at.word(0) == "==", "==="),
    |at| at.replace(at.word(0) == "elif", "else if"),
    |at| {
        at.extend(
            at.starts_line_with(&["def", "class", "import", "while", "for", "return"]) && at.is_operand(1),
            "@e",
        )
    },
    |at| {
        at.replace(
            at.is(0, Name) && (at.word(-1) == "def" || (at.is(-1, Indent) && at.word(1) == "=")),
            "class",
        )
    },
    |at| at.replace(at.is(0, Name) && at.is(-1, Indent) && at.word(1) == "=", "None"),
    |at| at.extend(at.is(0, Name) && at.is(-1, Indent) && at.word(1) == "=", "@()"),
    // A stray character.
    |at| at.extend(at.is(0, Name), "$@"),
    |at| at.extend(at.is_operand(0), "@?"),
    |at| at.extend(at.is_operand(0), "`@`"),
    |at| at.extend(at.is(0, Operator), "\u{a0}@"),
    |at| at.extend(at.is(0, Operator), "@\u{200b}"),
    |at| at.extend(at.is(0, Name), "“@”"),
    |at| at.replace(at.word(0) == "-", "−"),
    |at| at.replace(at.word(0) == ",", "，"),
    |at| at.extend(at.is(0, Operator), "@\\ "),
    |at| at.replace(at.is(0, Newline) && at.token(1).is_none() && at.text.ends_with(at.word(-1)), " \\"),
    // Numbers.
    |at| at.replace(at.is(0, Number), " 012 "),
    |at| at.extend(at.is(0, Number), "@_ "),
    |at| at.extend(at.is(0, Number), "@L "),
    |at| at.replace(at.is(0, Number), " 0b12 "),
    |at| at.replace(at.is(0, Number), " 0o8 "),
    |at| at.replace(at.is(0, Number), " 0x "),
    |at| at.replace(at.is(0, Number), " 1e+ "),
    |at| at.replace(at.is(0, Name), " 1st "),
    // Strings.
    |at| {
        let (prefix, quote, inside) = at.string()?;
        let rest = &at.text[at.token(0)?.range.end..];
        let reach = if quote.len() == 1 { rest.split(['\n', '\r']).next()? } else { rest };
        at.replace(!reach.contains(quote) && !inside.is_empty(), [&prefix, quote, inside].concat())
    },
    |at| at.extend(at.string()?.0.is_empty(), " ur@"),
    |at| at.extend(at.string()?.0.is_empty(), "@ b'a' "),
    |at| at.in_string(TEXT, "\\xZ"),
    |at| at.in_string(TEXT, "C:\\Users"),
    |at| at.in_string(TEXT, "\\N{NO SUCH NAME}"),
    |at| at.in_string(&["b"], "\\x-"),
    |at| at.in_string(&["b", "rb", "br"], "é"),
    |at| at.in_string(FORMATTED, "} "),
    |at| at.in_string(FORMATTED, "{} "),
    |at| at.in_string(FORMATTED, "{a!z} "),
    |at| at.in_string(FORMATTED, "{a b} "),
    // Indents.
    |at| {
        at.extend(
            at.is(0, Indent) && !at.opens_block() && at.word(0) == at.previous_indent() && at.index > 0,
            "@  ",
        )
    },
    |at| at.replace(at.opens_block(), if at.opens_block() { at.previous_indent() } else { "" }),
    |at| {
        let is_inner = at.is(0, Indent) && !at.opens_block() && at.word(0).ends_with("  ");
        at.replace(is_inner && at.word(0) == at.previous_indent(), at.word(0).strip_suffix(' ')?)
    },
    |at| {
        let is_inner =
            at.is(0, Indent) && at.word(0).starts_with("  ") && !at.word(0).contains(['\x0c', '\\']);
        at.replace(is_inner && at.word(0) == at.previous_indent(), at.word(0).replacen("  ", "\t", 1))
    },
];
