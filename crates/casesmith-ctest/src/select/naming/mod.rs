//! Names each test for its outcome and for what sets it apart: `clamp_returns_5_when_value_is_below_low`.

#![expect(clippy::similar_names, reason = "a comparison has a site and two sides")]

mod conditions;

use std::hash::{DefaultHasher, Hash, Hasher};

use casesmith_cemit::case::{Case, Expected, Named, Value};
use casesmith_cmodel::{literal, tokens};
use casesmith_cplan::names;
use casesmith_cplan::shape::Shape;
use casesmith_llvm::FunctionId;
use casesmith_symex::Program;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use self::conditions::{Describer, character_name};
use super::goals::Goal;
use super::variations::{FILLER, TEXT_FILLER};

const LONGEST_PHRASE: usize = 48;

/// What is known of a test beside its values.
#[derive(Clone)]
pub struct Topic {
    pub goals: Vec<Goal>,
    pub purpose: Option<Goal>,
}

pub fn name_all(program: &Program, function: FunctionId, cases: &mut [Case], topics: &[Topic]) {
    let namer = Namer::new(program, function, cases, topics);
    let wishes_of = |(index, case): (usize, &Case)| {
        let names = namer.names(index, case, &topics[index]);
        names.into_iter().map(|name| (likeness(&name), name)).collect::<Vec<_>>()
    };
    let wishes: Vec<_> = cases.par_iter().enumerate().map(wishes_of).collect();
    let mut taken = FxHashSet::with_capacity_and_hasher(cases.len(), FxBuildHasher);
    let mut repeats = FxHashMap::<&str, usize>::default();
    for (case, wishes) in cases.iter_mut().zip(&wishes) {
        let best = &wishes[0].1;
        let mut numbered = std::iter::repeat_with(|| {
            let count = repeats.entry(best).or_insert(1);
            *count += 1;
            format!("{best}_case_{count}")
        });
        let wish = wishes.iter().find(|(likeness, _)| taken.insert(*likeness)).map(|(_, name)| name.clone());
        case.name = wish.or_else(|| numbered.find(|name| taken.insert(likeness(name)))).unwrap_or_default();
    }
    wishes.into_par_iter().for_each(drop);
}

/// Makes the name of a case that was `before` true of what it now expects.
pub fn restate_outcome(before: &Case, case: &mut Case) {
    let start = ["_returns_", "_sets_"].iter().filter_map(|verb| case.name.rfind(verb)).max();
    let outcome = outcome_phrase(case, &[]);
    let Some(start) = start.filter(|_| outcome != outcome_phrase(before, &[])) else { return };
    let end =
        ["_when_", "_for_", "_with_", "_case_"].iter().filter_map(|word| case.name[start..].find(word)).min();
    let outcome = if outcome.is_empty() { "_runs".to_owned() } else { format!("_{outcome}") };
    case.name.replace_range(start..end.map_or(case.name.len(), |end| start + end), &outcome);
}

pub fn make_names_distinct(cases: &mut [Case]) {
    let mut taken = FxHashSet::default();
    for case in cases {
        let numbered = (2..=u32::MAX).map(|number| format!("{}_case_{number}", case.name));
        let name = [case.name.clone()].into_iter().chain(numbered).find(|name| taken.insert(likeness(name)));
        case.name = name.unwrap_or_default();
    }
}

/// The same for names that differ only in underscores and case, which GoogleTest's names do not keep.
/// Should two other names share it, the second test merely gets its next wish.
fn likeness(name: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(name.replace('_', "").to_ascii_lowercase().as_bytes());
    hasher.finish()
}

/// How often each item occurs.
fn tally<T: Eq + Hash + Send>(items: impl ParallelIterator<Item = T>) -> FxHashMap<T, usize> {
    let add = |mut counts: FxHashMap<T, usize>, (item, count)| {
        *counts.entry(item).or_default() += count;
        counts
    };
    let parts = items.map(|item| (item, 1)).fold(FxHashMap::default, add);
    parts.reduce(FxHashMap::default, |counts, more| more.into_iter().fold(counts, add))
}

/// What all the tests of a function show, against which one stands out.
struct Namer<'a> {
    program: &'a Program,
    function: FunctionId,
    passing: usize,
    /// How many tests meet each goal, and its condition in words.
    goals: FxHashMap<Goal, (usize, Option<String>)>,
    outputs: FxHashSet<String>,
    /// For each test.
    traits: Vec<Vec<String>>,
    trait_holders: FxHashMap<String, usize>,
}

