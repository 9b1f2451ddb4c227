//! The one-token slips that a programmer might make, as changes to one instruction.

use casesmith_llvm::{
    BinaryOp, Block, BlockId, Body, CastOp, Constant, FunctionId, Instruction, IntPredicate, Module, Op,
    Operand, Register, Symbol, Terminator, TypeId, Value,
};
use casesmith_symex::{Program, Site};
use rustc_hash::FxHashMap;

use super::goals::Goal;

/// How many other variables, or other fields, stand in for one.
const MOST_CONFUSIONS: usize = 5;

/// Each entry of a table up to this size gets a mutant.
const LARGEST_TABLE: u64 = 16;

pub struct Mutant {
    pub site: Site,
    /// Among the mutants at its site.
    pub number: u32,
    change: Change,
}

enum Change {
    Replace(Op),
    /// The load gives one more when it reads this address: a slip in one entry of a table.
    Entry(Operand),
}

impl Mutant {
    pub fn goal(&self) -> Goal {
        Goal::Slip(self.site, self.number)
    }

    pub fn program(&self, original: &Program) -> Program {
        let body = original.module()[self.site.function].body();
        body.map_or_else(|| original.clone(), |body| original.with_body(self.site.function, &self.body(body)))
    }

    fn body(&self, original: &Body) -> Body {
        let mut body = original.clone();
        let (block, index) =
            (&mut body.blocks[self.site.block.index()].instructions, self.site.index as usize);
        match (&self.change, block[index].clone()) {
            (Change::Replace(op), _) => block[index].op = op.clone(),
            (Change::Entry(entry), Instruction { op: Op::Load { pointer }, ty, result, location, .. }) => {
                let [loaded, is_entry, extra] = [0, 1, 2].map(|step| Register(body.register_count + step));
                body.register_count += 3;
                let operand = |ty, register| Operand { ty, value: Value::Register(register) };
                let sum = Op::Binary {
                    op: BinaryOp::Add,
                    left: operand(ty, loaded),
                    right: operand(ty, extra),
                    no_signed_wrap: false,
                };
                let steps = [
                    (Some(loaded), ty, Op::Load { pointer: pointer.clone() }),
                    (
                        Some(is_entry),
                        TypeId::I1,
                        Op::IntCompare { predicate: IntPredicate::Eq, left: pointer, right: entry.clone() },
                    ),
                    (Some(extra), ty, Op::Cast { op: CastOp::ZExt, value: operand(TypeId::I1, is_entry) }),
                    (result, ty, sum),
                ];
                block.splice(
                    index..=index,
                    steps.map(|(result, ty, op)| Instruction {
                        result,
                        ty,
                        op,
                        location,
                        sanitizer: false,
                        volatile: false,
                    }),
                );
            }
            (Change::Entry(_), _) => {}
        }
        body
    }
}

pub fn of_function(module: &Module, function: FunctionId) -> Vec<Mutant> {
    let Some(body) = module[function].body() else { return Vec::new() };
    let mutator = Mutator::new(module, body);
    let mut mutants = Vec::new();
    for (block, contents) in (0..).map(BlockId).zip(&body.blocks) {
        // What has no place in the source, such as the saving of a parameter, is nobody's token.
        for (index, instruction) in
            (0..).zip(&contents.instructions).filter(|(_, next)| !next.sanitizer && next.location.is_some())
        {
            let site = Site { function, block, index };
            let entries = table_entries(module, contents, instruction)
                .unwrap_or_default()
                .into_iter()
                .map(Change::Entry);
            let changes = mutator.slips(instruction).into_iter().map(Change::Replace).chain(entries);
            mutants.extend((0..).zip(changes).map(|(number, change)| Mutant { site, number, change }));
        }
    }
    mutants
}

/// The address of each entry, if the instruction loads from a small constant table of integers.
fn table_entries(module: &Module, block: &Block, load: &Instruction) -> Option<Vec<Operand>> {
    let Op::Load { pointer: Operand { value: Value::Register(pointer), .. } } = load.op else { return None };
    let Op::Offset { base, scaled, .. } =
        &block.instructions.iter().find(|earlier| earlier.result == Some(pointer))?.op
    else {
        return None;
    };
    let (&Value::Constant(Constant::Address { symbol: symbol @ Symbol::Global(table), .. }), [_]) =
        (&base.value, &scaled[..])
    else {
        return None;
    };
    let stride = module.types.size_of(load.ty).max(1);
    let count = module.types.size_of(module[table].ty) / stride;
    let is_integer = [TypeId::I8, TypeId::I32, TypeId::I64].contains(&load.ty) || stride == 2;
    let entry = |index| Operand {
        ty: TypeId::POINTER,
        value: Value::Constant(Constant::Address { symbol, offset: (index * stride) as i64 }),
    };
    (module[table].is_constant && is_integer && count <= LARGEST_TABLE)
        .then(|| (0..count).map(entry).collect())
}

