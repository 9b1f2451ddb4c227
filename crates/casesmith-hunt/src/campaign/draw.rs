//! Draws what the programs of one batch share: the tool's options, and the generator's.

use casesmith_choice::Source;
use casesmith_pygen::{Feature, FeatureSet, Kind, Options};

use super::Settings;
use super::roster::Roster;
use super::track::Track;
use crate::Setup;

/// Small programs are cheap to check and to reduce, and seldom hold two bugs. A few are large all the same.
const SIZES: [u32; 4] = [10, 20, 40, 100];
const SIZE_WEIGHTS: [u32; 4] = [6, 8, 4, 1];
/// A program whose names resolve spends its first nodes on defining them.
const TYPED_SCALE: u32 = 4;
const COMPOSED: f64 = 0.05;
/// The share of the compiler's batches that count up to its limits, which mean nothing to other tools.
const AT_THE_LIMITS: f64 = 0.1;

pub fn setup(track: &Track, roster: &Roster, settings: &Settings, random: &mut Source) -> Setup {
    let (tool, programs) = (track.tool, &settings.programs);
    let (kinds, weights): (Vec<Kind>, Vec<u32>) = tool.description.kinds.iter().copied().unzip();
    let kind = if settings.suits_kinds { kinds[random.weighted(&weights)] } else { programs.kind };
    let mut setup = Setup { options: tool.draw_options(random), ..tool.default_setup(kind, programs.target) };
    let others = roster.tools.iter().filter(|other| other.description.composes && other.spec != tool.spec);
    let others: Vec<_> = others.collect();
    // The first batches are composed more often, so that a short hunt tries it too.
    let chance = COMPOSED.max(1.0 / f64::from(track.batches.saturating_add(2)));
    if tool.description.composes && !others.is_empty() && random.flip(chance) {
        let other = random.pick(&others);
        // With different line lengths two formatters may fairly disagree, so both keep their defaults.
        setup = Setup { then: Some(other.spec.clone()), ..other.default_setup(setup.kind, setup.target) };
    }
    setup
}

pub fn programs(track: &Track, settings: &Settings, setup: &Setup, random: &mut Source) -> Options {
    let mut options = Options { target: setup.target, kind: setup.kind, ..settings.programs.clone() };
    options.packages = options.kind == Kind::Realistic && track.tool.description.follows_imports;
    options.with = options.with & FeatureSet::of_kind(options.kind, options.target);
    if options.validate().is_err() {
        // The node that was asked for is newer than this tool.
        (options.node, options.with) = (None, FeatureSet::EMPTY);
    }
    let scale = if matches!(options.kind, Kind::Runnable | Kind::Realistic | Kind::Hostile) {
        TYPED_SCALE
    } else {
        1
    };
    options.size = options.size.or_else(|| Some(scale * SIZES[random.weighted(&SIZE_WEIGHTS)]));
    if settings.strategy.steering {
        let without = options.without | (track.steering.draw(random) - options.pinned());
        let steered = Options { without, ..options.clone() };
        options = if steered.validate().is_ok() { steered } else { options };
    }
    if !settings.strategy.swarm {
        options.with = options.allowed();
    }
    if track.name() == "cpython"
        && options.kind == Kind::Valid
        && settings.programs.size.is_none()
        && random.flip(AT_THE_LIMITS)
    {
        let with = options.with | FeatureSet::of(&[Feature::CompilerLimit]);
        let counting = Options { with, without: settings.programs.without, ..options.clone() };
        options = if counting.validate().is_ok() { counting } else { options };
    }
    options
}
