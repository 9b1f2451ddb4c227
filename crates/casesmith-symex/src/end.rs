//! The named reasons for which a path ends.

use std::fmt;

use casesmith_llvm::{FunctionId, Location};

use crate::ObjectId;
use crate::term::{Model, Term, float_to_f64};

#[derive(Clone, Debug)]
pub enum End {
    /// Every step returned.
    Returned,
    /// The code called `exit` with this status.
    Exited(Term),
    Error(Box<Fault>),
    /// The path was not followed to its end, so it makes no test.
    Cut(Cut),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ErrorKind {
    OutOfBounds,
    NullDereference,
    UseAfterFree,
    InvalidFree,
    DivisionByZero,
    SignedOverflow,
    InvalidShift,
    UninitializedRead,
    Assertion,
    Abort,
    Leak,
}

impl ErrorKind {
    /// From the gravest to the least grave.
    pub const ALL: [Self; 11] = [
        Self::UseAfterFree,
        Self::InvalidFree,
        Self::OutOfBounds,
        Self::NullDereference,
        Self::UninitializedRead,
        Self::Assertion,
        Self::Abort,
        Self::DivisionByZero,
        Self::Leak,
        Self::InvalidShift,
        Self::SignedOverflow,
    ];

    /// The name in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::OutOfBounds => "out-of-bounds",
            Self::NullDereference => "null-dereference",
            Self::UseAfterFree => "use-after-free",
            Self::InvalidFree => "invalid-free",
            Self::DivisionByZero => "division-by-zero",
            Self::SignedOverflow => "signed-overflow",
            Self::InvalidShift => "invalid-shift",
            Self::UninitializedRead => "uninitialized-read",
            Self::Assertion => "assertion",
            Self::Abort => "abort",
            Self::Leak => "leak",
        }
    }
}

impl fmt::Display for ErrorKind {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.name())
    }
}

/// An error in the code under test.
#[derive(Clone, Debug)]
pub struct Fault {
    pub kind: ErrorKind,
    pub message: Message,
    /// What was overrun, used after it was freed, freed wrongly or leaked.
    pub object: Option<ObjectId>,
    /// Innermost first. For a leak, it is where the block was allocated.
    pub stack: Vec<StackFrame>,
}

impl Fault {
    /// The innermost known place.
    pub fn location(&self) -> Option<Location> {
        self.stack.iter().find_map(|frame| frame.location)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StackFrame {
    pub function: FunctionId,
    pub location: Option<Location>,
}

/// Text whose numbers depend on the inputs, so that it stays true when a test's inputs are made readable.
#[derive(Clone, Debug, Default)]
pub struct Message {
    pieces: Vec<Piece>,
}

#[derive(Clone, Debug)]
enum Piece {
    Text(String),
    Signed(Term),
    Float(Term),
    Bytes(Term),
}

impl Message {
    pub(crate) fn text(mut self, text: impl Into<String>) -> Self {
        self.pieces.push(Piece::Text(text.into()));
        self
    }

    pub(crate) fn signed(mut self, number: &Term) -> Self {
        self.pieces.push(Piece::Signed(number.clone()));
        self
    }

    pub(crate) fn float(mut self, number: &Term) -> Self {
        self.pieces.push(Piece::Float(number.clone()));
        self
    }

    /// Says which function did it.
    pub(crate) fn with_subject(mut self, function: &str) -> Self {
        self.pieces.insert(0, Piece::Text(format!("`{function}` ")));
        self
    }

    /// A size with its unit: `1 byte`, `4 bytes`.
    pub(crate) fn bytes(mut self, count: &Term) -> Self {
        self.pieces.push(Piece::Bytes(count.clone()));
        self
    }

    pub fn render(&self, model: &Model) -> String {
        let piece = |piece: &Piece| match piece {
            Piece::Text(text) => text.clone(),
            Piece::Signed(term) => (term.sext(128).eval(model) as i128).to_string(),
            Piece::Float(term) => format!("{:?}", float_to_f64(term.width(), term.eval(model))),
            Piece::Bytes(term) => match term.eval(model) {
                1 => "1 byte".to_owned(),
                count => format!("{count} bytes"),
            },
        };
        self.pieces.iter().map(piece).collect()
    }
}

impl<T: Into<String>> From<T> for Message {
    fn from(text: T) -> Self {
        Self::default().text(text)
    }
}

/// A place where inputs were left unexplored.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cut {
    pub reason: CutReason,
    /// One clause for the user, such as ``calls `fopen` ``.
    pub detail: String,
    pub location: Option<Location>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum CutReason {
    /// The executor or the library model lacks something.
    Unsupported,
    /// The solver could not decide a branch, and no concrete value that was tried takes it.
    Solver,
    /// A symbolic value was narrowed to some of its values.
    Concretized,
    Steps,
    CallDepth,
    Memory,
    /// The path was still waiting when the budget of paths ran out.
    Paths,
    /// The path was still waiting when the caller stopped.
    Time,
}

impl CutReason {
    /// The name in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Unsupported => "unsupported",
            Self::Solver => "solver",
            Self::Concretized => "concretized",
            Self::Steps => "steps",
            Self::CallDepth => "call-depth",
            Self::Memory => "memory",
            Self::Paths => "paths",
            Self::Time => "time",
        }
    }
}
