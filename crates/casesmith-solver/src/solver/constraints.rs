//! A path condition, kept in the form that makes the next question cheap.
//!
//! Conditions on one variable are folded into its domain, and equal variables are merged. Only what is left is
//! kept as terms, in groups that share no variable. A model that satisfies it all is kept up to date.

use std::sync::Arc;

use casesmith_hints::ByteSet;

use super::domain::Domain;
use super::independence::{Group, GroupId, Groups};
use super::specialise;
use crate::term::{Assignment, Model, Term, Var, mask};

/// A fork copies only the chunks that it changes.
const CHUNK: usize = 8;

#[derive(Clone, Debug)]
pub(super) struct Slot {
    var: Var,
    /// An equal variable, or this one. The other fields count only in the latter case.
    parent: Var,
    rank: u8,
    pub group: Option<GroupId>,
    pub value: u128,
    pub domain: Domain,
}

type Chunk = [Option<Slot>; CHUNK];

/// The constraints of one path, with a model that satisfies them. A clone is cheap and shares what it can.
///
/// Only a [`super::Solver`] adds to it. The model depends on what was added and in which order, and on
/// nothing else.
#[derive(Clone, Debug, Default)]
pub struct Constraints {
    chunks: Vec<Option<Arc<Chunk>>>,
    pub(super) groups: Groups,
    seed: Option<Arc<Model>>,
}

impl Constraints {
    /// No constraints, and a model that keeps these values for as long as it can.
    pub fn seeded(seed: Model) -> Self {
        Self { seed: Some(Arc::new(seed)), ..Self::default() }
    }

    pub fn is_seeded(&self) -> bool {
        self.seed.is_some()
    }

    /// From now on, a variable that nothing constrains is zero.
    pub fn forget_seed(&mut self) {
        self.seed = None;
    }

    /// The variable's value in the model. One that nothing constrains is zero, or has the seed's value.
    pub fn value(&self, var: Var) -> u128 {
        self.slot(self.representative(var)).map_or_else(|| self.first_value(var), |slot| slot.value)
    }

    fn first_value(&self, var: Var) -> u128 {
        self.seed.as_ref().map_or(0, |seed| seed.value(var))
    }

    pub fn eval(&self, term: &Term) -> u128 {
        term.eval(self)
    }

    pub fn model(&self) -> Model {
        let blank = || Model::from_values(vec![0; self.chunks.len() * CHUNK]);
        let mut model = self.seed.as_deref().map_or_else(blank, Model::clone);
        for var in self.vars() {
            model.set(var, self.value(var));
        }
        model
    }

    /// At least the values that a variable of at most 8 bits can take.
    pub fn byte_values(&self, var: Var) -> ByteSet {
        match self.domain(var) {
            Domain::Bytes(set) => set,
            Domain::Ranges(_) => ByteSet::ALL,
        }
    }

    /// The variables that some constraint concerns, in order of id.
    pub fn vars(&self) -> impl Iterator<Item = Var> + '_ {
        self.chunks.iter().flatten().flat_map(|chunk| chunk.iter().flatten()).map(|slot| slot.var)
    }

    /// One variable for all those that were constrained to be equal.
    #[inline]
    pub fn representative(&self, mut var: Var) -> Var {
        while let Some(slot) = self.slot(var)
            && slot.parent != var
        {
            var = slot.parent;
        }
        var
    }

    /// Unsigned bounds on a term under these constraints. They take no solving and may be loose.
    pub fn bounds(&self, term: &Term) -> (u128, u128) {
        specialise::span(self, term).unsigned(term.width())
    }

    /// A term with the same value under these constraints, often a simpler one. It takes no solving.
    pub fn simplify(&self, term: &Term) -> Term {
        specialise::rewrite(self, term)
    }

    /// Conditions whose conjunction is the path condition.
    pub fn terms(&self) -> Vec<Term> {
        let own = self.vars().map(|var| match self.representative(var) {
            root if root == var => self.domain(var).condition(var),
            root => Term::var(var).equals(&root.into()),
        });
        let shared = self.groups.iter().flat_map(|group| group.terms.iter().cloned());
        own.chain(shared).filter(|term| term.as_const().is_none()).collect()
    }

    #[inline]
    pub(super) fn slot(&self, var: Var) -> Option<&Slot> {
        let index = var.id() as usize;
        self.chunks.get(index / CHUNK)?.as_ref()?[index % CHUNK].as_ref()
    }

    pub(super) fn slot_mut(&mut self, var: Var) -> &mut Slot {
        let (index, value) = (var.id() as usize, self.first_value(var));
        if self.chunks.len() <= index / CHUNK {
            self.chunks.resize(index / CHUNK + 1, None);
        }
        let chunk = Arc::make_mut(self.chunks[index / CHUNK].get_or_insert_default());
        chunk[index % CHUNK].get_or_insert_with(|| Slot {
            var,
            parent: var,
            rank: 0,
            group: None,
            value,
            domain: Domain::full(var.width()),
        })
    }

    pub(super) fn domain(&self, var: Var) -> Domain {
        self.slot(self.representative(var))
            .map_or_else(|| Domain::full(var.width()), |slot| slot.domain.clone())
    }

    /// Whether a representative's domain has one value.
    pub(super) fn is_fixed(&self, root: Var) -> bool {
        self.slot(root).is_some_and(|slot| slot.domain.single().is_some())
    }

    pub(super) fn group_of(&self, root: Var) -> Option<&Group> {
        self.groups.get(self.slot(root)?.group?)
    }

    /// Makes one of two representatives stand for both, and returns it and then the other.
    pub(super) fn link(&mut self, a: Var, b: Var) -> (Var, Var) {
        let (a_rank, b_rank) = (self.slot_mut(a).rank, self.slot_mut(b).rank);
        let (root, child) = if (a_rank, b) > (b_rank, a) { (a, b) } else { (b, a) };
        self.slot_mut(child).parent = root;
        self.slot_mut(root).rank += u8::from(a_rank == b_rank);
        (root, child)
    }
}

impl Assignment for Constraints {
    #[inline]
    fn value(&self, var: Var) -> u128 {
        Constraints::value(self, var) & mask(var.width())
    }
}
