//! Names each test for its outcome and for what sets it apart: `clamp_returns_5_when_value_is_below_low`.

#![expect(clippy::similar_names, reason = "a comparison has a site and two sides")]

mod conditions;

use casesmith_llvm::FunctionId;
use casesmith_symex::Program;
use rustc_hash::{FxHashMap, FxHashSet};

use self::conditions::{Describer, character_name};
use super::goals::Goal;
use super::variations::{FILLER, TEXT_FILLER};
use crate::case::{Case, Expected, Value};
use crate::literal;

const LONGEST_PHRASE: usize = 48;

/// What is known of a test beside its values.
pub struct Topic<'a> {
    pub goals: &'a [Goal],
    pub purpose: Option<Goal>,
}

pub fn name_all(program: &Program, function: FunctionId, cases: &mut [Case], topics: &[Topic]) {
    let module = program.module();
    let prefix = module[function].source.as_ref().map_or(&module[function].name, |source| &source.name);
    let mut describer = Describer::new(module);
    let mut descriptions = FxHashMap::<Goal, Option<String>>::default();
    let mut describe = |goal: Goal| {
        let description = descriptions.entry(goal).or_insert_with(|| match goal {
            Goal::Edge(edge) => describer.decision(&program.edges()[edge.index()]),
            Goal::Boundary(site, side) => describer.boundary(site, side),
            _ => None,
        });
        description
            .as_ref()
            .filter(|text| text.len() <= LONGEST_PHRASE)
            .map(|text| format!("when_{}", literal::identifier(text)))
    };
    let mut holders = FxHashMap::<Goal, usize>::default();
    topics.iter().flat_map(|topic| topic.goals).for_each(|&goal| *holders.entry(goal).or_default() += 1);
    let passing = cases.iter().filter(|case| case.error.is_none()).count();
    let stripped = without_outputs(cases);
    let traits: Vec<Vec<String>> = stripped.iter().map(traits_of).collect();
    let mut trait_holders = FxHashMap::<&str, usize>::default();
    traits.iter().flatten().for_each(|text| *trait_holders.entry(text).or_default() += 1);

    let mut taken = FxHashSet::default();
    let mut repeats = FxHashMap::<String, usize>::default();
    for (((named, case), topic), traits) in cases.iter_mut().zip(&stripped).zip(topics).zip(&traits) {
        let mut decisions: Vec<Goal> = topic
            .goals
            .iter()
            .copied()
            .filter(|goal| matches!(goal, Goal::Edge(_)) && holders[goal] < passing)
            .collect();
        // The rarest, the function's own before a callee's, and a condition that held before one that did not.
        let outcome = |goal: Goal| {
            if let Goal::Edge(edge) = goal { program.edges()[edge.index()].outcome.min(1) } else { 0 }
        };
        decisions
            .sort_by_key(|&goal| (holders[&goal], goal.function(program) != Some(function), outcome(goal)));
        let (telling, common): (Vec<_>, Vec<_>) =
            decisions.into_iter().partition(|goal| holders[goal] <= passing.div_ceil(3));
        let mut reasons: Vec<String> =
            traits.iter().filter(|text| trait_holders[text.as_str()] == 1).cloned().collect();
        reasons.extend(topic.purpose.and_then(&mut describe));
        // Code that reads text decides many times over, so the text itself says more than any one decision.
        let has_text = case.inputs.iter().any(|input| matches!(input.value, Value::Text(_)));
        reasons.extend(inputs_phrase(case).filter(|_| has_text));
        reasons.extend(telling.into_iter().filter_map(&mut describe).take(3));
        reasons.extend(inputs_phrase(case).into_iter().chain(traits.iter().cloned()));
        reasons.extend(common.into_iter().filter_map(&mut describe).take(3));
        reasons.extend(case.inputs.iter().filter_map(|input| {
            Some(format!("for_{}_{}", snake_case(&input.name), value_phrase(&input.value)?))
        }));

        let outcome = outcome_phrase(case);
        let join = |reason: &str| {
            [prefix.as_str(), &outcome, reason]
                .into_iter()
                .filter(|part| !part.is_empty())
                .collect::<Vec<_>>()
                .join("_")
        };
        // GoogleTest's names have no underscores and no case to tell them apart by.
        let key = |name: &str| name.replace('_', "").to_lowercase();
        let plain =
            join(reasons.first().map_or(if outcome.is_empty() { "runs" } else { "" }, String::as_str));
        let mut name = reasons
            .iter()
            .map(|reason| join(reason))
            .chain([plain.clone()])
            .find(|name| !taken.contains(&key(name)));
        while name.as_ref().is_none_or(|name| taken.contains(&key(name))) {
            let count = repeats.entry(plain.clone()).or_insert(1);
            *count += 1;
            name = Some(format!("{plain}_case_{count}"));
        }
        named.name = name.unwrap_or(plain);
        taken.insert(key(&named.name));
    }
}

fn snake_case(name: &str) -> String {
    let mut text = String::new();
    let mut after_lower = false;
    for next in name.chars() {
        text.extend((after_lower && next.is_uppercase()).then_some('_'));
        text.extend(next.to_lowercase());
        after_lower = next.is_lowercase();
    }
    literal::identifier(&text)
}

