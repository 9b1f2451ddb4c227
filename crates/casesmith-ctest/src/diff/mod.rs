//! `c diff`: whether two versions of a program behave alike.
//!
//! Each function's plainest scenarios are compared first, path by path. Where that neither proves them the same nor
//! shows a difference, each version gets the ordinary search, and the other version gets all that this finds.

mod checkout;
mod confirm;
mod inquiry;
mod outcomes;
mod port;
mod search;
mod verdict;
mod versions;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use casesmith_cemit::case::Case;
use casesmith_cplan::{LEVELS, Level, Scenario};
use casesmith_llvm::FunctionId;
use casesmith_symex::Solvers;
use casesmith_symex::solver::SolverConfig;
use rayon::prelude::*;
use serde::Serialize;

pub use self::checkout::Checkout;
use self::confirm::Candidate;
use self::inquiry::{Inquiry, Setting};
use self::search::Leads;
use self::versions::{NEW, OLD, Versions};
use crate::judge;
use crate::pipeline::{self, Options, Project};

pub const DEFAULT_TIME: Duration = Duration::from_secs(45);

/// The paths and the work that a function's first scenarios may take, and each of the others.
const FIRST_BUDGET: (u64, u64) = (20_000, 200_000_000);
const WIDER_BUDGET: (u64, u64) = (100, 2_000_000);

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot take the old code from git: {0}")]
    Git(String),
    #[error("nothing can be confirmed, since {0}")]
    Unbuilt(String),
    #[error(transparent)]
    Pipeline(#[from] pipeline::Error),
    #[error(transparent)]
    Judge(#[from] judge::Error),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Same,
    Unknown,
    Differs,
}

#[derive(Clone, Debug, Serialize)]
pub struct Difference {
    /// The arguments and what leads up to them, in the paper's notation.
    pub call: String,
    pub old: String,
    pub new: String,
    /// Changed code of the new version that the call runs.
    pub file: String,
    pub line: u32,
    #[serde(skip)]
    calls: usize,
    /// It holds for the new version.
    #[serde(skip)]
    pub test: Option<Case>,
}

#[derive(Debug, Serialize)]
pub struct FunctionComparison {
    pub name: String,
    pub verdict: Verdict,
    /// The difference, the bounds within which there is none, or why that is unknown.
    pub text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub difference: Option<Difference>,
    /// How many paths were followed through both versions, and how many tests both ran natively.
    pub paths: u64,
    pub native_runs: usize,
    /// In the new version.
    #[serde(skip)]
    pub id: Option<FunctionId>,
}

#[derive(Debug, Serialize)]
pub struct Comparison {
    pub format_version: u32,
    pub functions: Vec<FunctionComparison>,
}

/// The work on one function that both versions have.
struct Job {
    inquiry: Inquiry,
    /// It depends on state or on a buffer, which a search takes further than the planner does.
    needs_search: bool,
    can_be_called: [bool; 2],
    native_runs: usize,
    difference: Option<Difference>,
}

/// On the current rayon pool. Unless it `lists_unchanged` ones, it leaves out the functions that reach no change.
pub fn compare(
    projects: [&Project; 2],
    options: &Options,
    lists_unchanged: bool,
) -> Result<Comparison, Error> {
    let (started, time) = (Instant::now(), options.time.unwrap_or(DEFAULT_TIME));
    let versions = Versions::new(projects);
    let solvers = Solvers::new(SolverConfig { stop: Arc::clone(options.stop), ..options.solver.clone() });
    let setting = Setting { versions: &versions, options, solvers: &solvers };
    let (mut functions, mut jobs) = verdict::sort_out(&setting, lists_unchanged)?;

    each(&mut jobs, time / 5, |_, job, deadline| job.start(&setting, deadline));
    try_natively(&setting, &mut jobs, Vec::new())?;
    for (side, share) in [(NEW, 2), (OLD, 1)] {
        let is_open = |job: &Job| {
            job.difference.is_none()
                && job.can_be_called[side]
                && (job.needs_search || verdict::obstacle(&setting, job).is_some())
        };
        let open: BTreeSet<_> = (0..jobs.len()).filter(|&index| is_open(&jobs[index])).collect();
        let time = time.saturating_sub(started.elapsed()) / share;
        if open.is_empty() || solvers.is_late(Some(Instant::now() + time / 2)) {
            continue;
        }
        let ids: Vec<_> = open.iter().map(|&index| jobs[index].inquiry.ids[side]).collect();
        let mut leads = search::search(&setting, side, &ids, time * 3 / 5)?;
        let mut leads: BTreeMap<_, _> =
            open.iter().zip(&ids).filter_map(|(&index, id)| Some((index, leads.remove(id)?))).collect();
        each(&mut jobs, time / 4, |index, job, deadline| {
            leads.get(&index).inspect(|leads| job.follow(&setting, side, leads, deadline));
        });
        let mut found = Vec::new();
        for (&inquiry, leads) in &mut leads {
            found.extend(leads.cases.drain(..).map(|case| {
                let cases = if side == OLD { [Some(case), None] } else { [None, Some(case)] };
                Candidate { inquiry, ids: jobs[inquiry].inquiry.ids, cases, is_judged: true }
            }));
        }
        try_natively(&setting, &mut jobs, found)?;
    }
    functions.extend(jobs.into_iter().map(|job| verdict::of(&setting, job)));
    functions.sort_by_key(|function| function.verdict);
    Ok(Comparison { format_version: 1, functions })
}

/// Shares the time among the jobs that have found no difference. What one doesn't need goes to those after it.
fn each(jobs: &mut [Job], time: Duration, work: impl Fn(usize, &mut Job, Instant) + Sync) {
    let end = Instant::now() + time;
    let mut open: Vec<_> = jobs.iter_mut().enumerate().filter(|(_, job)| job.difference.is_none()).collect();
    let rounds = open.chunks_mut(rayon::current_num_threads());
    for (left, round) in (1..=rounds.len() as u32).rev().zip(rounds) {
        let deadline = Instant::now() + end.saturating_duration_since(Instant::now()) / left;
        round.par_iter_mut().with_max_len(1).for_each(|(index, job)| work(*index, job, deadline));
    }
}

/// Runs the witnesses and the other candidates on both versions. Each job keeps its smallest difference.
fn try_natively(setting: &Setting, jobs: &mut [Job], others: Vec<Candidate>) -> Result<(), Error> {
    let mut witnesses = Vec::new();
    for (index, job) in jobs.iter_mut().enumerate() {
        witnesses.extend(
            job.inquiry.take_witnesses().into_iter().map(|witness| (index, job.inquiry.ids, witness)),
        );
    }
    let candidate = |(inquiry, ids, witness)| Candidate {
        inquiry,
        ids,
        cases: confirm::cases_of(setting, ids, &witness),
        is_judged: false,
    };
    let mut candidates: Vec<_> = witnesses.into_par_iter().map(candidate).collect();
    candidates.extend(others);
    for Candidate { ids, cases, .. } in &mut candidates {
        for (side, case) in cases.iter_mut().enumerate() {
            if let Some(case) = case {
                setting.versions.spell_out(side, *ids, case);
            }
        }
    }

    let mut found = Vec::new();
    for (candidate, (has_run, difference)) in candidates.iter().zip(confirm::confirm(setting, &candidates)?) {
        jobs[candidate.inquiry].native_runs += usize::from(has_run);
        found.extend(difference.map(|difference| (candidate.inquiry, difference)));
    }
    for (index, job) in jobs.iter().enumerate() {
        if found.iter().all(|(known, _)| *known != index) && verdict::prints(setting, job.inquiry.ids) {
            let own: Vec<_> = candidates.iter().filter(|candidate| candidate.inquiry == index).collect();
            found
                .extend(confirm::compare_outputs(setting, &own)?.into_iter().flatten().map(|it| (index, it)));
        }
    }
    found.sort_by_cached_key(|(_, it)| {
        (
            it.test.is_none(),
            it.new.contains("native run") || it.old.contains("native run"),
            it.calls,
            it.call.len(),
            it.call.clone(),
        )
    });
    for (index, difference) in found {
        jobs[index].difference.get_or_insert(difference);
    }
    Ok(())
}

impl Job {
    fn new(ids: [FunctionId; 2]) -> Self {
        Self {
            inquiry: Inquiry::new(ids),
            needs_search: false,
            can_be_called: [true; 2],
            native_runs: 0,
            difference: None,
        }
    }

    /// Compares the scenarios that the planner makes without a search.
    fn start(&mut self, setting: &Setting, deadline: Instant) {
        let (mut firsts, mut wider) = (Vec::new(), Vec::new());
        for side in [NEW, OLD] {
            let (project, id) = (setting.versions.0[side].project, self.inquiry.ids[side]);
            let (planner, settings) =
                (project.planner(), setting.options.settings_of(&project.module()[id].name));
            let variants = planner.first_variants(id, &settings, false);
            let later = LEVELS.iter().filter(|_| settings.args.is_none());
            let wider_at = |level| planner.wider_variants(id, &settings, level, &variants[0]);
            let later: Vec<_> = later.flat_map(|&level| wider_at(level)).collect();
            self.needs_search |= settings.args.is_none() && !wider_at(Level::Grown(1)).is_empty();
            for (index, variant) in variants.iter().chain(&later).enumerate() {
                match planner.plan(id, &settings, variant).map(Arc::new) {
                    Ok(plan) => {
                        self.inquiry.learn(side, &plan);
                        self.needs_search |= !plan.made.is_empty() || !plan.harness.globals.is_empty();
                        if index < variants.len() { &mut firsts } else { &mut wider }.push((side, plan));
                    }
                    Err(cause) if index == 0 => {
                        self.can_be_called[side] = false;
                        self.inquiry.doubt(format!("it cannot be called: {cause}"));
                    }
                    Err(_) => {}
                }
            }
        }
        let half = Instant::now() + deadline.saturating_duration_since(Instant::now()) * 2 / 3;
        for (side, plan) in &firsts {
            if let Err(why) = self.inquiry.explore(setting, (*side, plan), FIRST_BUDGET, half) {
                self.inquiry.doubt(why);
            }
        }
        self.widen(setting, &wider, deadline);
    }

    /// A wider scenario counts among the bounds only if all its paths were compared.
    fn widen(&mut self, setting: &Setting, plans: &[(usize, Arc<Scenario>)], deadline: Instant) {
        for (left, (side, plan)) in (1..=plans.len() as u32).rev().zip(plans) {
            if self.inquiry.has_clear_witness() || setting.solvers.is_late(Some(deadline)) {
                break;
            }
            let share = deadline.saturating_duration_since(Instant::now()) / left.min(4);
            _ = self.inquiry.explore(setting, (*side, plan), WIDER_BUDGET, Instant::now() + share);
        }
    }

    /// Follows the paths that a search found through the other version, and then the rest of their scenarios.
    fn follow(&mut self, setting: &Setting, side: usize, leads: &Leads, deadline: Instant) {
        leads.plans.iter().for_each(|plan| self.inquiry.learn(side, plan));
        let mut pairings: Vec<_> =
            leads.plans.iter().map(|plan| self.inquiry.pair(setting, side, plan)).collect();
        for (_, plan, path) in &leads.paths {
            if self.inquiry.has_enough() || setting.solvers.is_late(Some(deadline)) {
                return;
            } else if let Ok(pairing) = &mut pairings[*plan] {
                let share = deadline.saturating_duration_since(Instant::now()) / 4;
                _ = self.inquiry.compare(setting, pairing, path, Instant::now() + share);
            }
        }
        self.widen(
            setting,
            &leads.plans.iter().map(|plan| (side, Arc::clone(plan))).collect::<Vec<_>>(),
            deadline,
        );
    }
}
