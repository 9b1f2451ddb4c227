//! A difference counts only if one test, run natively, holds for one version and fails for the other.

use std::collections::BTreeSet;
use std::path::Path;

use casesmith_cemit::case::{Case, Expected};
use casesmith_cnative::Instrument;
use casesmith_llvm::FunctionId;
use casesmith_symex::term::Term;
use casesmith_symex::{EdgeId, End};

use super::inquiry::{Setting, Witness};
use super::outcomes::Depth;
use super::versions::{NEW, OLD};
use super::{Difference, Error};
use crate::concrete::probe::{Subject, readable_model};
use crate::judge::{self, Verdict};
use crate::report::{contrast, expectation};
use crate::select::{self, Selector};

/// Each takes three runs.
const MOST_OUTPUTS: usize = 100;
/// A saved test with more keeps only those that tell the versions apart.
const MOST_CHECKS: usize = 6;
const LONGEST_OUTCOME: usize = 60;
const LONGEST_OUTPUT: usize = 200;

/// One call, as a case of either version or of both.
pub struct Candidate {
    /// The index of its inquiry, and the function on each side.
    pub inquiry: usize,
    pub ids: [FunctionId; 2],
    pub cases: [Option<Case>; 2],
    /// A native run has confirmed the cases for their own versions.
    pub is_judged: bool,
}

/// The cases of the readable inputs that a witness allows.
pub fn cases_of(setting: &Setting, ids: [FunctionId; 2], witness: &Witness) -> [Option<Case>; 2] {
    let options = setting.options;
    let Some((side, plan)) =
        [NEW, OLD].into_iter().find_map(|side| Some((side, witness.plans[side].as_ref()?)))
    else {
        return [None, None];
    };
    let subject = Subject { module: setting.versions.0[side].module(), plan, path: &witness.paths[side] };
    let mut constraints = subject.path.constraints.clone();
    setting.solvers.with(|solver| {
        let model = readable_model(&subject, constraints.clone(), solver, &options.readable, options.seed);
        for variable in plan.harness.variables.iter().copied().chain(constraints.vars()).collect::<Vec<_>>() {
            let term = Term::var(variable);
            solver.assume(&mut constraints, &term.equals(&term.like(model.value(variable))));
        }
    });
    [OLD, NEW].map(|side| {
        let (project, mut path) = (setting.versions.0[side].project, witness.paths[side].clone());
        let plan = witness.plans[side].as_ref()?;
        if !matches!(path.end, End::Error(_)) && Some(path.step) < plan.harness.test_step() {
            return None;
        }
        path.constraints = constraints.clone();
        let edges = path.trace().map(|edge| edge.0).collect::<BTreeSet<_>>().into_iter().collect();
        let choice = select::Options {
            all_paths: true,
            asserts_all: witness.depth > Depth::Result,
            readable: options.readable,
            seed: options.seed,
            ..Default::default()
        };
        let mut selector = Selector::new(
            &project.program,
            &project.api,
            ids[side],
            &setting.engine(side, ids[side]),
            choice,
        );
        selector.offer(plan, path, None);
        Some(Case { edges, ..selector.finish(setting.solvers, None).cases.pop()? })
    })
}

/// What one version made of its own case, and of the other's.
#[derive(Clone, Default)]
struct Verdicts {
    own: Option<Verdict>,
    foreign: Option<Verdict>,
}

fn holds(verdict: Option<&Verdict>) -> bool {
    matches!(verdict, Some(Verdict::Holds))
        || matches!(verdict, Some(Verdict::Amended(_, all)) if all.is_empty())
}

fn run(setting: &Setting, side: usize, candidates: &[Candidate]) -> Result<Vec<Verdicts>, Error> {
    let (mut cases, mut places, mut all) =
        (Vec::new(), Vec::new(), vec![Verdicts::default(); candidates.len()]);
    for (index, candidate) in candidates.iter().enumerate() {
        let own = candidate.cases[side].clone();
        all[index].own = own.as_ref().filter(|_| candidate.is_judged).map(|_| Verdict::Holds);
        let foreign =
            candidate.cases[1 - side].as_ref().and_then(|case| setting.versions.port_case(1 - side, case));
        for (case, is_own) in [(own.filter(|_| !candidate.is_judged), true), (foreign, false)] {
            // Which allocation is the second is no part of what a library promises.
            if let Some(case) =
                case.filter(|case| is_own || case.error.is_some() || case.failed_allocations.is_empty())
            {
                cases.push((candidate.ids[side], [case]));
                places.push((index, is_own));
            }
        }
    }
    let functions: Vec<_> = cases.iter().map(|(id, case)| (*id, &case[..])).collect();
    let project = setting.versions.0[side].project;
    let judgement = judge::replay(project, setting.options.bench, &functions, &BTreeSet::new(), None)?;
    if let Some(why) = judgement.unbuilt.into_values().next() {
        return Err(Error::Unbuilt(why));
    }
    for ((index, is_own), mut verdicts) in places.into_iter().zip(judgement.verdicts) {
        *(if is_own { &mut all[index].own } else { &mut all[index].foreign }) = verdicts.pop();
    }
    Ok(all)
}

