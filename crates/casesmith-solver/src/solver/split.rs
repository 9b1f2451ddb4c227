//! Branch and prune: halves domains until spans show that every condition holds, or that one cannot.
//!
//! It decides bounded arithmetic, such as whether the digits of a number can overflow.

use std::cmp::Reverse;

use casesmith_hints::ByteSet;

use super::chain::{Answer, Link};
use super::domain::Domain;
use super::independence::Problem;
use super::specialise::{is_tabulated, step_span};
use crate::term::{Op, Span, Support, Tape, sign_bit};

pub(super) struct Splitter {
    /// How many steps it may evaluate.
    pub work: usize,
}

impl Link for Splitter {
    fn decide(&mut self, problem: &Problem<'_>) -> Option<Answer> {
        let tape = Tape::new(problem.terms);
        if contradicts_bounds(problem, &tape) {
            return Some(Answer::Unsat);
        }
        let mut domains = problem.domains.clone();
        // The likeliest to fail come last: the newest, but not an inequality, and then whichever failed last.
        let mut roots = tape.roots().to_vec();
        roots.sort_by_key(
            |&root| !matches!(tape.steps()[root].term.literal(), (term, false) if *term.parts().0 == Op::Eq),
        );
        // Each split: the variable, its domain before, and the half that is still to be tried.
        let mut splits: Vec<(usize, Domain, Option<Domain>)> = Vec::new();
        let (mut spans, mut relevant) = (Vec::new(), Vec::new());
        for _ in 0..=self.work / tape.steps().len() {
            spans.clear();
            for step in tape.steps() {
                spans.push(step_span(step, &spans, |var| domains[problem.index(var)].clone()));
            }
            if let Some(failed) = roots.iter().rposition(|&root| spans[root] == Span::point(0)) {
                roots[failed..].rotate_left(1);
            } else {
                let open = roots.iter().rfind(|&&root| spans[root].as_point().is_none());
                let Some((index, part)) =
                    open.and_then(|&root| next_split(problem, &tape, root, &spans, &domains, &mut relevant))
                else {
                    let values =
                        problem.vars.iter().zip(&domains).map(|(var, domain)| domain.simplest(var.width()));
                    return Some(Answer::Sat(values.collect()));
                };
                let width = problem.vars[index].width();
                let (first, second) = part.map_or_else(
                    || halves(&domains[index], width),
                    |part| {
                        (
                            domains[index].intersection(&part),
                            domains[index].intersection(&part.complement(width)),
                        )
                    },
                );
                splits.push((index, std::mem::replace(&mut domains[index], first), Some(second)));
                continue;
            }
            loop {
                let Some((index, whole, untried)) = splits.pop() else {
                    return Some(Answer::Unsat);
                };
                if let Some(half) = untried {
                    domains[index] = half;
                    splits.push((index, whole, None));
                    break;
                }
                domains[index] = whole;
            }
        }
        None
    }
}

/// Whether some condition fails once every part is within the constant bounds that other conditions put on it.
fn contradicts_bounds(problem: &Problem<'_>, tape: &Tape<'_>) -> bool {
    let steps = tape.steps();
    let bound = |&root: &usize| {
        let holds = *steps[root].op != Op::Not;
        let comparison = &steps[if holds { root } else { steps[root].args[0] }];
        let (Op::Less { signed }, [part, limit, _]) = (comparison.op, comparison.args) else { return None };
        Some((part, *signed, holds, steps[limit].term.as_const()?))
    };
    let mut bounds: Vec<_> = tape.roots().iter().filter_map(bound).collect();
    bounds.sort_unstable();
    let (mut bounds, mut spans) = (bounds.into_iter().peekable(), Vec::with_capacity(steps.len()));
    for (position, step) in steps.iter().enumerate() {
        let mut span = step_span(step, &spans, |var| problem.domains[problem.index(var)].clone());
        while let Some((_, signed, below, limit)) = bounds.next_if(|bound| bound.0 == position) {
            let flip = if signed { sign_bit(step.width) } else { 0 };
            let (low, high) = Span::between(step.width, span.start() ^ flip, span.last(step.width) ^ flip)
                .unsigned(step.width);
            let (low, high) = if below {
                (low, high.min((limit ^ flip).saturating_sub(1)))
            } else {
                (low.max(limit ^ flip), high)
            };
            if low > high {
                return true;
            }
            span = Span::between(step.width, low ^ flip, high ^ flip);
        }
        spans.push(span);
    }
    tape.roots().iter().any(|&root| spans[root] == Span::point(0))
}

/// A variable of an undecided condition, and perhaps where to cut it.
///
/// A test of one byte comes first, and cuts that byte's domain. Then comes the first byte, as text is read from
/// the left, and last the variable with the most values.
fn next_split(
    problem: &Problem<'_>,
    tape: &Tape<'_>,
    root: usize,
    spans: &[Span],
    domains: &[Domain],
    relevant: &mut Vec<bool>,
) -> Option<(usize, Option<Domain>)> {
    relevant.clear();
    relevant.resize(root + 1, false);
    relevant[root] = true;
    let mut best = None;
    for (position, step) in tape.steps()[..=root].iter().enumerate().rev() {
        if !relevant[position] || spans[position].as_point().is_some() {
            continue;
        }
        let is_test = is_tabulated(step.term);
        match (step.term.support(), step.op, spans[step.args[0]].as_point()) {
            (Support::One(var), ..) if is_test || step.arity == 0 => {
                let index = problem.index(var);
                let urgency = if var.width() <= 8 { u128::MAX } else { domains[index].count() };
                best = best.max(Some((is_test, urgency, Reverse(index), position)));
            }
            (_, Op::Ite, Some(holds)) => relevant[step.args[if holds == 1 { 1 } else { 2 }]] = true,
            _ => step.operands().iter().for_each(|&operand| relevant[operand] = true),
        }
    }
    let (is_test, _, Reverse(index), position) = best?;
    Some((index, is_test.then(|| Domain::Bytes(ByteSet(tape.steps()[position].term.truth_table())))))
}

/// The half nearer to zero comes first. The signs part first, and then runs of values, so spans get tight soon.
fn halves(domain: &Domain, width: u32) -> (Domain, Domain) {
    let (first, last, sign) = (domain.first(), domain.last(), sign_bit(width));
    let middle = match domain.ranges().count() {
        _ if first < sign && last >= sign => sign - 1,
        runs @ 2.. => domain.ranges().nth(runs / 2 - 1).map_or(first, |range| range.1),
        _ => first.midpoint(last),
    };
    let part = |from, to| domain.intersection(&Domain::between(width, from, to));
    let (low, high) = (part(first, middle), part(middle + 1, last));
    if width > 8 && first >= sign { (high, low) } else { (low, high) }
}
