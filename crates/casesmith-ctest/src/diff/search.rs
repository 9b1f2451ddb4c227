//! The ordinary search of `c gen` on one version, for the scenarios and the paths that lead into the change.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use casesmith_cemit::case::Case;
use casesmith_cplan::Scenario;
use casesmith_llvm::FunctionId;
use casesmith_symex::{EdgeId, Path};

use super::Error;
use super::inquiry::Setting;
use crate::pipeline::{self, FuzzOptions, Options};

/// Beside those that take a new edge.
const MOST_PATHS_OF_A_SCENARIO: usize = 100;
const MOST_PATHS_OF_A_FUNCTION: usize = 1500;

/// What the search found for one function.
#[derive(Default)]
pub struct Leads {
    pub plans: Vec<Arc<Scenario>>,
    /// Each with its turn and the index of its plan. They all run changed code.
    pub paths: Vec<(usize, usize, Path)>,
    /// They have run natively.
    pub cases: Vec<Case>,
    /// For each plan, how many of its paths have run a changed function, and how many a changed block.
    counts: Vec<[usize; 2]>,
    edges: BTreeSet<EdgeId>,
}

pub fn search(
    setting: &Setting,
    side: usize,
    functions: &[FunctionId],
    time: Duration,
) -> Result<BTreeMap<FunctionId, Leads>, Error> {
    let version = &setting.versions.0[side];
    let found = Mutex::new(BTreeMap::<_, Leads>::new());
    let watch = |plan: &Arc<Scenario>, path: &Path| {
        let edges = path.test_edges();
        let blocks = || edges.iter().map(|&edge| version.entered(edge));
        // A changed table may leave every function as it was.
        if !version.changed.is_empty() && !blocks().any(|block| version.changed.contains(&block.0)) {
            return;
        }
        let is_close = blocks().any(|block| block.1.index() > 0 && version.new_blocks.contains_key(&block));
        let mut found = found.lock().unwrap_or_else(PoisonError::into_inner);
        let leads = found.entry(plan.function).or_default();
        let index = leads.plans.iter().rposition(|known| Arc::ptr_eq(known, plan)).unwrap_or_else(|| {
            leads.plans.push(Arc::clone(plan));
            leads.counts.push([0; 2]);
            leads.plans.len() - 1
        });
        let is_new = edges.iter().fold(false, |is_new, &edge| leads.edges.insert(edge) | is_new);
        let count = &mut leads.counts[index][usize::from(is_close)];
        *count += 1;
        if is_new || *count <= MOST_PATHS_OF_A_SCENARIO {
            let turn = if is_new { 0 } else { *count * if is_close { 1 } else { 4 } };
            leads.paths.push((turn, index, path.clone()));
        }
        if leads.paths.len() > 2 * MOST_PATHS_OF_A_FUNCTION {
            leads.paths.sort_by_key(|lead| lead.0);
            leads.paths.truncate(MOST_PATHS_OF_A_FUNCTION);
        }
    };
    let options = Options {
        functions: functions.iter().map(|&id| version.module()[id].name.clone()).collect(),
        time: Some(time),
        covered: version.far_from_changes(),
        watcher: Some(&watch),
        fuzzing: FuzzOptions { watched: version.near_changes(), ..setting.options.fuzzing.clone() },
        ..setting.options.clone()
    };
    let generated = pipeline::generate(version.project, &options, &BTreeSet::new(), Instant::now(), &|_| ())?;
    let mut found = std::mem::take(&mut *found.lock().unwrap_or_else(PoisonError::into_inner));
    for (function, cases) in generated.cases {
        found.entry(function).or_default().cases = cases;
    }
    for leads in found.values_mut() {
        leads.paths.sort_by_key(|(turn, _, path)| (*turn, path.steps));
    }
    Ok(found)
}
