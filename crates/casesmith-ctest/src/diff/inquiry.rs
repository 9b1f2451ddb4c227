//! The comparison of one function in the executor. Each path through one version is followed through the other, under
//! its own constraints, and the solver is asked whether the two can end differently.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Instant;

use casesmith_cplan::Scenario;
use casesmith_llvm::FunctionId;
use casesmith_symex::solver::Verdict;
use casesmith_symex::{End, ErrorKind, Exploration, Harness, Path, Solvers};

use super::outcomes::{self, Depth};
use super::port::{Ported, port};
use super::versions::{Block, Versions};
use crate::pipeline::Options;

/// Of the other version's paths, within one of this version's.
const MOST_COUNTERPARTS: u64 = 256;
const MOST_WITNESSES: usize = 8;
/// After so many inputs that differ in their results, no smaller one is likely.
const ENOUGH_WITNESSES: usize = 24;

pub struct Setting<'a> {
    pub versions: &'a Versions<'a>,
    pub options: &'a Options<'a>,
    pub solvers: &'a Solvers,
}

/// Inputs on which the executor sees a difference.
pub struct Witness {
    /// By side. The other version has one only if its own planner made the same scenario.
    pub plans: [Option<Arc<Scenario>>; 2],
    /// By side, both under the constraints that make them differ.
    pub paths: [Path; 2],
    pub depth: Depth,
    /// The changed code that it runs.
    blocks: BTreeSet<(usize, Block)>,
}

pub struct Inquiry {
    /// By side.
    pub ids: [FunctionId; 2],
    /// The scenarios that each side's planner has made, by their identities.
    plans: [BTreeMap<String, Arc<Scenario>>; 2],
    explored: BTreeSet<(usize, String)>,
    /// The best that no native run has tried.
    pub witnesses: Vec<Witness>,
    clear_witnesses: usize,
    /// The shapes of the scenarios all of whose paths agree, and the changed code that those run.
    pub proved: Vec<String>,
    pub proved_blocks: BTreeSet<(usize, Block)>,
    /// The first reason why the function can't be called the same.
    pub doubt: Option<String>,
    pub paths: u64,
}

/// One scenario, ready for both versions.
pub struct Pairing {
    side: usize,
    plans: [Option<Arc<Scenario>>; 2],
    plan: Arc<Scenario>,
    ported: Ported,
    has_results: bool,
    blocks: BTreeSet<(usize, Block)>,
}

impl Setting<'_> {
    pub fn engine(&self, side: usize, function: FunctionId) -> casesmith_symex::Options {
        let settings = self.options.settings_of(&self.versions.0[side].module()[function].name);
        let mut budgets = self.options.budgets;
        budgets.steps = settings.steps.map_or(budgets.steps, |steps| steps.0);
        budgets.call_depth = settings.call_depth.map_or(budgets.call_depth, |depth| depth.0 as u32);
        casesmith_symex::Options {
            seed: self.options.seed,
            malloc_may_fail: settings.malloc_may_fail == Some(true),
            stubs_may_return_null: settings.null_pointers == Some(true),
            stubs_fill_outputs: true,
            report_leaks: settings.leaks != Some(false),
            record_comparisons: false,
            budgets,
        }
    }

    fn exploration(
        &self,
        side: usize,
        function: FunctionId,
        harness: Harness,
        paths: u64,
    ) -> Result<Exploration, String> {
        let mut engine = self.engine(side, function);
        engine.budgets.paths = Some(paths);
        Exploration::new(&self.versions.0[side].project.program, harness, engine)
            .map_err(|cause| cause.to_string())
    }
}

/// Why not every path was followed, if not.
fn shortfall(exploration: &Exploration) -> Option<String> {
    let (cut, _) = exploration.summary().cuts.into_iter().next()?;
    Some(format!("not every path was followed ({}: {})", cut.reason.name(), cut.detail))
}

impl Inquiry {
    pub fn new(ids: [FunctionId; 2]) -> Self {
        Self {
            ids,
            plans: Default::default(),
            explored: BTreeSet::new(),
            witnesses: Vec::new(),
            clear_witnesses: 0,
            proved: Vec::new(),
            proved_blocks: BTreeSet::new(),
            doubt: None,
            paths: 0,
        }
    }