/// For each candidate, whether both versions ran it, and the difference that they showed.
pub fn confirm(
    setting: &Setting,
    candidates: &[Candidate],
) -> Result<Vec<(bool, Option<Difference>)>, Error> {
    let (old, new) = rayon::join(|| run(setting, OLD, candidates), || run(setting, NEW, candidates));
    let judge = |(candidate, (old, new)): (&Candidate, (Verdicts, Verdicts))| {
        let verdicts = [old, new];
        let has_run =
            |it: &Verdicts| !matches!(it.foreign, None | Some(Verdict::DoesNotBuild(_) | Verdict::NotRun(_)));
        (
            verdicts.iter().any(has_run),
            [NEW, OLD].into_iter().find_map(|side| difference(setting, candidate, &verdicts, side)),
        )
    };
    Ok(candidates.iter().zip(old?.into_iter().zip(new?)).map(judge).collect())
}

fn outcome(case: &Case) -> String {
    match &case.error {
        Some(error) => format!("{}: {}", case.outcome_text(), error.message),
        None => case.outcome_text(),
    }
}

fn calls_of_fakes(case: &Case) -> String {
    let mut calls: Vec<_> =
        case.script.replies.iter().map(|reply| reply.calls.iter().map(move |call| (reply, call))).collect();
    let mut ordered: Vec<_> =
        case.script.call_order.iter().filter_map(|&fake| calls.get_mut(fake)?.next()).collect();
    ordered.extend(calls.into_iter().flatten());
    let texts =
        ordered.iter().filter(|(_, call)| !call.in_set_up && !call.in_tear_down).map(|(reply, call)| {
            let arguments: Vec<_> =
                call.arguments.iter().map(|it| it.as_ref().map_or("?".into(), expectation)).collect();
            format!("{}({})", reply.stub.name, arguments.join(", "))
        });
    Some(texts.collect::<Vec<_>>().join(", ")).filter(|text| !text.is_empty()).unwrap_or("no fake".into())
}

/// If the case of `side` holds there, and fails on the other.
fn difference(
    setting: &Setting,
    candidate: &Candidate,
    verdicts: &[Verdicts; 2],
    side: usize,
) -> Option<Difference> {
    let confirmed =
        |side: usize| candidate.cases[side].as_ref().filter(|_| holds(verdicts[side].own.as_ref()));
    let (case, twin) = (confirmed(side)?, confirmed(1 - side));
    let twin = twin.filter(|twin| twin.arguments_text() == case.arguments_text());
    let (mut rewritten, mut telling) = (None, Vec::new());
    let (ours, theirs) = match (verdicts[1 - side].foreign.as_ref()?, &case.error) {
        (Verdict::Fails(why), Some(error)) => {
            let has_other_kind =
                twin.is_some_and(|twin| twin.error.as_ref().is_some_and(|it| it.kind != error.kind));
            (why.starts_with(judge::NOTHING) || has_other_kind)
                .then(|| (outcome(case), "no error".to_owned()))?
        }
        (Verdict::Fails(why), None) => match twin.filter(|twin| calls_of_fakes(twin) != calls_of_fakes(case))
        {
            Some(twin) if twin.error.is_none() => {
                [case, twin].map(|it| format!("{}, and calls {}", outcome(it), calls_of_fakes(it))).into()
            }
            _ => (outcome(case), why.clone()),
        },
        (Verdict::Amended(after, all), _) if all.iter().any(judge::Amendment::is_difference) => {
            rewritten = all.iter().all(|it| it.is_correction).then(|| Case::clone(after));
            telling.extend(
                case.script.checks.iter().filter(|it| !after.script.checks.contains(it)).map(|it| &it.actual),
            );
            contrast(case, after)
        }
        _ => return None,
    };
    // Two long outcomes would hide the one field in which they differ.
    let is_told =
        !ours.contains(", and calls ") && (telling.is_empty() || outcome(case).len() <= LONGEST_OUTCOME);
    let (ours, theirs) = match twin.map(outcome).filter(|theirs| is_told && *theirs != outcome(case)) {
        Some(theirs) => (outcome(case), theirs),
        None => (ours, theirs),
    };
    let (old, new, mut test) = match side {
        NEW => (theirs, ours, Some(case.clone())),
        _ => (ours, theirs, confirmed(NEW).cloned().or(rewritten)),
    };
    if let Some(checks) = test
        .as_mut()
        .map(|it| &mut it.script.checks)
        .filter(|it| it.len() > MOST_CHECKS && !telling.is_empty())
    {
        let first = checks[0].clone();
        checks.retain(|check| {
            let is_guard =
                check.expected == Expected::NotNull && telling.iter().any(|it| it.contains(&check.actual));
            is_guard || *check == first || telling.contains(&&check.actual)
        });
    }
    Some(Difference::new(setting, candidate.ids[NEW], case, [old, new], test))
}

