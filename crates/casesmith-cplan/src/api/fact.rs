//! One thing that was learnt about a function, and why it is believed.

use serde::{Deserialize, Serialize};

/// From the most trusted to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Evidence {
    Setting,
    Attribute,
    /// The headers, or the types in a declaration.
    Declaration,
    Behaviour,
    /// The project's own tests, examples and programs.
    Callers,
    Name,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fact {
    /// What follows the function's name: "makes a `json_t`".
    pub claim: String,
    pub evidence: Evidence,
}

impl Fact {
    pub fn new(claim: impl Into<String>, evidence: Evidence) -> Self {
        Self { claim: claim.into(), evidence }
    }
}
