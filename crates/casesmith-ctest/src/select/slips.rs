//! Plants slips in the code, runs the suite against each in the executor, and adds tests for those it misses.

use std::collections::BTreeSet;
use std::sync::Arc;

use casesmith_cplan::Leaf;
use casesmith_llvm::FunctionId;
use casesmith_symex::ErrorKind;
use rayon::prelude::*;

use super::boundaries::{Chances, spread};
use super::goals::Goal;
use super::mutants::{self, Mutant};
use super::pool::Candidate;
use super::sample::{Sample, Workshop};
use super::trial::{Trial, Verdict};
use super::variations::{self, Variator};
use super::{cover, divergence};

/// The limits count work and not time, so that a suite is the same on every machine.
const MOST_OWN_MUTANTS: usize = 1200;
const MOST_CALLEE_MUTANTS: usize = 300;
/// The instructions that one round may run.
const STEPS_OF_A_ROUND: u64 = 6_000_000;

struct Survivor {
    mutant: Mutant,
    /// The first of the suite's tests for which it is undefined.
    undefined_in: Option<(usize, ErrorKind)>,
}

struct Search<'a> {
    workshop: &'a Workshop<'a>,
    suite: Vec<Trial>,
    survivors: Vec<Survivor>,
}

/// The passing samples, with the slips that each catches among its goals, and then the new ones.
pub fn strengthen(
    workshop: &Workshop,
    function: FunctionId,
    samples: Vec<Sample>,
    candidates: &[Arc<Candidate>],
    chances: &Chances,
) -> Vec<Sample> {
    let suite: Vec<Trial> = samples.into_par_iter().map(|sample| Trial::new(workshop, sample)).collect();
    let blocks: BTreeSet<_> = suite.iter().flat_map(|trial| trial.blocks.iter().copied()).collect();
    let functions: BTreeSet<FunctionId> = blocks.iter().map(|block| block.0).collect();
    let all = functions.iter().flat_map(|&id| mutants::of_function(workshop.program.module(), id));
    let (own, callees): (Vec<_>, Vec<_>) = all
        .filter(|mutant| blocks.contains(&(mutant.site.function, mutant.site.block)))
        .partition(|mutant| mutant.site.function == function);
    let thinned = |mutants: Vec<Mutant>, most: usize| {
        let step = mutants.len().div_ceil(most).max(1);
        mutants.into_iter().step_by(step)
    };
    let mutants = thinned(own, MOST_OWN_MUTANTS).chain(thinned(callees, MOST_CALLEE_MUTANTS));
    let mut search = Search {
        workshop,
        suite,
        survivors: mutants.map(|mutant| Survivor { mutant, undefined_in: None }).collect(),
    };
    search.try_suite();

    let has_floats = search
        .suite
        .iter()
        .any(|trial| trial.sample.plan.leaves.iter().any(|leaf| matches!(leaf, Leaf::Float(_))));
    let mut seeds = search.try_more(|search| search.other_paths(candidates, if has_floats { 4 } else { 40 }));
    seeds.extend(search.try_more(|search| search.other_boundaries(chances, if has_floats { 4 } else { 48 })));
    let variator = Variator::new(workshop, &functions);
    search.try_more(|search| variator.variations(&search.samples().collect::<Vec<_>>(), 400));
    search.try_more(|search| variator.variations(&search.samples().chain(&seeds).collect::<Vec<_>>(), 600));
    search.try_more(|search| variator.with_each_number(&search.samples().collect::<Vec<_>>(), 300));
    search.try_more(|search| variator.with_each_character(&search.samples().collect::<Vec<_>>(), 600));
    search.try_more(|search| search.divergences(function, candidates, if has_floats { 0 } else { 32 }));
    search.try_more(|search| {
        search
            .samples()
            .chain(&seeds)
            .filter_map(|sample| variations::with_dirty_outputs(workshop, sample))
            .collect()
    });
    search.try_more(|search| {
        let overruns = search
            .survivors
            .iter()
            .any(|survivor| matches!(survivor.undefined_in, Some((_, ErrorKind::OutOfBounds))));
        variator.with_spare_elements(
            &search.samples().chain(&seeds).filter(|_| overruns).collect::<Vec<_>>(),
            150,
        )
    });
    for Survivor { mutant, undefined_in } in search.survivors {
        if let Some((index, kind)) = undefined_in {
            let sample = &mut search.suite[index].sample;
            sample.goals.push(mutant.goal());
            sample.emphasis.exact_buffers |=
                kind == ErrorKind::OutOfBounds && mutant.site.function == function;
        }
    }
    search.suite.into_iter().map(|trial| trial.sample).collect()
}

