//! The programs that are worth varying, by the rule that each makes fire.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use casesmith_choice::Source;

use super::supply::Parent;
use crate::tools::Diagnostic;

const MOST_SEEDS: usize = 4;
const MOST_VARIATIONS: usize = 24;
/// Of those that reached a new branch or a new height, which are all under one name.
const MOST_WITHOUT_A_RULE: usize = 256;
/// A tool may put names in its messages that we cannot tell from the rest.
const MOST_MESSAGES: usize = 16;
const MOST_RULES: usize = 5000;
const FROM_A_SEED: f64 = 0.5;

/// How a program came to be. The first make the best seeds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Descent {
    Example,
    Variation,
    Generated,
}

/// A program that may be kept.
pub struct Candidate<'a> {
    pub text: &'a Arc<str>,
    pub descent: Descent,
    /// The rule that its parent was picked for, and the changes since.
    pub aim: Option<&'a str>,
    pub changes: &'a [&'static str],
}

#[derive(Default)]
struct Family {
    has_fix: bool,
    messages: BTreeSet<String>,
    /// The changes after which it still fired.
    survived: BTreeSet<&'static str>,
    /// The plainest programs that make it fire.
    seeds: Vec<(Descent, Parent)>,
    /// Each fired in a new way. The oldest makes room.
    variations: Vec<Parent>,
    /// How many of its variations failed as others had.
    repeats: u32,
}

#[derive(Default)]
pub struct Pool {
    families: BTreeMap<Arc<str>, Family>,
}

impl Pool {
    pub fn is_empty(&self) -> bool {
        self.families.is_empty()
    }

    /// Keeps a program for a rule if it is a plainer way to make that fire, or a new one. Says if the message is new.
    pub fn offer(&mut self, candidate: &Candidate, said: &Diagnostic) -> bool {
        let known = self.families.get_key_value(said.rule.as_str()).map(|(rule, _)| Arc::clone(rule));
        let Some(rule) =
            known.or_else(|| (self.families.len() < MOST_RULES).then(|| said.rule.as_str().into()))
        else {
            return false;
        };
        let family = self.families.entry(Arc::clone(&rule)).or_default();
        let parent = || Parent {
            text: Arc::clone(candidate.text),
            line: said.line,
            rule: Some(Arc::clone(&rule)),
            is_new: false,
        };
        family.has_fix |= said.fixable;
        let is_new_message = family.messages.len() < MOST_MESSAGES
            && !family.messages.contains(&said.message)
            && family.messages.insert(said.message.clone());
        let is_aimed = candidate.aim == Some(&said.rule) && (said.fixable || !family.has_fix);
        let survived = family.survived.len();
        family.survived.extend(candidate.changes.iter().filter(|_| is_aimed));
        if is_new_message || family.survived.len() > survived {
            keep(&mut family.variations, parent(), MOST_VARIATIONS);
        }
        let rank = (candidate.descent, candidate.text.len());
        let place = family.seeds.partition_point(|(descent, seed)| (*descent, seed.text.len()) <= rank);
        // Beside an example, a shorter variation is only a maimed one.
        let is_seed = family.seeds.first().is_none_or(|(best, _)| candidate.descent <= *best);
        if is_seed && place < MOST_SEEDS && family.seeds.iter().all(|(_, seed)| seed.text != *candidate.text)
        {
            family.seeds.insert(place, (candidate.descent, parent()));
            family.seeds.truncate(MOST_SEEDS);
            family.seeds.retain(|(descent, _)| *descent <= candidate.descent);
        }
        is_new_message
    }

    /// Keeps a program that did something new, and made no rule fire for it.
    pub fn keep_without_a_rule(&mut self, text: &Arc<str>) {
        let parent = Parent { text: Arc::clone(text), line: 0, rule: None, is_new: false };
        keep(&mut self.families.entry("".into()).or_default().variations, parent, MOST_WITHOUT_A_RULE);
    }

    /// A rule whose variations keep failing in a known way is varied less.
    pub fn note_repeat(&mut self, rule: &str) {
        if let Some(family) = self.families.get_mut(rule) {
            family.repeats = family.repeats.saturating_add(1);
        }
    }

    /// Each rule gets its turn, however seldom it fires. The pool must not be empty.
    pub fn draw(&self, count: usize, is_for_a_fixer: bool, random: &mut Source) -> Vec<Parent> {
        let families: Vec<&Family> = self.families.values().collect();
        let mut total = 0;
        let mut running_total = |family: &&Family| {
            total += family.weight(is_for_a_fixer);
            total
        };
        let ends: Vec<usize> = families.iter().map(&mut running_total).collect();
        let draw_one = |_| {
            let position = random.below(total);
            let family = families[ends.partition_point(|&end| end <= position)];
            if family.variations.is_empty() || (!family.seeds.is_empty() && random.flip(FROM_A_SEED)) {
                random.pick(&family.seeds).1.clone()
            } else {
                random.pick(&family.variations).clone()
            }
        };
        (0..count).map(draw_one).collect()
    }
}

impl Family {
    fn weight(&self, is_for_a_fixer: bool) -> usize {
        let worth = match self.seeds.first() {
            None => self.variations.len(),
            Some((Descent::Example, _)) => 3,
            Some(_) => 1,
        };
        let worth = if is_for_a_fixer && self.has_fix { 6 * worth } else { worth };
        (64 * worth / (4 + self.repeats as usize)).max(1)
    }
}

fn keep(kept: &mut Vec<Parent>, parent: Parent, most: usize) {
    if kept.len() == most {
        kept.remove(0);
    }
    kept.push(parent);
}

#[cfg(test)]
mod tests {
    use super::*;

    fn offer(pool: &mut Pool, text: &str, descent: Descent, rule: &str, changes: &[&'static str]) {
        let said = Diagnostic { rule: rule.into(), message: String::new(), line: 1, fixable: false };
        pool.offer(&Candidate { text: &text.into(), descent, aim: Some(rule), changes }, &said);
    }

    fn drawn(pool: &Pool, text: &str) -> usize {
        pool.draw(1000, false, &mut Source::random(1)).iter().filter(|parent| &*parent.text == text).count()
    }

    #[test]
    fn a_rare_rule_gets_as_many_turns_as_a_common_one_until_it_repeats_a_failure() {
        let mut pool = Pool::default();
        (0..500).for_each(|number| offer(&mut pool, &format!("common{number}"), Descent::Example, "A", &[]));
        offer(&mut pool, "rare", Descent::Example, "B", &[]);
        assert!((450..550).contains(&drawn(&pool, "rare")));
        (0..36).for_each(|_| pool.note_repeat("B"));
        assert!((40..130).contains(&drawn(&pool, "rare")));
    }

    #[test]
    fn a_variation_is_kept_only_for_a_change_that_the_rule_had_not_survived() {
        let mut pool = Pool::default();
        offer(&mut pool, "example", Descent::Example, "A", &[]);
        offer(&mut pool, "first", Descent::Variation, "A", &["scope"]);
        offer(&mut pool, "second", Descent::Variation, "A", &["scope"]);
        assert_eq!((drawn(&pool, "first") > 0, drawn(&pool, "second")), (true, 0));
    }
}
