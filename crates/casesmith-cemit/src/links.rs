//! Which sources a test program is made of, and which names they leave undefined.

use std::collections::{BTreeMap, BTreeSet};

use casesmith_cmodel::call_graph::CallGraph;
use casesmith_llvm::{Definition, Global, GlobalId, Module, Symbol};

use crate::Sources;

pub struct Links {
    /// The unit that the test file includes.
    pub own: usize,
    /// The file includes only public headers, and links that unit as it does the others.
    pub is_apart: bool,
    /// That one, and those that are linked with it.
    pub units: BTreeSet<usize>,
    /// What they refer to and don't define, by name.
    pub undefined: BTreeMap<String, Symbol>,
}

impl Links {
    /// `named` are the units whose functions and variables the tests name.
    pub fn new(sources: &Sources, own: usize, named: impl Iterator<Item = usize>) -> Self {
        let module = sources.module;
        let mut links = Self { own, is_apart: false, units: BTreeSet::new(), undefined: BTreeMap::new() };
        let mut pending: Vec<usize> = named.chain([own]).collect();
        while let Some(unit) = pending.pop() {
            if !links.units.insert(unit) {
                continue;
            }
            for &symbol in &sources.referenced[unit] {
                // The units after the sources hold the executor's own code, such as its C library.
                match defining_unit(module, symbol).filter(|&other| other < sources.files.len()) {
                    Some(other) => pending.push(other),
                    None => _ = links.undefined.insert(name(module, symbol).to_owned(), symbol),
                }
            }
        }
        links
    }

    pub fn others(&self) -> impl Iterator<Item = usize> {
        self.units.iter().copied().filter(|&unit| self.is_apart || unit != self.own)
    }

    pub fn lacks(&self, name: &str) -> bool {
        self.undefined.contains_key(name)
    }
}

pub fn symbols(module: &Module) -> impl Iterator<Item = Symbol> {
    let globals = (0..module.globals.len() as u32).map(|index| Symbol::Global(GlobalId(index)));
    module.function_ids().map(Symbol::Function).chain(globals)
}

/// Its name in C.
pub fn name(module: &Module, symbol: Symbol) -> &str {
    match symbol {
        Symbol::Function(id) => module[id].source.as_ref().map_or(&module[id].name, |source| &source.name),
        Symbol::Global(id) => &module[id].name,
    }
}

pub fn defining_unit(module: &Module, symbol: Symbol) -> Option<usize> {
    match symbol {
        Symbol::Function(id) => {
            (!matches!(module[id].definition, Definition::External)).then_some(module[id].unit)
        }
        Symbol::Global(id) => {
            (module[id].initializer.is_some() || module[id].unreadable.is_some()).then_some(module[id].unit)
        }
    }
}

pub fn is_public(module: &Module, symbol: Symbol) -> bool {
    match symbol {
        Symbol::Function(id) => !module[id].is_static,
        Symbol::Global(id) => !module[id].is_static,
    }
}

pub fn is_weak(module: &Module, symbol: Symbol) -> bool {
    match symbol {
        Symbol::Function(id) => module[id].is_weak,
        Symbol::Global(id) => module[id].is_weak,
    }
}

/// What a definition of the variable must start with.
pub fn storage(global: &Global) -> &'static str {
    if global.is_thread_local { "__thread " } else { "" }
}

pub fn references(sources: &Sources, graph: &CallGraph, unit: usize) -> BTreeSet<Symbol> {
    let (module, own) = (sources.module, &sources.defined[unit]);
    let mut found: BTreeSet<Symbol> =
        own.iter().flat_map(|&symbol| graph.named_by(symbol)).copied().collect();
    let is_unreadable = |symbol: &Symbol| match *symbol {
        Symbol::Function(id) => matches!(module[id].definition, Definition::Unreadable(_)),
        Symbol::Global(id) => module[id].unreadable.is_some(),
    };
    // Code that can't be read could refer to anything that its source names or was the first to declare.
    if own.iter().any(is_unreadable) {
        let first_unit = |symbol| match symbol {
            Symbol::Function(id) => module[id].unit,
            Symbol::Global(id) => module[id].unit,
        };
        let is_known = |symbol| first_unit(symbol) == unit || sources.mentions(unit, name(module, symbol));
        found.extend(symbols(module).filter(|&symbol| is_public(module, symbol) && is_known(symbol)));
    }
    found
}
