//! How tightly Python's operators bind.

/// How tightly an expression binds, loosest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Precedence {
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
    Await,
    Primary,
}

/// The precedence of an operator between two operands, and the least that each of those must have.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Infix {
    pub own: Precedence,
    pub left: Precedence,
    pub right: Precedence,
}

impl Infix {
    /// `None` if `word` is no such operator. `not` is the first word of `not in`.
    pub fn of(word: &str) -> Option<Self> {
        use Precedence as P;
        let (own, left, right) = match word {
            "if" => (P::Conditional, P::Or, P::Or),
            "else" => (P::Conditional, P::Or, P::Conditional),
            "or" => (P::Or, P::Or, P::And),
            "and" => (P::And, P::And, P::Not),
            "==" | "!=" | "<" | "<=" | ">" | ">=" | "in" | "is" | "not" => {
                (P::Comparison, P::BitOr, P::BitOr)
            }
            "|" => (P::BitOr, P::BitOr, P::BitXor),
            "^" => (P::BitXor, P::BitXor, P::BitAnd),
            "&" => (P::BitAnd, P::BitAnd, P::Shift),
            "<<" | ">>" => (P::Shift, P::Shift, P::Sum),
            "+" | "-" => (P::Sum, P::Sum, P::Term),
            "*" | "/" | "//" | "%" | "@" => (P::Term, P::Term, P::Unary),
            "**" => (P::Power, P::Await, P::Unary),
            _ => return None,
        };
        Some(Self { own, left, right })
    }
}
