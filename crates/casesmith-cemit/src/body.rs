//! The statements of one test, given a framework's way to assert.

use casesmith_cmodel::{literal, tokens};

use super::stubs::Stubs;
use crate::case::{Case, Check, Expected, Script};

/// The paragraphs of a test: inputs, call, assertions, clean-up. The checks of stubs follow the script's own.
pub fn test(case: &Case, stubs: &Stubs, assert: impl Fn(usize, &Check) -> Vec<String>) -> String {
    let script = &case.script;
    let mut checks = script.checks.clone();
    let call = match (case.exits, &script.result) {
        (Some(status), _) => {
            checks = vec![Check::new("exit_status", Expected::Signed((status & 0xff).to_string()))];
            Some(format!("int exit_status = EXIT_STATUS({});", script.call))
        }
        (None, Some(result)) if is_checked_at_once(script, result) => {
            checks[0].actual.clone_from(&script.call);
            None
        }
        (None, Some(result)) => Some(format!("{result} = {};", script.call)),
        (None, None) => Some(format!("{};", script.call)),
    };
    if case.exits.is_none() {
        checks.extend(stubs.checks(case));
        let mismatch = || Check::new("hardware_mismatch()", Expected::String(Vec::new()));
        checks.extend((!script.hardware.is_empty()).then(mismatch));
    }
    let mut assertions = checks.iter().enumerate().map(|(index, check)| assert(index, check));
    // A printer may be given the result, so a check of that comes first.
    let is_first = call.is_none() || checks.first().is_some_and(|check| check.expected == Expected::NotNull);
    let first = if is_first { assertions.next().unwrap_or_default() } else { Vec::new() };
    let action = call.into_iter().chain(first).chain(script.observations.clone()).chain(assertions.flatten());
    let mut paragraphs = vec![arrangement(case, stubs), action.collect(), script.clean_up.clone()];
    if script.clean_up.len() <= 2 {
        let clean_up = paragraphs.remove(2);
        paragraphs[1].extend(clean_up);
    }
    if paragraphs[0].len() <= 1 {
        paragraphs = vec![paragraphs.concat()];
    }
    stubs.with_own_names(case, &indented(&paragraphs))
}

/// Whether the call can stand in its one check, which then prints it on a failure. An expected pointer may itself
/// depend on the call, and C would be free to work it out first.
fn is_checked_at_once(script: &Script, declaration: &str) -> bool {
    let Some((first, others)) = script.checks.split_first() else { return false };
    let later = script.observations.iter().chain(&script.clean_up).map(String::as_str);
    first.actual.starts_with("result")
        && tokens::split(declaration).any(|token| token == first.actual)
        && !matches!(first.expected, Expected::Pointer(_) | Expected::Integers { .. } | Expected::Bytes(_))
        // GoogleTest is told of a NaN by comparing the expression with itself.
        && !matches!(&first.expected, Expected::Float(value) | Expected::Double(value) if value == "NAN")
        && !others.iter().flat_map(Check::expressions).chain(later).any(|text| tokens::mentions(text, &first.actual))
}

/// The same calls with no assertion.
pub fn reproducer(case: &Case, stubs: &Stubs) -> String {
    let script = &case.script;
    let call = match &script.result {
        _ if script.call.is_empty() => None,
        Some(result) => Some(format!("{result} = {};", script.call)),
        None => Some(format!("{};", script.call)),
    };
    let ending = call.into_iter().chain(script.clean_up.iter().cloned()).chain(["return 0;".to_owned()]);
    stubs.with_own_names(case, &indented(&[arrangement(case, stubs), ending.collect()]))
}

fn arrangement(case: &Case, stubs: &Stubs) -> Vec<String> {
    let script = &case.script;
    let addresses: Vec<String> = script.symbolic.iter().map(|name| format!("&{name}")).collect();
    let symbolic = (!addresses.is_empty())
        .then(|| format!("symbolic_values = (const void *[]){{{}}};", literal::wrapped(&addresses, "    ")));
    let failing = case.failed_allocations.iter().map(|index| format!("allocation_to_fail = {index};"));
    let mut statements = script.inputs.clone();
    statements.extend(stubs.replies(case).into_iter().chain(script.hardware.clone()).chain(symbolic));
    statements.extend(script.set_up.iter().cloned().chain(failing));
    statements
}

fn indented(paragraphs: &[Vec<String>]) -> String {
    let paragraph = |statements: &Vec<String>| {
        let lines: Vec<String> = statements
            .iter()
            .flat_map(|text| text.lines())
            .map(|line| ["    ", &with_long_strings_broken(line), "\n"].concat())
            .collect();
        lines.concat()
    };
    paragraphs
        .iter()
        .filter(|statements| !statements.is_empty())
        .map(paragraph)
        .collect::<Vec<_>>()
        .join("\n")
}

fn with_long_strings_broken(line: &str) -> String {
    let broken = |token: &str| {
        if token.starts_with('"') { literal::in_pieces(token).join("\n        ") } else { token.to_owned() }
    };
    tokens::split(line).map(broken).collect()
}

/// Whether the test must run in a process of its own.
pub fn needs_isolation(case: &Case) -> bool {
    let script = &case.script;
    script.leaves_state
        || case.exits.is_some()
        || !script.replies.is_empty()
        || !script.hardware.is_empty()
        || !script.symbolic.is_empty()
        || !case.failed_allocations.is_empty()
}
