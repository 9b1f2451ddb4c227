//! The library as its callers see it: what is public, the life of each type, and what failure looks like.

mod callers;
mod cautions;
mod constants;
mod fact;
mod failure;
mod lifecycle;
mod modes;
mod preconditions;
mod preparation;
mod roles;
mod surface;
mod wiring;

use std::collections::{BTreeMap, BTreeSet};

use casesmith_cmodel::call_graph::CallGraph;
use casesmith_cmodel::declarations::DeclaredInUnit;
use casesmith_cmodel::outcome::Failure;
use casesmith_llvm::{CTypeId, CTypes, FunctionId, Module};
use casesmith_symex::StackFrame;

use self::callers::Callers;
pub use self::constants::Constants;
pub use self::fact::{Evidence, Fact};
pub use self::lifecycle::{Lifecycle, record_of, type_names};
pub(crate) use self::lifecycle::{SELF, TEMPORARY_FILE};
pub(crate) use self::preconditions::null_assertions;
use self::preparation::Need;
use self::roles::{Candidate, Learner};
use self::surface::Surface;
use crate::names;
use crate::settings::Settings;
use crate::shape::{Call, Shape};
use crate::usage::Usage;

pub struct ApiModel {
    pub(crate) usage: Usage,
    surface: Surface,
    /// The names of the functions that a test may call for the sake of another.
    helpers: BTreeSet<String>,
    changers: BTreeSet<String>,
    /// By key.
    lifecycles: BTreeMap<String, Lifecycle>,
    /// The key of each `void *` that is a handle: of a function's parameter, or of its result.
    untyped: BTreeMap<(String, Option<usize>), String>,
    /// The parameters through which makers give their values.
    filled: BTreeSet<(String, usize)>,
    /// The keys of the structs that callers declare, and that the library points into its own memory.
    lent: BTreeSet<String>,
    /// Those of the structs that callers fill in part, before the library's `init` does the rest.
    wired: BTreeSet<String>,
    /// For a function and the index of a parameter.
    needs: BTreeMap<(FunctionId, usize), Vec<Need>>,
    rivals: BTreeSet<(String, String)>,
    failures: BTreeMap<FunctionId, Failure>,
    lengths: BTreeMap<(FunctionId, usize), (usize, Evidence)>,
    pub constants: Constants,
    pub registers: casesmith_cmodel::registers::Registers,
    facts: BTreeMap<FunctionId, Vec<Fact>>,
}

impl ApiModel {
    /// `own` is every function of the user's code.
    pub fn learn(
        module: &Module,
        graph: &CallGraph,
        own: &[FunctionId],
        units: &[DeclaredInUnit],
        settings: &Settings,
    ) -> Self {
        let functions = graph.reach(own.iter().copied()).functions;
        let surface = Surface::of(module, own, units, settings);
        let inner = own.iter().filter(|id| !module[**id].is_static && !surface.public.contains_key(id));
        let inner = inner.map(|&id| module[id].name.as_str()).filter(|&name| name != "main");
        let callers = Callers::of(&surface, &inner.collect());
        let mut api = Self {
            usage: Usage::of(module, &functions),
            helpers: BTreeSet::new(),
            changers: BTreeSet::new(),
            lifecycles: BTreeMap::new(),
            untyped: BTreeMap::new(),
            filled: BTreeSet::new(),
            lent: BTreeSet::new(),
            wired: BTreeSet::new(),
            needs: BTreeMap::new(),
            rivals: BTreeSet::new(),
            lengths: BTreeMap::new(),
            failures: failure::of(module, &functions),
            constants: Constants::of(module, graph, own, units, &surface.headers),
            registers: casesmith_cmodel::registers::Registers::of(module, units),
            facts: surface.public.iter().map(|(&id, fact)| (id, vec![fact.clone()])).collect(),
            surface,
        };
        let candidates = Candidate::all(module, graph, &api, settings);
        api.helpers = candidates.iter().map(|candidate| candidate.source.name.clone()).collect();
        Learner { module, callers: &callers, api: &mut api }.learn(&candidates);
        // `json_decref` decides when to call `json_delete`, so it is the one for callers.
        for lifecycle in api.lifecycles.values_mut() {
            let all = lifecycle.destructors.clone();
            let is_wrapped = |id: &FunctionId| {
                let name = &module[*id].name;
                let wraps = |other: FunctionId| {
                    graph.reach([other]).functions.iter().any(|&it| module[it].name == *name)
                };
                all.iter()
                    .any(|&other| other != *id && names::is_destructor(&module[other].name) && wraps(other))
            };
            lifecycle.destructors.sort_by_cached_key(|id| {
                let name = &module[*id].name;
                (!names::is_destructor(name), std::cmp::Reverse(callers.mentions(name)), is_wrapped(id))
            });
        }
        api.find_needs(module, graph, &callers, &candidates);
        api.find_rivals(module, &callers, &candidates);
        let aliases = aliases(module, own);
        api.obey(settings, &aliases);
        api.find_fields(module, &callers, settings, &aliases);
        for &id in own {
            let given = settings.functions.get(&module[id].name).and_then(|own| own.fails);
            api.find_lengths(module, id, settings);
            api.failures.extend(given.map(|failure| (id, failure)));
            api.tell_failure(id, given.map_or(Evidence::Behaviour, |_| Evidence::Setting));
        }
        api
    }

