//! A sequence of calls with its values, and the edits that keep each object with the calls that use it.

use std::sync::Arc;

use casesmith_cplan::sequence::{Loan, Place, Terms};
use smallvec::SmallVec;

use crate::Catalog;
use crate::native::wire::Writer;

pub const MOST_CALLS: usize = 48;

/// What fills the slots of one call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Values {
    pub size: usize,
    pub numbers: Vec<u64>,
    pub texts: Vec<Vec<u8>>,
}

/// Values that the plan allows, and the call as the runner reads it.
pub struct Settled {
    pub values: Values,
    pub wire: Writer,
}

#[derive(Clone)]
pub struct Call {
    /// An index into the catalog.
    pub function: usize,
    /// For each object that it takes, the index of the call that gave it.
    pub givers: SmallVec<[usize; 2]>,
    pub settled: Arc<Settled>,
}

impl Call {
    pub fn values(&self) -> &Values {
        &self.settled.values
    }
}

/// The last call is the one under test, and each of the others must succeed.
#[derive(Clone, Default)]
pub struct Inputs {
    pub(crate) calls: Vec<Call>,
    /// Counted from 1 in the last call, or 0.
    pub(crate) failing_allocation: u32,
}

/// A set of calls, by their indexes.
type Calls = u64;

fn set_of(indexes: &[usize]) -> Calls {
    indexes.iter().fold(0, |set, index| set | 1 << index)
}

impl Inputs {
    pub(crate) fn write(&self, out: &mut Writer) {
        out.words([self.calls.len() as u32, self.failing_allocation]);
        for call in &self.calls {
            out.counted(|out| out.words(call.givers.iter().map(|&giver| giver as u32)));
            out.0.extend_from_slice(&call.settled.wire.0);
        }
    }

    /// About how much there is to read in its test.
    pub(crate) fn bulk(&self) -> u64 {
        let of_call = |call: &Call| 16 + call.values().texts.iter().map(Vec::len).sum::<usize>();
        self.calls.iter().map(of_call).sum::<usize>() as u64
    }

    /// Whether a caller could make these calls.
    pub(crate) fn is_sound(&self, catalog: &Catalog) -> bool {
        let mut spent: Calls = 0;
        let mut calls = self.calls.iter().enumerate();
        (1..=MOST_CALLS).contains(&self.calls.len())
            && calls.all(|(index, call)| {
                let function = &catalog.functions[call.function];
                let fits = |((&giver, &key), terms): ((&usize, &usize), &Terms)| {
                    let past = || Self::past_of(&self.calls[..index], giver, catalog);
                    giver < index
                        && catalog.functions[self.calls[giver].function].gives == Some(key)
                        && past().all(|earlier| !terms.barred.contains(&earlier))
                        && terms.needs.iter().all(|need| past().any(|earlier| need.contains(&earlier)))
                };
                let is_last = index + 1 == self.calls.len();
                let is_sound = (if is_last { function.is_target } else { function.joints.leads_on })
                    && call.givers.len() == function.takes.len()
                    && call.givers.iter().zip(&function.takes).zip(&function.terms).all(fits)
                    && (set_of(&call.givers) & !spent).count_ones() as usize == call.givers.len()
                    && self.views_suit(call, catalog);
                spent |= if is_sound { self.ended_by(index, catalog) } else { 0 };
                is_sound
            })
    }

    /// A view goes with the object that it is of, as an iterator does with its container.
    fn views_suit(&self, call: &Call, catalog: &Catalog) -> bool {
        let type_of = |giver: usize| catalog.functions[self.calls[giver].function].gives;
        let views = call.givers.iter().skip(1).map(|&giver| &self.calls[giver]);
        let views = views.filter(|view| catalog.functions[view.function].gives_a_view());
        let mut owners = views.flat_map(|view| &view.givers);
        owners.all(|&owner| owner == call.givers[0] || type_of(owner) != type_of(call.givers[0]))
    }

