//! Swarm testing: which features one program has, and how fond it is of each thing.
//!
//! All of it comes from one draw, and only sways probabilities. So a shrinker can set that draw to 0, which
//! turns everything on, without changing the program.

use casesmith_choice::{Source, derive_seed};

use super::production::Family;
use crate::{Feature, FeatureSet, Group, Options};

/// Features that one tool or another cannot take at all. A program has few of them, so that one shallow bug
/// does not hide the rest.
const EXOTIC: FeatureSet = FeatureSet::of(&[
    Feature::BoundaryNumber,
    Feature::DeprecatedEscape,
    Feature::ControlCharacter,
    Feature::UnicodeName,
    Feature::CodingLine,
    Feature::Bom,
    Feature::BackslashLine,
    Feature::TouchingKeyword,
    Feature::FormFeed,
    Feature::Cr,
    Feature::Crlf,
]);
const LAYOUT: FeatureSet = FeatureSet::in_group(Group::Layout);

/// A plan to nest one construct deeply.
#[derive(Clone, Copy)]
pub(super) struct Nesting {
    pub family: Family,
    /// It starts with the first node of the family after this many nodes.
    pub after: u32,
    pub depth: u32,
    /// How many children come before the one that nests: 0 gives `a()()`, and 1 gives `a(a())`.
    pub skip: u32,
}

pub(super) struct Swarm {
    /// What the options permit.
    pub allowed: FeatureSet,
    /// What the options ask for.
    pub pinned: FeatureSet,
    /// What this program uses.
    pub on: FeatureSet,
    /// How likely the space between two tokens is to be odd.
    pub gap_rate: f64,
    /// How likely a line is to have something odd before or after it.
    pub line_rate: f64,
    /// How likely a list is to go on.
    pub width: f64,
    /// The most nodes that one simple statement should have, and one compound statement.
    pub line_room: u32,
    pub block_room: u32,
    pub long_name_weight: u32,
    pub nesting: Option<Nesting>,
    /// Whether to give some productions more than their usual weight.
    uneven: bool,
    dice: Source,
}

impl Swarm {
    pub fn draw(source: &mut Source, options: &Options, size: u32) -> Self {
        let seed = source.integer(u64::from(u32::MAX));
        let mut dice = Source::random(derive_seed(seed, 0));
        let (allowed, pinned) = (options.allowed(), options.pinned());
        let kept = if seed == 0 { FeatureSet::ALL } else { kept_features(&mut dice) };
        let on = ((kept & allowed) | pinned).pruned();
        let nesting_rate = if pinned.contains(Feature::DeepNesting) { 0.8 } else { 0.04 };
        let nests = seed != 0 && size >= 20 && on.contains(Feature::DeepNesting) && dice.flip(nesting_rate);
        Self {
            allowed,
            pinned,
            on,
            gap_rate: *dice.pick(&[0.01, 0.03, 0.03, 0.08, 0.08, 0.2, 0.5]),
            line_rate: *dice.pick(&[0.05, 0.1, 0.2, 0.4]),
            width: *dice.pick(&[0.5, 0.6, 0.6, 0.7, 0.85]),
            line_room: *dice.pick(&[7, 10, 14, 14, 20, 30, 60]),
            block_room: *dice.pick(&[30, 60, 60, 120, 400]),
            long_name_weight: *dice.pick(&[2, 2, 20, 100]),
            nesting: nests.then(|| Nesting {
                family: [Family::Expression, Family::Statement, Family::Pattern, Family::Target]
                    [dice.weighted(&[12, 5, 1, 1])],
                after: dice.below(size as usize / 2) as u32,
                depth: *dice.pick(&[12, 18, 25, 25]),
                skip: u32::from(dice.flip(0.4)),
            }),
            uneven: seed != 0,
            dice,
        }
    }

    /// This program's weight for a production that needs `features`.
    pub fn weight(&mut self, usual: u32, features: FeatureSet) -> u32 {
        if !(features - self.on).is_empty() {
            return 0;
        }
        let favoured = !(features & self.pinned).is_empty() || self.uneven && self.dice.flip(0.1);
        if favoured { usual * 4 } else { usual }
    }
}

fn kept_features(dice: &mut Source) -> FeatureSet {
    let syntax = *dice.pick(&[0.55, 0.75, 0.75, 0.9, 0.97]);
    let layout = *dice.pick(&[0.0, 0.2, 0.4, 0.4, 0.6, 0.6, 0.9]);
    let exotic = *dice.pick(&[0.0, 0.3, 0.5, 1.0]);
    let mut keeps = |feature: &Feature| {
        let rate = if LAYOUT.contains(*feature) { layout } else { syntax };
        dice.flip(if EXOTIC.contains(*feature) { rate * exotic } else { rate })
    };
    Feature::ALL.iter().copied().filter(|feature| keeps(feature)).collect()
}
