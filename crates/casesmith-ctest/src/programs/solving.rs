//! Follows a program's invocations in the executor, and solves for the branches that none of them takes.
//!
//! The results are only guesses, which the native search then runs. So it does no harm that the executor lacks the
//! sources that were not named, and takes their functions for stubs.

use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use casesmith_cmodel::literal;
use casesmith_cprogram::{Invocation, Node, Text};
use casesmith_llvm::FunctionId;
use casesmith_symex::solver::SolverConfig;
use casesmith_symex::term::{Model, Term, Var};
use casesmith_symex::{
    EdgeId, End, Harness, Input, InputId, InputObject, Options, Path, Program, Role, Solvers, Surroundings,
};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

const MOST_STEPS: u64 = 200_000;
/// Of one text. The rest keeps its value.
const MOST_SYMBOLIC_BYTES: usize = 128;

pub struct Solving<'a> {
    program: &'a Program,
    main: FunctionId,
    solvers: Solvers,
    options: Options,
    deadline: Instant,
    /// The edges that some invocation has taken.
    taken: Mutex<FxHashSet<EdgeId>>,
}

impl<'a> Solving<'a> {
    pub fn new(program: &'a Program, main: FunctionId, solver: SolverConfig, deadline: Instant) -> Self {
        let mut options =
            Options { record_comparisons: false, stubs_fill_outputs: true, ..Options::default() };
        options.budgets.steps = MOST_STEPS;
        Self { program, main, solvers: Solvers::new(solver), options, deadline, taken: Mutex::default() }
    }

    /// Invocations like these, each with the same lengths, that take a new branch or meet an error.
    pub fn flipped(&self, all: &[Invocation]) -> Vec<Invocation> {
        let staged: Vec<_> = all.iter().map(|given| Staged::new(self.program, self.main, given)).collect();
        let trace = |it: &Staged| {
            let path = casesmith_symex::replay(self.program, &it.harness, &self.options, &it.model)?;
            Some(path.test_edges())
        };
        let traces: Vec<_> = staged.par_iter().filter_map(trace).collect();
        let taken = {
            let mut taken = self.taken.lock().unwrap_or_else(PoisonError::into_inner);
            taken.extend(traces.into_iter().flatten());
            taken.clone()
        };
        let flip = |it: &Staged| {
            let (run, is_wanted) =
                ((self.program, &it.harness, &self.options), |edge| !taken.contains(&edge));
            let followed =
                casesmith_symex::follow(run, it.model.clone(), is_wanted, &self.solvers, Some(self.deadline));
            let ending = followed.path.and_then(|path| self.with_another_status(path));
            followed.flipped.iter().chain(&ending).map(|model| it.with_values(model)).collect::<Vec<_>>()
        };
        staged.par_iter().with_max_len(1).flat_map_iter(flip).collect()
    }

    /// For a status that is computed with no branch, as in `return sum != key`.
    fn with_another_status(&self, mut path: Path) -> Option<Model> {
        let status = match &path.end {
            End::Returned => path.results.last()?.as_ref()?.term(0, 4),
            End::Exited(status) => status.clone(),
            End::Error(_) | End::Cut(_) => return None,
        };
        let differs = status.equals(&status.like(status.eval(&path.constraints.model()))).not();
        self.solvers.with(|solver| {
            solver.set_deadline(Some(self.deadline));
            let is_possible = solver.assume(&mut path.constraints, &differs).is_sat();
            solver.set_deadline(None);
            is_possible.then(|| path.constraints.model())
        })
    }
}

/// An invocation as a call of `main`.
struct Staged<'a> {
    given: &'a Invocation,
    harness: Harness,
    model: Model,
    /// In the order of [`Invocation::texts_mut`].
    texts: Vec<Vec<Var>>,
}

impl<'a> Staged<'a> {
    fn new(program: &Program, main: FunctionId, given: &'a Invocation) -> Self {
        let mut this =
            Self { given, harness: Harness::default(), model: Model::default(), texts: Vec::new() };
        let name = this.constant(b"program\0");
        let mut words = vec![name];
        words.extend(given.arguments.iter().map(|word| this.text(word, true)));
        let variables =
            given.environment.iter().map(|(name, value)| (name.to_vec(), this.text(value, true))).collect();
        let input = this.text(&given.input, false);
        let files = given.files.iter().filter_map(|(name, node)| match node {
            Node::File(contents) => Some((name.to_vec(), this.text(contents, false))),
            _ => None,
        });
        this.harness.surroundings = Some(Surroundings { input, files: files.collect(), variables });

        let stride = program.module().types.pointer_bytes();
        let mut list = InputObject::new("argv", stride * (words.len() as u64 + 1));
        list.contents =
            (0..).zip(&words).map(|(index, &it)| (stride * index, Input::pointer_to(it))).collect();
        let (list, end) = (this.harness.add_object(list), stride * words.len() as u64);
        let mut arguments = vec![
            Input::Scalar(Term::constant(32, words.len() as u128)),
            Input::pointer_to(list),
            Input::Pointer { object: list, offset: end, null_if: None },
        ];
        arguments.truncate(program.module()[main].parameters.len());
        this.harness.add_step(Role::Test, main, arguments);
        this
    }

    fn constant(&mut self, bytes: &[u8]) -> InputId {
        let mut object = InputObject::new("text", bytes.len() as u64);
        object.contents =
            (0..).zip(bytes.iter().map(|&it| Input::Scalar(Term::constant(8, it.into())))).collect();
        self.harness.add_object(object)
    }

    fn text(&mut self, bytes: &[u8], is_string: bool) -> InputId {
        let (object, mut variables) =
            (self.constant(&[bytes, &[0][..usize::from(is_string)]].concat()), Vec::new());
        for (index, &byte) in bytes.iter().enumerate().take(MOST_SYMBOLIC_BYTES) {
            let variable = self.harness.variable(8);
            self.model.set(variable, byte.into());
            self.harness.objects[object.0].contents[index].1 = Input::Scalar(Term::var(variable));
            variables.push(variable);
        }
        self.texts.push(variables);
        object
    }

    fn with_values(&self, model: &Model) -> Invocation {
        let mut given = self.given.clone();
        let words = given.arguments.len() + given.environment.len();
        for (index, (text, variables)) in given.texts_mut().into_iter().zip(&self.texts).enumerate() {
            text.0.iter_mut().zip(variables).for_each(|(byte, &it)| *byte = model.value(it) as u8);
            if index < words {
                *text = Text::from(literal::until_nul(text));
            }
        }
        given
    }
}
