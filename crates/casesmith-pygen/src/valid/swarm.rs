//! Swarm testing: which features one program has, and how fond it is of each thing.
//!
//! All of it comes from one draw, and only sways probabilities. So a shrinker can set that draw to 0, which
//! turns everything on, without changing the program.

use casesmith_choice::{Source, derive_seed};

use super::production::Family;
use super::vocabulary::PRAGMAS;
use crate::{Feature, FeatureSet, Options};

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
    /// How likely a comment is to be a pragma, and of each kind. Most programs favour one, so that they meet.
    pub pragma_rate: f64,
    pub pragma_weights: [u32; PRAGMAS.len()],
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
        let mut pragma_weights = [4, 2, 2, 1, 1];
        pragma_weights[dice.weighted(&pragma_weights)] *= *dice.pick(&[1, 20, 20]);
        Self {
            allowed,
            pinned,
            on,
            gap_rate: *dice.pick(&[0.01, 0.03, 0.03, 0.08, 0.08, 0.2, 0.5]),
            // A module with no statement has nothing else to show.
            line_rate: if size == 0 { 0.8 } else { *dice.pick(&[0.05, 0.1, 0.2, 0.4]) },
            pragma_rate: *dice.pick(&[0.2, 0.4, 0.4, 0.8]),
            pragma_weights,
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
        let favoured = (self.uneven && self.dice.flip(0.1)) | !(features & self.pinned).is_empty();
        usual * if favoured { 4 } else { 1 } * u32::from((features - self.on).is_empty())
    }

    /// What the weight of an alternative that needs `feature` is multiplied by.
    pub fn scale(&self, feature: Feature) -> u32 {
        u32::from(self.on.contains(feature)) + 3 * u32::from(self.pinned.contains(feature))
    }
}

fn kept_features(dice: &mut Source) -> FeatureSet {
    let syntax = *dice.pick(&[0.55, 0.75, 0.75, 0.9, 0.97]);
    let layout = *dice.pick(&[0.0, 0.2, 0.4, 0.4, 0.6, 0.6, 0.9]);
    let exotic = *dice.pick(&[0.0, 0.3, 0.5, 1.0]);
    let any = (FeatureSet::LAYOUT & sample(dice, layout)) | (sample(dice, syntax) - FeatureSet::LAYOUT);
    any - (EXOTIC - sample(dice, exotic))
}

/// Each feature with this probability, to within 1/256. Each bit of the probability settles half of the rest.
fn sample(dice: &mut Source, probability: f64) -> FeatureSet {
    let parts = (probability * 256.0) as u32;
    if parts == 256 {
        return FeatureSet::ALL;
    }
    (0..8).fold(FeatureSet::EMPTY, |set, bit| {
        let half = FeatureSet::from_bits(|| {
            u128::from(dice.integer(u64::MAX)) << 64 | u128::from(dice.integer(u64::MAX))
        });
        if parts >> bit & 1 == 1 { set | half } else { set & half }
    })
}
