//! Lowers a function's arithmetic and memory accesses, and gives each value its registers.

use casesmith_llvm::{
    AtomicOp, BlockId, Body, CastOp, FunctionId, IntPredicate, Module, Op, Operand, POINTER_BITS,
    POINTER_BYTES, Register, TypeId,
};
use rustc_hash::FxHashMap;

use super::hardware::CHIP_ASSEMBLY;
use super::registers::{Usage, usages};
use super::scopes::{Crossing, crossings};
use super::{Code, Instruction, Parameter, Place, Slot, Volatility};
use crate::program::{Leaf, Unit, constant_leaves, leaves, outcomes};
use crate::term::BinOp;
use crate::value::{Conversion, NARROW_BITS, Origin, operator};
use crate::{EdgeId, Value};

/// The error is a clause that says what is not supported.
pub(super) type Lowered<T = ()> = Result<T, String>;

pub(super) struct Lowering<'a> {
    pub unit: &'a Unit,
    pub module: &'a Module,
    pub function: FunctionId,
    pub body: &'a Body,
    pub code: Code,
    pub place: Place,
    /// The first edge from the current instruction.
    pub edge: u32,
    /// The registers through which each phi gets its value.
    pub incoming: FxHashMap<Register, Vec<Slot>>,
    usages: Vec<Usage>,
    slots: Vec<Vec<Slot>>,
    variables: FxHashMap<Register, Origin>,
    next_temporary: usize,
}

impl Code {
    pub fn lower(unit: &Unit, function: FunctionId, body: &Body, entry: EdgeId) -> Self {
        let module = &*unit.module;
        let variables = body.variables.iter().enumerate();
        let mut lowering = Lowering {
            unit,
            module,
            function,
            body,
            code: Self { entry, ..Self::default() },
            place: Place { block: BlockId(0), index: 0, location: None },
            edge: entry.0.wrapping_add(1),
            incoming: FxHashMap::default(),
            usages: usages(&module.types, body),
            slots: vec![Vec::new(); body.register_count as usize],
            variables: variables
                .map(|(index, (register, _))| (*register, Origin::variable(function.index(), index)))
                .collect(),
            next_temporary: 0,
        };
        let crossings = crossings(body, &lowering.usages);
        for crossing in crossings.iter().flatten() {
            lowering.usages[crossing.local.index()].outlives_block = true;
        }
        match lowering.assign_lasting_registers() {
            Ok(()) => lowering.blocks(&crossings),
            Err(detail) => lowering.emit(Instruction::Unsupported(detail.into())),
        }
        lowering.code
    }
}

