//! The ways in which one function is tried, from the most natural to the most far-fetched.

use std::sync::Arc;

use casesmith_llvm::FunctionId;

use super::Planner;
use crate::api::Lifecycle;
use crate::settings::FunctionSettings;
use crate::states::{Aftermath, State};

const STRING_SIZE: u64 = 6;
const ARRAY_SIZE: u64 = 4;
const DEPTH: u64 = 3;
/// Doubled this often, a string is too long for a length of one byte.
const LONGEST_GROWTH: u64 = 6;

/// How many of the functions that add to a container are tried.
const MOST_ADDERS: usize = 3;
/// Enough to outgrow a first capacity of 4 or 8.
const MANY_ITEMS: usize = 8;

/// One round of the search, over all functions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    First,
    /// Each of the makers that have few paths.
    Makers,
    /// The states that earlier rounds left objects in.
    States,
    Filled,
    /// The most general maker, and inputs whose size is doubled so often.
    Grown(u64),
    /// Null pointers and failed allocations, where the code tests for them.
    Failures,
    ByHand,
    /// Full containers and long strings, which overflow a buffer by no new branch.
    Overflows,
}

pub const LEVELS: [Level; 19] = {
    use Level::{ByHand, Failures, Filled, First, Grown, Makers, Overflows, States};
    [
        First,
        Makers,
        States,
        Filled,
        States,
        States,
        Grown(0),
        States,
        Failures,
        Grown(1),
        States,
        States,
        ByHand,
        Grown(2),
        States,
        Failures,
        Grown(3),
        Grown(LONGEST_GROWTH),
        Overflows,
    ]
};

/// How to get a value of a type that the library has makers for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Making {
    /// By the one that can make the most, such as a parser.
    General,
    /// By one of those that have few paths of their own. The first suits the parameter's name best.
    Simple(usize),
    /// By the first simple one, and then by so many calls of the function with this index that adds to it.
    Filled { adder: usize, times: usize },
    /// With symbolic fields, where callers may write those. The globals are then symbolic too, and an enum may
    /// have any value.
    ByHand,
}

/// The choices that the settings leave open.
#[derive(Clone, Debug)]
#[expect(clippy::struct_excessive_bools, reason = "the choices are independent")]
pub struct Variant {
    pub(crate) string_size: u64,
    pub(crate) array_size: u64,
    pub(crate) depth: u64,
    pub(crate) making: Making,
    /// It overrules `making` for the first value of its type.
    pub(crate) state: Option<Arc<State>>,
    /// A second argument of a type is made as the first was, and not as an item to put into it.
    pub(crate) is_alike: bool,
    /// A string is the one that the set-up passed under the same name, as a key that was added is.
    pub(crate) echoes: bool,
    /// A parameter that is null. One that is made by a call can't be left to the executor to decide.
    pub(crate) null_parameter: Option<usize>,
    pub(crate) allocations_fail: bool,
    /// The names of files are of ones that can't be opened.
    pub(crate) lacks_files: bool,
    /// For `main`.
    pub(crate) argument_count: u64,
    /// Whatever was guessed is guessed safely: buffers are large, and on the heap.
    pub(crate) is_generous: bool,
    /// The set-up goes on where a call of the function under test fails, since no test is made of it.
    pub(crate) is_probe: bool,
}

impl Variant {
    fn new(settings: &FunctionSettings, growth: u64, making: Making) -> Self {
        Self {
            string_size: settings.string_size.map_or(STRING_SIZE << growth, |size| size.0),
            array_size: settings.array_size.map_or(ARRAY_SIZE + 2 * growth.min(3).pow(2), |size| size.0),
            depth: settings.depth.map_or(DEPTH + growth.min(2), |depth| depth.0),
            making,
            state: None,
            is_alike: false,
            echoes: false,
            null_parameter: None,
            allocations_fail: false,
            lacks_files: false,
            argument_count: 1 + growth.min(3),
            is_generous: false,
            is_probe: false,
        }
    }

