//! Everything about one unfinished path.

use std::ops::Range;

use casesmith_llvm::FunctionId;
use smallvec::SmallVec;
use triomphe::Arc;

use super::Continuation;
use crate::history::Log;
use crate::solver::Constraints;
use crate::term::Term;
use crate::{Advance, Comparison, EdgeId, Memory, Object, ObjectId, StubCall, Symbolic, Value};

/// The scalars of a result.
pub(crate) type Values = SmallVec<[Value; 2]>;

pub(crate) struct State {
    pub constraints: Constraints,
    /// A condition that the path depends on, and that was too slow to decide when it forked.
    pub unproven: Option<Term>,
    pub task: Task,
    /// In use only while the task is [`Task::Run`].
    pub frame: Frame,
    pub callers: Option<Arc<Caller>>,
    pub world: World,
    pub progress: Arc<Progress>,
    /// What is already known of the conditions that the current instruction will meet when it is run again.
    pub answers: Vec<(u64, u32)>,
    pub edges: Log<EdgeId>,
    pub comparisons: Log<Comparison>,
    /// For each input object, the end of the highest byte that was touched.
    pub reach: SmallVec<[u32; 4]>,
    pub route: u64,
    pub steps: u64,
    /// The large terms that were computed, each of which may still take memory.
    pub terms: u64,
    /// The bytes of memory, terms and history that the path had at its last fork.
    shared_bytes: u64,
    /// The forks so far.
    pub depth: u32,
    pub last_edge: EdgeId,
    /// The latest edge that no finished path had taken at the time.
    pub novel_edge: Option<EdgeId>,
}

/// The side of a fork that is not followed at once.
pub(crate) struct Side {
    pub constraints: Constraints,
    pub unproven: Option<Term>,
}

/// What the path does next. Any of these may fork, and the other side then starts the same task again.
#[derive(Clone)]
pub(crate) enum Task {
    /// Take on the harness's assumptions.
    Start,
    /// Make the current step's call, or end the path if there is none.
    Step,
    Run,
    /// The library model calls back.
    Call(Box<(Value, Vec<Value>)>),
    /// A callback returns to the library model.
    Resume(Continuation, Option<Value>),
    /// The current step returns.
    Returned(Box<Values>),
}

#[derive(Clone)]
pub(crate) struct Frame {
    pub function: FunctionId,
    pub pc: u32,
    pub registers: Vec<Value>,
    pub locals: SmallVec<[ObjectId; 4]>,
    /// Holds the arguments after the declared ones.
    pub variadic: ObjectId,
}

impl Frame {
    pub fn idle() -> Self {
        Self {
            function: FunctionId(0),
            pc: 0,
            registers: Vec::new(),
            locals: SmallVec::new(),
            variadic: ObjectId::NONE,
        }
    }
}

/// Whoever waits for the current call to return. The chain is shared between forks.
#[derive(Clone)]
pub(crate) struct Caller {
    pub waiter: Waiter,
    pub depth: u32,
    pub next: Option<Arc<Self>>,
}

#[derive(Clone)]
pub(crate) enum Waiter {
    Frame(Frame),
    Library(Continuation),
}

/// What a call of the library model can change, and so what is put back when a fork runs the call again.
#[derive(Clone)]
pub(crate) struct World {
    pub memory: Memory,
    pub next_variable: u32,
    /// The calls of the `malloc` family in the call under test.
    pub allocations: u32,
    pub notes: Arc<Notes>,
}

