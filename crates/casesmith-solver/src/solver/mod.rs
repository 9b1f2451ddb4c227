//! Decides conditions along a path.
//!
//! A condition is first folded into the [`Constraints`] (`edit`, `unary`, `independence`). If their model still
//! holds, that is all. Otherwise the one group that it violates goes down the chain (`chain`), whose last link is
//! an SMT solver. Every answer and model is a function of the constraints, never of earlier questions.

mod bytes;
mod chain;
mod config;
mod constraints;
mod domain;
mod edit;
mod funnel;
mod guess;
mod independence;
mod invert;
mod order;
mod relations;
mod smt;
mod specialise;
mod split;
#[cfg(test)]
mod tests;
mod unary;

use std::sync::Arc;
use std::time::Instant;

pub use casesmith_hints::ByteSet;
use chain::{Answer, Chain, Effort};
pub use config::{GaveUp, SolverConfig, Statistics};
pub use constraints::Constraints;
use domain::Domain;
use edit::{Contradiction, Edit};
use independence::Problem;
use unary::UnarySets;

use crate::term::{BinOp, Op, Support, Term, Var, mask};

/// What copying and changing the constraints adds to [`Statistics::work`].
const EDIT_WORK: u64 = 40;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Sat,
    Unsat,
    Unknown(GaveUp),
}

impl Verdict {
    pub fn is_sat(&self) -> bool {
        *self == Self::Sat
    }
}

/// The outcome of [`Solver::branch`].
#[derive(Debug)]
pub struct Branch {
    /// The value of the condition in the model, which the constraints now follow.
    pub taken: bool,
    pub other: Other,
}

/// The side of a branch that the model does not take.
#[derive(Debug)]
pub enum Other {
    Infeasible,
    Feasible(Constraints),
    Unknown(GaveUp),
}

/// A limit on one variable, which needs no term.
#[derive(Clone, Copy, Debug)]
pub enum Restriction {
    /// For a variable of at most 8 bits.
    Bytes(Var, ByteSet),
    /// From the first bit pattern upwards to the second, wrapping, so that it serves signed values too.
    Range(Var, u128, u128),
}

/// One for each thread. It starts an SMT solver when a question first needs one.
pub struct Solver {
    unary: UnarySets,
    chain: Chain,
    effort: Effort,
    statistics: Statistics,
}

impl Solver {
    pub fn new(config: SolverConfig) -> Self {
        Self {
            unary: UnarySets::default(),
            chain: Chain::new(Arc::new(config)),
            effort: Effort::Full,
            statistics: Statistics::default(),
        }
    }

    /// After this time, whatever needs the SMT solver is unknown.
    pub fn set_deadline(&mut self, deadline: Option<Instant>) {
        self.chain.smt.deadline = deadline;
    }

    /// Whether a deadline has passed, or the user has asked to stop.
    pub fn is_late(&self, deadline: Option<Instant>) -> bool {
        self.chain.smt.config.is_late(deadline)
    }

    pub fn statistics(&self) -> Statistics {
        self.statistics
    }

    /// Whether the condition can hold.
    pub fn check(&mut self, constraints: &Constraints, condition: &Term) -> Verdict {
        if constraints.eval(condition) == 1 {
            self.statistics.by_domains += 1;
            return Verdict::Sat;
        }
        self.extend(constraints, condition).err().unwrap_or(Verdict::Sat)
    }

    /// Adds the condition if it can hold. One that the model already satisfies takes no solving.
    pub fn assume(&mut self, constraints: &mut Constraints, condition: &Term) -> Verdict {
        if constraints.eval(condition) == 1 {
            self.follow(constraints, condition.clone());
            return Verdict::Sat;
        }
        commit(constraints, self.extend(constraints, condition))
    }

    /// Follows the side of the condition that the model takes, and decides the other. At the deadline it follows
    /// neither, so that the question can be asked again.
    pub fn branch(&mut self, constraints: &mut Constraints, condition: &Term) -> Branch {
        let taken = constraints.eval(condition) == 1;
        let (own, opposite) =
            if taken { (condition.clone(), condition.not()) } else { (condition.not(), condition.clone()) };
        let other = match self.extend(constraints, &opposite) {
            Ok(extended) => Other::Feasible(extended),
            Err(Verdict::Unknown(reason @ (GaveUp::Postponed | GaveUp::Deadline))) => {
                return Branch { taken, other: Other::Unknown(reason) };
            }
            Err(Verdict::Unknown(reason)) => Other::Unknown(reason),
            // Implied, but only with this on record can `a - b` be read as a difference.
            Err(_) if matches!(condition.literal().0.parts().0, Op::Overflows { op: BinOp::Sub, .. }) => {
                Other::Infeasible
            }
            Err(_) => return Branch { taken, other: Other::Infeasible },
        };
        self.follow(constraints, own);
        Branch { taken, other }
    }