    /// The first, with strings and arrays of these sizes.
    pub fn sized(settings: &FunctionSettings, string_size: u64, array_size: u64) -> Self {
        Self { string_size, array_size, ..Self::new(settings, 0, Making::Simple(0)) }
    }

    pub(crate) fn is_by_hand(&self) -> bool {
        self.making == Making::ByHand
    }

    /// Whether other variants can build on it.
    pub fn is_ordinary(&self) -> bool {
        !(self.is_by_hand()
            || self.has_null_parameter()
            || self.allocations_fail
            || self.is_generous
            || self.lacks_files)
    }

    fn has_state(&self) -> bool {
        self.state.is_some()
    }

    pub fn has_null_parameter(&self) -> bool {
        self.null_parameter.is_some()
    }

    /// The same, for seeing whether an error goes away when no guess is tight.
    pub fn generous(&self) -> Self {
        Self { is_generous: true, ..self.clone() }
    }

    /// For seeing what each call of a state's set-up does.
    pub fn probe(settings: &FunctionSettings, state: State) -> Self {
        Self { state: Some(Arc::new(state)), is_probe: true, ..Self::new(settings, 0, Making::Simple(0)) }
    }

    fn grown(&self, settings: &FunctionSettings, growth: u64) -> Self {
        let Self { string_size, array_size, depth, .. } = Self::new(settings, growth, self.making);
        Self { string_size, array_size, depth, ..self.clone() }
    }

    /// Itself, and with each way to tie the other arguments to the set-up.
    fn with_ties(self) -> [Self; 3] {
        [Self { echoes: true, ..self.clone() }, self.clone(), Self { is_alike: true, ..self }]
    }
}

