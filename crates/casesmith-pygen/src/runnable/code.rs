//! The text of an expression, with what is needed to use it safely inside another.

/// How tightly an expression binds, loosest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Binding {
    Conditional,
    Or,
    And,
    Not,
    Comparison,
    BitOr,
    BitXor,
    BitAnd,
    Shift,
    Sum,
    Term,
    Unary,
    Power,
    /// `await a`, and a number, which a dot cannot follow.
    Await,
    Primary,
}

/// A binary operator's own binding, and the bindings that its left and right operands need.
pub(super) fn operator(word: &str) -> Option<(Binding, Binding, Binding)> {
    use Binding as B;
    Some(match word {
        "if" => (B::Conditional, B::Or, B::Or),
        "else" => (B::Conditional, B::Or, B::Conditional),
        "or" => (B::Or, B::Or, B::And),
        "and" => (B::And, B::And, B::Not),
        "==" | "!=" | "<" | "<=" | ">" | ">=" | "in" | "is" | "not" => (B::Comparison, B::BitOr, B::BitOr),
        "|" => (B::BitOr, B::BitOr, B::BitXor),
        "^" => (B::BitXor, B::BitXor, B::BitAnd),
        "&" => (B::BitAnd, B::BitAnd, B::Shift),
        "<<" | ">>" => (B::Shift, B::Shift, B::Sum),
        "+" | "-" => (B::Sum, B::Sum, B::Term),
        "*" | "/" | "//" | "%" | "@" => (B::Term, B::Term, B::Unary),
        "**" => (B::Power, B::Await, B::Unary),
        _ => return None,
    })
}

#[derive(Debug, Clone)]
pub(super) struct Code {
    pub(super) text: String,
    pub(super) binding: Binding,
    /// A bound on the value's size, in the unit of `Type::limit`.
    pub(super) size: u32,
}

impl Code {
    pub(super) fn new(text: impl Into<String>, binding: Binding, size: u32) -> Self {
        Self { text: text.into(), binding, size }
    }

    pub(super) fn primary(text: impl Into<String>, size: u32) -> Self {
        Self::new(text, Binding::Primary, size)
    }

    /// The text, in parentheses unless it binds at least as tightly as `needed`.
    pub(super) fn at(&self, needed: Binding) -> String {
        if self.binding >= needed { self.text.clone() } else { format!("({})", self.text) }
    }

    /// The text as the start of `.name`, `[index]` or `(arguments)`.
    pub(super) fn receiver(&self) -> String {
        self.at(Binding::Primary)
    }
}
