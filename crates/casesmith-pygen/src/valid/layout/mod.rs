//! Tokens, and everything that can stand between them.
//!
//! The space before a token is drawn when the token is written, so it lies in the span of the token's node.

mod comment;
mod file;
mod gap;
mod line;

use super::Generator;
use super::decide::List;
use crate::Feature;
use crate::charset::Encoding;

/// How the previous token ends, as far as that decides whether the next may touch it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Last {
    /// There is none on this logical line.
    Indent,
    Word,
    /// A decimal integer, which a dot would turn into a float.
    Digits,
    /// A hexadecimal number, or a lone 0: some letters would continue it.
    OpenNumber,
    Number,
    String,
    /// The brace that opens a replacement field, which another brace would turn into text.
    FieldBrace,
    Punctuation,
}

pub(super) struct Output {
    pub text: String,
    pub encoding: Encoding,
    /// How many brackets are open.
    pub brackets: u32,
    last: Last,
    /// Convention puts a space after the previous token.
    wants_space: bool,
    line_ending: &'static str,
    /// The indents of all open blocks, end to end, and where the innermost starts.
    indents: String,
    indent_start: usize,
}

impl Output {
    pub fn with_capacity(bytes: usize) -> Self {
        Self {
            text: String::with_capacity(bytes),
            encoding: Encoding::Utf8,
            brackets: 0,
            last: Last::Indent,
            wants_space: false,
            line_ending: "\n",
            indents: String::new(),
            indent_start: 0,
        }
    }

    /// Notes that a token has just been written.
    pub fn ended(&mut self, last: Last, wants_space: bool) {
        (self.last, self.wants_space) = (last, wants_space);
    }

    /// Writes the innermost block's indent.
    pub fn push_indent(&mut self) {
        self.text.push_str(&self.indents[self.indent_start..]);
    }

    pub fn push_spaces(&mut self, count: usize) {
        self.text.extend(std::iter::repeat_n(' ', count));
    }
}

impl Generator<'_> {
    /// Writes a token. By convention a space stands between two tokens if both ask for one on that side.
    pub(super) fn token(&mut self, text: &str, last: Last, space_before: bool, space_after: bool) {
        self.gap(text, space_before);
        self.out.text.push_str(text);
        self.out.ended(last, space_after);
    }

    pub(super) fn word(&mut self, text: &str) {
        self.token(text, Last::Word, true, true);
    }

    /// As in `a + b`.
    pub(super) fn infix(&mut self, text: &str) {
        self.token(text, Last::Punctuation, true, true);
    }

    /// As in `-a`.
    pub(super) fn prefix(&mut self, text: &str) {
        self.token(text, Last::Punctuation, true, false);
    }

    /// As in `a, b`.
    pub(super) fn suffix(&mut self, text: &str) {
        self.token(text, Last::Punctuation, false, true);
    }

    /// As in `a.b`.
    pub(super) fn tight(&mut self, text: &str) {
        self.token(text, Last::Punctuation, false, false);
    }

    /// Adds one of `texts` to the token or comment that is being written.
    pub(super) fn push_one_of(&mut self, texts: &[&str]) {
        let text = *self.source.pick(texts);
        self.out.text.push_str(text);
    }

    /// Overrules whether convention puts a space after the previous token.
    pub(super) fn space_after(&mut self, wanted: bool) {
        self.out.wants_space = wanted;
    }

    /// Opens a bracket that starts an operand.
    pub(super) fn open(&mut self, bracket: &str) {
        self.prefix(bracket);
        self.out.brackets += 1;
    }

    /// Opens a bracket that follows an operand, as in a call.
    pub(super) fn open_trailer(&mut self, bracket: &str) {
        self.tight(bracket);
        self.out.brackets += 1;
    }

    pub(super) fn close(&mut self, bracket: &str) {
        self.suffix(bracket);
        self.out.brackets -= 1;
    }

    pub(super) fn parenthesized<T>(&mut self, needed: bool, build: impl FnOnce(&mut Self) -> T) -> T {
        if needed {
            self.open("(");
        }
        let result = build(self);
        if needed {
            self.close(")");
        }
        result
    }

    /// Like [`Self::next`], and writes the comma before each item but the first.
    pub(super) fn next_after_comma(&mut self, list: &mut List) -> bool {
        let more = self.next(list);
        if more && list.count > 1 {
            self.suffix(",");
        }
        more
    }

    /// Perhaps writes a comma after the last of `count` items.
    pub(super) fn trailing_comma(&mut self, count: usize) {
        if count > 0 && self.maybe(Feature::TrailingComma, 0.25) {
            self.suffix(",");
        }
    }

    /// Ends the items of a tuple: a lone one needs its comma.
    pub(super) fn tuple_comma(&mut self, count: usize) {
        if count == 1 {
            self.suffix(",");
        } else {
            self.trailing_comma(count);
        }
    }
}
