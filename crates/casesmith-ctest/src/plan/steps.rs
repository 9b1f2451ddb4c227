//! Builds the calls of a test: set-up, preconditions, the call itself, and tear-down.

use casesmith_llvm::{CType, CTypeId, FunctionId, GlobalId, SourceFunction};
use casesmith_symex::{Callee, Input, Role, Step};

use super::builder::{Builder, Slot, Tie};
use super::makers::{Makers, SELF};
use super::{Error, Form, Plan, Result, StepPlan};
use crate::shape::{self, Call, Shape, Statement};
use crate::{compile, suggest};

/// Names the result of the call under test in a tear-down call.
const RESULT: &str = "result";
/// How many symbolic `int`s a variadic function gets when nothing says what it takes.
const VARIADIC_GUESS: usize = 3;

impl<'a> Builder<'a> {
    pub fn build(mut self) -> Result<Plan> {
        let (function, settings) = (self.plan.function, self.settings);
        let mut slots = self.parameter_slots()?;
        self.set_globals()?;

        // Calls such as `library_init()` come before those that make the arguments.
        let is_parameter = |name: &str| slots.iter().any(|slot| slot.name == name);
        let setup: Vec<_> = settings.setup.0.iter().map(|statement| &statement.0).collect();
        let early = setup.iter().take_while(|statement| !mentioned(statement).any(is_parameter)).count();
        setup[..early].iter().try_for_each(|statement| self.statement(statement, Role::SetUp))?;
        let set_by_calls = self.leave_to_setup(&mut slots, &setup[early..]);
        let values = self.values(&mut slots)?;
        for (slot, (value, _)) in
            slots.iter().zip(&values).filter(|(slot, _)| !set_by_calls.contains(&slot.name))
        {
            self.named.insert(slot.name.clone(), value.clone());
        }
        setup[early..].iter().try_for_each(|statement| self.statement(statement, Role::SetUp))?;

        let mut arguments = Vec::new();
        let mut shapes = Vec::new();
        for (slot, (value, shape)) in slots.iter().zip(values) {
            let set = self.named.get(&slot.name).filter(|_| set_by_calls.contains(&slot.name)).cloned();
            shapes.push(if set.is_some() { Shape::Name(slot.name.clone()) } else { shape });
            arguments.push(set.unwrap_or(value));
        }
        self.plan.shapes = shape::join(&shapes);
        let source = self.source(function)?;
        if let Some(&precondition) = self.planner.preconditions.get(&function) {
            let fixed = source.parameters.len();
            self.add_step(
                Role::Precondition,
                Callee::Function(precondition),
                &slots[..fixed],
                arguments[..fixed].to_vec(),
                CTypeId::INT,
            );
        }
        let test = self.add_step(Role::Test, Callee::Function(function), &slots, arguments, source.returns);

        self.named.insert(RESULT.into(), Input::Result(test));
        settings.teardown.0.iter().try_for_each(|statement| self.statement(&statement.0, Role::TearDown))?;
        while let Some((release, made)) = self.releases.pop() {
            self.named.insert(SELF.into(), made);
            self.call(release, Role::TearDown, CTypeId::VOID)?;
        }
        Ok(self.plan)
    }

