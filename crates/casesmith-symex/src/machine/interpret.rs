//! The loop over instructions, and the branches of the user's code.

use casesmith_llvm::{IntPredicate, POINTER_BITS};

use super::state::{Side, Task};
use super::{Halt, Machine, State, Step};
use crate::code::{Instruction, Slot, Switch, Target};
use crate::explore::Guide;
use crate::term::Term;
use crate::value::{Conversion, comparison_of};
use crate::{Comparison, EdgeId, ErrorKind, ObjectId, Predicate, Role, Site, Value};

/// A path that loops for long keeps only its first comparisons.
const MOST_COMPARISONS: usize = 4096;
/// A loop that makes only small terms makes the same ones again, so they don't count against memory.
const SMALL_TERM: u32 = 16;
const STEPS_BETWEEN_CHECKS: u64 = 4096;

impl State {
    #[inline]
    fn take(&mut self, target: Target, role: Role, guide: &Guide) {
        self.frame.pc = target.pc;
        self.pass(target.edge, role, guide);
        if target.is_decision && role != Role::Precondition {
            self.extend_route(target.edge.0.into());
        }
    }

    #[inline]
    pub(super) fn pass(&mut self, edge: EdgeId, role: Role, guide: &Guide) {
        if edge == EdgeId::IN_LIBRARY {
            return;
        }
        self.last_edge = edge;
        if role != Role::Precondition {
            self.edges.push(edge);
            if guide.is_wanted(edge) {
                self.novel_edge = Some(edge);
            }
        }
    }
}

