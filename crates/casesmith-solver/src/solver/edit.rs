//! Adds conditions to constraints, doing all that needs no search.

use smallvec::SmallVec;

use super::Constraints;
use super::domain::Domain;
use super::independence::Group;
use super::specialise::settles_part;
use super::unary::UnarySets;
use crate::term::{BinOp, Op, Support, Term, Var};

/// The constraints can no longer be satisfied.
pub(super) struct Contradiction;

/// A change under way. Until the groups of the `suspects` are solved again, the model may be wrong.
pub(super) struct Edit<'a> {
    constraints: &'a mut Constraints,
    unary: &'a mut UnarySets,
    pending: SmallVec<[Term; 4]>,
    /// Conditions that join a group, once no domain changes any more.
    general: SmallVec<[Term; 4]>,
    suspects: Suspects,
}

pub(super) type Suspects = SmallVec<[Var; 4]>;

impl<'a> Edit<'a> {
    pub fn new(constraints: &'a mut Constraints, unary: &'a mut UnarySets) -> Self {
        Self {
            constraints,
            unary,
            pending: SmallVec::new(),
            general: SmallVec::new(),
            suspects: SmallVec::new(),
        }
    }

    pub fn require(&mut self, condition: Term) {
        self.pending.push(condition);
    }

    pub fn restrict(&mut self, var: Var, allowed: &Domain) -> Result<(), Contradiction> {
        let root = self.constraints.representative(var);
        let old = self.constraints.domain(root);
        let domain = old.intersection(allowed);
        if domain.is_empty() {
            return Err(Contradiction);
        }
        if domain == old {
            return Ok(());
        }
        let simplifies = |group: &Group| group.terms.iter().any(|term| settles_part(term, root, &domain));
        if self.constraints.group_of(root).is_some_and(|group| domain.single().is_some() || simplifies(group))
        {
            self.pending.extend(self.constraints.dissolve_group(root));
        }
        let slot = self.constraints.slot_mut(root);
        if !domain.contains(slot.value) {
            slot.value = domain.simplest(root.width());
            self.suspects.extend(slot.group.map(|_| root));
        }
        slot.domain = domain;
        Ok(())
    }

    /// Files every condition, and returns a variable of each group that the model may now violate.
    pub fn finish(mut self) -> Result<Suspects, Contradiction> {
        loop {
            if let Some(condition) = self.pending.pop() {
                self.take_apart(condition)?;
            } else if let Some(condition) = self.general.pop() {
                self.file(condition)?;
            } else {
                return Ok(self.suspects);
            }
        }
    }

    fn take_apart(&mut self, condition: Term) -> Result<(), Contradiction> {
        match condition.support() {
            Support::None => {
                return if condition.as_bool() == Some(true) { Ok(()) } else { Err(Contradiction) };
            }
            Support::One(var) if let Some(allowed) = self.unary.solve(self.constraints, var, &condition) => {
                return self.restrict(var, &allowed);
            }
            _ => {}
        }
        match condition.parts() {
            (Op::Binary(BinOp::And), both) => self.pending.extend(both.iter().cloned()),
            (Op::Not, [inner]) if let (Op::Binary(BinOp::Or), either) = inner.parts() => {
                self.pending.extend(either.iter().map(Term::not));
            }
            (Op::Eq, [a, b]) if let (Some(a), Some(b)) = (a.as_var(), b.as_var()) => self.merge(a, b)?,
            _ => self.general.push(condition),
        }
        Ok(())
    }

    fn merge(&mut self, a: Var, b: Var) -> Result<(), Contradiction> {
        let (a, b) = (self.constraints.representative(a), self.constraints.representative(b));
        if a == b {
            return Ok(());
        }
        let (root, child) = self.constraints.link(a, b);
        self.pending.extend(self.constraints.dissolve_group(child));
        let allowed = self.constraints.slot_mut(child).domain.clone();
        self.restrict(root, &allowed)
    }

    fn file(&mut self, condition: Term) -> Result<(), Contradiction> {
        let constraints = &mut *self.constraints;
        let is_free = |var| constraints.representative(var) == var && !constraints.is_fixed(var);
        let vars: SmallVec<[Var; 4]> = match condition.support() {
            // A plain comparison has no parts that rewriting could decide.
            Support::Two(a, b) if condition.tree_size() <= 2 && is_free(a) && is_free(b) => [a, b][..].into(),
            _ => match constraints.simplify(&condition) {
                same if same == condition => condition.vars().into(),
                simpler => {
                    self.pending.push(simpler);
                    return Ok(());
                }
            },
        };
        if let Some(group) = constraints.group_of(vars[0]) {
            if group.terms.contains(&condition) {
                return Ok(());
            }
            if group.terms.contains(&condition.not()) {
                return Err(Contradiction);
            }
        }
        if constraints.eval(&condition) == 0 {
            self.suspects.push(vars[0]);
        }
        constraints.add_to_group(condition, &vars);
        Ok(())
    }
}
