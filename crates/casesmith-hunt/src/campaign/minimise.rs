//! Turns one failing program into a confirmed, minimal case.
//!
//! It shrinks the choice sequence, then the text, both under the failure's signature. A shape of difference
//! depends on the code around the bug, so a last pass accepts its variants: they meet in one smallest case.
//! That pass comes last because a case that is already minimal seldom holds a second bug to slip into.

use std::collections::{BTreeMap, BTreeSet};

use casesmith_choice::{Source, Subject, Verdict, shrink};
use casesmith_pygen::{FeatureSet, Kind, Options, generate};

use super::explore::{Hit, Origin};
use super::oracle::Oracle;
use super::roster::Roster;
use crate::clock::Clock;
use crate::plausibility::{Burden, Oddity};
use crate::reduce::{self, Names};
use crate::tools::{Ask, Tool, qualified};
use crate::{Account, Error, Failure, Result};

/// The choice sequence is quick to lose whole statements, and the text reducer better at what is left.
const MOST_SHRINKS: usize = 120;
const MOST_SHRINKS_WITHOUT_TEXT: usize = 2000;
/// Most edits of a sequence give a program that was seen before, and so never reach the tool.
const BUILDS_PER_TEST: usize = 20;
const MOST_EDITS: usize = 4000;
const MOST_STEPS_OF_A_HANG: usize = 40;

pub struct Reduction {
    /// The place of the tool's track.
    pub track: usize,
    pub hit: Hit,
    /// Of the case that each known signature has. A case that is no better needs no script.
    pub known: BTreeMap<String, Burden>,
    /// Whether to report it even if there is no time to reduce it.
    pub is_novel: bool,
    pub tool_hangs: bool,
}

pub enum Outcome {
    Case(Box<Case>),
    /// Time ran out, and this is the smallest so far.
    Unfinished(Box<Hit>),
    /// It did not happen again.
    Unconfirmed,
    /// A tool that this one calls has it too.
    Inherited,
}

pub struct Case {
    pub program: Vec<u8>,
    pub failure: Failure,
    pub signature: String,
    pub aliases: BTreeSet<String>,
    /// `None` if the folder has as small a case already.
    pub repro: Option<String>,
    pub account: Account,
    pub is_minimal: bool,
}

pub struct Minimised {
    pub outcome: Outcome,
    /// The features that were left when the choice sequence had been shrunk.
    pub features: FeatureSet,
    pub slips: Vec<Hit>,
    pub runs: usize,
}

impl Reduction {
    pub fn run(&self, roster: &Roster, clock: &Clock) -> Result<Minimised> {
        let tool = roster.get(&self.hit.failure.tool).map_or_else(|| roster.compiler(), Ok)?;
        let mut oracle = Oracle::new(tool, self.hit.program.clone(), self.hit.failure.clone());
        oracle.is_hasty = self.tool_hangs;
        let mut features = FeatureSet::EMPTY;
        let outcome = match self.reduce(tool, roster, &mut oracle, clock, &mut features) {
            Err(error) if error.is_interruption() => self.unfinished(&oracle),
            outcome => outcome?,
        };
        Ok(Minimised { outcome, features, runs: oracle.runs, slips: oracle.slips.into_values().collect() })
    }

    fn reduce(
        &self,
        tool: &Tool,
        roster: &Roster,
        oracle: &mut Oracle,
        clock: &Clock,
        features: &mut FeatureSet,
    ) -> Result<Outcome> {
        if clock.is_over() {
            return self.conclude(tool, roster, oracle, Vec::new(), false);
        }
        if !oracle.happens_again()? {
            return Ok(Outcome::Unconfirmed);
        }
        if is_inherited(tool, roster, oracle)? {
            return Ok(Outcome::Inherited);
        }
        // In bulk, the text of a short program falls in fewer runs of the tool than its choices do.
        let is_quick = oracle.batch_size() > 1 && oracle.program.len() <= reduce::SHORT_TEXT;
        // A difference lies in one statement, and the text comes down to that in far fewer runs. So does a
        // hostile program's crash.
        let origin =
            self.hit.origin.as_ref().filter(|_| !tool.spec.is_a_difference() && !tool.spec.is_hostile());
        if let Some(origin) = origin.filter(|_| !is_quick || !may_edit(&oracle.failure)) {
            *features = shrink_choices(origin, oracle, clock)?;
        }
        let signatures = reduce_text(oracle, clock)?;
        self.conclude(tool, roster, oracle, signatures, !clock.is_over())
    }

