//! Reads the rules in `rules/`, from which hostile programs are written.
//!
//! `[name]` starts a rule for an expression, `[name: block]` one for statements, and `[name: step]` one for
//! statements in a `try` of their own. An alternative is `FLAGS | text`, and goes on in the lines that are
//! indented by two spaces. ` || ` parts short alternatives that share their flags. The first is the simplest,
//! and must lead to an end. In an expression of several lines, all but the last go to the top of the step.
//!
//! | flag | |
//! | --- | --- |
//! | `8` | its weight, in place of 4 |
//! | `12+` | the first minor version that has it |
//! | `finalizer` | a feature that it needs |
//! | `wild` | it may differ between runs, or defines something |
//! | `huge` | it is too large for a loop or a power |
//! | `whole` | it takes all the items of what it works on |
//! | `module`, `class`, `named` | the scenario is about a module; a class; or a class that has a name |
//!
//! | in the text | |
//! | --- | --- |
//! | `$name` | a rule, or a hole that `Builder::special` fills |
//! | `$name#1` | the same text each time, within the alternative that has it first. `#0` lasts for the scenario |
//! | `$name?`, `$name*`, `$name+` | alone on a line: perhaps, any number, at least one |
//! | `$<a¦b>` with `|` for `¦` | one of them |
//! | `` `name `` | a name that the scenario has not used. `` `name:class `` also lets callbacks harm it |

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::FeatureSet;

const FILES: [&str; 6] = [
    include_str!("rules/scenarios.txt"),
    include_str!("rules/values.txt"),
    include_str!("rules/subjects.txt"),
    include_str!("rules/operations.txt"),
    include_str!("rules/hot.txt"),
    include_str!("rules/frames.txt"),
];

pub(super) static RULES: LazyLock<FxHashMap<&'static str, Rule>> =
    LazyLock::new(|| read().expect("the rules are checked by the tests"));

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    Expression,
    Block,
    Step,
}

#[derive(Debug)]
pub(super) struct Rule {
    pub(super) form: Form,
    pub(super) alternatives: Vec<Alternative>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Condition {
    Wild,
    Huge,
    Whole,
    Module,
    Class,
    Named,
}

#[derive(Debug, Clone)]
pub(super) struct Alternative {
    pub(super) weight: u32,
    pub(super) since: u8,
    pub(super) features: FeatureSet,
    pub(super) conditions: Vec<Condition>,
    pub(super) lines: Vec<&'static str>,
}

impl Alternative {
    fn flagged(flags: &str) -> Option<Self> {
        let mut new = Self {
            weight: 4,
            since: 0,
            features: FeatureSet::EMPTY,
            conditions: Vec::new(),
            lines: Vec::new(),
        };
        for flag in flags.split_whitespace() {
            match flag {
                "wild" => new.conditions.push(Condition::Wild),
                "huge" => new.conditions.push(Condition::Huge),
                "whole" => new.conditions.push(Condition::Whole),
                "module" => new.conditions.push(Condition::Module),
                "class" => new.conditions.push(Condition::Class),
                "named" => new.conditions.push(Condition::Named),
                _ if flag.ends_with('+') => new.since = flag.trim_end_matches('+').parse().ok()?,
                _ if flag.starts_with(|first: char| first.is_ascii_digit()) => {
                    new.weight = flag.parse().ok()?;
                }
                _ => new.features.insert(flag.parse().ok()?),
            }
        }
        Some(new)
    }
}

/// The error is the line that is wrong.
fn read() -> Result<FxHashMap<&'static str, Rule>, &'static str> {
    let mut rules: Vec<(&str, Rule)> = Vec::new();
    for line in
        FILES.iter().flat_map(|file| file.lines()).filter(|line| !line.is_empty() && !line.starts_with('#'))
    {
        if let Some(heading) = line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            let (name, form) = match heading.split_once(": ") {
                None => (heading, Form::Expression),
                Some((name, "block")) => (name, Form::Block),
                Some((name, "step")) => (name, Form::Step),
                Some(_) => return Err(line),
            };
            if rules.iter().any(|(known, _)| *known == name) {
                return Err(line);
            }
            rules.push((name, Rule { form, alternatives: Vec::new() }));
            continue;
        }
        let Rule { form, alternatives } = &mut rules.last_mut().ok_or(line)?.1;
        if let Some(rest) = line.strip_prefix("  ") {
            let last = alternatives.last_mut().ok_or(line)?;
            last.lines.push(rest);
            if *form == Form::Expression && last.lines.len() == 2 {
                last.conditions.push(Condition::Wild);
            }
        } else {
            let (flags, texts) = line.split_once('|').ok_or(line)?;
            let flagged = Alternative::flagged(flags).ok_or(line)?;
            for text in texts.trim_start().split(" || ") {
                let lines = if text.is_empty() { Vec::new() } else { vec![text] };
                alternatives.push(Alternative { lines, ..flagged.clone() });
            }
        }
    }
    Ok(rules.into_iter().collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_hole_has_a_rule() {
        let lines = RULES.values().flat_map(|rule| &rule.alternatives).flat_map(|one| &one.lines);
        for line in lines {
            for hole in line.split('$').skip(1).filter(|hole| !hole.starts_with('<')) {
                let name = hole.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap();
                assert!(
                    RULES.contains_key(name) || include_str!("calls.rs").contains(&format!("\"{name}\" ")),
                    "${name} in {line}"
                );
            }
        }
    }
}
