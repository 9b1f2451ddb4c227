//! Brings what each function's search found into line with the native runs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use casesmith_cemit::case::Case;
use casesmith_symex::EdgeId;

use super::Project;
use super::task::Finished;
use crate::judge::Verdict;
use crate::report::{Action, Misprediction, NotRun, UnconfirmedError};
use crate::select;

/// How the native runs differed from the executor, for one function.
#[derive(Default)]
pub struct Differences {
    pub mispredictions: Vec<Misprediction>,
    pub unconfirmed_errors: Vec<UnconfirmedError>,
    pub not_run: Vec<NotRun>,
    /// Those of the tests that were left out.
    pub lost_edges: BTreeSet<EdgeId>,
}

pub fn apply(project: &Project, result: &mut Finished, verdicts: Vec<Verdict>) {
    let (selection, differences) = (&mut result.selection, &mut result.differences);
    let mut not_run = BTreeMap::<String, usize>::new();
    let all = std::mem::take(&mut selection.cases);
    let (count, mut is_renamed, mut on_other_paths) = (all.len(), false, Vec::new());
    for (case, verdict) in all.into_iter().zip(verdicts) {
        let mispredicted = |action, detail| Misprediction { text: case.to_string(), action, detail };
        let is_untried = matches!(verdict, Verdict::NotRun(_));
        let reason = match verdict {
            Verdict::Holds => {
                selection.cases.push(case);
                continue;
            }
            Verdict::Amended(amended, amendments) => {
                // A run with another result may have taken another path.
                let is_corrected = amendments.iter().any(|amendment| amendment.is_correction);
                on_other_paths.extend(is_corrected.then_some(selection.cases.len()));
                differences.mispredictions.extend(amendments.into_iter().rev().map(|amendment| {
                    let action = if amendment.is_correction { Action::Corrected } else { Action::Unasserted };
                    mispredicted(action, amendment.detail)
                }));
                is_renamed |= amended.name != case.name;
                selection.cases.push(*amended);
                continue;
            }
            Verdict::NotRun(reason) if case.error.is_none() => {
                *not_run.entry(reason).or_default() += 1;
                None
            }
            Verdict::DoesNotBuild(error) => Some(format!("it does not build: {error}")),
            Verdict::Fails(reason) | Verdict::NotRun(reason) => Some(reason),
        };
        match (&case.error, reason) {
            (Some(fault), Some(reason)) => differences.unconfirmed_errors.push(UnconfirmedError {
                kind: fault.kind.clone(),
                file: project.shorten(Path::new(&fault.file)),
                line: fault.line,
                message: fault.message.clone(),
                text: case.arguments_text(),
                reason,
                is_untried,
            }),
            (_, reason) => {
                differences.mispredictions.extend(reason.map(|reason| mispredicted(Action::Dropped, reason)));
                differences.lost_edges.extend(edges_of(&case));
            }
        }
    }
    differences.not_run = not_run.into_iter().map(|(reason, tests)| NotRun { tests, reason }).collect();
    if is_renamed {
        select::make_names_distinct(&mut selection.cases);
    }
    // With a test for every path, the cases don't hold their edges, and few edges hang on one test.
    let passing = || selection.cases.iter().enumerate().filter(|(_, case)| case.error.is_none());
    if (selection.cases.len() < count || !on_other_paths.is_empty())
        && passing().all(|(_, case)| !case.edges.is_empty())
    {
        let kept: BTreeSet<EdgeId> = passing()
            .filter(|(index, _)| !on_other_paths.contains(index))
            .flat_map(|(_, case)| edges_of(case))
            .collect();
        differences.lost_edges.extend(selection.edges.iter().filter(|edge| !kept.contains(edge)));
        selection.edges = kept.into_iter().collect();
    }
}

fn edges_of(case: &Case) -> impl Iterator<Item = EdgeId> {
    case.edges.iter().copied().map(EdgeId)
}
