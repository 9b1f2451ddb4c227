//! Plans the scenarios in which a function is called, from its types, its code and the settings.

pub mod api;
mod builder;
pub mod declared;
mod descriptors;
mod dimensions;
mod fakes;
mod files;
mod footprint;
mod indexing;
mod library_use;
mod loans;
mod made;
pub mod names;
mod parameters;
mod peripherals;
mod pointers;
mod records;
mod relations;
mod scalars;
mod scenario;
pub mod sequence;
pub mod settings;
pub mod shape;
pub mod states;
mod steps;
mod usage;
pub mod variadic;
mod variants;

use std::collections::BTreeMap;

use casesmith_cmodel::call_graph::CallGraph;
use casesmith_llvm::{FunctionId, Module};

use self::api::ApiModel;
use self::builder::Builder;
use self::declared::DeclaredSizes;
pub use self::scenario::{Form, Leaf, Made, ObjectPlan, Pairing, Scenario, StepPlan};
use self::variants::Making;
pub use self::variants::{LEVELS, Level, Variant};
use crate::settings::FunctionSettings;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The user's shapes or settings are wrong.
    #[error("{0}")]
    Misfit(String),
    /// No input of some type can be made.
    #[error("{0}")]
    Impossible(String),
}

type Result<T> = std::result::Result<T, Error>;

pub struct Planner<'a> {
    pub module: &'a Module,
    pub graph: &'a CallGraph,
    pub api: &'a ApiModel,
    /// The compiled `requires` of each function.
    pub preconditions: &'a BTreeMap<FunctionId, FunctionId>,
    pub declared_sizes: &'a DeclaredSizes,
}

impl Planner<'_> {
    pub fn plan(
        &self,
        function: FunctionId,
        settings: &FunctionSettings,
        variant: &Variant,
    ) -> Result<Scenario> {
        Builder::new(self, function, settings, variant).build()
    }
}
