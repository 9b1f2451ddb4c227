//! Solves for inputs on which a mutant leaves the original's path.

use casesmith_symex::{Exploration, Path, Program};

use super::pool::{Appraisal, Candidate};
use super::sample::{Sample, Workshop};

/// How many of the mutant's paths are followed within one path of the original.
const MOST_PATHS: u64 = 8;

/// Readable inputs that take the candidate's path in the original, and that `tells_apart` accepts.
pub fn find(
    workshop: &Workshop,
    mutant: &Program,
    candidate: &Candidate,
    tells_apart: &dyn Fn(Sample) -> bool,
) -> Option<Sample> {
    let (plan, steps) = (&candidate.plan, candidate.path.steps);
    let mut harness = plan.harness.clone();
    let known = harness.variables.len() as u32;
    // What stubs returned has no variable yet when a run starts.
    let conditions = candidate
        .path
        .constraints
        .terms()
        .into_iter()
        .filter(|term| term.vars().iter().all(|variable| variable.id() < known));
    harness.assumptions.extend(conditions);
    let mut options = workshop.options_for(steps);
    options.budgets.paths = Some(MOST_PATHS);
    let mut exploration = Exploration::new(mutant, harness, options).ok()?;
    let is_news = |path: &Path| {
        path.route != candidate.path.route
            && workshop.guessed(plan, path.constraints.model(), steps).is_some_and(tells_apart)
    };
    while !exploration.is_finished() && !workshop.is_late() {
        if let Some(path) = exploration.advance(workshop.solvers, workshop.deadline).into_iter().find(is_news)
        {
            let model = workshop.readable_path(&Candidate::new(plan, path, Appraisal::default(), 0)).model;
            return workshop.guessed(plan, model, steps);
        }
    }
    None
}
