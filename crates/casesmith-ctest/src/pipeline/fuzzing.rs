//! The fuzzer's stages, and the way from what it finds to the paths that tests are made of.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use casesmith_cfuzz::{Catalog, Cost, Driver, Find, Fuzzer, Inputs, Runners, Staged, Stored};
use casesmith_cplan::Scenario;
use casesmith_llvm::FunctionId;
use casesmith_symex::solver::{Constraints, Restriction};
use casesmith_symex::term::Var;
use casesmith_symex::{EdgeId, End, ErrorKind, Followed, Options, Path};
use rayon::prelude::*;

use super::attempt::EdgeSet;
use super::gaps::Gaps;
use super::stages::{WORK_OF_A_TURN, Yield};
use super::task::{Context, Task};
use crate::concrete::probe::variables_of;

/// The work without a find after which it stops: so much for each edge of the program, within bounds.
const PATIENCE_FOR_AN_EDGE: u64 = 20_000;
const LEAST_PATIENCE: u64 = 5_000_000;
const MOST_PATIENCE: u64 = 200_000_000;
/// An edge that a test has already is still a step towards others.
const GAIN_OF_A_KNOWN_EDGE: f64 = 0.25;
const FINDS_AT_ONCE: usize = 16;
/// The rest then waits for the next turn.
const MOST_WORK_OF_A_HARVEST: u64 = 3 * WORK_OF_A_TURN;
/// What has been found by the deadline may take this much longer to become paths.
const OVERTIME: Duration = Duration::from_secs(2);

/// Beyond these a path is not followed symbolically, and its test keeps the shrunk inputs.
const MOST_SYMBOLIC_STEPS: u64 = 100_000;
const MOST_VARIABLES: usize = 512;
const MOST_WORK_OF_A_PATH: u64 = 500_000;
const MOST_SYMBOLIC_MEMORY: u64 = 24 << 20;
/// Of one text. No search for words could afford more.
const MOST_SYMBOLIC_BYTES: usize = 128;
/// About what it takes to plan a scenario.
const WORK_OF_STAGING: u64 = 20_000;

const DEPRECATED: &str = "the function is deprecated, perhaps for what it asks of its callers";
const ORDER_IN_DOUBT: &str = "it takes an order of calls that the library may not allow";

#[derive(Clone, Default)]
pub struct FuzzOptions {
    pub is_off: bool,
    /// Texts that the code reads.
    pub samples: Vec<Vec<u8>>,
    /// What earlier runs have left.
    pub corpus: Vec<Stored>,
    pub wants_drivers: bool,
    /// The watcher is also shown the inputs that take these edges in various numbers, though no test needs them.
    pub watched: BTreeSet<EdgeId>,
}

impl FuzzOptions {
    /// Whether the fuzzer runs however little the solver has left.
    pub fn is_asked_for(&self) -> bool {
        !self.samples.is_empty() || self.wants_drivers || !self.watched.is_empty()
    }
}

/// What the fuzzer did.
pub struct Fuzzed {
    pub runs: u64,
    /// The decisions' edges that no path had taken before one of its own.
    pub edges: usize,
    pub corpus: Vec<Stored>,
    pub(super) drivers: Vec<Driver>,
    pub(super) words: Vec<Vec<u8>>,
}

/// Whether the user leaves the function's inputs, and the length of its search, to us.
pub fn is_open(context: &Context, function: FunctionId) -> bool {
    let options = context.options;
    let own = options.settings_of(&context.project.module()[function].name);
    let has_calls = !(own.setup.0.is_empty() && own.teardown.0.is_empty() && own.requires.0.is_empty());
    let has_shapes = own.args.is_some() || !own.shapes.is_empty() || !own.globals.is_empty();
    let has_sizes = own.string_size.is_some() || own.array_size.is_some() || own.depth.is_some();
    let has_budget = own.time.is_some() || own.paths.is_some() || options.budgets.paths.is_some();
    !(options.fuzzing.is_off || options.all_paths || has_calls || has_shapes || has_sizes || has_budget)
}

pub struct Fuzzing<'a> {
    context: &'a Context<'a>,
    fuzzer: Fuzzer<'a>,
    /// For each function that it fuzzes, the index of its task and what the executor may assume.
    tasks: BTreeMap<FunctionId, (usize, Options)>,
    cost: Cost,
    work_at_last_find: u64,
    /// The last turn found next to nothing.
    has_stalled: bool,
    has_finds_left: bool,
    /// Those that the solver has been asked for.
    flipped: EdgeSet,
    edges_added: usize,
}