/// The integers and the floats that a function mentions.
pub fn constants(module: &Module, function: FunctionId) -> (Vec<i128>, Vec<f64>) {
    let (mut integers, mut floats) = (Vec::new(), Vec::new());
    for instruction in
        module[function].body().into_iter().flat_map(Body::instructions).filter(|next| !next.sanitizer)
    {
        if let Op::Terminator(Terminator::Switch { cases, .. }) = &instruction.op {
            integers.extend(cases.iter().map(|case| case.0 as i128));
        }
        for operand in numbers_in(&mut instruction.op.clone()) {
            match (&operand.value, module.types.bits_of(operand.ty)) {
                (&Value::Constant(Constant::Int(bits)), Some(width @ 2..=128)) => {
                    integers.push((bits as i128) << (128 - width) >> (128 - width));
                }
                (&Value::Constant(Constant::Float(bits)), Some(32)) => {
                    floats.push(f32::from_bits(bits as u32).into());
                }
                (&Value::Constant(Constant::Float(bits)), Some(64)) => {
                    floats.push(f64::from_bits(bits as u64));
                }
                _ => {}
            }
        }
    }
    (integers, floats)
}

/// The operands that a number in the source may have become.
fn numbers_in(op: &mut Op) -> Vec<&mut Operand> {
    match op {
        Op::Binary { left, right, .. }
        | Op::IntCompare { left, right, .. }
        | Op::FloatCompare { left, right, .. } => vec![left, right],
        Op::Select { if_true, if_false, .. } => vec![if_true, if_false],
        Op::Phi(choices) => choices.iter_mut().map(|choice| &mut choice.1).collect(),
        Op::Store { value, .. } | Op::Terminator(Terminator::Return(Some(value))) => vec![value],
        Op::Call(call) => call
            .arguments
            .iter_mut()
            .map(|argument| &mut argument.operand)
            .filter(|operand| operand.ty != TypeId::I1)
            .collect(),
        _ => Vec::new(),
    }
}

struct Mutator<'a> {
    module: &'a Module,
    /// The named locals, each with a description of its type.
    variables: Vec<(Register, String)>,
    /// The pointers at a constant offset from another, which are mostly fields, with the type read or written.
    fields: Vec<(Register, i64, TypeId)>,
}

impl<'a> Mutator<'a> {
    fn new(module: &'a Module, body: &Body) -> Self {
        let (mut variables, mut fields, mut offsets) = (Vec::new(), Vec::new(), FxHashMap::default());
        let types = &module.c_types;
        for instruction in body.instructions() {
            match (&instruction.op, instruction.result) {
                (Op::Alloca { element, count: None, .. }, Some(register)) => {
                    let Some((_, variable)) = body.variables.iter().find(|named| named.0 == register) else {
                        continue;
                    };
                    let pointee =
                        types.pointee(variable.ty).map(|pointee| types.spell(types.bare_id(pointee)));
                    variables.push((register, format!("{element:?} {pointee:?}")));
                }
                (Op::Offset { offset, scaled, .. }, Some(register)) if scaled.is_empty() => {
                    _ = offsets.insert(register, *offset);
                }
                (Op::Load { pointer } | Op::Store { pointer, .. }, _) => {
                    let ty =
                        if let Op::Store { value, .. } = &instruction.op { value.ty } else { instruction.ty };
                    if let Value::Register(register) = pointer.value {
                        fields.extend(offsets.remove(&register).map(|offset| (register, offset, ty)));
                    }
                }
                _ => {}
            }
        }
        Self { module, variables, fields }
    }

    fn slips(&self, instruction: &Instruction) -> Vec<Op> {
        let op = &instruction.op;
        let mut slips = self.off_by_one(op);
        let mut add = |change: &dyn Fn(&mut Op)| {
            let mut slip = op.clone();
            change(&mut slip);
            slips.extend((slip != *op).then_some(slip));
        };
        for truth in [0, 1] {
            add(&|slip| {
                if let Op::Terminator(Terminator::Branch { condition, .. }) | Op::Select { condition, .. } =
                    slip
                    && condition.ty == TypeId::I1
                {
                    condition.value = Value::Constant(Constant::Int(truth));
                }
            });
        }
        add(&|slip| match slip {
            Op::IntCompare { predicate, .. } => *predicate = other_strictness(*predicate),
            Op::FloatCompare { predicate, .. } => predicate.equal = !predicate.equal,
            Op::Binary { op, .. } => *op = confused_operator(*op),
            _ => {}
        });
        match op {
            Op::Store { .. } => slips.push(Op::Fence),
            Op::Call(_) if instruction.result.is_none() => slips.push(Op::Fence),
            Op::IntCompare { left, right, .. } => {
                // A condition that is a value, as the last of a returned `&&` is, has no branch to force.
                let forced =
                    |predicate| Op::IntCompare { predicate, left: left.clone(), right: left.clone() };
                slips.extend(
                    [IntPredicate::Eq, IntPredicate::Ne].map(forced).into_iter().filter(|_| left != right),
                );
            }
            Op::Terminator(Terminator::Switch { value, default, cases }) => {
                slips.extend((0..cases.len()).map(|dropped| {
                    // The case keeps its block, so that the edges keep their numbers.
                    let mut cases = cases.clone();
                    cases[dropped].0 = (0..0x7c)
                        .rev()
                        .find(|unused| cases.iter().all(|case| case.0 != *unused))
                        .unwrap_or_default();
                    Op::Terminator(Terminator::Switch { value: value.clone(), default: *default, cases })
                }));
            }
            Op::Offset { base, offset, scaled } => {
                let others: Vec<i64> = scaled.first().map_or_else(
                    || self.other_offsets(instruction.result, *offset),
                    |&(_, stride)| vec![offset + stride, offset - stride],
                );
                slips.extend(others.into_iter().map(|offset| Op::Offset {
                    base: base.clone(),
                    offset,
                    scaled: scaled.clone(),
                }));
            }
            _ => {}
        }
        slips.extend(self.wrong_variables(instruction));
        slips
    }

