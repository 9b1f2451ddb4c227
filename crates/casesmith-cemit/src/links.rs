//! Which sources a test file must include, and which names they leave undefined.

use std::collections::BTreeSet;

use casesmith_cmodel::call_graph::CallGraph;
use casesmith_llvm::{Definition, GlobalId, Module, Symbol};

/// The sources that link into a program with one of them, and what those refer to and don't define.
pub struct Links {
    pub units: BTreeSet<usize>,
    pub undefined: BTreeSet<Symbol>,
}

impl Links {
    pub fn from(module: &Module, graph: &CallGraph, roots: impl IntoIterator<Item = usize>) -> Self {
        let mut links = Self { units: BTreeSet::new(), undefined: BTreeSet::new() };
        let mut pending: Vec<usize> = roots.into_iter().collect();
        while let Some(unit) = pending.pop() {
            if !links.units.insert(unit) {
                continue;
            }
            for symbol in references(module, graph, unit) {
                match defining_unit(module, symbol) {
                    Some(other) => pending.push(other),
                    None => _ = links.undefined.insert(symbol),
                }
            }
        }
        links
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

fn references(module: &Module, graph: &CallGraph, unit: usize) -> BTreeSet<Symbol> {
    let own = || symbols(module).filter(|&symbol| defining_unit(module, symbol) == Some(unit));
    let is_unreadable = |symbol| matches!(symbol, Symbol::Function(id) if matches!(module[id].definition, Definition::Unreadable(_)));
    // Code that can't be read could refer to anything.
    if own().any(is_unreadable) {
        return symbols(module).collect();
    }
    own().flat_map(|symbol| graph.named_by(symbol)).copied().collect()
}
