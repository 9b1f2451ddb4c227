//! Gives every function and global an id, and binds each text's names as a linker would.

use rustc_hash::FxHashMap;

use super::cursor::unescape_name;
use super::outline::{Item, Kind, Linkage, Outline};
use crate::{Definition, Function, FunctionId, Global, GlobalId, Module, Symbol, TypeId};

#[derive(Default)]
pub struct Bindings<'a> {
    pub names: FxHashMap<&'a str, Symbol>,
    /// The items of this text that the module keeps.
    pub owned: Vec<(Symbol, &'a Item<'a>)>,
}

pub fn bind<'a>(outlines: &'a [Outline<'a>], module: &mut Module) -> Vec<Bindings<'a>> {
    let items = outlines
        .iter()
        .enumerate()
        .flat_map(|(unit, outline)| outline.items.iter().map(move |item| (unit, item)));
    let mut items: Vec<_> = items.filter(|(_, item)| !item.name.starts_with("llvm.dbg.")).collect();
    items.sort_by_key(|(_, item)| {
        (
            item.linkage == Linkage::Declared,
            matches!(item.kind, Kind::AliasOf(_)),
            item.linkage == Linkage::Weak,
        )
    });

    let mut bindings: Vec<_> = outlines.iter().map(|_| Bindings::default()).collect();
    let mut public = FxHashMap::default();
    for (unit, item) in items {
        let bound = &mut bindings[unit];
        let symbol = match (public.get(item.name), item.linkage, item.kind) {
            (Some(&earlier), Linkage::Weak | Linkage::Declared, _) => earlier,
            (_, _, Kind::AliasOf(target)) if bound.names.contains_key(target) => bound.names[target],
            _ => {
                let symbol = declare(item, unit, module);
                bound.owned.push((symbol, item));
                symbol
            }
        };
        if let (Kind::AliasOf(_), Symbol::Function(function)) = (item.kind, symbol) {
            module.aliases.push((unescape_name(item.name), function));
        }
        let is_weak = match symbol {
            Symbol::Function(id) => &mut module.functions[id.index()].is_weak,
            Symbol::Global(id) => &mut module.globals[id.index()].is_weak,
        };
        *is_weak &= item.is_weak_declaration();
        bound.names.insert(item.name, symbol);
        if item.linkage != Linkage::Internal {
            public.entry(item.name).or_insert(symbol);
        }
    }
    bindings
}

/// Adds an entry that knows only its name. Reading the item fills in the rest.
fn declare(item: &Item, unit: usize, module: &mut Module) -> Symbol {
    let (name, is_static) = (unescape_name(item.module_name), item.linkage == Linkage::Internal);
    if item.kind == Kind::Function {
        module.functions.push(Function {
            name,
            is_static,
            is_weak: item.is_weak_declaration(),
            unit,
            returns: TypeId::VOID,
            parameters: Vec::new(),
            variadic: false,
            no_return: false,
            definition: Definition::External,
            source: None,
        });
        return Symbol::Function(FunctionId(module.functions.len() as u32 - 1));
    }
    module.globals.push(Global {
        name,
        is_static,
        is_weak: item.is_weak_declaration(),
        is_thread_local: item.is_thread_local(),
        is_constant: false,
        unit,
        ty: TypeId::VOID,
        align: 1,
        initializer: None,
        unreadable: None,
        variable: None,
        is_local: false,
    });
    Symbol::Global(GlobalId(module.globals.len() as u32 - 1))
}