impl<'a> Namer<'a> {
    fn new(program: &'a Program, function: FunctionId, cases: &[Case], topics: &[Topic]) -> Self {
        let mut describer = Describer::new(program.module());
        let mut describe = |goal: Goal| {
            let text = match goal {
                Goal::Edge(edge) => describer.decision(&program.edges()[edge.index()]),
                Goal::Boundary(site, side) => describer.boundary(site, side),
                _ => None,
            };
            // A letter that names a callee's variable means nothing to a caller.
            let is_own = goal.function(program).is_none_or(|it| it == function);
            text.filter(|text| text.len() <= LONGEST_PHRASE && (is_own || text.find('_') != Some(1)))
                .map(|text| format!("when_{}", literal::identifier(&text)))
        };
        let holders = tally(topics.par_iter().flat_map_iter(|topic| topic.goals.iter().copied()));
        let goals = holders.into_iter().map(|(goal, count)| (goal, (count, describe(goal)))).collect();
        let outputs = outputs(cases);
        let traits: Vec<_> = cases.par_iter().map(|case| traits_of(case, &given(case, &outputs))).collect();
        let trait_holders = tally(traits.par_iter().flatten_iter().cloned());
        let passing = cases.par_iter().filter(|case| case.error.is_none()).count();
        Self { program, function, passing, goals, outputs, traits, trait_holders }
    }

    fn name(&self) -> &str {
        let function = &self.program.module()[self.function];
        function.source.as_ref().map_or(&function.name, |source| &source.name)
    }

    /// At least one, and the best first.
    fn names(&self, index: usize, case: &Case, topic: &Topic) -> Vec<String> {
        let (inputs, traits) = (given(case, &self.outputs), &self.traits[index]);
        let describe = |goal: Goal| self.goals.get(&goal)?.1.clone();
        let (telling, common): (Vec<_>, Vec<_>) = self
            .decisions(topic)
            .into_iter()
            .partition(|goal| self.goals[goal].0 <= self.passing.div_ceil(3));
        let mut reasons: Vec<String> =
            traits.iter().filter(|text| self.trait_holders[*text] == 1).cloned().collect();
        // A caller knows the library's messages and the text that it was given, and not its inner conditions.
        reasons.extend(message_phrase(case));
        let is_own = |goal: &Goal| goal.function(self.program).is_none_or(|it| it == self.function);
        if !topic.purpose.iter().chain(telling.first()).any(is_own) {
            reasons.extend(earlier_text_phrase(case));
        }
        reasons.extend(topic.purpose.and_then(describe));
        // Code that reads text decides many times over, so the text itself says more than any one decision.
        let (phrase, has_text) =
            (inputs_phrase(&inputs), inputs.iter().any(|input| matches!(input.value, Value::Text(_))));
        reasons.extend(phrase.clone().filter(|_| has_text));
        reasons.extend(telling.into_iter().filter_map(describe).take(3));
        reasons.extend(set_up_phrase(case, self.name()));
        reasons.extend(phrase.into_iter().chain(traits.iter().cloned()));
        reasons.extend(common.into_iter().filter_map(describe).take(3));
        reasons.extend(inputs.iter().filter_map(|input| {
            Some(format!("for_{}_{}", snake_case(&input.name), value_phrase(&input.value)?))
        }));

        let outcome = outcome_phrase(case, &inputs);
        if reasons.is_empty() {
            reasons.push(if outcome.is_empty() { "runs" } else { "" }.to_owned());
        }
        let join = |reason: &String| {
            let parts = [self.name(), &outcome, reason];
            parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("_")
        };
        reasons.iter().map(join).collect()
    }

