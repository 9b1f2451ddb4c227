//! The small decisions: options, alternatives and lists, under the swarm, the size and the goal.

use casesmith_choice::{Label, NEXT_TO_NEVER};

use super::Generator;
use super::production::Family;
use crate::Feature;

pub(super) const NEXT_TO_ALWAYS: f64 = 1.0 - 1e-9;
/// With room for more nodes than this, a list goes on until it has used them.
const AMPLE_ROOM: u32 = 500;

const ITEM: Label = Label::item("item");
const STATEMENT_ITEM: Label = Label::item("statement item");
const LAYOUT_ITEM: Label = Label::slight("layout item");

/// One answer to [`Generator::choose`].
#[derive(Clone, Copy)]
pub(super) struct Alternative<T> {
    value: T,
    weight: u32,
    feature: Option<Feature>,
    step: &'static str,
}

pub(super) const fn alt<T>(value: T, weight: u32) -> Alternative<T> {
    Alternative { value, weight, feature: None, step: "" }
}

impl<T> Alternative<T> {
    pub const fn needs(mut self, feature: Feature) -> Self {
        self.feature = Some(feature);
        self
    }

    pub const fn when(mut self, legal: bool) -> Self {
        self.weight = if legal { self.weight } else { 0 };
        self
    }

    /// The step of a node's recipe that forces this answer.
    pub const fn step(mut self, step: &'static str) -> Self {
        self.step = step;
        self
    }
}

/// A list that is being written: `while generator.next(&mut list) { … }`. The loop must run to its end.
pub(super) struct List {
    /// How many items have been started.
    pub count: usize,
    min: usize,
    max: usize,
    probability: f64,
    step: &'static str,
    holds: Option<Family>,
    label: Label,
    /// Its items add no nodes, so the size has no say in its length.
    weightless: bool,
    outer_end: u32,
}

impl List {
    pub fn new(min: usize, max: usize, probability: f64) -> Self {
        Self {
            count: 0,
            min,
            max,
            probability,
            step: "",
            holds: None,
            label: ITEM,
            weightless: false,
            outer_end: 0,
        }
    }

    /// The step of a node's recipe that forces an item.
    pub fn step(self, step: &'static str) -> Self {
        Self { step, ..self }
    }

    /// Says what the items are, so that deep nesting can pass through the list.
    pub fn of(self, family: Family) -> Self {
        Self {
            holds: Some(family),
            label: if family == Family::Statement { STATEMENT_ITEM } else { ITEM },
            ..self
        }
    }

    /// Layout that every line may have and few do. The caller puts each item's own draws in a span.
    pub fn of_layout(max: usize, probability: f64) -> Self {
        Self { label: LAYOUT_ITEM, ..Self::new(0, max, probability).weightless() }
    }

    pub fn weightless(self) -> Self {
        Self { weightless: true, ..self }
    }

    /// Makes the current item the last.
    pub fn stop(&mut self) {
        self.max = self.count;
    }
}

