//! Tells the shrinkers whether a candidate still shows the bug, and notes the other bugs that they run into.

use std::collections::BTreeMap;

use casesmith_pygen::FeatureSet;
use rustc_hash::FxHashMap;

use super::explore::Hit;
use crate::clock::Clock;
use crate::plausibility::Oddity;
use crate::tools::{Ask, Tool, Verdict};
use crate::{Failure, Result, Setup};

/// Starting a native tool costs as much as this many candidates, most of which the gate refuses.
const BULK: usize = 128;

pub struct Oracle<'a> {
    tool: &'a Tool,
    /// The smallest program so far.
    pub program: Vec<u8>,
    pub failure: Failure,
    /// Whether a variant of the failure will do.
    pub is_lenient: bool,
    /// Whether a candidate must bind the names that the program does.
    pub is_tidy: bool,
    /// Whether the tool is known to hang, so that candidates get its short time limit.
    pub is_hasty: bool,
    verdicts: FxHashMap<Vec<u8>, Option<Failure>>,
    /// The programs that were accepted, the first first. Kept for hangs only.
    steps: Vec<Vec<u8>>,
    /// The smallest program of each other bug.
    pub slips: BTreeMap<String, Hit>,
    /// How many programs the tool was run on.
    pub runs: usize,
}

impl<'a> Oracle<'a> {
    pub fn new(tool: &'a Tool, program: Vec<u8>, failure: Failure) -> Self {
        let (verdicts, slips, steps) = (FxHashMap::default(), BTreeMap::new(), vec![program.clone()]);
        Self {
            tool,
            program,
            failure,
            is_lenient: false,
            is_tidy: false,
            is_hasty: false,
            verdicts,
            steps,
            slips,
            runs: 0,
        }
    }

    /// How many candidates are best tried at once.
    pub fn batch_size(&self) -> usize {
        if self.tool.description.takes_batches && !self.ends_the_tool() { BULK } else { 1 }
    }

    fn ends_the_tool(&self) -> bool {
        let has = |words| self.failure.signature.contains(words);
        let is_fatal = has("killed by") || (self.tool.description.panic_ends_batch && has("panic"));
        self.failure.is_hang() || (is_fatal && self.failure.property == "crash")
    }

    pub fn steps(&self) -> usize {
        self.steps.len()
    }

    /// Whether the bug shows a second time, under the full time limit.
    pub fn happens_again(&mut self) -> Result<bool> {
        let ask = Ask { time: None, ..self.ask() };
        let failure = self.tool.check_one(&self.failure.setup, &self.program, ask)?.into_own_failure();
        let happens = failure.as_ref().is_some_and(|failure| self.accepts(failure));
        // A failure that waited in the folder has lost these.
        self.failure.unbound = failure.as_ref().map(|failure| failure.unbound.clone()).unwrap_or_default();
        self.verdicts.insert(self.program.clone(), failure);
        Ok(happens)
    }

    pub fn test(&mut self, candidates: &[&[u8]]) -> Result<Vec<bool>> {
        // A case that needed no oddity must not gain one, however many bytes that would save.
        let worst = Oddity::severity_in(&self.program);
        let is_open = |program: &&[u8]| {
            !self.verdicts.contains_key(*program) && Oddity::severity_in(program) <= worst.max(1)
        };
        let unknown: Vec<&[u8]> = candidates.iter().copied().filter(is_open).collect();
        let checked = self.tool.check(&self.failure.setup, &unknown, self.ask())?;
        for (program, checked) in unknown.into_iter().zip(checked) {
            self.runs += usize::from(!matches!(checked.verdict, Verdict::Invalid));
            let failure = checked.verdict.into_own_failure();
            if let Some(other) = &failure {
                self.note_slip(program, other);
            }
            self.verdicts.insert(program.to_vec(), failure);
        }
        let verdicts: Vec<bool> = candidates.iter().map(|program| self.shows_the_bug(program)).collect();
        if let Some(first) = verdicts.iter().position(|&shows| shows).filter(|_| self.failure.is_hang()) {
            self.steps.push(candidates[first].to_vec());
        }
        Ok(verdicts)
    }

