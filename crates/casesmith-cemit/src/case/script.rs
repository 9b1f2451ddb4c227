//! The C statements of one test, in a form that suits every test framework.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// Arrange, act, assert, clean up.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Script {
    /// The variables that hold the inputs, and the assignments to globals.
    pub inputs: Vec<String>,
    /// The stubs and callbacks that the test provides.
    pub replies: Vec<Reply>,
    /// For each call of a stub up to the checks, its index among those. It is empty if the order is not asserted.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub call_order: Vec<usize>,
    /// The statements that say what registers give and what must be written to them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hardware: Vec<String>,
    /// The variables whose values a KLEE driver's symbolic objects get, in order.
    pub symbolic: Vec<String>,
    pub set_up: Vec<String>,
    /// The call under test, as an expression. It is empty if a set-up call meets an error.
    pub call: String,
    /// The declaration of the variable that takes the result, such as `char *result`.
    pub result: Option<String>,
    /// The calls whose results the checks name, such as a printer's.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub observations: Vec<String>,
    pub checks: Vec<Check>,
    /// The tear-down calls, and a `free` for whatever they leave.
    pub clean_up: Vec<String>,
    /// The user's macros that it names.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub constants: Vec<String>,
    /// For an error that a caller can cause, the names of the public headers.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub headers: Vec<String>,
    /// The units of the functions and globals that the test names.
    pub units: Vec<usize>,
    /// The test changes static state, which a later test must not see.
    pub leaves_state: bool,
}

impl Script {
    /// The statement with which a test turns `LeakSanitizer` off.
    pub const LEAK_CHECK_OFF: &str = "ignores_leaks = 1;";

    /// Gives its variables other names.
    pub fn rename(&mut self, names: &BTreeMap<String, String>) {
        let calls = self.replies.iter_mut().flat_map(|reply| &mut reply.calls);
        let arguments = calls.flat_map(|call| call.arguments.iter_mut().flatten());
        let (actuals, expected): (Vec<_>, Vec<_>) =
            self.checks.iter_mut().map(|it| (&mut it.actual, &mut it.expected)).unzip();
        let targets = arguments.chain(expected).filter_map(|expected| match expected {
            Expected::Pointer(target) => Some(target),
            _ => None,
        });
        let lists = [&mut self.inputs, &mut self.set_up, &mut self.observations, &mut self.clean_up];
        for text in lists.into_iter().flatten().chain([&mut self.call]).chain(actuals).chain(targets) {
            *text = casesmith_cmodel::tokens::rename(text, names);
        }
    }

    /// All its C but the checks.
    pub fn statements(&self) -> impl Iterator<Item = &str> {
        let results = self.replies.iter().flat_map(|reply| &reply.calls).flat_map(|call| &call.result);
        let calls = self
            .set_up
            .iter()
            .chain([&self.call])
            .chain(&self.result)
            .chain(&self.observations)
            .chain(&self.clean_up);
        self.inputs.iter().chain(&self.hardware).chain(results).chain(calls).map(String::as_str)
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
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stub {
    pub name: String,
    pub is_callback: bool,
    /// The head of its definition, with `@` for the name: `int @(const char *arg1)`.
    pub head: String,
    /// The declaration of `@` with the type of the result, unless that is `void`.
    pub result: Option<String>,
    /// The same for each parameter.
    pub parameters: Vec<String>,
    /// The names that `head` gives them. With none, they are `arg1` and so on.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub names: Vec<String>,
    /// For each buffer that it is sent, the parameter that counts its elements, and the size of one.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub lengths: BTreeMap<usize, (usize, u64)>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stream: Option<Stream>,
}

/// A callback that reads or writes bytes in pieces of the caller's choosing, which a test does not pin down.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stream {
    /// The indexes of two parameters.
    pub pointer: usize,
    pub length: usize,
    pub is_input: bool,
}

impl Stub {
    /// What its definition declares, beside its parameters.
    pub const OWN_NAMES: [&str; 7] = ["call", "calls", "result", "error", "taken", "sent", "is_set"];

    pub fn name_of(&self, parameter: usize) -> String {
        self.names.get(parameter).cloned().unwrap_or_else(|| format!("arg{}", parameter + 1))
    }

    /// Whether one definition serves for both, whatever they call their parameters.
    pub fn is_like(&self, other: &Self) -> bool {
        (&self.name, self.is_callback, &self.result, &self.parameters, self.stream)
            == (&other.name, other.is_callback, &other.result, &other.parameters, other.stream)
    }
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
    /// For a stream, how many bytes it is asked for, and its result.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub counts: Option<(i64, i64)>,
    /// For a stream that is read, the function that asks.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reader: Option<String>,
    /// It comes before the call under test, so only its reply matters.
    #[serde(default)]
    pub in_set_up: bool,
    /// It comes after the assertions.
    pub in_tear_down: bool,
}
