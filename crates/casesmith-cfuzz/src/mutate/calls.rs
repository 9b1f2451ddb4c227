//! Other calls: more, fewer, or on the objects of other inputs.

use rand::Rng;
use rand::seq::{IndexedRandom, IteratorRandom};

use super::Mutator;
use crate::Inputs;
use crate::corpus::Entry;
use crate::inputs::{Call, MOST_CALLS};

/// How many makers deep an object is still made.
const DEEPEST: usize = 3;
/// Values at random may break what the plan ties together.
const TRIES: usize = 4;

impl Mutator<'_> {
    /// A call of the function, after whatever gives it its objects.
    pub fn fresh(&mut self, function: usize) -> Option<Inputs> {
        let mut inputs = Inputs::default();
        self.push(&mut inputs, function, None, 0)?;
        Some(inputs).filter(|inputs| inputs.is_sound(self.catalog))
    }

    /// The last call with another list of further arguments. It keeps the values and the objects that still fit.
    pub fn refit(&mut self, inputs: &Inputs, function: usize) -> Option<Inputs> {
        let (catalog, mut inputs) = (self.catalog, inputs.clone());
        let old = inputs.calls.pop()?;
        let (takes, size) = (&catalog.functions[function].takes, old.values().size);
        let kept =
            takes.iter().zip(&catalog.functions[old.function].takes).take_while(|it| it.0 == it.1).count();
        let mut givers = smallvec::SmallVec::from_slice(&old.givers[..kept]);
        for turn in kept..takes.len() {
            givers.push(self.obtain(&mut inputs, function, turn, 0)?);
        }
        let mut values = catalog.resized(function, catalog.piece(function, 0).plainest(), size)?;
        for (index, text) in values.texts.iter_mut().enumerate() {
            *text = old.values().texts.get(index).cloned().unwrap_or_else(|| vec![b'a']);
        }
        let mut earlier: Vec<_> =
            catalog.piece(old.function, size).numbers.iter().zip(&old.values().numbers).collect();
        for (number, value) in catalog.piece(function, size).numbers.iter().zip(&mut values.numbers) {
            if let Some(at) =
                earlier.iter().position(|it| (it.0.kind, it.0.width) == (number.kind, number.width))
            {
                *value = *earlier.remove(at).1;
            }
        }
        inputs.calls.push(Call { function, givers, settled: catalog.settle(function, values)? });
        (inputs.calls.len() <= MOST_CALLS).then(|| inputs.trimmed(catalog)).filter(|it| it.is_sound(catalog))
    }

    pub(super) fn edit_calls(&mut self, inputs: &mut Inputs, entry: &Entry) -> Option<()> {
        let (catalog, count) = (self.catalog, inputs.calls.len());
        let at = self.random.random_range(0..count);
        inputs.failing_allocation = 0;
        match self.random.random_range(0..12) {
            0..4 => {
                let last = &inputs.calls[count - 1];
                let function = last.function;
                let mut touched = last.givers.clone();
                if entry.leads_on(catalog) && !self.chance(4) {
                    touched.push(count - 1);
                } else {
                    inputs.calls.pop();
                }
                let live = inputs.live(catalog).into_iter().filter(|object| touched.contains(&object.0));
                let (function, given) = if let Some((giver, key)) = live.choose(&mut self.random) {
                    let users = &catalog.kin[key].users;
                    let again = users.iter().find(|user| user.0 == function).filter(|_| self.chance(3));
                    let &(user, turn) = again.or_else(|| users.choose(&mut self.random))?;
                    (user, Some((turn, giver)))
                } else {
                    (*catalog.targets.choose(&mut self.random)?, None)
                };
                self.push(inputs, function, given, 0)?;
            }
            4..7 => _ = inputs.insert(at, |head| self.change(head, None, 0))?,
            7 => *inputs = inputs.without(at..at + 1, catalog)?,
            8 | 9 => {
                let mut at = if self.chance(2) { count - 1 } else { at };
                let varies = self.chance(2);
                for _ in 0..=self.few((MOST_CALLS - count).min(20) / 2) {
                    at = inputs.repeat(at, catalog)?;
                    if varies {
                        self.advance(&mut inputs.calls[at]);
                    }
                }
            }
            _ => {
                let turn = (0..inputs.calls[at].givers.len()).choose(&mut self.random)?;
                let (function, old) = (inputs.calls[at].function, inputs.calls[at].givers[turn]);
                let (new, at) = inputs
                    .insert(at, |head| Some((self.obtain(head, function, turn, 0)?, head.calls.len())))?;
                let givers = inputs.calls[at..].iter_mut().flat_map(|call| &mut call.givers);
                givers.filter(|giver| **giver == old).for_each(|giver| *giver = new);
            }
        }
        *inputs = std::mem::take(inputs).trimmed(catalog);
        inputs.is_sound(catalog).then_some(())
    }

    /// Gives the call the next key, so that a container takes it for another item.
    fn advance(&self, call: &mut Call) {
        let mut values = call.values().clone();
        match (values.texts.first_mut(), values.numbers.first_mut()) {
            (Some(text), _) => {
                let last = text.pop().filter(|last| (b'a'..=b'y').contains(last));
                text.push(last.map_or(b'a', |last| last + 1));
            }
            (None, Some(number)) => *number = number.wrapping_add(1),
            (None, None) => {}
        }
        if let Some(settled) = self.catalog.settle(call.function, values) {
            call.settled = settled;
        }
    }

    /// Adds a call that changes this object, or any, or the library's own variables.
    fn change(&mut self, inputs: &mut Inputs, object: Option<(usize, usize)>, depth: usize) -> Option<usize> {
        let catalog = self.catalog;
        let object = object
            .or_else(|| inputs.live(catalog).choose(&mut self.random).copied().filter(|_| !self.chance(16)));
        let Some((giver, key)) = object else {
            let opener = *catalog.openers.choose(&mut self.random)?;
            return self.push(inputs, opener, None, depth);
        };
        let &(changer, turn) = catalog.kin[key].changers.choose(&mut self.random)?;
        self.push(inputs, changer, Some((turn, giver)), depth)
    }

    /// Adds a call, and gives its index. `given` is one of its objects: which, and the call that gave it.
    fn push(
        &mut self,
        inputs: &mut Inputs,
        function: usize,
        given: Option<(usize, usize)>,
        depth: usize,
    ) -> Option<usize> {
        let (catalog, mut givers) = (self.catalog, smallvec::SmallVec::<[usize; 2]>::new());
        for (turn, &key) in catalog.functions[function].takes.iter().enumerate() {
            let is_free = |&(giver, its_key): &(usize, usize)| {
                its_key == key && !givers.contains(&giver) && given.is_none_or(|given| given.1 != giver)
            };
            let at_hand = inputs.live(catalog).into_iter().filter(is_free).choose(&mut self.random);
            givers.push(match (given.filter(|given| given.0 == turn), at_hand) {
                (Some((_, giver)), _) => giver,
                (None, Some((giver, _))) if !self.chance(3) => giver,
                _ => self.obtain(inputs, function, turn, depth)?,
            });
            for need in &catalog.functions[function].terms[turn].needs {
                if !Inputs::past_of(&inputs.calls, givers[turn], catalog)
                    .any(|earlier| need.contains(&earlier))
                {
                    let setters =
                        catalog.kin[key].changers.iter().filter(|changer| need.contains(&changer.0));
                    let setter = setters.choose(&mut self.random).filter(|_| depth <= DEEPEST)?.0;
                    self.push(inputs, setter, Some((0, givers[turn])), depth + 1)?;
                }
            }
        }
        let earlier = self.corpus.endings[function].choose(&mut self.random).filter(|_| self.chance(2));
        let earlier = earlier.and_then(|&entry| self.corpus.entries[entry].inputs.calls.last());
        let settled = earlier.map(|call| call.settled.clone()).or_else(|| {
            (0..TRIES).find_map(|_| {
                let mut values = catalog.piece(function, 0).plainest();
                values.texts.iter_mut().filter(|_| self.chance(2)).for_each(|text| text.push(b'a'));
                if !self.chance(3) {
                    self.vary(function, &mut values);
                }
                catalog.settle(function, values)
            })
        })?;
        (inputs.calls.len() < MOST_CALLS).then(|| inputs.calls.push(Call { function, givers, settled }))?;
        Some(inputs.calls.len() - 1)
    }

    /// Adds the calls for a new object that the function can take, and gives the index of its giver.
    fn obtain(&mut self, inputs: &mut Inputs, function: usize, turn: usize, depth: usize) -> Option<usize> {
        let (catalog, corpus) = (self.catalog, self.corpus);
        let (key, foreign) =
            (catalog.functions[function].takes[turn], &catalog.functions[function].terms[turn].barred);
        let mut donors = [(); 2].map(|()| corpus.donors[key].choose(&mut self.random));
        donors.sort_by_key(|donor| donor.map(|donor| corpus.entries[donor.0].inputs.calls.len()));
        if let Some(&(entry, giver)) = donors[0].filter(|_| !self.chance(4))
            && !foreign.contains(&corpus.entries[entry].inputs.calls[giver].function)
        {
            return inputs.graft(&corpus.entries[entry].inputs, giver, catalog);
        }
        let suits = |maker: &&usize| {
            !foreign.contains(maker) && (depth < DEEPEST || catalog.functions[**maker].takes.is_empty())
        };
        let maker = *catalog.kin[key].makers.iter().filter(suits).choose(&mut self.random)?;
        let giver = self.push(inputs, maker, None, depth + 1)?;
        let keeps = |changer: &(usize, usize)| !catalog.functions[changer.0].joints.takes[0].is_spent;
        if depth < 2 && self.chance(2) && catalog.kin[key].changers.iter().any(keeps) {
            self.change(inputs, Some((giver, key)), depth + 1)?;
        }
        Some(giver)
    }
}
