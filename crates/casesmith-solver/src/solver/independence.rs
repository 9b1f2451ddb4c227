//! The first link: constraints fall into groups that share no variable, so a question concerns only one.

use std::hash::Hash;
use std::sync::Arc;

use super::Constraints;
use super::domain::Domain;
use crate::term::{Fingerprint, Term, Var};

pub(super) type GroupId = u32;

/// Conditions that no single domain can express. They mention only representatives that are not fixed.
#[derive(Clone, Debug, Default)]
pub(super) struct Group {
    /// In order of id.
    pub vars: Vec<Var>,
    pub terms: Vec<Term>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Groups(Vec<Option<Arc<Group>>>);

impl Groups {
    pub fn get(&self, id: GroupId) -> Option<&Group> {
        self.0[id as usize].as_deref()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Group> {
        self.0.iter().flatten().map(AsRef::as_ref)
    }

    fn take(&mut self, id: GroupId) -> Group {
        self.0[id as usize].take().map(Arc::unwrap_or_clone).unwrap_or_default()
    }

    fn vacancy(&mut self) -> GroupId {
        let vacant = self.0.iter().rposition(Option::is_none).unwrap_or(self.0.len());
        self.0.resize(self.0.len().max(vacant + 1), None);
        vacant as GroupId
    }
}

impl Constraints {
    /// Adds a condition on `vars`, joining their groups.
    pub(super) fn add_to_group(&mut self, term: Term, vars: &[Var]) {
        let group_id = |constraints: &Self, var| constraints.slot(var).and_then(|slot| slot.group);
        let size = |id: &GroupId| self.groups.get(*id).map_or(0, |group| group.vars.len());
        let largest = vars.iter().filter_map(|&var| group_id(self, var)).max_by_key(size);
        let id = largest.unwrap_or_else(|| self.groups.vacancy());
        let mut group = self.groups.take(id);
        let known = group.vars.len();
        for &var in vars {
            let joining = match group_id(self, var) {
                Some(found) if found == id => continue,
                Some(other) => self.groups.take(other),
                None => Group { vars: vec![var], terms: Vec::new() },
            };
            for &member in &joining.vars {
                self.slot_mut(member).group = Some(id);
            }
            group.vars.extend(joining.vars);
            group.terms.extend(joining.terms);
        }
        if group.vars.len() > known {
            group.vars.sort_unstable();
        }
        group.terms.push(term);
        self.groups.0[id as usize] = Some(Arc::new(group));
    }

    /// Removes the group of a variable and returns its conditions, which the caller must add again.
    pub(super) fn dissolve_group(&mut self, var: Var) -> Vec<Term> {
        let Some(id) = self.slot(var).and_then(|slot| slot.group) else {
            return Vec::new();
        };
        let group = self.groups.take(id);
        for &member in &group.vars {
            self.slot_mut(member).group = None;
        }
        group.terms
    }
}

/// One group with the domains of its variables: all that the later links see.
pub(super) struct Problem<'a> {
    /// In order of id.
    pub vars: &'a [Var],
    pub domains: Vec<Domain>,
    pub terms: &'a [Term],
}

impl<'a> Problem<'a> {
    pub fn new(constraints: &Constraints, group: &'a Group) -> Self {
        let domains = group.vars.iter().map(|&var| constraints.domain(var)).collect();
        Self { vars: &group.vars, domains, terms: &group.terms }
    }

    /// The position of one of the problem's variables.
    #[inline]
    pub fn index(&self, var: Var) -> usize {
        self.vars.partition_point(|other| other.id() < var.id())
    }

    pub fn is_solved_by(&self, values: &[u128]) -> bool {
        let assignment = |var| values[self.index(var)];
        self.domains.iter().zip(values).all(|(domain, &value)| domain.contains(value))
            && self.terms.iter().all(|term| term.eval(&assignment) == 1)
    }

    pub fn fingerprint(&self) -> u128 {
        let mut hash = Fingerprint::new();
        (self.terms, &self.domains).hash(&mut hash);
        hash.value()
    }
}
