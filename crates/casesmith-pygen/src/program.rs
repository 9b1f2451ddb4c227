//! A finished program.

use std::ops::Range;

use crate::{FeatureSet, Start};

/// The class of a [`Token`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TokenKind {
    Name,
    /// A keyword, hard or soft.
    Keyword,
    Number,
    /// A whole string literal with its prefix. The fields of an f-string are not listed apart.
    String,
    /// An operator or a delimiter other than a bracket.
    Operator,
    Open,
    Close,
    /// The white space before the first token of a logical line. It is listed even when it is empty.
    Indent,
    /// The line ending of a logical line.
    Newline,
}

/// Where one token lies in [`Program::text`]. What lies between two tokens is layout.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Token {
    pub kind: TokenKind,
    pub range: Range<usize>,
}

/// Python source, both as text and as the bytes of a file.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Program {
    text: String,
    /// The file's bytes, where they are not the UTF-8 of `text`.
    encoded: Option<Vec<u8>>,
    /// The mode in which it compiles.
    pub start: Start,
    /// The features that it holds.
    pub features: FeatureSet,
    /// The generator's own count of what `ast.walk` would visit, or 0 if it kept none. It is close, not exact.
    pub nodes: u32,
}

impl Program {
    /// A module whose file is the UTF-8 of `text`.
    pub fn from_text(text: String) -> Self {
        Self { text, ..Self::default() }
    }

    /// A module whose file is `bytes`, and which reads as `text`.
    pub fn from_encoded(text: String, bytes: Vec<u8>) -> Self {
        Self { text, encoded: Some(bytes), ..Self::default() }
    }

    /// The source as `compile()` takes it in a `str`: decoded, with no byte-order mark and the line endings kept.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The source as a file: in the encoding of its coding line, and with its byte-order mark.
    pub fn bytes(&self) -> &[u8] {
        self.encoded.as_deref().unwrap_or(self.text.as_bytes())
    }

    pub fn into_text(self) -> String {
        self.text
    }

    pub fn into_bytes(self) -> Vec<u8> {
        self.encoded.unwrap_or_else(|| self.text.into_bytes())
    }
}
