//! The exploration of one plan, and the judgement of when it has stopped paying.

use std::sync::Arc;
use std::time::Duration;

use casesmith_symex::{EdgeId, Exploration, Path, Program};

use crate::plan::{Plan, Variant};

/// Effort is counted in instructions, so that the same run stops at the same place on any machine.
const EFFORT_OF_A_PATH: u64 = 1_000;
const EFFORT_OF_AN_EMPTY_ROUND: u64 = 10_000;

/// Why an attempt is made. Of all but the first, only the paths that add something are of interest.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    First,
    /// To cover what earlier shapes left.
    Wider,
    /// To see whether an error outlasts generous guesses.
    Confirm,
    /// To overflow a buffer that short inputs fit, which no new branch would betray.
    Overflow,
}

impl Purpose {
    /// The effort and the time without a find after which the attempt is set aside. Slow queries cost only time.
    fn patience(self) -> (u64, Duration) {
        match self {
            Self::First => (8_000_000, Duration::from_secs(8)),
            Self::Wider | Self::Confirm => (3_000_000, Duration::from_secs(3)),
            Self::Overflow => (1_500_000, Duration::from_secs(3)),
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

    pub fn iter(&self) -> impl Iterator<Item = EdgeId> {
        (0..).map(EdgeId).zip(&self.0).filter(|(_, is_in)| **is_in).map(|(edge, _)| edge)
    }
}

pub struct Attempt {
    pub plan: Arc<Plan>,
    pub variant: Variant,
    pub exploration: Exploration,
    pub purpose: Purpose,
    pub has_added: bool,
    effort: u64,
    effort_at_last_find: u64,
    time_since_last_find: Duration,
}

impl Attempt {
    pub fn new(plan: Plan, variant: Variant, exploration: Exploration, purpose: Purpose) -> Self {
        Self {
            plan: Arc::new(plan),
            variant,
            exploration,
            purpose,
            has_added: false,
            effort: 0,
            effort_at_last_find: 0,
            time_since_last_find: Duration::ZERO,
        }
    }

    pub fn is_extra(&self) -> bool {
        self.purpose != Purpose::First
    }

    /// Whether the report should own to its shapes: wider ones that added no test are no part of the suite.
    pub fn counts(&self) -> bool {
        !self.is_extra() || self.has_added
    }

    pub fn spend(&mut self, paths: &[Path], time: Duration) {
        let of_paths: u64 = paths.iter().map(|path| EFFORT_OF_A_PATH + path.steps).sum();
        self.effort += if paths.is_empty() { EFFORT_OF_AN_EMPTY_ROUND } else { of_paths };
        self.time_since_last_find += time;
    }

    pub fn note_find(&mut self) {
        (self.effort_at_last_find, self.time_since_last_find) = (self.effort, Duration::ZERO);
    }

    /// The longer the finds have kept coming, the longer the wait for the next.
    pub fn is_out_of_patience(&self) -> bool {
        self.effort > 2 * self.effort_at_last_find + self.purpose.patience().0
    }

    pub fn is_slow(&self) -> bool {
        self.time_since_last_find > self.purpose.patience().1
    }
}