    /// The rarest first, the function's own before a callee's, and a condition that held before one that did not.
    fn decisions(&self, topic: &Topic) -> Vec<Goal> {
        let rank = |&goal: &Goal| {
            let Goal::Edge(edge) = goal else { return None };
            let (edge, holders) = (&self.program.edges()[edge.index()], self.goals[&goal].0);
            (holders < self.passing).then_some((
                holders,
                edge.function != self.function,
                edge.outcome.min(1),
                goal,
            ))
        };
        let mut ranked: Vec<_> = topic.goals.iter().filter_map(rank).collect();
        ranked.sort_unstable();
        ranked.into_iter().map(|ranked| ranked.3).collect()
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
    const MOST_PARTS: usize = 5;
    if text.len() > 20 || !text.is_ascii() {
        return None;
    }
    let is_one_part = |left: &u8, right: &u8| {
        left == right || (left.is_ascii_alphanumeric() && right.is_ascii_alphanumeric())
    };
    let parts: Vec<&[u8]> = text.chunk_by(is_one_part).collect();
    let is_word = |index: usize| parts.get(index).is_some_and(|part| part[0].is_ascii_alphanumeric());
    let name = |(index, part): (usize, &&[u8])| match **part {
        [b' '] if is_word(index.wrapping_sub(1)) && is_word(index + 1) => None,
        [code] if !code.is_ascii_alphanumeric() => value_phrase(&Value::Char(code.into())),
        [code, ..] if !code.is_ascii_alphanumeric() => {
            let name = value_phrase(&Value::Char(code.into()))?;
            let ending = if name.ends_with("sh") {
                "es"
            } else if name.ends_with('s') {
                ""
            } else {
                "s"
            };
            Some(format!("{}_{name}{ending}", part.len()))
        }
        _ => Some(String::from_utf8_lossy(part).to_lowercase()),
    };
    let names: Vec<String> = parts.iter().enumerate().filter_map(name).collect();
    (names.len() <= MOST_PARTS).then(|| names.join("_"))
}

fn outcome_phrase(case: &Case, inputs: &[&Named]) -> String {
    if let Some(error) = &case.error {
        return format!("hits_{}", literal::identifier(&error.kind));
    }
    if let Some(status) = case.exits {
        return format!("exits_with_{}", status & 0xff);
    }
    let target_of = |name: &str| match &case.script.checks.iter().find(|check| check.actual == name)?.expected
    {
        Expected::Pointer(target) => {
            Some(snake_case(&target.replace(" + ", " plus ").replace(" - ", " minus ")))
        }
        _ => None,
    };
    let pointer = target_of("result");
    let changed: Vec<String> = case.changed.iter().take(2).map(|change| snake_case(&change.name)).collect();
    let is_news =
        |phrase: &String| inputs.iter().all(|input| value_phrase(&input.value).as_ref() != Some(phrase));
    let change = match &case.changed[..] {
        [] => None,
        [first, ..] if first.value == Value::Reference("<freed>".to_owned()) => {
            Some(format!("frees_{}", changed[0]))
        }
        [only] => Some(
            match target_of(&only.name).or_else(|| value_phrase(&only.value.as_string()).filter(is_news)) {
                Some(value) => format!("sets_{}_to_{value}", changed[0]),
                None => format!("changes_{}", changed[0]),
            },
        ),
        _ => Some(format!("changes_{}", changed.join("_and_"))),
    };
    // A function that returns its own argument is about what it does to it.
    let is_echo = pointer.as_ref().is_some_and(|pointer| changed.contains(pointer));
    let constant =
        match case.script.checks.iter().find(|check| check.actual == "result").map(|check| &check.expected) {
            Some(Expected::Signed(name) | Expected::Unsigned(name))
                if case.script.constants.contains(name) =>
            {
                Some(snake_case(name))
            }
            _ => None,
        };
    let is_object = matches!(case.returns, Some(Value::Reference(_) | Value::Struct(_)));
    let returned = pointer
        .or(constant)
        .or_else(|| value_phrase(case.returns.as_ref()?))
        .or_else(|| observed_phrase(case).filter(|_| is_object))
        .filter(|_| !is_echo)
        .map(|value| format!("returns_{value}"));
    let is_idle = case.returns.is_none() && case.script.replies.iter().all(|reply| reply.calls.is_empty());
    returned.or(change).or_else(|| is_idle.then(|| "changes_nothing".to_owned())).unwrap_or_default()
}

/// What the first getter or printer shows: `size_2`.
fn observed_phrase(case: &Case) -> Option<String> {
    case.script.checks.iter().find_map(|check| {
        let getter = check
            .actual
            .split_once('(')
            .map(|(getter, _)| snake_case(getter))
            .filter(|getter| !getter.is_empty());
        match &check.expected {
            Expected::String(text) if getter.is_some() || check.actual == "text" => {
                value_phrase(&Value::Text(text.clone()))
            }
            Expected::Signed(number) | Expected::Unsigned(number) => Some(format!(
                "{}_{}",
                getter?.rsplit('_').next()?,
                value_phrase(&Value::Signed(number.parse().ok()?))?
            )),
            _ => None,
        }
    })
}

/// A sentence that the call leaves in a field: `with_unexpected_end_of_input`.
fn message_phrase(case: &Case) -> Option<String> {
    case.script.checks.iter().find_map(|check| {
        let Expected::String(text) = &check.expected else { return None };
        let field = check.actual.rsplit_once(['.', '>']).map(|_| &check.actual)?;
        let is_message =
            names::has_word(&literal::identifier(field), &["error", "err", "problem", "message", "msg"]);
        let words =
            text.split(|&byte| byte == b' ').take_while(|word| word.iter().all(u8::is_ascii_alphanumeric));
        let mut length = 0;
        let words = words.take_while(|word| {
            length += word.len() + 1;
            length <= LONGEST_PHRASE
        });
        let words: Vec<_> = words.map(|word| String::from_utf8_lossy(word).to_lowercase()).collect();
        (is_message && words.len() > 1).then(|| format!("with_{}", words.join("_")))
    })
}

/// The one string that the set-up passes, as a parser's input is: `for_key_colon`.
fn earlier_text_phrase(case: &Case) -> Option<String> {
    let literals =
        case.script.set_up.iter().flat_map(|it| tokens::split(it)).filter(|it| it.starts_with('"'));
    let [only] = literals.collect::<Vec<_>>()[..] else { return None };
    let Ok(Shape::Text { bytes, .. }) = only.parse() else { return None };
    let phrase = value_phrase(&Value::Text(bytes)).filter(|phrase| phrase.len() <= LONGEST_PHRASE)?;
    Some(format!("for_{phrase}"))
}

/// The last call of the set-up, without the words that it shares with the function: `after_append`.
fn set_up_phrase(case: &Case, function: &str) -> Option<String> {
    let statement = case.script.set_up.last()?.lines().last().filter(|line| !line.contains(" = "))?;
    let callee = statement.split_once('(')?.0.rsplit([' ', '*']).next()?;
    let (own, callee) = (snake_case(function), snake_case(callee));
    let words: Vec<_> = callee.split('_').collect();
    let shared = own.split('_').zip(&words).take_while(|(own, word)| own == *word).count();
    Some(format!("after_{}", words[shared.min(words.len() - 1)..].join("_")))
}

/// The inputs that only take a result: blank in every case, and changed in some.
fn outputs(cases: &[Case]) -> FxHashSet<String> {
    let is_blank = |value: &Value| match value {
        Value::Array(items) => items.iter().all(|item| matches!(item.as_integer(), Some(0 | FILLER))),
        Value::Text(bytes) => bytes.iter().all(|&byte| byte == 0 || byte == TEXT_FILLER),
        other => *other == Value::Null || matches!(other.as_integer(), Some(0 | FILLER)),
    };
    let changed =
        tally(cases.par_iter().flat_map_iter(|case| &case.changed).map(|change| change.name.as_str()));
    let has_content = |name: &str| {
        cases
            .par_iter()
            .flat_map_iter(|case| &case.inputs)
            .any(|input| input.name == name && !is_blank(&input.value))
    };
    changed.into_keys().filter(|name| !has_content(name)).map(str::to_owned).collect()
}

fn given<'a>(case: &'a Case, outputs: &FxHashSet<String>) -> Vec<&'a Named> {
    case.inputs.iter().filter(|input| !outputs.contains(&input.name)).collect()
}

