//! All that a hunt knows about one tool, and what it makes of each result.

use std::time::{SystemTime, UNIX_EPOCH};

use casesmith_pygen::FeatureSet;

use super::explore::{Explored, Hit};
use super::minimise::{Case, Minimised, Outcome, Reduction};
use super::recheck::may_run;
use super::roster::Roster;
use super::steering::Steering;
use super::triage::Triage;
use super::{Progress, Reach, Settings};
use crate::folder::{Store, Waiting};
use crate::tools::Tool;
use crate::{Baseline, Failure, Finding, Result};

/// A tool's share of the time halves after this many seconds without a new finding, down to a floor.
const PATIENCE: f64 = 10.0;
const LEAST_WEIGHT: f64 = 0.1;

/// Seconds of the jobs' time: measured, or in a repeatable hunt reckoned from the tool's stated cost.
#[derive(Default)]
pub struct Spent {
    pub exploring: f64,
    pub tracing: f64,
    pub reducing: f64,
    /// Since the last new finding.
    dry: f64,
    /// All of it, divided by the weight that the tool had at the time. The tool with the least goes next.
    pub weighted: f64,
}

pub struct Track<'a> {
    pub tool: &'a Tool,
    /// 1 for most tools, less for one of a set, and 0 for one that is not being hunted.
    pub share: f64,
    pub progress: Progress,
    pub spent: Spent,
    pub batches: u32,
    pub is_tracing: bool,
    pub triage: Triage,
    /// Failures of earlier runs that this hunt may not run. They go back to the folder untouched.
    pub held_back: Vec<Waiting>,
    pub steering: Steering,
    /// Of the runs before this one.
    pub earlier_reach: Reach,
}

impl<'a> Track<'a> {
    pub fn resume(
        tool: &'a Tool,
        share: f64,
        roster: &Roster,
        settings: &Settings,
        store: &mut Store,
    ) -> Self {
        let state = store.state.tools.entry(tool.spec.name.clone()).or_default();
        state.versions.clone_from(&tool.description.versions);
        let progress = Progress {
            tool: tool.spec.name.clone(),
            role: tool.description.role,
            programs: 0,
            skipped: 0,
            seconds: 0.0,
            findings: 0,
            waiting: 0,
            unconfirmed: 0,
            inherited: 0,
            crowded_out: 0,
            unjudged: 0,
            reach: Reach::default(),
        };
        let (waiting, held_back): (Vec<_>, Vec<_>) = state
            .waiting
            .iter()
            .cloned()
            .partition(|waiting| may_run(&waiting.failure.setup, roster, settings));
        let (triage, steering) = (Triage::resume(waiting), Steering::resume(state.avoided.clone()));
        let (spent, earlier_reach) = (Spent::default(), state.reach.clone());
        Self {
            tool,
            share,
            progress,
            spent,
            batches: 0,
            is_tracing: false,
            triage,
            held_back,
            steering,
            earlier_reach,
        }
    }

