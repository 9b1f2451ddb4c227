//! Calls of functions that only the emitted test will define.

use casesmith_llvm::FunctionId;
use triomphe::Arc;

use super::calls::Invocation;
use super::state::Values;
use super::{Machine, Step};
use crate::program::{Leaf, leaves};
use crate::term::{Term, Var};
use crate::{
    Contract, FakeBuffer, Fill, LibcSpec, Object, ObjectKind, STUB_BLOCK_BYTES, Stub, StubCall, Value,
};

/// A stub fills no larger output.
pub const MOST_OUTPUT_BYTES: u64 = 64;
/// Of a larger buffer, a stub that says how much it has filled fills this much.
pub const SHORT_READ: u64 = 8;
/// A length that could be more is not followed value by value.
const MOST_SYMBOLIC_LENGTH: u128 = 255;

/// Makes up the outcome of a call that reaches outside the process.
pub(crate) type Fake = fn(&mut Machine<'_>, &[Value]) -> Step<Faked>;

/// What the test's own definition must do to give the same outcome.
pub(crate) struct Faked {
    pub result: Value,
    pub outputs: Vec<(usize, Vec<Var>)>,
    pub errno: Option<&'static str>,
    /// Bytes to store through an argument. They may overflow it, and the reproducer then has the call.
    pub fills: Option<(usize, Vec<Term>)>,
    /// The test's definition does the same by itself, and doesn't count the call.
    pub is_unseen: bool,
}

impl Faked {
    pub fn giving(result: Term) -> Self {
        Self { result: Value::new(result), outputs: Vec::new(), errno: None, fills: None, is_unseen: false }
    }
}

/// How many elements a stub fills when it is asked for so many.
pub(super) fn filled_count(contract: &Contract, buffer: &FakeBuffer, asked: u64) -> u64 {
    let most = MOST_OUTPUT_BYTES / buffer.element_bytes;
    if asked > most && contract.gives_count { SHORT_READ } else { asked.min(most) }
}

/// The bytes of a result, laid out as in memory.
pub(super) fn result_object(leaves: &[Leaf], values: &[Value], pointer_bytes: u64) -> Option<Arc<Object>> {
    let last = leaves.last()?;
    let size = last.offset + u64::from(last.bytes(pointer_bytes).next_power_of_two());
    let mut object = Object::sized(ObjectKind::Temporary, size, Fill::Uninitialized);
    for (leaf, value) in leaves.iter().zip(values) {
        let value = value.resize(leaf.width);
        object.put(leaf.offset, &if leaf.is_pointer { value.stored(pointer_bytes) } else { value });
    }
    Some(Arc::new(object))
}

impl Machine<'_> {
    pub(super) fn call_stub(
        &mut self,
        stub: Stub,
        fixed: Option<Value>,
        invocation: Invocation<'_>,
    ) -> Step<Values> {
        self.checkpoint();
        let memory = self.state.world.memory.clone();
        let struct_leaves = self.returned_struct(stub)?;
        let leaves = struct_leaves.as_deref().unwrap_or(invocation.results);
        let (contract, is_free) = (self.context.harness.contract(stub), fixed.is_none());
        self.feed_stub(stub, contract, invocation.values, is_free && !leaves.is_empty());
        let mut values: Values = match fixed {
            Some(value) => leaves.iter().map(|leaf| value.resize(leaf.width)).collect(),
            None => leaves.iter().map(|&leaf| self.stub_result(leaf)).collect::<Step<_>>()?,
        };
        let mut outputs = Vec::new();
        if let Some(contract) = contract.filter(|_| struct_leaves.is_none()) {
            let mut most = None;
            for buffer in &contract.buffers {
                let filled = self.fill_buffer(contract, buffer, invocation.values)?;
                let length = buffer.length.and_then(|index| invocation.values.get(index));
                let count = filled.as_ref().map(|(_, count)| Term::constant(64, (*count).into()));
                most =
                    most.or(count.filter(|_| length.is_some()).or_else(|| length.map(|it| it.term.zext(64))));
                outputs.extend(filled.map(|(variables, _)| (buffer.pointer, variables)));
            }
            if let [result] = &values[..]
                && is_free
            {
                self.keep_to(contract, &result.term, most)?;
            }
        }
        let result = result_object(leaves, &values, self.pointer_bytes());
        if let (Some(leaves), Some(room)) = (&struct_leaves, invocation.values.first()) {
            for (leaf, value) in leaves.iter().zip(values.drain(..)) {
                let value = if leaf.is_pointer { value.stored(self.pointer_bytes()) } else { value };
                self.store(&room.plus(leaf.offset), value)?;
            }
        }
        if self.context.options.stubs_fill_outputs && matches!(stub, Stub::Undefined(_)) {
            for (index, pointer) in invocation.values.iter().enumerate() {
                outputs.extend(self.fill_output(pointer)?.map(|variables| (index, variables)));
            }
        }
        let arguments = invocation.values.to_vec();
        self.record(StubCall { outputs, ..StubCall::new(stub, arguments, memory, result) });
        Ok(values)
    }

    /// Gives the variables that it stored, and how many elements they make.
    fn fill_buffer(
        &mut self,
        contract: &Contract,
        buffer: &FakeBuffer,
        values: &[Value],
    ) -> Step<Option<(Vec<Var>, u64)>> {
        let Some(pointer) = values.get(buffer.pointer).filter(|_| buffer.is_filled) else { return Ok(None) };
        let object = self.state.world.memory.object(pointer.object).filter(|it| !it.freed && !it.read_only);
        let room = object.and_then(|object| {
            let room = object.size.as_const()?.checked_sub(pointer.offset().as_const()?)?;
            Some((room as u64 / buffer.element_bytes, object.kind))
        });
        let Some((room, kind)) = room else { return Ok(None) };
        let count = match buffer.length.and_then(|index| values.get(index)) {
            Some(length)
                if length.term.as_const().is_none() && length.term.bounds().1 > MOST_SYMBOLIC_LENGTH =>
            {
                return Ok(None);
            }
            Some(length) => self.concretize(&length.term)? as u64,
            None if buffer.element_bytes == 1 && kind == ObjectKind::Local => room,
            None => 1,
        };
        let count = filled_count(contract, buffer, count);
        if count == 0 || buffer.length.is_none() && count > room {
            return Ok(None);
        }
        // A length beyond the buffer's end is the code's error, which this reports.
        Ok(Some((self.make_symbolic(pointer, count * buffer.element_bytes)?.0, count)))
    }

    /// `most` is how many elements the stub may have handled.
    fn keep_to(&mut self, contract: &Contract, result: &Term, most: Option<Term>) -> Step<()> {
        let constant = |value: i128| Term::signed(result.width(), value);
        if !contract.choices.is_empty() {
            let is_one = contract
                .choices
                .iter()
                .fold(Term::bool(false), |any, &it| any.or(&result.equals(&constant(it))));
            self.assume(&is_one)?;
        }
        if let Some(most) = most.filter(|_| contract.gives_count) {
            self.assume(&result.zext(64).ule(&most).or(&result.equals(&constant(-1))))?;
        }
        if contract.is_clock {
            let calls = self.state.world.notes.stub_calls.iter().filter(|call| call.stub == contract.stub);
            let earlier =
                calls.last().and_then(|call| Some(call.result.as_ref()?.term(0, result.width() / 8)));
            self.assume(&earlier.unwrap_or_else(|| constant(0)).sle(result))?;
        }
        Ok(())
    }

    pub(super) fn call_fake(
        &mut self,
        function: FunctionId,
        spec: &'static LibcSpec,
        fake: Fake,
        invocation: Invocation<'_>,
    ) -> Step<Values> {
        let (memory, name) = (self.state.world.memory.clone(), &self.context.program.function(function).name);
        self.within_call(spec, name, invocation, |machine, given| {
            let Faked { result, outputs, errno, fills, is_unseen } = fake(machine, given)?;
            let values: Values = invocation.results.iter().map(|leaf| result.resize(leaf.width)).collect();
            let (arguments, result) = (
                invocation.values.to_vec(),
                result_object(invocation.results, &values, machine.pointer_bytes()),
            );
            if !is_unseen {
                let stub = Stub::Undefined(function);
                machine.record(StubCall { outputs, errno, ..StubCall::new(stub, arguments, memory, result) });
            }
            fills
                .map(|(index, bytes)| crate::libc::store_bytes(machine, &given[index], &bytes))
                .transpose()?;
            Ok(values)
        })
    }

    /// The bytes from a pointer to the end of its object, if that is a known number.
    pub fn room_at(&self, pointer: &Value) -> Option<u64> {
        let size = self.state.world.memory.object(pointer.object)?.size.as_const()?;
        size.checked_sub(pointer.offset().as_const()?).map(|room| room as u64)
    }

    pub(super) fn record(&mut self, call: StubCall) {
        let module = self.context.program.module();
        let step = self.state.progress.step.saturating_sub(module.constructors.len());
        let caller = self.stack().map(|frame| frame.function).find(|&id| !module[id].is_static);
        let calls = &mut self.state.notes().stub_calls;
        calls.push(StubCall { step, caller, ..call });
        calls.share();
    }

    /// The scalars of the struct that a stub returns through its first argument.
    fn returned_struct(&self, stub: Stub) -> Step<Option<Vec<Leaf>>> {
        let (Stub::Undefined(function), module) = (stub, self.context.program.module()) else {
            return Ok(None);
        };
        let ty = module[function].parameters.first().and_then(|parameter| parameter.struct_return);
        ty.map(|ty| leaves(&module.types, ty).map_err(|detail| self.unsupported(detail))).transpose()
    }

    fn stub_result(&mut self, leaf: Leaf) -> Step<Value> {
        if leaf.is_pointer {
            self.stub_block(self.context.options.stubs_may_return_null)
        } else {
            Ok(Value::new(self.fresh(leaf.width)))
        }
    }

    /// What a stub returns for a pointer.
    pub fn stub_block(&mut self, may_be_null: bool) -> Step<Value> {
        if may_be_null {
            let is_null = self.fresh(1);
            if !self.decide(&is_null.not())? {
                return Ok(Value::null());
            }
        }
        Ok(self.add_object(Object::sized(ObjectKind::Heap, STUB_BLOCK_BYTES, Fill::Zero)))
    }

    /// Makes an object symbolic if the pointer is to its start, and it is small and has never been written.
    fn fill_output(&mut self, pointer: &Value) -> Step<Option<Vec<Var>>> {
        let is_blank =
            |object: &&Object| object.fill == Fill::Uninitialized && object.extent() == 0 && !object.freed;
        let size = self
            .state
            .world
            .memory
            .object(pointer.object)
            .filter(is_blank)
            .and_then(|object| object.size.as_const());
        match size.map(|size| size as u64) {
            Some(size @ 1..=MOST_OUTPUT_BYTES) if pointer.offset().as_const() == Some(0) => {
                self.make_symbolic(pointer, size).map(|(variables, _)| Some(variables))
            }
            _ => Ok(None),
        }
    }
}
