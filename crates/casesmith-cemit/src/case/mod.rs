//! One concrete test: what goes in, what comes out, and the C statements that show it.

mod script;
mod value;

use std::fmt;

use serde::ser::{SerializeMap, Serializer};
use serde::{Deserialize, Serialize};

pub use script::{Check, Expected, Reply, Script, Stream, Stub, StubCall};
pub use value::{Named, Value};

/// A test of one function. It serialises to an item of the report's `tests`, and displays in the paper's
/// notation: `("house", "red") => "red"`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Case {
    /// Says what the test shows. It is a C identifier that starts with the function's name.
    pub name: String,
    /// The arguments in parameter order, then a driver's symbolic objects. A pointer stands for its target.
    pub inputs: Vec<Named>,
    /// Which of the inputs are globals or the contents of files. They follow the arguments.
    pub globals: std::ops::Range<usize>,
    /// What each stub and callback returned, in order of calls.
    pub stubs: Vec<Named>,
    /// The calls of the `malloc` family that fail, counted from 1.
    pub failed_allocations: Vec<usize>,
    /// `None` for a `void` function and for a call that does not return.
    pub returns: Option<Value>,
    /// The new contents of the inputs and globals that the call changed.
    pub changed: Vec<Named>,
    /// The status, if the call ends the program with `exit`.
    pub exits: Option<i32>,
    pub error: Option<Fault>,
    /// The calls of its scenario in order, as C, with the one under test among them.
    pub steps: Vec<String>,
    pub script: Script,
    /// The numbers of the program's edges that it takes, unless every path has a test. They are not stored.
    pub edges: Vec<u32>,
}

/// The error that a case provokes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fault {
    /// As in the report: `out-of-bounds`, `null-dereference` and so on.
    pub kind: String,
    pub file: String,
    pub line: u32,
    pub message: String,
    /// Innermost first.
    pub stack: Vec<Frame>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Frame {
    pub function: String,
    pub file: String,
    pub line: u32,
}

/// The part of a case that the writers need, in a form that can be stored and read back.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stored {
    name: String,
    failed_allocations: Vec<usize>,
    exits: Option<i32>,
    error: Option<Fault>,
    script: Script,
}

impl From<&Case> for Stored {
    fn from(case: &Case) -> Self {
        let Case { name, failed_allocations, exits, error, script, .. } = case.clone();
        Self { name, failed_allocations, exits, error, script }
    }
}

impl From<Stored> for Case {
    fn from(Stored { name, failed_allocations, exits, error, script }: Stored) -> Self {
        Self { name, failed_allocations, exits, error, script, ..Self::default() }
    }
}

impl Case {
    /// The calls before the one under test, each on one line.
    fn set_up_calls(&self) -> Vec<String> {
        let statements = self.script.set_up.iter().filter(|statement| !statement.starts_with("static "));
        let call = |statement: &String| {
            let line = statement.lines().map(str::trim).collect::<Vec<_>>().join(" ");
            // Of a declaration, only the name.
            let declared = line.split_once(" = ").filter(|(left, _)| !left.contains('('));
            let start = declared.and_then(|(left, _)| left.rfind([' ', '*'])).map_or(0, |before| before + 1);
            line[start..].trim_end_matches(';').to_owned()
        };
        statements.map(call).collect()
    }

    /// The left side of the paper's notation: `("house", "red")`.
    pub fn arguments_text(&self) -> String {
        let arguments = self.inputs.iter().enumerate().filter(|(index, _)| !self.globals.contains(index));
        let values: Vec<String> = arguments.map(|(_, input)| input.value.to_string()).collect();
        let globals = self.inputs[self.globals.clone()]
            .iter()
            .map(|global| format!("{} = {}", global.name, global.value));
        let mut text = format!("({})", values.join(", "));
        let stubs = self.stubs.iter().map(|stub| format!("{} gives {}", stub.name, stub.value));
        let failures = self.failed_allocations.iter().map(|index| format!("allocation {index} fails"));
        let set_up = self.set_up_calls().join("; ");
        if !set_up.is_empty() {
            text = format!("{text} after {set_up}");
        }
        let conditions: Vec<String> = globals.chain(stubs).chain(failures).collect();
        if !conditions.is_empty() {
            text = format!("{text} when {}", conditions.join(", "));
        }
        text
    }

    /// The right side of the paper's notation: the result and the changes that it does not already show.
    pub fn outcome_text(&self) -> String {
        if let Some(error) = &self.error {
            return format!("{} at {}:{}", error.kind, error.file, error.line);
        }
        if let Some(status) = self.exits {
            return format!("exit({status})");
        }
        let result = self.returns.as_ref().map(Value::to_string);
        let is_result =
            |value: &Value| matches!(value, Value::Text(_)) && Some(value.as_string()) == self.returns;
        let changes = self.changed.iter().filter(|change| !is_result(&change.value));
        let changes = changes.map(|change| format!("{} = {}", change.name, change.value));
        let parts: Vec<String> = result.into_iter().chain(changes).collect();
        if parts.is_empty() { "no change".to_owned() } else { parts.join(", ") }
    }

    /// Every string among the inputs, for the readability score.
    pub fn strings(&self) -> Vec<&[u8]> {
        self.inputs.iter().flat_map(|input| input.value.strings()).collect()
    }
}

impl fmt::Display for Case {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} => {}", self.arguments_text(), self.outcome_text())
    }
}

impl Serialize for Case {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("name", &self.name)?;
        map.serialize_entry("inputs", &value::Object(&self.inputs))?;
        if !self.stubs.is_empty() {
            map.serialize_entry("stubs", &value::Object(&self.stubs))?;
        }
        if !self.failed_allocations.is_empty() {
            map.serialize_entry("failed_allocations", &self.failed_allocations)?;
        }
        if let Some(status) = self.exits {
            map.serialize_entry("exits", &status)?;
        } else if self.error.is_none() {
            map.serialize_entry("returns", &self.returns)?;
            map.serialize_entry("changed", &value::Object(&self.changed))?;
        }
        if !self.steps.is_empty() {
            map.serialize_entry("steps", &self.steps)?;
        }
        map.serialize_entry("error", &self.error)?;
        map.end()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn text(name: &str, bytes: &[u8]) -> Named {
        Named::new(name, Value::Text(bytes.to_vec()))
    }

    #[test]
    fn a_passing_case_reads_like_the_paper_and_serialises_as_documented() {
        let case = Case {
            name: "strcpy_copies".into(),
            inputs: vec![text("dest", b"house\0"), text("src", b"red\0\0\0")],
            returns: Some(Value::Text(b"red".to_vec())),
            changed: vec![text("dest", b"red\0e\0")],
            ..Case::default()
        };
        assert_eq!(case.to_string(), r#"("house", "red") => "red""#);
        let expected = json!({"name": "strcpy_copies", "inputs": {"dest": "house", "src": "red"},
            "returns": "red", "changed": {"dest": "red\0e"}, "error": null});
        assert_eq!(serde_json::to_value(&case).unwrap(), expected);
    }

    #[test]
    fn an_error_has_no_result() {
        let error = Fault { kind: "abort".into(), file: "a.c".into(), line: 7, ..Fault::default() };
        let case =
            Case { inputs: vec![Named::new("n", Value::Signed(-3))], error: Some(error), ..Case::default() };
        assert_eq!(case.to_string(), "(-3) => abort at a.c:7");
        let json = serde_json::to_value(&case).unwrap();
        assert_eq!((json.get("returns"), &json["error"]["line"]), (None, &json!(7)));
    }
}
