//! Calls into the C library model.

use std::ops::Range;

use casesmith_llvm::{POINTER_BITS, POINTER_BYTES};
use smallvec::SmallVec;

use super::calls::Invocation;
use super::{LibraryFunction, Machine, Return, Step};
use crate::libc::{Handling, Libc, LibcSpec, Parameter, model_for_a_program, system_call};
use crate::program::Leaf;
use crate::{CutReason, ErrorKind, InputId, Surroundings, Value};

/// A model may index this many arguments without checking, even if a wrong declaration passes fewer.
const PADDED_ARGUMENTS: usize = 8;
/// A long call reads the clock once in so many steps.
const STEPS_BETWEEN_CHECKS: u64 = 1 << 14;

/// Their models lay out a struct or a `long` in memory, as a 64-bit machine does.
const ONLY_FOR_64_BITS: &str = "getline getdelim fgetpos fsetpos localeconv div ldiv lldiv imaxdiv gettimeofday \
    clock_gettime timespec_get localtime localtime_r gmtime gmtime_r mktime timegm strftime strptime ctime ctime_r";

/// The call that a model is running.
#[derive(Clone, Copy)]
pub(crate) struct LibraryCall<'a> {
    pub spec: &'static LibcSpec,
    pub linker_name: &'a str,
    pub argument_count: usize,
    /// The widths of the first two scalars that the caller expects back, or 0.
    pub result_bits: [u32; 2],
}

impl LibraryCall<'_> {
    /// An intrinsic doesn't, though its function would.
    pub fn sets_errno(&self) -> bool {
        !self.linker_name.starts_with("llvm.")
    }
}

/// The arguments without those that a `_chk` variant adds.
pub(super) fn without<T: Clone>(arguments: &[T], added: &Range<usize>) -> SmallVec<[T; PADDED_ARGUMENTS]> {
    let kept = arguments.iter().enumerate().filter(|(index, _)| !added.contains(index));
    kept.map(|(_, argument)| argument.clone()).collect()
}

impl<'a> Machine<'a> {
    pub fn running(&self) -> Step<LibraryCall<'a>> {
        self.library_call.ok_or_else(|| self.unsupported("runs a model outside a call"))
    }

    /// How many arguments the library function was really given.
    pub fn argument_count(&self) -> usize {
        self.library_call.map_or(0, |call| call.argument_count)
    }

    /// For a model that passes its arguments on to another, after one of its own.
    pub fn count_another_argument(&mut self) {
        self.library_call.iter_mut().for_each(|call| call.argument_count += 1);
    }

    pub fn surroundings(&self) -> Option<&'a Surroundings> {
        self.context.harness.surroundings.as_ref()
    }

    pub fn input_pointer(&self, input: InputId) -> Value {
        Value::pointer(self.context.input_object(input.0), 0)
    }

    /// The one that stands in for the function's own row in a whole program.
    pub(super) fn program_model(&self, spec: &LibcSpec) -> Option<LibraryFunction> {
        self.surroundings().and_then(|_| model_for_a_program(&spec.name))
    }

    pub fn libc(&self) -> &'a Libc {
        self.context.program.libc()
    }

    /// Whether any of the user's code names `errno`.
    pub fn can_see_errno(&self) -> bool {
        self.context.program.names_errno()
    }

    /// Counts work that one instruction does, so that the budget of steps and the clock hold within it too.
    #[inline]
    pub fn spend(&mut self, steps: u64) -> Step<()> {
        let before = self.state.steps;
        self.state.steps = before.saturating_add(steps);
        if before / STEPS_BETWEEN_CHECKS == self.state.steps / STEPS_BETWEEN_CHECKS {
            return Ok(());
        }
        self.check_steps()?;
        self.check_clock()
    }

    pub(super) fn check_steps(&self) -> Step<()> {
        let most = self.context.options.budgets.steps;
        if self.state.steps > most {
            return Err(self.cut(CutReason::Steps, format!("runs for more than {most} instructions")));
        }
        Ok(())
    }

    pub(super) fn call_library_named(&mut self, name: &'a str, values: &[Value]) -> Step<()> {
        let spec = LibcSpec::of(name).ok_or_else(|| self.unsupported(format!("calls `{name}`")))?;
        let results = [Leaf { offset: 0, width: POINTER_BITS, is_pointer: false }];
        self.call_library(spec, name, Invocation { values, arguments: &[], results: &results })
    }

    pub(super) fn call_library(
        &mut self,
        spec: &'static LibcSpec,
        name: &'a str,
        invocation: Invocation<'_>,
    ) -> Step<()> {
        let outcome = self.run_model(spec, name, invocation)?;
        self.continue_after(outcome);
        Ok(())
    }

    pub(super) fn run_model(
        &mut self,
        spec: &'static LibcSpec,
        name: &'a str,
        invocation: Invocation<'_>,
    ) -> Step<Return> {
        self.within_call(spec, name, invocation, |machine, values| {
            let model = if let Handling::Modelled(model) = spec.handling { model } else { system_call };
            let outcome = machine.program_model(spec).unwrap_or(model)(machine, values)?;
            if spec.refuses_null {
                let parameters = spec.parameters.iter().flatten().zip(values);
                let pointers =
                    parameters.filter(|(kind, _)| kind.is_pointer() && **kind != Parameter::Pointer);
                machine.refuse_null(pointers.map(|(_, value)| value))?;
            }
            Ok(outcome)
        })
    }

    /// Does the work with the checked arguments, as the running call.
    pub(super) fn within_call<T>(
        &mut self,
        spec: &'static LibcSpec,
        linker_name: &'a str,
        invocation: Invocation<'_>,
        work: impl FnOnce(&mut Self, &[Value]) -> Step<T>,
    ) -> Step<T> {
        if self.pointer_bytes() < POINTER_BYTES.into()
            && ONLY_FOR_64_BITS.split(' ').any(|it| it == spec.name)
        {
            return Err(
                self.unsupported(format!("calls `{}`, which is modelled only for 64 bits", spec.name))
            );
        }
        let mut values = without(invocation.values, &spec.added_arguments(linker_name));
        let result_bits = [0, 1].map(|index| invocation.results.get(index).map_or(0, |leaf| leaf.width));
        self.library_call =
            Some(LibraryCall { spec, linker_name, argument_count: values.len(), result_bits });
        for value in &values {
            self.check_initialized(value, "is passed")?;
        }
        values.resize(values.len().max(PADDED_ARGUMENTS), Value::null());
        self.checkpoint();
        let outcome = work(self, &values)?;
        self.library_call = None;
        Ok(outcome)
    }

    /// For after a call that would have failed had it touched a byte through a null pointer.
    pub(super) fn refuse_null<'v>(&self, pointers: impl IntoIterator<Item = &'v Value>) -> Step<()> {
        if pointers.into_iter().any(Value::is_null) {
            let start = if self.subject().is_some() { "is given" } else { "copies or fills through" };
            let message = format!("{start} a null pointer, which is undefined even for 0 bytes");
            return Err(self.fault(ErrorKind::NullDereference, message));
        }
        Ok(())
    }

    /// The function of the C library that the user's code called, if it is running.
    pub(super) fn subject(&self) -> Option<&'a str> {
        let program = self.context.program;
        let in_c = self.state.frames().take_while(|frame| program.is_library(frame.function)).last();
        let name = |frame: &super::state::Frame| program.function(frame.function).name.as_str();
        in_c.map(name).or(self.library_call.map(|call| call.spec.name.as_str()))
    }
}
