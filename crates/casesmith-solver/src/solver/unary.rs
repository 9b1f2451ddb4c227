//! Turns a condition on one variable into the exact set of values at which it holds.

use casesmith_hints::ByteSet;
use rustc_hash::FxHashMap;

use super::Constraints;
use super::domain::{Domain, Range};
use crate::term::{Op, Span, Tape, Term, Var, mask, sign_bit};

/// Steps evaluated for one condition: enough for a dozen boundaries in a short term of 64 bits.
const WORK: usize = 12_000;
/// A domain this small is tried value by value.
const FEW_VALUES: u128 = 256;
const MOST_REMEMBERED: usize = 1 << 15;

#[derive(Default)]
pub(super) struct UnarySets {
    /// By fingerprint. `None` is a condition with too many boundaries, such as `x % 3 == 0`.
    remembered: FxHashMap<u128, Option<Domain>>,
}

impl UnarySets {
    /// The values of `var` that satisfy `condition`. The set is exact within the variable's domain.
    pub fn solve(&mut self, constraints: &Constraints, var: Var, condition: &Term) -> Option<Domain> {
        let width = var.width();
        if width <= 8 {
            return Some(Domain::Bytes(ByteSet(condition.truth_table())));
        }
        if let Some(domain) = bound(condition) {
            return Some(domain);
        }
        if self.remembered.len() >= MOST_REMEMBERED {
            self.remembered.clear();
        }
        let everywhere =
            self.remembered.entry(condition.fingerprint()).or_insert_with(|| bisect(condition, width));
        everywhere.clone().or_else(|| {
            let domain = Some(constraints.domain(var)).filter(|domain| domain.count() <= FEW_VALUES)?;
            let (tape, mut values) = (Tape::new([condition]), Vec::new());
            let holds = |value: &u128| {
                tape.run(&|_| *value, &mut values);
                values[tape.roots()[0]] == 1
            };
            Some(Domain::from_ranges(width, domain.values().filter(holds).map(|value| (value, value))))
        })
    }
}

/// A comparison with a constant of the variable, or of the variable plus a constant.
fn bound(condition: &Term) -> Option<Domain> {
    let (op, args) = condition.parts();
    let [left, right] = args else {
        return match (op, args) {
            (Op::Not, [inner]) => Some(bound(inner)?.complement(inner.parts().1[0].width())),
            _ => None,
        };
    };
    let (base, offset) = left.split_offset();
    let (width, limit) = (base.as_var()?.width(), right.as_const()?);
    let (first, last) = match op {
        Op::Eq => (limit, limit),
        // The builder has folded a comparison with the least value.
        Op::Less { signed } => (if *signed { sign_bit(width) } else { 0 }, limit.wrapping_sub(1)),
        _ => return None,
    };
    Some(Domain::between(
        width,
        first.wrapping_sub(offset) & mask(width),
        last.wrapping_sub(offset) & mask(width),
    ))
}

/// Halves the whole range until spans decide the condition on each piece. This solves every condition that is
/// monotonic in a few pieces, floats included.
fn bisect(condition: &Term, width: u32) -> Option<Domain> {
    if condition.tree_size() as usize > WORK / width as usize {
        return None;
    }
    let tape = Tape::new([condition]);
    let (mut holding, mut pending): (Vec<Range>, _) = (Vec::new(), vec![(0, mask(width))]);
    let mut spans = Vec::new();
    for _ in 0..WORK / tape.steps().len() {
        let Some((first, last)) = pending.pop() else {
            return Some(Domain::from_ranges(width, holding));
        };
        spans.clear();
        for step in tape.steps() {
            spans.push(if step.term.as_var().is_some() {
                Span::between(width, first, last)
            } else {
                step.span(&spans)
            });
        }
        match spans[tape.roots()[0]].as_point() {
            Some(0) => {}
            Some(_) => holding.push((first, last)),
            None => pending.extend([(first.midpoint(last) + 1, last), (first, first.midpoint(last))]),
        }
    }
    None
}
