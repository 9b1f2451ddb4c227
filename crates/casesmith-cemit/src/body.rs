//! The statements of one test, given a framework's way to assert.

use casesmith_cmodel::{literal, tokens};

use super::stubs::Stubs;
use crate::case::{Case, Check, Expected};

/// The paragraphs of a test: inputs, call, assertions, clean-up. The checks of stubs follow the script's own.
pub fn test(case: &Case, stubs: &Stubs, assert: impl Fn(usize, &Check) -> Vec<String>) -> String {
    let script = &case.script;
    let mut checks = script.checks.clone();
    let call = match (case.exits, &script.result) {
        (Some(status), _) => {
            checks = vec![Check::new("exit_status", Expected::Signed((status & 0xff).to_string()))];
            format!("int exit_status = EXIT_STATUS({});", script.call)
        }
        (None, Some(result)) => format!("{result} = {};", script.call),
        (None, None) => format!("{};", script.call),
    };
    if case.exits.is_none() {
        checks.extend(stubs.checks(case));
    }
    let assertions: Vec<String> =
        checks.iter().enumerate().flat_map(|(index, check)| assert(index, check)).collect();
    let mut paragraphs = vec![arrangement(case, stubs), vec![call], assertions, script.clean_up.clone()];
    if paragraphs.iter().all(|paragraph| paragraph.len() <= 1) {
        paragraphs = vec![paragraphs.concat()];
    }
    stubs.with_own_names(case, &indented(&paragraphs))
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
    statements.extend(stubs.replies(case).into_iter().chain(symbolic));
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
        || !script.symbolic.is_empty()
        || !case.failed_allocations.is_empty()
}
