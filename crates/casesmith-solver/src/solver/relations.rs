//! Hints for the search for readable inputs. None of them takes any solving.

use casesmith_hints::{Order, Relation};

use super::Constraints;
use crate::term::{Op, Support, Term, Var};

impl Constraints {
    /// The comparisons between variables, by id, that the constraints state.
    ///
    /// Two that must have equal images, as in `tolower(a) == tolower(b)`, count as equal if they can be.
    pub fn relations(&self) -> Vec<Relation> {
        let relation = |left: Var, order, right: Var| Relation { left: left.id(), order, right: right.id() };
        let merged = self.vars().map(|var| (self.representative(var), var)).filter(|(root, var)| root != var);
        let mut relations: Vec<Relation> =
            merged.map(|(root, var)| relation(root, Order::Equal, var)).collect();
        for group in self.groups.iter() {
            for (left, order, right) in group.terms.iter().filter_map(stated) {
                let can_be_equal = || {
                    !self.domain(left).intersection(&self.domain(right)).is_empty()
                        && !group.terms.contains(&Term::var(left).equals(&right.into()).not())
                };
                if order != Order::Equal || can_be_equal() {
                    relations.push(relation(left, order, right));
                }
            }
        }
        relations
    }
}

fn stated(term: &Term) -> Option<(Var, Order, Var)> {
    let (term, holds) = term.literal();
    let (op, [a, b]) = term.parts() else {
        return None;
    };
    let (Support::One(left), Support::One(right)) = (a.support(), b.support()) else {
        return None;
    };
    let plain = a.as_var().is_some();
    (left != right && same_shape(a, b)).then_some(match (op, holds) {
        (Op::Eq, true) => (left, Order::Equal, right),
        (Op::Less { .. }, true) if plain => (left, Order::Less, right),
        (Op::Less { .. }, false) if plain => (right, Order::AtMost, left),
        (Op::Eq, false) | (Op::Less { .. }, true) => (left, Order::Unequal, right),
        _ => return None,
    })
}

/// Whether two terms differ only in their variables.
fn same_shape(a: &Term, b: &Term) -> bool {
    let ((a_op, a_args), (b_op, b_args)) = (a.parts(), b.parts());
    a.tree_size() <= 64
        && (a.width(), a_op, a.as_const()) == (b.width(), b_op, b.as_const())
        && a_args.iter().zip(b_args).all(|(a, b)| same_shape(a, b))
}
