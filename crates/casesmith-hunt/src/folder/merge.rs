//! Joins the folders of several shards.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::{Finding, Findings, State, Store, load};
use crate::Result;

/// Adds the findings of `inputs` to `out`, keeping the smallest case of each. The inputs are not changed.
///
/// Counts are summed over the inputs, and never lowered in `out`, so merging twice changes nothing.
pub fn merge(inputs: &[PathBuf], out: &Path) -> Result<Findings> {
    let mut distinct = BTreeMap::new();
    for input in inputs {
        distinct.insert(input.canonicalize().unwrap_or_else(|_| input.clone()), load(input)?);
    }
    let mut store = Store::open(out)?;
    let (mut counts, mut total) = (BTreeMap::<usize, u64>::new(), State::default());
    for Findings { state, findings } in distinct.into_values() {
        add_state(&mut total, state);
        for finding in findings {
            let (count, sighting) = (finding.count, Finding { count: 0, ..finding });
            let place = match same_bug(&store, &sighting) {
                Some(place) => store.join(place, sighting).map(|()| place)?,
                None => store.add(sighting)?,
            };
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

/// Two findings that only share an alias stay apart: a large program may hold both bugs.
fn same_bug(store: &Store, finding: &Finding) -> Option<usize> {
    store.find(&finding.tool, [finding.signature.clone()]).or_else(|| {
        let is_same = |known: &Finding| {
            finding.aliases.contains(&known.signature) || known.resembles(&finding.property, &finding.case)
        };
        store.findings().iter().position(|known| {
            known.tool == finding.tool && known.property == finding.property && is_same(known)
        })
    })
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
        tool.waiting.extend(sum.waiting);
        tool.waiting.retain(|waiting| store.find(&name, waiting.failure.spellings()).is_none());
        tool.waiting.sort_by_cached_key(|waiting| (waiting.failure.signature.clone(), waiting.program.len()));
        tool.waiting.dedup_by(|one, other| one.failure.signature == other.failure.signature);
        store.state.tools.insert(name, tool);
    }
}
