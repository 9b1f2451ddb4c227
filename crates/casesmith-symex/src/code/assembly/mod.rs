//! Lowers inline assembly that does nothing, or only computes on x86's integers.
//!
//! Each register and each operand that it names gets a slot. Any other instruction ends the path.

mod parse;

use casesmith_llvm::Argument;
use parse::{Token, Written};
use rustc_hash::FxHashMap;

use super::lower::{Lowered, Lowering};
use super::{Instruction, Slot};
use crate::Value;
use crate::program::Leaf;
use crate::term::BinOp;
use crate::value::{Conversion, Origin};

#[derive(Debug)]
pub(crate) struct Statement {
    pub operation: Operation,
    pub width: u32,
    /// In AT&T's order, the destination last. Registers that the operation implies follow them.
    pub places: Vec<Place>,
    /// Carry, zero, sign and overflow.
    pub flags: [Slot; 4],
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Place {
    /// The bits of a slot from this one up.
    Bits { slot: Slot, low: u32 },
    /// The slot holds the address.
    Memory { base: Slot, offset: i64 },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operation {
    Move,
    /// With the width of the source.
    Extend {
        from: u32,
        signed: bool,
    },
    MoveIf(Condition),
    SetIf(Condition),
    Exchange,
    ExchangeAndAdd,
    Arithmetic {
        op: BinOp,
        with_carry: bool,
        keeps_result: bool,
    },
    Shift(BinOp),
    Rotate {
        leftwards: bool,
    },
    Not,
    Negate,
    /// Adds this, and leaves the carry.
    Step(i8),
    SwapBytes,
    Multiply,
    MultiplyWide,
    /// `tzcnt` counts, and so has a result for zero.
    LowestBit {
        counts: bool,
    },
    HighestBit,
    LeadingZeros,
    CountBits,
    Cpuid,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Condition {
    pub test: Test,
    pub holds: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Test {
    Carry,
    Zero,
    Sign,
    Overflow,
    BelowOrEqual,
    Less,
    LessOrEqual,
}

/// The width of a general register.
const WORD: u32 = 64;

/// What `$0` or another number stands for.
#[derive(Clone)]
struct Operand {
    /// A vector has several, and no instruction that is known can use it.
    slots: Vec<Slot>,
    width: u32,
    is_memory: bool,
}

#[derive(Default)]
struct Operands {
    numbered: Vec<Operand>,
    registers: FxHashMap<&'static str, Slot>,
}

impl Lowering<'_> {
    pub fn assembly(
        &mut self,
        instruction: &casesmith_llvm::Instruction,
        template: &str,
        constraints: &str,
        arguments: &[Argument],
    ) -> Lowered {
        let written = parse::statements(template, self.module.triple.starts_with("x86"))?;
        let results = self.results(instruction)?;
        let (mut operands, mut outputs) = (Operands::default(), Vec::new());
        let (mut arguments, mut rest, mut part) = (arguments.iter(), &results[..], 0);
        let malformed = || "uses inline assembly whose operands don't match".to_owned();
        for constraint in constraints
            .split(',')
            .filter(|constraint| !constraint.starts_with(['~', '!']) && !constraint.is_empty())
        {
            let (is_output, code) =
                (constraint.starts_with('='), constraint.trim_start_matches(['=', '&', '*', '%']));
            if code.starts_with("{@cc") {
                return Err("uses inline assembly that gives a flag".into());
            }
            let operand = if constraint.contains('*') {
                let argument = arguments.next().ok_or_else(malformed)?;
                let width =
                    argument.by_value.map_or(0, |ty| 8 * self.module.types.store_size_of(ty).min(16) as u32);
                Operand { slots: vec![self.scalar(&argument.operand)?], width, is_memory: true }
            } else if is_output {
                let own = rest.split_off(..self.result_part(instruction, part)?).ok_or_else(malformed)?;
                part += 1;
                let slots = self.cells(&mut operands, code, own.len());
                outputs.extend(own.iter().copied().zip(slots.clone()));
                Operand { slots, width: own.first().map_or(0, |result| result.1.width), is_memory: false }
            } else {
                self.input(&mut operands, code, arguments.next().ok_or_else(malformed)?)?
            };
            operands.numbered.push(operand);
        }
        let flags = [(); 4].map(|()| self.blank(1));
        let mut has_flags = false;
        for statement in &written {
            let lowered = self.statement(statement, &mut operands, flags)?;
            has_flags = parse::flags_after(lowered.operation, has_flags).ok_or_else(|| {
                format!(
                    "uses the instruction `{}` in inline assembly, after one whose flags are not modelled",
                    statement.name
                )
            })?;
            self.emit(Instruction::Assembly(Box::new(lowered)));
        }
        for ((to, Leaf { width, is_pointer, .. }), from) in outputs {
            let conversion = if is_pointer { Conversion::ToPointer } else { Conversion::Resize };
            self.emit(Instruction::Convert { conversion, width, to, from });
        }
        Ok(())
    }

    /// How many scalars the output with this index has. Several outputs are the fields of a struct.
    fn result_part(&self, instruction: &casesmith_llvm::Instruction, index: u64) -> Lowered<usize> {
        let types = &self.module.types;
        let is_struct = matches!(types[instruction.ty], casesmith_llvm::Type::Struct { .. });
        let field = types.part_of(instruction.ty, index).filter(|_| is_struct);
        Ok(self.leaves(field.map_or(instruction.ty, |field| field.0))?.len())
    }

    fn blank(&mut self, width: u32) -> Slot {
        let (to, from) = (self.temporary(), self.constant(Value::uninitialized(width, Origin::default())));
        self.emit(Instruction::Move { to, from });
        to
    }

    fn register(&mut self, operands: &mut Operands, name: &'static str) -> Slot {
        *operands.registers.entry(name).or_insert_with(|| self.blank(WORD))
    }

    /// The slots for an operand: the register that its constraint names, as `{ax}` does, or new ones.
    fn cells(&mut self, operands: &mut Operands, code: &str, count: usize) -> Vec<Slot> {
        let named = code.strip_prefix('{').and_then(|rest| parse::register(rest.split('}').next()?));
        match named {
            Some((name, ..)) if count == 1 => vec![self.register(operands, name)],
            _ => (0..count).map(|_| self.blank(WORD)).collect(),
        }
    }

    fn input(&mut self, operands: &mut Operands, code: &str, argument: &Argument) -> Lowered<Operand> {
        let (values, leaves) = (self.read(&argument.operand)?, self.leaves(argument.operand.ty)?);
        let width = leaves.first().map_or(0, |leaf| leaf.width);
        let operand = match code.parse::<usize>().ok().and_then(|index| operands.numbered.get(index)) {
            Some(output) => output.clone(),
            None => Operand { slots: self.cells(operands, code, values.len()), width, is_memory: false },
        };
        for (index, (from, leaf)) in values.into_iter().zip(leaves).enumerate() {
            match operand.slots.get(index) {
                _ if operand.is_memory => {
                    let pointer = self.temporary();
                    self.emit(Instruction::Offset {
                        to: pointer,
                        base: operand.slots[0],
                        bytes: leaf.offset,
                    });
                    self.emit(Instruction::Store {
                        value: from,
                        pointer,
                        volatility: super::Volatility::Plain,
                    });
                }
                Some(&to) => self.emit(Instruction::Convert {
                    conversion: Conversion::Resize,
                    width: leaf.width.max(WORD),
                    to,
                    from,
                }),
                None => return Err("uses inline assembly whose operands don't match".into()),
            }
        }
        Ok(operand)
    }

    fn statement(
        &mut self,
        written: &Written,
        operands: &mut Operands,
        flags: [Slot; 4],
    ) -> Lowered<Statement> {
        let unknown = || {
            format!(
                "uses the instruction `{}` in inline assembly, in a form that is not modelled",
                written.name
            )
        };
        let mut places = Vec::new();
        let mut width = None;
        for token in &written.operands {
            let (place, own) = self.place_of(token, operands).ok_or_else(unknown)?;
            places.push(place);
            width = own.or(width);
        }
        let width = written.width.or(width).unwrap_or(32);
        for name in parse::implied(written.operation) {
            places.push(Place::Bits { slot: self.register(operands, name), low: 0 });
        }
        if !matches!(width, 8 | 16 | 32 | 64) {
            return Err(unknown());
        }
        Ok(Statement { operation: written.operation, width, places, flags })
    }

    /// With the width that the operand suggests for its instruction.
    fn place_of(&mut self, token: &Token, operands: &mut Operands) -> Option<(Place, Option<u32>)> {
        Some(match *token {
            Token::Number(number) => {
                (Place::Bits { slot: self.constant(Value::int(WORD, number as u128)), low: 0 }, None)
            }
            Token::Register(name, low, width) => {
                (Place::Bits { slot: self.register(operands, name), low }, Some(width))
            }
            Token::Operand(index, part) => {
                let operand = operands.numbered.get(index).filter(|operand| operand.width <= WORD)?;
                let (&[slot], (low, width)) = (&operand.slots[..], part.unwrap_or((0, operand.width))) else {
                    return None;
                };
                let place = if operand.is_memory {
                    Place::Memory { base: slot, offset: 0 }
                } else {
                    Place::Bits { slot, low }
                };
                (place, Some(width))
            }
            Token::Memory(offset, ref base) => {
                let (Place::Bits { slot, .. }, _) = self.place_of(base, operands)? else { return None };
                (Place::Memory { base: slot, offset }, None)
            }
        })
    }
}
