//! Which functions may call which.

use std::collections::BTreeSet;

use casesmith_llvm::{Body, Constant, FunctionId, GlobalId, Module, Op, Operand, Symbol, Value};

/// The C library's functions that call what they are given before they return.
const CALLS_BACK: [&str; 5] = ["qsort", "qsort_r", "bsearch", "pthread_once", "call_once"];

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

    /// As [`Self::reach`], but a function whose address is only handed on counts if some code may call through it.
    pub fn run_by(&self, module: &Module, roots: impl IntoIterator<Item = FunctionId>) -> Vec<FunctionId> {
        let roots: Vec<_> = roots.into_iter().collect();
        let (mut called, mut waiting): (BTreeSet<_>, _) = (roots.iter().copied().collect(), roots.clone());
        while let Some(id) = waiting.pop() {
            for instruction in module[id].body().into_iter().flat_map(Body::instructions) {
                let Op::Call(call) = &instruction.op else { continue };
                match symbol_of(&call.callee) {
                    Some(Symbol::Function(callee)) if !CALLS_BACK.contains(&module[callee].name.as_str()) => {
                        waiting.extend(called.insert(callee).then_some(callee));
                    }
                    _ => return self.reach(roots).functions,
                }
            }
        }
        called.into_iter().collect()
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