    fn obey(&mut self, settings: &Settings, aliases: &BTreeMap<String, (String, CTypeId)>) {
        let key = |name: &str| aliases.get(name).map_or(name, |alias| &alias.0).to_owned();
        *self.lifecycle_mut(&key("FILE")) = Lifecycle {
            key: key("FILE"),
            makers: vec![Call::new(TEMPORARY_FILE, [])],
            free: Some(Call::new("fclose", [Shape::Name(SELF.into())])),
            are_given: true,
            ..Lifecycle::default()
        };
        for (name, given) in &settings.types {
            let lifecycle = self.lifecycle_mut(&key(name));
            lifecycle.free = given.free.as_ref().map(|free| free.0.call.clone());
            if let Some(makers) = &given.make {
                lifecycle.makers = makers.0.iter().map(|make| make.0.call.clone()).collect();
                (lifecycle.are_given, lifecycle.starts_with_parser) = (true, false);
                lifecycle.adders.clear();
            }
        }
    }

    /// Of a struct that the library makes, callers may read what its own callers do. With none of those, they may
    /// read nothing if it has getters.
    fn find_fields(
        &mut self,
        module: &Module,
        callers: &Callers,
        settings: &Settings,
        aliases: &BTreeMap<String, (String, CTypeId)>,
    ) {
        let records = aliases.values().filter_map(|alias| record_of(&module.c_types, alias.1));
        let holders: Vec<_> = records.flat_map(|record| &record.members).collect();
        for (key, lifecycle) in &mut self.lifecycles {
            let Some(record) = aliases.get(key).and_then(|alias| record_of(&module.c_types, alias.1)) else {
                continue;
            };
            let own_names = || aliases.iter().filter(|(_, alias)| alias.0 == *key).map(|(name, _)| name);
            let members = record.members.iter().map(|member| member.name.clone());
            let members = members.filter(|name| !name.starts_with('_') && !names::is_private(name));
            let words: Vec<_> = own_names().filter_map(|name| name.rsplit(' ').next()).collect();
            let is_it = |ty| type_names(&module.c_types, ty).last() == Some(key);
            let holders = holders.iter().filter(|member| is_it(member.ty)).map(|it| it.name.as_str());
            let holders: Vec<_> = holders.collect();
            let (fields, evidence): (BTreeSet<_>, _) =
                if let Some(given) = own_names().find_map(|name| settings.types.get(name)?.fields.as_ref()) {
                    (given.0.iter().cloned().collect(), Evidence::Setting)
                } else if self.surface.headers.is_empty() || lifecycle.makers.is_empty() {
                    continue;
                } else if self.surface.hides(record) {
                    (BTreeSet::new(), Evidence::Declaration)
                } else if let Some(used) = callers.members(&words, &holders) {
                    (members.filter(|name| used.contains(name.as_str())).collect(), Evidence::Callers)
                } else if lifecycle.observers.is_empty() {
                    (members.collect(), Evidence::Declaration)
                } else {
                    (BTreeSet::new(), Evidence::Behaviour)
                };
            let list: Vec<_> = fields.iter().map(|name| format!("`{name}`")).collect();
            let list = if list.is_empty() { "none".into() } else { list.join(", ") };
            for maker in lifecycle.makers.iter().filter_map(|maker| module.function_named(&maker.function)) {
                let claim = format!("lets callers read these fields of `{key}`: {list}");
                self.facts.entry(maker).or_default().push(Fact::new(claim, evidence));
            }
            lifecycle.fields = Some(fields);
        }
    }

    /// It matters only of the functions that a set-up calls.
    fn tell_failure(&mut self, function: FunctionId, evidence: Evidence) {
        let result = match self.failure(function) {
            Failure::Never => return,
            Failure::Null => "null",
            Failure::Negative => "a negative number",
            Failure::Zero => "0",
            Failure::Nonzero => "anything but 0",
        };
        let facts = self.facts.entry(function).or_default();
        let is_set_up = |fact: &Fact| fact.claim.starts_with("makes") || fact.claim.starts_with("changes");
        if evidence == Evidence::Setting || facts.iter().any(is_set_up) {
            facts.push(Fact::new(format!("fails by returning {result}"), evidence));
        }
    }