impl Machine<'_> {
    #[inline]
    pub(super) fn get(&self, slot: Slot) -> &Value {
        let values = if slot.is_constant() { &self.code.constants } else { &self.state.frame.registers };
        &values[slot.index()]
    }

    /// Runs until a call or a return leaves the user's code.
    pub(super) fn interpret(&mut self) -> Step<()> {
        loop {
            let code = self.code;
            self.state.steps += 1;
            let instruction = &code.instructions[self.state.frame.pc as usize];
            let (to, value) = match *instruction {
                Instruction::Move { to, from } => (to, self.get(from).clone()),
                Instruction::Binary { op, to, left, right } => {
                    (to, self.get(left).binary(op, self.get(right)))
                }
                Instruction::Checked { op, to, left, right } => (to, self.checked(op, left, right)?),
                Instruction::Float { op, to, left, right } => {
                    (to, self.get(left).float_binary(op, self.get(right)))
                }
                Instruction::FloatNegate { to, from } => {
                    (to, Value::derived(self.get(from).term.float_neg(), [self.get(from)]))
                }
                Instruction::Compare { predicate, of_pointers, is_users, to, left, right } => {
                    (to, self.compare(predicate, of_pointers, is_users, [left, right]))
                }
                Instruction::FloatCompare { predicate, to, left, right } => {
                    self.record_comparison(Predicate::Float(predicate), [left, right], |value| {
                        value.term.clone()
                    });
                    (to, self.get(left).float_compare(predicate, self.get(right)))
                }
                Instruction::Convert { conversion, width, to, from } => {
                    if let Conversion::FloatToInt { signed } = conversion {
                        self.check_fits(from, signed, width)?;
                    }
                    (to, self.get(from).convert(conversion, width))
                }
                Instruction::Extract { low, width, to, from } => (to, self.get(from).extract(low, width)),
                Instruction::Concat { to, high, low } => (to, self.get(high).concat(self.get(low))),
                Instruction::Select { to, condition, then, otherwise } => {
                    (to, self.get(condition).select(self.get(then), self.get(otherwise)))
                }
                Instruction::Offset { to, base, bytes } => (to, self.get(base).plus(bytes)),
                Instruction::Index { to, base, index, stride } => {
                    (to, element(self.get(base), self.get(index), stride))
                }
                Instruction::Alloca { to, count, element_bytes, variable } => {
                    (to, self.alloca(&self.get(count).clone(), element_bytes, variable)?)
                }
                Instruction::Load { to, pointer, width, is_pointer, volatility } => {
                    let pointer = self.get(pointer).clone();
                    if self.is_register(&pointer, width, is_pointer, volatility)? {
                        (to, self.read_register(&pointer, width, is_pointer, volatility)?)
                    } else {
                        (to, self.load_value(&pointer, width, is_pointer)?)
                    }
                }
                Instruction::NextArgument { to, list, width, is_pointer } => {
                    self.checkpoint();
                    (
                        to,
                        self.next_argument(&self.get(list).clone(), width.div_ceil(8), is_pointer)?
                            .resize(width),
                    )
                }
                Instruction::Store { value, pointer, volatility } => {
                    let (pointer, value) = (self.get(pointer).clone(), self.get(value).clone());
                    if self.is_register(&pointer, value.width(), false, volatility)? {
                        self.write_register(&pointer, value)?;
                    } else {
                        self.store(&pointer, value)?;
                    }
                    self.state.frame.pc += 1;
                    self.commit();
                    continue;
                }
                _ => {
                    self.transfer(instruction)?;
                    self.commit();
                    if self.state.steps >= self.next_check {
                        self.check_budgets()?;
                    }
                    if matches!(self.state.task, Task::Run) {
                        continue;
                    }
                    return Ok(());
                }
            };
            self.state.terms += u64::from(
                value.term.tree_size() > SMALL_TERM
                    && !matches!(instruction, Instruction::Move { .. } | Instruction::Load { .. }),
            );
            self.state.frame.registers[to.index()] = value;
            self.state.frame.pc += 1;
            self.commit();
        }
    }

    #[inline]
    fn transfer(&mut self, instruction: &Instruction) -> Step<()> {
        match instruction {
            Instruction::Skip(pc) => self.state.frame.pc = *pc,
            &Instruction::Scope { local, is_entry } => {
                let local = self.get(local).object;
                self.state.world.memory.change(local, |object| object.freed = !is_entry);
                self.state.frame.pc += 1;
            }
            Instruction::Jump(target) => self.state.take(*target, self.role, self.guide),
            Instruction::Branch { condition, targets } => self.branch(*condition, targets)?,
            Instruction::Switch(switch) => self.switch(switch)?,
            Instruction::Call(call) => self.call(call)?,
            Instruction::Assembly(statement) => {
                self.run_assembly(statement)?;
                self.state.frame.pc += 1;
            }
            Instruction::ChipAssembly(text) => {
                self.run_chip_instruction(text)?;
                self.state.frame.pc += 1;
            }
            Instruction::Return(slots) => {
                self.leave(slots.iter().map(|&slot| self.get(slot).clone()).collect())?;
            }
            Instruction::BadShift(operands) => return Err(self.bad_shift(*operands)),
            Instruction::BadIndex(bad) => self.bad_index(bad)?,
            Instruction::BadLength => {
                return Err(
                    self.fault(ErrorKind::OutOfBounds, "declares an array whose length is not positive")
                );
            }
            Instruction::Unsupported(detail) => return Err(self.unsupported(&**detail)),
            _ => return Err(self.fault(ErrorKind::Abort, "reaches code that is marked as unreachable")),
        }
        Ok(())
    }

    #[inline]
    fn branch(&mut self, condition: Slot, targets: &[Target; 2]) -> Step<()> {
        let condition = self.get(condition);
        self.check_initialized(condition, "branches on")?;
        let holds = if let Some(holds) = condition.term.as_bool() {
            holds
        } else {
            // A loop of the C library goes on, as its models do.
            let wanted = targets[0].edge == EdgeId::IN_LIBRARY
                || self.guide.prefers_first(
                    targets[0].edge,
                    targets[1].edge,
                    self.state.route ^ self.context.options.seed,
                );
            let condition = condition.term.clone();
            if self.state.constraints.is_seeded() {
                self.note_turnoff(Some(targets[0].edge), &condition);
                self.note_turnoff(Some(targets[1].edge), &condition.not());
            }
            let (holds, other) = self.split(&condition, wanted)?;
            if let Some(side) = other {
                self.spawn(side, targets[usize::from(holds)]);
            }
            holds
        };
        self.state.take(targets[usize::from(!holds)], self.role, self.guide);
        Ok(())
    }

    fn switch(&mut self, switch: &Switch) -> Step<()> {
        let value = self.get(switch.value);
        self.check_initialized(value, "branches on")?;
        let (term, mut chosen) = (value.term.clone(), switch.targets.len() - 1);
        if let Some(bits) = term.as_const() {
            let case = switch.cases.get(switch.cases.partition_point(|case| case.1 < bits));
            chosen = case.filter(|case| case.0 <= bits).map_or(chosen, |case| case.2);
        } else {
            let mut conditions = vec![Term::bool(false); chosen];
            for &(first, last, target) in switch.cases.iter().filter(|case| case.2 < chosen) {
                conditions[target] = conditions[target].or(&term.within(first, last));
            }
            if self.state.constraints.is_seeded() {
                let default = conditions.iter().fold(Term::bool(true), |none, case| none.and(&case.not()));
                for (condition, target) in conditions.iter().chain([&default]).zip(&switch.targets) {
                    self.note_turnoff(Some(target.edge), condition);
                }
            }
            for (index, condition) in conditions.iter().enumerate() {
                match condition
                    .as_bool()
                    .map_or_else(|| self.split(condition, false), |holds| Ok((holds, None)))?
                {
                    (true, rest) => {
                        if let Some(side) = rest {
                            self.retry(side);
                        }
                        chosen = index;
                        break;
                    }
                    (false, Some(side)) => self.spawn(side, switch.targets[index]),
                    (false, None) => {}
                }
            }
        }
        self.state.take(switch.targets[chosen], self.role, self.guide);
        Ok(())
    }

    fn spawn(&mut self, side: Side, target: Target) {
        let mut other = self.state.fork(side);
        other.take(target, self.role, self.guide);
        self.harvest.waiting.push(other);
        if self.harvest.waiting.len() >= self.turn.forks {
            self.next_check = 0;
        }
    }

    #[inline]
    fn compare(
        &mut self,
        predicate: IntPredicate,
        of_pointers: bool,
        is_users: bool,
        slots: [Slot; 2],
    ) -> Value {
        let [left, right] = slots.map(|slot| self.get(slot).object);
        if is_users && left == right && (left != ObjectId::NONE) == of_pointers {
            let term = |value: &Value| if of_pointers { value.offset() } else { value.term.clone() };
            self.record_comparison(Predicate::Int(predicate), slots, term);
        }
        let ([left, right], predicate) = (slots.map(|slot| self.get(slot)), comparison_of(predicate));
        if of_pointers { left.compare_pointers(predicate, right) } else { left.compare(predicate, right) }
    }

    #[inline]
    fn record_comparison(&mut self, predicate: Predicate, slots: [Slot; 2], term: impl Fn(&Value) -> Term) {
        if self.context.options.record_comparisons
            && self.role == Role::Test
            && self.code.entry != EdgeId::IN_LIBRARY
            && self.state.comparisons.len() < MOST_COMPARISONS
        {
            let place = self.code.places[self.state.frame.pc as usize];
            let site = Site { function: self.state.frame.function, block: place.block, index: place.index };
            let [left, right] = slots.map(|slot| term(self.get(slot)));
            self.state.comparisons.push(Comparison { site, predicate, left, right });
        }
    }

    /// May be called only between instructions.
    pub(super) fn check_budgets(&mut self) -> Step<()> {
        let budgets = &self.context.options.budgets;
        self.check_steps()?;
        self.check_footprint()?;
        if self.state.steps >= self.last_step || self.harvest.waiting.len() >= self.turn.forks {
            return Err(Halt::Paused.into());
        }
        let is_first = std::mem::replace(
            &mut self.next_check,
            (self.state.steps + STEPS_BETWEEN_CHECKS).min(budgets.steps + 1),
        ) == 0;
        if is_first { Ok(()) } else { self.check_clock() }
    }
}

#[inline]
fn element(base: &Value, index: &Value, stride: i64) -> Value {
    let wide = index.term.sext(POINTER_BITS);
    let pointer = base.offset_by(&wide.mul(&wide.like(stride as u128)));
    if index.is_initialized() { pointer } else { pointer.with_undefined(u128::MAX, index.origin) }
}
