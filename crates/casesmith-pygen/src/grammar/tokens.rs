//! The tokens that Python's tokenizer gives a grammar, and the text of a list of tokens.

use std::borrow::Cow;

use casesmith_choice::Source;

use super::lower::{Lowered, Node};
use crate::text::is_keyword;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum PythonToken {
    Name,
    Number,
    String,
    Newline,
    Indent,
    Dedent,
    /// The start of an f-string or a t-string, with its prefix letter.
    StringStart(char),
    StringMiddle,
    StringEnd,
}

const NAMES: &[&str] = &["a", "b", "c", "x", "y", "f", "self", "Spam", "int", "_x", "__all__", "print", "é"];
const NUMBERS: &[&str] =
    &["0", "1", "42", "1_000", "0xFF", "0o7", "0b1", "1.5", ".5", "1.", "1e-3", "2j", "1.5J"];
const STRINGS: &[&str] =
    &["''", "'a'", "\"b\"", "'''c'''", "\"\"\"d\ne\"\"\"", r"r'\d'", r"'\n'", "u'é'", "b'a'"];

impl PythonToken {
    /// What a token of CPython's `Grammar/Tokens` stands for.
    pub(super) fn named(name: &str) -> Option<Node> {
        Some(Node::Token(match name {
            "NAME" => Self::Name,
            "NUMBER" => Self::Number,
            "STRING" => Self::String,
            "NEWLINE" => Self::Newline,
            "INDENT" => Self::Indent,
            "DEDENT" => Self::Dedent,
            "FSTRING_START" => Self::StringStart('f'),
            "TSTRING_START" => Self::StringStart('t'),
            "FSTRING_MIDDLE" | "TSTRING_MIDDLE" => Self::StringMiddle,
            "FSTRING_END" | "TSTRING_END" => Self::StringEnd,
            "ASYNC" | "AWAIT" => return Some(Node::Literal(name.to_lowercase())),
            "SOFT_KEYWORD" => return Some(Node::Literal("match".to_owned())),
            "ENDMARKER" => return Some(Node::Sequence(Vec::new())),
            // The tokenizer makes these only when `ast.parse` is asked for type comments.
            "TYPE_COMMENT" | "TYPE_IGNORE" => return Some(Node::Choice(Vec::new())),
            _ => return None,
        }))
    }

    pub(super) fn is_layout(self) -> bool {
        matches!(self, Self::Newline | Self::Indent | Self::Dedent)
    }

    /// A spelling of this token after `previous`.
    pub(super) fn draw(self, source: &mut Source, previous: Option<&Piece<'_>>) -> Piece<'static> {
        let text = match self {
            // The grammar says NAME, and only its action knows that a conversion is one of three.
            Self::Name if previous.is_some_and(|piece| piece.text == "!") => *source.pick(&["r", "s", "a"]),
            Self::Name => *source.pick(NAMES),
            Self::Number => *source.pick(NUMBERS),
            Self::String => *source.pick(STRINGS),
            Self::StringStart('f') => *source.pick(&["f'", "f\"", "rf'", "F'''"]),
            Self::StringStart(_) => *source.pick(&["t'", "t\"", "rt'", "T'''"]),
            Self::StringMiddle => *source.pick(&["a", ">3", " ", "é"]),
            Self::Newline | Self::Indent | Self::Dedent | Self::StringEnd => "",
        };
        Piece { token: Some(self), text: text.into() }
    }
}

/// One token of a program.
#[derive(Debug, Clone)]
pub(super) struct Piece<'a> {
    /// `None` for one of the grammar's own literals and patterns.
    pub(super) token: Option<PythonToken>,
    pub(super) text: Cow<'a, str>,
}

impl Piece<'_> {
    pub(super) fn ends_line(&self) -> bool {
        matches!(self.token, Some(PythonToken::Newline | PythonToken::Dedent))
    }

    fn is_name(&self) -> bool {
        let is_word =
            self.text.starts_with(char::is_alphabetic) && self.text.chars().all(char::is_alphanumeric);
        self.token == Some(PythonToken::Name) || (is_word && !is_keyword(&self.text))
    }

    /// Whether Python's style puts no space between this and `next`.
    fn touches(&self, next: &Self, in_string: bool) -> bool {
        use PythonToken::{StringEnd, StringMiddle, StringStart};
        let (left, right) = (&*self.text, &*next.text);
        matches!(self.token, Some(StringStart(_) | StringMiddle))
            || matches!(next.token, Some(StringEnd | StringMiddle))
            || matches!(left, "(" | "[")
            || matches!(right, ")" | "]" | "," | ":" | ";")
            || (in_string && left == "!")
            || (left == "." && next.is_name())
            || ((self.is_name() || matches!(left, ")" | "]")) && matches!(right, "." | "(" | "["))
    }
}

pub(super) fn render<'a>(grammar: &Lowered, pieces: impl Iterator<Item = &'a Piece<'a>>) -> String {
    let (mut text, mut level, mut quotes) = (String::new(), 0_usize, Vec::new());
    let mut previous: Option<&Piece<'_>> = None;
    for piece in pieces {
        match piece.token {
            Some(PythonToken::Indent) => level += 1,
            Some(PythonToken::Dedent) => level = level.saturating_sub(1),
            Some(PythonToken::Newline) => {
                text.push('\n');
                previous = None;
            }
            token => {
                match previous {
                    None => text.extend(std::iter::repeat_n("    ", level)),
                    Some(previous) if grammar.indented && previous.touches(piece, !quotes.is_empty()) => {}
                    Some(_) => text.extend(grammar.spaced.then_some(' ')),
                }
                text += &piece.text;
                match token {
                    Some(PythonToken::StringStart(_)) => {
                        quotes.push(piece.text.trim_start_matches(char::is_alphabetic));
                    }
                    Some(PythonToken::StringEnd) => text += quotes.pop().unwrap_or_default(),
                    _ => {}
                }
                previous = Some(piece);
            }
        }
    }
    text
}
