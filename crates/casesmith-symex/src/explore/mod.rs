//! Explores a harness in rounds.
//!
//! A round takes some waiting paths, gives each a turn on whichever thread is free, and merges what they yield
//! in the order in which they were taken. Nothing in it depends on the number of threads.

mod guide;
mod queue;
mod search;
mod seeded;
mod solvers;
mod summary;

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;
use std::time::Instant;

use casesmith_llvm::{BlockId, FunctionId};
pub(crate) use guide::Guide;
use queue::Queue;
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use search::Waiting;
pub use seeded::{Followed, follow, replay_fed};
pub use solvers::Solvers;
pub use summary::Summary;
use summary::{CutRecord, Explanations};

use crate::machine::{Context, Harvest, Machine, Oracle, State, Turn, initial_state};
use crate::term::Model;
use crate::{Cut, CutReason, EdgeId, End, Harness, HarnessError, Options, Path, Program};

const STEPS_IN_A_TURN: u64 = 50_000;
const FORKS_IN_A_TURN: usize = 32;

/// The search through one harness. It can be put aside, moved to another thread, and resumed.
pub struct Exploration {
    program: Program,
    harness: Harness,
    options: Options,
    queue: Queue,
    guide: Guide,
    covered: Vec<bool>,
    routes: FxHashSet<u64>,
    cuts: BTreeMap<Cut, CutRecord>,
    explanations: OnceLock<Explanations>,
    paths: u64,
    work: u64,
}

impl Exploration {
    pub fn new(program: &Program, harness: Harness, options: Options) -> Result<Self, HarnessError> {
        harness.check()?;
        let (guide, mut queue) = (Guide::new(program), Queue::new(options.seed));
        let start = initial_state(Context { program, harness: &harness, options: &options }, None);
        queue.add(Waiting::new(start), &guide);
        Ok(Self {
            program: program.clone(),
            harness,
            options,
            queue,
            guide,
            covered: vec![false; program.edges().len()],
            routes: FxHashSet::default(),
            cuts: BTreeMap::new(),
            explanations: OnceLock::new(),
            paths: 0,
            work: 0,
        })
    }

    /// Aims the search at other edges than these, which tests from elsewhere cover.
    pub fn assume_covered(&mut self, edges: impl IntoIterator<Item = EdgeId>) {
        edges.into_iter().for_each(|edge| self.guide.cover(edge));
    }

    /// A lower budget drops no path that already waits: it takes effect as they finish.
    pub fn set_memory_budget(&mut self, bytes: u64) {
        let (budget, in_use) = (&mut self.options.budgets.memory, self.queue.footprint());
        *budget = bytes.max((in_use + in_use / 4).min(*budget));
    }

    /// The cost of the rounds so far, in instructions and their like in solving. It is the same on any machine.
    pub fn work(&self) -> u64 {
        self.work
    }

    /// About how many bytes the paths that wait take.
    pub fn footprint(&self) -> u64 {
        self.queue.footprint()
    }

    /// No path waits, or the budget of paths is spent.
    pub fn is_finished(&self) -> bool {
        self.queue.len() == 0 || self.room_for_paths() == 0
    }

    /// Runs one round on the current thread pool, and gives the paths that returned, exited or met an error.
    ///
    /// At the deadline the round stops early, even within a query, and loses no path.
    pub fn advance(&mut self, solvers: &Solvers, deadline: Option<Instant>) -> Vec<Path> {
        self.advance_and_study(solvers, deadline, |_| ()).into_iter().map(|(path, ())| path).collect()
    }

    /// Like [`Self::advance`], and the thread that finds a path also calls `study` on it, before it is known
    /// whether the path is a repeat. What is left until after the round keeps the other threads waiting.
    pub fn advance_and_study<T: Send>(
        &mut self,
        solvers: &Solvers,
        deadline: Option<Instant>,
        study: impl Fn(&Path) -> T + Sync,
    ) -> Vec<(Path, T)> {
        if self.is_finished() {
            return Vec::new();
        }
        self.explanations.take();
        self.guide.refresh(&self.program);
        let states = self.queue.take_round(&self.guide, self.options.budgets);
        let (context, guide) = (self.context(), &self.guide);
        let turn = Turn { steps: STEPS_IN_A_TURN, forks: FORKS_IN_A_TURN, deadline };
        let run = |(index, state): (usize, Box<State>)| {
            let mut harvest = if index > 0 && solvers.is_late(deadline) {
                Harvest { waiting: vec![state], ..Harvest::default() }
            } else {
                take_turn(context, solvers, guide, turn, state)
            };
            let news: Vec<_> = harvest.paths.iter().map(|path| (self.new_edges(path), study(path))).collect();
            let waiting: Vec<_> = harvest.waiting.drain(..).map(Waiting::new).collect();
            (harvest, news, waiting)
        };
        let harvests: Vec<_> = if rayon::current_num_threads() == 1 || states.len() == 1 {
            states.into_iter().enumerate().map(run).collect()
        } else {
            states.into_par_iter().with_max_len(1).enumerate().map(run).collect()
        };
        let (mut paths, mut waiting) = (Vec::new(), Vec::new());
        for (harvest, news, forks) in harvests {
            self.work += harvest.work;
            harvest.cuts.into_iter().for_each(|(cut, blocks)| self.record(cut, blocks));
            let admit =
                |(path, (edges, studied)): (_, (Vec<_>, _))| Some((self.admit(path, &edges)?, studied));
            paths.extend(harvest.paths.into_iter().zip(news).filter_map(admit));
            waiting.extend(forks);
        }
        for state in waiting {
            self.queue.add(state, &self.guide);
        }
        self.shed();
        paths
    }

