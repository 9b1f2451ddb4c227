//! The states that calls have left objects in, from which the next rounds start.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Instant;

use casesmith_cplan::states::{Effect, Footprints, State};
use casesmith_cplan::{Scenario, Variant};
use casesmith_llvm::FunctionId;
use casesmith_symex::{Callee, EdgeId, End, Exploration, Path};
use rayon::prelude::*;

use super::attempt::EdgeSet;
use super::task::{Context, Task};
use crate::concrete::probe::{Subject, readable_model};

/// For one type, in one round.
const MOST_NEW_STATES: usize = 12;
/// Enough items to have a first, a middle and a last.
const FEW: usize = 3;
/// Of the search for a path through a long row of calls, which has few choices.
const PROBING_ROUNDS: usize = 12;

/// A passing path on which the call made or changed something.
pub struct Lead {
    pub plan: Arc<Scenario>,
    pub path: Path,
    pub effect: Effect,
}

impl Lead {
    /// Whether its object leads to more afterwards.
    fn adds_a_block(&self) -> bool {
        let (path, model) = (&self.path, self.path.constraints.model());
        let prints = Footprints { path, model: &model };
        let test = self.plan.harness.test_step().map(|test| &self.plan.harness.steps[test]);
        let size = |memory| Some(prints.reach(memory, prints.target(memory, test?.arguments.first()?)).len());
        size(&path.after) > size(&path.before)
    }
}

#[derive(Default)]
pub struct States {
    pub all: Vec<Arc<State>>,
    known: BTreeSet<(Option<String>, u64)>,
    /// The functions that have been called many times in a row.
    repeated: BTreeSet<FunctionId>,
}

impl States {
    /// Takes the tasks' best leads, and says whether any gave a new state.
    pub fn grow(&mut self, tasks: &mut [Task], covered: &EdgeSet, deadline: Instant) -> bool {
        let Some(context) = tasks.first().map(|task| task.context) else { return false };
        let chosen = self.choose(tasks, context);
        let follow = |(task, lead, is_repeated): &(usize, Lead, bool)| {
            let Some(state) =
                context.may_go_on(deadline).then(|| state_after(context, lead, deadline)).flatten()
            else {
                return Vec::new();
            };
            let full = is_repeated.then(|| filled(&tasks[*task], &state, covered, deadline)).flatten();
            // Only an adder's second item makes a state of its own.
            let is_adder = *is_repeated && state.key().is_some() && lead.adds_a_block();
            let few = is_adder.then(|| context.planner.repeated(&state, FEW)).flatten();
            [state].into_iter().chain(few).chain(full).map(Arc::new).collect()
        };
        let before = self.all.len();
        self.all.par_extend(chosen.par_iter().flat_map_iter(follow));
        self.all.len() > before
    }

    /// Every function's first lead comes before any one's second. Those that are left wait for the next round.
    fn choose(&mut self, tasks: &mut [Task], context: &Context) -> Vec<(usize, Lead, bool)> {
        let mut leads = Vec::new();
        for (index, task) in tasks.iter_mut().enumerate() {
            task.leads.sort_by_key(|lead| lead.path.steps);
            let count = task.leads.len();
            // The shortest and the longest differ most.
            let turn = |place: usize| (2 * place).min(2 * (count - place) - 1);
            leads.extend(task.leads.drain(..).enumerate().map(|(place, lead)| (turn(place), index, lead)));
        }
        let is_plain = |lead: &Lead| context.planner.is_plain(&lead.plan, &lead.effect);
        leads.sort_by_key(|(turn, _, lead)| (!is_plain(lead), *turn, lead.path.steps));
        let (mut counts, mut chosen) = (BTreeMap::<_, usize>::new(), Vec::new());
        for (_, index, lead) in leads {
            let (key, digest) = (lead.effect.key.clone(), lead.effect.digest);
            let count = counts.entry(key.clone()).or_default();
            if *count >= MOST_NEW_STATES {
                tasks[index].leads.push(lead);
            } else if self.known.insert((key, digest)) && !is_plain(&lead) {
                *count += 1;
                let is_repeated = lead.effect.is_repeatable() && self.repeated.insert(lead.plan.function);
                chosen.push((index, lead, is_repeated));
            }
        }
        chosen
    }
}

fn state_after(context: &Context, Lead { plan, path, effect }: &Lead, deadline: Instant) -> Option<State> {
    let (subject, options) = (Subject { module: context.project.module(), plan, path }, context.options);
    let model = context.solvers.with(|solver| {
        solver.set_deadline(Some(deadline));
        let model =
            readable_model(&subject, path.constraints.clone(), solver, &options.readable, options.seed);
        solver.set_deadline(None);
        model
    });
    context.planner.state(plan, path, &model, effect)
}

/// The state with its last call repeated until the next would do something new, as on a full ring.
fn filled(task: &Task, state: &State, covered: &EdgeSet, deadline: Instant) -> Option<State> {
    let Context { planner, project, solvers, .. } = task.context;
    let most = planner.most_repeats(state);
    let probe = Variant::probe(&task.settings, planner.repeated(state, most)?);
    let harness = planner.plan(task.function, &task.settings, &probe).ok()?.harness;
    let calls = harness.steps.iter().filter(|step| step.callee == Callee::Function(task.function)).count();
    let is_entry = |edge: &EdgeId| {
        let edge = &project.program.edges()[edge.index()];
        edge.function == task.function && edge.from.is_none()
    };
    let mut exploration = Exploration::new(&project.program, harness, task.engine.clone()).ok()?;
    let mut rounds = (0..PROBING_ROUNDS).map(|_| exploration.advance(solvers, Some(deadline)));
    let path = rounds.find_map(|paths| paths.into_iter().max_by_key(|path| path.step))?;

    let trace: Vec<EdgeId> = path.trace().collect();
    let runs: Vec<_> = trace.chunk_by(|_, next| !is_entry(next)).filter(|run| is_entry(&run[0])).collect();
    // A function that calls itself has more runs than calls.
    let runs = runs.get(calls.checked_sub(most + 1)?..).filter(|_| runs.len() <= calls)?;
    let mut seen: BTreeSet<EdgeId> = runs.iter().take(2).copied().flatten().copied().collect();
    let is_new = |run: &&[EdgeId]| run.iter().any(|&edge| seen.insert(edge) && !covered.contains(edge));
    let first_new = runs.iter().take(most).skip(2).position(is_new).map(|position| position + 2);
    let fatal = matches!(path.end, End::Error(_)).then(|| runs.len().checked_sub(1)).flatten();
    planner.repeated(state, first_new.or(fatal).filter(|times| (2..most).contains(times))?)
}