    fn unfinished(&self, oracle: &Oracle) -> Outcome {
        // A hang shrinks under a short limit, so the smallest so far may be only slow.
        if self.hit.failure.is_hang() {
            return Outcome::Unfinished(Box::new(self.hit.clone()));
        }
        let (program, failure) = (oracle.program.clone(), oracle.failure.clone());
        Outcome::Unfinished(Box::new(Hit { failure, program, origin: None, features: self.hit.features }))
    }

    fn conclude(
        &self,
        tool: &Tool,
        roster: &Roster,
        oracle: &mut Oracle,
        signatures: Vec<String>,
        is_minimal: bool,
    ) -> Result<Outcome> {
        if !is_minimal && !self.is_novel {
            return Ok(self.unfinished(oracle));
        }
        let (program, failure) = (oracle.program.clone(), oracle.failure.clone());
        if is_inherited(tool, roster, oracle)? {
            return Ok(Outcome::Inherited);
        }
        let is_explained = is_minimal && !failure.exact && failure.setup.kind != Kind::Invalid;
        let (signature, aliases) = match failure.causes.first().filter(|_| is_explained) {
            Some(cause) => {
                (cause.clone(), signatures.iter().map(|signature| qualified(signature, cause)).collect())
            }
            None => (failure.signature.clone(), signatures.into_iter().collect()),
        };
        let (mut repro, mut account) = (None, Account::default());
        if self.known.get(&signature).is_none_or(|&known| Burden::of(&program, failure.setup.kind) <= known) {
            let script = tool.repro(&failure, &program)?;
            if tool.repro_status(&script, &failure.setup)? != Some(1) {
                if failure.property == "crash" {
                    tool.ensure_usable()?;
                }
                // A case that was cut short may be only slow, where the first program hangs.
                let has_fallback = !is_minimal && program != self.hit.program;
                return Ok(if has_fallback {
                    Outcome::Unfinished(Box::new(self.hit.clone()))
                } else {
                    Outcome::Unconfirmed
                });
            }
            (repro, account) = (Some(script), tool.account(&failure, &program));
        }
        Ok(Outcome::Case(Box::new(Case { program, failure, signature, aliases, repro, account, is_minimal })))
    }
}

/// If so, the tool that is called gets the failure, since its own programs may never show it.
fn is_inherited(tool: &Tool, roster: &Roster, oracle: &mut Oracle) -> Result<bool> {
    let own = &oracle.failure;
    for called in tool.description.relies_on.iter().filter_map(|name| roster.get(name)) {
        let setup = called.default_setup(own.setup.kind, own.setup.target);
        let theirs = called.check_one(&setup, &oracle.program, Ask::default())?.into_own_failure();
        let explains = |theirs: &Failure| match theirs.property.as_str() {
            "crash" => theirs.signature == own.signature,
            "refusal" => own.property != "crash",
            _ => theirs.family == own.family,
        };
        if let Some(failure) = theirs.filter(explains) {
            let hit =
                Hit { failure, program: oracle.program.clone(), origin: None, features: FeatureSet::EMPTY };
            oracle.slips.insert(called.spec.name.clone(), hit);
            return Ok(true);
        }
    }
    Ok(false)
}

/// Returns the features of the smallest program.
fn shrink_choices(origin: &Origin, oracle: &mut Oracle, clock: &Clock) -> Result<FeatureSet> {
    let is_all_there_is = !may_edit(&oracle.failure);
    let tests_left =
        if is_all_there_is { MOST_SHRINKS_WITHOUT_TEXT } else { MOST_SHRINKS * oracle.batch_size().min(4) };
    let builds_left = tests_left * BUILDS_PER_TEST;
    let mut subject =
        Choices { options: &origin.options, oracle, clock, tests_left, builds_left, error: None };
    let shrunk = shrink(&origin.sequence, &mut subject);
    if let Some(error) = subject.error {
        return Err(error);
    }
    let Some(shrunk) = shrunk else { return Ok(FeatureSet::EMPTY) };
    oracle.adopt(&shrunk.case);
    Ok(generate(&mut Source::replay(&shrunk.sequence), &origin.options).features)
}

