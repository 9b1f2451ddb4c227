//! The C statements of one test, in a form that suits every test framework.

use serde::{Deserialize, Serialize};

/// Arrange, act, assert, clean up.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Script {
    /// The variables that hold the inputs, and the assignments to globals.
    pub inputs: Vec<String>,
    /// The stubs and callbacks that the test provides.
    pub replies: Vec<Reply>,
    /// The variables whose values a KLEE driver's symbolic objects get, in order.
    pub symbolic: Vec<String>,
    pub set_up: Vec<String>,
    /// The call under test, as an expression. It is empty if a set-up call meets an error.
    pub call: String,
    /// The declaration of the variable that takes the result, such as `char *result`.
    pub result: Option<String>,
    pub checks: Vec<Check>,
    /// The tear-down calls, and a `free` for whatever they leave.
    pub clean_up: Vec<String>,
    /// The units of the functions and globals that the test names.
    pub units: Vec<usize>,
    /// The test changes static state, which a later test must not see.
    pub leaves_state: bool,
}

impl Script {
    /// The statement with which a test turns `LeakSanitizer` off.
    pub const LEAK_CHECK_OFF: &str = "ignores_leaks = 1;";

    /// All its C but the checks.
    pub fn statements(&self) -> impl Iterator<Item = &str> {
        let results = self.replies.iter().flat_map(|reply| &reply.calls).flat_map(|call| &call.result);
        let calls = self.set_up.iter().chain([&self.call]).chain(&self.result).chain(&self.clean_up);
        self.inputs.iter().chain(results).chain(calls).map(String::as_str)
    }
}

/// One assertion: a C expression and what it must be.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Check {
    pub actual: String,
    pub expected: Expected,
}

impl Check {
    pub fn new(actual: impl Into<String>, expected: Expected) -> Self {
        Self { actual: actual.into(), expected }
    }

    /// Its C that can name a variable or a function.
    pub fn expressions(&self) -> impl Iterator<Item = &str> {
        let target = if let Expected::Pointer(target) = &self.expected { Some(target) } else { None };
        [&self.actual].into_iter().chain(target).map(String::as_str)
    }
}

/// Each `String` is a C expression.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Expected {
    Signed(String),
    Unsigned(String),
    Bool(bool),
    Char(u8),
    Float(String),
    Double(String),
    Pointer(String),
    Null,
    NotNull,
    /// Text up to a NUL.
    String(Vec<u8>),
    /// Exactly these bytes, whatever follows.
    Bytes(Vec<u8>),
    /// The first elements of an array. They all fit `long long`.
    Integers {
        element: String,
        values: Vec<String>,
    },
}

/// A function that the test file defines: one that the sources lack, or a callback.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stub {
    pub name: String,
    pub is_callback: bool,
    /// The head of its definition, with `@` for the name: `int @(const char *arg1)`.
    pub head: String,
    /// The declaration of `@` with the type of the result, unless that is `void`.
    pub result: Option<String>,
    /// The same for each parameter.
    pub parameters: Vec<String>,
}

/// The calls of a stub during one test.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    pub stub: Stub,
    pub calls: Vec<StubCall>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StubCall {
    /// What it returns, unless that is zero.
    pub result: Option<String>,
    /// The arguments that can be asserted.
    pub arguments: Vec<Option<Expected>>,
    /// The bytes that it writes through the argument with each index.
    pub outputs: Vec<(usize, Vec<u8>)>,
    /// The name of what it sets `errno` to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub errno: Option<String>,
    /// It comes after the assertions.
    pub in_tear_down: bool,
}
