//! The node classes that a program can be asked to be.

mod classes;

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{FeatureSet, OptionsError, Start};

/// The library whose class a [`Node`] names.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Library {
    Ast,
    Libcst,
}

/// What the program for a [`Node`] is as a whole.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Shape {
    Module,
    /// One statement. It is the node, or holds it if the node needs a host, as `return` needs a `def`.
    Statement,
    /// One expression with no line ending, which is the node or holds it.
    Expression,
}

#[derive(Debug, PartialEq, Eq)]
struct Class {
    /// The classes that share this recipe, with spaces between.
    names: &'static str,
    shape: Shape,
    /// The decisions to force, in order, by their names in the generator. `a|b` leaves a choice.
    steps: &'static str,
    features: FeatureSet,
}

/// An ast or LibCST class. It parses from `ast.Name`, `libcst.Name` or a bare name, for which ast comes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Node {
    library: Library,
    name: &'static str,
    class: &'static Class,
}

impl Node {
    /// Every class, those of ast first.
    pub fn all() -> impl Iterator<Item = Self> {
        let of = |library, classes: &'static [Class]| {
            classes
                .iter()
                .flat_map(move |class| class.names.split(' ').map(move |name| Self { library, name, class }))
        };
        of(Library::Ast, classes::AST).chain(of(Library::Libcst, classes::LIBCST))
    }

    pub fn library(self) -> Library {
        self.library
    }

    /// The class's name, without its library's.
    pub fn name(self) -> &'static str {
        self.name
    }

    pub fn shape(self) -> Shape {
        self.class.shape
    }

    /// The features without which this node cannot be written.
    pub fn features(self) -> FeatureSet {
        self.class.features
    }

    /// Whether the program for this node can be compiled as `start`.
    pub fn fits(self, start: Start) -> bool {
        match start {
            Start::File => true,
            Start::Single => self.shape() != Shape::Module,
            Start::Eval => self.shape() == Shape::Expression,
        }
    }

    pub(crate) fn steps(self) -> &'static str {
        self.class.steps
    }
}

impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let library = if self.library == Library::Ast { "ast" } else { "libcst" };
        f.pad(&format!("{library}.{}", self.name))
    }
}

impl FromStr for Node {
    type Err = OptionsError;

    fn from_str(text: &str) -> Result<Self, OptionsError> {
        let (library, name) = match text.split_once('.') {
            Some(("ast", name)) => (Some(Library::Ast), name),
            Some(("libcst", name)) => (Some(Library::Libcst), name),
            _ => (None, text),
        };
        let candidates = || Self::all().filter(|node| library.is_none_or(|wanted| wanted == node.library));
        candidates().find(|node| node.name == name).ok_or_else(|| OptionsError::Node {
            name: text.to_owned(),
            hint: crate::error::hint(name, candidates().map(Self::name)),
        })
    }
}

impl Serialize for Node {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}