    /// As [`Self::branch`] if the quick links decide it. Otherwise `None`, and the constraints stay as they were.
    pub fn try_branch(&mut self, constraints: &mut Constraints, condition: &Term) -> Option<Branch> {
        self.effort = Effort::Quick;
        let branch = self.branch(constraints, condition);
        self.effort = Effort::Full;
        Some(branch).filter(|branch| !matches!(branch.other, Other::Unknown(GaveUp::Postponed)))
    }

    /// Adds all the restrictions if they can hold together, and otherwise none. They are wishes, which come by the
    /// hundred, so one that only the SMT solver could grant is unknown.
    pub fn restrict(
        &mut self,
        constraints: &mut Constraints,
        restrictions: impl IntoIterator<Item = Restriction>,
    ) -> Verdict {
        self.effort = Effort::Search;
        let edited = self.edited(constraints, |edit| {
            restrictions.into_iter().try_for_each(|restriction| match restriction {
                Restriction::Bytes(var, set) => edit.restrict(var, &Domain::from_bytes(var.width(), set)),
                Restriction::Range(var, first, last) => {
                    let bits = mask(var.width());
                    edit.restrict(var, &Domain::between(var.width(), first & bits, last & bits))
                }
            })
        });
        self.effort = Effort::Full;
        commit(constraints, edited)
    }

    /// Adds a condition that the model satisfies.
    fn follow(&mut self, constraints: &mut Constraints, condition: Term) {
        self.statistics.work += work_of(&condition);
        let mut edit = Edit::new(constraints, &mut self.unary);
        edit.require(condition);
        let consistent = edit.finish().is_ok_and(|suspects| suspects.is_empty());
        debug_assert!(consistent, "a condition that holds in the model changed it");
    }

    /// The constraints with a condition that their model violates, or the verdict that there are none.
    fn extend(&mut self, constraints: &Constraints, condition: &Term) -> Result<Constraints, Verdict> {
        self.statistics.work += work_of(condition);
        // Most branches of string code are decided here, before anything is copied.
        let impossible = match condition.support() {
            Support::None => condition.as_bool() == Some(false),
            Support::One(var) if var.width() <= 8 => {
                (constraints.byte_values(var) & ByteSet(condition.truth_table())).is_empty()
            }
            _ => false,
        };
        if impossible {
            self.statistics.by_domains += 1;
            return Err(Verdict::Unsat);
        }
        self.edited(constraints, |edit| {
            edit.require(condition.clone());
            Ok(())
        })
    }

    fn edited(
        &mut self,
        constraints: &Constraints,
        change: impl FnOnce(&mut Edit<'_>) -> Result<(), Contradiction>,
    ) -> Result<Constraints, Verdict> {
        self.statistics.work += EDIT_WORK;
        let mut edited = constraints.clone();
        let mut edit = Edit::new(&mut edited, &mut self.unary);
        let suspects = change(&mut edit).and_then(|()| edit.finish());
        self.statistics.by_domains +=
            u64::from(!suspects.as_ref().is_ok_and(|suspects| !suspects.is_empty()));
        for var in suspects.map_err(|Contradiction| Verdict::Unsat)? {
            self.repair(&mut edited, var)?;
        }
        Ok(edited)
    }

    /// Keeps the model for the group of `var` if it still holds, and otherwise finds another.
    fn repair(&mut self, constraints: &mut Constraints, var: Var) -> Result<(), Verdict> {
        let violated =
            |group: &&independence::Group| group.terms.iter().rev().any(|term| constraints.eval(term) == 0);
        let Some(group) = constraints.group_of(var).filter(violated) else {
            return Ok(());
        };
        let answer = self.chain.solve(&Problem::new(constraints, group), self.effort, &mut self.statistics);
        let Answer::Sat(values) = answer.map_err(Verdict::Unknown)? else {
            return Err(Verdict::Unsat);
        };
        for (var, value) in group.vars.clone().into_iter().zip(values) {
            constraints.slot_mut(var).value = value;
        }
        Ok(())
    }
}

/// What one pass over a condition adds to [`Statistics::work`]. A very large tree is mostly shared parts.
fn work_of(condition: &Term) -> u64 {
    10 + 4 * u64::from(condition.tree_size().min(4096))
}

fn commit(constraints: &mut Constraints, edited: Result<Constraints, Verdict>) -> Verdict {
    edited.map_or_else(std::convert::identity, |edited| {
        *constraints = edited;
        Verdict::Sat
    })
}
