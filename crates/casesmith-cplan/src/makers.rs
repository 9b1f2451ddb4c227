//! Finds the library's own ways to make a value of one of its types.

use std::collections::{BTreeMap, BTreeSet};

use casesmith_cmodel::call_graph::CallGraph;
use casesmith_llvm::debug::Record;
use casesmith_llvm::{CType, CTypeId, CTypes, FunctionId, Module, SourceFunction, Symbol};
use casesmith_symex::LibcSpec;

use super::usage::Usage;
use super::{Making, names};
use crate::settings::Settings;
use crate::shape::{Call, Shape, Statement};

/// Stands for the value being made, in a call that fills one in.
pub const SELF: &str = "self";
/// The maker of a `FILE`.
pub const TEMPORARY_FILE: &str = "tmpfile";
const MOST_PER_TYPE: usize = 12;
/// A maker that takes a string and runs more blocks than this is taken for a parser.
const PARSER_BLOCKS: usize = 150;

#[derive(Clone, Default)]
pub struct Makers {
    /// The most general comes first.
    pub calls: Vec<Call>,
    pub free: Option<Call>,
    /// The calls that put something into one, the simplest first.
    pub adders: Vec<Call>,
    /// The settings name them, so no other way is tried.
    pub are_given: bool,
    /// The first has so many paths that it would drown those of the function under test.
    starts_with_parser: bool,
}

impl Makers {
    pub fn simple(&self) -> &[Call] {
        &self.calls[usize::from(self.starts_with_parser)..]
    }

    pub fn choose(&self, making: Making, parameter: &str, function: &str) -> &Call {
        let index = match making {
            Making::Simple(index) => index,
            Making::Filled { .. } => 0,
            Making::General | Making::ByHand => return &self.calls[0],
        };
        // `json_new_array` suits a parameter called `array`, and failing that `json_array_size`.
        let suiting = |name| {
            self.simple()
                .iter()
                .position(|call| !self.are_given && names::ends_with_word_of(&call.function, name))
        };
        let first = suiting(parameter).or_else(|| suiting(function)).unwrap_or(0);
        &self.simple()[(first + index) % self.simple().len()]
    }
}

pub struct Catalogue {
    by_name: BTreeMap<String, Makers>,
}

/// The names of the type that this one is or points to, from the outermost typedef to `struct tag`.
/// A pointer to anything but a record counts only under a typedef, as a handle.
pub fn type_names(types: &CTypes, ty: CTypeId) -> Vec<String> {
    let pointee = types.pointee(ty);
    let record = pointee.filter(|&to| matches!(types.bare(to), CType::Record(_)));
    if !matches!(types.bare(ty), CType::Record(_) | CType::Pointer(_))
        || pointee.is_some_and(|to| matches!(types.bare(to), CType::Function { .. }))
    {
        return Vec::new();
    }
    let layers = types.layers(ty).chain(record.into_iter().flat_map(|record| types.layers(record)));
    let named = layers.filter(|&layer| {
        matches!(types[layer], CType::Typedef { .. } | CType::Record(Record { tag: Some(_), .. }))
    });
    named.map(|layer| types.spell(layer)).collect()
}

fn ends_paths(module: &Module, callee: Symbol) -> bool {
    matches!(callee, Symbol::Function(id) if module[id].body().is_none()
        && LibcSpec::of_declaration(&module[id]).is_some_and(LibcSpec::ends_paths))
}

impl Catalogue {
    pub fn new(
        module: &Module,
        candidates: &[FunctionId],
        graph: &CallGraph,
        usage: &Usage,
        settings: &Settings,
    ) -> Self {
        let opaque = opaque_types(module);
        let (mut found, mut last_resorts) = (BTreeMap::<String, Vec<_>>::new(), BTreeMap::new());
        for &id in candidates {
            let Some(source) = module[id].source.as_ref().filter(|_| !module[id].variadic) else { continue };
            let Some((made, own_parameter)) = made_type(&module.c_types, source, &opaque, |route| {
                usage.get(id, route).is_some_and(|fact| fact.written)
            }) else {
                continue;
            };
            let arguments = (0..source.parameters.len()).map(|index| {
                if own_parameter == Some(index) { Shape::Name(SELF.into()) } else { Shape::Any }
            });
            let call = Call { function: module[id].name.clone(), arguments: arguments.collect() };
            let size: usize = graph
                .reach([id])
                .functions
                .iter()
                .filter_map(|&callee| module[callee].body())
                .map(|body| body.blocks.len())
                .sum();
            let takes_one_string = matches!(&source.parameters[..], [only] if module.c_types.pointee(only.ty).is_some_and(|to| module.c_types.is_character(to)));
            // A maker such as `open_by_descriptor` ends the paths that start with it.
            let is_cut =
                graph.named_by(Symbol::Function(id)).iter().any(|&callee| ends_paths(module, callee));
            if is_cut { &mut last_resorts } else { &mut found }.entry(made).or_default().push((
                call,
                takes_one_string,
                size,
            ));
        }
        for (made, calls) in last_resorts {
            found.entry(made).or_insert(calls);
        }
        let mut by_name: BTreeMap<_, _> =
            found.into_iter().map(|(name, calls)| (name, rank(calls))).collect();
        for (made, adder) in adders(module, candidates) {
            if let Some(makers) = by_name.get_mut(&made) {
                makers.adders.push(adder);
            }
        }
        let (calls, free) =
            (vec![Call::new(TEMPORARY_FILE, [])], Some(Call::new("fclose", [Shape::Name(SELF.into())])));
        by_name.insert("FILE".into(), Makers { calls, free, are_given: true, ..Makers::default() });
        for (name, given) in &settings.types {
            let call = |statement: &Statement| statement.call.clone();
            let calls = given.make.0.iter().map(|make| call(&make.0)).collect();
            by_name.insert(
                name.clone(),
                Makers {
                    calls,
                    free: given.free.as_ref().map(|free| call(&free.0)),
                    are_given: true,
                    ..Makers::default()
                },
            );
        }
        Self { by_name }
    }

