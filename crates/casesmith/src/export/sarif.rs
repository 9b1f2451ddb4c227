//! Problems in SARIF 2.1.0.

use std::collections::{BTreeMap, BTreeSet};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::checks::{Place, Problem, Suite};

const NOT_IN_A_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub fn log(suites: &[Suite]) -> Value {
    // Many tests may provoke one error. Going backwards leaves the first.
    let problems = suites.iter().flat_map(Suite::problems).collect::<Vec<_>>().into_iter().rev();
    let distinct: BTreeMap<_, _> = problems.map(|problem| (&problem.identity, problem)).collect();
    let rules: BTreeSet<_> = distinct.values().map(|problem| &problem.rule).collect();
    json!({
        "$schema": "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "casesmith",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": rules.into_iter().map(|id| json!({"id": id})).collect::<Value>(),
            }},
            "results": distinct.into_values().map(result).collect::<Value>(),
        }],
    })
}

fn result(problem: &Problem) -> Value {
    let mut result = json!({
        "ruleId": problem.rule,
        "level": "error",
        "message": {"text": plain_text(&format!("{}\n{}", problem.message, problem.detail))},
        "locations": problem.places.iter().take(1).map(location).collect::<Value>(),
        "partialFingerprints": {"casesmith/v1": problem.identity},
    });
    if problem.places.len() > 1 {
        let frames: Value = problem.places.iter().map(|place| json!({"location": location(place)})).collect();
        result["stacks"] = json!([{"frames": frames}]);
    }
    result
}

fn location(place: &Place) -> Value {
    let scheme = if place.file.starts_with('/') { "file://" } else { "" };
    let mut location = json!({"physicalLocation": {
        "artifactLocation": {"uri": format!("{scheme}{}", utf8_percent_encode(&place.file, NOT_IN_A_PATH))},
        "region": {"startLine": place.line.max(1)},
    }});
    if let Some(function) = &place.function {
        location["logicalLocations"] = json!([{"name": function, "kind": "function"}]);
    }
    location
}

/// Even in plain text, SARIF reads `{0}` as a placeholder and `[a](b)` as a link.
fn plain_text(text: &str) -> String {
    text.replace('{', "{{").replace('}', "}}").replace("](", "]\u{200b}(")
}
