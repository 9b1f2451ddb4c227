//! Any conditions between pairs of bytes, such as `tolower(a) == tolower(b)`, by backtracking over byte sets.

use casesmith_hints::ByteSet;
use rustc_hash::FxHashMap;

use super::chain::{Answer, Link};
use super::domain::Domain;
use super::independence::Problem;
use crate::term::{Support, Tape, Term, Var};

const FIRST_TRIES: u32 = 600;
const MOST_TRIES: u32 = 8000;
const MOST_VARIABLES: usize = 512;
const LARGEST_TERM: u32 = 200;
const MOST_REMEMBERED: usize = 1 << 16;

#[derive(Default)]
pub(super) struct BytePairs {
    /// For a condition, one of its variables and a value of that: the values that the other can take.
    rows: FxHashMap<(u128, Var, u8), ByteSet>,
}

struct Search<'a> {
    problem: &'a Problem<'a>,
    /// For each variable, its conditions, each with the other variable.
    neighbours: Vec<Vec<(&'a Term, usize)>>,
    assigned: Vec<bool>,
    tries_left: u32,
}

impl Link for BytePairs {
    fn decide(&mut self, problem: &Problem<'_>) -> Option<Answer> {
        let as_set = |domain: &Domain| if let Domain::Bytes(set) = domain { Some(*set) } else { None };
        let mut sets: Vec<ByteSet> = problem.domains.iter().map(as_set).collect::<Option<_>>()?;
        if sets.len() > MOST_VARIABLES {
            return None;
        }
        let mut neighbours = vec![Vec::new(); sets.len()];
        for term in problem.terms {
            let (Support::Two(a, b), ..=LARGEST_TERM) = (term.support(), term.tree_size()) else {
                return None;
            };
            let (a, b) = (problem.index(a), problem.index(b));
            neighbours[a].push((term, b));
            neighbours[b].push((term, a));
        }
        let mut search =
            Search { problem, neighbours, assigned: vec![false; sets.len()], tries_left: FIRST_TRIES };
        self.assign(&mut search, &sets).or_else(|| {
            self.drop_unsupported(&search, &mut sets);
            search.assigned.fill(false);
            search.tries_left = MOST_TRIES;
            self.assign(&mut search, &sets)
        })
    }
}

impl BytePairs {
    /// Arc consistency: removes each value that no value of some neighbour allows. It needs every row, so it
    /// waits until plain backtracking is stuck.
    fn drop_unsupported(&mut self, search: &Search<'_>, sets: &mut [ByteSet]) {
        let mut changed: Vec<usize> = (0..sets.len()).collect();
        while let Some(index) = changed.pop() {
            for &(term, other) in &search.neighbours[index] {
                let mut unsupported = sets[other];
                for value in Domain::Bytes(sets[index]).values() {
                    unsupported = unsupported & !self.row(term, search.problem.vars[index], value as u8);
                    if unsupported.is_empty() {
                        break;
                    }
                }
                sets[other] = sets[other] & !unsupported;
                if !unsupported.is_empty() && !changed.contains(&other) {
                    changed.push(other);
                }
            }
        }
    }

    /// Tries each value of the variable that has the fewest left, narrowing its neighbours.
    fn assign(&mut self, search: &mut Search<'_>, sets: &[ByteSet]) -> Option<Answer> {
        let open = (0..sets.len()).filter(|&index| !search.assigned[index]);
        let Some(index) = open.min_by_key(|&index| Domain::Bytes(sets[index]).count()) else {
            return Some(Answer::Sat(sets.iter().map(|&set| Domain::Bytes(set).first()).collect()));
        };
        search.assigned[index] = true;
        let mut narrowed = sets.to_vec();
        for value in (0..=u8::MAX).filter(|&value| sets[index].contains(value)) {
            search.tries_left = search.tries_left.checked_sub(1)?;
            narrowed.copy_from_slice(sets);
            narrowed[index] = ByteSet::only(value);
            let consistent = search.neighbours[index].iter().filter(|pair| !search.assigned[pair.1]).all(
                |&(term, other)| {
                    narrowed[other] = narrowed[other] & self.row(term, search.problem.vars[index], value);
                    !narrowed[other].is_empty()
                },
            );
            if consistent && let answer @ Answer::Sat(_) = self.assign(search, &narrowed)? {
                return Some(answer);
            }
        }
        search.assigned[index] = false;
        Some(Answer::Unsat)
    }

    fn row(&mut self, condition: &Term, var: Var, value: u8) -> ByteSet {
        let (condition, holds) = condition.literal();
        if self.rows.len() >= MOST_REMEMBERED {
            self.rows.clear();
        }
        let row = *self.rows.entry((condition.fingerprint(), var, value)).or_insert_with(|| {
            let (tape, mut values) = (Tape::new([condition]), Vec::new());
            let holds_with = |other: &u8| {
                let pick = |asked: Var| u128::from(if asked == var { value } else { *other });
                tape.run(&|asked: Var| pick(asked) & crate::term::mask(asked.width()), &mut values);
                values[tape.roots()[0]] == 1
            };
            (0..=u8::MAX).filter(holds_with).collect()
        });
        if holds { row } else { !row }
    }
}
