//! Works out what each public function does to the library's types.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use casesmith_cmodel::call_graph::CallGraph;
use casesmith_llvm::debug::Record;
use casesmith_llvm::{CType, CTypeId, CTypes, Definition, FunctionId, Module, SourceFunction, Symbol};
use casesmith_symex::{LibcSpec, Reach};

use super::callers::Callers;
use super::lifecycle::{Lifecycle, SELF, record_of, type_names};
use super::modes::Modes;
use super::{ApiModel, Evidence, Fact};
use crate::names;
use crate::settings::{Role, Settings};
use crate::shape::{Call, Shape};

const MOST_MAKERS: usize = 12;
/// A maker that takes a string and runs more blocks than this is taken for a parser.
const PARSER_BLOCKS: usize = 150;

/// A public function, with what it may run.
pub struct Candidate<'a> {
    pub id: FunctionId,
    pub source: &'a SourceFunction,
    given: Option<Role>,
    blocks: usize,
    allocates: bool,
    /// It calls something that the executor can only fake, or not run at all.
    reaches_outside: bool,
    /// It makes such a call itself, as `open_by_descriptor` does, and so ends the paths that start with it.
    is_cut: bool,
}

struct Maker<'a> {
    function: &'a Candidate<'a>,
    /// The parameter that it fills in, if it doesn't return the value.
    filled: Option<usize>,
    evidence: Evidence,
}

pub struct Learner<'a> {
    pub module: &'a Module,
    pub callers: &'a Callers,
    pub api: &'a mut ApiModel,
}

impl<'a> Candidate<'a> {
    /// Those that a test may call for another function's sake, each name once.
    pub fn all(module: &'a Module, graph: &CallGraph, api: &ApiModel, settings: &Settings) -> Vec<Self> {
        let mut seen = BTreeSet::new();
        let candidate = |&id: &FunctionId| {
            let (function, reach) = (&module[id], graph.reach([id]).functions);
            let given = settings.functions.get(&function.name).and_then(|own| own.role);
            let is_shunned = api.is_deprecated(&function.name) && given.is_none();
            let mut records = function
                .source
                .iter()
                .flat_map(|it| &it.parameters)
                .filter_map(|it| record_of(&module.c_types, it.ty));
            let is_variadic =
                function.variadic || records.any(|it| it.tag.as_deref() == Some("__va_list_tag"));
            if is_variadic || is_shunned || given == Some(Role::None) || !seen.insert(&function.name) {
                return None;
            }
            let undefined = || {
                let callees = reach.iter().map(|&callee| &module[callee]);
                callees.filter(|callee| matches!(callee.definition, Definition::External))
            };
            Some(Self {
                id,
                source: function.source.as_ref()?,
                given,
                is_cut: graph.named_by(Symbol::Function(id)).iter().any(|&callee| {
                    matches!(callee, Symbol::Function(id) if module[id].body().is_none()
                        && LibcSpec::of_declaration(&module[id]).is_some_and(|it| it.ends_paths() || it.is_on_descriptors()))
                }),
                blocks: reach.iter().filter_map(|&it| module[it].body()).map(|body| body.blocks.len()).sum(),
                allocates: undefined().any(|callee| names::is_allocator(&callee.name)),
                reaches_outside: undefined().any(|callee| reaches_outside(&callee.name)),
            })
        };
        api.surface.public.keys().filter_map(candidate).collect()
    }

    fn may_be(&self, role: Role) -> bool {
        self.given.is_none_or(|given| given == role)
    }

    pub fn call(&self, own: Option<usize>) -> Call {
        let argument = |index| if own == Some(index) { Shape::Name(SELF.into()) } else { Shape::Any };
        Call::new(&self.source.name, (0..self.source.parameters.len()).map(argument))
    }
}

fn reaches_outside(function: &str) -> bool {
    let is_builtin = function.starts_with("llvm.") || function.starts_with("__");
    !is_builtin
        && LibcSpec::of(function).is_none_or(|spec| matches!(spec.reach, Reach::Observes | Reach::Harms))
}