impl Difference {
    fn new(
        setting: &Setting,
        function: FunctionId,
        case: &Case,
        [old, new]: [String; 2],
        test: Option<Case>,
    ) -> Self {
        let version = &setting.versions.0[NEW];
        let taken = test.iter().flat_map(|test| &test.edges).map(|&edge| version.entered(EdgeId(edge)));
        let reach = version.reach(function);
        // Many a change shows in its function's first block too, by a new variable.
        let place = (taken
            .filter_map(|block| Some((block.1.index() == 0, version.new_blocks.get(&block)?)))
            .min())
        .map(|(_, place)| *place)
        .or_else(|| version.project.place(*version.changed.intersection(&reach).next().unwrap_or(&function)));
        let (file, line) = place.map(|at| (version.project.file_name(at.file), at.line)).unwrap_or_default();
        Self { call: case.arguments_text(), old, new, file, line, calls: case.steps.len(), test }
    }
}

/// For each candidate, how the two versions differ in what they write to the standard output and error.
pub fn compare_outputs(
    setting: &Setting,
    candidates: &[&Candidate],
) -> Result<Vec<Option<Difference>>, Error> {
    let passing = |candidate: &Candidate| {
        let is_plain = |case: &&Case| case.error.is_none() && case.failed_allocations.is_empty();
        let (side, case) = [NEW, OLD]
            .into_iter()
            .find_map(|side| Some((side, candidate.cases[side].as_ref().filter(is_plain)?)))?;
        let ported = setting.versions.port_case(side, case)?;
        Some(if side == OLD { [case.clone(), ported] } else { [ported, case.clone()] })
    };
    let all =
        candidates.iter().enumerate().filter_map(|(index, candidate)| Some((index, passing(candidate)?)));
    let all: Vec<_> = all.take(MOST_OUTPUTS).collect();
    let mut outputs = vec![[None, None]; all.len()];
    for side in [OLD, NEW] {
        let (version, bench) = (&setting.versions.0[side], setting.options.bench);
        let cases: Vec<_> =
            all.iter().map(|(index, cases)| (candidates[*index].ids[side], &cases[side])).collect();
        let names: Vec<_> =
            version.module().files.iter().filter_map(|file| Path::file_name(file)?.to_str()).collect();
        for runnable in judge::programs(version.project, bench, &cases, Instrument::Plain)? {
            for (number, &index) in runnable.cases.iter().enumerate() {
                let printed = || {
                    let run = runnable.run(bench, "aloud", number..number + 1)?;
                    Ok::<_, Error>(run.end.is_success().then(|| [run.stdout, run.stderr.into_bytes()]))
                };
                // An address varies between runs, and `__FILE__` and `__LINE__` between versions.
                let (first, second) = (printed()?, printed()?);
                let names_a_file =
                    |text: &Vec<u8>| names.iter().any(|name| String::from_utf8_lossy(text).contains(name));
                outputs[index][side] =
                    first.filter(|it| Some(it) == second.as_ref() && !it.iter().any(names_a_file));
            }
        }
    }
    let mut found: Vec<_> = candidates.iter().map(|_| None).collect();
    for ((index, cases), outputs) in all.into_iter().zip(outputs) {
        let [Some(old), Some(new)] = outputs else { continue };
        let Some(stream) = (0..2).find(|&stream| old[stream] != new[stream]) else { continue };
        let shared = old[stream].iter().zip(&new[stream]).take_while(|(a, b)| a == b).count();
        let start = shared.saturating_sub(LONGEST_OUTPUT / 2);
        let texts = [old, new].map(|output| {
            let part = &output[stream][start..output[stream].len().min(start + LONGEST_OUTPUT)];
            let (dots, text) = (if start > 0 { "..." } else { "" }, casesmith_cmodel::literal::string(part));
            format!("prints {dots}{text} to {}", ["stdout", "stderr"][stream])
        });
        found[index] = Some(Difference::new(setting, candidates[index].ids[NEW], &cases[NEW], texts, None));
    }
    Ok(found)
}
