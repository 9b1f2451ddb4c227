//! Runs one test against a mutant, in the executor.

use casesmith_cemit::case::Expected;
use casesmith_llvm::{BlockId, FunctionId};
use casesmith_symex::{CutReason, End, ErrorKind, Program, Stub};
use rustc_hash::FxHashSet;

use super::mutants::Mutant;
use super::sample::{Sample, Workshop};
use crate::concrete::{Finding, Scene};

/// The instructions that setting a run up counts as.
const STEPS_OF_A_START: u64 = 200;

/// A sample, with what its test would assert.
pub struct Trial {
    pub sample: Sample,
    findings: Vec<Finding>,
    stub_calls: Vec<(Stub, Vec<Option<Expected>>)>,
    pub blocks: FxHashSet<(FunctionId, BlockId)>,
}

#[derive(Clone, PartialEq)]
pub enum Verdict {
    Missed,
    /// The mutant has undefined behaviour, which a native run shows only under a sanitizer or by luck.
    Undefined(ErrorKind),
    /// It gives the assertion that fails, if that is on something that the original leaves unchanged.
    Caught(Option<String>),
}

impl Trial {
    pub fn new(workshop: &Workshop, sample: Sample) -> Self {
        let scene = workshop.scene(&sample);
        let (findings, stub_calls) = (scene.effects(), scene.stub_calls());
        let edges = workshop.program.edges();
        let blocks = sample
            .path
            .test_trace()
            .map(|edge| (edges[edge.index()].function, edges[edge.index()].to))
            .collect();
        Self { sample, findings, stub_calls, blocks }
    }

    /// About what one run costs, in instructions.
    pub fn effort(&self) -> u64 {
        self.sample.path.steps + STEPS_OF_A_START
    }

    pub fn runs(&self, mutant: &Mutant) -> bool {
        self.blocks.contains(&(mutant.site.function, mutant.site.block))
    }

    pub fn verdict(&self, workshop: &Workshop, mutant: &Program) -> Verdict {
        let Sample { plan, model, path: original, .. } = &self.sample;
        let Some(path) = workshop.replay(mutant, plan, model, original.steps) else { return Verdict::Missed };
        match &path.end {
            End::Error(fault) => match fault.kind {
                ErrorKind::NullDereference
                | ErrorKind::DivisionByZero
                | ErrorKind::Assertion
                | ErrorKind::Abort => Verdict::Caught(None),
                kind => Verdict::Undefined(kind),
            },
            End::Cut(cut) if matches!(cut.reason, CutReason::Steps | CutReason::CallDepth) => {
                Verdict::Caught(None)
            }
            End::Cut(_) => Verdict::Missed,
            End::Returned | End::Exited(_) => {
                let scene = Scene::new(&workshop.context, plan, &path, model);
                let findings = scene.effects();
                let holds = |ours: &Finding| findings.iter().any(|theirs| theirs.check == ours.check);
                let in_step = self
                    .findings
                    .iter()
                    .zip(&findings)
                    .take_while(|(ours, theirs)| ours.check == theirs.check)
                    .count();
                let broken = self.findings[in_step..]
                    .iter()
                    .filter(|ours| !holds(ours))
                    .min_by_key(|ours| !ours.is_new);
                match broken {
                    Some(finding) => Verdict::Caught((!finding.is_new).then(|| finding.check.actual.clone())),
                    None if scene.stub_calls() != self.stub_calls => Verdict::Caught(None),
                    None => Verdict::Missed,
                }
            }
        }
    }

    pub fn credit(&mut self, mutant: &Mutant, assertion: Option<String>) {
        self.sample.goals.push(mutant.goal());
        self.sample.emphasis.unchanged.extend(assertion);
    }
}
