//! Lists the parameters and globals that need a value, each with the shape that the user gave it.

use casesmith_llvm::{CType, CTypeId, FunctionId, GlobalId, SourceFunction};

use super::builder::{Builder, Slot, Tie};
use super::{Error, Result};
use crate::shape::Shape;

/// How many symbolic `int`s a variadic function gets when nothing says what it takes.
const VARIADIC_GUESS: usize = 3;

impl<'a> Builder<'a> {
    pub fn source(&self, function: FunctionId) -> Result<&'a SourceFunction> {
        let function = &self.planner.module[function];
        function
            .source
            .as_ref()
            .ok_or_else(|| Error::Impossible(format!("`{}` has no debug information", function.name)))
    }

    /// One slot for each parameter, and one for each shape beyond them.
    pub fn slots(&self, function: FunctionId, shapes: Option<&[Shape]>) -> Result<Vec<Slot>> {
        let source = self.source(function)?;
        let (wanted, given) = (source.parameters.len(), shapes.map_or(source.parameters.len(), <[_]>::len));
        if given < wanted || given > wanted && !self.planner.module[function].variadic {
            let declared: Vec<_> = source
                .parameters
                .iter()
                .map(|parameter| self.types.declare(parameter.ty, &parameter.name))
                .collect();
            let count = if given == 1 { "1 is".into() } else { format!("{given} are") };
            return Err(Error::Misfit(format!(
                "`{}({})` needs one shape for each parameter, and {count} given",
                source.name,
                declared.join(", ")
            )));
        }
        let slot = |index: usize| {
            let (parameter, shape) =
                (source.parameters.get(index), shapes.map(|shapes| shapes[index].clone()));
            let name = parameter.map(|parameter| parameter.name.clone()).filter(|name| !name.is_empty());
            let ty = parameter.map_or_else(|| variadic_type(shape.as_ref()), |parameter| parameter.ty);
            let name = name.unwrap_or_else(|| format!("arg{}", index + 1));
            let dimensions = self.planner.declared_sizes.get(&(function, index)).cloned().unwrap_or_default();
            let mut slot = Slot { dimensions, ..slot(name, ty, shape, function, vec![index as i64, 0]) };
            if slot.is_inferred() && (self.planner.api.fills(&source.name, index) || self.is_report(&slot)) {
                slot.tie = Tie::Blank;
            } else if self.is_inferring && slot.is_inferred() && self.is_optional_output(&slot) {
                slot.shape = Some(Shape::Name("null".into()));
            }
            slot
        };
        Ok((0..given).map(slot).collect())
    }

    /// Such as an `int *error`, which a set-up has no use for. A required one is tested and then written too.
    fn is_optional_output(&self, slot: &Slot) -> bool {
        let fact = self.use_of(slot);
        fact.compared_with_zero
            && fact.written
            && !fact.read
            && crate::names::has_word(&slot.name, &["error", "err", "status"])
    }

    /// A struct of the caller's in which the library tells of its work, as of an error.
    fn is_report(&self, slot: &Slot) -> bool {
        let (api, fact) = (self.planner.api, self.use_of(slot));
        let record =
            self.types.pointee(slot.ty).filter(|&to| matches!(self.types.bare(to), CType::Record(_)));
        record.is_some_and(|record| {
            !fact.is_array_of(self.types.size_of(record)) && self.flexible_bytes(record) == 0
        }) && fact.is_written_first
            && api.is_behind_headers(slot.function)
            && !self.variant.is_by_hand()
            && !api.is_private(self.types, slot.ty)
            && !api.key_of_type(self.types, slot.ty).is_some_and(|key| api.is_wired_by_callers(&key))
            && !api.key_of_type(self.types, slot.ty).is_some_and(|key| api.is_made(&key))
    }

    pub fn parameter_slots(&mut self) -> Result<Vec<Slot>> {
        let (id, function) = (self.plan.function, &self.planner.module[self.plan.function]);
        let count = self.source(id)?.parameters.len();
        let mut shapes = self.settings.args.as_ref().map(|args| args.0.0.clone());
        if shapes.is_none() && function.name == "main" && count == 2 {
            let words = std::iter::repeat_n(Shape::Any, self.variant.argument_count as usize - 1);
            let list = [Shape::Text { bytes: b"program".to_vec(), room: None }]
                .into_iter()
                .chain(words)
                .chain([Shape::Integer(0)]);
            shapes =
                Some(vec![Shape::Integer(self.variant.argument_count.into()), Shape::List(list.collect())]);
        }
        let mut slots = self.slots(id, shapes.as_deref())?;
        if shapes.is_none() && function.variadic {
            self.plan.may_break_invariants = true;
            slots.extend(
                self.slots(id, Some(&vec![Shape::Range(0, 99); count + VARIADIC_GUESS]))?.drain(count..),
            );
        }
        for (name, shape) in &self.settings.shapes {
            let Some(index) = slots.iter().position(|slot| slot.name == *name) else {
                let hint = casesmith_text::did_you_mean(name, slots.iter().map(|slot| slot.name.as_str()));
                return Err(Error::Misfit(format!("it has no parameter `{name}`{hint}")));
            };
            (slots[index].shape, slots[index].tie) = (Some(shape.0.clone()), Tie::Free);
        }
        let lengths = self.settings.lengths.iter().flat_map(|(buffer, length)| [buffer, length]);
        if let Some(name) = lengths.into_iter().find(|name| slots.iter().all(|slot| slot.name != **name)) {
            let hint = casesmith_text::did_you_mean(name, slots.iter().map(|slot| slot.name.as_str()));
            return Err(Error::Misfit(format!("it has no parameter `{name}`{hint}")));
        }
        if let Some(slot) = self.variant.null_parameter.and_then(|index| slots.get_mut(index))
            && let Some(pointee) = self.types.pointee(slot.ty)
            && (self.makers_for(slot).is_some()
                || slot.is_inferred()
                    && (self.settings.null_pointers != Some(true)
                        || matches!(slot.tie, Tie::Blank)
                        || matches!(self.types.bare(pointee), CType::Function { .. })))
        {
            slot.shape = Some(Shape::Name("null".into()));
        }
        Ok(slots)
    }

    pub fn set_globals(&mut self) -> Result<()> {
        let (module, function) = (self.planner.module, self.plan.function);
        let given =
            self.settings.globals.iter().map(|(name, shape)| Ok((self.global(name)?, shape.0.clone())));
        let mut globals: Vec<(GlobalId, Shape)> = given.collect::<Result<_>>()?;
        // The test file includes only the function's own source.
        let is_in_reach = |id: GlobalId| !module[id].is_static || module[id].unit == module[function].unit;
        if self.variant.is_by_hand() && globals.is_empty() {
            let is_state = |id: &GlobalId| {
                !module[*id].is_constant
                    && !module[*id].is_local
                    && is_in_reach(*id)
                    && module[*id].variable.as_ref().is_some_and(|variable| self.is_scalar(variable.ty))
            };
            globals.extend(
                self.planner
                    .graph
                    .reach([function])
                    .globals
                    .into_iter()
                    .filter(is_state)
                    .map(|id| (id, Shape::Any)),
            );
            self.plan.may_break_invariants |= !globals.is_empty();
        }
        for (id, shape) in globals {
            let Some(variable) = &module[id].variable else { continue };
            if module[id].is_constant
                || module[id].is_local
                || !is_in_reach(id)
                || !(self.is_scalar(variable.ty) || self.types.pointee(variable.ty).is_some())
            {
                return Err(Error::Misfit(format!(
                    "a test can't assign to `{}`; set it in a `setup` call",
                    self.types.declare(variable.ty, &variable.name)
                )));
            }
            let global = Slot {
                is_argument: false,
                ..slot(variable.name.clone(), variable.ty, Some(shape), function, vec![-1])
            };
            let (value, _) = self.value(&global)?;
            self.plan.harness.globals.push((id, 0, value));
        }
        Ok(())
    }
}

pub fn slot(name: String, ty: CTypeId, shape: Option<Shape>, function: FunctionId, route: Vec<i64>) -> Slot {
    Slot {
        path: name.clone(),
        name,
        ty,
        shape,
        function,
        route,
        is_argument: true,
        bit_width: None,
        dimensions: Vec::new(),
        has_default_length: false,
        tie: Tie::Free,
    }
}

/// The type of an argument that no parameter describes.
pub fn variadic_type(shape: Option<&Shape>) -> CTypeId {
    match shape {
        Some(Shape::Float(_)) => CTypeId::DOUBLE,
        Some(Shape::Integer(value)) if i32::try_from(*value).is_err() => CTypeId::LONG,
        Some(Shape::Any | Shape::Integer(_) | Shape::Range(..)) | None => CTypeId::INT,
        Some(_) => CTypeId::STRING,
    }
}