/// The edge cases that the inputs are.
fn traits_of(case: &Case, inputs: &[&Named]) -> Vec<String> {
    let mut traits: Vec<String> =
        case.failed_allocations.iter().map(|index| format!("when_allocation_{index}_fails")).collect();
    let special = |wanted: &str| -> Vec<String> {
        let is_special = |value: &Value| {
            matches!(value, Value::Null | Value::Text(_)) && value_phrase(value).as_deref() == Some(wanted)
        };
        inputs
            .iter()
            .filter(|input| is_special(&input.value))
            .map(|input| snake_case(&input.name))
            .take(3)
            .collect()
    };
    let goes_on = |input: &&Named| matches!(&input.value, Value::Text(bytes) if literal::without_trailing_nuls(bytes).contains(&0));
    traits.extend(
        inputs
            .iter()
            .copied()
            .find(goes_on)
            .map(|input| format!("for_bytes_after_a_nul_in_{}", snake_case(&input.name))),
    );
    for kind in ["null", "empty"] {
        let names = special(kind);
        traits.extend((!names.is_empty()).then(|| format!("for_{kind}_{}", names.join("_and_"))));
    }
    traits
}

/// Such as `for_house_and_red`.
fn inputs_phrase(inputs: &[&Named]) -> Option<String> {
    let phrases: Vec<String> =
        inputs.iter().map(|input| value_phrase(&input.value)).collect::<Option<_>>()?;
    let text = match &phrases[..] {
        [] => return None,
        [rest @ .., last] if !rest.is_empty() => format!("{}_and_{last}", rest.join("_")),
        _ => phrases.concat(),
    };
    (text.len() <= LONGEST_PHRASE).then(|| format!("for_{text}"))
}
