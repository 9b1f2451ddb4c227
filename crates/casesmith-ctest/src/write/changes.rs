//! A stored test whose result has changed: how it is shown, and how it is rewritten once the change is accepted.

use casesmith_cemit::case::{Case, Expected, Value};
use casesmith_cmodel::{literal, tokens};
use serde_json::value::RawValue;

use super::held::{Held, call_of};
use super::record::Test;
use crate::judge::Verdict;
use crate::report::{ChangedResult, contrast};
use crate::select::restate_outcome;

pub struct Change {
    pub shown: ChangedResult,
    /// The same call with today's result, if that is known.
    pub rewritten: Option<Test>,
}

fn sides(test: &Test) -> (&str, &str) {
    test.report.text.split_once(" => ").unwrap_or((&test.report.text, ""))
}

impl Change {
    /// `found` is what the run has for the test's function.
    pub fn new(test: &Test, verdict: &Verdict, found: Option<&Held>) -> Self {
        let (call, outcome) = sides(test);
        let key = call_of(test);
        let twin = found.and_then(|found| found.record.tests.iter().find(|new| call_of(new) == key));
        let checks = match (&test.case, verdict) {
            (Some(before), Verdict::Amended(after, _)) => Some(contrast(before, after)),
            _ => None,
        };
        let (old, new) = match (twin.map(|twin| sides(twin).1).filter(|new| *new != outcome), checks, verdict)
        {
            (Some(new), ..) => (outcome.to_owned(), new.to_owned()),
            (_, Some(checks), _) => checks,
            (.., Verdict::Fails(why)) => (outcome.to_owned(), why.clone()),
            _ => (outcome.to_owned(), "something else".to_owned()),
        };
        let rewritten = match verdict {
            _ if twin.is_some() => twin.filter(|twin| twin.error().is_none()).cloned(),
            Verdict::Amended(after, all) if all.iter().all(|it| it.is_correction) => {
                corrected(test, after, &new)
            }
            _ => None,
        };
        Self {
            shown: ChangedResult { test: test.report.name.clone(), call: call.to_owned(), old, new },
            rewritten,
        }
    }
}

fn value_of(expected: &Expected) -> Value {
    match expected {
        Expected::Signed(text) | Expected::Unsigned(text) => text
            .trim_end_matches(['u', 'L', 'U'])
            .parse()
            .map_or_else(|_| Value::Reference(text.clone()), Value::Signed),
        Expected::Float(text) | Expected::Double(text) => {
            text.trim_end_matches('f').parse().map_or(Value::Unspecified, Value::Double)
        }
        Expected::Bool(truth) => Value::Bool(*truth),
        Expected::Char(code) => Value::Char((*code).into()),
        Expected::String(text) => Value::Text(literal::until_nul(text).to_vec()),
        _ => Value::Unspecified,
    }
}

/// A stored case has lost its values, so its name and its report are restated from the checks that differ.
fn corrected(test: &Test, after: &Case, outcome: &str) -> Option<Test> {
    let (mut before, mut case) = (test.case.clone()?, after.clone());
    let mut new = test.clone();
    let mut changed: serde_json::Map<_, _> = test.field("changed").unwrap_or_default();
    let pairs = before.script.checks.iter().zip(&after.script.checks).filter(|(old, new)| old != new);
    for (old, check) in pairs {
        let of = |name: &str| {
            let is_whole = check.actual.trim_start_matches("(const char *)") == name;
            tokens::mentions(&check.actual, name)
                .then(|| if is_whole { value_of(&check.expected) } else { Value::Unspecified })
        };
        if let Some(value) = of("result").filter(|_| test.field::<Box<RawValue>>("returns").is_some()) {
            new.set("returns", &value);
            (before.returns, case.returns) = (Some(value_of(&old.expected)), Some(value));
        }
        for (name, shown) in &mut changed {
            *shown =
                of(name).and_then(|value| serde_json::to_value(value).ok()).unwrap_or_else(|| shown.clone());
        }
    }
    restate_outcome(&before, &mut case);
    // The value in such a name may be the one that has changed.
    if let Some(end) = case.name.find("_to_").filter(|&end| case.name[..end].contains("_sets_")) {
        case.name.truncate(end);
    }
    let name = case.name.clone();
    new.case = Some(case);
    new.rename(&name);
    new.set("changed", &changed);
    new.set("text", &format!("{} => {outcome}", sides(test).0));
    Some(new)
}
