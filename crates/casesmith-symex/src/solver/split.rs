//! Branch and prune: halves domains until spans show that every condition holds, or that one cannot.
//!
//! It decides bounded arithmetic, such as whether the digits of a number can overflow.

use super::chain::{Answer, Link};
use super::domain::Domain;
use super::independence::Problem;
use super::specialise::step_span;
use crate::term::{Op, Span, Tape, sign_bit};

pub(super) struct Splitter {
    /// How many steps it may evaluate.
    pub work: usize,
}

impl Link for Splitter {
    fn decide(&mut self, problem: &Problem<'_>) -> Option<Answer> {
        let tape = Tape::new(problem.terms);
        let mut domains = problem.domains.clone();
        // Each split: the variable, its domain before, and the half that is still to be tried.
        let mut splits: Vec<(usize, Domain, Option<Domain>)> = Vec::new();
        let (mut spans, mut relevant) = (Vec::new(), Vec::new());
        for _ in 0..=self.work / tape.steps().len() {
            spans.clear();
            for step in tape.steps() {
                spans.push(step_span(step, &spans, |var| domains[problem.index(var)].clone()));
            }
            if tape.roots().iter().all(|&root| spans[root] != Span::point(0)) {
                let Some(index) = variable_to_split(problem, &tape, &spans, &domains, &mut relevant) else {
                    let values =
                        problem.vars.iter().zip(&domains).map(|(var, domain)| domain.simplest(var.width()));
                    return Some(Answer::Sat(values.collect()));
                };
                let (first, second) = halves(&domains[index], problem.vars[index].width());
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

/// A variable on which an undecided condition still depends: the first byte, as text is read from the left,
/// or else the one with the most values.
fn variable_to_split(
    problem: &Problem<'_>,
    tape: &Tape<'_>,
    spans: &[Span],
    domains: &[Domain],
    relevant: &mut Vec<bool>,
) -> Option<usize> {
    relevant.clear();
    relevant.resize(spans.len(), false);
    for &root in tape.roots() {
        relevant[root] = true;
    }
    let mut best = None;
    for (position, step) in tape.steps().iter().enumerate().rev() {
        if !relevant[position] || spans[position].as_point().is_some() {
            continue;
        }
        if let Some(var) = step.term.as_var() {
            let index = problem.index(var);
            let urgency = if var.width() <= 8 { u128::MAX } else { domains[index].count() };
            best = best.max(Some((urgency, std::cmp::Reverse(index))));
        } else if let (Op::Ite, Some(holds)) = (step.op, spans[step.args[0]].as_point()) {
            relevant[step.args[if holds == 1 { 1 } else { 2 }]] = true;
        } else {
            for &operand in step.operands() {
                relevant[operand] = true;
            }
        }
    }
    best.map(|(_, index)| index.0)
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
