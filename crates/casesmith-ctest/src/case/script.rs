//! The C statements of one test, in a form that suits every test framework.

/// Arrange, act, assert, clean up.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Script {
    /// Declarations of the inputs, and the set-up calls.
    pub arrange: Vec<String>,
    /// What the stubs and callbacks return.
    pub replies: Vec<Reply>,
    /// The call under test, as an expression.
    pub call: String,
    /// The declarator of the variable that takes the result, such as `char *result`.
    pub result: Option<String>,
    pub checks: Vec<Check>,
    /// The tear-down calls, and a `free` for whatever they leave.
    pub clean_up: Vec<String>,
}

/// One assertion: a C expression and what it must be.
#[derive(Clone, Debug, PartialEq)]
pub struct Check {
    pub actual: String,
    pub expected: Expected,
}

/// The strings are C expressions.
#[derive(Clone, Debug, PartialEq)]
pub enum Expected {
    Signed(String),
    Unsigned(String),
    Bool(bool),
    Char(u8),
    Float(String),
    Pointer(String),
    Null,
    NotNull,
    /// Text up to a NUL.
    String(Vec<u8>),
    /// Exactly these bytes, whatever follows.
    Bytes(Vec<u8>),
}

/// A function that the test file must define: one that the sources lack, or a callback.
#[derive(Clone, Debug, PartialEq)]
pub struct Stub {
    pub name: String,
}

/// The values that a stub returns during one test.
#[derive(Clone, Debug, PartialEq)]
pub struct Reply {
    pub stub: Stub,
    pub values: Vec<String>,
}
