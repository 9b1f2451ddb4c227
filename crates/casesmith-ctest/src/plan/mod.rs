//! Decides what to call a function with, from its types, its code and the settings.

mod builder;
mod makers;
mod names;
mod pointers;
mod records;
mod relations;
mod scalars;
mod steps;
mod typed;
mod usage;

use std::collections::BTreeMap;

use casesmith_llvm::{FunctionId, Module};

use self::builder::Builder;
use self::makers::Catalogue;
pub use self::makers::type_names;
pub use self::typed::{Form, Leaf, ObjectPlan, Plan, StepPlan};
use self::usage::Usage;
use crate::call_graph::CallGraph;
use crate::settings::{FunctionSettings, Settings};

const STRING_SIZE: u64 = 6;
const ARRAY_SIZE: u64 = 4;
const DEPTH: u64 = 3;

/// How many rounds of ever wider inputs [`Planner::variants`] offers.
pub const LEVELS: usize = 5;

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

/// The choices that the settings leave open.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Variant {
    string_size: u64,
    array_size: u64,
    depth: u64,
    /// Which of a type's makers to call. With `None`, its fields are symbolic, and so are the globals.
    maker: Option<usize>,
    /// A parameter that is null. One that is made by a call can't be left to the executor to decide.
    null_parameter: Option<usize>,
    /// For `main`.
    argument_count: u64,
    /// Whatever was guessed is guessed safely: buffers are large, and on the heap.
    is_generous: bool,
}

impl Variant {
    /// The same, for seeing whether an error goes away when no guess is tight.
    pub fn generous(self) -> Self {
        Self { is_generous: true, ..self }
    }

    pub fn is_generous(self) -> bool {
        self.is_generous
    }
}

pub struct Planner<'a> {
    module: &'a Module,
    graph: &'a CallGraph,
    usage: Usage,
    makers: Catalogue,
    /// The compiled `requires` of each function.
    preconditions: &'a BTreeMap<FunctionId, FunctionId>,
}

impl<'a> Planner<'a> {
    /// `own` is every function of the user's code.
    pub fn new(
        module: &'a Module,
        graph: &'a CallGraph,
        own: &[FunctionId],
        settings: &Settings,
        preconditions: &'a BTreeMap<FunctionId, FunctionId>,
    ) -> Self {
        let usage = Usage::of(module, &graph.reach(own.iter().copied()).functions);
        // In a library of one header every function is `static`.
        let has_public = own.iter().any(|&id| !module[id].is_static);
        let candidates: Vec<_> =
            own.iter().copied().filter(|&id| !has_public || !module[id].is_static).collect();
        let makers = Catalogue::new(module, &candidates, graph, &usage, settings);
        Self { module, graph, usage, makers, preconditions }
    }

    /// The variants to try at a level. The first of level 0 is the most natural. Some may give equal plans.
    pub fn variants(&self, function: FunctionId, settings: &FunctionSettings, level: usize) -> Vec<Variant> {
        let growth = level.saturating_sub(1) as u64;
        let first = Variant {
            string_size: settings.string_size.map_or(STRING_SIZE << growth, |size| size.0),
            array_size: settings.array_size.map_or(ARRAY_SIZE + 2 * growth * growth, |size| size.0),
            depth: settings.depth.map_or(DEPTH + growth.min(2), |depth| depth.0),
            maker: Some(0),
            null_parameter: None,
            argument_count: 1 + growth,
            is_generous: false,
        };
        let by_hand = Variant { maker: None, ..first };
        match level {
            0 => {}
            1 => return vec![by_hand],
            2 => return vec![first, by_hand],
            _ => return vec![first],
        }
        let types = &self.module.c_types;
        let parameters = self.module[function].source.iter().flat_map(|source| &source.parameters);
        let makers = parameters.clone().filter_map(|parameter| self.makers.of(types, parameter.ty));
        let most = makers.map(|makers| makers.calls.len()).max().unwrap_or(1);
        let mut variants: Vec<_> = (0..most).map(|maker| Variant { maker: Some(maker), ..first }).collect();
        variants.push(Variant { argument_count: 2, ..first });
        if settings.null_pointers == Some(true) {
            variants.extend(
                (0..parameters.count()).map(|index| Variant { null_parameter: Some(index), ..first }),
            );
        }
        variants
    }

    pub fn plan(&self, function: FunctionId, settings: &FunctionSettings, variant: Variant) -> Result<Plan> {
        Builder::new(self, function, settings, variant).build()
    }
}
