//! What the code does to a microcontroller: volatile accesses, and the chip's own assembly.

use casesmith_llvm::{Op, Operand};

use super::Instruction;
use super::lower::{Lowered, Lowering};

/// The header that adapts firmware to the host turns each `asm` into this, and then the statement as it was written.
pub(super) const CHIP_ASSEMBLY: &str = "casesmith ";
/// Follows that if the statement is `volatile`. Only then does a native run hear of it.
const HEARD: &str = "volatile ";

/// One thread can't tell that these have run.
const WITHOUT_EFFECT: [&str; 9] = ["nop", "dsb", "dmb", "isb", "yield", "pld", "clrex", "fence", "fence.i"];
/// These change the processor, and nothing that C can see.
const ASSERTED: [&str; 18] = [
    "cpsid", "cpsie", "msr", "vmsr", "mcr", "wfi", "wfe", "sev", "bkpt", "svc", "ecall", "ebreak", "csrw",
    "csrs", "csrc", "csrwi", "csrsi", "csrci",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Volatility {
    Plain,
    Volatile,
    /// It is a volatile load, whose value is compared at once.
    Tested,
}

impl Lowering<'_> {
    /// Of the current instruction.
    pub fn volatility(&self, instruction: &casesmith_llvm::Instruction) -> Volatility {
        if !instruction.volatile {
            return Volatility::Plain;
        }
        let mut derived = Vec::from_iter(instruction.result);
        for later in &self.body.blocks[self.place.block.index()].instructions[self.place.index as usize..] {
            let is_derived = |operand: &&Operand| operand.register().is_some_and(|it| derived.contains(&it));
            if later.op.operands().iter().any(is_derived) {
                match later.op {
                    Op::IntCompare { .. } if !later.sanitizer => return Volatility::Tested,
                    Op::Binary { .. } | Op::Cast { .. } => derived.extend(later.result),
                    _ => {}
                }
            }
        }
        Volatility::Volatile
    }

    pub fn chip_assembly(&mut self, statement: &str) -> Lowered {
        let (is_heard, statement) = statement.strip_prefix(HEARD).map_or((false, statement), |it| (true, it));
        let (mut template, mut rest) = (String::new(), statement.trim());
        while let Some((literal, after)) = rest.strip_prefix('"').and_then(|text| text.split_once('"')) {
            template += literal;
            rest = after.trim_start();
        }
        let mut parts = rest.split(':');
        if parts.next().is_some_and(|macros| !macros.is_empty()) {
            return Err("uses assembly of the target whose text a macro gives".into());
        }
        let has_outputs = parts.next().is_some_and(|outputs| !outputs.trim().is_empty());
        let (template, mut asserted) = (template.replace("\\n", ";"), None);
        let lines = template.split(';').map(|line| line.trim_matches(' ').trim_start_matches("\\t"));
        for line in lines.filter(|line| !line.is_empty() && !line.starts_with('.')) {
            let mnemonic = line.split([' ', '\\']).next().unwrap_or_default().to_lowercase();
            let is_asserted = ASSERTED.contains(&mnemonic.as_str());
            if has_outputs || !is_asserted && !WITHOUT_EFFECT.contains(&mnemonic.as_str()) {
                return Err(format!("uses the target's instruction `{mnemonic}`, which no test can run"));
            }
            asserted = asserted.or(line.split(['\\', '%', ',']).next().filter(|_| is_asserted));
        }
        if let Some(text) = asserted.filter(|text| is_heard && statement.contains(text)) {
            self.emit(Instruction::ChipAssembly(text.trim().into()));
        }
        Ok(())
    }
}