/// A find as the executor sees it.
struct Replayed {
    plan: Arc<Scenario>,
    path: Path,
    doubt: Option<&'static str>,
}

impl<'a> Fuzzing<'a> {
    /// For the tasks with the `open` indexes. It is `None` if it can call the function of none that is `needy`.
    pub fn start(
        context: &'a Context<'a>,
        tasks: &[Task],
        open: &[usize],
        needy: &[usize],
    ) -> Result<Option<Self>, String> {
        let Context { project, options, planner, .. } = context;
        let open = || open.iter().map(|&index| (index, &tasks[index]));
        let (module, targets) =
            (project.module(), open().map(|(_, task)| task.function).collect::<BTreeSet<_>>());
        let is_helper = |id: FunctionId| {
            project.api.is_public(id)
                && is_open(context, id)
                && module.function_named(&module[id].name) == Some(id)
        };
        let functions = project.own.iter().copied().filter(|id| targets.contains(id) || is_helper(*id));
        let functions =
            functions.map(|id| (id, options.settings_of(&module[id].name), targets.contains(&id)));
        let catalog = Catalog::new(planner, functions.collect());
        if !catalog.targets().any(|id| needy.iter().any(|&index| tasks[index].function == id)) {
            return Ok(None);
        }
        let runners =
            Runners::build(options.bench, &project.compiler, &project.program, &catalog, &project.ir)?;
        let mut fuzzer = Fuzzer::new(catalog, runners, project.program.edges().len(), options.seed);
        fuzzer.add_samples(&options.fuzzing.samples);
        fuzzer.restore(&options.fuzzing.corpus);
        Ok(Some(Self {
            context,
            fuzzer,
            tasks: open().map(|(index, task)| (task.function, (index, task.engine.clone()))).collect(),
            cost: Cost::default(),
            work_at_last_find: 0,
            has_stalled: false,
            has_finds_left: false,
            flipped: EdgeSet::new(&project.program),
            edges_added: 0,
        }))
    }

    fn patience(&self) -> u64 {
        let edges = self.context.project.program.edges().len() as u64;
        (PATIENCE_FOR_AN_EDGE * edges).clamp(LEAST_PATIENCE, MOST_PATIENCE)
    }

    /// The longer the finds have kept coming, the longer the wait for the next. Time that the user has given and
    /// that the solver would spend anyway is shared to the end.
    pub fn has_patience(&self, is_solving: bool) -> bool {
        let (barren, is_timed) =
            (self.cost.work - self.work_at_last_find, self.context.options.time.is_some());
        let patience =
            if is_timed { 4 * (self.patience() + self.work_at_last_find) } else { self.patience() };
        barren < patience || is_timed && is_solving || self.fuzzer.has_waiting() || self.has_finds_left
    }

    pub fn is_stuck(&self, covered: &EdgeSet) -> bool {
        self.has_stalled && !self.frontier(covered).is_empty()
    }

    fn frontier(&self, covered: &EdgeSet) -> Vec<(Inputs, Vec<EdgeId>)> {
        self.fuzzer.frontier(|edge| !covered.contains(edge) && !self.flipped.contains(edge))
    }

    /// It looks no further after `cutoff`. What it has found by then is worth the time up to the `deadline`.
    pub fn fuzz(
        &mut self,
        tasks: &mut [Task],
        covered: &EdgeSet,
        cutoff: Instant,
        deadline: Instant,
    ) -> Yield {
        let (start, mut found) = (self.cost.work, 0);
        while self.cost.work - start < WORK_OF_A_TURN.min(self.patience() / 2)
            && self.context.may_go_on(cutoff)
        {
            found += self.round();
        }
        self.has_stalled = found * 100 <= self.fuzzer.seen().count();
        let work = self.harvest(tasks, covered.clone(), deadline + OVERTIME);
        Yield { gain: GAIN_OF_A_KNOWN_EDGE * found as f64, work: self.cost.work - start + work }
    }

    /// Gives the number of new edges and crashes.
    fn round(&mut self) -> usize {
        let finds = |fuzzer: &Fuzzer| fuzzer.seen().count() + fuzzer.crashes();
        let before = finds(&self.fuzzer);
        self.cost += self.fuzzer.round();
        let found = finds(&self.fuzzer) - before;
        if found > 0 {
            self.work_at_last_find = self.cost.work;
        }
        found
    }

