//! Simplifies terms with what the domains of their variables show.

use casesmith_readable::ByteSet;

use super::Constraints;
use super::domain::Domain;
use crate::term::{Span, Step, Support, Tape, Term, Var};

/// A condition on one byte is tabulated inside a larger term only if it is this small.
const LARGEST_TABULATED: u32 = 64;

/// The span of a step, from those of the steps before it and the domains of the variables.
#[inline]
pub(super) fn step_span(step: &Step<'_>, spans: &[Span], domain_of: impl FnOnce(Var) -> Domain) -> Span {
    match step.term.support() {
        Support::None => step.term.span(),
        Support::One(var) if step.arity == 0 => domain_of(var).span(var.width()),
        // A span has no holes, and a set of bytes often does.
        Support::One(var)
            if step.width == 1
                && var.width() <= 8
                && step.term.tree_size() <= LARGEST_TABULATED
                && let Domain::Bytes(possible) = domain_of(var) =>
        {
            let holds = ByteSet(step.term.truth_table());
            Span::truth((possible & !holds).is_empty(), (possible & holds).is_empty())
        }
        _ => step.span(spans),
    }
}

fn spans(constraints: &Constraints, tape: &Tape<'_>) -> Vec<Span> {
    let mut spans = Vec::with_capacity(tape.steps().len());
    for step in tape.steps() {
        spans.push(step_span(step, &spans, |var| constraints.domain(var)));
    }
    spans
}

pub(super) fn span(constraints: &Constraints, term: &Term) -> Span {
    if term.support() == Support::None {
        return term.span();
    }
    let tape = Tape::new([term]);
    spans(constraints, &tape)[tape.roots()[0]].smaller(term.span())
}

/// Puts representatives for variables, and constants for the parts that can have only one value.
pub(super) fn rewrite(constraints: &Constraints, term: &Term) -> Term {
    if term.support() == Support::None {
        return term.clone();
    }
    let tape = Tape::new([term]);
    let steps = tape.steps();
    let mut changed: Vec<Option<Term>> = Vec::with_capacity(steps.len());
    for (step, span) in steps.iter().zip(spans(constraints, &tape)) {
        changed.push(match (step.term.as_var(), span.as_point()) {
            _ if step.term.support() == Support::None => None,
            (_, Some(value)) => Some(Term::constant(step.width, value)),
            (Some(var), _) => {
                Some(constraints.representative(var)).filter(|&root| root != var).map(Term::var)
            }
            _ if step.operands().iter().all(|&operand| changed[operand].is_none()) => None,
            _ => {
                let operands =
                    step.args.map(|operand| changed[operand].as_ref().unwrap_or(steps[operand].term).clone());
                Some(Term::rebuild(step.op, step.width, &operands[..step.arity]))
            }
        });
    }
    changed.swap_remove(tape.roots()[0]).unwrap_or_else(|| term.clone())
}
