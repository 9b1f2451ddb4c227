//! All the work on one function: its attempts in turn, and what becomes of each path.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use casesmith_cmodel::target::Target;
use casesmith_cplan::api::{Evidence, Fact};
use casesmith_cplan::settings::FunctionSettings;
use casesmith_cplan::states::{Aftermath, Effect, State};
use casesmith_cplan::{self as plan, Form, Level, Planner, Scenario, Variant};
use casesmith_llvm::{BlockId, Body, Definition, FunctionId, IntPredicate, Location, Module, Op, Type};
use casesmith_symex::{Budgets, Cut, CutReason, EdgeId, End, ErrorKind, Exploration, Path, Solvers};

use super::attempt::{Attempt, EdgeSet, Purpose};
use super::states::Lead;
use super::targets::Targets;
use super::verdicts::Differences;
use super::{Options, Project, triage};
use crate::select::{self, Appraisal, Selection, Selector};

/// If every path is wanted, their order matters little, and is not worth much memory.
const BREADTH_FOR_ALL_PATHS: u64 = 8 << 20;

/// How many states a function is shown in, whether or not they add coverage.
const MOST_EXAMPLES: usize = 4;
const MOST_LEADS: usize = 24;
/// Of its leads, how many may be calls that failed.
const MOST_FAILURES: usize = 2;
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

/// What the attempts on a function came to.
#[derive(Default)]
pub struct Findings {
    pub shapes: Vec<String>,
    pub paths: u64,
    pub is_incomplete: bool,
    pub cuts: BTreeMap<Cut, u64>,
    /// For a block that no passing path entered, a cut that may have kept them from it.
    pub obstacles: BTreeMap<(FunctionId, BlockId), Cut>,
    pub doubts: BTreeMap<Site, &'static str>,
    /// Beside those of the API model.
    pub facts: Vec<Fact>,
}

impl Findings {
    /// Records that a whole list of shapes was not explored.
    fn leave_out(&mut self, reason: CutReason, detail: String) {
        self.is_incomplete = true;
        *self.cuts.entry(Cut { reason, detail, location: None }).or_default() += 1;
    }
}

pub struct Finished {
    pub function: FunctionId,
    pub selection: Selection,
    pub findings: Findings,
    /// The functions that the call may run.
    pub reach: Vec<FunctionId>,
    /// The edges that paths took on their way to an error.
    pub before_errors: EdgeSet,
    pub differences: Differences,
}

/// What can be said of a path while its round still runs.
struct Study {
    /// Whether it takes an edge that no path of an earlier round took to the same kind of end.
    may_add_edges: bool,
    appraisal: Option<Appraisal>,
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

