//! Runs one path for a while. Its methods are also the interface of the C library model.
//!
//! An instruction or a library call is straight-line code that may ask which way a condition goes. If both
//! ways are feasible, the other side is queued to run that instruction again from its start.

mod access;
mod arithmetic;
mod assembly;
mod calls;
mod faults;
mod forks;
mod hardware;
mod heap;
mod indexed;
mod inputs;
mod interpret;
mod intrinsics;
mod jumps;
mod klee;
mod library;
mod seeds;
mod state;
mod steps;
mod stubs;
mod variadic;
mod vectors;
mod x86;

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Instant;

use casesmith_llvm::{BlockId, FunctionId};
pub(crate) use inputs::initial_state;
pub(crate) use intrinsics::{Builtin, builtin};
pub use seeds::{Feed, Replies};
pub(crate) use seeds::{LARGEST_CONDITION, Turnoff};
pub(crate) use state::State;
use state::{Task, World};
pub(crate) use stubs::{Fake, Faked};
pub use stubs::{MOST_OUTPUT_BYTES, SHORT_READ};

use crate::code::Code;
use crate::explore::Guide;
use crate::solver::Solver;
use crate::term::{Model, terms_made};
use crate::{Cut, EdgeId, End, Harness, ObjectId, Options, Path, Program, Role, Value};

/// Making a term takes about as long as this many instructions.
const STEPS_IN_A_TERM: u64 = 20;

pub(crate) type Step<T> = Result<T, Stop>;
pub(crate) type LibraryFunction = fn(&mut Machine<'_>, &[Value]) -> Step<Return>;
/// The rest of a library function, which gets what the callback returned.
pub(crate) type Continuation = Arc<dyn Fn(&mut Machine<'_>, Option<Value>) -> Step<Return> + Send + Sync>;

/// How a function of the library model ends.
pub(crate) enum Return {
    Void,
    /// It is fitted to the width that the caller expects. A struct is its bytes, little-endian.
    Value(Value),
    Call {
        callee: Value,
        arguments: Vec<Value>,
        then: Continuation,
    },
}

/// Why the machine does not go on with its path.
pub(crate) struct Stop(Box<Halt>);

enum Halt {
    End(End),
    /// No input takes the path, or none that the assumptions and preconditions allow.
    Excluded,
    /// The path has had its turn.
    Paused,
}

impl From<Halt> for Stop {
    fn from(halt: Halt) -> Self {
        Self(Box::new(halt))
    }
}

/// What all the paths of one exploration have in common.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub program: &'a Program,
    pub harness: &'a Harness,
    pub options: &'a Options,
}

impl Context<'_> {
    fn input_object(&self, index: usize) -> ObjectId {
        ObjectId(self.program.memory().next_id().0 + index as u32)
    }
}

/// Where the answers about variables come from.
pub(crate) enum Oracle<'a> {
    Solver(&'a mut Solver),
    /// Every variable is replaced by its value, so nothing is ever asked.
    Model(&'a Model),
    /// The same, and the feed gives the variables that the path makes on its way.
    Fed(&'a Model, &'a mut Feed),
}

/// How long a path may run before the search chooses again.
#[derive(Clone, Copy)]
pub(crate) struct Turn {
    pub steps: u64,
    pub forks: usize,
    pub deadline: Option<Instant>,
}

/// What one turn yields.
#[derive(Default)]
pub(crate) struct Harvest {
    #[expect(clippy::vec_box, reason = "states are large, and move from list to list")]
    pub waiting: Vec<Box<State>>,
    pub paths: Vec<Path>,
    /// Each with the blocks that were running, innermost first.
    pub cuts: Vec<(Cut, Vec<(FunctionId, BlockId)>)>,
    /// Where a seeded path could have gone another way.
    pub turnoffs: Vec<Turnoff>,
    /// What the turn adds to [`crate::Exploration::work`].
    pub work: u64,
}

pub(crate) struct Machine<'a> {
    context: Context<'a>,
    oracle: Oracle<'a>,
    guide: &'a Guide,
    turn: Turn,
    state: Box<State>,
    harvest: Harvest,
    /// The code of the current frame.
    code: &'a Code,
    role: Role,
    /// The count of steps at which the turn ends, and the one at which the clock and the budgets are next read.
    last_step: u64,
    next_check: u64,
    /// The world before the current instruction changed it, if the instruction may still fork.
    checkpoint: Option<World>,
    /// The part of the state's answers that this run of the instruction has yet to use.
    unused_answers: std::ops::Range<usize>,
    library_call: Option<library::LibraryCall<'a>>,
    lookups: indexed::Lookups,
    /// The terms that the solver made in this turn. They depend on its caches, so they are no part of the work.
    solver_terms: u64,
}

impl<'a> Machine<'a> {
    /// Runs the path until it ends or its turn does.
    pub(crate) fn run(
        context: Context<'a>,
        oracle: Oracle<'a>,
        guide: &'a Guide,
        turn: Turn,
        state: Box<State>,
    ) -> Harvest {
        static IDLE: Code = Code {
            instructions: Vec::new(),
            places: Vec::new(),
            constants: Vec::new(),
            registers: Vec::new(),
            parameters: Vec::new(),
            entry: EdgeId(0),
        };
        let mut machine = Self {
            context,
            oracle,
            guide,
            turn,
            harvest: Harvest::default(),
            code: if matches!(state.task, Task::Run) {
                context.program.code(state.frame.function)
            } else {
                &IDLE
            },
            role: context.role(state.progress.step),
            last_step: state.steps.saturating_add(turn.steps),
            next_check: 0,
            checkpoint: None,
            unused_answers: 0..state.answers.len(),
            library_call: None,
            lookups: indexed::Lookups::default(),
            solver_terms: 0,
            state,
        };
        let (first_step, first_term) = (machine.state.steps, terms_made());
        let Err(stop) = machine.go();
        let terms = terms_made() - first_term - machine.solver_terms;
        machine.harvest.work += machine.state.steps - first_step + STEPS_IN_A_TERM * terms;
        machine.halt(*stop.0)
    }

    fn go(&mut self) -> Step<Infallible> {
        if let Some(condition) = self.state.unproven.clone() {
            self.assume(&condition)?;
            self.state.unproven = None;
        }
        loop {
            self.do_task()?;
        }
    }

    fn do_task(&mut self) -> Step<()> {
        match self.state.task.clone() {
            Task::Run => return self.interpret(),
            Task::Start => self.start()?,
            Task::Step => self.begin_step()?,
            Task::Call(call) => self.call_back(&call.0, &call.1)?,
            Task::Resume(then, result) => self.resume(&then, result)?,
            Task::Returned(values) => self.end_step(&values)?,
        }
        self.commit();
        self.check_budgets()
    }

    fn halt(mut self, halt: Halt) -> Harvest {
        match halt {
            Halt::End(end) => {
                let constraints = std::mem::take(&mut self.state.constraints);
                self.finish(end, constraints);
            }
            Halt::Excluded => {}
            Halt::Paused => {
                if let Some(world) = self.checkpoint {
                    self.state.world = world;
                }
                self.harvest.waiting.push(self.state);
            }
        }
        self.harvest
    }
}
