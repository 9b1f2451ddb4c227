//! How much of a tool the programs of a hunt have set off.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::tools::Answer;

/// A tool that names no rules may have any number of messages.
const MOST_RULES: usize = 5000;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Reach {
    /// For each rule, on how many programs it fired. A message that names no rule counts as one.
    pub fired: BTreeMap<String, u64>,
    /// The rules that the tool lists, and that have not fired.
    pub never_fired: BTreeSet<String>,
    /// Programs that a formatter or a fixer changed.
    pub changed: u64,
    /// Those of them that were run, before and after.
    pub compared: u64,
}

impl Reach {
    /// Takes in another run, with `combine` for the counts that both have.
    pub(crate) fn join(&mut self, other: &Self, combine: fn(u64, u64) -> u64) {
        self.changed = combine(self.changed, other.changed);
        self.compared = combine(self.compared, other.compared);
        for (rule, &programs) in &other.fired {
            let own = self.fired.entry(rule.clone()).or_default();
            *own = combine(*own, programs);
        }
        self.never_fired.extend(other.never_fired.iter().cloned());
        self.never_fired.retain(|rule| !self.fired.contains_key(rule));
    }

    pub(super) fn add(&mut self, answer: &Answer) {
        self.changed += u64::from(answer.changed);
        self.compared += u64::from(answer.compared);
        let rules: BTreeSet<&str> = answer.diagnostics.iter().map(|said| said.rule.as_str()).collect();
        // Beside a list of rules, a note that names none is not one more.
        let has_list = !self.never_fired.is_empty();
        for rule in rules.into_iter().filter(|rule| !has_list || !rule.contains(' ')) {
            if let Some(programs) = self.fired.get_mut(rule) {
                *programs += 1;
            } else if self.never_fired.remove(rule) || self.fired.len() < MOST_RULES {
                self.fired.insert(rule.to_owned(), 1);
            }
        }
    }
}
