//! What kind of program to write.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Feature, FeatureSet, Group, Node, OptionsError, Origin, Version, typed, valid};

macro_rules! named_choice {
    ($(#[$doc:meta])* $name:ident $what:literal { $($(#[$item:meta])* $variant:ident $word:literal $(| $alias:literal)*,)* }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[serde(rename_all = "kebab-case")]
        pub enum $name { $($(#[$item])* $variant,)* }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => $word,)* }
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.name())
            }
        }

        impl FromStr for $name {
            type Err = OptionsError;

            fn from_str(text: &str) -> Result<Self, OptionsError> {
                match text {
                    $($word $(| $alias)* => Ok(Self::$variant),)*
                    _ => Err(OptionsError::Choice { what: $what, name: text.to_owned(), choices: [$($word),*].join(", ") }),
                }
            }
        }
    };
}

named_choice! {
    /// What a program promises.
    Kind "kind" {
        /// It compiles. It must never be run.
        #[default]
        Valid "valid",
        /// It compiles, and is safe to run.
        Runnable "runnable",
        /// It is a valid program with one slip.
        Invalid "invalid",
        /// It compiles, its names resolve, and its types mostly fit. It must never be run.
        Realistic "realistic",
        /// It compiles, and tries to crash the interpreter. It is run only in the sandbox.
        Hostile "hostile",
    }
}

named_choice! {
    /// The grammar's start symbol. Parsing also takes the grammar's own names, such as `file_input`.
    Start "start" {
        /// A module.
        #[default]
        File "file" | "file_input",
        /// One expression.
        Eval "eval" | "eval_input",
        /// One interactive statement.
        Single "single" | "single_input",
    }
}

named_choice! {
    /// How the tokens are laid out.
    Layout "layout" {
        /// Any layout that is legal.
        #[default]
        Odd "odd",
        /// Conventional spacing, with only the layout features that are asked for by name.
        Plain "plain",
    }
}

impl Start {
    /// The `mode` argument of `compile()`.
    pub const fn mode(self) -> &'static str {
        match self {
            Self::File => "exec",
            Self::Eval => "eval",
            Self::Single => "single",
        }
    }
}

/// Everything but the choices that decides a program. Call [`Options::validate`] once before generating.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Options {
    pub target: Version,
    #[serde(default)]
    pub kind: Kind,
    #[serde(default)]
    pub start: Start,
    /// Write one node of this class, with only what it needs around it.
    #[serde(default)]
    pub node: Option<Node>,
    /// About how many AST nodes each program has. `None` draws a size for each, with a mean near 100.
    #[serde(default)]
    pub size: Option<u32>,
    #[serde(default)]
    pub layout: Layout,
    /// Features that the swarm never turns off.
    #[serde(default)]
    pub with: FeatureSet,
    /// Features that never appear.
    #[serde(default)]
    pub without: FeatureSet,
    /// Whether a realistic program may be a [project](crate::project) of several files.
    #[serde(default)]
    pub packages: bool,
    /// It is read from files, and so is not stored.
    #[serde(skip)]
    pub origin: Origin,
}

impl Options {
    pub const MAX_SIZE: u32 = 100_000;

    /// The defaults, for one version.
    pub fn new(target: Version) -> Self {
        Self {
            target,
            kind: Kind::default(),
            start: Start::default(),
            node: None,
            size: None,
            layout: Layout::default(),
            with: FeatureSet::EMPTY,
            without: FeatureSet::EMPTY,
            packages: false,
            origin: Origin::BuiltIn,
        }
    }

    /// Says what is wrong, if the options ask for something that cannot be written.
    pub fn validate(&self) -> Result<(), OptionsError> {
        if let Some(size) = self.size.filter(|size| !(1..=Self::MAX_SIZE).contains(size)) {
            return Err(OptionsError::Size(size));
        }
        if let Some(feature) = (self.with & self.without).iter().next() {
            return Err(OptionsError::Contradiction(feature));
        }
        if self.kind == Kind::Hostile {
            typed::hostile::validate(self)?;
        }
        for feature in self.with.iter() {
            self.check_possible(&format!("the feature `{feature}`"), feature)?;
        }
        self.origin.validate(self)?;
        valid::limits::validate(self)?;
        let Some(node) = self.node else { return Ok(()) };
        if matches!(self.kind, Kind::Runnable | Kind::Realistic | Kind::Hostile) {
            return Err(OptionsError::Conflict(format!(
                "a {} program is a whole module: drop the node",
                self.kind
            )));
        }
        if !node.fits(self.start) {
            return Err(OptionsError::NodeAtStart { node: node.to_string(), start: self.start });
        }
        node.features().iter().try_for_each(|feature| self.check_possible(&format!("`{node}`"), feature))
    }

    fn check_possible(&self, what: &str, feature: Feature) -> Result<(), OptionsError> {
        let (what, since, target) = (what.to_owned(), feature.since(), self.target);
        if since > target {
            return Err(OptionsError::TooNew { what, since, target });
        }
        let kind = match feature.group() {
            Group::Realistic => Kind::Realistic,
            Group::Hostile => Kind::Hostile,
            Group::OnRequest => Kind::Valid,
            _ => self.kind,
        };
        if kind != self.kind {
            return Err(OptionsError::Conflict(format!("{what} needs the kind `{kind}`")));
        }
        if self.possible().contains(feature) {
            return Ok(());
        }
        let missing =
            if self.without.contains(feature) { FeatureSet::of(&[feature]) } else { feature.needs() };
        let needs: Vec<_> = missing.iter().map(|need| format!("`{need}`")).collect();
        Err(OptionsError::Starved { what, needs: needs.join(" or ") })
    }

    fn possible(&self) -> FeatureSet {
        (FeatureSet::of_kind(self.kind, self.target) - self.without).pruned()
    }

    /// The features that are on in every program: those asked for, those of the node, and what they need.
    pub fn pinned(&self) -> FeatureSet {
        let asked = self.with | self.node.map_or(FeatureSet::EMPTY, Node::features);
        if asked.is_empty() {
            return asked;
        }
        let possible = self.possible();
        (asked & possible).with_needs(possible)
    }

    /// The features that a program may hold.
    pub fn allowed(&self) -> FeatureSet {
        let possible = self.possible() - (FeatureSet::ON_REQUEST - self.with);
        match self.layout {
            Layout::Odd => possible,
            Layout::Plain => (possible - FeatureSet::LAYOUT) | self.pinned(),
        }
    }
}
