//! What two versions of one case expect, where they disagree.

use casesmith_cemit::case::{Case, Check, Expected};
use casesmith_cmodel::literal;

const MOST_CHECKS: usize = 4;

pub fn expectation(expected: &Expected) -> String {
    match expected {
        Expected::Signed(text)
        | Expected::Unsigned(text)
        | Expected::Float(text)
        | Expected::Double(text)
        | Expected::Pointer(text) => text.clone(),
        Expected::Bool(truth) => truth.to_string(),
        Expected::Char(code) => literal::character(*code),
        Expected::Null => "NULL".into(),
        Expected::NotNull => "not NULL".into(),
        Expected::String(bytes) | Expected::Bytes(bytes) => literal::string(bytes),
        Expected::Integers { values, .. } => format!("{{{}}}", values.join(", ")),
    }
}

/// The checks of `before` that `after` has changed or lost, as each of the two has them.
pub fn contrast(before: &Case, after: &Case) -> (String, String) {
    let shown = |check: &Check, value: String| {
        let name = check.actual.trim_start_matches("(const char *)");
        if name == "result" { value } else { format!("{name} = {value}") }
    };
    let differing = before.script.checks.iter().filter(|check| !after.script.checks.contains(check));
    let (old, new): (Vec<_>, Vec<_>) = differing
        .take(MOST_CHECKS)
        .map(|check| {
            let is_successor =
                |new: &&Check| new.actual == check.actual && !before.script.checks.contains(new);
            let now = after.script.checks.iter().find(is_successor).map(|new| expectation(&new.expected));
            (shown(check, expectation(&check.expected)), shown(check, now.unwrap_or("something else".into())))
        })
        .unzip();
    (old.join(", "), new.join(", "))
}