    fn context(&self) -> Context<'_> {
        Context { program: &self.program, harness: &self.harness, options: &self.options }
    }

    fn room_for_paths(&self) -> u64 {
        self.options.budgets.paths.map_or(u64::MAX, |most| most.saturating_sub(self.paths))
    }

    fn shed(&mut self) {
        let most = self.options.budgets.memory;
        while let Some(state) = self.queue.take_excess(most) {
            let detail = format!("has more unfinished paths than fit in {} MB", most >> 20);
            self.record(
                Cut { reason: CutReason::Memory, detail, location: None },
                self.context().future(&state),
            );
        }
    }

    fn new_edges(&self, path: &Path) -> Vec<EdgeId> {
        let is_new =
            |edge: &&EdgeId| self.guide.is_wanted(**edge) || self.covered.get(edge.index()) == Some(&false);
        path.edges.runs().flatten().filter(is_new).copied().collect()
    }

    fn record(&mut self, cut: Cut, blocks: Vec<(FunctionId, BlockId)>) {
        if cut.reason == CutReason::Solver {
            self.queue.charge_failed_proof();
        }
        let record = self.cuts.entry(cut).or_default();
        record.count += 1;
        record.blocks.extend(blocks);
    }

    /// Counts a path, and gives it back if the caller should have it.
    fn admit(&mut self, mut path: Path, new_edges: &[EdgeId]) -> Option<Path> {
        // An edge that so far leads only to an error is still wanted, for a test that passes.
        if !matches!(path.end, End::Error(_)) {
            self.assume_covered(new_edges.iter().copied());
        }
        if let End::Cut(cut) = path.end {
            self.cuts.entry(cut).or_default().taken.extend(new_edges);
            return None;
        }
        if self.room_for_paths() == 0 {
            let detail = format!("stopped after {} paths", self.paths);
            let blocks = new_edges
                .iter()
                .map(|edge| self.program.edges()[edge.index()])
                .map(|edge| (edge.function, edge.to));
            self.record(Cut { reason: CutReason::Paths, detail, location: None }, blocks.collect());
            return None;
        }
        for edge in new_edges {
            self.covered[edge.index()] = true;
        }
        path.is_repeat = !self.routes.insert(path.route);
        self.paths += u64::from(!path.is_repeat);
        Some(path)
    }
}

/// A fault of ours loses only the path that met it, and is reported as a cut.
fn take_turn(
    context: Context<'_>,
    solvers: &Solvers,
    guide: &Guide,
    turn: Turn,
    state: Box<State>,
) -> Harvest {
    let run = || {
        solvers.with(|solver| {
            let before = solver.statistics().work;
            solver.set_deadline(turn.deadline);
            let mut harvest = Machine::run(context, Oracle::Solver(solver), guide, turn, state);
            solver.set_deadline(None);
            harvest.work += solver.statistics().work - before;
            harvest
        })
    };
    catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|panic| {
        let text = panic
            .downcast_ref::<String>()
            .map(String::as_str)
            .or_else(|| panic.downcast_ref::<&str>().copied());
        let detail = format!("meets a fault in casesmith: {}", text.unwrap_or("no details"));
        let entries = context.functions_from(0).map(|function| (function, BlockId(0))).collect();
        Harvest {
            cuts: vec![(Cut { reason: CutReason::Unsupported, detail, location: None }, entries)],
            ..Harvest::default()
        }
    })
}

/// Runs a harness on the inputs of a model, with no solver. `None` means that the harness excludes them.
pub fn replay(program: &Program, harness: &Harness, options: &Options, model: &Model) -> Option<Path> {
    harness.check().ok()?;
    let (context, guide) = (Context { program, harness, options }, Guide::default());
    let turn = Turn { steps: u64::MAX, forks: usize::MAX, deadline: None };
    Machine::run(context, Oracle::Model(model), &guide, turn, initial_state(context, Some(model))).paths.pop()
}
