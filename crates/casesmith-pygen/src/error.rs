//! What can be wrong with a set of options.

use crate::{Feature, Options, Start, Version};

/// Each message names the cause and says what to do, in words that suit a flag and a keyword argument alike.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum OptionsError {
    #[error("unknown target `{0}`: give a version from {oldest} to {newest}, such as 3.12",
            oldest = Version::OLDEST, newest = Version::NEWEST)]
    Version(String),
    #[error("unknown {what} `{name}`: give one of {choices}")]
    Choice { what: &'static str, name: String, choices: String },
    #[error("unknown feature `{name}`{hint}; `casesmith py features` lists them")]
    Feature { name: String, hint: String },
    #[error("`{name}` is not an ast or LibCST class that can stand alone as code{hint}")]
    Node { name: String, hint: String },
    #[error("a size of {0} is out of range: give 1 to {max} nodes", max = Options::MAX_SIZE)]
    Size(u32),
    #[error("the feature `{0}` is both asked for and ruled out: drop one of the two")]
    Contradiction(Feature),
    #[error("{what} needs Python {since}, but the target is {target}: choose a later target")]
    TooNew { what: String, since: Version, target: Version },
    #[error("{what} needs the feature {needs}, which is ruled out")]
    Starved { what: String, needs: String },
    #[error("`{node}` cannot be the whole of `{start}` input: choose another node, or the start `file`")]
    NodeAtStart { node: String, start: Start },
    /// Two options that do not go together.
    #[error("{0}")]
    Conflict(String),
}

/// A parenthesis that offers the nearest of `known`, or nothing if none is near.
pub(crate) fn hint<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> String {
    casesmith_text::nearest(name, known).map(|it| format!(" (did you mean `{it}`?)")).unwrap_or_default()
}
