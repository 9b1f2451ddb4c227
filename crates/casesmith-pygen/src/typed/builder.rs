//! What every profile does alike: features, size, spans and lines.

use casesmith_choice::{Label, NEXT_TO_NEVER, Source};

use crate::{Feature, FeatureSet, Version};

/// A program while it is written. A profile is a `State`, and the productions of its own `Builder<State>`.
pub(super) struct Builder<'a, State> {
    pub(super) source: &'a mut Source,
    pub(super) target: Version,
    pub(super) enabled: FeatureSet,
    pub(super) used: FeatureSet,
    /// About how many AST nodes have been written, and how many are wanted.
    pub(super) nodes: u32,
    pub(super) wanted: u32,
    pub(super) text: String,
    pub(super) indent: usize,
    /// The depth of the current expression.
    pub(super) depth: u32,
    pub(super) state: State,
}

impl<'a, State> Builder<'a, State> {
    pub(super) fn new(
        source: &'a mut Source,
        target: Version,
        enabled: FeatureSet,
        wanted: u32,
        state: State,
    ) -> Self {
        Self {
            source,
            target,
            enabled,
            used: FeatureSet::EMPTY,
            nodes: 0,
            wanted,
            text: String::new(),
            indent: 0,
            depth: 0,
            state,
        }
    }

    pub(super) fn has(&self, feature: Feature) -> bool {
        self.enabled.contains(feature)
    }

    pub(super) fn has_all(&self, features: FeatureSet) -> bool {
        (features - self.enabled).is_empty()
    }

    pub(super) fn uses(&mut self, feature: Feature) {
        self.used.insert(feature);
    }

    /// Decides whether to use `feature` here.
    pub(super) fn maybe(&mut self, feature: Feature, probability: f64) -> bool {
        self.maybe_all(&[feature], probability)
    }

    pub(super) fn maybe_all(&mut self, features: &[Feature], probability: f64) -> bool {
        let features = FeatureSet::of(features);
        let chosen = self.has_all(features) && self.source.flip(probability);
        if chosen {
            self.used |= features;
        }
        chosen
    }

    /// An index by weight, unless every weight is 0.
    pub(super) fn choose(&mut self, weights: &[u32]) -> Option<usize> {
        weights.iter().any(|&weight| weight > 0).then(|| self.source.weighted(weights))
    }

    /// One of `items`, unless there are none.
    pub(super) fn one_of<T: Clone>(&mut self, items: &[T]) -> Option<T> {
        (!items.is_empty()).then(|| self.source.pick(items).clone())
    }

    /// Whether the program is so far over its size that only what is under way may be finished.
    pub(super) fn is_full(&self) -> bool {
        self.nodes > self.wanted + 1000
    }

    /// Draws one element of a list in a span of its own, so that shrinking can delete it.
    pub(super) fn element<T>(&mut self, label: &str, write: impl FnOnce(&mut Self) -> T) -> T {
        self.source.open(Label::new(label));
        let result = write(self);
        self.source.close();
        result
    }

    /// Perhaps writes one more item of a list.
    pub(super) fn another(&mut self, label: &str, probability: f64, write: impl FnOnce(&mut Self)) -> bool {
        let more = self.source.open_item(Label::item(label), probability);
        if more {
            write(self);
            self.source.close();
        }
        more
    }

    /// `probability` while the program is below this size. Past it there is still a draw, so that the later
    /// draws keep their meaning when shrinking makes the program smaller.
    pub(super) fn below(&self, nodes: u32, probability: f64) -> f64 {
        if self.nodes < nodes { probability } else { NEXT_TO_NEVER }
    }

    pub(super) fn write_line(&mut self, line: &str) {
        self.text.extend(std::iter::repeat_n("    ", self.indent));
        self.text += line;
        self.text.push('\n');
    }
}
