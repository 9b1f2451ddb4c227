//! Splits types into scalars, and evaluates constants.

use casesmith_llvm::{Constant, FloatKind, Op, Operand, POINTER_BITS, Symbol, Type, TypeId, Types};

use super::Unit;
use crate::Value;
use crate::value::{Conversion, Origin, comparison_of, operator};

/// A larger struct or vector is not held in registers. Clang copies such values with `memcpy`.
const MOST_LEAVES: usize = 1024;

/// One scalar of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Leaf {
    /// In bytes, were the value in memory.
    pub offset: u64,
    pub width: u32,
    pub is_pointer: bool,
}

impl Leaf {
    /// In memory.
    pub fn bytes(self, pointer_bytes: u64) -> u32 {
        if self.is_pointer { pointer_bytes as u32 } else { self.width.div_ceil(8) }
    }
}

/// Of a scalar in a register.
pub(super) fn width_of(types: &Types, ty: TypeId) -> Option<u32> {
    if ty == TypeId::POINTER { Some(POINTER_BITS) } else { types.bits_of(ty) }
}

/// The error is a clause that says what is not supported.
pub(crate) fn leaves(types: &Types, ty: TypeId) -> Result<Vec<Leaf>, String> {
    let (mut leaves, mut waiting, mut visited) = (Vec::new(), vec![(ty, 0)], 0);
    while let Some((ty, offset)) = waiting.pop() {
        if types[ty] == Type::Float(FloatKind::BFloat) {
            return Err("uses `__bf16`".into());
        }
        if let Some(width) = width_of(types, ty) {
            leaves.push(Leaf { offset, width, is_pointer: ty == TypeId::POINTER });
            continue;
        }
        let parts: Vec<_> = (0..=MOST_LEAVES as u64).map_while(|index| types.part_of(ty, index)).collect();
        visited += parts.len();
        if visited > MOST_LEAVES {
            return Err(format!("holds a value of more than {MOST_LEAVES} parts in a register"));
        }
        waiting.extend(parts.into_iter().rev().map(|(part, start)| (part, offset.saturating_add(start))));
    }
    Ok(leaves)
}

/// One value for each of the type's [`leaves`].
pub(crate) fn constant_leaves(unit: &Unit, ty: TypeId, constant: &Constant) -> Result<Vec<Value>, String> {
    if let Some(width) = width_of(&unit.module.types, ty) {
        return Ok(vec![scalar(unit, width, constant)?]);
    }
    let each = leaves(&unit.module.types, ty)?.into_iter();
    match constant {
        Constant::Aggregate(parts) => {
            let parts = parts.iter().map(|part| constant_leaves(unit, part.ty, constant_of(part)?));
            Ok(parts.collect::<Result<Vec<_>, _>>()?.concat())
        }
        Constant::Bytes(bytes) => Ok(bytes.iter().map(|&byte| Value::int(8, byte.into())).collect()),
        _ => each.map(|leaf| scalar(unit, leaf.width, constant)).collect(),
    }
}

pub(super) fn constant_of(operand: &Operand) -> Result<&Constant, String> {
    match &operand.value {
        casesmith_llvm::Value::Constant(constant) => Ok(constant),
        casesmith_llvm::Value::Register(_) => Err("has a register inside a constant".into()),
    }
}

pub(super) fn scalar(unit: &Unit, width: u32, constant: &Constant) -> Result<Value, String> {
    Ok(match *constant {
        Constant::Int(bits) | Constant::Float(bits) => Value::int(width, bits),
        Constant::Zero => Value::int(width, 0),
        Constant::Undefined => Value::uninitialized(width, Origin::default()),
        Constant::Address { symbol, offset } => unit.address(symbol, offset as u64),
        Constant::BlockAddress { function, block } => {
            unit.address(Symbol::Function(function), block.0.into())
        }
        Constant::Expression(ref op) => expression(unit, width, op)?,
        Constant::Bytes(_) | Constant::Aggregate(_) => {
            return Err("has an aggregate constant for a scalar".into());
        }
    })
}

fn expression(unit: &Unit, width: u32, op: &Op) -> Result<Value, String> {
    let unsupported = || "has a constant expression of an unknown kind".to_owned();
    let value = |operand: &Operand| {
        scalar(unit, width_of(&unit.module.types, operand.ty).ok_or_else(unsupported)?, constant_of(operand)?)
    };
    Ok(match op {
        Op::Binary { op, left, right, .. } => match operator(*op) {
            Ok(op) => value(left)?.binary(op, &value(right)?),
            Err(op) => value(left)?.float_binary(op, &value(right)?),
        },
        Op::IntCompare { predicate, left, right } => {
            value(left)?.compare(comparison_of(*predicate), &value(right)?)
        }
        Op::FloatCompare { predicate, left, right } => value(left)?.float_compare(*predicate, &value(right)?),
        Op::Cast { op, value: operand } => {
            value(operand)?.convert(Conversion::of(*op, &unit.module.types), width)
        }
        Op::Select { condition, if_true, if_false } => {
            value(condition)?.select(&value(if_true)?, &value(if_false)?)
        }
        Op::Offset { base, offset, scaled } => {
            let mut pointer = value(base)?.plus(*offset as u64);
            for (index, stride) in scaled {
                let index = value(index)?.convert(Conversion::SignExtend, POINTER_BITS).term;
                pointer = pointer.offset_by(&index.mul(&index.like(*stride as u128)));
            }
            pointer
        }
        _ => return Err(unsupported()),
    })
}
