//! Finds the integer parameters that the code takes for the address of a peripheral.

use std::collections::{BTreeMap, BTreeSet};

use casesmith_llvm::{
    BinaryOp, Body, CastOp, Constant, FunctionId, Module, Op, Operand, Register, Symbol, Value,
};

/// Each with its function. The code adds to it, or passes it on, and makes a volatile access there.
pub fn parameters(module: &Module) -> BTreeSet<(FunctionId, String)> {
    let mut found = BTreeSet::new();
    loop {
        let before = found.len();
        for id in module.function_ids() {
            let more = module[id].body().map(|body| in_body(module, id, body, &found)).unwrap_or_default();
            found.extend(more.into_iter().map(|index| (id, index)));
        }
        if found.len() == before {
            let named = |(id, index): (FunctionId, usize)| {
                let source = module[id]
                    .source
                    .as_ref()
                    .filter(|it| it.parameters.len() == module[id].parameters.len())?;
                Some((id, source.parameters[index].name.clone()))
            };
            return found.into_iter().filter_map(named).collect();
        }
    }
}

fn in_body(
    module: &Module,
    id: FunctionId,
    body: &Body,
    known: &BTreeSet<(FunctionId, usize)>,
) -> Vec<usize> {
    // For each register and local variable, the parameter that it is a small step from.
    let mut origins: BTreeMap<usize, usize> = (0..module[id].parameters.len()).map(|it| (it, it)).collect();
    let (mut addresses, mut found) = (BTreeMap::new(), Vec::new());
    for instruction in body.instructions() {
        let of =
            |map: &BTreeMap<usize, usize>, operand: &Operand| map.get(&operand.register()?.index()).copied();
        let result = instruction.result.map(Register::index);
        let origin = match &instruction.op {
            Op::Load { pointer } | Op::Store { pointer, .. } if instruction.volatile => {
                found.extend(of(&addresses, pointer));
                None
            }
            Op::Store { value, pointer } => {
                let local = pointer.register().map(Register::index);
                addresses.extend(local.zip(of(&addresses, value)));
                origins.extend(local.zip(of(&origins, value)));
                None
            }
            Op::Load { pointer } | Op::Offset { base: pointer, .. } => {
                addresses.extend(result.zip(of(&addresses, pointer)));
                of(&origins, pointer).filter(|_| matches!(instruction.op, Op::Load { .. }))
            }
            Op::Cast { op: CastOp::IntToPtr, value } => {
                addresses.extend(result.zip(of(&origins, value)));
                None
            }
            Op::Cast { op: CastOp::ZExt, value } => of(&origins, value),
            Op::Binary { op: BinaryOp::Add, left, right, .. }
                if right.integer().is_none_or(|it| it >> 20 == 0) =>
            {
                of(&origins, left)
            }
            Op::Call(call) => {
                if let Value::Constant(Constant::Address { symbol: Symbol::Function(callee), .. }) =
                    call.callee.value
                {
                    let bases =
                        call.arguments.iter().enumerate().filter(|it| known.contains(&(callee, it.0)));
                    found.extend(bases.filter_map(|(_, argument)| of(&origins, &argument.operand)));
                }
                None
            }
            _ => None,
        };
        origins.extend(result.zip(origin));
    }
    found
}
