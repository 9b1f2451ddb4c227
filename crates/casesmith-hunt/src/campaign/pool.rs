//! The programs that are worth varying, by the rule that each makes fire.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};
use std::sync::Arc;

use casesmith_choice::Source;
use casesmith_idiom::{Change, Part};

use super::supply::Parent;
use crate::tools::Diagnostic;

const MOST_SEEDS: usize = 4;
const MOST_VARIATIONS: usize = 24;
/// Of those that reached a new branch or a new height, which are all under one name.
const MOST_WITHOUT_A_RULE: usize = 256;
/// A tool may put names in its messages that we cannot tell from the rest.
const MOST_MESSAGES: usize = 24;
const MOST_RULES: usize = 5000;
/// The share of a rule's turns that go to the sweep of its plainest program, and the most steps that one has.
const SWEEPING: f64 = 0.4;
const LONGEST_SWEEP: usize = 110;
const MOST_PARTS: usize = 200;
/// After this many changes to a part, or variations under an option, that all kept a rule quiet, it is left alone.
const ENOUGH_FOR_A_PART: u32 = 2;
const ENOUGH_FOR_AN_OPTION: u32 = 6;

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
    pub changes: &'a [Change],
    /// The tool's options, each as its name and value.
    pub options: &'a [String],
}

/// How often a rule kept quiet, or `None` once it has fired.
type Silences = Option<u32>;

#[derive(Default)]
struct Family {
    has_fix: bool,
    /// The shortest program for each message, which has taken a way of its own through the tool.
    messages: BTreeMap<String, Parent>,
    /// The kinds of change after which it still fired.
    survived: BTreeSet<&'static str>,
    parts: BTreeMap<Part, Silences>,
    options: BTreeMap<String, Silences>,
    /// The plainest programs that make it fire.
    seeds: Vec<(Descent, Parent)>,
    /// Each fired after a new kind of change. The oldest makes room.
    variations: Vec<Parent>,
    /// How many of its variations failed as others had.
    repeats: u32,
    /// How many steps of its sweep were taken.
    swept: usize,
    /// The family whose turn is lowest goes next.
    turn: u64,
}

/// Which rules get more turns than the rest.
#[derive(Clone, Copy, Default)]
pub struct Favour {
    pub fixes: bool,
    /// Those that an example makes fire, beside which its variations set off many others.
    pub examples: bool,
}

#[derive(Default)]
pub struct Pool {
    favour: Favour,
    families: BTreeMap<Arc<str>, Family>,
    /// The turn at which a new family joins.
    turn: u64,
}

