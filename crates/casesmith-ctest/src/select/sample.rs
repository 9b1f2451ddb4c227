//! Concrete inputs for a path, and the two ways to get them: from the solver, and by running a guess.

use std::cmp::Reverse;
use std::sync::Arc;
use std::time::{Duration, Instant};

use casesmith_cmodel::literal;
use casesmith_cplan::{Leaf, Scenario};
use casesmith_readable::Level;
use casesmith_symex::solver::Constraints;
use casesmith_symex::term::{Model, Term};
use casesmith_symex::{End, Path, Program, Solvers};

use super::Options;
use super::boundaries::spread;
use super::goals::{self, Goal};
use super::pool::Candidate;
use crate::concrete::probe::{Subject, readable_model};
use crate::concrete::{Context, Emphasis, Scene};

/// How long after the deadline inputs are still made readable.
const GRACE: Duration = Duration::from_secs(10);

pub struct Sample {
    pub plan: Arc<Scenario>,
    pub path: Arc<Path>,
    pub model: Model,
    pub goals: Vec<Goal>,
    /// The boundary or the kind of result that it was made for.
    pub purpose: Option<Goal>,
    pub emphasis: Emphasis,
}

impl Sample {
    pub fn passes(&self) -> bool {
        !matches!(self.path.end, End::Error(_))
    }
}

/// What every stage of a selection works with.
pub struct Workshop<'a> {
    pub program: &'a Program,
    pub context: Context<'a>,
    pub engine: &'a casesmith_symex::Options,
    pub options: &'a Options<'a>,
    pub solvers: &'a Solvers,
    pub deadline: Option<Instant>,
}

impl Workshop<'_> {
    pub fn is_late(&self) -> bool {
        self.solvers.is_late(self.deadline)
    }

    /// So late that the inputs stay as the solver left them. The few tests of a small suite never do.
    pub fn is_overdue(&self) -> bool {
        self.options.all_paths && self.deadline.is_some_and(|deadline| Instant::now() >= deadline + GRACE)
    }

    pub fn scene<'s>(&'s self, sample: &'s Sample) -> Scene<'s> {
        Scene::new(&self.context, &sample.plan, &sample.path, &sample.model)
    }

    pub fn subject<'s>(&'s self, plan: &'s Scenario, path: &'s Path) -> Subject<'s> {
        Subject { module: self.program.module(), plan, path }
    }

    pub fn sample(&self, plan: &Arc<Scenario>, path: Arc<Path>, model: Model) -> Sample {
        let goals = if self.options.all_paths {
            goals::of_path(&path)
        } else {
            goals::of_inputs(self.program, plan, &path, &model)
        };
        let emphasis = Emphasis { is_whole: self.options.asserts_all, ..Emphasis::default() };
        Sample { plan: Arc::clone(plan), path, model, goals, purpose: None, emphasis }
    }

    /// Readable inputs for the path, under `constraints` that imply its own.
    pub fn readable(&self, candidate: &Candidate, constraints: Constraints) -> Sample {
        if self.is_overdue() {
            return self.sample(&candidate.plan, Arc::clone(&candidate.path), constraints.model());
        }
        let subject = self.subject(&candidate.plan, &candidate.path);
        let model = self.with_solver(|solver| {
            readable_model(&subject, constraints, solver, &self.options.readable, self.options.seed)
        });
        self.sample(&candidate.plan, Arc::clone(&candidate.path), model)
    }

    pub fn readable_path(&self, candidate: &Candidate) -> Sample {
        self.readable(candidate, candidate.path.constraints.clone())
    }

    /// Readable inputs for whichever of the paths gives the most natural text. The first wins a tie.
    pub fn best_looking(&self, candidates: &[&Arc<Candidate>]) -> Option<Sample> {
        const MOST_TRIED: usize = 8;
        let first = candidates.first()?;
        let has_text = first.plan.leaves.iter().any(|leaf| matches!(leaf, Leaf::Text(_)));
        let is_worth_it =
            has_text && first.passes() && self.options.readable.level == Level::Words && !self.is_late();
        let tried = spread(candidates, if is_worth_it { MOST_TRIED } else { 1 });
        let samples = tried.map(|candidate| self.readable_path(candidate));
        samples.min_by_key(|sample| Reverse(self.appeal(sample)))
    }

    /// Whole words count for it, and stray letters and escapes against it. A longer run is harder to follow.
    fn appeal(&self, sample: &Sample) -> i64 {
        let inputs = self.scene(sample).arguments(false);
        let of_text = |text: &[u8]| {
            let runs = text.split(|byte| !byte.is_ascii_alphabetic()).map(|run| match run.len() {
                0 => 0,
                1 => -2,
                2 => 2,
                length => length.min(5) as i64 + 2,
            });
            runs.sum::<i64>() - 3 * text.iter().filter(|&&byte| !literal::is_printable(byte)).count() as i64
        };
        let texts = inputs.iter().flat_map(|input| input.value.strings());
        texts.map(of_text).sum::<i64>() - 2 * i64::from(sample.path.steps.max(1).ilog2())
    }

    /// Whether its text holds a byte that has no name, as `\n` and `\0` have.
    pub fn needs_hex(&self, sample: &Sample) -> bool {
        let inputs = self.scene(sample).arguments(false);
        let mut bytes = inputs.iter().flat_map(|input| input.value.strings()).flatten();
        bytes.any(|&byte| !literal::is_printable(byte) && byte != 0 && !byte.is_ascii_whitespace())
    }

    /// The path's constraints and one more, if they can hold together.
    pub fn narrowed(&self, candidate: &Candidate, condition: &Term) -> Option<Constraints> {
        let mut constraints = candidate.path.constraints.clone();
        self.with_solver(|solver| solver.assume(&mut constraints, condition)).is_sat().then_some(constraints)
    }

    fn with_solver<T>(&self, work: impl FnOnce(&mut casesmith_symex::solver::Solver) -> T) -> T {
        self.solvers.with(|solver| {
            solver.set_deadline(self.deadline);
            let result = work(solver);
            solver.set_deadline(None);
            result
        })
    }

    /// For a run that may take several times as long as one of `steps`.
    pub fn options_for(&self, steps: u64) -> casesmith_symex::Options {
        let mut options = casesmith_symex::Options { record_comparisons: false, ..self.engine.clone() };
        options.budgets.steps = options.budgets.steps.min(steps * 8 + 4000);
        options
    }

    /// A concrete run of the program or of a mutant.
    pub fn replay(&self, program: &Program, plan: &Scenario, model: &Model, steps: u64) -> Option<Path> {
        casesmith_symex::replay(program, &plan.harness, &self.options_for(steps), model)
    }

    /// A sample of guessed inputs, if they make a passing test.
    pub fn guessed(&self, plan: &Arc<Scenario>, model: Model, steps: u64) -> Option<Sample> {
        let options = casesmith_symex::Options { record_comparisons: true, ..self.options_for(steps) };
        let path = casesmith_symex::replay(self.program, &plan.harness, &options, &model)
            .filter(|path| matches!(path.end, End::Returned))?;
        Some(self.sample(plan, Arc::new(path), model))
    }
}