    /// Whether inputs that the solver has not got to might take more of its code, or overflow a buffer.
    pub fn needs_more(&self, covered: &EdgeSet) -> bool {
        let (targets, is_unfinished) = (self.context.targets, self.has_stalled || self.has_work());
        (self.has_open_inputs || is_unfinished) && !targets.left(&self.reach, covered).is_empty()
            || self.has_open_inputs
                && is_unfinished
                && has_own_buffer(self.context.project.module(), &self.reach)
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

    /// A function's suite should cover its own body, whatever other suites do.
    pub fn hear_of(&mut self, covered_by_all: &EdgeSet) {
        let edges = self.context.project.program.edges();
        self.covered.add(covered_by_all.iter().filter(|edge| edges[edge.index()].function != self.function));
    }

    /// Ends a level, and gives the edges at which this function's paths turned away from uncovered code.
    pub fn frontier(&mut self, level: Level, covered_by_all: &EdgeSet) -> Vec<EdgeId> {
        let targets = self.context.targets;
        self.hear_of(covered_by_all);
        self.put_aside_running();
        self.targets = match level {
            Level::Failures => targets.failures(&self.reach, &self.covered),
            _ => targets.left(&self.reach, &self.covered),
        };
        let is_next = |edge: &EdgeId| {
            targets.is_next_to(*edge, &self.taken) || targets.is_next_to(*edge, &self.before_errors)
        };
        // With no path at all there is nothing to go by.
        let is_blind = self.taken.iter().next().is_none();
        self.targets.iter().copied().filter(|edge| self.may_widen() && (is_blind || is_next(edge))).collect()
    }

    /// What a level adds comes before what the earlier ones had no time for.
    fn put_first(&mut self, variants: Vec<Variant>, purpose: Purpose) {
        let firsts = self.waiting.iter().take_while(|waiting| waiting.1 == Purpose::First).count();
        variants.into_iter().rev().for_each(|variant| self.waiting.insert(firsts, (variant, purpose)));
    }

    pub fn widen(&mut self, level: Level) {
        let variants =
            self.context.planner.wider_variants(self.function, &self.settings, level, &self.best.0);
        self.put_first(variants, if level == Level::Overflows { Purpose::Overflow } else { Purpose::Wider });
    }

    /// Tries the states that are new to it: all of them if it `is_chosen` to cover more, and a few in any case.
    pub fn enter(&mut self, states: &[Arc<State>], is_chosen: bool) {
        let variants = |state| self.context.planner.state_variants(self.function, &self.settings, state);
        let name = &self.context.project.module()[self.function].name;
        let is_kin = |maker: &str| self.makers.iter().any(|it| it == maker) || name.starts_with(maker);
        let is_usual = |state: &&Arc<State>| state.maker().is_none_or(is_kin);
        let usual =
            states[self.states_seen..].iter().filter(is_usual).map(variants).filter(|all| !all.is_empty());
        let room = if self.may_widen() { (MOST_EXAMPLES - self.examples).min(2) } else { 0 };
        let examples: Vec<_> = usual.take(room).collect();
        let risky = states[self.states_seen..].iter().filter(|state| state.aftermath != Aftermath::Ordinary);
        let risky = risky.filter(|_| self.may_widen()).filter_map(|state| variants(state).into_iter().next());
        let risky: Vec<_> = risky.collect();
        let untried = if is_chosen { &states[self.states_tried..] } else { &[] };
        let (usual, others): (Vec<_>, Vec<_>) = untried.iter().partition(is_usual);
        let wider = usual.into_iter().chain(others).flat_map(variants).collect();
        self.examples += examples.len();
        (self.states_seen, self.states_tried) = (states.len(), self.states_tried + untried.len());
        self.put_first(wider, Purpose::Wider);
        self.put_first([risky, examples.concat()].concat(), Purpose::Example);
    }

    pub fn try_overflows(&mut self) {
        self.put_aside_running();
        if self.may_widen() {
            self.widen(Level::Overflows);
        }
    }

    fn put_aside_running(&mut self) {
        if !self.is_exhaustive {
            while let Some(attempt) = self.running.pop_front() {
                self.put_aside(attempt, CutReason::Time);
            }
        }
    }

    /// Keeps an attempt for later if there will be a later, and otherwise frees its memory.
    fn put_aside(&mut self, attempt: Attempt, reason: CutReason) {
        self.has_stalled = true;
        if self.context.options.time.is_some() && attempt.counts() {
            self.set_aside.push(attempt);
        } else {
            self.retire(&attempt, reason);
        }
    }

    /// From now on, spends whatever time there is on the attempts that were set aside.
    pub fn take_up_again(&mut self) {
        self.is_exhaustive = true;
        self.running.extend(self.set_aside.drain(..));
    }

    /// The bytes that each attempt holds while it is set aside.
    pub fn idle_bytes(&self) -> impl Iterator<Item = u64> {
        self.set_aside.iter().map(|attempt| attempt.exploration.footprint())
    }

    /// Gives up those of them that hold at least so many.
    pub fn give_up(&mut self, bytes: u64) {
        let large: Vec<_> = self.set_aside.extract_if(.., |it| it.exploration.footprint() >= bytes).collect();
        for attempt in large {
            self.retire(&attempt, CutReason::Time);
        }
    }

    pub fn open_attempts(&self) -> usize {
        self.running.len().max(self.waiting.len().min(1)) + self.set_aside.len()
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

    fn take(&mut self, attempt: &mut Attempt, path: Path, Study { may_add_edges, appraisal }: Study) {
        self.context.options.watcher.inspect(|watch| watch(&attempt.plan, &path));
        let is_new = match &path.end {
            End::Cut(_) => return,
            _ if ends_in_set_up(&attempt.plan, &path) => return,
            _ if triage::forges_a_pointer(
                &attempt.plan,
                &path,
                Target::of(self.context.project.module()),
            ) =>
            {
                return;
            }
            End::Returned if triage::follows_a_failure(self.context.project, &attempt.plan, &path) => return,
            End::Returned | End::Exited(_) => {
                let is_new_here = may_add_edges && self.taken.add(path.test_trace());
                let may_lead = is_new_here || attempt.purpose == Purpose::Example;
                if may_lead && self.may_widen() && !attempt.variant.has_null_parameter() {
                    self.note_leads(&attempt.plan, &path, is_new_here);
                }
                is_new_here && self.covered.add(path.test_trace())
            }
            End::Error(fault) => {
                let site = (fault.location(), fault.kind);
                let Context { project, options, .. } = self.context;
                let allows_null = self.settings.null_pointers == Some(true);
                if triage::is_unasked(&attempt.variant, allows_null, &attempt.plan, &path, fault) {
                    return;
                }
                if may_add_edges && self.before_errors.add(path.test_trace()) {
                    attempt.note_find();
                }
                if fault.kind == ErrorKind::Assertion
                    && project.api.is_precondition(project.module(), &fault.stack)
                {
                    return self.note_precondition(&attempt.plan, &path, site.0);
                } else if triage::is_dismissed(&options.settings, project.module(), fault) {
                    self.findings.doubts.insert(site, triage::DISMISSED);
                    return;
                } else if let Some((plan, earlier)) =
                    (attempt.purpose == Purpose::Confirm).then(|| self.held.remove(&site)).flatten()
                {
                    self.errors.insert(site);
                    return self.selector.offer(&plan, earlier, None);
                } else if let Some(doubt) = triage::doubt(project, &attempt.plan, &path, fault) {
                    self.findings.doubts.entry(site).or_insert(doubt);
                    return;
                } else if !self.errors.contains(&site)
                    && attempt.purpose != Purpose::Confirm
                    && triage::may_be_due_to_a_guess(&attempt.plan, &path, fault)
                {
                    return self.hold(attempt, site, path);
                }
                self.errors.insert(site)
            }
        };
        if is_new {
            attempt.note_find();
            attempt.additions += 1;
            if attempt.additions > self.best.1 && attempt.variant.is_ordinary() {
                self.best = (attempt.variant.clone(), attempt.additions);
            }
        }
        // Forks inside the library are no paths to the user, but they may give other results.
        let is_wanted = !(path.is_repeat && self.context.options.all_paths);
        if is_new || is_wanted && (!attempt.is_extra() || attempt.purpose == Purpose::Example) {
            self.selector.offer(&attempt.plan, path, appraisal);
        }
    }

    /// Takes a path that the fuzzer has found. `doubt` is why an error on it would say nothing of the function.
    pub fn adopt(&mut self, plan: &Arc<Scenario>, path: Path, doubt: Option<&'static str>) {
        let Context { project, options, .. } = self.context;
        options.watcher.inspect(|watch| watch(plan, &path));
        let is_new = match &path.end {
            _ if Some(path.step) != plan.harness.test_step() => false,
            End::Cut(_) => false,
            End::Returned if triage::follows_a_failure(project, plan, &path) => false,
            End::Returned | End::Exited(_) => {
                self.covered.add(path.test_trace());
                self.taken.add(path.test_trace())
            }
            End::Error(_) if path.failed_allocation.is_some() => false,
            End::Error(fault) => {
                let (site, module) = ((fault.location(), fault.kind), project.module());
                let doubt = triage::is_dismissed(&options.settings, module, fault)
                    .then_some(triage::DISMISSED)
                    .or_else(|| triage::doubt(project, plan, &path, fault))
                    .or_else(|| triage::may_be_due_to_a_guess(plan, &path, fault).then_some(triage::GUESSED))
                    .or(doubt);
                self.before_errors.add(path.test_trace());
                if fault.kind == ErrorKind::Assertion && project.api.is_precondition(module, &fault.stack) {
                    return self.note_precondition(plan, &path, site.0);
                } else if let Some(doubt) = doubt {
                    self.findings.doubts.entry(site).or_insert(doubt);
                }
                doubt.is_none() && self.errors.insert(site)
            }
        };
        if is_new {
            self.findings.paths += 1;
            self.selector.offer(plan, path, None);
        }
    }

    fn note_leads(&mut self, plan: &Arc<Scenario>, path: &Path, is_new: bool) {
        for effect in self.context.planner.effects(plan, path) {
            let is_wanted = match effect.aftermath {
                Aftermath::Ordinary => is_new,
                Aftermath::Dangling => true,
                Aftermath::Failed => {
                    self.effects.iter().filter(|it| it.aftermath == effect.aftermath).count() < MOST_FAILURES
                }
            };
            if is_wanted && self.leads.len() < MOST_LEADS && self.effects.insert(effect.clone()) {
                self.leads.push(Lead { plan: Arc::clone(plan), path: path.clone(), effect });
            }
        }
    }

    fn note_precondition(&mut self, plan: &Scenario, path: &Path, place: Option<Location>) {
        let Some(place) = place.filter(|_| plan.harness.test_step() == Some(path.step)) else { return };
        let file = self.context.project.file_name(place.file);
        let fact = Fact::new(format!("requires what {file}:{} asserts", place.line), Evidence::Behaviour);
        if !self.findings.facts.contains(&fact) {
            self.findings.facts.push(fact);
        }
    }

    fn hold(&mut self, attempt: &Attempt, site: Site, path: Path) {
        if self.held.contains_key(&site) {
            return;
        }
        let generous = attempt.variant.generous();
        let plan = self.context.planner.plan(self.function, &self.settings, &generous);
        if plan.is_ok_and(|plan| plan.identity() != attempt.plan.identity()) {
            self.held.insert(site, (Arc::clone(&attempt.plan), path));
            self.waiting.push_back((generous, Purpose::Confirm));
        } else {
            self.errors.insert(site);
            self.selector.offer(&attempt.plan, path, None);
        }
    }

    /// Records how an attempt ended. `reason` is why any paths that still wait were left.
    fn retire(&mut self, attempt: &Attempt, reason: CutReason) {
        let summary = attempt.exploration.summary();
        let restate = |cut: Cut| match (cut.reason, reason) {
            (CutReason::Time, CutReason::Paths) => {
                let detail = "the search had stopped finding new code; with --time it goes on".into();
                Cut { reason, detail, location: None }
            }
            _ => cut,
        };
        let findings = &mut self.findings;
        if !attempt.counts() {
            return;
        }
        if !findings.shapes.contains(&attempt.plan.shapes) {
            findings.shapes.push(attempt.plan.shapes.clone());
        }
        findings.paths += summary.paths;
        findings.is_incomplete |= !summary.complete;
        for (cut, count) in summary.cuts {
            *findings.cuts.entry(restate(cut)).or_default() += count;
        }
        for &function in self.reach.iter().filter(|_| !summary.complete) {
            let blocks =
                self.context.project.module()[function].body().map_or(0, |body| body.blocks.len() as u32);
            for block in (0..blocks).map(BlockId) {
                if !findings.obstacles.contains_key(&(function, block))
                    && let Some(cut) = attempt.exploration.why_not_reached(function, block)
                {
                    findings.obstacles.insert((function, block), restate(cut));
                }
            }
        }
    }

    pub fn finish(mut self, deadline: Instant) -> Finished {
        self.take_up_again();
        while let Some(attempt) = self.running.pop_front() {
            self.retire(&attempt, CutReason::Time);
        }
        if self.waiting.iter().any(|&(_, purpose)| purpose == Purpose::First) {
            self.findings.leave_out(CutReason::Time, "the time ran out before some shapes were tried".into());
        }
        let held = self.held.into_keys().map(|site| (site, triage::GUESSED));
        self.findings.doubts.extend(held);
        self.findings.doubts.retain(|site, _| !self.errors.contains(site));
        let selection = self.selector.finish(self.context.solvers, Some(deadline));
        Finished {
            function: self.function,
            selection,
            findings: self.findings,
            reach: self.reach,
            before_errors: self.before_errors,
            differences: Differences::default(),
        }
    }
}

/// Whether some of the functions have an array on the stack, or index one whose size is known.
fn has_own_buffer(module: &Module, functions: &[FunctionId]) -> bool {
    let mut code = functions.iter().filter_map(|&id| module[id].body()).flat_map(Body::instructions);
    code.any(|step| match step.op {
        Op::Alloca { element, .. } => matches!(module.types[element], Type::Array { .. }),
        Op::IntCompare { predicate: IntPredicate::Ult, .. } => step.sanitizer,
        _ => false,
    })
}

/// Whether the program ends in order before the call under test.
fn ends_in_set_up(plan: &Scenario, path: &Path) -> bool {
    matches!(path.end, End::Returned | End::Exited(_)) && Some(path.step) < plan.harness.test_step()
}
