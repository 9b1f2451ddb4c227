//! Lowers calls, branches and phis.

use casesmith_llvm::{BlockId, Constant, Op, Operand, Symbol, Terminator, Value};

use super::lower::{Lowered, Lowering};
use super::{Argument, ArgumentLayout, Call, Instruction, Switch, Target};
use crate::EdgeId;
use crate::program::{function_object, outcomes};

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
                arguments
                    .push(Argument { slot, layout: ArgumentLayout { offset: leaf.offset, align, by_value } });
            }
        }
        let results = self.results(instruction)?;
        self.emit(Instruction::Call(Box::new(Call { callee, direct, arguments, results })));
        Ok(())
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
        let target =
            |arm| Target { pc: start + arm * length, edge: EdgeId(self.edge + arm), is_decision: true };
        self.emit(Instruction::Branch { condition, targets: [target(0), target(1)] });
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
        let target = |(edge, block): (u32, &BlockId)| Target {
            pc: UNRESOLVED | block.0,
            edge: EdgeId(edge),
            is_decision,
        };
        let targets: Vec<_> = (self.edge..).zip(&blocks).map(target).collect();
        let lowered = match terminator {
            Terminator::Return(None) => Instruction::Return(Box::default()),
            Terminator::Return(Some(value)) => Instruction::Return(self.read(value)?.into()),
            Terminator::Jump(_) => Instruction::Jump(targets[0]),
            Terminator::Branch { condition, .. } => {
                Instruction::Branch { condition: self.scalar(condition)?, targets: [targets[0], targets[1]] }
            }
            Terminator::Switch { value, cases, .. } => self.switch(value, cases.clone(), &blocks, targets)?,
            Terminator::IndirectJump { address, .. } if !blocks.is_empty() => {
                let base = function_object(self.module, self.function).base();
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
