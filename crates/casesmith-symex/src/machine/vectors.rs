//! LLVM's intrinsics on vectors. Most are a scalar intrinsic in each lane.

use casesmith_llvm::FunctionId;

use super::calls::Invocation;
use super::state::Values;
use super::{Machine, Return, Step, x86};
use crate::Value;
use crate::program::{Binding, intrinsic, leaves};
use crate::term::{BinOp, Cmp, FloatOp};

impl Machine<'_> {
    pub(super) fn call_on_vectors(&mut self, id: FunctionId, invocation: Invocation<'_>) -> Step<Values> {
        let (unit, own) = self.context.program.unit(id);
        let (function, mut rest) = (&unit.module[own], invocation.values);
        let lacking = |machine: &Self| machine.unsupported(format!("calls `{}`", function.name));
        let mut operands = Vec::new();
        for parameter in &function.parameters {
            let count =
                leaves(&unit.module.types, parameter.ty).map_err(|detail| self.unsupported(detail))?.len();
            operands.push(rest.split_off(..count).ok_or_else(|| lacking(self))?);
        }
        if let Some(name) = function.name.strip_prefix("llvm.x86.") {
            return x86::compute(name, &operands, invocation.results)
                .map(Values::from)
                .ok_or_else(|| lacking(self));
        } else if let Some(name) = function.name.strip_prefix("llvm.vector.reduce.") {
            let result = reduce(name.split('.').next().unwrap_or(name), invocation.values);
            return result.map(|result| smallvec::smallvec![result]).ok_or_else(|| lacking(self));
        }
        let (binding, lanes) =
            (intrinsic(&function.name), operands.iter().map(|operand| operand.len()).max());
        let mut results = Vec::new();
        for lane in 0..lanes.unwrap_or(0) {
            let values: Vec<_> =
                operands.iter().map(|operand| operand[lane % operand.len()].clone()).collect();
            results.push(match binding {
                Binding::Builtin(builtin) => self.call_builtin(builtin, &values)?,
                // A lane that nothing has set is often carried along.
                Binding::Library(_) if !values.iter().all(Value::is_initialized) => {
                    smallvec::smallvec![Value::derived(values[0].term.clone(), &values)]
                }
                Binding::Library(spec) => {
                    let scalar =
                        Invocation { values: &values, arguments: &[], results: &invocation.results[..1] };
                    let Return::Value(value) = self.run_model(spec, &function.name, scalar)? else {
                        return Err(lacking(self));
                    };
                    smallvec::smallvec![value]
                }
                _ => return Err(lacking(self)),
            });
        }
        // Two results, such as a sum and whether it overflowed, are two vectors.
        let parts = 0..results.first().map_or(0, Values::len);
        Ok(parts.flat_map(|part| results.iter().map(move |lane| lane[part].clone())).collect())
    }
}

/// A sum or a product of floats has its first term as one more operand.
fn reduce(operation: &str, values: &[Value]) -> Option<Value> {
    let (first, rest) = values.split_first()?;
    rest.iter().try_fold(first.clone(), |a, b| {
        let keep = |predicate| a.compare(predicate, b).select(&a, b);
        Some(match operation {
            "add" => a.binary(BinOp::Add, b),
            "mul" => a.binary(BinOp::Mul, b),
            "and" => a.binary(BinOp::And, b),
            "or" => a.binary(BinOp::Or, b),
            "xor" => a.binary(BinOp::Xor, b),
            "fadd" => a.float_binary(FloatOp::Add, b),
            "fmul" => a.float_binary(FloatOp::Mul, b),
            "smax" => keep(Cmp::Sgt),
            "smin" => keep(Cmp::Slt),
            "umax" => keep(Cmp::Ugt),
            "umin" => keep(Cmp::Ult),
            _ => return None,
        })
    })
}
