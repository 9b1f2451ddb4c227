//! The last step for every test: its sample becomes a case, and its path is freed.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};

use casesmith_cemit::case::Case;
use casesmith_symex::{EdgeId, Program};

use super::naming::Topic;
use super::sample::{Sample, Workshop};

/// The edges that the passing tests take. Many threads add to it at once.
pub struct Taken(Vec<AtomicBool>);

impl Taken {
    pub fn new(program: &Program) -> Self {
        Self(program.edges().iter().map(|_| AtomicBool::new(false)).collect())
    }

    fn add(&self, edge: EdgeId) {
        let is_taken = &self.0[edge.index()];
        // A needless store would take the flag out of the other cores' caches.
        if !is_taken.load(Ordering::Relaxed) {
            is_taken.store(true, Ordering::Relaxed);
        }
    }

    pub fn into_edges(self) -> Vec<EdgeId> {
        let flags = self.0.into_iter().map(AtomicBool::into_inner);
        (0..).map(EdgeId).zip(flags).filter_map(|(edge, is_taken)| is_taken.then_some(edge)).collect()
    }
}

/// The case, still without a name, and what the name will be about.
pub fn write(workshop: &Workshop, sample: Sample, taken: &Taken) -> (Case, Topic) {
    if sample.passes() {
        sample.path.trace().for_each(|edge| taken.add(edge));
    }
    let mut case = workshop.scene(&sample).case(&sample.emphasis);
    if !workshop.options.all_paths {
        case.edges = Vec::from_iter(sample.path.trace().map(|edge| edge.0).collect::<BTreeSet<_>>());
    }
    (case, Topic { goals: sample.goals, purpose: sample.purpose })
}
