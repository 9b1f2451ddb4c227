//! Small sets of tests that reach every goal.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::goals::Goal;

/// The indexes of a few sets that together hold all their goals beyond `reached`. The earlier of two equals wins.
pub fn greedy(sets: &[&[Goal]], mut reached: BTreeSet<Goal>) -> Vec<usize> {
    let mut open: Vec<(usize, Vec<Goal>)> = sets.iter().map(|set| set.to_vec()).enumerate().collect();
    let mut chosen = Vec::new();
    loop {
        for (_, goals) in &mut open {
            goals.retain(|goal| !reached.contains(goal));
        }
        open.retain(|(_, goals)| !goals.is_empty());
        let Some((best, goals)) = open.iter().rev().max_by_key(|(_, goals)| goals.len()) else {
            return chosen;
        };
        chosen.push(*best);
        reached.extend(goals);
    }
}

/// For each set, whether it must stay. The last sets are the first to go.
///
/// Each comes with a group, and says of each of its goals whether only a set of that group can stand in for it.
pub fn needed(sets: &[(usize, Vec<(Goal, bool)>)]) -> Vec<bool> {
    let mut holders = FxHashMap::<(Goal, Option<usize>), usize>::default();
    let keys = |(group, goals): &(usize, Vec<(Goal, bool)>)| {
        goals.iter().flat_map(|&(goal, _)| [(goal, None), (goal, Some(*group))]).collect::<Vec<_>>()
    };
    sets.iter().flat_map(keys).for_each(|key| *holders.entry(key).or_default() += 1);
    let mut stays = vec![true; sets.len()];
    for (index, set) in sets.iter().enumerate().rev() {
        if set.1.iter().all(|&(goal, is_own)| holders[&(goal, is_own.then_some(set.0))] > 1) {
            stays[index] = false;
            for key in keys(set) {
                *holders.entry(key).or_default() -= 1;
            }
        }
    }
    stays
}

#[cfg(test)]
mod tests {
    use casesmith_symex::EdgeId;

    use super::*;

    fn goals(edges: &[u32]) -> Vec<Goal> {
        edges.iter().map(|&edge| Goal::Edge(EdgeId(edge))).collect()
    }

    #[test]
    fn greedy_takes_the_widest_first_and_skips_what_is_reached() {
        let sets = [goals(&[1]), goals(&[1, 2, 3]), goals(&[4]), goals(&[3, 4]), goals(&[5])];
        let sets: Vec<&[Goal]> = sets.iter().map(Vec::as_slice).collect();
        assert_eq!(greedy(&sets, goals(&[5]).into_iter().collect()), [1, 2]);
    }

    #[test]
    fn another_group_stands_in_only_for_shared_goals() {
        let set = |group, edge, is_own| (group, vec![(Goal::Edge(EdgeId(edge)), is_own)]);
        let sets = [set(0, 1, false), set(1, 1, true), set(1, 2, true), set(0, 2, false), set(1, 2, true)];
        assert_eq!(needed(&sets), [false, true, true, false, false]);
    }
}
