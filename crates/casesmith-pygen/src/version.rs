//! The versions of Python that programs can be written for.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::OptionsError;

/// A version of the language, from 3.8 to 3.15. It is written, parsed and stored as `3.N`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Version(u8);

impl Version {
    pub const OLDEST: Self = Self(8);
    pub const NEWEST: Self = Self(15);

    /// Python 3.`minor`, if it is supported.
    pub const fn new(minor: u8) -> Option<Self> {
        if minor >= Self::OLDEST.0 && minor <= Self::NEWEST.0 { Some(Self(minor)) } else { None }
    }

    /// The `N` of `3.N`.
    pub const fn minor(self) -> u8 {
        self.0
    }

    /// Whether this is Python 3.`minor` or later.
    pub const fn at_least(self, minor: u8) -> bool {
        self.0 >= minor
    }

    /// Every supported version, oldest first.
    pub fn all() -> impl DoubleEndedIterator<Item = Self> {
        (Self::OLDEST.0..=Self::NEWEST.0).map(Self)
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("3.{}", self.0))
    }
}

impl FromStr for Version {
    type Err = OptionsError;

    fn from_str(text: &str) -> Result<Self, OptionsError> {
        Self::all()
            .find(|version| version.to_string() == text)
            .ok_or_else(|| OptionsError::Version(text.to_owned()))
    }
}

impl TryFrom<String> for Version {
    type Error = OptionsError;

    fn try_from(text: String) -> Result<Self, OptionsError> {
        text.parse()
    }
}

impl From<Version> for String {
    fn from(version: Version) -> Self {
        version.to_string()
    }
}
