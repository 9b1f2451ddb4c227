//! All the work on one function: its attempts in turn.

mod findings;
mod levels;
mod paths;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use casesmith_cplan::settings::FunctionSettings;
use casesmith_cplan::states::Effect;
use casesmith_cplan::{self as plan, Form, Planner, Scenario, Variant};
use casesmith_llvm::{Definition, FunctionId, Location};
use casesmith_symex::{Budgets, CutReason, EdgeId, End, ErrorKind, Exploration, Path, Solvers};

use self::findings::Findings;
pub use self::findings::Finished;
use self::paths::{Study, ends_in_set_up};
use super::attempt::{Attempt, EdgeSet, Purpose};
use super::states::Lead;
use super::targets::Targets;
use super::{Options, Project};
use crate::select::{self, Selector};

/// If every path is wanted, their order matters little, and is not worth much memory.
const BREADTH_FOR_ALL_PATHS: u64 = 8 << 20;

/// About what it takes to plan an attempt and set it up, as [`Exploration::work`] counts.
const WORK_OF_A_START: u64 = 20_000;
/// The same for appraising a path, beside walking its trace.
const WORK_OF_A_PATH: u64 = 1_500;

/// Where an error is, and of what kind.
pub type Site = (Option<Location>, ErrorKind);

pub struct Context<'a> {
    pub project: &'a Project,
    pub planner: &'a Planner<'a>,
    pub solvers: &'a Solvers,
    pub targets: &'a Targets<'a>,
    pub options: &'a Options<'a>,
}

impl Context<'_> {
    pub fn may_go_on(&self, deadline: Instant) -> bool {
        Instant::now() < deadline && !self.options.is_stopped()
    }
}

pub struct Task<'a> {
    pub context: &'a Context<'a>,
    pub function: FunctionId,
    pub settings: FunctionSettings,
    pub engine: casesmith_symex::Options,
    reach: Vec<FunctionId>,
    /// What the attempts with wider shapes are for.
    targets: Vec<EdgeId>,
    selector: Selector<'a>,
    /// `taken` by passing paths of this function, and from the second level on by those of the others too.
    covered: EdgeSet,
    pub taken: EdgeSet,
    before_errors: EdgeSet,
    errors: BTreeSet<Site>,
    /// Errors that a guess of ours may have caused, until a generous attempt meets them too.
    held: BTreeMap<Site, (Arc<Scenario>, Path)>,
    tried: BTreeMap<String, Purpose>,
    waiting: VecDeque<(Variant, Purpose)>,
    /// The first is being explored. Others are there only once those set aside have been taken up again.
    running: VecDeque<Attempt>,
    set_aside: Vec<Attempt>,
    /// Whether an attempt runs to its end, however long it finds nothing.
    is_exhaustive: bool,
    /// The variant that has added the most, with how much.
    best: (Variant, usize),
    /// The makers that its first plan calls.
    makers: Vec<String>,
    pub leads: Vec<Lead>,
    effects: BTreeSet<Effect>,
    /// How many of the states it has tried for coverage, and has seen as examples.
    states_tried: usize,
    states_seen: usize,
    examples: usize,
    time_left: Duration,
    /// What its attempts have cost, and what they may have cost before the other stages get a turn.
    pub work: u64,
    pub allowance: u64,
    /// Some attempt had more paths than it was given the time for.
    has_stalled: bool,
    /// A longer text or array, or more calls, might take it further.
    has_open_inputs: bool,
    findings: Findings,
}

impl<'a> Task<'a> {
    pub fn new(context: &'a Context<'a>, function: FunctionId) -> Result<Self, plan::Error> {
        let Context { project, planner, options, .. } = context;
        let (program, module) = (&project.program, project.module());
        if let Definition::Unreadable(cause) = &module[function].definition {
            return Err(plan::Error::Impossible(cause.to_string()));
        }
        let settings = options.settings_of(&module[function].name);
        let budgets = Budgets {
            steps: settings.steps.map_or(options.budgets.steps, |steps| steps.0),
            call_depth: settings.call_depth.map_or(options.budgets.call_depth, |depth| depth.0 as u32),
            paths: settings.paths.map(|paths| paths.0).or(options.budgets.paths),
            breadth: if options.all_paths { BREADTH_FOR_ALL_PATHS } else { options.budgets.breadth },
            ..options.budgets
        };
        let engine = casesmith_symex::Options {
            seed: options.seed,
            malloc_may_fail: settings.malloc_may_fail == Some(true),
            stubs_may_return_null: settings.null_pointers == Some(true),
            stubs_fill_outputs: true,
            report_leaks: settings.leaks != Some(false),
            record_comparisons: !options.all_paths,
            budgets,
        };
        let reach = project.graph.reach([function]).functions;
        let choice = select::Options {
            may_lengthen: settings.args.is_none()
                && settings.shapes.is_empty()
                && settings.setup.0.is_empty()
                && settings.string_size.is_none(),
            all_paths: options.all_paths,
            asserts_all: false,
            readable: options.readable,
            seed: options.seed,
        };
        let is_exhaustive = options.all_paths || settings.args.is_some();
        let mut variants = planner.first_variants(function, &settings, is_exhaustive);
        variants.truncate(if options.all_paths { 1 } else { usize::MAX });
        let mut task = Self {
            context,
            function,
            targets: Vec::new(),
            reach,
            selector: Selector::new(program, &project.api, function, &engine, choice),
            engine,
            covered: EdgeSet::new(program),
            taken: EdgeSet::new(program),
            before_errors: EdgeSet::new(program),
            errors: BTreeSet::new(),
            held: BTreeMap::new(),
            tried: BTreeMap::new(),
            waiting: variants[1..].iter().map(|variant| (variant.clone(), Purpose::First)).collect(),
            running: VecDeque::new(),
            set_aside: Vec::new(),
            is_exhaustive,
            best: (variants[0].clone(), 0),
            makers: Vec::new(),
            leads: Vec::new(),
            effects: BTreeSet::new(),
            states_tried: 0,
            states_seen: 0,
            examples: 0,
            time_left: settings.time.map_or(Duration::MAX, |time| time.0.0),
            work: 0,
            allowance: u64::MAX,
            has_stalled: false,
            has_open_inputs: false,
            findings: Findings::default(),
            settings,
        };
        task.covered.add(options.covered.iter().copied());
        task.start(variants.swap_remove(0), Purpose::First)?;
        if let Some(Attempt { plan, .. }) = task.running.front() {
            let makers = plan.made.iter().filter_map(|made| Some(made.recipe.calls()?.0.function.clone()));
            task.has_open_inputs =
                !plan.made.is_empty() || plan.objects.iter().any(|it| it.form != Form::Single);
            task.findings.shapes.push(plan.shapes.clone());
            (task.makers, task.findings.facts) = (makers.collect(), plan.facts.clone());
        }
        Ok(task)
    }

