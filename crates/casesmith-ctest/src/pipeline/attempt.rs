//! The exploration of one plan, and the judgement of when it has stopped paying.

use std::sync::Arc;
use std::time::Duration;

use casesmith_symex::{EdgeId, Exploration, Path, Program};

use crate::plan::{Plan, Variant};

/// Effort is counted in instructions, so that the same run stops at the same place on any machine.
const EFFORT_OF_A_PATH: u64 = 1_000;
const EFFORT_OF_A_ROUND: u64 = 10_000;
/// The effort without a find after which an attempt with the first shapes, or with wider ones, is set aside.
const PATIENCE: [u64; 2] = [8_000_000, 3_000_000];
/// Slow queries cost time and no instructions.
const PATIENCE_IN_TIME: [Duration; 2] = [Duration::from_secs(8), Duration::from_secs(3)];

#[derive(Clone)]
pub struct EdgeSet(Vec<bool>);

impl EdgeSet {
    pub fn new(program: &Program) -> Self {
        Self(vec![false; program.edges().len()])
    }

    pub fn contains(&self, edge: EdgeId) -> bool {
        self.0[edge.index()]
    }

    /// Says whether any of them is new.
    pub fn add(&mut self, edges: impl IntoIterator<Item = EdgeId>) -> bool {
        edges
            .into_iter()
            .fold(false, |is_new, edge| !std::mem::replace(&mut self.0[edge.index()], true) | is_new)
    }

    pub fn iter(&self) -> impl Iterator<Item = EdgeId> {
        (0..).map(EdgeId).zip(&self.0).filter(|(_, is_in)| **is_in).map(|(edge, _)| edge)
    }
}

pub struct Attempt {
    pub plan: Arc<Plan>,
    pub variant: Variant,
    pub exploration: Exploration,
    /// Its shapes are wider than the first, so only the paths that add something are of interest.
    pub is_extra: bool,
    pub has_added: bool,
    effort: u64,
    effort_at_last_find: u64,
    time_since_last_find: Duration,
}

impl Attempt {
    pub fn new(plan: Plan, variant: Variant, exploration: Exploration, is_extra: bool) -> Self {
        Self {
            plan: Arc::new(plan),
            variant,
            exploration,
            is_extra,
            has_added: false,
            effort: 0,
            effort_at_last_find: 0,
            time_since_last_find: Duration::ZERO,
        }
    }

    pub fn spend(&mut self, paths: &[Path], time: Duration) {
        self.effort +=
            EFFORT_OF_A_ROUND + paths.iter().map(|path| EFFORT_OF_A_PATH + path.steps).sum::<u64>();
        self.time_since_last_find += time;
    }

    pub fn note_find(&mut self) {
        (self.effort_at_last_find, self.time_since_last_find) = (self.effort, Duration::ZERO);
    }

    /// The longer the finds have kept coming, the longer the wait for the next.
    pub fn is_out_of_patience(&self) -> bool {
        self.effort > 2 * self.effort_at_last_find + PATIENCE[usize::from(self.is_extra)]
    }

    pub fn is_slow(&self) -> bool {
        self.time_since_last_find > PATIENCE_IN_TIME[usize::from(self.is_extra)]
    }
}
