//! Problems in the part of SARIF 2.1.0 that GitHub's code scanning reads.

use std::collections::BTreeMap;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::checks::{Place, Problem, Rule, Suite};
use crate::fingerprint;

const NOT_IN_A_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub fn sarif(suites: &[Suite]) -> String {
    // Many tests may provoke one error. Going backwards leaves the first.
    let problems = suites.iter().flat_map(Suite::problems).collect::<Vec<_>>().into_iter().rev();
    let distinct: BTreeMap<_, _> = problems.map(|problem| (&problem.identity, problem)).collect();
    let rules: BTreeMap<_, _> = distinct.values().map(|problem| (&problem.rule.id, &problem.rule)).collect();
    let log = json!({
        "$schema": "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "casesmith",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": rules.into_values().map(rule).collect::<Value>(),
            }},
            "results": distinct.into_values().map(result).collect::<Value>(),
        }],
    });
    format!("{log:#}\n")
}

fn rule(rule: &Rule) -> Value {
    let summary = plain_text(&rule.summary);
    json!({
        "id": rule.id,
        "shortDescription": {"text": summary},
        "fullDescription": {"text": format!("{summary}. {}", rule.description)},
        "help": {"text": rule.help, "markdown": rule.help},
        "defaultConfiguration": {"level": "error"},
    })
}

/// A finding's case changes as it is reduced further, so its own text can't tell that it is the same alert.
fn line_hash(problem: &Problem) -> String {
    let of_line = |place: &Place| {
        fingerprint::of_line(&String::from_utf8_lossy(&std::fs::read(&place.file).ok()?), place.line)
    };
    let in_source = problem.places.first().filter(|_| problem.is_in_a_source);
    in_source.and_then(of_line).unwrap_or_else(|| fingerprint::of_name(&problem.identity))
}

fn result(problem: &Problem) -> Value {
    let mut result = json!({
        "ruleId": problem.rule.id,
        "level": "error",
        "message": {"text": plain_text(&format!("{}\n{}", problem.message, problem.detail))},
        "locations": problem.places.iter().take(1).map(location).collect::<Value>(),
        "partialFingerprints": {"primaryLocationLineHash": line_hash(problem), "casesmith/v1": problem.identity},
    });
    if problem.places.len() > 1 {
        let step = |place: &Place| {
            let mut location = location(place);
            location["message"] =
                json!({"text": plain_text(place.function.as_ref().unwrap_or(&problem.message))});
            json!({"location": location})
        };
        // A flow is read from its start, which is the outermost call.
        let steps: Value = problem.places.iter().rev().map(step).collect();
        result["codeFlows"] = json!([{"threadFlows": [{"locations": steps}]}]);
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
