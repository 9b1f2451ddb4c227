//! `hunt.json`: what a second run needs in order to go on.

use std::collections::BTreeMap;

use casesmith_pygen::Feature;
use serde::{Deserialize, Serialize};

use crate::{Failure, Reach};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    /// Seconds of hunting, over all runs.
    pub seconds: f64,
    /// How many batches were drawn, so that a run with the same seed draws new ones.
    pub batches: u64,
    pub tools: BTreeMap<String, ToolState>,
}

impl State {
    /// How many programs were checked, over all runs.
    pub fn programs(&self) -> u64 {
        self.tools.values().fold(0, |sum, tool| sum.saturating_add(tool.programs))
    }

    /// How many signatures wait to be reduced, and may or may not be new bugs.
    pub fn waiting(&self) -> usize {
        self.tools.values().map(ToolState::waiting).sum()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ToolState {
    pub programs: u64,
    /// Seconds that jobs spent on it.
    pub seconds: f64,
    /// Of the tool, what it is built on, and Python.
    pub versions: BTreeMap<String, String>,
    /// The features that set off its known bugs, each with the share of batches that leave it out.
    pub avoided: BTreeMap<Feature, f64>,
    pub(crate) waiting: Vec<Waiting>,
    /// Over all runs.
    pub reach: Reach,
}

impl ToolState {
    /// How many of its signatures wait to be reduced.
    pub fn waiting(&self) -> usize {
        self.waiting.len()
    }
}

/// The best program so far for a signature that has not been reduced.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Waiting {
    pub failure: Failure,
    #[serde(with = "one_letter_per_byte")]
    pub program: Vec<u8>,
    pub count: u64,
}

mod one_letter_per_byte {
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(bytes: &[u8], out: S) -> Result<S::Ok, S::Error> {
        out.serialize_str(&bytes.iter().copied().map(char::from).collect::<String>())
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<u8>, D::Error> {
        String::deserialize(input)?
            .chars()
            .map(|letter| u8::try_from(letter).map_err(D::Error::custom))
            .collect()
    }
}