/// What seldom changes, so that a fork need not copy it.
#[derive(Clone, Default)]
pub(crate) struct Notes {
    pub library_objects: Vec<(&'static str, ObjectId)>,
    pub library_texts: Vec<(std::sync::Arc<[u8]>, ObjectId)>,
    pub stub_calls: Log<StubCall>,
    pub advances: Log<Advance>,
    pub chip: super::hardware::Chip,
    pub symbolics: Vec<Symbolic>,
    pub failed_allocation: Option<usize>,
    /// The object and the offset of each load of uninitialized memory.
    pub uninitialized_loads: Log<(super::faults::Name, u64)>,
}

/// How far the path has come through the harness.
#[derive(Clone)]
pub(crate) struct Progress {
    /// Counts the module's constructors, then the harness's steps.
    pub step: usize,
    pub initial: Memory,
    pub before: Option<Memory>,
    pub after: Option<Memory>,
    pub results: Vec<Option<Arc<Object>>>,
    /// The room for the struct that the current step returns.
    pub struct_result: Option<ObjectId>,
    /// The part of the edge log that the call under test made.
    pub test_edges: Range<usize>,
}

impl State {
    pub fn new(memory: Memory, variables: usize, inputs: usize) -> Self {
        let progress = Progress {
            step: 0,
            initial: memory.clone(),
            before: None,
            after: None,
            results: Vec::new(),
            struct_result: None,
            test_edges: usize::MAX..usize::MAX,
        };
        Self {
            constraints: Constraints::default(),
            unproven: None,
            task: Task::Start,
            frame: Frame::idle(),
            callers: None,
            world: World { memory, next_variable: variables as u32, allocations: 0, notes: Arc::default() },
            progress: Arc::new(progress),
            answers: Vec::new(),
            edges: Log::default(),
            comparisons: Log::default(),
            reach: smallvec::smallvec![0; inputs],
            route: 0,
            steps: 0,
            terms: 0,
            shared_bytes: 0,
            depth: 0,
            last_edge: EdgeId::default(),
            novel_edge: None,
        }
    }

    /// The same path under other constraints.
    pub fn fork(&mut self, side: Side) -> Box<Self> {
        self.depth += 1;
        self.shared_bytes = self.bytes_used() + self.history_bytes();
        Box::new(Self {
            constraints: side.constraints,
            unproven: side.unproven,
            task: self.task.clone(),
            frame: self.frame.clone(),
            callers: self.callers.clone(),
            world: self.world.clone(),
            progress: self.progress.clone(),
            answers: Vec::new(),
            edges: self.edges.share(),
            comparisons: self.comparisons.share(),
            reach: self.reach.clone(),
            ..*self
        })
    }

    pub fn notes(&mut self) -> &mut Notes {
        Arc::make_mut(&mut self.world.notes)
    }

    #[inline]
    pub fn extend_route(&mut self, decision: u64) {
        let mixed = (self.route ^ decision).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        self.route = mixed ^ mixed >> 29;
    }

    pub fn push(&mut self, waiter: Waiter) {
        let depth = self.call_depth() + 1;
        self.callers = Some(Arc::new(Caller { waiter, depth, next: self.callers.take() }));
    }

    pub fn pop(&mut self) -> Option<Waiter> {
        let mut caller = Arc::unwrap_or_clone(self.callers.take()?);
        self.callers = caller.next.take();
        Some(std::mem::replace(&mut caller.waiter, Waiter::Frame(Frame::idle())))
    }

    pub fn call_depth(&self) -> u32 {
        self.callers.as_ref().map_or(0, |caller| caller.depth)
    }

    /// Innermost first.
    pub fn frames(&self) -> impl Iterator<Item = &Frame> {
        let callers = std::iter::successors(self.callers.as_deref(), |caller| caller.next.as_deref());
        let waiting = callers.filter_map(|caller| match &caller.waiter {
            Waiter::Frame(frame) => Some(frame),
            Waiter::Library(_) => None,
        });
        matches!(self.task, Task::Run).then_some(&self.frame).into_iter().chain(waiting)
    }

    /// About how many bytes a waiting state keeps alive. It is counted, not measured, so that runs repeat.
    pub fn footprint(&self) -> u64 {
        const CONSTRAINTS_AND_WRITES: usize = 3300;
        let own =
            self.frame.registers.len() * size_of::<Value>() + self.answers.len() * 16 + self.reach.len() * 4;
        let growth = (self.bytes_used() + self.history_bytes()).saturating_sub(self.shared_bytes);
        (size_of::<Self>() + CONSTRAINTS_AND_WRITES + own) as u64 + growth
    }

    /// About how many bytes the path's objects and terms take.
    pub fn bytes_used(&self) -> u64 {
        const TERM_BYTES: u64 = 200;
        let stub_calls = self.world.notes.stub_calls.len() * (size_of::<StubCall>() + size_of::<Object>());
        self.world.memory.footprint() + self.terms * TERM_BYTES + stub_calls as u64
    }

    fn history_bytes(&self) -> u64 {
        (self.edges.len() * size_of::<EdgeId>() + self.comparisons.len() * size_of::<Comparison>()) as u64
    }
}

impl Drop for Caller {
    /// Unlinks in a loop, since deep recursion in C must not overflow our own stack.
    fn drop(&mut self) {
        let mut next = self.next.take();
        while let Some(mut caller) = next.and_then(Arc::into_unique) {
            next = caller.next.take();
        }
    }
}