    fn source(&self, function: FunctionId) -> Result<&'a SourceFunction> {
        let function = &self.planner.module[function];
        function
            .source
            .as_ref()
            .ok_or_else(|| Error::Impossible(format!("`{}` has no debug information", function.name)))
    }

    /// One slot for each parameter, and one for each shape beyond them.
    fn slots(&self, function: FunctionId, shapes: Option<&[Shape]>) -> Result<Vec<Slot>> {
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
            slot(
                name.unwrap_or_else(|| format!("arg{}", index + 1)),
                ty,
                shape,
                function,
                vec![index as i64, 0],
            )
        };
        Ok((0..given).map(slot).collect())
    }

    fn parameter_slots(&mut self) -> Result<Vec<Slot>> {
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
                let hint = suggest::did_you_mean(name, slots.iter().map(|slot| slot.name.as_str()));
                return Err(Error::Misfit(format!("it has no parameter `{name}`{hint}")));
            };
            slots[index].shape = Some(shape.0.clone());
        }
        if let Some(slot) = self.variant.null_parameter.and_then(|index| slots.get_mut(index))
            && let Some(pointee) = self.types.pointee(slot.ty)
            && (self.makers_for(slot).is_some()
                || slot.is_inferred() && matches!(self.types.bare(pointee), CType::Function { .. }))
        {
            slot.shape = Some(Shape::Name("null".into()));
        }
        Ok(slots)
    }

    /// Keeps inference away from the parameters that set-up calls fill in, and names those that they assign.
    fn leave_to_setup(&self, slots: &mut [Slot], setup: &[&Statement]) -> Vec<String> {
        let mut assigned = Vec::new();
        for slot in slots {
            let passed =
                |shape: Shape| setup.iter().any(|statement| statement.call.arguments.contains(&shape));
            let is_record = |ty| matches!(self.types.bare(ty), CType::Record(_));
            if setup.iter().any(|statement| statement.target.as_ref() == Some(&slot.name))
                || passed(Shape::AddressOf(slot.name.clone()))
            {
                slot.shape =
                    Some(if is_record(slot.ty) { Shape::List(Vec::new()) } else { Shape::Integer(0) });
                assigned.push(slot.name.clone());
            } else if slot.shape.is_none() && self.types.pointee(slot.ty).is_some_and(is_record) {
                // Unless one of the calls is a maker, they change a struct that a maker has made.
                let is_called =
                    |maker: &Call| setup.iter().any(|statement| statement.call.function == maker.function);
                let is_filled = self.makers_for(slot).is_none_or(|makers| makers.calls.iter().any(is_called));
                if passed(Shape::Name(slot.name.clone())) && is_filled {
                    slot.tie = Tie::Blank;
                }
            }
        }
        assigned
    }

    fn set_globals(&mut self) -> Result<()> {
        let (module, function) = (self.planner.module, self.plan.function);
        let given =
            self.settings.globals.iter().map(|(name, shape)| Ok((self.global(name)?, shape.0.clone())));
        let mut globals: Vec<(GlobalId, Shape)> = given.collect::<Result<_>>()?;
        if self.variant.is_by_hand() && globals.is_empty() {
            let is_state = |id: &GlobalId| {
                !module[*id].is_constant
                    && !module[*id].is_local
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

    fn statement(&mut self, statement: &Statement, role: Role) -> Result<()> {
        let (step, _) = self.call(&statement.call, role, CTypeId::VOID)?;
        if let Some(target) = &statement.target {
            let result = self.result_of(step, target)?;
            self.named.insert(target.clone(), result);
        }
        Ok(())
    }

    fn result_of(&mut self, step: usize, name: &str) -> Result<Input> {
        let returns = self.plan.steps[step].returns;
        if matches!(self.types.bare(returns), CType::Void) {
            return Err(Error::Misfit(format!("the call that should give `{name}` returns nothing")));
        }
        self.plan.steps[step].result_name = Some(name.into());
        self.require_set(returns, Input::Result(step));
        Ok(Input::Result(step))
    }

    /// A maker that gives null has made nothing to test with.
    fn require_set(&mut self, ty: CTypeId, value: Input) {
        if let Some(is_set) =
            compile::is_set_function(self.planner.module).filter(|_| self.types.pointee(ty).is_some())
        {
            self.add_step(Role::Precondition, Callee::Function(is_set), &[], vec![value], CTypeId::INT);
        }
    }

    pub fn unknown_function(&self, name: &str) -> Error {
        let known = self.planner.module.functions.iter().filter(|function| function.source.is_some());
        Error::Misfit(format!(
            "there is no function `{name}`{}",
            suggest::did_you_mean(name, known.map(|function| function.name.as_str()))
        ))
    }

    /// Adds a set-up or tear-down call. The C library's functions have no types here, so one returns `wanted`.
    fn call(&mut self, call: &Call, role: Role, wanted: CTypeId) -> Result<(usize, Call)> {
        let module = self.planner.module;
        let known = module.function_named(&call.function).filter(|&id| module[id].source.is_some());
        let (callee, mut slots, returns) = match known {
            Some(id) => {
                (Callee::Function(id), self.slots(id, Some(&call.arguments))?, self.source(id)?.returns)
            }
            None if casesmith_symex::is_library_function(&call.function) || call.function == "tmpfile" => {
                let untyped = |(index, shape): (usize, &Shape)| {
                    slot(
                        format!("arg{}", index + 1),
                        variadic_type(Some(shape)),
                        Some(shape.clone()),
                        self.plan.function,
                        vec![-1],
                    )
                };
                (
                    Callee::Library(call.function.clone()),
                    call.arguments.iter().enumerate().map(untyped).collect(),
                    wanted,
                )
            }
            None => return Err(self.unknown_function(&call.function)),
        };
        // `&name` makes a new variable for the call to fill in.
        let mut filled = Vec::new();
        for slot in &mut slots {
            match slot.shape.clone() {
                Some(Shape::AddressOf(name))
                    if self.global(&name).is_err()
                        && role == Role::SetUp
                        && !self.named.contains_key(&name) =>
                {
                    let target = self
                        .types
                        .pointee(slot.ty)
                        .filter(|&to| self.types.size_of(to) > 0)
                        .ok_or_else(|| self.misfit(slot, ""))?;
                    let object = self.object(
                        &Slot { name: name.clone(), path: name.clone(), ..slot.clone() },
                        target,
                        1,
                        Form::Single,
                    );
                    self.plan.objects[object.0].is_output = true;
                    self.named.insert(format!("&{name}"), Input::pointer_to(object));
                    slot.shape = Some(Shape::Name(format!("&{name}")));
                    filled.push((name, object, target));
                }
                Some(Shape::AddressOf(name)) if self.named.contains_key(&format!("&{name}")) => {
                    slot.shape = Some(Shape::Name(format!("&{name}")))
                }
                _ => {}
            }
        }
        self.call_depth += 1;
        let values = self.values(&mut slots);
        self.call_depth -= 1;
        let (arguments, shapes) = values?.into_iter().unzip();
        let step = self.add_step(role, callee, &slots, arguments, returns);
        for (name, object, target) in filled {
            let is_record = matches!(self.types.bare(target), CType::Record(_));
            let value = if is_record { Input::ByValue(object) } else { Input::Stored { object, offset: 0 } };
            self.require_set(target, value.clone());
            self.named.insert(name, value);
        }
        Ok((step, Call { function: call.function.clone(), arguments: shapes }))
    }

    fn add_step(
        &mut self,
        role: Role,
        callee: Callee,
        slots: &[Slot],
        arguments: Vec<Input>,
        returns: CTypeId,
    ) -> usize {
        let parameters = slots.iter().map(|slot| (slot.name.clone(), slot.ty)).collect();
        self.plan.steps.push(StepPlan { parameters, returns, result_name: None });
        self.plan.harness.steps.push(Step { role, callee, arguments });
        self.plan.steps.len() - 1
    }

    /// The makers that give this slot its value.
    pub fn makers_for(&self, slot: &Slot) -> Option<&'a Makers> {
        let makers = self.planner.makers.of(self.types, slot.ty)?;
        let own_name = &self.planner.module[slot.function].name;
        let fits =
            self.types.pointee(slot.ty).is_some() || makers.are_given || makers.calls.iter().all(has_self);
        let is_wanted = makers.are_given || !self.variant.is_by_hand() || self.is_opaque(slot.ty);
        let is_free =
            slot.is_argument && slot.is_inferred() && matches!(slot.tie, Tie::Free) && self.call_depth < 2;
        (fits && is_wanted && is_free && !makers.calls.iter().any(|call| call.function == *own_name))
            .then_some(makers)
    }

    /// Whether symbolic fields can't stand in for a maker.
    fn is_opaque(&self, ty: CTypeId) -> bool {
        self.types
            .pointee(ty)
            .is_some_and(|to| !matches!(self.types.bare(to), CType::Record(record) if record.is_complete))
    }

    /// The value of a slot that a call gives, if it is one.
    pub fn made(&mut self, slot: &Slot) -> Result<Option<(Input, Shape)>> {
        let makers = self.makers_for(slot);
        let call = match (&slot.shape, makers) {
            (Some(Shape::Call(call)), _) if call.function != "returns" && slot.is_argument => call,
            (_, Some(makers)) => {
                makers.choose(self.variant.making, &slot.name, &self.planner.module[slot.function].name)
            }
            _ => {
                let is_own = |makers: &Makers| {
                    makers.calls.iter().any(|call| call.function == self.planner.module[slot.function].name)
                };
                let has_makers =
                    self.planner.makers.of(self.types, slot.ty).is_some_and(|makers| !is_own(makers));
                self.plan.may_break_invariants |=
                    has_makers && slot.is_inferred() && matches!(slot.tie, Tie::Free);
                return Ok(None);
            }
        };
        let is_taken = self.named.contains_key(&slot.name) || self.global(&slot.name).is_ok();
        let name =
            if is_taken { format!("{}{}", slot.name, self.plan.steps.len()) } else { slot.name.clone() };
        let arguments = call
            .arguments
            .iter()
            .map(|shape| if is_self(shape) { Shape::AddressOf(name.clone()) } else { shape.clone() });
        let (step, mut described) = self.call(
            &Call { function: call.function.clone(), arguments: arguments.collect() },
            Role::SetUp,
            slot.ty,
        )?;
        for (shape, original) in
            described.arguments.iter_mut().zip(&call.arguments).filter(|(_, original)| is_self(original))
        {
            shape.clone_from(original);
        }
        let value = match self.named.remove(&name).filter(|_| has_self(call)) {
            Some(Input::ByValue(object)) if self.types.pointee(slot.ty).is_some() => {
                self.plan.harness.objects[object.0].on_heap =
                    self.use_of(slot).freed || self.variant.is_generous;
                Input::pointer_to(object)
            }
            Some(value) => value,
            None if self.types.pointee(self.plan.steps[step].returns).is_some()
                != self.types.pointee(slot.ty).is_some() =>
            {
                return Err(self.misfit(&Slot { shape: Some(Shape::Call(described)), ..slot.clone() }, ""));
            }
            None => self.result_of(step, &slot.name)?,
        };
        let own_name = &self.planner.module[self.plan.function].name;
        if let Some(release) = makers
            .and_then(|makers| makers.free.as_ref())
            .filter(|release| !self.use_of(slot).freed && release.function != *own_name)
        {
            self.releases.push((release, value.clone()));
        }
        Ok(Some((value, Shape::Call(described))))
    }
}

fn slot(name: String, ty: CTypeId, shape: Option<Shape>, function: FunctionId, route: Vec<i64>) -> Slot {
    Slot {
        path: name.clone(),
        name,
        ty,
        shape,
        function,
        route,
        is_argument: true,
        bit_width: None,
        tie: Tie::Free,
    }
}

fn has_self(call: &Call) -> bool {
    call.arguments.iter().any(is_self)
}

fn is_self(shape: &Shape) -> bool {
    matches!(shape, Shape::Name(name) | Shape::AddressOf(name) if name == SELF)
}

/// The names that a statement sets or passes.
fn mentioned(statement: &Statement) -> impl Iterator<Item = &str> {
    let passed = statement.call.arguments.iter().filter_map(|shape| match shape {
        Shape::Name(name) | Shape::AddressOf(name) => Some(name.as_str()),
        _ => None,
    });
    passed.chain(statement.target.as_deref())
}

/// The type of an argument that no parameter describes.
fn variadic_type(shape: Option<&Shape>) -> CTypeId {
    match shape {
        Some(Shape::Float(_)) => CTypeId::DOUBLE,
        Some(Shape::Integer(value)) if i32::try_from(*value).is_err() => CTypeId::LONG,
        Some(Shape::Any | Shape::Integer(_) | Shape::Range(..)) | None => CTypeId::INT,
        Some(_) => CTypeId::STRING,
    }
}
