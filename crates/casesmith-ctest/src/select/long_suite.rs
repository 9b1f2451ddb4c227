//! A test for each of more paths than anyone reads, made while the search goes on.
//!
//! Paths then take no memory once they are found, the time limit covers the making of their tests, and threads
//! have work between the search's rounds.

use std::sync::Arc;

use casesmith_cemit::case::Case;
use casesmith_symex::Program;
use rayon::iter::Either;
use rayon::prelude::*;

use super::destructors;
use super::naming::Topic;
use super::pool::{Candidate, Rank};
use super::sample::{Sample, Workshop};
use super::written::{Taken, write};

/// The most tests that a thread takes at once.
const LONGEST_SHARE: usize = 4;

pub struct LongSuite {
    #[expect(clippy::vec_box, reason = "tests are large, and the list grows and is sorted")]
    tests: Vec<Box<(Rank, Case, Topic)>>,
    taken: Taken,
}

impl LongSuite {
    pub fn new(program: &Program) -> Self {
        Self { tests: Vec::new(), taken: Taken::new(program) }
    }

    /// Makes their tests, and gives back the paths that the deadline might have left less readable.
    pub fn add_in_time(
        &mut self,
        workshop: &Workshop,
        candidates: Vec<Arc<Candidate>>,
    ) -> Vec<Arc<Candidate>> {
        let test_of = |candidate: Arc<Candidate>| {
            let sample = (!workshop.is_late()).then(|| workshop.readable_path(&candidate));
            match sample.filter(|_| !workshop.is_late()) {
                Some(sample) => Either::Left(self.test(workshop, candidate.rank(), sample)),
                None => Either::Right(candidate),
            }
        };
        let (tests, left): (Vec<_>, _) =
            candidates.into_par_iter().with_max_len(LONGEST_SHARE).partition_map(test_of);
        self.tests.extend(tests);
        left
    }

    /// Adds the last paths, however late it is.
    pub fn finish(
        mut self,
        workshop: &Workshop,
        candidates: Vec<Arc<Candidate>>,
    ) -> (Vec<Case>, Vec<Topic>, Taken) {
        let test_of = |candidate: Arc<Candidate>| {
            self.test(workshop, candidate.rank(), workshop.readable_path(&candidate))
        };
        let last: Vec<_> = candidates.into_par_iter().with_max_len(LONGEST_SHARE).map(test_of).collect();
        self.tests.extend(last);
        self.tests.par_sort_by_cached_key(|test| test.0);
        let (cases, topics) = self.tests.into_par_iter().map(|test| (test.1, test.2)).unzip();
        (cases, topics, self.taken)
    }

    fn test(&self, workshop: &Workshop, rank: Rank, mut sample: Sample) -> Box<(Rank, Case, Topic)> {
        destructors::add(workshop, &mut sample);
        let (case, topic) = write(workshop, sample, &self.taken);
        // A copy has no spare room in its lists.
        Box::new((rank, case.clone(), topic.clone()))
    }
}