    fn lifecycle_mut(&mut self, key: &str) -> &mut Lifecycle {
        self.lifecycles
            .entry(key.into())
            .or_insert_with(|| Lifecycle { key: key.into(), ..Lifecycle::default() })
    }

    pub fn facts(&self, function: FunctionId) -> &[Fact] {
        self.facts.get(&function).map_or(&[], Vec::as_slice)
    }

    pub fn is_public(&self, function: FunctionId) -> bool {
        self.surface.public.contains_key(&function)
    }

    /// Whether the function is for callers who see only the public headers.
    pub fn is_behind_headers(&self, function: FunctionId) -> bool {
        !self.surface.headers.is_empty() && self.is_public(function)
    }

    /// Whether it only observes or frees an object of this type.
    pub fn may_follow_failure(&self, module: &Module, function: FunctionId, key: &str) -> bool {
        let lifecycle = self.lifecycle(key).into_iter();
        let mut all = lifecycle.flat_map(|it| it.observers.iter().chain(&it.destructors));
        all.any(|&id| module[id].name == module[function].name)
    }

    pub fn is_deprecated(&self, function: &str) -> bool {
        self.surface.is_deprecated(function)
    }

    /// Whether its comment in a public header warns callers of terms.
    pub fn has_caution(&self, function: &str) -> bool {
        self.surface.cautioned.contains(function)
    }

    pub(crate) fn may_set_up(&self, function: &str) -> bool {
        self.helpers.contains(function)
    }

    /// Whether it is there to change its first argument.
    pub fn changes(&self, function: &str) -> bool {
        self.changers.contains(function)
    }

    pub(crate) fn parameter_names(&self, name: &str, count: usize) -> Option<Vec<String>> {
        self.surface.parameter_names(name).and_then(|names| names.get(..count)).map(<[_]>::to_vec)
    }

    /// Those that a caller includes.
    pub fn headers(&self) -> impl Iterator<Item = &std::path::Path> {
        self.surface.main_headers().map(AsRef::as_ref)
    }

    /// The names of those that a caller includes.
    pub fn header_names(&self) -> Vec<String> {
        self.surface.main_headers().filter_map(|path| Some(path.file_name()?.to_str()?.to_owned())).collect()
    }

    /// The public functions that by their names undo this one, as `hex_decode` does `hex_encode`.
    pub fn inverses(&self, function: &str) -> impl Iterator<Item = &String> {
        self.helpers.iter().filter(move |other| names::is_inverse(function, other))
    }

    /// Whether any maker of the type writes the field at this offset of the struct that it fills in.
    pub(crate) fn is_set_by_maker(&self, module: &Module, lifecycle: &Lifecycle, offset: u64) -> bool {
        lifecycle.makers.iter().any(|maker| {
            let own = maker.arguments.iter().position(|shape| *shape == Shape::Name(SELF.into()));
            module.function_named(&maker.function).zip(own).is_none_or(|(id, index)| {
                self.usage.get(id, &[index as i64, 0]).is_some_and(|fact| fact.cleared > offset)
                    || self.usage.assigned(id, index).any(|field| field.0 == offset as i64)
            })
        })
    }

    pub(crate) fn is_lent(&self, types: &CTypes, ty: CTypeId) -> bool {
        self.key_of_type(types, ty).is_some_and(|key| self.lent.contains(&key))
    }

    /// Whether the function takes this parameter on trust, and compares it with no limit.
    pub fn trusts(module: &Module, function: FunctionId, parameter: usize) -> bool {
        // The ABI splits and merges structs, after which the positions no longer match.
        module[function]
            .source
            .as_ref()
            .is_some_and(|it| it.parameters.len() == module[function].parameters.len())
            && !preconditions::limits(module, function, parameter, 0)
    }

    pub fn shows_variable(&self, name: &str) -> bool {
        self.surface.declares_variable(name)
    }

    pub fn failure(&self, function: FunctionId) -> Failure {
        self.failures.get(&function).copied().unwrap_or(Failure::Never)
    }

    pub fn lifecycle(&self, key: &str) -> Option<&Lifecycle> {
        self.lifecycles.get(key)
    }

    pub fn is_made(&self, key: &str) -> bool {
        self.lifecycle(key).is_some_and(|lifecycle| !lifecycle.makers.is_empty())
    }

    /// Whether the function makes the value that this parameter points to.
    pub fn fills(&self, function: &str, index: usize) -> bool {
        self.filled.contains(&(function.into(), index))
    }