    fn start(&mut self, variant: Variant, purpose: Purpose) -> Result<(), plan::Error> {
        let plan = self.context.planner.plan(self.function, &self.settings, &variant)?;
        let identity = plan.identity();
        self.work += WORK_OF_A_START;
        // An attempt for coverage may have stopped as soon as it had that, so it doesn't stand for one for errors.
        let is_repeat = self.tried.get(&identity).is_some_and(|&earlier| {
            purpose == earlier || !matches!(earlier, Purpose::Wider | Purpose::Example)
        });
        if !is_repeat {
            self.tried.insert(identity, purpose);
            let exploration =
                Exploration::new(&self.context.project.program, plan.harness.clone(), self.engine.clone());
            let mut exploration = exploration.map_err(|cause| plan::Error::Impossible(cause.to_string()))?;
            if purpose != Purpose::First {
                exploration.assume_covered(self.covered.iter());
            }
            self.running.push_back(Attempt::new(plan, variant, exploration, purpose));
        }
        Ok(())
    }

    pub fn has_work(&self) -> bool {
        let is_idle = self.running.is_empty() && self.waiting.is_empty();
        !is_idle && !self.time_left.is_zero()
    }

    pub fn may_work(&self) -> bool {
        self.has_work() && self.work < self.allowance
    }

    pub fn may_widen(&self) -> bool {
        !self.is_exhaustive
    }

    pub fn has_made_arguments(&self) -> bool {
        !self.makers.is_empty()
    }

    fn has_targets_left(&self) -> bool {
        self.targets.iter().any(|&edge| !self.covered.contains(edge))
    }

    /// Explores for about `slice`, and gives the number of paths found.
    pub fn turn(&mut self, slice: Duration, deadline: Instant, memory_each: u64) -> u64 {
        let (start, mut found) = (Instant::now(), 0);
        while self.may_work() && start.elapsed() < slice && self.context.may_go_on(deadline) {
            if let Some(attempt) = self.running.pop_front() {
                found += self.round(attempt, deadline, memory_each);
            } else if let Some((variant, purpose)) = self.waiting.pop_front()
                && (purpose != Purpose::Wider || self.has_targets_left())
                && let Err(cause) = self.start(variant, purpose)
                && purpose == Purpose::First
            {
                self.findings.leave_out(CutReason::Unsupported, cause.to_string());
            }
        }
        found
    }

    fn round(&mut self, mut attempt: Attempt, deadline: Instant, memory: u64) -> u64 {
        let (start, earlier_work) = (Instant::now(), attempt.exploration.work());
        let deadline = start.checked_add(self.time_left).map_or(deadline, |own| own.min(deadline));
        attempt.exploration.set_memory_budget(memory);
        let (solvers, is_extra) = (self.context.solvers, attempt.is_extra());
        let study = |selector: &Selector, path: &Path| {
            let known = if matches!(path.end, End::Error(_)) { &self.before_errors } else { &self.taken };
            let is_likely_offer =
                !(is_extra || matches!(path.end, End::Cut(_)) || ends_in_set_up(&attempt.plan, path));
            Study {
                may_add_edges: known.lacks_any(path.test_trace()),
                appraisal: is_likely_offer.then(|| selector.appraise(&attempt.plan, path)),
            }
        };
        let paths = self.selector.beside(solvers, deadline, |selector| {
            attempt.exploration.advance_and_study(solvers, Some(deadline), |path| study(selector, path))
        });
        let of_paths: u64 = paths.iter().map(|(path, _)| WORK_OF_A_PATH + path.steps / 2).sum();
        self.work += attempt.exploration.work() - earlier_work + of_paths;
        attempt.spend(paths.iter().map(|(path, _)| path));
        let found = paths.iter().filter(|(path, _)| !path.is_repeat).count() as u64;
        for (path, study) in paths {
            self.take(&mut attempt, path, study);
        }
        self.time_left = self.time_left.saturating_sub(start.elapsed());

        let has_nothing_to_add = match attempt.purpose {
            Purpose::Wider => !self.has_targets_left(),
            Purpose::Confirm => self.held.is_empty(),
            Purpose::First | Purpose::Example | Purpose::Overflow => false,
        };
        if attempt.exploration.is_finished() || has_nothing_to_add && attempt.has_lingered() {
            self.retire(&attempt, CutReason::Paths);
        } else if attempt.is_out_of_patience() && (!self.is_exhaustive || attempt.purpose == Purpose::Confirm)
        {
            self.put_aside(attempt, CutReason::Paths);
        } else {
            self.running.push_back(attempt);
        }
        found
    }
}
