//! Turns the harness's inputs into memory and arguments.

use casesmith_llvm::{POINTER_BITS, Parameter};

use super::{Context, Machine, Oracle, State, Step};
use crate::program::{Leaf, function_object, global_object, leaves};
use crate::term::{Model, Term};
use crate::{CallbackId, Fill, Input, InputId, Object, ObjectId, ObjectKind, Value};

/// With a model, the inputs are its values.
pub(crate) fn initial_state(context: Context<'_>, model: Option<&Model>) -> Box<State> {
    let (harness, mut memory) = (context.harness, context.program.memory().clone());
    let put = |object: &mut Object, offset: u64, input: &Input| {
        if let Some(value) = context.fixed_input(input, model) {
            let is_pointer = !matches!(input, Input::Scalar(_));
            object
                .put(offset, &if is_pointer { value.stored(context.program.pointer_bytes()) } else { value });
        }
    };
    for (index, input) in harness.objects.iter().enumerate() {
        let mut object =
            Object::new(ObjectKind::Input(InputId(index)), under(model, &input.size), input.fill);
        object.on_heap = input.on_heap;
        input.contents.iter().for_each(|(offset, input)| put(&mut object, *offset, input));
        memory.add(object);
    }
    for index in 0..harness.callbacks.len() {
        memory.add(Object::sized(ObjectKind::Callback(CallbackId(index)), 0, Fill::Zero));
    }
    for (global, offset, input) in &harness.globals {
        memory.change(global_object(*global), |object| put(object, *offset, input));
    }
    Box::new(State::new(memory, harness.variables.len(), harness.objects.len()))
}

fn under(model: Option<&Model>, term: &Term) -> Term {
    model.map_or_else(|| term.clone(), |model| term.like(term.eval(model)))
}

impl Context<'_> {
    /// The value of an input that does not depend on earlier steps.
    fn fixed_input(&self, input: &Input, model: Option<&Model>) -> Option<Value> {
        let start = |object| Value::pointer(object, 0);
        Some(match input {
            Input::Scalar(term) => Value::new(under(model, term)),
            Input::Null => Value::null(),
            Input::Pointer { object, offset, null_if } => {
                let pointer = Value::pointer(self.input_object(object.0), *offset);
                let is_null = null_if.as_ref().map_or(Term::bool(false), |is_null| under(model, is_null));
                let value = Value::new(Term::ite(&is_null, &Value::null().term, &pointer.term));
                if value.is_null() { value } else { value.pointing_into(pointer.object) }
            }
            Input::Global(global) => start(global_object(*global)),
            Input::Function(function) => start(function_object(self.program.module(), *function)),
            Input::Callback(callback) => start(self.input_object(self.harness.objects.len() + callback.0)),
            Input::ByValue(_) | Input::Result(_) | Input::Stored { .. } | Input::Field(_) => return None,
        })
    }
}

impl Machine<'_> {
    /// A term of the harness, as this machine sees it.
    pub(super) fn input_term(&self, term: &Term) -> Term {
        under(self.model(), term)
    }

    /// Whether every input has its value.
    pub fn is_replaying(&self) -> bool {
        matches!(self.oracle, Oracle::Model(_))
    }

    fn model(&self) -> Option<&Model> {
        match self.oracle {
            Oracle::Model(model) | Oracle::Fed(model, _) => Some(model),
            Oracle::Solver(_) => None,
        }
    }

    /// An input as one word, where no parameter says more.
    pub(super) fn input_value(&mut self, input: &Input) -> Step<Value> {
        if let Input::Field(field) = input {
            let mut value = self.input_value(&field.object)?;
            for (count, (offset, _)) in (1..).zip(&field.members) {
                value = value.plus(*offset);
                if count < field.members.len() || !field.is_address {
                    value = self.load_pointer(&value)?;
                }
            }
            return Ok(value);
        }
        let Some(value) = self.context.fixed_input(input, self.model()) else {
            let (object, offset) = self.input_bytes(input)?;
            return self.part(&object, offset, Leaf { offset: 0, width: POINTER_BITS, is_pointer: true });
        };
        if value.object == ObjectId::NONE { Ok(value) } else { self.settle_null(value) }
    }

    /// Appends the scalars of one C argument, and takes as many IR parameters as the ABI made of it.
    pub(super) fn pass(
        &mut self,
        input: &Input,
        parameters: &mut &[Parameter],
        values: &mut Vec<Value>,
    ) -> Step<()> {
        let types = &self.context.program.module().types;
        let (object, start) = match (self.context.fixed_input(input, self.model()), parameters.first()) {
            (Some(wide), Some(parameter)) if wide.width() > 64 && types.size_of(parameter.ty) == 8 => {
                let mut object = Object::sized(ObjectKind::Temporary, 16, Fill::Zero);
                object.put(0, &wide);
                (object, 0)
            }
            (fixed, parameter)
                if fixed.is_some() || parameter.is_none() || matches!(input, Input::Field(_)) =>
            {
                parameters.split_off_first();
                values.push(self.input_value(input)?);
                return Ok(());
            }
            _ => self.input_bytes(input)?,
        };
        let size =
            if matches!(input, Input::Stored { .. }) { 1 } else { self.concretize(&object.size)? as u64 };
        let mut offset = 0;
        while offset < size
            && let Some(parameter) = parameters.split_off_first()
        {
            if parameter.by_value.is_some() || size > 16 && types.size_of(parameter.ty) == 8 {
                let size = parameter.by_value.map_or(size, |ty| types.size_of(ty));
                self.bulk_length(&Value::null().term.like(size.into()))?;
                let mut copy = Object::sized(ObjectKind::Temporary, size, Fill::Uninitialized);
                copy.copy_from(0, &object, start, size);
                values.push(self.add_object(copy));
                break;
            }
            for leaf in leaves(types, parameter.ty).map_err(|detail| self.unsupported(detail))? {
                values.push(self.part(&object, start + offset, leaf)?);
            }
            offset += types.size_of(parameter.ty).max(types.pointer_bytes());
        }
        Ok(())
    }

    fn part(&mut self, object: &Object, offset: u64, leaf: Leaf) -> Step<Value> {
        let value = object.get(offset + leaf.offset, leaf.bytes(self.pointer_bytes()));
        let value = if leaf.is_pointer { value } else { value.resize(leaf.width) };
        let value = if value.object == ObjectId::NONE { value } else { self.settle_null(value)? };
        Ok(if leaf.is_pointer { value.into_pointer() } else { value })
    }

    /// The object and the offset where an input that is not fixed has its bytes.
    fn input_bytes(&mut self, input: &Input) -> Step<(Object, u64)> {
        let (object, offset) = match *input {
            Input::ByValue(object) => (object, 0),
            Input::Stored { object, offset } => (object, offset),
            _ => {
                let step = if let Input::Result(step) = input {
                    self.state.progress.results.get(*step)
                } else {
                    None
                };
                let result = step.and_then(|result| result.as_deref().cloned());
                let missing = Object::sized(ObjectKind::Temporary, self.pointer_bytes(), Fill::Uninitialized);
                return Ok((result.unwrap_or(missing), 0));
            }
        };
        let id = self.context.input_object(object.0);
        self.settle(id)?;
        Ok((self.object(id)?.clone(), offset))
    }
}
