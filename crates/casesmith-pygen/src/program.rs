//! A finished program.

use crate::charset::Encoding;
use crate::{FeatureSet, Start};

/// Python source, both as text and as the bytes of a file.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Program {
    text: String,
    encoding: Encoding,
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

    pub(crate) fn encoded(text: String, encoding: Encoding) -> Self {
        Self { encoded: encoding.encode(&text), text, encoding, ..Self::default() }
    }

    /// This program after an edit, in the same encoding. A character that the encoding lacks becomes `?` in the file.
    pub fn with_text(&self, text: String) -> Self {
        Self { encoded: self.encoding.encode(&text), text, ..*self }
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