impl Planner<'_> {
    /// The variants that every function gets, the most natural first. Some may give equal plans.
    /// If they are the only ones, they bring in every maker.
    pub fn first_variants(
        &self,
        function: FunctionId,
        settings: &FunctionSettings,
        are_all: bool,
    ) -> Vec<Variant> {
        let first = Variant::new(settings, 0, if are_all { Making::General } else { Making::Simple(0) });
        let mut variants = vec![first.clone()];
        if are_all {
            variants.extend(self.simple_variants(function, settings));
        }
        if self.module[function].name == "main" {
            variants.push(Variant { argument_count: 2, ..first.clone() });
        }
        let parameters = 0..self.parameter_count(function);
        if parameters.clone().any(|index| self.use_of(function, index).is_path) {
            variants.push(Variant { lacks_files: true, ..first.clone() });
        }
        if settings.null_pointers == Some(true) {
            variants.extend(parameters.map(|index| Variant { null_parameter: Some(index), ..first.clone() }));
        }
        variants
    }

    /// What to try when the levels before have left code uncovered. `best` has led furthest so far.
    pub fn wider_variants(
        &self,
        function: FunctionId,
        settings: &FunctionSettings,
        level: Level,
        best: &Variant,
    ) -> Vec<Variant> {
        let variant = |growth, making| Variant::new(settings, growth, making);
        match level {
            Level::First | Level::States => Vec::new(),
            Level::Makers => self.simple_variants(function, settings),
            Level::Filled => {
                let filled = |adder| variant(0, Making::Filled { adder, times: 2 }).with_ties();
                (0..MOST_ADDERS).flat_map(filled).collect()
            }
            Level::Grown(growth) => {
                let reached = best.has_state().then(|| best.grown(settings, growth));
                reached.into_iter().chain([variant(growth, Making::General)]).collect()
            }
            Level::Failures => self.failing_variants(function, settings, best),
            Level::ByHand => vec![variant(0, Making::ByHand), variant(1, Making::ByHand)],
            Level::Overflows => vec![
                variant(0, Making::Filled { adder: 0, times: MANY_ITEMS }),
                variant(2, Making::Simple(0)),
                variant(LONGEST_GROWTH, Making::Simple(0)),
            ],
        }
    }

    /// The ways to call the function in a state. There are none if the state is nothing to it.
    pub fn state_variants(
        &self,
        function: FunctionId,
        settings: &FunctionSettings,
        state: &Arc<State>,
    ) -> Vec<Variant> {
        let lifecycles = self.lifecycles(function);
        let key = state.key();
        let name = &self.module[function].name;
        let is_misuse = state.made.as_ref().is_some_and(|(key, recipe)| {
            recipe.calls().zip(self.api.lifecycle(key)).is_some_and(|((maker, later), lifecycle)| {
                lifecycle.is_unfit(maker, name)
                    || later.iter().any(|it| self.api.are_rivals(name, &it.function))
            })
        });
        let applies = match key {
            Some(_) if is_misuse => false,
            Some(key) if state.aftermath == Aftermath::Failed => {
                self.api.may_follow_failure(self.module, function, key)
            }
            Some(key) => lifecycles.iter().any(|lifecycle| lifecycle.key == key),
            None => self.graph.reach([function]).globals.iter().any(|global| state.globals.contains(global)),
        };
        let others = lifecycles.iter().filter(|lifecycle| key.is_some_and(|key| key != lifecycle.key));
        let makers = others.map(|lifecycle| lifecycle.simple().len()).max().unwrap_or(1);
        let variant = |index| Variant {
            state: Some(Arc::clone(state)),
            ..Variant::new(settings, 0, Making::Simple(index))
        };
        variant(0).with_ties().into_iter().chain((1..makers).map(variant)).filter(|_| applies).collect()
    }

    fn failing_variants(
        &self,
        function: FunctionId,
        settings: &FunctionSettings,
        best: &Variant,
    ) -> Vec<Variant> {
        let first = Variant::new(settings, 0, Making::Simple(0));
        let is_checked = |index: &usize| self.use_of(function, *index).compared_with_zero;
        let checked = (0..self.parameter_count(function))
            .filter(is_checked)
            .filter(|_| settings.null_pointers.is_none());
        let with_null =
            |index| [&first, best].map(|variant| Variant { null_parameter: Some(index), ..variant.clone() });
        let mut variants: Vec<_> = checked.flat_map(with_null).collect();
        // An object may hold its allocator, which only its maker names.
        let makers = self.lifecycles(function).into_iter().flat_map(|it| &it.makers);
        let makers = makers.filter_map(|maker| self.module.function_named(&maker.function));
        let reach = self.graph.reach(makers.chain([function])).functions;
        if settings.malloc_may_fail.is_none()
            && reach.iter().any(|&id| crate::names::is_allocator(&self.module[id].name))
        {
            variants
                .extend([first, best.clone()].map(|variant| Variant { allocations_fail: true, ..variant }));
        }
        variants
    }

    fn simple_variants(&self, function: FunctionId, settings: &FunctionSettings) -> Vec<Variant> {
        let most =
            self.lifecycles(function).iter().map(|lifecycle| lifecycle.simple().len()).max().unwrap_or(0);
        let variant = |index| Variant::new(settings, 0, Making::Simple(index));
        (0..most).flat_map(|index| [variant(index), Variant { is_alike: true, ..variant(index) }]).collect()
    }

    /// Of the types that are made for the function's arguments, and for those of their first makers.
    fn lifecycles(&self, function: FunctionId) -> Vec<&Lifecycle> {
        let direct = |function: FunctionId| {
            let taken = (0..self.parameter_count(function))
                .filter(move |&it| !self.api.fills(&self.module[function].name, it));
            let keys = taken.filter_map(move |index| self.api.key_of_parameter(self.module, function, index));
            keys.filter_map(|key| self.api.lifecycle(&key)).filter(|lifecycle| !lifecycle.makers.is_empty())
        };
        let makers = direct(function).filter_map(|it| self.module.function_named(&it.simple()[0].function));
        direct(function).chain(makers.flat_map(direct)).collect()
    }

    fn parameter_count(&self, function: FunctionId) -> usize {
        self.module[function].source.as_ref().map_or(0, |source| source.parameters.len())
    }

    fn use_of(&self, function: FunctionId, parameter: usize) -> crate::usage::Use {
        self.api.usage.get(function, &[parameter as i64, 0]).unwrap_or_default()
    }
}
