//! The results of `c diff`, as checks.

use casesmith_ctest::diff::{Comparison, FunctionComparison};

use crate::checks::{Check, Place, Problem, Rule, Suite};

const DESCRIPTION: &str =
    "casesmith ran one call on the old code and on the new, and they did different things.";
const HELP: &str = "The message shows the call and both outcomes. If the change is meant, \
    `casesmith c diff --out DIR` saves the call as a test of the new code.";

pub fn suites_of_diff(comparison: &Comparison) -> Vec<Suite> {
    let check = |FunctionComparison { name, text, difference, .. }: &FunctionComparison| {
        let problem = difference.as_ref().map(|difference| Problem {
            rule: Rule {
                id: "behaviour-change".into(),
                summary: "A function behaves in another way than before".into(),
                description: DESCRIPTION,
                help: HELP,
            },
            // Several functions may differ by one line, and its hash would make them one alert.
            is_in_a_source: false,
            identity: format!("behaviour-change of {name} in {}", difference.file),
            message: format!("The behaviour of {name} has changed"),
            detail: text.clone(),
            places: vec![Place { file: difference.file.clone(), line: difference.line, function: None }],
        });
        Check { name: name.clone(), problem, skipped: None }
    };
    vec![Suite { name: "diff".into(), checks: comparison.functions.iter().map(check).collect() }]
}