impl Generator<'_> {
    /// Whether the goal's next step is `step`.
    #[inline]
    pub(super) fn aims_at(&self, step: &str) -> bool {
        !self.goal.is_empty() && self.is_next_step(step)
    }

    #[cold]
    fn is_next_step(&self, step: &str) -> bool {
        let next = self.goal.split(' ').next().unwrap_or_default();
        next == step || next.len() > 2 && next.split('|').any(|choice| choice == step)
    }

    #[cold]
    fn take_step(&mut self) {
        self.goal = self.goal.split_once(' ').map_or("", |(_, rest)| rest);
    }

    /// Takes the goal's next step if it is `step`.
    pub(super) fn forced(&mut self, step: &str) -> bool {
        let aims = self.aims_at(step);
        if aims {
            self.take_step();
        }
        aims
    }

    /// How many more nodes the current one should have.
    pub(super) fn room(&self) -> u32 {
        if self.chain.is_some() { 0 } else { self.end.saturating_sub(self.nodes) }
    }

    /// Whether nothing optional may be added. A host for the goal's node gets only what it needs.
    fn bare(&self) -> bool {
        !self.goal.is_empty() || self.nodes > self.ceiling
    }

    pub(super) fn within<T>(&mut self, room: u32, build: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.end;
        self.end = outer.min(self.nodes.saturating_add(room));
        let result = build(self);
        self.end = outer;
        result
    }

    /// Gives `build` one of `parts` equal shares of the room.
    pub(super) fn share<T>(&mut self, parts: u32, build: impl FnOnce(&mut Self) -> T) -> T {
        self.within(self.room().div_ceil(parts), build)
    }

    pub(super) fn allows(&self, feature: Feature) -> bool {
        self.swarm.allowed.contains(feature)
    }

    /// `probability`, as the options and the swarm leave it for something that needs `feature`.
    pub(super) fn odds(&self, feature: Feature, probability: f64) -> f64 {
        if !self.allows(feature) {
            0.0
        } else if !self.swarm.on.contains(feature) {
            NEXT_TO_NEVER
        } else if self.swarm.pinned.contains(feature) {
            probability.max(0.5)
        } else {
            probability
        }
    }

    /// Whether to use `feature` here.
    pub(super) fn maybe(&mut self, feature: Feature, probability: f64) -> bool {
        let yes = !self.bare() && self.source.flip(self.odds(feature, probability));
        if yes {
            self.used.insert(feature);
        }
        yes
    }

    /// Whether to add a part that has nodes of its own, unless the goal's `step` forces it.
    pub(super) fn part(&mut self, step: &str, probability: f64) -> bool {
        self.forced(step) || !self.bare() && self.source.flip(self.by_room(probability))
    }

    /// Like [`Self::part`], for a part that needs `feature`.
    pub(super) fn feature_part(&mut self, step: &str, feature: Feature, probability: f64) -> bool {
        let yes = self.part(step, self.odds(feature, probability));
        if yes {
            self.used.insert(feature);
        }
        yes
    }

    fn by_room(&self, probability: f64) -> f64 {
        if self.room() == 0 { probability * 0.15 } else { probability }
    }

    /// One of the legal alternatives. The first must be the simplest, and one must always be legal.
    #[expect(clippy::inline_always, reason = "the alternatives are constants, which then fold away")]
    #[inline(always)]
    pub(super) fn choose<T: Copy, const N: usize>(&mut self, alternatives: [Alternative<T>; N]) -> T {
        let mut weights = [0; N];
        for (weight, alternative) in weights.iter_mut().zip(&alternatives) {
            *weight = alternative.weight * alternative.feature.map_or(1, |feature| self.swarm.scale(feature));
        }
        if !self.goal.is_empty() {
            self.narrow_to_goal(&mut weights, &|index| alternatives[index].step);
        }
        let chosen = alternatives[self.source.weighted(&weights)];
        if let Some(feature) = chosen.feature {
            self.used.insert(feature);
        }
        chosen.value
    }

    /// If the goal's next step names some legal alternatives, takes the step and rules out the others.
    #[cold]
    pub(super) fn narrow_to_goal(
        &mut self,
        weights: &mut [u32],
        step: &dyn Fn(usize) -> &'static str,
    ) -> bool {
        let found = (0..weights.len()).any(|index| weights[index] > 0 && self.aims_at(step(index)));
        if found {
            for (index, weight) in weights.iter_mut().enumerate() {
                *weight = if self.aims_at(step(index)) { *weight } else { 0 };
            }
            self.take_step();
        }
        found
    }

    /// A list of the usual width, whose items are separated by commas.
    pub(super) fn elements(&self, min: usize, family: Family) -> List {
        List::new(min, usize::MAX, self.swarm.width).step("element").of(family)
    }

    /// Ends the previous item and says whether there is another. Each item is a span that starts with the draw
    /// that admitted it, so deleting the span deletes the item.
    pub(super) fn next(&mut self, list: &mut List) -> bool {
        if list.count == 0 {
            self.source.open(Label::LIST);
            list.outer_end = self.end;
        } else {
            self.source.close();
            self.end = list.outer_end;
        }
        let probability = if list.count < list.max { self.chance_of_item(list) } else { 0.0 };
        let more = self.source.open_item(list.label, probability);
        if more {
            list.count += 1;
            if list.holds != Some(Family::Statement) && list.count < list.max {
                let share =
                    if self.swarm.width > 0.8 { self.room() / 4 + 1 } else { self.room() * 2 / 3 + 1 };
                self.end = self.end.min(self.nodes + share);
            }
        } else {
            self.source.close();
        }
        more
    }

    fn chance_of_item(&mut self, list: &List) -> f64 {
        if self.forced(list.step) || list.count < list.min {
            return 1.0;
        }
        if self.bare() {
            return 0.0;
        }
        let nests = list.count < 2 && self.chain.is_some_and(|chain| Some(chain.family) == list.holds);
        match self.room() {
            _ if list.weightless || list.probability <= NEXT_TO_NEVER => list.probability,
            room if nests || room > AMPLE_ROOM && list.holds.is_some() => NEXT_TO_ALWAYS,
            0 => 0.01,
            _ if list.count == 0 && list.holds.is_some() => list.probability.max(0.85),
            _ => list.probability,
        }
    }
}
