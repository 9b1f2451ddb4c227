//! Finds where a variadic function reads its further arguments, and as what.
//!
//! Which of them a call needs, as by its format, only a run can show.

use std::collections::BTreeSet;

use casesmith_cmodel::call_graph::symbol_of;
use casesmith_llvm::{
    BlockId, Body, CTypeId, FunctionId, Instruction, Op, Operand, Symbol, Terminator, Type,
};

use super::Planner;

/// Where x86-64's `va_list` points to the registers that were saved.
const SAVED_REGISTERS: i64 = 16;

/// An argument beyond the declared ones.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Extra {
    pub name: String,
    pub ty: CTypeId,
}

/// One use of `va_arg`.
pub struct Reading {
    pub function: FunctionId,
    /// It ends by choosing between a register and the stack.
    pub block: BlockId,
    /// `None` if nothing shows its type.
    pub extra: Option<Extra>,
}

impl Planner<'_> {
    /// There are none if the arguments go where no run can be watched, as to `vprintf`.
    pub fn readings(&self, function: FunctionId) -> Vec<Reading> {
        let (module, mut readings) = (self.module, Vec::new());
        let (mut waiting, mut seen) = (vec![function], BTreeSet::from([function]));
        while let Some(id) = waiting.pop().filter(|_| module[function].variadic) {
            match module[id].body() {
                Some(body) => readings.extend(self.readings_in(id, body)),
                None if takes_a_list(&module[id].name) => return Vec::new(),
                None => {}
            }
            for &symbol in self.graph.named_by(Symbol::Function(id)) {
                // Another variadic function has a list of its own.
                if let Symbol::Function(callee) = symbol
                    && !module[callee].variadic
                    && seen.insert(callee)
                {
                    waiting.push(callee);
                }
            }
        }
        readings
    }

    /// Clang expands `va_arg` to a choice between two addresses, and a load.
    fn readings_in(&self, function: FunctionId, body: &Body) -> Vec<Reading> {
        let op = |operand: &Operand| {
            let register = Some(operand.register()?);
            body.instructions().find(|it| it.result == register).map(|it| &it.op)
        };
        let is_among_registers = |address: &Operand| {
            matches!(op(address), Some(Op::Offset { base, .. })
                if matches!(op(base), Some(Op::Load { pointer })
                    if matches!(op(pointer), Some(Op::Offset { offset: SAVED_REGISTERS, .. }))))
        };
        let reading = |code: &[Instruction]| {
            let [
                Instruction { op: Op::Phi(sources), .. },
                load @ Instruction { op: Op::Load { .. }, .. },
                ..,
            ] = code
            else {
                return None;
            };
            let (first, _) = sources.first().filter(|it| sources.len() == 2 && is_among_registers(&it.1))?;
            let chooses = |it: &casesmith_llvm::Block| matches!(it.terminator(), Terminator::Branch { if_true, .. } if if_true == first);
            let block = BlockId(body.blocks.iter().position(chooses)? as u32);
            Some(Reading { function, block, extra: self.extra(body, load) })
        };
        body.blocks.iter().filter_map(|block| reading(&block.instructions)).collect()
    }

    /// It has the name and the type of the variable or the parameter that it goes to.
    fn extra(&self, body: &Body, load: &Instruction) -> Option<Extra> {
        let (module, types) = (self.module, &self.module.c_types);
        let is_loaded = |operand: &Operand| operand.register().is_some_and(|it| Some(it) == load.result);
        let cast =
            body.instructions().find(|it| matches!(&it.op, Op::Cast { value, .. } if is_loaded(value)));
        let is_it = |operand: &Operand| {
            is_loaded(operand) || cast.is_some_and(|cast| cast.result == operand.register())
        };
        let home = body.instructions().find_map(|it| match &it.op {
            Op::Store { value, pointer } if is_it(value) => {
                body.variables.iter().find(|it| Some(it.0) == pointer.register()).map(|it| &it.1)
            }
            Op::Call(call) if let Some(Symbol::Function(callee)) = symbol_of(&call.callee) => {
                let index = call.arguments.iter().position(|it| is_it(&it.operand))?;
                module[callee].source.as_ref()?.parameters.get(index)
            }
            _ => None,
        });
        let declared = home.map(|it| types.unqualified(it.ty)).filter(|_| cast.is_none());
        let ty = match module.types[load.ty] {
            Type::Pointer => declared.filter(|&ty| types.pointee(ty).is_some())?,
            Type::Int(32) => CTypeId::INT,
            Type::Int(64) => declared.unwrap_or(CTypeId::LONG),
            Type::Float(kind) if kind.bits() == 64 => CTypeId::DOUBLE,
            _ => return None,
        };
        Some(Extra { name: home.map_or("value", |it| &it.name).to_owned(), ty })
    }
}

fn takes_a_list(function: &str) -> bool {
    let name = function.trim_start_matches('_').trim_start_matches("isoc99_").trim_start_matches("isoc23_");
    name.starts_with('v') && ["printf", "scanf", "syslog", "err", "warn"].iter().any(|it| name.contains(it))
}