struct Choices<'a, 'tool> {
    options: &'a Options,
    oracle: &'a mut Oracle<'tool>,
    clock: &'a Clock,
    tests_left: usize,
    builds_left: usize,
    error: Option<Error>,
}

impl Subject for Choices<'_, '_> {
    type Case = Vec<u8>;

    fn build(&mut self, source: &mut Source) -> Option<Vec<u8>> {
        self.builds_left = self.builds_left.checked_sub(1)?;
        Some(generate(source, self.options).into_bytes())
    }

    fn test(&mut self, cases: &[Vec<u8>]) -> Verdict {
        if self.tests_left == 0 || self.clock.is_over() || self.oracle.steps() > MOST_STEPS_OF_A_HANG / 2 {
            return Verdict::Stop;
        }
        self.tests_left = self.tests_left.saturating_sub(cases.len());
        match self.oracle.test(&cases.iter().map(Vec::as_slice).collect::<Vec<_>>()) {
            Ok(verdicts) => {
                verdicts.iter().position(|&shows| shows).map_or(Verdict::NoneInteresting, Verdict::First)
            }
            Err(error) => {
                self.error = Some(error);
                Verdict::Stop
            }
        }
    }

    fn batch_size(&self) -> usize {
        self.oracle.batch_size()
    }

    fn size(&self, case: &Vec<u8>) -> usize {
        case.len()
    }
}

/// Returns the signatures that the failure had on the way.
fn reduce_text(oracle: &mut Oracle, clock: &Clock) -> Result<Vec<String>> {
    let mut signatures = vec![oracle.failure.signature.clone()];
    oracle.drop_needless_options(clock)?;
    if may_edit(&oracle.failure) && !tidy(oracle, clock)? {
        edit(oracle, clock)?;
        oracle.is_lenient = !oracle.failure.exact && !clock.is_over();
        edit(oracle, clock)?;
        oracle.drop_needless_options(clock)?;
    }
    if oracle.failure.is_hang() && !clock.is_over() {
        oracle.confirm_hang(clock)?;
    }
    signatures.push(oracle.failure.signature.clone());
    Ok(signatures)
}

/// Reduces a realistic program to one that still reads as a person's. False if its bug needs an oddity, or
/// it is no such program.
fn tidy(oracle: &mut Oracle, clock: &Clock) -> Result<bool> {
    if !oracle.failure.stays_tidy() {
        return Ok(false);
    }
    oracle.is_tidy = true;
    oracle.lay_out()?;
    edit(oracle, clock)?;
    oracle.lay_out()?;
    oracle.drop_needless_options(clock)?;
    oracle.is_tidy = false;
    Ok(oracle.failure.setup.kind == Kind::Hostile || Oddity::of(&oracle.program).is_none())
}

/// An edit of the text could make a program on which two interpreters may fairly differ.
fn may_edit(failure: &Failure) -> bool {
    failure.property != "execution"
}

fn edit(oracle: &mut Oracle, clock: &Clock) -> Result<()> {
    let settings = reduce::Settings {
        most_tests: Some(MOST_EDITS * oracle.batch_size().min(4)),
        deadline: None,
        names: Names::Letters,
        is_tidy: oracle.is_tidy,
    };
    let (start, size) = (oracle.program.clone(), oracle.batch_size());
    let reduced = reduce::reduce_in_batches(&start, settings, size, |candidates| {
        if clock.is_over() || oracle.steps() > MOST_STEPS_OF_A_HANG {
            return Ok(vec![false; candidates.len()]);
        }
        oracle.test(&candidates.iter().map(AsRef::as_ref).collect::<Vec<&[u8]>>())
    })?;
    oracle.adopt(&reduced.source);
    Ok(())
}