impl Lowering<'_> {
    pub fn emit(&mut self, instruction: Instruction) {
        self.code.instructions.push(instruction);
        self.code.places.push(self.place);
    }

    pub fn leaves(&self, ty: TypeId) -> Lowered<Vec<Leaf>> {
        leaves(&self.module.types, ty)
    }

    fn variable(&self, register: Option<Register>) -> Origin {
        register.and_then(|register| self.variables.get(&register).copied()).unwrap_or_default()
    }

    fn lasting(&mut self, ty: TypeId, origin: Origin) -> Lowered<Vec<Slot>> {
        let first = self.code.registers.len() as u32;
        let leaves = self.leaves(ty)?;
        self.code.registers.extend(leaves.iter().map(|leaf| Value::uninitialized(leaf.width, origin)));
        Ok((first..self.code.registers.len() as u32).map(Slot).collect())
    }

    fn assign_lasting_registers(&mut self) -> Lowered {
        for (register, parameter) in (0..).map(Register).zip(&self.module[self.function].parameters) {
            let by_value = parameter.by_value.map(|ty| self.module.types.size_of(ty));
            let variable = self.variable(Some(register));
            let leaves = self.leaves(parameter.ty)?;
            self.code.parameters.extend(leaves.into_iter().map(|leaf| Parameter {
                leaf,
                by_value,
                variable,
            }));
            self.slots[register.index()] = self.lasting(parameter.ty, Origin::default())?;
        }
        for instruction in self.body.instructions() {
            let Some(register) = instruction.result else { continue };
            let usage = self.usages[register.index()];
            if let Some(ty) = usage.variable {
                self.slots[register.index()] = self.lasting(ty, self.variable(Some(register)))?;
            } else if usage.outlives_block {
                self.slots[register.index()] = self.lasting(instruction.ty, Origin::default())?;
            }
            if matches!(instruction.op, Op::Phi(_)) {
                let slots = self.lasting(instruction.ty, Origin::default())?;
                self.incoming.insert(register, slots);
            }
        }
        Ok(())
    }

    fn blocks(&mut self, crossings: &[Vec<Crossing>]) {
        let (first_temporary, mut starts) = (self.code.registers.len(), Vec::new());
        for (block, contents) in (0..).map(BlockId).zip(&self.body.blocks) {
            starts.push(self.code.instructions.len() as u32);
            // No temporary is needed from this index on.
            let mut horizon = 0;
            self.place.location = None;
            for (index, instruction) in contents.instructions.iter().enumerate() {
                if index >= horizon {
                    self.next_temporary = first_temporary;
                }
                if let Some(usage) = instruction.result.map(|register| self.usages[register.index()])
                    && !usage.outlives_block
                    && usage.variable.is_none()
                {
                    horizon = horizon.max(usage.last_use + 1);
                }
                let location = instruction.location.or(self.place.location);
                self.place = Place { block, index: index as u32, location };
                for crossing in crossings[block.index()].iter().filter(|crossing| crossing.index == index) {
                    if let [local] = self.slots[crossing.local.index()][..] {
                        self.emit(Instruction::Scope { local, is_entry: crossing.is_entry });
                    }
                }
                if let Err(detail) = self.instruction(instruction) {
                    self.emit(Instruction::Unsupported(detail.into()));
                }
                self.edge += outcomes(instruction, block).len() as u32;
            }
        }
        self.resolve_jumps(&starts);
    }

    pub fn temporary(&mut self) -> Slot {
        if self.next_temporary == self.code.registers.len() {
            self.code.registers.push(Value::null());
        }
        self.next_temporary += 1;
        Slot(self.next_temporary as u32 - 1)
    }

    pub fn constant(&mut self, value: Value) -> Slot {
        self.code.constants.push(value);
        Slot(Slot::CONSTANT | (self.code.constants.len() as u32 - 1))
    }

    /// The slot of each scalar of an operand.
    pub fn read(&mut self, operand: &Operand) -> Lowered<Vec<Slot>> {
        let slots: Vec<_> = match &operand.value {
            casesmith_llvm::Value::Register(register) => self.slots[register.index()].clone(),
            casesmith_llvm::Value::Constant(constant) => {
                let values = constant_leaves(self.unit, operand.ty, constant)?;
                values.into_iter().map(|value| self.constant(value)).collect()
            }
        };
        let is_whole = slots.len() == self.leaves(operand.ty)?.len();
        if is_whole { Ok(slots) } else { Err("uses a value that could not be computed".into()) }
    }

    pub fn scalar(&mut self, operand: &Operand) -> Lowered<Slot> {
        match self.read(operand)?[..] {
            [slot] => Ok(slot),
            _ => Err("uses a vector where only a scalar is supported".into()),
        }
    }

    /// The slots of an instruction's result.
    pub fn results(&mut self, instruction: &casesmith_llvm::Instruction) -> Lowered<Vec<(Slot, Leaf)>> {
        let leaves = self.leaves(instruction.ty)?;
        let slots = match instruction.result {
            Some(register) if self.usages[register.index()].outlives_block => {
                self.slots[register.index()].clone()
            }
            result => {
                let slots: Vec<_> = leaves.iter().map(|_| self.temporary()).collect();
                if let Some(register) = result {
                    self.slots[register.index()].clone_from(&slots);
                }
                slots
            }
        };
        Ok(slots.into_iter().zip(leaves).collect())
    }

    /// Sets an instruction's result to copies of these slots.
    pub fn copy_to_result(&mut self, instruction: &casesmith_llvm::Instruction, slots: Vec<Slot>) -> Lowered {
        for ((to, _), from) in self.results(instruction)?.into_iter().zip(slots) {
            self.emit(Instruction::Move { to, from });
        }
        Ok(())
    }

    /// Emits one instruction for each scalar of the result, from the matching scalars of the operands.
    fn each<const N: usize>(
        &mut self,
        instruction: &casesmith_llvm::Instruction,
        operands: [&Operand; N],
        make: impl Fn(Slot, Leaf, [Slot; N]) -> Instruction,
    ) -> Lowered {
        let sources = operands.into_iter().map(|operand| self.read(operand)).collect::<Lowered<Vec<_>>>()?;
        let results = self.results(instruction)?;
        if sources.iter().any(|slots| slots.len() != 1 && slots.len() != results.len()) {
            return Err("mixes vectors of different lengths".into());
        }
        for (index, (to, leaf)) in results.into_iter().enumerate() {
            let slots = std::array::from_fn(|operand| sources[operand][index % sources[operand].len()]);
            self.emit(make(to, leaf, slots));
        }
        Ok(())
    }

    fn instruction(&mut self, instruction: &casesmith_llvm::Instruction) -> Lowered {
        let is_users = !instruction.sanitizer;
        match &instruction.op {
            Op::Binary { op, left, right, no_signed_wrap } => {
                self.each(instruction, [left, right], |to, _, [left, right]| match operator(*op) {
                    Ok(op) if is_users && can_fail(op, *no_signed_wrap) => {
                        Instruction::Checked { op, to, left, right }
                    }
                    Ok(op) => Instruction::Binary { op, to, left, right },
                    Err(op) => Instruction::Float { op, to, left, right },
                })
            }
            Op::FloatNegate(value) => {
                self.each(instruction, [value], |to, _, [from]| Instruction::FloatNegate { to, from })
            }
            &Op::IntCompare { predicate, ref left, ref right } => {
                let of_pointers = left.ty == TypeId::POINTER;
                self.each(instruction, [left, right], |to, _, [left, right]| Instruction::Compare {
                    predicate,
                    of_pointers,
                    is_users,
                    to,
                    left,
                    right,
                })
            }
            &Op::FloatCompare { predicate, ref left, ref right } => {
                self.each(instruction, [left, right], |to, _, [left, right]| Instruction::FloatCompare {
                    predicate,
                    to,
                    left,
                    right,
                })
            }
            Op::Cast { op: CastOp::Bitcast, value } => self.bitcast(instruction, value),
            Op::Cast { op, value } => {
                let conversion = Conversion::of(*op, &self.module.types);
                self.each(instruction, [value], |to, leaf, [from]| Instruction::Convert {
                    conversion,
                    width: leaf.width,
                    to,
                    from,
                })
            }
            Op::Select { condition, if_true, if_false }
                if outcomes(instruction, self.place.block).is_empty() =>
            {
                self.each(
                    instruction,
                    [condition, if_true, if_false],
                    |to, _, [condition, then, otherwise]| Instruction::Select {
                        to,
                        condition,
                        then,
                        otherwise,
                    },
                )
            }
            Op::Select { condition, if_true, if_false } => {
                self.choice(instruction, condition, [if_true, if_false])
            }
            Op::Phi(_) => {
                let slots = instruction.result.and_then(|register| self.incoming.get(&register).cloned());
                self.copy_to_result(instruction, slots.unwrap_or_default())
            }
            Op::Freeze(it) => self.each(instruction, [it], |to, _, [from]| Instruction::Move { to, from }),
            Op::Alloca { element, count, .. } => self.alloca(instruction, *element, count.as_ref()),
            Op::Load { pointer } => self.load(instruction, pointer),
            Op::Store { value, pointer } => self.store(value, pointer, self.volatility(instruction)),
            Op::Offset { base, offset, scaled } => self.offset(instruction, base, *offset, scaled),
            Op::ExtractValue { aggregate, offset } => self.extract_value(instruction, aggregate, *offset),
            Op::InsertValue { aggregate, value, offset } => {
                self.insert_value(instruction, aggregate, value, *offset)
            }
            Op::ExtractElement { vector, index } => self.extract_element(instruction, vector, index),
            Op::InsertElement { vector, value, index } => {
                self.insert_element(instruction, vector, value, index)
            }
            Op::ShuffleVector { left, right, mask } => self.shuffle(instruction, [left, right], mask),
            Op::Call(call) => self.call(instruction, call),
            Op::VaArg { list } => {
                self.each(instruction, [list], |to, Leaf { width, is_pointer, .. }, [list]| {
                    Instruction::NextArgument { to, list, width, is_pointer }
                })
            }
            Op::AtomicUpdate { op, pointer, value } => self.atomic_update(instruction, *op, pointer, value),
            Op::CompareExchange { pointer, expected, replacement } => {
                self.compare_exchange(instruction, pointer, expected, replacement)
            }
            Op::Fence => Ok(()),
            Op::InlineAssembly { template, .. }
                if let Some(statement) = template.strip_prefix(CHIP_ASSEMBLY) =>
            {
                self.chip_assembly(statement)
            }
            Op::InlineAssembly { template, constraints, arguments } => {
                self.assembly(instruction, template, constraints, arguments)
            }
            Op::Terminator(terminator) => self.terminator(instruction, terminator),
        }
    }

    /// The register that stands for the local variable at this address.
    fn promoted(&self, pointer: &Operand) -> Option<Slot> {
        let register = pointer.register()?.index();
        self.usages[register].variable.and_then(|_| self.slots[register].first().copied())
    }

    fn alloca(
        &mut self,
        instruction: &casesmith_llvm::Instruction,
        element: TypeId,
        count: Option<&Operand>,
    ) -> Lowered {
        if instruction.result.is_some_and(|register| self.usages[register.index()].variable.is_some()) {
            return Ok(());
        }
        let count = match count {
            Some(count) => self.scalar(count)?,
            None => self.constant(Value::int(POINTER_BITS, 1)),
        };
        let (element_bytes, variable) =
            (self.module.types.size_of(element), self.variable(instruction.result));
        self.each(instruction, [], |to, _, []| Instruction::Alloca { to, count, element_bytes, variable })
    }

    fn field(&mut self, base: Slot, bytes: u64) -> Slot {
        if bytes == 0 {
            return base;
        }
        let to = self.temporary();
        self.emit(Instruction::Offset { to, base, bytes });
        to
    }

    fn load(&mut self, instruction: &casesmith_llvm::Instruction, pointer: &Operand) -> Lowered {
        if let Some(variable) = self.promoted(pointer) {
            // The variable stands in for its copy as long as nothing is stored to it.
            let Some(result) = instruction.result else { return Ok(()) };
            let usage = self.usages[result.index()];
            let block = &self.body.blocks[self.place.block.index()].instructions;
            let mut between = block.iter().take(usage.last_use).skip(self.place.index as usize);
            if usage.outlives_block
                || between.any(|other| matches!(&other.op, Op::Store { pointer: to, .. } if to == pointer))
            {
                return self.copy_to_result(instruction, vec![variable]);
            }
            self.slots[result.index()] = vec![variable];
            return Ok(());
        }
        let (base, volatility) = (self.scalar(pointer)?, self.volatility(instruction));
        for (to, Leaf { offset, width, is_pointer }) in self.results(instruction)? {
            let pointer = self.field(base, offset);
            self.emit(Instruction::Load { to, pointer, width, is_pointer, volatility });
        }
        Ok(())
    }

    fn store(&mut self, value: &Operand, pointer: &Operand, volatility: Volatility) -> Lowered {
        if let Some(to) = self.promoted(pointer) {
            let from = self.scalar(value)?;
            self.emit(Instruction::Move { to, from });
            return Ok(());
        }
        let base = self.scalar(pointer)?;
        for (slot, leaf) in self.read(value)?.into_iter().zip(self.leaves(value.ty)?) {
            let pointer = self.field(base, leaf.offset);
            let mut value = slot;
            if leaf.is_pointer && self.module.types.pointer_bytes() < POINTER_BYTES.into() {
                value = self.temporary();
                let (conversion, width) = (Conversion::FromNarrowPointer, NARROW_BITS);
                self.emit(Instruction::Convert { conversion, width, to: value, from: slot });
            }
            self.emit(Instruction::Store { value, pointer, volatility });
        }
        Ok(())
    }

    fn offset(
        &mut self,
        instruction: &casesmith_llvm::Instruction,
        base: &Operand,
        offset: i64,
        scaled: &[(Operand, i64)],
    ) -> Lowered {
        let mut base = self.scalar(base)?;
        let [(to, _)] = self.results(instruction)?[..] else {
            return Err("computes a vector of addresses".into());
        };
        if offset != 0 || scaled.is_empty() {
            self.emit(Instruction::Offset { to, base, bytes: offset as u64 });
            base = to;
        }
        for (index, stride) in scaled {
            let index = self.scalar(index)?;
            self.emit(Instruction::Index { to, base, index, stride: *stride });
            base = to;
        }
        Ok(())
    }

    pub fn compare(&mut self, predicate: IntPredicate, to: Slot, left: Slot, right: Slot) {
        self.emit(Instruction::Compare { predicate, of_pointers: false, is_users: false, to, left, right });
    }

    fn atomic_update(
        &mut self,
        instruction: &casesmith_llvm::Instruction,
        op: AtomicOp,
        pointer: &Operand,
        value: &Operand,
    ) -> Lowered {
        let (pointer, right, to) = (self.scalar(pointer)?, self.scalar(value)?, self.temporary());
        let [(left, Leaf { width, is_pointer, .. })] = self.results(instruction)?[..] else {
            return Err("updates a vector atomically".into());
        };
        self.emit(Instruction::Load { to: left, pointer, width, is_pointer, volatility: Volatility::Plain });
        match op {
            AtomicOp::Exchange => self.emit(Instruction::Move { to, from: right }),
            AtomicOp::Binary(op) => self.emit(match operator(op) {
                Ok(op) => Instruction::Binary { op, to, left, right },
                Err(op) => Instruction::Float { op, to, left, right },
            }),
            AtomicOp::Nand => {
                let ones = self.constant(Value::int(width, u128::MAX));
                self.emit(Instruction::Binary { op: BinOp::And, to, left, right });
                self.emit(Instruction::Binary { op: BinOp::Xor, to, left: to, right: ones });
            }
            AtomicOp::Keep(predicate) => {
                self.compare(predicate, to, left, right);
                self.emit(Instruction::Select { to, condition: to, then: left, otherwise: right });
            }
        }
        self.emit(Instruction::Store { value: to, pointer, volatility: Volatility::Plain });
        Ok(())
    }

    fn compare_exchange(
        &mut self,
        instruction: &casesmith_llvm::Instruction,
        pointer: &Operand,
        expected: &Operand,
        replacement: &Operand,
    ) -> Lowered {
        let (pointer, expected, then) =
            (self.scalar(pointer)?, self.scalar(expected)?, self.scalar(replacement)?);
        let [(old, Leaf { width, is_pointer, .. }), (condition, _)] = self.results(instruction)?[..] else {
            return Err("exchanges a vector atomically".into());
        };
        let to = self.temporary();
        self.emit(Instruction::Load { to: old, pointer, width, is_pointer, volatility: Volatility::Plain });
        self.compare(IntPredicate::Eq, condition, old, expected);
        self.emit(Instruction::Select { to, condition, then, otherwise: old });
        self.emit(Instruction::Store { value: to, pointer, volatility: Volatility::Plain });
        Ok(())
    }
}

fn can_fail(op: BinOp, no_signed_wrap: bool) -> bool {
    match op {
        BinOp::Add | BinOp::Sub | BinOp::Mul => no_signed_wrap,
        BinOp::And | BinOp::Or | BinOp::Xor => false,
        _ => true,
    }
}