    /// What the call with this index spends, and the views of the objects that it may change.
    fn ended_by(&self, index: usize, catalog: &Catalog) -> Calls {
        let (call, is_view) = (&self.calls[index], |it: &Call| catalog.functions[it.function].gives_a_view());
        let mut ended = Self::spent_by(call, catalog);
        let changed = if is_view(call) { 0 } else { set_of(&call.givers) };
        for (earlier, view) in self.calls[..index].iter().enumerate().filter(|(_, it)| is_view(it)) {
            ended |= Calls::from((changed | ended) & set_of(&view.givers) != 0) << earlier;
        }
        ended
    }

    /// The functions that made and changed what the call with this index gave, from the last back.
    pub(crate) fn past_of<'c>(
        calls: &'c [Call],
        mut giver: usize,
        catalog: &'c Catalog,
    ) -> impl Iterator<Item = usize> {
        let is_part = move |&(index, call): &(usize, &Call)| {
            let is_giver = index == giver;
            let place = catalog.functions[call.function].joints.gives.as_ref().map(|given| given.place);
            if is_giver && place == Some(Place::Moved) {
                giver = call.givers[0];
            }
            is_giver || call.givers.first() == Some(&giver)
        };
        calls.iter().enumerate().rev().filter(is_part).map(|(_, call)| call.function)
    }

    /// See [`crate::Staged::changers`].
    pub(crate) fn changers(&self, catalog: &Catalog) -> usize {
        let is_changer = |&(index, call): &(usize, &Call)| {
            let (later, own) = (&self.calls[index + 1..], call.givers.first());
            let mut uses =
                later.iter().flat_map(|it| it.givers.iter().zip(&catalog.functions[it.function].terms));
            let is_used = uses.clone().any(|(giver, _)| Some(giver) == own);
            let is_needed = uses.any(|(giver, terms)| {
                let is_met = |need: &Vec<usize>| {
                    Self::past_of(&self.calls[..index], *giver, catalog).any(|it| need.contains(&it))
                };
                Some(giver) == own
                    && terms.needs.iter().any(|need| need.contains(&call.function) && !is_met(need))
            });
            let gives = catalog.functions[call.function].joints.gives.as_ref();
            !later.is_empty()
                && !is_needed
                && !catalog.functions[call.function].gives_a_view()
                && (is_used || gives.is_none_or(|given| given.place == Place::Moved))
        };
        // A field that is lent must have been set by some call.
        let is_lent = self.loans(catalog).any(Loan::needs_a_pointer);
        self.calls.iter().enumerate().filter(is_changer).count().saturating_sub(is_lent.into())
    }

    fn loans<'c>(&self, catalog: &'c Catalog) -> impl Iterator<Item = &'c Loan> {
        self.calls.iter().flat_map(|call| &catalog.functions[call.function].joints.loans)
    }

    /// See [`crate::Staged::is_prying`].
    pub(crate) fn is_prying(&self, catalog: &Catalog) -> bool {
        self.loans(catalog).any(|loan| !loan.is_shown)
    }

    fn spent_by(call: &Call, catalog: &Catalog) -> Calls {
        let takes = &catalog.functions[call.function].joints.takes;
        call.givers
            .iter()
            .zip(takes)
            .filter(|(_, taken)| taken.is_spent)
            .fold(0, |set, (giver, _)| set | 1 << giver)
    }

    /// The objects that are still the caller's after all the calls: for each, the call that gave it and its type.
    pub(crate) fn live(&self, catalog: &Catalog) -> SmallVec<[(usize, usize); 8]> {
        let spent = (0..self.calls.len()).fold(0, |set, index| set | self.ended_by(index, catalog));
        let calls = self.calls.iter().enumerate().filter(|(index, _)| spent & 1 << index == 0);
        calls.filter_map(|(index, call)| Some((index, catalog.functions[call.function].gives?))).collect()
    }

    /// These calls, what went into the objects that they give or take, and what set the library's own variables.
    fn history(&self, mut kept: Calls, mut objects: Calls, catalog: &Catalog) -> Calls {
        for (index, call) in self.calls.iter().enumerate().rev() {
            let is_opener = call.givers.is_empty() && catalog.functions[call.function].gives.is_none();
            if is_opener || (kept | objects) & 1 << index != 0 || objects & set_of(&call.givers) != 0 {
                kept |= 1 << index;
                objects |= set_of(&call.givers);
            }
        }
        kept
    }

    /// Adds these calls of another, and gives the index that each of them gets. Any other object that they take must
    /// have its index here already.
    fn append(&mut self, other: &[Call], kept: Calls) -> Option<[usize; Calls::BITS as usize]> {
        let mut places = std::array::from_fn(|index| index);
        for (index, call) in other.iter().enumerate().filter(|(index, _)| kept & 1 << index != 0) {
            places[index] = Some(self.calls.len()).filter(|&length| length < MOST_CALLS)?;
            self.calls.push(Call {
                givers: call.givers.iter().map(|&giver| places[giver]).collect(),
                ..call.clone()
            });
        }
        Some(places)
    }

    fn only(&self, kept: Calls) -> Self {
        let mut only = Self { calls: Vec::with_capacity(self.calls.len()), ..*self };
        only.append(&self.calls, kept);
        only
    }

    /// Without the calls that the last owes nothing to.
    pub(crate) fn trimmed(self, catalog: &Catalog) -> Self {
        let kept = self.history(1 << (self.calls.len().max(1) - 1), 0, catalog);
        if kept.count_ones() as usize == self.calls.len() { self } else { self.only(kept) }
    }

    /// With the call that has this index as the last.
    pub(crate) fn until(&self, last: usize, catalog: &Catalog) -> Self {
        let failing_allocation = if last + 1 == self.calls.len() { self.failing_allocation } else { 0 };
        Self { calls: self.calls[..=last].to_vec(), failing_allocation }.trimmed(catalog)
    }

    /// Without these calls, and those that take what they give. `None` if the last is among them.
    pub(crate) fn without(&self, calls: std::ops::Range<usize>, catalog: &Catalog) -> Option<Self> {
        let mut dropped = calls.fold(0, |set: Calls, index| set | 1 << index);
        for (index, call) in self.calls.iter().enumerate() {
            dropped |= Calls::from(dropped & set_of(&call.givers) != 0) << index;
        }
        (dropped & 1 << (self.calls.len() - 1) == 0).then(|| self.only(!dropped).trimmed(catalog))
    }

    /// Adds the calls that bring one of another's objects into its last state, and gives the index of its giver.
    pub(crate) fn graft(&mut self, other: &Self, giver: usize, catalog: &Catalog) -> Option<usize> {
        Some(self.append(&other.calls, other.history(0, 1 << giver, catalog))?[giver])
    }

    /// Lets `add` append calls after the first so many, and gives what it does. The later ones follow those.
    pub(crate) fn insert<T>(&mut self, at: usize, add: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let all = std::mem::take(&mut self.calls);
        self.calls = all[..at].to_vec();
        let added = add(self)?;
        self.append(&all, !0 << at).map(|_| added)
    }

    /// Makes a call again straight after it, with a new object for each that it spends. Gives the copy's index.
    pub(crate) fn repeat(&mut self, index: usize, catalog: &Catalog) -> Option<usize> {
        let all = self.calls[..=index].to_vec();
        let (mut kept, mut renewed): (Calls, _) = (1 << index, Self::spent_by(&all[index], catalog));
        // What such an object was only taken from, as an event is from a parser, is shared.
        for (earlier, call) in all[..index].iter().enumerate().rev() {
            if renewed & 1 << earlier != 0
                || call.givers.first().is_some_and(|first| renewed & 1 << first != 0)
            {
                kept |= 1 << earlier;
                renewed |= Self::spent_by(call, catalog);
            }
        }
        self.insert(index + 1, |head| Some(head.append(&all, kept)?[index]))
    }
}