    pub fn doubt(&mut self, why: impl Into<String>) {
        self.doubt.get_or_insert_with(|| why.into());
    }

    pub fn has_enough(&self) -> bool {
        self.clear_witnesses >= ENOUGH_WITNESSES
    }

    pub fn has_clear_witness(&self) -> bool {
        self.clear_witnesses > 0
    }

    pub fn take_witnesses(&mut self) -> Vec<Witness> {
        self.clear_witnesses = 0;
        std::mem::take(&mut self.witnesses)
    }

    pub fn learn(&mut self, side: usize, plan: &Arc<Scenario>) {
        self.plans[side].entry(plan.identity()).or_insert_with(|| Arc::clone(plan));
    }

    pub fn pair(&self, setting: &Setting, side: usize, plan: &Arc<Scenario>) -> Result<Pairing, String> {
        let ported = port(setting.versions, side, plan)?;
        let is_same = |twin: &&Arc<Scenario>| {
            let (ours, theirs) = (&ported.harness, &twin.harness);
            let steps = |harness: &Harness| {
                harness.steps.iter().map(|it| (it.callee.clone(), it.arguments.clone())).collect::<Vec<_>>()
            };
            steps(ours) == steps(theirs)
                && ours.globals == theirs.globals
                && ours.objects.iter().map(|it| &it.contents).eq(theirs.objects.iter().map(|it| &it.contents))
        };
        let mut plans = [None, None];
        plans[1 - side] = self.plans[1 - side].get(&plan.identity()).filter(is_same).cloned();
        plans[side] = Some(Arc::clone(plan));
        Ok(Pairing {
            side,
            plans,
            plan: Arc::clone(plan),
            ported,
            has_results: false,
            blocks: BTreeSet::new(),
        })
    }

    /// Compares the paths of a scenario, up to a number and an amount of [`Exploration::work`]. The error says why it
    /// is not proved that they all agree.
    pub fn explore(
        &mut self,
        setting: &Setting,
        (side, plan): (usize, &Arc<Scenario>),
        (paths, work): (u64, u64),
        deadline: Instant,
    ) -> Result<(), String> {
        if !self.explored.insert((side, plan.identity())) {
            return Ok(());
        }
        let mut pairing = self.pair(setting, side, plan)?;
        if pairing.plans.iter().all(Option::is_some) {
            self.explored.insert((1 - side, plan.identity()));
        }
        let mut exploration = setting.exploration(side, self.ids[side], plan.harness.clone(), paths)?;
        let mut outcome = if pairing.ported.is_exact {
            Ok(())
        } else {
            Err("the types that it takes or gives have changed".into())
        };
        while !exploration.is_finished()
            && !setting.solvers.is_late(Some(deadline))
            && exploration.work() < work
            && !self.has_enough()
        {
            for path in exploration.advance(setting.solvers, Some(deadline)) {
                outcome = outcome.and(self.compare(setting, &mut pairing, &path, deadline));
            }
        }
        outcome.and(shortfall(&exploration).map_or(Ok(()), Err))?;
        if pairing.has_results && !self.proved.contains(&plan.shapes) {
            self.proved.push(plan.shapes.clone());
        }
        self.proved_blocks.append(&mut pairing.blocks);
        Ok(())
    }

    /// The error says why it is not proved that the other version does the same for all the inputs of the path.
    pub fn compare(
        &mut self,
        setting: &Setting,
        pairing: &mut Pairing,
        path: &Path,
        deadline: Instant,
    ) -> Result<(), String> {
        let (side, other) = (pairing.side, 1 - pairing.side);
        let mut harness = pairing.ported.harness.clone();
        // The results of fakes are numbered as they are asked for, so the same calls get the same results.
        harness.assumptions.extend(path.constraints.terms());
        let mut exploration = setting.exploration(other, self.ids[other], harness, MOST_COUNTERPARTS)?;
        let (mut outcome, mut has_counterpart) = (Ok(()), false);
        while !exploration.is_finished() && !setting.solvers.is_late(Some(deadline)) && !self.has_enough() {
            for counterpart in exploration.advance(setting.solvers, Some(deadline)) {
                has_counterpart = true;
                outcome = outcome.and(self.weigh(setting, pairing, [path, &counterpart], deadline));
            }
        }
        self.paths += u64::from(has_counterpart);
        let name = &setting.versions.0[side].module()[self.ids[side]].name;
        outcome.and(shortfall(&exploration).map_or(Ok(()), Err))?;
        if has_counterpart {
            Ok(())
        } else {
            Err(format!("the calls that lead up to `{name}` succeed in only one version"))
        }
    }

