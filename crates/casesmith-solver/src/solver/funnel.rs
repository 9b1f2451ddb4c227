//! Conditions that all test one value, as `d < 0`, `d == 0` and `sqrt(d) > 10` do, however hard that value is.
//!
//! With a variable in its place, each condition has an exact set of solutions. If the sets have nothing in common,
//! the problem has no solution.

use super::Constraints;
use super::chain::{Answer, Link};
use super::domain::Domain;
use super::independence::Problem;
use super::unary::UnarySets;
use crate::term::Var;

const LONGEST_FUNNEL: usize = 12;

#[derive(Default)]
pub(super) struct Funnels(UnarySets);

impl Link for Funnels {
    fn decide(&mut self, problem: &Problem<'_>) -> Option<Answer> {
        let mut funnels = problem.terms.iter().rev().map(|term| term.funnel(LONGEST_FUNNEL));
        let newest = funnels.next()?;
        let (core, width) = (newest.core, newest.core.width());
        let stand_in = Var::new(0, width);
        let span = core.span();
        let mut possible = Domain::between(width, span.start(), span.last(width));
        for funnel in std::iter::once(newest).chain(funnels).filter(|funnel| funnel.core == core) {
            let condition = funnel.around(&stand_in.into());
            if condition.as_const().is_none()
                && let Some(allowed) = self.0.solve(&Constraints::default(), stand_in, &condition)
            {
                possible = possible.intersection(&allowed);
            }
        }
        possible.is_empty().then_some(Answer::Unsat)
    }
}
