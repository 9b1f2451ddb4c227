//! Calls and returns, among the user's code, the library model and the stubs.

use casesmith_llvm::{Definition, FunctionId, POINTER_BITS};
use smallvec::SmallVec;

use super::library::without;
use super::state::{Frame, Task, Values, Waiter};
use super::{Continuation, Machine, Return, Step};
use crate::code::{Argument, Call, Instruction};
use crate::program::{Binding, Leaf};
use crate::term::Term;
use crate::value::Origin;
use crate::{Behaviour, CallbackId, CutReason, ErrorKind, ObjectId, ObjectKind, Role, Stub, Value};

/// What a caller passes and expects.
#[derive(Clone, Copy)]
pub(super) struct Invocation<'b> {
    pub values: &'b [Value],
    /// Empty unless the caller is the user's code.
    pub arguments: &'b [Argument],
    pub results: &'b [Leaf],
}

impl Machine<'_> {
    pub(super) fn call(&mut self, call: &Call) -> Step<()> {
        let values: SmallVec<[Value; 6]> =
            call.arguments.iter().map(|argument| self.get(argument.slot).clone()).collect();
        let results: SmallVec<[Leaf; 2]> = call.results.iter().map(|result| result.1).collect();
        let invocation = Invocation { values: &values, arguments: &call.arguments, results: &results };
        match call.direct {
            Some(function) => self.invoke(function, invocation),
            None => self.invoke_pointer(&self.get(call.callee).clone(), invocation),
        }
    }

    /// The callbacks of the C library return an `int` or nothing.
    pub(super) fn call_back(&mut self, callee: &Value, values: &[Value]) -> Step<()> {
        let results = [Leaf { offset: 0, width: 32, is_pointer: false }];
        self.invoke_pointer(callee, Invocation { values, arguments: &[], results: &results })
    }

    pub(super) fn resume(&mut self, then: &Continuation, result: Option<Value>) -> Step<()> {
        if let Some(result) = &result {
            self.check_initialized(result, "gives the C library")?;
        }
        self.checkpoint();
        let outcome = then(self, result)?;
        self.continue_after(outcome);
        Ok(())
    }

    fn invoke_pointer(&mut self, callee: &Value, invocation: Invocation<'_>) -> Step<()> {
        let callee = self.with_target(callee)?;
        match self.state.world.memory.object(callee.object).map(|object| object.kind) {
            Some(ObjectKind::Function(function)) => self.invoke(function, invocation)?,
            Some(ObjectKind::Callback(callback)) => self.invoke_callback(callback, invocation)?,
            _ if callee.is_null() => {
                return Err(self.fault(ErrorKind::NullDereference, "calls a null function pointer"));
            }
            _ if self.is_chips_memory(&callee, self.state.constraints.eval(&callee.term) as u64) => {
                return Err(self.unsupported("calls code at a fixed address of the chip's"));
            }
            _ => return Err(self.fault(ErrorKind::OutOfBounds, "calls an address that is no function")),
        }
        if self.role != Role::Precondition {
            self.state.extend_route(callee.object.base());
        }
        Ok(())
    }

    pub(super) fn invoke(&mut self, id: FunctionId, invocation: Invocation<'_>) -> Step<()> {
        let function = self.context.program.function(id);
        let results = match self.context.program.binding(id) {
            Binding::Defined => return self.enter(id, invocation),
            Binding::Library(spec) => return self.call_library(spec, &function.name, invocation),
            Binding::Stub(Some((spec, _))) | Binding::InC(spec, _) if self.program_model(spec).is_some() => {
                return self.call_library(spec, &function.name, invocation);
            }
            Binding::InC(spec, Some(definition)) => {
                let added = spec.added_arguments(&function.name);
                let (values, arguments) =
                    (without(invocation.values, &added), without(invocation.arguments, &added));
                return self
                    .enter(definition, Invocation { values: &values, arguments: &arguments, ..invocation });
            }
            Binding::InC(..) => {
                let cause =
                    self.libc().written().as_ref().err().map_or("it has no definition", String::as_str);
                return Err(self.unsupported(format!(
                    "calls `{}`, whose model could not be built: {cause}",
                    function.name
                )));
            }
            Binding::Builtin(builtin) => self.call_builtin(builtin, invocation.values)?,
            Binding::Vector => self.call_on_vectors(id, invocation)?,
            Binding::Stub(Some((spec, fake))) => self.call_fake(id, spec, fake, invocation)?,
            Binding::Stub(None) if function.no_return => {
                return Err(
                    self.fault(ErrorKind::Abort, format!("calls `{}`, which does not return", function.name))
                );
            }
            Binding::Stub(None) => self.call_stub(Stub::Undefined(id), None, invocation)?,
            Binding::Absent => {
                return Err(self.fault(ErrorKind::NullDereference, "calls a null function pointer"));
            }
            Binding::Unsupported => {
                return Err(self.unsupported(match &function.definition {
                    Definition::Unreadable(error) => {
                        format!("calls `{}`, which could not be read: {error}", function.name)
                    }
                    _ => format!("calls `{}`", function.name),
                }));
            }
        };
        self.deliver(results);
        Ok(())
    }

    fn invoke_callback(&mut self, callback: CallbackId, invocation: Invocation<'_>) -> Step<()> {
        let fixed = match &self.context.harness.callbacks[callback.0].behaviour {
            Behaviour::Library(name) => return self.call_library_named(name, invocation.values),
            Behaviour::Returns(input) => Some(self.input_value(input)?),
            Behaviour::Symbolic => None,
        };
        let results = self.call_stub(Stub::Callback(callback), fixed, invocation)?;
        self.deliver(results);
        Ok(())
    }

    pub(super) fn continue_after(&mut self, outcome: Return) {
        match outcome {
            Return::Void => self.deliver(Values::new()),
            Return::Value(value) => self.deliver(smallvec::smallvec![value]),
            Return::Call { callee, arguments, then } => {
                self.suspend_frame();
                self.state.push(Waiter::Library(then));
                self.state.task = Task::Call(Box::new((callee, arguments)));
            }
        }
    }

    fn suspend_frame(&mut self) {
        if matches!(self.state.task, Task::Run) {
            let frame = std::mem::replace(&mut self.state.frame, Frame::idle());
            self.state.push(Waiter::Frame(frame));
        }
    }

    fn enter(&mut self, function: FunctionId, invocation: Invocation<'_>) -> Step<()> {
        let (code, most) = (self.context.program.code(function), self.context.options.budgets.call_depth);
        if self.state.call_depth() >= most {
            return Err(self.cut(CutReason::CallDepth, format!("nests more than {most} calls")));
        }
        let mut frame = Frame { function, registers: code.registers.clone(), ..Frame::idle() };
        for ((register, parameter), value) in
            frame.registers.iter_mut().zip(&code.parameters).zip(invocation.values)
        {
            *register = fit(value, parameter.leaf);
            if let Some(size) = parameter.by_value {
                self.checkpoint();
                let size = Term::constant(POINTER_BITS, size.into());
                *register = self.add_local(size.clone(), parameter.variable);
                frame.locals.push(register.object);
                self.copy(register, value, &size)?;
            }
        }
        if self.context.program.function(function).variadic {
            frame.variadic = self.pack_arguments(invocation, code.parameters.len())?;
            frame.locals.push(frame.variadic);
        }
        self.suspend_frame();
        (self.state.frame, self.state.task, self.code) = (frame, Task::Run, code);
        self.state.pass(code.entry, self.role, self.guide);
        Ok(())
    }

    pub(super) fn leave(&mut self, results: Values) -> Step<()> {
        if self.state.callers.is_none() {
            self.check_result(&results)?;
        }
        for local in std::mem::take(&mut self.state.frame.locals) {
            self.drop_local(local, &results);
        }
        self.state.frame = Frame::idle();
        self.return_to_caller(results);
        Ok(())
    }

    /// A local whose address is returned keeps its name, for the error that will follow.
    pub(super) fn drop_local(&mut self, local: ObjectId, results: &[Value]) {
        if results.iter().any(|result| result.object == local) {
            self.release(local);
        } else {
            self.state.world.memory.remove(local);
        }
    }

    /// Completes a call that made no frame.
    fn deliver(&mut self, results: Values) {
        if matches!(self.state.task, Task::Run) {
            self.set_results(&results);
        } else {
            self.return_to_caller(results);
        }
    }

    fn return_to_caller(&mut self, results: Values) {
        match self.state.pop() {
            Some(Waiter::Frame(frame)) => {
                self.code = self.context.program.code(frame.function);
                (self.state.frame, self.state.task) = (frame, Task::Run);
                self.set_results(&results);
            }
            Some(Waiter::Library(then)) => self.state.task = Task::Resume(then, results.into_iter().next()),
            None => self.state.task = Task::Returned(Box::new(results)),
        }
    }

    fn set_results(&mut self, values: &[Value]) {
        let frame = &mut self.state.frame;
        if let Instruction::Call(call) = &self.code.instructions[frame.pc as usize] {
            for (index, &(slot, leaf)) in call.results.iter().enumerate() {
                let low = 8 * leaf.offset as u32;
                frame.registers[slot.index()] = match values {
                    [whole] if call.results.len() > 1 && low + leaf.width <= whole.width() => {
                        fit(&whole.extract(low, leaf.width), leaf)
                    }
                    _ => values.get(index).map_or_else(
                        || Value::uninitialized(leaf.width, Origin::default()),
                        |value| fit(value, leaf),
                    ),
                };
            }
        }
        frame.pc += 1;
    }
}

/// Caller and callee may disagree on a type, as with an old-style declaration.
#[inline]
fn fit(value: &Value, leaf: Leaf) -> Value {
    let value = value.resize(leaf.width);
    if leaf.is_pointer { value.into_pointer() } else { value }
}
