//! Lowers calls, branches and phis.

use casesmith_llvm::{BlockId, Constant, FunctionId, Op, Operand, Symbol, Terminator, Value};

use super::lower::{Lowered, Lowering};
use super::{Argument, ArgumentLayout, Call, Instruction, Switch, Target};
use crate::EdgeId;
use crate::program::outcomes;

type Source = casesmith_llvm::Instruction;

/// Marks a target's `pc` as still being a block's number.
const UNRESOLVED: u32 = 1 << 31;

impl Lowering<'_> {
    pub fn call(&mut self, instruction: &Source, call: &casesmith_llvm::Call) -> Lowered {
        let direct = match call.callee.value {
            Value::Constant(Constant::Address { symbol: Symbol::Function(function), offset: 0 }) => {
                Some(function)
            }
            _ => None,
        };
        if direct.is_some_and(|function| self.module[function].name == "llvm.ubsantrap") {
            return self.trap(call.arguments.first().map(|argument| &argument.operand));
        }
        let (callee, types, mut arguments) = (self.scalar(&call.callee)?, &self.module.types, Vec::new());
        for argument in &call.arguments {
            let align = types.align_of(argument.by_value.unwrap_or(argument.operand.ty));
            let by_value = argument.by_value.map(|ty| types.size_of(ty));
            for (slot, leaf) in
                self.read(&argument.operand)?.into_iter().zip(self.leaves(argument.operand.ty)?)
            {
                arguments.push(Argument {
                    slot,
                    layout: ArgumentLayout {
                        offset: leaf.offset,
                        align,
                        by_value,
                        is_pointer: leaf.is_pointer,
                    },
                });
            }
        }
        self.excuse_guarded_count(instruction, direct, &mut arguments);
        let (results, direct) =
            (self.results(instruction)?, direct.and_then(|function| self.unit.callee(function)));
        self.emit(Instruction::Call(Box::new(Call { callee, direct, arguments, results })));
        Ok(())
    }

    /// `__builtin_ffs` counts zeros in a way that is undefined for 0, adds 1, and selects another result for 0.
    fn excuse_guarded_count(
        &mut self,
        count: &Source,
        callee: Option<FunctionId>,
        arguments: &mut [Argument],
    ) {
        if !callee.is_some_and(|function| self.module[function].name.starts_with("llvm.cttz.")) {
            return;
        }
        let rest = &self.body.blocks[self.place.block.index()].instructions[self.place.index as usize + 1..];
        if let ([sum, _, choice, ..], [_, zero_is_undefined]) = (rest, arguments)
            && matches!(&sum.op, Op::Binary { left, .. } if left.register() == count.result)
            && matches!(&choice.op, Op::Select { if_false, .. } if if_false.register() == sum.result)
        {
            zero_is_undefined.slot = self.constant(crate::Value::int(1, 0));
        }
    }

    /// The target of the current instruction's edge with this index. The C library's own code decides nothing.
    fn target(&self, pc: u32, index: u32, is_decision: bool) -> Target {
        if self.unit.is_library {
            return Target { pc, edge: EdgeId::IN_LIBRARY, is_decision: false };
        }
        Target { pc, edge: EdgeId(self.edge + index), is_decision }
    }

    /// A `?:` that clang made a `select` of is still a decision of the user's, so it forks.
    pub fn choice(
        &mut self,
        instruction: &Source,
        condition: &Operand,
        [first, second]: [&Operand; 2],
    ) -> Lowered {
        let (condition, arms) = (self.scalar(condition)?, [self.read(first)?, self.read(second)?]);
        let results = self.results(instruction)?;
        let (start, length) = (self.code.instructions.len() as u32 + 1, results.len() as u32 + 1);
        let targets = [0, 1].map(|arm| self.target(start + arm * length, arm, true));
        self.emit(Instruction::Branch { condition, targets });
        for arm in arms {
            for (&(to, _), from) in results.iter().zip(arm) {
                self.emit(Instruction::Move { to, from });
            }
            self.emit(Instruction::Skip(start + 2 * length));
        }
        Ok(())
    }

    pub fn terminator(&mut self, instruction: &Source, terminator: &Terminator) -> Lowered {
        let blocks = outcomes(instruction, self.place.block);
        for &block in &blocks {
            self.feed_phis(block)?;
        }
        let is_decision = blocks.len() > 1 && !instruction.sanitizer;
        let target = |(index, block): (u32, &BlockId)| self.target(UNRESOLVED | block.0, index, is_decision);
        let targets: Vec<_> = (0..).zip(&blocks).map(target).collect();
        let lowered = match terminator {
            Terminator::Return(None) => Instruction::Return(Box::default()),
            Terminator::Return(Some(value)) => Instruction::Return(self.read(value)?.into()),
            Terminator::Jump(_) => Instruction::Jump(targets[0]),
            Terminator::Branch { condition, .. } => {
                Instruction::Branch { condition: self.scalar(condition)?, targets: [targets[0], targets[1]] }
            }
            Terminator::Switch { value, cases, .. } => self.switch(value, cases.clone(), &blocks, targets)?,
            Terminator::IndirectJump { address, .. } if !blocks.is_empty() => {
                let base = self.unit.object(Symbol::Function(self.function)).base();
                let cases =
                    blocks.iter().map(|&block| (u128::from(base + u64::from(block.0)), block)).collect();
                self.switch(address, cases, &blocks, targets)?
            }
            Terminator::IndirectJump { .. } | Terminator::Unreachable => Instruction::Unreachable,
        };
        self.emit(lowered);
        Ok(())
    }

    fn switch(
        &mut self,
        value: &Operand,
        mut single: Vec<(u128, BlockId)>,
        blocks: &[BlockId],
        targets: Vec<Target>,
    ) -> Lowered<Instruction> {
        single.sort_unstable();
        let mut cases: Vec<(u128, u128, usize)> = Vec::new();
        for (case, block) in single {
            let target = blocks.iter().position(|&other| other == block).unwrap_or_default();
            match cases.last_mut() {
                Some((_, last, same)) if *same == target && *last + 1 == case => *last = case,
                _ => cases.push((case, case, target)),
            }
        }
        Ok(Instruction::Switch(Box::new(Switch { value: self.scalar(value)?, cases, targets })))
    }

    /// Sets what the phis of `block` read. Nothing else reads it, so it does no harm if another edge is taken.
    fn feed_phis(&mut self, block: BlockId) -> Lowered {
        for instruction in &self.body.blocks[block.index()].instructions {
            let (Op::Phi(incoming), Some(register)) = (&instruction.op, instruction.result) else { break };
            let Some((_, value)) = incoming.iter().find(|(from, _)| *from == self.place.block) else {
                continue;
            };
            let slots = self.incoming.get(&register).cloned().unwrap_or_default();
            for (to, from) in slots.into_iter().zip(self.read(value)?) {
                self.emit(Instruction::Move { to, from });
            }
        }
        Ok(())
    }

    pub fn resolve_jumps(&mut self, starts: &[u32]) {
        for instruction in &mut self.code.instructions {
            let targets = match instruction {
                Instruction::Jump(target) => std::slice::from_mut(target),
                Instruction::Branch { targets, .. } => targets,
                Instruction::Switch(switch) => &mut switch.targets[..],
                _ => continue,
            };
            for target in targets.iter_mut().filter(|target| target.pc >= UNRESOLVED) {
                target.pc = starts[(target.pc - UNRESOLVED) as usize];
            }
        }
    }
}