    pub fn of(&self, types: &CTypes, ty: CTypeId) -> Option<&Makers> {
        let names = type_names(types, ty);
        let found = names.iter().filter_map(|name| self.by_name.get(name));
        found.min_by_key(|makers| !makers.are_given).filter(|makers| !makers.calls.is_empty())
    }
}

/// The types that some function takes without knowing their members, so that only a maker can give it one.
fn opaque_types(module: &Module) -> BTreeSet<String> {
    let types = &module.c_types;
    let sources = module.functions.iter().filter_map(|function| function.source.as_ref());
    let taken = sources.flat_map(|source| &source.parameters).map(|parameter| parameter.ty);
    let is_opaque = |ty: &CTypeId| {
        types
            .pointee(*ty)
            .is_some_and(|to| matches!(types.bare(to), CType::Record(record) if !record.is_complete))
    };
    taken.filter(is_opaque).filter_map(|ty| type_names(types, ty).pop()).collect()
}

/// Each function that by its name adds to its first parameter, with that parameter's type.
fn adders(module: &Module, candidates: &[FunctionId]) -> Vec<(String, Call)> {
    let adder = |&id: &FunctionId| {
        let source = module[id]
            .source
            .as_ref()
            .filter(|source| names::is_adder(&source.name) && !module[id].variadic)?;
        let (first, others) = source.parameters.split_first()?;
        let made = type_names(&module.c_types, first.ty).pop();
        let is_changed = module.c_types.pointee(first.ty).is_some_and(|to| !module.c_types.is_const(to));
        let arguments = [Shape::Name(SELF.into())].into_iter().chain(others.iter().map(|_| Shape::Any));
        Some((made.filter(|_| is_changed)?, Call::new(&module[id].name, arguments)))
    };
    let mut adders: Vec<_> = candidates.iter().filter_map(adder).collect();
    adders.sort_by_key(|(_, call)| call.arguments.len());
    adders
}

/// The parser, if there is one, and then the rest from the simplest up.
fn rank(mut calls: Vec<(Call, bool, usize)>) -> Makers {
    calls.sort_by_key(|(call, _, size)| (call.arguments.len(), *size));
    let parser = (0..calls.len()).rev().filter(|&index| calls[index].1).max_by_key(|&index| calls[index].2);
    let with_inputs = || calls.iter().position(|(call, ..)| call.arguments.contains(&Shape::Any));
    if let Some(general) = parser.or_else(with_inputs) {
        calls[..=general].rotate_right(1);
    }
    let starts_with_parser = parser.is_some() && calls[0].2 > PARSER_BLOCKS;
    // Its variants with more options would make nothing new.
    let is_wanted = |index: usize, size: usize| index == 0 || !starts_with_parser || size <= PARSER_BLOCKS;
    let calls = calls.into_iter().enumerate().filter(|(index, (.., size))| is_wanted(*index, *size));
    let calls: Vec<_> = calls.take(MOST_PER_TYPE).map(|(_, (call, ..))| call).collect();
    Makers { starts_with_parser: starts_with_parser && calls.len() > 1, calls, ..Makers::default() }
}

/// The type that a function makes from nothing of that type, and the parameter through which it does so.
fn made_type(
    types: &CTypes,
    source: &SourceFunction,
    opaque: &BTreeSet<String>,
    is_written: impl Fn(&[i64]) -> bool,
) -> Option<(String, Option<usize>)> {
    let key = |ty| type_names(types, ty).pop();
    let is_simple = |ty| {
        let innermost = std::iter::successors(Some(ty), |&ty| types.pointee(ty));
        innermost.take(3).all(|ty| key(ty).is_none())
    };
    let mut others = source.parameters.iter().enumerate().filter(|(_, parameter)| !is_simple(parameter.ty));
    match (others.next(), others.next()) {
        (None, _) => {
            let is_plain = matches!(types.bare(types.pointee(source.returns)?), CType::Record(record) if is_plain(types, record));
            Some((key(source.returns).filter(|name| !is_plain || opaque.contains(name))?, None))
        }
        (Some((index, parameter)), None)
            if names::is_initialiser(&source.name) && is_written(&[index as i64, 0]) =>
        {
            let target = types.pointee(parameter.ty)?;
            let is_handle = types.pointee(target).is_some();
            // Nothing can fill in a type whose size it doesn't know.
            (is_handle || (index == 0 && types.size_of(target) > 0))
                .then_some((key(if is_handle { target } else { parameter.ty })?, Some(index)))
        }
        _ => None,
    }
}

/// Whether any values make a sound one: it holds only numbers, and links forward to its own kind.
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
