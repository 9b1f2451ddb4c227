//! Plans the scenarios in which a function is called, from its types, its code and the settings.

mod builder;
pub mod declared;
mod dimensions;
mod files;
mod indexing;
mod library_use;
mod made;
mod makers;
mod names;
mod parameters;
mod pointers;
mod records;
mod relations;
mod scalars;
mod scenario;
pub mod settings;
pub mod shape;
mod steps;
mod usage;

use std::collections::BTreeMap;

use casesmith_cmodel::call_graph::CallGraph;
use casesmith_llvm::{FunctionId, Module};

use self::builder::Builder;
use self::declared::DeclaredSizes;
use self::makers::Catalogue;
pub use self::makers::type_names;
pub use self::scenario::{Form, Leaf, ObjectPlan, Scenario, StepPlan};
use self::usage::Usage;
use crate::settings::{FunctionSettings, Settings};

const STRING_SIZE: u64 = 6;
const ARRAY_SIZE: u64 = 4;
const DEPTH: u64 = 3;
/// Doubled this often, a string is too long for a length of one byte.
const LONGEST_GROWTH: u64 = 6;

/// How many of the functions that add to a container are tried.
const MOST_ADDERS: usize = 3;
/// Enough to outgrow a first capacity of 4 or 8.
const MANY_ITEMS: usize = 8;

/// The first variants are level 0, and [`Planner::wider_variants`] gives those of the other levels.
pub const LEVELS: usize = 9;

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

/// How to get a value of a type that the library has makers for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Making {
    /// By the one that can make the most, such as a parser.
    General,
    /// By one of those that have few paths of their own. The first suits the parameter's name best.
    Simple(usize),
    /// By the first simple one, and then by so many calls of the function with this index that adds to it.
    Filled { adder: usize, times: usize },
    /// With symbolic fields. The globals are then symbolic too, and an enum may have any value.
    ByHand,
}

/// The choices that the settings leave open.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Variant {
    string_size: u64,
    array_size: u64,
    depth: u64,
    making: Making,
    /// A parameter that is null. One that is made by a call can't be left to the executor to decide.
    null_parameter: Option<usize>,
    /// The names of files are of ones that can't be opened.
    lacks_files: bool,
    /// For `main`.
    argument_count: u64,
    /// Whatever was guessed is guessed safely: buffers are large, and on the heap.
    is_generous: bool,
}

impl Variant {
    fn new(settings: &FunctionSettings, growth: u64, making: Making) -> Self {
        Self {
            string_size: settings.string_size.map_or(STRING_SIZE << growth, |size| size.0),
            array_size: settings.array_size.map_or(ARRAY_SIZE + 2 * growth.min(3).pow(2), |size| size.0),
            depth: settings.depth.map_or(DEPTH + growth.min(2), |depth| depth.0),
            making,
            null_parameter: None,
            lacks_files: false,
            argument_count: 1 + growth.min(3),
            is_generous: false,
        }
    }

    fn is_by_hand(self) -> bool {
        self.making == Making::ByHand
    }

    /// The same, for seeing whether an error goes away when no guess is tight.
    pub fn generous(self) -> Self {
        Self { is_generous: true, ..self }
    }

    /// Containers that hold many items, and inputs that are long and very long.
    pub fn long(settings: &FunctionSettings) -> [Self; 3] {
        let crowded = Making::Filled { adder: 0, times: MANY_ITEMS };
        [(0, crowded), (2, Making::Simple(0)), (LONGEST_GROWTH, Making::Simple(0))]
            .map(|(growth, making)| Self::new(settings, growth, making))
    }
}

pub struct Planner<'a> {
    module: &'a Module,
    graph: &'a CallGraph,
    usage: Usage,
    makers: Catalogue,
    /// The compiled `requires` of each function.
    preconditions: &'a BTreeMap<FunctionId, FunctionId>,
    declared_sizes: &'a DeclaredSizes,
}

impl<'a> Planner<'a> {
    /// `own` is every function of the user's code.
    pub fn new(
        module: &'a Module,
        graph: &'a CallGraph,
        own: &[FunctionId],
        settings: &Settings,
        preconditions: &'a BTreeMap<FunctionId, FunctionId>,
        declared_sizes: &'a DeclaredSizes,
    ) -> Self {
        let usage = Usage::of(module, &graph.reach(own.iter().copied()).functions);
        // In a library of one header every function is `static`.
        let has_public = own.iter().any(|&id| !module[id].is_static);
        let candidates: Vec<_> =
            own.iter().copied().filter(|&id| !has_public || !module[id].is_static).collect();
        let makers = Catalogue::new(module, &candidates, graph, &usage, settings);
        Self { module, graph, usage, makers, preconditions, declared_sizes }
    }

    /// The variants that every function gets, the most natural first. Some may give equal plans.
    /// If they are the only ones, they bring in every maker.
    pub fn first_variants(
        &self,
        function: FunctionId,
        settings: &FunctionSettings,
        are_all: bool,
    ) -> Vec<Variant> {
        let first = Variant::new(settings, 0, if are_all { Making::General } else { Making::Simple(0) });
        let mut variants = vec![first];
        if are_all {
            variants.extend(self.simple_variants(function, settings));
        }
        if self.module[function].name == "main" {
            variants.push(Variant { argument_count: 2, ..first });
        }
        let count = self.module[function].source.as_ref().map_or(0, |source| source.parameters.len());
        if (0..count as i64)
            .any(|index| self.usage.get(function, &[index, 0]).is_some_and(|fact| fact.is_path))
        {
            variants.push(Variant { lacks_files: true, ..first });
        }
        if settings.null_pointers == Some(true) {
            variants.extend((0..count).map(|index| Variant { null_parameter: Some(index), ..first }));
        }
        variants
    }

    /// What to try when the levels before have left code uncovered.
    pub fn wider_variants(
        &self,
        function: FunctionId,
        settings: &FunctionSettings,
        level: usize,
    ) -> Vec<Variant> {
        let variant = |growth, making| Variant::new(settings, growth, making);
        match level {
            0 | 1 => self.simple_variants(function, settings),
            2 => {
                let filled = |(adder, times)| variant(0, Making::Filled { adder, times });
                (0..MOST_ADDERS).map(|adder| (adder, 2)).chain([(0, MANY_ITEMS)]).map(filled).collect()
            }
            3 => vec![variant(0, Making::General)],
            4 => vec![variant(1, Making::General)],
            5 => vec![variant(0, Making::ByHand), variant(1, Making::ByHand)],
            6 => vec![variant(2, Making::General)],
            7 => vec![variant(3, Making::General)],
            _ => vec![variant(LONGEST_GROWTH, Making::General)],
        }
    }

    fn simple_variants(&self, function: FunctionId, settings: &FunctionSettings) -> Vec<Variant> {
        let parameters = self.module[function].source.iter().flat_map(|source| &source.parameters);
        let makers = parameters.filter_map(|parameter| self.makers.of(&self.module.c_types, parameter.ty));
        let most = makers.map(|makers| makers.simple().len()).max().unwrap_or(0);
        (0..most).map(|index| Variant::new(settings, 0, Making::Simple(index))).collect()
    }

    pub fn plan(
        &self,
        function: FunctionId,
        settings: &FunctionSettings,
        variant: Variant,
    ) -> Result<Scenario> {
        Builder::new(self, function, settings, variant).build()
    }
}