impl Learner<'_> {
    pub fn learn(&mut self, candidates: &[Candidate]) {
        self.find_untyped_handles(candidates);
        let mut found = BTreeMap::<String, Vec<Maker>>::new();
        for function in candidates.iter().filter(|function| function.may_be(Role::Maker)) {
            if let Some((key, filled, evidence)) = self.made_by(function) {
                let evidence = function.given.map_or(evidence, |_| Evidence::Setting);
                found.entry(key).or_default().push(Maker { function, filled, evidence });
            }
        }
        for makers in found.values_mut() {
            self.drop_users(makers);
        }
        found.retain(|key, makers| !self.is_left_to_callers(key, makers, candidates));
        let wired = found.extract_if(.., |key, makers| self.is_wired(key, makers, candidates));
        self.api.wired = wired.map(|(key, _)| key).collect();
        let made: BTreeSet<String> = found.keys().cloned().collect();
        for (key, makers) in found {
            let named: Vec<_> = makers.iter().map(|maker| maker.function.source.name.as_str()).collect();
            let takes_it = |it: &&Candidate| self.parameters_of(it, &key).next().is_some();
            let users = candidates.iter().filter(takes_it).map(|it| it.source.name.as_str());
            let modes = Modes::of(&named, &users.filter(|it| !named.contains(it)).collect::<Vec<_>>());
            self.add_makers(&key, makers, &made, modes);
        }
        self.find_lent_types(candidates);
        let mut ranked: Vec<_> = candidates.iter().collect();
        ranked
            .sort_by_key(|it| (it.source.parameters.len(), Reverse(self.callers.mentions(&it.source.name))));
        for function in ranked {
            self.add_user(function);
        }
    }

    fn types(&self) -> &CTypes {
        &self.module.c_types
    }

    fn key(&self, function: &Candidate, index: usize) -> Option<String> {
        self.api.key_of_parameter(self.module, function.id, index)
    }

    /// The indexes of those of a type.
    fn parameters_of(&self, function: &Candidate, key: &str) -> impl Iterator<Item = usize> {
        (0..function.source.parameters.len())
            .filter(move |&it| self.key(function, it).is_some_and(|it| it == key))
    }

    /// Where one function clears the struct, an `open` that reads it first works on what that one made. A `destroy`
    /// may clear it too.
    fn drop_users(&self, makers: &mut Vec<Maker>) {
        let only_wipes = |maker: &Maker| {
            let name = &maker.function.source.name;
            maker.filled.is_some()
                && maker.evidence == Evidence::Behaviour
                && names::is_destructor(name)
                && !names::is_starter(name)
                && maker.function.source.parameters.len() == 1
        };
        if !makers.iter().all(only_wipes) {
            makers.retain(|maker| !only_wipes(maker));
        }
        let reads_first = |maker: &Maker| {
            let fact =
                maker.filled.and_then(|index| self.api.usage.get(maker.function.id, &[index as i64, 0]));
            maker.evidence == Evidence::Name && fact.is_some_and(|fact| fact.read && !fact.is_written_first)
        };
        if makers.iter().any(|maker| maker.evidence == Evidence::Behaviour) {
            makers.retain(|maker| !reads_first(maker));
        }
    }

    /// Whether the library only ever clears it, as it may a table of callbacks, and so callers fill it in.
    fn is_left_to_callers(&self, key: &str, makers: &[Maker], candidates: &[Candidate]) -> bool {
        let only_clears = |maker: &Maker| {
            let Candidate { id, source, given, allocates, .. } = maker.function;
            let [only] = &source.parameters[..] else { return false };
            maker.filled.is_some()
                && given.is_none()
                && !allocates
                && record_of(self.types(), only.ty).is_some_and(|record| !self.api.surface.hides(record))
                && (self.api.usage.assigned(*id, 0).all(|(_, is_set)| !is_set)
                    || !self.unset_ports(key, maker, candidates).is_empty())
        };
        let others = candidates.iter().filter(|it| makers.iter().all(|maker| maker.function.id != it.id));
        let mut taken = others.flat_map(|it| self.parameters_of(it, key).map(move |index| (it, index)));
        let is_read_only = |(function, index): (&Candidate, usize)| {
            let is_const = self
                .types()
                .pointee(function.source.parameters[index].ty)
                .is_some_and(|to| self.types().is_const(to));
            let fact = self.api.usage.within(function.id, &[index as i64, 0]);
            is_const || !(fact.written || fact.escapes)
        };
        makers.iter().all(only_clears) && taken.next().is_some_and(is_read_only) && taken.all(is_read_only)
    }

    /// The offsets of the struct's callbacks and peripherals that no function of the library sets.
    fn unset_ports(&self, key: &str, maker: &Maker, candidates: &[Candidate]) -> Vec<i64> {
        let Candidate { id, source, .. } = maker.function;
        let own = maker.filled.map(|index| self.api.ports(self.module, *id, source.parameters[index].ty));
        let is_set = |offset| {
            candidates
                .iter()
                .any(|it| self.parameters_of(it, key).any(|index| self.api.usage.sets(it.id, index, offset)))
        };
        own.into_iter().flatten().map(|port| port.1).filter(|&offset| !is_set(offset)).collect()
    }

    /// Whether its makers start from what the caller has put into it, and one of them uses such a port.
    fn is_wired(&self, key: &str, makers: &[Maker], candidates: &[Candidate]) -> bool {
        let only_finishes = |maker: &Maker| {
            let Candidate { id, source, allocates, .. } = maker.function;
            let mut others =
                source.parameters.iter().enumerate().filter(|(index, _)| Some(*index) != maker.filled);
            maker.evidence == Evidence::Name
                && !allocates
                && others.all(|(_, other)| self.api.ports(self.module, *id, other.ty).is_empty())
        };
        let uses_a_port = |maker: &Maker| {
            let index = maker.filled.unwrap_or(0) as i64;
            let is_used =
                |&offset: &i64| self.api.usage.get(maker.function.id, &[index, 0, offset]).is_some();
            self.unset_ports(key, maker, candidates).iter().any(is_used)
        };
        makers.iter().all(only_finishes) && makers.iter().any(uses_a_port)
    }

    /// The structs with no maker whose pointers a function sets from one of the library's objects.
    fn find_lent_types(&mut self, candidates: &[Candidate]) {
        let types = &self.module.c_types;
        for function in candidates {
            let keys: Vec<_> =
                (0..function.source.parameters.len()).map(|it| self.key(function, it)).collect();
            if !keys.iter().flatten().any(|key| self.api.is_made(key)) {
                continue;
            }
            for (index, (key, parameter)) in keys.into_iter().zip(&function.source.parameters).enumerate() {
                let mut members =
                    record_of(types, parameter.ty).into_iter().flat_map(|record| &record.members);
                let sets_pointer = members.any(|member| {
                    types.pointee(member.ty).is_some()
                        && self.api.usage.sets(function.id, index, (member.bit_offset / 8) as i64)
                });
                if let Some(key) = key.filter(|key| sets_pointer && !self.api.is_made(key)) {
                    let claim = format!("points a `{key}` into memory of its own");
                    self.api
                        .facts
                        .entry(function.id)
                        .or_default()
                        .push(Fact::new(claim, Evidence::Behaviour));
                    self.api.lent.insert(key);
                }
            }
        }
    }

    fn tell(&mut self, function: FunctionId, verb: &str, key: &str, evidence: Evidence) -> &mut Lifecycle {
        self.api.facts.entry(function).or_default().push(Fact::new(format!("{verb} `{key}`"), evidence));
        self.api.lifecycle_mut(key)
    }

    /// A `void *` is a handle if the code takes it for a private struct, or a function is named for giving one.
    fn find_untyped_handles(&mut self, candidates: &[Candidate]) {
        let types = &self.module.c_types;
        let givers: Vec<_> = candidates.iter().filter(|it| is_untyped(types, it.source.returns)).collect();
        for function in candidates {
            for (index, parameter) in function.source.parameters.iter().enumerate() {
                if !is_untyped(types, parameter.ty) {
                    continue;
                }
                let view =
                    self.api.usage.get(function.id, &[index as i64, 0]).and_then(|fact| fact.viewed_as);
                let key = view.and_then(|view| type_names(types, view).pop());
                let by_view = givers.iter().filter(|giver| {
                    let locals = self.module[giver.id].body().into_iter().flat_map(|body| &body.variables);
                    let mut own = locals.filter(|(_, local)| !giver.source.parameters.contains(local));
                    key.is_some()
                        && giver.allocates
                        && own.any(|(_, it)| type_names(types, it.ty).pop() == key)
                });
                let by_name = givers.iter().filter(|giver| {
                    names::has_word(&giver.source.name, &[&parameter.name])
                        && giver.source.parameters.first().is_some_and(|it| record_of(types, it.ty).is_some())
                });
                let named = format!("void *{}", parameter.name);
                let found = by_view.map(|giver| (giver, key.clone().unwrap_or_default()));
                for (giver, key) in found.chain(by_name.map(|giver| (giver, named.clone()))) {
                    let key =
                        self.api.untyped.entry((giver.source.name.clone(), None)).or_insert(key).clone();
                    self.api.untyped.entry((function.source.name.clone(), Some(index))).or_insert(key);
                }
            }
        }
    }

    /// The type that a function makes from nothing of that type, and the parameter through which it does so.
    fn made_by(&self, function: &Candidate) -> Option<(String, Option<usize>, Evidence)> {
        let (types, source) = (self.types(), function.source);
        let keys: Vec<_> = (0..source.parameters.len()).map(|index| self.key(function, index)).collect();
        let is_named = names::is_initialiser(&source.name) || function.given.is_some();
        let filled = source.parameters.iter().enumerate().find_map(|(index, parameter)| {
            let (target, fact) =
                (types.pointee(parameter.ty)?, self.api.usage.get(function.id, &[index as i64, 0])?);
            let is_handle = types.pointee(target).is_some();
            let key = type_names(types, if is_handle { target } else { parameter.ty }).pop()?;
            let is_shown = if is_handle {
                function.allocates && !fact.read
            } else {
                fact.cleared >= types.size_of(target).max(1) && !self.needs_no_maker(parameter.ty)
            };
            // Nothing can fill in a type whose size it doesn't know.
            let is_told = is_named && (is_handle || index == 0 && types.size_of(target) > 0);
            let others = keys.iter().filter(|other| other.as_ref() == Some(&key)).count();
            (fact.written && (is_shown || is_told) && others == usize::from(!is_handle)).then_some((
                key,
                Some(index),
                if is_shown { Evidence::Behaviour } else { Evidence::Name },
            ))
        });
        let returned = || {
            types.pointee(source.returns)?;
            let key = self.api.key_of_result(self.module, function.id)?;
            (!self.needs_no_maker(source.returns) && !keys.contains(&Some(key.clone()))).then_some((
                key,
                None,
                Evidence::Declaration,
            ))
        };
        returned().or(filled)
    }

    /// Whether any values make a sound one: callers see all of it, and it holds only numbers and forward links.
    fn needs_no_maker(&self, ty: CTypeId) -> bool {
        let types = self.types();
        let Some(record) = record_of(types, ty) else { return false };
        let key = type_names(types, ty).pop();
        // It is only the head of larger structs if the code reaches past its end, and not as into an array.
        let is_head = self.api.surface.public.keys().any(|&id| {
            let first = self.module[id].source.as_ref().and_then(|source| source.parameters.first());
            let fact = self.api.usage.get(id, &[0, 0]).unwrap_or_default();
            fact.extent > record.size
                && fact.stride == 0
                && first.is_some_and(|it| type_names(types, it.ty).pop() == key)
        });
        let mut taken =
            self.module.functions.iter().filter_map(|it| it.source.as_ref()).flat_map(|it| &it.parameters);
        let is_opaque =
            |ty| record_of(types, ty).is_some_and(|seen| !seen.is_complete && seen.tag == record.tag);
        is_plain(types, record)
            && !taken.any(|parameter| is_opaque(parameter.ty))
            && !self.api.surface.hides(record)
            && !is_head
    }

    /// The parser, if there is one, and then the rest from the simplest up.
    fn add_makers(&mut self, key: &str, mut makers: Vec<Maker>, made: &BTreeSet<String>, modes: Modes) {
        for maker in &makers {
            self.api.filled.extend(maker.filled.map(|index| (maker.function.source.name.clone(), index)));
        }
        let needs_another = |maker: &Maker| {
            let others =
                (0..maker.function.source.parameters.len()).filter(|&index| Some(index) != maker.filled);
            others.filter_map(|index| self.key(maker.function, index)).any(|key| made.contains(&key))
        };
        // What only hands out a part of another object is the last resort.
        let is_lender =
            |maker: &Maker| needs_another(maker) && !maker.function.allocates && maker.filled.is_none();
        if !makers.iter().all(is_lender) {
            makers.retain(|maker| !is_lender(maker));
        }
        let told: Vec<_> = makers.iter().map(|maker| (maker.function.id, maker.evidence)).collect();
        if !makers.iter().all(|maker| maker.function.is_cut) {
            makers.retain(|maker| !maker.function.is_cut);
        }
        makers.sort_by_key(|maker| {
            let Candidate { reaches_outside, allocates, source, blocks, .. } = maker.function;
            let takes_hooks = source.parameters.iter().any(|it| has_allocator(self.types(), it.ty));
            (
                needs_another(maker),
                takes_hooks,
                *reaches_outside,
                !allocates,
                source.parameters.len(),
                *blocks,
            )
        });
        // However large it is, a use's first maker is the one that its functions need.
        let mut firsts = BTreeMap::new();
        for Maker { function, .. } in &makers {
            firsts.entry(modes.of_function(&function.source.name)).or_insert(function.id);
        }
        let is_needed =
            |maker: &Maker| firsts.iter().any(|(mode, id)| mode.is_some() && *id == maker.function.id);
        let is_parser = |maker: &Maker| {
            let first = maker.function.source.parameters.first().and_then(|it| self.types().pointee(it.ty));
            let fact = self.api.usage.get(maker.function.id, &[0, 0]).unwrap_or_default();
            let takes_text = first.is_some_and(|to| self.types().is_character(to)) && !fact.is_path;
            takes_text
                && maker.function.blocks > PARSER_BLOCKS
                && !names::has_word(&maker.function.source.name, &["file", "open"])
        };
        let parser = (0..makers.len()).filter(|&index| is_parser(&makers[index]));
        let parser = parser.min_by_key(|&index| Reverse(makers[index].function.blocks / PARSER_BLOCKS));
        if let Some(parser) = parser {
            // Its variants with more options would make nothing new.
            let parser = makers.remove(parser);
            let most_blocks = PARSER_BLOCKS.max(parser.function.blocks / 2);
            makers.retain(|maker| maker.function.blocks <= most_blocks || is_needed(maker));
            makers.insert(0, parser);
        }
        for (function, evidence) in told {
            self.tell(function, "makes", key, evidence);
        }
        let lifecycle = self.api.lifecycle_mut(key);
        let kept =
            makers.iter().enumerate().filter(|(index, maker)| *index < MOST_MAKERS || is_needed(maker));
        lifecycle.makers = kept.map(|(_, it)| it.function.call(it.filled)).collect();
        lifecycle.modes = modes;
        lifecycle.starts_with_parser = parser.is_some() && makers.len() > 1;
    }

    /// Records what a function does to its first parameter, and to any other that it may free.
    fn add_user(&mut self, function: &Candidate) {
        let (types, source, id) = (&self.module.c_types, function.source, function.id);
        let Some((first, others)) = source.parameters.split_first() else { return };
        let Some(target) = types.pointee(first.ty).filter(|_| !self.api.fills(&source.name, 0)) else {
            return;
        };
        let own = self.api.usage.get(id, &[0, 0]).unwrap_or_default();
        let whole = self.api.usage.within(id, &[0, 0]);
        let evidence = |found| function.given.map_or(found, |_| Evidence::Setting);
        let is_told = |role| function.given == Some(role);
        let is_named = names::is_destructor(&source.name);
        let is_report = |to| !types.is_const(to) && types.size_of(to) > 0;
        let only_reports = others.iter().all(|other| types.pointee(other.ty).is_some_and(is_report));
        let moves =
            own.freed && self.api.key_of_result(self.module, id) == self.key(function, 0) && !is_named;
        let wipes = own.cleared >= types.size_of(target).max(1);
        let is_destructor = (own.freed && !moves && (others.is_empty() || is_named)
            || is_named && (whole.freed || whole.escapes || wipes))
            && only_reports;
        if function.may_be(Role::Destructor) && is_destructor || is_told(Role::Destructor) {
            let key = self.key(function, 0).unwrap_or_else(|| types.spell(types.unqualified(first.ty)));
            let found = if own.freed { Evidence::Behaviour } else { Evidence::Name };
            return self.tell(id, "frees", &key, evidence(found)).destructors.push(id);
        }
        let Some(key) = self.key(function, 0).filter(|key| self.api.is_made(key)) else { return };
        let is_pure = self.api.surface.attributes(&source.name).contains(&"pure");
        let is_unchanged = types.is_const(target) || is_pure || !whole.written && !whole.freed;
        if function.may_be(Role::Observer) && is_unchanged && self.can_observe(function)
            || is_told(Role::Observer)
        {
            let found = match (is_pure, types.is_const(target)) {
                (true, _) => Evidence::Attribute,
                (_, true) => Evidence::Declaration,
                _ => Evidence::Behaviour,
            };
            self.tell(id, "observes", &key, evidence(found)).observers.push(id);
        } else if function.may_be(Role::Changer) && !is_unchanged || is_told(Role::Changer) {
            self.api.changers.insert(source.name.clone());
            let adders = &mut self.tell(id, "changes", &key, evidence(Evidence::Behaviour)).adders;
            if names::is_adder(&source.name) || is_told(Role::Changer) {
                adders.push(function.call(Some(0)));
            }
            for index in 1..source.parameters.len() {
                let fact = self.api.usage.get(id, &[index as i64, 0]).unwrap_or_default();
                if fact.freed && self.key(function, index).is_some_and(|key| self.api.is_made(&key)) {
                    let claim = format!("may take over `{}`", source.parameters[index].name);
                    self.api.facts.entry(id).or_default().push(Fact::new(claim, Evidence::Behaviour));
                }
            }
        }
    }

    /// It gives a number, a text or a part, and takes at most an index, a key or flags.
    fn can_observe(&self, function: &Candidate) -> bool {
        let (types, source) = (self.types(), function.source);
        let is_number = |ty| matches!(types.bare(ty), CType::Basic { .. } | CType::Enum(_));
        let is_text = |ty| types.pointee(ty).is_some_and(|to| types.is_character(to));
        let is_part = self.api.key_of_result(self.module, function.id).is_some() && !function.allocates;
        let takes_little = match &source.parameters[1..] {
            [] => true,
            [only] => {
                is_number(only.ty)
                    || is_text(only.ty) && types.pointee(only.ty).is_some_and(|to| types.is_const(to))
            }
            _ => false,
        };
        (is_number(source.returns) && !function.reaches_outside || is_text(source.returns) || is_part)
            && takes_little
    }
}

fn is_untyped(types: &CTypes, ty: CTypeId) -> bool {
    types.pointee(ty).is_some_and(|to| matches!(types.bare(to), CType::Void))
        && type_names(types, ty).is_empty()
}

/// Whether it is, or points to, a struct with a function for allocating. A fake of that is a poor one.
fn has_allocator(types: &CTypes, ty: CTypeId) -> bool {
    record_of(types, ty).into_iter().flat_map(|record| &record.members).any(|member| {
        names::is_allocation(&member.name)
            && types.pointee(member.ty).is_some_and(|to| matches!(types.bare(to), CType::Function { .. }))
    })
}

fn is_plain(types: &CTypes, record: &Record) -> bool {
    record.is_complete
        && record.members.iter().all(|member| match types.bare(member.ty) {
            CType::Basic { .. } | CType::Enum(_) => true,
            CType::Pointer(to) => {
                matches!(types.bare(*to), CType::Record(other) if other == record)
                    && !names::is_previous(&member.name)
                    && !names::is_parent(&member.name)
            }
            _ => false,
        })
}
