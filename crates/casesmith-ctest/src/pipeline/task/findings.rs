//! What the attempts on a function came to, and its tests.

use std::collections::BTreeMap;
use std::time::Instant;

use casesmith_cplan::api::Fact;
use casesmith_llvm::{BlockId, FunctionId};
use casesmith_symex::{Cut, CutReason};

use super::{Site, Task};
use crate::pipeline::attempt::{Attempt, EdgeSet, Purpose};
use crate::pipeline::triage;
use crate::pipeline::verdicts::Differences;
use crate::select::Selection;

const UNTRIED: &str = "the time ran out before some shapes were tried";

#[derive(Default)]
pub struct Findings {
    pub shapes: Vec<String>,
    pub paths: u64,
    pub is_incomplete: bool,
    pub cuts: BTreeMap<Cut, u64>,
    /// For a block that no passing path entered, a cut that may have kept them from it.
    pub obstacles: BTreeMap<(FunctionId, BlockId), Cut>,
    pub doubts: BTreeMap<Site, &'static str>,
    /// Beside those of the API model.
    pub facts: Vec<Fact>,
}

impl Findings {
    /// Records that a whole list of shapes was not explored.
    pub(super) fn leave_out(&mut self, reason: CutReason, detail: String) {
        self.is_incomplete = true;
        *self.cuts.entry(Cut { reason, detail, location: None }).or_default() += 1;
    }
}

pub struct Finished {
    pub function: FunctionId,
    pub selection: Selection,
    pub findings: Findings,
    /// The functions that the call may run.
    pub reach: Vec<FunctionId>,
    /// The edges that paths took on their way to an error.
    pub before_errors: EdgeSet,
    pub differences: Differences,
}

impl Task<'_> {
    /// Records how an attempt ended. `reason` is why any paths that still wait were left.
    pub(super) fn retire(&mut self, attempt: &Attempt, reason: CutReason) {
        let summary = attempt.exploration.summary();
        let restate = |cut: Cut| match (cut.reason, reason) {
            (CutReason::Time, CutReason::Paths) => {
                let detail = "the search had stopped finding new code; with --time it goes on".into();
                Cut { reason, detail, location: None }
            }
            _ => cut,
        };
        let findings = &mut self.findings;
        if !attempt.counts() {
            return;
        }
        if !findings.shapes.contains(&attempt.plan.shapes) {
            findings.shapes.push(attempt.plan.shapes.clone());
        }
        findings.paths += summary.paths;
        findings.is_incomplete |= !summary.complete;
        for (cut, count) in summary.cuts {
            *findings.cuts.entry(restate(cut)).or_default() += count;
        }
        for &function in self.reach.iter().filter(|_| !summary.complete) {
            let blocks =
                self.context.project.module()[function].body().map_or(0, |body| body.blocks.len() as u32);
            for block in (0..blocks).map(BlockId) {
                if !findings.obstacles.contains_key(&(function, block))
                    && let Some(cut) = attempt.exploration.why_not_reached(function, block)
                {
                    findings.obstacles.insert((function, block), restate(cut));
                }
            }
        }
    }

    /// The shapes that were never tried might have reached whatever is left.
    fn blame_the_time(&mut self) {
        if self.context.targets.failures(&self.reach, &self.covered).is_empty() {
            return;
        }
        let cut = Cut { reason: CutReason::Time, detail: UNTRIED.into(), location: None };
        self.findings.leave_out(cut.reason, cut.detail.clone());
        for &function in &self.reach {
            let blocks =
                self.context.project.module()[function].body().map_or(0, |body| body.blocks.len() as u32);
            for block in (0..blocks).map(BlockId) {
                self.findings.obstacles.entry((function, block)).or_insert_with(|| cut.clone());
            }
        }
    }

    pub fn finish(mut self, deadline: Instant) -> Finished {
        self.take_up_again();
        while let Some(attempt) = self.running.pop_front() {
            self.retire(&attempt, CutReason::Time);
        }
        if self.waiting.iter().any(|&(_, purpose)| purpose == Purpose::First) {
            self.findings.leave_out(CutReason::Time, UNTRIED.into());
        } else if self.waiting.iter().any(|&(_, purpose)| purpose == Purpose::Wider) {
            self.blame_the_time();
        }
        let held = self.held.into_keys().map(|site| (site, triage::GUESSED));
        self.findings.doubts.extend(held);
        self.findings.doubts.retain(|site, _| !self.errors.contains(site));
        let selection = self.selector.finish(self.context.solvers, Some(deadline));
        Finished {
            function: self.function,
            selection,
            findings: self.findings,
            reach: self.reach,
            before_errors: self.before_errors,
            differences: Differences::default(),
        }
    }
}