/// A value in a word or two, if it has such a name.
fn value_phrase(value: &Value) -> Option<String> {
    let number = |text: String| {
        Some(text.replace('-', "minus_").replace('.', "_point_"))
            .filter(|_| text.len() <= 5 && !text.contains('e'))
    };
    match value {
        Value::Signed(integer) => number(integer.to_string()),
        Value::Unsigned(integer) => number(integer.to_string()),
        Value::Float(float) => number(float.to_string().to_lowercase()),
        Value::Double(float) => number(float.to_string().to_lowercase()),
        Value::Bool(truth) => Some(truth.to_string()),
        Value::Char(code) => {
            Some(character_name(literal::character(*code as u8).strip_prefix('\'')?.strip_suffix('\'')?))
        }
        Value::Enum { name, .. } => Some(snake_case(name)),
        Value::Null => Some("null".to_owned()),
        Value::Text(bytes) => match literal::without_trailing_nuls(bytes) {
            [] => Some("empty".to_owned()),
            &[code] => value_phrase(&Value::Char(code.into())),
            text => text_phrase(text),
        },
        _ => None,
    }
}

/// Such as `key_equals_value`. A space is named only where it is not the one between two words.
fn text_phrase(text: &[u8]) -> Option<String> {
    const MOST_PARTS: usize = 4;
    let parts: Vec<&[u8]> =
        text.chunk_by(|left, right| left.is_ascii_alphanumeric() && right.is_ascii_alphanumeric()).collect();
    let is_word = |index: usize| parts.get(index).is_some_and(|part| part[0].is_ascii_alphanumeric());
    let name = |(index, part): (usize, &&[u8])| match **part {
        [b' '] if is_word(index.wrapping_sub(1)) && is_word(index + 1) => None,
        [code] if !code.is_ascii_alphanumeric() => value_phrase(&Value::Char(code.into())),
        _ => Some(String::from_utf8_lossy(part).to_lowercase()),
    };
    let names: Vec<String> = parts.iter().enumerate().filter_map(name).collect();
    (text.len() <= 16 && text.is_ascii() && names.len() <= MOST_PARTS).then(|| names.join("_"))
}

fn outcome_phrase(case: &Case) -> String {
    if let Some(error) = &case.error {
        return format!("hits_{}", literal::identifier(&error.kind));
    }
    if let Some(status) = case.exits {
        return format!("exits_with_{}", status & 0xff);
    }
    let pointer = case.script.checks.first().filter(|check| check.actual == "result").and_then(|check| {
        match &check.expected {
            Expected::Pointer(target) => {
                Some(snake_case(&target.replace(" + ", " plus ").replace(" - ", " minus ")))
            }
            _ => None,
        }
    });
    let changed: Vec<String> = case.changed.iter().take(2).map(|change| snake_case(&change.name)).collect();
    let is_news =
        |phrase: &String| case.inputs.iter().all(|input| value_phrase(&input.value).as_ref() != Some(phrase));
    let change = match &case.changed[..] {
        [] => None,
        [first, ..] if first.value == Value::Reference("<freed>".to_owned()) => {
            Some(format!("frees_{}", changed[0]))
        }
        [only] => Some(match value_phrase(&only.value.as_string()).filter(is_news) {
            Some(value) => format!("sets_{}_to_{value}", changed[0]),
            None => format!("changes_{}", changed[0]),
        }),
        _ => Some(format!("changes_{}", changed.join("_and_"))),
    };
    // A function that returns its own argument is about what it does to it.
    let is_echo = pointer.as_ref().is_some_and(|pointer| changed.contains(pointer));
    let returned = pointer
        .or_else(|| value_phrase(case.returns.as_ref()?))
        .filter(|_| !is_echo)
        .map(|value| format!("returns_{value}"));
    let is_idle = case.returns.is_none() && case.script.replies.iter().all(|reply| reply.calls.is_empty());
    returned.or(change).or_else(|| is_idle.then(|| "changes_nothing".to_owned())).unwrap_or_default()
}

/// The cases without the inputs that only take a result: blank in every case, and changed in some.
fn without_outputs(cases: &[Case]) -> Vec<Case> {
    let is_blank = |value: &Value| match value {
        Value::Array(items) => items.iter().all(|item| matches!(item.as_integer(), Some(0 | FILLER))),
        Value::Text(bytes) => bytes.iter().all(|&byte| byte == 0 || byte == TEXT_FILLER),
        other => *other == Value::Null || matches!(other.as_integer(), Some(0 | FILLER)),
    };
    let mut outputs: FxHashSet<&str> =
        cases.iter().flat_map(|case| &case.changed).map(|change| change.name.as_str()).collect();
    for input in cases.iter().flat_map(|case| &case.inputs).filter(|input| !is_blank(&input.value)) {
        outputs.remove(input.name.as_str());
    }
    let mut stripped = cases.to_vec();
    for case in &mut stripped {
        case.inputs.retain(|input| !outputs.contains(input.name.as_str()));
    }
    stripped
}

/// The edge cases that the inputs are.
fn traits_of(case: &Case) -> Vec<String> {
    let mut traits: Vec<String> =
        case.failed_allocations.iter().map(|index| format!("when_allocation_{index}_fails")).collect();
    let special = |wanted: &str| -> Vec<String> {
        let is_special = |value: &Value| {
            matches!(value, Value::Null | Value::Text(_)) && value_phrase(value).as_deref() == Some(wanted)
        };
        case.inputs
            .iter()
            .filter(|input| is_special(&input.value))
            .map(|input| snake_case(&input.name))
            .take(3)
            .collect()
    };
    for kind in ["null", "empty"] {
        let names = special(kind);
        traits.extend((!names.is_empty()).then(|| format!("for_{kind}_{}", names.join("_and_"))));
    }
    traits
}

/// Such as `for_house_and_red`.
fn inputs_phrase(case: &Case) -> Option<String> {
    let phrases: Vec<String> =
        case.inputs.iter().map(|input| value_phrase(&input.value)).collect::<Option<_>>()?;
    let text = match &phrases[..] {
        [] => return None,
        [rest @ .., last] if !rest.is_empty() => format!("{}_and_{last}", rest.join("_")),
        _ => phrases.concat(),
    };
    (text.len() <= LONGEST_PHRASE).then(|| format!("for_{text}"))
}
