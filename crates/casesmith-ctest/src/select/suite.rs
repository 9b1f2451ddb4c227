//! Builds the small suite of one function.
//!
//! It starts with the paths that cover every edge and error. Then come the inputs for each kind of result and for
//! both sides of each comparison, and last those that catch the planted slips which the rest miss.

use std::collections::BTreeSet;
use std::sync::Arc;

use casesmith_llvm::FunctionId;
use rayon::prelude::*;

use super::boundaries::Chances;
use super::goals::{self, Goal};
use super::pool::Candidate;
use super::sample::{Sample, Workshop};
use super::{cover, rewording, slips};

/// The passing tests, and then one for each error.
pub fn small(workshop: &Workshop, function: FunctionId, candidates: &[Arc<Candidate>]) -> Vec<Sample> {
    let goals_of = |samples: &[Sample]| {
        samples.iter().flat_map(|sample| sample.goals.iter().copied()).collect::<BTreeSet<Goal>>()
    };
    let mut samples: Vec<Sample> = Vec::new();
    // Inputs that keep the library's rules get the first chance at every edge.
    for equals in
        candidates.chunk_by(|left, right| (left.cost.0, left.cost.1) == (right.cost.0, right.cost.1))
    {
        let sets: Vec<&[Goal]> = equals.iter().map(|candidate| &candidate.goals[..]).collect();
        let mut reached = goals_of(&samples);
        let peers_of = |index: usize| {
            let wanted: Vec<Goal> =
                sets[index].iter().copied().filter(|&goal| reached.insert(goal)).collect();
            let serves =
                |other: &&Arc<Candidate>| wanted.iter().all(|goal| other.goals.binary_search(goal).is_ok());
            equals.iter().filter(serves).collect::<Vec<_>>()
        };
        let peers: Vec<_> = cover::greedy(&sets, goals_of(&samples)).into_iter().map(peers_of).collect();
        samples.par_extend(peers.par_iter().filter_map(|peers| workshop.best_looking(peers)));
    }
    let (mut samples, errors): (Vec<_>, Vec<_>) = samples.into_iter().partition(Sample::passes);
    samples.iter_mut().take(1).for_each(|first| first.goals.push(Goal::Typical));

    let chances = Chances::among(workshop, candidates);
    let mut reached = goals_of(&samples);
    for candidate in candidates.iter().filter(|candidate| candidate.passes()) {
        let path = &candidate.path;
        let kind = Goal::Result(goals::kind(workshop.program, &candidate.plan, path, &|term| {
            path.constraints.eval(term)
        }));
        if chances.goals().all(|goal| goal != kind) && reached.insert(kind) {
            samples.push(workshop.readable_path(candidate));
        }
    }
    let reached = goals_of(&samples);
    let open: Vec<Goal> = chances.goals().filter(|goal| !reached.contains(goal)).collect();
    let mut found: Vec<Option<Sample>> =
        open.into_par_iter().map(|goal| chances.first(workshop, goal)).collect();
    let sets: Vec<&[Goal]> =
        found.iter().map(|sample| sample.as_ref().map_or(&[][..], |sample| &sample.goals)).collect();
    let mut chosen = cover::greedy(&sets, reached);
    chosen.sort_unstable();
    samples.extend(chosen.into_iter().filter_map(|index| found[index].take()));

    let samples = slips::strengthen(workshop, function, samples, candidates, &chances);
    let sets: Vec<_> =
        samples.iter().map(|sample| (0, sample.goals.iter().map(|&goal| (goal, true)).collect())).collect();
    let needed =
        samples.into_iter().zip(cover::needed(&sets)).filter_map(|(sample, stays)| stays.then_some(sample));
    rewording::of_suite(workshop, needed.collect()).into_iter().chain(errors).collect()
}