    /// Follows the inputs that stand next to unseen edges, and gives the fuzzer those that take them.
    pub fn flip(&mut self, covered: &EdgeSet, deadline: Instant) -> Yield {
        let mut frontier = self.frontier(covered);
        frontier.truncate(FINDS_AT_ONCE);
        let flip = |(inputs, edges): &(Inputs, Vec<EdgeId>)| {
            let (staged, path) =
                self.replay(inputs, MOST_SYMBOLIC_BYTES).filter(|_| self.context.may_go_on(deadline))?;
            let followed = self.follow(&staged, &path, &|edge| edges.contains(&edge), deadline);
            let work = WORK_OF_STAGING + path.steps + followed.as_ref().map_or(0, |followed| followed.work);
            Some((followed.map_or_else(Vec::new, |followed| self.flipped_inputs(&staged, &followed)), work))
        };
        let (flipped, work): (Vec<_>, Vec<u64>) =
            frontier.par_iter().with_max_len(1).filter_map(flip).unzip();
        self.flipped.add(frontier.into_iter().flat_map(|(_, edges)| edges));
        self.fuzzer.offer(flipped.into_iter().flatten());
        let (start, found) = (self.cost.work, if self.fuzzer.has_waiting() { self.round() } else { 0 });
        Yield { gain: found as f64, work: work.into_iter().sum::<u64>() + self.cost.work - start }
    }

    /// Hands each task the paths for what no test covers yet, and gives the work that it took.
    fn harvest(&mut self, tasks: &mut [Task], mut covered: EdgeSet, deadline: Instant) -> u64 {
        let program = &self.context.project.program;
        let gaps = Gaps::of(program, &covered);
        let (mut harvest, mut work) = (self.fuzzer.harvest(|edge| gaps.filled_by(edge)), 0);
        let decisions =
            |covered: &EdgeSet| covered.iter().filter(|it| program.edges()[it.index()].is_decision).count();
        let before = decisions(&covered);
        while !harvest.is_empty() && work < MOST_WORK_OF_A_HARVEST && self.context.may_go_on(deadline) {
            let part: Vec<_> = harvest.drain(..harvest.len().min(FINDS_AT_ONCE)).collect();
            let (finds, cost) = self.fuzzer.shrink(&part);
            let paths: Vec<_> =
                finds.par_iter().with_max_len(1).map(|find| self.path_of(find, deadline)).collect();
            work += cost.work;
            for (find, (replayed, flipped, more)) in finds.into_iter().zip(paths) {
                work += more;
                self.fuzzer.offer(flipped);
                if let Some(Replayed { plan, path, doubt }) = replayed {
                    let task = &mut tasks[self.tasks[&plan.function].0];
                    task.adopt(&plan, path, doubt);
                    covered.add(task.taken.iter());
                }
                find.edges
                    .into_iter()
                    .filter(|&edge| !covered.contains(edge))
                    .for_each(|edge| self.fuzzer.reject(edge));
            }
        }
        self.has_finds_left = !harvest.is_empty();
        self.edges_added += decisions(&covered) - before;
        work
    }

    /// Also gives the inputs near it that meet an error, and the work that it took.
    fn path_of(&self, find: &Find, deadline: Instant) -> (Option<Replayed>, Vec<Inputs>, u64) {
        let Some((staged, mut path)) = self.replay(&find.inputs, 0) else {
            return (None, Vec::new(), WORK_OF_STAGING);
        };
        let followed = self.follow(&staged, &path, &|_| false, deadline);
        let work = WORK_OF_STAGING + path.steps + followed.as_ref().map_or(0, |followed| followed.work);
        let flipped =
            followed.as_ref().map_or_else(Vec::new, |followed| self.flipped_inputs(&staged, followed));
        let is_same = |symbolic: &Path| {
            std::mem::discriminant(&symbolic.end) == std::mem::discriminant(&path.end)
                && symbolic.trace().eq(path.trace())
        };
        let followed = followed.filter(|followed| followed.work <= MOST_WORK_OF_A_PATH);
        if let Some(symbolic) = followed.and_then(|followed| followed.path).filter(is_same) {
            path = symbolic;
        } else {
            path.constraints = self.pinned(&staged);
        }
        let allows_null = self
            .context
            .options
            .settings_of(&self.context.project.module()[staged.plan.function].name)
            .null_pointers;
        let is_unasked = |kind| {
            let is_of_null =
                matches!(kind, ErrorKind::NullDereference | ErrorKind::Assertion | ErrorKind::Abort);
            is_of_null && staged.passes_null() && allows_null != Some(true)
        };
        let doubt = match &path.end {
            End::Error(fault) if is_unasked(fault.kind) => return (None, flipped, work),
            End::Error(fault) => doubt(&staged, fault.kind),
            _ if staged.is_prying => return (None, flipped, work),
            _ => None,
        };
        (Some(Replayed { plan: Arc::new(staged.plan), path, doubt }), flipped, work)
    }