    /// The first path is of the pairing's own side.
    fn weigh(
        &mut self,
        setting: &Setting,
        pairing: &mut Pairing,
        paths: [&Path; 2],
        deadline: Instant,
    ) -> Result<(), String> {
        let (versions, sides) = (setting.versions, [pairing.side, 1 - pairing.side]);
        let run = sides.into_iter().zip(paths).flat_map(|(side, path)| {
            let version = &versions.0[side];
            let blocks = path.test_edges().into_iter().map(|edge| version.entered(edge));
            blocks.filter(|block| version.new_blocks.contains_key(block)).map(move |block| (side, block))
        });
        let blocks: BTreeSet<_> = run.collect();
        // An error on both sides leaves nothing to compare, however the code before or after it has changed.
        if !paths.iter().all(|path| matches!(&path.end, End::Error(fault) if fault.kind != ErrorKind::Leak)) {
            pairing.blocks.extend(&blocks);
            pairing.has_results = true;
        }

        let has_error = paths.iter().any(|path| matches!(path.end, End::Error(_)));
        let failed = paths.map(|path| path.failed_allocation);
        let (modules, joint) = (sides.map(|side| versions.0[side].module()), &paths[1].constraints);
        let test = pairing.plan.harness.test_step().unwrap_or(0);
        let found = outcomes::differences(modules, paths, test, joint, |id| versions.global(sides[0], id));
        let mut outcome = Ok(());
        for (depth, condition) in found {
            let mut constraints = joint.clone();
            let verdict = setting.solvers.with(|solver| {
                solver.set_deadline(Some(deadline));
                let verdict = solver.assume(&mut constraints, &condition);
                solver.set_deadline(None);
                verdict
            });
            match verdict {
                Verdict::Unsat => {}
                Verdict::Unknown(_) => outcome = Err("the solver could not compare some results".into()),
                // No caller can count on how often a library allocates, or make the inputs that it never makes.
                Verdict::Sat if failed != [None; 2] && !(has_error && failed[0] == failed[1]) => {
                    return Err("the two allocate in different ways".into());
                }
                Verdict::Sat if has_error && pairing.plan.may_break_invariants => {
                    return Err("they differ on inputs that the library may never make".into());
                }
                Verdict::Sat => {
                    let narrowed = |side: usize| {
                        let mut path = paths[usize::from(side != pairing.side)].clone();
                        path.constraints = constraints.clone();
                        path
                    };
                    self.keep(Witness {
                        plans: pairing.plans.clone(),
                        paths: [0, 1].map(narrowed),
                        depth,
                        blocks,
                    });
                    let why =
                        "the executor sees a difference, perhaps in private data, that no native test shows";
                    self.doubt(why);
                    return Err(why.into());
                }
            }
        }
        outcome
    }

    /// The shortest of each sort comes before the second of any.
    fn keep(&mut self, witness: Witness) {
        self.clear_witnesses += usize::from(witness.depth == Depth::Result);
        self.witnesses.push(witness);
        self.witnesses.sort_by_key(|it| (it.depth, it.paths[0].steps + it.paths[1].steps));
        if self.witnesses.len() > MOST_WITNESSES {
            let sort = |it: &Witness| {
                (
                    it.depth,
                    it.blocks.clone(),
                    it.plans.iter().flatten().map(|plan| plan.shapes.clone()).next(),
                )
            };
            let sorts: Vec<_> = self.witnesses.iter().map(sort).collect();
            let peers = |index: &usize| sorts[..*index].iter().filter(|it| **it == sorts[*index]).count();
            self.witnesses.remove((0..sorts.len()).max_by_key(peers).unwrap_or(0));
        }
    }
}
