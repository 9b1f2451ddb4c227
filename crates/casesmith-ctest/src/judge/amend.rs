//! Changes one check of a case, and with it what the case's report and name say.

use casesmith_cemit::case::{Case, Expected, Value};
use casesmith_cemit::probe::Seen;
use casesmith_cmodel::tokens;

use crate::concrete::syntax;
use crate::select::restate_outcome;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Amendment {
    /// Otherwise the check is gone.
    pub is_correction: bool,
    pub detail: String,
}

const SOMETHING_ELSE: &str = "it is something else in a native run";

impl Amendment {
    /// Whether every native run found one thing, and not what the check expected.
    pub fn is_difference(&self) -> bool {
        self.is_correction || self.detail.ends_with(SOMETHING_ELSE)
    }
}

/// Makes the check expect what every native run found, or leaves it out if C can't say that.
pub fn correct(case: &mut Case, index: usize, seen: &Seen) -> Amendment {
    let check = &case.script.checks[index];
    let (expected, value) = match (&check.expected, seen) {
        (Expected::Signed(_), &Seen::Integer(number)) => {
            (Expected::Signed(syntax::signed(number)), Value::Signed(number))
        }
        (Expected::Unsigned(_), &Seen::Integer(number)) => {
            (Expected::Unsigned(syntax::unsigned(number as u128)), Value::Unsigned(number as u128))
        }
        // A comparison of pointers is asserted as a truth, and its opposite would say next to nothing.
        (Expected::Bool(_), &Seen::Integer(number @ (0 | 1))) if !check.actual.contains("==") => {
            (Expected::Bool(number == 1), Value::Bool(number == 1))
        }
        (Expected::Char(_), &Seen::Integer(code)) => (Expected::Char(code as u8), Value::Char(code as i16)),
        (Expected::Float(_), &Seen::Float(bits)) => {
            let number = f64::from_bits(bits) as f32;
            (Expected::Float(syntax::float(number.into(), format!("{number:?}f"))), Value::Float(number))
        }
        (Expected::Double(_), &Seen::Float(bits)) => {
            let number = f64::from_bits(bits);
            (Expected::Double(syntax::float(number, format!("{number:?}"))), Value::Double(number))
        }
        (Expected::String(_), Seen::String(text)) if !may_name_a_file(text) => {
            (Expected::String(text.clone()), Value::Text(text.clone()))
        }
        _ => return leave_out(case, index, SOMETHING_ELSE),
    };
    let before = case.clone();
    let actual = check.actual.clone();
    let detail = format!("`{actual}` is {value} in every native run");
    case.script.checks[index].expected = expected;
    restate(case, &before, &actual, &value);
    Amendment { is_correction: true, detail }
}

pub fn leave_out(case: &mut Case, index: usize, reason: &str) -> Amendment {
    let before = case.clone();
    let actual = case.script.checks.remove(index).actual;
    restate(case, &before, &actual, &Value::Unspecified);
    let script = &mut case.script;
    let is_used = |name: &str| {
        let checks = script.checks.iter().flat_map(casesmith_cemit::case::Check::expressions);
        checks
            .chain(script.observations.iter().chain(&script.clean_up).map(String::as_str))
            .any(|text| tokens::mentions(text, name))
    };
    if result_name(&before).is_some_and(|name| !is_used(name)) {
        script.result = None;
    }
    Amendment { is_correction: false, detail: format!("`{actual}` is not asserted, since {reason}") }
}

/// Such text may come from `__FILE__`, which depends on how a build names the file.
fn may_name_a_file(text: &[u8]) -> bool {
    text.windows(2).any(|pair| matches!(pair, b".c" | b".h"))
}

fn result_name(case: &Case) -> Option<&str> {
    let is_result = |token: &&str| {
        token
            .strip_prefix("result")
            .is_some_and(|rest| rest.chars().all(|next| next == '_' || next.is_ascii_digit()))
    };
    tokens::split(case.script.result.as_ref()?).filter(is_result).last()
}

/// `value` is what the expression `actual` now stands for. Of a part of a variable, the report gives no value.
fn restate(case: &mut Case, before: &Case, actual: &str, value: &Value) {
    let of = |name: &str| {
        let is_whole = actual.trim_start_matches("(const char *)") == name;
        tokens::mentions(actual, name).then(|| if is_whole { value.clone() } else { Value::Unspecified })
    };
    if let Some(returned) = result_name(before).and_then(of) {
        case.returns = case.returns.take().map(|_| returned);
    } else {
        for change in &mut case.changed {
            change.value = of(&change.name).unwrap_or_else(|| change.value.clone());
        }
    }
    restate_outcome(before, case);
}
