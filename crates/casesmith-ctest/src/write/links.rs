//! Which sources a test file must include, and which names they leave undefined.

use std::collections::BTreeSet;

use casesmith_llvm::{Constant, Definition, GlobalId, Module, Op, Operand, Symbol, Terminator, Value};

/// The sources that link into a program with one of them, and what those refer to and don't define.
pub struct Links {
    pub units: BTreeSet<usize>,
    pub undefined: BTreeSet<Symbol>,
}

impl Links {
    pub fn from(module: &Module, roots: impl IntoIterator<Item = usize>) -> Self {
        let mut links = Self { units: BTreeSet::new(), undefined: BTreeSet::new() };
        let mut pending: Vec<usize> = roots.into_iter().collect();
        while let Some(unit) = pending.pop() {
            if !links.units.insert(unit) {
                continue;
            }
            for symbol in references(module, unit) {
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

fn references(module: &Module, unit: usize) -> BTreeSet<Symbol> {
    let mut found = BTreeSet::new();
    for function in module.functions.iter().filter(|function| function.unit == unit) {
        match &function.definition {
            Definition::Body(body) => body.instructions().for_each(|next| in_operation(&next.op, &mut found)),
            // It could refer to anything.
            Definition::Unreadable(_) => return symbols(module).collect(),
            Definition::External => {}
        }
    }
    let globals = module.globals.iter().filter(|global| global.unit == unit);
    globals.filter_map(|global| global.initializer.as_ref()).for_each(|value| in_constant(value, &mut found));
    found
}

fn in_operation(op: &Op, found: &mut BTreeSet<Symbol>) {
    let operands: Vec<&Operand> = match op {
        Op::Binary { left, right, .. } | Op::IntCompare { left, right, .. } => vec![left, right],
        Op::Select { condition, if_true, if_false } => vec![condition, if_true, if_false],
        Op::Phi(choices) => choices.iter().map(|choice| &choice.1).collect(),
        Op::Cast { value, .. }
        | Op::InsertValue { value, .. }
        | Op::Terminator(Terminator::Return(Some(value))) => {
            vec![value]
        }
        Op::Load { pointer } | Op::Offset { base: pointer, .. } => vec![pointer],
        Op::Store { value, pointer }
        | Op::AtomicUpdate { pointer, value, .. }
        | Op::CompareExchange { pointer, replacement: value, .. } => vec![value, pointer],
        Op::Call(call) => {
            call.arguments.iter().map(|argument| &argument.operand).chain([&call.callee]).collect()
        }
        Op::InlineAssembly { arguments, .. } => arguments.iter().collect(),
        // The rest take no address.
        _ => Vec::new(),
    };
    for operand in operands {
        in_operand(operand, found);
    }
}

fn in_operand(operand: &Operand, found: &mut BTreeSet<Symbol>) {
    if let Value::Constant(constant) = &operand.value {
        in_constant(constant, found);
    }
}

fn in_constant(constant: &Constant, found: &mut BTreeSet<Symbol>) {
    match constant {
        Constant::Address { symbol, .. } => _ = found.insert(*symbol),
        Constant::Aggregate(parts) => parts.iter().for_each(|part| in_operand(part, found)),
        Constant::Expression(op) => in_operation(op, found),
        _ => {}
    }
}
