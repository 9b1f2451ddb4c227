//! Which functions may call which.

use std::collections::BTreeSet;

use casesmith_llvm::{Body, Constant, FunctionId, GlobalId, Module, Operand, Symbol, Value};

/// A function that names another, directly or through a global's initialiser, is taken to call it.
pub struct CallGraph {
    of_functions: Vec<Vec<Symbol>>,
    of_globals: Vec<Vec<Symbol>>,
}

/// What some functions can get to, themselves included.
#[derive(Default)]
pub struct Reach {
    /// Callees come before their callers, except in cycles.
    pub functions: Vec<FunctionId>,
    pub globals: Vec<GlobalId>,
}

impl CallGraph {
    pub fn of(module: &Module) -> Self {
        let of_functions = module.functions.iter().map(|function| {
            let instructions = function.body().into_iter().flat_map(Body::instructions);
            distinct(
                instructions.flat_map(|instruction| instruction.op.operands()).flat_map(Operand::symbols),
            )
        });
        let of_globals = module
            .globals
            .iter()
            .map(|global| distinct(global.initializer.iter().flat_map(Constant::symbols)));
        Self { of_functions: of_functions.collect(), of_globals: of_globals.collect() }
    }

    pub fn reach(&self, roots: impl IntoIterator<Item = FunctionId>) -> Reach {
        let (mut reach, mut seen) = (Reach::default(), BTreeSet::new());
        let mut stack: Vec<_> = roots.into_iter().map(|root| (Symbol::Function(root), false)).collect();
        while let Some((symbol, is_done)) = stack.pop() {
            match symbol {
                Symbol::Function(id) if is_done => reach.functions.push(id),
                Symbol::Global(id) if is_done => reach.globals.push(id),
                _ if seen.insert(symbol) => {
                    stack.push((symbol, true));
                    stack.extend(self.named_by(symbol).iter().map(|&next| (next, false)));
                }
                _ => {}
            }
        }
        reach
    }

    pub fn named_by(&self, symbol: Symbol) -> &[Symbol] {
        match symbol {
            Symbol::Function(id) => &self.of_functions[id.index()],
            Symbol::Global(id) => &self.of_globals[id.index()],
        }
    }
}

/// The function or global whose address this is.
pub fn symbol_of(operand: &Operand) -> Option<Symbol> {
    match operand.value {
        Value::Constant(Constant::Address { symbol, .. }) => Some(symbol),
        _ => None,
    }
}

fn distinct(symbols: impl Iterator<Item = Symbol>) -> Vec<Symbol> {
    symbols.collect::<BTreeSet<_>>().into_iter().collect()
}
