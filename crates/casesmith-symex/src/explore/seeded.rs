//! Makes a path of inputs that were found elsewhere, and solves for the ways that they did not go.

use std::time::Instant;

use super::{Guide, Solvers, take_turn};
use crate::machine::{Context, Feed, LARGEST_CONDITION, Machine, Oracle, Turn, Turnoff, initial_state};
use crate::solver::{Constraints, Other, Solver};
use crate::term::Model;
use crate::{EdgeId, Harness, Options, Path, Program};

/// The questions of one path that may go to the SMT solver.
const MOST_SLOW_PROOFS: usize = 1;

/// As [`crate::replay`], and adds what the feed gave to the model.
pub fn replay_fed(
    program: &Program,
    harness: &Harness,
    options: &Options,
    model: &mut Model,
    feed: &mut Feed,
) -> Option<Path> {
    harness.check().ok()?;
    let (context, guide) = (Context { program, harness, options }, Guide::default());
    let turn = Turn { steps: u64::MAX, forks: usize::MAX, deadline: None };
    let start = initial_state(context, Some(model));
    let path = Machine::run(context, Oracle::Fed(model, feed), &guide, turn, start).paths.pop();
    for &(variable, value) in &feed.given {
        model.set(variable, value);
    }
    path
}

pub struct Followed {
    /// Its constraints are those of every input that goes the same way. `None` if it was excluded, or time ran out.
    pub path: Option<Path>,
    /// Inputs near the given ones that take a wanted edge, or meet an error.
    pub flipped: Vec<Model>,
    /// As [`crate::Exploration::work`].
    pub work: u64,
}

/// Runs the harness symbolically along the one path that the model takes.
pub fn follow(
    (program, harness, options): (&Program, &Harness, &Options),
    model: Model,
    is_wanted: impl Fn(EdgeId) -> bool,
    solvers: &Solvers,
    deadline: Option<Instant>,
) -> Followed {
    let (context, mut guide) = (Context { program, harness, options }, Guide::new(program));
    let edges = (0..program.edges().len() as u32).map(EdgeId);
    edges.filter(|&edge| !is_wanted(edge)).for_each(|edge| guide.cover(edge));
    let mut start = initial_state(context, None);
    start.constraints = Constraints::seeded(model);
    let turn = Turn { steps: u64::MAX, forks: usize::MAX, deadline };
    let mut harvest = take_turn(context, solvers, &guide, turn, start);
    let mut path = harvest.paths.pop();
    if let Some(path) = &mut path {
        path.constraints.forget_seed();
    }
    solvers.with(|solver| {
        let before = solver.statistics().work;
        solver.set_deadline(deadline);
        let flipped = flip(solver, harvest.turnoffs);
        solver.set_deadline(None);
        Followed { path, flipped, work: harvest.work + solver.statistics().work - before }
    })
}

fn flip(solver: &mut Solver, turnoffs: Vec<Turnoff>) -> Vec<Model> {
    let (mut models, mut reached, mut slow_proofs) = (Vec::new(), Vec::new(), 0);
    for Turnoff { edge, mut constraints, condition } in turnoffs {
        let is_small = condition.tree_size() <= LARGEST_CONDITION;
        if edge.map_or(!is_small, |_| reached.contains(&edge)) {
            continue;
        }
        let other = match solver.try_branch(&mut constraints, &condition).map(|branch| branch.other) {
            Some(Other::Feasible(other)) => Some(other),
            None if edge.is_some() && is_small && slow_proofs < MOST_SLOW_PROOFS => {
                slow_proofs += 1;
                solver.assume(&mut constraints, &condition).is_sat().then_some(constraints)
            }
            _ => None,
        };
        if let Some(other) = other {
            models.push(other.model());
            reached.push(edge);
        }
    }
    models
}