impl Pool {
    pub fn new(favour: Favour) -> Self {
        Self { favour, ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.families.is_empty()
    }

    fn family(&mut self, rule: &Arc<str>) -> &mut Family {
        self.families
            .entry(Arc::clone(rule))
            .or_insert_with(|| Family { turn: self.turn, ..Family::default() })
    }

    /// Keeps a program for a rule if it is a plainer way to make that fire, or a new one. Says if the message is new.
    pub fn offer(&mut self, candidate: &Candidate, said: &Diagnostic) -> bool {
        if self.families.len() >= MOST_RULES && !self.families.contains_key(said.rule.as_str()) {
            return false;
        }
        let rule: Arc<str> = said.rule.as_str().into();
        let family = self.family(&rule);
        let parent =
            || Parent { line: said.line, rule: Some(Arc::clone(&rule)), ..Parent::of(candidate.text) };
        let known = family.messages.get(&said.message).map(|kept| kept.text.len());
        let is_new_message = known.is_none() && family.messages.len() < MOST_MESSAGES;
        if is_new_message || known > Some(candidate.text.len()) {
            family.messages.insert(said.message.clone(), parent());
        }
        // An example may have come under options that withheld its fix.
        family.has_fix |= said.fixable;
        let (is_whole, survived) = (said.fixable || !family.has_fix, family.survived.len());
        if is_whole && candidate.aim == Some(&said.rule) {
            family.survived.extend(candidate.changes.iter().map(|change| change.name));
        }
        if is_whole && candidate.descent != Descent::Variation {
            family.options.extend(candidate.options.iter().map(|option| (option.clone(), None)));
        }
        if family.survived.len() > survived {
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
        keep(&mut self.family(&"".into()).variations, Parent::of(text), MOST_WITHOUT_A_RULE);
    }

    /// Learns which parts and options a rule needs, from whether a variation of its program made it fire.
    pub fn note_outcome(&mut self, rule: &str, changes: &[Change], options: &[String], said: &[Diagnostic]) {
        let Some(family) = self.families.get_mut(rule) else { return };
        let has_fired = said.iter().any(|said| said.rule == rule && (said.fixable || !family.has_fix));
        let note =
            |silences: &mut Silences| *silences = silences.filter(|_| !has_fired).map(|count| count + 1);
        if has_fired || (changes.len() == 1 && family.has_fired_under(options)) {
            for part in changes.iter().filter_map(|change| change.part.as_ref()) {
                if family.parts.len() < MOST_PARTS || family.parts.contains_key(part) {
                    note(family.parts.entry(part.clone()).or_insert(Some(0)));
                }
            }
        }
        for option in options {
            note(family.options.entry(option.clone()).or_insert(Some(0)));
        }
    }

    /// A rule whose variations keep failing in a known way is varied less.
    pub fn note_repeat(&mut self, rule: &str) {
        if let Some(family) = self.families.get_mut(rule) {
            family.repeats = family.repeats.saturating_add(1);
        }
    }

    /// The rules that can fire under `options` take turns, however seldom each fires by chance.
    pub fn draw(&mut self, count: usize, options: &[String], random: &mut Source) -> Vec<Parent> {
        let has_choice = self.families.values().any(|family| family.can_fire(options));
        let mut families: Vec<&mut Family> =
            self.families.values_mut().filter(|family| !has_choice || family.can_fire(options)).collect();
        let mut line: BinaryHeap<_> =
            families.iter().map(|family| family.turn).zip(0_usize..).map(Reverse).collect();
        let mut parents = Vec::new();
        while parents.len() < count
            && let Some(Reverse((turn, place))) = line.pop()
        {
            let family = &mut *families[place];
            parents.push(family.draw(options, random));
            (self.turn, family.turn) = (self.turn.max(turn), turn + family.wait(self.favour));
            line.push(Reverse((family.turn, place)));
        }
        parents
    }
}

impl Family {
    fn has_fired_under(&self, options: &[String]) -> bool {
        options.iter().all(|option| self.options.get(option) == Some(&None))
    }

    fn can_fire(&self, options: &[String]) -> bool {
        options.iter().all(|option| self.options.get(option).copied().flatten() < Some(ENOUGH_FOR_AN_OPTION))
    }

    fn draw(&mut self, options: &[String], random: &mut Source) -> Parent {
        if let Some((_, seed)) = self.seeds.first()
            && self.swept < LONGEST_SWEEP
            && self.has_fired_under(options)
            && random.flip(SWEEPING)
        {
            self.swept += 1;
            return Parent { step: Some(self.swept - 1), ..seed.clone() };
        }
        let ways = self.messages.len();
        let weights = [
            4 * self.seeds.len().min(1),
            (2 * ways.saturating_sub(1)).min(4),
            2 * self.variations.len().min(1),
        ];
        let parent = match random.weighted(&weights.map(|weight| weight as u32)) {
            0 => &random.pick(&self.seeds).1,
            1 => *random.pick(&self.messages.values().collect::<Vec<_>>()),
            _ => random.pick(&self.variations),
        };
        let needed = self.parts.iter().filter(|&(_, &silences)| silences >= Some(ENOUGH_FOR_A_PART));
        Parent { needed: needed.map(|(part, _)| part.clone()).collect(), ..parent.clone() }
    }

    /// Until its next turn.
    fn wait(&self, favour: Favour) -> u64 {
        let worth = match self.seeds.first() {
            None => self.variations.len() as u64,
            Some((Descent::Example, _)) if favour.examples => 50,
            Some((Descent::Example, _)) => 3,
            Some(_) => 1,
        };
        let worth = if favour.fixes && self.has_fix { 12 * worth } else { worth };
        1000 * (8 + u64::from(self.repeats)) / worth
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

    fn said(rule: &str) -> Diagnostic {
        Diagnostic { rule: rule.into(), message: String::new(), line: 1, fixable: false }
    }

    fn change(name: &'static str, text: &str) -> [Change; 1] {
        [Change { name, part: Some(Part { way: name, text: text.into() }) }]
    }

    fn offer(pool: &mut Pool, text: &str, descent: Descent, rule: &str, changes: &[Change]) {
        pool.offer(
            &Candidate { text: &text.into(), descent, aim: Some(rule), changes, options: &[] },
            &said(rule),
        );
    }

    fn drawn(pool: &mut Pool, options: &[String], text: &str) -> usize {
        let parents = pool.draw(600, options, &mut Source::random(1));
        parents.iter().filter(|parent| &*parent.text == text).count()
    }

    #[test]
    fn a_rare_rule_gets_as_many_turns_as_a_common_one_until_it_repeats_a_failure() {
        let mut pool = Pool::default();
        (0..500).for_each(|number| offer(&mut pool, &format!("common{number}"), Descent::Example, "A", &[]));
        offer(&mut pool, "rare", Descent::Example, "B", &[]);
        assert_eq!(drawn(&mut pool, &[], "rare"), 300);
        (0..32).for_each(|_| pool.note_repeat("B"));
        assert_eq!(drawn(&mut pool, &[], "rare"), 100);
    }

    #[test]
    fn a_variation_is_kept_only_for_a_change_that_the_rule_had_not_survived() {
        let mut pool = Pool::default();
        offer(&mut pool, "example", Descent::Example, "A", &[]);
        offer(&mut pool, "first", Descent::Variation, "A", &change("scope", "a"));
        offer(&mut pool, "second", Descent::Variation, "A", &change("scope", "b"));
        assert_eq!((drawn(&mut pool, &[], "first") > 0, drawn(&mut pool, &[], "second")), (true, 0));
    }

    #[test]
    fn the_shortest_program_of_each_message_is_kept() {
        let mut pool = Pool::default();
        offer(&mut pool, "a", Descent::Example, "A", &[]);
        for (text, is_new) in [("longer", true), ("short", false), ("longest", false)] {
            let candidate = Candidate {
                text: &text.into(),
                descent: Descent::Generated,
                aim: None,
                changes: &[],
                options: &[],
            };
            assert_eq!(pool.offer(&candidate, &Diagnostic { message: "other".into(), ..said("A") }), is_new);
        }
        assert_eq!(
            ["longer", "short", "longest"].map(|text| drawn(&mut pool, &[], text) > 0),
            [false, true, false]
        );
    }

    #[test]
    fn a_part_or_an_option_that_always_silences_a_rule_is_left_alone() {
        let (mut pool, off) = (Pool::default(), ["rules=B".to_owned()]);
        offer(&mut pool, "a", Descent::Example, "A", &[]);
        pool.note_outcome("A", &change("hole", "free"), &[], &[said("A")]);
        for text in ["free", "needed"].repeat(3) {
            pool.note_outcome("A", &change("hole", text), &[], &[]);
            pool.note_outcome("A", &change("hole", "not to blame"), &off, &[]);
        }
        // A sweep tries every hole, whatever is known of it.
        let parents = pool.draw(50, &[], &mut Source::random(1));
        let needed = parents.into_iter().find(|parent| parent.step.is_none()).unwrap().needed;
        assert_eq!(needed.iter().map(|part| &*part.text).collect::<Vec<_>>(), ["needed"]);
        offer(&mut pool, "b", Descent::Example, "B", &[]);
        assert_eq!(drawn(&mut pool, &off, "a"), 0);
    }
}
