//! The habits of one program's author, and the features that the swarm leaves on for it.

use casesmith_choice::{Label, Source, derive_seed};

use super::{OPTIONAL, USUAL};
use crate::typed::library::LIBRARY;
use crate::{Feature as F, FeatureSet, Options};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Convention {
    Summary,
    Google,
    Numpy,
    Sphinx,
}

/// Each `f64` is the chance of something wherever it could be.
#[derive(Debug, Clone)]
#[expect(clippy::struct_excessive_bools, reason = "each is a habit of its own")]
pub(super) struct Style {
    pub(super) seed: u64,
    /// The features that are asked for by name, without those that they need.
    pub(super) pinned: FeatureSet,
    /// The library's modules that the program is about.
    pub(super) topics: [&'static str; 3],
    pub(super) mistakes: f64,
    pub(super) awkward: f64,
    pub(super) annotations: f64,
    pub(super) generics: f64,
    pub(super) inheritance: f64,
    pub(super) forward_references: f64,
    pub(super) docstrings: f64,
    pub(super) comments: f64,
    pub(super) convention: Convention,
    /// The weights of a statement, a function, a class and a typing construct in a module.
    pub(super) balance: [u32; 4],
    /// `from __future__ import annotations`
    pub(super) postpones: bool,
    /// `List[int]` and `typing.Iterable`
    pub(super) old_classes: bool,
    /// `Optional[int]`
    pub(super) old_unions: bool,
    /// `def first[T]`
    pub(super) lists_parameters: bool,
    /// `"list[Node]"`, and not `list["Node"]`
    pub(super) quotes_whole: bool,
    pub(super) guards_imports: bool,
    pub(super) single_quotes: bool,
    pub(super) width: usize,
    pub(super) is_package: bool,
    pub(super) is_odd: bool,
}

impl Style {
    /// That of the simplest choices.
    pub(super) fn plain() -> Self {
        Self {
            seed: 0,
            pinned: FeatureSet::EMPTY,
            topics: ["builtins"; 3],
            mistakes: 0.0,
            awkward: 0.0,
            annotations: 1.0,
            generics: 0.0,
            inheritance: 0.0,
            forward_references: 0.0,
            docstrings: 0.0,
            comments: 0.0,
            convention: Convention::Summary,
            balance: [1; 4],
            postpones: false,
            old_classes: false,
            old_unions: false,
            lists_parameters: false,
            quotes_whole: false,
            guards_imports: false,
            single_quotes: false,
            width: 88,
            is_package: false,
            is_odd: false,
        }
    }

    /// Each habit is a draw of its own, so that shrinking can drop those that a failure does not need.
    pub(super) fn draw(source: &mut Source, options: &Options) -> (Self, FeatureSet) {
        source.open(Label::new("realistic style"));
        let (pinned, target) = (options.pinned(), options.target);
        let seed = source.integer(u64::from(u32::MAX));
        let mut dice = Source::random(derive_seed(seed, 0));
        let optional = (OPTIONAL | FeatureSet::REALISTIC)
            - FeatureSet::of(&[F::Class, F::Decorator, F::Generic, F::Raise]);
        let off: FeatureSet = optional.iter().filter(|_| seed != 0 && dice.flip(0.12)).collect();
        let enabled = (((options.allowed() | (USUAL - options.without)) - off) | pinned).pruned();
        let mut rate = |feature, rates: &[f64]| {
            let least = if pinned.contains(feature) { rates.len() - 1 } else { 0 };
            if enabled.contains(feature) { *source.pick(&rates[least..]) } else { 0.0 }
        };
        let (mistakes, awkward) = (
            rate(F::Mistake, &[0.0, 0.0, 0.0, 0.004, 0.015, 0.05]),
            rate(F::AwkwardPart, &[0.0, 0.0, 0.01, 0.02, 0.05, 0.12]),
        );
        let (generics, docstrings) =
            (rate(F::Generic, &[0.05, 0.15, 0.3, 0.7]), rate(F::Docstring, &[0.0, 0.0, 0.3, 0.9]));
        let comments = rate(F::Comment, &[0.0, 0.0, 0.04, 0.12]);
        let mut habit = |feature, probability| {
            enabled.contains(feature) && source.flip(if pinned.contains(feature) { 0.9 } else { probability })
        };
        let (postpones, lists_parameters) = (habit(F::FutureImport, 0.25), habit(F::TypeParameter, 0.5));
        let is_package = options.packages && habit(F::Package, 0.2);
        let asks_for_oddity = !((pinned & FeatureSet::LAYOUT) - USUAL).is_empty();
        let style = Self {
            seed,
            pinned: options.with,
            topics: [(); 3].map(|()| {
                let module = LIBRARY.modules.draw(source);
                module.filter(|module| LIBRARY.versions[module].contains(target)).unwrap_or("os.path")
            }),
            mistakes,
            awkward,
            annotations: *source.pick(&[1.0, 1.0, 1.0, 1.0, 0.7, 0.0]),
            generics,
            inheritance: *source.pick(&[0.3, 0.6, 0.95]),
            forward_references: *source.pick(&[0.0, 0.02, 0.1]),
            docstrings,
            comments,
            convention: *source.pick(&[
                Convention::Summary,
                Convention::Google,
                Convention::Numpy,
                Convention::Sphinx,
            ]),
            balance: *source.pick(&[
                [6, 6, 4, 3],
                [10, 3, 1, 1],
                [2, 10, 1, 1],
                [1, 1, 10, 1],
                [2, 2, 4, 10],
            ]),
            postpones,
            old_classes: (!target.at_least(9) && !postpones) || source.flip(0.15),
            old_unions: (!target.at_least(10) && !postpones) || source.flip(0.25),
            lists_parameters,
            quotes_whole: source.flip(0.5),
            guards_imports: source.flip(0.3),
            single_quotes: source.flip(0.2),
            width: *source.pick(&[88, 79, 120, usize::MAX]),
            is_package,
            is_odd: asks_for_oddity || source.flip(0.15),
        };
        source.close();
        (style, enabled)
    }

    /// A number below `count` that is the same wherever the program asks about `subject`.
    pub(super) fn habit(&self, subject: &str, count: u32) -> u32 {
        if self.seed == 0 {
            0
        } else {
            (derive_seed(self.seed, Label::new(subject).0.into()) % u64::from(count)) as u32
        }
    }

    /// What the weight of an idiom is multiplied by. An author has a few favourites.
    pub(super) fn liking(&self, idiom: u32) -> u32 {
        let bits =
            (self.seed * 2 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_mul(u64::from(idiom) * 2 + 1);
        [1, 1, 1, 1, 1, 1, 2, 6][(bits >> 61) as usize]
    }
}
