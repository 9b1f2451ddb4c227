//! The text of an expression, with what is needed to use it safely inside another.

use crate::precedence::Precedence;

#[derive(Debug, Clone)]
pub(super) struct Code {
    pub(super) text: String,
    pub(super) precedence: Precedence,
    /// A bound on the value's size, for a profile that keeps one.
    pub(super) size: u32,
}

impl Code {
    pub(super) fn new(text: impl Into<String>, precedence: Precedence, size: u32) -> Self {
        Self { text: text.into(), precedence, size }
    }

    pub(super) fn primary(text: impl Into<String>, size: u32) -> Self {
        Self::new(text, Precedence::Primary, size)
    }

    /// The text, in parentheses unless it binds at least as tightly as `needed`.
    pub(super) fn at(&self, needed: Precedence) -> String {
        if self.precedence >= needed { self.text.clone() } else { format!("({})", self.text) }
    }

    /// The text as the start of `.name`, `[index]` or `(arguments)`.
    pub(super) fn receiver(&self) -> String {
        self.at(Precedence::Primary)
    }
}