impl Search<'_> {
    fn samples(&self) -> impl Iterator<Item = &Sample> {
        self.suite.iter().map(|trial| &trial.sample)
    }

    /// The verdicts on a mutant, up to the first that catches it or to its share of a round's work.
    fn verdicts(&self, mutant: &Mutant, trials: &[Trial], rounds: u64) -> Vec<(usize, Verdict)> {
        let mut steps_left = rounds * STEPS_OF_A_ROUND / self.survivors.len().max(1) as u64;
        let (mut program, mut verdicts) = (None, Vec::new());
        for (index, trial) in trials.iter().enumerate().filter(|(_, trial)| trial.runs(mutant)) {
            if steps_left == 0
                || self.workshop.is_late()
                || matches!(verdicts.last(), Some((_, Verdict::Caught(_))))
            {
                break;
            }
            steps_left = steps_left.saturating_sub(trial.effort());
            let program = program.get_or_insert_with(|| mutant.program(self.workshop.program));
            verdicts.push((index, trial.verdict(self.workshop, program)));
        }
        verdicts
    }

    fn try_suite(&mut self) {
        let all: Vec<_> = self
            .survivors
            .par_iter()
            .map(|survivor| self.verdicts(&survivor.mutant, &self.suite, 3))
            .collect();
        for (mut survivor, mut verdicts) in std::mem::take(&mut self.survivors).into_iter().zip(all) {
            if let Some((index, Verdict::Caught(assertion))) =
                verdicts.pop_if(|last| matches!(last.1, Verdict::Caught(_)))
            {
                self.suite[index].credit(&survivor.mutant, assertion);
                continue;
            }
            survivor.undefined_in = verdicts.into_iter().find_map(|(index, verdict)| match verdict {
                Verdict::Undefined(kind) => Some((index, kind)),
                _ => None,
            });
            self.survivors.push(survivor);
        }
    }

    /// Adds the few of the samples that catch survivors, and gives the others back.
    fn try_more(&mut self, make: impl FnOnce(&Self) -> Vec<Sample>) -> Vec<Sample> {
        if self.survivors.is_empty() || self.workshop.is_late() {
            return Vec::new();
        }
        let workshop = self.workshop;
        let trials: Vec<Trial> =
            make(self).into_par_iter().map(|sample| Trial::new(workshop, sample)).collect();
        let best = |survivor: &Survivor| {
            let verdicts = self.verdicts(&survivor.mutant, &trials, 1);
            let is_news = |verdict: &Verdict| {
                matches!(verdict, Verdict::Undefined(_)) && survivor.undefined_in.is_none()
            };
            let caught = verdicts.last().filter(|last| matches!(last.1, Verdict::Caught(_)));
            caught.or_else(|| verdicts.iter().find(|(_, verdict)| is_news(verdict))).cloned()
        };
        let firsts: Vec<Option<(usize, Verdict)>> = self.survivors.par_iter().map(best).collect();
        let useful: Vec<usize> =
            firsts.iter().flatten().map(|first| first.0).collect::<BTreeSet<_>>().into_iter().collect();

        // One test often catches several, so each useful one meets every mutant that was found out.
        let row = |(survivor, first): (&Survivor, &Option<(usize, Verdict)>)| {
            let Some((_, best)) = first else { return Vec::new() };
            let program = survivor.mutant.program(workshop.program);
            let all = useful
                .iter()
                .filter(|&&index| trials[index].runs(&survivor.mutant))
                .map(|&index| (index, trials[index].verdict(workshop, &program)));
            all.filter(|(_, verdict)| matches!(verdict, Verdict::Caught(_)) || verdict == best).collect()
        };
        let rows: Vec<Vec<(usize, Verdict)>> = self.survivors.par_iter().zip(&firsts).map(row).collect();
        let goals_of = |index: &usize| -> Vec<Goal> {
            let caught =
                self.survivors.iter().zip(&rows).filter(|(_, row)| row.iter().any(|entry| entry.0 == *index));
            caught.map(|(survivor, _)| survivor.mutant.goal()).collect()
        };
        let sets: Vec<Vec<Goal>> = useful.iter().map(goals_of).collect();
        let chosen = cover::greedy(&sets.iter().map(Vec::as_slice).collect::<Vec<_>>(), BTreeSet::new());
        let mut trials: Vec<Option<Trial>> = trials.into_iter().map(Some).collect();
        let mut open: Vec<_> = std::mem::take(&mut self.survivors).into_iter().zip(rows).collect();
        for index in chosen.into_iter().map(|position| useful[position]) {
            let Some(mut trial) = trials[index].take() else { continue };
            open.retain_mut(|(survivor, row)| {
                match row.iter().find(|entry| entry.0 == index).map(|entry| entry.1.clone()) {
                    Some(Verdict::Caught(assertion)) => {
                        trial.credit(&survivor.mutant, assertion);
                        false
                    }
                    Some(Verdict::Undefined(kind)) => {
                        survivor.undefined_in.get_or_insert((self.suite.len(), kind));
                        true
                    }
                    _ => true,
                }
            });
            self.suite.push(trial);
        }
        self.survivors = open.into_iter().map(|(survivor, _)| survivor).collect();
        trials.into_iter().flatten().map(|trial| trial.sample).collect()
    }

    fn other_paths(&self, candidates: &[Arc<Candidate>], count: usize) -> Vec<Sample> {
        let is_new = |candidate: &&Arc<Candidate>| {
            candidate.passes()
                && self
                    .samples()
                    .all(|sample| sample.purpose.is_some() || !Arc::ptr_eq(&sample.path, &candidate.path))
        };
        let others: Vec<_> = candidates.iter().filter(is_new).collect();
        let chosen: Vec<_> = spread(&others, count).collect();
        let workshop = self.workshop;
        chosen
            .into_par_iter()
            .filter(|_| !workshop.is_late())
            .map(|candidate| workshop.readable(candidate, candidate.path.constraints.clone()))
            .collect()
    }

    /// For survivors in the function itself, inputs from the solver. The shortest paths are the cheapest to ask
    /// about, and the likeliest to be special cases.
    fn divergences(&self, function: FunctionId, candidates: &[Arc<Candidate>], count: usize) -> Vec<Sample> {
        const PATHS_FOR_EACH: usize = 4;
        let workshop = self.workshop;
        let own: Vec<_> =
            self.survivors.iter().filter(|survivor| survivor.mutant.site.function == function).collect();
        let find = |survivor: &&Survivor| {
            let (site, program) = (survivor.mutant.site, survivor.mutant.program(workshop.program));
            let enters = |goal: &Goal| {
                let Goal::Edge(edge) = goal else { return false };
                let edge = &workshop.program.edges()[edge.index()];
                (edge.function, edge.to) == (site.function, site.block)
            };
            let tells_apart = |sample| match Trial::new(workshop, sample).verdict(workshop, &program) {
                Verdict::Missed => false,
                Verdict::Undefined(_) => survivor.undefined_in.is_none(),
                Verdict::Caught(_) => true,
            };
            let through: Vec<_> =
                candidates.iter().filter(|candidate| candidate.goals.iter().any(enters)).collect();
            let (shortest, rest) = through.split_at(through.len().min(PATHS_FOR_EACH / 2));
            let mut paths = shortest.iter().chain(spread(rest, PATHS_FOR_EACH / 2));
            // A slip that already runs off a buffer is not worth a test that needs bytes such as `\x01`.
            let is_worth_it =
                |sample: &Sample| survivor.undefined_in.is_none() || !workshop.needs_hex(sample);
            paths.find_map(|candidate| {
                divergence::find(workshop, &program, candidate, &tells_apart).filter(is_worth_it)
            })
        };
        spread(&own, count).collect::<Vec<_>>().into_par_iter().filter_map(find).collect()
    }

    /// A boundary test shows a slip only on a path where the comparison has consequences.
    fn other_boundaries(&self, chances: &Chances, count: usize) -> Vec<Sample> {
        let is_open = |goal: &Goal| matches!(goal, Goal::Boundary(site, _) if self.survivors.iter().any(|survivor| survivor.mutant.site == *site));
        let open: Vec<Goal> = chances.goals().filter(is_open).collect();
        let goals: Vec<Goal> = spread(&open, count).copied().collect();
        let each = (count / goals.len().max(1)).min(8);
        goals.into_par_iter().flat_map_iter(|goal| chances.several(self.workshop, goal, each)).collect()
    }
}
