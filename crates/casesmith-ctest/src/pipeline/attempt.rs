//! The exploration of one plan, and the judgement of when it has stopped paying.

use std::sync::Arc;

use casesmith_cplan::{Scenario, Variant};
use casesmith_symex::{EdgeId, Exploration, Path, Program};

/// Effort is counted in instructions, so that the same run stops at the same place on any machine.
const EFFORT_OF_A_PATH: u64 = 1_000;
const EFFORT_OF_AN_EMPTY_ROUND: u64 = 10_000;

/// What an attempt that has reached its aim may still spend, so that a small one is complete.
const LAST_EFFORT: u64 = 50_000;
const LAST_WORK: u64 = 1_000_000;

/// Why an attempt is made. Of all but the first, only the paths that add something are of interest.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    First,
    /// To cover what earlier shapes left.
    Wider,
    /// To show the function on an object that has been used, whether or not that takes new branches.
    Example,
    /// To see whether an error outlasts generous guesses.
    Confirm,
    /// To overflow a buffer that short inputs fit, which no new branch would betray.
    Overflow,
}

impl Purpose {
    /// The effort, and the [`Exploration::work`], without a find after which the attempt is set aside.
    /// Slow queries and paths that never end cost only work.
    fn patience(self) -> (u64, u64) {
        match self {
            Self::First => (8_000_000, 200_000_000),
            Self::Wider | Self::Confirm => (3_000_000, 60_000_000),
            Self::Example => (100_000, 3_000_000),
            Self::Overflow => (1_500_000, 30_000_000),
        }
    }
}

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

    pub fn count(&self) -> u64 {
        self.0.iter().filter(|is_in| **is_in).count() as u64
    }

    pub fn lacks_any(&self, mut edges: impl Iterator<Item = EdgeId>) -> bool {
        edges.any(|edge| !self.contains(edge))
    }

    pub fn iter(&self) -> impl Iterator<Item = EdgeId> {
        (0..).map(EdgeId).zip(&self.0).filter(|(_, is_in)| **is_in).map(|(edge, _)| edge)
    }
}

pub struct Attempt {
    pub plan: Arc<Scenario>,
    pub variant: Variant,
    pub exploration: Exploration,
    pub purpose: Purpose,
    /// How many of its paths took a new edge or met a new error.
    pub additions: usize,
    effort: u64,
    effort_at_last_find: u64,
    work_at_last_find: u64,
}

impl Attempt {
    pub fn new(plan: Scenario, variant: Variant, exploration: Exploration, purpose: Purpose) -> Self {
        Self {
            plan: Arc::new(plan),
            variant,
            exploration,
            purpose,
            additions: 0,
            effort: 0,
            effort_at_last_find: 0,
            work_at_last_find: 0,
        }
    }

    pub fn is_extra(&self) -> bool {
        self.purpose != Purpose::First
    }

    /// Whether the report should own to its shapes: wider ones that added no test are no part of the suite.
    pub fn counts(&self) -> bool {
        !self.is_extra() || self.additions > 0
    }

    pub fn spend<'p>(&mut self, paths: impl Iterator<Item = &'p Path>) {
        let of_paths = paths.map(|path| EFFORT_OF_A_PATH + path.steps).reduce(u64::saturating_add);
        self.effort += of_paths.unwrap_or(EFFORT_OF_AN_EMPTY_ROUND);
    }

    pub fn note_find(&mut self) {
        (self.effort_at_last_find, self.work_at_last_find) = (self.effort, self.exploration.work());
    }

    /// The longer the finds have kept coming, the longer the wait for the next.
    pub fn is_out_of_patience(&self) -> bool {
        let (effort, work) = self.purpose.patience();
        self.has_spent(self.effort_at_last_find + effort, work)
    }

    pub fn has_lingered(&self) -> bool {
        self.has_spent(LAST_EFFORT, LAST_WORK)
    }

    /// Whether it has spent more than either since its last find.
    fn has_spent(&self, effort: u64, work: u64) -> bool {
        self.effort > self.effort_at_last_find + effort
            || self.exploration.work() > self.work_at_last_find + work
    }
}
