//! Joins the folders of several shards.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::{Baseline, Finding, Findings, State, Store, load};
use crate::Result;

/// Adds the findings of `inputs` to `out`, keeping the smallest case of each. The inputs are not changed.
///
/// Counts are summed over the inputs, and never lowered in `out`, so merging twice changes nothing.
pub fn merge(inputs: &[PathBuf], out: &Path, baseline: &Baseline) -> Result<Findings> {
    let mut distinct = BTreeMap::new();
    for input in inputs {
        distinct.insert(input.canonicalize().unwrap_or_else(|_| input.clone()), load(input)?);
    }
    let mut store = Store::open(out, baseline)?;
    let (mut counts, mut total) = (BTreeMap::<usize, u64>::new(), State::default());
    for Findings { state, findings, .. } in distinct.into_values() {
        add_state(&mut total, state);
        // What one folder holds apart stays apart. A finding of the same name is the surest match.
        let namesakes: Vec<_> = findings.iter().map(|finding| namesake(&store, finding)).collect();
        let mut taken: BTreeSet<usize> = namesakes.iter().flatten().copied().collect();
        for (finding, namesake) in findings.into_iter().zip(namesakes) {
            let (count, sighting) = (finding.count, Finding { count: 0, ..finding });
            let place = match namesake.or_else(|| same_bug(&store, &sighting, &taken)) {
                Some(place) => store.join(place, sighting).map(|()| place)?,
                None => store.add(sighting)?,
            };
            taken.insert(place);
            let sum = counts.entry(place).or_default();
            *sum = sum.saturating_add(count);
        }
    }
    for (place, count) in counts {
        store.count(place, count.saturating_sub(store.findings()[place].count), []);
    }
    raise_state(&mut store, total);
    store.close()
}

fn namesake(store: &Store, finding: &Finding) -> Option<usize> {
    store
        .findings()
        .iter()
        .position(|known| known.tool == finding.tool && known.signature == finding.signature)
}

/// Two findings that only share an alias stay apart: a large program may hold both bugs.
fn same_bug(store: &Store, finding: &Finding, taken: &BTreeSet<usize>) -> Option<usize> {
    let is_same = |known: &Finding| {
        known.aliases.contains(&finding.signature)
            || (known.property == finding.property && finding.aliases.contains(&known.signature))
            || (!finding.is_exact() && known.resembles(&finding.signature, &finding.case))
    };
    let mut open = store.findings().iter().enumerate().filter(|(place, _)| !taken.contains(place));
    open.find(|(_, known)| known.tool == finding.tool && is_same(known)).map(|(place, _)| place)
}

fn add_state(total: &mut State, state: State) {
    // Shards run side by side.
    total.seconds = total.seconds.max(state.seconds);
    total.batches = total.batches.max(state.batches);
    for (name, tool) in state.tools {
        let sum = total.tools.entry(name).or_default();
        sum.programs = sum.programs.saturating_add(tool.programs);
        sum.seconds += tool.seconds;
        sum.versions = tool.versions;
        sum.avoided.extend(tool.avoided);
        sum.reach.join(&tool.reach, u64::saturating_add);
        sum.waiting.extend(tool.waiting);
    }
}

fn raise_state(store: &mut Store, total: State) {
    store.state.seconds = store.state.seconds.max(total.seconds);
    store.state.batches = store.state.batches.max(total.batches);
    for (name, sum) in total.tools {
        let mut tool = store.state.tools.remove(&name).unwrap_or_default();
        tool.programs = tool.programs.max(sum.programs);
        tool.seconds = tool.seconds.max(sum.seconds);
        tool.versions = sum.versions;
        tool.avoided.extend(sum.avoided);
        tool.reach.join(&sum.reach, u64::max);
        tool.waiting.extend(sum.waiting);
        tool.waiting.retain(|waiting| {
            store
                .find(&name, waiting.failure.spellings())
                .is_none_or(|place| !store.findings()[place].reduced)
        });
        tool.waiting.sort_by_cached_key(|waiting| (waiting.failure.signature.clone(), waiting.program.len()));
        tool.waiting.dedup_by(|one, other| one.failure.signature == other.failure.signature);
        store.state.tools.insert(name, tool);
    }
}