    /// A long text keeps so many variables at its `start`.
    fn replay(&self, inputs: &Inputs, start: usize) -> Option<(Staged, Path)> {
        let mut staged = Staged::new(&self.fuzzer.catalog, inputs)?;
        staged.fix_long_texts(MOST_SYMBOLIC_BYTES, start);
        let (program, options) = (&self.context.project.program, &self.tasks[&staged.plan.function].1);
        let Staged { plan, model, feed, .. } = &mut staged;
        let path = casesmith_symex::replay_fed(program, &plan.harness, options, model, feed)?;
        Some((staged, path))
    }

    fn follow(
        &self,
        staged: &Staged,
        path: &Path,
        is_wanted: &dyn Fn(EdgeId) -> bool,
        deadline: Instant,
    ) -> Option<Followed> {
        let variables = staged.plan.leaves.iter().flat_map(variables_of).count() + staged.feed.given.len();
        let is_small = path.steps <= MOST_SYMBOLIC_STEPS && variables <= MOST_VARIABLES;
        let mut options = self.tasks[&staged.plan.function].1.clone();
        options.budgets.allocation = options.budgets.allocation.min(MOST_SYMBOLIC_MEMORY);
        options.budgets.steps = options.budgets.steps.min(4 * MOST_SYMBOLIC_STEPS);
        let run = (&self.context.project.program, &staged.plan.harness, &options);
        (is_small && !matches!(path.end, End::Cut(_))).then(|| {
            casesmith_symex::follow(
                run,
                staged.model.clone(),
                is_wanted,
                self.context.solvers,
                Some(deadline),
            )
        })
    }

    fn flipped_inputs(&self, staged: &Staged, followed: &Followed) -> Vec<Inputs> {
        let inputs = |model| staged.with_values(&self.fuzzer.catalog, model, followed.path.as_ref()?);
        followed.flipped.iter().filter_map(inputs).collect()
    }

    /// Constraints that allow only the staged values.
    fn pinned(&self, staged: &Staged) -> Constraints {
        let (leaves, made) = (&staged.plan.leaves, staged.feed.given.iter().map(|given| given.0));
        let pin = |variable: Var| {
            Restriction::Range(variable, staged.model.value(variable), staged.model.value(variable))
        };
        let (pins, mut constraints) =
            (leaves.iter().flat_map(variables_of).copied().chain(made).map(pin), Constraints::default());
        self.context.solvers.with(|solver| solver.restrict(&mut constraints, pins));
        constraints
    }

    fn show_variety(&self) {
        let (options, deadline) = (self.context.options, Instant::now() + OVERTIME);
        let Some(watch) = options.watcher else { return };
        let finds = self.fuzzer.variety(|edge| options.fuzzing.watched.contains(&edge));
        for find in finds.iter().take_while(|_| self.context.may_go_on(deadline)) {
            if let Some(Replayed { plan, path, doubt: None }) = self.path_of(find, deadline).0 {
                watch(&plan, &path);
            }
        }
    }

    pub fn finish(self) -> Fuzzed {
        self.show_variety();
        let module = self.context.project.module();
        let own: BTreeSet<_> = self.fuzzer.catalog.targets().map(|id| module[id].name.as_str()).collect();
        let others = self.context.options.fuzzing.corpus.iter();
        let others =
            others.filter(|stored| stored.function().is_some_and(|name| !own.contains(name))).cloned();
        Fuzzed {
            runs: self.cost.runs,
            edges: self.edges_added,
            corpus: others.chain(self.fuzzer.stored()).collect(),
            drivers: if self.context.options.fuzzing.wants_drivers {
                self.fuzzer.drivers()
            } else {
                Vec::new()
            },
            words: self.fuzzer.words().to_vec(),
        }
    }
}

/// No manual has been read, so the more calls lead up to an error, the likelier one of them is out of order. Code
/// that asserts, or that finds a field unset, is as a rule saying just that.
fn doubt(staged: &Staged, kind: ErrorKind) -> Option<&'static str> {
    let is_of_data =
        matches!(kind, ErrorKind::OutOfBounds | ErrorKind::DivisionByZero | ErrorKind::UseAfterFree);
    (staged.changers > usize::from(is_of_data))
        .then_some(ORDER_IN_DOUBT)
        .or(staged.is_shunned.then_some(DEPRECATED))
}