    pub fn key_of_parameter(&self, module: &Module, function: FunctionId, index: usize) -> Option<String> {
        let ty = module[function].source.as_ref()?.parameters.get(index)?.ty;
        self.key_of_type(&module.c_types, ty)
            .or_else(|| self.untyped.get(&(module[function].name.clone(), Some(index))).cloned())
    }

    pub fn key_of_result(&self, module: &Module, function: FunctionId) -> Option<String> {
        let ty = module[function].source.as_ref()?.returns;
        self.key_of_type(&module.c_types, ty)
            .or_else(|| self.untyped.get(&(module[function].name.clone(), None)).cloned())
    }

    pub fn key_of_type(&self, types: &CTypes, ty: CTypeId) -> Option<String> {
        let mut names = type_names(types, ty);
        // A handle such as `typedef struct list *stack` may have a life of its own.
        let known = names.iter().position(|name| self.lifecycles.contains_key(name));
        known.map(|index| names.swap_remove(index)).or_else(|| names.pop())
    }

    /// Whether callers can't see into the struct that this type is or points to, or can see only part of it.
    pub fn is_private(&self, types: &CTypes, ty: CTypeId) -> bool {
        record_of(types, ty).is_some_and(|record| {
            !record.is_complete || !record.members.iter().all(|member| self.shows(types, ty, &member.name))
        })
    }

    /// Whether it is defined outside the public headers.
    pub(crate) fn hides(&self, record: &casesmith_llvm::Record) -> bool {
        self.surface.hides(record)
    }

    /// Whether callers may read this member of the struct that the type is or points to.
    pub fn shows(&self, types: &CTypes, ty: CTypeId, member: &str) -> bool {
        match self.key_of_type(types, ty).and_then(|key| self.lifecycle(&key)?.fields.as_ref()) {
            Some(fields) => fields.contains(member),
            None => !record_of(types, ty).is_some_and(|record| self.surface.hides(record)),
        }
    }

    /// The parameter that the settings or an `access` attribute give as the length of this one.
    pub(crate) fn length_of(&self, function: FunctionId, index: usize) -> Option<(usize, Evidence)> {
        self.lengths.get(&(function, index)).copied()
    }

    fn find_lengths(&mut self, module: &Module, function: FunctionId, settings: &Settings) {
        let Some(source) = &module[function].source else { return };
        let index = |position: &str| position.parse::<usize>().ok()?.checked_sub(1);
        for tokens in self.surface.attributes(&source.name).windows(7) {
            if let ["access", "(", _, ",", buffer, ",", length] = tokens
                && let (Some(buffer), Some(length)) = (index(buffer), index(length))
            {
                self.lengths.insert((function, buffer), (length, Evidence::Attribute));
            }
        }
        let index = |name: &str| source.parameters.iter().position(|parameter| parameter.name == name);
        for (buffer, length) in settings.functions.get(&source.name).into_iter().flat_map(|own| &own.lengths)
        {
            if let (Some(buffer), Some(length)) = (index(buffer), index(length)) {
                self.lengths.insert((function, buffer), (length, Evidence::Setting));
            }
        }
    }

    /// Whether a failed assertion only says that the caller broke the function's terms. `stack` is innermost first.
    pub fn is_precondition(&self, module: &Module, stack: &[StackFrame]) -> bool {
        let is_at_entry = |frame: &StackFrame| {
            let place = module[frame.function].body().zip(frame.location);
            place.is_some_and(|(body, place)| preconditions::is_at_entry(module, body, place))
        };
        stack.first().is_some_and(|frame| stack.len() == 1 || self.is_public(frame.function))
            && stack.iter().all(is_at_entry)
    }
}

/// Each source has its own copy of a header's `static` function, and a test calls that of `unit`.
pub fn function_in(module: &Module, name: &str, unit: usize) -> Option<FunctionId> {
    let found = module.function_named(name)?;
    let mut copies = module.function_ids().take_while(|_| module[found].is_static);
    copies.find(|&id| module[id].unit == unit && module[id].name == name).or(Some(found))
}

/// For each name of a type in the functions' signatures, its key and one such type.
fn aliases(module: &Module, own: &[FunctionId]) -> BTreeMap<String, (String, CTypeId)> {
    let types = &module.c_types;
    let sources = own.iter().filter_map(|&id| module[id].source.as_ref());
    let used = sources.flat_map(|source| source.parameters.iter().map(|it| it.ty).chain([source.returns]));
    let mut aliases = BTreeMap::new();
    for ty in used {
        let names = type_names(types, ty);
        let is_complete = record_of(types, ty).is_some_and(|record| record.is_complete);
        for name in &names {
            if is_complete || !aliases.contains_key(name) {
                aliases.insert(name.clone(), (names[names.len() - 1].clone(), ty));
            }
        }
    }
    aliases
}
