//! Takes a path through the module's constructors and the harness's steps.

use casesmith_llvm::{CType, Encoding, FloatKind, FunctionId, POINTER_BITS, Type};
use triomphe::Arc;

use super::calls::Invocation;
use super::state::Task;
use super::stubs::result_object;
use super::{Context, Halt, Machine, Step};
use crate::program::{Leaf, leaves};
use crate::value::Conversion;
use crate::{Callee, End, Fill, Input, Object, ObjectKind, Role, Value};

/// A large input can have an assumption for each element.
const ASSUMPTIONS_BETWEEN_CHECKS: u64 = 256;

impl<'a> Context<'a> {
    /// `None` for a constructor, and after the last step.
    fn step(&self, index: usize) -> Option<&'a crate::Step> {
        self.harness.steps.get(index.checked_sub(self.program.module().constructors.len())?)
    }

    pub(super) fn role(&self, index: usize) -> Role {
        self.step(index).map_or(Role::SetUp, |step| step.role)
    }

    /// The functions of the module that this step and the later ones call.
    pub(crate) fn functions_from(&self, index: usize) -> impl Iterator<Item = FunctionId> {
        let steps = self.harness.steps.iter().map(|step| match step.callee {
            Callee::Function(function) => Some(function),
            Callee::Library(_) => None,
        });
        self.program.module().constructors.iter().copied().map(Some).chain(steps).skip(index).flatten()
    }
}

impl Machine<'_> {
    pub(super) fn start(&mut self) -> Step<()> {
        for (count, assumption) in (1_u64..).zip(&self.context.harness.assumptions) {
            if count % ASSUMPTIONS_BETWEEN_CHECKS == 0 {
                self.check_clock()?;
            }
            self.assume(&self.input_term(assumption))?;
        }
        self.state.task = Task::Step;
        Ok(())
    }

    pub(super) fn begin_step(&mut self) -> Step<()> {
        let index = self.state.progress.step;
        if let Some(&constructor) = self.context.program.module().constructors.get(index) {
            return self.call_step(constructor, &[]);
        }
        let Some(step) = self.context.step(index) else {
            let leak = if self.context.options.report_leaks { self.leak() } else { None };
            return Err(Halt::End(leak.map_or(End::Returned, |leak| End::Error(Box::new(leak)))).into());
        };
        if step.role == Role::Test {
            let progress = Arc::make_mut(&mut self.state.progress);
            progress.before = Some(self.state.world.memory.clone());
            progress.test_edges.start = self.state.edges.len();
        }
        match &step.callee {
            Callee::Function(function) => self.call_step(*function, &step.arguments),
            Callee::Library(name) => {
                let values =
                    step.arguments.iter().map(|input| self.input_value(input)).collect::<Step<Vec<_>>>()?;
                self.call_library_named(name, &values)
            }
        }
    }

    fn call_step(&mut self, id: FunctionId, inputs: &[Input]) -> Step<()> {
        self.checkpoint();
        let module = self.context.program.module();
        let (mut parameters, mut values) = (&module[id].parameters[..], Vec::new());
        if let Some(ty) = parameters.first().and_then(|parameter| parameter.struct_return) {
            parameters.split_off_first();
            let room = self.add_object(Object::sized(
                ObjectKind::Temporary,
                module.types.size_of(ty),
                Fill::Uninitialized,
            ));
            Arc::make_mut(&mut self.state.progress).struct_result = Some(room.object);
            values.push(room);
        }
        let mut declared = module[id].source.iter().flat_map(|source| &source.parameters);
        for input in inputs {
            let is_double = parameters
                .first()
                .is_some_and(|next| module.types[next.ty] == Type::Float(FloatKind::Double));
            let is_float = declared.next().is_some_and(|declared| {
                matches!(
                    module.c_types.bare(declared.ty),
                    CType::Basic { size: 4, encoding: Encoding::Float, .. }
                )
            });
            self.pass(input, &mut parameters, &mut values)?;
            // An old-style definition gets its `float` as a `double`.
            if let Some(value) =
                values.last_mut().filter(|value| is_double && is_float && value.width() == 32)
            {
                *value = value.convert(Conversion::FloatToFloat, 64);
            }
        }
        let results = leaves(&module.types, module[id].returns).map_err(|detail| self.unsupported(detail))?;
        self.invoke(id, Invocation { values: &values, arguments: &[], results: &results })
    }

    /// A test compares the result, so a scalar one must be initialized. A struct's padding need not be.
    pub(super) fn check_result(&self, results: &[Value]) -> Step<()> {
        let module = self.context.program.module();
        let returns = self
            .context
            .program
            .function(self.state.frame.function)
            .source
            .as_ref()
            .map(|source| module.c_types.bare(source.returns));
        match results {
            [result]
                if matches!(self.role, Role::Test | Role::Precondition)
                    && !matches!(returns, Some(CType::Record(_))) =>
            {
                self.check_initialized(result, "returns")
            }
            _ => Ok(()),
        }
    }

    pub(super) fn end_step(&mut self, values: &[Value]) -> Step<()> {
        if let (Role::Precondition, Some(result)) = (self.role, values.first()) {
            self.assume(&result.term.is_zero().not())?;
        }
        let (index, module) = (self.state.progress.step, self.context.program.module());
        let step = self.context.step(index);
        let result = match (self.state.progress.struct_result, step.map(|step| &step.callee)) {
            (Some(room), _) => {
                let result = self.state.world.memory.shared(room).cloned();
                self.state.world.memory.remove(room);
                result
            }
            (None, Some(Callee::Function(function))) => result_object(
                &leaves(&module.types, module[*function].returns).unwrap_or_default(),
                values,
                self.pointer_bytes(),
            ),
            (None, _) => {
                let leaf = |value: &Value| Leaf {
                    offset: 0,
                    width: value.width(),
                    is_pointer: value.width() == POINTER_BITS,
                };
                result_object(values.first().map(leaf).as_slice(), values, self.pointer_bytes())
            }
        };
        let progress = Arc::make_mut(&mut self.state.progress);
        if self.role == Role::Test {
            progress.after = Some(self.state.world.memory.clone());
            progress.test_edges.end = self.state.edges.len();
        }
        progress.results.extend(step.map(|_| result));
        (progress.step, progress.struct_result) = (index + 1, None);
        (self.state.task, self.role) = (Task::Step, self.context.role(index + 1));
        Ok(())
    }
}