    /// Other fields of the same type, or a step of nothing or twice as much.
    fn other_offsets(&self, pointer: Option<Register>, offset: i64) -> Vec<i64> {
        let ty = self.fields.iter().find(|field| Some(field.0) == pointer).map(|field| field.2);
        let is_step = ty.is_none_or(|ty| {
            ty == TypeId::I8
                || self.module.types.size_of(ty) == offset.unsigned_abs() && ty != TypeId::POINTER
        });
        let alike = self.fields.iter().filter(|field| Some(field.2) == ty).map(|field| field.1);
        let mut others: Vec<i64> = alike
            .chain([0, 2 * offset].into_iter().filter(|_| is_step))
            .filter(|&other| other != offset)
            .collect();
        others.sort_by_key(|&other| (other.abs_diff(offset), other));
        others.dedup();
        others.truncate(MOST_CONFUSIONS);
        others
    }

    fn off_by_one(&self, op: &Op) -> Vec<Op> {
        let nudged = |(position, step): (usize, i8)| {
            let mut slip = op.clone();
            let operand = numbers_in(&mut slip).into_iter().nth(position)?;
            let width = self.module.types.bits_of(operand.ty).filter(|width| (1..=128).contains(width))?;
            match (&mut operand.value, width) {
                (Value::Constant(Constant::Int(bits)), _) if width > 1 || step > 0 => {
                    *bits = bits.wrapping_add_signed(step.into()) & u128::MAX >> (128 - width);
                }
                (Value::Constant(Constant::Float(bits)), 32) => {
                    *bits = (f32::from_bits(*bits as u32) + f32::from(step)).to_bits().into();
                }
                (Value::Constant(Constant::Float(bits)), 64) => {
                    *bits = (f64::from_bits(*bits as u64) + f64::from(step)).to_bits().into();
                }
                _ => return None,
            }
            Some(slip)
        };
        (0..numbers_in(&mut op.clone()).len())
            .flat_map(|position| [(position, 1), (position, -1)])
            .filter_map(nudged)
            .collect()
    }

    fn wrong_variables(&self, instruction: &Instruction) -> Vec<Op> {
        let (Op::Load { pointer } | Op::Store { pointer, .. }) = &instruction.op else { return Vec::new() };
        let Some(place) =
            self.variables.iter().position(|variable| pointer.value == Value::Register(variable.0))
        else {
            return Vec::new();
        };
        let mut others: Vec<usize> = (0..self.variables.len())
            .filter(|&other| other != place && self.variables[other].1 == self.variables[place].1)
            .collect();
        others.sort_by_key(|other| other.abs_diff(place));
        let with_variable = |other: usize| {
            let mut slip = instruction.op.clone();
            if let Op::Load { pointer } | Op::Store { pointer, .. } = &mut slip {
                pointer.value = Value::Register(self.variables[other].0);
            }
            slip
        };
        others.into_iter().take(MOST_CONFUSIONS).map(with_variable).collect()
    }
}

fn other_strictness(predicate: IntPredicate) -> IntPredicate {
    use IntPredicate::{Eq, Ne, Sge, Sgt, Sle, Slt, Uge, Ugt, Ule, Ult};
    let pairs = [(Slt, Sle), (Sgt, Sge), (Ult, Ule), (Ugt, Uge), (Eq, Ne)];
    partner(&pairs, predicate)
}

fn confused_operator(operator: BinaryOp) -> BinaryOp {
    use BinaryOp::{
        AShr, Add, And, FAdd, FDiv, FMul, FSub, LShr, Mul, Or, SDiv, SRem, Shl, Sub, UDiv, URem, Xor,
    };
    let pairs = [
        (Add, Sub),
        (Mul, Add),
        (SDiv, SRem),
        (UDiv, URem),
        (And, Or),
        (Xor, Or),
        (Shl, LShr),
        (AShr, Shl),
        (FAdd, FSub),
        (FMul, FDiv),
    ];
    partner(&pairs, operator)
}

/// The other of the first pair that holds the item.
fn partner<T: Copy + PartialEq>(pairs: &[(T, T)], item: T) -> T {
    let both_ways = pairs.iter().flat_map(|&(first, second)| [(first, second), (second, first)]);
    both_ways.into_iter().find(|pair| pair.0 == item).map_or(item, |pair| pair.1)
}
