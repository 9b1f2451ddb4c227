//! Simplifies terms with what the domains of their variables show.

use casesmith_hints::ByteSet;

use super::Constraints;
use super::domain::Domain;
use crate::term::{Span, Step, Support, Tape, Term, Var};

/// A condition on one byte is tabulated inside a larger term only if it is this small.
const LARGEST_TABULATED: u32 = 64;

const LARGEST_SEARCHED: u32 = 2000;

/// Whether the term is a small condition on one byte.
#[inline]
pub(super) fn is_tabulated(term: &Term) -> bool {
    term.width() == 1
        && term.tree_size() <= LARGEST_TABULATED
        && matches!(term.support(), Support::One(var) if var.width() <= 8)
}

#[inline]
fn settled(condition: &Term, possible: ByteSet) -> Span {
    let holds = ByteSet(condition.truth_table());
    Span::truth((possible & !holds).is_empty(), (possible & holds).is_empty())
}

/// The span of a step, from those of the steps before it and the domains of the variables.
#[inline]
pub(super) fn step_span(step: &Step<'_>, spans: &[Span], domain_of: impl FnOnce(Var) -> Domain) -> Span {
    match step.term.support() {
        Support::None => step.term.span(),
        Support::One(var) if step.arity == 0 => domain_of(var).span(var.width()),
        // A span has no holes, and a set of bytes often does.
        Support::One(var)
            if is_tabulated(step.term)
                && let Domain::Bytes(possible) = domain_of(var) =>
        {
            settled(step.term, possible)
        }
        _ => step.span(spans),
    }
}

/// Whether the domain of a byte decides some condition inside the term, so that rewriting would shrink it.
pub(super) fn settles_part(term: &Term, var: Var, domain: &Domain) -> bool {
    match (term.support(), domain) {
        (Support::One(only), Domain::Bytes(possible)) if only == var && is_tabulated(term) => {
            settled(term, *possible).as_point().is_some()
        }
        (Support::None, _) | (_, Domain::Ranges(_)) => false,
        (Support::One(only), _) if only != var => false,
        _ => {
            term.tree_size() <= LARGEST_SEARCHED
                && term.parts().1.iter().any(|part| settles_part(part, var, domain))
        }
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
