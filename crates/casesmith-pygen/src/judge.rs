//! The gate, as the generators see it.

use crate::Start;

/// What an interpreter made of some code.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Verdict {
    Accepted,
    /// `compile()` refused it, with this message.
    Refused(String),
    /// The interpreter died or raised an internal error, which is a bug in the interpreter.
    Crashed(String),
}

/// The judge itself broke, so there is no verdict.
pub type JudgeError = Box<dyn std::error::Error + Send + Sync>;

/// Something that can call `compile()` for the target version. It never runs the code.
pub trait Judge {
    fn judge(&mut self, code: &[u8], start: Start) -> Result<Verdict, JudgeError>;
}
