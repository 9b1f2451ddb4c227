//! Inputs at the boundary of a comparison, and inputs for each kind of result.

use std::collections::BTreeMap;
use std::sync::Arc;

use casesmith_symex::term::Term;
use rayon::prelude::*;

use super::goals::{self, Goal, RUNS_OF_A_COMPARISON};
use super::pool::Candidate;
use super::sample::{Sample, Workshop};

/// How often the solver is asked before a goal counts as out of reach.
const MOST_QUESTIONS: usize = 16;

/// For each goal that takes particular inputs, the paths on which it might be met and the conditions for that.
pub struct Chances<'a>(BTreeMap<Goal, Vec<(&'a Candidate, Term)>>);

impl<'a> Chances<'a> {
    pub fn among(workshop: &Workshop, candidates: &'a [Arc<Candidate>]) -> Self {
        let of_candidate = |candidate: &'a Arc<Candidate>| {
            let kinds = goals::possible_kinds(workshop.program, &candidate.plan, &candidate.path);
            let mut chances: Vec<(Goal, Term)> =
                kinds.into_iter().map(|(kind, condition)| (Goal::Result(kind), condition)).collect();
            for comparison in candidate.path.comparisons(RUNS_OF_A_COMPARISON) {
                chances.extend(
                    goals::sides(comparison)
                        .map(|(side, condition)| (Goal::Boundary(comparison.site, side), condition)),
                );
            }
            chances.retain(|(_, condition)| {
                candidate.path.constraints.simplify(condition).as_const() != Some(0)
            });
            chances.into_iter().map(|(goal, condition)| (goal, (&**candidate, condition))).collect::<Vec<_>>()
        };
        let all: Vec<_> = candidates
            .par_iter()
            .filter(|candidate| candidate.passes())
            .flat_map_iter(of_candidate)
            .collect();
        let mut chances = BTreeMap::<Goal, Vec<_>>::new();
        for (goal, chance) in all {
            chances.entry(goal).or_default().push(chance);
        }
        Self(chances)
    }

    pub fn goals(&self) -> impl Iterator<Item = Goal> {
        self.0.keys().copied()
    }

    /// The plainest inputs that meet the goal.
    pub fn first(&self, workshop: &Workshop, goal: Goal) -> Option<Sample> {
        let chances = self.0.get(&goal)?;
        let plainest = chances.iter().take(MOST_QUESTIONS / 2);
        let rest = spread(chances.get(MOST_QUESTIONS / 2..).unwrap_or_default(), MOST_QUESTIONS / 2);
        let met_already =
            chances.iter().find(|(candidate, condition)| candidate.path.constraints.eval(condition) == 1);
        plainest.chain(rest).chain(met_already).find_map(|chance| take(workshop, goal, chance))
    }

    /// Inputs that meet the goal on paths of all sorts.
    pub fn several(&self, workshop: &Workshop, goal: Goal, count: usize) -> Vec<Sample> {
        let chances = self.0.get(&goal).map_or(&[][..], Vec::as_slice);
        spread(chances, 2 * count).filter_map(|chance| take(workshop, goal, chance)).take(count).collect()
    }
}

fn take(workshop: &Workshop, goal: Goal, (candidate, condition): &(&Candidate, Term)) -> Option<Sample> {
    if workshop.is_late() {
        return None;
    }
    let constraints = workshop.narrowed(candidate, condition)?;
    Some(Sample { purpose: Some(goal), ..workshop.readable(candidate, constraints) })
}

/// At most `count` of the items, evenly spaced.
pub fn spread<T>(items: &[T], count: usize) -> impl Iterator<Item = &T> {
    let taken = count.min(items.len());
    (0..taken).map(move |index| &items[index * items.len() / taken])
}