    pub fn name(&self) -> &'a str {
        &self.tool.spec.name
    }

    pub fn hangs(&self, store: &Store) -> bool {
        store.of_tool(self.name()).any(|finding| finding.property == Failure::HANG)
            || self.triage.has_a_hang()
    }

    /// Books time, or with a negative number takes back an estimate.
    pub fn charge(&mut self, seconds: f64) {
        let weight = self.share.max(LEAST_WEIGHT) * (LEAST_WEIGHT + 1.0 / (1.0 + self.spent.dry / PATIENCE));
        self.spent.weighted += seconds / weight;
        self.spent.dry = (self.spent.dry + seconds).max(0.0);
    }

    /// Whether a hit is surely not a variant of a known bug, or of one that is being reduced.
    pub fn is_novel(&self, hit: &Hit, store: &Store, baseline: &Baseline) -> bool {
        let failure = &hit.failure;
        if store.find(self.name(), failure.spellings()).is_some() {
            return false;
        }
        let prefix = format!("{}:", failure.property);
        let is_related = |signature: &String| signature.starts_with(&prefix);
        failure.exact
            || !(store.of_tool(self.name()).flat_map(Finding::signatures).any(is_related)
                || baseline.signatures_of(self.name()).any(is_related)
                || self.triage.running().any(|other| other.failure.property == failure.property))
    }

    /// A hang takes as long to reduce as ten other failures, so it waits its turn unless it is all there is.
    pub fn is_urgent(&self, hit: &Hit, store: &Store, baseline: &Baseline) -> bool {
        let has_others = || store.of_tool(self.name()).any(|finding| !baseline.has(finding));
        self.is_novel(hit, store, baseline) && !(hit.failure.is_hang() && has_others())
    }

    /// Urgent hits first. Then those that no known cause could explain, the commonest and smallest first.
    pub fn next_hit(&self, store: &Store, baseline: &Baseline) -> Option<&Hit> {
        let avoided: FeatureSet = self.steering.avoided.keys().copied().collect();
        self.triage.best(|hit, count| {
            let has_known_cause = store.find(self.name(), hit.failure.causes.iter().cloned()).is_some();
            let is_suspect = has_known_cause || !(hit.features & avoided).is_empty();
            (
                !self.is_urgent(hit, store, baseline),
                hit.failure.is_hang(),
                is_suspect,
                hit.program.len() as u64 / count.clamp(1, 8),
            )
        })
    }

    pub fn take_in_batch(&mut self, explored: Explored, store: &mut Store) {
        self.progress.programs += explored.checked.len() as u64;
        self.progress.skipped += explored.skipped;
        self.progress.unjudged += explored.unjudged.len() as u64;
        self.steering.note_checked(&explored.checked);
        explored.hits.into_iter().for_each(|hit| self.take_in_hit(hit, 1, store));
    }

    /// `count` is 0 for a program that a reduction made.
    pub fn take_in_hit(&mut self, hit: Hit, count: u64, store: &mut Store) {
        let is_hang = hit.failure.is_hang();
        if let Some(place) = store.find(self.name(), hit.failure.spellings()) {
            store.count(place, count, []);
            let finding = &store.findings()[place];
            self.steering.note_hit(&finding.signature, hit.features, is_hang);
            if hit.burden() < finding.burden() && !is_hang && !self.triage.is_worn(&hit.failure.signature) {
                self.triage.add(hit, 0);
            }
        } else if self.triage.is_dismissed(&hit.failure.signature) {
            self.steering.note_hit(&hit.failure.signature, hit.features, is_hang);
        } else if count > 0 || !self.triage.is_worn(&hit.failure.signature) {
            self.triage.add(hit, count.max(1));
        }
    }

    /// Returns the place of the finding, if it is a new one.
    pub fn take_in_reduction(
        &mut self,
        reduction: &Reduction,
        result: Minimised,
        hunted: f64,
        store: &mut Store,
    ) -> Result<Option<usize>> {
        let first = &reduction.hit.failure;
        let (count, before) = (self.triage.finish(&first.signature), store.findings().len());
        match result.outcome {
            Outcome::Case(case) => {
                let place = self.record(*case, &reduction.hit, count, hunted, store)?;
                let signature = &store.findings()[place].signature;
                self.steering.note_suspects(signature, result.features);
                self.steering.note_hit(signature, reduction.hit.features, first.is_hang());
            }
            Outcome::Unfinished(hit) => self.triage.add(*hit, count),
            Outcome::Unconfirmed => {
                self.progress.unconfirmed += 1;
                self.triage.dismiss(&first.signature);
            }
            Outcome::Inherited => {
                self.progress.inherited += 1;
                self.triage.dismiss(&first.signature);
            }
        }
        let name = self.name();
        let is_settled = |hit: &Hit| {
            let known = store.find(name, hit.failure.spellings()).map(|place| &store.findings()[place]);
            known.is_some_and(|finding| finding.reduced && finding.burden() <= hit.burden())
        };
        for (hit, count) in self.triage.take_known(is_settled) {
            self.take_in_hit(hit, count, store);
        }
        result.slips.into_iter().for_each(|slip| self.take_in_hit(slip, 0, store));
        let is_new = store.findings().len() > before;
        if is_new {
            self.spent.dry = 0.0;
        }
        Ok(is_new.then_some(before))
    }

    fn record(
        &mut self,
        case: Case,
        first: &Hit,
        count: u64,
        hunted: f64,
        store: &mut Store,
    ) -> Result<usize> {
        let Case { program, failure, signature, mut aliases, repro, account, is_minimal } = case;
        // A finding that an earlier run had no time to reduce keeps its name.
        let unreduced = store
            .find(self.name(), first.failure.spellings())
            .filter(|&place| !store.findings()[place].reduced);
        let known = unreduced.or_else(|| store.find(self.name(), [signature.clone()]));
        let is_twin = |finding: &Finding| {
            finding.tool == failure.tool && !failure.exact && finding.resembles(&signature, &program)
        };
        let known = known.or_else(|| store.findings().iter().position(is_twin));
        aliases.remove(&signature);
        if !is_minimal {
            self.triage.add(
                Hit {
                    failure: failure.clone(),
                    program: program.clone(),
                    origin: None,
                    features: first.features,
                },
                0,
            );
        }
        if let (Some(place), None) = (known, &repro) {
            store.count(place, count, aliases);
            return Ok(place);
        }
        let mut finding = Finding {
            tool: failure.tool,
            property: failure.property,
            signature,
            summary: failure.summary,
            rank: failure.rank,
            count,
            found_at: SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |time| time.as_secs()),
            found_after: (hunted * 10.0).round() / 10.0,
            versions: self.tool.description.versions.clone(),
            detail: failure.detail,
            reduced: is_minimal,
            exact: Some(failure.exact),
            limits: None,
            files: Vec::new(),
            written: None,
            account,
            releases: None,
            aliases,
            setup: failure.setup,
            spec: self.tool.spec.clone(),
            case: program,
            repro: repro.unwrap_or_default(),
            folder: std::path::PathBuf::new(),
        };
        finding.limits = finding.depends_on_limits().then_some(self.tool.workshop.limits);
        match known {
            Some(place) => store.join(place, finding).map(|()| place),
            None => store.add(Finding { count: count.max(1), ..finding }),
        }
    }
}
