//! Halves long chains and deep nests, which edits of one node at a time would take for ever to wear down.

use std::ops::Range;

use super::edit::{Edit, halving_runs};
use super::syntax::walk;

/// The other passes are quick enough on a path down the tree of at most this many nodes.
const SHALLOW: usize = 48;
/// A run that is shorter than this is left to them too.
const SHORTEST_RUN: usize = 4;

struct Nested {
    range: Range<usize>,
    /// Its largest child.
    heir: Option<usize>,
    is_heir: bool,
}

/// Follows each path of largest children, and cuts runs out of it: a node gives its place to a deep descendant.
pub(super) fn halve(text: &[u8]) -> Vec<Edit<'_>> {
    let nodes = nodes_of(text);
    let mut edits = Vec::new();
    for top in nodes.iter().filter(|node| !node.is_heir) {
        let path: Vec<&Nested> = std::iter::successors(Some(top), |node| Some(&nodes[node.heir?])).collect();
        if path.len() > SHALLOW {
            let runs = halving_runs(path.len() - 1).filter(|run| run.len() >= SHORTEST_RUN);
            edits.extend(
                runs.map(|run| {
                    Edit::replace(path[run.start].range.clone(), &text[path[run.end].range.clone()])
                }),
            );
        }
    }
    edits
}

fn nodes_of(text: &[u8]) -> Vec<Nested> {
    let (mut nodes, mut open) = (Vec::<Nested>::new(), Vec::<usize>::new());
    walk(text, |node| {
        let range = node.byte_range();
        if !node.is_named() || range.is_empty() {
            return;
        }
        while open.last().is_some_and(|&outer| nodes[outer].range.end < range.end) {
            open.pop();
        }
        let is_largest =
            |&&outer: &&usize| nodes[outer].heir.is_none_or(|heir| nodes[heir].range.len() < range.len());
        let (index, parent) = (nodes.len(), open.last().filter(is_largest).copied());
        if let Some(former) = parent.and_then(|parent| nodes[parent].heir.replace(index)) {
            nodes[former].is_heir = false;
        }
        nodes.push(Nested { range, heir: None, is_heir: parent.is_some() });
        open.push(index);
    });
    nodes
}
