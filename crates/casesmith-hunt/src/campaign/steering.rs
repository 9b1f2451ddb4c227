//! Steers a tool's programs away from its known bugs, because one shallow bug hides all that lie behind it.
//!
//! A bug's feature is the one that best tells the programs which hit it from the rest. It is left out of most
//! batches, but not of all: other bugs may need it.

use std::collections::BTreeMap;

use casesmith_choice::Source;
use casesmith_pygen::{Feature, FeatureSet};

const USUAL_SHARE: f64 = 0.85;
/// A hang costs as much as a thousand programs.
const SHARE_FOR_A_HANG: f64 = 0.99;
/// Fewer hits than this say nothing, unless a shrunk case backs them.
const ENOUGH_HITS: u64 = 12;
const ENOUGH_HITS_WITH_A_CASE: u64 = 4;
/// A bug that spoils less than this share of the programs is not in the way.
const SHALLOW: f64 = 0.005;
/// Leaving a feature out is worth it if at least this share of the programs that have it hit the bug.
const LEAST_PRECISION: f64 = 0.12;
const LEAST_RECALL: f64 = 0.5;

#[derive(Clone, Default)]
struct Tally {
    programs: u64,
    with: BTreeMap<Feature, u64>,
}

impl Tally {
    fn add(&mut self, features: FeatureSet) {
        self.programs += 1;
        features.iter().for_each(|feature| *self.with.entry(feature).or_default() += 1);
    }

    fn share_with(&self, feature: Feature) -> f64 {
        self.with.get(&feature).map_or(0.0, |&count| count as f64 / self.programs as f64)
    }
}

#[derive(Default)]
struct Bug {
    /// The hits that no feature which is avoided for this bug explains.
    hits: Tally,
    /// How many programs had been checked when `hits` was last emptied.
    since: u64,
    /// The features of its shrunk cases.
    suspects: FeatureSet,
    blamed: FeatureSet,
}

#[derive(Default)]
pub struct Steering {
    /// Each feature with the share of batches that leave it out.
    pub avoided: BTreeMap<Feature, f64>,
    checked: Tally,
    bugs: BTreeMap<String, Bug>,
}

impl Steering {
    pub fn resume(avoided: BTreeMap<Feature, f64>) -> Self {
        Self { avoided, ..Self::default() }
    }

    /// The features that one batch leaves out.
    pub fn draw(&self, random: &mut Source) -> FeatureSet {
        self.avoided
            .iter()
            .filter(|&(_, &share)| random.flip(share.clamp(0.0, 1.0)))
            .map(|(&feature, _)| feature)
            .collect()
    }

    pub fn note_checked(&mut self, programs: &[FeatureSet]) {
        // A variation's features are not known.
        for &features in programs.iter().filter(|features| !features.is_empty()) {
            self.checked.add(features);
        }
    }

    pub fn note_suspects(&mut self, signature: &str, features: FeatureSet) {
        self.bug(signature).suspects |= features;
    }

    /// Notes a program that hit a known bug, and starts to avoid a feature once the evidence is there.
    pub fn note_hit(&mut self, signature: &str, features: FeatureSet, is_hang: bool) {
        let now = self.checked.programs;
        let bug = self.bug(signature);
        if !(features & bug.blamed).is_empty() || features.is_empty() {
            return;
        }
        bug.hits.add(features);
        if let Some(feature) = self.culprit(&self.bugs[signature], is_hang) {
            let share = self.avoided.entry(feature).or_default();
            *share = share.max(if is_hang { SHARE_FOR_A_HANG } else { USUAL_SHARE });
            let bug = self.bug(signature);
            bug.blamed.insert(feature);
            (bug.hits, bug.since) = (Tally::default(), now);
        }
    }

    fn bug(&mut self, signature: &str) -> &mut Bug {
        let since = self.checked.programs;
        self.bugs.entry(signature.to_owned()).or_insert_with(|| Bug { since, ..Bug::default() })
    }

    fn culprit(&self, bug: &Bug, is_hang: bool) -> Option<Feature> {
        let rate =
            bug.hits.programs as f64 / (self.checked.programs - bug.since).max(bug.hits.programs) as f64;
        let is_believable = |feature: Feature| {
            let enough = if bug.suspects.contains(feature) { ENOUGH_HITS_WITH_A_CASE } else { ENOUGH_HITS };
            let (recall, usual) = (bug.hits.share_with(feature), self.checked.share_with(feature));
            let is_in_the_way =
                rate >= SHALLOW && rate * recall >= LEAST_PRECISION * usual && bug.hits.programs >= enough;
            let is_costly =
                is_hang && (bug.suspects.contains(feature) || bug.hits.programs >= ENOUGH_HITS_WITH_A_CASE);
            (is_in_the_way || is_costly) && recall >= LEAST_RECALL && recall > 1.5 * usual
        };
        let score = |feature: Feature| {
            let bonus = if bug.suspects.contains(feature) { 0.25 } else { 0.0 };
            bug.hits.share_with(feature) - self.checked.share_with(feature) + bonus
        };
        let believable = bug.hits.with.keys().copied().filter(|&feature| is_believable(feature));
        believable.max_by(|&one, &other| score(one).total_cmp(&score(other)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each program has each of six features with a chance of 0.3, and hits the bug when `is_hit` says so.
    fn avoided_after(is_hit: impl Fn(FeatureSet, &mut Source) -> bool) -> Vec<Feature> {
        let (mut steering, mut random) = (Steering::default(), Source::random(1));
        let pool = [
            Feature::Assign,
            Feature::Lambda,
            Feature::Comment,
            Feature::FormFeed,
            Feature::Tab,
            Feature::Cr,
        ];
        for _ in 0..3000 {
            let features: FeatureSet = pool.into_iter().filter(|_| random.flip(0.3)).collect();
            steering.note_checked(&[features]);
            if is_hit(features, &mut random) {
                steering.note_hit("bug", features, false);
            }
        }
        steering.avoided.into_keys().collect()
    }

    #[test]
    fn the_feature_behind_a_shallow_bug_is_avoided_and_no_other() {
        assert_eq!(avoided_after(|features, _| features.contains(Feature::FormFeed)), [Feature::FormFeed]);
    }

    #[test]
    fn a_bug_with_two_ways_in_loses_both() {
        let avoided =
            avoided_after(|features, _| features.contains(Feature::Tab) || features.contains(Feature::Cr));
        assert_eq!(avoided, [Feature::Tab, Feature::Cr]);
    }

    #[test]
    fn a_rare_bug_costs_no_feature() {
        assert_eq!(
            avoided_after(|features, random| features.contains(Feature::Comment) && random.flip(0.02)),
            []
        );
    }
}