    /// Takes a program that [`Self::test`] accepted as the best so far.
    pub fn adopt(&mut self, program: &[u8]) {
        if let Some(Some(failure)) = self.verdicts.get(program) {
            (self.program, self.failure) = (program.to_vec(), failure.clone());
        }
    }

    /// Gives the program the usual layout, unless the bug needs another.
    pub fn lay_out(&mut self) -> Result<()> {
        let laid_out = self.tool.laid_out(&self.program)?;
        if self.test(&[&laid_out])?[0] {
            self.adopt(&laid_out);
        }
        Ok(())
    }

    /// Goes back to the tool's default for each option that the bug does not need.
    pub fn drop_needless_options(&mut self, clock: &Clock) -> Result<()> {
        let drawn = self
            .failure
            .setup
            .options
            .keys()
            .filter(|&name| self.tool.description.options.contains_key(name));
        let names: Vec<Option<String>> = drawn.cloned().map(Some).collect();
        for name in self.failure.setup.then.iter().map(|_| None).chain(names).collect::<Vec<_>>() {
            if clock.is_over() {
                break;
            }
            let mut simpler: Setup = self.failure.setup.clone();
            match name {
                Some(name) => drop(simpler.options.shift_remove(&name)),
                None => simpler.then = None,
            }
            let failure = self.tool.check_one(&simpler, &self.program, self.ask())?.into_own_failure();
            if let Some(failure) = failure.filter(|failure| self.accepts(failure)) {
                self.failure = failure;
                self.verdicts.clear();
            }
        }
        Ok(())
    }

    /// Backs up to the smallest step that hangs for the whole limit, and not only for the short one.
    pub fn confirm_hang(&mut self, clock: &Clock) -> Result<()> {
        self.steps.push(self.program.clone());
        self.steps.dedup();
        let (mut hangs, mut finishes) = (0, self.steps.len());
        // An endless loop is the likeliest, so the smallest is tried first.
        let mut next = finishes - 1;
        while next > hangs && (next + 1 == self.steps.len() || !clock.is_over()) {
            let failure = self
                .tool
                .check_one(&self.failure.setup, &self.steps[next], Ask::default())?
                .into_own_failure();
            match failure.filter(Failure::is_hang) {
                Some(failure) => (hangs, self.failure) = (next, failure),
                None => finishes = next,
            }
            next = hangs.midpoint(finishes);
        }
        self.program = self.steps.swap_remove(hangs);
        Ok(())
    }

    fn ask(&self) -> Ask<'_> {
        let time = (self.is_hasty || self.failure.is_hang()).then(|| self.tool.short_limit());
        Ask { last: Some(&self.failure.property), time, may_die: self.ends_the_tool(), ..Ask::default() }
    }

    fn accepts(&self, other: &Failure) -> bool {
        if self.is_lenient { self.failure.is_like(other) } else { self.failure.signature == other.signature }
    }

    fn shows_the_bug(&self, program: &[u8]) -> bool {
        let is_plausible = |other: &Failure| {
            !self.is_tidy || other.unbound.iter().all(|name| self.failure.unbound.contains(name))
        };
        let failure = self.verdicts.get(program).and_then(Option::as_ref);
        failure.is_some_and(|other| self.accepts(other) && is_plausible(other))
    }

    fn note_slip(&mut self, program: &[u8], other: &Failure) {
        let is_another_bug =
            other.signature != self.failure.signature && (other.exact || other.family != self.failure.family);
        if is_another_bug
            && self.slips.get(&other.signature).is_none_or(|known| program.len() < known.program.len())
        {
            let hit = Hit {
                failure: other.clone(),
                program: program.to_vec(),
                origin: None,
                features: FeatureSet::EMPTY,
            };
            self.slips.insert(other.signature.clone(), hit);
        }
    }
}
